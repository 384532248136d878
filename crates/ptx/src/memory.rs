//! Addresses, and the ops that touch memory.

use crate::function::{Writer, emit};
use crate::spaces::{Space, is_in_records};
use crate::spelling::{signed, unsigned};
use crate::transfer::Piece;
use ferrotran_ir::{
    Access, AtomicUpdate, Function, Low, Op, OpData, OpKind, OpView, Ordering, Role, Type, Value,
};
use rustc_hash::FxHashSet;

/// An address as a base and a displacement that fits in an instruction.
pub fn split(function: &Function, address: Value) -> (Value, i32) {
    let fitting = |(base, distance): (Value, i128)| Some((base, distance.try_into().ok()?));
    function.last_offset(address).and_then(fitting).unwrap_or((address, 0))
}

pub fn needed_values(function: &Function) -> FxHashSet<Value> {
    let mut needed = FxHashSet::default();
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        let has_displacement = op.moved_value().is_some();
        needed.extend(op.roles().map(|(value, role)| match role {
            Role::Address if has_displacement => split(function, value).0,
            _ => value,
        }));
    }
    needed
}

impl Writer<'_> {
    /// `None` for an op of another kind.
    pub fn memory(&mut self, id: Op) -> Option<()> {
        let op = &self.function[id];
        match op.view() {
            OpView::Offset { .. } | OpView::Index { .. } | OpView::Alloca(_)
                if !self.needed.contains(&op.result()) => {}
            OpView::Alloca(slot) => {
                let (address, name) =
                    (self.home(op.result(), 0), format!("$slot{}", op.result().as_u32()));
                let (space, size) = (self.spaces.of(op.result()).suffix(), slot.size.max(1));
                put!(self.declarations, "\t{space} .align {} .b8 {name}[{size}];", slot.align);
                emit!(self, "mov.u64 {address}, {name}");
            }
            OpView::Offset { base, bytes } => {
                let (base, to) = (self.own_address(base), self.home(op.result(), 0));
                emit!(self, "add.s64 {to}, {base}, {}", self.operand(bytes));
            }
            OpView::Index { base, index, stride, .. } => {
                let to = self.home(op.result(), 0);
                self.index(&to, [base, index, stride]);
            }
            OpView::Load { access, .. } | OpView::Store { access, .. } => {
                self.ordered(access.ordering, |writer| writer.access(access, id))
            }
            OpView::Atomic { address, operand, atomic } => self
                .ordered(atomic.ordering, |writer| {
                    writer.atomic(atomic.update, address, operand, op.result())
                }),
            OpView::CompareExchange { address, expected, new, ordering } => self
                .ordered(ordering, |writer| writer.compare_exchange(op, address, [expected, new])),
            OpView::Fence(_) => emit!(self, "membar.gl"),
            _ => return None,
        }
        Some(())
    }

    /// An address within its own space.
    fn own_address(&mut self, address: Value) -> String {
        match self.spaces.of(address) {
            Space::Generic => self.register(address),
            space => self.piece(address, 0, space),
        }
    }

    fn ordered(&mut self, ordering: Ordering, access: impl FnOnce(&mut Self)) {
        use Ordering::*;
        if matches!(ordering, Release | AcquireRelease | Sequential) {
            emit!(self, "membar.gl");
        }
        access(self);
        if matches!(ordering, Acquire | AcquireRelease | Sequential) {
            emit!(self, "membar.gl");
        }
    }

    /// A load or store, with those that are merged into it.
    fn access(&mut self, access: Access, op: Op) {
        let function = self.function;
        let ops = match self.vectors.at.get(&op) {
            Some(ops) => ops.clone(),
            None if self.vectors.merged.contains(&op) => return,
            None => vec![op],
        };
        let first_address = function[ops[0]].address().expect("it is a load or a store");
        let (base, offset) = split(function, first_address);
        let is_load = !function[op].results.is_empty();
        let moved = ops.iter().filter_map(|&op| function[op].moved_value());
        let values: Vec<Piece> = moved.map(|value| (value, 0)).collect();
        let space = self.spaces.of(base);
        let is_volatile =
            (access.volatile || access.ordering != Ordering::Plain) && space != Space::Local;
        let is_constant = |op: &Op| match function[*op].kind {
            OpKind::Low(Low::Load(it)) => {
                self.spaces.is_read_only(it.class) && !is_in_records(function, base)
            }
            _ => false,
        };
        let how = match space {
            _ if is_volatile => format!(".volatile{}", space.suffix()),
            Space::Global
                if ops.iter().all(is_constant) || function.is_floating(function.root(base)) =>
            {
                ".global.nc".into()
            }
            _ => space.suffix().into(),
        };
        let (ty, place) = (self.ty(values[0].0), format!("[{}+{offset}]", self.own_address(base)));
        if is_load {
            self.read(&format!("ld{how}"), ty, &place, &values)
        } else {
            self.write(&format!("st{how}"), ty, &place, &values)
        }
    }

    /// A 32-bit subscript times a constant needs no 64-bit multiplication.
    fn index(&mut self, to: &str, [base, index, stride]: [Value; 3]) {
        let (function, base) = (self.function, self.own_address(base));
        let is_small = matches!(function.as_constant(stride), Some(0..=0x7fff_ffff));
        let is_narrow = |from: Value| is_small && self.ty(from) == Type::I32;
        let (opcode, index) = match function.source(index) {
            OpView::Convert { from } if is_narrow(from) => ("wide.s32", from),
            OpView::ZeroExtend { from } if is_narrow(from) => ("wide.u32", from),
            _ => ("lo.s64", index),
        };
        // The assembler makes less of `mad.wide` than of the two instructions.
        let distance = self.fresh(Type::I64);
        emit!(self, "mul.{opcode} {distance}, {}, {}", self.operand(index), self.operand(stride));
        emit!(self, "add.s64 {to}, {base}, {distance}");
    }

    fn atomic(&mut self, update: AtomicUpdate, address: Value, operand: Value, old: Value) {
        let (ty, space) = (self.ty(old), self.spaces.of(address));
        let (address, value) = (self.own_address(address), self.register(operand));
        let old = self.home(old, 0);
        let operation = match update {
            AtomicUpdate::Exchange => format!("exch.b{}", ty.bits()),
            AtomicUpdate::Add if ty.is_integer() => format!("add.{}", unsigned(ty)),
            AtomicUpdate::Add | AtomicUpdate::Min | AtomicUpdate::Max => {
                format!("{update}.{}", signed(ty))
            }
            _ => format!("{update}.b{}", ty.bits()),
        };
        emit!(self, "atom{}.{operation} {old}, [{address}], {value}", space.suffix());
    }

    fn compare_exchange(&mut self, op: &OpData, address: Value, values: [Value; 2]) {
        let (bits, space) = (self.ty(op.result()).bits(), self.spaces.of(address));
        let address = self.own_address(address);
        let [expected, new] = values.map(|value| self.register(value));
        let [old, done] = [0, 1].map(|position| self.home(op.results[position], 0));
        match space {
            Space::Local => emit!(self, "ld.local.b{bits} {old}, [{address}]"),
            _ => emit!(
                self,
                "atom{}.cas.b{bits} {old}, [{address}], {expected}, {new}",
                space.suffix()
            ),
        }
        emit!(self, "setp.eq.b{bits} {done}, {old}, {expected}");
        if space == Space::Local {
            emit!(self, "@{done} st.local.b{bits} [{address}], {new}");
        }
    }
}
