//! Tasks and allocators inside a target region.
//!
//! A task runs where it is met, which satisfies every dependence, and a taskloop is a parallel
//! loop. A device has one kind of memory, which serves all the predefined allocators.

use crate::openmp::clauses::all;
use crate::prelude::*;
use crate::program::offload::Copies;
use ast::{ClauseKind, Leaf};

/// The variables that are not shared by the team, and so are firstprivate in a task.
#[derive(Clone, Default)]
pub(super) struct Unshared {
    listed: Vec<VariableId>,
    /// The number of variables that there were before the innermost region.
    outer: usize,
    /// Outside any `teams` or `parallel`, those that `target` maps; its other scalars are copies.
    mapped: Option<Vec<VariableId>>,
}

impl Unshared {
    pub fn of_target(mapped: Vec<VariableId>, outer: usize) -> Unshared {
        Unshared { listed: Vec::new(), outer, mapped: Some(mapped) }
    }

    pub fn enter(&mut self, leaves: &[Leaf], copies: &Copies, outer: usize) {
        if leaves.iter().any(|leaf| matches!(leaf, Leaf::Teams | Leaf::Parallel)) {
            *self = Unshared { outer, ..Unshared::default() };
        }
        self.listed.extend(copies.private.iter().chain(&copies.first).chain(&copies.last));
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn is_unshared(&self, id: VariableId) -> bool {
        let Unshared { listed, outer, mapped } = &self.offload.unshared;
        let is_scalar_copy = |mapped: &Vec<_>| {
            self.is_plain_scalar(id) && !mapped.contains(&id) && !self.variable_facts[id].on_device
        };
        listed.contains(&id)
            || id.as_u32() as usize >= *outer
            || mapped.as_ref().is_some_and(is_scalar_copy)
    }

    pub(super) fn check_task_clauses(&mut self, directive: &'a ast::Directive) -> Res<()> {
        if directive.leaves[0] != Leaf::Target {
            self.dependences(directive)?;
        }
        // As a task runs where it is met, these change nothing.
        if let leaf @ (Leaf::Task | Leaf::Taskloop) = directive.leaves[0] {
            self.condition_of(directive, leaf)?;
            self.logical_clause(directive, ClauseKind::Final)?;
            self.integer_clause(directive, ClauseKind::Priority, 0)?;
        }
        for clause in all(directive, ClauseKind::TaskReduction) {
            self.reduction_clause(directive, clause)?;
        }
        for clause in &directive.clauses {
            let has_traits = match clause.kind {
                ClauseKind::Detach => true,
                ClauseKind::Allocate => clause.modifier("align").is_some(),
                ClauseKind::UsesAllocators => {
                    let is_plain = |arg: &ast::ClauseArg| matches!(arg, ast::ClauseArg::Expr(expr) if expr.as_name().is_some());
                    clause.modifier("traits").is_some() || !clause.args.iter().all(is_plain)
                }
                _ => false,
            };
            if has_traits {
                let what = match clause.kind {
                    ClauseKind::Detach => "`detach` on a device is",
                    _ => "an allocator with traits or an alignment on a device is",
                };
                return Err(self.unsupported(clause.span, what));
            } else if clause.kind == ClauseKind::Allocate {
                self.whole_items(clause)?;
            }
        }
        Ok(())
    }
}
