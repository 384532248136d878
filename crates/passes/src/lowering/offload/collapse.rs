//! Joins perfectly nested independent loops into one nest, so that all their iterations get
//! threads and adjacent threads get adjacent elements.

use super::scalars::{self, is_private_storage};
use crate::analysis::invariance::Varying;
use crate::analysis::nest::Nest;
use crate::analysis::touches::{scalar_type, touches};
use ferrotran_abi::launch::MAX_DEPTH;
use ferrotran_ir::{
    Allocation, Binary, Build, Builder, Definition, Effect, Function, Loop, Low, Offload, Op,
    OpKind, OpView, Order, Ordering, Predicate, PrivateOp, Region, Role, Structured, Type, Value,
};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn is_parallel_loop(function: &Function, op: Op) -> bool {
    matches!(&function[op].kind, OpKind::Structured(Structured::For(it)) if it.order == Order::Independent)
        && !function.has_side_exit(function[op].body())
}

pub fn attributes_mut(function: &mut Function, op: Op) -> &mut Loop {
    match &mut function[op].kind {
        OpKind::Structured(Structured::For(attributes)) => attributes,
        kind => unreachable!("`{kind}` is no loop"),
    }
}

/// A call that may do more than compute a value or report a failed check.
pub fn is_impure_call(function: &Function, op: Op) -> bool {
    match &function[op].kind {
        OpKind::Low(Low::Call(call)) => !call.pure && !call.fails,
        OpKind::Memory(memory) => memory.allocation() == Allocation::HEAP,
        _ => false,
    }
}

/// One of these ops, calls aside, may change what a load reads.
pub fn may_overwrite(function: &Function, ops: &[Op], load: Op) -> bool {
    let OpView::Load { address, access: read } = function[load].view() else { return true };
    let source = function.storage(address);
    let ty = function[function[load].result()].ty;
    let is_apart = |storage: Value| {
        is_private_storage(function, storage) || scalar_type(function, storage).is_some()
    };
    ops.iter().any(|&op| {
        let data = &function[op];
        touches(function, op).iter().filter(|touch| touch.writes).any(|touch| {
            if is_apart(source) || is_apart(touch.storage) {
                return source == touch.storage;
            }
            let differs = |class: u32| class != 0 && read.class != 0 && class != read.class;
            match data.view() {
                _ if touch.role != Role::Address => false,
                OpView::Store { value, access, .. } => {
                    let stored = function[value].ty;
                    !differs(access.class) && (stored == ty || matches!(stored, Type::Complex(_)))
                }
                OpView::Atomic { operand, .. } => function[operand].ty == ty,
                OpView::Copy { transfer, .. } => !differs(transfer.class),
                OpView::CompareExchange { .. } | OpView::Fill { .. } => true,
                _ => false,
            }
        })
    })
}

/// It cannot fail, and gives the same wherever it runs.
fn is_harmless(function: &Function, op: Op) -> bool {
    let data = &function[op];
    let is_exact =
        |value: &Value| function[*value].ty.is_integer() || function[*value].ty == Type::Ptr;
    match data.kind {
        _ if let OpView::Binary {
            operation: Binary::Div | Binary::Rem | Binary::UnsignedDiv | Binary::UnsignedRem,
            right: divisor,
            ..
        } = data.view() =>
        {
            is_exact(&data.result()) && function.as_constant(divisor).is_some_and(|it| it > 0)
        }
        OpKind::Low(
            Low::Binary(_)
            | Low::Convert
            | Low::ZeroExtend
            | Low::Unary(_)
            | Low::Compare(_)
            | Low::Select,
        ) => data.operands().chain([data.result()]).all(|value| function[value].ty.is_integer()),
        _ => false,
    }
}

