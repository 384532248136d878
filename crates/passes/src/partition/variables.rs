//! How each piece reaches the stack slots of the original function.
//!
//! LLVM keeps a variable in registers only if its slot is the function's own. So a piece works on
//! its own copy of each small slot whose address goes nowhere else, where that pays. Small slots are
//! gathered in two records, since thousands of arguments would make the original huge again.

use super::layout::Layout;
use super::{Owners, definers};
use ferrotran_ir::{
    Access, Definition, Function, Linkage, Low, Module, OpData, OpKind, OpView, Ordering, Role,
    Slot, Symbol, Type, Value, reverse_postorder,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// Enough for the descriptor of an array of rank 7.
pub const LARGEST_GATHERED: u64 = 256;
const LARGEST_SCALAR: u64 = 16;

/// How a value of the original function gets to a piece.
pub struct Passing {
    pub argument: Value,
    /// From the argument, if that is a record.
    pub offset: u64,
    /// The argument is the piece's only way to that memory.
    pub is_unaliased: bool,
    pub copy: Option<OwnCopy>,
}

pub struct OwnCopy {
    pub slot: Slot,
    pub copies_in: bool,
    pub copies_out: bool,
}

/// What an op does with an address.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Derives,
    Reads,
    /// So many bytes, if that is known.
    Writes(Option<u64>),
    ReadsAndWrites,
    /// It may keep the address, or tell it from that of a copy.
    Escapes,
}

/// The parameters, by function and position, that are used only as addresses and only in the call.
#[derive(Default)]
pub struct Borrowed(FxHashSet<(Symbol, usize)>);

impl Borrowed {
    pub fn of(module: &Module) -> Borrowed {
        let mut borrowed = Borrowed::default();
        for (symbol, function) in &module.functions {
            if function.attributes.linkage == Linkage::Weak {
                continue;
            }
            let parameters = function.parameters(function.body);
            let roots = roots(function, parameters.iter().copied());
            let mut escaping = FxHashSet::default();
            for op in function.walk(function.body) {
                for (address, role) in function[op].roles() {
                    if borrowed.use_by(function, &function[op], role) == Use::Escapes {
                        escaping.extend(roots.get(&address).copied());
                    }
                }
            }
            let positions = (0..parameters.len()).filter(|&at| !escaping.contains(&parameters[at]));
            borrowed.0.extend(positions.map(|position| (symbol.clone(), position)));
        }
        borrowed
    }

    fn use_by(&self, function: &Function, op: &OpData, role: Role) -> Use {
        let is_borrowed = |callee: &Symbol, number| self.0.contains(&(callee.clone(), number));
        match (op.view(), role) {
            (_, Role::Base) => Use::Derives,
            (OpView::Load { access, .. }, Role::Address) if is_plain(&access) => Use::Reads,
            (OpView::Store { value, access, .. }, Role::Address) if is_plain(&access) => {
                Use::Writes(Some(function[value].ty.size()))
            }
            (OpView::Copy { .. } | OpView::Fill { .. }, Role::Address) => Use::Writes(None),
            (_, Role::Source) => Use::Reads,
            (_, Role::Argument(number))
                if function.callee(op).is_some_and(|callee| is_borrowed(callee, number)) =>
            {
                Use::ReadsAndWrites
            }
            _ => Use::Escapes,
        }
    }
}

pub fn is_plain(access: &Access) -> bool {
    !access.volatile && access.ordering == Ordering::Plain
}

/// For these addresses and all that are computed from them, the one that each comes from.
fn roots(function: &Function, starts: impl Iterator<Item = Value>) -> FxHashMap<Value, Value> {
    let mut roots: FxHashMap<Value, Value> = starts.map(|start| (start, start)).collect();
    for block in reverse_postorder(function, function.body) {
        for op in function[block].ops.iter().map(|&op| &function[op]) {
            if let Some(&root) = op.base().and_then(|base| roots.get(&base)) {
                roots.insert(op.result(), root);
            }
        }
    }
    roots
}

struct Variable {
    slot: Slot,
    escapes: bool,
    /// The pieces that may read what was there when they were called. `None` is the original.
    inheritors: FxHashSet<Option<usize>>,
    writers: FxHashSet<Option<usize>>,
    /// The pieces that use it in a loop.
    users_in_loops: FxHashSet<Option<usize>>,
    /// The record that it has moved to, and its offset there.
    home: Option<(Value, u64)>,
}

