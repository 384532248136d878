//! The scalars that a parallel loop assigns, though no clause gives its threads copies of them.
//!
//! By the standards they are shared, and a program is right only if no iteration uses what another
//! assigns, short of atomic operations and locks. For such a program it comes to the same if each
//! thread has a copy, and the last iteration to assign one decides the value after the loop. That
//! keeps them in registers, and it is what the many programs with unlisted work variables rely on.

use super::callees::{Callees, Usage};
use super::liveness::Live;
use crate::analysis::nest::Nest;
use crate::analysis::touches::{exposed_in, scalar_type, touches};
use ferrotran_ir::{
    Binary, Build, Builder, Combiner, Copying, Float, Function, Low, Memory, Offload, Op, OpKind,
    OpView, OpenMp, Predicate, Private, PrivateOp, Region, Rewrite, Role, Space, Type, Value,
    rewrite,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// The region's scalars that these ops write.
pub fn written(function: &Function, ops: &[Op]) -> IndexSet<Value> {
    let all = ops.iter().flat_map(|&op| touches(function, op));
    all.filter(|touch| touch.writes && scalar_type(function, touch.storage).is_some())
        .map(|touch| touch.storage)
        .collect()
}

/// The ops of a loop's iterations. Its own private ops act before and after those.
pub fn iteration_ops(function: &Function, body: Region) -> Vec<Op> {
    let own: FxHashSet<Op> =
        PrivateOp::all_of(function, body).iter().map(|private| private.op).collect();
    let mut ops = function.walk(body);
    ops.retain(|op| !own.contains(op));
    ops
}

/// How a loop uses a scalar from outside it that it may assign.
#[derive(Clone, Copy)]
pub struct Assigned {
    pub ty: Type,
    pub usage: Usage,
    /// An iteration may read it before assigning it.
    pub is_exposed: bool,
    /// It is only ever updated by this operation.
    pub combiner: Option<Combiner>,
    /// The loop itself loads or stores it, and does not just pass it on.
    pub is_used_directly: bool,
}

impl Assigned {
    /// An iteration may read what another left in it.
    pub fn is_carried(&self) -> bool {
        self.is_exposed && self.combiner.is_none()
    }
}

/// `type_of` says which storage is a scalar.
pub fn assigned_in(
    function: &Function,
    body: Region,
    callees: &Callees,
    type_of: &dyn Fn(Value) -> Option<Type>,
) -> IndexMap<Value, Assigned> {
    let ops = iteration_ops(function, body);
    let (usages, defined) = (callees.usages(function, &ops), function.defined_in(body));
    let exposed = exposed_in(function, body);
    let (mut touched, mut direct) = (IndexSet::new(), FxHashSet::default());
    for &op in &ops {
        for touch in touches(function, op) {
            touched.insert(touch.storage);
            if matches!(function[op].kind, OpKind::Low(Low::Load(_) | Low::Store(_)))
                && touch.role == Role::Address
            {
                direct.insert(touch.storage);
            }
        }
    }
    let own_copies: FxHashSet<Value> =
        PrivateOp::all_of(function, body).iter().map(|it| it.copy).collect();
    let mut users: Option<FxHashMap<Value, Vec<Op>>> = None;
    let mut assigned = IndexMap::new();
    for scalar in touched {
        let is_outer = !defined.contains(&scalar) && !own_copies.contains(&scalar);
        let Some(ty) = type_of(scalar).filter(|_| is_outer && usages[&scalar].writes) else {
            continue;
        };
        let mut usage = usages[&scalar];
        usage.must_be_shared |= (1..ty.size()).contains(&usage.widest_store);
        let is_exposed = exposed.contains(&scalar);
        let combiner = match is_exposed {
            true => {
                let users = users.get_or_insert_with(|| users_among(function, &ops));
                recognise_reduction(function, &ops, users, scalar, ty)
            }
            false => None,
        };
        let is_used_directly = direct.contains(&scalar);
        assigned.insert(scalar, Assigned { ty, usage, is_exposed, combiner, is_used_directly });
    }
    assigned
}

fn users_among(function: &Function, ops: &[Op]) -> FxHashMap<Value, Vec<Op>> {
    let mut users: FxHashMap<Value, Vec<Op>> = FxHashMap::default();
    for &op in ops {
        function[op].uses().for_each(|value| users.entry(value).or_default().push(op));
    }
    users
}

/// The one operation by which the scalar is updated, if it is used in no other way.
fn recognise_reduction(
    function: &Function,
    ops: &[Op],
    users: &FxHashMap<Value, Vec<Op>>,
    scalar: Value,
    ty: Type,
) -> Option<Combiner> {
    let uses_scalar = |op: Op| touches(function, op).iter().any(|touch| touch.storage == scalar);
    let (mut combiners, mut stores, mut updates) = (Vec::new(), 0, FxHashSet::default());
    for op in ops.iter().copied().filter(|&op| uses_scalar(op)) {
        let mut value = match function[op].kind {
            OpKind::Offload(Offload::Private(Private {
                copying: Copying::Reduction(combiner),
                ..
            })) => {
                combiners.push(combiner);
                continue;
            }
            OpKind::Low(Low::Store(_)) => {
                stores += 1;
                continue;
            }
            OpKind::Low(Low::Load(_)) if function[function[op].result()].ty == ty => {
                function[op].result()
            }
            _ => return None,
        };
        // The loaded value must flow through nothing but that operation, and back.
        loop {
            let &[user] = &users.get(&value)?[..] else { return None };
            if matches!(function[user].kind, OpKind::Low(Low::Store(_)))
                && uses_scalar(user)
                && updates.insert(user)
            {
                break;
            }
            combiners.push(combiner_of(function, user, value)?);
            value = function[user].result();
        }
    }
    combiners.dedup();
    (combiners.len() == 1 && stores == updates.len()).then(|| combiners[0])
}

/// The reduction of which an op is a step, if it takes the value so far from `total`.
pub fn combiner_of(function: &Function, op: Op, total: Value) -> Option<Combiner> {
    let OpView::Binary { operation, left, .. } = function[op].view() else { return None };
    Some(match operation {
        Binary::Add => Combiner::Add,
        Binary::Sub if left == total => Combiner::Add,
        Binary::Mul => Combiner::Mul,
        Binary::Min => Combiner::Min,
        Binary::Max => Combiner::Max,
        Binary::And => Combiner::And,
        Binary::Or => Combiner::Or,
        Binary::Xor => Combiner::Xor,
        _ => return None,
    })
}

/// The stack storage that could hold a scalar, and that no pointer leads to from outside the op.
pub fn stack_scalars(function: &Function, op: Op) -> FxHashMap<Value, Type> {
    let inside: FxHashSet<Op> = function.with_inner(op).into_iter().collect();
    let (mut types, mut escaped) = (FxHashMap::default(), FxHashSet::default());
    for user in function.walk(function.body) {
        let data = &function[user];
        for touch in touches(function, user) {
            let Some(OpKind::Low(Low::Alloca(slot))) =
                function.producer(touch.storage).map(|op| &op.kind)
            else {
                continue;
            };
            let moved = match (&data.kind, touch.role) {
                (_, Role::Address) if let Some(moved) = data.moved_value() => {
                    Some(function[moved].ty)
                }
                (OpKind::Low(Low::Call(_) | Low::Copy(_) | Low::Fill) | OpKind::Offload(_), _) => {
                    None
                }
                _ if data.kind.manages(Space::Heap) || inside.contains(&user) => None,
                _ => {
                    escaped.insert(touch.storage);
                    None
                }
            };
            if let Some(ty) = moved.filter(|ty| ty.size() == slot.size) {
                types.insert(touch.storage, ty);
            } else if slot.size <= 16 && slot.size.is_power_of_two() {
                let bits = Type::integer(slot.size).filter(|_| slot.size <= 8);
                types.entry(touch.storage).or_insert(bits.unwrap_or(Type::Complex(Float::F64)));
            }
        }
    }
    types.retain(|storage, _| !escaped.contains(storage));
    types
}

/// What decides whether a scalar's value is needed after a loop.
pub struct Surroundings<'a> {
    pub callees: &'a Callees<'a>,
    /// Nothing outside it reads the scalars, but for the shared ones and copies that have results.
    pub within: Region,
    pub type_of: &'a dyn Fn(&Function, Value) -> Option<Type>,
}

