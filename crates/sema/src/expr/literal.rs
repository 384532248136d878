//! Literal constants, including those without a type of their own.

use crate::constant::wrap;
use crate::prelude::*;
use ast::ExprKind as Syntax;

impl<'a> Analyser<'a> {
    pub(super) fn literal(&mut self, expr: &'a ast::Expr) -> Res<Expr> {
        let span = expr.span;
        match &expr.kind {
            Syntax::Integer { value, kind } => {
                self.integer_literal(*value, false, kind.as_deref(), span)
            }
            Syntax::Real { text, kind } => {
                let ty = match kind {
                    Some(_) if text.contains(['d', 'q']) => bail!(
                        self,
                        span,
                        "a constant with a kind must have E as its exponent letter"
                    ),
                    None if text.contains('d') => self.double_precision(),
                    None if text.contains('q') => Type::Real(16),
                    _ => self.type_of_kind(self.default_real(), kind.as_deref())?,
                };
                let value = Float::parse(ty.kind(), &text.replace(['d', 'q'], "e"));
                match value.filter(|value| value.is_finite() || self.options.no_range_check) {
                    Some(value) => Ok(Expr::scalar(Scalar::Real(value), ty, span)),
                    None => bail!(self, span, "this number does not fit in {}", self.describe(ty)),
                }
            }
            Syntax::Complex(real, imaginary) => {
                let parts =
                    self.each([real, imaginary], |this, part| match this.expr(part)? {
                        part @ Expr { ty: Type::Integer(_) | Type::Real(_), rank: 0, .. } => {
                            Ok(part)
                        }
                        part => bail!(
                            this,
                            part.span,
                            "a part of a complex constant must be an integer or real scalar"
                        ),
                    })?;
                self.complex_from(parts, None, span)
            }
            Syntax::Logical { value, kind } => {
                let ty = self.type_of_kind(self.default_logical(), kind.as_deref())?;
                Ok(Expr::scalar(Scalar::logical(*value), ty, span))
            }
            Syntax::String { value, kind } => {
                let ty = self.type_of_kind(Type::Character(1), kind.as_deref())?;
                Ok(Expr::scalar(Scalar::from_bytes(value), ty, span))
            }
            Syntax::Hollerith(text) => Ok(Expr::string(text, span)),
            &Syntax::Boz(bits) => {
                // Where nothing gives it a type, it is the narrowest integer that has its bits.
                let fits =
                    |&kind: &u8| kind >= self.default_integer().kind() && bits >> (8 * kind) == 0;
                let kind = [4, 8].into_iter().find(fits).unwrap_or(16);
                Ok(Expr::scalar(
                    Scalar::Integer(wrap(bits as i128, kind)),
                    Type::Integer(kind),
                    span,
                ))
            }
            _ => bail!(self, span, "this is not a constant"),
        }
    }

    /// With the sign, so that the most negative value can be written.
    pub(super) fn integer_literal(
        &mut self,
        magnitude: u128,
        is_negative: bool,
        kind: Option<&'a ast::Expr>,
        span: Span,
    ) -> Res<Expr> {
        let ty = self.type_of_kind(self.default_integer(), kind)?;
        let value = if is_negative {
            0_i128.checked_sub_unsigned(magnitude)
        } else {
            magnitude.try_into().ok()
        };
        match value {
            Some(value) => self.in_range(Scalar::Integer(value).into(), ty, span),
            None => bail!(self, span, "this number is too large for any integer"),
        }
    }

    /// Joins a real and an imaginary part, in `kind` or else the widest real kind among them.
    pub fn complex_from(&self, parts: Vec<Expr>, kind: Option<Kind>, span: Span) -> Res<Expr> {
        let widest = parts
            .iter()
            .filter(|part| matches!(part.ty, Type::Real(_)))
            .map(|part| part.ty.kind())
            .max();
        let kind = kind.or(widest).unwrap_or(self.default_real().kind());
        let rank = self.conform(&parts)?;
        let parts = parts
            .into_iter()
            .map(|part| self.convert(part, Type::Real(kind)).map(Some))
            .collect::<Res<_>>()?;
        self.build(Type::Complex(kind), rank, span, ExprKind::Intrinsic(Intrinsic::Cmplx, parts))
    }
}
