//! Atomic operations that the program does not ask for, and those that a GPU cannot do as asked.

use crate::analysis::equality::are_alike;
use crate::analysis::touches::touches;
use crate::clean::count_uses;
use crate::lowering::offload::copies::reduced_arrays;
use crate::lowering::offload::kernel::{Header, KernelHeader};
use crate::lowering::offload::scalars::combiner_of;
use ferrotran_ir::{
    Atomic, AtomicUpdate, Binary, Build, Builder, Combiner, Copier, Copying, Definition, Function,
    Gpu, Low, Op, OpData, OpKind, OpView, Ordering, Predicate, PrivateOp, Rewrite, Role, Space,
    Type, Unary, Value, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How deep two addresses are compared.
const MAX_ADDRESS_DEPTH: u32 = 32;

/// `element = element op operand`, in a copy of a reduced array.
struct Update {
    load: Op,
    update: AtomicUpdate,
    operand: Value,
    negates: bool,
}

fn atomic_for(combiner: Combiner, ty: Type) -> Option<AtomicUpdate> {
    let is_word = matches!(ty, Type::I32 | Type::I64);
    match combiner {
        Combiner::Add if is_word || ty == Type::F32 || ty == Type::F64 => Some(AtomicUpdate::Add),
        Combiner::Min if is_word => Some(AtomicUpdate::Min),
        Combiner::Max if is_word => Some(AtomicUpdate::Max),
        Combiner::And if is_word => Some(AtomicUpdate::And),
        Combiner::Or if is_word => Some(AtomicUpdate::Or),
        Combiner::Xor if is_word => Some(AtomicUpdate::Xor),
        _ => None,
    }
}

/// The copies of the arrays that a loop reduces, with those that inner loops make of them.
fn copies_of_arrays(function: &Function, op: Op) -> Vec<PrivateOp> {
    let mut copies = reduced_arrays(&PrivateOp::all_of(function, function[op].body()));
    for inner in function.with_inner(op).into_iter().filter_map(|op| PrivateOp::of(function, op)) {
        let original = function.storage(inner.original);
        if copies.iter().any(|outer| outer.copy == original && outer.copying == inner.copying) {
            copies.push(inner);
        }
    }
    copies
}

/// By its store. `None` if the loop uses the copies in any other way.
fn updates_of(function: &Function, op: Op, copies: &[PrivateOp]) -> Option<FxHashMap<Op, Update>> {
    let (uses, mut updates, mut loads) =
        (count_uses(function), FxHashMap::default(), FxHashSet::default());
    for user in function
        .with_inner(op)
        .into_iter()
        .filter(|&user| copies.iter().all(|copy| copy.op != user))
    {
        for touch in touches(function, user) {
            let Some(copy) = copies.iter().find(|copy| copy.copy == touch.storage) else {
                continue;
            };
            match (&function[user].kind, touch.role, copy.copying) {
                (OpKind::Low(Low::Load(_)), ..) => _ = loads.insert(user),
                (OpKind::Low(Low::Store(_)), Role::Address, Copying::Reduction(combiner)) => {
                    updates.insert(user, update_by(function, &function[user], combiner, &uses)?);
                }
                _ => return None,
            }
        }
    }
    (loads == updates.values().map(|update: &Update| update.load).collect()).then_some(updates)
}

fn update_by(
    function: &Function,
    store: &OpData,
    combiner: Combiner,
    uses: &FxHashMap<Value, usize>,
) -> Option<Update> {
    let OpView::Store { address, value: stored, .. } = store.view() else { return None };
    let Definition::Result(step) = function[stored].definition else { return None };
    let OpView::Binary { left, right, .. } = function[step].view() else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(old, operand)| {
        let Definition::Result(load) = function[old].definition else { return None };
        let OpView::Load { address: source, .. } = function[load].view() else { return None };
        let is_element = are_alike(function, source, address, MAX_ADDRESS_DEPTH);
        let is_step = combiner_of(function, step, old) == Some(combiner)
            && uses[&old] == 1
            && uses[&stored] == 1;
        let negates = function[step].kind == Low::Binary(Binary::Sub).into();
        let update = atomic_for(combiner, function[stored].ty).filter(|_| is_element && is_step)?;
        Some(Update { load, update, operand, negates })
    })
}

