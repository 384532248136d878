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
    if is_native(kind, mode) {
        digits.extend_from_slice(if exponent < 0 { b"e-0" } else { b"e0" });
        push_unsigned(digits, exponent.unsigned_abs().into());
        digits.splice(..0, negative.then_some(b'-'));
        store_plain(bytes, kind, digits, mode).expect("the text was built from digits");
        return;
    }
    // Scale to between 118 and 124 bits. The lowest then stands for all that is cut off.
    let twos = 123 - (order as f64 * std::f64::consts::LOG2_10) as i32;
    let (whole, remainder) = scale_exactly(parse::<BigUint>(digits), twos + exponent, exponent);
    let whole = u128::try_from(whole).expect("the quotient was scaled to fit");
    let significand = whole | u128::from(remainder != Remainder::Zero);
    Float::finite(negative, significand, -twos).store(bytes, kind, mode);
}

fn is_native(kind: u8, mode: Rounding) -> bool {
    matches!((kind, mode), (4 | 8, Rounding::Nearest | Rounding::ProcessorDefined))
}

/// Stores a real that is written as most languages write one, if Rust has its kind and rounding.
pub fn store_plain(bytes: &mut [u8], kind: u8, text: &[u8], mode: Rounding) -> Option<()> {
    let text = str::from_utf8(text).ok().filter(|_| is_native(kind, mode))?;
    match kind {
        4 => bytes.copy_from_slice(&text.parse::<f32>().ok()?.to_le_bytes()),
        _ => bytes.copy_from_slice(&text.parse::<f64>().ok()?.to_le_bytes()),
    }
    Some(())
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> T {
    let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    number.expect("the text was built from digits")
}
