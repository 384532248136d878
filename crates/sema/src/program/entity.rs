//! Types, variables, procedures and storage.

use super::{AreaId, DerivedId, Expr, Memory, ProcedureId, Runs, TypeBound, VariableId};
use ferrotran_source::Span;
use serde::{Deserialize, Serialize};

pub type Kind = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Integer(Kind),
    Real(Kind),
    Complex(Kind),
    Logical(Kind),
    Character(Kind),
    Derived(DerivedId),
    /// Polymorphic, with this declared type.
    Class(DerivedId),
    /// `CLASS(*)`.
    Unlimited,
    /// A dummy procedure or procedure pointer, with its interface. Its value is a code address.
    Procedure(ProcedureId),
    /// `TYPE(*)`, or a dummy exempt from type checks.
    Assumed,
}

/// A length type parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Length {
    /// Not negative.
    Constant(u64),
    Explicit(Box<Expr>),
    Assumed,
    Deferred,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Shape {
    Scalar,
    /// Explicit shape, or assumed size when the last upper bound is missing.
    Explicit(Vec<Bounds>),
    /// The lower bound of each dimension.
    Assumed(Vec<Expr>),
    /// The rank of an allocatable or pointer array.
    Deferred(u8),
    AssumedRank,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bounds {
    pub lower: Expr,
    pub upper: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Indirection {
    Direct,
    Allocatable,
    Pointer,
}

/// What variables and components have in common.
///
/// An allocatable or pointer is stored as a descriptor with room for the type addendum, except
/// that a scalar that is neither a string nor polymorphic is stored as its address alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    pub ty: Type,
    /// Present for characters.
    pub length: Option<Length>,
    pub shape: Shape,
    pub indirection: Indirection,
    /// Has the CONTIGUOUS attribute.
    pub contiguous: bool,
    /// An allocatable coarray keeps a lower and an upper cobound for each, after its descriptor.
    pub corank: u8,
    /// A component whose size depends on length parameters. It is stored as an allocatable, which is
    /// allocated when its parent comes into being and keeps its shape.
    pub automatic: bool,
    /// Where its data lies. The descriptor of an allocatable or pointer is the host's in any case.
    #[serde(skip)]
    pub memory: Memory,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    #[serde(skip)]
    pub span: Span,
    pub object: Object,
    pub storage: Storage,
    /// Has the TARGET attribute, or has its address taken by LOC.
    pub target: bool,
    pub volatile: bool,
    /// Whatever is allocated for it is allocated on the device too.
    pub is_device_resident: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Storage {
    /// Lives as long as its procedure or BLOCK is active. Automatic objects are here too.
    Local,
    Dummy(Passing),
    Result,
    /// Part of an area. Each saved, module or main-program variable has one to itself unless it
    /// is in COMMON or EQUIVALENCE. The exception: scalars of a main program that need no initial
    /// value, and are not targets, stay `Local`.
    InArea {
        area: AreaId,
        offset: u64,
    },
    /// A Cray pointee: lies at the address that the integer variable holds.
    Pointee {
        pointer: VariableId,
    },
    /// Bound by a construct: an associate name, an implied-DO, FORALL or DO CONCURRENT index, or
    /// the dummy of a statement function. Not listed among a scope's variables.
    Construct,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passing {
    pub intent: Intent,
    pub optional: bool,
    pub value: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intent {
    #[default]
    Unspecified,
    In,
    Out,
    InOut,
}

/// A run of bytes that holds one or more variables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Area {
    /// The symbol in the object file; unique in the file.
    pub link_name: String,
    pub class: AreaClass,
    pub size: u64,
    pub align: u64,
    /// From initialisers, DATA and default initialisation. Missing means all zeros.
    #[serde(skip)]
    pub initial: Option<Image>,
    /// Its variables may overlap, through EQUIVALENCE.
    pub overlaid: bool,
    pub thread_private: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AreaClass {
    /// Static, and seen by this file alone.
    Private,
    /// Belongs to a module of this file.
    Exported,
    /// Belongs to a module of another file.
    Imported,
    /// A COMMON block: one area for all of the file's scopes, of the largest size among them.
    Common,
    /// Unsaved local variables joined by EQUIVALENCE.
    Stack,
}

/// The bytes of a value, as consecutive runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Image(pub Vec<Run>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Run {
    Zeros(u64),
    Bytes(Vec<u8>),
    Repeat { count: u64, image: Image },
    Address { link_name: String, offset: i64 },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DerivedType {
    pub name: String,
    /// Unique across files. The type's identity and the names of its routines come from it.
    pub link_name: String,
    /// The parent component of an extended type comes first.
    pub components: Vec<Component>,
    pub size: u64,
    pub align: u64,
    /// The default value, if a component at any depth has an initialiser or is allocatable.
    pub initial: Option<Image>,
    /// A component at any depth is allocatable.
    pub owns_memory: bool,
    pub parent: Option<DerivedId>,
    /// A binding has the position of the one that it inherits or overrides.
    pub bindings: Vec<TypeBound>,
    pub finals: Vec<ProcedureId>,
    /// The binding that assigns a scalar of this type to another.
    pub assignment: Option<u32>,
    /// It, or a part of it, has length parameters, so an object needs `Intrinsic::Construct`.
    pub is_constructed: bool,
    /// It is no derived type to the program, and its one component is the integer that it stands for.
    #[serde(skip)]
    pub enumeration: Option<Enumeration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Enumeration {
    /// The type that an `enum, bind(c)` names.
    OfC,
    /// An ENUMERATION TYPE, whose values are numbered from 1.
    Ordered { count: u32 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Component {
    pub name: String,
    pub object: Object,
    pub offset: u64,
    /// It holds a length parameter.
    pub is_length: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Procedure {
    pub name: String,
    /// The symbol in the object file. Several procedures may share one: each scope has its own
    /// idea of an external procedure.
    pub link_name: String,
    #[serde(skip)]
    pub span: Span,
    pub class: ProcedureClass,
    pub convention: Convention,
    /// Missing when the interface is implicit.
    pub dummies: Option<Vec<Dummy>>,
    /// For a function; sema makes one up when the interface is implicit.
    pub result: Option<VariableId>,
    pub elemental: bool,
    pub pure: bool,
    #[serde(skip)]
    pub simple: bool,
    pub recursive: bool,
    pub from_gfortran: Option<FromGfortran>,
    #[serde(skip)]
    pub runs: Runs,
}

/// Marks a procedure that gfortran compiled, which takes descriptors of its own form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FromGfortran {
    /// Why it cannot be called, if that is so.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProcedureClass {
    Main,
    External,
    Module,
    Internal {
        host: ProcedureId,
    },
    /// Made by sema for this file, such as the wrapper of an intrinsic passed as an argument.
    Generated,
    /// Describes dummy procedures and pointers; has no code.
    Interface,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Convention {
    /// gfortran's, with our descriptor where one is needed.
    Fortran,
    /// BIND(C).
    C,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dummy {
    /// Data or procedure.
    Variable(VariableId),
    AlternateReturn,
}

impl Shape {
    /// Zero for assumed rank, which is known only at run time.
    pub fn rank(&self) -> u8 {
        match self {
            Shape::Scalar | Shape::AssumedRank => 0,
            Shape::Explicit(bounds) => bounds.len() as u8,
            Shape::Assumed(lower) => lower.len() as u8,
            Shape::Deferred(rank) => *rank,
        }
    }
}

impl Object {
    pub(crate) fn constant_length(&self) -> Option<u64> {
        if let Some(Length::Constant(length)) = self.length { Some(length) } else { None }
    }
}

impl Variable {
    /// All defaults, unless it is a dummy.
    pub(crate) fn passing(&self) -> Passing {
        if let Storage::Dummy(passing) = self.storage { passing } else { Passing::default() }
    }
}

impl Intent {
    pub(crate) fn is_written(self) -> bool {
        matches!(self, Intent::Out | Intent::InOut)
    }
}

impl Dummy {
    pub fn variable(self) -> Option<VariableId> {
        if let Dummy::Variable(id) = self { Some(id) } else { None }
    }
}

impl Procedure {
    /// Alternate returns are left out.
    pub(crate) fn dummy_ids(&self) -> impl Iterator<Item = VariableId> {
        self.dummies.iter().flatten().filter_map(|dummy| dummy.variable())
    }
}
