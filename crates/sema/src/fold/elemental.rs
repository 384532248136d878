//! The intrinsic functions of scalars.

use super::arithmetic::{binary, compare, exact};
use super::{Failure, Folded, LARGEST_BYTES, invalid, quad};
use crate::constant::{Rounding, wrap};
use crate::prelude::*;
use Intrinsic::*;
use std::cmp::Ordering;

const BLANK: u32 = b' ' as u32;

/// `arguments` are those present, the first of which has `kind`.
pub(super) fn apply(
    intrinsic: Intrinsic,
    arguments: &[&Scalar],
    kind: Kind,
    result_kind: Kind,
) -> Folded<Scalar> {
    let first = arguments[0];
    let second = arguments[1.min(arguments.len() - 1)];
    if let Some(result) = quad::function(intrinsic, first) {
        return Ok(result);
    }
    match (intrinsic, first) {
        (Merge, _) => Ok(if arguments[2].is_true() { first } else { second }.clone()),
        (Max | Min, _) => {
            let wanted = if intrinsic == Max { Ordering::Greater } else { Ordering::Less };
            let is_better =
                |new, best| compare(new, best) == Some(wanted) || compare(best, best).is_none();
            let best = arguments
                .iter()
                .fold(first, |best, new| if is_better(new, best) { new } else { best });
            Ok(best.with_length(
                arguments.iter().map(|each| each.text().len() as u64).max().unwrap_or(0),
            ))
        }
        (Dim, _) => match compare(first, second) {
            Some(Ordering::Greater) | None => binary(BinaryOp::Subtract, first, second),
            _ => binary(BinaryOp::Subtract, first, first),
        },
        (BesselJn | BesselYn, _) => match i32::try_from(first.integer()) {
            Ok(order @ 0..100_000) => {
                Ok(Scalar::Real(quad::bessel(intrinsic == BesselJn, order, second.real())))
            }
            _ => Err(Failure::NotConstant),
        },
        (Abs, &Scalar::Complex(x, y)) => Ok(Scalar::Real(quad::hypot(x, y))),
        (Aimag, &Scalar::Complex(_, y)) => Ok(Scalar::Real(y)),
        (Conjg, &Scalar::Complex(x, y)) => Ok(Scalar::Complex(x, -y)),
        (_, &Scalar::Real(x)) => on_real(intrinsic, x, arguments, result_kind),
        (_, Scalar::Text(text)) => on_text(intrinsic, text, arguments),
        (_, &Scalar::Integer(i)) => on_integer(intrinsic, i, arguments, kind, result_kind),
        _ => Err(Failure::NotConstant),
    }
}

fn on_real(
    intrinsic: Intrinsic,
    x: Float,
    arguments: &[&Scalar],
    result_kind: Kind,
) -> Folded<Scalar> {
    let kind = x.kind();
    let y = arguments.get(1).map_or(x, |y| y.real());
    let fraction = || x.scale(-x.exponent());
    Ok(Scalar::Real(match intrinsic {
        Abs => x.abs(),
        Aint => x.round(Rounding::TowardZero).convert(result_kind),
        Anint => x.round(Rounding::Nearest).convert(result_kind),
        Sign | CopySign => x.copy_sign(y),
        Mod | Modulo if y.is_zero() => return invalid("the second argument must not be zero"),
        Mod => x % y,
        Modulo => match x % y {
            rest if rest.is_zero() => rest.copy_sign(y),
            rest if rest.is_sign_negative() != y.is_sign_negative() => rest + y,
            rest => rest,
        },
        Atan2 => quad::atan2(x, y),
        Hypot => quad::hypot(x, y),
        Sind | Cosd | Tand => quad::of_degrees(intrinsic, x),
        ErfcScaled => quad::erfc_scaled(x),
        Fma => x.mul_add(y, arguments[2].real()),
        Nearest if y.is_sign_negative() => -(-x).next_up(),
        Nearest => x.next_up(),
        Scale => x.scale(arguments[1].integer()),
        Fraction | Rrspacing | SetExponent | Spacing if !x.is_finite() => {
            (x * Float::zero(x.kind())).abs()
        }
        Fraction => fraction(),
        Rrspacing => fraction().abs().scale(Float::digits(kind)),
        SetExponent => fraction().scale(arguments[1].integer()),
        Spacing if x.is_zero() => Float::tiny(kind),
        Spacing => Float::from_integer(kind, 1)
            .scale((x.exponent() - Float::digits(kind)).max(Float::min_exponent(kind) - 1)),
        Cmplx => return Ok(Scalar::Complex(x, y)),
        Ceiling => return exact(x.round(Rounding::Up).to_integer()),
        Floor => return exact(x.round(Rounding::Down).to_integer()),
        Nint => return exact(x.round(Rounding::Nearest).to_integer()),
        Exponent => {
            return Ok(Scalar::Integer(if x.is_finite() { x.exponent() } else { i32::MAX.into() }));
        }
        IsNan => return Ok(Scalar::logical(x.is_nan())),
        IsFinite => return Ok(Scalar::logical(x.is_finite())),
        IsNormal => return Ok(Scalar::logical(x.is_finite() && !x.is_subnormal())),
        IsNegative => return Ok(Scalar::logical(x.is_sign_negative() && !x.is_nan())),
        _ => return Err(Failure::NotConstant),
    }))
}

