//! Whether two values are equal because they are computed in the same way.

use ferrotran_ir::{Effect, Function, OpData, OpKind, OpView, Type, Value, Values};

/// What an op with one result computes, as the key of a map.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Computation {
    pub kind: OpKind,
    pub operands: Values,
    pub ty: Type,
}

impl Computation {
    pub fn of(function: &Function, op: &OpData) -> Computation {
        let ty = function[op.result()].ty;
        Computation { kind: op.kind.clone(), operands: op.operands().collect(), ty }
    }
}

/// For a caller that knows that the memory which the two read does not change between them.
pub fn are_alike(function: &Function, first: Value, second: Value, depth: u32) -> bool {
    are_alike_if(function, first, second, depth, &|_, _| true)
}

/// `same_memory` says whether two loads see the same contents. The search gives up at `depth`.
pub fn are_alike_if(
    function: &Function,
    first: Value,
    second: Value,
    depth: u32,
    same_memory: &dyn Fn(&OpData, &OpData) -> bool,
) -> bool {
    if first == second {
        return true;
    }
    let (Some(one), Some(other), 1..) =
        (function.producer(first), function.producer(second), depth)
    else {
        return false;
    };
    let is_repeatable = match one.view() {
        OpView::Load { .. } | OpView::LoadView { .. } => same_memory(one, other),
        _ => one.kind.effect() == Effect::None && one.regions.is_empty(),
    };
    let match_up = |(first, second)| are_alike_if(function, first, second, depth - 1, same_memory);
    is_repeatable
        && one.kind == other.kind
        && function[first].ty == function[second].ty
        && one.operands().len() == other.operands().len()
        && one.operands().zip(other.operands()).all(match_up)
}
