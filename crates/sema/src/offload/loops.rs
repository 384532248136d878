//! The loops and blocks of a compute construct, and their clauses on variables.

use super::wrap;
use crate::prelude::*;
use crate::program::offload::{Copies, Kind, Loop, Order};
use crate::program::openmp::{Operation, Reduced};
use ast::ClauseKind;

fn is_concurrent(statement: &Stmt) -> bool {
    matches!(&statement.kind, StmtKind::Do(do_loop) if matches!(do_loop.kind, LoopKind::Concurrent(_)))
}

impl<'a> Analyser<'a> {
    pub(super) fn copies(
        &mut self,
        clauses: &[&'a ast::Clause],
        directive: &'a ast::Directive,
    ) -> Res<Copies> {
        let mut copies = Copies::default();
        let mut seen = FxHashMap::default();
        let is_taskloop = directive.leaves.contains(&ast::Leaf::Taskloop);
        self.each(clauses, |this, &clause| {
            let listed = match clause.kind {
                ClauseKind::Private => &mut copies.private,
                ClauseKind::Firstprivate => &mut copies.first,
                // A loop with a linear variable runs in order, and then its body does the stepping.
                ClauseKind::Lastprivate | ClauseKind::Linear => &mut copies.last,
                ClauseKind::Reduction => &mut Vec::new(),
                ClauseKind::InReduction if is_taskloop => &mut Vec::new(),
                _ => return Ok(()),
            };
            let variables =
                if matches!(clause.kind, ClauseKind::Reduction | ClauseKind::InReduction) {
                    let reduced = this.reduction_clause(directive, clause)?;
                    copies.reductions.extend_from_slice(&reduced);
                    reduced.iter().map(|reduction| reduction.variable).collect()
                } else {
                    this.whole_items(clause)?
                };
            for id in variables {
                let Variable { name, object, .. } = &this.program.variables[id];
                use ClauseKind::{Firstprivate, Lastprivate};
                match (seen.insert(id, clause.kind), clause.kind) {
                    _ if object.shape.is_assumed_size() => {
                        bail!(
                            this,
                            clause.span,
                            "`{name}` is of assumed size, so it cannot be copied"
                        )
                    }
                    (None, _)
                    | (Some(Firstprivate), Lastprivate)
                    | (Some(Lastprivate), Firstprivate) => listed.push(id),
                    (Some(other), kind) if other == kind && kind != ClauseKind::Reduction => {}
                    (Some(other), kind) => {
                        bail!(
                            this,
                            clause.span,
                            "`{name}` is in both `{}` and `{}`",
                            other.name(),
                            kind.name()
                        )
                    }
                }
            }
            Ok(())
        })?;
        copies.first.retain(|id| !copies.last.contains(id));
        Ok(copies)
    }

    /// Why the copies cannot be made and merged by many threads, if they cannot.
    pub(super) fn obstacle(&self, copies: &Copies) -> Option<String> {
        let name = |id: VariableId| &self.program.variables[id].name;
        let declared = copies
            .reductions
            .iter()
            .find(|reduction| matches!(reduction.operation, Operation::Declared(_)));
        let last = copies.last.iter().find(|&&id| !self.is_plain_scalar(id));
        let declared = declared
            .map(|reduction| format!("`{}` has a declared reduction", name(reduction.variable)));
        declared.or(last.map(|&id| format!("`{}` is lastprivate, and no plain scalar", name(id))))
    }

    pub(super) fn warn_of_one_thread(&self, span: Span, why: &str) {
        self.warn(span, format!("this runs on one thread of the device, as {why}"));
    }

    /// Checks the nest, and makes the variables of its loops private.
    pub(super) fn shared_loop(
        &mut self,
        mut directive: Loop,
        (mut body, outer): (Vec<Stmt>, usize),
        span: Span,
    ) -> Res<Vec<Stmt>> {
        self.take_locality(&mut body, &mut directive.copies);
        // Threads cannot merge strings, and a loop that runs in order has nothing to merge.
        let is_of_strings = |reduction: &mut Reduced| {
            matches!(
                (reduction.item.ty, &reduction.operation),
                (Type::Character(_), Operation::Intrinsic(_))
            )
        };
        if directive.copies.reductions.extract_if(.., is_of_strings).count() > 0
            && std::mem::replace(&mut directive.order, Order::Sequential) != Order::Sequential
        {
            self.warn_of_one_thread(span, "it reduces a string");
        }
        // Programs that name an outer loop's variable as private expect it to keep its value.
        let defined = self.program.defined_in(&body);
        let is_unset = |id: &mut VariableId| !defined.contains(id) && self.is_plain_scalar(*id);
        let unset = Vec::from_iter(directive.copies.private.extract_if(.., is_unset));
        // An internal procedure may set one without the loop naming it.
        let is_internal = |&id: &ProcedureId| {
            matches!(self.program.procedures[id].class, ProcedureClass::Internal { .. })
        };
        if Stmt::callees(&body).iter().any(is_internal) {
            directive.copies.first.extend(unset);
        }
        let is_left = match loop_nest(&body, 1).first() {
            Some(level) => Stmt::any(
                &body,
                |node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Exit(id), .. }) if *id == level.repeated.id),
            ),
            None => !body.iter().any(is_concurrent),
        };
        if directive.order == Order::Auto && is_left {
            directive.order = Order::Sequential;
        }
        let mut indices = Vec::new();
        if (directive.order != Order::Sequential || directive.depth > 1)
            && !body.iter().any(is_concurrent)
        {
            let nest = self.checked_nest(&body, directive.depth, span)?;
            let is_plain = |depth: &usize| {
                is_rectangular(&nest[..*depth])
                    && nest[1..*depth].iter().all(|level| level.intervening().is_none())
            };
            // Sharing fewer of the loops is always right.
            let asked = directive.depth;
            directive.depth = (1..=asked).rev().find(is_plain).unwrap_or(1);
            directive.levels.tile.truncate(directive.depth);
            indices.extend(nest.iter().map(|level| level.control.variable));
        }
        if let Some(why) = self.obstacle(&directive.copies)
            && std::mem::replace(&mut directive.order, Order::Sequential) != Order::Sequential
        {
            self.warn_of_one_thread(span, &why);
        }
        if directive.order == Order::Independent {
            Stmt::walk_all(&body, &mut |node| {
                if let Node::Stmt(Stmt { kind: StmtKind::Do(inner), .. }) = node
                    && let LoopKind::Counted(control) = &inner.kind
                {
                    indices.push(control.variable);
                }
            });
        }
        let copies = &mut directive.copies;
        for id in self.shared_variables(&body, outer).into_iter().filter(|id| indices.contains(id))
        {
            if ![&copies.private, &copies.first, &copies.last]
                .iter()
                .any(|listed| listed.contains(&id))
            {
                copies.private.push(id);
            }
        }
        Ok(wrap(Kind::Loop(directive), body, span))
    }
}
