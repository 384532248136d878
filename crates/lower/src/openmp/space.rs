//! The iterations of a nest of loops, numbered as one sequence from 0.

use crate::context::Lowerer;
use ferrotran_ir::{self as ir, Binary, Build, Loop, Predicate, Range, Target, Value};
use ferrotran_sema::program::{NestLevel, Storage, is_rectangular};

pub struct Space<'p> {
    pub nest: Vec<NestLevel<'p>>,
    /// Missing for a loop whose limits depend on those around it. No count is negative.
    ranges: Vec<Option<Range>>,
    pub total: Value,
    /// The innermost loop is to be vectorised.
    simd: bool,
}

/// Part of one run of the innermost loop.
struct Row {
    outer_indices: Vec<Value>,
    outer_steps: Vec<Value>,
    range: Range,
    /// The number of its first iteration.
    number: Value,
}

type Visit<'v, 'u, 'p> = &'v dyn Fn(&mut Lowerer<'u, 'p>, Value);

impl<'u, 'p> Lowerer<'u, 'p> {
    pub(super) fn clamped_range(&mut self, level: &NestLevel) -> Range {
        let range = self.loop_range(level.control);
        Range { count: self.at_least(range.count, 0), ..range }
    }

    pub(super) fn space(&mut self, nest: Vec<NestLevel<'p>>, simd: bool) -> Space<'p> {
        let is_fixed =
            |depth: usize| nest[..depth].iter().all(|&outer| is_rectangular(&[outer, nest[depth]]));
        let ranges =
            (0..nest.len()).map(|depth| is_fixed(depth).then(|| self.clamped_range(&nest[depth])));
        let mut space = Space { ranges: ranges.collect(), nest, total: self.i64(0), simd };
        space.total = match space.fixed_ranges() {
            Some(ranges) => self.product(&Vec::from_iter(ranges.iter().map(|range| range.count))),
            None => self.each_row(&space, Vec::new(), Vec::new(), space.total, &|_, _| {}),
        };
        space
    }

    /// Visits every whole row in order, from one with this number; gives the number after them.
    fn each_row(
        &mut self,
        space: &Space<'p>,
        mut outer_indices: Vec<Value>,
        mut outer_steps: Vec<Value>,
        number: Value,
        visit: &dyn Fn(&mut Self, Row),
    ) -> Value {
        let depth = outer_indices.len();
        let range = space.ranges[depth].unwrap_or_else(|| {
            self.rebinding(|this| {
                for (level, &index) in space.nest.iter().zip(&outer_indices) {
                    this.bind_private_index(level.control.variable, index);
                }
                this.clamped_range(&space.nest[depth])
            })
        });
        if depth + 1 == space.nest.len() {
            visit(self, Row { outer_indices, outer_steps, range, number });
            return self.add(number, range.count);
        }
        self.nest(Loop::default(), &[range], &[number], |this, index, number| {
            outer_indices.push(index[0]);
            outer_steps.push(range.step);
            vec![this.each_row(space, outer_indices, outer_steps, number[0], visit)]
        })[0]
    }

    /// Runs iterations `first..end`, a row at a time so that the innermost loop can be vectorised.
    /// `body` takes the number of each. The loops' variables end one step past their last values.
    pub(super) fn run_iterations(
        &mut self,
        space: &Space<'p>,
        first: Value,
        end: Value,
        body: Visit<'_, 'u, 'p>,
    ) {
        let Some(ranges) = space.fixed_ranges() else {
            let zero = self.i64(0);
            self.each_row(space, Vec::new(), Vec::new(), zero, &|this, row| {
                let from = this.max(row.number, first);
                let past = this.add(row.number, row.range.count);
                let to = this.min(past, end);
                let skipped = this.sub(from, row.number);
                let start = this.index_at(row.range, skipped);
                let count = this.sub(to, from);
                let row = Row { range: Range { start, count, ..row.range }, number: from, ..row };
                let has_work = this.compare_with(Predicate::Greater, count, 0);
                this.when(has_work, |this| this.run_row(space, &row, body));
            });
            return;
        };
        let head = self.new_block(&[ir::Type::I64]);
        let done = self.new_block(&[]);
        let go_on = |this: &mut Self, from: Value| {
            let more = this.compare(Predicate::Less, from, end);
            this.branch(more, Target { block: head, arguments: [from][..].into() }, done);
        };
        go_on(self, first);
        let number = self.switch_to(head)[0];
        let progress = self.progress(&ranges, number);
        let innermost = ranges.len() - 1;
        let mut indices: Vec<Value> = ranges
            .iter()
            .zip(&progress)
            .map(|(&range, &steps)| self.index_at(range, steps))
            .collect();
        let mut count = self.sub(end, number);
        if innermost > 0 {
            let rest_of_row = self.sub(ranges[innermost].count, progress[innermost]);
            count = self.min(count, rest_of_row);
        }
        let range = Range { start: indices.remove(innermost), count, ..ranges[innermost] };
        let outer_steps = ranges.iter().map(|range| range.step).collect();
        self.run_row(space, &Row { outer_indices: indices, outer_steps, range, number }, body);
        if innermost > 0 {
            let next = self.add(number, count);
            go_on(self, next);
        } else {
            self.jump(done, &[]);
        }
        self.switch_to(done);
    }

    /// The statements between the loops run once for each row.
    fn run_row(&mut self, space: &Space<'p>, row: &Row, body: Visit<'_, 'u, 'p>) {
        let nest = &space.nest;
        let address = |level: &NestLevel| {
            let id = level.control.variable;
            // No clause can list the variable of a loop that `tile` has made.
            if let Storage::Construct = self.program.variables[id].storage {
                self.declare_fresh(id);
            }
            self.whole_variable(id)
        };
        let addresses: Vec<Value> = nest.iter().map(address).collect();
        let innermost = nest.len() - 1;
        let set_index = |this: &mut Self, depth: usize, index: Value| {
            this.store(addresses[depth], index);
            this.bind_index(nest[depth].control.variable, addresses[depth], index);
        };
        self.scope(|this| {
            for (depth, &index) in row.outer_indices.iter().enumerate() {
                set_index(this, depth, index);
                this.place_labels(nest[depth + 1].after);
                this.closed_statements(nest[depth + 1].before);
            }
            let attributes = Loop { simd: space.simd, ..Loop::default() };
            this.nest(attributes, &[row.range], &[row.number], |this, index, number| {
                this.scope(|this| {
                    set_index(this, innermost, index[0]);
                    body(this, number[0]);
                });
                vec![this.plus(number[0], 1)]
            });
            let past = this.index_at(row.range, row.range.count);
            this.store(addresses[innermost], past);
            nest[1..].iter().rev().for_each(|level| this.statements(level.after));
        });
        for ((&address, &index), &step) in
            addresses.iter().zip(&row.outer_indices).zip(&row.outer_steps)
        {
            let past = self.binary(Binary::WrappingAdd, index, step);
            self.store(address, past);
        }
    }
}

impl<'p> Space<'p> {
    pub fn fixed_ranges(&self) -> Option<Vec<Range>> {
        self.ranges.iter().copied().collect()
    }

    pub fn innermost(&self) -> &'p ferrotran_sema::program::Loop {
        self.nest[self.nest.len() - 1].repeated
    }
}
