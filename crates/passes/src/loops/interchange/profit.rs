//! Whether running iterations side by side is likely to be faster.

use super::Lanes;
use super::legality::{Reference, Survey, is_scalar_variable};
use crate::analysis::dependence::Dependences;
use crate::analysis::nest::{MIN_ITERATIONS, Nest};
use ferrotran_ir::{Function, Low, Op, OpKind, OpView, Selection, Type, Value};
use rustc_hash::FxHashSet;

/// Four copies of a body with more loads and stores would run out of registers.
const MAX_REFERENCES_FOR_FOUR: usize = 16;
const MAX_OPS_FOR_FOUR: usize = 400;

/// An innermost loop within the one that would run side by side.
struct InnerLoop<'a> {
    nest: &'a Nest,
    /// The values that follow its index.
    along: FxHashSet<Value>,
    references: Vec<&'a Reference>,
}

pub fn pays(
    function: &Function,
    nest: &Nest,
    survey: &Survey,
    subscripts: &Dependences,
    lanes: Lanes,
) -> bool {
    let is_short = |nest: &Nest| nest.is_shorter_than(function, MIN_ITERATIONS);
    let is_minor = |nest: &Nest| is_short(nest) || nest.attributes.minor;
    let loops = || survey.loops.iter().map(|(_, inner)| inner);
    if is_short(nest) || loops().all(is_minor) {
        return false;
    }
    let (range, index) = nest.last();
    // The values that differ between the iterations that would run side by side.
    let across = dependents(function, nest, index);
    let mut innermost = loops()
        .filter(|inner| inner.is_innermost(function) && !is_minor(inner))
        .map(|inner| InnerLoop::new(function, survey, inner));
    match lanes {
        Lanes::Strip => {
            let gain: i32 = innermost.map(|inner| inner.strides_saved(function, &across)).sum();
            function.as_constant(range.step) == Some(1) && gain > 0
        }
        Lanes::Four => {
            let copied =
                survey.references.iter().filter(|reference| across.contains(&reference.address));
            copied.count() <= MAX_REFERENCES_FOR_FOUR
                && function.walk(nest.body).len() <= MAX_OPS_FOR_FOUR
                && loops().all(|inner| is_simple(function, inner))
                && innermost
                    .any(|inner| inner.gains_from_four(function, survey, subscripts, &across))
        }
    }
}

/// It is innermost, is not meant to be vectorised by itself, and calls no library function.
fn is_simple(function: &Function, nest: &Nest) -> bool {
    let is_library_call = |op: Op| matches!(function[op].kind, OpKind::Low(Low::Math(_)));
    nest.is_innermost(function)
        && nest.attributes.combiners.is_empty()
        && !nest.attributes.simd
        && !function.walk(nest.body).into_iter().any(is_library_call)
}

impl<'a> InnerLoop<'a> {
    fn new(function: &Function, survey: &'a Survey, nest: &'a Nest) -> InnerLoop<'a> {
        let (_, index) = nest.last();
        let is_inside = |reference: &&Reference| {
            survey.stretches[reference.stretch].indices.ends_with(&nest.indices)
        };
        let references = survey.references.iter().filter(is_inside).collect();
        InnerLoop { nest, along: dependents(function, nest, index), references }
    }

    /// How many fewer of its references would be strided, were the outer loop innermost.
    fn strides_saved(&self, function: &Function, across: &FxHashSet<Value>) -> i32 {
        let saved = |reference: &&Reference| {
            let leading = leading_subscript(function, reference.address);
            let is_strided = |moving: &FxHashSet<Value>| {
                moving.contains(&reference.address)
                    && !leading.is_some_and(|subscript| moving.contains(&subscript))
            };
            i32::from(is_strided(&self.along)) - i32::from(is_strided(across))
        };
        self.references.iter().map(saved).sum()
    }

    /// It stores a real that feeds its next iteration, or that the four would store only once.
    fn gains_from_four(
        &self,
        function: &Function,
        survey: &Survey,
        subscripts: &Dependences,
        across: &FxHashSet<Value>,
    ) -> bool {
        let (_, index) = self.nest.last();
        let stores_real = |reference: &&Reference| {
            reference.is_store && matches!(reference.ty, Some(Type::Float(_) | Type::Complex(_)))
        };
        let gains = |store: &Reference| {
            let rivals = survey.rivals(function, store);
            let mut rivals = rivals.into_iter().filter(|rival| rival.stretch == store.stretch);
            if is_scalar_variable(function, store.address) {
                return rivals.next().is_some_and(|first| !first.is_store);
            }
            let is_reused = self.along.contains(&store.address) && !across.contains(&store.address);
            let recurs = |rival: &Reference| {
                !rival.is_store && !subscripts.separates(index, store.address, rival.address)
            };
            is_reused || rivals.any(recurs)
        };
        function[self.nest.body].blocks.len() == 1
            && self.references.iter().copied().filter(stores_real).any(gains)
    }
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
