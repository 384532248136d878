//! Functions of the floating-point model.

use crate::context::Lowerer;
use crate::context::types::carrier;
use ferrotran_ir::{self as ir, Build, Math, Predicate, Unary, Value};
use ferrotran_sema::constant::Float;
use ferrotran_sema::program::{Intrinsic, Kind, Type};

/// Beyond any exponent, yet safe to add to one.
const MAX_SCALING: i64 = 1 << 20;

impl Lowerer<'_, '_> {
    pub(super) fn model_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        x: &[Value],
        ty: Type,
    ) -> Option<Value> {
        if !self.ty(x[0]).is_float() {
            return None;
        }
        let number = x[0];
        let digits = Float::digits(self.real_kind(x[0])) as i64;
        let truth = match intrinsic {
            Intrinsic::Exponent => {
                let exponent = self.exponent(number);
                let finite = self.is_finite(number);
                let huge = self.i32(i32::MAX);
                let exponent = self.select(finite, exponent, huge);
                return Some(self.convert(exponent, carrier(ty)));
            }
            Intrinsic::Fraction => return Some(self.fraction(number)),
            Intrinsic::Scale => return Some(self.scale(number, x[1])),
            Intrinsic::SetExponent => {
                let fraction = self.fraction(number);
                return Some(self.scale(fraction, x[1]));
            }
            Intrinsic::Rrspacing => {
                let fraction = self.fraction(number);
                let digits = self.i64(digits);
                let size = self.unary(Unary::Abs, fraction);
                return Some(self.scale(size, digits));
            }
            Intrinsic::Spacing => {
                let exponent = self.exponent(number);
                let one = self.like(number, 1.0);
                let tiny = self.model_number(number, Float::tiny);
                let exponent = self.plus(exponent, -digits);
                let spacing = self.scale(one, exponent);
                let is_zero = self.is_zero(number);
                let spacing = self.max(spacing, tiny);
                let spacing = self.select(is_zero, tiny, spacing);
                return Some(self.if_finite(number, spacing));
            }
            Intrinsic::Nearest => {
                let infinity = self.like(x[1], f64::INFINITY);
                let direction = x[1];
                let limit = self.math(Math::CopySign, &[infinity, direction]);
                let limit = self.convert(limit, self.ty(number));
                return Some(self.math(Math::NextAfter, &[number, limit]));
            }
            Intrinsic::IsNan => self.is_nan(number),
            Intrinsic::IsFinite => self.is_finite(number),
            Intrinsic::IsNormal => {
                let size = self.unary(Unary::Abs, number);
                let tiny = self.model_number(number, Float::tiny);
                let large = self.compare(Predicate::GreaterOrEqual, size, tiny);
                let is_zero = self.is_zero(number);
                let finite = self.is_finite(number);
                let not_subnormal = self.or(large, is_zero);
                self.and(not_subnormal, finite)
            }
            Intrinsic::IsNegative => {
                let one = self.like(number, 1.0);
                let sign = self.math(Math::CopySign, &[one, number]);
                let negative = self.compare_with(Predicate::Less, sign, 0);
                let is_number = self.compare(Predicate::Equal, number, number);
                self.and(negative, is_number)
            }
            _ => return None,
        };
        Some(self.logical(truth, ty))
    }

    fn real_kind(&self, number: Value) -> Kind {
        (self.ty(number).bits() / 8) as Kind
    }

    /// A constant of the model, in the kind of `model`.
    pub(super) fn model_number(&mut self, model: Value, constant: fn(Kind) -> Float) -> Value {
        self.int(self.ty(model), constant(self.real_kind(model)).bits() as i128)
    }

    pub(super) fn is_nan(&mut self, number: Value) -> Value {
        self.compare(Predicate::NotEqual, number, number)
    }

    fn is_finite(&mut self, number: Value) -> Value {
        let size = self.unary(Unary::Abs, number);
        let infinity = self.like(number, f64::INFINITY);
        self.compare(Predicate::Less, size, infinity)
    }

    /// The result, or NaN if the number is not finite.
    fn if_finite(&mut self, number: Value, result: Value) -> Value {
        let finite = self.is_finite(number);
        let nan = self.like(number, f64::NAN);
        self.select(finite, result, nan)
    }

    /// As i32; 0 for zero and for what is not finite.
    fn exponent(&mut self, number: Value) -> Value {
        let finite = self.is_finite(number);
        let nonzero = self.is_nonzero(number);
        let half = self.like(number, 0.5);
        let ordinary = self.and(finite, nonzero);
        let number = self.select(ordinary, number, half);
        let exponent = self.math(Math::Logb, &[number]);
        let exponent = self.convert(exponent, ir::Type::I32);
        self.plus(exponent, 1)
    }

    fn fraction(&mut self, number: Value) -> Value {
        let exponent = self.exponent(number);
        let down = self.unary(Unary::Negate, exponent);
        let fraction = self.math(Math::Scalbn, &[number, down]);
        self.if_finite(number, fraction)
    }

    fn scale(&mut self, number: Value, exponent: Value) -> Value {
        let exponent = self.convert(exponent, ir::Type::I64);
        let exponent = self.at_least(exponent, -MAX_SCALING);
        let exponent = self.binary_with(ir::Binary::Min, exponent, MAX_SCALING);
        let exponent = self.convert(exponent, ir::Type::I32);
        self.math(Math::Scalbn, &[number, exponent])
    }
}
