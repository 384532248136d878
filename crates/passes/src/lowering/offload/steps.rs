//! Divides the code outside a region's parallel loops between the host and the device.
//!
//! The host does what needs nothing from the device. The rest, between one loop and the next, is a
//! kernel of one gang, or else the start of the next loop's kernel if it only reads. Values pass
//! from kernel to kernel through device memory. Only where its own way through the region depends on
//! such a value does the host read it, and so wait.

use super::collapse::may_overwrite;
use super::gangs::{self, can_fuse, deserves_threads};
use super::liveness::{Live, path_to};
use super::prepare::{load_scalar, storable, store_scalar};
use super::scalars::is_own_scalar;
use super::split::insert_before;
use crate::analysis::touches::touches;
use ferrotran_ir::{
    Block, Build, Builder, Definition, Effect, Function, Low, Memory, Offload, Op, OpKind, OpView,
    PrivateOp, RecordPart, Region, Type, Value, reverse_postorder,
};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// The region's own storage that lies in device memory, as more than one step uses it.
#[derive(Default)]
pub struct Storage {
    /// Its scalars and allocas.
    pub slots: IndexSet<Value>,
    pub temporaries: IndexSet<Value>,
}

impl Storage {
    pub fn holds(&self, storage: Value) -> bool {
        self.slots.contains(&storage) || self.temporaries.contains(&storage)
    }
}

#[derive(Default)]
pub struct Steps {
    pub storage: Storage,
    /// The loads of device memory that the host makes.
    pub reads: FxHashSet<Op>,
    /// The kernels that hold the code between loops.
    pub serial: FxHashSet<Op>,
}

/// The device's part of a stretch of a block in which the host has no choice to make.
struct Stretch {
    block: Block,
    ops: Vec<Op>,
    /// The op that follows the stretch.
    end: Op,
    /// How many of the ops make a kernel of their own. The rest start the kernel that `end` is.
    serial: usize,
}

/// One look at the region. Any change to the plan calls for another.
struct Divider<'a> {
    function: &'a mut Function,
    body: Region,
    steps: &'a mut Steps,
    stretches: Vec<Stretch>,
    /// The values that only the device can compute.
    on_device: FxHashSet<Value>,
    /// Those of them that the host needs, each with the op that does.
    needed: Vec<(Value, Op)>,
    /// Those that must pass through memory, as another step uses them.
    exported: IndexSet<Value>,
    has_changed: bool,
}

pub fn divide(function: &mut Function, body: Region) -> Steps {
    let mut steps = Steps::default();
    loop {
        let (on_device, needed, exported) = Default::default();
        let mut divider = Divider {
            function,
            body,
            steps: &mut steps,
            stretches: Vec::new(),
            on_device,
            needed,
            exported,
            has_changed: false,
        };
        divider.region(body);
        if divider.has_changed
            || divider.settle_scalars()
            || divider.serve_host()
            || divider.find_exports()
        {
            divider.export();
            continue;
        }
        std::mem::take(&mut divider.stretches)
            .into_iter()
            .for_each(|stretch| divider.enclose(stretch));
        return steps;
    }
}

/// Makes a kernel of an op for which [`can_fuse`] holds.
pub fn fuse(function: &mut Function, within: Region, op: Op, on_device: &IndexSet<Value>) {
    let Some((block, position)) = path_to(function, within, op).and_then(|mut path| path.pop())
    else {
        return;
    };
    gangs::share_loops(function, &[op]);
    let ops = gangs::enclose(function, &[op], on_device);
    gangs::copy_assigned_scalars(function, ops[ops.len() - 1]);
    function[block].ops.splice(position..=position, ops);
}

fn has_effect(function: &Function, op: Op) -> bool {
    function.with_inner(op).into_iter().any(|op| match function[op].kind {
        OpKind::Low(Low::Call(call)) => !call.fails,
        OpKind::Low(Low::Unreachable) => false,
        OpKind::Low(Low::Alloca(_)) => true,
        _ => function[op].kind.effect() == Effect::Write,
    })
}

