//! Floating-point instructions and conversions.
//!
//! Rounding to nearest is the host's own; the directed modes are done in software. The
//! approximate instructions give the nearest value, so code must not rely on their being better
//! here than the ISA promises.

use super::half::{DOUBLE, FROM_DOUBLE, HALF, TO_DOUBLE};
use super::instruction::{COPY, Parts};
use super::{Decoded, Decoder};
use crate::lanes::{Compute, Lane, lanes, with_type};
use crate::program::Register;
use crate::syntax::{Class, Type};
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round, StatusAnd};

/// A step takes its mode as an operand, which is an index here.
const MODES: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardZero, Round::TowardNegative, Round::TowardPositive];
const TO_FLOAT: [(&str, u64); 4] = [("rn", 0), ("rz", 1), ("rm", 2), ("rp", 3)];
const TO_INTEGER: [(&str, u64); 4] = [("rni", 0), ("rzi", 1), ("rmi", 2), ("rpi", 3)];
const NEAREST: u64 = 0;

fn mode(index: u64) -> Round {
    MODES[index as usize % MODES.len()]
}

trait Real: Lane {
    type Soft: Float;

    fn soft(self) -> Self::Soft {
        Self::Soft::from_bits(self.to_register().into())
    }

    fn hard(result: StatusAnd<Self::Soft>) -> Self {
        Self::from_register(result.value.to_bits() as u64)
    }
}

impl Real for f32 {
    type Soft = Single;
}

impl Real for f64 {
    type Soft = Double;
}

/// Moves the nearest `root` of `square` to the one that a directed mode wants.
fn directed_root<T: Real>(square: T, root: T, round: Round) -> T {
    let (square, soft) = (square.soft(), root.soft());
    if !soft.is_finite_non_zero() {
        return root;
    }
    // Rounding the product outwards shows on which side of the square it lies.
    let product = |round| soft.mul_r(soft, round).value;
    match round {
        Round::TowardPositive if product(Round::TowardNegative) < square => T::hard(soft.next_up()),
        Round::TowardPositive => root,
        _ if product(Round::TowardPositive) > square => T::hard(soft.next_down()),
        _ => root,
    }
}

fn rounded(opcode: &str, ty: Type, is_nearest: bool) -> Option<Compute> {
    with_type!(ty, T in floats => match (opcode, is_nearest) {
        ("add", true) => lanes!(|a: T, b: T| a + b),
        ("sub", true) => lanes!(|a: T, b: T| a - b),
        ("mul", true) => lanes!(|a: T, b: T| a * b),
        ("div", true) => lanes!(|a: T, b: T| a / b),
        ("rcp", true) => lanes!(|a: T| 1.0 / a),
        ("sqrt", true) => lanes!(|a: T| a.sqrt()),
        (_, true) => lanes!(|a: T, b: T, c: T| a.mul_add(b, c)),
        ("add", _) => lanes!(|a: T, b: T, m: u64| T::hard(a.soft().add_r(b.soft(), mode(m)))),
        ("sub", _) => lanes!(|a: T, b: T, m: u64| T::hard(a.soft().sub_r(b.soft(), mode(m)))),
        ("mul", _) => lanes!(|a: T, b: T, m: u64| T::hard(a.soft().mul_r(b.soft(), mode(m)))),
        ("div", _) => lanes!(|a: T, b: T, m: u64| T::hard(a.soft().div_r(b.soft(), mode(m)))),
        ("rcp", _) => lanes!(|a: T, m: u64| T::hard(T::soft(1.0).div_r(a.soft(), mode(m)))),
        ("sqrt", _) => lanes!(|a: T, m: u64| directed_root(a, a.sqrt(), mode(m))),
        _ => lanes!(|a: T, b: T, c: T, m: u64| {
            T::hard(a.soft().mul_add_r(b.soft(), c.soft(), mode(m)))
        }),
    })
}

