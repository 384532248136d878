//! Kernels in which every gang runs the same code, and shares the gang loops that it comes to.
//!
//! A region is one such kernel if a program could tell that it is not, and a part of a region is
//! one if its gangs need nothing from each other.

use super::collapse::{
    attributes_mut, hoist_invariants, is_impure_call, is_parallel_loop, may_overwrite, slice_for,
};
use super::copies::Copies;
use super::liveness::{Live, path_to};
use super::scalars::{self, Surroundings, is_own_scalar, is_private_storage};
use crate::analysis::equality::are_alike;
use crate::analysis::nest::Nest;
use crate::analysis::touches::{scalar_type, touches};
use crate::lowering::memory::HEAP;
use ferrotran_abi::SYMBOL_PREFIX;
use ferrotran_abi::launch::WARP;
use ferrotran_ir::{
    Build, Builder, ComputeOp, Construct, Copying, Definition, Division, Dominators, Effect,
    Function, Loop, Low, Memory, Offload, Op, OpKind, OpenMp, Private, PrivateOp, Range, Region,
    Schedule, Space, Structured, Type, Value,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// How deep two bounds are compared.
const MAX_EXPRESSION_DEPTH: u32 = 16;

/// A parallel loop that is worth threads. One thread does a short array statement soonest.
pub fn deserves_threads(function: &Function, op: Op) -> bool {
    is_parallel_loop(function, op)
        && Nest::of(function, op).is_some_and(|nest| {
            let is_short =
                nest.constant_count(function).is_some_and(|count| count < i128::from(WARP / 2));
            nest.attributes.division.directed
                || nest.attributes.division.of_gangs
                || !is_short
                || !nest.is_innermost(function)
        })
}

/// Some ops, with all that is in their regions.
#[derive(Default)]
pub struct Survey {
    /// The outermost loops that `is_wanted` picks.
    pub loops: Vec<Op>,
    pub outside: Vec<Op>,
}

impl Survey {
    pub fn new(
        function: &Function,
        ops: &[Op],
        is_wanted: &dyn Fn(&Function, Op) -> bool,
    ) -> Survey {
        let (mut survey, mut pending) =
            (Survey::default(), Vec::from_iter(ops.iter().rev().copied()));
        while let Some(op) = pending.pop() {
            if is_wanted(function, op) {
                survey.loops.push(op);
                continue;
            }
            survey.outside.push(op);
            // The threads of an OpenMP construct are its own.
            if matches!(function[op].kind, OpKind::OpenMp(_)) {
                survey.outside.extend(&function.with_inner(op)[1..]);
                continue;
            }
            let inner = function[op].regions.iter().flat_map(|&region| top_ops(function, region));
            pending.extend(inner.collect::<Vec<Op>>().into_iter().rev());
        }
        survey
    }
}

pub fn top_ops(function: &Function, region: Region) -> Vec<Op> {
    function[region].blocks.iter().flat_map(|&block| &function[block].ops).copied().collect()
}

pub fn division_of(function: &Function, op: Op) -> Division {
    Nest::of(function, op).map(|nest| nest.attributes.division).unwrap_or_default()
}

pub fn is_gang_loop(function: &Function, op: Op) -> bool {
    is_parallel_loop(function, op) && division_of(function, op).gang
}

fn touches_storage(function: &Function, ops: &[Op], storage: Value, only_writes: bool) -> bool {
    let mut all = ops.iter().flat_map(|&op| touches(function, op));
    all.any(|touch| touch.storage == storage && (touch.writes || touch.reads && !only_writes))
}

/// A call of the user's code, which may hold gang loops or ask which team runs it.
pub fn calls_user_code(function: &Function, op: Op) -> bool {
    let is_ours = |callee: &str| callee.starts_with(SYMBOL_PREFIX) || HEAP.contains(&callee);
    is_impure_call(function, op)
        && !function[op].kind.manages(Space::Heap)
        && !function.callee(&function[op]).is_some_and(|callee| is_ours(callee))
}

/// A program could tell if the code outside the gang loops ran once, and not once in each gang.
pub fn must_stay_whole(
    function: &Function,
    compute: ComputeOp,
    surroundings: &Surroundings,
) -> bool {
    if !matches!(compute.construct, Construct::Parallel | Construct::Teams) {
        return false;
    }
    let Survey { loops, mut outside } =
        Survey::new(function, &top_ops(function, compute.body), &is_gang_loop);
    let privates = PrivateOp::all_of(function, compute.body);
    outside.retain(|op| privates.iter().all(|private| private.op != *op));
    let has_stated_gangs = function.as_constant(compute.sizes.gangs).is_none_or(|gangs| gangs > 1);
    let shows_gangs = |&op: &Op| match &function[op].kind {
        OpKind::OpenMp(OpenMp::Loop(sharing)) if sharing.schedule == Schedule::Teams => true,
        _ if calls_user_code(function, op) => {
            has_stated_gangs || compute.construct == Construct::Teams || loops.is_empty()
        }
        OpKind::Low(Low::Atomic(_) | Low::CompareExchange(_)) | OpKind::OpenMp(_) => {
            has_stated_gangs
        }
        _ => has_stated_gangs && is_impure_call(function, op),
    };
    if outside.iter().any(shows_gangs) {
        return true;
    }

    let inside: Vec<Vec<Op>> = loops.iter().map(|&op| function.with_inner(op)).collect();
    let users = |storage: Value, only_writes: bool| -> Vec<Op> {
        let using = loops
            .iter()
            .zip(&inside)
            .filter(|(_, ops)| touches_storage(function, ops, storage, only_writes));
        using.map(|(&op, _)| op).collect()
    };
    let lasts = |private: &PrivateOp| {
        let used_outside = touches_storage(function, &outside, private.copy, false);
        if private.has_result() {
            let is_own_step = |op: &Op| PrivateOp::of(function, *op).is_some();
            let others: Vec<Op> = outside.iter().filter(|op| !is_own_step(op)).copied().collect();
            return used_outside && has_stated_gangs
                || !private.is_scalar && touches_storage(function, &others, private.copy, false);
        }
        let using = users(private.copy, false);
        let runs_again =
            using.len() > 1 || using.iter().any(|&op| is_repeated(function, compute.body, op));
        let keeps_iterations = has_stated_gangs
            || function.as_constant(compute.sizes.gangs) == Some(1)
            || using.iter().any(|&op| division_of(function, op).pinned);
        !users(private.copy, true).is_empty()
            && (used_outside
                || runs_again && (keeps_iterations || private.copying == Copying::First))
    };
    // A loop that only reads it takes it for shared, as one of a single gang may.
    let is_work_storage = |&op: &Op| {
        let is_storage = matches!(
            function[op].kind,
            OpKind::Low(Low::Alloca(_)) | OpKind::Memory(Memory::TEMPORARY)
        );
        is_storage && {
            let writers = users(function[op].result(), true);
            !writers.is_empty() && writers == users(function[op].result(), false)
        }
    };
    let carries_scalar = |&op: &Op| {
        let assigned = surroundings.assigned(function, op);
        let live = surroundings.live_after(function, op, &assigned);
        assigned.iter().any(|(scalar, usage)| {
            is_own_scalar(function, *scalar)
                && usage.is_carried()
                && live.elsewhere.contains(scalar)
        })
    };
    privates.iter().any(lasts)
        || outside.iter().any(is_work_storage)
        || loops.iter().any(carries_scalar)
}

/// The op lies in a loop of the region.
fn is_repeated(function: &Function, region: Region, op: Op) -> bool {
    let path = path_to(function, region, op).unwrap_or_default();
    path.iter().any(|&(block, position)| {
        let around = function[block].ops[position];
        around != op && Nest::of(function, around).is_some()
            || has_cycle(function, function[block].region)
    })
}

fn has_cycle(function: &Function, region: Region) -> bool {
    let flow = Dominators::new(function, region);
    flow.predecessors
        .iter()
        .enumerate()
        .any(|(block, before)| before.iter().any(|&from| from >= block))
}

/// The most parallel loops that one run of an op may start, up to 2.
fn loops_started(function: &Function, op: Op) -> usize {
    if deserves_threads(function, op) {
        return 1;
    }
    let in_region = |&region: &Region| {
        let flow = Dominators::new(function, region);
        let mut at_end: Vec<usize> = Vec::new();
        for (&block, before) in flow.order.iter().zip(&flow.predecessors) {
            let at_start =
                before.iter().filter_map(|&from| at_end.get(from)).max().copied().unwrap_or(0);
            at_end.push(
                at_start
                    + function[block]
                        .ops
                        .iter()
                        .map(|&op| loops_started(function, op))
                        .sum::<usize>(),
            );
        }
        let most = at_end.into_iter().max().unwrap_or(0);
        if has_cycle(function, region) { 2 * most } else { most }
    };
    let most = function[op].regions.iter().map(in_region).max().unwrap_or(0);
    (if Nest::of(function, op).is_some() { 2 * most } else { most }).min(2)
}

/// These ops give the same results if every gang runs them all, and gangs never wait for each other.
pub fn can_fuse(function: &Function, within: Region, ops: &[Op]) -> bool {
    let Survey { loops, outside } = Survey::new(function, ops, &deserves_threads);
    let leaves =
        |&op: &Op| function[op].regions.iter().any(|&region| function.has_side_exit(region));
    let runs_once = ops.iter().map(|&op| loops_started(function, op)).sum::<usize>() <= 1;
    if loops.is_empty()
        || ops.iter().any(leaves)
        || !runs_once && !keep_their_iterations(function, ops, &loops)
    {
        return false;
    }
    let inside: Vec<Op> = loops.iter().flat_map(|&op| function.with_inner(op)).collect();
    let defined: FxHashSet<Value> =
        outside.iter().flat_map(|&op| function[op].results.clone()).collect();
    let live = ops.last().map(|&last| Live::after(function, within, last)).unwrap_or_default();
    let is_gangs_own = |storage: Value| match function.producer(storage).map(|source| &source.kind)
    {
        Some(OpKind::Offload(Offload::Scalar(_))) => !live.anywhere.contains(&storage),
        _ => is_private_storage(function, storage) && defined.contains(&storage),
    };
    let is_harmless = |&op: &Op| match function[op].kind {
        OpKind::Low(Low::Load(_)) if function[op].kind.effect() == Effect::Read => {
            !may_overwrite(function, &inside, op)
        }
        _ if let Some(address) = function[op].destination() => {
            let target = function.storage(address);
            is_gangs_own(target) && !touches_storage(function, &inside, target, true)
        }
        OpKind::Low(Low::Call(call)) => {
            call.fails || call.pure && runs_once && !function[op].results.is_empty()
        }
        OpKind::Low(Low::Unreachable)
        | OpKind::Offload(Offload::Private(_))
        | OpKind::Memory(Memory::TEMPORARY | Memory::RELEASE) => true,
        _ => function[op].kind.effect() != Effect::Write,
    };

    // The results of the loops are there only when the kernel has ended.
    let results: Vec<PrivateOp> = loops
        .iter()
        .flat_map(|&op| PrivateOp::all_of(function, function[op].body()))
        .filter(|private| private.has_result())
        .collect();
    let can_wait = |result: &PrivateOp| {
        let target = function.storage(result.original);
        let is_alike =
            |op: Op| results.iter().any(|other| other.op == op && other.copying == result.copying);
        let others: Vec<Op> =
            inside.iter().chain(&outside).copied().filter(|&op| !is_alike(op)).collect();
        let is_of_region = PrivateOp::behind(function, target).is_some();
        !touches_storage(function, &others, target, false)
            && (runs_once || !result.copying.is_last())
            && (is_of_region
                || !defined.contains(&target)
                || matches!(
                    function.producer(target).map(|it| &it.kind),
                    Some(OpKind::Offload(Offload::SharedScalar(_)))
                ))
    };
    let shares_scalar = |&op: &Op| {
        let body = function[op].body();
        let defined = function.defined_in(body);
        scalars::written(function, &scalars::iteration_ops(function, body))
            .iter()
            .any(|it| is_own_scalar(function, *it) && !defined.contains(it))
    };
    outside.iter().all(is_harmless)
        && results.iter().all(can_wait)
        && !loops.iter().any(shares_scalar)
}

/// The loops are pinned, and each time that one runs it has the same iterations as the others.
fn keep_their_iterations(function: &Function, ops: &[Op], loops: &[Op]) -> bool {
    let all: Vec<Op> = ops.iter().flat_map(|&op| function.with_inner(op)).collect();
    let written = scalars::written(function, &all);
    let mut varying = FxHashSet::default();
    for &op in &all {
        let data = &function[op];
        let blocks = data.regions.iter().flat_map(|&region| &function[region].blocks);
        varying.extend(blocks.flat_map(|&block| function[block].parameters.clone()));
        let reads_changed = touches(function, op).iter().any(|touch| {
            written.contains(&touch.storage)
                || is_private_storage(function, touch.storage)
                    && scalar_type(function, touch.storage).is_none()
        });
        if reads_changed
            || !data.regions.is_empty()
            || data.uses().any(|value| varying.contains(&value))
        {
            varying.extend(&data.results);
        }
    }
    // The caller sees to it that the loops do not write what their bounds are loaded from.
    let first = function[loops[0]].operands();
    loops.iter().all(|&op| {
        let bounds = function[op].operands();
        let is_same = |(own, other): (Value, Value)| {
            !varying.contains(&own) && are_alike(function, own, other, MAX_EXPRESSION_DEPTH)
        };
        division_of(function, op).pinned
            && bounds.len() == first.len()
            && bounds.zip(first.clone()).all(is_same)
    })
}

/// Makes a loop over the gangs, in no block yet. The launch supplies its count.
fn loop_over_gangs(b: &mut Builder, body: Region) -> Op {
    let one = b.i64(1);
    let range = b.range(one);
    let division = Division { gang: true, of_gangs: true, ..Division::default() };
    let kind = Structured::For(Loop { division, ..Loop::independent() });
    b.function.add_parameter(b.function.entry(body), Type::I64);
    let op = b.function.add_op(kind.into(), &Range::encode(&[range]), &[], b.location);
    b.function[op].regions.push(body);
    op
}

/// Gives the ops that take the place of these: what the host can compute, and then the kernel.
/// The host cannot read the scalars that are `on_device`.
pub fn enclose(function: &mut Function, ops: &[Op], on_device: &IndexSet<Value>) -> Vec<Op> {
    let mut b = Builder::new(std::mem::take(function));
    // A kernel is named after the line of its loop, if it has one.
    let named =
        Survey::new(&b.function, ops, &deserves_threads).loops.first().copied().unwrap_or(ops[0]);
    b.location = b.function[if ops.contains(&named) { named } else { ops[0] }].location;
    let (body, _) = b.region(&[], |b, _| {
        b.function[b.block].ops.extend(ops);
        Vec::new()
    });
    let kernel = loop_over_gangs(&mut b, body);
    *function = b.function;
    finish(function, kernel, on_device)
}

/// Makes all of a compute region one kernel, and gives that.
pub fn enclose_region(function: &mut Function, compute_op: Op) -> Op {
    let body = function[compute_op].body();
    let entry = function.entry(body);
    let privates = PrivateOp::all_of(function, body);
    let results = privates.iter().filter(|private| private.has_result());
    let mut inputs: Vec<Value> =
        results.flat_map(|private| [private.original, private.bytes]).collect();
    let is_shared =
        |op: &&Op| matches!(function[**op].kind, OpKind::Offload(Offload::SharedScalar(_)));
    inputs.extend(function[entry].ops.iter().filter(is_shared).map(|&op| function[op].result()));
    let mut before = slice_for(function, &inputs, &function[entry].ops, &function.defined_in(body))
        .unwrap_or_default();
    function[entry].ops.retain(|op| !before.contains(op));
    let own: Vec<PrivateOp> =
        privates.into_iter().filter(|private| !private.has_result()).collect();
    materialise(function, body, &own);

    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function[compute_op].location;
    let kernel = loop_over_gangs(&mut b, body);
    before.extend(finish(&mut b.function, kernel, &IndexSet::new()));
    let (outer, _) = b.region(&[], |b, _| {
        b.function[b.block].ops.extend(before);
        Vec::new()
    });
    b.function[compute_op].regions[0] = outer;
    *function = b.function;
    kernel
}

/// Turns private ops at the top of a region into storage that lasts until the region ends.
pub fn materialise(function: &mut Function, region: Region, privates: &[PrivateOp]) {
    let (entry, mut copies) = (function.entry(region), Copies::default());
    let mut b = Builder::new(std::mem::take(function));
    for private in privates {
        b.location = b.function[private.op].location;
        let (start, ()) = b.detached(|b| copies.start(b, private));
        let position = b.function[entry].ops.iter().position(|&op| op == private.op).unwrap_or(0);
        b.function[entry].ops.splice(position..=position, start);
    }
    before_each_end(&mut b, region, |b| copies.release(b));
    *function = b.function;
    let ops = function.walk(region);
    function.substitute(&ops, &copies.values);
}

pub fn before_each_end(b: &mut Builder, region: Region, build: impl Fn(&mut Builder)) {
    for block in b.function[region].blocks.clone() {
        let last = b.function[block].ops.len() - 1;
        if b.function[b.function[block].ops[last]].kind == Structured::Yield.into() {
            let (ops, ()) = b.detached(&build);
            b.function[block].ops.splice(last..last, ops);
        }
    }
}

/// Gives what must stand before the kernel, and then the kernel.
fn finish(function: &mut Function, kernel: Op, on_device: &IndexSet<Value>) -> Vec<Op> {
    let mut ops = hoist_invariants(function, kernel, on_device);
    lift_results(function, kernel);
    ops.push(kernel);
    ops
}

/// Lets the gangs share the outermost parallel loops of a kernel that is no whole region.
pub fn share_loops(function: &mut Function, ops: &[Op]) {
    for op in Survey::new(function, ops, &deserves_threads).loops {
        attributes_mut(function, op).division.gang = true;
    }
}

/// Each gang collects what its gang loops have for a shared variable, and the kernel's end merges
/// that in the order of the gangs. Otherwise each would have to take a lock after each loop.
fn lift_results(function: &mut Function, kernel: Op) {
    let body = function[kernel].body();
    let (all, defined) = (function.walk(body), function.defined_in(body));
    let mut by_original: IndexMap<Value, Vec<PrivateOp>> = IndexMap::new();
    for op in Survey::new(function, &top_ops(function, body), &is_gang_loop).loops {
        for private in PrivateOp::all_of(function, function[op].body()) {
            if private.has_result()
                && !defined.contains(&private.original)
                && !defined.contains(&private.bytes)
            {
                by_original.entry(private.original).or_default().push(private);
            }
        }
    }
    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function[kernel].location;
    for (original, inner) in by_original {
        let PrivateOp { copying, element, is_scalar, bytes, .. } = inner[0];
        let others: Vec<Op> =
            all.iter().copied().filter(|&op| inner.iter().all(|it| it.op != op)).collect();
        if inner.iter().any(|other| (other.copying, other.bytes) != (copying, bytes))
            || touches_storage(&b.function, &others, b.function.storage(original), false)
        {
            continue;
        }
        let outer =
            PrivateOp::new(&mut b, Private { copying, element, is_scalar }, original, bytes);
        let stamp = if copying.is_last() { outer.stamp } else { b.null() };
        inner.iter().for_each(|private| private.set_original(&mut b.function, outer.copy, stamp));
        let entry = b.function.entry(body);
        b.function[entry].ops.insert(0, outer.op);
    }
    *function = b.function;
}

/// Gives each gang its own copy of the region's scalars that the kernel assigns.
pub fn copy_assigned_scalars(function: &mut Function, kernel: Op) {
    let body = function[kernel].body();
    let (ops, defined) = (scalars::iteration_ops(function, body), function.defined_in(body));
    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function[kernel].location;
    let (start, copies) = b.detached(|b| {
        let mut copies = FxHashMap::default();
        for scalar in
            scalars::written(&b.function, &ops).into_iter().filter(|it| !defined.contains(it))
        {
            if let Definition::Result(source) = b.function[scalar].definition
                && let OpKind::Offload(Offload::Scalar(ty)) = b.function[source].kind
            {
                let value = b.load(scalar, ty);
                copies.insert(scalar, b.spill(value));
            }
        }
        copies
    });
    *function = b.function;
    function.substitute(&ops, &copies);
    let entry = function.entry(body);
    function[entry].ops.splice(..0, start);
}
