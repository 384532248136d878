//! Teams, threads and worksharing inside a target region.
//!
//! A loop that is merely shared out becomes a loop with levels, as in OpenACC. Any other use of a
//! team's threads is the construct that it is on the host, which a device can run too.

use super::wrap;
use crate::openmp::clauses::{argument, find, has, is_loop, keyword, name_of};
use crate::prelude::*;
use crate::program::offload::{Construct, Copies, Kind, Levels, Loop, Order, Scope, Sizes};
use crate::stmt::ConstructKind;
use ast::{ClauseKind, Leaf};

/// The routines whose answers show how work has been shared out.
const QUERIES: [&str; 4] =
    ["omp_get_team_num", "omp_get_num_teams", "omp_get_thread_num", "omp_get_num_threads"];

/// The directive that is all there is in another's block.
fn sole_directive(directive: &ast::Directive) -> Option<&ast::Directive> {
    match &directive.body[..] {
        [ast::Stmt { kind: ast::StmtKind::Directive(inner), .. }] => Some(inner),
        _ => None,
    }
}

/// A `target` directive, and those inside it that could have been combined with it.
pub(super) fn combinable(target: &ast::Directive) -> Vec<&ast::Directive> {
    std::iter::successors(Some(target), |directive| sole_directive(directive)).collect()
}

/// A `parallel` that holds nothing but a loop for its threads, and so amounts to a `parallel do`.
fn only_shares_a_loop(parallel: &ast::Directive) -> bool {
    use ClauseKind::*;
    let has_simple_clauses = |directive: &ast::Directive| {
        let needs_threads = |kind| matches!(kind, Schedule | Ordered | Linear | Lastprivate);
        !directive.clauses.iter().any(|clause| needs_threads(clause.kind))
    };
    sole_directive(parallel).is_some_and(|inner| {
        matches!(inner.leaves[0], Leaf::Do | Leaf::Loop) && has_simple_clauses(inner)
    })
}

impl<'a> Analyser<'a> {
    /// `None` if the directive is to be analysed as on the host.
    pub(super) fn within_target(&mut self, directive: &'a ast::Directive) -> Option<Res<StmtKind>> {
        use Leaf::*;
        let first = directive.leaves[0];
        let is_ours = is_loop(&first)
            || matches!(first, Teams | Parallel | Task | Taskwait | Taskyield | Taskgroup);
        let is_unsupported = !is_ours
            && !matches!(
                first,
                Single
                    | Masked
                    | Master
                    | Sections
                    | Section
                    | Workshare
                    | Scope
                    | Critical
                    | Ordered
                    | Barrier
                    | Flush
                    | Scan
                    | Cancel
                    | CancellationPoint
            );
        if !is_unsupported && (!is_ours || self.openmp.is_in_construct()) {
            return None;
        }
        let checked = self.check_clauses(directive).and_then(|()| {
            match (first, self.offload.leaves.last().copied()) {
                _ if is_unsupported => {
                    let what = format!("`{}` inside `target` is", name_of(directive));
                    Err(self.unsupported(directive.span, &what))
                }
                (Teams, around) if around != Some(Target) => {
                    bail!(self, directive.span, "`teams` must be directly inside `target`")
                }
                (Distribute, around) if around != Some(Teams) => {
                    bail!(self, directive.span, "`distribute` must be directly inside `teams`")
                }
                _ => Ok(()),
            }
        });
        if checked.is_err() {
            self.block(&directive.body);
            return Some(Err(Reported));
        }
        Some(self.nest_of_leaves(directive).map(super::plain))
    }

