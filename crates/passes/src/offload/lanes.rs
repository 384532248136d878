//! A warp for each iteration of a kernel, whose lanes share the inner loops.
//!
//! Outside those loops all lanes compute the same values, each in its own registers, and the
//! first alone writes memory. Private arrays that the inner loops write move to shared memory.

use super::addresses::adjacent_accesses;
use super::block::{MAX_WARPS, coordinate, linear, reduce_warp};
use super::collapse::is_parallel_loop;
use super::scalars::{declared_reduction, recognise_reduction};
use crate::clean::clean;
use crate::touches::{exposed_in, storage, touches};
use ferrotran_ir::{
    Array, Build, Builder, Combiner, Coordinate, Effect, Function, Gpu, Low, Offload, Op, OpKind,
    Range, Region, Rewrite, Slot, Structured, Type, Value, rewrite,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub const WARP: i64 = 32;
/// A loop that is known to be shorter leaves too many lanes idle.
const MIN_ITERATIONS: i128 = 16;
/// Of the 48 KiB that a block may declare, some is kept for its reductions.
const MAX_SHARED_BYTES: u64 = 40 << 10;
const ALIGN: u64 = 16;

/// The outermost loops of a region that lanes could share.
fn candidates(function: &Function, region: Region) -> Vec<Op> {
    let mut found = Vec::new();
    for &op in function[region].blocks.iter().flat_map(|&block| &function[block].ops) {
        let data = &function[op];
        let is_long = || {
            data.operands
                .last()
                .and_then(|&it| function.as_constant(it))
                .is_none_or(|it| it >= MIN_ITERATIONS)
        };
        if is_parallel_loop(function, op) && data.results.is_empty() && is_long() {
            found.push(op);
        } else {
            found.extend(data.regions.iter().flat_map(|&inner| candidates(function, inner)));
        }
    }
    found
}

/// A directive offers an inner loop, and that is the one that walks through adjacent elements.
pub fn are_wanted(function: &Function, kernel: Op) -> bool {
    let body = function[kernel].regions[0];
    let adjacent = |region| {
        function.parameters(region).iter().map(move |&it| adjacent_accesses(function, region, it))
    };
    let outer = adjacent(body).max().unwrap_or(0);
    let is_offered = |op: &Op| match &function[*op].kind {
        OpKind::Structured(Structured::For(it)) => it.lanes,
        _ => false,
    };
    let inner = candidates(function, body).into_iter().filter(is_offered);
    inner.filter_map(|op| adjacent(function[op].regions[0]).next_back()).sum::<usize>()
        >= outer.max(1)
}

#[derive(Default)]
struct Plan {
    /// The loops to share, each with the scalars that it reduces into.
    loops: FxHashMap<Op, Vec<(Value, Type, Combiner)>>,
    /// With their sizes.
    shared: IndexMap<Value, u64>,
    /// What the first lane alone does.
    guarded: FxHashSet<Op>,
}

/// `None` if the iteration does something that lanes cannot share.
pub fn spread(function: &mut Function, iteration: Region) -> Option<()> {
    clean(function);
    let plan = Plan::new(function, iteration)?;
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        if let Some(reductions) = plan.loops.get(&op) {
            share_loop(b, op, reductions);
        } else if let Some(&size) = data.results.first().and_then(|it| plan.shared.get(it)) {
            let slot = Slot { size: size * MAX_WARPS, align: ALIGN, shared: true, local: 0 };
            let (all, size) = (b.value(Low::Alloca(slot), &[], Type::Ptr), b.bytes(size));
            let warp = linear(b, Coordinate::Thread, Coordinate::Threads, [false, true, true]);
            let warp = b.convert_unsigned(warp, Type::I64);
            return Rewrite::with(b.index(all, warp, size));
        } else if plan.guarded.contains(&op) {
            let lane = coordinate(b, Coordinate::Thread, 0);
            let is_first = b.is_zero(lane);
            b.op(Gpu::WarpBarrier, &[], &[]);
            b.when(is_first, |b| _ = b.place(op));
            b.op(Gpu::WarpBarrier, &[], &[]);
        } else if data.kind != Array::Release.into() || !is_shared(&b.function, data.operands[0]) {
            return Rewrite::Keep;
        }
        Rewrite::remove()
    });
    Some(())
}

fn is_shared(function: &Function, address: Value) -> bool {
    function
        .producer(storage(function, address))
        .is_some_and(|op| matches!(op.kind, OpKind::Low(Low::Alloca(it)) if it.shared))
}

