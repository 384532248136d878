//! The loops that directives apply to.

use super::copies::combiner_of;
use super::teams::Member;
use crate::context::Lowerer;
use ferrotran_ir::{self as ir, Build, Combiner, Offload, Range, Value};
use ferrotran_sema::program::offload::{Level, Loop, Order};
use ferrotran_sema::program::openmp::Reduced;
use ferrotran_sema::program::{
    self, Concurrent, LoopControl, LoopKind, Stmt, StmtKind, VariableId, loop_nest,
};
use ferrotran_source::Diagnostic;

/// The loops of a directive, outermost first.
struct Nest<'p> {
    controls: Vec<&'p LoopControl>,
    outermost: &'p program::Loop,
    innermost: &'p program::Loop,
    header: Option<&'p Concurrent>,
}

/// How the iterations of a loop are kept apart.
struct Plan<'p> {
    order: Order,
    /// The region's scalars that it reduces into.
    scalars: Vec<(Value, Combiner)>,
    /// The other reductions.
    arrays: Vec<(&'p Reduced, Combiner)>,
    /// What each iteration has a copy of, and whether that starts with the value.
    copies: Vec<(VariableId, bool)>,
}

impl<'p> Nest<'p> {
    fn of(statement: &'p Stmt, depth: usize) -> Option<Nest<'p>> {
        let StmtKind::Do(outermost) = &statement.kind else { return None };
        if let LoopKind::Concurrent(header) = &outermost.kind {
            let controls = header.indices.iter().rev().collect();
            return Some(Nest { controls, outermost, innermost: outermost, header: Some(header) });
        }
        let levels = loop_nest(std::slice::from_ref(statement), depth);
        let controls = levels.iter().map(|level| level.control).collect();
        Some(Nest { controls, outermost, innermost: levels.last()?.repeated, header: None })
    }
}

impl<'p> Lowerer<'_, 'p> {
    pub(super) fn device_loop(&mut self, it: &'p Loop, body: &'p [Stmt]) {
        self.place_labels(body);
        for statement in body {
            match Nest::of(statement, it.depth) {
                Some(nest) => self.construct(nest.outermost.id, |this, _| {
                    this.nested_in_region(|this| this.run_nest(it, &nest, body))
                }),
                None => self.statements(std::slice::from_ref(statement)),
            }
        }
    }

    fn run_nest(&mut self, it: &'p Loop, nest: &Nest<'p>, body: &'p [Stmt]) {
        let share = |level, chunk: &'p Option<_>| Some((self.member(level)?, chunk.as_ref()?));
        let shares =
            [share(Level::Teams, &it.among_teams), share(Level::Threads, &it.among_threads)];
        // What a thread is given, it runs in order.
        let order = if shares[1].is_some() { Order::Sequential } else { it.order };
        let mut plan = self.plan(order, Some(it), &it.copies.reductions, body);
        let is_index =
            |id: &VariableId| nest.controls.iter().any(|control| control.variable == *id);
        let (defined, is_serial) = (self.program.defined_in(body), plan.order == Order::Sequential);
        let is_plain = is_serial && shares.iter().all(Option::is_none) && nest.header.is_none();
        let ranges: Vec<Range> =
            nest.controls.iter().filter(|_| !is_plain).map(|it| self.loop_range(it)).collect();
        for &id in it.copies.first.iter().filter(|id| defined.contains(id)) {
            match is_serial || self.is_region_scalar(id) {
                true => self.device_copy(id, true),
                false => plan.copies.push((id, true)),
            }
        }
        for &id in it.copies.private.iter().filter(|id| is_plain || !is_index(id)) {
            if is_serial { self.device_copy(id, false) } else { plan.copies.push((id, false)) }
        }
        if is_plain {
            return self.counted_loop(nest.controls[0], ir::Loop::default(), |this| {
                this.iteration(nest.outermost)
            });
        }
        let iteration = |this: &mut Self, indices: &[Value]| {
            this.change_region(|region| region.has_lanes &= it.among_threads.is_none());
            nest.controls
                .iter()
                .zip(indices)
                .for_each(|(it, &index)| this.bind_private_index(it.variable, index));
            plan.copies.iter().for_each(|&(id, has_value)| this.device_copy(id, has_value));
            this.concurrent_iteration(nest.innermost, nest.header);
        };
        if shares.iter().all(Option::is_none) && plan.arrays.is_empty() {
            self.marked_nest(&plan, &ranges, iteration);
        } else {
            let counts: Vec<Value> =
                ranges.iter().map(|range| self.at_least(range.count, 0)).collect();
            let total = self.product(&counts);
            let all = self.range(total);
            let [teams, threads] = shares.map(|it| {
                it.map(|(member, chunk)| (member, chunk.as_ref().map(|it| self.index_value(it))))
            });
            self.each_share(all, teams, |this, of_team| {
                this.each_share(of_team, threads, |this, numbers| {
                    this.run_numbers(&plan, numbers, |this, number| {
                        let indices = this.indices_at(&ranges, number);
                        iteration(this, &indices)
                    })
                })
            });
        }
        for (control, &range) in nest.controls.iter().zip(&ranges) {
            if it.copies.last.contains(&control.variable) {
                let (address, last) =
                    (self.whole_variable(control.variable), self.index_after(range));
                self.store(address, last);
            }
        }
    }

