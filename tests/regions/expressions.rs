//! Integer expressions of the variables that a scope may read.

use crate::variables::{Axis, Scope, Variable};
use crate::writer::Writer;

/// Stored values are reduced by this prime, so that nothing overflows and every bit counts.
pub const MODULUS: u32 = 251;

impl Writer {
    /// A position between 1 and the extent of an axis, which depends on indices alone.
    pub fn position(&mut self, scope: &Scope, axis: Axis) -> String {
        let extent = axis.extent();
        match (scope.index_along(axis), self.rng.u8(..10)) {
            (Some(index), 0..6) => index.into(),
            (Some(index), 6 | 7) => format!("{extent}+1-{index}"),
            (Some(index), 8) => format!("max({index}-1,1)"),
            (None, 0..2) => "1".into(),
            (None, 2..4) => extent.into(),
            _ => format!("1+mod({},{extent})", self.index_or_constant(scope)),
        }
    }

    pub fn index_or_constant(&mut self, scope: &Scope) -> String {
        self.rng.choice(scope.index_names()).unwrap_or_else(|| self.rng.u8(1..100).to_string())
    }

    pub fn element(&mut self, scope: &Scope, variable: &Variable) -> String {
        let mut spelling = self.pick(&variable.spellings);
        for axis in &variable.free_axes {
            spelling.fix(*axis, &self.position(scope, *axis));
        }
        spelling.text
    }

    /// Reads a variable, if possible one of the newest, which the nearest constructs made.
    pub fn operand(&mut self, scope: &Scope) -> String {
        let skipped = if self.rng.bool() { scope.variables.len().saturating_sub(3) } else { 0 };
        let variables = &scope.variables[skipped..];
        let found = self.find(variables, Variable::is_readable).filter(|_| self.chance(85));
        let Some(variable) = found.map(|at| &variables[at]) else {
            return self.index_or_constant(scope);
        };
        let value = match variable.free_axes.len() == 1 && self.chance(12) {
            true => format!("{}({})", self.pick(&["sum", "maxval"]), variable.section()),
            false => self.element(scope, variable),
        };
        variable.ty.as_integer(&value)
    }

    /// A sum that is not yet reduced by the modulus.
    pub fn terms(&mut self, scope: &Scope) -> String {
        let first = self.operand(scope);
        match self.rng.u8(..3) {
            0 => format!("{first} + {}", self.index_or_constant(scope)),
            1 => format!("{first} + {}", self.operand(scope)),
            _ => format!("{first} + {}*{}", self.rng.u8(2..6), self.operand(scope)),
        }
    }

    pub fn value(&mut self, scope: &Scope) -> String {
        format!("mod({}, {MODULUS})", self.terms(scope))
    }

    /// A condition that holds more often than not.
    pub fn condition(&mut self, scope: &Scope) -> String {
        format!("mod({}, {}) /= 0", self.operand(scope), self.rng.u8(2..6))
    }
}
