//! Reductions, over a whole array or along a dimension that need not be constant.

use super::{Arguments, Optional};
use crate::context::Lowerer;
use crate::context::types::{carrier, register};
use crate::expr::array::Operand;
use ferrotran_ir::{Build, Combiner, Loop, Value};
use ferrotran_sema::program::{Expr, Intrinsic, Type};

/// What is reduced.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub array: Operand,
    /// Counted from 0.
    pub axis: Option<Value>,
    mask: Option<Optional>,
}

/// The elements that make one result: those along the axis at these other subscripts, or all.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub source: Source,
    others: &'a [Value],
}

impl Lowerer<'_, '_> {
    pub(super) fn source(
        &mut self,
        array: &Expr,
        dim: Option<&Expr>,
        mask: Option<&Expr>,
    ) -> Source {
        let array = self.operand(array);
        let axis = dim.filter(|_| self.rank(array.value) > 1).map(|dim| self.axis(Some(dim)));
        Source { array, axis, mask: mask.map(|mask| self.optional(mask)) }
    }

    /// The result of reducing each line.
    pub(super) fn each_line(
        &mut self,
        source: Source,
        ty: Type,
        reduce: impl FnOnce(&mut Self, Line) -> Value,
    ) -> Value {
        let Some(axis) = source.axis else { return reduce(self, Line { source, others: &[] }) };
        let size = self.size_of_element(source.array.value, ty);
        let extents = self.extents(source.array.value);
        let extents = self.without(&extents, axis);
        let element = |this: &mut Self, others: &[Value]| reduce(this, Line { source, others });
        if register(ty).is_some() {
            self.elemental(size, &extents, element)
        } else {
            self.tabulate(ty, size, &extents, element)
        }
    }

    /// Folds the chosen elements of a line. `step` takes the state, the element and its position
    /// in the line. With `combiners`, states from parts of the line can be merged.
    pub(super) fn fold_line(
        &mut self,
        Line { source, others }: Line,
        combiners: &[Combiner],
        start: &[Value],
        mut step: impl FnMut(&mut Self, &[Value], Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let mut extents = self.extents(source.array.value);
        if let Some(axis) = source.axis {
            extents = vec![self.pick(&extents, axis)];
        }
        let attributes = if combiners.is_empty() {
            Loop::default()
        } else {
            Loop { combiners: combiners.to_vec(), ..Loop::independent() }
        };
        self.over_elements(attributes, &extents, start, |this, position, state| {
            let subscripts = source
                .axis
                .map_or(position.to_vec(), |axis| this.inserted(others, axis, position[0]));
            let chosen = source.mask.map(|mask| {
                let default = this.int(carrier(mask.operand.ty), 1);
                let element = this.optional_element(mask, &subscripts, default);
                this.is_nonzero(element)
            });
            let chosen = chosen.unwrap_or_else(|| this.bool(true));
            this.choose(chosen, |this, chosen| {
                if !chosen {
                    return state.to_vec();
                }
                let element = this.element_of(source.array.value, source.array.ty, &subscripts);
                step(this, state, element, position)
            })
        })
    }

    pub(super) fn combine_line(&mut self, line: Line, combiner: Combiner, ty: Type) -> Value {
        let start = self.identity(combiner, carrier(ty));
        let total = self.fold_line(line, &[combiner], &[start], |this, total, mut element, _| {
            if let Type::Logical(_) = line.source.array.ty {
                let truth = this.is_nonzero(element);
                element = this.logical(truth, ty);
            }
            vec![this.combine(combiner, total[0], element)]
        });
        total[0]
    }

    pub(super) fn reduction(
        &mut self,
        intrinsic: Intrinsic,
        arguments: Arguments,
        ty: Type,
    ) -> Value {
        let source = self.source(arguments.required(0), arguments.get(1), arguments.get(2));
        let combiner = match intrinsic {
            Intrinsic::Sum | Intrinsic::Count => Combiner::Add,
            Intrinsic::Product => Combiner::Mul,
            Intrinsic::All => Combiner::All,
            Intrinsic::Iall => Combiner::And,
            Intrinsic::Any if !self.capabilities().divides_array_loops => {
                return self.each_line(source, ty, |this, line| this.any(line, ty));
            }
            Intrinsic::Any | Intrinsic::Iany => Combiner::Or,
            Intrinsic::Parity | Intrinsic::Iparity => Combiner::Xor,
            _ => return self.each_line(source, ty, |this, line| this.norm(line, ty)),
        };
        self.each_line(source, ty, |this, line| this.combine_line(line, combiner, ty))
    }

    /// ANY as `.not. all(.not. mask)`, because the passes know how to stop the loop of ALL early.
    fn any(&mut self, line: Line, ty: Type) -> Value {
        let start = self.int(carrier(ty), 1);
        let none = self.fold_line(line, &[Combiner::All], &[start], |this, none, element, _| {
            let is_false = this.is_zero(element);
            let is_false = this.logical(is_false, ty);
            vec![this.and(none[0], is_false)]
        });
        self.xor(none[0], start)
    }

    /// The product of two elements, and how such products are summed.
    pub(super) fn term(&mut self, a: Value, b: Value, ty: Type) -> (Value, Combiner) {
        if let Type::Logical(_) = ty {
            (self.and(a, b), Combiner::Or)
        } else {
            (self.multiply(a, b), Combiner::Add)
        }
    }

    pub(super) fn dot_product(&mut self, arguments: Arguments, ty: Type) -> Value {
        let vectors = [0, 1].map(|position| self.operand(arguments.required(position)));
        let mut combiner = Combiner::Add;
        let terms = self.elementwise(&vectors, ty, None, |this, x| {
            let first = this.conjugate(x[0]);
            let (term, how) = this.term(first, x[1], ty);
            combiner = how;
            term
        });
        let source = Source { array: Operand { value: terms, ty }, axis: None, mask: None };
        self.combine_line(Line { source, others: &[] }, combiner, ty)
    }

    /// The number of true elements, as i64.
    pub fn count_true(&mut self, mask: Operand) -> Value {
        let source = Source { array: mask, axis: None, mask: None };
        self.combine_line(Line { source, others: &[] }, Combiner::Add, Type::Integer(8))
    }
}
