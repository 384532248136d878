//! The scalars of a compute region, and how a loop uses them.

use super::collapse::is_parallel_loop;
use crate::clean::remove_dead_ops;
use crate::origin::derives_address;
use ferrotran_ir::{
    Binary, Build, Builder, Combiner, Dominators, Function, Low, Offload, Op, OpKind, Region,
    Rewrite, Structured, Type, Value, rewrite,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// The address that another is computed from.
pub fn storage(function: &Function, mut address: Value) -> Value {
    while let Some(op) = function.producer(address) {
        match op.kind {
            OpKind::Low(Low::Select) => address = op.operands[1],
            _ if derives_address(&op.kind) => address = op.operands[0],
            _ => break,
        }
    }
    address
}

pub fn scalar_type(function: &Function, address: Value) -> Option<Type> {
    match function.producer(address)?.kind {
        OpKind::Offload(Offload::Scalar(ty)) => Some(ty),
        _ => None,
    }
}

pub fn is_stack_storage(function: &Function, address: Value) -> bool {
    function.producer(address).is_some_and(|op| {
        matches!(op.kind, OpKind::Low(Low::Alloca(_)) | OpKind::Offload(Offload::Scalar(_)))
    })
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub storage: Value,
    pub reads: bool,
    pub writes: bool,
}

/// The memory that an op itself may read and write. An address that escapes counts as both.
pub fn touches(function: &Function, op: Op) -> Vec<Touch> {
    let op = &function[op];
    if derives_address(&op.kind)
        || matches!(
            op.kind,
            OpKind::Low(Low::Select | Low::Compare(_)) | OpKind::Offload(Offload::Reduce(_))
        )
    {
        return Vec::new();
    }
    let touch = |(position, address): (usize, Value)| {
        let storage = storage(function, address);
        let (reads, writes) = match (&op.kind, position) {
            (OpKind::Low(Low::Load(_)), _) | (OpKind::Low(Low::Copy(_)), 1) => (true, false),
            // Storing part of a scalar keeps the rest.
            (OpKind::Low(Low::Store(_)), 0) => (
                scalar_type(function, storage).is_some_and(|ty| ty != function[op.operands[1]].ty),
                true,
            ),
            (OpKind::Low(Low::Call(call)), _) if call.pure && !op.results.is_empty() => {
                (true, false)
            }
            _ => (true, true),
        };
        Touch { storage, reads, writes }
    };
    op.uses()
        .enumerate()
        .filter(|&(_, value)| matches!(function[value].ty, Type::Ptr | Type::View(_)))
        .map(touch)
        .collect()
}

/// The region's scalars that these ops write.
pub fn written(function: &Function, ops: &[Op]) -> IndexSet<Value> {
    let all = ops.iter().flat_map(|&op| touches(function, op));
    all.filter(|touch| touch.writes && scalar_type(function, touch.storage).is_some())
        .map(|touch| touch.storage)
        .collect()
}

/// Each read in a region, with its op. A kernel counts as one op, which reads only what it has
/// not first written itself.
pub fn lasting_reads(
    function: &Function,
    region: Region,
    is_kernel: &impl Fn(Op) -> bool,
) -> Vec<(Op, Value)> {
    let mut reads = Vec::new();
    for &op in function[region].blocks.iter().flat_map(|&block| &function[block].ops) {
        reads.extend(touches(function, op).iter().filter(|it| it.reads).map(|it| (op, it.storage)));
        for &inner in &function[op].regions {
            match is_kernel(op) {
                true => reads.extend(exposed_in(function, inner).into_iter().map(|it| (op, it))),
                false => reads.extend(lasting_reads(function, inner, is_kernel)),
            }
        }
    }
    reads
}

/// A local variable that serves only as a temporary of parallel loops need not come back to the
/// host, which saves each of those loops a reduction.
pub fn keep_temporaries_on_device(function: &mut Function) {
    let ops = function.walk(function.body);
    let is = |op: Op, kind: Offload| function[op].kind == kind.into();
    let pokes: Vec<Op> = ops.iter().copied().filter(|&op| is(op, Offload::Poke)).collect();
    let returned: FxHashSet<Value> = pokes.iter().map(|&op| function[op].operands[2]).collect();
    let reads = lasting_reads(function, function.body, &|op| is_parallel_loop(function, op));
    let counts = |&(op, _): &(Op, Value)| {
        !is(op, Offload::Peek)
            && !is(op, Offload::Poke)
            && !function[op].results.iter().any(|it| returned.contains(it))
    };
    let mut needed: FxHashSet<Value> =
        reads.into_iter().filter(counts).map(|(_, storage)| storage).collect();
    // A variable's value is needed if that of a scalar which starts with it is.
    for op in ops.iter().map(|&op| &function[op]) {
        for source in op.uses().filter_map(|value| function.producer(value)) {
            let starts_unread = matches!(op.kind, OpKind::Low(Low::Store(_)))
                && scalar_type(function, op.operands[0]).is_some()
                && !needed.contains(&op.operands[0]);
            if source.kind == Offload::Peek.into() && !starts_unread {
                needed.insert(source.operands[1]);
            }
        }
    }
    let is_temporary =
        |address: Value| is_stack_storage(function, address) && !needed.contains(&address);
    let dead: FxHashSet<Op> =
        pokes.into_iter().filter(|&op| is_temporary(function[op].operands[1])).collect();
    rewrite(function, |_, op| if dead.contains(&op) { Rewrite::remove() } else { Rewrite::Keep });
    remove_dead_ops(function);
}

/// Drops the stores to stack storage that nothing reads, as with most DO variables.
pub fn remove_unread(function: &mut Function) {
    let all = function.walk(function.body).into_iter().flat_map(|op| touches(function, op));
    let read: FxHashSet<Value> =
        all.filter(|touch| touch.reads).map(|touch| touch.storage).collect();
    rewrite(function, |b, op| match (&b.function[op].kind, &b.function[op].operands[..]) {
        (OpKind::Low(Low::Store(access)), &[address, _])
            if !access.volatile
                && is_stack_storage(&b.function, address)
                && !read.contains(&address) =>
        {
            Rewrite::remove()
        }
        _ => Rewrite::Keep,
    });
    remove_dead_ops(function);
}

/// A kernel has its own copies of constants and scalars, so an address within one must be
/// computed on the side that uses it.
pub fn compute_addresses_at_use(function: &mut Function) {
    fn recompute(b: &mut Builder, address: Value) -> Value {
        let Some(op) = b
            .function
            .producer(address)
            .filter(|op| matches!(op.kind, OpKind::Low(Low::Offset | Low::Index(_) | Low::Select)))
        else {
            return address;
        };
        let (kind, mut operands) = (op.kind.clone(), op.operands.clone());
        for operand in &mut operands {
            if b.ty(*operand) == Type::Ptr {
                *operand = recompute(b, *operand);
            }
        }
        b.value(kind, &operands, Type::Ptr)
    }
    let inside: FxHashSet<Op> = super::compute_regions(function)
        .into_iter()
        .flat_map(|op| function.walk(function[op].regions[0]))
        .collect();
    rewrite(function, |b, op| {
        for position in (0..b.function[op].operands.len()).filter(|_| inside.contains(&op)) {
            let operand = b.function[op].operands[position];
            let root = storage(&b.function, operand);
            if b.ty(operand) == Type::Ptr
                && (b.function.is_floating(root) || is_stack_storage(&b.function, root))
            {
                b.function[op].operands[position] = recompute(b, operand);
            }
        }
        Rewrite::Keep
    });
    remove_dead_ops(function);
}

/// How the threads' copies of a scalar make its value after the loop.
#[derive(Clone, Copy, PartialEq)]
pub enum Merge {
    Combine(Combiner),
    /// That of the last iteration to assign it.
    Last,
}

pub struct LoopScalars {
    /// For each scalar that the loop writes.
    pub merges: IndexMap<Value, Merge>,
    /// One in which an iteration reads what another left, and which is no reduction.
    pub carried: Option<Value>,
}

pub fn of_loop(function: &Function, body: Region) -> LoopScalars {
    let ops = function.walk(body);
    let exposed = exposed_in(function, body);
    let declared = |ops: &[Op], scalar: Value| {
        ops.iter().find_map(|&op| match function[op].kind {
            OpKind::Offload(Offload::Reduce(combiner))
                if storage(function, function[op].operands[0]) == scalar =>
            {
                Some(combiner)
            }
            _ => None,
        })
    };
    let mut scalars = LoopScalars { merges: IndexMap::new(), carried: None };
    for scalar in written(function, &ops) {
        let mut combiner = declared(&function[function.entry(body)].ops, scalar);
        if combiner.is_none() && exposed.contains(&scalar) {
            combiner = declared(&ops, scalar).or_else(|| {
                recognise_reduction(function, &ops, scalar, scalar_type(function, scalar)?)
            });
            scalars.carried = scalars.carried.or(combiner.is_none().then_some(scalar));
        }
        scalars.merges.insert(scalar, combiner.map_or(Merge::Last, Merge::Combine));
    }
    scalars
}

/// The storage that may be read before the region writes it.
pub fn exposed_in(function: &Function, region: Region) -> FxHashSet<Value> {
    let mut exposed = FxHashSet::default();
    find_exposed(function, region, FxHashSet::default(), &mut exposed);
    exposed
}

/// Notes the storage that may be read before the region writes it; gives what it surely writes.
fn find_exposed(
    function: &Function,
    region: Region,
    before: FxHashSet<Value>,
    exposed: &mut FxHashSet<Value>,
) -> FxHashSet<Value> {
    let meet = |sets: &mut dyn Iterator<Item = FxHashSet<Value>>| sets.reduce(|a, b| &a & &b);
    let flow = Dominators::new(function, region);
    let (mut leaving, mut at_yields): (Vec<FxHashSet<Value>>, Vec<_>) = Default::default();
    for (&block, predecessors) in flow.order.iter().zip(&flow.predecessors) {
        let mut assigned =
            meet(&mut predecessors.iter().filter_map(|&from| leaving.get(from).cloned()))
                .unwrap_or_else(|| before.clone());
        let mut at_first_exit = None;
        for &op in &function[block].ops {
            let data = &function[op];
            if at_first_exit.is_none()
                && data.regions.iter().any(|&inner| function.has_side_exit(inner))
            {
                at_first_exit = Some(assigned.clone());
            }
            for touch in touches(function, op) {
                exposed.extend(
                    (touch.reads && !assigned.contains(&touch.storage)).then_some(touch.storage),
                );
                assigned.extend((touch.writes && !touch.reads).then_some(touch.storage));
            }
            let after = meet(
                &mut data
                    .regions
                    .iter()
                    .map(|&inner| find_exposed(function, inner, assigned.clone(), exposed)),
            );
            match (&data.kind, after) {
                (OpKind::Structured(Structured::If), Some(after)) => assigned = after,
                (OpKind::Structured(Structured::Yield), _) => at_yields.push(assigned.clone()),
                _ => {}
            }
        }
        leaving.push(at_first_exit.unwrap_or(assigned));
    }
    meet(&mut at_yields.into_iter()).unwrap_or(before)
}

/// The one operation by which the scalar is updated, if it is used in no other way.
pub fn recognise_reduction(
    function: &Function,
    ops: &[Op],
    scalar: Value,
    ty: Type,
) -> Option<Combiner> {
    let mut users: FxHashMap<Value, Vec<Op>> = FxHashMap::default();
    for &op in ops {
        function[op].uses().for_each(|value| users.entry(value).or_default().push(op));
    }
    let uses_scalar = |op: Op| touches(function, op).iter().any(|touch| touch.storage == scalar);
    let (mut combiners, mut stores, mut updates) = (Vec::new(), 0, FxHashSet::default());
    for op in ops.iter().copied().filter(|&op| uses_scalar(op)) {
        let mut value = match function[op].kind {
            OpKind::Low(Low::Store(_)) => {
                stores += 1;
                continue;
            }
            OpKind::Low(Low::Load(_)) if function[function[op].results[0]].ty == ty => {
                function[op].results[0]
            }
            _ => return None,
        };
        // The loaded value must flow through nothing but that operation, and back.
        loop {
            let &[user] = &users.get(&value)?[..] else { return None };
            combiners.push(match function[user].kind {
                OpKind::Low(Low::Store(_)) if uses_scalar(user) && updates.insert(user) => break,
                OpKind::Low(Low::Binary(Binary::Add)) => Combiner::Add,
                OpKind::Low(Low::Binary(Binary::Sub)) if function[user].operands[0] == value => {
                    Combiner::Add
                }
                OpKind::Low(Low::Binary(Binary::Mul)) => Combiner::Mul,
                OpKind::Low(Low::Binary(Binary::Min)) => Combiner::Min,
                OpKind::Low(Low::Binary(Binary::Max)) => Combiner::Max,
                OpKind::Low(Low::Binary(Binary::And)) => Combiner::And,
                OpKind::Low(Low::Binary(Binary::Or)) => Combiner::Or,
                OpKind::Low(Low::Binary(Binary::Xor)) => Combiner::Xor,
                _ => return None,
            });
            value = function[user].results[0];
        }
    }
    combiners.dedup();
    (combiners.len() == 1 && stores == updates.len()).then(|| combiners[0])
}
