//! Elemental intrinsics that are other operations in disguise.

use crate::intrinsics::row::Site;
use crate::prelude::*;

pub fn convert(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let value = Expr { span: site.span, ..site[0].clone() };
    // Without a conversion it would still be a variable.
    if value.ty == site.ty {
        return analyser.build(
            site.ty,
            site.rank,
            site.span,
            ExprKind::Parenthesised(Box::new(value)),
        );
    }
    analyser.convert_assigned(value, site.ty)
}

pub fn cmplx(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    match (site[0].ty, site.optional(1)) {
        (_, None) => convert(analyser, site),
        (Type::Integer(_) | Type::Real(_), Some(y)) if y.ty != Type::Character(1) => {
            analyser.complex_from(vec![site[0].clone(), y.clone()], Some(site.ty.kind()), site.span)
        }
        (_, Some(y)) => bail!(analyser, y.span, "with two arguments, both must be integer or real"),
    }
}

pub fn complex(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    analyser.complex_from(site.arguments.into_iter().flatten().collect(), None, site.span)
}

pub fn dprod(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let widened = |position: usize| analyser.convert(site[position].clone(), site.ty);
    analyser.operation(BinaryOp::Multiply, widened(0)?, widened(1)?, site.span)
}

/// The intrinsic in its arguments' type, and then converted.
pub fn converted(analyser: &mut Analyser, site: Site, intrinsic: Intrinsic) -> Res<Expr> {
    let wanted = site.ty;
    analyser.convert_assigned(Site { ty: site[0].ty, ..site }.keep(analyser, intrinsic)?, wanted)
}

pub fn bitwise(
    analyser: &mut Analyser,
    site: Site,
    on_integers: Intrinsic,
    on_logicals: BinaryOp,
) -> Res<Expr> {
    match site.ty {
        Type::Integer(_) => site.keep(analyser, on_integers),
        _ => analyser.operation(on_logicals, site[0].clone(), site[1].clone(), site.span),
    }
}

pub fn compare(analyser: &mut Analyser, site: Site, comparison: Comparison) -> Res<Expr> {
    analyser.operation(BinaryOp::Compare(comparison), site[0].clone(), site[1].clone(), site.span)
}

pub fn equals(analyser: &mut Analyser, site: Site, value: i32) -> Res<Expr> {
    analyser.compared_with(site.optional(0), Comparison::Equal, value.into())
}

pub fn compare_bits(analyser: &mut Analyser, site: Site, comparison: Comparison) -> Res<Expr> {
    let (common, span) = (Type::Integer(site[0].ty.kind().max(site[1].ty.kind())), site.span);
    let zero_extended = |value: &Expr| {
        if value.ty == common {
            return Ok(Some(value.clone()));
        }
        let mask = Expr::scalar(Scalar::Integer((1 << (8 * value.ty.kind())) - 1), common, span);
        let arguments = vec![Some(analyser.convert(value.clone(), common)?), Some(mask)];
        analyser
            .build(common, value.rank, span, ExprKind::Intrinsic(Intrinsic::Iand, arguments))
            .map(Some)
    };
    let mut arguments = vec![zero_extended(&site[0])?, zero_extended(&site[1])?];
    if matches!(comparison, Comparison::Greater | Comparison::LessOrEqual) {
        arguments.reverse();
    }
    let less = Site { arguments, ..site }.keep(analyser, Intrinsic::UnsignedLess)?;
    if matches!(comparison, Comparison::Less | Comparison::Greater) {
        Ok(less)
    } else {
        analyser.negation(less, span)
    }
}

pub fn mvbits(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    if site[0].ty != site[3].ty || site[3].rank != site.rank {
        bail!(
            analyser,
            site[3].span,
            "TO must have the kind of FROM, and be an array if any argument is"
        );
    }
    site.keep(analyser, Intrinsic::Mvbits)
}

pub fn copy_sign(analyser: &mut Analyser, mut site: Site) -> Res<Expr> {
    site.arguments[1] = Some(analyser.convert(site[1].clone(), site.ty)?);
    site.keep(analyser, Intrinsic::CopySign)
}

pub fn unordered(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let is_nan = |x: &Expr| {
        analyser.build(
            site.ty,
            x.rank,
            x.span,
            ExprKind::Intrinsic(Intrinsic::IsNan, vec![Some(x.clone())]),
        )
    };
    analyser.operation(BinaryOp::Or, is_nan(&site[0])?, is_nan(&site[1])?, site.span)
}
