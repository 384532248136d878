//! Coindexed objects, and what coarrays make of a type.

use super::{Component, Expr, ExprKind, Indirection, Object, Program, Type};
use serde::{Deserialize, Serialize};

/// What stands in square brackets. STAT= has become an assignment, as no image can have failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImageSelector {
    pub cosubscripts: Vec<Expr>,
    /// The lower and upper cobound of each codimension in turn. The last upper one means nothing.
    pub cobounds: Vec<Expr>,
    /// A team, or the number of one.
    pub team: Option<Expr>,
    /// The event within the variable of NOTIFY=.
    pub notify: Option<Expr>,
}

impl ImageSelector {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.cosubscripts.iter().chain(&self.cobounds).chain(&self.team).chain(&self.notify)
    }
}

impl Expr {
    pub fn image_selector(&self) -> Option<&ImageSelector> {
        self.with_bases().find_map(|part| match &part.kind {
            ExprKind::Coindexed { selector, .. } => Some(&**selector),
            _ => None,
        })
    }

    pub fn is_coindexed(&self) -> bool {
        self.image_selector().is_some()
    }
}

impl Program {
    /// The variable or component with codimensions that a designator is, or is a part of.
    pub fn coarray_in<'e>(&self, designator: &'e Expr) -> Option<&'e Expr> {
        let has_corank = |part: &&Expr| self.whole_object(part).is_some_and(|it| it.corank > 0);
        designator.with_bases().find(has_corank)
    }

    /// The designator leaves its coarray through an allocatable or pointer component.
    pub fn leaves_coarray(&self, designator: &Expr) -> bool {
        let objects = designator.with_bases().filter_map(|part| self.whole_object(part));
        objects.take_while(|it| it.corank == 0).any(|it| it.indirection != Indirection::Direct)
    }

    /// The test holds for a component at any depth, short of the targets of pointers.
    pub fn has_component(&self, ty: Type, test: impl Fn(&Component) -> bool) -> bool {
        let mut seen = Vec::from_iter(ty.derived());
        let mut next = 0;
        while let Some(&id) = seen.get(next) {
            next += 1;
            for component in &self.derived_types[id].components {
                if test(component) {
                    return true;
                }
                let is_followed = component.object.indirection != Indirection::Pointer;
                let inner = component.object.ty.derived().filter(|_| is_followed);
                seen.extend(inner.filter(|inner| !seen.contains(inner)));
            }
        }
        false
    }

    pub fn has_coarray_parts(&self, ty: Type) -> bool {
        ty.derived().is_some_and(|id| self.derived_types[id].owns_memory)
            && self.has_component(ty, |component| component.object.corank > 0)
    }

    /// Other images may use it, or a part of it, while any procedure is called.
    pub fn is_open_to_images(&self, object: &Object) -> bool {
        self.has_many_images && (object.corank > 0 || self.has_coarray_parts(object.ty))
    }
}
