//! Ops with their operands by name. Outside this crate, nothing knows the order of an op's operands.

use crate::{
    Access, Allocation, Array, Assignment, Atomic, Axis, Binary, CallKind, Cancellable, Collective,
    Coordinate, Descriptor, Field, Gpu, Header, Low, Math, Memory, Offload, OpData, OpKind, OpenMp,
    Ordering, Placement, Predicate, Range, Region, Sharing, Slot, Stored, Structured, Target, Task,
    Transfer, Unary, Value, Values, Variable,
};

/// One op, for matching. The comments of [`OpKind`]'s families say what each means. A back end may
/// put its own names for values in the place of `V`.
#[derive(Clone, Copy, Debug)]
pub enum OpView<'a, V = Value> {
    Binary {
        operation: Binary,
        left: V,
        right: V,
    },
    Unary {
        operation: Unary,
        operand: V,
    },
    Compare {
        predicate: Predicate,
        left: V,
        right: V,
    },
    Math {
        function: Math,
        arguments: &'a [V],
    },
    Convert {
        from: V,
    },
    ZeroExtend {
        from: V,
    },
    Bitcast {
        from: V,
    },
    Select {
        condition: V,
        if_true: V,
        if_false: V,
    },
    MakeComplex {
        real: V,
        imaginary: V,
    },
    RealPart {
        complex: V,
    },
    ImaginaryPart {
        complex: V,
    },

    Alloca(Slot),
    Load {
        address: V,
        access: Access,
    },
    Store {
        address: V,
        value: V,
        access: Access,
    },
    Offset {
        base: V,
        bytes: V,
    },
    Index {
        base: V,
        index: V,
        stride: V,
        likely_stride: u64,
    },
    Copy {
        to: V,
        from: V,
        bytes: V,
        transfer: Transfer,
    },
    Fill {
        to: V,
        byte: V,
        bytes: V,
    },
    Atomic {
        address: V,
        operand: V,
        atomic: Atomic,
    },
    CompareExchange {
        address: V,
        expected: V,
        new: V,
        ordering: Ordering,
    },
    Fence(Ordering),

    Call {
        callee: V,
        arguments: &'a [V],
        kind: CallKind,
    },
    Branch {
        condition: V,
    },
    Switch {
        selector: V,
        cases: &'a [i128],
    },
    Return {
        values: &'a [V],
    },
    If {
        condition: V,
    },
    Yield {
        values: &'a [V],
    },

    Coordinate {
        coordinate: Coordinate,
        axis: V,
    },
    Meet {
        vote: V,
    },
    Count {
        vote: V,
    },
    Warp {
        collective: Collective,
        mask: V,
        word: V,
        lane: V,
        width: V,
    },
    IsLocal {
        address: V,
    },
    Shuffle {
        word: V,
        lane_bits: V,
    },

    /// [`crate::Dimension::decode`] reads the dimensions.
    MakeView {
        base: V,
        element_size: V,
        dimensions: &'a [V],
    },
    Declare {
        storage: V,
        variable: &'a Variable,
    },
    LoadView {
        address: V,
        stored: Stored,
    },
    StoreView {
        address: V,
        view: V,
        header: Header,
    },
    Field {
        view: V,
        field: Field,
    },
    /// [`crate::Selection::decode`] reads the selections.
    Slice {
        view: V,
        axes: &'a [Axis],
        selections: &'a [V],
    },
    Part {
        view: V,
        offset: V,
        element_size: V,
    },
    Rebound {
        view: V,
        lower_bounds: &'a [V],
    },
    Element {
        view: V,
        subscripts: &'a [V],
    },
    TypedSize {
        size: V,
        dynamic_type: V,
    },

    Apply {
        array: V,
        subscripts: &'a [V],
    },
    Concatenate {
        pieces: &'a [V],
    },
    Assign {
        target: V,
        source: V,
        mask: Option<V>,
        assignment: &'a Assignment,
    },

    /// An allocation in the space of temporaries, and the matching free.
    Temporary {
        bytes: V,
    },
    Release {
        address: V,
    },
    /// Likewise in any other space.
    Allocate {
        bytes: V,
        device: Option<V>,
        allocation: Allocation,
    },
    Free {
        address: V,
        device: Option<V>,
        allocation: Allocation,
    },

    /// Any op that maps data. [`crate::ItemOperands::decode`] reads the items.
    Map {
        device: V,
        items: &'a [V],
    },
    SharedScalar {
        address: V,
    },
    LaunchGrid {
        body: V,
        arguments: &'a [V],
    },
    Cache {
        address: V,
        bytes: V,
    },

    Parallel {
        threads: V,
        placement: Placement,
    },
    Teams {
        teams: V,
        thread_limit: V,
    },
    Task {
        deferrable: V,
        is_final: V,
        priority: V,
        dependences: V,
        event: V,
        task: Task,
    },
    SharedLoop {
        iterations: V,
        chunk: V,
        inner_counts: &'a [V],
        sharing: Sharing,
    },
    Masked {
        thread: V,
    },
    Cancel {
        activates: V,
        construct: Cancellable,
    },
    AllocateWith {
        alignment: V,
        bytes: V,
        allocator: V,
    },
    FreeWith {
        address: V,
        allocator: V,
    },

    /// It has no operands to name, or a view of its own, as loops and compute regions have.
    Other,
}

