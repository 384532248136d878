//! Vector versions of EXP, LOG, SIN, COS and `**` that give the C library's bits.
//!
//! Each computes its result to about 62 bits. The library errs by little more than half a unit in
//! the last place, so it can round another way than we do only if that value lies near the middle
//! of two floats. For those few lanes, and for unusual arguments, the library itself is called.

mod tables;

use std::ops::{Add, Mul, Sub};
use tables::{Pair, Table};

/// A vector of doubles. Each integer op works on the bits of a lane.
pub trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// A truth value for each lane.
    type Mask: Copy;

    fn all(value: f64) -> Self;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn rounded_to_single(self) -> Self;
    fn and_bits(self, bits: u64) -> Self;
    fn add_bits(self, other: Self) -> Self;
    fn sub_bits(self, other: Self) -> Self;
    fn shift_left(self, count: i32) -> Self;
    fn shift_right(self, count: i32) -> Self;
    /// The entry that the lowest four bits number.
    fn look_up(self, table: &[f64; 16]) -> Self;
    /// False for a NaN, and raises no flag.
    fn is_at_most(self, other: Self) -> Self::Mask;
    fn has_bits_of(self, other: Self) -> Self::Mask;
    fn both(first: Self::Mask, second: Self::Mask) -> Self::Mask;
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    /// Bit 0 for the first lane, and so on.
    fn as_bits(mask: Self::Mask) -> u32;
}

/// Whether the result is a single or a double.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

/// A result, and the bits of the lanes in which it is sure to be the library's.
pub type Rounded<V> = (V, u32);

/// Adding this leaves the nearest integer in the lowest bits of a double.
const TO_INTEGER: f64 = (3u64 << 51) as f64;
const SIGN: u64 = 1 << 63;

/// A sum of two doubles, of which the second is much smaller.
#[derive(Clone, Copy)]
struct Wide<V> {
    high: V,
    low: V,
}

impl<V: Lanes> Wide<V> {
    /// Exact, if the first is 0 or no smaller than the second.
    #[inline(always)]
    fn sum(larger: V, smaller: V) -> Wide<V> {
        let high = larger + smaller;
        Wide { high, low: larger - high + smaller }
    }

    #[inline(always)]
    fn entry(index: V, table: &Table) -> Wide<V> {
        Wide { high: index.look_up(&table.high), low: index.look_up(&table.low) }
    }

    /// It is sure where the error of rounding could grow by `slack` and still give that float.
    /// A slack of 1 / (1 - 2m) allows the library and us to err by m units in the last place.
    #[inline(always)]
    fn rounded(self, precision: Precision, slack: V, is_valid: V::Mask) -> (V, V::Mask) {
        let Wide { high, low } = Wide::sum(self.high, self.low);
        let (nearest, pushed) = match precision {
            Precision::Double => (high, low.mul_add(slack, high)),
            Precision::Single => {
                let nearest = high.rounded_to_single();
                (nearest, (high - nearest).mul_add(slack, nearest).rounded_to_single())
            }
        };
        (nearest, V::both(is_valid, nearest.has_bits_of(pushed)))
    }
}

/// The lanes outside the limits become 1, so that they raise no flag.
#[inline(always)]
fn within<V: Lanes>(value: V, size: V, [least, most]: [f64; 2]) -> (V, V::Mask) {
    let fits = V::both(V::all(least).is_at_most(size), size.is_at_most(V::all(most)));
    (V::select(fits, value, V::all(1.0)), fits)
}

#[inline(always)]
fn polynomial<V: Lanes>(x: V, coefficients: &[f64]) -> V {
    // Two chains side by side take half as long as Horner's one.
    let square = x * x;
    let mut sums = [V::all(0.0); 2];
    for (power, &coefficient) in coefficients.iter().enumerate().rev() {
        let is_first_of_chain = power + 2 >= coefficients.len();
        sums[power % 2] = match is_first_of_chain {
            true => V::all(coefficient),
            false => sums[power % 2].mul_add(square, V::all(coefficient)),
        };
    }
    sums[1].mul_add(x, sums[0])
}

