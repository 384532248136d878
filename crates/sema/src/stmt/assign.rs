//! Assignment, pointer assignment, WHERE and FORALL.

use crate::analyser::describe_rank;
use crate::expr::Actual;
use crate::prelude::*;
use ast::ArgValue;

impl<'a> Analyser<'a> {
    pub(super) fn assignment(
        &mut self,
        target: &'a ast::Expr,
        value: &'a ast::Expr,
        span: Span,
    ) -> Res<StmtKind> {
        let target = self.assignment_target(target);
        let value = self.operand(value);
        let target = target?;
        let value = value?;
        self.check_concrete(&target);
        let has_rank = value.value.rank == 0 || value.value.rank == target.rank;
        if !has_rank
            || target.ty.category().is_none()
            || !self.is_assignable(value.value.ty, target.ty)
        {
            let mut operands = vec![Actual::from(target.clone()), value.clone()];
            if let Some(callee) = self.resolve_generic("assignment(=)", &operands, false, span)? {
                // The value must not change as the target does, unless its identity is wanted.
                let dummy = self.program.procedures[callee.interface].dummy_ids().nth(1);
                let dummy = &self.program.variables[dummy.ok_or(Reported)?];
                if self.may_overlap(&target, &value.value)
                    && dummy.object.indirection == Indirection::Direct
                    && !dummy.target
                {
                    let Expr { ty, rank, span, .. } = value.value;
                    let source = operands.last_mut().expect("an assignment has two operands");
                    source.value = Expr {
                        kind: ExprKind::Parenthesised(Box::new(value.value)),
                        ty,
                        rank,
                        span,
                    };
                }
                return self.subroutine_call(callee, operands, span);
            }
        }

        self.check_definable(&target)?;
        if target.ty.is_polymorphic() && self.indirection(&target) != Indirection::Allocatable {
            bail!(
                self,
                target.span,
                "{} is polymorphic, so it must be allocatable to be assigned",
                self.quote(&target)
            );
        } else if !has_rank {
            bail!(
                self,
                span,
                "cannot assign {} to {}",
                describe_rank(value.value.rank),
                describe_rank(target.rank)
            );
        }
        if let (Type::Logical(_), Type::Integer(_)) | (Type::Integer(_), Type::Logical(_)) =
            (value.value.ty, target.ty)
        {
            self.require_extension(span, "assignment between integer and logical");
        }
        let value = match target.ty {
            Type::Derived(id) if self.takes_integer(target.ty, value.value.ty) => {
                self.with_ordinals(id, value.value)?
            }
            _ => self.convert_assigned(self.give_type(value, target.ty)?, target.ty)?,
        };
        let [wanted, given] = [&target, &value].map(|each| self.program.constant_size(each));
        if matches!(value.kind, ExprKind::Intrinsic(Intrinsic::Transfer, _))
            && wanted.is_some()
            && given > wanted
        {
            // Real programs write `a = transfer(b, a)` for the first bytes of a larger `b`.
            self.warn(
                value.span,
                "this has more elements than the variable, and the last are not used",
            );
        } else if self.indirection(&target) != Indirection::Allocatable {
            self.conform([&target, &value])?;
        }
        Ok(StmtKind::Assign { target, value })
    }

    fn assignment_target(&mut self, target: &'a ast::Expr) -> Res<Expr> {
        // Analysed as an expression, it would turn into a function.
        if let ast::ExprKind::Apply { base, args } = &target.kind
            && let Some(name) = base.as_name()
            && !args.iter().any(|arg| matches!(arg.value, ArgValue::Range(_)))
            && self.lookup(name)?.is_none_or(|meaning| matches!(meaning, Meaning::Variable(id) if self.variable_facts[id].undecided))
        {
            self.excuse_unknown_name()?;
            let error = Diagnostic::error(name.span, format!("`{}` is not declared as an array", name.text));
            let meaning = self.lookup(name)?;
return Err(self.report(match meaning {
                None => self.explain_unknown(error, &name.text),
                Some(Meaning::Variable(id)) if self.program.variables[id].object.length.is_some() => {
                    error.with_help(format!("one character of a string is `{}(i:i)`", name.text))
                }
                _ => error,
            }));
        }
        self.expr(target)
    }

    fn may_overlap(&self, target: &Expr, value: &Expr) -> bool {
        value.root_variable().is_some()
            && (value.root_variable() == target.root_variable()
                || self.is_target(target) && self.is_target(value))
    }

