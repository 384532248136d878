//! The parts of an implied DO, such as `sum(x)`, which only its first trip needs to fold.

use crate::prelude::*;

/// Of one implied DO. They are found while it is read as a loop, when its index is a variable.
#[derive(Default)]
pub(crate) struct Invariants {
    /// The loop's scope and index, until it is unrolled. An inner scope has indices of its own.
    sought_in: Option<(ScopeId, VariableId)>,
    /// Each has a value once it has been folded.
    values: FxHashMap<*const ast::Expr, Option<Expr>>,
}

impl<'a> Analyser<'a> {
    /// Analyses an implied DO.
    pub(super) fn with_own_invariants<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with_pushed(|this| &mut this.expressions.invariants, [Invariants::default()], work)
    }

    pub(super) fn seek_invariants(&mut self, index: Option<VariableId>) {
        if let Some(innermost) = self.expressions.invariants.last_mut() {
            innermost.sought_in = index.map(|index| (self.scope, index));
        }
    }

    /// An expression, or anything else that can be an actual argument or a pointer's target.
    pub fn any_expr(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let key = std::ptr::from_ref(expr);
        let known =
            self.expressions.invariants.last().and_then(|innermost| innermost.values.get(&key));
        if let Some(Some(value)) = known {
            return Ok(value.clone());
        }
        let is_known = known.is_some();
        let value = self.fresh_expr(expr)?;
        let Some(innermost) = self.expressions.invariants.last_mut() else { return Ok(value) };
        let is_invariant = match innermost.sought_in {
            Some((scope, index)) if scope == self.scope => !value.mentions(index),
            _ => is_known,
        };
        if is_invariant {
            innermost.values.insert(key, value.as_constant().map(|_| value.clone()));
        }
        Ok(value)
    }
}
