//! The shared scalars of a region that no clause maps, as most in `kernels`.
//!
//! By the standard each is copied to the device and back, unless it is present. That is done only
//! for those whose new value the host may need. The others become scalars of the region, which
//! start with the host's value, or the device's if they turn out to be present.

use super::compute_regions;
use super::liveness::Live;
use super::mapping::{self, call};
use crate::analysis::touches::{exposed_in, touches};
use crate::place;
use ferrotran_abi::offload::MapFlags;
use ferrotran_abi::offload::{DEFAULT_DEVICE, HOST_DEVICE, OffloadRoutine};
use ferrotran_ir::{
    Build, Builder, ComputeOp, Copier, Function, Item, ItemOperands, Module, Offload, Op, OpKind,
    OpView, Rewrite, SharedScalar, Type, Value, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone)]
struct Unmapped {
    op: Op,
    host: Value,
    ty: Type,
    item: Item,
}

fn unmapped_in(function: &Function, compute: ComputeOp) -> Vec<Unmapped> {
    let unmapped = |&op: &Op| {
        let OpKind::Offload(Offload::SharedScalar(scalar)) = &function[op].kind else {
            return None;
        };
        let item = scalar.unmapped.first()?.clone();
        let OpView::SharedScalar { address: host } = function[op].view() else { return None };
        Some(Unmapped { op, host, ty: scalar.ty, item })
    };
    function[function.entry(compute.body)].ops.iter().filter_map(unmapped).collect()
}

fn clear_flag(function: &mut Function, op: Op, flag: MapFlags) {
    if let OpKind::Offload(Offload::SharedScalar(scalar)) = &mut function[op].kind {
        scalar.unmapped.iter_mut().for_each(|item| item.flags.remove(flag));
    }
}

pub fn settle(module: &mut Module, function: &mut Function) {
    let regions: Vec<(Op, ComputeOp)> = compute_regions(function)
        .into_iter()
        .filter_map(|op| Some((op, ComputeOp::of(function, op)?)))
        .collect();
    if regions.iter().all(|&(_, compute)| unmapped_in(function, compute).is_empty()) {
        return;
    }
    // Which values come in decides which must come out of the regions before.
    for &(_, compute) in &regions {
        let exposed = exposed_in(function, compute.body);
        for scalar in unmapped_in(function, compute) {
            if !exposed.contains(&function[scalar.op].result()) {
                clear_flag(function, scalar.op, MapFlags::TO);
            }
        }
    }
    let escaped = kept_addresses(function);
    for &(op, compute) in &regions {
        let scalars = unmapped_in(function, compute);
        let is_local = |host: Value| function.is_alloca(host) && !escaped.contains(&host);
        let may_be_dead = scalars
            .iter()
            .any(|scalar| scalar.item.flags.contains(MapFlags::FROM) && is_local(scalar.host));
        let live =
            if may_be_dead { Live::after(function, function.body, op) } else { Live::default() };
        let dead: Vec<Op> = scalars
            .iter()
            .filter(|scalar| is_local(scalar.host) && !live.anywhere.contains(&scalar.host))
            .map(|scalar| scalar.op)
            .collect();
        dead.into_iter().for_each(|op| clear_flag(function, op, MapFlags::FROM));
    }
    rewrite(function, |b, op| {
        let Some(compute) = ComputeOp::of(&b.function, op) else { return Rewrite::Keep };
        settle_region(b, module, compute);
        Rewrite::remove()
    });
}

/// The stack storage that other procedures or threads may reach by an address that they keep.
fn kept_addresses(function: &Function) -> FxHashSet<Value> {
    let mut kept = FxHashSet::default();
    for op in function.walk(function.body) {
        let data = &function[op];
        match data.kind {
            _ if let OpView::Store { value, .. } = data.view() => {
                kept.extend([function.storage(value)])
            }
            OpKind::OpenMp(_) => {
                let inner = data.regions.iter().flat_map(|&region| function.captures(region));
                kept.extend(inner.map(|value| function.storage(value)));
            }
            OpKind::Offload(Offload::Enter(_) | Offload::Data(_) | Offload::Declare(_)) => {
                kept.extend(touches(function, op).into_iter().map(|touch| touch.storage));
            }
            _ => {}
        }
    }
    kept
}