    /// The launch clauses of a `target` directive and of those that are combinable with it.
    pub(super) fn target_sizes(&mut self, target: &'a ast::Directive, body: &[Stmt]) -> Res<Sizes> {
        let mut sizes = Sizes::default();
        let mut is_within_loop = false;
        for directive in combinable(target) {
            if is_within_loop {
                break;
            }
            sizes.gangs.extend(self.integer_clause(directive, ClauseKind::NumTeams, 1)?);
            sizes.thread_limits.extend(self.integer_clause(
                directive,
                ClauseKind::ThreadLimit,
                1,
            )?);
            // A false `if` clause means one team or thread. Only code that makes calls can notice that.
            let may_tell = makes_calls(body);
            if directive.leaves.contains(&Leaf::Teams) && may_tell {
                sizes.has_teams = self.condition_of(directive, Leaf::Teams)?;
            }
            if directive.leaves.contains(&Leaf::Parallel) {
                sizes.vector_length = self.integer_clause(directive, ClauseKind::NumThreads, 1)?;
                if may_tell {
                    sizes.has_threads = self.condition_of(directive, Leaf::Parallel)?;
                }
                break;
            }
            is_within_loop = directive.leaves.iter().any(is_loop);
        }
        Ok(sizes)
    }

    /// The clauses on variables go to the innermost construct.
    pub(super) fn nest_of_leaves(&mut self, directive: &'a ast::Directive) -> Res<Vec<Stmt>> {
        let leaves = directive.leaves.iter().copied();
        let body = self.with_pushed(
            |this| &mut this.offload.leaves,
            leaves,
            |this| this.body_of_leaves(directive),
        )?;
        if !directive.leaves.contains(&Leaf::Teams) || directive.leaves.last() == Some(&Leaf::Teams)
        {
            return Ok(body);
        }
        let scope = Scope { is_of_gangs: true, copies: Copies::default() };
        Ok(wrap(Kind::Scope(scope), body, directive.span))
    }

    fn body_of_leaves(&mut self, directive: &'a ast::Directive) -> Res<Vec<Stmt>> {
        let leaves = &directive.leaves;
        let span = directive.span;
        let mut host_leaves = self.effective_leaves(directive);
        host_leaves.retain(|leaf| !matches!(leaf, Leaf::Target | Leaf::Teams));
        if self.needs_real_threads(directive) {
            return Ok(vec![Stmt { kind: self.construct(directive, &host_leaves)?, span }]);
        }

        let outer = self.program.variables.len();
        let clauses: Vec<&ast::Clause> = directive.clauses.iter().collect();
        let copies = self.copies(&clauses, directive);
        let mut unshared = self.offload.unshared.clone();
        if let Ok(copies) = &copies {
            unshared.enter(leaves, copies, outer);
        }
        let body = self.with(
            |this| &mut this.offload.unshared,
            unshared,
            |this| this.governed(directive, ConstructKind::Structured),
        );
        let mut copies = copies?;
        let mut body = body?;

        let has_loop = leaves.iter().any(is_loop);
        let is_shared_out =
            host_leaves.iter().any(|leaf| matches!(leaf, Leaf::Distribute | Leaf::Parallel));
        if has_loop && is_shared_out && self.shows_its_schedule(directive, &copies, &body)? {
            let kind = self.construct_around(directive, &host_leaves, body)?;
            return Ok(vec![Stmt { kind, span }]);
        }
        let unlisted = self.check_other_clauses(directive, &mut copies, (&body, outer))?;
        if leaves[..] == [Leaf::Target] {
            copies.first.clear();
        }
        if has_loop {
            body = self.target_loop(directive, copies, body, outer)?;
        } else if let (Some(Leaf::Parallel), Some(inner)) = (leaves.last(), sole_loop(&mut body)) {
            add_copies(&mut inner.copies, copies);
        } else {
            let is_of_gangs = leaves.last() == Some(&Leaf::Teams);
            body = wrap(Kind::Scope(Scope { is_of_gangs, copies }), body, span);
        }
        let shared = self.shared_variables(&body, outer);
        if let Some(&id) = unlisted.iter().find(|id| shared.contains(id)) {
            let name = &self.program.variables[id].name;
            bail!(self, span, "`{name}` is in no clause, and `default(none)` is in force");
        }
        Ok(body)
    }

