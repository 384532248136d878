//! Decides which kernels a compute region becomes.

use super::callees::Callees;
use super::collapse::attributes_mut;
use super::gangs::{self, calls_user_code, can_fuse, deserves_threads, top_ops};
use super::prepare::reduce_into_scalars;
use super::scalars::{Surroundings, iteration_ops};
use super::split::{collapse_in_place, outermost_loops, place_gang_copies};
use super::steps::{self, Storage};
use crate::analysis::nest::Nest;
use crate::analysis::touches::{scalar_type, touches};
use ferrotran_abi::launch::ALIGNMENT;
use ferrotran_ir::{
    Allocation, Build, Builder, ComputeOp, Construct, Copying, Definition, Effect, Function, Low,
    Memory, Offload, Op, OpKind, OpView, OpenMp, Private, PrivateOp, Region, Rewrite, Type, Value,
    rewrite,
};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

/// A loop that is to be launched.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// The region that it is a part of.
    pub compute: Op,
    /// It is code from between the loops of a region that has been split, and must run once.
    pub has_one_gang: bool,
}

#[derive(Default)]
pub struct Plan {
    pub kernels: FxHashMap<Op, Kernel>,
    /// The loads of device memory that the host must make, each with its region.
    pub reads: FxHashMap<Op, Op>,
    storage: Vec<(Op, Storage)>,
}

fn shared_scalar_type(function: &Function, address: Value) -> Option<Type> {
    match &function.producer(address)?.kind {
        OpKind::Offload(Offload::SharedScalar(scalar)) => Some(scalar.ty),
        _ => None,
    }
}

impl Plan {
    pub fn add(&mut self, function: &mut Function, op: Op, callees: &Callees) {
        let Some(compute) = ComputeOp::of(function, op) else { return };
        let mut carrying = FxHashSet::from_iter(outermost_loops(function, compute.body));
        carrying.retain(|&op| !function[op].results.is_empty());
        reduce_into_scalars(function, &carrying, |b, ty| {
            b.value(Offload::Scalar(ty), &[], Type::Ptr)
        });

        let surroundings = Surroundings { callees, within: compute.body, type_of: &scalar_type };
        for team in function.walk(compute.body) {
            if matches!(function[team].kind, OpKind::OpenMp(OpenMp::Parallel(_))) {
                surroundings.privatise_in_team(function, team, &calls_user_code);
            }
        }
        let loops = outermost_loops(function, compute.body);
        let mut enclosed = Vec::new();
        if gangs::must_stay_whole(function, compute, &surroundings) {
            // The rest are each gang's own, and are seen to when its threads are.
            let shared = Surroundings { type_of: &shared_scalar_type, ..surroundings };
            for op in loops {
                collapse_in_place(function, compute.body, op);
                shared.privatise(function, op);
            }
            enclosed.push((gangs::enclose_region(function, op), false));
        } else {
            for &op in &loops {
                collapse_in_place(function, compute.body, op);
                surroundings.privatise(function, op);
            }
            enclosed.extend(enclose_unsplit(function, op, compute, &loops));
        }

        let body = function[op].body();
        let mut steps = steps::divide(function, body);
        for kernel in outermost_loops(function, body) {
            let has_one_gang = match enclosed.iter().find(|(whole, _)| *whole == kernel) {
                Some(&(_, has_one_gang)) => has_one_gang,
                None => {
                    steps.serial.contains(&kernel)
                        && !may_add_gangs(function, compute, kernel, &steps.storage)
                }
            };
            if !has_one_gang {
                load_inputs_once(function, kernel, &steps.storage);
            }
            let indices = function.parameters(function[kernel].body()).iter().zip(0..);
            let wide = indices
                .filter(|(index, _)| function[**index].ty.size() > 4)
                .map(|(_, position)| position)
                .collect();
            attributes_mut(function, kernel).division.wide = wide;
            self.kernels.insert(kernel, Kernel { compute: op, has_one_gang });
        }
        self.reads.extend(steps.reads.drain().map(|read| (read, op)));
        self.storage.push((op, steps.storage));
    }

    /// Puts on the device what several kernels of a region use.
    pub fn reserve_storage(&self, function: &mut Function) {
        let mut temporaries = FxHashMap::default();
        for (op, storage) in &self.storage {
            let Some(compute) = ComputeOp::of(function, *op) else { continue };
            reserve_frame(function, compute, storage);
            temporaries
                .extend(storage.temporaries.iter().map(|&temporary| (temporary, compute.device)));
        }
        let mut devices = FxHashMap::default();
        rewrite(function, |b, op| {
            let data = b.function[op].clone();
            match data.view() {
                OpView::Temporary { bytes }
                    if let Some(&device) = temporaries.get(&data.result()) =>
                {
                    let address = reserve(b, device, bytes);
                    devices.insert(address, device);
                    Rewrite::with(address)
                }
                OpView::Release { address } if let Some(&device) = devices.get(&address) => {
                    release(b, device, address);
                    Rewrite::remove()
                }
                _ => Rewrite::Keep,
            }
        });
    }
}

