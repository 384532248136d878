//! Tasks, loops of tasks, and dependences.

use super::data::Environment;
use super::space::Space;
use crate::call::convention::passing;
use crate::context::types::register;
use crate::context::{Cleanup, Lowerer};
use crate::variable::Binding;
use crate::variable::private::{CopyStorage, FirstValue};
use ferrotran_ir::{self as ir, Binary, Build, Loop, OpenMp, Value};
use ferrotran_sema::program::openmp::{
    Construct, Data, Dependence, DependenceKind, Role, Task, TaskSize,
};
use ferrotran_sema::program::{Expr, Indirection, VariableId};

/// The runtime's list of dependences starts with 0, their number, and the numbers of those of
/// these kinds. Their addresses follow in the same order, then those of dependence objects.
const COUNTED_KINDS: [DependenceKind; 3] =
    [DependenceKind::Out, DependenceKind::Mutex, DependenceKind::In];
const LIST_HEADER: u64 = 40;

/// How a task is started.
#[derive(Clone, Copy)]
struct Start {
    attributes: ir::Task,
    deferrable: Value,
    is_final: Value,
    priority: Value,
    dependences: Value,
}

fn depends_on_everything(dependences: &[Dependence]) -> bool {
    dependences.iter().any(|dependence| dependence.kind == DependenceKind::AllMemory)
}

