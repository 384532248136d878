//! DO CONCURRENT as a parallel loop: within a compute construct, on host threads, or as a compute
//! construct of its own.
//!
//! It is standard Fortran, so no option may change its answer. Whether a loop can run in parallel
//! depends on its callees and on the code after it, so that is settled when the file is complete.

mod accesses;
mod callees;
mod data;
mod device;
mod events;
mod exposure;
mod hand_back;
mod host;
mod locality;
mod obstacles;
mod overlap;
mod polynomial;
mod synthesis;

pub(crate) use callees::CalleeNotes;

use super::plain;
use crate::Concurrency;
use crate::prelude::*;
use crate::program::offload::{self, Copies, Kind, Levels, Order};
use crate::program::openmp::{Operation, Reduced, Role};
use accesses::Accesses;
use ast::{Leaf, Model};
use callees::{Callees, Needs};
use events::How;
use exposure::Exposure;
use locality::Locality;

/// What the typed form of a DO CONCURRENT does not say.
pub(super) struct Source {
    /// How many variables there were before it.
    outer_variable_count: usize,
    shared: Vec<VariableId>,
}

/// The procedure whose loops are being settled.
struct Enclosing<'f> {
    callees: &'f Callees,
    /// The variables in which nothing reads what a loop leaves.
    temporaries: FxHashSet<VariableId>,
    /// Those of its host, or its own if it has none.
    host_variables: &'f [VariableId],
}

/// What surrounds one loop.
struct Site<'f> {
    procedure: &'f Enclosing<'f>,
    needs: Needs,
}

impl Site<'_> {
    fn is_used_later(&self, id: VariableId) -> bool {
        !self.procedure.temporaries.contains(&id)
    }

    /// Other than as an argument.
    fn callees_may_use(&self, analyser: &Analyser, id: VariableId) -> bool {
        let program = &analyser.program;
        let variables = &self.needs.variables;
        let calls_unknown = analyser.calls_unknown(&self.needs);
        let area = analyser.static_area_of(id).map(|area| &program.areas[area]);
        let has_pointer = |&other: &VariableId| {
            let object = &program.variables[other].object;
            object.indirection == Indirection::Pointer || analyser.holds_addresses(object.ty)
        };
        variables.iter().any(|&other| analyser.share_storage(id, other))
            || calls_unknown && area.is_some_and(|area| area.class != AreaClass::Private)
            || program.variables[id].target && (calls_unknown || variables.iter().any(has_pointer))
    }
}

fn loop_of(statement: &Stmt) -> (&Loop, &Concurrent) {
    match &statement.kind {
        StmtKind::Do(repeated) if let LoopKind::Concurrent(header) = &repeated.kind => {
            (repeated, header)
        }
        _ => unreachable!("not a DO CONCURRENT"),
    }
}

fn parts_of(statement: &mut Stmt) -> (&mut Concurrent, &mut Vec<Stmt>) {
    if let StmtKind::Do(repeated) = &mut statement.kind
        && let Loop { kind: LoopKind::Concurrent(header), body, .. } = &mut **repeated
    {
        return (header, body);
    }
    unreachable!("not a DO CONCURRENT")
}

fn is_concurrent(statement: &Stmt) -> bool {
    matches!(&statement.kind, StmtKind::Do(do_loop) if matches!(do_loop.kind, LoopKind::Concurrent(_)))
}

/// Leaves a statement that does nothing.
fn take(statement: &mut Stmt) -> Stmt {
    Stmt { kind: std::mem::replace(&mut statement.kind, plain(Vec::new())), span: statement.span }
}

/// Moves them out of the header.
fn reductions_of(analyser: &Analyser, header: &mut Concurrent, span: Span) -> Vec<Reduced> {
    let reduced = header.reductions.drain(..).map(|(operation, variable)| Reduced {
        variable,
        item: analyser.variable_expr(variable, span),
        operation: Operation::Intrinsic(operation),
        role: Role::Threads,
    });
    reduced.collect()
}

/// The order of input and output can be seen, but for a message that a STOP follows.
fn has_ordered_io(block: &mut [Stmt]) -> bool {
    let stops = matches!(block.last(), Some(Stmt { kind: StmtKind::Stop { .. }, .. }));
    block.iter_mut().any(|statement| {
        !stops && Node::Stmt(statement).is_external_io()
            || statement.kind.blocks_mut().into_iter().any(|inner| has_ordered_io(inner))
    })
}

