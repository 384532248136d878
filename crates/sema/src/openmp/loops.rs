//! The directives that apply to loops, and `scan`.

use super::clauses::{all, argument, find, has, keyword, modifier_argument};
use super::ends_without_waiting;
use crate::prelude::*;
use crate::program::openmp::{
    Conditional, Data, Division, Kind, Order, Role, Schedule, Worksharing,
};
use ast::{ClauseKind, Leaf};

/// Makes each assignment of a conditional lastprivate variable known.
pub(super) fn note_assignments(variables: &[Conditional], body: &mut Vec<Stmt>) {
    if variables.is_empty() {
        return;
    }
    for mut statement in std::mem::take(body) {
        let span = statement.span;
        statement
            .kind
            .blocks_mut()
            .into_iter()
            .for_each(|block| note_assignments(variables, block));
        let changed = match &statement.kind {
            StmtKind::Assign { target, .. } => target.root_variable(),
            _ => None,
        };
        body.push(statement);
        if let Some(conditional) =
            variables.iter().find(|conditional| Some(conditional.variable) == changed)
        {
            let value = Expr::index(1, span);
            let target = Expr { kind: ExprKind::Variable(conditional.assigned), ..value };
            body.push(Stmt { kind: StmtKind::Assign { target, value }, span });
        }
    }
}

impl<'a> Analyser<'a> {
    pub fn collapsed_depth(&mut self, directive: &'a ast::Directive) -> Res<usize> {
        find(directive, ClauseKind::Collapse).map_or(Ok(1), |clause| self.nest_depth(clause))
    }

    pub(super) fn loop_kind(
        &mut self,
        directive: &'a ast::Directive,
        leaves: &[Leaf],
    ) -> Res<Kind> {
        let depth = self.collapsed_depth(directive)?;
        let simd = leaves.contains(&Leaf::Simd) && self.simd_clauses(directive)?;
        let mut among_teams = None;
        if leaves.contains(&Leaf::Distribute) {
            among_teams = Some(self.integer_clause(directive, ClauseKind::DistSchedule, 1)?);
        }
        let division = if leaves.contains(&Leaf::Taskloop) {
            self.taskloop(directive)?
        } else if leaves.contains(&Leaf::Do) {
            Division::Shared {
                among_teams,
                among_threads: Some(self.worksharing(directive, depth)?),
            }
        } else if among_teams.is_some() {
            Division::Shared { among_teams, among_threads: None }
        } else {
            Division::None
        };
        Ok(Kind::Loop { depth, division, simd })
    }

    /// Whether vectorising is asked for. The optimiser proves what these clauses promise.
    pub(super) fn simd_clauses(&mut self, directive: &'a ast::Directive) -> Res<bool> {
        let [safe, wanted] = [ClauseKind::Safelen, ClauseKind::Simdlen].map(|kind| {
            argument(directive, kind)
                .map(|length| self.positive_constant(length, kind.name()))
                .transpose()
        });
        let safe = safe?;
        let wanted = wanted?;
        if safe.zip(wanted).is_some_and(|(safe, wanted)| wanted > safe) {
            bail!(self, directive.span, "`simdlen` cannot be greater than `safelen`");
        }
        for clause in
            all(directive, ClauseKind::Aligned).chain(all(directive, ClauseKind::Nontemporal))
        {
            self.listed_variables(&clause.args, clause.kind.name(), clause.span)?;
            modifier_argument(clause, "alignment")
                .map_or(Ok(1), |alignment| self.positive_constant(alignment, "aligned"))?;
        }
        let condition = self.condition_of(directive, Leaf::Simd)?;
        Ok(safe != Some(1) && condition.is_none_or(|condition| condition.as_integer() == Some(1)))
    }

    fn worksharing(&mut self, directive: &'a ast::Directive, depth: usize) -> Res<Worksharing> {
        let clause = find(directive, ClauseKind::Schedule);
        let chunk = self.integer_clause(directive, ClauseKind::Schedule, 1)?;
        let kind = clause.map_or("auto", keyword);
        if let Some(chunk) = chunk.as_ref().filter(|_| matches!(kind, "auto" | "runtime")) {
            bail!(self, chunk.span, "the schedule `{kind}` takes no chunk size");
        }
        let schedule = match kind {
            "dynamic" => Schedule::Dynamic,
            "guided" => Schedule::Guided,
            "runtime" => Schedule::Runtime,
            "static" => Schedule::Static,
            _ => Schedule::Any,
        };
        let modifier = |name| clause.and_then(|clause| clause.modifier(name));
        let is_conditional =
            all(directive, ClauseKind::Lastprivate).any(|clause| !clause.modifiers.is_empty());
        let order = match find(directive, ClauseKind::Ordered) {
            Some(ordered) if ordered.args.is_empty() => Order::Ordered,
            Some(ordered) => match self.nest_depth(ordered)? {
                loops if loops < depth => {
                    bail!(self, ordered.span, "`ordered` must take in all the collapsed loops")
                }
                loops => Order::Doacross(loops),
            },
            None if modifier("monotonic").is_some() || is_conditional => Order::Monotonic,
            None => Order::Free,
        };
        if let Some(clause) = modifier("nonmonotonic")
            && (modifier("monotonic").is_some() || has(directive, ClauseKind::Ordered))
        {
            bail!(self, clause.name.span, "`nonmonotonic` cannot go with `monotonic` or `ordered`");
        }
        let recruits = directive.leaves == [Leaf::Loop] && self.openmp.open_directives.is_empty();
        Ok(Worksharing {
            schedule,
            chunk,
            order,
            recruits,
            nowait: ends_without_waiting(directive),
        })
    }