impl<'a, V: Copy> OpView<'a, V> {
    pub fn new(kind: &'a OpKind, operands: &'a [V]) -> Self {
        let view = match kind {
            OpKind::Low(low) => Self::of_low(low, operands),
            OpKind::Gpu(gpu) => Self::of_gpu(gpu, operands),
            OpKind::Structured(structured) => Self::of_structured(structured, operands),
            OpKind::Descriptor(descriptor) => Self::of_descriptor(descriptor, operands),
            OpKind::Array(array) => Self::of_array(array, operands),
            OpKind::Memory(memory) => Self::of_memory(memory, operands),
            OpKind::Offload(offload) => Self::of_offload(offload, operands),
            OpKind::OpenMp(openmp) => Self::of_openmp(openmp, operands),
        };
        view.unwrap_or(Self::Other)
    }

    fn of_low(low: &'a Low, operands: &'a [V]) -> Option<Self> {
        Some(match (low, operands) {
            (&Low::Binary(operation), &[left, right]) => Self::Binary { operation, left, right },
            (&Low::Unary(operation), &[operand]) => Self::Unary { operation, operand },
            (&Low::Compare(predicate), &[left, right]) => Self::Compare { predicate, left, right },
            (&Low::Math(function), arguments) => Self::Math { function, arguments },
            (Low::Convert, &[from]) => Self::Convert { from },
            (Low::ZeroExtend, &[from]) => Self::ZeroExtend { from },
            (Low::Bitcast, &[from]) => Self::Bitcast { from },
            (Low::Select, &[condition, if_true, if_false]) => {
                Self::Select { condition, if_true, if_false }
            }
            (Low::MakeComplex, &[real, imaginary]) => Self::MakeComplex { real, imaginary },
            (Low::RealPart, &[complex]) => Self::RealPart { complex },
            (Low::ImaginaryPart, &[complex]) => Self::ImaginaryPart { complex },
            (&Low::Alloca(slot), _) => Self::Alloca(slot),
            (&Low::Load(access), &[address]) => Self::Load { address, access },
            (&Low::Store(access), &[address, value]) => Self::Store { address, value, access },
            (Low::Offset, &[base, bytes]) => Self::Offset { base, bytes },
            (&Low::Index(likely_stride), &[base, index, stride]) => {
                Self::Index { base, index, stride, likely_stride }
            }
            (&Low::Copy(transfer), &[to, from, bytes]) => Self::Copy { to, from, bytes, transfer },
            (Low::Fill, &[to, byte, bytes]) => Self::Fill { to, byte, bytes },
            (&Low::Atomic(atomic), &[address, operand]) => {
                Self::Atomic { address, operand, atomic }
            }
            (&Low::CompareExchange(ordering), &[address, expected, new]) => {
                Self::CompareExchange { address, expected, new, ordering }
            }
            (&Low::Fence(ordering), _) => Self::Fence(ordering),
            (&Low::Call(kind), &[callee, ref arguments @ ..]) => {
                Self::Call { callee, arguments, kind }
            }
            (Low::Branch, &[condition]) => Self::Branch { condition },
            (Low::Switch(cases), &[selector]) => Self::Switch { selector, cases },
            (Low::Return, values) => Self::Return { values },
            _ => return None,
        })
    }

