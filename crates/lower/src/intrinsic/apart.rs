//! Whether two variables, which may be pointers, share any storage.

use crate::context::Lowerer;
use ferrotran_ir::{self as ir, Binary, Build, Predicate, Value};
use ferrotran_sema::program::Expr;

/// Where a variable lies. Addresses are integers here.
struct Extent {
    first_element: Value,
    element_size: Value,
    start: Value,
    end: Value,
    strides: Vec<Value>,
}

impl Lowerer<'_, '_> {
    /// Gives an i1. Both variables must have data. It may be false of two that are apart, if they
    /// interleave in an unusual way.
    pub(super) fn are_apart(&mut self, first: &Expr, second: &Expr) -> Value {
        let [first, second] = [first, second].map(|variable| self.extent_of(variable));
        let is_below = self.compare(Predicate::LessOrEqual, first.end, second.start);
        let is_above = self.compare(Predicate::LessOrEqual, second.end, first.start);
        let is_outside = self.or(is_below, is_above);
        let is_between = self.are_interleaved(&first, &second);
        self.or(is_outside, is_between)
    }

    fn extent_of(&mut self, variable: &Expr) -> Extent {
        let data = self.variable(variable);
        let address = self.address_of(data);
        let first_element = self.bitcast(address, ir::Type::I64);
        let element_size = self.size_of_element(data, variable.ty);
        let dimensions = if variable.rank == 0 { Vec::new() } else { self.dimensions(data) };
        let [start, mut end] = self.byte_limits(address, element_size, &dimensions);
        if self.program.is_assumed_size(variable) {
            end = self.i64(i64::MAX);
        }
        let strides = dimensions.iter().map(|dimension| dimension.stride).collect();
        Extent { first_element, element_size, start, end, strides }
    }

    /// As `a(1, :)` and `a(2, :)` are: all their elements come at multiples of one period, and
    /// those of one lie in the gaps of the other.
    fn are_interleaved(&mut self, first: &Extent, second: &Extent) -> Value {
        let Some(&stride) = first.strides.first() else { return self.bool(false) };
        let period = self.at_least(stride, 1);
        let distance = self.sub(second.first_element, first.first_element);
        let remainder = self.binary(Binary::Rem, distance, period);
        let positive = self.add(remainder, period);
        let phase = self.binary(Binary::Rem, positive, period);
        let phase_end = self.add(phase, second.element_size);
        let starts_in_gap = self.compare(Predicate::LessOrEqual, first.element_size, phase);
        let ends_in_gap = self.compare(Predicate::LessOrEqual, phase_end, period);
        let mut holds = self.and(starts_in_gap, ends_in_gap);
        for &stride in first.strides.iter().chain(&second.strides) {
            let remainder = self.binary(Binary::Rem, stride, period);
            let is_multiple = self.is_zero(remainder);
            holds = self.and(holds, is_multiple);
        }
        holds
    }
}
