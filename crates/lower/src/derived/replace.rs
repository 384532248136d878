//! Intrinsic assignment that does more than copy: it finalises the old value, changes a dynamic
//! type, or calls the defined assignments of components (F2018 10.2.1.3).

use crate::context::Lowerer;
use crate::derived::polymorphic::RecordEntry;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_ir::{self as ir, Build, Loop, Predicate, Symbol, Value};
use ferrotran_sema::program::{DerivedId, ProcedureId, Type};

impl<'p> Lowerer<'_, 'p> {
    /// Assignment of the type must run code of the user.
    pub fn needs_replacing(&self, ty: Type) -> bool {
        self.program.is_finalised(ty) || self.program.has_assigned_parts(ty)
    }

    /// The old value may own the new one, so that is copied first. `take_over` ends the copy.
    fn set_aside(&mut self, source: Value, ty: Type, extents: &[Value]) -> Value {
        let size = self.size_of_element(source, ty);
        let bytes = self.dense_bytes(size, extents);
        let address = self.temporary(bytes);
        let copy = self.laid_out(address, ty, size, &[], extents);
        self.initialise_with(copy, source, ty);
        copy
    }

    pub fn replace(&mut self, target: Value, source: Value, ty: Type, mask: Option<Value>) {
        let extents = self.extents(target);
        let is_raw = self.bool(false);
        let copy = self.set_aside(source, ty, &extents);
        if mask.is_none() && !matches!(self.ty(target), ir::Type::Value(_)) {
            self.finalise(target, ty);
            return self.take_over(target, copy, ty, is_raw);
        }
        let mask = mask.map(|mask| self.stored_value(mask, crate::stmt::masked::MASK));
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            let selected = this.is_selected(mask, subscripts);
            let from = this.element_variable(copy, ty, subscripts);
            this.choose(selected, |this, selected| {
                if selected {
                    let to = this.element_variable(target, ty, subscripts);
                    this.finalise(to, ty);
                    this.take_over(to, from, ty, is_raw);
                } else {
                    this.destroy(from, ty);
                }
                Vec::new()
            });
        });
    }

    /// `fits` says that the allocation has these extents and the source's element size.
    pub fn replace_allocation(
        &mut self,
        descriptor: &DescriptorRef<'p>,
        source: Value,
        (lower, extents): (&[Value], &[Value]),
        mut fits: Value,
    ) {
        let ty = descriptor.object.ty;
        let old = self.data_of(descriptor);
        let copy = self.set_aside(source, ty, extents);
        if ty.is_polymorphic() {
            fits = self.choose_one(fits, |this, may_fit| {
                if !may_fit {
                    return this.bool(false);
                }
                let records = [old, copy].map(|data| this.dynamic_type(data));
                let [old, new] = records.map(|record| this.identity_in(record));
                this.compare(Predicate::Equal, old, new)
            });
        }
        self.choose(fits, |this, fits| {
            if fits {
                this.finalise(old, ty);
            } else {
                this.deallocate_if_allocated(descriptor);
                let size = this.size_of_element(copy, ty);
                this.allocate(descriptor, size, lower, extents);
            }
            Vec::new()
        });
        let target = self.data_of(descriptor);
        let is_raw = self.not(fits);
        self.take_over(target, copy, ty, is_raw);
    }

    /// Gives the target the value that was set aside, and ends that copy. The target has been
    /// finalised or, if `is_raw` holds, is new storage.
    fn take_over(&mut self, target: Value, copy: Value, ty: Type, is_raw: Value) {
        let finish = |this: &mut Self, assigner: Option<Value>| {
            let Some(assigner) = assigner else {
                let [to, from] = [target, copy].map(|data| this.as_view(data, ty));
                return this.move_elements(to, from);
            };
            this.when(is_raw, |this| this.initialise(target, ty));
            this.each_pair(target, copy, |this, to, from| this.call_address(assigner, &[to, from]));
            this.destroy(copy, ty);
        };
        let Type::Derived(id) = ty else {
            return self.with_entry(copy, RecordEntry::AssignParts, finish);
        };
        let assigner = self.program.has_assigned_parts(ty).then(|| self.parts_assigner(id));
        let assigner = assigner.map(|routine| self.symbol(routine));
        finish(self, assigner);
    }

    /// Assigns component by component, to an object that has been finalised.
    pub fn parts_assigner(&mut self, id: DerivedId) -> Symbol {
        let name = format!("{}.assign_parts", self.program.derived_types[id].link_name);
        self.helper(name, &[ir::Type::Ptr; 2], |this, objects| {
            for index in 0..this.components(Type::Derived(id)).len() as u32 {
                this.scope(|this| {
                    this.assign_part(objects[0], objects[1], Type::Derived(id), index)
                });
            }
            None
        })
    }

    pub fn assign_part(&mut self, to: Value, from: Value, whole: Type, index: u32) {
        let program = self.program;
        let object = &self.component(whole, index).object;
        let ty = object.ty;
        let source = self.select_component(from, whole, index);
        let defined = whole.derived().and_then(|id| program.component_assignment(id, index));
        let assign = |this: &mut Self, target: Value| match defined {
            Some((slot, procedure)) => this.call_assignment(procedure, slot, [target, source], ty),
            None => {
                let value = this.read(source, ty);
                let extents = this.extents(target);
                let is_raw = this.bool(false);
                if !this.needs_replacing(ty) {
                    return this.assign_value(target, value, ty, None);
                }
                let copy = this.set_aside(value, ty, &extents);
                this.take_over(target, copy, ty, is_raw);
            }
        };
        match self.component_descriptor(to, whole, index) {
            Some(descriptor) if descriptor.is_pointer() => self.set_data(&descriptor, source),
            Some(descriptor) => {
                self.deallocate_if_allocated(&descriptor);
                let allocated = self.exists(source);
                self.when(allocated, |this| {
                    let target = this.allocate_like(&descriptor, source);
                    if object.memory.is_on_device() {
                        return this.copy_across(target, source, ty);
                    }
                    this.initialise(target, ty);
                    this.scope(|this| assign(this, target));
                });
            }
            None => {
                let target = self.select_component(to, whole, index);
                assign(self, target);
            }
        }
    }

    pub fn call_assignment(
        &mut self,
        procedure: ProcedureId,
        slot: u32,
        [target, source]: [Value; 2],
        ty: Type,
    ) {
        let program = self.program;
        let procedure = &self.program.procedures[procedure];
        let code = if ty.is_polymorphic() {
            let record = self.dynamic_type(target);
            self.bound_code(record, slot)
        } else {
            self.symbol(procedure.link_name.as_str())
        };
        let extents = self.extents(target);
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            this.scope(|this| {
                let mut arguments = Vec::new();
                for (data, dummy) in
                    [target, source].into_iter().zip(procedure.dummies.iter().flatten())
                {
                    let dummy = dummy.variable().map(|id| &program.variables[id]);
                    let element = this.element_variable(data, ty, subscripts);
                    arguments.extend(
                        this.pass_data(element, ty, dummy, false, procedure.convention).values,
                    );
                }
                this.call_address(code, &arguments);
            });
        });
    }
}
