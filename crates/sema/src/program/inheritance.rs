//! Type extension, bindings and finalisation.

use super::{DerivedId, Indirection, Object, ProcedureId, Program, Type};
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

    /// The symbol from which that of a type's run-time record is made.
    pub fn type_name(&self, ty: Type) -> String {
        match (ty.derived(), ty.intrinsic()) {
            (Some(id), _) => self.derived_types[id].link_name.clone(),
            (_, Some((category, kind))) => {
                format!("intrinsic.{}{kind}", category.name().to_lowercase())
            }
            _ => "intrinsic.none".into(),
        }
    }

    pub fn record_name(&self, ty: Type) -> String {
        format!("{}.record", self.type_name(ty))
    }

    pub fn is_constructed(&self, ty: Type) -> bool {
        ty.derived().is_some_and(|id| self.derived_types[id].is_constructed)
    }

    /// A component at any depth depends on length parameters, and so is stored apart.
    pub fn has_automatic_parts(&self, ty: Type) -> bool {
        self.is_constructed(ty)
            && self.components_of(ty).any(|object| {
                object.automatic
                    || object.indirection == Indirection::Direct
                        && self.has_automatic_parts(object.ty)
            })
    }

    /// A component at any depth is declared ALLOCATABLE or POINTER.
    pub fn has_indirect_parts(&self, ty: Type) -> bool {
        self.components_of(ty).any(|object| {
            object.indirection != Indirection::Direct && !object.automatic
                || self.has_indirect_parts(object.ty)
        })
    }

    fn components_of(&self, ty: Type) -> impl Iterator<Item = &Object> {
        let components = ty.derived().into_iter().flat_map(|id| &self.derived_types[id].components);
        components.map(|component| &component.object)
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
        self.any_type_within(ty, |ty| {
            ty.derived().is_some_and(|id| {
                let count = self.derived_types[id].components.len() as u32;
                (0..count).any(|index| self.component_assignment(id, index).is_some())
            })
        })
    }

    /// The binding, with its position, by which intrinsic assignment defines a component.
    pub fn component_assignment(&self, id: DerivedId, index: u32) -> Option<(u32, ProcedureId)> {
        let whole = &self.derived_types[id];
        let object = &whole.components[index as usize].object;
        let part = &self.derived_types[object.ty.derived()?];
        let slot = part.assignment?;
        let TypeBound { procedure, is_deferred, .. } = part.bindings[slot as usize];
        // A parent's assignment that the type inherits or overrides is for the whole object.
        let is_whole =
            index == 0 && whole.parent.is_some() && (is_deferred || whole.assignment.is_some());
        let has_rank = object.shape.rank() == 0 || self.procedures[procedure].elemental;
        (object.indirection != Indirection::Pointer && has_rank && !is_whole)
            .then_some((slot, procedure))
    }

    fn part_types(&self, ty: Type) -> impl Iterator<Item = Type> {
        self.components_of(ty)
            .filter(|object| object.indirection != Indirection::Pointer)
            .map(|object| object.ty)
    }

    /// The test holds for the type, or for that of a part at any depth that is no pointer.
    fn any_type_within(&self, ty: Type, test: impl Fn(Type) -> bool) -> bool {
        if ty.derived().is_none() {
            return false;
        }
        let mut pending = vec![ty];
        let mut seen = FxHashSet::default();
        while let Some(ty) = pending.pop() {
            if test(ty) {
                return true;
            }
            pending.extend(self.part_types(ty).filter(|&part| seen.insert(part)));
        }
        false
    }
}
