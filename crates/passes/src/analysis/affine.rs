//! Integers as sums of multiples of other values.

use ferrotran_ir::{Binary, Function, OpView, Value};
use indexmap::IndexMap;

/// A sum of integers, each with its factor, and a constant. It cannot overflow, as the ops that it
/// stands for may not.
#[derive(Clone, Default)]
pub struct Affine {
    pub terms: IndexMap<Value, i64>,
    pub constant: i64,
}

impl Affine {
    /// It looks into the values that `opens` picks, as far as `depth`. `None` if a factor is huge.
    pub fn of(
        function: &Function,
        value: Value,
        depth: u32,
        opens: &dyn Fn(Value) -> bool,
    ) -> Option<Affine> {
        let mut sum = Affine::default();
        sum.add(function, value, 1, depth, opens).map(|()| sum)
    }

    /// With a multiple of another sum added.
    pub fn plus(mut self, other: &Affine, factor: i64) -> Option<Affine> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for (&term, own) in &other.terms {
            let total = self.terms.entry(term).or_default();
            *total = total.checked_add(own.checked_mul(factor)?)?;
        }
        Some(self)
    }

    pub fn is_zero(&self) -> bool {
        self.constant == 0 && self.terms.values().all(|&factor| factor == 0)
    }

    /// Adds a multiple of a value, in the same way.
    pub fn add(
        &mut self,
        function: &Function,
        value: Value,
        factor: i64,
        depth: u32,
        opens: &dyn Fn(Value) -> bool,
    ) -> Option<()> {
        let multiple = |constant: i128| i64::try_from(constant).ok()?.checked_mul(factor);
        if let Some(constant) = function.as_constant(value) {
            self.constant = self.constant.checked_add(multiple(constant)?)?;
            return Some(());
        }
        let source = if depth > 0 && opens(value) { function.source(value) } else { OpView::Other };
        let mut add = |part, factor| self.add(function, part, factor, depth - 1, opens);
        match source {
            OpView::Binary { operation: Binary::Add, left, right } => {
                add(left, factor)?;
                add(right, factor)
            }
            OpView::Binary { operation: Binary::Sub, left, right } => {
                add(left, factor)?;
                add(right, factor.checked_neg()?)
            }
            OpView::Binary { operation: Binary::Mul, left, right }
                if let Some(constant) = function.as_constant(right) =>
            {
                add(left, multiple(constant)?)
            }
            OpView::Convert { from }
                if function[from].ty.is_integer()
                    && function[from].ty.size() < function[value].ty.size() =>
            {
                add(from, factor)
            }
            _ => {
                let total = self.terms.entry(value).or_default();
                *total = total.checked_add(factor)?;
                Some(())
            }
        }
    }
}
