//! The properties of kinds, and the choice of a kind by its properties.

use crate::intrinsics::row::Site;
use crate::prelude::*;
use ferrotran_abi::Category;
use std::f64::consts::LOG10_2;

pub fn whole(value: i128) -> Scalar {
    Scalar::Integer(value)
}

pub fn digits(ty: Type) -> i128 {
    if let Type::Integer(kind) = ty { 8 * i128::from(kind) - 1 } else { Float::digits(ty.kind()) }
}

fn decimal(bits: i128) -> i128 {
    (bits as f64 * LOG10_2) as i128
}

pub fn precision(ty: Type) -> i128 {
    decimal(digits(ty) - 1)
}

pub fn range(ty: Type) -> i128 {
    decimal(if let Type::Integer(_) = ty { digits(ty) } else { 1 - Float::min_exponent(ty.kind()) })
}

pub fn max_exponent(ty: Type) -> Scalar {
    whole(Float::max_exponent(ty.kind()))
}

pub fn min_exponent(ty: Type) -> Scalar {
    whole(Float::min_exponent(ty.kind()))
}

pub fn huge(ty: Type) -> Scalar {
    if let Type::Integer(_) = ty {
        whole(i128::MAX >> (127 - digits(ty)))
    } else {
        Scalar::Real(Float::huge(ty.kind()))
    }
}

pub fn tiny(ty: Type) -> Scalar {
    Scalar::Real(Float::tiny(ty.kind()))
}

pub fn epsilon(ty: Type) -> Scalar {
    Scalar::Real(Float::from_integer(ty.kind(), 1).scale(1 - digits(ty)))
}

pub fn new_line(_: Type) -> Scalar {
    Scalar::from_bytes(b"\n")
}

impl Analyser<'_> {
    /// The value of the first choice whose condition holds. It folds if the conditions do.
    pub(crate) fn first_true(&self, choices: Vec<(Expr, Expr)>, otherwise: Expr) -> Res<Expr> {
        choices.into_iter().try_rfold(otherwise, |rest, (condition, value)| {
            let ty = value.ty;
            let span = condition.span;
            self.build(
                ty,
                0,
                span,
                ExprKind::Intrinsic(
                    Intrinsic::Merge,
                    vec![Some(value), Some(rest), Some(condition)],
                ),
            )
        })
    }

    /// True for a missing argument.
    pub(crate) fn compared_with(
        &self,
        value: Option<&Expr>,
        comparison: Comparison,
        number: i128,
    ) -> Res<Expr> {
        let Some(value) = value else { return Ok(self.logical(true, Span::default())) };
        self.operation(
            BinaryOp::Compare(comparison),
            value.clone(),
            self.integer(number, value.span),
            value.span,
        )
    }
}

pub fn selected_int_kind(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    smallest_kind(analyser, site, |kind| range(Type::Integer(kind)))
}

/// An extension of nvfortran: the kind of an integer that holds an address.
pub fn int_ptr_kind(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    Ok(analyser.integer(8, site.span))
}

pub fn selected_logical_kind(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    smallest_kind(analyser, site, |kind| 8 * i128::from(kind))
}

/// The first integer or logical kind whose capacity reaches the argument, or -1.
fn smallest_kind(analyser: &Analyser, site: Site, capacity: fn(Kind) -> i128) -> Res<Expr> {
    let choice = |&kind: &Kind| {
        let suffices =
            analyser.compared_with(site.optional(0), Comparison::LessOrEqual, capacity(kind))?;
        Ok((suffices, analyser.integer(kind.into(), site.span)))
    };
    let choices = Category::Integer.kinds().iter().map(choice).collect::<Res<_>>()?;
    analyser.first_true(choices, analyser.integer(-1, site.span))
}

pub fn selected_real_kind(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let number = |value| analyser.integer(value, site.span);
    let has_precision = |kind| {
        analyser.compared_with(
            site.optional(0),
            Comparison::LessOrEqual,
            precision(Type::Real(kind)),
        )
    };
    let has_range = |kind| {
        analyser.compared_with(site.optional(1), Comparison::LessOrEqual, range(Type::Real(kind)))
    };
    let is_binary = analyser.compared_with(site.optional(2), Comparison::Equal, 2)?;
    let mut choices = vec![(analyser.logical_not(is_binary, site.span)?, number(-5))];
    // Half precision is only for those who name it, or programs would get less than gfortran gives.
    for kind in analyser.options.host.kinds(Category::Real).skip(1) {
        choices.push((
            analyser.operation(BinaryOp::And, has_precision(kind)?, has_range(kind)?, site.span)?,
            number(kind.into()),
        ));
    }
    choices.extend([(has_range(16)?, number(-1)), (has_precision(16)?, number(-2))]);
    analyser.first_true(choices, number(-3))
}

pub fn selected_char_kind(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let Some(name) = site[0].as_constant() else {
        return site.call(analyser, "selected_char_kind");
    };
    let kind = match name.element(0).to_text().trim_end().to_ascii_lowercase().as_str() {
        "ascii" | "default" => 1,
        "iso_10646" => 4,
        _ => -1,
    };
    Ok(analyser.integer(kind, site.span))
}

pub fn compiler_version(_: &mut Analyser, site: Site) -> Res<Expr> {
    Ok(Expr::string(concat!("ferrotran ", env!("CARGO_PKG_VERSION")).as_bytes(), site.span))
}

pub fn compiler_options(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    Ok(Expr::string(analyser.options.compiler_options.as_bytes(), site.span))
}

/// The modes that the processor lacks have negative codes in `ieee_arithmetic`.
pub fn supports_rounding(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let code = analyser.only_component(&site[0], "ieee_arithmetic", "ieee_round_type")?;
    analyser.compared_with(Some(&code), Comparison::GreaterOrEqual, 0)
}
