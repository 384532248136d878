//! Statements and executable constructs.

use ferrotran_source::Span;

use super::{
    Arg, ArgValue, Directive, Expr, ExprKind, Label, LoopBounds, Name, Signature, Spec, TypeSpec,
};

pub type Block = Vec<Stmt>;

/// A statement or a whole construct.
///
/// A label on the END statement of a construct becomes a labelled CONTINUE: after the construct
/// for IF and SELECT, and last in the body for DO, BLOCK, ASSOCIATE, CRITICAL and CHANGE TEAM. The
/// statement that ends labelled DO loops is the last of the innermost one.
#[derive(Clone, Debug)]
pub struct Stmt {
    pub label: Option<Label>,
    pub kind: StmtKind,
    /// For a construct, its first statement.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Spec(Box<Spec>),
    /// The text from `(` to `)`. Outside strings and Hollerith items it is in lower case.
    Format(Vec<u8>),
    Entry {
        name: Name,
        signature: Box<Signature>,
    },

    /// Perhaps a statement function; see [`Stmt::as_statement_function`].
    Assign {
        target: Expr,
        value: Expr,
    },
    /// Bounds and remappings are the ranges of an [`ExprKind::Apply`] target.
    PointerAssign {
        target: Expr,
        value: Expr,
    },
    /// `callee` is a name or a component.
    Call {
        callee: Expr,
        args: Vec<Arg>,
    },

    /// The IF construct, and the IF statement as one branch.
    If {
        name: Option<Name>,
        branches: Vec<IfBranch>,
        otherwise: Option<Block>,
    },
    Do(Box<Do>),
    SelectCase {
        name: Option<Name>,
        selector: Expr,
        cases: Vec<Case>,
    },
    SelectType(Box<Select<TypeGuard>>),
    SelectRank(Box<Select<RankGuard>>),
    Associate {
        name: Option<Name>,
        associations: Vec<(Name, Expr)>,
        body: Block,
    },
    /// `body` starts with its specification part, as that of a unit does.
    Block {
        name: Option<Name>,
        body: Block,
    },
    /// The construct or the statement. Only the last branch can lack a mask.
    Where {
        name: Option<Name>,
        branches: Vec<WhereBranch>,
    },
    /// The construct or the statement.
    Forall {
        name: Option<Name>,
        header: Box<ConcurrentHeader>,
        body: Block,
    },
    Critical {
        name: Option<Name>,
        args: Vec<Arg>,
        body: Block,
    },
    ChangeTeam(Box<ChangeTeam>),
    /// An executable directive, with the statements that it governs.
    Directive(Box<Directive>),

    Continue,
    Cycle(Option<Name>),
    Exit(Option<Name>),
    Goto(Label),
    ComputedGoto {
        labels: Vec<Label>,
        index: Expr,
    },
    AssignedGoto {
        variable: Name,
        labels: Vec<Label>,
    },
    /// `assign 10 to variable`
    AssignLabel {
        label: Label,
        variable: Name,
    },
    /// The labels are for a negative, zero and positive value.
    ArithmeticIf {
        value: Expr,
        labels: [Label; 3],
    },
    Return(Option<Expr>),
    Stop {
        is_error: bool,
        code: Option<Expr>,
        quiet: Option<Expr>,
    },
    Pause(Option<Expr>),

    /// The bounds of an object are the arguments of an outermost [`ExprKind::Apply`].
    Allocate {
        type_spec: Option<Box<TypeSpec>>,
        objects: Vec<Expr>,
        options: Vec<(Name, Expr)>,
    },
    Deallocate {
        objects: Vec<Expr>,
        options: Vec<(Name, Expr)>,
    },
    Nullify(Vec<Expr>),
    Io(Io),
    ImageControl {
        kind: ImageControl,
        args: Vec<Arg>,
    },
}

