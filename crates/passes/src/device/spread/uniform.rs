//! The code outside a kernel's forks, which one thread of each gang or worker is meant to run.
//!
//! All the threads of the block or warp run it, and compute the same values, each in its own
//! registers. So they all come to each fork, with what they need at hand. Only the first, the leader,
//! makes side effects, and hands the results on. A private variable has a copy in each thread if all
//! that assigns it is such plain code. Any other lies in memory that the whole group sees.

use super::block::{coordinate, lane_of, shared_memory};
use super::calls::Summary;
use crate::lowering::offload::callees::Callees;
use crate::lowering::offload::kernel::Layout;
use crate::lowering::offload::prepare::{load_scalar, storable, store_scalar};
use ferrotran_abi::launch::{ALIGNMENT, WARP};
use ferrotran_ir::{
    Build, Builder, Coordinate, Definition, Effect, ForkOp, Function, Gpu, Low, Members, Memory,
    Op, OpKind, OpView, Region, Role, Space, Type, Value, reverse_postorder,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// A larger variable is not worth a copy in each thread.
const MAX_REPLICATED_BYTES: u64 = 256;
/// Of the 48 KiB that a block may declare, some is kept for results and cached data.
const MAX_SHARED_BYTES: u64 = ferrotran_abi::target::gpu::GPU.max_shared_bytes * 2 / 3;

struct Kernel<'a> {
    callees: &'a Callees<'a>,
    summary: &'a Summary,
    max_warps: u64,
    shared_bytes_left: u64,
    replaced: FxHashMap<Value, Value>,
}

/// A region that a block or a warp runs.
struct Level {
    /// The number of the warp in its block.
    warp: Option<Value>,
    /// The variables that have a copy in each thread, at this level or the one around.
    replicated: FxHashSet<Value>,
    /// The outermost ops that only the leader runs.
    leaders: FxHashSet<Op>,
    /// The values that all threads need.
    used_by_all: FxHashSet<Value>,
    is_leader: Value,
    /// Where the leader leaves results for the others.
    mailbox: Value,
}

/// What the group has done to memory that it shares, since its last barrier.
#[derive(Clone, Copy, Default)]
struct Pending {
    leader_writes: bool,
    /// Those of a fork.
    other_writes: bool,
    reads: bool,
}

pub fn run(kernel: &mut Function, callees: &Callees, summary: &Summary, max_threads: u32) {
    let max_warps = u64::from(max_threads.div_ceil(WARP));
    let mut state = Kernel {
        callees,
        summary,
        max_warps,
        shared_bytes_left: MAX_SHARED_BYTES,
        replaced: FxHashMap::default(),
    };
    let mut b = Builder::new(std::mem::take(kernel));
    let body = b.function.body;
    state.level(&mut b, body, None, &FxHashSet::default());
    *kernel = b.function;
}

/// The ops of a region at every depth, but for those in forks.
pub fn ops_of_level(function: &Function, region: Region) -> Vec<Op> {
    let mut ops = Vec::new();
    for &op in function[region].blocks.iter().flat_map(|&block| &function[block].ops) {
        ops.push(op);
        if ForkOp::of(function, op).is_none() {
            ops.extend(
                function[op].regions.iter().flat_map(|&inner| ops_of_level(function, inner)),
            );
        }
    }
    ops
}

/// Turns an alloca into scratch memory that lasts from the start of a region to its end.
pub fn move_to_scratch(function: &mut Function, region: Region, allocas: &[Op]) {
    if allocas.is_empty() {
        return;
    }
    for block in function.blocks_within(region) {
        function[block].ops.retain(|op| !allocas.contains(op));
    }
    for &op in allocas {
        if let OpKind::Low(Low::Alloca(slot)) = function[op].kind {
            let bytes = function.constant(Type::I64, slot.size.into());
            function[op].turn_into(Memory::TEMPORARY, &[bytes]);
        }
    }
    let entry = function.entry(region);
    function[entry].ops.splice(..0, allocas.iter().copied());
}

