//! DO CONCURRENT as a parallel loop: within a compute construct, or as one of its own.

use super::compute::{Clauses, Implicit};
use super::plain;
use crate::Concurrency;
use crate::prelude::*;
use crate::program::offload::{Copies, Loop, Order, Place};
use crate::program::openmp::{Operation, Reduced, Role};
use ast::{Leaf, Model};
use ferrotran_abi::offload::flags::{FROM, HOLD, TO};

impl<'a> Analyser<'a> {
    /// Any DO construct.
    pub fn loop_statement(&mut self, construct: &'a ast::Do, span: Span) -> Res<StmtKind> {
        let is_directed = std::mem::take(&mut self.offload.expects_loop);
        let around = self.offload.compute;
        let is_wanted = match around {
            Some(around) => matches!(around, (Model::OpenAcc, Leaf::Parallel | Leaf::Kernels)),
            None => self.options.do_concurrent != Concurrency::Serial && self.may_launch(),
        };
        let ast::LoopControl::Concurrent { locality, .. } = &construct.control else {
            return self.do_construct(construct);
        };
        if is_directed || !is_wanted {
            return self.do_construct(construct);
        }
        let (errors, outer) = (self.error_count(), self.program.variables.len());
        let is_outermost = around.is_none() || self.offload.loops.is_empty();
        self.offload.compute = around.or(Some((Model::OpenAcc, Leaf::Parallel)));
        self.offload.loops.push(0);
        let kind = self.do_construct(construct);
        self.offload.loops.pop();
        self.offload.compute = around;
        let body = vec![Stmt { kind: kind?, span }];
        if self.error_count() > errors {
            return Err(Reported);
        }
        let shared = locality.iter().flat_map(|it| match it {
            ast::Locality::Shared(names) => &names[..],
            _ => &[],
        });
        let shared = self.each(shared, Self::variable_named)?;
        let mut order = Order::Independent;
        if let Some(id) = self.work_array(&body, outer, &shared) {
            let name = &self.program.variables[id].name;
            let why = format!("its iterations may write the same part of `{name}`");
            self.warn(
                span,
                format!("this loop may run in order, as {why}; name it in LOCAL or SHARED"),
            );
            order = Order::Auto;
        }
        let (among_teams, copies) = (is_outermost.then_some(None), Copies::default());
        let it = Loop { depth: 1, order, among_teams, among_threads: None, copies };
        let body = self.shared_loop(it, (body, outer), span)?;
        if around.is_some() {
            return Ok(plain(body));
        }
        let is_for_host = self.options.do_concurrent == Concurrency::Host;
        let never = self.logical(false, span);
        let place = Place { condition: is_for_host.then_some(never), ..Place::default() };
        let clauses = Clauses { place, ..Clauses::default() };
        self.compute(clauses, (body, outer), span, |_, _| Ok(Implicit::Map(TO | FROM | HOLD)))
    }

    /// False where the code may itself be part of a kernel, or of a team's work.
    fn may_launch(&self) -> bool {
        let is_called_in_parallel = self.own_procedure().is_some_and(|it| it.pure || it.elemental)
            || self.is_marked_routine();
        !is_called_in_parallel && self.open_directives.is_empty()
    }

    /// A variable of unspecified locality may be written and then read by each iteration. Scalars
    /// are always private; this finds another such variable: one that is defined at a place that
    /// does not depend on the iteration.
    fn work_array(&self, body: &[Stmt], outer: usize, shared: &[VariableId]) -> Option<VariableId> {
        let StmtKind::Do(it) = &body[0].kind else { return None };
        let LoopKind::Concurrent(header) = &it.kind else { return None };
        let mut varying: FxHashSet<VariableId> =
            header.indices.iter().map(|it| it.variable).collect();
        let mut targets: Vec<&Expr> = Vec::new();
        let varies = |expr: &Expr, varying: &FxHashSet<VariableId>| {
            expr.any(|node| matches!(node, Node::Variable(id) if varying.contains(&id)))
        };
        let mut exempt = [shared, &header.local, &header.local_init].concat();
        exempt.extend(header.reductions.iter().map(|it| it.1));
        Stmt::walk_all(&it.body, &mut |node| {
            let (changed, inputs): (Vec<&Expr>, Vec<&Expr>) = match node {
                _ if let Some(call) = node.as_call() => (
                    self.program.changeable_arguments(call).map(|it| it.0).collect(),
                    call.arguments.iter().filter_map(|it| it.expr()).collect(),
                ),
                Node::Stmt(statement) => match &statement.kind {
                    StmtKind::Assign { target, value, .. } => (vec![target], vec![value]),
                    StmtKind::Associate { bindings, .. } => {
                        let bound = bindings.iter().filter(|it| varies(&it.1, &varying));
                        return varying.extend(bound.map(|it| it.0).collect::<Vec<_>>());
                    }
                    StmtKind::Do(inner) => {
                        let controls = match &inner.kind {
                            LoopKind::Counted(control) => std::slice::from_ref(control),
                            LoopKind::Concurrent(header) => &header.indices,
                            _ => &[],
                        };
                        let moving = controls.iter().filter(|it| varies(&it.start, &varying));
                        return varying.extend(moving.map(|it| it.variable).collect::<Vec<_>>());
                    }
                    StmtKind::Offload(inner) => {
                        return exempt
                            .extend(inner.copies().into_iter().flat_map(|it| &it.private));
                    }
                    _ => return,
                },
                _ => return,
            };
            let is_own = |id: &VariableId| {
                self.is_plain_scalar(*id)
                    || header.local.contains(id)
                    || id.as_u32() as usize >= outer
            };
            if inputs.iter().any(|it| varies(it, &varying)) {
                varying.extend(changed.iter().filter_map(|it| it.root_variable()).filter(is_own));
            }
            targets.extend(changed.into_iter().filter(|it| !varies(it, &varying)));
        });
        let outside = self.shared_variables(body, outer);
        let mut roots = targets.into_iter().filter_map(Expr::root_variable);
        roots.find(|id| outside.contains(id) && !exempt.contains(id) && !self.is_plain_scalar(*id))
    }

    /// Makes the locality of a DO CONCURRENT that of the parallel loop around it.
    pub(super) fn take_locality(&self, body: &mut [Stmt], copies: &mut Copies) {
        for Stmt { kind, span } in body {
            let StmtKind::Do(it) = kind else { continue };
            let LoopKind::Concurrent(header) = &mut it.kind else { continue };
            copies.private.append(&mut header.local);
            let reduced = header.reductions.drain(..).map(|(operation, variable)| Reduced {
                variable,
                item: self.variable_expr(variable, *span),
                operation: Operation::Intrinsic(operation),
                role: Role::Threads,
            });
            let is_new =
                |it: &Reduced| copies.reductions.iter().all(|old| old.variable != it.variable);
            copies.reductions.extend(reduced.filter(is_new).collect::<Vec<_>>());
        }
    }
}