    /// A pointer that is about to be changed, and its declaration.
    fn pointer_object(&mut self, pointer: &'a ast::Expr) -> Res<(Expr, Object)> {
        let pointer = self.any_expr(pointer)?;
        let Some(object) = self
            .program
            .whole_object(&pointer)
            .filter(|object| object.indirection == Indirection::Pointer)
        else {
            bail!(self, pointer.span, "{} is not a pointer", self.quote(&pointer));
        };
        self.check_associable(&pointer)?;
        Ok((pointer.clone(), object.clone()))
    }

    pub(super) fn nullify(&mut self, pointer: &'a ast::Expr) -> Res<StmtKind> {
        let (pointer, _) = self.pointer_object(pointer)?;
        let target = Expr { kind: ExprKind::Null, ..pointer };
        Ok(StmtKind::PointerAssign { pointer, bounds: PointerBounds::OfTarget, target })
    }

    pub(super) fn pointer_assignment(
        &mut self,
        pointer: &'a ast::Expr,
        target: &'a ast::Expr,
    ) -> Res<StmtKind> {
        let (whole, args) = match &pointer.kind {
            ast::ExprKind::Apply { base, args } => (&**base, Some(args)),
            _ => (pointer, None),
        };
        let whole = self.pointer_object(whole);
        let target = match target.as_name() {
            Some(name)
                if matches!(whole, Ok((Expr { ty: Type::Procedure(_), .. }, _)))
                    && self.lookup(name)?.is_none()
                    && crate::intrinsics::is_visible(&name.text, true) =>
            {
                let id = self.intrinsic_wrapper(&name.text, name.span)?;
                self.procedure_expr(id, name.span)
            }
            _ => self.any_expr(target),
        };
        let (whole, object) = whole?;
        let bounds = match args {
            Some(args) => self.pointer_bounds(&whole, args, pointer.span)?,
            None => PointerBounds::OfTarget,
        };
        let target =
            self.pointer_target(&object, target?, matches!(bounds, PointerBounds::Remapped(_)))?;
        Ok(StmtKind::PointerAssign { pointer: whole, bounds, target })
    }

