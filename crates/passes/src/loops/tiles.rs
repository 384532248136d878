//! A nest that goes along the rows of an array, as a transposition does, takes them in strips if the
//! array's columns would otherwise push each other out of the cache.
//!
//! They do when their distance is a multiple of a large power of two. With any other, the cache
//! holds a whole row, and strips are slower.

use super::ahead::{Ahead, if_loops_run};
use crate::analysis::dependence::Dependences;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::{Nest, outermost_loops};
use crate::analysis::origin::Origin;
use crate::analysis::references::Reference;
use crate::{Context, host_functions};
use ferrotran_ir::{
    Binary, Build, Builder, Copier, Field, Function, Loop, Module, Op, OpView, Order, Predicate,
    Range, Rewrite, Value, rewrite,
};

const STRIP_BITS: i64 = 5;
const COLLIDING_BYTES: i64 = 1024;
/// Shorter rows find room even so.
const MIN_ROW: i64 = 256;
const MAX_REFERENCES: usize = 60;

struct Plan {
    /// The loop that goes along the rows, unless it is the nest's own last.
    inner: Option<Op>,
    /// The array, and the axis that that loop goes along.
    crossed: (Value, usize),
}

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level() < 2 || context.options.subscripts_may_overrun {
        return;
    }
    for function in host_functions(module).filter(|it| !it.attributes.of_grid) {
        let chosen = outermost_loops(function, |nest| Plan::new(function, &nest).map(drop));
        if chosen.is_empty() {
            continue;
        }
        rewrite(function, |b, op| {
            // The body has been visited by now, and its values may have been folded.
            let nest = Nest::of(&b.function, op).filter(|_| chosen.contains_key(&op));
            match nest.and_then(|nest| Some((Plan::new(&b.function, &nest)?, nest))) {
                Some((plan, nest)) => in_strips(b, op, &nest, &plan),
                None => Rewrite::Keep,
            }
        });
    }
}

impl Plan {
    fn new(function: &Function, nest: &Nest) -> Option<Plan> {
        let ops = function.walk(nest.body);
        let inner = match Vec::from_iter(ops.iter().filter(|&&op| function[op].kind.is_loop()))[..]
        {
            [] if nest.ranges.len() > 1 && nest.attributes.order == Order::Independent => None,
            [&only] if function[function.entry(nest.body)].ops.contains(&only) => Some(only),
            _ => return None,
        };
        let inner_nest = inner.and_then(|op| Nest::of(function, op));
        let innermost = inner_nest.as_ref().unwrap_or(nest);
        let (row, along) = innermost.last();
        let is_plain = |it: &Nest| it.carried.is_empty() && !it.attributes.minor;
        if !is_plain(nest)
            || !is_plain(innermost)
            || innermost.is_shorter_than(function, MIN_ROW.into())
        {
            return None;
        }
        let references =
            Reference::all_among(function, &ops).filter(|it| it.len() <= MAX_REFERENCES)?;
        let varying_without = |fixed: &[Value]| {
            let mut varying = Varying::defined_in(function, nest.body);
            fixed.iter().for_each(|&index| varying.remove(index));
            varying.remove_repeatable(function, &ops, |address| {
                let origin = Origin::of(function, address);
                references.iter().any(|it| it.is_store && it.origin.may_alias(origin))
            });
            varying
        };
        let varying = varying_without(&[]);
        let outer = Vec::from_iter(nest.indices.iter().copied().filter(|&it| it != along));
        let with_row = varying_without(&outer);
        let crossing = |&op: &Op| match function[op].view() {
            OpView::Element { view, subscripts } if !varying.contains(view) => {
                let axis = subscripts.iter().position(|&it| with_row.contains(it))?;
                (axis > 0 && varying.contains(subscripts[0])).then_some((view, axis))
            }
            _ => None,
        };
        let crossed = function[function.entry(innermost.body)].ops.iter().find_map(crossing)?;
        let is_rectangle = innermost.ranges.iter().all(|it| !varying.contains(it.count))
            && ![row.start, row.step].into_iter().any(|it| varying.contains(it));
        let may_reorder = inner.is_none()
            || !function.has_side_exit(nest.body)
                && keeps_dependences(function, innermost, &references, varying);
        (is_rectangle && may_reorder).then_some(Plan { inner, crossed })
    }
}

