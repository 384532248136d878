//! Expressions and designators.

use ferrotran_source::Span;
use serde::{Deserialize, Serialize};

use super::{Label, Name, TypeSpec};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    /// Without a sign: `-1` is a negation, in DATA values too.
    Integer {
        value: u128,
        kind: Option<Box<Expr>>,
    },
    /// `text` is in lower case, without sign or kind; its exponent letter is `e`, `d` or `q`.
    Real {
        text: String,
        kind: Option<Box<Expr>>,
    },
    /// `(re, im)`; the parts may be any expressions.
    Complex(Box<Expr>, Box<Expr>),
    Logical {
        value: bool,
        kind: Option<Box<Expr>>,
    },
    /// The bytes of the value, with doubled quotes undone.
    String {
        value: Vec<u8>,
        kind: Option<Box<Expr>>,
    },
    Hollerith(Vec<u8>),
    Boz(u128),
    Name(Name),
    /// `base(args)`: a function reference, element, section, substring or structure constructor.
    Apply {
        base: Box<Expr>,
        args: Vec<Arg>,
    },
    /// `base%name`, which may also be a complex part, a type parameter or a binding.
    Component {
        base: Box<Expr>,
        name: Name,
    },
    /// `base[args]` (R924); `stat=` and `team=` are keyword arguments.
    Coindex {
        base: Box<Expr>,
        args: Vec<Arg>,
    },
    Array {
        type_spec: Option<Box<TypeSpec>>,
        items: Vec<Expr>,
    },
    /// Only in array constructors, I/O lists and the objects of DATA.
    ImpliedDo(Box<ImpliedDo>),
    Paren(Box<Expr>),
    /// `(condition ? consequent : ... : otherwise)`; `None` is `.nil.`.
    Conditional {
        arms: Vec<(Expr, Option<Expr>)>,
        otherwise: Option<Box<Expr>>,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// The name of a defined operator has no dots.
    DefinedUnary {
        op: Name,
        operand: Box<Expr>,
    },
    DefinedBinary {
        op: Name,
        left: Box<Expr>,
        right: Box<Expr>,
    },
}

impl Expr {
    pub(crate) fn from_name(name: Name) -> Expr {
        Expr { span: name.span, kind: ExprKind::Name(name) }
    }

    /// The name, if the expression is nothing more.
    pub fn as_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
}

/// `.xor.` is read as a defined operator, since a program may define it; otherwise it means
/// `.neqv.`, whose precedence it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Power,
    Multiply,
    Divide,
    Add,
    Subtract,
    Concat,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
    Eqv,
    Neqv,
}

/// An actual argument, a subscript or a type parameter value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arg {
    pub keyword: Option<Name>,
    pub value: ArgValue,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ArgValue {
    Expr(Expr),
    /// `lower:upper:stride`; a bare `:` is also a deferred type parameter.
    Range(Box<Range>),
    /// `*`, as an assumed type parameter or the last cobound in ALLOCATE.
    Star,
    /// `lower:*`, as the last cobound in ALLOCATE.
    RangeToStar(Expr),
    /// `*10` or `&10`
    AlternateReturn(Label),
    /// `%val(x)`. `%loc(x)` is read as a reference to a function named `%loc`.
    ByValue(Expr),
    /// `%ref(x)`
    ByReference(Expr),
    /// `@` before a subscript or a range, whose arrays give it for several dimensions.
    Multiple(Box<ArgValue>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Range {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
    pub stride: Option<Expr>,
}

/// `(items, [integer ::] variable = start, end [, step])`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ImpliedDo {
    pub items: Vec<Expr>,
    pub type_spec: Option<TypeSpec>,
    pub control: LoopBounds,
}

/// `variable = start, end [, step]`, or the same with colons.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoopBounds {
    pub variable: Name,
    pub start: Expr,
    pub end: Expr,
    pub step: Option<Expr>,
}
