//! DO loops.

use crate::context::Lowerer;
use crate::context::types::carrier;
use crate::variable::Binding;
use ferrotran_ir::{self as ir, Binary, Build, Order, Predicate, Range, Value};
use ferrotran_sema::program::{Concurrent, Expr, Loop, LoopControl, LoopKind, Storage, VariableId};

impl<'p> Lowerer<'_, 'p> {
    pub fn do_construct(&mut self, do_loop: &'p Loop) {
        match &do_loop.kind {
            LoopKind::Forever => self.open_loop(do_loop, |this| this.bool(true), |_| {}),
            LoopKind::While(condition) => {
                self.open_loop(do_loop, |this| this.condition(condition), |_| {})
            }
            LoopKind::Counted(control) if do_loop.entered_from_outside => {
                self.reenterable_loop(do_loop, control)
            }
            LoopKind::Counted(control) => {
                let mut attributes = ir::Loop { order: self.loop_order(), ..ir::Loop::default() };
                if attributes.order == Order::Auto {
                    attributes
                        .division
                        .indices
                        .push(self.program.variables[control.variable].name.clone());
                }
                self.counted_loop(control, attributes, |this| this.iteration(do_loop));
            }
            LoopKind::Concurrent(header) => self.concurrent_loop(do_loop, header),
        }
    }

    /// The body of a loop that has a region of its own.
    pub fn iteration(&mut self, do_loop: &'p Loop) {
        self.cycled_statements(do_loop.id, &do_loop.body);
    }

    /// A loop made of branches, in the current region.
    fn open_loop(
        &mut self,
        do_loop: &'p Loop,
        goes_on: impl FnOnce(&mut Self) -> Value,
        advance: impl FnOnce(&mut Self),
    ) {
        let test = self.new_block(&[]);
        let body = self.new_block(&[]);
        let next = self.new_destination(&[]);
        self.branches.cycles.insert(do_loop.id, next);
        self.enter(test);
        let condition = goes_on(self);
        self.branch(condition, body, self.branches.exits[&do_loop.id].block);
        self.switch_to(body);
        self.statements(&do_loop.body);
        self.enter(next.block);
        advance(self);
        self.jump(test, &[]);
        self.go_on_unreached();
    }

    /// A counted loop that a GO TO may enter. No value dominates its body, so its count and step are
    /// in memory that is reserved on entry to the region.
    fn reenterable_loop(&mut self, do_loop: &'p Loop, control: &LoopControl) {
        let state = self.alloca_at_region_entry(32, 16);
        let range = self.loop_range(control);
        self.store(state, range.count);
        self.store_at(state, 16, range.step);
        let variable = self.whole_variable(control.variable);
        self.store(variable, range.start);
        let goes_on = |this: &mut Self| {
            let left = this.load(state, ir::Type::I64);
            this.compare_with(Predicate::Greater, left, 0)
        };
        self.open_loop(do_loop, goes_on, |this| {
            let left = this.load(state, ir::Type::I64);
            let step = this.load_at(state, 16, this.ty(range.step));
            let left = this.plus(left, -1);
            this.store(state, left);
            this.advance(control.variable, step);
        });
    }

    fn alloca_at_region_entry(&mut self, size: u64, align: u64) -> Value {
        let block = self.current_block();
        let location = self.builder.location;
        let function = &mut self.builder.function;
        let op = function.add_op(
            ir::Low::Alloca(ir::Slot { size, align, ..ir::Slot::default() }).into(),
            &[],
            &[ir::Type::Ptr],
            location,
        );
        let entry = function.entry(function[block].region);
        function[entry].ops.insert(0, op);
        function[op].results[0]
    }

    fn advance(&mut self, variable: VariableId, step: Value) {
        let address = self.whole_variable(variable);
        let value = self.load(address, self.ty(step));
        let value = self.binary(
            if self.ty(step).is_float() { Binary::Add } else { Binary::WrappingAdd },
            value,
            step,
        );
        self.store(address, value);
    }

    /// The count may be negative. The start and step are floats if the variable is.
    pub fn loop_range(&mut self, control: &LoopControl) -> Range {
        let ty = carrier(self.program.variables[control.variable].object.ty);
        let mut limit = |limit: &Expr| {
            let value = self.scope(|this| this.evaluate(limit));
            self.convert(value, ty)
        };
        let start = limit(&control.start);
        let end = limit(&control.end);
        let step = control.step.as_ref().map(limit);
        let step = step.unwrap_or_else(|| self.number(ty, 1.0));
        self.check_step(step);
        let wide = if ty.is_integer() && ty.size() < 8 { ir::Type::I64 } else { ty };
        let [first, last, stride] = [start, end, step].map(|value| self.convert(value, wide));
        let distance = self.sub(last, first);
        let covered = self.add(distance, stride);
        let count = self.div(covered, stride);
        Range { start, step, count: self.convert(count, ir::Type::I64) }
    }

    /// A DO loop or an implied one, which leaves its variable one step past the end.
    pub fn counted_loop(
        &mut self,
        control: &LoopControl,
        attributes: ir::Loop,
        body: impl FnOnce(&mut Self),
    ) {
        let range = self.loop_range(control);
        let variable = control.variable;
        if self.ty(range.start).is_float() {
            let address = self.whole_variable(variable);
            self.store(address, range.start);
            return self.repeat(range.count, |this, _| {
                body(this);
                this.advance(variable, range.step);
            });
        }
        if matches!(self.program.variables[variable].storage, Storage::Construct)
            && !self.bindings.contains(variable)
        {
            return self.private_nest(attributes, &[variable], &[range], body);
        }
        let address = self.whole_variable(variable);
        self.nest(attributes, &[range], &[], |this, index, _| {
            this.scope(|this| {
                this.store(address, index[0]);
                this.bind_index(variable, address, index[0]);
                let do_statement = this.builder.location;
                body(this);
                this.with(
                    |this| &mut this.builder.location,
                    do_statement,
                    |this| this.check_index_kept(variable, address, index[0]),
                );
            });
            Vec::new()
        });
        let last = self.index_after(range);
        self.store(address, last);
    }

    /// How far each loop, outermost first, has come in the iteration of this number.
    pub fn progress(&mut self, ranges: &[Range], mut number: Value) -> Vec<Value> {
        let mut steps = Vec::new();
        for range in ranges[1..].iter().rev() {
            steps.push(self.binary(Binary::UnsignedRem, number, range.count));
            number = self.binary(Binary::UnsignedDiv, number, range.count);
        }
        steps.push(number);
        steps.reverse();
        steps
    }

    pub fn index_after(&mut self, range: Range) -> Value {
        let count = self.at_least(range.count, 0);
        self.index_at(range, count)
    }

    /// The variable cannot change within its loop, so the body may use the value itself.
    pub fn bind_index(&mut self, variable: VariableId, address: Value, value: Value) {
        if !matches!(self.binding(variable), Binding::Indirect { .. } | Binding::Resolved(_))
            && !self.program.variables[variable].volatile
        {
            self.bind(variable, Binding::Index { address, value });
        }
    }

    pub fn bind_private_index(&mut self, variable: VariableId, value: Value) {
        let address = self.spill(value);
        self.bind(variable, Binding::Index { address, value });
    }

    /// A nest, outermost first, in which each iteration has its own copies of the variables.
    fn private_nest(
        &mut self,
        attributes: ir::Loop,
        variables: &[VariableId],
        ranges: &[Range],
        body: impl FnOnce(&mut Self),
    ) {
        self.nest(attributes, ranges, &[], |this, indices, _| {
            this.scope(|this| {
                variables
                    .iter()
                    .zip(indices)
                    .for_each(|(&variable, &index)| this.bind_private_index(variable, index));
                body(this);
            });
            Vec::new()
        });
    }

    /// The header of a FORALL or DO CONCURRENT. The first index varies fastest, as it usually
    /// subscripts the first dimension.
    pub fn index_space(
        &mut self,
        order: Order,
        indices: &[LoopControl],
        mask: Option<&Expr>,
        body: impl FnOnce(&mut Self),
    ) {
        let mut ranges: Vec<Range> =
            indices.iter().map(|control| self.loop_range(control)).collect();
        ranges.reverse();
        let variables: Vec<VariableId> =
            indices.iter().rev().map(|control| control.variable).collect();
        self.private_nest(ir::Loop { order, ..ir::Loop::default() }, &variables, &ranges, |this| {
            let selected = this.condition_or(mask, true);
            this.when(selected, |this| this.scope(body));
        });
    }

    fn concurrent_loop(&mut self, do_loop: &'p Loop, header: &Concurrent) {
        // A variable of unspecified locality may be written and then read by each iteration, so
        // the iterations are independent only if analysis says so.
        self.index_space(self.loop_order(), &header.indices, None, |this| {
            this.concurrent_iteration(do_loop, Some(header))
        });
    }

    /// An iteration, with the mask and locality of a DO CONCURRENT if it is one.
    pub fn concurrent_iteration(&mut self, do_loop: &'p Loop, header: Option<&Concurrent>) {
        let Some(header) = header else { return self.iteration(do_loop) };
        let selected = self.condition_or(header.mask.as_ref(), true);
        self.when(selected, |this| {
            this.scope(|this| {
                header.local.iter().for_each(|&variable| this.privatise(variable, false));
                header.local_init.iter().for_each(|&variable| this.privatise(variable, true));
                this.iteration(do_loop);
            })
        });
    }
}