/// The number of whole steps in `x`, in the lowest bits, and what is left.
#[inline(always)]
fn reduce<V: Lanes>(x: V, step: Pair) -> (V, Wide<V>) {
    let steps = x.mul_add(V::all(1.0 / step.high), V::all(TO_INTEGER));
    let negated = V::all(TO_INTEGER) - steps;
    (steps, Wide { high: negated.mul_add(V::all(step.high), x), low: negated * V::all(step.low) })
}

/// Without what is so small that its powers would underflow.
#[inline(always)]
fn flushed<V: Lanes>(small: V) -> V {
    small + V::all(1e-9) - V::all(1e-9)
}

/// e to the power of `x`, as a value near 1 and the bits to add to its exponent.
#[inline(always)]
fn exponential<V: Lanes>(x: Wide<V>) -> (Wide<V>, V) {
    let (steps, rest) = reduce(x.high, tables::EXPONENT_STEP);
    let rest = Wide { low: rest.low + x.low, ..rest };
    let power = Wide::entry(steps, &tables::POWERS_OF_TWO);
    let r = flushed(rest.high + rest.low);
    let curve = (r * r).mul_add(polynomial(r, &tables::EXPONENTIAL_SERIES), rest.low);
    let high = power.high.mul_add(rest.high, power.high);
    let lost = power.high.mul_add(rest.high, power.high - high);
    let low = power.high.mul_add(curve, power.low.mul_add(r, power.low)) + lost;
    (Wide { high, low }, steps.shift_right(4).shift_left(52))
}

/// For a positive, normal `x`.
#[inline(always)]
fn logarithm<V: Lanes>(x: V) -> Wide<V> {
    const EXPONENT: u64 = 0xfff << 52;
    let one = V::all(1.0);
    let place = x.sub_bits(V::all(tables::LEAST_FRACTION));
    let fraction = x.sub_bits(place.and_bits(EXPONENT));
    let biased = place.add_bits(one).shift_right(52).add_bits(V::all(TO_INTEGER));
    let twos = biased - V::all(TO_INTEGER + 1023.0);
    let index = place.shift_right(48);

    let inverse = index.look_up(&tables::INVERSES);
    let product = fraction * inverse;
    let (r, r_low) = (product - one, fraction.mul_add(inverse, V::all(-1.0) * product));
    let known = Wide::entry(index, &tables::LOGARITHMS);
    // Both high parts are short enough for this to be exact.
    let whole = twos.mul_add(V::all(tables::SHORT_LOG_2.high), known.high);
    let linear = Wide::sum(whole, r);
    let (square, half) = (r * r, V::all(-0.5) * r);
    let quadratic = Wide::sum(linear.high, half * r);
    let square_low = half.mul_add(r, V::all(0.5) * square);
    let slope = (one - r).mul_add(square, one - r);
    let small = twos.mul_add(V::all(tables::SHORT_LOG_2.low), known.low) + linear.low;
    let small = r_low.mul_add(slope, small) + (quadratic.low + square_low);
    let low = (square * r).mul_add(polynomial(r, &tables::LOGARITHM_SERIES), small);
    Wide::sum(quadratic.high, low)
}

const NORMAL: [f64; 2] = [1e-300, 1e300];

#[inline(always)]
pub fn exp<V: Lanes>([x]: [V; 1], precision: Precision) -> Rounded<V> {
    // The library's error is at most 0.502 and 0.511 units.
    let (limit, slack) = if precision == Precision::Single { (80.0, 1.01) } else { (700.0, 1.03) };
    let (x, is_valid) = within(x, x.and_bits(!SIGN), [0.0, limit]);
    let (fraction, scale) = exponential(Wide { high: x, low: V::all(0.0) });
    let (nearest, is_sure) = fraction.rounded(precision, V::all(slack), is_valid);
    (nearest.add_bits(scale), V::as_bits(is_sure))
}

