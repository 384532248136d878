//! The intrinsics of coarrays, and the image control statements, for a program of one image.

use super::row::*;
use super::table::{ERRMSG, KIND, STAT};
use crate::prelude::*;
use Action::{Rewrite, Written};
use Gives::{Integer, Nothing};

const COARRAY: Param = arg("coarray", ANY).inquired();
const CODIMENSION: Param = arg("dim", INTEGER).scalar().optional();
const TEAM: Param = arg("team", DERIVED).scalar().optional();
const TEAM_OR_NUMBER: Param = arg("team", DERIVED.union(INTEGER)).scalar().optional();
const TEAM_NUMBER: Param = arg("team_number", INTEGER).scalar();
const RESULT_IMAGE: Param = arg("result_image", INTEGER).scalar().optional();
const SUB: Param = arg("sub", INTEGER).vector();
const ATOM: Param = arg("atom", INTEGER).scalar().role(Role::Written);
const VALUE: Param = arg("value", INTEGER).scalar();
const EITHER: Types = INTEGER.union(LOGICAL);
const OLD: Param = arg("old", INTEGER).scalar().role(Role::Written);
const EVENT: Param = arg("event", DERIVED).scalar();
const LOCK: Param = arg("lock", DERIVED).scalar();

#[rustfmt::skip]
pub(super) static VISIBLE: &[Row] = &[
    scalar("num_images", &[TEAM_OR_NUMBER], Integer, Rewrite(one)),
    scalar("num_images", &[TEAM_NUMBER], Integer, Rewrite(one)),
    scalar("this_image", &[COARRAY.optional(), CODIMENSION.of(INTEGER.union(DERIVED)), TEAM], Integer, Rewrite(this_image)),
    scalar("lcobound", &[COARRAY, CODIMENSION, KIND], Integer, Rewrite(|a, site| per_codimension(a, site, |_, pair| Ok(pair[0].clone())))),
    scalar("ucobound", &[COARRAY, CODIMENSION, KIND], Integer, Rewrite(|a, site| per_codimension(a, site, |_, pair| Ok(pair[1].clone())))),
    scalar("coshape", &[COARRAY, KIND], Integer, Rewrite(|a, site| per_codimension(a, site, coextent))),
    scalar("image_index", &[COARRAY, SUB, TEAM_OR_NUMBER], Integer, Rewrite(image_index)),
    scalar("image_index", &[COARRAY, SUB, TEAM_NUMBER], Integer, Rewrite(image_index)),
    vector("failed_images stopped_images", &[TEAM, KIND], Integer, Rewrite(|_, site| Ok(Expr::constant(Constant::splat(vec![0], Scalar::Integer(0)), site.ty, site.span)))),
    elemental("image_status", &[arg("image", INTEGER), TEAM], Integer, Written),
    scalar("team_number", &[TEAM], Integer, Written),
    scalar("get_team", &[arg("level", INTEGER).scalar().optional()], Integer, Written),

    scalar("co_broadcast", &[arg("a", DATA).inquired(), arg("source_image", INTEGER).scalar(), STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("co_sum", &[arg("a", NUMERIC).inquired(), RESULT_IMAGE, STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("co_max co_min", &[arg("a", ORDERED).inquired(), RESULT_IMAGE, STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("co_reduce", &[arg("a", DATA).inquired(), arg("operation", PROCEDURE).inquired(), RESULT_IMAGE, STAT, ERRMSG], Nothing, Rewrite(succeed)),

    scalar("atomic_define", &[ATOM.of(EITHER), VALUE.of(EITHER), STAT], Nothing, Rewrite(copy)),
    scalar("atomic_ref", &[VALUE.of(EITHER).role(Role::Written), arg("atom", EITHER).scalar(), STAT], Nothing, Rewrite(copy)),
    scalar("atomic_add atomic_and atomic_or atomic_xor", &[ATOM, VALUE, STAT], Nothing, Written),
    scalar("atomic_fetch_add atomic_fetch_and atomic_fetch_or atomic_fetch_xor", &[ATOM, VALUE, OLD, STAT], Nothing, Written),
    scalar("atomic_cas", &[ATOM.of(EITHER), OLD.of(EITHER), arg("compare", EITHER).scalar(), arg("new", EITHER).scalar(), STAT], Nothing, Rewrite(compare_and_swap)),
    scalar("event_query", &[EVENT, arg("count", INTEGER).scalar().role(Role::Written), STAT], Nothing, Written),
];

#[rustfmt::skip]
pub(super) static OF_STATEMENTS: &[Row] = &[
    scalar("sync_all sync_memory", &[STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("sync_team", &[TEAM, STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("sync_images", &[arg("images", INTEGER).ranked(0, 1), STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("event_post", &[EVENT, STAT, ERRMSG], Nothing, Written),
    scalar("event_wait", &[EVENT, arg("until_count", INTEGER).scalar().optional(), STAT, ERRMSG], Nothing, Written),
    scalar("lock_image", &[LOCK, arg("acquired_lock", LOGICAL).scalar().optional(), STAT, ERRMSG], Nothing, Written),
    scalar("unlock_image", &[LOCK, STAT, ERRMSG], Nothing, Written),
    scalar("form_team", &[TEAM_NUMBER, TEAM, arg("new_index", INTEGER).scalar().optional(), STAT, ERRMSG], Nothing, Written),
    scalar("change_team", &[TEAM, STAT, ERRMSG], Nothing, Written),
    scalar("end_team", &[], Nothing, Written),
];

fn one(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    Ok(analyser.integer(1, site.span))
}

/// There is nothing to do but set STAT=, which is last but one.
fn succeed(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let stat = site.optional(site.arguments.len() - 2).cloned();
    Site { arguments: vec![stat], ..site }.call(analyser, "succeed")
}

fn copy(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let name = if let Type::Logical(_) = site[0].ty { "copy_logical" } else { "copy_integer" };
    site.call(analyser, name)
}

fn compare_and_swap(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let name = if let Type::Logical(_) = site[0].ty { "swap_logical" } else { "swap_integer" };
    site.call(analyser, name)
}

fn this_image(analyser: &mut Analyser, mut site: Site) -> Res<Expr> {
    // A team may stand in the place of either other argument.
    let team = analyser.intrinsic_type("iso_fortran_env", "team_type")?;
    site.arguments.retain(|argument| argument.as_ref().is_some_and(|value| value.ty != team));
    if site.arguments.is_empty() {
        return one(analyser, site);
    }
    per_codimension(analyser, site, |_, pair| Ok(pair[0].clone()))
}

fn coextent(analyser: &Analyser, pair: &[Expr]) -> Res<Expr> {
    let span = pair[0].span;
    let distance =
        analyser.operation(BinaryOp::Subtract, pair[1].clone(), pair[0].clone(), span)?;
    analyser.operation(BinaryOp::Add, distance, analyser.integer(1, span), span)
}

/// A vector of answers from each pair of cobounds, or with DIM one of them.
fn per_codimension(
    analyser: &Analyser,
    site: Site,
    answer: fn(&Analyser, &[Expr]) -> Res<Expr>,
) -> Res<Expr> {
    let cobounds = analyser.cobounds(&site[0]);
    let ty = site.ty;
    let span = site.span;
    let corank = cobounds.len() as i128 / 2;
    if corank == 0 {
        bail!(analyser, site[0].span, "{} is not a coarray", analyser.quote(&site[0]));
    }
    let item = |pair| analyser.convert(answer(analyser, pair)?, ty).map(ListItem::Value);
    let items = cobounds.chunks(2).map(item).collect::<Res<_>>()?;
    let all = analyser.build(ty, 1, span, ExprKind::Array { items, length: None })?;
    let Some(dim) = site.optional(1) else { return Ok(all) };
    analyser.check_scalar_integer(dim, "DIM")?;
    if dim.as_integer().is_some_and(|dim| !(1..=corank).contains(&dim)) {
        bail!(analyser, dim.span, "DIM must be between 1 and {corank}");
    }
    let subscripts = vec![Subscript::Index(dim.clone())];
    let one =
        analyser.build(ty, 0, span, ExprKind::Subscript { base: Box::new(all), subscripts })?;
    analyser.build(ty, 0, span, ExprKind::Parenthesised(Box::new(one)))
}

fn image_index(analyser: &mut Analyser, site: Site) -> Res<Expr> {
    let subscripts = site[1].clone();
    let span = site.span;
    let coarray = Site { arguments: vec![Some(site[0].clone())], ..site };
    let first = per_codimension(analyser, coarray, |_, pair| Ok(pair[0].clone()))?;
    let same = analyser.operation(BinaryOp::Compare(Comparison::Equal), first, subscripts, span)?;
    let is_first = analyser.intrinsic_function("all", vec![same.into()], span)?;
    analyser.convert(is_first, analyser.default_integer())
}
