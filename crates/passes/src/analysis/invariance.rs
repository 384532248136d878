//! Which values change from one iteration of a loop to the next.

use ferrotran_ir::{Effect, Function, Op, OpData, OpView, Region, Value};
use rustc_hash::FxHashSet;

/// The values that may change. It starts as all that a loop defines, and loses the results of the
/// ops that are found to give the same each time. What counts as such an op is for each user to
/// say, as one that moves ops must be stricter than one that only compares them.
#[derive(Clone, Default)]
pub struct Varying(FxHashSet<Value>);

impl Varying {
    pub fn defined_in(function: &Function, body: Region) -> Varying {
        Varying(function.defined_in(body))
    }

    pub fn contains(&self, value: Value) -> bool {
        self.0.contains(&value)
    }

    pub fn insert(&mut self, value: Value) {
        self.0.insert(value);
    }

    pub fn remove(&mut self, value: Value) {
        self.0.remove(&value);
    }

    pub fn has_fixed_inputs(&self, op: &OpData) -> bool {
        !op.uses().any(|value| self.contains(value))
    }

    /// Removes what these ops compute from values that do not change, and from memory of which
    /// `is_written` says no.
    pub fn remove_repeatable(
        &mut self,
        function: &Function,
        ops: &[Op],
        is_written: impl Fn(Value) -> bool,
    ) {
        for op in ops.iter().map(|&op| &function[op]) {
            let is_repeatable = || match op.view() {
                OpView::Load { address, .. } | OpView::LoadView { address, .. } => {
                    !is_written(address)
                }
                _ => op.kind.effect() == Effect::None && op.regions.is_empty(),
            };
            if self.has_fixed_inputs(op) && is_repeatable() {
                op.results.iter().for_each(|&result| self.remove(result));
            }
        }
    }
}
