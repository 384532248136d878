//! Folding each node as it is made, and the expressions that must be constant.

use super::Form;
use crate::constant::wrap;
use crate::fold::{self, Failure, Folder};
use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// Makes a node, or its value if its operands are constant.
    pub fn build(&self, ty: Type, rank: u8, span: Span, kind: ExprKind) -> Res<Expr> {
        let expr = Expr { kind, ty, rank, span };
        match (Folder { program: &self.program, expr: &expr, limit: self.fold_limit() }).fold() {
            Ok(value) => {
                self.warn_if_not_finite(&value, &expr);
                self.in_range(value, ty, span)
            }
            Err(Failure::NotConstant) => Ok(expr),
            Err(Failure::TooLarge) if !self.needs_constant() => Ok(expr),
            Err(Failure::OutOfBounds(message)) if !self.needs_constant() => {
                self.warn(span, message);
                Ok(expr)
            }
            Err(failure) => Err(self.fold_error(failure, span)),
        }
    }

    pub fn fold_limit(&self) -> u64 {
        if self.needs_constant() { fold::LARGEST_ARRAY } else { fold::LARGEST_OPTIONAL_ARRAY }
    }

    pub fn fold_error(&self, failure: Failure, span: Span) -> Reported {
        let message = match failure {
            Failure::Invalid(message) | Failure::OutOfBounds(message) => message,
            Failure::NotConstant => "this must be constant".into(),
            Failure::TooLarge => format!(
                "this constant is too large to compute: the limits are {} elements and {} characters",
                fold::LARGEST_ARRAY,
                fold::LARGEST_BYTES
            ),
        };
        self.error(span, message)
    }

    /// A constant, once it is known to fit its type.
    pub(super) fn in_range(&self, value: Constant, ty: Type, span: Span) -> Res<Expr> {
        let Type::Integer(kind) = ty else { return Ok(Expr::constant(value, ty, span)) };
        let Some(excess) =
            value.runs().map(|run| run.0.integer()).find(|&each| wrap(each, kind) != each)
        else {
            return Ok(Expr::constant(value, ty, span));
        };
        if !self.options.no_range_check {
            let error =
                Diagnostic::error(span, format!("{excess} does not fit in {}", self.describe(ty)));
            return Err(self.report(
                error.with_help("use a larger kind, or -fno-range-check to keep the low bits"),
            ));
        }
        let mut elements = Elements::default();
        value.runs().for_each(|(each, count)| {
            elements.push(Scalar::Integer(wrap(each.integer(), kind)), count)
        });
        Ok(Expr::constant(Constant::array(value.extents().to_vec(), 0, elements), ty, span))
    }

    fn warn_if_not_finite(&self, value: &Constant, expr: &Expr) {
        let is_finite = |value: &Constant| {
            value.runs().all(|(each, _)| each.real().is_finite() && each.imaginary().is_finite())
        };
        let is_computed = expr.base().is_none()
            && !matches!(expr.kind, ExprKind::Intrinsic(Intrinsic::Transfer, _));
        if !matches!(expr.ty, Type::Real(_) | Type::Complex(_)) || !is_computed || is_finite(value)
        {
            return;
        }
        let had_finite_operands = !expr.any(|node| {
            matches!(node, Node::Expr(operand) if !operand.as_constant().is_none_or(is_finite))
        });
        if had_finite_operands && !self.options.no_range_check {
            self.warn(expr.span, format!("this has no finite value in {}", self.describe(expr.ty)));
        }
    }

    pub fn requiring_constant<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.with_needs_constant(true, work)
    }

    pub fn with_needs_constant<T>(
        &mut self,
        is_needed: bool,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.with(|this| &mut this.expressions.needs_constant, is_needed, work)
    }

    pub fn needs_constant(&self) -> bool {
        self.expressions.needs_constant
    }

    pub fn check_constant(&self, expr: &Expr) -> Res<()> {
        if expr.as_constant().is_some() {
            return Ok(());
        }
        let mut culprit = None;
        expr.walk(&mut |node| match node {
            Node::Expr(part) if culprit.is_none() => match &part.kind {
                ExprKind::Variable(_) => {
                    culprit = Some((part.span, format!("{} is a variable", self.quote(part))))
                }
                ExprKind::Call(call) => {
                    culprit = Some((
                        part.span,
                        format!(
                            "`{}` is not an intrinsic function",
                            self.program.procedures[call.interface].name
                        ),
                    ));
                }
                _ => {}
            },
            _ => {}
        });
        match culprit {
            Some((span, why)) => {
                let error =
                    Diagnostic::error(span, format!("a constant is needed here, but {why}"));
                let mut undeclared = None;
                expr.walk(&mut |node| match node {
                    Node::Variable(id) if self.program.variables[id].span == span => {
                        undeclared = Some(id)
                    }
                    _ => {}
                });
                Err(self.report(match undeclared.map(|id| &self.program.variables[id].name) {
                    Some(name) => self.explain_unknown(
                        error
                            .with_help(format!("`{name}` is not declared, so it is taken for one")),
                        name,
                    ),
                    None => error,
                }))
            }
            None => bail!(self, expr.span, "a constant is needed here"),
        }
    }

    pub fn constant_expr(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let expr = self.requiring_constant(|this| this.expr(expr))?;
        self.check_constant(&expr)?;
        Ok(expr)
    }

    pub fn constant_integer(&mut self, expr: &'a ast::Expr) -> Res<i128> {
        let value = self.constant_expr(expr)?;
        self.check_scalar_integer(&value, "this")?;
        value.as_integer().ok_or(Reported)
    }

    /// A constant that initialises something of type `ty`.
    pub fn constant_for(&mut self, expr: &'a ast::Expr, ty: Type) -> Res<Expr> {
        let mut value = self.requiring_constant(|this| this.operand(expr))?;
        self.check_constant(&value.value)?;
        if let (Type::Derived(id), true) = (ty, self.takes_integer(ty, value.value.ty)) {
            self.complete_type(ty);
            return self.requiring_constant(|this| this.with_ordinals(id, value.value));
        } else if value.value.ty == Type::Character(1) && value.value.rank == 0 {
            // Old programs keep text in numeric variables.
            value.form = Form::Hollerith;
        }
        self.convert_assigned(self.give_type(value, ty)?, ty)
    }
}