fn on_text(intrinsic: Intrinsic, text: &[u32], arguments: &[&Scalar]) -> Folded<Scalar> {
    let other = arguments.get(1).map_or(&[][..], |other| other.text());
    let trimmed = &text[..text.iter().rposition(|&code| code != BLANK).map_or(0, |last| last + 1)];
    let search = |places: usize, matches: &dyn Fn(usize) -> bool| {
        let is_backwards = arguments.get(2).is_some_and(|back| back.is_true());
        let found = if is_backwards {
            (0..places).rposition(matches)
        } else {
            (0..places).position(matches)
        };
        Scalar::Integer(found.map_or(0, |place| place as i128 + 1))
    };
    Ok(match intrinsic {
        Adjustl => Scalar::Text(text.iter().copied().skip_while(|&code| code == BLANK).collect())
            .with_length(text.len() as u64),
        Adjustr => Scalar::Text([&text[trimmed.len()..], trimmed].concat().into()),
        Trim => Scalar::Text(trimmed.into()),
        LenTrim => Scalar::Integer(trimmed.len() as i128),
        Ichar => match text {
            [code] => Scalar::Integer((*code).into()),
            _ => return invalid("the argument must be one character long"),
        },
        Index => search((text.len() + 1).saturating_sub(other.len()), &|place| {
            text[place..].starts_with(other)
        }),
        Scan => search(text.len(), &|place| other.contains(&text[place])),
        Verify => search(text.len(), &|place| !other.contains(&text[place])),
        Repeat => match arguments[1].integer() {
            ..0 => return invalid("NCOPIES must not be negative"),
            count if count.saturating_mul(text.len() as i128) > LARGEST_BYTES.into() => {
                return Err(Failure::TooLarge);
            }
            count => Scalar::Text(text.repeat(count as usize).into()),
        },
        _ => return Err(Failure::NotConstant),
    })
}

fn on_integer(
    intrinsic: Intrinsic,
    i: i128,
    arguments: &[&Scalar],
    kind: Kind,
    result_kind: Kind,
) -> Folded<Scalar> {
    let j = arguments.get(1).map_or(0, |j| j.integer());
    match intrinsic {
        Abs => exact(i.checked_abs()),
        Sign => exact(if (i < 0) == (j < 0) { Some(i) } else { i.checked_neg() }),
        Mod | Modulo if j == 0 => invalid("the second argument must not be zero"),
        Mod => exact(Some(i.wrapping_rem(j))),
        Modulo => exact(
            Some(i.wrapping_rem(j))
                .map(|rest| if rest != 0 && (rest < 0) != (j < 0) { rest + j } else { rest }),
        ),
        Char if i < 0 || i >> (8 * result_kind) != 0 => {
            Err(Failure::OutOfBounds(format!("no character has the code {i}")))
        }
        Char => Ok(Scalar::Text([i as u32].into())),
        Maskl | Maskr => on_bits(intrinsic, arguments, result_kind),
        _ => on_bits(intrinsic, arguments, kind),
    }
}

fn on_bits(intrinsic: Intrinsic, arguments: &[&Scalar], kind: Kind) -> Folded<Scalar> {
    let size = 8 * u32::from(kind);
    let left = |bits: u128, count: u32| bits.checked_shl(count).unwrap_or(0);
    let right = |bits: u128, count: u32| bits.checked_shr(count).unwrap_or(0);
    let ones = |count: u32| right(u128::MAX, 128 - count);
    let bits = |index: usize| arguments[index].integer() as u128 & ones(size);
    let within = |index: usize, lowest: i128, highest: u32| match arguments[index].integer() {
        value if (lowest..=highest.into()).contains(&value) => Ok(value),
        value => Err(Failure::OutOfBounds(format!(
            "{value} is not between {lowest} and {highest}, as this argument must be"
        ))),
    };
    let count = |index: usize, highest: u32| within(index, 0, highest).map(|count| count as u32);
    let i = bits(0);
    let result = match intrinsic {
        Btest => return Ok(Scalar::logical(i >> count(1, size - 1)? & 1 == 1)),
        UnsignedLess => return Ok(Scalar::logical(i < bits(1))),
        Leadz => return Ok(Scalar::Integer((i.leading_zeros() - (128 - size)).into())),
        Trailz => return Ok(Scalar::Integer(i.trailing_zeros().min(size).into())),
        Popcnt => return Ok(Scalar::Integer(i.count_ones().into())),
        Poppar => return Ok(Scalar::Integer((i.count_ones() % 2).into())),
        Iand => i & bits(1),
        Ior => i | bits(1),
        Ieor => i ^ bits(1),
        Not => !i,
        MergeBits => i & bits(2) | bits(1) & !bits(2),
        Ibset => i | 1 << count(1, size - 1)?,
        Ibclr => i & !(1 << count(1, size - 1)?),
        Ibits => right(i, count(1, size)?) & ones(count(2, size - count(1, size)?)?),
        Shiftl => left(i, count(1, size)?),
        Shiftr => right(i, count(1, size)?),
        Shifta => (arguments[0].integer() >> count(1, size)?.min(127)) as u128,
        Ishft => match within(1, -i128::from(size), size)? {
            shift @ 0.. => left(i, shift as u32),
            shift => right(i, -shift as u32),
        },
        Ishftc => {
            let width = if arguments.len() > 2 { within(2, 1, size)? as u32 } else { size };
            let shift = within(1, -i128::from(width), width)?.rem_euclid(width.into()) as u32;
            let field = i & ones(width);
            i & !ones(width) | (left(field, shift) | right(field, width - shift)) & ones(width)
        }
        Dshiftl => left(i, count(2, size)?) | right(bits(1), size - count(2, size)?),
        Dshiftr => left(i, size - count(2, size)?) | right(bits(1), count(2, size)?),
        Maskr => ones(count(0, size)?),
        Maskl => !ones(size - count(0, size)?),
        _ => return Err(Failure::NotConstant),
    };
    Ok(Scalar::Integer(wrap(result as i128, kind)))
}
