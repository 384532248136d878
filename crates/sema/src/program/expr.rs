//! Typed expressions.

use super::{Intrinsic, ProcedureId, Type, VariableId};
use crate::constant::{Constant, Scalar};
use ferrotran_source::Span;
use serde::{Deserialize, Serialize};

/// Subscripts, bounds, lengths and counts may be of any integer kind, and conditions and masks of
/// any logical kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub rank: u8,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Constant(Constant),
    Variable(VariableId),
    /// `base%name`, by position in the type of `base`. `base` may be an array.
    Component {
        base: Box<Expr>,
        index: u32,
    },
    /// An element or section. `base` is a variable, constant or component. In `s(:)%x(2)` the
    /// base is `s(:)%x`, and the subscripts apply to the component's own dimensions.
    Subscript {
        base: Box<Expr>,
        subscripts: Vec<Subscript>,
    },
    Substring {
        base: Box<Expr>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
    },
    /// `base%re` or `base%im`.
    ComplexPart {
        base: Box<Expr>,
        imaginary: bool,
    },
    Parenthesised(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// The operands have one type and kind, but that an integer exponent stays an integer.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// To `ty`: among numeric types, among logical or character kinds, between integer and
    /// logical, or to or from a polymorphic type.
    Convert(Box<Expr>),
    Call(Box<Call>),
    /// Arguments are in the order of the standard, with KIND left out and `None` where absent.
    Intrinsic(Intrinsic, Vec<Option<Expr>>),
    Library(LibraryCall),
    /// Items already have the type and kind of the result. `length` is that of a type-spec.
    Array {
        items: Vec<ListItem>,
        length: Option<Box<Expr>>,
    },
    /// One value per component, converted to its type and kind, with defaults filled in. `None`
    /// leaves a component unallocated, null or undefined.
    Structure(Vec<Option<Expr>>),
    /// `NULL()`, with the type and rank of its context.
    Null,
    /// A procedure as an actual argument or pointer target.
    Procedure(ProcedureId),
    /// What a call goes through to reach the binding at this position in a dynamic type.
    Binding {
        slot: u32,
        owner: Dispatch,
    },
    /// Binds each variable to its value, as by assignment, then evaluates the body. References to
    /// statement functions take this form; a character result is one more binding.
    Let {
        bindings: Vec<(VariableId, Expr)>,
        body: Box<Expr>,
    },
    /// `base[...]`, where `base` is a coarray with its subscripts.
    Coindexed {
        base: Box<Expr>,
        selector: Box<super::ImageSelector>,
    },
}

/// Whose dynamic type selects a binding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Dispatch {
    /// The call's argument at this position.
    Passed(u32),
    Object(Box<Expr>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Subscript {
    Index(Expr),
    Triplet { lower: Option<Box<Expr>>, upper: Option<Box<Expr>>, stride: Option<Box<Expr>> },
    Vector(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Concatenate,
    Compare(Comparison),
    And,
    Or,
    Equivalent,
    NotEquivalent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// An item of an array constructor or an I/O list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ListItem {
    Value(Expr),
    ImpliedDo(Box<LoopControl>, Vec<ListItem>),
}

/// The limits have the type and kind of the variable, which in old code may be real.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoopControl {
    pub variable: VariableId,
    pub start: Expr,
    pub end: Expr,
    pub step: Option<Expr>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub interface: ProcedureId,
    /// The dummy procedure or procedure pointer to call. Missing for a call of `interface` itself.
    pub through: Option<Expr>,
    /// What device code calls instead, by `bind` or `declare variant`.
    #[serde(skip)]
    pub on_device: Option<ProcedureId>,
    /// One per dummy when the interface is explicit. Alternate returns are left out.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Argument {
    Absent,
    Given(Expr),
    /// `%VAL(x)`.
    ByValue(Expr),
    /// `%REF(x)` or a Hollerith constant: the address, with no hidden length.
    ByAddress(Expr),
}

/// An intrinsic procedure that the runtime implements: a row of the ABI's library table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LibraryCall {
    pub row: u16,
    pub arguments: Vec<Option<Expr>>,
}

impl Expr {
    pub fn constant(constant: Constant, ty: Type, span: Span) -> Expr {
        Expr { rank: constant.extents().len() as u8, kind: ExprKind::Constant(constant), ty, span }
    }

    pub fn scalar(value: Scalar, ty: Type, span: Span) -> Expr {
        Expr::constant(value.into(), ty, span)
    }

    /// An INTEGER(8) constant.
    pub fn index(value: i128, span: Span) -> Expr {
        Expr::scalar(Scalar::Integer(value), Type::Integer(8), span)
    }

    pub fn string(text: &[u8], span: Span) -> Expr {
        Expr::scalar(Scalar::from_bytes(text), Type::Character(1), span)
    }

    pub fn binding(bindings: Vec<(VariableId, Expr)>, body: Expr) -> Expr {
        let Expr { ty, rank, span, .. } = body;
        if bindings.is_empty() {
            body
        } else {
            Expr { kind: ExprKind::Let { bindings, body: Box::new(body) }, ty, rank, span }
        }
    }

    /// The operand that a designator is a part of.
    pub fn base(&self) -> Option<&Expr> {
        match &self.kind {
            ExprKind::Component { base, .. }
            | ExprKind::Subscript { base, .. }
            | ExprKind::Substring { base, .. }
            | ExprKind::Coindexed { base, .. }
            | ExprKind::ComplexPart { base, .. } => Some(base),
            _ => None,
        }
    }

    /// The operands whose values an operation or an intrinsic procedure takes.
    pub(crate) fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            ExprKind::Parenthesised(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Convert(inner) => {
                vec![inner]
            }
            ExprKind::Binary(_, left, right) => vec![left, right],
            ExprKind::Intrinsic(intrinsic, arguments) if !intrinsic.only_inquires() => {
                arguments.iter_mut().flatten().collect()
            }
            ExprKind::Structure(values) => values.iter_mut().flatten().collect(),
            ExprKind::Array { items, .. } => {
                let values = items.iter_mut().filter_map(|item| match item {
                    ListItem::Value(value) => Some(value),
                    ListItem::ImpliedDo(..) => None,
                });
                values.collect()
            }
            _ => Vec::new(),
        }
    }

    /// A designator, then each larger thing that it is a part of.
    pub fn with_bases(&self) -> impl Iterator<Item = &Expr> {
        std::iter::successors(Some(self), |part| part.base())
    }

    /// The variable that this is, or is a part of.
    pub fn root_variable(&self) -> Option<VariableId> {
        if let ExprKind::Variable(id) = self.with_bases().last()?.kind { Some(id) } else { None }
    }

    /// They are written alike, wherever they stand.
    pub fn is_same_as(&self, other: &Expr) -> bool {
        let encoded = |expr| postcard::to_io(expr, Vec::new()).ok();
        (self.ty, self.rank) == (other.ty, other.rank) && encoded(self) == encoded(other)
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        if let ExprKind::Constant(constant) = &self.kind { Some(constant) } else { None }
    }

    /// The value of a scalar integer constant, or of a logical one as 0 or 1.
    pub fn as_integer(&self) -> Option<i128> {
        self.as_constant()?.as_integer()
    }
}

impl Argument {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Argument::Absent => None,
            Argument::Given(expr) | Argument::ByValue(expr) | Argument::ByAddress(expr) => {
                Some(expr)
            }
        }
    }
}
