//! Dependences between the iterations of a shared loop. The runtime knows an iteration by how far
//! each loop has come, with the collapsed loops counting as one.

use super::space::Space;
use crate::context::Lowerer;
use ferrotran_ir::{self as ir, Build, OpenMp, Predicate, Range, Value};
use ferrotran_sema::program::{Expr, NestLevel, VariableId};

#[derive(Clone)]
pub struct Nest {
    variables: Vec<VariableId>,
    ranges: Vec<Range>,
    collapsed: usize,
}

impl Nest {
    /// The counts of the loops inside the collapsed ones.
    pub fn inner_counts(&self) -> impl Iterator<Item = Value> {
        self.ranges[self.collapsed..].iter().map(|range| range.count)
    }
}

impl Lowerer<'_, '_> {
    /// `nest` has the loops of `space`, then those inside them that `ordered` counts too.
    pub(super) fn doacross_nest(&mut self, space: &Space, nest: Vec<NestLevel>) -> Nest {
        let collapsed = space.nest.len();
        let mut ranges = space.fixed_ranges().unwrap_or_default();
        ranges.extend(nest[collapsed..].iter().map(|level| self.clamped_range(level)));
        let variables = nest.iter().map(|level| level.control.variable).collect();
        Nest { variables, ranges, collapsed }
    }

    /// How far each loop has come when its variable has that value, and whether it ever has.
    fn locate(&mut self, nest: &Nest, values: &[Value]) -> (Vec<Value>, Value) {
        let mut progress = Vec::new();
        let mut exists = self.bool(true);
        for (range, &value) in nest.ranges.iter().zip(values) {
            let [value, start, step] =
                [value, range.start, range.step].map(|number| self.convert(number, ir::Type::I64));
            let distance = self.sub(value, start);
            let steps = self.div(distance, step);
            let remainder = self.rem(distance, step);
            let within = self.compare(Predicate::UnsignedLess, steps, range.count);
            let exact = self.is_zero(remainder);
            let reached = self.and(within, exact);
            exists = self.and(exists, reached);
            progress.push(steps);
        }
        (progress, exists)
    }

    fn current_progress(&mut self, nest: &Nest) -> Vec<Value> {
        let value = |(&id, range): (&VariableId, &Range)| {
            let address = self.whole_variable(id);
            self.load(address, self.ty(range.start))
        };
        let values: Vec<Value> = nest.variables.iter().zip(&nest.ranges).map(value).collect();
        self.locate(nest, &values).0
    }

    fn iteration_number(&mut self, ranges: &[Range], progress: &[Value]) -> Value {
        let zero = self.i64(0);
        ranges.iter().zip(progress).fold(zero, |number, (range, &steps)| {
            let before = self.mul(number, range.count);
            self.add(before, steps)
        })
    }

    fn signal(&mut self, kind: OpenMp, nest: &Nest, progress: &[Value]) {
        let number = self.iteration_number(&nest.ranges[..nest.collapsed], progress);
        self.perform(kind, &[&[number], &progress[nest.collapsed..]].concat());
    }

    pub(super) fn post(&mut self) {
        let Some(nest) = self.openmp.doacross.clone() else { return };
        let progress = self.current_progress(&nest);
        self.signal(OpenMp::Post, &nest, &progress);
    }

    pub(super) fn wait_for(&mut self, sink: &[Expr]) {
        let Some(nest) = self.openmp.doacross.clone() else { return };
        let (progress, exists) = if sink.is_empty() {
            let current = self.current_progress(&nest);
            let number = self.iteration_number(&nest.ranges, &current);
            let previous = self.plus(number, -1);
            (self.progress(&nest.ranges, previous), self.is_nonzero(number))
        } else {
            let values: Vec<Value> =
                self.scope(|this| sink.iter().map(|index| this.evaluate(index)).collect());
            self.locate(&nest, &values)
        };
        self.when(exists, |this| this.signal(OpenMp::Wait, &nest, &progress));
    }
}
