//! Teams, threads and worksharing inside a target region.
//!
//! Most regions cannot tell how many teams and threads run them. Those run once, with their loops
//! spread over the device. One that asks, or names a number, runs once for each member.

use super::wrap;
use crate::openmp::clauses::{argument, find, has, is_loop, keyword, name_of};
use crate::prelude::*;
use crate::program::offload::{Construct, Copies, Kind, Level, Loop, Members, Order, Query};
use crate::stmt::ConstructKind;
use ast::{ClauseKind, Leaf};

/// What the statements of a directive contain.
#[derive(Clone, Copy)]
struct Contents {
    barriers: usize,
    is_exclusive: bool,
    /// The number of variables that there were before them.
    outer: usize,
}

impl<'a> Analyser<'a> {
    pub(super) fn within_target(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        use Leaf::*;
        let checked = self.check_clauses(directive).and_then(|()| {
            let (name, around) = (name_of(directive), self.offload.leaves.last().copied());
            match directive.leaves[0] {
                Teams if around != Some(Target) => {
                    bail!(self, directive.span, "`teams` must be directly inside `target`")
                }
                Distribute if around != Some(Teams) => {
                    bail!(self, directive.span, "`distribute` must be directly inside `teams`")
                }
                _ => {}
            }
            let is_known = |leaf: &Leaf| {
                is_loop(leaf)
                    || matches!(
                        leaf,
                        Teams
                            | Parallel
                            | Single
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
                            | Task
                            | Taskwait
                            | Taskyield
                            | Taskgroup
                    )
            };
            match directive.leaves.iter().all(is_known) {
                true => Ok(()),
                false => {
                    Err(self.unsupported(directive.span, &format!("`{name}` inside `target` is")))
                }
            }
        });
        if checked.is_err() {
            self.block(&directive.body);
            return Err(Reported);
        }
        Ok(super::plain(self.nest_of_leaves(directive)?))
    }

