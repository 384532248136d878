//! `cvt`: conversions among the integer and floating-point types.

use super::float::{NEAREST, Real, TO_FLOAT, flush, mode, saturate};
use super::half::{FROM_DOUBLE, TO_DOUBLE};
use super::instruction::Parts;
use super::{Decoded, Decoder};
use crate::lanes::{Compute, lanes, with_type};
use crate::syntax::{Class, Type};
use rustc_apfloat::{Float, FloatConvert, Round};

const TO_INTEGER: [(&str, u64); 4] = [("rni", 0), ("rzi", 1), ("rmi", 2), ("rpi", 3)];

fn to_integral(ty: Type, index: u64) -> Option<Compute> {
    with_type!(ty, T in floats => match mode(index) {
        Round::TowardZero => lanes!(|a: T| a.trunc()),
        Round::TowardNegative => lanes!(|a: T| a.floor()),
        Round::TowardPositive => lanes!(|a: T| a.ceil()),
        _ => lanes!(|a: T| a.round_ties_even()),
    })
}

/// Extends a value of an integer type to the whole register.
pub fn extend(ty: Type) -> Option<Compute> {
    with_type!(ty, T in [bool, u8, u16, u32, u64, i8, i16, i32, i64] => lanes!(|a: T| a))
}

const WIDEN: Compute = lanes!(|a: f32| f64::from(a));

/// The steps that convert a float to an integer. They saturate.
fn float_to_integer(from: Type, to: Type, index: u64) -> Option<Vec<Compute>> {
    let mut steps =
        Vec::from_iter((mode(index) != Round::TowardZero).then_some(to_integral(from, index)?));
    steps.extend((from == Type::F32).then_some(WIDEN));
    let nan_is_zero = from == Type::F32 && to.bits < 64;
    steps.push(with_type!(to, T in [u8, u16, u32, u64, i8, i16, i32, i64] => match nan_is_zero {
        true => lanes!(|a: f64| a as T),
        false => lanes!(|a: f64| if a.is_nan() { T::rotate_right(1, 1) } else { a as T }),
    })?);
    Some(steps)
}

fn integer_to_float(from: Type, to: Type, index: u64) -> Option<Vec<Compute>> {
    let convert = with_type!(to, T in floats => {
        match (from.class == Class::Signed, index == NEAREST) {
            (true, true) => lanes!(|a: i64| a as T),
            (false, true) => lanes!(|a: u64| a as T),
            (true, false) => lanes!(|a: i64, m: u64| T::hard(Float::from_i128_r(a.into(), mode(m)))),
            (false, false) => lanes!(|a: u64, m: u64| T::hard(Float::from_u128_r(a.into(), mode(m)))),
        }
    });
    Some(vec![extend(from)?, convert?])
}

fn integer_to_integer(from: Type, to: Type, saturates: bool) -> Option<Vec<Compute>> {
    if saturates {
        let clamp = with_type!(to, T in [u8, u16, u32, u64, i8, i16, i32, i64] => match from.class {
            Class::Signed => lanes!(|a: i64| i128::from(a).clamp(T::MIN.into(), T::MAX.into()) as T),
            _ => lanes!(|a: u64| i128::from(a).min(T::MAX.into()) as T),
        });
        return Some(vec![extend(from)?, clamp?]);
    }
    Some(match to.bits {
        bits if bits <= from.bits => vec![extend(to)?],
        64 => vec![extend(from)?],
        _ => vec![extend(from)?, extend(to)?],
    })
}

impl<'a> Decoder<'a> {
    pub(super) fn convert(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let written = parts.types::<2>()?;
        let [to, from] = written.map(|ty| if ty == Type::F16 { Type::F64 } else { ty });
        if written[0] == Type::F16 {
            // Halves pass through doubles, and only round to nearest.
            parts.ignore(&["rn"]);
        }
        let (saturates, flushes, mut index) = (parts.take("sat"), parts.take("ftz"), NEAREST);
        let steps = match (from.class == Class::Float, to.class == Class::Float) {
            (false, false) => integer_to_integer(from, to, saturates),
            (true, false) => float_to_integer(from, to, parts.require(&TO_INTEGER)?),
            (false, true) => {
                index = if written[0] == Type::F16 { NEAREST } else { parts.require(&TO_FLOAT)? };
                integer_to_float(from, to, index)
            }
            _ if from.bits < to.bits => Some(vec![WIDEN]),
            _ if from.bits > to.bits && written[1] == Type::F16 => {
                Some(vec![lanes!(|a: f64| a as f32)])
            }
            _ if from.bits > to.bits => {
                index = parts.require(&TO_FLOAT)?;
                Some(vec![match index {
                    NEAREST => lanes!(|a: f64| a as f32),
                    _ => {
                        lanes!(|a: f64, m: u64| f32::hard(a.soft().convert_r(mode(m), &mut false)))
                    }
                }])
            }
            _ => Some(Vec::from_iter(
                parts.choose(&TO_INTEGER).and_then(|index| to_integral(to, index)),
            )),
        };
        let mut steps = parts.supported(steps)?;
        steps.splice(..0, (written[1] == Type::F16).then_some(TO_DOUBLE));
        steps.extend((written[0] == Type::F16).then_some(FROM_DOUBLE));
        let (result, mut operands) = self.operands(parts, &[from])?;
        if flushes && from == Type::F32 {
            self.flush_subnormals(&mut operands, from);
        }
        steps.extend((flushes && to == Type::F32).then(|| flush(to)));
        steps.extend(saturate(to).filter(|_| saturates));
        operands.push(self.constant(index));
        self.chain(&steps, result, operands);
        Ok(())
    }
}
