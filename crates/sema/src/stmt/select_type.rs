//! SELECT TYPE, as an association of the selector and a test for each guard.

use super::flow::ConstructKind;
use crate::prelude::*;
use ast::TypeGuard;
use std::cmp::Reverse;

impl<'a> Analyser<'a> {
    pub(super) fn select_type(&mut self, select: &'a ast::Select<TypeGuard>) -> Res<StmtKind> {
        let selector = self.expr(&select.selector)?;
        let span = select.selector.span;
        let Some(name) = select.associate.as_ref().or(select.selector.as_name()) else {
            bail!(self, span, "this selector needs a name, as in `select type (x => ...)`");
        };
        if !selector.ty.is_polymorphic() {
            bail!(
                self,
                span,
                "the selector must be polymorphic, not {}",
                self.describe(selector.ty)
            );
        }
        self.in_construct_scope(|this| {
            let whole = this.associate_name(name, &selector);
            let (id, arms) = this.in_construct(&select.name, ConstructKind::Scoped, |this| {
                this.each(&select.arms, |this, arm| this.guarded(whole, name, arm))
            });
            let mut arms = arms?;
            for (position, (ty, body)) in arms.iter().enumerate() {
                if arms[..position].iter().any(|earlier| earlier.0 == *ty) {
                    bail!(this, body.span, "an earlier guard is the same as this one");
                }
            }
            // An exact type goes first, and then the most extended class.
            arms.sort_by_key(|arm| match arm.0 {
                Some(Type::Class(id)) => Reverse(this.program.lineage(id).count()),
                Some(_) => Reverse(usize::MAX),
                None => Reverse(0),
            });
            let otherwise = Vec::from_iter(arms.pop_if(|arm| arm.0.is_none()).map(|arm| arm.1));
            let arms = arms
                .into_iter()
                .filter_map(|(ty, body)| Some((this.type_test(whole, ty?, body.span), vec![body])));
            let arms = arms.collect();
            let choice = StmtKind::If { id: this.new_construct_id(), arms, otherwise };
            let body = vec![Stmt { kind: choice, span }];
            Ok(StmtKind::Associate { id, bindings: vec![(whole, selector)], body })
        })
    }

    /// The type of a guard, unless it is the default, and its block.
    fn guarded(
        &mut self,
        whole: VariableId,
        name: &ast::Name,
        arm: &'a ast::Arm<TypeGuard>,
    ) -> Res<(Option<Type>, Stmt)> {
        let selector = self.variable_expr(whole, arm.span);
        let ty = match &arm.guard {
            TypeGuard::TypeIs(spec) => match self.type_spec(spec)? {
                (ty, None | Some(Length::Assumed)) => Some(ty),
                _ => bail!(self, spec.span, "the length in a guard must be `*`"),
            },
            TypeGuard::ClassIs(spec) => self.type_spec(spec)?.0.derived().map(Type::Class),
            TypeGuard::Default => None,
        };
        if let Some(ty) = ty.filter(|&ty| !self.takes_type(selector.ty, ty)) {
            let guard = self.describe(ty);
            let declared = self.describe(selector.ty);
            bail!(self, arm.span, "a selector of {declared} can never be {guard}");
        }
        self.in_construct_scope(|this| {
            let narrowed = Expr { ty: ty.unwrap_or(selector.ty), ..selector.clone() };
            let variable = this.associate_name(name, &narrowed);
            let (id, body) =
                this.in_construct(&None, ConstructKind::Scoped, |this| this.block(&arm.body));
            let kind = StmtKind::Associate { id, bindings: vec![(variable, selector)], body };
            Ok((ty, Stmt { kind, span: arm.span }))
        })
    }

    fn type_test(&self, selector: VariableId, guard: Type, span: Span) -> Expr {
        let test =
            if guard.is_polymorphic() { Intrinsic::ExtendsTypeOf } else { Intrinsic::SameTypeAs };
        let mold = Expr { kind: ExprKind::Null, ty: guard.declared(), rank: 0, span };
        let kind =
            ExprKind::Intrinsic(test, vec![Some(self.variable_expr(selector, span)), Some(mold)]);
        Expr { kind, ty: self.default_logical(), rank: 0, span }
    }
}
