//! The loops that directives apply to.

use super::copies::LastingCopy;
use crate::context::Lowerer;
use ferrotran_ir::{self as ir, Build, Copying, Division, Predicate, Range, Value};
use ferrotran_sema::program::offload::{Loop, Order};
use ferrotran_sema::program::openmp::{Operation, Reduced};
use ferrotran_sema::program::{
    self, Concurrent, LoopControl, LoopKind, Stmt, StmtKind, VariableId, loop_nest,
};
use ferrotran_source::Diagnostic;
use rustc_hash::FxHashSet;

/// The loops of a directive, outermost first.
struct Nest<'p> {
    controls: Vec<&'p LoopControl>,
    outermost: &'p program::Loop,
    innermost: &'p program::Loop,
    header: Option<&'p Concurrent>,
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
    pub(super) fn device_loop(&mut self, directive: &'p Loop, body: &'p [Stmt]) {
        self.place_labels(body);
        for statement in body {
            match Nest::of(statement, directive.depth) {
                Some(nest) => self.construct(nest.outermost.id, |this, _| {
                    this.nested_in_region(|this| this.run_nest(directive, &nest, body))
                }),
                None => self.statements(std::slice::from_ref(statement)),
            }
        }
    }

    fn run_nest(&mut self, directive: &'p Loop, nest: &Nest<'p>, body: &'p [Stmt]) {
        let defined = self.program.defined_in(body);
        let reductions = self.reductions_of(directive, &defined);
        let order = self.order_of(directive, &reductions, nest, &defined);
        self.note_allocations(body);
        let first = directive.copies.first.iter().copied().filter(|id| defined.contains(id));
        if order == ir::Order::Sequential && nest.header.is_none() {
            first.for_each(|id| self.device_copy(id, true));
            directive.copies.private.iter().for_each(|&id| self.device_copy(id, false));
            return self.counted_loop(nest.controls[0], ir::Loop::default(), |this| {
                this.iteration(nest.outermost)
            });
        }

        let ranges: Vec<Range> =
            nest.controls.iter().map(|control| self.loop_range(control)).collect();
        let is_index =
            |id: &VariableId| nest.controls.iter().any(|control| control.variable == *id);
        let mut of_iteration: Vec<(VariableId, bool)> = directive
            .copies
            .private
            .iter()
            .filter(|id| !is_index(id))
            .map(|&id| (id, false))
            .collect();
        let mut lasting: Vec<LastingCopy> =
            reductions.iter().filter_map(|reduced| self.reduction_copy(reduced)).collect();
        for id in first {
            match self.lasting_copy(id, Copying::First) {
                Some(copy) => lasting.push(copy),
                None => of_iteration.push((id, true)),
            }
        }
        let mut returned: Vec<(VariableId, Value)> = Vec::new();
        for &id in directive.copies.last.iter().filter(|id| !is_index(id)) {
            if order != ir::Order::Sequential
                && let Some(copy) = self.lasting_copy(id, Copying::First)
            {
                returned.push((id, self.whole_variable(id)));
                lasting.push(copy);
            }
        }

        let attributes =
            ir::Loop { order, division: self.division_of(directive, nest), ..ir::Loop::default() };
        self.nest(attributes, &ranges, &[], |this, indices, _| {
            this.nested_in_region(|this| {
                this.offload.is_in_parallel_loop |= order == ir::Order::Independent;
                lasting.iter().for_each(|copy| this.bind_lasting_copy(copy));
                for (control, &index) in nest.controls.iter().zip(indices) {
                    this.bind_private_index(control.variable, index);
                }
                of_iteration.iter().for_each(|&(id, has_value)| this.device_copy(id, has_value));
                this.concurrent_iteration(nest.innermost, nest.header);
                this.return_last_values(&returned, &ranges, indices);
            });
            Vec::new()
        });
        for (control, &range) in nest.controls.iter().zip(&ranges) {
            if directive.copies.last.contains(&control.variable) {
                let address = self.whole_variable(control.variable);
                let last = self.index_after(range);
                self.store(address, last);
            }
        }
    }

    /// The loop's own reductions, and those of enclosing constructs whose variables it changes.
    fn reductions_of(
        &mut self,
        directive: &'p Loop,
        defined: &FxHashSet<VariableId>,
    ) -> Vec<&'p Reduced> {
        let mut reductions: Vec<&Reduced> = directive.copies.reductions.iter().collect();
        for active in self.offload.reductions.clone() {
            let id = active.reduced.variable;
            let has_other_clause = directive.copies.private.contains(&id)
                || directive.copies.first.contains(&id)
                || reductions.iter().any(|reduced| reduced.variable == id);
            if !has_other_clause
                && defined.contains(&id)
                && self.binding(id).storage() == active.storage
            {
                reductions.push(active.reduced);
            }
        }
        reductions
    }

    fn order_of(
        &mut self,
        directive: &Loop,
        reductions: &[&Reduced],
        nest: &Nest,
        defined: &FxHashSet<VariableId>,
    ) -> ir::Order {
        let order = match directive.order {
            Order::Sequential => return ir::Order::Sequential,
            Order::Auto => ir::Order::Auto,
            Order::Independent => ir::Order::Independent,
        };
        let is_declared = |reduced: &&&Reduced| matches!(reduced.operation, Operation::Declared(_));
        let declared = reductions.iter().find(is_declared);
        let mut obstacle = declared.map(|reduced| (reduced.variable, "has a declared reduction"));
        // DO CONCURRENT lets each iteration write a scalar and then read it. Where sema has seen that
        // and left the loop to analysis, it has warned already.
        if nest.header.is_some() && order == ir::Order::Independent {
            let has_copy = |id: &VariableId| {
                directive.copies.private.contains(id)
                    || directive.copies.first.contains(id)
                    || reductions.iter().any(|reduced| reduced.variable == *id)
            };
            let mut aliased = self.offload.aliased_scalars.iter();
            let written = aliased.find(|id| defined.contains(id) && !has_copy(id));
            obstacle =
                obstacle.or(written.map(|&id| (id, "is not LOCAL, and has other names or users")));
        }
        let Some((id, why)) = obstacle else { return order };
        let name = &self.program.variables[id].name;
        let message = format!("this loop runs on one thread of the device, as `{name}` {why}");
        self.unit.diagnostics.push(Diagnostic::warning(self.span(), message));
        ir::Order::Sequential
    }

    fn division_of(&self, directive: &Loop, nest: &Nest) -> Division {
        let levels = &directive.levels;
        let name = |control: &&LoopControl| self.program.variables[control.variable].name.clone();
        Division {
            directed: true,
            gang: levels.gang,
            worker: levels.worker,
            vector: levels.vector,
            pinned: levels.is_static,
            gangs: levels.gangs,
            workers: levels.workers,
            vector_length: levels.vector_length,
            tile: levels.tile.clone(),
            indices: nest.controls.iter().map(name).collect(),
            ..Division::default()
        }
    }

    /// The last iteration gives its copies of these scalars to the originals.
    fn return_last_values(
        &mut self,
        originals: &[(VariableId, Value)],
        ranges: &[Range],
        indices: &[Value],
    ) {
        if originals.is_empty() {
            return;
        }
        let mut is_last = self.bool(true);
        for (&range, &index) in ranges.iter().zip(indices) {
            let steps = self.plus(range.count, -1);
            let last = self.index_at(range, steps);
            let has_ended = self.compare(Predicate::Equal, index, last);
            is_last = self.and(is_last, has_ended);
        }
        self.when(is_last, |this| {
            for &(id, original) in originals {
                let copy = this.whole_variable(id);
                let value = this.read(copy, this.program.variables[id].object.ty);
                this.store(original, value);
            }
        });
    }
}
