//! OpenMP constructs on the host.

mod allocators;
mod assignment;
mod data;
mod doacross;
mod loops;
mod reduction;
mod scan;
mod space;
mod task;
mod workshare;

pub use reduction::combiner;

use crate::context::{Destination, Lowerer};
use crate::stmt::atomic::ordering;
use data::Merging;
use ferrotran_ir::{self as ir, Build, Lock, Low, OpenMp, Predicate, Sharing, Value};
use ferrotran_sema::program::openmp::{Cancellable, Construct, Kind, Placement};
use ferrotran_sema::program::{Expr, Node, Stmt, StmtKind};

/// What the enclosing constructs mean to the one being lowered.
#[derive(Clone, Default)]
pub struct State {
    /// Where a cancelled loop or task goes.
    cancelled: Option<Destination>,
    /// Where a cancelled team goes, if it can be cancelled and its region is the current one.
    team_cancelled: Option<Destination>,
    doacross: Option<doacross::Nest>,
}

fn cancels_team(body: &[Stmt]) -> bool {
    Stmt::any(body, |node| {
        matches!(node, Node::Stmt(Stmt { kind: StmtKind::OpenMp(inner), .. })
            if matches!(inner.kind, Kind::Cancel { construct: Cancellable::Parallel, .. }))
    })
}

