//! Conditional expressions and conditional arguments (F2023 10.1.2.3, 15.5.2.3).

use super::{Actual, Form};
use crate::prelude::*;

/// A call is written out once for each choice of its conditional arguments.
const MOST_CHOICES: usize = 256;

type Choice<'a> = (Expr, [Vec<Actual<'a>>; 2]);

fn parts(value: &Expr) -> Option<&[Option<Expr>]> {
    if let ExprKind::Intrinsic(Intrinsic::Conditional, parts) = &value.kind {
        Some(parts)
    } else {
        None
    }
}

fn choices(value: &Expr) -> usize {
    parts(value)
        .map_or(1, |parts| parts[1..].iter().map(|branch| branch.as_ref().map_or(1, choices)).sum())
}

impl<'a> Analyser<'a> {
    pub(super) fn conditional(
        &mut self,
        arms: &'a [(ast::Expr, Option<ast::Expr>)],
        mut otherwise: Option<&'a ast::Expr>,
        span: Span,
    ) -> Res<Expr> {
        let mut open = Vec::new();
        // What a constant condition rules out is not analysed, as it may not be valid to fold.
        for (condition, consequent) in arms {
            let condition = self.scalar_logical(condition, "a condition")?;
            match condition.as_integer() {
                Some(0) => {}
                Some(_) => {
                    otherwise = consequent.as_ref();
                    break;
                }
                None => open.push((
                    condition,
                    consequent.as_ref().map(|value| self.any_expr(value)).transpose()?,
                )),
            }
        }
        let mut rest = otherwise.map(|value| self.any_expr(value)).transpose()?;
        for (condition, value) in open.into_iter().rev() {
            rest = self.choice_of(condition, [value, rest], span)?;
        }
        Ok(rest.unwrap_or(Expr { kind: ExprKind::Null, ty: Type::Assumed, rank: 0, span }))
    }

    pub(super) fn choice_of(
        &self,
        condition: Expr,
        values: [Option<Expr>; 2],
        span: Span,
    ) -> Res<Option<Expr>> {
        let Some(first) = values.iter().flatten().next() else { return Ok(None) };
        let mut ty = first.ty;
        let rank = first.rank;
        if let [Some(_), Some(second)] = &values {
            if !self.same_type(ty.declared(), second.ty.declared()) || rank != second.rank {
                let own = self.describe_value(second);
                let other = self.describe_value(first);
                bail!(self, second.span, "this is {own}, but an earlier choice is {other}");
            } else if second.ty.is_polymorphic() {
                ty = second.ty;
            }
        }
        let parts = [Some(condition)].into_iter().chain(values).collect();
        Ok(Some(Expr { kind: ExprKind::Intrinsic(Intrinsic::Conditional, parts), ty, rank, span }))
    }

    /// The condition of the first conditional argument, and the arguments if it holds and if not.
    pub(super) fn split_arguments(
        &self,
        actuals: &[Actual<'a>],
        span: Span,
    ) -> Res<Option<Choice<'a>>> {
        let found =
            actuals.iter().enumerate().find_map(|(at, actual)| Some((at, parts(&actual.value)?)));
        let Some((position, [Some(condition), first, second])) = found else { return Ok(None) };
        if actuals.iter().fold(1, |all, actual| choices(&actual.value).saturating_mul(all))
            > MOST_CHOICES
        {
            bail!(
                self,
                span,
                "the conditional arguments of one call can make at most {MOST_CHOICES} choices"
            );
        }
        let with = |consequent: &Option<Expr>| {
            let mut actuals = actuals.to_vec();
            let actual = &mut actuals[position];
            match consequent {
                Some(value) => actual.value = value.clone(),
                None => (actual.value.kind, actual.form) = (ExprKind::Null, Form::Absent),
            }
            actuals
        };
        Ok(Some((condition.clone(), [with(first), with(second)])))
    }
}