    /// Its threads do more than share a loop, as far as the directives show.
    fn needs_real_threads(&self, directive: &ast::Directive) -> bool {
        let leaves = &directive.leaves;
        if !leaves.contains(&Leaf::Parallel) {
            return has(directive, ClauseKind::Ordered);
        }
        let shares_a_loop = match leaves.last() {
            Some(Leaf::Parallel) => {
                only_shares_a_loop(directive) && self.sizes_are_known(directive)
            }
            _ => leaves.iter().any(|leaf| matches!(leaf, Leaf::Do | Leaf::Loop)),
        };
        let has_steps = directive.clauses.iter().any(|clause| match clause.kind {
            ClauseKind::Ordered | ClauseKind::Linear => true,
            ClauseKind::Reduction => {
                ["inscan", "task"].iter().any(|word| clause.modifier(word).is_some())
            }
            _ => false,
        });
        !shares_a_loop || has_steps
    }

    /// Any number of threads that the directive names is one of the launch's sizes.
    fn sizes_are_known(&self, directive: &ast::Directive) -> bool {
        let is_sized = has(directive, ClauseKind::NumThreads) || has(directive, ClauseKind::If);
        let around = &self.offload.leaves[..self.offload.leaves.len() - directive.leaves.len()];
        !is_sized
            || self.offload.combinable.contains(&directive.span) && !around.iter().any(is_loop)
    }

    /// A loop with levels could not do what the clauses of this one say, or its body could tell.
    fn shows_its_schedule(
        &mut self,
        directive: &'a ast::Directive,
        copies: &Copies,
        body: &[Stmt],
    ) -> Res<bool> {
        let owns_memory = |&id: &VariableId| {
            let object = &self.program.variables[id].object;
            object.ty.derived().is_some_and(|ty| self.program.derived_types[ty].owns_memory)
        };
        if self.obstacle(copies).is_some() || copies.first.iter().any(owns_memory) {
            return Ok(true);
        }
        let mut has_schedule = false;
        let mut has_chunks = false;
        for kind in [ClauseKind::Schedule, ClauseKind::DistSchedule] {
            has_schedule |= has(directive, kind);
            if let Some(size) = argument(directive, kind) {
                // Chunks of 1 are a habit of GPU code, and what a GPU takes in any case.
                has_chunks |=
                    self.scalar_integer(size, "the size of a chunk")?.as_integer() != Some(1);
            }
        }
        Ok(has_schedule && self.asks_about_team(body)
            || (has_chunks || !self.sizes_are_known(directive)) && makes_calls(body))
    }

