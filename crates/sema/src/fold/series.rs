//! An implied DO of one numeric expression, worked out with no tree for each element.

use super::{Failure, Folded, arithmetic, elemental};
use crate::constant::wrap;
use crate::prelude::*;

pub(crate) const LONGEST_SERIES: u64 = 1 << 24;

/// The values of `item` for each of `indices`. It fails on anything that may need a message, which
/// the caller then gets by unrolling the loop.
pub(crate) fn series(
    item: &Expr,
    variable: VariableId,
    indices: impl Iterator<Item = i128>,
) -> Folded<Constant> {
    let values = indices.map(|index| value(item, variable, index));
    let elements = values.collect::<Folded<Elements>>()?;
    Ok(Constant::array(vec![elements.count()], 0, elements))
}

fn value(expr: &Expr, variable: VariableId, index: i128) -> Folded<Scalar> {
    let of = |operand: &Expr| value(operand, variable, index);
    let result = match &expr.kind {
        _ if expr.rank > 0 => return Err(Failure::NotConstant),
        ExprKind::Constant(constant) => constant.element(0).clone(),
        ExprKind::Variable(id) if *id == variable => Scalar::Integer(index),
        ExprKind::Parenthesised(inner) => of(inner)?,
        ExprKind::Convert(inner) => arithmetic::convert(&of(inner)?, inner.ty, expr.ty)?,
        ExprKind::Unary(op, inner) => arithmetic::unary(*op, &of(inner)?)?,
        ExprKind::Binary(op, left, right) => arithmetic::binary(*op, &of(left)?, &of(right)?)?,
        ExprKind::Intrinsic(intrinsic, arguments) => {
            let first = arguments.first().and_then(Option::as_ref).ok_or(Failure::NotConstant)?;
            let apply = |values: &[&Scalar]| {
                elemental::apply(*intrinsic, values, first.ty.kind(), expr.ty.kind())
            };
            match &arguments[1..] {
                [] | [None] => apply(&[&of(first)?])?,
                [Some(second)] => apply(&[&of(first)?, &of(second)?])?,
                _ => {
                    let values = arguments.iter().flatten().map(of).collect::<Folded<Vec<_>>>()?;
                    apply(&Vec::from_iter(&values))?
                }
            }
        }
        _ => return Err(Failure::NotConstant),
    };
    let is_ordinary = match expr.ty {
        Type::Integer(kind) => wrap(result.integer(), kind) == result.integer(),
        Type::Real(_) => result.real().is_finite(),
        Type::Logical(_) => true,
        _ => false,
    };
    if is_ordinary { Ok(result) } else { Err(Failure::NotConstant) }
}
