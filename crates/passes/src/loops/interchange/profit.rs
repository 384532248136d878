//! Whether running iterations side by side is likely to be faster.

use super::Lanes;
use super::legality::{Reference, Survey, is_scalar_variable};
use crate::analysis::dependence::Dependences;
use crate::analysis::nest::Nest;
use ferrotran_ir::{Function, Low, Op, OpKind, OpView, Selection, Type, Value};
use rustc_hash::FxHashSet;

/// LLVM writes out a loop that is known to be shorter, and then sees the one around it.
pub const MIN_ITERATIONS: i128 = 10;
/// Four copies of a body with more loads and stores would run out of registers.
const MAX_REFERENCES_FOR_FOUR: usize = 16;
const MAX_OPS_FOR_FOUR: usize = 400;

pub fn pays(
    function: &Function,
    nest: &Nest,
    survey: &Survey,
    subscripts: &Dependences,
    lanes: Lanes,
) -> bool {
    let is_short = |nest: &Nest| nest.is_shorter_than(function, MIN_ITERATIONS);
    let is_minor = |(_, nest): &(_, Nest)| is_short(nest) || nest.attributes.minor;
    if is_short(nest) || survey.loops.iter().all(is_minor) {
        return false;
    }
    let (range, index) = nest.last();
    let across = dependents(function, nest, index);
    let innermost = survey.loops.iter().filter(|it| it.1.is_innermost(function) && !is_minor(it));
    let mut bodies = innermost.map(|(_, inner)| {
        let is_inside =
            |it: &&Reference| survey.stretches[it.stretch].indices.ends_with(&inner.indices);
        let references: Vec<&Reference> = survey.references.iter().filter(is_inside).collect();
        (inner, dependents(function, inner, inner.last().1), references)
    });
    if lanes == Lanes::Strip {
        let gains = bodies.flat_map(|(_, along, references)| {
            let gain = |it: &Reference| {
                let leading = leading_subscript(function, it.address);
                let is_strided = |moved: &FxHashSet<Value>| {
                    moved.contains(&it.address) && !leading.is_some_and(|it| moved.contains(&it))
                };
                i32::from(is_strided(&along)) - i32::from(is_strided(&across))
            };
            references.into_iter().map(gain).collect::<Vec<i32>>()
        });
        return function.as_constant(range.step) == Some(1) && gains.sum::<i32>() > 0;
    }
    let is_small = survey.references.iter().filter(|it| across.contains(&it.address)).count()
        <= MAX_REFERENCES_FOR_FOUR;
    let is_simple = |(_, inner): &(_, Nest)| {
        inner.is_innermost(function)
            && inner.attributes.combiners.is_empty()
            && !inner.attributes.simd
    };
    let gains = |(inner, along, references): (&Nest, FxHashSet<Value>, Vec<&Reference>)| {
        let is_real = |it: &&&Reference| matches!(it.ty, Some(Type::Float(_) | Type::Complex(_)));
        let gains = |store: &&Reference| {
            let rivals = survey.rivals(function, store);
            let mut rivals = rivals.into_iter().filter(|it| it.stretch == store.stretch);
            if is_scalar_variable(function, store.address) {
                return rivals.next().is_some_and(|first| !first.is_store);
            }
            let is_reused = along.contains(&store.address) && !across.contains(&store.address);
            let recurs = |it: &Reference| {
                !it.is_store && !subscripts.separates(inner.last().1, store.address, it.address)
            };
            is_reused || rivals.any(recurs)
        };
        function[inner.body].blocks.len() == 1
            && references.iter().filter(|it| it.is_store).filter(is_real).any(gains)
    };
    let has_library_call = |op: Op| matches!(function[op].kind, OpKind::Low(Low::Math(_)));
    is_small
        && survey.loops.iter().all(is_simple)
        && function.walk(nest.body).len() <= MAX_OPS_FOR_FOUR
        && !survey.loops.iter().any(|it| function.walk(it.1.body).into_iter().any(has_library_call))
        && bodies.any(gains)
}

/// The values in a loop that are computed from this one.
fn dependents(function: &Function, nest: &Nest, value: Value) -> FxHashSet<Value> {
    let mut found = FxHashSet::from_iter([value]);
    for op in function.walk(nest.body) {
        if function[op].operands().any(|operand| found.contains(&operand)) {
            found.extend(&function[op].results);
        }
    }
    found
}

/// The subscript of the dimension whose elements are adjacent.
fn leading_subscript(function: &Function, mut address: Value) -> Option<Value> {
    let mut leading = None;
    loop {
        address = match function.source(address) {
            OpView::Element { view, subscripts } if leading.is_none() => {
                leading = subscripts.first().copied();
                view
            }
            OpView::Slice { view, axes, selections } => {
                match Selection::decode(axes, selections)[..] {
                    [Selection::At(subscript), ..] => return Some(subscript),
                    _ => view,
                }
            }
            OpView::Part { view, .. } | OpView::Rebound { view, .. } => view,
            OpView::Offset { base, .. } => base,
            _ => return leading,
        }
    }
}