/// Takes out of a loop the integer arithmetic that is the same in all its iterations, at any depth.
/// The loads of `unreadable` scalars stay.
pub fn hoist_invariants(
    function: &mut Function,
    outer: Op,
    unreadable: &IndexSet<Value>,
) -> Vec<Op> {
    fn hoist_from(
        function: &mut Function,
        region: Region,
        varying: &mut Varying,
        written: &IndexSet<Value>,
        hoisted: &mut Vec<Op>,
    ) {
        for block in ferrotran_ir::reverse_postorder(function, region) {
            let mut kept = Vec::new();
            for op in std::mem::take(&mut function[block].ops) {
                let data = &function[op];
                let is_safe = match data.view() {
                    OpView::Load { address, .. } => {
                        scalars::is_own_scalar(function, address) && !written.contains(&address)
                    }
                    _ => is_harmless(function, op),
                };
                if is_safe && varying.has_fixed_inputs(data) {
                    varying.remove(data.result());
                    hoisted.push(op);
                    continue;
                }
                kept.push(op);
                for inner in function[op].regions.clone() {
                    hoist_from(function, inner, varying, written, hoisted);
                }
            }
            function[block].ops = kept;
        }
    }
    let body = function[outer].body();
    let mut varying = Varying::defined_in(function, body);
    let mut written = scalars::written(function, &function.walk(body));
    written.extend(unreadable);
    let mut hoisted = Vec::new();
    hoist_from(function, body, &mut varying, &written, &mut hoisted);
    hoisted
}

/// The ops among `candidates` that these values are computed by, in their order there. `None` if
/// one needs a value of `varying` that those do not give.
pub fn slice_for(
    function: &Function,
    values: &[Value],
    candidates: &[Op],
    varying: &FxHashSet<Value>,
) -> Option<Vec<Op>> {
    let (mut needed, mut pending) = (FxHashSet::default(), values.to_vec());
    while let Some(value) = pending.pop() {
        match function[value].definition {
            _ if !varying.contains(&value) => {}
            Definition::Result(op) if candidates.contains(&op) => {
                if needed.insert(op) {
                    pending.extend(function[op].uses());
                }
            }
            _ => return None,
        }
    }
    Some(candidates.iter().copied().filter(|op| needed.contains(op)).collect())
}

/// Gives the ops that must now stand before the loop.
pub fn collapse(function: &mut Function, outer: Op) -> Vec<Op> {
    let mut hoisted = Vec::new();
    while let Some(before) = absorb_inner_loop(function, outer) {
        hoisted.extend(before);
    }
    hoisted
}

/// The directives allow the iterations of the inner loop to go to other gangs than the outer's.
fn may_join(function: &Function, outer: &Nest, inner: &Nest) -> bool {
    let (around, within) = (&outer.attributes.division, &inner.attributes.division);
    let ops = function.walk(inner.body);
    let defined = function.defined_in(outer.body);
    let is_gangs_own = |storage: Value| match PrivateOp::behind(function, storage) {
        Some(private)
            if PrivateOp::all_of(function, outer.body).iter().any(|it| it.op == private.op) =>
        {
            !private.has_result()
        }
        _ => {
            is_private_storage(function, storage)
                && !defined.contains(&storage)
                && scalar_type(function, storage).is_none()
        }
    };
    let writes_gangs_own = || {
        let mut all = ops.iter().flat_map(|&op| touches(function, op));
        all.any(|touch| touch.writes && is_gangs_own(touch.storage))
    };
    outer.ranges.len() + inner.ranges.len() <= MAX_DEPTH
        && around.tile.is_empty()
        && within.tile.is_empty()
        && !around.of_gangs
        && (!around.pinned || within.pinned || !within.directed)
        // A callee may ask which team it is in.
        && !(within.is_within_gang() && ops.iter().any(|&op| is_impure_call(function, op)))
        && !(around.directed && !around.vector && writes_gangs_own())
}