fn share_loop(b: &mut Builder, op: Op, reductions: &[(Value, Type, Combiner)]) {
    let lane = coordinate(b, Coordinate::Thread, 0);
    let (is_first, lane) = (b.is_zero(lane), b.convert_unsigned(lane, Type::I64));
    for &(scalar, ty, combiner) in reductions {
        let (before, identity) = (b.load(scalar, ty), b.identity(combiner, ty));
        let start = b.select(is_first, before, identity);
        b.store(scalar, start);
    }
    let last = b.function[op].operands.len() - 3;
    let range = Range::decode(&b.function[op].operands[last..])[0];
    let (left, warp) = (b.sub(range.count, lane), b.i64(WARP));
    let rounded = b.plus(left, WARP - 1);
    let own = Range {
        start: b.index_at(range, lane),
        step: b.times(range.step, WARP),
        count: b.div(rounded, warp),
    };
    b.function[op].operands[last..].copy_from_slice(&Range::encode(&[own]));
    b.op(Gpu::WarpBarrier, &[], &[]);
    b.place(op);
    b.op(Gpu::WarpBarrier, &[], &[]);
    for &(scalar, ty, combiner) in reductions {
        let partial = b.load(scalar, ty);
        let total = reduce_warp(b, vec![partial], |b, x, y| vec![b.combine(combiner, x[0], y[0])]);
        b.store(scalar, total[0]);
    }
}

/// The size of the storage of a thread's own that an address leads to.
fn private_size(function: &Function, storage: Value) -> Option<u64> {
    let op = function.producer(storage)?;
    match op.kind {
        OpKind::Low(Low::Alloca(slot)) => Some(slot.size),
        OpKind::Array(Array::Temporary) => function.as_constant(op.operands[0])?.try_into().ok(),
        _ => None,
    }
}

/// The type of private storage that is only ever loaded and stored whole.
fn scalar_type(function: &Function, ops: &[Op], scalar: Value) -> Option<Type> {
    let mut users =
        ops.iter().map(|&op| &function[op]).filter(|op| op.operands.first() == Some(&scalar));
    let whole = |value: Value| {
        Some(function[value].ty).filter(|ty| Some(ty.size()) == private_size(function, scalar))
    };
    users.find_map(|op| match op.kind {
        OpKind::Low(Low::Load(_)) => whole(op.results[0]),
        OpKind::Low(Low::Store(_)) => whole(op.operands[1]),
        _ => None,
    })
}

impl Plan {
    fn new(function: &Function, iteration: Region) -> Option<Plan> {
        let (mut plan, all) = (Plan::default(), function.walk(function.body));
        let loops = candidates(function, iteration);
        let inside: FxHashSet<Op> =
            loops.iter().flat_map(|&op| function.walk(function[op].regions[0])).collect();
        // The scalars whose value some lane may need from an earlier loop.
        let mut needed: FxHashSet<Value> =
            loops.iter().flat_map(|&op| exposed_in(function, function[op].regions[0])).collect();
        let outside =
            all.iter().filter(|op| !inside.contains(op)).flat_map(|&op| touches(function, op));
        needed.extend(outside.filter(|touch| touch.reads).map(|touch| touch.storage));
        for op in loops {
            let (ops, own) = (
                function.walk(function[op].regions[0]),
                function.defined_in(function[op].regions[0]),
            );
            let mut reductions: Vec<(Value, Type, Combiner)> = Vec::new();
            for touch in ops.iter().flat_map(|&op| touches(function, op)).filter(|it| it.writes) {
                let variable = touch.storage;
                let size = private_size(function, variable).filter(|_| !own.contains(&variable));
                let Some(size) = size.filter(|_| reductions.iter().all(|it| it.0 != variable))
                else {
                    continue;
                };
                let Some(ty) = scalar_type(function, &all, variable) else {
                    plan.shared.insert(variable, size.next_multiple_of(ALIGN));
                    continue;
                };
                if needed.contains(&variable) {
                    let combiner = declared_reduction(function, &ops, variable)
                        .or_else(|| recognise_reduction(function, &ops, variable, ty))?;
                    let restarts =
                        !exposed_in(function, function[op].regions[0]).contains(&variable);
                    reductions.push((!restarts).then_some((variable, ty, combiner))?);
                }
            }
            plan.loops.insert(op, reductions);
        }
        for op in function.walk(iteration).into_iter().filter(|op| !inside.contains(op)) {
            let data = &function[op];
            match data.kind {
                OpKind::Low(Low::Store(_) | Low::Copy(_) | Low::Fill) => {
                    let target = storage(function, data.operands[0]);
                    let is_own = private_size(function, target).is_some()
                        && !plan.shared.contains_key(&target);
                    // An address in memory might lead to one lane's storage.
                    let stored = data
                        .operands
                        .get(1)
                        .filter(|_| matches!(data.kind, OpKind::Low(Low::Store(_))));
                    if stored
                        .is_some_and(|&it| private_size(function, storage(function, it)).is_some())
                    {
                        return None;
                    }
                    plan.guarded.extend((!is_own).then_some(op));
                }
                OpKind::Array(Array::Temporary) => _ = private_size(function, data.results[0])?,
                OpKind::Low(Low::Call(call)) if call.pure && !data.results.is_empty() => {}
                OpKind::Array(Array::Release) | OpKind::Offload(Offload::Reduce(_)) => {}
                _ if data.kind.effect() == Effect::Write => return None,
                _ => {}
            }
        }
        (plan.shared.values().sum::<u64>() * MAX_WARPS <= MAX_SHARED_BYTES).then_some(plan)
    }
}