impl<'a> Analyser<'a> {
    /// Any DO construct.
    pub fn loop_statement(&mut self, construct: &'a ast::Do, span: Span) -> Res<StmtKind> {
        let is_directed = std::mem::take(&mut self.offload.expects_loop);
        let ast::LoopControl::Concurrent { locality, .. } = &construct.control else {
            return self.do_construct(construct);
        };
        let is_shared = !is_directed
            && matches!(
                self.offload.compute,
                Some((Model::OpenAcc, Leaf::Parallel | Leaf::Kernels))
            );
        let errors = self.error_count();
        let outer_variable_count = self.program.variables.len();
        let depth = self.offload.loops.len();
        // A shared loop counts as one of OpenACC's that names no level.
        let levels = if is_shared { vec![0] } else { Vec::new() };
        let kind = self.with_pushed(
            |this| &mut this.offload.loops,
            levels,
            |this| this.do_construct(construct),
        );
        let statement = Stmt { kind: kind?, span };
        let shared = locality.iter().flat_map(|spec| match spec {
            ast::Locality::Shared(names) => &names[..],
            _ => &[],
        });
        let shared = self.each(shared, Self::variable_named)?;
        let (repeated, header) = loop_of(&statement);
        self.offload.concurrent_loops.insert(repeated.id, Source { outer_variable_count, shared });
        if !is_shared || self.error_count() > errors {
            return Ok(statement.kind);
        }

        // The rules of the compute construct say which scalars are private.
        let events = events::of_iteration(&self.program, repeated, header);
        let accesses = Accesses::of(&self.program, &header.indices, &events);
        let work_space = self.work_space(repeated, header, &accesses);
        let mut order = Order::Independent;
        if let Some(&id) = work_space.iter().find(|&&id| !self.is_plain_scalar(id)) {
            let name = &self.program.variables[id].name;
            let why = format!("its iterations may write and read the same part of `{name}`");
            let advice = "name it in LOCAL or SHARED";
            self.warn(span, format!("this loop may run in order, as {why}; {advice}"));
            order = Order::Auto;
        }
        Ok(plain(self.as_shared_loop(statement, order, depth == 0)?))
    }

    fn as_shared_loop(
        &mut self,
        statement: Stmt,
        order: Order,
        is_outermost: bool,
    ) -> Res<Vec<Stmt>> {
        let span = statement.span;
        let outer = self.offload.concurrent_loops[&loop_of(&statement).0.id].outer_variable_count;
        let levels = Levels { gang: is_outermost, ..Levels::default() };
        let shared = offload::Loop { depth: 1, order, levels, copies: Copies::default() };
        self.shared_loop(shared, (vec![statement], outer), span)
    }

    /// Makes the locality of a DO CONCURRENT that of the parallel loop around it.
    pub(super) fn take_locality(&self, body: &mut [Stmt], copies: &mut Copies) {
        for statement in body.iter_mut().filter(|statement| is_concurrent(statement)) {
            let span = statement.span;
            let header = parts_of(statement).0;
            copies.private.append(&mut header.local);
            let mut reduced = reductions_of(self, header, span);
            reduced.retain(|new| copies.reductions.iter().all(|old| old.variable != new.variable));
            copies.reductions.extend(reduced);
        }
    }

    /// Puts the loops that no directive governs where `-fdo-concurrent=` wants them.
    pub fn settle_concurrent_loops(&mut self) {
        if self.options.do_concurrent == Concurrency::Serial
            || self.offload.concurrent_loops.is_empty()
            || self.error_count() > 0
        {
            return;
        }
        let callees = Callees::of_file(self);
        let mut bodies = std::mem::take(&mut self.program.bodies);
        for host in &mut bodies {
            let host_variables = host.variables.clone();
            for internal in &mut host.internals {
                self.settle_loops_of(internal, &host_variables, &callees);
            }
            self.settle_loops_of(host, &host_variables, &callees);
        }
        self.program.bodies = bodies;
    }

