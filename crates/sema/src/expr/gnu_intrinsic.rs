//! Whether a name that GNU Fortran has as an intrinsic, and that is not declared INTRINSIC or
//! EXTERNAL, means the intrinsic or a procedure of the program's own.

use super::{Actual, Callee};
use crate::intrinsics;
use crate::prelude::*;
use ferrotran_abi::library::{
    IS_PLACEHOLDER, PROCEDURES, YIELDING, find_function, find_subroutine,
};
use ferrotran_abi::mangling;

impl<'a> Analyser<'a> {
    /// `has_type` says that the name is declared with one.
    pub(super) fn is_taken_as_intrinsic(
        &mut self,
        name: &ast::Name,
        is_function: bool,
        has_type: bool,
    ) -> Res<bool> {
        let row = if is_function { find_function(&name.text) } else { find_subroutine(&name.text) };
        if name.text == "int_ptr_kind" && !self.cuda.is_in_use {
            return Ok(false);
        } else if let Some(year) = self
            .later_standard_of(&name.text)
            .filter(|_| intrinsics::is_visible(&name.text, is_function))
        {
            let message = format!(
                "`{}` is taken as external, as the intrinsic is from Fortran {year}",
                name.text
            );
            self.report(Diagnostic::warning(name.span, message).named("intrinsics-std"));
            return Ok(false);
        } else if row.is_none_or(|row| PROCEDURES[row].standard) {
            return Ok(intrinsics::is_visible(&name.text, is_function));
        } else if !self.has_gnu_intrinsics() {
            let message = format!(
                "`{}` is taken as external, as GNU's intrinsic needs `-fall-intrinsics` with `-std=`",
                name.text
            );
            self.report(Diagnostic::warning(name.span, message).named("intrinsics-std"));
            return Ok(false);
        }
        let could_be_external = !self.enclosing().any(|scope| self[scope].needs_externals_declared)
            && (!is_function || has_type || self.implicit_type(&name.text)?.is_some());
        // The runtime's placeholder has one underscore, so `-fno-underscoring` does not find it.
        let has_placeholder =
            self.external_name(&name.text) == mangling::external(&name.text, Default::default());
        Ok(!(YIELDING.contains(&name.text.as_str()) && could_be_external && has_placeholder))
    }

    fn has_gnu_intrinsics(&self) -> bool {
        self.allows_extensions() || self.options.all_intrinsics
    }

    pub(super) fn may_be_intrinsic(&self, callee: &Callee) -> bool {
        self.expressions.undeclared_externals.contains(&callee.interface)
            && YIELDING.contains(&self.program.procedures[callee.interface].name.as_str())
            && self.has_gnu_intrinsics()
    }

    /// True, as the program runs, if it has no external procedure of this name.
    fn is_placeholder(&mut self, id: ProcedureId, span: Span) -> Res<Expr> {
        let procedure =
            Expr { kind: ExprKind::Procedure(id), ty: Type::Procedure(id), rank: 0, span };
        let address = self.intrinsic_function("loc", vec![procedure.into()], span)?;
        self.intrinsic_function(IS_PLACEHOLDER, vec![address.into()], span)
    }

    pub(super) fn own_or_intrinsic_subroutine(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<StmtKind> {
        let id = callee.interface;
        let name = self.program.procedures[id].name.clone();
        let Some(intrinsic) =
            self.tentatively(|this| this.intrinsic_subroutine(&name, actuals.clone(), span))
        else {
            return self.subroutine_call(callee, actuals, span);
        };
        let Some(own) = self.without_comparing(|this| this.subroutine_call(callee, actuals, span))
        else {
            return Ok(intrinsic);
        };
        Ok(StmtKind::If {
            id: self.new_construct_id(),
            arms: vec![(self.is_placeholder(id, span)?, vec![Stmt { kind: intrinsic, span }])],
            otherwise: vec![Stmt { kind: own, span }],
        })
    }

    /// The value has the type that the name has in this scope.
    pub(super) fn own_or_intrinsic_function(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<Expr> {
        let id = callee.interface;
        let name = self.program.procedures[id].name.clone();
        let Some(intrinsic) =
            self.tentatively(|this| this.intrinsic_function(&name, actuals.clone(), span))
        else {
            return self.function_reference(callee, actuals, span);
        };
        let Some(own) =
            self.without_comparing(|this| this.function_reference(callee, actuals, span))
        else {
            return Ok(intrinsic);
        };
        let intrinsic = match (intrinsic.ty, own.ty) {
            (Type::Integer(_), Type::Integer(_) | Type::Real(_)) => {
                self.convert(intrinsic, own.ty)?
            }
            (Type::Character(1), Type::Character(1)) => intrinsic,
            // An undeclared TTYNAM is implicitly real, which can only mean the intrinsic.
            (Type::Character(_), Type::Real(_)) => return Ok(intrinsic),
            _ => return Ok(own),
        };
        let condition = self.is_placeholder(id, span)?;
        self.choice_of(condition, [Some(intrinsic), Some(own)], span)?.ok_or(Reported)
    }

    /// Calls of an intrinsic need not agree with each other, and may have keywords.
    fn without_comparing<T>(&mut self, call: impl FnOnce(&mut Self) -> Res<T>) -> Option<T> {
        self.with_pushed(
            |this| &mut this.expressions.implicit_calls,
            [],
            |this| this.tentatively(call),
        )
    }
}
