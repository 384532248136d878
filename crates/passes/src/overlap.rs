//! Whether an array assignment may store into what it has yet to read.

use crate::origin::{Origin, derives_address};
use ferrotran_ir::{
    Array, Descriptor, Effect, Function, Low, OpData, OpKind, Selection, Structured, Type, Value,
};

/// Comparing deeper expressions than this is not worth the time.
const MAX_DEPTH: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Disjoint,
    /// Elements can coincide only at equal subscripts.
    Aligned,
    Unknown,
}

/// Both are computed alike, from memory that one statement reads. Fortran forbids a statement's
/// functions to change what the rest of it uses.
fn same_value(function: &Function, a: Value, b: Value) -> bool {
    alike(function, a, b, MAX_DEPTH, &|a, b| {
        a.location.statement != 0 && a.location.statement == b.location.statement
    })
}

/// Both are computed alike; `same_memory` says whether two reads see the same contents.
pub fn alike(
    function: &Function,
    a: Value,
    b: Value,
    depth: u32,
    same_memory: &dyn Fn(&OpData, &OpData) -> bool,
) -> bool {
    if a == b {
        return true;
    }
    let (Some(x), Some(y), 1..) = (function.producer(a), function.producer(b), depth) else {
        return false;
    };
    let repeatable = match x.kind {
        OpKind::Low(Low::Load(_)) | OpKind::Descriptor(Descriptor::Load(_)) => same_memory(x, y),
        _ => x.kind.effect() == Effect::None && x.regions.is_empty(),
    };
    repeatable
        && x.kind == y.kind
        && function[a].ty == function[b].ty
        && x.operands.len() == y.operands.len()
        && x.operands
            .iter()
            .zip(&y.operands)
            .all(|(&a, &b)| alike(function, a, b, depth - 1, same_memory))
}

/// The storage that an assignment writes.
pub struct Written<'a> {
    function: &'a Function,
    target: Value,
    origin: Origin,
    /// Assigning an element frees what it owns.
    frees: bool,
}

