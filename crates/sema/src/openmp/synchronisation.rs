//! `ordered`, `flush` and cancellation.

use super::clauses::{find, has, keyword};
use crate::prelude::*;
use crate::program::openmp::{Cancellable, Kind};
use crate::stmt::memory_order;
use ast::{ClauseArg, ClauseKind, Leaf};

impl<'a> Analyser<'a> {
    pub(super) fn ordered(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        let span = directive.span;
        let is_orphan = self.openmp.open_directives.is_empty();
        let shared_loop = self.closely_enclosing().find(|open| open.leaf == Leaf::Do);
        let promise = shared_loop.and_then(|open| find(open.directive, ClauseKind::Ordered));
        let is_dependence = |clause: &&ast::Clause| {
            matches!(clause.kind, ClauseKind::Depend | ClauseKind::Doacross)
        };
        let clauses: Vec<_> = directive.clauses.iter().filter(is_dependence).collect();
        if clauses.is_empty() {
            if !is_orphan && promise.is_none_or(|clause| !clause.args.is_empty()) {
                bail!(self, span, "an `ordered` block needs a loop with a bare `ordered` clause");
            }
            return Ok(Kind::Ordered);
        }
        let Some(promise) = promise.filter(|clause| !clause.args.is_empty()) else {
            bail!(self, span, "a doacross dependence needs a loop with the clause `ordered(n)`");
        };
        let loops = self.nest_depth(promise)?;
        if let [only] = clauses[..]
            && keyword(only) == "source"
        {
            return Ok(Kind::Post);
        }
        let sinks = self.each(clauses, |this, clause| match &clause.args[..] {
            _ if keyword(clause) != "sink" => {
                bail!(this, clause.span, "`ordered` takes one `source`, or any number of `sink`")
            }
            [ClauseArg::Expr(only)] if is_previous_iteration(only) => Ok(Vec::new()),
            args if args.len() == loops => this.each(args, |this, arg| match arg {
                ClauseArg::Expr(value) => this.scalar_integer(value, "a part of `sink`"),
                _ => bail!(this, clause.span, "`sink` takes integer expressions"),
            }),
            _ => bail!(this, clause.span, "`sink` needs one value for each of {loops} loops"),
        })?;
        Ok(Kind::Wait(sinks))
    }

    /// Every variable is flushed, whatever the list says.
    pub(super) fn flush(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        self.listed_variables(&directive.args, "flush", directive.span)?;
        match &directive.clauses[..] {
            [] => Ok(Kind::Flush(MemoryOrder::Sequential)),
            [clause] if directive.args.is_empty() => {
                memory_order(clause.kind.name()).map(Kind::Flush).ok_or(Reported)
            }
            _ => bail!(self, directive.span, "`flush` takes one memory order or a list, not both"),
        }
    }

    pub(super) fn cancel(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        let span = directive.span;
        let mut named = directive.clauses.iter().filter(|clause| clause.kind != ClauseKind::If);
        let (Some(clause), None) = (named.next(), named.next()) else {
            bail!(self, span, "this needs one of `parallel`, `do`, `sections` and `taskgroup`");
        };
        let (construct, leaves, name): (_, &[Leaf], _) = match clause.kind {
            ClauseKind::Parallel => (Cancellable::Parallel, &[Leaf::Parallel], "parallel"),
            ClauseKind::Do => (Cancellable::Loop, &[Leaf::Do], "do"),
            ClauseKind::Sections => (Cancellable::Sections, &[Leaf::Section], "sections"),
            _ => (Cancellable::Taskgroup, &[Leaf::Task, Leaf::Taskloop], "task"),
        };
        if !self.openmp.open_directives.last().is_some_and(|open| leaves.contains(&open.leaf)) {
            bail!(self, span, "this must be closely nested in `{name}`");
        } else if directive.leaves == [Leaf::CancellationPoint] {
            return Ok(Kind::Cancel { construct, condition: self.logical(false, span) });
        }
        let cancelled = self.openmp.open_directives.iter().rfind(|open| open.leaf != Leaf::Section);
        for kind in [ClauseKind::Nowait, ClauseKind::Ordered] {
            if cancelled.is_some_and(|open| has(open.directive, kind)) {
                bail!(self, span, "a construct with `{}` cannot be cancelled", kind.name());
            }
        }
        let condition = self.condition_of(directive, Leaf::Cancel)?;
        Ok(Kind::Cancel { construct, condition: condition.unwrap_or(self.logical(true, span)) })
    }
}

/// `omp_cur_iteration - 1`
fn is_previous_iteration(expr: &ast::Expr) -> bool {
    matches!(&expr.kind, ast::ExprKind::Binary { op: ast::BinaryOp::Subtract, left, right }
        if left.as_name().is_some_and(|name| name.text == "omp_cur_iteration")
            && matches!(right.kind, ast::ExprKind::Integer { value: 1, .. }))
}