    /// Runs a block once for each of `count` members.
    pub(super) fn each_member(
        &mut self,
        order: Order,
        reductions: &'p [Reduced],
        count: Value,
        statements: &'p [Stmt],
        body: impl FnOnce(&mut Self, Value),
    ) {
        let (plan, numbers) = (self.plan(order, None, reductions, statements), self.range(count));
        self.run_numbers(&plan, numbers, body);
    }

    fn plan(
        &mut self,
        order: Order,
        it: Option<&Loop>,
        own: &'p [Reduced],
        body: &'p [Stmt],
    ) -> Plan<'p> {
        let mut plan = Plan { order, scalars: Vec::new(), arrays: Vec::new(), copies: Vec::new() };
        let Some(region) = self.compute.clone() else {
            return Plan { order: Order::Sequential, ..plan };
        };
        let (defined, mut obstacle) = (self.program.defined_in(body), None);
        let is_own = |id: VariableId| {
            own.iter().any(|it| it.variable == id)
                || it.is_some_and(|it| {
                    it.copies.private.contains(&id) || it.copies.first.contains(&id)
                })
        };
        let mut is_current = |id, storage| {
            !is_own(id) && defined.contains(&id) && self.binding(id).storage() == storage
        };
        let around: Vec<_> = region
            .reductions
            .iter()
            .filter(|it| is_current(it.reduced.variable, it.storage))
            .collect();
        let is_shared = |level| it.is_some_and(|it| it.is_shared_at(level));
        for copy in region
            .of_members
            .iter()
            .filter(|it| is_shared(it.level) && is_current(it.variable, it.storage))
        {
            obstacle = obstacle.or(copy
                .is_kept
                .then_some((copy.variable, "is private, and is used outside it too")));
            plan.copies.push((copy.variable, copy.has_value));
        }
        for reduced in own.iter().chain(around.into_iter().map(|it| it.reduced)) {
            match (combiner_of(reduced), self.region_scalar(reduced.variable)) {
                (Some(combiner), Some(slot)) => plan.scalars.push((slot, combiner)),
                (Some(combiner), None) => plan.arrays.push((reduced, combiner)),
                (None, _) => obstacle = Some((reduced.variable, "has a declared reduction")),
            }
        }
        for &id in it.iter().flat_map(|it| &it.copies.last) {
            obstacle = obstacle.or(self
                .region_scalar(id)
                .is_none()
                .then_some((id, "is lastprivate, and shared in memory")));
        }
        // DO CONCURRENT lets each iteration write a scalar and then read it.
        let is_concurrent = |it: &Stmt| Nest::of(it, 1).is_some_and(|nest| nest.header.is_some());
        if it.is_some() && body.iter().any(is_concurrent) {
            let written = region.in_memory.iter().find(|&&id| defined.contains(&id) && !is_own(id));
            obstacle =
                obstacle.or(written.map(|&id| (id, "is not LOCAL, and has other names or users")));
        }
        if let Some((id, why)) =
            obstacle.filter(|_| order != Order::Sequential && !region.in_thread)
        {
            let name = &self.program.variables[id].name;
            let message = format!("this loop runs on one thread of the device, as `{name}` {why}");
            self.unit.diagnostics.push(Diagnostic::warning(self.span, message));
        }
        // Within a thread there is no room for rows; and an inner loop may yet be given threads.
        if order == Order::Sequential
            || obstacle.is_some()
            || region.in_thread && !plan.arrays.is_empty()
        {
            return Plan {
                order: Order::Sequential,
                arrays: Vec::new(),
                copies: Vec::new(),
                ..plan
            };
        }
        plan
    }

    fn marked_nest(
        &mut self,
        plan: &Plan,
        ranges: &[Range],
        body: impl FnOnce(&mut Self, &[Value]),
    ) {
        let order = match plan.order {
            Order::Sequential => ir::Order::Sequential,
            Order::Auto => ir::Order::Auto,
            Order::Independent => ir::Order::Independent,
        };
        let lanes = self.compute.as_ref().is_some_and(|region| region.has_lanes);
        self.nest(
            ir::Loop { order, lanes, ..ir::Loop::default() },
            ranges,
            &[],
            |this, indices, _| {
                for &(slot, combiner) in &plan.scalars {
                    this.op(Offload::Reduce(combiner), &[slot], &[]);
                }
                this.nested_in_region(|this| {
                    this.change_region(|region| {
                        region.in_thread |= order == ir::Order::Independent
                    });
                    body(this, indices)
                });
                Vec::new()
            },
        );
    }

    /// With array reductions, the numbers are split among rows of partial results.
    fn run_numbers(
        &mut self,
        plan: &Plan<'p>,
        numbers: Range,
        body: impl FnOnce(&mut Self, Value),
    ) {
        if plan.arrays.is_empty() {
            return self.marked_nest(plan, &[numbers], |this, number| body(this, number[0]));
        }
        self.scope(|this| {
            let (arrays, count) = this.reserve_rows(&plan.arrays, numbers.count);
            let rows = this.range(count);
            this.marked_nest(plan, &[rows], |this, row| {
                arrays.iter().for_each(|rows| this.start_row(rows, row[0]));
                this.each_share(
                    numbers,
                    Some((Member { number: row[0], count }, None)),
                    |this, part| {
                        this.nest(ir::Loop::default(), &[part], &[], |this, number, _| {
                            this.scope(|this| body(this, number[0]));
                            Vec::new()
                        });
                    },
                );
            });
            arrays.iter().for_each(|rows| this.merge_rows(rows, count));
        });
    }

    /// Runs `body` on each of a member's chunks. By default it has one.
    fn each_share(
        &mut self,
        all: Range,
        share: Option<(Member, Option<Value>)>,
        body: impl FnOnce(&mut Self, Range),
    ) {
        let Some((member, chunk)) = share else { return body(self, all) };
        let parts = |this: &mut Self, total: Value, size: Value| {
            let (less, total) = (this.plus(size, -1), this.at_least(total, 0));
            let raised = this.add(total, less);
            this.div(raised, size)
        };
        let size = chunk.unwrap_or_else(|| parts(self, all.count, member.count));
        let size = self.at_least(size, 1);
        let (start, step) = (self.mul(member.number, size), self.mul(member.count, size));
        let left = self.sub(all.count, start);
        let chunks = Range { start, step, count: parts(self, left, step) };
        self.nest(ir::Loop::default(), &[chunks], &[], |this, skipped, _| {
            let (start, left) = (this.add(all.start, skipped[0]), this.sub(all.count, skipped[0]));
            let count = this.min(size, left);
            body(this, Range { start, count, ..all });
            Vec::new()
        });
    }
}