fn absorb_inner_loop(function: &mut Function, outer_op: Op) -> Option<Vec<Op>> {
    let outer = Nest::of(function, outer_op)?;
    let [block] = function[outer.body].blocks[..] else { return None };
    let [ref prefix @ .., inner_op, _] = function[block].ops[..] else { return None };
    let inner = Nest::of(function, inner_op).filter(|_| is_parallel_loop(function, inner_op))?;
    if !inner.carried.is_empty() || !outer.carried.is_empty() || !may_join(function, &outer, &inner)
    {
        return None;
    }
    let inner_ops = function.walk(inner.body);
    let has_calls = inner_ops.iter().any(|&op| is_impure_call(function, op));
    let is_repeatable = |&op: &Op| match function[op].kind {
        OpKind::Low(Low::Alloca(_)) | OpKind::Offload(Offload::Private(_)) => true,
        _ if let OpView::Load { address, access } = function[op].view() => {
            let is_scalar = scalar_type(function, address).is_some();
            access.ordering == Ordering::Plain
                && !access.volatile
                && (is_scalar || !has_calls)
                && !may_overwrite(function, &inner_ops, op)
        }
        _ => function[op].kind.effect() == Effect::None && function[op].regions.is_empty(),
    };
    if !prefix.iter().all(is_repeatable) {
        return None;
    }

    // What the inner loop needs before it starts must be the same for all the outer iterations.
    let outer_copies = PrivateOp::all_of(function, outer.body);
    let mut merged = FxHashMap::default();
    let mut inputs: Vec<Value> = function[inner_op].operands().collect();
    for private in PrivateOp::all_of(function, inner.body) {
        let is_same =
            |outer: &&PrivateOp| outer.copy == private.original && outer.copying == private.copying;
        match outer_copies.iter().find(is_same).filter(|_| private.has_result()) {
            Some(outer) => _ = merged.insert(private.op, (private.copy, outer.copy)),
            None if private.copying.is_last() => return None,
            None => inputs.extend([private.original, private.bytes]),
        }
    }
    let mut candidates = prefix.to_vec();
    candidates.retain(|&op| {
        matches!(function[op].kind, OpKind::Low(_))
            && !matches!(function[op].kind, OpKind::Low(Low::Alloca(_)))
    });
    let slice = slice_for(function, &inputs, &candidates, &function.defined_in(outer.body))?;
    let mut prefix = prefix.to_vec();
    let hoisted = hoist_slice(function, &outer, &slice, (inner_op, &mut prefix));

    let entry = function.entry(inner.body);
    function[entry].ops.retain(|op| !merged.contains_key(op));
    function.substitute(&inner_ops, &merged.into_values().collect());
    for &index in &outer.indices {
        function[index].definition = Definition::Parameter(entry);
    }
    function[entry].parameters.insert_many(0, outer.indices.iter().copied());
    function[entry].ops.splice(..0, prefix);
    let ranges = [function[outer_op].ranges(), function[inner_op].ranges()].concat();
    function[outer_op].set_ranges(&ranges);
    function[outer_op].regions[0] = inner.body;
    join_divisions(attributes_mut(function, outer_op), &inner, outer.ranges.len());
    Some(hoisted)
}

/// Gives ops that compute the values of `slice` before the outer loop, for the inner loop to use.
fn hoist_slice(
    function: &mut Function,
    outer: &Nest,
    slice: &[Op],
    (inner, prefix): (Op, &mut Vec<Op>),
) -> Vec<Op> {
    let is_safe = |&op: &Op| {
        is_harmless(function, op)
            || matches!(function[op].kind, OpKind::Low(Low::Offset | Low::Index(_)))
            || matches!(function[op].view(), OpView::Load { address, .. } if scalar_type(function, address).is_some())
    };
    prefix.retain(|op| !slice.contains(op));
    if slice.iter().all(is_safe) {
        return slice.to_vec();
    }
    // The memory that it reads need not exist if the outer loop has no iterations.
    let values: Vec<Value> = slice.iter().flat_map(|&op| function[op].results.clone()).collect();
    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function[inner].location;
    let (hoisted, guarded) = b.detached(|b| {
        let mut runs = b.bool(true);
        for range in &outer.ranges {
            let has_iterations = b.compare_with(Predicate::Greater, range.count, 0);
            runs = b.and(runs, has_iterations);
        }
        b.choose(runs, |b, runs| {
            if runs {
                b.function[b.block].ops.extend(slice);
                return values.clone();
            }
            values.iter().map(|&value| b.like(value, 0.0)).collect()
        })
    });
    *function = b.function;
    let users: Vec<Op> = prefix.iter().copied().chain(function.with_inner(inner)).collect();
    function.substitute(&users, &values.into_iter().zip(guarded).collect());
    hoisted
}

fn join_divisions(outer: &mut Loop, inner: &Nest, outer_depth: usize) {
    let (around, within) = (&mut outer.division, &inner.attributes.division);
    around.directed |= within.directed;
    around.worker |= within.worker;
    around.vector |= within.vector;
    around.pinned &= within.pinned;
    around.gangs = around.gangs.max(1).saturating_mul(within.gangs.max(1))
        * u32::from(around.gangs + within.gangs > 0);
    around.workers = around.workers.max(within.workers);
    around.vector_length = around.vector_length.max(within.vector_length);
    around.indices.resize(outer_depth, String::new());
    around.indices.extend(within.indices.iter().cloned());
}
