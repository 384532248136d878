//! Teams, and the images that cosubscripts select.

use crate::context::Lowerer;
use ferrotran_abi::images::{CURRENT_TEAM, ImageRoutine};
use ferrotran_ir::{self as ir, Build, Predicate, Value};
use ferrotran_sema::program::{Expr, ExprKind, ImageSelector, Node, Stmt, Type};

/// An image as the program counts it.
#[derive(Clone, Copy)]
pub struct Selected {
    pub team: Value,
    pub index: Value,
}

impl Lowerer<'_, '_> {
    /// No call changes the team for its caller, so the procedure need ask for it only once.
    pub fn note_first_team(&mut self, statements: &[Stmt]) {
        let is_coindexed =
            |node: Node| matches!(node, Node::Expr(Expr { kind: ExprKind::Coindexed { .. }, .. }));
        if self.program.has_many_images && Stmt::any(statements, is_coindexed) {
            let team = self.current_team();
            self.images.teams.push(team);
        }
    }

    /// A handle that goes on meaning the same team, as [`CURRENT_TEAM`] does not.
    fn current_team(&mut self) -> Value {
        self.images.teams.last().copied().unwrap_or_else(|| {
            let no_level = self.null();
            self.image_value_here(ImageRoutine::GetTeam, &[no_level])
        })
    }

    /// The handle of a team that is given as one or by its number, or else of the current team.
    pub(super) fn team(&mut self, team: Option<&Expr>) -> Value {
        let current = self.i64(CURRENT_TEAM);
        match team {
            None => current,
            Some(number @ Expr { ty: Type::Integer(_), .. }) => {
                let number = self.index_value(number);
                self.image_value_here(ImageRoutine::SiblingTeam, &[number])
            }
            Some(_) => {
                let slot = self.spill(current);
                self.if_given(team, |this, _, data| {
                    let address = this.address_of(data);
                    let handle = this.load(address, ir::Type::I64);
                    this.store(slot, handle);
                });
                self.load(slot, ir::Type::I64)
            }
        }
    }

    pub(super) fn selected(&mut self, designator: &Expr) -> Selected {
        let selector = designator.image_selector().expect("the designator is coindexed");
        let team = match &selector.team {
            Some(team) => self.team(Some(team)),
            None => self.current_team(),
        };
        Selected { team, index: self.image_index(designator, selector, Some(team)) }
    }

    /// The runtime's number for an image, which must exist.
    pub(super) fn image(&mut self, Selected { team, index }: Selected) -> Value {
        self.image_value_here(ImageRoutine::Select, &[team, index])
    }

    /// With one image, cosubscripts serve only to be checked.
    pub fn check_lone_image(&mut self, designator: &Expr, selector: &ImageSelector) {
        if !self.program.has_many_images && self.unit.options.checks.bounds {
            self.image_index(designator, selector, None);
        }
    }

    /// `team` is missing if there is one image.
    fn image_index(
        &mut self,
        designator: &Expr,
        selector: &ImageSelector,
        team: Option<Value>,
    ) -> Value {
        let is_checked = self.unit.options.checks.bounds;
        let coarray = self.program.coarray_in(designator).unwrap_or(designator);
        let name = self.name_of(coarray);
        let mut index = self.i64(1);
        let mut stride = self.i64(1);
        let codimensions = selector.cosubscripts.iter().zip(selector.cobounds.as_chunks().0);
        for (number, (cosubscript, [lower, upper])) in (1..).zip(codimensions) {
            let [cosubscript, lower, mut upper] =
                [cosubscript, lower, upper].map(|expr| self.index_value(expr));
            let skipped = self.sub(cosubscript, lower);
            if is_checked {
                if number == selector.cosubscripts.len() {
                    upper = self.last_cosubscript(lower, index, stride, team);
                }
                let is_below = self.compare(Predicate::Less, cosubscript, lower);
                let is_above = self.compare(Predicate::Greater, cosubscript, upper);
                let is_outside = self.or(is_below, is_above);
                let message = format!(
                    "Cosubscript {{}} of codimension {number} of coarray '{name}' is outside its \
                     cobounds {{}}:{{}}"
                );
                self.fail_when(is_outside, &message, &[cosubscript, lower, upper]);
            }
            let images = self.mul(skipped, stride);
            index = self.add(index, images);
            let extent = self.extent_between(lower, upper);
            stride = self.mul(stride, extent);
        }
        index
    }

    /// The last that selects an image, where the first selects the one of index `first`.
    fn last_cosubscript(
        &mut self,
        lower: Value,
        first: Value,
        stride: Value,
        team: Option<Value>,
    ) -> Value {
        let count = match team {
            Some(team) => self.image_value_here(ImageRoutine::NumImages, &[team]),
            None => self.i64(1),
        };
        let later = self.sub(count, first);
        let covered = self.add(later, stride);
        let steps = self.div(covered, stride);
        let end = self.add(lower, steps);
        self.plus(end, -1)
    }
}
