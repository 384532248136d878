//! Binary to decimal: in 128-bit arithmetic where that is exact, else with big integers.

use super::{Remainder, Rounding};
use num_bigint::BigUint;

/// All powers of five that fit in 128 bits.
const POWERS_OF_FIVE: [u128; 56] = {
    let mut powers = [1; 56];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = 5 * powers[index - 1];
        index += 1;
    }
    powers
};

/// Appends the decimal digits of `value`; zero has none.
pub fn push_unsigned(text: &mut Vec<u8>, value: u128) {
    let mut digits = itoa::Buffer::new();
    text.extend_from_slice(match u64::try_from(value) {
        Ok(0) => return,
        Ok(narrow) => digits.format(narrow).as_bytes(),
        Err(_) => digits.format(value).as_bytes(),
    });
}

/// A magnitude as 0.`text` × 10^`exponent`. `text` has no leading zero, so zero has no digits.
#[derive(Debug, Default)]
pub struct Digits {
    pub text: Vec<u8>,
    pub exponent: i32,
    remainder: Remainder,
}

impl Digits {
    /// Becomes `significand` × 2^`exponent`, cut off `places` digits after the point.
    pub fn set_places(&mut self, significand: u128, exponent: i32, places: i32) {
        /// A number of any kind has no digit further than this from the point.
        const REACH: i32 = 16_500;
        self.text.clear();
        if significand == 0 {
            (self.exponent, self.remainder) = (-places, Remainder::Zero);
            return;
        }
        let places = places.min(REACH);
        // Dropping trailing zero bits keeps round numbers of every kind on the fast path.
        let zeros = significand.trailing_zeros();
        let fives = places.max(-REACH);
        let (significand, twos) = (significand >> zeros, exponent + zeros as i32 + fives);
        self.remainder = match scale_small(significand, twos, fives) {
            Some((whole, remainder)) => {
                push_unsigned(&mut self.text, whole);
                remainder
            }
            None => scale_big(&mut self.text, significand, twos, fives),
        };
        self.exponent = self.text.len() as i32 - places;
    }

    /// Becomes `significand` × 2^`exponent`, cut off after `count` digits or one more.
    pub fn set_significant(&mut self, significand: u128, exponent: i32, count: usize) {
        /// log10(2) × 2^32, precise enough to give exact floors over every kind's range.
        const LOG10_2: i64 = 1_292_913_986;
        let top_bit = exponent + 127 - significand.leading_zeros() as i32;
        let least_exponent = ((i64::from(top_bit) * LOG10_2) >> 32) as i32 + 1;
        self.set_places(significand, exponent, count as i32 - least_exponent);
    }

    /// Rounds to `count` digits, of which there must be as many. A carry out of the first digit
    /// raises the exponent, and the digits after those in `text` are zeros.
    pub fn round(&mut self, count: usize, negative: bool, mode: Rounding) {
        if let Some((&first, rest)) = self.text.get(count..).and_then(<[u8]>::split_first) {
            let exact = self.remainder == Remainder::Zero && rest.iter().all(|&d| d == b'0');
            self.remainder =
                Remainder::new(first == b'0' && exact, (first, !exact).cmp(&(b'5', false)));
            self.text.truncate(count);
        }
        let odd = self.text.last().is_some_and(|digit| digit & 1 == 1);
        if mode.increments(std::mem::take(&mut self.remainder), negative, odd) {
            while self.text.pop_if(|digit| *digit == b'9').is_some() {}
            match self.text.last_mut() {
                Some(digit) => *digit += 1,
                None => {
                    self.text.push(b'1');
                    self.exponent += 1;
                }
            }
        }
    }
}

/// The whole part of `value` × 2^`twos` × 5^`fives`, unless 128 bits are too few to find it.
fn scale_small(value: u128, twos: i32, fives: i32) -> Option<(u128, Remainder)> {
    let shift_left =
        |value: u128, bits: u32| (bits <= value.leading_zeros()).then(|| value << bits);
    let power = *POWERS_OF_FIVE.get(fives.unsigned_abs() as usize)?;
    let (numerator, denominator) = match (fives >= 0, twos >= 0) {
        (true, true) => {
            return Some((shift_left(value.checked_mul(power)?, twos as u32)?, Remainder::Zero));
        }
        (true, false) => {
            return Some(Remainder::shift_out(value.checked_mul(power)?, twos.unsigned_abs()));
        }
        (false, true) => (shift_left(value, twos as u32)?, power),
        (false, false) => (value, shift_left(power, twos.unsigned_abs())?),
    };
    let rest = numerator % denominator;
    Some((numerator / denominator, Remainder::new(rest == 0, rest.cmp(&(denominator - rest)))))
}

/// Appends the digits of the whole part of `value` × 2^`twos` × 5^`fives`.
fn scale_big(text: &mut Vec<u8>, value: u128, twos: i32, fives: i32) -> Remainder {
    let (whole, remainder) = scale_exactly(value.into(), twos, fives);
    match u128::try_from(&whole) {
        Ok(small) => push_unsigned(text, small),
        Err(_) => text.extend_from_slice(whole.to_str_radix(10).as_bytes()),
    }
    remainder
}

/// The whole part of `value` × 2^`twos` × 5^`fives`, and what is left.
pub(super) fn scale_exactly(value: BigUint, twos: i32, fives: i32) -> (BigUint, Remainder) {
    let factor = |twos: i32, fives: i32| {
        BigUint::from(5u8).pow(fives.max(0).unsigned_abs()) << twos.max(0).unsigned_abs()
    };
    let (numerator, denominator) = (value * factor(twos, fives), factor(-twos, -fives));
    let whole = &numerator / &denominator;
    let twice_rest = (numerator - &whole * &denominator) << 1u32;
    (whole, Remainder::new(twice_rest == BigUint::ZERO, twice_rest.cmp(&denominator)))
}
