//! Rewrites the ids in an entity, between a program's numbering and a module file's.
//!
//! The macros take a type apart with patterns that name every field and every variant, and they
//! renumber all that they name. So a type that gains a field does not compile until it is listed
//! here. The order of the fields decides the order of the records in a file.

use super::Entity;
use crate::declare::{BoundGeneric, ComponentFacts, TypeFacts, VariableFacts};
use crate::meaning::Generic;
use crate::offload::CalleeNotes;
use crate::prelude::*;
use crate::program::offload::Mapper;
use crate::program::openmp::{Action, DeclaredReduction, Step};
use std::rc::Rc;

/// Gives the new id of an entity, which is of the same class.
pub(crate) type Map<'m> = &'m mut dyn FnMut(Entity) -> Entity;

pub(crate) trait Renumber {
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

/// For types that cannot hold an id.
macro_rules! without_ids {
    ($($name:ty),*) => {$(
        impl $crate::module::renumber::Renumber for $name {
            fn renumber(&mut self, _: $crate::module::renumber::Map) {}
        }
    )*};
}

/// Those after `unsaved` are the fields that module files leave out, or keep apart.
macro_rules! structures {
    ($($name:ident { $($field:ident),* $(; unsaved $($unsaved:ident),*)? })*) => {$(
        impl $crate::module::renumber::Renumber for $name {
            fn renumber(&mut self, map: $crate::module::renumber::Map) {
                let $name { $($field,)* $($($unsaved: _,)*)? } = self;
                $($crate::module::renumber::Renumber::renumber($field, map);)*
            }
        }
    )*};
}

macro_rules! enumerations {
    ($($name:ident { $($variant:ident $(($($item:ident),*))? $({ $($field:ident),* })?,)* })*) => {$(
        impl $crate::module::renumber::Renumber for $name {
            fn renumber(&mut self, map: $crate::module::renumber::Map) {
                match self {$(
                    $name::$variant $(($($item),*))? $({ $($field),* })? => {
                        $($($crate::module::renumber::Renumber::renumber($item, map);)*)?
                        $($($crate::module::renumber::Renumber::renumber($field, map);)*)?
                    }
                )*}
            }
        }
    )*};
}

pub(crate) use {enumerations, structures, without_ids};

without_ids!(bool, u8, u16, u32, u64, usize, String, Rc<str>);
// Constants name what they point to by its symbol.
without_ids!(Constant, Image, crate::cuda::Facts);
without_ids!(
    AreaClass,
    BinaryOp,
    Convention,
    Enumeration,
    Indirection,
    Intent,
    Intrinsic,
    Pass,
    UnaryOp
);

structures! {
    Expr { kind, ty, rank; unsaved span }
    Call { interface, through, on_device, arguments }
    ImageSelector { cosubscripts, cobounds, team, notify }
    LibraryCall { row, arguments }
    LoopControl { variable, start, end, step }
    DeclaredReduction { ty, combiner, initialiser }
    Step { changed, other, action }
    Mapper { ty, variable, items, flags }
    Generic { specifics, namesake }

    Bounds { lower, upper }
    Object { ty, length, shape, indirection, contiguous, corank, automatic; unsaved memory }
    Passing { intent, optional, value }
    Variable { name, object, storage, target, volatile, is_device_resident; unsaved span }
    VariableFacts {
        protected_by, on_device, cobounds, lengths;
        unsaved selected, undecided, untyped, read_only, thread_private, attributes, scope,
        binding_label, unchecked
    }
    Area { link_name, class, size, align, overlaid, thread_private; unsaved initial }

    DerivedType {
        name, link_name, components, size, align, initial, owns_memory, parent, bindings, finals,
        assignment, is_constructed;
        unsaved enumeration
    }
    TypeFacts {
        module, is_structural, is_abstract, generics, components, default, template, instance;
        unsaved is_invalid
    }
    Component { name, object, offset, is_length }
    ComponentFacts { is_private, pass, default, lengths, model }
    TypeBound { name, procedure, pass, is_deferred, is_overridable, private_to }
    BoundGeneric { name, slots, private_to }

    Procedure {
        name, link_name, class, convention, dummies, result, elemental, pure, recursive,
        from_gfortran;
        unsaved span, runs, simple
    }
    FromGfortran { obstacle }
    CalleeNotes { has_device_code, uses_thread_private }
}

enumerations! {
    Type {
        Integer(kind), Real(kind), Complex(kind), Logical(kind), Character(kind),
        Derived(id), Class(id), Procedure(id), Unlimited, Assumed,
    }
    ExprKind {
        Constant(value),
        Variable(id),
        Component { base, index },
        Subscript { base, subscripts },
        Substring { base, start, end },
        ComplexPart { base, imaginary },
        Parenthesised(inner),
        Unary(op, operand),
        Binary(op, left, right),
        Convert(operand),
        Call(call),
        Intrinsic(intrinsic, arguments),
        Library(call),
        Array { items, length },
        Structure(values),
        Null,
        Procedure(id),
        Binding { slot, owner },
        Let { bindings, body },
        Coindexed { base, selector },
    }
    Dispatch { Passed(position), Object(object), }
    Subscript { Index(index), Triplet { lower, upper, stride }, Vector(indices), }
    ListItem { Value(value), ImpliedDo(control, items), }
    Argument { Absent, Given(value), ByValue(value), ByAddress(value), }
    Length { Constant(length), Explicit(length), Assumed, Deferred, }
    Shape { Scalar, Explicit(bounds), Assumed(lower), Deferred(rank), AssumedRank, }
    Storage {
        Local, Dummy(passing), Result, InArea { area, offset }, Pointee { pointer }, Construct,
    }
    ProcedureClass { Main, External, Module, Internal { host }, Generated, Interface, }
    Action { Assign(target, value), Call(call), }
    Dummy { Variable(id), AlternateReturn, }
    Meaning {
        Variable(id),
        Constant(value),
        Procedure(id),
        Intrinsic(name),
        Generic(generic),
        Derived(id),
        Namelist { name, variables },
        StatementFunction,
        Reductions(declared),
        Mappers(declared),
        Ambiguous(first, second),
        Unusable(why),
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
