//! Addresses, and the ops that touch memory.

use crate::function::{Writer, emit};
use crate::spaces::{Space, is_in_records, root};
use crate::spelling::{signed, unsigned};
use crate::transfer::Piece;
use ferrotran_ir::{
    Access, Atomic, AtomicUpdate, Function, Low, Op, OpData, OpKind, Ordering, Type, Value,
};
use rustc_hash::FxHashSet;

/// An address as a base and a displacement that fits in an instruction.
pub fn split(function: &Function, address: Value) -> (Value, i32) {
    let displaced = function.producer(address).filter(|op| op.kind == Low::Offset.into());
    displaced
        .and_then(|op| {
            Some((op.operands[0], function.as_constant(op.operands[1])?.try_into().ok()?))
        })
        .unwrap_or((address, 0))
}

pub fn needed_values(function: &Function) -> FxHashSet<Value> {
    let mut needed = FxHashSet::default();
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        let accesses = matches!(op.kind, OpKind::Low(Low::Load(_) | Low::Store(_)));
        needed.extend(op.uses().skip(accesses.into()));
        needed.extend(accesses.then(|| split(function, op.operands[0]).0));
    }
    needed
}

impl Writer<'_> {
    /// `None` for an op of another kind.
    pub fn memory(&mut self, low: &Low, id: Op) -> Option<()> {
        let op = &self.function[id];
        let x = &op.operands[..];
        match *low {
            Low::Offset | Low::Index(_) | Low::Alloca(_)
                if !self.needed.contains(&op.results[0]) => {}
            Low::Alloca(slot) => {
                let (address, name) =
                    (self.home(op.results[0], 0), format!("$slot{}", op.results[0].as_u32()));
                let (space, size) = (self.spaces.of(op.results[0]).suffix(), slot.size.max(1));
                put!(self.declarations, "\t{space} .align {} .b8 {name}[{size}];", slot.align);
                emit!(self, "mov.u64 {address}, {name}");
            }
            Low::Offset => {
                let (base, to) = (self.own_address(x[0]), self.home(op.results[0], 0));
                emit!(self, "add.s64 {to}, {base}, {}", self.operand(x[1]));
            }
            Low::Index(_) => {
                let to = self.home(op.results[0], 0);
                self.index(&to, [x[0], x[1], x[2]]);
            }
            Low::Load(access) | Low::Store(access) => {
                self.ordered(access.ordering, |it| it.access(access, id))
            }
            Low::Atomic(atomic) => self.ordered(atomic.ordering, |it| it.atomic(atomic, op)),
            Low::CompareExchange(ordering) => self.ordered(ordering, |it| it.compare_exchange(op)),
            Low::Fence(_) => emit!(self, "membar.gl"),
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
        let ((base, offset), is_load) =
            (split(function, function[ops[0]].operands[0]), !function[op].results.is_empty());
        let moved =
            |&op: &Op| if is_load { function[op].results[0] } else { function[op].operands[1] };
        let (values, space): (Vec<Piece>, _) =
            (ops.iter().map(|op| (moved(op), 0)).collect(), self.spaces.of(base));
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
                if ops.iter().all(is_constant) || function.is_floating(root(function, base)) =>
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
        let narrow = function.producer(index).filter(|op| {
            is_small && op.operands.first().is_some_and(|&it| self.ty(it) == Type::I32)
        });
        let (opcode, index) = match narrow.map(|op| (&op.kind, op.operands[0])) {
            Some((OpKind::Low(Low::Convert), narrow)) => ("wide.s32", narrow),
            Some((OpKind::Low(Low::ZeroExtend), narrow)) => ("wide.u32", narrow),
            _ => ("lo.s64", index),
        };
        // The assembler makes less of `mad.wide` than of the two instructions.
        let distance = self.fresh(Type::I64);
        emit!(self, "mul.{opcode} {distance}, {}, {}", self.operand(index), self.operand(stride));
        emit!(self, "add.s64 {to}, {base}, {distance}");
    }

    fn atomic(&mut self, Atomic { update, .. }: Atomic, op: &OpData) {
        let (ty, space) = (self.ty(op.results[0]), self.spaces.of(op.operands[0]));
        let (address, value) = (self.own_address(op.operands[0]), self.register(op.operands[1]));
        let old = self.home(op.results[0], 0);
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

    fn compare_exchange(&mut self, op: &OpData) {
        let (ty, space) = (self.ty(op.results[0]), self.spaces.of(op.operands[0]));
        let (address, bits) = (self.own_address(op.operands[0]), ty.bits());
        let [expected, new] = [1, 2].map(|position| self.register(op.operands[position]));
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
