//! ATOMIC. A type of up to eight bytes needs only the processor's atomic ops; a wider one takes
//! the OpenMP runtime's lock.

use crate::context::Lowerer;
use crate::context::types::carrier;
use ferrotran_ir::{
    self as ir, Access, AtomicUpdate, Build, Lock, Low, OpenMp, Ordering, Target, Unary, Value,
};
use ferrotran_sema::program::{
    Atomic, BinaryOp, Expr, ExprKind, Intrinsic, MemoryOrder, Moment, Type,
};

const WIDEST_LOCK_FREE: u64 = 8;

pub fn ordering(order: MemoryOrder) -> Ordering {
    match order {
        MemoryOrder::Relaxed => Ordering::Relaxed,
        MemoryOrder::Acquire => Ordering::Acquire,
        MemoryOrder::Release => Ordering::Release,
        MemoryOrder::AcquireRelease => Ordering::AcquireRelease,
        MemoryOrder::Sequential => Ordering::Sequential,
    }
}

/// The one op that does the whole update, with its operand and whether that is to be negated.
fn single_op(atomic: &Atomic) -> Option<(AtomicUpdate, &Expr, bool)> {
    let value = atomic.value.as_ref().filter(|_| atomic.condition.is_none())?;
    let is_operand =
        |expr: &Expr| matches!(expr.kind, ExprKind::Variable(_)) && !atomic.is_current(expr);
    let (update, left, right) = match (&value.kind, value.ty) {
        (_, Type::Complex(_)) => return None,
        _ if is_operand(value) => return Some((AtomicUpdate::Exchange, value, false)),
        (ExprKind::Binary(BinaryOp::Subtract, left, right), _) => {
            let fits = atomic.is_current(left) && is_operand(right);
            return fits.then_some((AtomicUpdate::Add, right, true));
        }
        (ExprKind::Binary(BinaryOp::Add, left, right), _) => (AtomicUpdate::Add, &**left, &**right),
        (ExprKind::Intrinsic(intrinsic, arguments), Type::Integer(_)) => {
            let [Some(left), Some(right)] = &arguments[..] else { return None };
            let update = match intrinsic {
                Intrinsic::Max => AtomicUpdate::Max,
                Intrinsic::Min => AtomicUpdate::Min,
                Intrinsic::Iand => AtomicUpdate::And,
                Intrinsic::Ior => AtomicUpdate::Or,
                _ => AtomicUpdate::Xor,
            };
            (update, left, right)
        }
        _ => return None,
    };
    [(left, right), (right, left)]
        .into_iter()
        .find(|(current, operand)| atomic.is_current(current) && is_operand(operand))
        .map(|(_, operand)| (update, operand, false))
}

impl Lowerer<'_, '_> {
    pub fn atomic(&mut self, atomic: &Atomic) {
        self.scope(|this| {
            for (operand, value) in &atomic.operands {
                let value = this.evaluate(value);
                this.bind_private_index(*operand, value);
            }
            let old = this.exchange(atomic);
            for capture in &atomic.captures {
                let (changed, new) = this.outcome(atomic, old);
                let (seen, happens) = match capture.moment {
                    Moment::Before => (old, this.bool(true)),
                    Moment::After => (this.select(changed, new, old), this.bool(true)),
                    Moment::Unchanged => (old, this.not(changed)),
                };
                this.bind_private_index(atomic.current, seen);
                this.when(happens, |this| {
                    this.scope(|this| this.assignment(&capture.target, &capture.value));
                });
            }
        });
    }

    /// Whether the target changes when it holds `old`, and to what.
    fn outcome(&mut self, atomic: &Atomic, old: Value) -> (Value, Value) {
        self.bind_private_index(atomic.current, old);
        let changes = match &atomic.condition {
            Some(condition) => self.condition(condition),
            None => self.bool(atomic.value.is_some()),
        };
        (changes, atomic.value.as_ref().map_or(old, |value| self.evaluate(value)))
    }