/// What the inner loop stores meets others only at its own place in the row. What is stored around
/// it, as the indices are, is never read, and ends the same.
fn keeps_dependences(
    function: &Function,
    inner: &Nest,
    references: &[Reference],
    varying: Varying,
) -> bool {
    let (_, along) = inner.last();
    let within = function.walk(inner.body);
    let subscripts = Dependences::new(function, varying);
    references.iter().filter(|it| it.is_store).all(|store| {
        let rivals = Vec::from_iter(references.iter().filter(|it| store.may_conflict(it)));
        let sets_index = |op: Op| {
            function[op].moved_value() == Some(along)
                && function[function.entry(inner.body)].ops.contains(&op)
        };
        let is_index = |it: &&Reference| {
            it.address == store.address
                && it.is_store
                && (!within.contains(&it.op) || sets_index(it.op))
        };
        let is_apart = |it: &&Reference| {
            within.contains(&it.op) && subscripts.separates(along, store.address, it.address)
        };
        rivals.iter().all(is_index)
            && matches!(function.source(store.address), OpView::Declare { .. })
            || rivals.iter().all(is_apart)
    })
}

fn in_strips(b: &mut Builder, op: Op, nest: &Nest, plan: &Plan) -> Rewrite {
    let inner = plan.inner.unwrap_or(op);
    let mut ranges = b.function[inner].ranges();
    let last = ranges.len() - 1;
    let mut ahead = Ahead::of(b, nest.body);
    let counts = Vec::from_iter(nest.ranges.iter().map(|range| range.count));
    let strips = if_loops_run(b, &counts, |b| {
        let counts = Vec::from_iter(ranges.iter().map(|range| ahead.value(b, range.count)));
        if_loops_run(b, &counts, |b| {
            let (view, axis) = (ahead.value(b, plan.crossed.0), plan.crossed.1);
            let stride = b.field(view, Field::Stride(axis as u8));
            count_of_strips(b, counts[last], stride)
        })
    });
    if b.known(strips) == Some(1) {
        return Rewrite::Keep;
    }
    let is_whole = b.compare_with(Predicate::Equal, strips, 1);
    let strips = b.range(strips);
    b.nest(Loop::default(), &[strips], &[], |b, strip, _| {
        let row = ranges[last];
        let (cuts, ()) = b.detached(|b| {
            let (first, width) = (b.times(strip[0], 1 << STRIP_BITS), b.i64(1 << STRIP_BITS));
            let left = b.sub(row.count, first);
            let part = b.min(left, width);
            let count = b.select(is_whole, row.count, part);
            ranges[last] = Range { start: b.index_at(row, first), count, ..row };
        });
        b.function[inner].set_ranges(&ranges);
        let block = if plan.inner.is_some() { b.function.entry(nest.body) } else { b.block };
        let ops = &mut b.function[block].ops;
        let place = ops.iter().position(|&it| it == inner).unwrap_or(ops.len());
        ops.splice(place..place, cuts);
        Copier::default().op(b, op);
        Vec::new()
    });
    Rewrite::remove()
}

fn count_of_strips(b: &mut Builder, row: Value, stride: Value) -> Value {
    let odd_bytes = b.binary_with(Binary::And, stride, COLLIDING_BYTES - 1);
    let (collides, is_long) =
        (b.is_zero(odd_bytes), b.compare_with(Predicate::GreaterOrEqual, row, MIN_ROW));
    let (pays, rounded_up) = (b.and(collides, is_long), b.plus(row, (1 << STRIP_BITS) - 1));
    let (strips, one) = (b.binary_with(Binary::ShiftRight, rounded_up, STRIP_BITS), b.i64(1));
    b.select(pays, strips, one)
}
