//! Conversions between types.

use super::operator::is_numeric;
use super::{Actual, Form};
use crate::prelude::*;
use ferrotran_abi::Category;

impl<'a> Analyser<'a> {
    /// Converts among types that are known to allow it.
    pub fn convert(&self, value: Expr, ty: Type) -> Res<Expr> {
        match ty {
            _ if value.ty == ty => Ok(value),
            _ if ty.is_polymorphic() || value.ty.is_polymorphic() => {
                let Expr { rank, span, .. } = value;
                Ok(Expr { kind: ExprKind::Convert(Box::new(value)), ty, rank, span })
            }
            // Types declared alike differ only in their ids.
            Type::Derived(_) => Ok(Expr { ty, ..value }),
            _ => {
                let bounds = value.as_constant().map(|constant| constant.lower_bounds().to_vec());
                let mut converted =
                    self.build(ty, value.rank, value.span, ExprKind::Convert(Box::new(value)))?;
                if let (ExprKind::Constant(constant), Some(bounds)) = (&mut converted.kind, bounds)
                {
                    *constant = constant.clone().with_lower_bounds(bounds);
                }
                Ok(converted)
            }
        }
    }

    /// Whether the standard allows assignment between two types.
    pub fn is_assignable(&self, from: Type, to: Type) -> bool {
        is_numeric(from) && is_numeric(to)
            || from.category().is_some() && from.category() == to.category()
            || self.same_type(from, to)
            || (from.is_polymorphic() || to.is_polymorphic()) && self.takes_type(to, from)
    }

    /// Converts as assignment does.
    pub fn convert_assigned(&self, value: Expr, ty: Type) -> Res<Expr> {
        if let (Type::Derived(id), 0) = (ty, value.rank)
            && self.takes_integer(ty, value.ty)
        {
            return self.with_ordinal(id, value);
        }
        let is_extension = matches!(
            (value.ty, ty),
            (Type::Integer(_), Type::Logical(_)) | (Type::Logical(_), Type::Integer(_))
        );
        if !is_extension && !self.is_assignable(value.ty, ty) {
            bail!(
                self,
                value.span,
                "cannot convert {} to {}",
                self.describe(value.ty),
                self.describe(ty)
            );
        }
        self.convert(value, ty)
    }

    /// A value that remembers whether it was written without a type.
    pub fn operand(&mut self, expr: &'a ast::Expr) -> Res<Actual<'a>> {
        Ok(Actual { form: Form::of(expr), ..Actual::from(self.expr(expr)?) })
    }

    /// Reads a BOZ or Hollerith constant as the bits of a `ty`. Any other value stays as it is.
    pub fn give_type(&self, operand: Actual, ty: Type) -> Res<Expr> {
        let mut bytes = match (operand.form, ty) {
            _ if matches!(ty.category(), None | Some(Category::Character)) => {
                return Ok(operand.value);
            }
            (Form::Boz(bits), _) => bits.to_le_bytes().to_vec(),
            (Form::Hollerith, _) => {
                let text = operand
                    .value
                    .as_constant()
                    .ok_or(Reported)?
                    .element(0)
                    .with_length(self.program.size_of(ty));
                text.text().iter().map(|&code| code as u8).collect()
            }
            _ => return Ok(operand.value),
        };
        bytes.resize(self.program.size_of(ty) as usize, 0);
        let value =
            Constant::from_bytes(&bytes, ty, 0, Vec::new(), &self.program).ok_or(Reported)?;
        Ok(Expr::constant(value, ty, operand.value.span))
    }

    /// A value converted as by assignment to something of type `ty`.
    pub fn expr_for(&mut self, expr: &'a ast::Expr, ty: Type) -> Res<Expr> {
        let operand = self.operand(expr)?;
        self.convert_assigned(self.give_type(operand, ty)?, ty)
    }
}
