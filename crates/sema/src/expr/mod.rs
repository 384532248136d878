//! Expressions: from syntax to typed and folded trees.

mod argument;
mod array;
mod bound;
mod bound_arrays;
mod call;
mod coindexed;
mod conditional;
mod constant;
mod conversion;
mod definable;
mod designator;
mod enumeration;
mod gnu_intrinsic;
mod implicit_call;
mod invariants;
mod literal;
mod operator;
mod statement_function;
mod structure;

pub(crate) use argument::{Actual, Form, associate};
pub(crate) use call::Callee;

pub(crate) use operator::common_type;

use crate::prelude::*;

/// What the analysis of expressions keeps from one to the next.
#[derive(Default)]
pub(crate) struct State {
    /// The expression being analysed must be constant, so folding does not give up on size.
    needs_constant: bool,
    /// For each implied DO being read, outermost first.
    invariants: Vec<invariants::Invariants>,
    implicit_calls: Vec<implicit_call::ImplicitCall>,
    /// The procedures that are external only because a name is called.
    undeclared_externals: FxHashSet<ProcedureId>,
}

impl<'a> Analyser<'a> {
    pub fn integer(&self, value: i128, span: Span) -> Expr {
        Expr::scalar(Scalar::Integer(value), self.default_integer(), span)
    }

    pub fn logical(&self, value: bool, span: Span) -> Expr {
        Expr::scalar(Scalar::logical(value), self.default_logical(), span)
    }

    /// An expression that has a value.
    pub fn expr(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let expr = self.any_expr(expr)?;
        self.check_value(&expr)?;
        Ok(expr)
    }

    pub fn check_value(&self, expr: &Expr) -> Res<()> {
        let problem = match (&expr.kind, expr.ty, self.program.whole_object(expr)) {
            (ExprKind::Intrinsic(Intrinsic::Conditional, parts), ..) => {
                return parts.iter().try_for_each(|part| match part {
                    Some(part) => self.check_value(part),
                    None => {
                        bail!(self, expr.span, "`.nil.` can only stand for an optional argument")
                    }
                });
            }
            (ExprKind::Null, ..) => "a null pointer",
            (_, Type::Procedure(_), _) => "a procedure",
            (_, Type::Assumed, _) => "of assumed type",
            (.., Some(Object { shape: Shape::AssumedRank, .. })) => "of assumed rank",
            (.., Some(object)) if object.shape.is_assumed_size() => {
                "an assumed-size array without its last upper bound"
            }
            _ => return Ok(()),
        };
        bail!(self, expr.span, "{} is {problem}, so it cannot be used as a value", self.quote(expr))
    }

    /// A short name for an expression in a message.
    pub fn quote(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Variable(id) => format!("`{}`", self.program.variables[*id].name),
            ExprKind::Procedure(id) => format!("`{}`", self.program.procedures[*id].name),
            ExprKind::Component { base, index } => {
                format!("`{}`", self.program.component(base, *index).name)
            }
            ExprKind::Coindexed { base, .. } => self.quote(base),
            _ => "this".into(),
        }
    }

    fn fresh_expr(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        use ast::ExprKind as Syntax;
        let span = expr.span;
        self.check_standard_of_expression(expr);
        match &expr.kind {
            Syntax::Name(name) => self.name(name),
            Syntax::Apply { base, args } => self.application(base, args, span),
            Syntax::Component { base, name } => {
                let base = self.expr(base)?;
                self.check_selection(&base, name)?;
                self.select_component(base, name, span)
                    .and_then(|part| self.check_one_ranked_part(part))
            }
            Syntax::Paren(inner) => {
                let inner = self.expr(inner)?;
                self.build(inner.ty, inner.rank, span, ExprKind::Parenthesised(Box::new(inner)))
            }
            Syntax::Unary { op, operand } => self.unary(*op, operand, span),
            Syntax::Binary { op, left, right } => self.binary(*op, left, right, span),
            Syntax::DefinedUnary { op, operand } => self.defined_operation(op, &[operand], span),
            Syntax::DefinedBinary { op, left, right } => {
                self.defined_operation(op, &[left, right], span)
            }
            Syntax::Array { type_spec, items } => {
                self.array_constructor(type_spec.as_deref(), items, span)
            }
            Syntax::Coindex { base, args } => self.coindexed(base, args, span),
            Syntax::Conditional { arms, otherwise } => {
                self.conditional(arms, otherwise.as_deref(), span)
            }
            Syntax::ImpliedDo(_) => bail!(self, span, "an implied DO is not allowed here"),
            _ => self.literal(expr),
        }
    }

    pub fn check_scalar_integer(&self, value: &Expr, what: &str) -> Res<()> {
        if !matches!(value, Expr { ty: Type::Integer(_), rank: 0, .. }) {
            bail!(
                self,
                value.span,
                "{what} must be a scalar integer, not {}",
                self.describe_value(value)
            );
        }
        Ok(())
    }

    pub fn scalar_integer(&mut self, expr: &'a ast::Expr, what: &str) -> Res<Expr> {
        let value = self.expr(expr)?;
        self.check_scalar_integer(&value, what)?;
        Ok(value)
    }

    pub fn scalar_logical(&mut self, expr: &'a ast::Expr, what: &str) -> Res<Expr> {
        let value = self.expr(expr)?;
        if !matches!(value, Expr { ty: Type::Logical(_), rank: 0, .. }) {
            bail!(
                self,
                value.span,
                "{what} must be a scalar logical, not {}",
                self.describe_value(&value)
            );
        }
        Ok(value)
    }

    /// The rank of an elemental operation, whose array operands must have one shape.
    pub fn conform<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Res<u8> {
        let mut arrays = operands.into_iter().filter(|operand| operand.rank > 0).peekable();
        let Some(first) = arrays.next() else { return Ok(0) };
        if arrays.peek().is_none() {
            return Ok(first.rank);
        }
        let mut extents = self.program.constant_extents(first);
        for other in arrays {
            if other.rank != first.rank {
                bail!(
                    self,
                    other.span,
                    "this has rank {}, but must conform with an array of rank {}",
                    other.rank,
                    first.rank
                );
            }
            for (dimension, (known, new)) in
                extents.iter_mut().zip(self.program.constant_extents(other)).enumerate()
            {
                if let Some((known, new)) = known.zip(new).filter(|(known, new)| known != new) {
                    let dimension = dimension + 1;
                    bail!(
                        self,
                        other.span,
                        "this has {new} elements in dimension {dimension}, but must conform with an array that has {known}"
                    );
                }
                *known = known.or(new);
            }
        }
        Ok(first.rank)
    }
}