impl Divider<'_> {
    fn is_hosts(&self, storage: Value) -> bool {
        self.function.is_floating(storage)
            || is_own_scalar(self.function, storage) && !self.steps.storage.holds(storage)
    }

    fn needs_device(&self, op: Op) -> bool {
        let function = &*self.function;
        function.with_inner(op).into_iter().any(|op| {
            let data = &function[op];
            let is_device_work = match data.kind {
                OpKind::Low(Low::Call(call)) => !call.fails,
                OpKind::Low(Low::Alloca(_)) => !self.steps.storage.holds(data.result()),
                OpKind::Low(Low::Load(access)) if access.record == RecordPart::Portable => false,
                OpKind::Low(Low::Fence(_)) | OpKind::OpenMp(_) | OpKind::Memory(_) => true,
                OpKind::Low(_) if !data.kind.is_terminator() => {
                    touches(function, op).iter().any(|touch| !self.is_hosts(touch.storage))
                }
                OpKind::Offload(Offload::Private(_)) => true,
                _ => false,
            };
            is_device_work || data.uses().any(|value| self.on_device.contains(&value))
        })
    }

    /// The host must run it, as it leads to kernels or leaves its block.
    fn is_control(&self, op: Op) -> bool {
        let function = &*self.function;
        let is_sealed = matches!(function[op].kind, OpKind::OpenMp(_));
        function[op].kind.is_terminator()
            || function[op].regions.iter().any(|&region| function.has_side_exit(region))
            || !is_sealed
                && !gangs::Survey::new(function, &[op], &deserves_threads).loops.is_empty()
    }

    fn reserves_or_releases(&self, op: Op) -> bool {
        let data = &self.function[op];
        match data.view() {
            OpView::Temporary { .. } => self.steps.storage.holds(data.result()),
            OpView::Release { address } => self.steps.storage.holds(address),
            _ => false,
        }
    }

    fn region(&mut self, region: Region) {
        for block in reverse_postorder(self.function, region) {
            let mut ops: Vec<Op> = Vec::new();
            for op in self.function[block].ops.clone() {
                let is_kernel = deserves_threads(self.function, op);
                let is_host_step = self.steps.reads.contains(&op) || self.reserves_or_releases(op);
                if !is_kernel && !is_host_step && !self.is_control(op) {
                    if self.needs_device(op) {
                        self.on_device.extend(&self.function[op].results);
                        ops.push(op);
                    } else {
                        self.check_host_writes(op, &ops);
                    }
                    continue;
                }
                let is_in_the_way = !is_host_step
                    || self.function[op].kind == Memory::RELEASE.into()
                    || self.steps.reads.contains(&op)
                        && ops.iter().any(|&op| has_effect(self.function, op));
                if is_in_the_way {
                    let ops = std::mem::take(&mut ops);
                    self.stretches.push(Stretch { block, serial: ops.len(), ops, end: op });
                }
                if !is_kernel {
                    let needed =
                        self.function[op].uses().filter(|value| self.on_device.contains(value));
                    self.needed.extend(needed.map(|value| (value, op)));
                    self.function[op]
                        .regions
                        .clone()
                        .into_iter()
                        .for_each(|inner| self.region(inner));
                }
            }
        }
    }

    /// The host's ops run ahead of the device's, so they must not assign a scalar that those use.
    fn check_host_writes(&mut self, op: Op, earlier: &[Op]) {
        let function = &*self.function;
        let all_touches =
            |op: Op| function.with_inner(op).into_iter().flat_map(|op| touches(function, op));
        for own in all_touches(op).filter(|touch| is_own_scalar(function, touch.storage)) {
            let mut others = earlier.iter().flat_map(|&op| all_touches(op));
            if others.any(|other| other.storage == own.storage && (own.writes || other.writes)) {
                self.has_changed |= self.steps.storage.slots.insert(own.storage);
            }
        }
    }

    /// Puts on the device the scalars that a kernel assigns for later code; says if it found any.
    fn settle_scalars(&mut self) -> bool {
        let function = &*self.function;
        let mut found = Vec::new();
        for stretch in &self.stretches {
            let kernel = deserves_threads(function, stretch.end).then_some(stretch.end);
            for ops in [&stretch.ops[..], kernel.as_slice()] {
                let all: Vec<Op> = ops.iter().flat_map(|&op| function.with_inner(op)).collect();
                let defined: FxHashSet<Value> =
                    all.iter().flat_map(|&op| function[op].results.clone()).collect();
                let written =
                    all.iter().flat_map(|&op| touches(function, op)).filter(|touch| touch.writes);
                let mut written: IndexSet<Value> = written.map(|touch| touch.storage).collect();
                written.retain(|&it| {
                    is_own_scalar(function, it) && self.is_hosts(it) && !defined.contains(&it)
                });
                if let Some(&last) = ops.last().filter(|_| !written.is_empty()) {
                    // What a parallel loop still assigns, its threads must share.
                    let live =
                        (Some(last) != kernel).then(|| Live::after(function, self.body, last));
                    written
                        .retain(|it| live.as_ref().is_none_or(|live| live.anywhere.contains(it)));
                    found.extend(written);
                }
            }
        }
        let has_found = !found.is_empty();
        self.steps.storage.slots.extend(found);
        has_found
    }

    /// Arranges for the host to get, or do without, the values that it needs; says if there are any.
    fn serve_host(&mut self) -> bool {
        let needed = std::mem::take(&mut self.needed);
        for &(_, user) in &needed {
            let path = path_to(self.function, self.body, user).unwrap_or_default();
            let around: Vec<Op> = path
                .iter()
                .rev()
                .map(|&(block, position)| self.function[block].ops[position])
                .collect();
            let is_fusable = |op: &Op| {
                self.function[*op].results.is_empty() && can_fuse(self.function, self.body, &[*op])
            };
            if let Some(op) = around
                .into_iter()
                .filter(|&op| !self.function[op].regions.is_empty())
                .find(is_fusable)
            {
                fuse(self.function, self.body, op, &self.steps.storage.slots);
                return true;
            }
        }
        let mut pending: Vec<Value> = needed.iter().map(|&(value, _)| value).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let Definition::Result(op) = self.function[value].definition else { continue };
            let data = &self.function[op];
            if !self.on_device.contains(&value) || !seen.insert(op) {
                continue;
            }
            let is_plain =
                matches!(data.kind, OpKind::Low(_)) && data.kind.effect() != Effect::Write;
            let is_kernels_own =
                data.operands().any(|used| self.is_unreserved(self.function.storage(used)));
            match data.view() {
                OpView::Alloca(_) | OpView::Temporary { .. } => self.reserve(value),
                _ if !is_plain || is_kernels_own => _ = self.exported.insert(value),
                OpView::Load { address, access }
                    if access.record != RecordPart::Portable
                        && !self.is_hosts(self.function.storage(address)) =>
                {
                    self.steps.reads.insert(op);
                    pending.extend(data.uses());
                }
                _ => pending.extend(data.uses()),
            }
        }
        !needed.is_empty()
    }

    fn is_unreserved(&self, storage: Value) -> bool {
        let source = self.function.producer(storage).map(|source| &source.kind);
        matches!(source, Some(OpKind::Low(Low::Alloca(_)) | OpKind::Memory(Memory::TEMPORARY)))
            && !self.steps.storage.holds(storage)
    }

    fn reserve(&mut self, storage: Value) {
        match self.function.is_alloca(storage) {
            true => self.steps.storage.slots.insert(storage),
            false => self.steps.storage.temporaries.insert(storage),
        };
    }

    /// Finds where each stretch's own kernel ends, and what leaves it; says if anything does.
    fn find_exports(&mut self) -> bool {
        let function = &*self.function;
        let mut users: FxHashMap<Value, Vec<Op>> = FxHashMap::default();
        for op in function.walk(self.body) {
            function[op].uses().for_each(|value| users.entry(value).or_default().push(op));
        }
        let mut leaving = Vec::new();
        for stretch in &mut self.stretches {
            let kernel =
                deserves_threads(function, stretch.end).then(|| function.with_inner(stretch.end));
            if let Some(kernel) = &kernel {
                let stays = |op: &Op| {
                    let is_overwritten = |&inner: &Op| {
                        matches!(function[inner].kind, OpKind::Low(Low::Load(_)))
                            && may_overwrite(function, kernel, inner)
                    };
                    has_effect(function, *op) || function.with_inner(*op).iter().any(is_overwritten)
                };
                stretch.serial = stretch.ops.iter().rposition(stays).map_or(0, |last| last + 1);
            }
            let (serial, prologue) = stretch.ops.split_at(stretch.serial);
            for (ops, along) in [(serial, Vec::new()), (prologue, kernel.unwrap_or_default())] {
                let inside: FxHashSet<Op> =
                    ops.iter().flat_map(|&op| function.with_inner(op)).chain(along).collect();
                for result in ops.iter().flat_map(|&op| &function[op].results) {
                    let mut own_users = users.get(result).into_iter().flatten();
                    let is_stored_away = |user: &Op| {
                        let OpView::Store { address, value, .. } = function[*user].view() else {
                            return false;
                        };
                        value == *result
                            && self.steps.storage.holds(function.storage(address))
                            && function[*result].ty == Type::Ptr
                    };
                    if own_users.clone().any(|user| !inside.contains(user)) {
                        leaving.push((*result, true));
                    } else if own_users.any(is_stored_away) {
                        leaving.push((*result, false));
                    }
                }
            }
        }
        let mut has_found = false;
        for (value, is_used_outside) in leaving {
            let root = self.function.storage(value);
            if self.is_unreserved(root) {
                self.reserve(root);
                has_found = true;
            } else if is_used_outside {
                self.exported.insert(value);
                has_found = true;
            }
        }
        has_found
    }

    /// Stores each exported value in a scalar on the device, from which its other users load it.
    fn export(&mut self) {
        let mut b = Builder::new(std::mem::take(self.function));
        for value in std::mem::take(&mut self.exported) {
            let Definition::Result(source) = b.function[value].definition else { continue };
            let Some(stretch) = self.stretches.iter().find(|stretch| stretch.ops.contains(&source))
            else {
                continue;
            };
            let own = &stretch.ops[..stretch
                .serial
                .max(stretch.ops.iter().position(|&op| op == source).unwrap_or(0) + 1)];
            let inside: FxHashSet<Op> =
                own.iter().flat_map(|&op| b.function.with_inner(op)).collect();
            let is_needed_by_host = |op: &Op| {
                !inside.contains(op)
                    || !has_effect(&b.function, *op) && b.function[*op].regions.is_empty()
            };
            let mut users = b.function.walk(self.body);
            users.retain(|op| {
                b.function[*op].uses().any(|used| used == value) && is_needed_by_host(op)
            });
            let ty = b.ty(value);
            b.location = b.function[source].location;
            let (reserve, slot) =
                b.detached(|b| b.value(Offload::Scalar(storable(ty)), &[], Type::Ptr));
            let (store, ()) = b.detached(|b| store_scalar(b, slot, value));
            let position =
                b.function[stretch.block].ops.iter().position(|&op| op == source).unwrap_or(0);
            b.function[stretch.block].ops.splice(position + 1..position + 1, store);
            let entry = b.function.entry(self.body);
            b.function[entry].ops.splice(..0, reserve);
            self.steps.storage.slots.insert(slot);
            for user in users {
                let (load, loaded) = b.detached(|b| load_scalar(b, slot, ty));
                b.function.substitute(&[user], &FxHashMap::from_iter([(value, loaded)]));
                // The operands of a private op must be there before its loop starts.
                let path = path_to(&b.function, self.body, user).unwrap_or_default();
                let reader = match (PrivateOp::of(&b.function, user), &path[..]) {
                    (Some(_), &[.., (block, position), _]) => b.function[block].ops[position],
                    _ => user,
                };
                insert_before(&mut b.function, self.body, reader, load);
            }
        }
        *self.function = b.function;
    }

    fn enclose(&mut self, Stretch { block, ops, end, serial }: Stretch) {
        let function = &mut *self.function;
        let (serial, prologue) = ops.split_at(serial);
        function[block].ops.retain(|op| !ops.contains(op));
        let mut placed = Vec::new();
        if !serial.is_empty() {
            placed = gangs::enclose(function, serial, &self.steps.storage.slots);
            self.steps.serial.extend(placed.last());
        }
        if prologue.is_empty() {
            placed.push(end);
        } else if !self.starts_on_device(end) {
            let function = &mut *self.function;
            let entry = function.entry(function[end].body());
            function[entry].ops.splice(..0, prologue.iter().copied());
            placed.push(end);
        } else {
            let function = &mut *self.function;
            gangs::share_loops(function, &[end]);
            placed.extend(gangs::enclose(
                function,
                &[prologue, &[end]].concat(),
                &self.steps.storage.slots,
            ));
        }
        let ops = &mut self.function[block].ops;
        let position = ops.iter().position(|&op| op == end).unwrap_or(0);
        ops.splice(position..=position, placed);
    }

    /// The loop needs a value of the device's before its first iteration, or checks one.
    fn starts_on_device(&self, kernel: Op) -> bool {
        let function = &*self.function;
        let privates = PrivateOp::all_of(function, function[kernel].body());
        let starting = privates.iter().map(|private| private.op).chain([kernel]);
        starting.flat_map(|op| function[op].uses()).any(|value| self.on_device.contains(&value))
    }
}