    /// The clauses on variables go to the innermost construct.
    pub(super) fn nest_of_leaves(&mut self, directive: &'a ast::Directive) -> Res<Vec<Stmt>> {
        let (leaves, span) = (&directive.leaves, directive.span);
        let (outer, state) = (self.program.variables.len(), &mut self.offload);
        let (depth, barriers, exclusions) = (state.leaves.len(), state.barriers, state.exclusions);
        state.leaves.extend(leaves);
        let clauses: Vec<&ast::Clause> = directive.clauses.iter().collect();
        let (copies, unshared) = (self.copies(&clauses, directive), self.offload.unshared.clone());
        copies.iter().for_each(|copies| self.offload.unshared.enter(leaves, copies, outer));
        let body = self.governed(directive, ConstructKind::Structured);
        self.offload.unshared = unshared;
        let around = self.offload.leaves.clone();
        self.offload.leaves.truncate(depth);
        let (mut copies, mut body) = (copies?, body?);
        let unlisted = self.check_other_clauses(directive, &mut copies, (&body, outer))?;
        let contents = |this: &Self| Contents {
            barriers: this.offload.barriers - barriers,
            is_exclusive: this.offload.exclusions > exclusions,
            outer,
        };
        if leaves[..] == [Leaf::Target] {
            copies.first.clear();
        }
        let mut copies = Some(copies);
        if leaves.iter().any(is_loop) {
            body = self.target_loop(
                directive,
                &around,
                copies.take().unwrap_or_default(),
                body,
                contents(self),
            )?;
        }
        for &leaf in leaves.iter().rev().filter(|leaf| !is_loop(leaf)) {
            body = self.target_block(
                directive,
                leaf,
                copies.take().unwrap_or_default(),
                body,
                contents(self),
            )?;
        }
        if leaves.contains(&Leaf::Parallel) {
            self.offload.barriers = barriers;
        }
        let shared = self.shared_variables(&body, outer);
        if let Some(&id) = unlisted.iter().find(|id| shared.contains(id)) {
            let name = &self.program.variables[id].name;
            bail!(self, span, "`{name}` is in no clause, and `default(none)` is in force");
        }
        Ok(body)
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
        listed.extend(copies.reductions.iter().map(|it| it.variable));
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
            if let Node::Stmt(Stmt { kind: StmtKind::Do(it), .. }) = node
                && let LoopKind::Counted(control) = &it.kind
            {
                listed.push(control.variable);
            }
        });
        let mut unlisted = self.shared_variables(body, outer);
        unlisted.retain(|&id| {
            !listed.contains(&id)
                && !matches!(self.program.variables[id].storage, Storage::Construct)
        });
        let is_task = directive.leaves.iter().any(|it| matches!(it, Leaf::Task | Leaf::Taskloop));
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
        around: &[Leaf],
        mut copies: Copies,
        body: Vec<Stmt>,
        contents: Contents,
    ) -> Res<Vec<Stmt>> {
        // The variable of `loop` keeps its last value, which only the region's own code can see.
        if around == [Leaf::Target, Leaf::Loop]
            && let Some(index) = loop_nest(&body, 1).first().map(|it| it.control.variable)
            && !copies.private.contains(&index)
            && !copies.last.contains(&index)
        {
            copies.last.push(index);
        }
        let is = |leaf| directive.leaves.contains(&leaf);
        let region =
            around.iter().rev().copied().find(|it| matches!(it, Leaf::Teams | Leaf::Parallel));
        let is_alone = find(directive, ClauseKind::Bind).is_some_and(|it| keyword(it) == "thread")
            || around[..around.len() - directive.leaves.len()]
                .iter()
                .rev()
                .take_while(|it| Some(**it) != region)
                .any(is_loop)
                && !is(Leaf::Parallel);
        let binds = |leaf| is(Leaf::Loop) && !is_alone && region == Some(leaf);
        let mut chunk = |kind| {
            let size = argument(directive, kind);
            size.map(|it| self.scalar_integer(it, "the size of a chunk")).transpose()
        };
        let (of_teams, of_threads) =
            (chunk(ClauseKind::DistSchedule)?, chunk(ClauseKind::Schedule)?);
        let among_teams = (is(Leaf::Distribute) || binds(Leaf::Teams)).then_some(of_teams);
        let among_threads = (is(Leaf::Do) && region == Some(Leaf::Parallel)
            || binds(Leaf::Parallel))
        .then_some(of_threads);
        let is_shared = among_teams.is_some()
            || among_threads.is_some()
            || is(Leaf::Loop)
            || is(Leaf::Taskloop);
        let is_stepped = has(directive, ClauseKind::Linear) || has(directive, ClauseKind::Ordered);
        let mut order = if is_shared { Order::Independent } else { Order::Sequential };
        if is_shared && (contents.is_exclusive || is_stepped) {
            let why = if is_stepped {
                "its iterations are linear or ordered"
            } else {
                "part of it is for one thread at a time"
            };
            self.warn_of_one_thread(directive.span, why);
            self.offload.exclusions += 1;
            order = Order::Sequential;
        }
        self.offload.barriers +=
            usize::from(among_threads.is_some() && !has(directive, ClauseKind::Nowait));
        self.offload.barriers += 2 * usize::from(is_stepped);
        let depth = self.collapsed_depth(directive)?;
        self.shared_loop(
            Loop { depth, order, among_teams, among_threads, copies },
            (body, contents.outer),
            directive.span,
        )
    }

    fn target_block(
        &mut self,
        directive: &'a ast::Directive,
        leaf: Leaf,
        copies: Copies,
        body: Vec<Stmt>,
        contents: Contents,
    ) -> Res<Vec<Stmt>> {
        let (level, size) = match leaf {
            Leaf::Teams => (Some(Level::Teams), ClauseKind::NumTeams),
            Leaf::Parallel => (Some(Level::Threads), ClauseKind::NumThreads),
            _ => (None, ClauseKind::Filter),
        };
        let is_exclusive = contents.is_exclusive
            || self.obstacle(&copies).is_some()
            || reduces_arrays(self, &body);
        let mut scope = self.scope_of(level, copies, &body);
        let asks = self.asks_about_team(&body);
        match leaf {
            Leaf::Masked | Leaf::Master => {
                let filter = self.integer_clause(directive, size, i128::MIN)?;
                return Ok(wrap(
                    Kind::Masked(filter),
                    wrap(Kind::Scope(scope), body, directive.span),
                    directive.span,
                ));
            }
            Leaf::Critical | Leaf::Ordered => self.offload.exclusions += 1,
            Leaf::Teams | Leaf::Parallel => {
                let count = self.integer_clause(directive, size, 1)?;
                let is_one = count.as_ref().is_some_and(|it| it.as_integer() == Some(1))
                    && leaf == Leaf::Parallel;
                let shares = level.is_some_and(|level| has_loop_at(&body, level));
                // Members that run to their end one by one cannot meet on the way.
                let meets = leaf == Leaf::Parallel
                    && contents.barriers > usize::from(ends_in_loop(&body))
                    || !shares && self.may_share_in_callee(&body);
                if asks || is_one || count.is_some() && !shares && !meets {
                    let count = if meets { Some(Expr::index(1, directive.span)) } else { count };
                    let order = if is_exclusive { Order::Sequential } else { Order::Independent };
                    scope.members = Some(Members {
                        count,
                        condition: self.condition_of(directive, leaf)?,
                        order,
                    });
                }
            }
            Leaf::Target
            | Leaf::Section
            | Leaf::Task
            | Leaf::Taskwait
            | Leaf::Taskyield
            | Leaf::Taskgroup => {}
            _ => self.offload.barriers += 2,
        }
        if matches!(leaf, Leaf::Target | Leaf::Teams) && (asks || has_members(&body)) {
            scope.thread_limit = self.integer_clause(directive, ClauseKind::ThreadLimit, 1)?;
        }
        Ok(wrap(Kind::Scope(scope), body, directive.span))
    }

    /// A subroutine may have loops that its caller's team is to share. Alone, it does them whole.
    fn may_share_in_callee(&self, body: &[Stmt]) -> bool {
        Stmt::any(body, |node| {
            matches!(node, Node::Stmt(Stmt { kind: StmtKind::Call { call, .. }, .. })
                if !self.program.procedures[call.interface].pure)
        })
    }

    fn asks_about_team(&self, body: &[Stmt]) -> bool {
        Stmt::any(body, |node| {
            matches!(node, Node::Expr(Expr { kind: ExprKind::Call(call), .. })
                if Query::of(&self.program.procedures[call.interface]).is_some_and(|it| it != Query::Device))
        })
    }
}

fn any_construct(body: &[Stmt], holds: impl Fn(&Construct) -> bool) -> bool {
    Stmt::any(
        body,
        |node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Offload(it), .. }) if holds(it)),
    )
}

fn has_loop_at(body: &[Stmt], level: Level) -> bool {
    any_construct(body, |it| matches!(&it.kind, Kind::Loop(it) if it.is_shared_at(level)))
}

fn has_members(body: &[Stmt]) -> bool {
    any_construct(body, |it| matches!(&it.kind, Kind::Scope(it) if it.members.is_some()))
}

fn reduces_arrays(analyser: &Analyser, body: &[Stmt]) -> bool {
    any_construct(body, |it| {
        it.copies()
            .is_some_and(|it| it.reductions.iter().any(|it| !analyser.is_plain_scalar(it.variable)))
    })
}

fn ends_in_loop(body: &[Stmt]) -> bool {
    match body.last().map(|it| &it.kind) {
        Some(StmtKind::Offload(it)) => matches!(it.kind, Kind::Loop(_)) || ends_in_loop(&it.body),
        _ => false,
    }
}