    /// The indivisible step; gives the old value, unless nothing is captured.
    fn exchange(&mut self, atomic: &Atomic) -> Value {
        let address = self.variable(&atomic.target);
        let ty = carrier(atomic.target.ty);
        let ordering = ordering(atomic.order);
        let Some((update, operand, negates)) =
            single_op(atomic).filter(|_| ty.size() <= WIDEST_LOCK_FREE)
        else {
            return self.atomically(address, ty, ordering, |this, old| this.outcome(atomic, old));
        };
        let mut operand = self.evaluate(operand);
        if negates {
            operand = self.unary(Unary::Negate, operand);
        } else if update == AtomicUpdate::Exchange && atomic.captures.is_empty() {
            self.op(Low::Store(Access { ordering, ..Access::default() }), &[address, operand], &[]);
            return operand;
        }
        self.value(Low::Atomic(ir::Atomic { update, ordering }), &[address, operand], ty)
    }

    /// Changes the scalar at `address` in one step, and gives its old value. From an old value,
    /// `change` gives whether there is a new one and what it is; its code may run repeatedly.
    pub fn atomically(
        &mut self,
        address: Value,
        ty: ir::Type,
        ordering: Ordering,
        change: impl FnOnce(&mut Self, Value) -> (Value, Value),
    ) -> Value {
        let Some(word) = ir::Type::integer(ty.size()).filter(|_| ty.size() <= WIDEST_LOCK_FREE)
        else {
            return self.under_atomic_lock(address, ty, change);
        };
        let first =
            self.value(Low::Load(Access { ordering, ..Access::default() }), &[address], word);
        let attempt = self.new_block(&[word]);
        let write = self.new_block(&[]);
        let done = self.new_block(&[]);
        self.jump(attempt, &[first]);
        let expected = self.switch_to(attempt)[0];
        let old = self.with_bits_of(expected, ty);
        let (changes, new) = change(self, old);
        self.branch(changes, write, done);
        self.switch_to(write);
        let operands = [address, expected, self.with_bits_of(new, word)];
        let op = self.op(Low::CompareExchange(ordering), &operands, &[word, ir::Type::I1]);
        let results = self.function()[op].results.clone();
        self.branch(results[1], done, Target { block: attempt, arguments: results[..1].into() });
        self.switch_to(done);
        old
    }

    fn under_atomic_lock(
        &mut self,
        address: Value,
        ty: ir::Type,
        change: impl FnOnce(&mut Self, Value) -> (Value, Value),
    ) -> Value {
        if !self.capabilities().has_atomic_lock {
            self.error("an atomic variable on a device can have at most 8 bytes");
        }
        let (region, _) = self.region(&[], |this, _| {
            let old = this.load(address, ty);
            let (changes, new) = this.scope(|this| change(this, old));
            this.when(changes, |this| this.store(address, new));
            vec![old]
        });
        self.op_with_regions(OpenMp::Critical(Lock::Atomic), &[], &[ty], &[region])[0]
    }

    /// A `bitcast` that also takes and gives a complex number of two 32-bit parts.
    fn with_bits_of(&mut self, value: Value, ty: ir::Type) -> Value {
        use ir::Binary::{ShiftLeft, ShiftRight};
        if let ir::Type::Complex(_) = ty {
            let [real, imaginary] = [value, self.binary_with(ShiftRight, value, 32)].map(|half| {
                let bits = self.convert(half, ir::Type::I32);
                self.bitcast(bits, ir::Type::F32)
            });
            return self.complex(real, imaginary);
        } else if !self.is_complex(value) {
            return self.bitcast(value, ty);
        }
        let [low, high] = <[Value; 2]>::from(self.parts(value)).map(|part| {
            let bits = self.bitcast(part, ir::Type::I32);
            self.convert_unsigned(bits, ty)
        });
        let high = self.binary_with(ShiftLeft, high, 32);
        self.or(low, high)
    }
}
