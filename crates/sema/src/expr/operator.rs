//! Intrinsic and defined operators.

use super::Actual;
use crate::meaning::{generic_name, spelling};
use crate::prelude::*;
use ast::GenericKind;

pub(super) fn is_numeric(ty: Type) -> bool {
    matches!(ty, Type::Integer(_) | Type::Real(_) | Type::Complex(_))
}

/// The type in which two values meet, if there is one.
pub(crate) fn common_type(left: Type, right: Type) -> Option<Type> {
    let kind = left.kind().max(right.kind());
    match (left, right) {
        _ if left.category()? == right.category()? => Some(Type::new(left.category()?, kind)),
        _ if !is_numeric(left) || !is_numeric(right) => None,
        (Type::Integer(_), other) | (other, Type::Integer(_)) => Some(other),
        _ => Some(Type::Complex(kind)),
    }
}

fn typed_operator(op: ast::BinaryOp) -> BinaryOp {
    use ast::BinaryOp::*;
    match op {
        Power => BinaryOp::Power,
        Multiply => BinaryOp::Multiply,
        Divide => BinaryOp::Divide,
        Add => BinaryOp::Add,
        Subtract => BinaryOp::Subtract,
        Concat => BinaryOp::Concatenate,
        Eq => BinaryOp::Compare(Comparison::Equal),
        Ne => BinaryOp::Compare(Comparison::NotEqual),
        Lt => BinaryOp::Compare(Comparison::Less),
        Le => BinaryOp::Compare(Comparison::LessOrEqual),
        Gt => BinaryOp::Compare(Comparison::Greater),
        Ge => BinaryOp::Compare(Comparison::GreaterOrEqual),
        And => BinaryOp::And,
        Or => BinaryOp::Or,
        Eqv => BinaryOp::Equivalent,
        Neqv => BinaryOp::NotEquivalent,
    }
}

/// The type to which an intrinsic operator converts its operands, if it accepts them.
fn operand_type(op: BinaryOp, left: Type, right: Type) -> Option<Type> {
    common_type(left, right).filter(|&ty| match (op, ty) {
        (BinaryOp::Concatenate | BinaryOp::Compare(_), Type::Character(_)) => left == right,
        (BinaryOp::And | BinaryOp::Or | BinaryOp::Equivalent | BinaryOp::NotEquivalent, _) => {
            matches!(ty, Type::Logical(_))
        }
        (BinaryOp::Compare(comparison), Type::Complex(_)) => {
            matches!(comparison, Comparison::Equal | Comparison::NotEqual)
        }
        _ => op != BinaryOp::Concatenate && is_numeric(ty),
    })
}

impl<'a> Analyser<'a> {
    pub(super) fn unary(
        &mut self,
        op: ast::UnaryOp,
        operand: &'a ast::Expr,
        span: Span,
    ) -> Res<Expr> {
        if let (ast::UnaryOp::Minus, ast::ExprKind::Integer { value, kind }) = (op, &operand.kind) {
            return self.integer_literal(*value, true, kind.as_deref(), span);
        }
        let value = self.expr(operand)?;
        let ty = value.ty;
        let rank = value.rank;
        let (generic, symbol) = match op {
            ast::UnaryOp::Plus if is_numeric(ty) => {
                return self.build(ty, rank, span, ExprKind::Parenthesised(Box::new(value)));
            }
            ast::UnaryOp::Minus if is_numeric(ty) => {
                return self.build(
                    ty,
                    rank,
                    span,
                    ExprKind::Unary(UnaryOp::Negate, Box::new(value)),
                );
            }
            ast::UnaryOp::Not if matches!(ty, Type::Logical(_)) => {
                return self.logical_not(value, span);
            }
            ast::UnaryOp::Plus => (GenericKind::Operator(ast::BinaryOp::Add), "+"),
            ast::UnaryOp::Minus => (GenericKind::Operator(ast::BinaryOp::Subtract), "-"),
            ast::UnaryOp::Not => (GenericKind::Not, ".not."),
        };
        let operands = vec![Actual::from(value)];
        match self.resolve_generic(&generic_name(&generic), &operands, true, span)? {
            Some(callee) => self.function_reference(callee, operands, span),
            None => Err(self.no_operator(symbol, &operands, span)),
        }
    }

    pub fn logical_not(&self, value: Expr, span: Span) -> Res<Expr> {
        self.build(value.ty, value.rank, span, ExprKind::Unary(UnaryOp::Not, Box::new(value)))
    }