    /// Checks the nest, and gives its variables their sharing.
    pub(super) fn finish_loop(
        &mut self,
        kind: &Kind,
        data: &mut Data,
        body: &[Stmt],
        directive: &ast::Directive,
    ) -> Res<()> {
        let span = directive.span;
        let Kind::Loop { depth, division, .. } = kind else { return Ok(()) };
        let doacross = match division {
            Division::Shared {
                among_threads: Some(Worksharing { order: Order::Doacross(count), .. }),
                ..
            } => Some(*count),
            _ => None,
        };
        self.checked_nest(body, *depth, span)?;
        let nest = match doacross {
            Some(loops) => self.checked_nest(body, loops, span)?,
            None => loop_nest(body, *depth),
        };
        if doacross.is_some() && !is_rectangular(&nest) {
            bail!(
                self,
                span,
                "the loops of `ordered(n)` cannot have limits that depend on each other"
            );
        }
        let has_team = !matches!(
            division,
            Division::Tasks { .. } | Division::Shared { among_teams: Some(_), .. }
        );
        if !has_team && !data.conditional.is_empty() {
            return Err(self.unsupported(
                span,
                "`lastprivate(conditional:)` on `taskloop` or `distribute` is",
            ));
        }
        let is_simd = directive.leaves.contains(&Leaf::Simd);
        for level in &nest {
            let id = level.control.variable;
            let Variable { name, storage, .. } = &self.program.variables[id];
            if let Storage::Construct = storage {
                continue;
            }
            let is_reduced = data.reductions.iter().any(|reduction| reduction.variable == id);
            if data.first.contains(&id) || is_reduced || self.is_thread_private(id) {
                bail!(
                    self,
                    span,
                    "`{name}` is the variable of a loop, so it can only be private or lastprivate"
                );
            }
            // The loop itself keeps its variable linear.
            let was_linear = data.linear.extract_if(.., |(linear, _)| *linear == id).count() > 0;
            let is_listed = data.private.contains(&id);
            if was_linear || is_simd && !is_listed {
                data.last.push(id);
            }
            if !is_listed {
                data.private.push(id);
            }
            data.shared.retain(|&shared| shared != id);
        }
        let is_scan = |statement: &&Stmt| match &statement.kind {
            StmtKind::OpenMp(construct) => matches!(construct.kind, Kind::Scan { .. }),
            _ => false,
        };
        let scans = nest[*depth - 1].repeated.body.iter().filter(is_scan).count();
        let scanned =
            data.reductions.iter().filter(|reduction| reduction.role == Role::Scan).count();
        if scanned > 0
            && (has(directive, ClauseKind::Schedule) || has(directive, ClauseKind::Ordered))
        {
            bail!(self, span, "an `inscan` reduction cannot go with `schedule` or `ordered`");
        } else if scans != usize::from(scanned > 0) {
            bail!(
                self,
                span,
                "an `inscan` reduction needs one `scan` directly in the body of its loop"
            );
        } else if scanned > 0 && scanned < data.reductions.len() {
            bail!(self, span, "if one reduction is `inscan`, all must be");
        }
        Ok(())
    }

    pub(super) fn scan(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        let Some(clause) = directive.clauses.first() else {
            bail!(self, directive.span, "`scan` needs `inclusive` or `exclusive`");
        };
        let around = self.openmp.open_directives.last().map(|open| open.directive);
        let reductions = around.into_iter().flat_map(|outer| all(outer, ClauseKind::Reduction));
        let mut scanned = Vec::new();
        for reduction in reductions.filter(|clause| clause.modifier("inscan").is_some()) {
            scanned.extend(self.listed_designators(reduction)?.iter().map(Expr::root_variable));
        }
        for item in self.listed_designators(clause)? {
            if !scanned.contains(&item.root_variable()) {
                let name = self.quote(&item);
                bail!(self, item.span, "{name} is in no `inscan` reduction of the enclosing loop");
            }
        }
        Ok(Kind::Scan { inclusive: clause.kind == ClauseKind::Inclusive })
    }
}
