//! Which clauses a directive may have, and reading their arguments.

use crate::prelude::*;
use ast::{ClauseArg, ClauseKind, Leaf};

#[rustfmt::skip]
fn clauses_of(leaf: Leaf) -> &'static [ClauseKind] {
    use ClauseKind::*;
    match leaf {
        Leaf::Parallel => &[
            Allocate, Copyin, Default, Firstprivate, If, NumThreads, Private, ProcBind, Reduction,
            Shared,
        ],
        Leaf::Teams => &[
            Allocate, Default, Firstprivate, If, NumTeams, Private, Reduction, Shared, ThreadLimit,
        ],
        Leaf::Do => &[
            Allocate, Collapse, Firstprivate, Lastprivate, Linear, Nowait, Order, Ordered, Private,
            Reduction, Schedule,
        ],
        Leaf::Simd => &[
            Aligned, Collapse, If, Lastprivate, Linear, Nontemporal, Order, Private, Reduction,
            Safelen, Simdlen,
        ],
        Leaf::Distribute => &[
            Allocate, Collapse, DistSchedule, Firstprivate, Lastprivate, Order, Private,
        ],
        Leaf::Loop => &[Bind, Collapse, Lastprivate, Order, Private, Reduction],
        Leaf::Taskloop => &[
            Allocate, Collapse, Default, Final, Firstprivate, Grainsize, If, InReduction,
            Lastprivate, Mergeable, Nogroup, NumTasks, Priority, Private, Reduction, Shared, Untied,
        ],
        Leaf::Task => &[
            Affinity, Allocate, Default, Depend, Detach, Final, Firstprivate, If, InReduction,
            Mergeable, Priority, Private, Shared, Untied,
        ],
        Leaf::Sections => &[Allocate, Firstprivate, Lastprivate, Nowait, Private, Reduction],
        Leaf::Single => &[Allocate, Copyprivate, Firstprivate, Nowait, Private],
        Leaf::Scope => &[Allocate, Firstprivate, Nowait, Private, Reduction],
        Leaf::Workshare => &[Nowait],
        Leaf::Masked => &[Filter],
        Leaf::Critical => &[Hint],
        Leaf::Ordered => &[Depend, Doacross, Simd, Threads],
        Leaf::Taskgroup => &[Allocate, TaskReduction],
        Leaf::Taskwait => &[Depend, Nowait],
        Leaf::Flush => &[AcqRel, Acquire, Release, SeqCst],
        Leaf::Cancel => &[Do, If, Parallel, Sections, Taskgroup],
        Leaf::CancellationPoint => &[Do, Parallel, Sections, Taskgroup],
        Leaf::Depobj => &[Depend, Destroy, Update],
        Leaf::Scan => &[Exclusive, Inclusive],
        Leaf::Error => &[At, Message, Severity],
        Leaf::Allocate => &[Align, Allocator],
        Leaf::Allocators => &[Allocate],
        Leaf::Assume | Leaf::Assumes => &[
            Absent, Contains, Holds, NoOpenmp, NoOpenmpRoutines, NoParallelism,
        ],
        Leaf::DeclareMapper => &[Map],
        Leaf::DeclareReduction => &[Initializer],
        Leaf::DeclareSimd => &[Aligned, Inbranch, Linear, Notinbranch, Simdlen, Uniform],
        Leaf::DeclareVariant => &[AdjustArgs, AppendArgs, Match],
        Leaf::Dispatch => &[
            Depend, Device, HasDeviceAddr, IsDevicePtr, Nocontext, Novariants, Nowait,
        ],
        Leaf::Metadirective => &[Otherwise, When],
        Leaf::Target => &[
            Allocate, Defaultmap, Depend, Device, Firstprivate, HasDeviceAddr, If, InReduction,
            IsDevicePtr, Map, Nowait, Private, ThreadLimit, UsesAllocators,
        ],
        Leaf::TargetData => &[Device, If, Map, UseDeviceAddr, UseDevicePtr],
        Leaf::TargetEnterData | Leaf::TargetExitData => &[Depend, Device, If, Map, Nowait],
        Leaf::TargetUpdate => &[Depend, Device, From, If, Nowait, To],
        Leaf::DeclareTarget => &[DeviceType, Enter, Indirect, Link, To],
        Leaf::Requires => &[
            AtomicDefaultMemOrder, DynamicAllocators, ReverseOffload, UnifiedAddress,
            UnifiedSharedMemory,
        ],
        Leaf::Tile => &[Sizes],
        Leaf::Unroll => &[Full, Partial],
        _ => &[],
    }
}

