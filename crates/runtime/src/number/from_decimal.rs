//! Decimal to binary, correctly rounded.

use super::to_decimal::scale_exactly;
use super::{Float, Remainder, Rounding, push_unsigned};
use num_bigint::BigUint;

/// A power of ten beyond the range of every kind, subnormal numbers included.
const OUT_OF_RANGE: i64 = 5000;

/// Stores ±`digits` × 10^`exponent` as a real. `digits` are ASCII with no leading zero, and serve
/// as scratch space.
pub fn store_decimal(
    bytes: &mut [u8],
    kind: u8,
    negative: bool,
    digits: &mut Vec<u8>,
    exponent: i64,
    mode: Rounding,
) {
    if digits.is_empty() {
        return Float::finite(negative, 0, 0).store(bytes, kind, mode);
    }
    let length = digits.len() as i64;
    let order = (exponent + length).clamp(-OUT_OF_RANGE, OUT_OF_RANGE);
    let exponent = (order - length) as i32;
    if kind <= 8 && matches!(mode, Rounding::Nearest | Rounding::ProcessorDefined) {
        digits.extend_from_slice(if exponent < 0 { b"e-0" } else { b"e0" });
        push_unsigned(digits, exponent.unsigned_abs().into());
        if kind == 4 {
            let value: f32 = parse(digits);
            bytes.copy_from_slice(&(if negative { -value } else { value }).to_le_bytes());
        } else {
            let value: f64 = parse(digits);
            bytes.copy_from_slice(&(if negative { -value } else { value }).to_le_bytes());
        }
        return;
    }
    // Scale to between 118 and 124 bits. The lowest then stands for all that is cut off.
    let twos = 123 - (order as f64 * std::f64::consts::LOG2_10) as i32;
    let (whole, remainder) = scale_exactly(parse::<BigUint>(digits), twos + exponent, exponent);
    let whole = u128::try_from(whole).expect("the quotient was scaled to fit");
    let significand = whole | u128::from(remainder != Remainder::Zero);
    Float::finite(negative, significand, -twos).store(bytes, kind, mode);
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> T {
    let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    number.expect("the text was built from digits")
}
