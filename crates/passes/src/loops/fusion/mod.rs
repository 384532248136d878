//! Makes neighbouring loops one, so that data is used again while it is still at hand.
//!
//! `elements` joins array statements element by element, and `contraction` then drops the arrays
//! that only pass a value from one statement to the next. `chunks` lets nests take turns, a few
//! columns at a time. Each element gets the same operations in the same order either way.

pub mod chunks;
mod contraction;
pub mod elements;
mod member;
mod scratch;
mod stretch;

use crate::analysis::locals::Neighbours;
use crate::analysis::references::Reference;
use crate::{Context, host_functions};
use ferrotran_ir::{Block, Builder, Function, Module, Op, OpKind, Value};
use member::Member;
use rustc_hash::{FxHashMap, FxHashSet};
use scratch::Scratch;
use stretch::{Effects, Stretch};

/// The most ops that may stand between two loops.
const MAX_OPS_BETWEEN: usize = 200;

/// One way to run loops together.
trait Scheme {
    /// What must be remembered of how a loop depends on the earlier ones.
    type Link: Default;

    fn admits(&self, function: &Function, member: &Member) -> bool;

    /// `None` if `next` may not, or had better not, join the group.
    fn link(&self, stretch: &Stretch, group: &[Member], next: &Member) -> Option<Self::Link>;

    /// Builds what takes the place of the loops, and gives what stands for all their results.
    fn build(&mut self, b: &mut Builder, members: &[Member], links: &[Self::Link]) -> Vec<Value>;
}

/// Loops of one block, and the ops between them, each of which moves before or after them all.
struct Group<Link> {
    members: Vec<Member>,
    links: Vec<Link>,
    before: Vec<Op>,
    after: Vec<Op>,
}

fn each_candidate(
    module: &mut Module,
    context: &Context,
    mut pass: impl FnMut(&mut Function, &Neighbours),
) {
    if context.level() < 2 || context.options.subscripts_may_overrun {
        return;
    }
    let neighbours = Neighbours::in_module(module);
    for function in host_functions(module) {
        if !function.attributes.strict_floats && !function.attributes.of_grid {
            pass(function, &neighbours);
        }
    }
}

fn fuse<S: Scheme>(function: &mut Function, neighbours: &Neighbours, scheme: &mut S) {
    let blocks = blocks_with_neighbouring_loops(function);
    if blocks.is_empty() {
        return;
    }
    let scratch = Scratch::find(function, neighbours, &blocks);
    // Inner blocks come first, as fusing a loop copies them.
    for &block in blocks.iter().rev() {
        let groups = groups_in(&Stretch::new(function, block, &scratch), scheme);
        let mut results = FxHashMap::default();
        let mut b = Builder::new(std::mem::take(function));
        for Group { members, links, before, after } in groups.into_iter().rev() {
            b.location = b.function[members[0].op].location;
            let (fused, values) = b.detached(|b| scheme.build(b, &members, &links));
            let old = members.iter().flat_map(|it| b.function[it.op].results.clone());
            results.extend(old.zip(values));
            let places = members[0].position..=members[members.len() - 1].position;
            b.function[block].ops.splice(places, [before, fused, after].concat());
        }
        *function = b.function;
        if !results.is_empty() {
            function.substitute(&function.walk(function[block].region), &results);
        }
    }
}

/// Outer ones first. Later passes join and divide the loops of a compute region.
fn blocks_with_neighbouring_loops(function: &Function) -> Vec<Block> {
    let (mut blocks, mut pending) = (Vec::new(), vec![function.body]);
    while let Some(region) = pending.pop() {
        for &block in &function[region].blocks {
            let ops = || function[block].ops.iter().map(|&op| &function[op]);
            if ops().filter(|op| op.kind.is_loop()).count() > 1 {
                blocks.push(block);
            }
            let on_host = ops().filter(|op| !matches!(op.kind, OpKind::Offload(_)));
            pending.extend(on_host.flat_map(|op| &op.regions));
        }
    }
    blocks
}

fn groups_in<S: Scheme>(stretch: &Stretch, scheme: &S) -> Vec<Group<S::Link>> {
    let (mut groups, mut position) = (Vec::new(), 0);
    while position < stretch.ops.len() {
        if let Some(group) = group_from(stretch, position, scheme) {
            position = group.members[group.members.len() - 1].position;
            groups.push(group);
        }
        position += 1;
    }
    groups
}

/// The longest group that starts with the op at this position, if it has several loops.
fn group_from<S: Scheme>(stretch: &Stretch, start: usize, scheme: &S) -> Option<Group<S::Link>> {
    let function = stretch.function;
    let member_at =
        |position| Member::at(stretch, position).filter(|it| scheme.admits(function, it));
    let (members, links) = (vec![member_at(start)?], vec![S::Link::default()]);
    let mut group = Group { members, links, before: Vec::new(), after: Vec::new() };
    // What is known of the ops since the last loop, which count only if another loop joins.
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut late_values = FxHashSet::from_iter(function[stretch.ops[start]].results.clone());
    let mut late_references: Vec<Reference> = Vec::new();
    for (position, &op) in stretch.ops.iter().enumerate().skip(start + 1) {
        let Some(Effects { references, frees }) = stretch.effects(position) else { break };
        let mut uses = function.with_inner(op).into_iter().flat_map(|op| function[op].uses());
        let needs_late_value = uses.any(|value| late_values.contains(&value));
        if function[op].kind.is_loop() {
            let Some(next) = member_at(position).filter(|_| !needs_late_value) else { break };
            let may_pass = |late: &Reference| {
                late.is_store && stretch.scratch.is_renewed_by(late, &next)
                    || !conflicts(late, references)
            };
            let link = scheme.link(stretch, &group.members, &next);
            let Some(link) = link.filter(|_| late_references.iter().all(may_pass)) else { break };
            group.members.push(next);
            group.links.push(link);
            group.before.append(&mut before);
            group.after.append(&mut after);
            late_values.extend(&function[op].results);
            continue;
        }
        // Memory that the user gives back must not be held while more is taken.
        let last = &function[group.members[group.members.len() - 1].op];
        if *frees && function[op].location.statement != last.location.statement
            || before.len() + after.len() >= MAX_OPS_BETWEEN
        {
            break;
        }
        let is_tied = |it: &Reference| {
            conflicts(it, &late_references)
                || group.members.iter().any(|member| conflicts(it, &member.references))
        };
        if *frees || needs_late_value || references.iter().any(is_tied) {
            after.push(op);
            late_values.extend(&function[op].results);
            late_references.extend(references);
        } else {
            before.push(op);
        }
    }
    (group.members.len() > 1).then_some(group)
}

fn conflicts(reference: &Reference, others: &[Reference]) -> bool {
    others.iter().any(|other| reference.may_conflict(other))
}
