//! Rewrites the ids in an entity, between a program's numbering and a module file's.

use super::Entity;
use crate::declare::{TypeFacts, VariableFacts};
use crate::prelude::*;
use crate::program::openmp::{Action, DeclaredReduction, Step};

/// Gives the new id of an entity, which is of the same class.
pub(super) type Map<'m> = &'m mut dyn FnMut(Entity) -> Entity;

pub(super) trait Renumber {
    fn renumber(&mut self, map: Map);
}

macro_rules! ids {
    ($($id:ident $class:ident),*) => {$(
        impl Renumber for $id {
            fn renumber(&mut self, map: Map) {
                if let Entity::$class(new) = map(Entity::$class(*self)) {
                    *self = new;
                }
            }
        }
    )*};
}

ids!(VariableId Variable, ProcedureId Procedure, DerivedId Derived, AreaId Area);

impl Renumber for (String, VariableId) {
    fn renumber(&mut self, map: Map) {
        self.1.renumber(map);
    }
}

/// Renumbers the named fields of a structure.
macro_rules! fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Renumber for $name {
            fn renumber(&mut self, map: Map) {
                $(self.$field.renumber(map);)*
            }
        }
    )*};
}

/// Renumbers the listed bindings of each pattern of an enumeration.
macro_rules! variants {
    ($($name:ident { $($pattern:pat => [$($part:ident),*],)* })*) => {$(
        impl Renumber for $name {
            fn renumber(&mut self, map: Map) {
                use $name::*;
                match self {
                    $($pattern => { $($part.renumber(map);)* })*
                }
            }
        }
    )*};
}

fields! {
    Expr { kind, ty }
    Call { interface, through, arguments }
    LibraryCall { arguments }
    LoopControl { variable, start, end, step }
    DeclaredReduction { ty, combiner, initialiser }
    Step { changed, other, action }
    Bounds { lower, upper }
    VariableFacts { cobounds, lengths }
    Object { ty, length, shape }
    Variable { object, storage }
    Component { object }
    DerivedType { components, parent, bindings, finals }
    TypeBound { procedure }
    Procedure { class, dummies, result }
}

variants! {
    Type {
        Derived(id) | Class(id) => [id],
        Procedure(id) => [id],
        Integer(_) | Real(_) | Complex(_) | Logical(_) | Character(_) | Assumed | Unlimited => [],
    }
    Dispatch {
        Passed(_) => [],
        Object(object) => [object],
    }
    ExprKind {
        Binding { owner, .. } => [owner],
        Constant(_) | Null => [],
        Variable(id) => [id],
        Procedure(id) => [id],
        Component { base, .. } | ComplexPart { base, .. } | Parenthesised(base) | Unary(_, base) | Convert(base) => [base],
        Subscript { base, subscripts } => [base, subscripts],
        Substring { base, start, end } => [base, start, end],
        Binary(_, left, right) => [left, right],
        Call(call) => [call],
        Library(call) => [call],
        Intrinsic(_, values) | Structure(values) => [values],
        Array { items, length } => [items, length],
        Let { bindings, body } => [bindings, body],
    }
    Subscript {
        Index(index) | Vector(index) => [index],
        Triplet { lower, upper, stride } => [lower, upper, stride],
    }
    ListItem {
        Value(value) => [value],
        ImpliedDo(control, items) => [control, items],
    }
    Argument {
        Absent => [],
        Given(value) | ByValue(value) | ByAddress(value) => [value],
    }
    Length {
        Explicit(length) => [length],
        Constant(_) | Assumed | Deferred => [],
    }
    Shape {
        Explicit(bounds) => [bounds],
        Assumed(lower) => [lower],
        Scalar | Deferred(_) | AssumedRank => [],
    }
    Storage {
        InArea { area, .. } => [area],
        Pointee { pointer } => [pointer],
        Local | Dummy(_) | Result | Construct => [],
    }
    ProcedureClass {
        Internal { host } => [host],
        Main | External | Module | Generated | Interface => [],
    }
    Action {
        Assign(target, value) => [target, value],
        Call(call) => [call],
    }
    Dummy {
        Variable(id) => [id],
        AlternateReturn => [],
    }
    Meaning {
        Variable(id) => [id],
        Constant(value) => [value],
        Procedure(id) => [id],
        Derived(id) => [id],
        Generic(crate::meaning::Generic { specifics, namesake }) => [specifics, namesake],
        Reductions(declared) => [declared],
        Mappers(declared) => [declared],
        Namelist { variables, .. } => [variables],
        Intrinsic(_) | StatementFunction | Ambiguous(..) | Unusable(_) => [],
    }
}

impl Renumber for crate::program::offload::Mapper {
    fn renumber(&mut self, map: Map) {
        self.ty.renumber(map);
        self.variable.renumber(map);
        self.items.renumber(map);
    }
}

impl Renumber for TypeFacts {
    fn renumber(&mut self, map: Map) {
        for component in &mut self.components {
            component.default.renumber(map);
            component.lengths.renumber(map);
            component.model.renumber(map);
        }
        for (_, meaning) in self.template.iter_mut().flat_map(|it| &mut it.mentions) {
            meaning.renumber(map);
        }
        self.instance.iter_mut().for_each(|instance| instance.lengths.renumber(map));
    }
}

impl<T: Renumber> Renumber for Box<T> {
    fn renumber(&mut self, map: Map) {
        T::renumber(self, map);
    }
}

impl<T: Renumber> Renumber for Option<T> {
    fn renumber(&mut self, map: Map) {
        self.iter_mut().for_each(|item| item.renumber(map));
    }
}

impl<T: Renumber> Renumber for Vec<T> {
    fn renumber(&mut self, map: Map) {
        self.iter_mut().for_each(|item| item.renumber(map));
    }
}

impl<A: Renumber, B: Renumber> Renumber for (A, B) {
    fn renumber(&mut self, map: Map) {
        self.0.renumber(map);
        self.1.renumber(map);
    }
}
