//! Private copies of variables, for locality specifications and data-sharing clauses.

use crate::context::{Cleanup, Lowerer};
use crate::variable::Binding;
use crate::variable::descriptor::is_bare;
use ferrotran_abi::descriptor;
use ferrotran_ir::{self as ir, Build, OpenMp, Value};
use ferrotran_sema::program::{Indirection, Type, VariableId};

/// Where a copy lies.
#[derive(Clone, Copy)]
pub enum CopyStorage {
    /// In the procedure's frame, if it fits.
    Stack,
    /// It may outlive the procedure's call.
    Heap,
    /// From an OpenMP allocator.
    Allocator { handle: Value, align: u64 },
}

/// How a copy gets its first value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FirstValue {
    /// That of its type, if any.
    Default,
    Copied,
    /// From the original, by way of any defined assignments.
    Assigned,
}

impl Lowerer<'_, '_> {
    /// Binds a variable to new storage of its present shape until the scope ends, with its
    /// present value or association if `copies`.
    pub fn privatise(&mut self, id: VariableId, copies: bool) {
        self.privatise_in(
            id,
            if copies { FirstValue::Copied } else { FirstValue::Default },
            CopyStorage::Stack,
        );
    }

    /// The copy of an absent argument is absent.
    pub fn privatise_in(&mut self, id: VariableId, start: FirstValue, copy_storage: CopyStorage) {
        let object = &self.program.variables[id].object;
        let ty = object.ty;
        let present = self.is_present(id);
        let null = self.null();
        if let Some(mut original) = self.variable_descriptor(id) {
            let mut address = self.empty_descriptor(object);
            original.address = self.select(present, original.address, address);
            let data = self.data_of(&original);
            if !matches!(copy_storage, CopyStorage::Stack) {
                let rank = object.shape.rank().into();
                let bytes =
                    self.bytes(if is_bare(object) { 8 } else { descriptor::size(rank, true) });
                let empty = address;
                address = self.reserve_in(copy_storage, bytes, descriptor::ALIGN);
                self.copy_bytes(address, empty, bytes);
            }
            let address = self.declare(id, address);
            let descriptor = self.descriptor_at(address, object, original.size, 0);
            let address = self.select(present, address, null);
            self.bind(id, Binding::Indirect { address, size: original.size });
            if object.indirection == Indirection::Pointer {
                return self.point(&descriptor, (start != FirstValue::Default).then_some(data));
            }
            self.defer(Cleanup::Deallocate(descriptor));
            let allocated = self.exists(data);
            return self.when(allocated, |this| {
                let copy = this.allocate_like(&descriptor, data);
                this.start_copy(copy, data, start, ty);
            });
        }
        let data = self.whole_variable(id);
        let size = self.size_of_element(data, ty);
        let lower = self.lower_bounds(data);
        let extents = self.extents(data);
        let bytes = self.dense_bytes(size, &extents);
        let align = self.program.align_of(ty).max(1);
        let address = match (copy_storage, self.known(bytes)) {
            (CopyStorage::Stack, Some(bytes)) if extents.is_empty() => {
                self.alloca(bytes as u64, align)
            }
            _ => self.reserve_in(copy_storage, bytes, align),
        };
        let copy = self.laid_out(address, ty, size, &lower, &extents);
        self.choose(present, |this, present| {
            this.start_copy(copy, data, if present { start } else { FirstValue::Default }, ty);
            Vec::new()
        });
        self.defer_finalise(copy, ty);
        let address = self.select(present, address, null);
        let copy = self.laid_out(address, ty, size, &lower, &extents);
        let copy = self.declare(id, copy);
        self.bind(id, Binding::Direct(copy));
    }

    /// Storage that lasts to the end of the scope.
    pub fn reserve_in(
        &mut self,
        copy_storage: CopyStorage,
        bytes: Value,
        least_align: u64,
    ) -> Value {
        match copy_storage {
            CopyStorage::Stack => self.temporary(bytes),
            CopyStorage::Heap => {
                let address = self.heap(bytes);
                self.defer(Cleanup::Call("free".into(), address));
                address
            }
            CopyStorage::Allocator { handle, align } => {
                let operands =
                    [self.bytes(align.max(least_align)), self.at_least(bytes, 1), handle];
                let address = self.value(OpenMp::Allocate, &operands, ir::Type::Ptr);
                self.defer(Cleanup::Op(OpenMp::Free.into(), vec![address, handle]));
                address
            }
        }
    }

    pub fn start_copy(&mut self, copy: Value, original: Value, start: FirstValue, ty: Type) {
        match start {
            FirstValue::Copied => {
                let value = self.read(original, ty);
                self.initialise_with(copy, value, ty);
            }
            FirstValue::Assigned => self.scope(|this| this.assign_first_value(copy, original, ty)),
            FirstValue::Default => self.initialise(copy, ty),
        }
    }
}
