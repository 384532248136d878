//! The heap: ALLOCATE, DEALLOCATE and what does the like implicitly.

use crate::context::types::{carrier, carries_size, is_string};
use crate::context::{Destination, Lowerer};
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::Routine;
use ferrotran_abi::images::ImageRoutine;
use ferrotran_ir::{self as ir, Binary, Build, Predicate, Value};
use ferrotran_sema::program::{Allocate, Expr, ExprKind, Indirection, Memory, Status, Type};

/// The values of STAT=, which are gfortran's.
const STAT_NOT_ALLOCATED: i32 = 1;
const STAT_ALLOCATED: i32 = 5014;
const STAT_NO_MEMORY: i32 = 5020;

impl<'p> Lowerer<'_, 'p> {
    /// Null if there is no room; never null for want of size, since null means unallocated.
    pub fn try_heap(&mut self, bytes: Value) -> Value {
        let bytes = self.at_least(bytes, 1);
        self.value(ir::Memory::Allocate(ir::Allocation::HEAP), &[bytes], ir::Type::Ptr)
    }

    /// As [`Self::try_heap`], in the memory that an allocatable or pointer is declared for.
    fn try_storage(&mut self, descriptor: &DescriptorRef, bytes: Value, name: &str) -> Value {
        match descriptor.object.memory {
            Memory::Host => self.try_heap(bytes),
            memory => self.try_cuda_memory(memory, bytes, name),
        }
    }

    /// Frees what [`Self::try_storage`] gave.
    fn free_storage(&mut self, descriptor: &DescriptorRef, data: Value) {
        let address = self.address_of(data);
        match descriptor.object.memory {
            _ if self.is_shared_coarray(descriptor.object) => {
                self.image_call(ImageRoutine::Free, &[address])
            }
            Memory::Host => self.free_allocation(address),
            _ => self.free_cuda_memory(address),
        }
    }

    pub fn heap(&mut self, bytes: Value) -> Value {
        let address = self.try_heap(bytes);
        self.require_heap(address, bytes);
        address
    }

    pub fn require_heap(&mut self, address: Value, bytes: Value) {
        self.require_heap_for(address, bytes, None);
    }

    pub fn require_heap_for(&mut self, address: Value, bytes: Value, name: Option<&str>) {
        let failed = self.is_zero(address);
        self.when(failed, |this| {
            let place = this.place();
            let name = name.map(|name| this.static_text(name)[0]).unwrap_or_else(|| this.null());
            this.runtime(Routine::AllocationFailed, &[place, bytes, name]);
        });
    }

    pub fn free(&mut self, address: Value) {
        self.op(ir::Memory::Free(ir::Allocation::HEAP), &[address], &[]);
    }

    /// Allocates storage that holds nothing yet, and gives it.
    pub fn allocate(
        &mut self,
        descriptor: &DescriptorRef,
        size: Value,
        lower: &[Value],
        extents: &[Value],
    ) -> Value {
        let bytes = self.dense_bytes(size, extents);
        let address = self.try_storage(descriptor, bytes, "an allocatable");
        self.require_heap(address, bytes);
        let data = self.laid_out(address, descriptor.object.ty, size, lower, extents);
        self.set_data(descriptor, data);
        self.map_resident(descriptor, data);
        data
    }

    /// With the bounds and length of a variable.
    pub fn allocate_like(&mut self, descriptor: &DescriptorRef, model: Value) -> Value {
        let lower = self.lower_bounds(model);
        let extents = self.extents(model);
        let size = self.size_of_element(model, descriptor.object.ty);
        self.allocate(descriptor, size, &lower, &extents)
    }

    /// Frees data that was allocated for a descriptor, with what it owns.
    pub fn dispose(&mut self, descriptor: &DescriptorRef, data: Value) {
        // The host cannot see what data on a device owns.
        if !descriptor.object.memory.is_on_device() {
            self.finalise(data, descriptor.object.ty);
        }
        self.free_storage(descriptor, data);
    }

    pub fn deallocate_if_allocated(&mut self, descriptor: &DescriptorRef) {
        self.free_if_allocated(descriptor, Self::finalise);
    }

    /// `end` is what happens to the elements first.
    pub fn free_if_allocated(
        &mut self,
        descriptor: &DescriptorRef,
        end: fn(&mut Self, Value, Type),
    ) {
        let data = self.data_of(descriptor);
        let allocated = self.exists(data);
        self.when(allocated, |this| {
            this.retire_coarray(descriptor.object, data, None);
            this.unmap_resident(descriptor, data);
            if !descriptor.object.memory.is_on_device() {
                end(this, data, descriptor.object.ty);
            }
            this.free_storage(descriptor, data);
            this.nullify(descriptor);
            this.update_resident_descriptor(descriptor);
        });
    }

    /// Runs a statement that has STAT= and ERRMSG=; `body` is given where a failure goes.
    fn with_status(&mut self, status: &Status, body: impl FnOnce(&mut Self, Destination)) {
        let done = self.new_destination(&[]);
        self.scope(|this| body(this, done));
        self.set_status(status, 0);
        self.enter(done.block);
    }

    fn set_status(&mut self, status: &Status, code: i32) {
        if let Some(variable) = &status.code {
            self.scope(|this| {
                let address = this.variable(variable);
                let code = this.int(carrier(variable.ty), code.into());
                this.store(address, code);
            });
        }
    }

    /// `fatal` is the message with which the program ends if there is no STAT=.
    fn fail_if(
        &mut self,
        failed: Value,
        status: &Status,
        done: Destination,
        code: i32,
        fatal: &str,
    ) {
        let message = match code {
            STAT_NOT_ALLOCATED => "Attempt to deallocate an unallocated object",
            STAT_ALLOCATED => "Attempt to allocate an allocated object",
            _ => "Insufficient virtual memory",
        };
        self.when(failed, |this| {
            if status.code.is_none() {
                return this.fatal(fatal);
            }
            this.set_status(status, code);
            if let Some(variable) = &status.message {
                this.scope(|this| {
                    let [address, length] = this.static_text(message);
                    let text = this.view(address, length, &[]);
                    this.assign_message(variable, text);
                });
            }
            this.go_to(done, &[]);
        });
    }

    pub fn allocate_statement(&mut self, statement: &Allocate) {
        self.with_status(&statement.status, |this, done| {
            let length = statement.length.as_ref().map(|length| this.index_value(length));
            let model = statement.model.as_ref().map(|model| {
                let value = if this.is_out_of_reach(model) {
                    this.variable(model)
                } else if statement.copies_model || model.rank > 0 || carries_size(model.ty) {
                    this.evaluate(model)
                } else {
                    this.null()
                };
                (model, this.addressable_string(value, model.ty))
            });
            for (object, bounds) in &statement.objects {
                let Some(descriptor) = this.descriptor_of(object) else { continue };
                let (bounds, cobounds) =
                    bounds.split_at(bounds.len() - usize::from(descriptor.object.corank));
                let cobounds: Vec<Value> = cobounds
                    .iter()
                    .flat_map(|(lower, upper)| [lower, upper])
                    .map(|cobound| this.index_value(cobound))
                    .collect();
                let mut lower = Vec::new();
                let mut extents = Vec::new();
                for (first, last) in bounds {
                    let first = this.index_value(first);
                    let last = this.index_value(last);
                    lower.push(first);
                    extents.push(this.extent_between(first, last));
                }
                if bounds.is_empty()
                    && let Some((expr, value)) = model
                {
                    lower = this.visible_lower_bounds(expr, value);
                    extents = this.extents(value);
                }
                let value = model.map(|(expr, value)| this.retyped(value, expr.ty, object.ty));
                let size = descriptor.size.unwrap_or_else(|| match value {
                    Some(value) => this.element_size(value),
                    None => this.stated_size(object.ty, statement.ty, length),
                });
                let address = this.checked_heap(
                    object,
                    &descriptor,
                    &[&extents[..], &[size]].concat(),
                    &statement.status,
                    done,
                );
                let data = this.laid_out(address, object.ty, size, &lower, &extents);
                let crosses = this.is_out_of_reach(object)
                    || model.is_some_and(|(expr, _)| this.is_out_of_reach(expr));
                match value.filter(|_| statement.copies_model) {
                    Some(value) if crosses => this.copy_across(data, value, object.ty),
                    None if this.is_out_of_reach(object) => {
                        this.initialise_on_device(data, object.ty)
                    }
                    Some(value) => this.initialise_with(data, value, object.ty),
                    None => this.initialise(data, object.ty),
                }
                this.set_data(&descriptor, data);
                for (cobound, position) in cobounds.into_iter().zip(0..) {
                    let address = this.cobound_address(&descriptor, position);
                    this.store(address, cobound);
                }
                this.map_resident(&descriptor, data);
            }
            let mut objects =
                statement.objects.iter().filter_map(|(object, _)| this.object_of(object));
            if objects.any(|object| this.is_shared_coarray(object)) {
                this.end_coarray_allocation(&statement.status, done);
            }
        });
    }

    /// The size of an element that is allocated with this type-spec, or with none.
    fn stated_size(
        &mut self,
        declared: Type,
        stated: Option<Type>,
        length: Option<Value>,
    ) -> Value {
        let ty = stated.unwrap_or(declared.declared());
        let mut size = self.size_of(ty);
        if is_string(ty) {
            let length =
                length.map(|length| self.at_least(length, 0)).unwrap_or_else(|| self.i64(0));
            size = self.mul(length, size);
        }
        if declared.is_polymorphic() { self.size_as(size, ty) } else { size }
    }

    /// Storage for the product of `factors` bytes, for an object that must not be allocated yet.
    fn checked_heap(
        &mut self,
        object: &Expr,
        descriptor: &DescriptorRef<'p>,
        factors: &[Value],
        status: &Status,
        done: Destination,
    ) -> Value {
        if descriptor.object.indirection == Indirection::Allocatable {
            let data = self.data_of(descriptor);
            let allocated = self.exists(data);
            let message = format!(
                "Attempting to allocate already allocated variable '{}'",
                self.name_of(object)
            );
            self.fail_if(allocated, status, done, STAT_ALLOCATED, &message);
        }
        // A product that overflows becomes a request that cannot be met.
        let mut bytes = self.i64(1);
        let mut estimate = self.number(ir::Type::F64, 1.0);
        for &factor in factors {
            let approximate = self.convert(factor, ir::Type::F64);
            bytes = self.binary(Binary::WrappingMul, bytes, factor);
            estimate = self.mul(estimate, approximate);
        }
        let fits = self.compare_with(Predicate::Less, estimate, i64::MAX / 2);
        let too_many = self.i64(i64::MAX);
        let bytes = self.select(fits, bytes, too_many);
        if self.is_shared_coarray(descriptor.object) {
            return self.allocate_coarray(descriptor, bytes, status, done);
        }
        let name = self.name_of(object);
        if status.code.is_none() {
            let address = self.try_storage(descriptor, bytes, &name);
            self.require_heap_for(address, bytes, Some(&name));
            return address;
        }
        let address = self.choose_one(fits, |this, fits| {
            if fits { this.try_storage(descriptor, bytes, &name) } else { this.null() }
        });
        let failed = self.is_zero(address);
        self.fail_if(failed, status, done, STAT_NO_MEMORY, "Allocation would exceed memory limit");
        address
    }

    pub fn deallocate_statement(&mut self, objects: &[Expr], status: &Status) {
        self.with_status(status, |this, done| {
            for object in objects {
                let Some(descriptor) = this.descriptor_of(object) else { continue };
                let data = this.data_of(&descriptor);
                let allocated = this.exists(data);
                let missing = this.not(allocated);
                let message =
                    format!("Attempt to DEALLOCATE unallocated '{}'", this.name_of(object));
                this.fail_if(missing, status, done, STAT_NOT_ALLOCATED, &message);
                this.retire_coarray(descriptor.object, data, Some((status, done)));
                // The pointer may lie within its own target.
                this.nullify(&descriptor);
                this.unmap_resident(&descriptor, data);
                this.update_resident_descriptor(&descriptor);
                this.dispose(&descriptor, data);
            }
        });
    }

    /// A designator without its subscripts, for messages.
    pub fn name_of(&self, expr: &Expr) -> String {
        match (&expr.kind, expr.base()) {
            (ExprKind::Variable(id), _) => self.program.variables[*id].name.clone(),
            (ExprKind::Component { base, index }, _) => {
                format!("{}%{}", self.name_of(base), self.component(base.ty, *index).name)
            }
            (_, parent) => parent.map(|parent| self.name_of(parent)).unwrap_or_default(),
        }
    }
}
