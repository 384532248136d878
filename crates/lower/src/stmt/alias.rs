//! Whether two designators may name the same storage. FORALL and WORKSHARE must know while they
//! are lowered; for any other assignment, the `arrays` pass decides.

use crate::context::Lowerer;
use ferrotran_sema::program::{Expr, ExprKind, Indirection, Storage, VariableId};

/// Where a designator's storage lies. That of an associate name is its selector's.
#[derive(Clone, Copy, Default)]
pub struct Home {
    variable: Option<VariableId>,
    /// A pointer may lead to it.
    is_target: bool,
    /// It may be any target, as it is reached through a pointer or a TARGET dummy.
    is_any_target: bool,
    is_equivalenced: bool,
    /// A Cray pointee, which needs no TARGET.
    is_anywhere: bool,
}

impl Home {
    fn may_overlap(self, other: Home) -> bool {
        let reaches = |a: Home, b: Home| a.is_anywhere || a.is_any_target && b.is_target;
        self.variable.is_some() && self.variable == other.variable
            || self.is_equivalenced && other.is_equivalenced
            || reaches(self, other)
            || reaches(other, self)
    }
}

impl Lowerer<'_, '_> {
    /// It is declared a pointer, as a variable, component or function result.
    fn is_pointer(&self, part: &Expr) -> bool {
        let object = self.program.whole_object(part).or(self.program.result_object(part));
        object.is_some_and(|it| it.indirection == Indirection::Pointer)
    }

    pub fn home_of(&self, designator: &Expr) -> Home {
        let mut home = designator.root_variable().map_or(Home::default(), |id| self.home(id));
        if designator.with_bases().any(|part| self.is_pointer(part)) {
            (home.is_target, home.is_any_target) = (true, true);
        }
        home
    }

    /// It is an associate name of something that a pointer may lead to.
    pub fn names_a_target(&self, id: VariableId) -> bool {
        self.selector_homes.get(&id).is_some_and(|home| home.is_target)
    }

    fn home(&self, id: VariableId) -> Home {
        let variable = &self.program.variables[id];
        self.selector_homes.get(&id).copied().unwrap_or(Home {
            variable: Some(id),
            is_target: variable.target,
            is_any_target: variable.target && matches!(variable.storage, Storage::Dummy(_)),
            is_equivalenced: matches!(variable.storage, Storage::InArea { area, .. } if self.program.areas[area].overlaid),
            is_anywhere: matches!(variable.storage, Storage::Pointee { .. }),
        })
    }

    /// `part` is a whole variable or a pointer, and storing into `target` may change its data.
    pub fn may_hold(&self, part: &Expr, target: &Expr) -> bool {
        (matches!(part.kind, ExprKind::Variable(_)) || self.is_pointer(part))
            && self.home_of(part).may_overlap(self.home_of(target))
    }

    /// A procedure can reach the designator's storage without being given it.
    pub fn is_exposed(&self, designator: &Expr) -> bool {
        let home = self.home_of(designator);
        let is_shared = |id| {
            matches!(self.program.variables[id].storage, Storage::InArea { .. })
                || self.host_associated.contains(&id)
        };
        home.is_target || home.is_anywhere || home.variable.is_some_and(is_shared)
    }
}