/// By the address of the slot.
pub struct Variables(IndexMap<Value, Variable>);

impl Variables {
    pub fn new(function: &Function, owners: &Owners, borrowed: &Borrowed) -> Variables {
        let mut variables = IndexMap::new();
        for &op in &function[function.entry(function.body)].ops {
            if let OpKind::Low(Low::Alloca(slot)) = function[op].kind {
                let variable = Variable {
                    slot,
                    escapes: false,
                    inheritors: FxHashSet::default(),
                    writers: FxHashSet::default(),
                    users_in_loops: FxHashSet::default(),
                    home: None,
                };
                variables.insert(function[op].result(), variable);
            }
        }
        let roots = roots(function, variables.keys().copied());
        let definers = definers(function, owners);
        // A piece has overwritten the variable in each of its blocks before this position.
        let mut overwritten_until: FxHashMap<(Value, usize), usize> = FxHashMap::default();
        let layout = Layout::new(function);
        for (at, node) in layout.nodes.iter().enumerate() {
            let piece = owners.get(&node.block).copied();
            for op in function[node.block].ops.iter().map(|&op| &function[op]) {
                for (address, role) in op.roles() {
                    let Some(&root) = roots.get(&address) else { continue };
                    let variable = variables.get_mut(&root).expect("each root is a slot");
                    let usage = borrowed.use_by(function, op, role);
                    let is_foreign = address != root && definers.get(&address).copied() != piece;
                    variable.escapes |= usage == Use::Escapes || is_foreign;
                    if matches!(usage, Use::Writes(_) | Use::ReadsAndWrites) {
                        variable.writers.insert(piece);
                    }
                    if node.is_in_loop {
                        variable.users_in_loops.insert(piece);
                    }
                    let until =
                        piece.map(|piece| overwritten_until.entry((root, piece)).or_default());
                    if until.as_ref().is_some_and(|until| at < **until) {
                        continue;
                    }
                    if matches!(usage, Use::Reads | Use::ReadsAndWrites) {
                        variable.inheritors.insert(piece);
                    } else if let Some(until) = until
                        && address == root
                        && usage == Use::Writes(Some(variable.slot.size))
                    {
                        *until = node.dominated_end;
                    }
                }
            }
        }
        Variables(variables)
    }

    /// Moves the small slots to one record for those that escape and one for the rest.
    pub fn gather(&mut self, function: &mut Function) {
        for escapes in [false, true] {
            let mut whole = Slot { size: 1, align: 1, ..Slot::default() };
            let alloca =
                function.add_op(Low::Alloca(whole).into(), &[], &[Type::Ptr], function.location);
            let record = function[alloca].result();
            for (&address, variable) in &mut self.0 {
                if variable.escapes == escapes
                    && variable.slot.size <= LARGEST_GATHERED
                    && let Definition::Result(op) = function[address].definition
                {
                    let offset = whole.size.next_multiple_of(variable.slot.align.max(1));
                    whole.size = offset + variable.slot.size;
                    whole.align = whole.align.max(variable.slot.align);
                    variable.home = Some((record, offset));
                    let offset = function.constant(Type::I64, offset.into());
                    function[op].turn_into(Low::Offset, &[record, offset]);
                }
            }
            function[alloca].kind = Low::Alloca(whole).into();
            let entry = function.entry(function.body);
            function[entry].ops.insert(0, alloca);
        }
    }

    pub fn passing(&self, value: Value, piece: usize) -> Passing {
        let variable = self.0.get(&value);
        let (argument, offset) = variable.and_then(|variable| variable.home).unwrap_or((value, 0));
        let confined = variable.filter(|variable| !variable.escapes);
        let copy = confined.and_then(|variable| variable.copy_for(Some(piece)));
        Passing { argument, offset, is_unaliased: confined.is_some(), copy }
    }
}

impl Variable {
    fn copy_for(&self, piece: Option<usize>) -> Option<OwnCopy> {
        let copies_out = self.writers.contains(&piece) && !self.inheritors.is_empty();
        // A piece may write only part of it, or only sometimes.
        let copies_in = copies_out || self.inheritors.contains(&piece);
        let pays = self.slot.size <= LARGEST_SCALAR
            || self.slot.size <= LARGEST_GATHERED && self.users_in_loops.contains(&piece);
        pays.then_some(OwnCopy { slot: self.slot, copies_in, copies_out })
    }
}
