//! Intrinsics whose arguments must fit each other's shapes.

use crate::intrinsics::row::Site;
use crate::prelude::*;
use ferrotran_abi::descriptor::MAX_RANK;

pub fn dot_product(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    analyser.conform([&site[0], &site[1]])?;
    site.keep(analyser, Intrinsic::DotProduct)
}

pub fn matmul(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let left = analyser.program.constant_extents(&site[0]);
    let right = analyser.program.constant_extents(&site[1]);
    if !matches!((left.len(), right.len()), (1, 2) | (2, 1 | 2)) {
        bail!(analyser, site.span, "`matmul` needs two matrices, or a matrix and a vector");
    } else if let Some((columns, rows)) =
        left[left.len() - 1].zip(right[0]).filter(|(columns, rows)| columns != rows)
    {
        bail!(
            analyser,
            site.span,
            "the first argument of `matmul` has {columns} columns, but the second has {rows} rows"
        );
    }
    Site { rank: site[0].rank + site[1].rank - 2, ..site }.keep(analyser, Intrinsic::Matmul)
}

pub fn reshape(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let Some(rank) = analyser
        .program
        .constant_size(&site[1])
        .filter(|rank| (1..=MAX_RANK as u64).contains(rank))
    else {
        bail!(analyser, site[1].span, "SHAPE must have a constant size, from 1 to {MAX_RANK}");
    };
    analyser.conform([&site[1]].into_iter().chain(site.optional(3)))?;
    let available = analyser.program.constant_size(&site[0]).filter(|_| site.optional(2).is_none());
    let span = site.span;
    let result = Site { rank: rank as u8, ..site }.keep(analyser, Intrinsic::Reshape)?;
    match available.zip(analyser.program.constant_size(&result)) {
        Some((available, needed)) if available < needed => {
            bail!(analyser, span, "SOURCE has {available} elements, but SHAPE needs {needed}")
        }
        _ => Ok(result),
    }
}

pub fn spread(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let rank = site[0].rank + 1;
    if site[1].as_integer().is_some_and(|dim| dim < 1 || dim > rank.into()) {
        bail!(
            analyser,
            site[1].span,
            "the argument `dim` of `spread` must be between 1 and {rank}"
        );
    }
    Site { rank, ..site }.keep(analyser, Intrinsic::Spread)
}

pub fn eoshift(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    match site.optional(2) {
        None if matches!(site.ty, Type::Derived(_)) => {
            bail!(analyser, site.span, "`eoshift` of a derived type needs a BOUNDARY")
        }
        Some(boundary) if boundary.rank != 0 && boundary.rank + 1 != site.rank => {
            bail!(
                analyser,
                boundary.span,
                "BOUNDARY must be a scalar, or have one dimension fewer than the array"
            )
        }
        _ => site.keep(analyser, Intrinsic::Eoshift),
    }
}

pub fn unpack(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    analyser.conform([&site[1], &site[2]])?;
    site.keep(analyser, Intrinsic::Unpack)
}

pub fn transfer(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let rank = u8::from(site[1].rank > 0 || site.optional(2).is_some());
    Site { ty: site[1].ty, rank, ..site }.keep(analyser, Intrinsic::Transfer)
}

/// An inquiry that an assumed-size array cannot answer for its last dimension.
pub fn needing_extents(analyser: &mut Analyser, site: Site, intrinsic: Intrinsic) -> Res<Expr> {
    if analyser.program.is_assumed_size(&site[0])
        && site.optional(1).is_none_or(|dim| dim.as_integer() == Some(site[0].rank.into()))
    {
        bail!(
            analyser,
            site[0].span,
            "{} has an assumed size, so its last extent is unknown",
            analyser.quote(&site[0])
        );
    }
    site.keep(analyser, intrinsic)
}

/// `bessel_jn(n1, n2, x)` is `bessel_jn([(n, n = n1, n2)], x)`.
pub fn bessel_orders(analyser: &mut Analyser, site: Site, intrinsic: Intrinsic) -> Res<Expr> {
    let ty = Type::Integer(8);
    let span = site.span;
    let start = analyser.convert(site[0].clone(), ty)?;
    let end = analyser.convert(site[1].clone(), ty)?;
    let orders = match start.as_integer().zip(end.as_integer()) {
        Some((start, end)) if end - start < analyser.fold_limit().into() => {
            let orders = (start..=end).map(Scalar::Integer).collect();
            Expr::constant(Constant::array(vec![trip_count(start, end, 1)], 0, orders), ty, span)
        }
        _ => {
            let variable = analyser.hidden_scalar("n", ty, span);
            let control = Box::new(LoopControl { variable, start, end, step: None });
            let items = vec![ListItem::ImpliedDo(
                control,
                vec![ListItem::Value(analyser.variable_expr(variable, span))],
            )];
            Expr { kind: ExprKind::Array { items, length: None }, ty, rank: 1, span }
        }
    };
    Site { arguments: vec![Some(orders), Some(site[2].clone())], ..site }.keep(analyser, intrinsic)
}

pub fn reduce(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let ty = site.ty.declared();
    let span = site.span;
    let mut callee = analyser.callee_through(site[1].clone())?;
    callee.through.take_if(|through| matches!(through.kind, ExprKind::Procedure(_)));
    let object = Object::scalar((ty, matches!(ty, Type::Character(_)).then_some(Length::Assumed)));
    let operands = ["x", "y"].map(|text| {
        let id = analyser.new_variable(
            &ast::Name { text: text.into(), span },
            object.clone(),
            Storage::Construct,
        );
        analyser.variable_expr(id, site[1].span)
    });
    let combined =
        analyser.function_reference(callee, operands.clone().map(Into::into).into(), span)?;
    if combined.rank > 0 || !analyser.same_type(combined.ty, ty) {
        bail!(analyser, site[1].span, "OPERATION must give a scalar {}", analyser.describe(ty));
    }
    let given = [0, 2, 3, 4].map(|position| site.optional(position).cloned());
    let arguments =
        given.into_iter().chain(operands.into_iter().chain([combined]).map(Some)).collect();
    Ok(Expr { kind: ExprKind::Intrinsic(Intrinsic::Reduce, arguments), ty, rank: site.rank, span })
}
