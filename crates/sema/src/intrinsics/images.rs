//! The intrinsics of coarrays, and the image control statements. The rows' actions are those for one
//! image, and `many_images` takes the place of most.

use super::cobounds::{coshape, image_index, lcobound, num_images, this_image, ucobound};
use super::row::*;
use super::table::{ERRMSG, KIND, STAT};
use crate::prelude::*;
use Action::{Rewrite, Written};
use Gives::{Integer, Nothing};

const COARRAY: Param = arg("coarray", ANY).inquired();
const CODIMENSION: Param = arg("dim", INTEGER).scalar().optional();
const GIVEN_TEAM: Param = arg("team", DERIVED).scalar();
const TEAM: Param = GIVEN_TEAM.optional();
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
    scalar("num_images", &[TEAM_OR_NUMBER], Integer, Rewrite(num_images)),
    scalar("num_images", &[TEAM_NUMBER], Integer, Rewrite(num_images)),
    scalar("this_image", &[COARRAY.optional(), CODIMENSION.of(INTEGER.union(DERIVED)), TEAM], Integer, Rewrite(this_image)),
    scalar("lcobound", &[COARRAY, CODIMENSION, KIND], Integer, Rewrite(lcobound)),
    scalar("ucobound", &[COARRAY, CODIMENSION, KIND], Integer, Rewrite(ucobound)),
    scalar("coshape", &[COARRAY, KIND], Integer, Rewrite(coshape)),
    scalar("image_index", &[COARRAY, SUB, TEAM_OR_NUMBER], Integer, Rewrite(image_index)),
    scalar("image_index", &[COARRAY, SUB, TEAM_NUMBER], Integer, Rewrite(image_index)),
    vector("failed_images stopped_images", &[TEAM, KIND], Integer, Rewrite(|_, site| Ok(Expr::constant(Constant::splat(vec![0], Scalar::Integer(0)), site.ty, site.span)))),
    elemental("image_status", &[arg("image", INTEGER), TEAM], Integer, Written),
    scalar("team_number", &[TEAM], Integer, Written),
    scalar("get_team", &[arg("level", INTEGER).scalar().optional()], Integer, Written),

    scalar("co_broadcast", &[arg("a", DATA).inquired(), arg("source_image", INTEGER).scalar(), STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("co_sum", &[arg("a", NUMERIC).inquired(), RESULT_IMAGE, STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("co_max co_min", &[arg("a", ORDERED).inquired(), RESULT_IMAGE, STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("co_reduce", &[arg("a", DATA).inquired(), arg("operation", PROCEDURE).inquired(), RESULT_IMAGE, STAT, ERRMSG], Nothing, Rewrite(check_operation)),

    scalar("atomic_define", &[ATOM.of(EITHER), VALUE.of(EITHER), STAT], Nothing, Rewrite(copy)),
    scalar("atomic_ref", &[VALUE.of(EITHER).role(Role::Written), arg("atom", EITHER).scalar(), STAT], Nothing, Rewrite(copy)),
    scalar("atomic_add atomic_and atomic_or atomic_xor", &[ATOM, VALUE, STAT], Nothing, Written),
    scalar("atomic_fetch_add atomic_fetch_and atomic_fetch_or atomic_fetch_xor", &[ATOM, VALUE, OLD, STAT], Nothing, Written),
    scalar("atomic_cas", &[ATOM.of(EITHER), OLD.of(EITHER), arg("compare", EITHER).scalar(), arg("new", EITHER).scalar(), STAT], Nothing, Rewrite(compare_and_swap)),
    scalar("event_query", &[EVENT, arg("count", INTEGER).scalar().role(Role::Written), STAT], Nothing, Written),
];

#[rustfmt::skip]
pub(super) static OF_STATEMENTS: &[Row] = &[
    scalar("sync_all sync_memory sync_every_image", &[STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("sync_team", &[GIVEN_TEAM, STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("sync_images", &[arg("images", INTEGER).ranked(0, 1), STAT, ERRMSG], Nothing, Rewrite(succeed)),
    scalar("event_post", &[EVENT, STAT, ERRMSG], Nothing, Written),
    scalar("event_wait", &[EVENT, arg("until_count", INTEGER).scalar().optional(), STAT, ERRMSG], Nothing, Written),
    scalar("lock_image", &[LOCK, arg("acquired_lock", LOGICAL).scalar().optional().role(Role::Written), STAT, ERRMSG], Nothing, Written),
    scalar("unlock_image", &[LOCK, STAT, ERRMSG], Nothing, Written),
    scalar("form_team", &[TEAM_NUMBER, GIVEN_TEAM.role(Role::Written), arg("new_index", INTEGER).scalar().optional(), STAT, ERRMSG], Nothing, Written),
    scalar("change_team", &[GIVEN_TEAM, STAT, ERRMSG], Nothing, Written),
    scalar("end_team", &[STAT, ERRMSG], Nothing, Written),
];

pub(super) fn has_row(row: &Row) -> bool {
    [VISIBLE, OF_STATEMENTS]
        .iter()
        .any(|table| table.as_ptr_range().contains(&std::ptr::from_ref(row)))
}

impl Analyser<'_> {
    /// What the rows cannot say. An argument's keyword tells its part.
    pub(super) fn check_image_arguments(&self, name: &str, row: &Row, site: &Site) -> Res<()> {
        let params = row.params.iter().filter(|param| param.role != Role::Kind);
        for (param, value) in params.zip(&site.arguments) {
            let Some(value) = value else { continue };
            let is_own = matches!(
                (param.keyword, name),
                ("stat" | "errmsg" | "a", _) | ("event", "event_wait" | "event_query")
            );
            if is_own && value.is_coindexed() {
                bail!(self, value.span, "{} cannot be coindexed here", self.quote(value));
            }
            match param.keyword {
                "team" if value.ty.category().is_none() => {
                    self.check_image_type(value, "team_type")?
                }
                "event" | "lock" => {
                    self.check_image_type(value, &format!("{}_type", param.keyword))?
                }
                "errmsg" if value.ty.kind() != 1 => {
                    bail!(self, value.span, "ERRMSG= must be of the default kind")
                }
                "level" if value.as_integer().is_some_and(|level| !(0..=2).contains(&level)) => {
                    bail!(
                        self,
                        value.span,
                        "LEVEL must be INITIAL_TEAM, PARENT_TEAM or CURRENT_TEAM"
                    )
                }
                "atom" => self.check_atom(value, site)?,
                "a" => self.check_collective_data(name, value)?,
                "image" | "source_image" | "result_image" | "new_index"
                    if value.as_integer().is_some_and(|index| index < 1) =>
                {
                    bail!(self, value.span, "an image index must be positive")
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_atom(&self, atom: &Expr, site: &Site) -> Res<()> {
        let values = site.arguments[..site.arguments.len() - 1].iter().flatten();
        for value in values.filter(|value| value.ty.category() != atom.ty.category()) {
            let wanted = self.describe(atom.ty);
            self.error(value.span, format!("this must be of the atom's type, which is {wanted}"));
        }
        self.check_shared(atom)
    }

    fn check_collective_data(&self, name: &str, data: &Expr) -> Res<()> {
        let is_indirect = |it: &Component| it.object.indirection == Indirection::Allocatable;
        let fault = if self.program.is_assumed_size(data) {
            "have an assumed size"
        } else if self.has_vector_subscript(data) {
            "have a vector subscript"
        } else if data.ty.is_polymorphic() {
            "be polymorphic"
        } else if self.program.has_coarray_parts(data.ty) {
            "have a coarray component"
        } else if name == "co_reduce" && self.program.has_component(data.ty, is_indirect) {
            "have an allocatable component"
        } else {
            return self.check_definable(data);
        };
        bail!(self, data.span, "the argument `a` of `{name}` cannot {fault}")
    }
}

fn check_operation(analyser: &mut Analyser, mut site: Site) -> Res<Expr> {
    analyser.collective_operation("co_reduce", &mut site)?;
    succeed(analyser, site)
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
