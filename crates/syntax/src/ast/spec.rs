//! Specification statements.

use ferrotran_source::Span;
use serde::{Deserialize, Serialize};

use super::{Arg, BinaryOp, Bind, Directive, Expr, Name, Unit};

#[derive(Clone, Debug)]
pub enum Spec {
    Use(Use),
    Import {
        kind: ImportKind,
        names: Vec<Name>,
    },
    /// Plain IMPLICIT NONE sets `types` alone.
    ImplicitNone {
        types: bool,
        externals: bool,
    },
    Implicit(Vec<ImplicitRule>),
    /// A type declaration statement (R801).
    Declaration {
        type_spec: TypeSpec,
        attrs: Vec<Attr>,
        entities: Vec<Entity>,
    },
    /// `procedure(interface), attrs :: entities` (R1512).
    Procedure {
        interface: ProcedureInterface,
        attrs: Vec<Attr>,
        entities: Vec<Entity>,
    },
    /// A statement that gives one attribute, such as `save`, `intent(in) a` or `target b(10)`.
    /// DIMENSION and CODIMENSION have an empty shape in `attr`, and the real ones in `entities`.
    /// SAVE and BIND may name common blocks; a bare SAVE has two empty lists.
    Attribute {
        attr: Attr,
        entities: Vec<Entity>,
        common_blocks: Vec<Name>,
    },
    /// PUBLIC or PRIVATE; an empty list sets the default.
    Access {
        access: Accessibility,
        items: Vec<GenericSpec>,
    },
    Parameter(Vec<(Name, Expr)>),
    Common(Vec<CommonGroup>),
    Equivalence(Vec<Vec<Expr>>),
    Namelist(Vec<NamelistGroup>),
    Data(Vec<DataSet>),
    /// `pointer (address, pointee)`
    CrayPointer(Vec<(Name, Entity)>),
    Type(TypeDef),
    Enum(Enum),
    Interface(Interface),
    /// The GENERIC statement (R1510).
    Generic(Generic),
    /// A declarative directive, such as `threadprivate` or `routine`.
    Directive(Directive),
    /// `!GCC$ ATTRIBUTES`. It comes first in its unit, wherever it was written.
    GnuAttributes {
        attributes: Vec<GnuAttribute>,
        names: Vec<Name>,
    },
    /// `!DIR$ IGNORE_TKR`: dummies, each with the letters that say what is not checked. An empty
    /// list means all the dummies. It comes first too.
    IgnoreTkr(Vec<(Name, Option<Name>)>),
}

/// `enum, bind(c)`, or an enumeration type.
#[derive(Clone, Debug)]
pub struct Enum {
    /// The type that it names, as one that has no components.
    pub definition: Option<TypeDef>,
    /// It is an ENUMERATION TYPE.
    pub is_ordered: bool,
    pub enumerators: Vec<(Name, Option<Expr>)>,
}

/// Those that have an effect on this target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GnuAttribute {
    Deprecated,
    NoArgCheck,
    NoInline,
    Weak,
}

#[derive(Clone, Debug)]
pub struct Use {
    pub module: Name,
    /// `Some(true)` for INTRINSIC and `Some(false)` for NON_INTRINSIC.
    pub intrinsic: Option<bool>,
    pub only: bool,
    pub items: Vec<UseItem>,
}