/// The operations that have no rounding mode, with their numbers of sources.
fn unrounded(parts: &mut Parts<'_>, ty: Type) -> Option<(Compute, usize)> {
    let (opcode, is_single) = (parts.opcode, ty == Type::F32);
    with_type!(ty, T in floats => Some(match opcode {
        "abs" => (lanes!(|a: T| a.abs()), 1),
        "neg" => (lanes!(|a: T| -a), 1),
        "copysign" => (lanes!(|sign: T, a: T| a.copysign(sign)), 2),
        // A NaN loses to a number, and -0 is less than +0.
        "min" => (lanes!(|a: T, b: T| {
            if a == b && a.is_sign_negative() || a < b || b.is_nan() { a } else { b }
        }), 2),
        "max" => (lanes!(|a: T, b: T| {
            if a == b && a.is_sign_positive() || a > b || b.is_nan() { a } else { b }
        }), 2),
        "testp" => (parts.choose(&[
            ("finite", lanes!(|a: T| a.is_finite())),
            ("infinite", lanes!(|a: T| a.is_infinite())),
            ("number", lanes!(|a: T| !a.is_nan())),
            ("notanumber", lanes!(|a: T| a.is_nan())),
            ("normal", lanes!(|a: T| a.is_normal() || a == 0.0)),
            ("subnormal", lanes!(|a: T| a.is_subnormal())),
        ])?, 1),
        _ if !parts.take("approx") => return None,
        "rsqrt" => (lanes!(|a: T| 1.0 / a.sqrt()), 1),
        _ if !is_single => return None,
        "sin" => (lanes!(|a: f32| a.sin()), 1),
        "cos" => (lanes!(|a: f32| a.cos()), 1),
        "tanh" => (lanes!(|a: f32| a.tanh()), 1),
        "lg2" => (lanes!(|a: f32| a.log2()), 1),
        "ex2" => (lanes!(|a: f32| a.exp2()), 1),
        _ => return None,
    }))?
}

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

fn flush(ty: Type) -> Compute {
    let flush =
        with_type!(ty, T in floats => lanes!(|a: T| if a.is_subnormal() { a * 0.0 } else { a }));
    flush.unwrap_or(COPY)
}

fn saturate(ty: Type) -> Option<Compute> {
    with_type!(ty, T in floats => lanes!(|a: T| if a > 0.0 { a.min(1.0) } else { 0.0 }))
}

impl<'a> Decoder<'a> {
    pub(super) fn flush_subnormals(&mut self, values: &mut [Register], ty: Type) {
        values.iter_mut().for_each(|value| *value = self.value(flush(ty), &[*value]));
    }

    /// Runs each step on the result of the one before, which takes the first operand's place.
    fn chain(&mut self, steps: &[Compute], to: Register, mut from: Vec<Register>) {
        let Some((&last, early)) = steps.split_last() else { return self.emit(COPY, to, &from) };
        for &step in early {
            from[0] = self.value(step, &from);
        }
        self.emit(last, to, &from);
    }

    pub(super) fn float(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let [ty] = parts.types()?;
        let sources = match parts.opcode {
            "rcp" | "sqrt" => 1,
            "add" | "sub" | "mul" | "div" => 2,
            "fma" | "mad" => 3,
            _ => 0,
        };
        let (compute, sources, index) = if sources > 0 {
            let is_optional = match parts.opcode {
                "add" | "sub" | "mul" => true,
                "div" | "rcp" | "sqrt" => parts.ignore(&["approx", "full"]),
                _ => false,
            };
            let index = if is_optional {
                parts.choose(&TO_FLOAT).unwrap_or(NEAREST)
            } else {
                parts.require(&TO_FLOAT)?
            };
            (parts.supported(rounded(parts.opcode, ty, index == NEAREST))?, sources, index)
        } else {
            let found = unrounded(parts, ty);
            parts.supported(found).map(|(compute, sources)| (compute, sources, NEAREST))?
        };
        let (to, mut from) = self.operands(parts, &[ty; 3][..sources])?;
        let mut steps = vec![compute];
        if parts.take("ftz") {
            self.flush_subnormals(&mut from, ty);
            steps.push(flush(ty));
        }
        steps.extend(saturate(ty).filter(|_| parts.take("sat")));
        from.push(self.constant(index));
        self.chain(&steps, to, from);
        Ok(())
    }

    pub(super) fn convert(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let written = parts.types::<2>()?;
        let [to, from] = written.map(|ty| if ty == HALF { DOUBLE } else { ty });
        if written[0] == HALF {
            // Halves pass through doubles, and only round to nearest.
            parts.ignore(&["rn"]);
        }
        let (saturates, flushes, mut index) = (parts.take("sat"), parts.take("ftz"), NEAREST);
        let steps = match (from.class == Class::Float, to.class == Class::Float) {
            (false, false) => integer_to_integer(from, to, saturates),
            (true, false) => float_to_integer(from, to, parts.require(&TO_INTEGER)?),
            (false, true) => {
                index = if written[0] == HALF { NEAREST } else { parts.require(&TO_FLOAT)? };
                integer_to_float(from, to, index)
            }
            _ if from.bits < to.bits => Some(vec![WIDEN]),
            _ if from.bits > to.bits && written[1] == HALF => Some(vec![lanes!(|a: f64| a as f32)]),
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
        steps.splice(..0, (written[1] == HALF).then_some(TO_DOUBLE));
        steps.extend((written[0] == HALF).then_some(FROM_DOUBLE));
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
