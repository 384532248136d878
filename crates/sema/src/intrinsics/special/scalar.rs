//! Elemental intrinsics that are other operations in disguise.

use crate::intrinsics::row::Site;
use crate::prelude::*;

pub fn convert(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let mut value = Expr { span: site.span, ..site[0].clone() };
    // Without a conversion it would still be a variable, and with one it would keep its bounds.
    let has_bounds = (0..value.rank.into())
        .any(|axis| analyser.program.constant_lower_bound(&value, axis) != Some(1));
    if value.ty == site.ty || has_bounds {
        value = analyser.build(
            value.ty,
            site.rank,
            site.span,
            ExprKind::Parenthesised(Box::new(value)),
        )?;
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

/// The units of an angle, by how many of each make a radian.
pub const DEGREES: &str = "57.295779513082320876798154814105170332405";
pub const HALF_TURNS: &str = "0.31830988618379067153776752674502872406892";

/// An inverse trigonometric function, with its result in other units.
pub fn scaled_angle(
    analyser: &mut Analyser,
    site: Site,
    intrinsic: Intrinsic,
    units: &str,
) -> Res<Expr> {
    let ty = site.ty;
    let span = site.span;
    // Constants are worked out in the widest kind, so that whole degrees come out exact.
    let is_constant = site.arguments.iter().flatten().all(|each| each.as_constant().is_some());
    let wide = if is_constant { Type::Real(16) } else { ty };
    let widened = |each: &Expr| analyser.convert(each.clone(), wide).map(Some);
    let arguments = site.arguments.iter().flatten().map(widened).collect::<Res<_>>()?;
    let radians = Site { arguments, ty: wide, ..site }.keep(analyser, intrinsic)?;
    let factor = Float::parse(wide.kind(), units).ok_or(Reported)?;
    let factor = Expr::scalar(Scalar::Real(factor), wide, span);
    analyser.convert(analyser.operation(BinaryOp::Multiply, radians, factor, span)?, ty)
}

/// A string's bounds may ask for its own length, which is then the expression that declares it.
pub fn len(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    if let ExprKind::Variable(id) = site[0].kind
        && let Variable { storage: Storage::Construct, object, .. } =
            &analyser.program.variables[id]
        && let Some(Length::Explicit(length)) = &object.length
    {
        let length = analyser.convert((**length).clone(), site.ty)?;
        let zero = Expr::scalar(Scalar::Integer(0), site.ty, site.span);
        return Site { arguments: vec![Some(length), Some(zero)], ..site }
            .keep(analyser, Intrinsic::Max);
    }
    site.keep(analyser, Intrinsic::Len)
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
    let common = Type::Integer(site[0].ty.kind().max(site[1].ty.kind()));
    let span = site.span;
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
        analyser.logical_not(less, span)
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

/// SINPI and its kin. A constant is folded in degrees, of which the widest kind loses next to nothing.
pub fn of_half_turns(
    analyser: &mut Analyser,
    site: Site,
    in_degrees: Intrinsic,
    name: &str,
) -> Res<Expr> {
    if site[0].as_constant().is_none() {
        return site.call(analyser, name);
    }
    let ty = site.ty;
    let wide = Type::Real(16);
    let span = site.span;
    let turns = analyser.convert(site[0].clone(), wide)?;
    let degrees =
        analyser.operation(BinaryOp::Multiply, turns, analyser.integer(180, span), span)?;
    analyser.convert(
        Site { arguments: vec![Some(degrees)], ty: wide, ..site }.keep(analyser, in_degrees)?,
        ty,
    )
}

pub fn reciprocal(analyser: &mut Analyser, site: Site, intrinsic: Intrinsic) -> Res<Expr> {
    let span = site.span;
    analyser.operation(
        BinaryOp::Divide,
        analyser.integer(1, span),
        site.keep(analyser, intrinsic)?,
        span,
    )
}

pub fn tokenize(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let name = if let Type::Integer(_) = site[2].ty { "token_bounds" } else { "tokenize" };
    site.call(analyser, name)
}

/// A constant is compared in the widest kind.
pub fn out_of_range(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    use Comparison::{GreaterOrEqual, Less};
    let from = site[0].ty;
    let to = site[1].ty;
    let span = site.span;
    if site[0].as_constant().is_none()
        || site.optional(2).is_some_and(|argument| argument.as_constant().is_none())
    {
        let name = match (from, to) {
            (Type::Integer(_), Type::Integer(_)) => "integer_misses_integer",
            (Type::Integer(_), _) => "integer_misses_real",
            (_, Type::Integer(_)) => "real_misses_integer",
            _ => "real_misses_real",
        };
        // The mold need not have a value.
        let mold = analyser.convert(analyser.integer(0, span), to)?;
        return Site {
            arguments: vec![Some(site[0].clone()), Some(mold), site.optional(2).cloned()],
            ..site
        }
        .call(analyser, name);
    }
    let wide = Type::Real(16);
    let apply = |intrinsic, ty, x: Expr| {
        analyser.build(ty, site.rank, span, ExprKind::Intrinsic(intrinsic, vec![Some(x)]))
    };
    let compare = |x: &Expr, comparison, limit: Expr| {
        analyser.operation(BinaryOp::Compare(comparison), x.clone(), limit, span)
    };
    let power = |sign, exponent| {
        Expr::scalar(Scalar::Real(Float::from_integer(16, sign).scale(exponent)), wide, span)
    };
    let x = analyser.convert(site[0].clone(), wide)?;
    let fits = match to {
        Type::Integer(_) => {
            let rounds = site.optional(2).is_some_and(|round| round.as_integer() != Some(0));
            let whole = apply(if rounds { Intrinsic::Anint } else { Intrinsic::Aint }, wide, x)?;
            let [above, below] = [(GreaterOrEqual, -1), (Less, 1)].map(|(comparison, sign)| {
                compare(&whole, comparison, power(sign, super::digits(to)))
            });
            analyser.operation(BinaryOp::And, above?, below?, span)?
        }
        _ => {
            let size = apply(Intrinsic::Abs, wide, x.clone())?;
            let small =
                compare(&size, Comparison::LessOrEqual, Expr::scalar(super::huge(to), to, span))?;
            let special = analyser.logical_not(apply(Intrinsic::IsFinite, site.ty, x)?, span)?;
            analyser.operation(BinaryOp::Or, small, special, span)?
        }
    };
    analyser.logical_not(fits, span)
}

pub fn sign(analyser: &mut Analyser, mut site: Site) -> Res<Expr> {
    if let (Type::Real(kind), true) = (site.ty, analyser.options.zero_has_no_sign) {
        // Adding zero makes a negative zero positive, and changes no other sign.
        let zero = Expr::scalar(Scalar::Real(Float::zero(kind)), site.ty, site.span);
        site.arguments[1] =
            Some(analyser.operation(BinaryOp::Add, site[1].clone(), zero, site.span)?);
    }
    site.keep(analyser, Intrinsic::Sign)
}