impl<'p> Lowerer<'_, 'p> {
    pub fn openmp(&mut self, construct: &'p Construct) {
        self.as_outlined(|this| this.for_each_thread(|this| this.openmp_construct(construct)))
    }

    fn openmp_construct(&mut self, directive: &'p Construct) {
        let body = |this: &mut Self| this.closed_statements(&directive.body);
        let with_data =
            |this: &mut Self| this.with_data(&directive.data, Merging::Team, |this, _| body(this));
        match &directive.kind {
            Kind::Parallel { condition, threads, placement } => {
                self.parallel(directive, condition.as_ref(), threads.as_ref(), *placement)
            }
            Kind::Teams { teams, thread_limit } => {
                let operands =
                    [teams, thread_limit].map(|count| self.count_or_zero(count.as_ref()));
                self.enclose(OpenMp::Teams, &operands, with_data);
            }
            Kind::Loop { depth, division, simd } => {
                self.divided_loop(directive, *depth, division, *simd)
            }
            Kind::Sections { nowait } => {
                self.sections(directive);
                self.barrier_unless(*nowait);
            }
            Kind::Single { nowait } => {
                self.single(&directive.data.broadcast, with_data);
                self.barrier_unless(*nowait);
            }
            Kind::Scope { nowait } => {
                with_data(self);
                self.barrier_unless(*nowait);
            }
            Kind::Workshare { nowait } => {
                self.workshare(&directive.body);
                self.barrier_unless(*nowait);
            }
            Kind::Masked { filter } => {
                let thread = self.count_or_zero(filter.as_ref());
                self.enclose(OpenMp::Masked, &[thread], body);
            }
            Kind::Critical { name } => self.critical(name.as_deref(), body),
            Kind::Ordered => self.enclose(OpenMp::Ordered, &[], body),
            // A task that runs where it is met can reduce into the original.
            Kind::Task { event: None, .. } if !self.capabilities().has_tasks => {
                self.scope(|this| {
                    directive.data.first.iter().for_each(|&id| this.privatise(id, true));
                    directive.data.private.iter().for_each(|&id| this.privatise(id, false));
                    this.cancellable_work(body);
                })
            }
            Kind::Taskgroup if !self.capabilities().has_tasks => body(self),
            Kind::Taskwait { .. } | Kind::Taskyield if !self.capabilities().has_tasks => {}
            Kind::Task { task, dependences, event } => {
                self.task(directive, task, dependences, *event)
            }
            Kind::Taskgroup => self.taskgroup(&Vec::from_iter(&directive.data.reductions), body),
            Kind::Taskwait { dependences } => self.taskwait(dependences),
            Kind::Taskyield => self.perform(OpenMp::Taskyield, &[]),
            Kind::Barrier => self.barrier(),
            Kind::Flush(order) => self.perform(Low::Fence(ordering(*order)), &[]),
            Kind::Cancel { construct, condition } => self.cancel(*construct, condition),
            Kind::Post => self.post(),
            Kind::Wait(sinks) => sinks.iter().for_each(|sink| self.wait_for(sink)),
            Kind::DependenceObject { object, kind, item } => {
                self.scope(|this| this.set_dependence(object, *kind, item.as_ref()))
            }
            Kind::Error { fatal, message } => self.scope(|this| {
                let operands = match message.as_ref().map(|message| this.evaluate_text(message)) {
                    Some(text) => [text.address, text.length],
                    None => [this.null(), this.i64(0)],
                };
                this.perform(if *fatal { OpenMp::Error } else { OpenMp::Warning }, &operands);
            }),
            Kind::Allocators => {
                body(self);
                self.align_allocations(&directive.data.allocations);
            }
            Kind::Section => body(self),
            Kind::Scan { .. } => self.error("`scan` must stand directly in its loop"),
        }
    }

    fn perform(&mut self, kind: impl Into<ir::OpKind>, operands: &[Value]) {
        self.op(kind, operands, &[]);
    }

    /// The value as an i32, or 0 if there is none.
    fn count_or_zero(&mut self, count: Option<&Expr>) -> Value {
        let count = self.scope(|this| this.index_or(count, 0));
        self.convert(count, ir::Type::I32)
    }

    /// An op with a region, which takes `parameters` and yields what `body` gives.
    fn enclose_with(
        &mut self,
        kind: OpenMp,
        operands: &[Value],
        parameters: &[ir::Type],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        // A branch cannot leave the region, so a cancelled team is noticed only after it.
        let inner = State { team_cancelled: None, ..self.openmp.clone() };
        let (region, mut results) = self.with(
            |this| &mut this.openmp,
            inner,
            |this| {
                this.region(parameters, |this, arguments| this.scope(|this| body(this, arguments)))
            },
        );
        if let OpenMp::Loop(_) = kind {
            results.clear();
        }
        self.op_with_regions(kind, operands, &results, &[region])
    }

    fn enclose(&mut self, kind: OpenMp, operands: &[Value], body: impl FnOnce(&mut Self)) {
        self.enclose_with(kind, operands, &[], |this, _| {
            body(this);
            Vec::new()
        });
    }

    /// Runs `body`, which is given where to go if it is cancelled; gives whether it was.
    fn cancellable(&mut self, body: impl FnOnce(&mut Self, Destination)) -> Value {
        let end = self.new_destination(&[ir::Type::I1]);
        let completed = self.bool(false);
        self.scope(|this| body(this, end));
        self.jump(end.block, &[completed]);
        self.switch_to(end.block)[0]
    }

    /// Runs a task, or a thread's part of a loop; gives whether it was cancelled.
    fn cancellable_work(&mut self, body: impl FnOnce(&mut Self)) -> Value {
        self.cancellable(|this, end| this.with(|this| &mut this.openmp.cancelled, Some(end), body))
    }

    fn leave_if(&mut self, cancelled: Value, end: Destination) {
        self.when(cancelled, |this| this.go_to(end, &[cancelled]));
    }

    fn cancel(&mut self, construct: Cancellable, condition: &Expr) {
        let (construct, end) = match construct {
            Cancellable::Parallel => (ir::Cancellable::Parallel, self.openmp.team_cancelled),
            Cancellable::Taskgroup => (ir::Cancellable::Taskgroup, self.openmp.cancelled),
            _ => (ir::Cancellable::Loop, self.openmp.cancelled),
        };
        let Some(end) = end else { return self.error("nothing here can be cancelled") };
        let condition = self.condition(condition);
        let cancelled = self.value(OpenMp::Cancel(construct), &[condition], ir::Type::I1);
        self.leave_if(cancelled, end);
    }

    fn barrier(&mut self) {
        let Some(end) = self.openmp.team_cancelled else {
            return self.perform(OpenMp::Barrier, &[]);
        };
        let cancelled = self.value(OpenMp::Barrier, &[], ir::Type::I1);
        self.leave_if(cancelled, end);
    }

    fn barrier_unless(&mut self, nowait: bool) {
        if !nowait {
            self.barrier();
        }
    }

    /// The locks have GCC's names, so that C code shares them.
    fn critical(&mut self, name: Option<&str>, body: impl FnOnce(&mut Self)) {
        let named = |name| Lock::Named(format!(".gomp_critical_user_{name}").into());
        self.enclose(OpenMp::Critical(name.map_or(Lock::Unnamed, named)), &[], body);
    }

    fn parallel(
        &mut self,
        construct: &'p Construct,
        condition: Option<&Expr>,
        threads: Option<&Expr>,
        placement: Option<Placement>,
    ) {
        let forks = self.condition_or(condition, true);
        let threads = self.count_or_zero(threads);
        let alone = self.i32(1);
        let threads = self.select(forks, threads, alone);
        let placement = match placement {
            None => ir::Placement::Default,
            Some(Placement::Primary) => ir::Placement::Primary,
            Some(Placement::Close) => ir::Placement::Close,
            Some(Placement::Spread) => ir::Placement::Spread,
        };
        let primaries = self.primary_addresses(&construct.data.copy_in);
        self.enclose(OpenMp::Parallel(placement), &[threads], |this| {
            this.copy_in(&construct.data.copy_in, &primaries);
            this.cancellable(|this, end| {
                this.openmp.team_cancelled = cancels_team(&construct.body).then_some(end);
                this.with_data(&construct.data, Merging::Team, |this, _| {
                    this.closed_statements(&construct.body)
                });
            });
        });
    }

    /// `body` takes the first and the end of each chunk.
    fn share(
        &mut self,
        sharing: Sharing,
        operands: &[Value],
        body: impl FnOnce(&mut Self, Value, Value),
    ) {
        self.enclose_with(OpenMp::Loop(sharing), operands, &[ir::Type::I64; 2], |this, limits| {
            let cancelled = this.cancellable_work(|this| body(this, limits[0], limits[1]));
            vec![this.not(cancelled)]
        });
    }

    fn sections(&mut self, construct: &'p Construct) {
        let sharing =
            Sharing { schedule: ir::Schedule::Dynamic, sequencing: ir::Sequencing::Monotonic };
        let count = self.bytes(construct.body.len() as u64);
        let operands = [count, self.i64(1)];
        self.with_data(&construct.data, Merging::Team, |this, environment| {
            this.share(sharing, &operands, |this, number, end| {
                for (section, position) in construct.body.chunks(1).zip(0..) {
                    let is_chosen = this.compare_with(Predicate::Equal, number, position);
                    this.when(is_chosen, |this| this.closed_statements(section));
                }
                this.end_iteration(environment, number);
                this.end_chunk(environment, end, count);
            });
        });
    }

    /// Runs `body` on storage that the whole team sees, and that `prepare` has filled.
    fn with_team_storage(
        &mut self,
        bytes: Value,
        prepare: impl FnOnce(&mut Self, Value),
        body: impl FnOnce(&mut Self, Value),
    ) {
        let storage = self.enclose_with(OpenMp::Single, &[], &[], |this, _| {
            let storage = this.heap(bytes);
            prepare(this, storage);
            vec![storage]
        })[0];
        self.scope(|this| body(this, storage));
        self.barrier();
        let primary = self.i32(0);
        self.enclose(OpenMp::Masked, &[primary], |this| this.free(storage));
    }
}