impl Kernel<'_> {
    fn level(
        &mut self,
        b: &mut Builder,
        region: Region,
        warp: Option<Value>,
        around: &FxHashSet<Value>,
    ) {
        let ops = ops_of_level(&b.function, region);
        let sizes: IndexMap<Value, u64> = ops
            .iter()
            .filter_map(|&op| match b.function[op].kind {
                OpKind::Low(Low::Alloca(slot)) if slot.space == Space::Stack => {
                    Some((b.function[op].result(), slot.size))
                }
                _ => None,
            })
            .collect();
        let (replicated, leaders) = self.choose_replicated(&b.function, region, &sizes, around);
        let for_leader: FxHashSet<Op> =
            leaders.iter().flat_map(|&op| b.function.with_inner(op)).collect();
        let for_all = b.function.walk(region).into_iter().filter(|op| !for_leader.contains(op));
        let used_by_all: FxHashSet<Value> = for_all.flat_map(|op| b.function[op].uses()).collect();
        let mail = |&op: &Op| {
            Layout::new(b.function[op].results.iter().map(|&it| storable(b.ty(it))).collect()).size
        };
        // It starts with a word that says whether the leader still runs.
        let mailbox_bytes =
            ALIGNMENT + leaders.iter().map(mail).max().unwrap_or(0).next_multiple_of(ALIGNMENT);

        let (start, (is_leader, mailbox)) = b.detached(|b| {
            let thread = coordinate(b, Coordinate::Thread, 0);
            let rank = if warp.is_some() { lane_of(b, thread) } else { thread };
            (b.is_zero(rank), self.shared_for_group(b, mailbox_bytes, warp))
        });
        let mut in_memory: Vec<(Value, u64)> =
            sizes.into_iter().filter(|(it, _)| !replicated.contains(it)).collect();
        in_memory.retain(|(it, _)| !matches!(b.function[*it].definition, Definition::Result(op) if for_leader.contains(&op)));
        let placed = self.place_in_memory(b, region, in_memory, warp);
        let entry = b.function.entry(region);
        b.function[entry].ops.splice(..0, start.into_iter().chain(placed));
        let level = Level { warp, replicated, leaders, used_by_all, is_leader, mailbox };
        self.region(b, region, &level, true);
    }

    fn shared_for_group(&self, b: &mut Builder, bytes: u64, warp: Option<Value>) -> Value {
        let Some(warp) = warp else { return shared_memory(b, bytes) };
        let all = shared_memory(b, bytes * self.max_warps);
        let (warp, bytes) = (b.convert_unsigned(warp, Type::I64), b.bytes(bytes));
        b.index(all, warp, bytes)
    }

    /// The small variables go to shared memory, and the rest to scratch. Gives the ops that find the first.
    fn place_in_memory(
        &mut self,
        b: &mut Builder,
        region: Region,
        mut variables: Vec<(Value, u64)>,
        warp: Option<Value>,
    ) -> Vec<Op> {
        variables.sort_by_key(|&(_, size)| size);
        let (mut placed, mut in_shared, mut in_scratch) = (Vec::new(), Vec::new(), Vec::new());
        for (variable, size) in variables {
            let Definition::Result(op) = b.function[variable].definition else { continue };
            let size = size.max(1).next_multiple_of(ALIGNMENT);
            let total = size * if warp.is_some() { self.max_warps } else { 1 };
            if total > self.shared_bytes_left {
                in_scratch.push(op);
                continue;
            }
            self.shared_bytes_left -= total;
            let (ops, address) = b.detached(|b| self.shared_for_group(b, size, warp));
            placed.extend(ops);
            in_shared.push(op);
            self.replaced.insert(variable, address);
        }
        for block in b.function.blocks_within(region) {
            b.function[block].ops.retain(|op| !in_shared.contains(op));
        }
        move_to_scratch(&mut b.function, region, &in_scratch);
        placed
    }

    /// Also gives the ops for the leader. Each choice bears on the other.
    fn choose_replicated(
        &self,
        function: &Function,
        region: Region,
        sizes: &IndexMap<Value, u64>,
        around: &FxHashSet<Value>,
    ) -> (FxHashSet<Value>, FxHashSet<Op>) {
        let small = sizes.iter().filter(|(_, size)| **size <= MAX_REPLICATED_BYTES);
        let mut replicated: FxHashSet<Value> = small.map(|(&variable, _)| variable).collect();
        let own: FxHashSet<Op> = ops_of_level(function, region).into_iter().collect();
        for op in function.walk(region) {
            let data = &function[op];
            let is_plain_write = own.contains(&op)
                && matches!(data.kind, OpKind::Low(Low::Store(_) | Low::Copy(_) | Low::Fill));
            for touch in self.callees.touches(function, op) {
                if touch.writes && !(is_plain_write && touch.role == Role::Address) {
                    replicated.remove(&touch.storage);
                }
            }
            // Where an address may be one of two, it is not known which is written.
            if let OpView::Select { if_true, if_false, .. } = data.view()
                && function.as_constant(if_false).is_none()
            {
                replicated.remove(&function.storage(if_true));
                replicated.remove(&function.storage(if_false));
            }
        }
        replicated.extend(around);
        loop {
            let mut leaders = FxHashSet::default();
            self.find_leaders(function, region, &replicated, &mut leaders);
            let before = replicated.len();
            for &leader in &leaders {
                let ops = function.with_inner(leader);
                let defined: FxHashSet<Value> =
                    ops.iter().flat_map(|&op| function[op].results.clone()).collect();
                for touch in ops.iter().flat_map(|&op| self.callees.touches(function, op)) {
                    if touch.writes && !defined.contains(&touch.storage) {
                        replicated.remove(&touch.storage);
                    }
                }
            }
            if replicated.len() == before {
                return (replicated, leaders);
            }
        }
    }

    /// The op itself must run just once.
    fn is_for_leader(&self, function: &Function, op: Op, replicated: &FxHashSet<Value>) -> bool {
        let data = &function[op];
        match data.kind {
            _ if let Some(address) = data.destination() => {
                !replicated.contains(&function.storage(address))
            }
            OpKind::Low(Low::Call(call)) => {
                let takes_room = self.summary.needs_scratch.holds_for_callee(function, op)
                    || self.summary.allocates.holds_for_callee(function, op);
                let writes = self.callees.touches(function, op).iter().any(|touch| touch.writes);
                !call.pure || data.results.is_empty() || takes_room || writes
            }
            OpKind::Low(Low::Return | Low::Unreachable) => false,
            OpKind::Low(_) => data.kind.effect() == Effect::Write,
            OpKind::OpenMp(_) => true,
            _ => data.kind.manages(Space::Heap),
        }
    }

    fn find_leaders(
        &self,
        function: &Function,
        region: Region,
        replicated: &FxHashSet<Value>,
        leaders: &mut FxHashSet<Op>,
    ) {
        for &op in function[region].blocks.iter().flat_map(|&block| &function[block].ops) {
            if ForkOp::of(function, op).is_some() {
                continue;
            }
            let is_once = |&op: &Op| self.is_for_leader(function, op, replicated);
            if is_once(&op)
                || can_run_alone(function, op) && function.with_inner(op).iter().any(is_once)
            {
                leaders.insert(op);
            } else {
                function[op]
                    .regions
                    .iter()
                    .for_each(|&inner| self.find_leaders(function, inner, replicated, leaders));
            }
        }
    }

    fn reads_shared_memory(&self, function: &Function, op: Op, level: &Level) -> bool {
        function.with_inner(op).into_iter().any(|op| {
            let is_shared = |storage: Value| {
                !level.replicated.contains(&storage) && !function.is_floating(storage)
            };
            match function[op].kind {
                OpKind::Low(Low::Call(_)) => true,
                _ if function[op].kind.manages(Space::Heap) => true,
                OpKind::Low(Low::Load(_) | Low::Copy(_)) => self
                    .callees
                    .touches(function, op)
                    .iter()
                    .any(|touch| touch.reads && is_shared(touch.storage)),
                _ => false,
            }
        })
    }

    /// Every block starts and ends with nothing pending, but for the end of the level.
    fn region(&mut self, b: &mut Builder, region: Region, level: &Level, is_level: bool) {
        let (outer, location) = (b.block, b.location);
        for block in reverse_postorder(&b.function, region) {
            b.block = block;
            let mut pending = Pending::default();
            for op in std::mem::take(&mut b.function[block].ops) {
                b.location = b.function[op].location;
                let data = &b.function[op];
                let ends_level = is_level && data.kind.is_terminator() && data.targets.is_empty();
                if data.kind.is_terminator() && !ends_level && data.kind != Low::Unreachable.into()
                {
                    level.settle(b, &mut pending);
                }
                self.op(b, op, level, &mut pending);
            }
        }
        (b.block, b.location) = (outer, location);
    }

    fn op(&mut self, b: &mut Builder, op: Op, level: &Level, pending: &mut Pending) {
        let inner = b.function.with_inner(op);
        let reads = self.reads_shared_memory(&b.function, op, level);
        let has_parts = inner[1..]
            .iter()
            .any(|op| level.leaders.contains(op) || ForkOp::of(&b.function, *op).is_some());
        let leaves = b.function[op].regions.iter().any(|&region| b.function.has_side_exit(region));
        b.function.substitute(&inner, &self.replaced);
        if level.leaders.contains(&op) {
            self.run_by_leader(b, op, level, pending);
        } else if let Some(fork) = ForkOp::of(&b.function, op) {
            level.settle(b, pending);
            if fork.members == Members::Warps {
                self.level(b, fork.body, Some(fork.number), &level.replicated);
            }
            let may_exit = self.summary.exits.holds_within(&b.function, op);
            if may_exit {
                b.when(level.is_leader, |b| level.set_alive(b, false));
            }
            b.function[b.block].ops.push(op);
            pending.other_writes = true;
            if may_exit {
                b.when(level.is_leader, |b| level.set_alive(b, true));
                level.settle(b, pending);
                level.follow_leader_out(b, pending);
            }
        } else if has_parts || leaves {
            level.settle(b, pending);
            b.function[op]
                .regions
                .clone()
                .into_iter()
                .for_each(|inner| self.region(b, inner, level, false));
            b.function[b.block].ops.push(op);
        } else {
            if reads && (pending.leader_writes || pending.other_writes) {
                level.settle(b, pending);
            }
            pending.reads |= reads;
            b.function[b.block].ops.push(op);
        }
    }

    fn run_by_leader(&mut self, b: &mut Builder, op: Op, level: &Level, pending: &mut Pending) {
        if pending.reads || pending.other_writes {
            level.settle(b, pending);
        }
        let results = b.function[op].results.to_vec();
        let may_exit = self.summary.exits.holds_within(&b.function, op);
        let mut offsets = FxHashMap::default();
        let mut end = ALIGNMENT;
        for &result in results.iter().filter(|result| level.used_by_all.contains(result)) {
            let ty = storable(b.ty(result));
            offsets.insert(result, end.next_multiple_of(ty.align()));
            end = offsets[&result] + ty.size();
        }
        let own = b.choose(level.is_leader, |b, is_leader| {
            if !is_leader {
                return results.iter().map(|&result| b.like(result, 0.0)).collect();
            }
            if may_exit {
                level.set_alive(b, false);
            }
            b.function[b.block].ops.push(op);
            if may_exit {
                level.set_alive(b, true);
            }
            for result in results.iter().filter(|result| offsets.contains_key(result)) {
                let address = b.offset_by(level.mailbox, offsets[result]);
                store_scalar(b, address, *result);
            }
            results.clone()
        });
        pending.leader_writes = true;
        if may_exit || !offsets.is_empty() {
            level.settle(b, pending);
            pending.reads = true;
        }
        if may_exit {
            level.follow_leader_out(b, pending);
        }
        for (result, own) in results.into_iter().zip(own) {
            let value = offsets.get(&result).map_or(own, |&offset| {
                let address = b.offset_by(level.mailbox, offset);
                load_scalar(b, address, b.ty(result))
            });
            self.replaced.insert(result, value);
        }
    }
}