    /// Applies `default`, and gives the variables that `default(none)` may object to.
    fn check_other_clauses(
        &mut self,
        directive: &'a ast::Directive,
        copies: &mut Copies,
        (body, outer): (&[Stmt], usize),
    ) -> Res<Vec<VariableId>> {
        use ClauseKind::*;
        self.check_task_clauses(directive)?;
        let mut listed = [&copies.private[..], &copies.first, &copies.last].concat();
        listed.extend(copies.reductions.iter().map(|reduction| reduction.variable));
        for clause in &directive.clauses {
            match clause.kind {
                Shared | InReduction => listed.extend(self.whole_items(clause)?),
                NumTeams | NumThreads | ThreadLimit | Schedule | DistSchedule | Safelen
                | Simdlen | Hint | Grainsize | NumTasks | Priority => {
                    self.check_integers(clause)?
                }
                Copyin => {
                    return Err(self.unsupported(
                        clause.span,
                        &format!("`{}` on a device is", clause.kind.name()),
                    ));
                }
                Reduction if clause.modifier("inscan").is_some() => {
                    return Err(self.unsupported(clause.span, "a scan on a device is"));
                }
                _ => {}
            }
        }
        Stmt::walk_all(body, &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Do(do_loop), .. }) = node
                && let LoopKind::Counted(control) = &do_loop.kind
            {
                listed.push(control.variable);
            }
        });
        let mut unlisted = self.shared_variables(body, outer);
        unlisted.retain(|&id| {
            !listed.contains(&id)
                && !matches!(self.program.variables[id].storage, Storage::Construct)
        });
        let is_task =
            directive.leaves.iter().any(|leaf| matches!(leaf, Leaf::Task | Leaf::Taskloop));
        match find(directive, Default).map_or("", keyword) {
            "" if is_task && !directive.leaves.contains(&Leaf::Parallel) => {
                let defined = self.program.defined_in(body);
                unlisted.retain(|&id| defined.contains(&id) && self.is_unshared(id));
                copies.first.extend(unlisted)
            }
            "none" => return Ok(unlisted),
            "private" => copies.private.extend(unlisted),
            "firstprivate" => copies.first.extend(unlisted),
            _ => {}
        }
        Ok(Vec::new())
    }

    fn target_loop(
        &mut self,
        directive: &'a ast::Directive,
        mut copies: Copies,
        body: Vec<Stmt>,
        outer: usize,
    ) -> Res<Vec<Stmt>> {
        let around = self.offload.leaves.clone();
        // The variable of `loop` keeps its last value, which only the region's own code can see.
        if around == [Leaf::Target, Leaf::Loop]
            && let Some(index) = loop_nest(&body, 1).first().map(|level| level.control.variable)
            && !copies.private.contains(&index)
            && !copies.last.contains(&index)
        {
            copies.last.push(index);
        }
        let is = |leaf| directive.leaves.contains(&leaf);
        let region =
            around.iter().rev().copied().find(|leaf| matches!(leaf, Leaf::Teams | Leaf::Parallel));
        let enclosing = around[..around.len() - directive.leaves.len()].iter().rev();
        let is_nested = enclosing.take_while(|leaf| Some(**leaf) != region).any(is_loop);
        let binding = match find(directive, ClauseKind::Bind).map(keyword) {
            _ if !is(Leaf::Loop) => None,
            Some("teams") => Some(Leaf::Teams),
            Some("parallel") => Some(Leaf::Parallel),
            Some(_) => None,
            None => region.filter(|_| !is_nested || is(Leaf::Parallel)),
        };
        let levels = Levels {
            gang: is(Leaf::Distribute) || binding == Some(Leaf::Teams),
            vector: is(Leaf::Do) && region == Some(Leaf::Parallel)
                || binding == Some(Leaf::Parallel),
            ..Levels::default()
        };
        let is_shared = levels.gang || levels.vector || is(Leaf::Loop) || is(Leaf::Taskloop);
        let mut order = if is_shared { Order::Independent } else { Order::Sequential };
        if is_shared && has(directive, ClauseKind::Linear) {
            self.warn_of_one_thread(directive.span, "its iterations are linear");
            order = Order::Sequential;
        }
        let depth = self.collapsed_depth(directive)?;
        self.shared_loop(Loop { depth, order, levels, copies }, (body, outer), directive.span)
    }

    fn asks_about_team(&self, body: &[Stmt]) -> bool {
        Stmt::any(body, |node| {
            let callee = node.as_call().map(|call| &self.program.procedures[call.interface]);
            callee.is_some_and(|callee| QUERIES.contains(&callee.name.as_str()))
        })
    }
}

fn makes_calls(body: &[Stmt]) -> bool {
    Stmt::any(body, |node| node.as_call().is_some())
}

/// The loop with a directive that is all there is in these statements.
fn sole_loop(body: &mut [Stmt]) -> Option<&mut Loop> {
    let [Stmt { kind: StmtKind::Offload(construct), .. }] = body else { return None };
    match &mut **construct {
        Construct { kind: Kind::Loop(directive), .. } => Some(directive),
        Construct { kind: Kind::Scope(_), body, .. } => sole_loop(body),
        _ => None,
    }
}

/// Gives a loop the copies of the `parallel` around it, but for those that it has of its own.
fn add_copies(of_loop: &mut Copies, of_parallel: Copies) {
    let mut own = [&of_loop.private[..], &of_loop.first].concat();
    own.extend(of_loop.reductions.iter().map(|reduced| reduced.variable));
    of_loop.private.extend(of_parallel.private.into_iter().filter(|id| !own.contains(id)));
    of_loop.first.extend(of_parallel.first.into_iter().filter(|id| !own.contains(id)));
    let reductions = of_parallel.reductions.into_iter();
    of_loop.reductions.extend(reductions.filter(|reduced| !own.contains(&reduced.variable)));
}