impl Surroundings<'_> {
    pub fn assigned(&self, function: &Function, op: Op) -> IndexMap<Value, Assigned> {
        assigned_in(function, function[op].body(), self.callees, &|it| (self.type_of)(function, it))
    }

    pub fn live_after(
        &self,
        function: &Function,
        op: Op,
        scalars: &IndexMap<Value, Assigned>,
    ) -> Live {
        if scalars.is_empty() {
            return Live::default();
        }
        let mut live = Live::after(function, self.within, op);
        for &scalar in scalars.keys() {
            let outlives = function.producer(scalar).is_some_and(|source| match &source.kind {
                OpKind::Offload(Offload::SharedScalar(_)) => true,
                // It lasts from one iteration of its own loop to the next, and perhaps beyond.
                OpKind::Offload(Offload::Private(_)) => true,
                _ => false,
            });
            if outlives {
                live.anywhere.insert(scalar);
                live.elsewhere.insert(scalar);
            }
        }
        live
    }

    /// Gives the threads of a loop their own copies of the scalars that need not be shared.
    pub fn privatise(&self, function: &mut Function, op: Op) {
        let scalars = self.assigned(function, op);
        let live = self.live_after(function, op, &scalars);
        let Some(nest) = Nest::of(function, op) else { return };
        let mut b = Builder::new(std::mem::take(function));
        b.location = b.function[op].location;
        let (mut copies, mut stamped) = (FxHashMap::default(), FxHashMap::default());
        let mut new_ops = Vec::new();
        for (&scalar, assigned) in &scalars {
            let Usage { must_be_shared, is_unknown, .. } = assigned.usage;
            // A callee that is not at hand may update it atomically.
            let may_be_shared =
                is_unknown && !assigned.is_used_directly && live.elsewhere.contains(&scalar);
            // What each iteration first assigns is shared only among the threads inside it.
            let starts_afresh = !assigned.is_exposed
                && assigned.usage.widest_store >= assigned.ty.size()
                && !live.anywhere.contains(&scalar);
            let copying = match assigned.combiner {
                _ if must_be_shared && !starts_afresh || may_be_shared => continue,
                Some(combiner) if live.anywhere.contains(&scalar) => Copying::Reduction(combiner),
                _ if live.anywhere.contains(&scalar) && assigned.is_exposed => {
                    Copying::FirstAndLast
                }
                _ if live.anywhere.contains(&scalar) => Copying::Last,
                _ if assigned.is_exposed => Copying::First,
                _ => Copying::Undefined,
            };
            let bytes = b.bytes(assigned.ty.size());
            let private = PrivateOp::new(
                &mut b,
                Private { copying, element: assigned.ty, is_scalar: true },
                scalar,
                bytes,
            );
            new_ops.push(private.op);
            copies.insert(scalar, private.copy);
            if copying.is_last() {
                stamped.insert(private.copy, private);
            }
        }
        let ops = iteration_ops(&b.function, nest.body);
        b.function.substitute(&ops, &copies);
        let number = (!stamped.is_empty()).then(|| {
            let (counting, number) = b.detached(|b| nest.iteration_number(b));
            new_ops.extend(counting);
            number
        });
        *function = b.function;
        let entry = function.entry(nest.body);
        function[entry].ops.splice(..0, new_ops);
        if let Some(number) = number {
            self.stamp_assignments(function, &ops, &stamped, number);
        }
    }

    /// Makes each op that assigns one of the copies note the number of its iteration.
    fn stamp_assignments(
        &self,
        function: &mut Function,
        ops: &[Op],
        stamped: &FxHashMap<Value, PrivateOp>,
        number: Value,
    ) {
        let assigned = |function: &Function, op: Op| -> Vec<PrivateOp> {
            let written =
                self.callees.touches(function, op).into_iter().filter(|touch| touch.writes);
            written.filter_map(|touch| stamped.get(&touch.storage).copied()).collect()
        };
        let mut assignments: FxHashMap<Op, Vec<PrivateOp>> = FxHashMap::default();
        for &op in ops {
            // An inner loop's reduction ends after that loop, and is stamped before it.
            let writer = match PrivateOp::of(function, op) {
                Some(_) => ops.iter().copied().find(|&outer| {
                    function[outer]
                        .regions
                        .first()
                        .is_some_and(|&body| function[function.entry(body)].ops.contains(&op))
                }),
                None => Some(op),
            };
            let copies = assigned(function, op);
            if let Some(writer) = writer.filter(|_| !copies.is_empty()) {
                assignments.entry(writer).or_default().extend(copies);
            }
        }
        rewrite(function, |b, op| {
            let Some(copies) = assignments.get(&op) else { return Rewrite::Keep };
            if !matches!(b.function[op].kind, OpKind::Low(Low::Call(_))) {
                copies.iter().for_each(|private| b.store(private.stamp, number));
                return Rewrite::Keep;
            }
            // Whether a callee has assigned it shows in its value, if it had one.
            let before: Vec<Vec<Value>> =
                copies.iter().map(|private| bits_of(b, private)).collect();
            b.function[b.block].ops.push(op);
            for (private, before) in copies.iter().zip(before) {
                let mut has_changed = b.bool(before.is_empty());
                for (after, before) in bits_of(b, private).into_iter().zip(before) {
                    let differs = b.compare(Predicate::NotEqual, before, after);
                    has_changed = b.or(has_changed, differs);
                }
                b.when(has_changed, |b| b.store(private.stamp, number));
            }
            Rewrite::Replace(b.function[op].results.clone())
        });
    }

    /// Gives each thread of an OpenMP parallel region its own copy of the work scalars that the
    /// program forgot to list. Threads that never meet cannot be using them to tell each other things.
    pub fn privatise_in_team(
        &self,
        function: &mut Function,
        op: Op,
        may_meet: &dyn Fn(&Function, Op) -> bool,
    ) {
        let body = function[op].body();
        let ops = function.walk(body);
        let synchronises = |&inner: &Op| {
            may_meet(function, inner)
                || matches!(
                    function[inner].kind,
                    OpKind::OpenMp(OpenMp::Barrier | OpenMp::Ordered | OpenMp::Wait)
                        | OpKind::Low(Low::Fence(_))
                )
        };
        if ops.iter().any(synchronises) {
            return;
        }
        let mut scalars = self.assigned(function, op);
        let live = self.live_after(function, op, &scalars);
        scalars.retain(|scalar, assigned| {
            !assigned.usage.must_be_shared
                && assigned.is_used_directly
                && !live.elsewhere.contains(scalar)
        });
        let mut b = Builder::new(std::mem::take(function));
        b.location = b.function[op].location;
        let (new_ops, copies) = b.detached(|b| {
            let copy_of = |(&scalar, assigned): (&Value, &Assigned)| {
                let value = b.load(scalar, assigned.ty);
                (scalar, b.spill(value))
            };
            scalars.iter().map(copy_of).collect::<FxHashMap<Value, Value>>()
        });
        *function = b.function;
        function.substitute(&ops, &copies);
        let entry = function.entry(body);
        function[entry].ops.splice(..0, new_ops);
    }
}

