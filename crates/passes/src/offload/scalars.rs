//! The scalars of a compute region, and how a loop uses them.

use crate::touches::{exposed_in, scalar_type, storage, touches};
use ferrotran_ir::{Binary, Combiner, Function, Low, Offload, Op, OpKind, Region, Type, Value};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// The region's scalars that these ops write.
pub fn written(function: &Function, ops: &[Op]) -> IndexSet<Value> {
    let all = ops.iter().flat_map(|&op| touches(function, op));
    all.filter(|touch| touch.writes && scalar_type(function, touch.storage).is_some())
        .map(|touch| touch.storage)
        .collect()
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
    let mut scalars = LoopScalars { merges: IndexMap::new(), carried: None };
    for scalar in written(function, &ops) {
        let mut combiner =
            declared_reduction(function, &function[function.entry(body)].ops, scalar);
        if combiner.is_none() && exposed.contains(&scalar) {
            combiner = declared_reduction(function, &ops, scalar).or_else(|| {
                recognise_reduction(function, &ops, scalar, scalar_type(function, scalar)?)
            });
            scalars.carried = scalars.carried.or(combiner.is_none().then_some(scalar));
        }
        scalars.merges.insert(scalar, combiner.map_or(Merge::Last, Merge::Combine));
    }
    scalars
}

/// The operation of a reduction into the scalar that one of these ops declares.
pub fn declared_reduction(function: &Function, ops: &[Op], scalar: Value) -> Option<Combiner> {
    ops.iter().find_map(|&op| match function[op].kind {
        OpKind::Offload(Offload::Reduce(combiner))
            if storage(function, function[op].operands[0]) == scalar =>
        {
            Some(combiner)
        }
        _ => None,
    })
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
