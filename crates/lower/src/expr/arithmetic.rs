//! Fortran's operators and conversions on scalars.

use crate::context::Lowerer;
use crate::context::types::{carrier, is_string};
use ferrotran_ir::{self as ir, Binary, Build, Combiner, Math, Predicate, Target, Unary, Value};
use ferrotran_sema::program::{BinaryOp, Comparison, Type};

/// Larger constant powers go through the general loop.
const MAX_INLINE_POWER: u128 = 64;

pub fn predicate(comparison: Comparison) -> Predicate {
    match comparison {
        Comparison::Equal => Predicate::Equal,
        Comparison::NotEqual => Predicate::NotEqual,
        Comparison::Less => Predicate::Less,
        Comparison::LessOrEqual => Predicate::LessOrEqual,
        Comparison::Greater => Predicate::Greater,
        Comparison::GreaterOrEqual => Predicate::GreaterOrEqual,
    }
}

impl Lowerer<'_, '_> {
    pub fn is_complex(&self, value: Value) -> bool {
        matches!(self.ty(value), ir::Type::Complex(_))
    }

    /// Applies an operation to a number, or to both parts of a complex one.
    pub fn on_parts(
        &mut self,
        value: Value,
        mut operation: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        if !self.is_complex(value) {
            return operation(self, value);
        }
        let (real, imaginary) = self.parts(value);
        let real = operation(self, real);
        let imaginary = operation(self, imaginary);
        self.complex(real, imaginary)
    }

    /// Raises the invalid flag if either is a NaN, and gives whether neither is.
    fn signal_if_unordered(&mut self, a: Value, b: Value) -> Value {
        let [a_is_number, b_is_number] =
            [a, b].map(|operand| self.compare(Predicate::Equal, operand, operand));
        let is_ordered = self.and(a_is_number, b_is_number);
        self.choose_one(is_ordered, |this, is_ordered| {
            if is_ordered {
                return this.bool(true);
            }
            let zero = this.number(ir::Type::F32, 0.0);
            let invalid = this.div(zero, zero);
            this.compare(Predicate::Equal, invalid, zero)
        })
    }

    pub fn conjugate(&mut self, value: Value) -> Value {
        if !self.is_complex(value) {
            return value;
        }
        let (real, imaginary) = self.parts(value);
        let imaginary = self.unary(Unary::Negate, imaginary);
        self.complex(real, imaginary)
    }

    pub fn convert_scalar(&mut self, value: Value, from: Type, to: Type) -> Value {
        match (from, to) {
            (Type::Logical(_), _) | (_, Type::Logical(_)) => {
                let truth = self.is_nonzero(value);
                self.logical(truth, to)
            }
            (Type::Complex(_), Type::Complex(kind)) => {
                self.on_parts(value, |this, part| this.convert(part, carrier(Type::Real(kind))))
            }
            (Type::Complex(_), _) => {
                let (real, _) = self.parts(value);
                self.convert(real, carrier(to))
            }
            (_, Type::Complex(kind)) => {
                let real = self.convert(value, carrier(Type::Real(kind)));
                let zero = self.like(real, 0.0);
                self.complex(real, zero)
            }
            _ => self.convert(value, carrier(to)),
        }
    }

    /// `ty` is that of the operands.
    pub fn scalar_binary(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
        ty: Type,
        result: Type,
    ) -> Value {
        if let Some(result) = self.careful_arithmetic(op, a, b) {
            return result;
        }
        let logical_op = match op {
            BinaryOp::Add => return self.combine(Combiner::Add, a, b),
            BinaryOp::Subtract if self.is_complex(a) => {
                let (ar, ai) = self.parts(a);
                let (br, bi) = self.parts(b);
                let real = self.sub(ar, br);
                let imaginary = self.sub(ai, bi);
                return self.complex(real, imaginary);
            }
            BinaryOp::Subtract => return self.sub(a, b),
            BinaryOp::Multiply => return self.multiply(a, b),
            BinaryOp::Divide => return self.divide(a, b),
            BinaryOp::Power => return self.power(a, b),
            BinaryOp::Compare(comparison) => {
                let mut truth = self.compare_values(predicate(comparison), a, b, ty);
                let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
                if is_ordering
                    && self.procedure.signals_unordered()
                    && self.ty(a).is_float()
                    && self.capabilities().has_float_flags
                {
                    let is_ordered = self.signal_if_unordered(a, b);
                    truth = self.and(truth, is_ordered);
                }
                return self.logical(truth, result);
            }
            BinaryOp::Concatenate => unreachable!("a concatenation is lowered as a whole"),
            BinaryOp::And => Combiner::And,
            BinaryOp::Or => Combiner::Or,
            BinaryOp::Equivalent => Combiner::Equivalent,
            BinaryOp::NotEquivalent => Combiner::Xor,
        };
        let a = self.is_nonzero(a);
        let b = self.is_nonzero(b);
        let truth = self.combine(logical_op, a, b);
        self.logical(truth, result)
    }

    /// Compares scalars of any intrinsic type, giving i1.
    pub fn compare_values(&mut self, predicate: Predicate, a: Value, b: Value, ty: Type) -> Value {
        if is_string(ty) {
            return self.compare_strings(predicate, a, b, ty);
        }
        if !self.is_complex(a) {
            return self.compare(predicate, a, b);
        }
        let (ar, ai) = self.parts(a);
        let (br, bi) = self.parts(b);
        let real = self.compare(predicate, ar, br);
        let imaginary = self.compare(predicate, ai, bi);
        if predicate == Predicate::Equal {
            self.and(real, imaginary)
        } else {
            self.or(real, imaginary)
        }
    }