    fn of_gpu(gpu: &Gpu, operands: &[V]) -> Option<Self> {
        Some(match (gpu, operands) {
            (&Gpu::Coordinate(coordinate), &[axis]) => Self::Coordinate { coordinate, axis },
            (Gpu::Meet, &[vote]) => Self::Meet { vote },
            (Gpu::Count, &[vote]) => Self::Count { vote },
            (&Gpu::Warp(collective), &[mask, word, lane, width]) => {
                Self::Warp { collective, mask, word, lane, width }
            }
            (Gpu::IsLocal, &[address]) => Self::IsLocal { address },
            (Gpu::Shuffle, &[word, lane_bits]) => Self::Shuffle { word, lane_bits },
            _ => return None,
        })
    }

    fn of_structured(structured: &Structured, operands: &'a [V]) -> Option<Self> {
        Some(match (structured, operands) {
            (Structured::If, &[condition]) => Self::If { condition },
            (Structured::Yield, values) => Self::Yield { values },
            _ => return None,
        })
    }

    fn of_descriptor(descriptor: &'a Descriptor, operands: &'a [V]) -> Option<Self> {
        let (&first, rest) = operands.split_first()?;
        Some(match (descriptor, rest) {
            (Descriptor::Make, &[element_size, ref dimensions @ ..]) => {
                Self::MakeView { base: first, element_size, dimensions }
            }
            (Descriptor::Declare(variable), _) => Self::Declare { storage: first, variable },
            (&Descriptor::Load(stored), _) => Self::LoadView { address: first, stored },
            (&Descriptor::Store(header), &[view]) => {
                Self::StoreView { address: first, view, header }
            }
            (&Descriptor::Field(field), _) => Self::Field { view: first, field },
            (Descriptor::Slice(axes), selections) => Self::Slice { view: first, axes, selections },
            (Descriptor::Part, &[offset, element_size]) => {
                Self::Part { view: first, offset, element_size }
            }
            (Descriptor::Rebound, lower_bounds) => Self::Rebound { view: first, lower_bounds },
            (Descriptor::TypedSize, &[dynamic_type]) => {
                Self::TypedSize { size: first, dynamic_type }
            }
            (Descriptor::Element, subscripts) => Self::Element { view: first, subscripts },
            _ => return None,
        })
    }

    fn of_array(array: &'a Array, operands: &'a [V]) -> Option<Self> {
        Some(match (array, operands) {
            (Array::Apply, &[array, ref subscripts @ ..]) => Self::Apply { array, subscripts },
            (Array::Concatenate, pieces) => Self::Concatenate { pieces },
            (Array::Assign(assignment), &[target, source, ref mask @ ..]) => {
                Self::Assign { target, source, mask: mask.first().copied(), assignment }
            }
            _ => return None,
        })
    }

