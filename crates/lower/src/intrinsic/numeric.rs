//! Elemental numeric and mathematical functions.

use crate::context::Lowerer;
use crate::context::types::carrier;
use ferrotran_ir::{self as ir, Binary, Build, Float, Math, Predicate, Unary, Value};
use ferrotran_sema::constant::Float as Constant;
use ferrotran_sema::program::{Intrinsic, Type};

/// This many terms of the asymptotic series of ERFC_SCALED serve where ERFC would underflow.
const ASYMPTOTIC_TERMS: i64 = 12;
/// Below this, ERFC_SCALED overflows in every precision.
const OVERFLOWS_BELOW: f64 = -200.0;

fn library_function(intrinsic: Intrinsic) -> Option<Math> {
    macro_rules! table {
        ($($same:ident)*; $($from:ident => $to:ident),*) => {
            match intrinsic {
                $(Intrinsic::$same => Some(Math::$same),)*
                $(Intrinsic::$from => Some(Math::$to),)*
                _ => None,
            }
        };
    }
    table!(
        Sqrt Exp Log Log10 Sin Cos Tan Asin Acos Atan Atan2 Sinh Cosh Tanh Asinh Acosh Atanh Hypot Erf Erfc Gamma
        LogGamma CopySign Fma;
        BesselJ0 => J0, BesselJ1 => J1, BesselY0 => Y0, BesselY1 => Y1
    )
}