impl<'a> Written<'a> {
    pub fn new(function: &'a Function, target: Value, frees: bool) -> Written<'a> {
        Written { function, target, origin: Origin::of(function, target), frees }
    }

    fn may_change(&self, address: Value) -> bool {
        let origin = Origin::of(self.function, address);
        if self.frees { self.origin.may_be_related(origin) } else { self.origin.may_alias(origin) }
    }

    /// Storing one element may change what the source gives for another.
    pub fn disturbs(&self, source: Value) -> bool {
        match (self.function[source].ty, self.function.producer(source)) {
            (_, Some(op)) if op.kind == Array::Concatenate.into() => {
                op.operands.iter().any(|&piece| self.may_change(piece))
            }
            (_, Some(op)) if op.kind == Array::Elemental.into() => self.disturbs_region(op, true),
            (Type::View(0), _) => self.may_change(source),
            (Type::View(_), _) => {
                self.may_change(source) && self.relation(source) == Relation::Unknown
            }
            _ => false,
        }
    }

    /// The target has a vector subscript that the assignment may change.
    pub fn disturbs_itself(&self) -> bool {
        self.function
            .producer(self.target)
            .is_some_and(|op| op.kind == Array::Elemental.into() && self.disturbs_region(op, false))
    }

    fn disturbs_region(&self, elemental: &OpData, reads_yielded: bool) -> bool {
        let (function, region) = (self.function, elemental.regions[0]);
        function.walk(region).into_iter().any(|op| {
            let op = &function[op];
            match &op.kind {
                OpKind::Low(Low::Call(call)) if !call.isolated && self.origin.is_exposed() => true,
                OpKind::Low(Low::Compare(_) | Low::Select)
                | OpKind::Descriptor(Descriptor::Field(_)) => false,
                OpKind::Structured(Structured::Yield) if !reads_yielded => false,
                kind if derives_address(kind) => false,
                _ => op.uses().any(|used| {
                    matches!(function[used].ty, Type::Ptr | Type::View(_))
                        && self.may_change(used)
                        && !self.is_safe_read(used, function.parameters(region))
                }),
            }
        })
    }

    /// The address lies in the element being computed, or in none that is written.
    fn is_safe_read(&self, mut address: Value, subscripts: &[Value]) -> bool {
        while let Some(op) = self.function.producer(address) {
            match op.kind {
                OpKind::Descriptor(Descriptor::Element) => {
                    let relation = self.relation(op.operands[0]);
                    return relation == Relation::Disjoint
                        || relation == Relation::Aligned && op.operands[1..] == *subscripts;
                }
                OpKind::Low(Low::Offset) | OpKind::Descriptor(Descriptor::Field(_)) => {
                    address = op.operands[0]
                }
                OpKind::Descriptor(Descriptor::Make) if op.operands.len() == 2 => {
                    address = op.operands[0]
                }
                _ => break,
            }
        }
        false
    }

    fn relation(&self, view: Value) -> Relation {
        let function = self.function;
        let ((a, of_a), (b, of_b)) = (section(function, self.target), section(function, view));
        match whole_relation(function, a, b) {
            Relation::Aligned if self.frees && !same_value(function, a, b) => {
                return Relation::Unknown;
            }
            Relation::Aligned => {}
            other => return if self.frees { Relation::Unknown } else { other },
        }
        let mut relation = Relation::Aligned;
        for axis in 0..function[a].ty.rank().unwrap_or(0) {
            match axis_relation(function, of_a.get(axis).copied(), of_b.get(axis).copied()) {
                Relation::Disjoint => return Relation::Disjoint,
                Relation::Unknown => relation = Relation::Unknown,
                Relation::Aligned => {}
            }
        }
        relation
    }
}

/// Leaves out the steps that keep each element within its own place.
fn stripped(function: &Function, mut view: Value) -> Value {
    while let Some(OpData {
        kind: OpKind::Descriptor(Descriptor::Part | Descriptor::Rebound),
        operands,
        ..
    }) = function.producer(view)
    {
        view = operands[0];
    }
    view
}

/// The array that a view is a section of, and the selections; none if it is the whole.
fn section(function: &Function, view: Value) -> (Value, Vec<Selection>) {
    let view = stripped(function, view);
    match function.producer(view) {
        Some(OpData { kind: OpKind::Descriptor(Descriptor::Slice(axes)), operands, .. }) => {
            (stripped(function, operands[0]), Selection::decode(axes, &operands[1..]))
        }
        _ => (view, Vec::new()),
    }
}

fn whole_relation(function: &Function, a: Value, b: Value) -> Relation {
    if matches!(function[a].ty, Type::View(_)) && same_value(function, a, b) {
        return Relation::Aligned;
    }
    let (Some(x), Some(y)) = (function.producer(a), function.producer(b)) else {
        return Relation::Unknown;
    };
    match (&x.kind, &y.kind) {
        // Two allocations are one and the same, or apart.
        (OpKind::Descriptor(Descriptor::Load(p)), OpKind::Descriptor(Descriptor::Load(q)))
            if matches!(p.owner, ferrotran_ir::Owner::Allocatable(_))
                && p == q
                && function[a].ty == function[b].ty =>
        {
            Relation::Aligned
        }
        (OpKind::Descriptor(Descriptor::Make), OpKind::Descriptor(Descriptor::Make)) => {
            let ((p, at_p), (q, at_q)) =
                (member(function, x.operands[0]), member(function, y.operands[0]));
            let in_one_array = matches!((function.producer(p), function.producer(q)), (Some(p), Some(q))
                if p.kind == Descriptor::Element.into() && q.kind == p.kind && same_value(function, p.operands[0], q.operands[0]));
            let one_layout = x.operands[1..] == y.operands[1..];
            match in_one_array || same_value(function, p, q) {
                true if at_p == at_q && one_layout => Relation::Aligned,
                true if ends_by(function, x, at_q - at_p) || ends_by(function, y, at_p - at_q) => {
                    Relation::Disjoint
                }
                _ => Relation::Unknown,
            }
        }
        _ => Relation::Unknown,
    }
}

/// The structure and offset of a component.
fn member(function: &Function, address: Value) -> (Value, i128) {
    let offset = function.producer(address).filter(|op| op.kind == Low::Offset.into());
    offset
        .and_then(|op| Some((op.operands[0], function.as_constant(op.operands[1])?)))
        .unwrap_or((address, 0))
}

/// The dense array that the op makes is known to take no more than these bytes.
fn ends_by(function: &Function, make: &OpData, bytes: i128) -> bool {
    let [.., extent, stride] = make.operands[..] else { return false };
    matches!((function.as_constant(extent), function.as_constant(stride)), (Some(extent), Some(stride @ 1..)) if extent * stride <= bytes)
}

/// `None` takes the whole dimension.
fn axis_relation(function: &Function, a: Option<Selection>, b: Option<Selection>) -> Relation {
    let known = |value: Value| function.as_constant(value);
    let interval = |selection: Selection| match selection {
        Selection::At(at) => known(at).map(|at| (at, at)),
        Selection::Range(range) => {
            let (first, distance) =
                (known(range.start)?, (known(range.count)? - 1) * known(range.step)?);
            Some((first + distance.min(0), first + distance.max(0)))
        }
    };
    if let (Some(a), Some(b)) = (a.and_then(interval), b.and_then(interval))
        && (a.1 < b.0 || b.1 < a.0)
    {
        return Relation::Disjoint;
    }
    let aligned = match (a, b) {
        (None, None) | (Some(Selection::At(_)), Some(Selection::At(_))) => true,
        (Some(Selection::Range(a)), Some(Selection::Range(b))) => {
            same_value(function, a.start, b.start) && same_value(function, a.step, b.step)
        }
        (Some(Selection::Range(range)), None) | (None, Some(Selection::Range(range))) => {
            (known(range.start), known(range.step)) == (Some(0), Some(1))
        }
        _ => false,
    };
    if aligned { Relation::Aligned } else { Relation::Unknown }
}
