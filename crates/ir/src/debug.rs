//! What a debugger is told of procedures, variables and types. It changes no code, so the text
//! form leaves it out.

use crate::{Location, Symbol};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

/// Positions in the lists of [`Info`].
pub type TypeId = usize;
pub type ScopeId = usize;

#[derive(Clone, Debug, Default)]
pub struct Info {
    pub types: IndexSet<Type>,
    pub structures: IndexMap<String, Structure>,
    pub procedures: IndexMap<Symbol, Procedure>,
    /// The functions that the user did not write, which a debugger steps over.
    pub hidden: FxHashSet<Symbol>,
    /// Each comes after the one that it lies in.
    pub scopes: IndexSet<Scope>,
    /// [`crate::Slot::local`] counts these from 1.
    pub locals: Vec<Local>,
    pub statics: Vec<Static>,
    /// Those that the file defines or takes variables from.
    pub modules: IndexSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Number {
        name: String,
        class: Class,
        size: u64,
    },
    /// Without a size, the object is a descriptor, which gives the string's address and size.
    String {
        kind: u8,
        size: Option<u64>,
    },
    /// An element of a local array of strings, whose descriptor gives the size.
    StringElement {
        kind: u8,
    },
    /// A key of [`Info::structures`].
    Structure(String),
    Pointer(Option<TypeId>),
    /// With the lower bound and extent of each dimension.
    Array {
        element: TypeId,
        bounds: Vec<(i64, u64)>,
    },
    /// The object is a descriptor. It may give the rank too.
    Descriptor {
        element: TypeId,
        rank: Option<u8>,
        form: Form,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Integer,
    Real,
    Complex,
    Logical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Shaped,
    AssumedSize,
    Allocatable,
    Pointer,
}

#[derive(Clone, Debug, Default)]
pub struct Structure {
    pub name: String,
    pub size: u64,
    pub parent: Option<TypeId>,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub ty: TypeId,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Procedure {
    pub name: String,
    pub module: Option<String>,
    pub is_main: bool,
    pub result: Option<TypeId>,
    /// The places of its declarations. A breakpoint on the procedure comes after their code.
    pub preamble: FxHashSet<Location>,
}

/// The lines of a construct that has variables of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub file: u32,
    pub first_line: u32,
    pub last_line: u32,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub ty: TypeId,
    pub location: Location,
    pub scope: Option<ScopeId>,
    /// The procedure of which it is a dummy argument, and its position there, from 1.
    pub argument: Option<(Symbol, usize)>,
    /// The slot holds only its address.
    pub is_indirect: bool,
}

#[derive(Clone, Debug)]
pub struct Static {
    pub name: String,
    pub ty: TypeId,
    pub location: Location,
    pub global: Symbol,
    pub offset: u64,
    pub owner: Owner,
}

#[derive(Clone, Debug)]
pub enum Owner {
    Module(String),
    Procedure(Symbol),
}

impl Info {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        self.types.insert_full(ty).0
    }
}