impl Lowerer<'_, '_> {
    pub(super) fn numeric_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        x: &[Value],
        ty: Type,
    ) -> Option<Value> {
        let is_integer = self.ty(x[0]).is_integer();
        let mut rounded = |how: Math| {
            let whole = self.math(how, &x[..1]);
            Some(self.convert(whole, carrier(ty)))
        };
        Some(match intrinsic {
            Intrinsic::Aint => return rounded(Math::Trunc),
            Intrinsic::Anint | Intrinsic::Nint => return rounded(Math::Round),
            Intrinsic::Ceiling => return rounded(Math::Ceil),
            Intrinsic::Floor => return rounded(Math::Floor),
            Intrinsic::Abs if self.is_complex(x[0]) => {
                let (real, imaginary) = self.parts(x[0]);
                self.math(Math::Hypot, &[real, imaginary])
            }
            Intrinsic::Abs => self.unary(Unary::Abs, x[0]),
            Intrinsic::Aimag => self.parts(x[0]).1,
            Intrinsic::Cmplx => self.complex(x[0], x[1]),
            Intrinsic::Conjg => self.conjugate(x[0]),
            Intrinsic::Dim => {
                let exceeds = self.compare(Predicate::Greater, x[0], x[1]);
                let difference = self.sub(x[0], x[1]);
                let zero = self.like(x[0], 0.0);
                self.select(exceeds, difference, zero)
            }
            Intrinsic::Max | Intrinsic::Min => {
                let op = if intrinsic == Intrinsic::Max { Binary::Max } else { Binary::Min };
                // The first goes last, so that `m = max(m, a, b)` uses `m` once and can be vectorised.
                let rest = x[2..].iter().fold(x[1], |so_far, &next| self.binary(op, so_far, next));
                self.binary(op, x[0], rest)
            }
            Intrinsic::Mod => self.remainder(x[0], x[1]),
            Intrinsic::Modulo => self.modulo(x[0], x[1]),
            Intrinsic::Sign if is_integer => {
                let size = self.unary(Unary::Abs, x[0]);
                let negative = self.compare_with(Predicate::Less, x[1], 0);
                let negated = self.unary(Unary::Negate, size);
                self.select(negative, negated, size)
            }
            Intrinsic::Sign => self.math(Math::CopySign, x),
            Intrinsic::BesselJn | Intrinsic::BesselYn => {
                let order = self.convert(x[0], ir::Type::I32);
                self.math(
                    if intrinsic == Intrinsic::BesselJn { Math::Jn } else { Math::Yn },
                    &[order, x[1]],
                )
            }
            Intrinsic::ErfcScaled => self.erfc_scaled(x[0]),
            Intrinsic::Sind => self.sine_of_degrees(x[0]),
            Intrinsic::Cosd => self.cosine_of_degrees(x[0]),
            Intrinsic::Tand => {
                let sine = self.sine_of_degrees(x[0]);
                let cosine = self.cosine_of_degrees(x[0]);
                self.div(sine, cosine)
            }
            _ => self.math(library_function(intrinsic)?, x),
        })
    }

    fn remainder(&mut self, a: Value, p: Value) -> Value {
        if self.ty(a).is_integer() { self.rem(a, p) } else { self.math(Math::Fmod, &[a, p]) }
    }

    fn modulo(&mut self, a: Value, p: Value) -> Value {
        let remainder = self.remainder(a, p);
        let [below, divisor_below] =
            [remainder, p].map(|value| self.compare_with(Predicate::Less, value, 0));
        let signs_differ = self.xor(below, divisor_below);
        let is_zero = self.is_zero(remainder);
        let mut zero = self.like(p, 0.0);
        let correction = self.select(signs_differ, p, zero);
        let result = self.add(remainder, correction);
        if self.ty(p).is_float() {
            zero = self.math(Math::CopySign, &[zero, p]);
        }
        self.select(is_zero, zero, result)
    }

    /// The angle is reduced exactly, so that multiples of 30 and 90 degrees give exact results.
    fn sine_of_degrees(&mut self, angle: Value) -> Value {
        let [half, one, right, straight, full] =
            [0.5, 1.0, 90.0, 180.0, 360.0].map(|value| self.like(angle, value));
        let size = self.unary(Unary::Abs, angle);
        let within_turn = self.remainder(size, full);
        let rising = self.remainder(within_turn, straight);
        let falling = self.sub(straight, rising);
        let acute = self.min(rising, falling);
        let complement = self.sub(right, acute);
        let per_degree = self.model_number(angle, Constant::radians_per_degree);
        let is_steep = self.compare_with(Predicate::Greater, acute, 45);
        let value = self.choose_one(is_steep, |this, is_steep| {
            let radians = this.mul(if is_steep { complement } else { acute }, per_degree);
            this.math(if is_steep { Math::Cos } else { Math::Sin }, &[radians])
        });
        let is_half = self.compare_with(Predicate::Equal, acute, 30);
        let value = self.select(is_half, half, value);
        let is_below = self.compare(Predicate::Greater, within_turn, straight);
        let negated = self.unary(Unary::Negate, value);
        let value = self.select(is_below, negated, value);
        let sign = self.math(Math::CopySign, &[one, angle]);
        self.mul(value, sign)
    }

    fn cosine_of_degrees(&mut self, angle: Value) -> Value {
        let [right, full] = [90.0, 360.0].map(|value| self.like(angle, value));
        let size = self.unary(Unary::Abs, angle);
        let forward = self.remainder(size, full);
        let backward = self.sub(full, forward);
        let nearest = self.min(forward, backward);
        let complement = self.sub(right, nearest);
        self.sine_of_degrees(complement)
    }

    /// Works in double precision where that is enough, as devices have no more.
    fn erfc_scaled(&mut self, x: Value) -> Value {
        let (format, asymptotic_from) =
            if self.ty(x).size() > 8 { (Float::F128, 100) } else { (Float::F64, 25) };
        let ty = ir::Type::Float(format);
        let name = format!("erfc_scaled_{format:?}");
        let wide = self.convert(x, ty);
        let result = self.call_helper(name, &[wide], ty, |this, x| {
            let least = this.like(x[0], OVERFLOWS_BELOW);
            let overflows = this.compare(Predicate::Less, x[0], least);
            let x = this.select(overflows, least, x[0]);
            let square = this.mul(x, x);
            let one = this.like(x, 1.0);
            let large = this.compare_with(Predicate::Greater, x, asymptotic_from);
            this.choose_one(large, |this, large| {
                if !large {
                    let scale = this.math(Math::Exp, &[square]);
                    let erfc = this.math(Math::Erfc, &[x]);
                    // The exponential would magnify the rounding error of the square.
                    let negated = this.unary(Unary::Negate, square);
                    let error = this.math(Math::Fma, &[x, x, negated]);
                    let product = this.mul(scale, erfc);
                    let correction = this.add(one, error);
                    return this.mul(product, correction);
                }
                let minus_one = this.like(x, -1.0);
                let twice = this.times(square, 2);
                let series = (1..=ASYMPTOTIC_TERMS).rev().fold(one, |tail, term| {
                    let scaled = this.times(tail, 2 * term - 1);
                    let term = this.div(scaled, twice);
                    this.sub(one, term)
                });
                let pi = this.math(Math::Acos, &[minus_one]);
                let root = this.math(Math::Sqrt, &[pi]);
                let denominator = this.mul(x, root);
                this.div(series, denominator)
            })
        });
        self.convert(result, self.ty(x))
    }
}
