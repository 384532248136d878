//! Binary floating-point values of any kind, taken apart.

use super::{Remainder, Rounding};
use crate::variable::{load_bits, store_integer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    pub negative: bool,
    pub magnitude: Magnitude,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Magnitude {
    /// `significand` × 2^`exponent`.
    Finite {
        significand: u128,
        exponent: i32,
    },
    Infinite,
    NotANumber,
}

/// The encoding of a kind.
struct Layout {
    precision: u32,
    /// Bits below the exponent field: all of the precision only in the x87 format.
    stored_bits: u32,
    exponent_bits: u32,
}

impl Layout {
    fn of(kind: u8) -> Layout {
        let (precision, stored_bits, exponent_bits) = match kind {
            2 => (11, 10, 5),
            4 => (24, 23, 8),
            8 => (53, 52, 11),
            10 => (64, 64, 15),
            _ => (113, 112, 15),
        };
        Layout { precision, stored_bits, exponent_bits }
    }

    fn leading_bit(&self) -> u128 {
        1 << (self.precision - 1)
    }

    /// The exponent field of infinities and NaNs.
    fn special_field(&self) -> i32 {
        (1 << self.exponent_bits) - 1
    }

    /// The power of two that is the smallest subnormal number.
    fn least_exponent(&self) -> i32 {
        3 - (1 << (self.exponent_bits - 1)) - self.precision as i32
    }

    /// The exponent field and the significand nearest to a finite value.
    fn round(&self, value: u128, exponent: i32, negative: bool, mode: Rounding) -> (i32, u128) {
        let length = 128 - value.leading_zeros() as i32;
        let mut last_place = (exponent + length - self.precision as i32).max(self.least_exponent());
        let (mut significand, remainder) = match last_place - exponent {
            excess @ 1.. => Remainder::shift_out(value, excess as u32),
            excess => (value << -excess, Remainder::Zero),
        };
        significand += u128::from(mode.increments(remainder, negative, significand & 1 == 1));
        if significand >> self.precision != 0 {
            significand >>= 1;
            last_place += 1;
        }
        let field = last_place - self.least_exponent() + 1;
        if significand < self.leading_bit() {
            (0, significand)
        } else if field < self.special_field() {
            (field, significand)
        } else if mode.increments(Remainder::AboveHalf, negative, true) {
            (self.special_field(), self.leading_bit())
        } else {
            (self.special_field() - 1, 2 * self.leading_bit() - 1)
        }
    }
}

impl Float {
    pub fn finite(negative: bool, significand: u128, exponent: i32) -> Float {
        Float { negative, magnitude: Magnitude::Finite { significand, exponent } }
    }

    pub fn load(bytes: &[u8], kind: u8) -> Float {
        let layout = Layout::of(kind);
        let bits = load_bits(bytes);
        let field = (bits >> layout.stored_bits) as i32 & layout.special_field();
        let fraction = bits & (layout.leading_bit() - 1);
        let magnitude = match field {
            0 => Magnitude::Finite { significand: fraction, exponent: layout.least_exponent() },
            _ if field < layout.special_field() => Magnitude::Finite {
                significand: fraction | layout.leading_bit(),
                exponent: layout.least_exponent() + field - 1,
            },
            _ if fraction == 0 => Magnitude::Infinite,
            _ => Magnitude::NotANumber,
        };
        Float { negative: bits >> (layout.stored_bits + layout.exponent_bits) & 1 == 1, magnitude }
    }

    pub fn store(self, bytes: &mut [u8], kind: u8, mode: Rounding) {
        let layout = Layout::of(kind);
        let (field, significand) = match self.magnitude {
            Magnitude::Finite { significand: 0, .. } => (0, 0),
            Magnitude::Finite { significand, exponent } => {
                layout.round(significand, exponent, self.negative, mode)
            }
            Magnitude::Infinite => (layout.special_field(), layout.leading_bit()),
            Magnitude::NotANumber => (layout.special_field(), layout.leading_bit() / 2 * 3),
        };
        let head = u128::from(self.negative) << layout.exponent_bits | field as u128;
        let bits = head << layout.stored_bits | significand & ((1 << layout.stored_bits) - 1);
        store_integer(bytes, bits as i128);
    }

    pub fn from_f64(value: f64) -> Float {
        Float::load(&value.to_le_bytes(), 8)
    }

    pub fn to_f64(self) -> f64 {
        let mut bytes = [0; 8];
        self.store(&mut bytes, 8, Rounding::Nearest);
        f64::from_le_bytes(bytes)
    }

    /// Significant bits in a kind.
    pub fn precision(kind: u8) -> u32 {
        Layout::of(kind).precision
    }
}
