//! Whether an array assignment may store into what it has yet to read.

use crate::analysis::equality::are_alike_if;
use crate::analysis::origin::Origin;
use ferrotran_ir::{
    Array, Descriptor, Dimension, Function, Low, OpData, OpKind, OpView, Owner, Selection, Space,
    Structured, Type, Value,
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
fn same_value(function: &Function, first: Value, second: Value) -> bool {
    are_alike_if(function, first, second, MAX_DEPTH, &|first, second| {
        first.location.statement != 0 && first.location.statement == second.location.statement
    })
}

/// The storage that an assignment writes.
pub struct Written<'first> {
    function: &'first Function,
    target: Value,
    origin: Origin,
    /// Assigning an element frees what it owns.
    frees: bool,
}

impl<'first> Written<'first> {
    pub fn new(function: &'first Function, target: Value, frees: bool) -> Written<'first> {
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
                op.operands().any(|piece| self.may_change(piece))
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

    /// The arrays that the source reads and that must be apart from the target for it to be
    /// undisturbed, if that is enough and only the program can tell.
    pub fn arrays_to_test(&self, source: Value) -> Option<Vec<Value>> {
        let function = self.function;
        let mut arrays = match function.producer(source) {
            Some(elemental) if elemental.kind == Array::Elemental.into() => {
                let defined = function.defined_in(elemental.body());
                let array_of = |read: Option<Value>| {
                    let OpView::Element { view, subscripts } = function.source(read?) else {
                        return None;
                    };
                    // Any other array may be of assumed size.
                    let is_conformable = *subscripts == **function.parameters(elemental.body());
                    (is_conformable && !defined.contains(&view)).then_some(view)
                };
                self.disturbed_reads(elemental, true).map(array_of).collect::<Option<_>>()?
            }
            _ if matches!(function[source].ty, Type::View(1..)) => vec![source],
            _ => return None,
        };
        arrays.dedup();
        // Two sections of one array are likely to overlap.
        let (whole, _) = section(function, self.target);
        let is_another = |&array: &Value| !same_value(function, whole, section(function, array).0);
        arrays.iter().all(is_another).then_some(arrays)
    }

    fn disturbs_region(&self, elemental: &OpData, reads_yielded: bool) -> bool {
        self.disturbed_reads(elemental, reads_yielded).next().is_some()
    }

    /// The address of each, or `None` where more than one element may be read.
    fn disturbed_reads(
        &self,
        elemental: &OpData,
        reads_yielded: bool,
    ) -> impl Iterator<Item = Option<Value>> {
        let function = self.function;
        let region = elemental.body();
        let is_disturbed = move |op: &&OpData| match &op.kind {
            OpKind::Low(Low::Call(call)) if !call.isolated && self.origin.is_exposed() => true,
            kind if kind.manages(Space::Heap) && self.origin.is_exposed() => true,
            OpKind::Low(Low::Compare(_) | Low::Select)
            | OpKind::Descriptor(Descriptor::Field(_)) => false,
            OpKind::Structured(Structured::Yield) if !reads_yielded => false,
            _ if op.base().is_some() => false,
            _ => op.uses().any(|used| {
                matches!(function[used].ty, Type::Ptr | Type::View(_))
                    && self.may_change(used)
                    && !self.is_safe_read(used, function.parameters(region))
            }),
        };
        let ops = function.walk(region).into_iter().map(|op| &function[op]);
        ops.filter(is_disturbed).map(|op| match op.view() {
            OpView::Load { address, .. } => Some(address),
            _ => None,
        })
    }

    /// The address lies in the element being computed, or in none that is written.
    fn is_safe_read(&self, mut address: Value, subscripts: &[Value]) -> bool {
        loop {
            address = match self.function.source(address) {
                OpView::Element { view, subscripts: own } => {
                    let relation = self.relation(view);
                    return relation == Relation::Disjoint
                        || relation == Relation::Aligned && own == subscripts;
                }
                OpView::Offset { base, .. } | OpView::MakeView { base, dimensions: [], .. } => base,
                OpView::Field { view, .. } => view,
                _ => return false,
            }
        }
    }

    fn relation(&self, view: Value) -> Relation {
        let function = self.function;
        let (written, written_part) = section(function, self.target);
        let (read, read_part) = section(function, view);
        match whole_relation(function, written, read) {
            Relation::Aligned if self.frees && !same_value(function, written, read) => {
                return Relation::Unknown;
            }
            Relation::Aligned => {}
            other => return if self.frees { Relation::Unknown } else { other },
        }
        let mut relation = Relation::Aligned;
        for axis in 0..function[written].ty.rank().unwrap_or(0) {
            match axis_relation(
                function,
                written_part.get(axis).copied(),
                read_part.get(axis).copied(),
            ) {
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
    while let OpView::Part { view: whole, .. } | OpView::Rebound { view: whole, .. } =
        function.source(view)
    {
        view = whole;
    }
    view
}

/// The array that a view is a section of, and the selections; none if it is the whole.
fn section(function: &Function, view: Value) -> (Value, Vec<Selection>) {
    let view = stripped(function, view);
    match function.source(view) {
        OpView::Slice { view: whole, axes, selections } => {
            (stripped(function, whole), Selection::decode(axes, selections))
        }
        _ => (view, Vec::new()),
    }
}

fn whole_relation(function: &Function, first: Value, second: Value) -> Relation {
    if matches!(function[first].ty, Type::View(_)) && same_value(function, first, second) {
        return Relation::Aligned;
    }
    match (function.source(first), function.source(second)) {
        // Two allocations are one and the same, or apart.
        (OpView::LoadView { stored, .. }, OpView::LoadView { stored: other, .. })
            if matches!(stored.owner, Owner::Allocatable(_))
                && stored == other
                && function[first].ty == function[second].ty =>
        {
            Relation::Aligned
        }
        _ => match (Component::of(function, first), Component::of(function, second)) {
            (Some(first), Some(second)) => first.relation(function, &second),
            _ => Relation::Unknown,
        },
    }
}

/// An array that is made at some offset in a structure.
struct Component<'first> {
    structure: Value,
    offset: i128,
    element_size: Value,
    dimensions: &'first [Value],
}

impl<'first> Component<'first> {
    fn of(function: &'first Function, view: Value) -> Option<Component<'first>> {
        let OpView::MakeView { base, element_size, dimensions } = function.source(view) else {
            return None;
        };
        let (structure, offset) = function.last_offset(base).unwrap_or((base, 0));
        Some(Component { structure, offset, element_size, dimensions })
    }

    fn relation(&self, function: &Function, other: &Component) -> Relation {
        let in_one_array = match (function.source(self.structure), function.source(other.structure))
        {
            (OpView::Element { view: own, .. }, OpView::Element { view: others, .. }) => {
                same_value(function, own, others)
            }
            _ => false,
        };
        if !in_one_array && !same_value(function, self.structure, other.structure) {
            return Relation::Unknown;
        }
        let have_one_layout =
            (self.element_size, self.dimensions) == (other.element_size, other.dimensions);
        if self.offset == other.offset && have_one_layout {
            Relation::Aligned
        } else if self.ends_by(function, other.offset) || other.ends_by(function, self.offset) {
            Relation::Disjoint
        } else {
            Relation::Unknown
        }
    }

    /// It is dense, so its last dimension gives its size.
    fn ends_by(&self, function: &Function, offset: i128) -> bool {
        let Some(last) = Dimension::decode(self.dimensions).pop() else { return false };
        match (function.as_constant(last.extent), function.as_constant(last.stride)) {
            (Some(extent), Some(stride @ 1..)) => self.offset + extent * stride <= offset,
            _ => false,
        }
    }
}

/// `None` takes the whole dimension.
fn axis_relation(
    function: &Function,
    first: Option<Selection>,
    second: Option<Selection>,
) -> Relation {
    let known = |value: Value| function.as_constant(value);
    let interval = |selection: Selection| match selection {
        Selection::At(at) => known(at).map(|at| at..=at),
        Selection::Range(range) => {
            let start = known(range.start)?;
            let distance = (known(range.count)? - 1) * known(range.step)?;
            Some(start + distance.min(0)..=start + distance.max(0))
        }
    };
    if let (Some(first), Some(second)) = (first.and_then(interval), second.and_then(interval))
        && (first.end() < second.start() || second.end() < first.start())
    {
        return Relation::Disjoint;
    }
    let aligned = match (first, second) {
        (None, None) | (Some(Selection::At(_)), Some(Selection::At(_))) => true,
        (Some(Selection::Range(first)), Some(Selection::Range(second))) => {
            same_value(function, first.start, second.start)
                && same_value(function, first.step, second.step)
        }
        (Some(Selection::Range(range)), None) | (None, Some(Selection::Range(range))) => {
            (known(range.start), known(range.step)) == (Some(0), Some(1))
        }
        _ => false,
    };
    if aligned { Relation::Aligned } else { Relation::Unknown }
}