#[rustfmt::skip]
const REPEATABLE: &[ClauseKind] = {
    use ClauseKind::*;
    &[
        Absent, AdjustArgs, Affinity, Aligned, Allocate, Contains, Copyin, Copyprivate, Depend,
        Doacross, Firstprivate, HasDeviceAddr, Holds, If, InReduction, IsDevicePtr, Lastprivate,
        Linear, Nontemporal, Private, Reduction, Shared, TaskReduction, Uniform, When,
        Defaultmap, Enter, From, Link, Map, To, UseDeviceAddr, UseDevicePtr, UsesAllocators,
    ]
};

/// Pairs that cannot stand on one directive.
const EXCLUSIVE: &[(ClauseKind, ClauseKind)] = {
    use ClauseKind::*;
    &[
        (Grainsize, NumTasks),
        (Reduction, Nogroup),
        (Copyprivate, Nowait),
        (Detach, Mergeable),
        (Order, Ordered),
        (Inclusive, Exclusive),
        (Inbranch, Notinbranch),
        (Full, Partial),
    ]
};

pub fn is_loop(leaf: &Leaf) -> bool {
    matches!(leaf, Leaf::Distribute | Leaf::Do | Leaf::Loop | Leaf::Simd | Leaf::Taskloop)
}

pub fn name_of(directive: &ast::Directive) -> String {
    directive.leaves.iter().map(|leaf| leaf.name()).collect::<Vec<_>>().join(" ")
}

pub fn all(directive: &ast::Directive, kind: ClauseKind) -> impl Iterator<Item = &ast::Clause> {
    directive.clauses.iter().filter(move |clause| clause.kind == kind)
}

pub fn find(directive: &ast::Directive, kind: ClauseKind) -> Option<&ast::Clause> {
    all(directive, kind).next()
}

pub fn has(directive: &ast::Directive, kind: ClauseKind) -> bool {
    find(directive, kind).is_some()
}

/// The last keyword or operator of a clause, such as the kind of a schedule.
pub fn keyword(clause: &ast::Clause) -> &str {
    clause.modifiers.last().map_or("", |modifier| &modifier.name.text)
}

pub fn first_expr(args: &[ClauseArg]) -> Option<&ast::Expr> {
    if let Some(ClauseArg::Expr(expr)) = args.first() { Some(expr) } else { None }
}

pub fn argument(directive: &ast::Directive, kind: ClauseKind) -> Option<&ast::Expr> {
    first_expr(&find(directive, kind)?.args)
}

pub(super) fn modifier_argument<'c>(clause: &'c ast::Clause, name: &str) -> Option<&'c ast::Expr> {
    first_expr(&clause.modifier(name)?.args)
}

pub(super) fn is_name(arg: &ClauseArg, text: &str) -> bool {
    matches!(arg, ClauseArg::Expr(expr) if expr.as_name().is_some_and(|name| name.text == text))
}

impl<'a> Analyser<'a> {
    pub fn check_clauses(&self, directive: &ast::Directive) -> Res<()> {
        let leaves = &directive.leaves;
        let name = name_of(directive);
        // No clause of it is known, and that is not the user's mistake.
        if leaves.contains(&Leaf::Interop) {
            return Err(self.unsupported(directive.span, "`interop` is"));
        }
        for (position, clause) in directive.clauses.iter().enumerate() {
            let kind = clause.kind;
            let span = clause.span;
            let spelt = kind.name();
            let earlier = &directive.clauses[..position];
            let takes = |leaf: &Leaf| clauses_of(*leaf).contains(&kind);
            let in_team = leaves.contains(&Leaf::Parallel) && leaves[0] != Leaf::Target;
            if !leaves.iter().any(takes) || kind == ClauseKind::Nowait && in_team {
                bail!(self, span, "`{spelt}` is not a clause of `{name}`");
            }
            let repeats = |other: &ast::Clause| match kind {
                ClauseKind::If => other.kind == kind && keyword(other) == keyword(clause),
                _ => other.kind == kind && !REPEATABLE.contains(&kind),
            };
            if earlier.iter().any(repeats) {
                bail!(self, span, "`{name}` can have only one `{spelt}` clause");
            }
            let excludes = |other: &&ast::Clause| {
                EXCLUSIVE.contains(&(kind, other.kind)) || EXCLUSIVE.contains(&(other.kind, kind))
            };
            if let Some(other) = earlier.iter().find(excludes) {
                bail!(self, span, "`{spelt}` cannot go with `{}`", other.kind.name());
            }
            let named = keyword(clause);
            if kind == ClauseKind::If
                && !named.is_empty()
                && !leaves.iter().any(|leaf| takes(leaf) && leaf.name() == named)
            {
                bail!(self, span, "`if({named}:)` names no part of `{name}` that has a condition");
            }
        }
        Ok(())
    }