    pub(super) fn binary(
        &mut self,
        op: ast::BinaryOp,
        left: &'a ast::Expr,
        right: &'a ast::Expr,
        span: Span,
    ) -> Res<Expr> {
        let left = self.operand(left);
        let right = self.operand(right);
        let left = left?;
        let right = right?;
        let left_type = left.value.ty;
        let right_type = right.value.ty;
        let (left, right) = match (left.form.is_typeless(), right.form.is_typeless()) {
            (true, false) => (self.give_type(left, right_type)?, right.value),
            (false, true) => (left.value, self.give_type(right, left_type)?),
            _ => (left.value, right.value),
        };
        if let comparison @ BinaryOp::Compare(_) = typed_operator(op)
            && let Some([left, right]) = self.comparable_ordinals(&left, &right)?
        {
            return self.operation(comparison, left, right, span);
        }
        let has_types = operand_type(typed_operator(op), left.ty, right.ty).is_some();
        if has_types && (left.rank == right.rank || left.rank == 0 || right.rank == 0) {
            if op == ast::BinaryOp::Divide {
                self.warn_of_integer_division(&left, &right, span);
            }
            return self.operation(typed_operator(op), left, right, span);
        }
        let operands = vec![Actual::from(left), Actual::from(right)];
        if let Some(callee) =
            self.resolve_generic(&generic_name(&GenericKind::Operator(op)), &operands, true, span)?
        {
            return self.function_reference(callee, operands, span);
        } else if has_types {
            self.conform(operands.iter().map(|operand| &operand.value))?;
        }
        self.comparison_of_logicals(op, &operands, span)
            .unwrap_or_else(|| Err(self.no_operator(spelling(op), &operands, span)))
    }

    /// Other compilers take `==` and `/=` between logicals, so programs written for them have it.
    fn comparison_of_logicals(
        &self,
        op: ast::BinaryOp,
        operands: &[Actual],
        span: Span,
    ) -> Option<Res<Expr>> {
        let meant = match op {
            ast::BinaryOp::Eq => ast::BinaryOp::Eqv,
            ast::BinaryOp::Ne => ast::BinaryOp::Neqv,
            _ => return None,
        };
        let [left, right] = operands else { return None };
        operand_type(typed_operator(meant), left.value.ty, right.value.ty)?;
        self.allows_extensions().then(|| {
            let written = spelling(op);
            let standard = spelling(meant);
            self.warn(span, format!("`{written}` between logicals is taken as `{standard}`"));
            self.operation(typed_operator(meant), left.value.clone(), right.value.clone(), span)
        })
    }

    /// An intrinsic operation on operands whose types are known to suit it.
    pub fn operation(&self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Res<Expr> {
        let Some(common) = common_type(left.ty, right.ty) else {
            bail!(
                self,
                span,
                "{} and {} cannot be combined",
                self.describe(left.ty),
                self.describe(right.ty)
            );
        };
        let rank = self.conform([&left, &right])?;
        let keeps_exponent = op == BinaryOp::Power
            && matches!(right.ty, Type::Integer(_))
            && !matches!(common, Type::Integer(_));
        let right = if keeps_exponent { right } else { self.convert(right, common)? };
        let ty = if matches!(op, BinaryOp::Compare(_)) { self.default_logical() } else { common };
        self.build(
            ty,
            rank,
            span,
            ExprKind::Binary(op, Box::new(self.convert(left, common)?), Box::new(right)),
        )
    }

    pub(super) fn defined_operation(
        &mut self,
        op: &ast::Name,
        operands: &[&'a ast::Expr],
        span: Span,
    ) -> Res<Expr> {
        let operands =
            self.each(operands, |this, operand| this.any_expr(operand).map(Actual::from))?;
        if let Some(callee) =
            self.resolve_generic(&format!("operator(.{}.)", op.text), &operands, true, op.span)?
        {
            return self.function_reference(callee, operands, span);
        }
        match &operands[..] {
            [left, right]
                if op.text == "xor"
                    && self.allows_extensions()
                    && operand_type(BinaryOp::NotEquivalent, left.value.ty, right.value.ty)
                        .is_some() =>
            {
                self.operation(
                    BinaryOp::NotEquivalent,
                    left.value.clone(),
                    right.value.clone(),
                    span,
                )
            }
            _ => Err(self.no_operator(&format!(".{}.", op.text), &operands, span)),
        }
    }

    fn no_operator(&self, symbol: &str, operands: &[Actual], span: Span) -> Reported {
        if let Err(reported) = self.excuse_unknown_name() {
            return reported;
        }
        let types: Vec<_> =
            operands.iter().map(|operand| self.describe_value(&operand.value)).collect();
        let error = Diagnostic::error(
            span,
            format!("there is no operator `{symbol}` for {}", types.join(" and ")),
        );
        let types: Vec<Type> = operands.iter().map(|operand| operand.value.ty).collect();
        let help = match (symbol, &types[..]) {
            ("==" | "/=", [Type::Logical(_), Type::Logical(_)]) => {
                "compare logicals with .eqv. or .neqv."
            }
            ("<" | "<=" | ">" | ">=", [Type::Logical(_), _]) => {
                "comparisons do not chain; write `a < x .and. x < b`"
            }
            ("<" | "<=" | ">" | ">=", [Type::Complex(_), _] | [_, Type::Complex(_)]) => {
                "complex numbers have no order; compare their `abs`"
            }
            ("+", [Type::Character(_), Type::Character(_)]) => "join strings with `//`",
            (".and." | ".or.", [Type::Integer(_), Type::Integer(_)]) => "for bits, use IAND or IOR",
            (_, [Type::Derived(_), ..]) => {
                "a derived type has only the operators that an INTERFACE gives it"
            }
            _ => return self.report(error),
        };
        self.report(error.with_help(help))
    }
}