/// The value of a copy as integers; none if it may have no value yet.
fn bits_of(b: &mut Builder, private: &PrivateOp) -> Vec<Value> {
    if private.copying != Copying::FirstAndLast {
        return Vec::new();
    }
    let value = b.load(private.copy, private.element);
    let parts = match private.element {
        Type::Complex(_) => <[Value; 2]>::from(b.parts(value)).into(),
        _ => vec![value],
    };
    let as_integer = |part: Value| match Type::integer(b.ty(part).size()) {
        Some(integer) => b.bitcast(part, integer),
        None => part,
    };
    parts.into_iter().map(as_integer).collect()
}

/// The storage behind an address is the copy of an inner or outer loop.
pub fn is_private_storage(function: &Function, address: Value) -> bool {
    function.producer(function.storage(address)).is_some_and(|source| {
        matches!(
            source.kind,
            OpKind::Low(Low::Alloca(_))
                | OpKind::Memory(Memory::TEMPORARY)
                | OpKind::Offload(Offload::Private(_) | Offload::Scalar(_))
        )
    })
}

/// The storage is one of the region's own scalars, and no shared one.
pub fn is_own_scalar(function: &Function, storage: Value) -> bool {
    function
        .producer(storage)
        .is_some_and(|source| matches!(source.kind, OpKind::Offload(Offload::Scalar(_))))
}
