//! A construct's copies of variables: making them, and handing their values on.

use super::reduction::Partial;
use crate::context::Lowerer;
use crate::variable::Binding;
use crate::variable::private::{CopyStorage, FirstValue};
use ferrotran_abi::descriptor;
use ferrotran_ir::{self as ir, Build, Lock, OpenMp, Predicate, Range, Value};
use ferrotran_sema::program::openmp::{Conditional, Data, Role};
use ferrotran_sema::program::{Indirection, Type, VariableId};

/// Who else has copies whose values go to the same originals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merging {
    Alone,
    Team,
    /// Other teams do, but there is no barrier to meet them at.
    League,
}

/// What is needed of the originals while the copies stand for them.
#[derive(Default)]
pub struct Environment {
    outgoing: Vec<(VariableId, Binding)>,
    linear: Vec<(VariableId, Range)>,
    /// Each with its original, and the address of this thread's stamp: 0, or one more than the last
    /// iteration that assigned the variable.
    conditional: Vec<(Conditional, Binding, Value)>,
}

impl<'p> Lowerer<'_, 'p> {
    /// Runs `body` with the construct's copies, then merges them.
    pub(super) fn with_data(
        &mut self,
        data: &'p Data,
        merging: Merging,
        body: impl FnOnce(&mut Self, &Environment),
    ) {
        self.scope(|this| {
            let environment = this.environment(data);
            let storages = this.storages(&data.allocations);
            let copy_storage = |id| storages.get(&id).copied().unwrap_or(CopyStorage::Stack);
            data.first
                .iter()
                .for_each(|&id| this.privatise_in(id, FirstValue::Assigned, copy_storage(id)));
            let reduced = data.reductions.iter().filter(|reduction| reduction.role != Role::Scan);
            let partials: Vec<Partial> = reduced
                .map(|reduction| this.start_partial(reduction, copy_storage(reduction.variable)))
                .collect();
            data.private
                .iter()
                .for_each(|&id| this.privatise_in(id, FirstValue::Default, copy_storage(id)));
            // Everyone must have read an original before anyone writes it.
            let is_read = |id| {
                data.first.contains(&id) || data.linear.iter().any(|&(linear, _)| linear == id)
            };
            let conditional = data.conditional.iter().map(|conditional| conditional.variable);
            let mut written = environment.outgoing.iter().map(|&(id, _)| id).chain(conditional);
            if merging == Merging::Team && written.any(is_read) {
                this.barrier();
            }
            let has_tasks = this.capabilities().has_tasks;
            let with_tasks = data
                .reductions
                .iter()
                .filter(|reduction| has_tasks && reduction.role == Role::ThreadsAndTasks);
            let with_tasks: Vec<_> = with_tasks.collect();
            if with_tasks.is_empty() {
                body(this, &environment);
            } else {
                this.taskgroup(&with_tasks, |this| body(this, &environment));
            }
            this.merge_partials(&partials, merging);
            this.merge_conditional(&environment, merging);
        });
    }

    /// Must be called before the copies are made, while the variables are the originals.
    pub(super) fn environment(&mut self, data: &Data) -> Environment {
        let mut environment = Environment::default();
        for id in data.last.iter().copied().chain(data.linear.iter().map(|&(id, _)| id)) {
            environment.outgoing.push((id, self.binding(id)));
        }
        for (id, step) in &data.linear {
            let original = self.whole_variable(*id);
            let step = self.scope(|this| this.evaluate(step));
            let start = self.read(original, self.program.variables[*id].object.ty);
            let step = self.convert(step, self.ty(start));
            environment.linear.push((*id, Range { start, step, count: self.i64(0) }));
        }
        for &conditional in &data.conditional {
            let zero = self.i64(0);
            let assigned = self.spill(zero);
            let stamp = self.spill(zero);
            self.bind(conditional.assigned, Binding::Direct(assigned));
            environment.conditional.push((conditional, self.binding(conditional.variable), stamp));
        }
        environment
    }

    pub(super) fn start_iteration(&mut self, environment: &Environment, number: Value) {
        for &(id, range) in &environment.linear {
            let copy = self.whole_variable(id);
            let value = self.index_at(range, number);
            self.store(copy, value);
        }
    }

    pub(super) fn end_iteration(&mut self, environment: &Environment, number: Value) {
        for &(conditional, _, stamp) in &environment.conditional {
            let flag = self.whole_variable(conditional.assigned);
            let zero = self.i64(0);
            let [assigned, old] = [flag, stamp].map(|address| self.load(address, ir::Type::I64));
            let assigned = self.is_nonzero(assigned);
            let new = self.plus(number, 1);
            let latest = self.select(assigned, new, old);
            self.store(stamp, latest);
            self.store(flag, zero);
        }
    }

    /// The copies go to the originals after the last of all the iterations.
    pub(super) fn end_chunk(&mut self, environment: &Environment, end: Value, total: Value) {
        let is_last = self.compare(Predicate::Equal, end, total);
        self.when(is_last, |this| {
            for &(id, original) in &environment.outgoing {
                let copy = this.binding(id);
                this.copy_variable(id, original, copy);
            }
        });
    }

    fn merge_conditional(&mut self, environment: &Environment, merging: Merging) {
        for &(Conditional { variable, .. }, original, stamp) in &environment.conditional {
            let zero = self.i64(0);
            let size = self.i64(8);
            let offer = |this: &mut Self, latest: Value| {
                let [ours, theirs] =
                    [stamp, latest].map(|address| this.load(address, ir::Type::I64));
                let is_later = this.compare(Predicate::Greater, ours, theirs);
                let copy = this.binding(variable);
                this.when(is_later, |this| {
                    this.store(latest, ours);
                    this.copy_variable(variable, original, copy);
                });
            };
            if merging == Merging::Alone {
                let latest = self.spill(zero);
                offer(self, latest);
                continue;
            }
            self.with_team_storage(
                size,
                |this, latest| this.store(latest, zero),
                |this, latest| this.exclusively(|this| offer(this, latest)),
            );
        }
    }

    /// Under a lock that no user's name can stand for.
    pub(super) fn exclusively(&mut self, body: impl FnOnce(&mut Self)) {
        self.enclose(OpenMp::Critical(Lock::Named(".openmp_merge".into())), &[], body);
    }

    /// Gives one instance of a variable the value, allocation or association of another.
    fn copy_variable(&mut self, id: VariableId, to: Binding, from: Binding) {
        let object = &self.program.variables[id].object;
        let ty = object.ty;
        let present = self.is_present(id);
        self.when(present, |this| {
            this.scope(|this| {
                this.bind(id, from);
                let data = this.whole_variable(id);
                this.bind(id, to);
                let Some(descriptor) = this.variable_descriptor(id) else {
                    let target = this.whole_variable(id);
                    return this.assign_instance(target, data, ty);
                };
                if object.indirection == Indirection::Pointer {
                    return this.set_data(&descriptor, data);
                }
                let allocated = this.exists(data);
                this.choose(allocated, |this, allocated| {
                    if allocated {
                        this.scope(|this| this.assign_allocatable_instance(&descriptor, data));
                    } else {
                        this.deallocate_if_allocated(&descriptor);
                    }
                    Vec::new()
                });
            });
        });
    }

    /// Assignment between storage that is known not to overlap.
    pub(super) fn overwrite(&mut self, target: Value, value: Value, ty: Type) {
        self.destroy(target, ty);
        self.initialise_with(target, value, ty);
    }

    fn storage_address(&mut self, id: VariableId) -> Value {
        let data = self.binding(id).storage();
        self.address_of(data)
    }

    /// The addresses go through memory, as a symbol would name each thread's own copy.
    pub(super) fn primary_addresses(&mut self, variables: &[VariableId]) -> Vec<Value> {
        let address = |&id: &VariableId| {
            let address = self.storage_address(id);
            let slot = self.spill(address);
            self.load(slot, ir::Type::Ptr)
        };
        variables.iter().map(address).collect()
    }

    pub(super) fn copy_in(&mut self, variables: &[VariableId], primaries: &[Value]) {
        for (&id, &primary) in variables.iter().zip(primaries) {
            let own = self.storage_address(id);
            let is_other = self.compare(Predicate::NotEqual, own, primary);
            self.when(is_other, |this| {
                let to = this.binding(id);
                let from = this.binding_at(id, primary, None);
                this.copy_variable(id, to, from);
            });
        }
        self.barrier_unless(variables.is_empty());
    }

    /// `body` runs on one thread, whose values of the `broadcast` variables the others then take.
    pub(super) fn single(&mut self, broadcast: &[VariableId], body: impl FnOnce(&mut Self)) {
        if broadcast.is_empty() {
            return self.enclose(OpenMp::Single, &[], body);
        }
        let size = descriptor::size(descriptor::MAX_RANK, true);
        let record = self.alloca(size * broadcast.len() as u64, descriptor::ALIGN);
        let sent = self.enclose_with(OpenMp::Single, &[], &[], |this, _| {
            body(this);
            for (&id, position) in broadcast.iter().zip(0..) {
                let slot = this.offset_by(record, position * size);
                match this.binding(id) {
                    Binding::Direct(data) if this.ty(data) != ir::Type::Ptr => {
                        let ty = this.program.variables[id].object.ty;
                        this.store_descriptor(slot, data, ty, descriptor::Attribute::Other);
                    }
                    _ => {
                        let address = this.storage_address(id);
                        this.store(slot, address);
                    }
                }
            }
            vec![record]
        })[0];
        let receives = self.compare(Predicate::NotEqual, sent, record);
        self.when(receives, |this| {
            for (&id, position) in broadcast.iter().zip(0..) {
                let slot = this.offset_by(sent, position * size);
                let to = this.binding(id);
                let from = match to {
                    Binding::Direct(data) if this.ty(data) != ir::Type::Ptr => Binding::Direct(
                        this.load_descriptor(slot, &this.program.variables[id].object),
                    ),
                    Binding::Indirect { size, .. } => {
                        Binding::Indirect { address: this.load(slot, ir::Type::Ptr), size }
                    }
                    _ => Binding::Direct(this.load(slot, ir::Type::Ptr)),
                };
                this.copy_variable(id, to, from);
            }
        });
    }
}
