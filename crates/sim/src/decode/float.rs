//! Floating-point instructions.
//!
//! Rounding to nearest is the host's own; the directed modes are done in software. The
//! approximate instructions give the nearest value, so code must not rely on their being better
//! here than the ISA promises.

use super::instruction::{COPY, Parts};
use super::{Decoded, Decoder};
use crate::lanes::{Compute, Lane, lanes, with_type};
use crate::program::Register;
use crate::syntax::Type;
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, Round, StatusAnd};

/// A step takes its mode as an operand, which is an index here.
const MODES: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardZero, Round::TowardNegative, Round::TowardPositive];
pub const TO_FLOAT: [(&str, u64); 4] = [("rn", 0), ("rz", 1), ("rm", 2), ("rp", 3)];
pub const NEAREST: u64 = 0;

pub fn mode(index: u64) -> Round {
    MODES[index as usize % MODES.len()]
}

pub trait Real: Lane {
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

pub fn flush(ty: Type) -> Compute {
    let flush =
        with_type!(ty, T in floats => lanes!(|a: T| if a.is_subnormal() { a * 0.0 } else { a }));
    flush.unwrap_or(COPY)
}

pub fn saturate(ty: Type) -> Option<Compute> {
    with_type!(ty, T in floats => lanes!(|a: T| if a > 0.0 { a.min(1.0) } else { 0.0 }))
}

impl<'a> Decoder<'a> {
    pub(super) fn flush_subnormals(&mut self, values: &mut [Register], ty: Type) {
        values.iter_mut().for_each(|value| *value = self.value(flush(ty), &[*value]));
    }

    /// Runs each step on the result of the one before, which takes the first operand's place.
    pub(super) fn chain(&mut self, steps: &[Compute], to: Register, mut from: Vec<Register>) {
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
}
