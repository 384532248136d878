//! Exact IEEE arithmetic on the real kinds.

use crate::program::Kind;
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert, Round, Status};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

/// A real of kind 2, 4, 8, 10 or 16. Equality is of bits; `compare` is Fortran's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Float {
    kind: Kind,
    /// Low word first. A `u128` would double the alignment of every element.
    words: [u64; 2],
}

#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    TowardZero,
    Down,
    Up,
    /// Ties go away from zero.
    Nearest,
}

/// Evaluates `$body` with `$format` naming the software float of `$kind`.
macro_rules! in_format {
    ($kind:expr, $format:ident => $body:expr) => {
        match $kind {
            2 => in_format!(@ Half, $format => $body),
            4 => in_format!(@ Single, $format => $body),
            8 => in_format!(@ Double, $format => $body),
            10 => in_format!(@ X87DoubleExtended, $format => $body),
            _ => in_format!(@ Quad, $format => $body),
        }
    };
    (@ $chosen:ty, $format:ident => $body:expr) => {{
        type $format = $chosen;
        $body
    }};
}

/// Evaluates `$body` on operands of one kind, and wraps its result as that kind.
macro_rules! compute {
    ($first:ident $(, $other:ident)* => $body:expr) => {{
        let kind = $first.kind;
        in_format!(kind, Format => {
            let $first = Format::from_bits($first.bits());
            $(let $other = Format::from_bits($other.bits());)*
            Float::from_bits(kind, $body.to_bits())
        })
    }};
}

macro_rules! operators {
    ($($name:ident $method:ident,)*) => {$(
        impl $name for Float {
            type Output = Float;
            fn $method(self, right: Float) -> Float {
                let left = self;
                compute!(left, right => left.$method(right).value)
            }
        }
    )*};
}

operators! { Add add, Sub sub, Mul mul, Div div, Rem rem, }

impl Neg for Float {
    type Output = Float;
    fn neg(self) -> Float {
        let value = self;
        compute!(value => -value)
    }
}

impl Float {
    pub fn from_bits(kind: Kind, bits: u128) -> Float {
        Float { kind, words: [bits as u64, (bits >> 64) as u64] }
    }

    pub fn bits(self) -> u128 {
        u128::from(self.words[0]) | u128::from(self.words[1]) << 64
    }

    pub fn kind(self) -> Kind {
        self.kind
    }

    pub fn zero(kind: Kind) -> Float {
        Float::from_bits(kind, 0)
    }

    pub fn huge(kind: Kind) -> Float {
        Float::from_bits(kind, in_format!(kind, Format => Format::largest().to_bits()))
    }

    pub fn tiny(kind: Kind) -> Float {
        Float::from_bits(kind, in_format!(kind, Format => Format::smallest_normalized().to_bits()))
    }

    pub fn infinity(kind: Kind) -> Float {
        Float::from_bits(kind, in_format!(kind, Format => Format::INFINITY.to_bits()))
    }

    pub fn radians_per_degree(kind: Kind) -> Float {
        Float::from_bits(16, 0x3ff9_1df4_6a25_29d3_915c_1d8b_ecdd_290c).convert(kind)
    }

    pub fn from_integer(kind: Kind, value: i128) -> Float {
        Float::from_bits(kind, in_format!(kind, Format => Format::from_i128(value).value.to_bits()))
    }

    /// Reads decimal text whose exponent letter, if any, is `e`.
    pub fn parse(kind: Kind, text: &str) -> Option<Float> {
        let bits = match kind {
            2 => text.parse::<Half>().ok()?.to_bits(),
            4 => text.parse::<f32>().ok()?.to_bits().into(),
            8 => text.parse::<f64>().ok()?.to_bits().into(),
            10 => text.parse::<X87DoubleExtended>().ok()?.to_bits(),
            _ => text.parse::<Quad>().ok()?.to_bits(),
        };
        Some(Float::from_bits(kind, bits))
    }

    /// Exact, as every kind fits in the widest.
    fn quad(self) -> Quad {
        in_format!(self.kind, Format => Format::from_bits(self.bits()).convert(&mut false).value)
    }

    pub fn convert(self, kind: Kind) -> Float {
        if kind == self.kind {
            return self;
        }
        let bits = in_format!(kind, Format => {
            FloatConvert::<Format>::convert(self.quad(), &mut false).value.to_bits()
        });
        Float::from_bits(kind, bits)
    }

    /// Truncates; `None` if the result does not fit in 128 bits.
    pub fn to_integer(self) -> Option<i128> {
        let result = self.quad().to_i128_r(128, Round::TowardZero, &mut false);
        (!result.status.contains(Status::INVALID_OP)).then_some(result.value)
    }

    pub fn round(self, rounding: Rounding) -> Float {
        let round = match rounding {
            Rounding::TowardZero => Round::TowardZero,
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
            Rounding::Nearest => Round::NearestTiesToAway,
        };
        let value = self;
        compute!(value => value.round_to_integral(round).value)
    }

    pub fn mul_add(self, factor: Float, addend: Float) -> Float {
        let value = self;
        compute!(value, factor, addend => value.mul_add(factor, addend).value)
    }

    /// Multiplies by a power of two.
    pub fn scale(self, exponent: i128) -> Float {
        let value = self;
        let exponent = exponent.clamp(-100_000, 100_000) as i32;
        compute!(value => value.scalbn(exponent))
    }

    /// The exponent in Fortran's model, whose fractions lie in [0.5, 1); zero for zero.
    pub fn exponent(self) -> i128 {
        if self.is_zero() { 0 } else { i128::from(self.quad().ilogb()) + 1 }
    }

    pub fn next_up(self) -> Float {
        let value = self;
        compute!(value => value.next_up().value)
    }

    pub fn abs(self) -> Float {
        if self.is_sign_negative() { -self } else { self }
    }

    pub fn copy_sign(self, sign: Float) -> Float {
        if sign.is_sign_negative() { -self.abs() } else { self.abs() }
    }

    pub fn compare(self, other: Float) -> Option<Ordering> {
        self.quad().partial_cmp(&other.quad())
    }

    pub fn is_zero(self) -> bool {
        in_format!(self.kind, Format => Format::from_bits(self.bits()).is_zero())
    }

    pub fn is_nan(self) -> bool {
        in_format!(self.kind, Format => Format::from_bits(self.bits()).is_nan())
    }

    pub fn is_finite(self) -> bool {
        in_format!(self.kind, Format => Format::from_bits(self.bits()).is_finite())
    }

    pub fn is_subnormal(self) -> bool {
        in_format!(self.kind, Format => Format::from_bits(self.bits()).is_denormal())
    }

    pub fn is_sign_negative(self) -> bool {
        in_format!(self.kind, Format => Format::from_bits(self.bits()).is_negative())
    }

    /// The bits of precision of a kind.
    pub fn digits(kind: Kind) -> i128 {
        in_format!(kind, Format => Format::PRECISION as i128)
    }

    /// The largest exponent of a kind, in Fortran's model.
    pub fn max_exponent(kind: Kind) -> i128 {
        Float::huge(kind).exponent()
    }

    pub fn min_exponent(kind: Kind) -> i128 {
        Float::tiny(kind).exponent()
    }
}