/// The leader can run it whole: it has no fork and no way out, and releases just what it reserves.
fn can_run_alone(function: &Function, op: Op) -> bool {
    let ops = function.with_inner(op);
    let of_kind = |kind: Memory| {
        ops.iter().map(|&op| &function[op]).filter(move |op| op.kind == kind.clone().into())
    };
    let reserved: FxHashSet<Value> = of_kind(Memory::TEMPORARY).map(|op| op.result()).collect();
    let released: FxHashSet<Value> =
        of_kind(Memory::RELEASE).flat_map(|op| op.operands()).collect();
    reserved == released
        && ops.iter().all(|&op| ForkOp::of(function, op).is_none())
        && function[op].regions.iter().all(|&region| !function.has_side_exit(region))
}

impl Level {
    /// Lets every thread see what the others have done.
    fn settle(&self, b: &mut Builder, pending: &mut Pending) {
        if pending.leader_writes || pending.other_writes || pending.reads {
            b.op(if self.warp.is_some() { Gpu::WarpBarrier } else { Gpu::Barrier }, &[], &[]);
        }
        *pending = Pending::default();
    }

    fn set_alive(&self, b: &mut Builder, is_alive: bool) {
        let flag = b.i32(is_alive.into());
        b.store(self.mailbox, flag);
    }

    /// If the leader has ended the program, the others could only go astray and hide its message.
    fn follow_leader_out(&self, b: &mut Builder, pending: &mut Pending) {
        let flag = b.load(self.mailbox, Type::I32);
        let has_ended = b.is_zero(flag);
        b.when(has_ended, |b| {
            b.op(Gpu::Exit, &[], &[]);
            b.unreachable();
        });
        pending.reads = true;
    }
}
