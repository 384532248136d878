//! Typed statements.

use super::{
    BinaryOp, Call, ConstructId, Expr, Intrinsic, LibraryCall, ListItem, LoopControl, ProcedureId,
    Type, VariableId,
};
use ferrotran_abi::io::{Specifier, Statement};
use ferrotran_source::Span;

/// A statement label. Those above 99999 are sema's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// A place that something branches to; unused labels are dropped. The label of an END DO
    /// stands last in the body, and that of END IF or END SELECT just after the construct.
    Label(Label),
    /// Intrinsic assignment; the value has the type and kind of the target. An allocatable
    /// target is reallocated as needed. Defined assignment is a `Call`.
    Assign {
        target: Expr,
        value: Expr,
    },
    PointerAssign {
        pointer: Expr,
        bounds: PointerBounds,
        target: Expr,
    },
    Call {
        call: Call,
        alternate_returns: Vec<Label>,
    },
    Intrinsic(Intrinsic, Vec<Option<Expr>>),
    Library(LibraryCall),
    If {
        id: ConstructId,
        arms: Vec<(Expr, Vec<Stmt>)>,
        otherwise: Vec<Stmt>,
    },
    Do(Box<Loop>),
    Select {
        id: ConstructId,
        selector: Expr,
        cases: Vec<Case>,
        default: Vec<Stmt>,
    },
    /// `variables` are ordered as those of a procedure.
    Block {
        id: ConstructId,
        variables: Vec<VariableId>,
        body: Vec<Stmt>,
    },
    /// In SELECT TYPE or RANK, the variable has the type or rank that the selector is known to have.
    Associate {
        id: ConstructId,
        bindings: Vec<(VariableId, Expr)>,
        body: Vec<Stmt>,
    },
    /// The arms in order; only the last may lack a mask. A body holds `Assign`, `Where` and the
    /// `Call`s of elemental defined assignments.
    Where(Vec<(Option<Expr>, Vec<Stmt>)>),
    /// The body holds what a WHERE may, and `PointerAssign` and `Forall`.
    Forall {
        indices: Vec<LoopControl>,
        mask: Option<Expr>,
        body: Vec<Stmt>,
    },
    Exit(ConstructId),
    Cycle(ConstructId),
    Goto(Label),
    /// Goes to the label paired with the selector's value, or else falls through. Computed and
    /// assigned GO TO take this form (ASSIGN stores the label's number).
    Switch {
        selector: Expr,
        targets: Vec<(i64, Label)>,
    },
    ArithmeticIf {
        value: Expr,
        negative: Label,
        zero: Label,
        positive: Label,
    },
    Return {
        alternate: Option<Expr>,
    },
    Stop {
        how: Halt,
        code: Option<Expr>,
        quiet: Option<Expr>,
    },
    Allocate(Box<Allocate>),
    Deallocate {
        objects: Vec<Expr>,
        status: Status,
    },
    Io(Box<Io>),
    Atomic(Box<super::Atomic>),
    Offload(Box<super::offload::Construct>),
    OpenMp(Box<super::openmp::Construct>),
}

#[derive(Clone, Debug)]
pub enum PointerBounds {
    OfTarget,
    Lower(Vec<Expr>),
    Remapped(Vec<(Expr, Expr)>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub id: ConstructId,
    pub kind: LoopKind,
    pub body: Vec<Stmt>,
    /// A branch outside the loop leads into it, as in FORTRAN 66's extended range.
    pub entered_from_outside: bool,
}

#[derive(Clone, Debug)]
pub enum LoopKind {
    Forever,
    While(Expr),
    Counted(LoopControl),
    Concurrent(Concurrent),
}

#[derive(Clone, Debug)]
pub struct Concurrent {
    /// The first varies fastest. Sema has put them in the order that suits the arrays.
    pub indices: Vec<LoopControl>,
    pub mask: Option<Expr>,
    pub local: Vec<VariableId>,
    pub local_init: Vec<VariableId>,
    /// From REDUCE. A loop that runs in order needs nothing done for them.
    pub reductions: Vec<(Reduction, VariableId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Operator(BinaryOp),
    Intrinsic(Intrinsic),
}

impl Reduction {
    /// The intrinsic reduction of this name, if it takes numbers or logicals of this type.
    pub(crate) fn named(name: &str, ty: Type) -> Option<Reduction> {
        use Type::{Complex, Integer, Logical, Real};
        Some(match (name, ty) {
            ("+" | "-", Integer(_) | Real(_) | Complex(_)) => Reduction::Operator(BinaryOp::Add),
            ("*", Integer(_) | Real(_) | Complex(_)) => Reduction::Operator(BinaryOp::Multiply),
            (".and.", Logical(_)) => Reduction::Operator(BinaryOp::And),
            (".or.", Logical(_)) => Reduction::Operator(BinaryOp::Or),
            (".eqv.", Logical(_)) => Reduction::Operator(BinaryOp::Equivalent),
            (".neqv.", Logical(_)) => Reduction::Operator(BinaryOp::NotEquivalent),
            ("max", Integer(_) | Real(_)) => Reduction::Intrinsic(Intrinsic::Max),
            ("min", Integer(_) | Real(_)) => Reduction::Intrinsic(Intrinsic::Min),
            ("iand", Integer(_)) => Reduction::Intrinsic(Intrinsic::Iand),
            ("ior", Integer(_)) => Reduction::Intrinsic(Intrinsic::Ior),
            ("ieor", Integer(_)) => Reduction::Intrinsic(Intrinsic::Ieor),
            _ => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Inclusive ranges of constants of the selector's type and kind; a single value is both ends.
    pub ranges: Vec<(Option<Expr>, Option<Expr>)>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Stop,
    ErrorStop,
    Pause,
}

#[derive(Clone, Debug)]
pub struct Allocate {
    /// Each object with its (lower, upper) bounds; none for a scalar or where `model` gives them.
    /// The cobounds of a coarray follow.
    pub objects: Vec<(Expr, Vec<(Expr, Expr)>)>,
    /// The type in a type-spec.
    pub ty: Option<Type>,
    /// The length in a type-spec.
    pub length: Option<Expr>,
    /// SOURCE= or MOLD=.
    pub model: Option<Expr>,
    /// The model is a SOURCE=.
    pub copies_model: bool,
    pub status: Status,
}

/// STAT= and ERRMSG=.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub code: Option<Expr>,
    pub message: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Io {
    pub statement: Statement,
    /// All but ERR=, END=, EOR= and NML=, as the runtime takes them. The label of a FORMAT
    /// statement has become its text, and an ASSIGNed one a choice among texts.
    pub specifiers: Vec<(Specifier, Expr)>,
    pub namelist: Option<Namelist>,
    pub items: Vec<ListItem>,
    pub defined: Vec<DefinedIo>,
    pub on_error: Option<Label>,
    pub on_end: Option<Label>,
    pub on_end_of_record: Option<Label>,
}

/// The procedure that transfers the items and components of one type.
#[derive(Clone, Debug)]
pub struct DefinedIo {
    pub ty: Type,
    pub procedure: ProcedureId,
    /// Its position among the bindings, if the dynamic type chooses it.
    pub slot: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Namelist {
    pub name: String,
    /// Each with its name in the file.
    pub variables: Vec<(String, VariableId)>,
}
