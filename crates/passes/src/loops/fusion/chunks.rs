//! Nests over the same large arrays take turns, each doing a few columns at a time.
//!
//! A nest that needs the columns next to its own, as in a stencil, stays that far behind. The nests
//! themselves do not change, and neither does the order within each.

use super::member::Member;
use super::stretch::Stretch;
use super::{Scheme, each_candidate, fuse};
use crate::Context;
use crate::analysis::affine::Affine;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::Nest;
use crate::loops::ahead::{Ahead, if_loops_run};
use ferrotran_ir::{
    Binary, Build, Builder, Copier, Function, Loop, Module, Range, Type, Unary, Value,
};
use rustc_hash::FxHashSet;

/// A chunk has up to twice 2 to this power elements, so that those of many arrays fit the second cache.
const CHUNK_BITS: i64 = 11;
/// Arrays that are known to be smaller stay in the cache anyway.
const MIN_ELEMENTS: i128 = 20_000;
const MAX_MEMBERS: usize = 12;
/// A nest that is further behind finds nothing left in the cache.
const MAX_LAG: i64 = 8;
const MAX_LAGS_AT_RUN_TIME: usize = 16;
/// For an inner loop whose length changes.
const ASSUMED_ITERATIONS: i64 = 256;

struct InTurns;

/// For earlier members, by number: how many iterations this one must stay behind them.
type Lags = Vec<(usize, Affine)>;

pub fn run(module: &mut Module, context: &mut Context) {
    each_candidate(module, context, |function, neighbours| {
        fuse(function, neighbours, &mut InTurns)
    });
}

impl Scheme for InTurns {
    type Link = Lags;

    fn admits(&self, function: &Function, Member { nest, .. }: &Member) -> bool {
        (nest.ranges.len() > 1 || !nest.has_only_short_loops(function))
            && !nest.attributes.simd
            && function.as_constant(nest.ranges[0].step) == Some(1)
            && known_elements(function, nest).is_none_or(|count| count >= MIN_ELEMENTS)
    }

    fn link(&self, stretch: &Stretch, group: &[Member], next: &Member) -> Option<Lags> {
        let function = stretch.function;
        let bodies = group.iter().chain([next]).map(|member| member.nest.body);
        let inside = FxHashSet::from_iter(bodies.flat_map(|body| function.defined_in(body)));
        let (mut lags, mut shares_columns) = (Lags::new(), false);
        for (number, earlier) in group.iter().enumerate() {
            for pair in earlier.pairs_with(next, stretch) {
                let mut leads = pair.leads(stretch, 0);
                leads.retain(|(_, lead)| !lead.terms.keys().any(|term| inside.contains(term)));
                shares_columns |= leads.iter().any(|&(axis, _)| axis > 0);
                if pair.conflicts {
                    let (_, lead) = leads.into_iter().min_by_key(|(_, lead)| lead.terms.len())?;
                    require(&mut lags, number, lead);
                }
            }
        }
        let is_too_far =
            |(_, lag): &(usize, Affine)| lag.terms.is_empty() && lag.constant > MAX_LAG;
        let at_run_time = lags.iter().filter(|(_, lag)| !lag.terms.is_empty()).count();
        let pays = shares_columns && group.len() < MAX_MEMBERS && !lags.iter().any(is_too_far);
        (pays && at_run_time <= MAX_LAGS_AT_RUN_TIME).then_some(lags)
    }