    fn settle_loops_of(
        &mut self,
        body: &mut Body,
        host_variables: &[VariableId],
        callees: &Callees,
    ) {
        let procedure = &self.program.procedures[body.procedure];
        let is_called_in_parallel = procedure.pure
            || procedure.elemental
            || self.program.device_routines.contains_key(&procedure.link_name)
            || callees.is_called_in_kernel(procedure);
        let has_loop = Stmt::any(
            &body.statements,
            |node| matches!(node, Node::Stmt(statement) if is_concurrent(statement)),
        );
        if has_loop && !is_called_in_parallel {
            let procedure =
                Enclosing { callees, temporaries: self.temporaries_of(body), host_variables };
            self.settle_loops_in(&mut body.statements, &procedure);
        }
    }

    pub fn static_area_of(&self, id: VariableId) -> Option<AreaId> {
        let Storage::InArea { area, .. } = self.program.variables[id].storage else { return None };
        (self.program.areas[area].class != AreaClass::Stack).then_some(area)
    }

    /// The variables that only this procedure can read, and that it always sets again first.
    fn temporaries_of(&self, body: &Body) -> FxHashSet<VariableId> {
        let mut variables: FxHashSet<VariableId> = body.variables.iter().copied().collect();
        let mut aliased = FxHashSet::default();
        Stmt::walk_all(&body.statements, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Block { variables: own, .. }, .. }) => {
                variables.extend(own)
            }
            Node::Stmt(Stmt { kind: StmtKind::Associate { bindings, body, .. }, .. })
                if Stmt::any(
                    body,
                    |node| matches!(node, Node::Stmt(inner) if is_concurrent(inner)),
                ) =>
            {
                aliased.extend(bindings.iter().filter_map(|(_, selector)| selector.root_variable()))
            }
            _ => {}
        });
        variables.retain(|&id| {
            let variable = &self.program.variables[id];
            let is_unseen = match variable.storage {
                Storage::Local => true,
                Storage::Dummy(passing) => passing.value,
                Storage::InArea { area, .. } => {
                    self.program.areas[area].class == AreaClass::Private
                }
                _ => false,
            };
            let has_other_name =
                variable.target || aliased.contains(&id) || self.is_equivalenced(id);
            is_unseen && !has_other_name && !variable.volatile && !body.captured.contains(&id)
        });
        // A saved variable brings its value to the next call.
        let is_main = self.program.procedures[body.procedure].class == ProcedureClass::Main;
        let is_saved = |id: &VariableId| !is_main && self.static_area_of(*id).is_some();
        let saved = variables.iter().copied().filter(is_saved).collect();
        let events = events::of_statements(&self.program, &body.statements);
        let exposure = Exposure::in_procedure(&self.program, &events, &saved);
        let has_entries = !body.entries.is_empty();
        variables.retain(|id| !(exposure.read.contains(id) || has_entries && saved.contains(id)));
        variables
    }

    fn settle_loops_in(&mut self, block: &mut Vec<Stmt>, procedure: &Enclosing) {
        for statement in block {
            match &statement.kind {
                StmtKind::OpenMp(_) => continue,
                StmtKind::Offload(construct)
                    if matches!(construct.kind, Kind::Compute(_) | Kind::Loop(_)) =>
                {
                    continue;
                }
                StmtKind::Associate { bindings, .. } => {
                    self.offload.selectors.extend(bindings.clone())
                }
                _ => {}
            }
            if is_concurrent(statement) {
                let settled = self.settle_loop(take(statement), procedure);
                if let Some(settled) = self.or_report(settled, statement.span) {
                    *statement = settled;
                }
            } else {
                for inner in statement.kind.blocks_mut() {
                    self.settle_loops_in(inner, procedure);
                }
            }
        }
    }

    fn settle_loop(&mut self, mut statement: Stmt, procedure: &Enclosing) -> Res<Stmt> {
        let span = statement.span;
        let site_of = |this: &Self, statement: &Stmt| {
            let mut needs =
                procedure.callees.needs_of(&this.program, std::slice::from_ref(statement));
            // A callee's own variables, which its internal procedures use, do not exist yet.
            needs.variables.retain(|id| {
                this.static_area_of(*id).is_some() || procedure.host_variables.contains(id)
            });
            Site { procedure, needs }
        };
        // Subscripts are compared with the limits as they were written.
        let (repeated, header) = loop_of(&statement);
        let mut locality = self.locality(repeated, header, &site_of(self, &statement));
        let may_overlap = |locality: &Locality| !locality.overlaps.is_empty();
        // A label can stand in only one of the two versions of the loop.
        let is_label =
            |node: Node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Label(_), .. }));
        if locality.as_ref().is_ok_and(may_overlap) && Stmt::any(&repeated.body, is_label) {
            locality =
                Err("it has labels, and pointers that may overlap; name them in SHARED".into());
        }
        let (mut variables, mut statements) = self.hoist_limits(&mut statement, procedure.callees);
        let site = site_of(self, &statement);
        let obstacle = self.obstacle_to_threads(&mut statement, &site.needs);
        let mut otherwise = None;
        if let (Ok(locality), None) = (&locality, &obstacle)
            && may_overlap(locality)
        {
            let are_apart =
                self.test_of_overlap(&locality.overlaps, &mut variables, &mut statements, span)?;
            let in_order = match self.options.do_concurrent {
                Concurrency::Device => {
                    self.in_order_on_host(statement.clone(), Some(locality), &site)?
                }
                _ => vec![statement.clone()],
            };
            otherwise = Some((are_apart, in_order));
        }
        let in_parallel = match self.options.do_concurrent {
            Concurrency::Device => self.on_device(statement, locality, obstacle, &site)?,
            _ => self.on_host_threads(statement, locality, obstacle, &site)?,
        };
        statements.extend(match otherwise {
            Some((are_apart, in_order)) => {
                vec![Stmt { kind: self.either(are_apart, in_parallel, in_order), span }]
            }
            None => in_parallel,
        });
        Ok(self.hidden_block(variables, statements, span))
    }

    fn obstacle_to_threads(&self, statement: &mut Stmt, needs: &Needs) -> Option<String> {
        if has_ordered_io(parts_of(statement).1) {
            return Some("it does input or output".into());
        }
        let statements = std::slice::from_ref(&*statement);
        let has_directive = Stmt::any(statements, |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::OpenMp(_), .. }) => true,
            Node::Stmt(Stmt { kind: StmtKind::Offload(construct), .. }) => {
                !matches!(construct.kind, Kind::Loop(_) | Kind::Scope(_))
            }
            _ => false,
        });
        if has_directive {
            return Some("it holds a directive".into());
        }
        let variables = self.program.free_variables(statements, |_, _| false);
        match variables.into_iter().find(|&id| self.is_thread_private(id)) {
            Some(id) => Some(format!("`{}` is threadprivate", self.program.variables[id].name)),
            None => self.thread_private_in(needs),
        }
    }

    /// Has the calling thread evaluate limits before the loop. A device evaluates those that it
    /// can, as their data may be current only there.
    fn hoist_limits(
        &mut self,
        statement: &mut Stmt,
        callees: &Callees,
    ) -> (Vec<VariableId>, Vec<Stmt>) {
        let (repeated, header) = loop_of(statement);
        let events = events::of_iteration(&self.program, repeated, header);
        let accesses = Accesses::of(&self.program, &header.indices, &events);
        let is_hoisted = |limit| {
            let uses = events::of_expression(&self.program, limit);
            let is_copied = |id| header.local.contains(id) || header.local_init.contains(id);
            limit.as_constant().is_none()
                && (self.options.do_concurrent == Concurrency::Host
                    || uses.iter().all(|usage| matches!(usage.how, How::Inquire))
                    || uses.iter().any(|usage| is_copied(&usage.variable))
                    || accesses.changes(limit)
                    || self.needs_host(limit, callees))
        };
        let limits = header
            .indices
            .iter()
            .flat_map(|index| [&index.start, &index.end].into_iter().chain(&index.step));
        let choices: Vec<bool> = limits.map(is_hoisted).collect();

        let mut variables = Vec::new();
        let mut statements = Vec::new();
        let limits = parts_of(statement).0.indices.iter_mut().flat_map(|index| {
            [&mut index.start, &mut index.end].into_iter().chain(&mut index.step)
        });
        for (limit, _) in limits.zip(choices).filter(|&(_, is_hoisted)| is_hoisted) {
            *limit = self.evaluated_once("limit", limit.clone(), &mut variables, &mut statements);
        }
        (variables, statements)
    }
}
