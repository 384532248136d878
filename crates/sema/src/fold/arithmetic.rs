//! The intrinsic operators and conversions, on scalars.

use super::{Failure, Folded, LARGEST_BYTES, invalid, quad};
use crate::prelude::*;
use std::cmp::Ordering;

type Complex = (Float, Float);

pub(super) fn exact(result: Option<i128>) -> Folded<Scalar> {
    result.map_or_else(
        || invalid("this value is too large for any integer"),
        |value| Ok(Scalar::Integer(value)),
    )
}

pub(super) fn convert(value: &Scalar, from: Type, to: Type) -> Folded<Scalar> {
    let real = |kind| match value {
        Scalar::Integer(integer) => Float::from_integer(kind, *integer),
        _ => value.real().convert(kind),
    };
    Ok(match (from, to) {
        (Type::Logical(_), _) | (_, Type::Logical(_)) => Scalar::logical(value.is_true()),
        (Type::Real(_) | Type::Complex(_), Type::Integer(_)) => {
            return exact(value.real().to_integer());
        }
        (_, Type::Real(kind)) => Scalar::Real(real(kind)),
        (_, Type::Complex(kind)) => Scalar::Complex(real(kind), value.imaginary().convert(kind)),
        (_, Type::Character(1)) => Scalar::Text(
            value.text().iter().map(|&code| if code > 255 { b'?'.into() } else { code }).collect(),
        ),
        _ => value.clone(),
    })
}

pub(super) fn unary(op: UnaryOp, value: &Scalar) -> Folded<Scalar> {
    Ok(match (op, value) {
        (UnaryOp::Not, _) => Scalar::logical(!value.is_true()),
        (_, Scalar::Real(x)) => Scalar::Real(-*x),
        (_, Scalar::Complex(x, y)) => Scalar::Complex(-*x, -*y),
        _ => return exact(value.integer().checked_neg()),
    })
}

/// `None` for a NaN, and for complex values that differ.
pub(crate) fn compare(left: &Scalar, right: &Scalar) -> Option<Ordering> {
    match (left, right) {
        (Scalar::Real(a), Scalar::Real(b)) => a.compare(*b),
        (Scalar::Complex(a, b), Scalar::Complex(c, d)) => {
            Some(a.compare(*c)?.then(b.compare(*d)?)).filter(|order| order.is_eq())
        }
        (Scalar::Text(a), Scalar::Text(b)) => {
            let length = a.len().max(b.len()) as u64;
            Some(left.with_length(length).text().cmp(right.with_length(length).text()))
        }
        _ => Some(left.integer().cmp(&right.integer())),
    }
}

pub(super) fn binary(op: BinaryOp, left: &Scalar, right: &Scalar) -> Folded<Scalar> {
    let p = left.is_true();
    let q = right.is_true();
    Ok(match op {
        BinaryOp::And => Scalar::logical(p && q),
        BinaryOp::Or => Scalar::logical(p || q),
        BinaryOp::Equivalent => Scalar::logical(p == q),
        BinaryOp::NotEquivalent => Scalar::logical(p != q),
        BinaryOp::Concatenate
            if (left.text().len() + right.text().len()) as u64 > LARGEST_BYTES =>
        {
            return Err(Failure::TooLarge);
        }
        BinaryOp::Concatenate => Scalar::Text([left.text(), right.text()].concat().into()),
        BinaryOp::Compare(comparison) => {
            Scalar::logical(match (comparison, compare(left, right)) {
                (_, None) => comparison == Comparison::NotEqual,
                (Comparison::Equal, Some(order)) => order.is_eq(),
                (Comparison::NotEqual, Some(order)) => order.is_ne(),
                (Comparison::Less, Some(order)) => order.is_lt(),
                (Comparison::LessOrEqual, Some(order)) => order.is_le(),
                (Comparison::Greater, Some(order)) => order.is_gt(),
                (Comparison::GreaterOrEqual, Some(order)) => order.is_ge(),
            })
        }
        _ => match *left {
            Scalar::Real(x) => Scalar::Real(on_reals(op, x, right)),
            Scalar::Complex(x, y) => {
                let (x, y) = on_complex(op, (x, y), right);
                Scalar::Complex(x, y)
            }
            _ => return on_integers(op, left.integer(), right.integer()),
        },
    })
}

fn on_integers(op: BinaryOp, a: i128, b: i128) -> Folded<Scalar> {
    exact(match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Subtract => a.checked_sub(b),
        BinaryOp::Multiply => a.checked_mul(b),
        BinaryOp::Divide if b == 0 => return invalid("division by zero"),
        BinaryOp::Divide => a.checked_div(b),
        _ if a.unsigned_abs() == 1 => Some(if b % 2 == 0 { 1 } else { a }),
        _ if a == 0 && b < 0 => return invalid("zero cannot be raised to a negative power"),
        _ if b < 0 => Some(0),
        _ => a.checked_pow(b.try_into().unwrap_or(u32::MAX)),
    })
}

fn on_reals(op: BinaryOp, x: Float, right: &Scalar) -> Float {
    match (op, right) {
        (BinaryOp::Add, _) => x + right.real(),
        (BinaryOp::Subtract, _) => x - right.real(),
        (BinaryOp::Multiply, _) => x * right.real(),
        (BinaryOp::Divide, _) => x / right.real(),
        (_, Scalar::Integer(n)) => quad::power(x, Float::from_integer(16, *n)),
        _ => quad::power(x, right.real()),
    }
}

fn on_complex(op: BinaryOp, z: Complex, right: &Scalar) -> Complex {
    let w = (right.real(), right.imaginary());
    match (op, right) {
        (BinaryOp::Add, _) => (z.0 + w.0, z.1 + w.1),
        (BinaryOp::Subtract, _) => (z.0 - w.0, z.1 - w.1),
        (BinaryOp::Multiply, _) => multiply(z, w),
        (BinaryOp::Divide, _) => divide(z, w),
        (_, Scalar::Integer(n)) => {
            let one = (Float::from_integer(16, 1), Float::zero(16));
            let mut result = one;
            let mut square = (z.0.convert(16), z.1.convert(16));
            let mut bits = n.unsigned_abs();
            while bits > 0 {
                if bits & 1 == 1 {
                    result = multiply(result, square);
                }
                square = multiply(square, square);
                bits >>= 1;
            }
            let result = if *n < 0 { divide(one, result) } else { result };
            (result.0.convert(z.0.kind()), result.1.convert(z.0.kind()))
        }
        _ => quad::complex_power(z, w),
    }
}

fn multiply((a, b): Complex, (c, d): Complex) -> Complex {
    (a * c - b * d, a * d + b * c)
}

/// Smith's method, which avoids needless overflow.
fn divide((a, b): Complex, (c, d): Complex) -> Complex {
    if c.abs().compare(d.abs()) == Some(Ordering::Less) {
        let ratio = c / d;
        let denominator = c * ratio + d;
        ((a * ratio + b) / denominator, (b * ratio - a) / denominator)
    } else {
        let ratio = d / c;
        let denominator = d * ratio + c;
        ((b * ratio + a) / denominator, (b - a * ratio) / denominator)
    }
}