    fn pointer_bounds(
        &mut self,
        pointer: &Expr,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<PointerBounds> {
        let bounds = self.each(args, |this, arg| match &arg.value {
            ArgValue::Range(range)
                if let ast::Range { lower: Some(lower), upper, stride: None } = &**range =>
            {
                this.by_dimension([Some(lower), upper.as_ref()], args.len() == 1, "a bound")
            }
            _ => bail!(
                this,
                arg.span,
                "the bounds of a pointer are written `lower:` or `lower:upper`"
            ),
        })?;
        let pairs = bounds.into_iter().flatten().filter_map(|[lower, upper]| Some((lower?, upper)));
        let bounds = Vec::from_iter(pairs);
        if bounds.len() != pointer.rank.into() {
            bail!(self, span, "{} has rank {}", self.quote(pointer), pointer.rank);
        } else if bounds.iter().all(|(_, upper)| upper.is_none()) {
            return Ok(PointerBounds::Lower(bounds.into_iter().map(|(lower, _)| lower).collect()));
        }
        match bounds.into_iter().map(|(lower, upper)| Some((lower, upper?))).collect() {
            Some(bounds) => Ok(PointerBounds::Remapped(bounds)),
            None => bail!(self, span, "either every dimension has an upper bound, or none has"),
        }
    }

    /// Checks what a pointer is to point at, and gives `NULL()` the pointer's type and rank.
    pub fn pointer_target(
        &mut self,
        pointer: &Object,
        target: Expr,
        is_remapped: bool,
    ) -> Res<Expr> {
        let rank = pointer.shape.rank();
        match (pointer.ty, target.ty) {
            _ if matches!(target.kind, ExprKind::Null) => {
                let has_mold = !matches!(target.ty, Type::Assumed | Type::Procedure(_));
                if is_remapped {
                    bail!(self, target.span, "a null pointer cannot be given bounds");
                } else if has_mold
                    && !(self.takes_type(pointer.ty, target.ty) && rank == target.rank)
                {
                    bail!(
                        self,
                        target.span,
                        "this is {}, which does not suit the pointer",
                        self.describe_value(&target)
                    );
                }
                return Ok(Expr { ty: pointer.ty, rank, ..target });
            }
            // While a type is being defined, its procedures' interfaces cannot be resolved yet.
            (Type::Procedure(_), Type::Procedure(_)) if self.needs_constant() => return Ok(target),
            (Type::Procedure(own), Type::Procedure(other)) => {
                self.complete_procedure(own)?;
                self.complete_procedure(other)?;
                if !self.takes_type(pointer.ty, target.ty) {
                    bail!(
                        self,
                        target.span,
                        "the result of {} is not that of the pointer's interface",
                        self.quote(&target)
                    );
                }
                return Ok(target);
            }
            (Type::Derived(id), Type::Unlimited) if self.type_facts[id].is_structural => {
                self.check_value(&target)?
            }
            _ if !self.takes_type(pointer.ty, target.ty) => {
                bail!(
                    self,
                    target.span,
                    "a pointer to {} cannot point at {}",
                    self.describe(pointer.ty),
                    self.describe(target.ty)
                );
            }
            _ => self.check_value(&target)?,
        }
        if !self.is_target(&target) || self.has_vector_subscript(&target) {
            bail!(
                self,
                target.span,
                "{} cannot be pointed at: it must be a pointer or a target, without vector subscripts",
                self.quote(&target)
            );
        } else if if is_remapped { target.rank == 0 } else { target.rank != rank } {
            bail!(
                self,
                target.span,
                "a pointer of rank {rank} cannot point at {}",
                describe_rank(target.rank)
            );
        }
        match (&pointer.length, self.program.constant_length(&target)) {
            (Some(Length::Constant(own)), Some(other)) if *own != other => {
                bail!(
                    self,
                    target.span,
                    "a pointer of length {own} cannot point at a string of length {other}"
                )
            }
            _ => self.convert(target, pointer.ty),
        }
    }

    pub(super) fn where_construct(&mut self, branches: &'a [ast::WhereBranch]) -> Res<StmtKind> {
        let arms = self.each(branches, |this, branch| {
            let mask = branch.mask.as_ref().map(|mask| match this.expr(mask)? {
                mask @ Expr { ty: Type::Logical(_), rank: 1.., .. } => Ok(mask),
                mask => bail!(
                    this,
                    mask.span,
                    "the mask of WHERE must be a logical array, not {}",
                    this.describe_value(&mask)
                ),
            });
            let body = this.unlabelled_block(&branch.body);
            Ok((mask.transpose()?, body))
        })?;
        let mut arrays: Vec<_> = arms.iter().flat_map(|arm| &arm.0).collect();
        for statement in arms.iter().flat_map(|arm| &arm.1) {
            let array = match &statement.kind {
                StmtKind::Assign { target, .. } => {
                    Some(target).filter(|target| !target.ty.is_polymorphic())
                }
                StmtKind::Where(inner) => inner[0].0.as_ref(),
                StmtKind::Call { call, .. }
                    if self.program.procedures[call.interface].elemental =>
                {
                    call.arguments.first().and_then(Argument::expr)
                }
                _ => None,
            };
            match array.filter(|array| array.rank > 0) {
                Some(array) => arrays.push(array),
                None => bail!(
                    self,
                    statement.span,
                    "only an elemental assignment to an array can be inside WHERE"
                ),
            }
        }
        self.conform(arrays)?;
        Ok(StmtKind::Where(arms))
    }

    pub(super) fn forall(
        &mut self,
        header: &'a ast::ConcurrentHeader,
        body: &'a [ast::Stmt],
    ) -> Res<StmtKind> {
        self.in_construct_scope(|this| {
            let header = this.concurrent_header(header);
            let body = this.unlabelled_block(body);
            let (mut indices, mask) = header?;
            super::loop_order::order_by_memory(&mut indices, mask.as_ref(), &body);
            Ok(StmtKind::Forall { indices, mask, body })
        })
    }

    /// The body of WHERE or FORALL, which no branch can reach.
    fn unlabelled_block(&mut self, body: &'a [ast::Stmt]) -> Vec<Stmt> {
        use ast::StmtKind::{Assign, Continue, Forall, PointerAssign, Where};
        let mut statements = Vec::new();
        for statement in body {
            match statement.kind {
                Assign { .. } | PointerAssign { .. } | Where { .. } | Forall { .. } => {
                    let kind = self.statement(statement);
                    let span = statement.span;
                    statements.extend(self.or_report(kind, span).map(|kind| Stmt { kind, span }));
                }
                Continue if statement.label.is_some() => {}
                _ => {
                    self.error(
                        statement.span,
                        "only assignments, WHERE and FORALL can be inside WHERE or FORALL",
                    );
                }
            }
        }
        statements
    }
}
