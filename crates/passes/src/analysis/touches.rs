//! The storage that ops read and write.

use ferrotran_abi::offload::MapFlags;
use ferrotran_ir::{
    Copying, Dominators, Function, Low, Offload, Op, OpData, OpKind, OpView, PrivateOp, Region,
    Role, Structured, Type, Value,
};
use rustc_hash::FxHashSet;

/// The address is that of the storage itself, or null in its place.
pub fn is_whole(function: &Function, mut address: Value, storage: Value) -> bool {
    while address != storage {
        address = match function.source(address) {
            OpView::Select { if_true, .. } => if_true,
            OpView::Declare { storage, .. } => storage,
            _ => return false,
        }
    }
    true
}

/// The type of a scalar of a compute region, or of a loop's copy of one.
pub fn scalar_type(function: &Function, address: Value) -> Option<Type> {
    match &function.producer(address)?.kind {
        OpKind::Offload(Offload::Scalar(ty)) => Some(*ty),
        OpKind::Offload(Offload::SharedScalar(scalar)) => Some(scalar.ty),
        OpKind::Offload(Offload::Private(private)) => match PrivateOp::behind(function, address) {
            Some(_) => private.is_scalar.then_some(private.element),
            // The op's other result: the number of the iteration that last assigned the copy.
            None => Some(Type::I64),
        },
        _ => None,
    }
}

/// It is gone when the function or the compute region ends.
pub fn is_stack_storage(function: &Function, address: Value) -> bool {
    let is_own_scalar = |op: &OpData| matches!(op.kind, OpKind::Offload(Offload::Scalar(_)));
    function.is_alloca(address) || function.producer(address).is_some_and(is_own_scalar)
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub storage: Value,
    pub address: Value,
    pub role: Role,
    pub reads: bool,
    pub writes: bool,
}

/// The memory that an op itself may read and write. An address that escapes counts as both.
pub fn touches(function: &Function, op: Op) -> Vec<Touch> {
    let op = &function[op];
    if op.base().is_some() || matches!(op.kind, OpKind::Low(Low::Select | Low::Compare(_))) {
        return Vec::new();
    }
    let touch = |(address, role): (Value, Role)| {
        let storage = function.storage(address);
        let (reads, writes) = match (&op.kind, role) {
            (OpKind::Low(Low::Load(_)), _) | (_, Role::Source) => (true, false),
            (OpKind::Low(Low::Store(_)), Role::Address) => {
                // Storing part of a scalar keeps the rest.
                let stored = op.moved_value().map(|value| function[value].ty);
                (scalar_type(function, storage).is_some_and(|whole| Some(whole) != stored), true)
            }
            (OpKind::Low(Low::Call(call)), _) if call.pure && !op.results.is_empty() => {
                (true, false)
            }
            (OpKind::Offload(Offload::Private(private)), _) => match private.copying {
                Copying::Undefined => (false, false),
                Copying::First => (true, false),
                Copying::Last => (false, true),
                Copying::FirstAndLast | Copying::Reduction(_) => (true, true),
            },
            (OpKind::Offload(Offload::SharedScalar(scalar)), _) => {
                let flags = scalar.unmapped.first().map_or(MapFlags::empty(), |item| item.flags);
                (flags.contains(MapFlags::TO), false)
            }
            (OpKind::Offload(Offload::Cache), _) => (true, false),
            _ => (true, true),
        };
        Touch { storage, address, role, reads, writes }
    };
    op.roles()
        .filter(|&(value, _)| matches!(function[value].ty, Type::Ptr | Type::View(_)))
        .map(touch)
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
        let own = touches(function, op).into_iter().filter(|touch| touch.reads);
        reads.extend(own.map(|touch| (op, touch.storage)));
        for &inner in &function[op].regions {
            if is_kernel(op) {
                reads.extend(exposed_in(function, inner).into_iter().map(|storage| (op, storage)));
            } else {
                reads.extend(lasting_reads(function, inner, is_kernel));
            }
        }
    }
    reads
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
    let flow = Dominators::new(function, region);
    // What has surely been written when each block is left, and at each end of the region.
    let mut leaving: Vec<FxHashSet<Value>> = Vec::new();
    let mut at_yields = Vec::new();
    for (&block, predecessors) in flow.order.iter().zip(&flow.predecessors) {
        let mut assigned =
            intersection(predecessors.iter().filter_map(|&from| leaving.get(from).cloned()))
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
                if touch.reads && !assigned.contains(&touch.storage) {
                    exposed.insert(touch.storage);
                } else if touch.writes && !touch.reads {
                    assigned.insert(touch.storage);
                }
            }
            let taken = match data.view() {
                OpView::If { condition } if function.as_constant(condition) == Some(1) => {
                    &data.regions[..1]
                }
                _ => &data.regions[..],
            };
            let after = intersection(
                taken.iter().map(|&inner| find_exposed(function, inner, assigned.clone(), exposed)),
            );
            match (&data.kind, after) {
                (OpKind::Structured(Structured::If), Some(after)) => assigned = after,
                (OpKind::Structured(Structured::Yield), _) => at_yields.push(assigned.clone()),
                _ => {}
            }
        }
        leaving.push(at_first_exit.unwrap_or(assigned));
    }
    intersection(at_yields.into_iter()).unwrap_or(before)
}

/// `None` if there are no sets.
fn intersection(sets: impl Iterator<Item = FxHashSet<Value>>) -> Option<FxHashSet<Value>> {
    sets.reduce(|common, next| &common & &next)
}