/// Encloses the region in one kernel if nothing is gained by splitting it, and otherwise those of
/// its sequential loops that can be. Gives the region's kernel, and whether it has one gang.
fn enclose_unsplit(
    function: &mut Function,
    op: Op,
    compute: ComputeOp,
    loops: &[Op],
) -> Option<(Op, bool)> {
    let ops = top_ops(function, compute.body);
    let is_pinned =
        |&op: &Op| Nest::of(function, op).is_some_and(|nest| nest.attributes.division.pinned);
    let is_straight = function[compute.body].blocks.len() == 1;
    let is_repeated = loops.len() > 1 || loops.iter().any(|op| !ops.contains(op));
    if !loops.is_empty()
        && loops.iter().all(is_pinned)
        && is_straight
        && is_repeated
        && can_fuse(function, compute.body, &ops)
    {
        gangs::share_loops(function, &ops);
        return Some((gangs::enclose_region(function, op), false));
    }
    place_gang_copies(function, compute.body);
    if outermost_loops(function, compute.body).is_empty() {
        return Some((gangs::enclose_region(function, op), true));
    }
    fuse_sequential_loops(function, compute.body, compute.body);
    None
}

fn fuse_sequential_loops(function: &mut Function, within: Region, region: Region) {
    for op in top_ops(function, region) {
        if deserves_threads(function, op) || matches!(function[op].kind, OpKind::OpenMp(_)) {
            continue;
        }
        if Nest::of(function, op).is_some()
            && function[op].results.is_empty()
            && can_fuse(function, within, &[op])
        {
            steps::fuse(function, within, op, &IndexSet::new());
        } else {
            function[op]
                .regions
                .clone()
                .into_iter()
                .for_each(|inner| fuse_sequential_loops(function, within, inner));
        }
    }
}

/// Code between the loops calls a procedure, which may turn out to have gang loops.
fn may_add_gangs(function: &Function, compute: ComputeOp, kernel: Op, storage: &Storage) -> bool {
    let ops = function.walk(function[kernel].body());
    let writes_region_storage = |&op: &Op| {
        touches(function, op).iter().any(|touch| touch.writes && storage.holds(touch.storage))
    };
    compute.construct == Construct::Parallel
        && function.as_constant(compute.sizes.gangs) == Some(0)
        && ops.iter().any(|&op| calls_user_code(function, op))
        && !ops.iter().any(writes_region_storage)
}

/// A kernel reads each scalar in device memory that it does not change just once, when it starts.
fn load_inputs_once(function: &mut Function, kernel: Op, storage: &Storage) {
    let body = function[kernel].body();
    let all = function.walk(body);
    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function[kernel].location;
    for input in b.function.captures(body) {
        let is_in_memory = storage.holds(input) || shared_scalar_type(&b.function, input).is_some();
        let Some(element) = scalar_type(&b.function, input).filter(|_| is_in_memory) else {
            continue;
        };
        let is_only_read = |&op: &Op| {
            let data = &b.function[op];
            let is_plain_load = matches!(data.kind, OpKind::Low(Low::Load(_)))
                && data.kind.effect() == Effect::Read;
            is_plain_load || data.uses().all(|value| value != input)
        };
        if all.iter().all(is_only_read) {
            let bytes = b.bytes(element.size());
            let private = Private { copying: Copying::First, element, is_scalar: true };
            let private = PrivateOp::new(&mut b, private, input, bytes);
            let (ops, entry) = (iteration_ops(&b.function, body), b.function.entry(body));
            b.function.substitute(&ops, &FxHashMap::from_iter([(input, private.copy)]));
            b.function[entry].ops.insert(0, private.op);
        }
    }
    *function = b.function;
}

fn reserve(b: &mut Builder, device: Value, bytes: Value) -> Value {
    b.value(Memory::Allocate(Allocation::DEVICE), &[bytes, device], Type::Ptr)
}

fn release(b: &mut Builder, device: Value, address: Value) {
    b.op(Memory::Free(Allocation::DEVICE), &[address, device], &[]);
}

/// The scalars and the storage of constant size lie side by side, for as long as the region runs.
fn reserve_frame(function: &mut Function, compute: ComputeOp, storage: &Storage) {
    let (mut offsets, mut size) = (Vec::new(), 0);
    let used = FxHashSet::from_iter(
        function.walk(compute.body).into_iter().flat_map(|op| function[op].uses()),
    );
    for &slot in storage.slots.iter().filter(|slot| used.contains(slot)) {
        let Definition::Result(op) = function[slot].definition else { continue };
        let bytes = match function[op].kind {
            OpKind::Offload(Offload::Scalar(ty)) => ty.size(),
            OpKind::Low(Low::Alloca(slot)) => slot.size,
            _ => continue,
        };
        offsets.push((slot, size));
        size += bytes.next_multiple_of(ALIGNMENT);
    }
    if offsets.is_empty() {
        return;
    }
    let mut b = Builder::new(std::mem::take(function));
    let entry = b.function.entry(compute.body);
    b.location = b.function[b.function[entry].ops[0]].location;
    let (start, (frame, addresses)) = b.detached(|b| {
        let bytes = b.bytes(size);
        let frame = reserve(b, compute.device, bytes);
        let addresses = offsets.iter().map(|&(slot, offset)| (slot, b.offset_by(frame, offset)));
        (frame, addresses.collect::<FxHashMap<Value, Value>>())
    });
    b.function[entry].ops.splice(..0, start);
    gangs::before_each_end(&mut b, compute.body, |b| release(b, compute.device, frame));
    *function = b.function;
    let ops = function.walk(compute.body);
    function.substitute(&ops, &addresses);
}