    fn build(&mut self, b: &mut Builder, members: &[Member], links: &[Lags]) -> Vec<Value> {
        let outer_count = |b: &mut Builder, it: &Member| b.at_least(it.nest.ranges[0].count, 0);
        let counts = Vec::from_iter(members.iter().map(|member| outer_count(b, member)));
        let (mut delays, mut end) = (Vec::new(), b.i64(0));
        for (lags, &count) in links.iter().zip(&counts) {
            let mut delay = b.i64(0);
            for (earlier, lag) in lags {
                let lag = value_of(b, lag);
                let lag = b.min(lag, counts[*earlier]);
                let behind = b.add(delays[*earlier], lag);
                delay = b.max(delay, behind);
            }
            delays.push(delay);
            let own_end = b.add(delay, count);
            end = b.max(end, own_end);
        }

        let bits = bits_of_width(b, &members[0]);
        let one = b.i64(1);
        let (width, last) = (b.binary(Binary::ShiftLeft, one, bits), b.plus(end, -1));
        let last_chunk = b.binary(Binary::ShiftRightSigned, last, bits);
        let chunks = Range { start: b.i64(0), step: width, count: b.plus(last_chunk, 1) };
        let carried = Vec::from_iter(members.iter().flat_map(|it| it.nest.carried.clone()));
        b.nest(Loop::default(), &[chunks], &carried, |b, first, mut carried| {
            let mut next = Vec::new();
            for ((member, &delay), &count) in members.iter().zip(&delays).zip(&counts) {
                let from = b.sub(first[0], delay);
                let [from, to] = [from, b.add(from, width)].map(|limit| {
                    let limit = b.at_least(limit, 0);
                    b.min(limit, count)
                });
                let own = carried.split_off(..member.nest.carried.len()).unwrap_or_default();
                next.extend(run_part(b, member, [from, to], own));
            }
            next
        })
    }
}

/// Of two lags that differ by a constant, only the larger counts.
fn require(lags: &mut Lags, earlier: usize, lag: Affine) {
    match lags.iter_mut().find(|(number, known)| *number == earlier && known.terms == lag.terms) {
        Some((_, known)) => known.constant = known.constant.max(lag.constant),
        None => lags.push((earlier, lag)),
    }
}

fn value_of(b: &mut Builder, sum: &Affine) -> Value {
    sum.terms.iter().fold(b.i64(sum.constant), |total, (&term, &factor)| {
        let term = b.convert(term, Type::I64);
        let part = b.times(term, factor);
        b.add(total, part)
    })
}

/// Runs the outermost iterations `from..to`.
fn run_part(
    b: &mut Builder,
    member: &Member,
    [from, to]: [Value; 2],
    carried: &[Value],
) -> Vec<Value> {
    let mut ranges = member.nest.ranges.clone();
    ranges[0] = Range { start: b.index_at(ranges[0], from), count: b.sub(to, from), ..ranges[0] };
    b.nest(member.nest.attributes.clone(), &ranges, carried, |b, indices, carried| {
        Copier::default().inline(b, member.nest.body, &[indices, carried].concat()).to_vec()
    })
}

/// The loop that stands directly in this one and has the most in it.
fn main_inner_loop(function: &Function, nest: &Nest) -> Option<Nest> {
    let ops = function[function.entry(nest.body)].ops.iter();
    ops.filter_map(|&op| Nest::of(function, op)).max_by_key(|it| function.walk(it.body).len())
}

fn known_elements(function: &Function, nest: &Nest) -> Option<i128> {
    let within =
        main_inner_loop(function, nest).map_or(Some(1), |it| known_elements(function, &it));
    nest.constant_count(function)?.checked_mul(within?)
}

/// A chunk has 2 to this power of the outermost iterations.
fn bits_of_width(b: &mut Builder, member: &Member) -> Value {
    let nest = &member.nest;
    let mut ahead = Ahead::of(b, nest.body);
    let counts = Vec::from_iter(nest.ranges.iter().map(|range| range.count));
    let within = elements_within(b, nest, &counts, &member.varying, &mut ahead);
    let column =
        counts[1..].iter().fold(within, |size, &count| b.binary(Binary::WrappingMul, size, count));
    let column = b.at_least(column, 1);
    let zeros = b.unary(Unary::LeadingZeros, column);
    let bits = b.plus(zeros, CHUNK_BITS - 63);
    b.at_least(bits, 0)
}

/// The elements that one run of the body goes through, where the nest's loops have these counts.
fn elements_within(
    b: &mut Builder,
    nest: &Nest,
    counts: &[Value],
    varying: &Varying,
    ahead: &mut Ahead,
) -> Value {
    let Some(inner) = main_inner_loop(&b.function, nest) else { return b.i64(1) };
    if inner.ranges.iter().any(|range| varying.contains(range.count)) {
        return b.i64(ASSUMED_ITERATIONS);
    }
    if_loops_run(b, counts, |b| {
        let counts = Vec::from_iter(inner.ranges.iter().map(|range| ahead.value(b, range.count)));
        let within = elements_within(b, &inner, &counts, varying, ahead);
        counts.into_iter().fold(within, |size, count| b.binary(Binary::WrappingMul, size, count))
    })
}