    /// The real number that a complex one was made from. Scaling by it is cheaper than complex
    /// arithmetic, and makes no NaN from an infinity times zero.
    fn as_real(&mut self, value: Value) -> Option<Value> {
        if !self.is_complex(value) {
            return None;
        }
        let (real, imaginary) = self.parts(value);
        (self.known(imaginary) == Some(0)).then_some(real)
    }

    pub fn multiply(&mut self, a: Value, b: Value) -> Value {
        match (self.as_real(a), self.as_real(b)) {
            (_, Some(factor)) => self.on_parts(a, |this, part| this.mul(part, factor)),
            (Some(factor), _) => self.on_parts(b, |this, part| this.mul(factor, part)),
            _ => self.combine(Combiner::Mul, a, b),
        }
    }

    fn divide(&mut self, a: Value, b: Value) -> Value {
        if !self.is_complex(a) {
            return self.div(a, b);
        }
        if let Some(divisor) = self.as_real(b) {
            return self.on_parts(a, |this, part| this.div(part, divisor));
        }
        // Smith's method, which does not overflow where the quotient does not.
        let (ar, ai) = self.parts(a);
        let (br, bi) = self.parts(b);
        let size_r = self.unary(Unary::Abs, br);
        let size_i = self.unary(Unary::Abs, bi);
        let swap = self.compare(Predicate::Less, size_r, size_i);
        let large = self.select(swap, bi, br);
        let small = self.select(swap, br, bi);
        let x = self.select(swap, ai, ar);
        let y = self.select(swap, ar, ai);
        let ratio = self.div(small, large);
        let [small_part, x_part, y_part] = [small, x, y].map(|value| self.mul(value, ratio));
        let denominator = self.add(large, small_part);
        let real = self.add(x, y_part);
        let straight = self.sub(y, x_part);
        let swapped = self.sub(x_part, y);
        let imaginary = self.select(swap, swapped, straight);
        let real = self.div(real, denominator);
        let imaginary = self.div(imaginary, denominator);
        self.complex(real, imaginary)
    }

    fn power(&mut self, base: Value, exponent: Value) -> Value {
        if !self.ty(exponent).is_integer() {
            return self.math(Math::Pow, &[base, exponent]);
        }
        let ty = self.ty(base);
        match self.known(exponent) {
            Some(known)
                if known.unsigned_abs() <= MAX_INLINE_POWER && (known >= 0 || !ty.is_integer()) =>
            {
                let power = self.constant_power(base, known.unsigned_abs());
                let one = self.like(base, 1.0);
                if known < 0 { self.divide(one, power) } else { power }
            }
            _ => {
                let name = format!("power.{ty}.{}", self.ty(exponent)).replace(' ', ".");
                self.call_helper(name, &[base, exponent], ty, |this, x| {
                    this.power_by_squaring(x[0], x[1])
                })
            }
        }
    }

    fn constant_power(&mut self, base: Value, exponent: u128) -> Value {
        match exponent {
            0 => self.like(base, 1.0),
            1 => base,
            _ => {
                let root = self.constant_power(base, exponent / 2);
                let square = self.multiply(root, root);
                if exponent % 2 == 1 { self.multiply(square, base) } else { square }
            }
        }
    }

    fn wrapping_multiply(&mut self, a: Value, b: Value) -> Value {
        if self.ty(a).is_integer() {
            self.binary(Binary::WrappingMul, a, b)
        } else {
            self.combine(Combiner::Mul, a, b)
        }
    }

    fn power_by_squaring(&mut self, base: Value, exponent: Value) -> Value {
        let ty = self.ty(base);
        let one = self.like(base, 1.0);
        let next = self.new_block(&[ty, ty, self.ty(exponent)]);
        let done = self.new_block(&[]);
        let negative = self.compare_with(Predicate::Less, exponent, 0);
        let magnitude = self.unary(Unary::Abs, exponent);
        self.jump(next, &[one, base, magnitude]);
        let &[so_far, factor, bits] = &self.switch_to(next)[..] else {
            unreachable!("the block has three parameters")
        };
        let odd = self.binary_with(Binary::And, bits, 1);
        let rest = self.binary_with(Binary::ShiftRight, bits, 1);
        let odd = self.is_nonzero(odd);
        let more = self.is_nonzero(rest);
        let power =
            self.choose_one(
                odd,
                |this, odd| {
                    if odd { this.wrapping_multiply(so_far, factor) } else { so_far }
                },
            );
        // The last square is skipped, as it could overflow when the result does not.
        let square =
            self.choose_one(
                more,
                |this, more| {
                    if more { this.wrapping_multiply(factor, factor) } else { one }
                },
            );
        self.branch(
            more,
            Target { block: next, arguments: [power, square, rest].into_iter().collect() },
            done,
        );
        self.switch_to(done);
        self.choose_one(negative, |this, negative| match negative {
            false => power,
            true if !ty.is_integer() => this.divide(one, power),
            true => {
                let size = this.unary(Unary::Abs, base);
                let zero = this.like(base, 0.0);
                let is_unit = this.compare(Predicate::Equal, size, one);
                this.select(is_unit, power, zero)
            }
        })
    }
}
