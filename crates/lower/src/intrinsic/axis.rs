//! Lists with an item for each dimension, where DIM need not be constant.

use crate::context::Lowerer;
use ferrotran_ir::{Build, Predicate, Value};
use ferrotran_sema::program::Expr;

impl Lowerer<'_, '_> {
    /// DIM, counted from 0.
    pub(super) fn axis(&mut self, dim: Option<&Expr>) -> Value {
        let dim = self.optional_integer(dim, 1);
        self.plus(dim, -1)
    }

    pub(super) fn pick(&mut self, items: &[Value], axis: Value) -> Value {
        items.iter().zip(0..).skip(1).fold(items[0], |picked, (&item, position)| {
            let here = self.compare_with(Predicate::Equal, axis, position);
            self.select(here, item, picked)
        })
    }

    /// All the items but that of the axis.
    pub(super) fn without(&mut self, items: &[Value], axis: Value) -> Vec<Value> {
        let keep = |(pair, position): (&[Value], i64)| {
            let before = self.compare_with(Predicate::Greater, axis, position);
            self.select(before, pair[0], pair[1])
        };
        items.windows(2).zip(0..).map(keep).collect()
    }

    /// The items, with a new one at the axis.
    pub(super) fn inserted(&mut self, items: &[Value], axis: Value, new: Value) -> Vec<Value> {
        let place = |position: usize| {
            let [before, after] = [Predicate::Greater, Predicate::Less]
                .map(|predicate| self.compare_with(predicate, axis, position as i64));
            let early = self.select(before, items.get(position).copied().unwrap_or(new), new);
            self.select(after, position.checked_sub(1).map_or(new, |earlier| items[earlier]), early)
        };
        (0..=items.len()).map(place).collect()
    }
}
