//! Joins perfectly nested independent loops into one nest, so that all their iterations get
//! threads and adjacent threads get adjacent elements.

use super::scalars;
use crate::touches::scalar_type;
use ferrotran_ir::{Binary, Effect, Function, Low, Offload, Op, OpKind, Order, Structured};

pub fn is_parallel_loop(function: &Function, op: Op) -> bool {
    matches!(&function[op].kind, OpKind::Structured(Structured::For(it)) if it.order == Order::Independent)
        && !function.has_side_exit(function[op].regions[0])
}

/// Gives the ops that must now stand before the loop.
pub fn collapse(function: &mut Function, outer: Op) -> Vec<Op> {
    let mut hoisted = hoist_invariants(function, outer);
    while absorb_inner_loop(function, outer) {
        hoisted.extend(hoist_invariants(function, outer));
    }
    hoisted
}

/// Takes out what inner bounds may be computed from.
fn hoist_invariants(function: &mut Function, outer: Op) -> Vec<Op> {
    let body = function[outer].regions[0];
    let (mut varying, written) =
        (function.defined_in(body), scalars::written(function, &function.walk(body)));
    let entry = function.entry(body);
    let (hoisted, kept) = function[entry].ops.iter().partition(|&&op| {
        let data = &function[op];
        let is_safe = match data.kind {
            OpKind::Low(Low::Load(_)) => {
                scalar_type(function, data.operands[0]).is_some()
                    && !written.contains(&data.operands[0])
            }
            OpKind::Low(Low::Binary(Binary::Div | Binary::Rem)) => {
                function.as_constant(data.operands[1]).is_some_and(|divisor| divisor != 0)
            }
            OpKind::Low(Low::Binary(_) | Low::Convert | Low::Unary(_)) => {
                function[data.results[0]].ty.is_integer()
            }
            _ => false,
        };
        let is_invariant = is_safe && !data.uses().any(|value| varying.contains(&value));
        is_invariant && varying.remove(&data.results[0])
    });
    function[entry].ops = kept;
    hoisted
}

fn absorb_inner_loop(function: &mut Function, outer: Op) -> bool {
    let body = function[outer].regions[0];
    let [block] = function[body].blocks[..] else { return false };
    let [ref prefix @ .., inner, _] = function[block].ops[..] else { return false };
    let is_repeatable = |&op: &Op| match function[op].kind {
        OpKind::Low(Low::Alloca(_)) | OpKind::Offload(Offload::Reduce(_)) => true,
        _ => function[op].kind.effect() == Effect::None && function[op].regions.is_empty(),
    };
    let varying = function.defined_in(body);
    let is_rectangular = !function[inner].uses().any(|value| varying.contains(&value));
    if !(is_parallel_loop(function, inner)
        && function[inner].results.is_empty()
        && is_rectangular
        && prefix.iter().all(is_repeatable))
    {
        return false;
    }
    let (prefix, ranges, region) =
        (prefix.to_vec(), function[inner].operands.clone(), function[inner].regions[0]);
    let (entry, indices) = (function.entry(region), function[block].parameters.clone());
    for &index in &indices {
        function[index].definition = ferrotran_ir::Definition::Parameter(entry);
    }
    function[entry].parameters.insert_many(0, indices);
    function[entry].ops.splice(..0, prefix);
    function[outer].operands.extend(ranges);
    function[outer].regions[0] = region;
    true
}