    fn of_memory(memory: &Memory, operands: &[V]) -> Option<Self> {
        let (&first, rest) = operands.split_first()?;
        let device = rest.first().copied();
        Some(match *memory {
            Memory::TEMPORARY => Self::Temporary { bytes: first },
            Memory::RELEASE => Self::Release { address: first },
            Memory::Allocate(allocation) => Self::Allocate { bytes: first, device, allocation },
            Memory::Free(allocation) => Self::Free { address: first, device, allocation },
        })
    }

    fn of_offload(offload: &Offload, operands: &'a [V]) -> Option<Self> {
        use Offload::{Data, Declare, Enter, Exit, Update};
        Some(match (offload, operands) {
            (Data(_) | Enter(_) | Exit(_) | Update(_) | Declare(_), &[device, ref items @ ..]) => {
                Self::Map { device, items }
            }
            (Offload::SharedScalar(_), &[address]) => Self::SharedScalar { address },
            (Offload::LaunchGrid, &[body, ref arguments @ ..]) => {
                Self::LaunchGrid { body, arguments }
            }
            (Offload::Cache, &[address, bytes]) => Self::Cache { address, bytes },
            _ => return None,
        })
    }

    fn of_openmp(openmp: &OpenMp, operands: &'a [V]) -> Option<Self> {
        Some(match (openmp, operands) {
            (&OpenMp::Parallel(placement), &[threads]) => Self::Parallel { threads, placement },
            (OpenMp::Teams, &[teams, thread_limit]) => Self::Teams { teams, thread_limit },
            (&OpenMp::Task(task), &[deferrable, is_final, priority, dependences, event]) => {
                Self::Task { deferrable, is_final, priority, dependences, event, task }
            }
            (&OpenMp::Loop(sharing), &[iterations, chunk, ref inner_counts @ ..]) => {
                Self::SharedLoop { iterations, chunk, inner_counts, sharing }
            }
            (OpenMp::Masked, &[thread]) => Self::Masked { thread },
            (&OpenMp::Cancel(construct), &[activates]) => Self::Cancel { activates, construct },
            (OpenMp::Allocate, &[alignment, bytes, allocator]) => {
                Self::AllocateWith { alignment, bytes, allocator }
            }
            (OpenMp::Free, &[address, allocator]) => Self::FreeWith { address, allocator },
            _ => return None,
        })
    }
}

/// What an op does with a value that it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is the op's [`OpData::address`].
    Address,
    /// A copy reads from it.
    Source,
    /// It is the op's [`OpData::base`].
    Base,
    /// The argument of a call that has this number, from 0.
    Argument(usize),
    Other,
}

