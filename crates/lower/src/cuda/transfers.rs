//! Copies that the host makes to, from and within a device's memory.

use crate::context::{Cleanup, Lowerer};
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::cuda::CudaRoutine;
use ferrotran_ir::{self as ir, Build, Predicate, Value};
use ferrotran_sema::program::{Expr, Memory, Type};

impl<'p> Lowerer<'_, 'p> {
    /// `from` is data in any memory, or a value; it has the shape of `to`, or is a scalar.
    pub fn copy_across(&mut self, to: Value, from: Value, ty: Type) {
        self.scope(|this| {
            let from = match this.ty(from) {
                ir::Type::Ptr | ir::Type::View(_) => from,
                _ => this.copy_of(from, ty),
            };
            let descriptors = [to, from].map(|data| this.describe(data, ty));
            this.cuda_call(CudaRoutine::Assign, &descriptors);
        });
    }

    /// Gives the elements their type's default value, if it has one.
    pub fn initialise_on_device(&mut self, data: Value, ty: Type) {
        let Some(derived) = ty.derived().map(|id| &self.program.derived_types[id]) else { return };
        if let Some(image) = &derived.initial {
            let model = self.static_image(image.clone(), derived.align);
            self.copy_across(data, model, ty);
        }
    }

    /// The value of data on a device, from a copy that lasts to the end of the scope.
    pub fn fetch(&mut self, expr: &Expr) -> Value {
        let data = self.variable(expr);
        let size = self.size_of_element(data, expr.ty);
        let extents = self.extents(data);
        let copy = self.temporary_array(expr.ty, size, &extents);
        self.copy_across(copy, data, expr.ty);
        self.read(copy, expr.ty)
    }

    pub fn send_value(&mut self, target: &Expr, value: &Expr) {
        let source = match self.program.is_on_device(value) {
            true => self.variable(value),
            false => self.in_memory(value),
        };
        if self.may_reallocate(target, value)
            && let Some(descriptor) = self.descriptor_of(target)
        {
            let lower = self.visible_lower_bounds(value, source);
            return self.send_reallocating(&descriptor, source, &lower);
        }
        let storage = self.variable(target);
        self.copy_across(storage, source, target.ty);
    }

    /// The old storage goes last, as the source may lie in it.
    fn send_reallocating(
        &mut self,
        descriptor: &DescriptorRef<'p>,
        source: Value,
        lower: &[Value],
    ) {
        let ty = descriptor.object.ty;
        let old = self.data_of(descriptor);
        let was_allocated = self.exists(old);
        let extents = self.extents(source);
        let mut fits = was_allocated;
        for (&new, old) in extents.iter().zip(self.extents(old)) {
            let is_same = self.compare(Predicate::Equal, new, old);
            fits = self.and(fits, is_same);
        }
        let is_stale = self.not(fits);
        self.when(is_stale, |this| {
            let size = this.size_of_element(source, ty);
            this.allocate(descriptor, size, lower, &extents);
        });
        let storage = self.data_of(descriptor);
        self.copy_across(storage, source, ty);
        let is_replaced = self.and(is_stale, was_allocated);
        self.when(is_replaced, |this| this.dispose(descriptor, old));
    }

    /// As `pack_argument`, with the copy on the device.
    pub fn pack_on_device(&mut self, data: Value, copy_out: bool) -> Value {
        let is_dense = self.is_dense(data);
        if self.known(is_dense) == Some(1) {
            return data;
        }
        let has_gaps = self.not(is_dense);
        let exists = self.exists(data);
        let packed = self.and(has_gaps, exists);
        let address = self.choose_one(packed, |this, packed| {
            if !packed {
                return this.base(data);
            }
            let size = this.element_size(data);
            let count = this.element_count(data);
            let bytes = this.mul(size, count);
            let address = this.try_cuda_memory(Memory::Device, bytes, "a copy of an argument");
            this.require_heap(address, bytes);
            let copy = this.packed_view(address, data);
            this.copy_across(copy, data, Type::Assumed);
            address
        });
        let copy = self.packed_view(address, data);
        self.defer(Cleanup::UnpackOnDevice { packed, copy, original: copy_out.then_some(data) });
        copy
    }

    pub fn unpack_on_device(&mut self, packed: Value, copy: Value, original: Option<Value>) {
        self.when(packed, |this| {
            if let Some(original) = original {
                this.copy_across(original, copy, Type::Assumed);
            }
            let address = this.base(copy);
            this.free_cuda_memory(address);
        });
    }
}