/// `[local =>] remote`
#[derive(Clone, Debug)]
pub struct UseItem {
    pub local: Option<GenericSpec>,
    pub remote: GenericSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportKind {
    Plain,
    Only,
    None,
    All,
}

#[derive(Clone, Debug)]
pub struct ImplicitRule {
    pub type_spec: TypeSpec,
    /// Inclusive ranges of lower-case letters.
    pub letters: Vec<(u8, u8)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeSpec {
    pub kind: TypeSpecKind,
    #[serde(skip)]
    pub span: Span,
}

/// `byte` is read as `integer*1`, and `type(integer)` as `integer`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TypeSpecKind {
    Integer(Option<KindSelector>),
    Real(Option<KindSelector>),
    Complex(Option<KindSelector>),
    Logical(Option<KindSelector>),
    DoublePrecision,
    DoubleComplex,
    Character {
        length: Option<Length>,
        kind: Option<Expr>,
    },
    /// `type(name(params))`, or the bare name where R702 allows it.
    Type {
        name: Name,
        params: Vec<Arg>,
    },
    Class {
        name: Name,
        params: Vec<Arg>,
    },
    /// `type(*)`
    AssumedType,
    /// `class(*)`
    Unlimited,
    /// `typeof(model)` or `classof(model)`
    Like {
        model: Box<Expr>,
        is_class: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum KindSelector {
    Kind(Expr),
    /// `*8`: the size in bytes, which for COMPLEX is twice the kind.
    Bytes(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Length {
    Expr(Expr),
    /// `*`
    Assumed,
    /// `:`
    Deferred,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attr {
    pub kind: AttrKind,
    #[serde(skip)]
    pub span: Span,
}

/// The attributes of entities, components, types and bindings. The parser accepts any of them in
/// any attribute list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AttrKind {
    Abstract,
    Access(Accessibility),
    Allocatable,
    Asynchronous,
    Automatic,
    Bind(Bind),
    Codimension(Vec<Dimension>),
    Contiguous,
    Deferred,
    Dimension(ArraySpec),
    Extends(Name),
    External,
    Intent(Intent),
    Intrinsic,
    /// Of a type parameter.
    Kind,
    /// Of a type parameter.
    Len,
    NonOverridable,
    NoPass,
    Optional,
    Parameter,
    Pass(Option<Name>),
    Pointer,
    Protected,
    /// Also the extension STATIC.
    Save,
    Target,
    Value,
    Volatile,
    Memory(Memory),
}

/// Where CUDA Fortran puts data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Memory {
    /// No attribute says. In device code, that is the device's memory.
    #[default]
    Host,
    Device,
    Managed,
    Pinned,
    Constant,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Accessibility {
    Public,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intent {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ArraySpec {
    Dimensions(Vec<Dimension>),
    /// `(..)`
    AssumedRank,
    /// `rank(n)`: that many colons.
    Rank(Expr),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dimension {
    pub lower: Option<Expr>,
    pub upper: UpperBound,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UpperBound {
    Expr(Expr),
    /// `[lower]:`, an assumed or deferred shape.
    Colon,
    /// `[lower:]*`, an assumed size or implied shape.
    Star,
}

/// `name(shape)[coshape]*length = init` (R803)
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entity {
    pub name: Name,
    pub shape: Option<ArraySpec>,
    pub coshape: Option<Vec<Dimension>>,
    /// On a type other than CHARACTER, an extension that gives the size in bytes.
    pub length: Option<Length>,
    pub init: Option<Initializer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Initializer {
    /// `= value`
    Value(Expr),
    /// `=> target`
    Pointer(Expr),
    /// `/values/`
    Data(Vec<DataValue>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ProcedureInterface {
    None,
    Name(Name),
    Type(TypeSpec),
}

#[derive(Clone, Debug)]
pub struct CommonGroup {
    /// Absent for blank common.
    pub name: Option<Name>,
    pub objects: Vec<Entity>,
}

#[derive(Clone, Debug)]
pub struct NamelistGroup {
    pub name: Name,
    pub objects: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct DataSet {
    /// Designators and implied DOs.
    pub objects: Vec<Expr>,
    pub values: Vec<DataValue>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataValue {
    pub repeat: Option<Box<Expr>>,
    pub value: Expr,
}

/// A derived type definition (R726). That of a parameterised type is kept in module files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeDef {
    pub name: Name,
    pub attrs: Vec<Attr>,
    pub params: Vec<Name>,
    pub sequence: bool,
    pub private_components: bool,
    /// The declarations of components and type parameters.
    pub components: Vec<Components>,
    pub private_bindings: bool,
    pub bindings: Vec<Binding>,
}

/// One statement of a type definition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Components {
    pub typing: Typing,
    pub attrs: Vec<Attr>,
    pub entities: Vec<Entity>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Typing {
    Data(TypeSpec),
    Procedure(ProcedureInterface),
    /// In a STRUCTURE, a mark between the components; it has no entities.
    Union(UnionMark),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum UnionMark {
    Start,
    /// What follows lies over the MAP that ends here.
    EndOfMap,
    End,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Binding {
    /// `procedure(interface), attrs :: name => target`; one for each name in the statement.
    Specific {
        name: Name,
        interface: Option<Name>,
        attrs: Vec<Attr>,
        target: Option<Name>,
    },
    Generic(Generic),
    Final(Name),
}

/// `generic, access :: spec => specifics`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generic {
    pub access: Option<Accessibility>,
    pub spec: GenericSpec,
    pub specifics: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub is_abstract: bool,
    pub generic: Option<GenericSpec>,
    pub bodies: Vec<Unit>,
    /// The names in `[module] procedure` statements.
    pub procedures: Vec<Name>,
    /// Those of them whose statements have the word `module`.
    pub module_procedures: Vec<Name>,
}

/// A name or other generic specification (R1508).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GenericSpec {
    pub kind: GenericKind,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GenericKind {
    Name(String),
    /// `Add` and `Subtract` also stand for the unary operators.
    Operator(BinaryOp),
    Not,
    /// Without the dots.
    DefinedOperator(String),
    Assignment,
    ReadFormatted,
    ReadUnformatted,
    WriteFormatted,
    WriteUnformatted,
}

impl GenericSpec {
    pub fn as_name(&self) -> Option<Name> {
        match &self.kind {
            GenericKind::Name(text) => Some(Name { text: text.clone(), span: self.span }),
            _ => None,
        }
    }
}

impl Memory {
    /// The host cannot reach it.
    pub fn is_on_device(self) -> bool {
        matches!(self, Memory::Device | Memory::Constant)
    }

    /// Kernels can reach it at the address that the host has for it.
    pub fn suits_kernels(self) -> bool {
        self.is_on_device() || self == Memory::Managed
    }

    /// The attribute, or `host` for the lack of one.
    pub fn name(self) -> &'static str {
        match self {
            Memory::Host => "host",
            Memory::Device => "device",
            Memory::Managed => "managed",
            Memory::Pinned => "pinned",
            Memory::Constant => "constant",
            Memory::Shared => "shared",
        }
    }
}
