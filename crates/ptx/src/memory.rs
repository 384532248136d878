//! Addresses, and the ops that touch memory.

use crate::function::{Writer, emit};
use crate::spaces::Space;
use crate::spelling::{pieces, signed, unsigned};
use ferrotran_ir::{
    Access, Atomic, AtomicUpdate, Function, Low, OpData, OpKind, Ordering, Type, Value,
};
use rustc_hash::FxHashSet;

/// An address as a base and a displacement that fits in an instruction.
fn split(function: &Function, address: Value) -> (Value, i32) {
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
    pub fn memory(&mut self, low: &Low, op: &OpData) -> Option<()> {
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
                let (base, to) = (self.own_address(x[0]), self.home(op.results[0], 0));
                emit!(
                    self,
                    "mad.lo.s64 {to}, {}, {}, {base}",
                    self.operand(x[1]),
                    self.operand(x[2])
                );
            }
            Low::Load(access) => {
                self.ordered(access.ordering, |it| it.load(access, x[0], op.results[0]))
            }
            Low::Store(access) => self.ordered(access.ordering, |it| it.store(access, x[0], x[1])),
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

    /// The qualifiers of an access, and the address of each piece.
    fn locate(&mut self, access: Access, address: Value, ty: Type) -> (String, Vec<String>) {
        let ((base, offset), space) = (split(self.function, address), self.spaces.of(address));
        let is_volatile =
            (access.volatile || access.ordering != Ordering::Plain) && space != Space::Local;
        let (base, (piece, count)) = (self.own_address(base), pieces(ty));
        let place =
            |n| format!("[{base}+{}]", i64::from(offset) + (n as u64 * piece.size()) as i64);
        let volatile = if is_volatile { ".volatile" } else { "" };
        (format!("{volatile}{}", space.suffix()), (0..count).map(place).collect())
    }

    fn load(&mut self, access: Access, address: Value, result: Value) {
        let (mut how, places) = self.locate(access, address, self.ty(result));
        if how == Space::Global.suffix() && self.spaces.is_read_only(access.class) {
            how += ".nc";
        }
        let ty = signed(pieces(self.ty(result)).0);
        for (piece, place) in places.iter().enumerate() {
            emit!(self, "ld{how}.{ty} {}, {place}", self.home(result, piece));
        }
    }

    fn store(&mut self, access: Access, address: Value, value: Value) {
        let (how, places) = self.locate(access, address, self.ty(value));
        let ty = signed(pieces(self.ty(value)).0);
        for (piece, place) in places.iter().enumerate() {
            let source = if piece == 0 { self.register(value) } else { self.home(value, piece) };
            emit!(self, "st{how}.{ty} {place}, {source}");
        }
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
        if space != Space::Local {
            return emit!(self, "atom{}.{operation} {old}, [{address}], {value}", space.suffix());
        }
        // No other thread can reach local memory, and `atom` cannot either.
        let mut new = value.clone();
        emit!(self, "ld.local.{} {old}, [{address}]", signed(ty));
        if update != AtomicUpdate::Exchange {
            new = self.fresh(ty);
            emit!(self, "{operation} {new}, {old}, {value}");
        }
        emit!(self, "st.local.{} [{address}], {new}", signed(ty));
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
