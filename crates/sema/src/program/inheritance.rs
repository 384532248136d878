//! Type extension, bindings and finalisation.

use super::{DerivedId, Indirection, ProcedureId, Program, Type};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// A specific type-bound procedure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeBound {
    pub name: String,
    /// Only an interface, if the binding is deferred.
    pub procedure: ProcedureId,
    pub pass: Pass,
    pub is_deferred: bool,
    pub is_overridable: bool,
    /// The module outside which it cannot be named.
    pub private_to: Option<Rc<str>>,
}

/// The dummy that takes the object through which a procedure is called.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Pass {
    #[default]
    None,
    First,
    Named(String),
}

impl Type {
    pub fn is_polymorphic(self) -> bool {
        matches!(self, Type::Class(_) | Type::Unlimited)
    }

    /// The declared type, if it is a derived one.
    pub fn derived(self) -> Option<DerivedId> {
        if let Type::Derived(id) | Type::Class(id) = self { Some(id) } else { None }
    }

    /// `TYPE(t)` for `CLASS(t)`.
    pub fn declared(self) -> Type {
        self.derived().map_or(self, Type::Derived)
    }
}

impl Program {
    /// A type, then its parent, and so on.
    pub fn lineage(&self, id: DerivedId) -> impl Iterator<Item = DerivedId> {
        std::iter::successors(Some(id), |&id| self.derived_types[id].parent)
    }

    /// The end of an object of this type may call a FINAL procedure.
    pub fn is_finalised(&self, ty: Type) -> bool {
        ty.is_polymorphic()
            || self.any_type_within(ty, |ty| {
                ty.is_polymorphic()
                    || ty.derived().is_some_and(|id| !self.derived_types[id].finals.is_empty())
            })
    }

    /// Intrinsic assignment of this type calls a defined assignment for some component.
    pub fn has_assigned_parts(&self, ty: Type) -> bool {
        let is_assigned =
            |ty: Type| ty.derived().is_some_and(|id| self.derived_types[id].assignment.is_some());
        self.any_type_within(ty, |ty| self.part_types(ty).any(is_assigned))
    }

    fn part_types(&self, ty: Type) -> impl Iterator<Item = Type> {
        let components = ty.derived().into_iter().flat_map(|id| &self.derived_types[id].components);
        components.filter(|it| it.object.indirection != Indirection::Pointer).map(|it| it.object.ty)
    }

    /// The test holds for the type, or for that of a part at any depth that is no pointer.
    fn any_type_within(&self, ty: Type, test: impl Fn(Type) -> bool) -> bool {
        if ty.derived().is_none() {
            return false;
        }
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if test(ty) {
                return true;
            }
            pending.extend(self.part_types(ty).filter(|&part| seen.insert(part)));
        }
        false
    }
}
