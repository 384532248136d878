//! Tasks and their dependences.

use super::clauses::{all, argument, find, first_expr, has, is_name, keyword};
use crate::prelude::*;
use crate::program::openmp::{Dependence, DependenceKind, Division, Kind, Task, TaskSize};
use ast::{ClauseArg, ClauseKind, Leaf};

/// The type that `omp_depend_kind` selects.
const DEPENDENCE_OBJECT: Type = Type::Integer(16);

impl<'a> Analyser<'a> {
    fn task_clauses(&mut self, directive: &'a ast::Directive, leaf: Leaf) -> Res<Task> {
        Ok(Task {
            condition: self.condition_of(directive, leaf)?,
            is_final: self.logical_clause(directive, ClauseKind::Final)?,
            priority: self.integer_clause(directive, ClauseKind::Priority, 0)?,
            untied: has(directive, ClauseKind::Untied),
            mergeable: has(directive, ClauseKind::Mergeable),
        })
    }

    pub(super) fn task(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        for clause in all(directive, ClauseKind::Affinity) {
            self.in_construct_scope(|this| {
                this.iterators(clause).and_then(|_| this.listed_designators(clause))
            })?;
        }
        let event =
            argument(directive, ClauseKind::Detach).map(|handle| match self.expr(handle)? {
                event @ Expr {
                    kind: ExprKind::Variable(id), ty: Type::Integer(8), rank: 0, ..
                } => self.check_definable(&event).map(|()| id),
                _ => bail!(
                    self,
                    handle.span,
                    "`detach` needs a variable of kind `omp_event_handle_kind`"
                ),
            });
        Ok(Kind::Task {
            event: event.transpose()?,
            task: self.task_clauses(directive, Leaf::Task)?,
            dependences: self.dependences(directive)?,
        })
    }

    pub(super) fn taskloop(&mut self, directive: &'a ast::Directive) -> Res<Division> {
        let grain = self.integer_clause(directive, ClauseKind::Grainsize, 1)?;
        let strict = find(directive, ClauseKind::Grainsize)
            .is_some_and(|clause| keyword(clause) == "strict");
        let size = match (grain, self.integer_clause(directive, ClauseKind::NumTasks, 1)?) {
            (Some(count), _) => TaskSize::Iterations { count, strict },
            (_, Some(count)) => TaskSize::Tasks(count),
            _ => TaskSize::Default,
        };
        let task = self.task_clauses(directive, Leaf::Taskloop)?;
        Ok(Division::Tasks { task, size, grouped: !has(directive, ClauseKind::Nogroup) })
    }

    pub(super) fn taskwait(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        let dependences = self.dependences(directive)?;
        if dependences.iter().any(|dependence| dependence.kind == DependenceKind::Mutex) {
            bail!(self, directive.span, "`taskwait` cannot depend with `mutexinoutset`");
        }
        match find(directive, ClauseKind::Nowait) {
            None => Ok(Kind::Taskwait { dependences }),
            Some(clause) if dependences.is_empty() => {
                bail!(self, clause.span, "`nowait` needs `depend` here")
            }
            Some(_) => Ok(Kind::Task { task: Task::default(), dependences, event: None }),
        }
    }

    /// Binds the variables of an `iterator` modifier in the current scope.
    pub fn iterators(&mut self, clause: &'a ast::Clause) -> Res<Vec<LoopControl>> {
        let args = clause.modifier("iterator").into_iter().flat_map(|modifier| &modifier.args);
        self.each(args, |this, arg| {
            let ClauseArg::Iterator(spec, bounds) = arg else { return Err(Reported) };
            let ty = match spec {
                Some(spec) => this.type_spec(spec)?.0,
                None => this.default_integer(),
            };
            if !matches!(ty, Type::Integer(_)) {
                bail!(this, bounds.variable.span, "an iterator must be an integer");
            }
            let limits = this.limits(bounds, ty)?;
            Ok(limits.of(this.bind_index(&bounds.variable, Object::scalar((ty, None)))))
        })
    }

    /// `inoutset` is ordered as strictly as `inout`, since the runtime does not know it.
    fn dependence_kind(&self, clause: &ast::Clause) -> Res<DependenceKind> {
        Ok(match keyword(clause) {
            "in" => DependenceKind::In,
            "out" | "inout" | "inoutset" => DependenceKind::Out,
            "mutexinoutset" => DependenceKind::Mutex,
            "depobj" if clause.kind == ClauseKind::Depend => DependenceKind::Object,
            _ => bail!(self, clause.span, "this needs a type of task dependence, such as `in`"),
        })
    }

    pub fn dependences(&mut self, directive: &'a ast::Directive) -> Res<Vec<Dependence>> {
        self.each(all(directive, ClauseKind::Depend), |this, clause| {
            let kind = this.dependence_kind(clause)?;
            if clause.args.iter().any(|arg| is_name(arg, "omp_all_memory")) {
                if !matches!(keyword(clause), "out" | "inout") {
                    bail!(this, clause.span, "`omp_all_memory` goes with `out` or `inout`");
                }
                let (iterators, items) = Default::default();
                return Ok(Dependence { kind: DependenceKind::AllMemory, iterators, items });
            }
            this.in_construct_scope(|this| {
                let iterators = this.iterators(clause)?;
                let items = this.listed_designators(clause)?;
                if kind == DependenceKind::Object {
                    items.iter().try_for_each(|item| this.check_dependence_object(item))?;
                }
                Ok(Dependence { kind, iterators, items })
            })
        })
    }

    fn check_dependence_object(&self, object: &Expr) -> Res<()> {
        if object.ty != DEPENDENCE_OBJECT || object.rank > 0 || object.root_variable().is_none() {
            bail!(self, object.span, "this must be a scalar variable of kind `omp_depend_kind`");
        }
        Ok(())
    }

    pub(super) fn dependence_object(&mut self, directive: &'a ast::Directive) -> Res<Kind> {
        let object = self.expr(first_expr(&directive.args).ok_or(Reported)?)?;
        self.check_dependence_object(&object)?;
        self.check_definable(&object)?;
        let [clause] = &directive.clauses[..] else {
            bail!(self, directive.span, "`depobj` needs one of `depend`, `update` and `destroy`");
        };
        let (kind, item) = match (clause.kind, self.dependences(directive)?.pop()) {
            (ClauseKind::Update, _) => (Some(self.dependence_kind(clause)?), None),
            (_, None) => (None, None),
            (_, Some(Dependence { kind, iterators, mut items }))
                if kind < DependenceKind::Object && iterators.is_empty() && items.len() == 1 =>
            {
                (Some(kind), items.pop())
            }
            _ => bail!(self, clause.span, "a dependence object holds one variable or part of one"),
        };
        Ok(Kind::DependenceObject { object, kind, item })
    }
}