impl<'p> Lowerer<'_, 'p> {
    fn task_start(&mut self, task: &Task) -> Start {
        Start {
            attributes: ir::Task { untied: task.untied, mergeable: task.mergeable },
            deferrable: self.condition_or(task.condition.as_ref(), true),
            is_final: self.condition_or(task.is_final.as_ref(), false),
            priority: self.count_or_zero(task.priority.as_ref()),
            dependences: self.null(),
        }
    }

    pub(super) fn task(
        &mut self,
        construct: &'p Construct,
        task: &Task,
        dependences: &[Dependence],
        event: Option<VariableId>,
    ) {
        self.scope(|this| {
            let mut start = this.task_start(task);
            if depends_on_everything(dependences) {
                // It follows all its siblings so far, and ends before another is made.
                this.perform(OpenMp::Taskwait, &[]);
                start.deferrable = this.bool(false);
            } else if !dependences.is_empty() {
                start.dependences = this.dependence_list(dependences);
            }
            this.spawn(start, &construct.data, event, |this, _| {
                this.closed_statements(&construct.body)
            });
        });
    }

    /// Firstprivate copies are made now. A scalar travels by value; anything else goes on the
    /// heap, and the task frees it.
    fn spawn(
        &mut self,
        start: Start,
        data: &'p Data,
        event: Option<VariableId>,
        body: impl FnOnce(&mut Self, &Environment),
    ) {
        let environment = self.environment(data);
        let storages = self.storages(&data.allocations);
        let event_address = event.map(|id| self.whole_variable(id)).unwrap_or_else(|| self.null());
        let mut scalars = Vec::new();
        self.scope(|this| {
            let owned: Vec<Cleanup> = this.deferred_by(|this| {
                for &id in data.first.iter().filter(|&&id| Some(id) != event) {
                    let variable = &this.program.variables[id];
                    let object = &variable.object;
                    let copy_storage = storages.get(&id).copied();
                    let is_plain = object.shape.rank() == 0
                        && object.indirection == Indirection::Direct
                        && !passing(variable).optional;
                    match register(object.ty).filter(|_| is_plain && copy_storage.is_none()) {
                        Some(ty) => {
                            let address = this.whole_variable(id);
                            scalars.push((id, this.load(address, ty)));
                        }
                        None => this.privatise_in(
                            id,
                            FirstValue::Assigned,
                            copy_storage.unwrap_or(CopyStorage::Heap),
                        ),
                    }
                }
            });
            let Start { attributes, deferrable, is_final, priority, dependences } = start;
            let operands = [deferrable, is_final, priority, dependences, event_address];
            this.enclose_with(
                OpenMp::Task(attributes),
                &operands,
                &[ir::Type::I64],
                |this, handle| {
                    owned.into_iter().for_each(|cleanup| this.defer(cleanup));
                    for (id, value) in scalars.into_iter().chain(event.map(|id| (id, handle[0]))) {
                        let address = this.spill(value);
                        let address = this.declare(id, address);
                        this.bind(id, Binding::Direct(address));
                    }
                    data.reductions.iter().for_each(|reduced| this.join_reduction(reduced));
                    for &id in &data.private {
                        this.privatise_in(
                            id,
                            FirstValue::Default,
                            storages.get(&id).copied().unwrap_or(CopyStorage::Stack),
                        );
                    }
                    this.cancellable_work(|this| body(this, &environment));
                    Vec::new()
                },
            );
        });
    }

    /// Each task is made as `task` would make it, so each has its own firstprivate copies.
    pub(super) fn taskloop(
        &mut self,
        data: &'p Data,
        space: &Space<'p>,
        task: &Task,
        size: &TaskSize,
        grouped: bool,
    ) {
        let start = self.task_start(task);
        let (tasks, least, spare) = self.task_sizes(space.total, size);
        let spawn_all = |this: &mut Self| {
            this.repeat(tasks, |this, number| {
                let [first, end] = [number, this.plus(number, 1)].map(|number| {
                    let even = this.mul(number, least);
                    let extra = this.min(number, spare);
                    let limit = this.add(even, extra);
                    this.min(limit, space.total)
                });
                this.spawn(start, data, None, |this, environment| {
                    this.run_chunk(space, environment, first, end);
                });
            });
        };
        let own: Vec<_> =
            data.reductions.iter().filter(|reduction| reduction.role != Role::Member).collect();
        if grouped { self.taskgroup(&own, spawn_all) } else { spawn_all(self) }
    }

    /// The number of tasks, the iterations of each, and how many of the first have one more.
    fn task_sizes(&mut self, total: Value, size: &TaskSize) -> (Value, Value, Value) {
        let mut positive = |count: &Expr| {
            let count = self.scope(|this| this.index_value(count));
            self.at_least(count, 1)
        };
        let tasks = match size {
            TaskSize::Iterations { count, strict: true } => {
                let each = positive(count);
                let covered = self.add(total, each);
                let covered = self.plus(covered, -1);
                return (self.div(covered, each), each, self.i64(0));
            }
            TaskSize::Iterations { count, .. } => {
                let each = positive(count);
                let tasks = self.div(total, each);
                self.at_least(tasks, 1)
            }
            TaskSize::Tasks(count) => positive(count),
            TaskSize::Default => {
                let threads = self.value(OpenMp::TeamSize, &[], ir::Type::I32);
                self.convert(threads, ir::Type::I64)
            }
        };
        let [least, spare] = [Binary::Div, Binary::Rem].map(|op| self.binary(op, total, tasks));
        (self.min(tasks, total), least, spare)
    }

    pub(super) fn taskwait(&mut self, dependences: &[Dependence]) {
        self.scope(|this| {
            if dependences.is_empty() || depends_on_everything(dependences) {
                return this.perform(OpenMp::Taskwait, &[]);
            }
            let list = this.dependence_list(dependences);
            let any = this.is_nonzero(list);
            this.when(any, |this| this.perform(OpenMp::Taskwait, &[list]));
        });
    }

    fn item_address(&mut self, item: &Expr) -> Value {
        let data = self.scope(|this| this.variable(item));
        self.address_of(data)
    }

    /// The runtime's list of dependences, in a temporary; null if the iterators leave none.
    pub fn dependence_list(&mut self, dependences: &[Dependence]) -> Value {
        let mut counts = [self.i64(0); 3];
        let mut total = self.i64(0);
        let mut parts = Vec::new();
        for dependence in dependences {
            let ranges: Vec<_> =
                dependence.iterators.iter().map(|iterator| self.loop_range(iterator)).collect();
            let mut factors: Vec<Value> =
                ranges.iter().map(|range| self.at_least(range.count, 0)).collect();
            factors.push(self.bytes(dependence.items.len() as u64));
            let count = self.product(&factors);
            if let Some(position) = COUNTED_KINDS.iter().position(|&kind| kind == dependence.kind) {
                counts[position] = self.add(counts[position], count);
            }
            total = self.add(total, count);
            parts.push((dependence, ranges));
        }
        parts.sort_by_key(|(dependence, _)| dependence.kind);
        let bytes = self.times(total, 8);
        let bytes = self.plus(bytes, LIST_HEADER as i64);
        let list = self.temporary(bytes);
        for (word, position) in [self.i64(0), total].into_iter().chain(counts).zip(0..) {
            self.store_at(list, 8 * position, word);
        }
        let mut next = self.offset_by(list, LIST_HEADER);
        for (dependence, ranges) in parts {
            next = self.nest(Loop::default(), &ranges, &[next], |this, indices, next| {
                this.scope(|this| {
                    for (iterator, &index) in dependence.iterators.iter().zip(indices) {
                        this.bind_private_index(iterator.variable, index);
                    }
                    for (item, position) in dependence.items.iter().zip(0..) {
                        let address = this.item_address(item);
                        this.store_at(next[0], 8 * position, address);
                    }
                });
                vec![this.offset_by(next[0], 8 * dependence.items.len() as u64)]
            })[0];
        }
        let any = self.is_nonzero(total);
        let nothing = self.null();
        self.select(any, list, nothing)
    }

    /// A dependence object is the item's address, then the runtime's number for the kind.
    pub(super) fn set_dependence(
        &mut self,
        object: &Expr,
        kind: Option<DependenceKind>,
        item: Option<&Expr>,
    ) {
        let object = self.variable(object);
        if let Some(item) = item {
            let address = self.item_address(item);
            self.store(object, address);
        }
        let kind = self.i64(match kind {
            Some(DependenceKind::In) => 1,
            Some(DependenceKind::Mutex) => 4,
            Some(_) => 3,
            None => -1,
        });
        self.store_at(object, 8, kind);
    }
}