fn settle_region(b: &mut Builder, module: &mut Module, compute: ComputeOp) {
    let scalars = unmapped_in(&b.function, compute);
    let is_input =
        |scalar: &&Unmapped| scalar.item.flags & (MapFlags::TO | MapFlags::FROM) == MapFlags::TO;
    let is_synchronous =
        matches!(b.known(compute.device).map(|it| it as i64), Some(DEFAULT_DEVICE | HOST_DEVICE));
    if is_synchronous || !scalars.iter().any(|scalar| is_input(&scalar)) {
        return build_version(b, module, compute, MapFlags::FROM);
    }
    // To read a device's copy the host would have to wait, so there is a version that leaves them there.
    let mut any_has_copy = b.bool(false);
    for scalar in scalars.iter().filter(is_input) {
        let arguments = [place(b, module), compute.device, scalar.host, b.bytes(scalar.ty.size())];
        let has_copy = b.call_for(OffloadRoutine::HasCopy.symbol(), &arguments, Type::I32);
        let has_copy = b.is_nonzero(has_copy);
        any_has_copy = b.or(any_has_copy, has_copy);
    }
    b.choose(any_has_copy, |b, any_has_copy| {
        match any_has_copy {
            true => {
                let body = Copier::default().region(b, compute.body);
                build_version(
                    b,
                    module,
                    ComputeOp { body, ..compute },
                    MapFlags::TO | MapFlags::FROM,
                );
            }
            false => build_version(b, module, compute, MapFlags::FROM),
        }
        Vec::new()
    });
}

/// Maps the scalars that have one of `mapped_flags`.
fn build_version(b: &mut Builder, module: &mut Module, compute: ComputeOp, mapped_flags: MapFlags) {
    let (mapped, own): (Vec<Unmapped>, Vec<Unmapped>) = unmapped_in(&b.function, compute)
        .into_iter()
        .partition(|scalar| scalar.item.flags.intersects(mapped_flags));
    let mut first_values = FxHashMap::default();
    for scalar in own.iter().filter(|scalar| scalar.item.flags.contains(MapFlags::TO)) {
        let routine = OffloadRoutine::DevicePeek;
        first_values.insert(
            scalar.op,
            mapping::read(b, module, routine, compute.device, scalar.host, scalar.ty),
        );
    }
    let entry = b.function.entry(compute.body);
    for scalar in own {
        b.function[scalar.op].turn_into(Offload::Scalar(scalar.ty), &[]);
        if let Some(&value) = first_values.get(&scalar.op) {
            let slot = b.function[scalar.op].result();
            let (store, ()) = b.detached(|b| b.store(slot, value));
            let position =
                b.function[entry].ops.iter().position(|&op| op == scalar.op).unwrap_or(0);
            b.function[entry].ops.splice(position + 1..position + 1, store);
        }
    }
    if mapped.is_empty() {
        return compute.build(b);
    }

    let (mut operands, null, zero) = (vec![compute.device], b.null(), b.i64(0));
    for scalar in &mapped {
        let (base, bytes) = (scalar.host, b.bytes(scalar.ty.size()));
        let item = ItemOperands {
            base,
            begin: base,
            bytes,
            holder: null,
            holder_bytes: zero,
            shape: null,
        };
        operands.extend(item.values());
    }
    let (region, _) = b.region(&vec![Type::Ptr; mapped.len()], |b, addresses| {
        for (scalar, &address) in mapped.iter().zip(addresses) {
            let shared = SharedScalar { ty: scalar.ty, unmapped: Vec::new() };
            b.function[scalar.op].turn_into(Offload::SharedScalar(shared), &[address]);
        }
        compute.build(b);
        Vec::new()
    });
    // The region may not assign it after all, so its old value goes along in any case.
    let items = mapped
        .iter()
        .map(|scalar| Item { flags: scalar.item.flags | MapFlags::TO, ..scalar.item.clone() });
    b.op_with_regions(Offload::Data(items.collect()), &operands, &[], &[region]);
    for scalar in mapped.iter().filter(|scalar| scalar.item.flags.contains(MapFlags::FROM)) {
        // A variable on the stack may be gone by the time that the program waits for the queue.
        if !b.function.is_floating(b.function.storage(scalar.host)) {
            let bytes = b.bytes(scalar.ty.size());
            call(b, module, OffloadRoutine::AwaitCopy, &[compute.device, scalar.host, bytes]);
        }
    }
}
