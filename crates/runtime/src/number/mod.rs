//! Exact conversion between decimal digits and reals of every kind.

mod float;
mod from_decimal;
mod to_decimal;

pub use float::{Float, Magnitude};
pub use from_decimal::{store_decimal, store_plain};
pub use to_decimal::{Digits, push_unsigned};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    Up,
    Down,
    Zero,
    /// Ties go to the even neighbour.
    Nearest,
    /// Ties go away from zero.
    Compatible,
    /// As `Nearest`; INQUIRE tells them apart.
    #[default]
    ProcessorDefined,
}

/// What was cut off a magnitude, compared with half a unit in its last place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Remainder {
    #[default]
    Zero,
    BelowHalf,
    Half,
    AboveHalf,
}

impl Remainder {
    fn new(is_zero: bool, against_half: std::cmp::Ordering) -> Self {
        match against_half {
            _ if is_zero => Self::Zero,
            std::cmp::Ordering::Less => Self::BelowHalf,
            std::cmp::Ordering::Equal => Self::Half,
            std::cmp::Ordering::Greater => Self::AboveHalf,
        }
    }

    /// `value` without its `bits` low bits, of which there is at least one, and what those were.
    fn shift_out(value: u128, bits: u32) -> (u128, Self) {
        if bits > 128 {
            return (0, Self::new(value == 0, std::cmp::Ordering::Less));
        }
        let fraction = value << (128 - bits);
        (value.unbounded_shr(bits), Self::new(fraction == 0, fraction.cmp(&(1 << 127))))
    }
}

impl Rounding {
    /// Whether a truncated magnitude must grow by one unit.
    fn increments(self, remainder: Remainder, negative: bool, odd: bool) -> bool {
        match self {
            Self::Up => remainder != Remainder::Zero && !negative,
            Self::Down => remainder != Remainder::Zero && negative,
            Self::Zero => false,
            Self::Compatible => remainder >= Remainder::Half,
            Self::Nearest | Self::ProcessorDefined => {
                remainder == Remainder::AboveHalf || (remainder == Remainder::Half && odd)
            }
        }
    }
}

/// Rounds `significand` × 2^`exponent` to 1.f × 2^p with `fraction_bits` in f, and returns 1.f as
/// an integer, and p. Zero gives zeros.
pub fn normalise(
    significand: u128,
    exponent: i32,
    fraction_bits: u32,
    negative: bool,
    mode: Rounding,
) -> (u128, i32) {
    if significand == 0 {
        return (0, 0);
    }
    let zeros = significand.leading_zeros();
    let (value, remainder) = Remainder::shift_out(significand << zeros, 127 - fraction_bits);
    let value = value + u128::from(mode.increments(remainder, negative, value & 1 == 1));
    let carry = (value >> (fraction_bits + 1)) as u32;
    (value >> carry, exponent + (127 - zeros + carry) as i32)
}