/// Only for doubles: the library's single logarithm is too far from the nearest float.
#[inline(always)]
pub fn log<V: Lanes>([x]: [V; 1], precision: Precision) -> Rounded<V> {
    let (x, is_valid) = within(x, x, NORMAL);
    // The library's error is at most 0.519 units.
    let (nearest, is_sure) = logarithm(x).rounded(precision, V::all(1.055), is_valid);
    (nearest, V::as_bits(is_sure))
}

#[inline(always)]
pub fn pow<V: Lanes>([base, power]: [V; 2], precision: Precision) -> Rounded<V> {
    let zero = V::all(0.0);
    // Physics often has nothing of a substance.
    let gives_zero = V::both(base.has_bits_of(zero), V::all(NORMAL[0]).is_at_most(power));
    let (base, has_valid_base) = within(base, base, NORMAL);
    let (power, has_valid_power) = within(power, power.and_bits(!SIGN), [1e-30, 1e30]);
    let logarithm = logarithm(base);
    let high = power * logarithm.high;
    let low = power.mul_add(logarithm.low, power.mul_add(logarithm.high, zero - high));
    let (high, is_in_range) = within(high, high.and_bits(!SIGN), [0.0, 64.0]);
    let (fraction, scale) = exponential(Wide { high, low: V::select(is_in_range, low, zero) });
    // An error in the logarithm, ours or the library's, grows with the size of the result's.
    let (least, growth) = if precision == Precision::Single { (1.01, 0.02) } else { (1.04, 0.006) };
    let slack = high.and_bits(!SIGN).mul_add(V::all(growth), V::all(least));
    let is_valid = V::both(is_in_range, V::both(has_valid_base, has_valid_power));
    let (nearest, is_sure) = fraction.rounded(precision, slack, is_valid);
    let result = V::select(gives_zero, zero, nearest.add_bits(scale));
    (result, V::as_bits(is_sure) | V::as_bits(gives_zero))
}

#[inline(always)]
pub fn sin<V: Lanes>([x]: [V; 1], precision: Precision) -> Rounded<V> {
    sine_ahead(x, 0, precision)
}

#[inline(always)]
pub fn cos<V: Lanes>([x]: [V; 1], precision: Precision) -> Rounded<V> {
    sine_ahead(x, 8, precision)
}

/// The sine of `x` and so many sixteenths of pi.
#[inline(always)]
fn sine_ahead<V: Lanes>(x: V, sixteenths: u64, precision: Precision) -> Rounded<V> {
    let (x, is_valid) = within(x, x.and_bits(!SIGN), [0.0, 1e5]);
    let (steps, rest) = reduce(x, tables::ANGLE_STEP);
    let steps = steps.add_bits(V::all(f64::from_bits(sixteenths)));
    let (sine, cosine) = (Wide::entry(steps, &tables::SINES), Wide::entry(steps, &tables::COSINES));
    let r = flushed(rest.high + rest.low);
    let square = r * r;
    let odd = (square * r).mul_add(polynomial(square, &tables::SINE_SERIES), rest.low);
    let even = square * polynomial(square, &tables::COSINE_SERIES);
    let high = cosine.high.mul_add(rest.high, sine.high);
    let lost = cosine.high.mul_add(rest.high, sine.high - high);
    let low = cosine.high.mul_add(odd, cosine.low.mul_add(r, sine.low) + lost);
    let low = sine.high.mul_add(even, low);
    // Near a zero, too few bits of the angle are left.
    let is_valid = V::both(is_valid, V::all(1e-7).is_at_most(high.and_bits(!SIGN)));
    let value = Wide { high: V::select(is_valid, high, V::all(1.0)), low };
    // The library's error is at most 0.561 and 0.55 units.
    let (nearest, is_sure) = value.rounded(precision, V::all(1.17), is_valid);
    let sign = steps.shift_right(4).shift_left(63);
    (nearest.add_bits(sign), V::as_bits(is_sure))
}
