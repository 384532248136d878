//! The syntax tree. Names are not resolved; R numbers are those of Fortran 2018.

mod directive;
mod expr;
mod mention;
mod spec;
mod stmt;

pub use directive::*;
pub use expr::*;
pub use spec::*;
pub use stmt::*;

use ferrotran_source::Span;
use serde::{Deserialize, Serialize};

/// A name, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    pub text: String,
    #[serde(skip)]
    pub span: Span,
}

/// A statement label, from 1 to 99999.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub value: u32,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct File {
    pub units: Vec<Unit>,
    /// The names that END, ELSE and the like repeat, each after the name where it is first given.
    pub repeated_names: Vec<(Span, Span)>,
    /// The first statement and the END statement of each construct, type and interface block.
    pub endings: Vec<(Span, Span)>,
    pub later_syntax: Vec<LaterSyntax>,
}

/// A way of writing that Fortran 95 lacks, and that the tree does not show.
#[derive(Clone, Debug)]
pub struct LaterSyntax {
    pub span: Span,
    pub what: &'static str,
    /// Of the standard that added it.
    pub year: u16,
}

/// A program unit (R502), a contained procedure or an interface body.
#[derive(Clone, Debug)]
pub struct Unit {
    pub kind: UnitKind,
    /// Absent only for a main program or BLOCK DATA.
    pub name: Option<Name>,
    /// The specification part followed by the execution part, in one list, since only names can
    /// tell a statement function from an assignment. The parser has checked that a
    /// [`StmtKind::Spec`] other than DATA, NAMELIST or a directive follows nothing executable but
    /// statements for which [`Stmt::as_statement_function`] holds. A label on CONTAINS or END
    /// becomes a final labelled CONTINUE.
    pub body: Block,
    /// The procedures after CONTAINS.
    pub contains: Vec<Unit>,
    /// The first statement.
    pub span: Span,
    /// The END statement.
    pub end: Span,
}

#[derive(Clone, Debug)]
pub enum UnitKind {
    Program,
    Module,
    Submodule {
        ancestor: Name,
        parent: Option<Name>,
    },
    BlockData,
    Subroutine(Signature),
    Function(Signature),
    /// `module procedure name` with a body (R1538).
    SeparateProcedure,
}

/// What a FUNCTION, SUBROUTINE or ENTRY statement says besides the name.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub prefixes: Vec<Prefix>,
    /// The type before FUNCTION.
    pub result_type: Option<TypeSpec>,
    pub dummies: Vec<Dummy>,
    pub result: Option<Name>,
    pub bind: Option<Bind>,
    pub cuda: CudaPrefix,
}

/// Each list is empty unless its prefix is there.
#[derive(Clone, Debug, Default)]
pub struct CudaPrefix {
    pub attributes: Vec<Name>,
    pub launch_bounds: Vec<Expr>,
    pub cluster_dims: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Elemental,
    Impure,
    Module,
    NonRecursive,
    Pure,
    Recursive,
    Simple,
}

#[derive(Clone, Debug)]
pub enum Dummy {
    Name(Name),
    /// `*`
    AlternateReturn(Span),
}

/// `bind(c [, name=...])`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bind {
    pub name: Option<Expr>,
    #[serde(skip)]
    pub span: Span,
}
