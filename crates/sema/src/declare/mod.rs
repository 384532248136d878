//! From specification statements to variables, types, procedures and their storage.

mod binding;
mod coarray;
mod collect;
mod construction;
mod data;
mod derived;
mod entity;
mod gnu_attributes;
mod initial;
mod parameterised;
mod places;
mod preset;
mod procedure;
mod separate;
mod storage;
mod type_spec;
mod union;
mod variable;

pub(crate) use binding::BoundGeneric;
pub(crate) use derived::{ComponentFacts, TypeFacts};
pub(crate) use initial::Statics;

pub use preset::{Presets, RealPreset};
pub(crate) use procedure::Definition;
pub(crate) use storage::ScopeStorage;
pub(crate) use variable::VariableFacts;

use crate::prelude::*;
use derived::PendingType;

/// What has been gathered from specification statements, and waits until it is needed.
#[derive(Default)]
pub(crate) struct State<'a> {
    pending_types: FxHashMap<DerivedId, PendingType<'a>>,
    /// That of each enum type, whose integer has its kind.
    first_enumerators: FxHashMap<DerivedId, &'a ast::Name>,
    type_definitions: FxHashMap<DerivedId, (&'a ast::TypeDef, ScopeId)>,
    instances: parameterised::Instances,
    /// The GNU attributes that belong to symbols of the object file, with their scopes.
    symbol_attributes: Vec<(ScopeId, &'a ast::Name, ast::GnuAttribute)>,
}

impl State<'_> {
    /// The definition of the type has not been analysed to its end.
    pub fn is_pending(&self, id: DerivedId) -> bool {
        self.pending_types.contains_key(&id)
    }

    /// The scope that defines a type, if this file has its definition.
    pub fn scope_of_type(&self, id: DerivedId) -> Option<ScopeId> {
        self.type_definitions.get(&id).map(|&(_, scope)| scope)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Attributes: u32 {
        const ALLOCATABLE = 1;
        const ASYNCHRONOUS = 1 << 1;
        const AUTOMATIC = 1 << 2;
        const BIND = 1 << 3;
        const COMMON = 1 << 4;
        const CONTIGUOUS = 1 << 5;
        const DIMENSION = 1 << 6;
        const DUMMY = 1 << 7;
        const EQUIVALENCE = 1 << 8;
        const EXTERNAL = 1 << 9;
        const INTENT = 1 << 10;
        const INTRINSIC = 1 << 11;
        const OPTIONAL = 1 << 12;
        const PARAMETER = 1 << 13;
        const POINTER = 1 << 14;
        const PROTECTED = 1 << 15;
        const RESULT = 1 << 16;
        const SAVE = 1 << 17;
        const TARGET = 1 << 18;
        const VALUE = 1 << 19;
        const VOLATILE = 1 << 20;
        /// Has an initialiser, or appears in DATA.
        const DATA = 1 << 21;
        const NO_ARG_CHECK = 1 << 22;
    }
}

/// All that a scope's statements say about one name, or a type definition about one component.
#[derive(Clone, Default)]
pub(crate) struct Declaration<'a> {
    pub attributes: Attributes,
    pub intent: Intent,
    pub memory: Memory,
    pub unchecked: crate::cuda::Unchecked,
    pub type_spec: Option<&'a ast::TypeSpec>,
    /// The `*length` after the name.
    pub length: Option<&'a ast::Length>,
    pub shape: Option<&'a ast::ArraySpec>,
    pub coshape: &'a [ast::Dimension],
    pub bind: Option<&'a ast::Bind>,
    /// The value of a named constant.
    pub value: Option<&'a ast::Expr>,
    pub initializer: Option<&'a ast::Initializer>,
    /// For an enumerator, the one before it, if any.
    pub enumerator: Option<Option<&'a ast::Name>>,
    /// For an enumerator, all of those in its ENUM.
    pub enumeration: &'a [(ast::Name, Option<ast::Expr>)],
    /// For an enumerator of an ENUMERATION TYPE.
    pub enumeration_type: Option<DerivedId>,
    pub cray_pointer: Option<&'a ast::Name>,
    pub is_cray_pointer: bool,
    /// From `procedure(name)`.
    pub interface: Option<&'a ast::Name>,
    /// From an interface body or a definition.
    pub procedure: Option<ProcedureId>,
    /// The procedure is the one whose scope this is.
    pub is_own_name: bool,
    pub derived: Option<DerivedId>,
    /// The specific procedures, if the name is generic.
    pub specifics: Option<Vec<&'a ast::Name>>,
    pub namelist: Vec<&'a ast::Name>,
    pub statement_function: Option<&'a ast::Stmt>,
    /// Something in the declaration has been reported.
    pub is_invalid: bool,
}

impl Declaration<'_> {
    pub fn has(&self, attributes: Attributes) -> bool {
        self.attributes.intersects(attributes)
    }
}