impl Stmt {
    /// The name, dummy arguments and value, if this has the form `f(a, b) = value`.
    pub fn as_statement_function(&self) -> Option<(&Name, Vec<&Name>, &Expr)> {
        let StmtKind::Assign { target, value } = &self.kind else { return None };
        let ExprKind::Apply { base, args } = &target.kind else { return None };
        let dummies = args.iter().map(|arg| match (&arg.keyword, &arg.value) {
            (None, ArgValue::Expr(expr)) => expr.as_name(),
            _ => None,
        });
        Some((base.as_name()?, dummies.collect::<Option<_>>()?, value))
    }
}

#[derive(Clone, Debug)]
pub struct IfBranch {
    pub condition: Expr,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct WhereBranch {
    pub mask: Option<Expr>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Do {
    pub name: Option<Name>,
    pub control: LoopControl,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum LoopControl {
    Forever,
    Counted(LoopBounds),
    While(Expr),
    Concurrent { header: ConcurrentHeader, locality: Vec<Locality> },
}

/// R1125
#[derive(Clone, Debug)]
pub struct ConcurrentHeader {
    pub type_spec: Option<TypeSpec>,
    pub controls: Vec<LoopBounds>,
    pub mask: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum Locality {
    Local(Vec<Name>),
    LocalInit(Vec<Name>),
    Shared(Vec<Name>),
    DefaultNone,
    /// `op` is spelt as in the source: `+`, `.and.`, `max`.
    Reduce {
        op: Name,
        variables: Vec<Name>,
    },
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Absent for CASE DEFAULT.
    pub values: Option<Vec<CaseValue>>,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum CaseValue {
    Single(Expr),
    Range(Option<Expr>, Option<Expr>),
}

/// SELECT TYPE or SELECT RANK.
#[derive(Clone, Debug)]
pub struct Select<Guard> {
    pub name: Option<Name>,
    pub associate: Option<Name>,
    pub selector: Expr,
    pub arms: Vec<Arm<Guard>>,
}

#[derive(Clone, Debug)]
pub struct Arm<Guard> {
    pub guard: Guard,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeGuard {
    TypeIs(TypeSpec),
    /// The type is a `TypeSpecKind::Type`.
    ClassIs(TypeSpec),
    Default,
}

#[derive(Clone, Debug)]
pub enum RankGuard {
    Rank(Expr),
    AssumedSize,
    Default,
}

/// An I/O statement. Every specifier has its keyword: positional ones are named `unit` and `fmt`
/// (which may turn out to be a namelist group). PRINT is a WRITE; it and the short READ get
/// `unit=*`. The parser does not check which specifiers a statement allows.
#[derive(Clone, Debug)]
pub struct Io {
    pub kind: IoKind,
    pub specifiers: Vec<IoSpecifier>,
    /// Expressions and implied DOs.
    pub items: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IoKind {
    Read,
    Write,
    Open,
    Close,
    Inquire,
    Backspace,
    Endfile,
    Rewind,
    Flush,
    Wait,
}

#[derive(Clone, Debug)]
pub struct IoSpecifier {
    pub keyword: Name,
    pub value: IoValue,
}

#[derive(Clone, Debug)]
pub enum IoValue {
    Expr(Expr),
    Star,
    /// For `err`, `end`, `eor`, and a `fmt` that is an integer literal.
    Label(Label),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageControl {
    SyncAll,
    SyncImages,
    SyncMemory,
    SyncTeam,
    EventPost,
    EventWait,
    NotifyWait,
    FormTeam,
    Lock,
    Unlock,
    FailImage,
}

#[derive(Clone, Debug)]
pub struct ChangeTeam {
    pub name: Option<Name>,
    pub args: Vec<Arg>,
    pub associations: Vec<CoarrayAssociation>,
    pub body: Block,
    /// Those of END TEAM.
    pub end_args: Vec<Arg>,
}

/// `name[cobounds] => coarray`
#[derive(Clone, Debug)]
pub struct CoarrayAssociation {
    pub name: Name,
    pub cobounds: Vec<Arg>,
    pub coarray: Expr,
}
