//! A nest over whole arrays runs as one loop when their columns turn out to be adjacent.
//!
//! The code stays the same: the inner loop runs on past the end of the first column, and the
//! outer one runs once.

use crate::analysis::nest::Nest;
use crate::{Context, host_functions};
use ferrotran_ir::{
    Build, Builder, Function, Module, Op, OpView, Predicate, Rewrite, Value, rewrite,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 2) {
        rewrite(function, |b, op| {
            if let Some(nest) = Nest::of(&b.function, op).filter(|nest| nest.ranges.len() > 1) {
                merge(b, op, nest);
            }
            Rewrite::Keep
        });
    }
}

fn merge(b: &mut Builder, op: Op, mut nest: Nest) {
    let starts_at_zero = nest.ranges[1..].iter().all(|range| b.known(range.start) == Some(0));
    let is_plain = starts_at_zero && nest.ranges.iter().all(|range| b.known(range.step) == Some(1));
    let Some(arrays) = strides(&b.function, &nest).filter(|_| is_plain) else { return };
    let last = nest.ranges.len() - 1;
    let one = b.i64(1);
    let mut length = nest.ranges[last].count;
    let mut adjacent = b.bool(true);
    for outer in (0..last).rev() {
        let has_elements = b.compare_with(Predicate::Greater, length, 0);
        adjacent = b.and(adjacent, has_elements);
        for strides in &arrays {
            let run = b.mul(strides[last], length);
            let follows = b.compare(Predicate::Equal, strides[outer], run);
            adjacent = b.and(adjacent, follows);
        }
        // A length that is known is worth more than one that may be longer.
        if b.known(length).is_some() && b.known(adjacent).is_none() {
            break;
        }
        let count = nest.ranges[outer].count;
        let merged = b.mul(length, count);
        length = b.select(adjacent, merged, length);
        nest.ranges[outer].count = b.select(adjacent, one, count);
    }
    nest.ranges[last].count = length;
    b.function[op].set_ranges(&nest.ranges);
}

/// Each array's stride for each loop, if the indices serve only to step through all of them.
fn strides(function: &Function, nest: &Nest) -> Option<IndexSet<Vec<Value>>> {
    let defined = function.defined_in(nest.body);
    // The strides so far of each address that has had only the outer indices added.
    let mut partial: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    let mut arrays = IndexSet::new();
    for op in function.walk(nest.body).into_iter().map(|op| &function[op]) {
        let is_step = |value: Value| nest.indices.contains(&value) || partial.contains_key(&value);
        if !op.uses().any(is_step) {
            continue;
        }
        let OpView::Index { base, index, stride, .. } = op.view() else {
            return None;
        };
        let mut strides = partial.get(&base).cloned().unwrap_or_default();
        let is_fixed =
            !defined.contains(&stride) && (!strides.is_empty() || !defined.contains(&base));
        if index != nest.indices[strides.len()] || !is_fixed {
            return None;
        }
        strides.push(stride);
        if strides.len() == nest.indices.len() {
            arrays.insert(strides);
        } else {
            partial.insert(op.result(), strides);
        }
    }
    Some(arrays)
}