/// Gives a kernel that reduces arrays a second version of its loop, which updates the arrays
/// themselves atomically, if it can have one. A launch takes that if they are too large to copy.
pub fn add_atomic_version(kernel: &mut Function, own_loop: Op) -> Option<Op> {
    let copies = copies_of_arrays(kernel, own_loop);
    updates_of(kernel, own_loop, &copies).filter(|_| !copies.is_empty())?;
    let (header, mut version) = (Header::of(kernel), None);
    rewrite(kernel, |b, op| {
        if op != own_loop {
            return Rewrite::Keep;
        }
        let is_atomic = b.is_nonzero(header.reduces_atomically);
        b.choose(is_atomic, |b, is_atomic| {
            if is_atomic {
                Copier::default().op(b, op);
                version = b.function[b.block].ops.last().copied();
            } else {
                b.function[b.block].ops.push(op);
            }
            Vec::new()
        });
        Rewrite::remove()
    });
    let copies = copies_of_arrays(kernel, version?);
    let updates = updates_of(kernel, version?, &copies)?;
    rewrite(kernel, |b, op| {
        if let Some(copy) =
            PrivateOp::of(&b.function, op).filter(|_| copies.iter().any(|copy| copy.op == op))
        {
            return Rewrite::with(copy.original);
        }
        let Some(&Update { update, mut operand, negates, .. }) = updates.get(&op) else {
            return Rewrite::Keep;
        };
        if negates {
            operand = b.unary(Unary::Negate, operand);
        }
        let Some(address) = b.function[op].address() else { return Rewrite::Keep };
        let ty = b.ty(operand);
        b.op(
            Low::Atomic(Atomic { update, ordering: Ordering::Relaxed }),
            &[address, operand],
            &[ty],
        );
        Rewrite::remove()
    });
    crate::clean::remove_dead_ops(kernel);
    version
}

/// A GPU has no atomic operations on a thread's local memory, where none is needed either. So one
/// whose address may lead there tests for that.
pub fn allow_local_memory(function: &mut Function) {
    let is_atomic =
        |op: &OpData| matches!(op.kind, OpKind::Low(Low::Atomic(_) | Low::CompareExchange(_)));
    if !function.ops.values().any(is_atomic) {
        return;
    }
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let Some(address) = data.address().filter(|_| is_atomic(&data)) else {
            return Rewrite::Keep;
        };
        let root = b.function.storage(address);
        let is_argument =
            b.function.attributes.kernel && b.function.parameters(b.function.body).contains(&root);
        let is_local = match b.function.producer(root).map(|source| &source.kind) {
            _ if is_argument || b.function.is_floating(root) => return Rewrite::Keep,
            Some(OpKind::Low(Low::Alloca(slot))) => b.bool(slot.space == Space::Stack),
            _ => b.value(Gpu::IsLocal, &[address], Type::I1),
        };
        let results = b.choose(is_local, |b, is_local| {
            if is_local {
                return plain_update(b, &data);
            }
            b.function[b.block].ops.push(op);
            data.results.to_vec()
        });
        Rewrite::Replace(results.into())
    });
}

fn plain_update(b: &mut Builder, op: &OpData) -> Vec<Value> {
    if let OpView::CompareExchange { address, expected, new, .. } = op.view() {
        let old = b.load(address, b.ty(expected));
        let is_expected = b.compare(Predicate::Equal, old, expected);
        b.when(is_expected, |b| b.store(address, new));
        return vec![old, is_expected];
    }
    let OpView::Atomic { address, operand, atomic: Atomic { update, .. } } = op.view() else {
        unreachable!("`{}` is not atomic", op.kind)
    };
    let old = b.load(address, b.ty(operand));
    let new = match update {
        AtomicUpdate::Exchange => operand,
        AtomicUpdate::Add => b.add(old, operand),
        AtomicUpdate::And => b.and(old, operand),
        AtomicUpdate::Or => b.or(old, operand),
        AtomicUpdate::Xor => b.xor(old, operand),
        AtomicUpdate::Min => b.min(old, operand),
        AtomicUpdate::Max => b.max(old, operand),
    };
    b.store(address, new);
    vec![old]
}