impl OpData {
    pub fn view(&self) -> OpView<'_> {
        OpView::new(&self.kind, &self.operands)
    }

    /// For code that treats all operands alike.
    pub fn operands(&self) -> impl ExactSizeIterator<Item = Value> + Clone + '_ {
        self.operands.iter().copied()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands.iter_mut()
    }

    /// Makes it another op in the same place, with the same results. The operands are as a builder
    /// takes them.
    pub fn turn_into(&mut self, kind: impl Into<OpKind>, operands: &[Value]) {
        self.kind = kind.into();
        self.operands = operands.into();
    }

    /// Makes a yield or a return pass its values to a block.
    pub fn turn_into_jump(&mut self, block: crate::Block) {
        self.kind = Low::Jump.into();
        self.targets = vec![Target { block, arguments: std::mem::take(&mut self.operands) }];
    }

    /// The first result, of an op that has one.
    pub fn result(&self) -> Value {
        self.results[0]
    }

    /// The first region, of an op that has one.
    pub fn body(&self) -> Region {
        self.regions[0]
    }

    /// Where it loads, stores or updates data or a descriptor; for a copy, where it writes.
    pub fn address(&self) -> Option<Value> {
        use Low::{Atomic, CompareExchange, Copy, Fill, Load, Store};
        match self.kind {
            OpKind::Low(Load(_) | Store(_) | Copy(_) | Fill | Atomic(_) | CompareExchange(_))
            | OpKind::Descriptor(Descriptor::Load(_) | Descriptor::Store(_)) => {
                self.operands.first().copied()
            }
            _ => None,
        }
    }

    /// Where it writes, if it does nothing else: it is a store, a copy or a fill.
    pub fn destination(&self) -> Option<Value> {
        let only_writes =
            matches!(self.kind, OpKind::Low(Low::Store(_) | Low::Copy(_) | Low::Fill));
        self.address().filter(|_| only_writes)
    }

    /// What a load gives, or a store takes.
    pub fn moved_value(&self) -> Option<Value> {
        match self.view() {
            OpView::Load { .. } => Some(self.result()),
            OpView::Store { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The address or view of which its result is a part, or which it moves or sees differently.
    pub fn base(&self) -> Option<Value> {
        use Descriptor::{Declare, Element, Make, Part, Rebound, Slice};
        match self.kind {
            OpKind::Low(Low::Offset | Low::Index(_))
            | OpKind::Descriptor(Declare(_) | Element | Make | Part | Rebound | Slice(_))
            | OpKind::Descriptor(Descriptor::Field(Field::Base)) => self.operands.first().copied(),
            _ => None,
        }
    }

    /// The bytes that it deals in: an offset's distance, an index's stride, or a temporary's size.
    pub fn bytes(&self) -> Option<Value> {
        match self.view() {
            OpView::Offset { bytes, .. } | OpView::Temporary { bytes } => Some(bytes),
            OpView::Index { stride, .. } => Some(stride),
            _ => None,
        }
    }

    pub fn set_bytes(&mut self, bytes: Value) {
        debug_assert!(self.bytes().is_some());
        let last = self.operands.len() - 1;
        self.operands[last] = bytes;
    }

    /// As [`Self::uses`], each with what the op does with it.
    pub fn roles(&self) -> impl Iterator<Item = (Value, Role)> + '_ {
        self.uses().enumerate().map(|(position, value)| (value, self.role_at(position)))
    }

    fn role_at(&self, position: usize) -> Role {
        match (&self.kind, position) {
            (OpKind::Low(Low::Call(_)), 1..) => Role::Argument(position - 1),
            (OpKind::Low(Low::Copy(_)), 1) => Role::Source,
            (_, 0) if self.address().is_some() => Role::Address,
            (_, 0) if self.base().is_some() => Role::Base,
            _ => Role::Other,
        }
    }

    /// Changes the operand that has this role, if there is one.
    pub fn set(&mut self, role: Role, value: Value) {
        if let Some(position) = (0..self.operands.len()).find(|&it| self.role_at(it) == role) {
            self.operands[position] = value;
        }
    }

    /// Those of a call; none for any other op.
    pub fn arguments(&self) -> &[Value] {
        match self.view() {
            OpView::Call { arguments, .. } => arguments,
            _ => &[],
        }
    }

    pub fn set_callee(&mut self, callee: Value) {
        debug_assert!(matches!(self.kind, OpKind::Low(Low::Call(_))));
        self.operands[0] = callee;
    }

    /// Adds arguments to a call, before its static chain if it has one, or values to a return.
    pub fn pass_also(&mut self, values: impl IntoIterator<Item = Value>) {
        let has_chain = matches!(self.kind, OpKind::Low(Low::Call(kind)) if kind.static_chain);
        self.operands.insert_many(self.operands.len() - usize::from(has_chain), values);
    }

    /// Those of a `for` op, outermost first.
    pub fn ranges(&self) -> Vec<Range> {
        Range::decode(&self.operands[..self.operands.len() - self.results.len()])
    }

    /// The first values that a `for` op carries.
    pub fn carried(&self) -> &[Value] {
        &self.operands[self.operands.len() - self.results.len()..]
    }

    pub fn set_ranges(&mut self, ranges: &[Range]) {
        let carried = Values::from(self.carried());
        self.operands = Range::encode(ranges).into_iter().chain(carried).collect();
    }
}