    /// The `if` clause that applies to one leaf.
    pub fn condition_of(&mut self, directive: &'a ast::Directive, leaf: Leaf) -> Res<Option<Expr>> {
        let named = |name| all(directive, ClauseKind::If).find(|clause| keyword(clause) == name);
        let condition =
            named(leaf.name()).or(named("")).and_then(|clause| first_expr(&clause.args));
        condition
            .map(|condition| self.scalar_logical(condition, "the argument of `if`"))
            .transpose()
    }

    pub fn logical_clause(
        &mut self,
        directive: &'a ast::Directive,
        kind: ClauseKind,
    ) -> Res<Option<Expr>> {
        let what = format!("the argument of `{}`", kind.name());
        argument(directive, kind).map(|condition| self.scalar_logical(condition, &what)).transpose()
    }

    /// An argument that must be at least `least`, which is checked if it is constant.
    pub fn integer_clause(
        &mut self,
        directive: &'a ast::Directive,
        kind: ClauseKind,
        least: i128,
    ) -> Res<Option<Expr>> {
        let Some(value) = argument(directive, kind) else { return Ok(None) };
        let what = format!("the argument of `{}`", kind.name());
        let value = self.scalar_integer(value, &what)?;
        if value.as_integer().is_some_and(|value| value < least) {
            self.warn(value.span, format!("{what} must be at least {least}"));
        }
        Ok(Some(value))
    }

    pub fn positive_constant(&mut self, value: &'a ast::Expr, what: &str) -> Res<u64> {
        match u64::try_from(self.constant_integer(value)?) {
            Ok(value @ 1..) => Ok(value),
            _ => bail!(self, value.span, "`{what}` needs a positive constant"),
        }
    }

    /// The whole variables that a list names, each with its place in the list.
    pub fn listed_variables(
        &mut self,
        args: &'a [ClauseArg],
        what: &str,
        span: Span,
    ) -> Res<Vec<(VariableId, Span)>> {
        let lists = self.each(args, |this, arg| match arg {
            ClauseArg::Expr(item) => match item.as_name() {
                Some(name) => Ok(vec![(this.variable_named(name)?, name.span)]),
                None => bail!(this, item.span, "`{what}` takes whole variables, not parts of them"),
            },
            ClauseArg::CommonBlock(name) => {
                Ok(this.common_block(name)?.into_iter().map(|id| (id, name.span)).collect())
            }
            _ => bail!(this, span, "`{what}` takes variables and COMMON blocks"),
        })?;
        Ok(lists.concat())
    }

    /// The members of a COMMON block that this scope or a host declares.
    pub fn common_block(&mut self, name: &ast::Name) -> Res<Vec<VariableId>> {
        for scope in self.enclosing().collect::<Vec<_>>() {
            let groups = self[scope].storage.commons.iter();
            let named = groups.filter(|group| {
                group.name.as_ref().is_some_and(|group_name| group_name.text == name.text)
            });
            let members: Vec<_> = named.flat_map(|group| &group.objects).collect();
            if !members.is_empty() {
                return self.within(scope, |this| {
                    this.each(members, |this, member| this.variable_named(&member.name))
                });
            }
        }
        bail!(self, name.span, "no COMMON block named `{}` is declared here", name.text)
    }

    /// Variables or parts of them.
    pub(super) fn listed_designators(&mut self, clause: &'a ast::Clause) -> Res<Vec<Expr>> {
        let lists = self.each(&clause.args, |this, arg| {
            this.designators(arg, clause.kind.name(), clause.span)
        })?;
        Ok(lists.concat())
    }

    pub fn designators(&mut self, arg: &'a ClauseArg, what: &str, span: Span) -> Res<Vec<Expr>> {
        match arg {
            ClauseArg::Expr(item) => {
                let item = self.any_expr(item)?;
                if item.root_variable().is_none() || self.has_vector_subscript(&item) {
                    bail!(self, item.span, "`{what}` takes variables, elements and sections");
                }
                Ok(vec![item])
            }
            ClauseArg::CommonBlock(name) => {
                let members = self.common_block(name)?.into_iter();
                Ok(members.map(|id| self.variable_expr(id, name.span)).collect())
            }
            _ => bail!(self, span, "`{what}` takes variables, elements and sections"),
        }
    }
}
