//! Statements and branching constructs.

mod allocate;
mod assign;
mod assigned_string;
pub(crate) mod atomic;
mod branches;
mod forall;
mod io;
mod loops;
pub(crate) mod masked;

pub use branches::Branches;

use crate::context::types::is_string;
use crate::context::{Destination, Lowerer};
use crate::expr::designator::has_vector_subscript;
use crate::variable::Binding;
use ferrotran_abi::Routine;
use ferrotran_ir::{self as ir, Block, Build, Predicate};
use ferrotran_sema::program::{Case, ConstructId, Expr, Halt, Stmt, StmtKind, VariableId};

/// A longer range of a CASE is tested by comparison.
const MAX_ENUMERATED_RANGE: i128 = 64;

impl<'p> Lowerer<'_, 'p> {
    /// Statements whose labels have been placed.
    pub fn statements(&mut self, statements: &'p [Stmt]) {
        for statement in statements {
            self.at(statement.span);
            if self.should_enclose(statement) {
                self.enclosed(|this| this.statement(&statement.kind));
            } else {
                self.statement(&statement.kind);
            }
        }
        // What follows is reached by other paths too, so it must not count for the last line.
        if self.unit.options.counts_lines {
            self.builder.location.line = 0;
        }
    }

    /// Statements that only their own branches lead into.
    pub fn closed_statements(&mut self, statements: &'p [Stmt]) {
        self.place_labels(statements);
        self.with_described(statements, |this| this.statements(statements));
    }

    fn statement(&mut self, statement: &'p StmtKind) {
        match statement {
            StmtKind::Label(label) => self.enter(self.branches.labels[label].block),
            StmtKind::Assign { target, value } => self.scope(|this| this.assignment(target, value)),
            StmtKind::PointerAssign { pointer, bounds, target } => {
                self.scope(|this| this.pointer_assignment(pointer, bounds, target))
            }
            StmtKind::Call { call, alternate_returns } if alternate_returns.is_empty() => {
                self.scope(|this| this.subroutine_call(call, None))
            }
            StmtKind::Call { call, alternate_returns } => {
                self.call_with_alternate_returns(call, alternate_returns)
            }
            StmtKind::Intrinsic(intrinsic, arguments) => {
                self.scope(|this| this.intrinsic_subroutine(*intrinsic, arguments))
            }
            StmtKind::Library(call) => self.scope(|this| this.library_subroutine(call)),
            StmtKind::If { id, arms, otherwise } => self.construct(*id, |this, end| {
                for (condition, body) in arms {
                    this.at(condition.span);
                    let condition = this.condition(condition);
                    let taken = this.new_block(&[]);
                    let skipped = this.new_block(&[]);
                    this.branch(condition, taken, skipped);
                    this.arm(taken, body, end);
                    this.switch_to(skipped);
                }
                this.statements(otherwise);
            }),
            StmtKind::Do(do_loop) => {
                self.construct(do_loop.id, |this, _| this.do_construct(do_loop))
            }
            StmtKind::Select { id, selector, cases, default } => {
                self.construct(*id, |this, end| this.select_case(selector, cases, default, end))
            }
            StmtKind::Block { id, variables, body } => self.scoping_construct(*id, body, |this| {
                variables.iter().for_each(|&variable| this.declare_local(variable));
            }),
            StmtKind::Associate { id, bindings, body } => {
                self.scoping_construct(*id, body, |this| {
                    bindings.iter().for_each(|(name, selector)| this.associate(*name, selector));
                })
            }
            StmtKind::Where(arms) => self.scope(|this| this.where_construct(arms, None)),
            StmtKind::Forall { indices, mask, body } => {
                self.scope(|this| this.forall(indices, mask.as_ref(), body))
            }
            StmtKind::Exit(id) => self.go_to(self.branches.exits[id], &[]),
            StmtKind::Cycle(id) => self.go_to(self.branches.cycles[id], &[]),
            StmtKind::Goto(label) => self.go_to_label(*label),
            StmtKind::Switch { selector, targets } => {
                let selector = self.scope(|this| this.index_value(selector));
                self.switch_to_labels(selector, targets);
            }
            StmtKind::ArithmeticIf { value, negative, zero, positive } => {
                let value = self.scope(|this| this.evaluate(value));
                for (predicate, label) in [(Predicate::Less, negative), (Predicate::Equal, zero)] {
                    let taken = self.compare_with(predicate, value, 0);
                    self.go_to_label_if(taken, *label);
                }
                self.go_to_label(*positive);
            }
            StmtKind::Return { alternate } => {
                let code = self.scope(|this| this.index_or(alternate.as_ref(), 0));
                let code = self.convert(code, ir::Type::I32);
                match self.branches.return_to {
                    Some(exit) => self.go_to(exit, &[code]),
                    None => self.error("RETURN cannot leave this construct"),
                }
            }
            StmtKind::Stop { how, code, quiet } => {
                self.scope(|this| this.halt(*how, code.as_ref(), quiet.as_ref()))
            }
            StmtKind::Allocate(allocate) => self.allocate_statement(allocate),
            StmtKind::Deallocate { objects, status } => self.deallocate_statement(objects, status),
            StmtKind::Atomic(atomic) => self.atomic(atomic),
            StmtKind::Offload(construct) => self.offload(construct),
            StmtKind::OpenMp(construct) => self.openmp(construct),
            StmtKind::Io(io) => self.io_statement(io),
        }
    }

    fn scoping_construct(
        &mut self,
        id: ConstructId,
        body: &'p [Stmt],
        declare: impl FnOnce(&mut Self),
    ) {
        self.construct(id, |this, _| {
            this.scope(|this| {
                declare(this);
                this.closed_statements(body);
            });
        });
    }

    fn arm(&mut self, start: Block, body: &'p [Stmt], end: Block) {
        self.switch_to(start);
        self.statements(body);
        self.jump(end, &[]);
    }

    fn associate(&mut self, name: VariableId, selector: &Expr) {
        let is_variable = self.is_variable(selector) && !has_vector_subscript(selector);
        if is_variable {
            self.note_selector(name, selector);
        }
        if let Some(descriptor) = self.assumed_rank(selector) {
            return self.bind_at_rank(name, &descriptor);
        }
        let mut data =
            if is_variable { self.variable(selector) } else { self.in_own_memory(selector) };
        // Programs call procedures on a constructor's value that change it.
        if selector.as_constant().is_some() && selector.rank == 0 && selector.ty.derived().is_some()
        {
            data = self.copy_of(data, selector.ty);
        }
        if selector.rank > 0 {
            let lower = self.visible_lower_bounds(selector, data);
            data = self.rebound(data, &lower);
        }
        let data = self.retyped(data, selector.ty, self.program.variables[name].object.ty);
        self.bind(name, Binding::Direct(data));
    }

    fn select_case(&mut self, selector: &Expr, cases: &'p [Case], default: &'p [Stmt], end: Block) {
        let starts: Vec<Destination> = cases.iter().map(|_| self.new_destination(&[])).collect();
        self.scope(|this| {
            let value = this.evaluate(selector);
            let value = this.addressable_string(value, selector.ty);
            let mut listed = Vec::new();
            let mut compared = Vec::new();
            for (case, &start) in cases.iter().zip(&starts) {
                for range in &case.ranges {
                    match [&range.0, &range.1]
                        .map(|bound| bound.as_ref().and_then(Expr::as_integer))
                    {
                        [Some(low), Some(high)]
                            if !is_string(selector.ty)
                                && high.saturating_sub(low) < MAX_ENUMERATED_RANGE =>
                        {
                            let way = this.way_to(start);
                            listed.extend((low..=high).map(|value| (value, way)));
                        }
                        _ => compared.push((range, start)),
                    }
                }
            }
            if !listed.is_empty() {
                this.switch(value, listed);
            }
            for ((low, high), start) in compared {
                let mut inside = this.bool(true);
                for (bound, predicate) in
                    [(low, Predicate::GreaterOrEqual), (high, Predicate::LessOrEqual)]
                {
                    let Some(bound) = bound else { continue };
                    let bound = this.evaluate(bound);
                    let holds = this.compare_values(predicate, value, bound, selector.ty);
                    inside = this.and(inside, holds);
                }
                this.go_to_if(inside, start);
            }
        });
        let otherwise = self.current_block();
        for (case, start) in cases.iter().zip(starts) {
            self.arm(start.block, &case.body, end);
        }
        self.switch_to(otherwise);
        self.statements(default);
    }

    fn halt(&mut self, how: Halt, code: Option<&Expr>, quiet: Option<&Expr>) {
        let (pause, stop, code) = match code {
            None => (Routine::Pause, Routine::Stop, Vec::new()),
            Some(code) if is_string(code.ty) => {
                let text = self.evaluate_text(code);
                (Routine::PauseString, Routine::StopString, vec![text.address, text.length])
            }
            Some(code) => {
                (Routine::PauseInteger, Routine::StopInteger, vec![self.index_value(code)])
            }
        };
        if how == Halt::Pause {
            return self.runtime(pause, &code);
        }
        let quiet = self.condition_or(quiet, false);
        let is_error = self.i32((how == Halt::ErrorStop).into());
        let quiet = self.convert_unsigned(quiet, ir::Type::I32);
        self.runtime(stop, &[&[is_error, quiet], &code[..]].concat());
    }
}
