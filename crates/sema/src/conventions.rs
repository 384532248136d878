//! What options make of kinds and of the names in object files. Intrinsic modules describe code
//! that is already compiled, so their declarations are taken as they are written.

use crate::prelude::*;
use ferrotran_abi::mangling::{self, Underscores};

#[derive(Clone, Copy, Debug, Default)]
pub struct Kinds {
    pub default_integer_8: bool,
    pub default_real: Option<Kind>,
    /// With `default_real`, DOUBLE PRECISION stays at kind 8 instead of moving to 16.
    pub default_double_8: bool,
    /// The kinds that take the place of 4 and 8 in real and complex declarations and constants.
    pub for_real_4: Option<Kind>,
    pub for_real_8: Option<Kind>,
    /// Likewise, integers of kind 4 get kind 8.
    pub widens_integer_4: bool,
}

impl Analyser<'_> {
    /// The type of what is declared, or written, with the kind of `ty`.
    pub fn promoted(&self, ty: Type) -> Type {
        let kinds = &self.options.kinds;
        let kind = match ty {
            Type::Integer(4) if kinds.widens_integer_4 => Some(8),
            Type::Real(4) | Type::Complex(4) => kinds.for_real_4,
            Type::Real(8) | Type::Complex(8) => kinds.for_real_8,
            _ => None,
        };
        match ty.category().zip(kind) {
            Some((category, kind)) if !self.in_intrinsic_module() => Type::new(category, kind),
            _ => ty,
        }
    }

    pub fn default_integer(&self) -> Type {
        let kinds = &self.options.kinds;
        Type::Integer(if kinds.default_integer_8 || kinds.widens_integer_4 { 8 } else { 4 })
    }

    pub fn default_logical(&self) -> Type {
        Type::Logical(self.default_integer().kind())
    }

    pub fn default_real(&self) -> Type {
        let kinds = &self.options.kinds;
        Type::Real(kinds.default_real.or(kinds.for_real_4).unwrap_or(4))
    }

    pub fn double_precision(&self) -> Type {
        Type::Real(match self.options.kinds {
            Kinds { default_double_8: true, .. } => 8,
            Kinds { default_real: Some(_), .. } => 16,
            Kinds { for_real_8, .. } => for_real_8.unwrap_or(8),
        })
    }

    /// The symbol of an external procedure or a COMMON block that has no binding label.
    pub fn external_name(&self, name: &str) -> String {
        let underscores = match self.in_intrinsic_module() {
            true => Underscores::default(),
            false => self.options.underscores,
        };
        mangling::external(name, underscores)
    }
}
