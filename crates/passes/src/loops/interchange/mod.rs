//! Runs several iterations of an outer loop side by side, with its inner loops around them.
//!
//! Where the outer loop walks down columns, a long strip of it becomes the innermost loop, which
//! can then be vectorised. Otherwise four iterations are written out, if that hides the latency
//! of a recurrence or saves loads and stores. Each element gets the same operations in the same
//! order, so results do not change.

mod emit;
mod legality;
mod profit;

use crate::analysis::nest::{Nest, outermost_loops};
use crate::clean::{clean, remove_dead_ops};
use crate::{Context, host_functions};
use ferrotran_ir::{Function, Module, Op, Region, Rewrite, rewrite};
use legality::Plan;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    /// A long run of iterations, as an innermost loop.
    Strip,
    /// Four iterations, written out.
    Four,
}

/// A stretch of a loop's body.
enum Segment {
    /// Ops of the entry block. The last segment also has the other blocks of the region.
    Straight(Vec<Op>),
    Loop(Op, Nest),
}

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level() < 2 {
        return;
    }
    for function in host_functions(module) {
        // Groups for the new variables count down, as those of the user's count up.
        let mut next_group = u32::MAX;
        for lanes in [Lanes::Strip, Lanes::Four] {
            if choose(function, lanes).is_empty() {
                continue;
            }
            // The plans name values, which must not fold away as the plans are carried out.
            clean(function);
            let mut plans = choose(function, lanes);
            rewrite(function, |b, op| match plans.remove(&op) {
                Some(plan) if plan.is_current(&b.function, op) => {
                    emit::side_by_side(b, op, plan, lanes, &mut next_group);
                    Rewrite::remove()
                }
                _ => Rewrite::Keep,
            });
            remove_dead_ops(function);
        }
    }
}

fn choose(function: &Function, lanes: Lanes) -> FxHashMap<Op, Plan> {
    outermost_loops(function, |nest| Plan::new(function, nest, lanes))
}

/// Straight stretches alternate with loops, and come first and last.
fn segments(function: &Function, region: Region) -> Vec<Segment> {
    let mut segments = Vec::new();
    let mut straight = Vec::new();
    for &op in &function[function.entry(region)].ops {
        match Nest::of(function, op) {
            Some(nest) => segments.extend([
                Segment::Straight(std::mem::take(&mut straight)),
                Segment::Loop(op, nest),
            ]),
            None => straight.push(op),
        }
    }
    segments.push(Segment::Straight(straight));
    segments
}

/// All the ops of a straight stretch of this region, at every depth.
fn ops_within(function: &Function, region: Region, top: &[Op]) -> Vec<Op> {
    let is_last = top.last().is_some_and(|&op| function[op].kind.is_terminator());
    let later = function[region].blocks[1..].iter().filter(|_| is_last);
    let mut ops = Vec::new();
    for &op in top.iter().chain(later.flat_map(|&block| &function[block].ops)) {
        ops.push(op);
        ops.extend(function[op].regions.iter().flat_map(|&inner| function.walk(inner)));
    }
    ops
}
