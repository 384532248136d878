//! Storage from OpenMP's allocators.

use crate::context::Lowerer;
use crate::variable::private::CopyStorage;
use ferrotran_ir::{self as ir, Build, OpenMp, Unary, Value};
use ferrotran_sema::program::VariableId;
use ferrotran_sema::program::openmp::Allocation;
use rustc_hash::FxHashMap;

impl Lowerer<'_, '_> {
    /// The runtime takes 0 for the default allocator.
    fn allocator_of(&mut self, allocation: &Allocation) -> Value {
        self.scope(|this| this.index_or(allocation.allocator.as_ref(), 0))
    }

    pub fn storage_from(&mut self, allocation: &Allocation) -> CopyStorage {
        // A device has one kind of memory, which serves every allocator.
        if !self.capabilities().has_allocators && allocation.align <= 16 {
            return CopyStorage::Stack;
        }
        CopyStorage::Allocator { handle: self.allocator_of(allocation), align: allocation.align }
    }

    pub(super) fn storages(
        &mut self,
        allocations: &[Allocation],
    ) -> FxHashMap<VariableId, CopyStorage> {
        allocations
            .iter()
            .filter_map(|allocation| {
                Some((allocation.item.root_variable()?, self.storage_from(allocation)))
            })
            .collect()
    }

    /// After an ALLOCATE statement. Its objects stay on the C heap, so that any code can
    /// deallocate them, but move to where they are aligned as their allocators would align them.
    pub(super) fn align_allocations(&mut self, allocations: &[Allocation]) {
        for (position, allocation) in allocations.iter().enumerate() {
            let item = &allocation.item;
            if allocations[..position].iter().any(|earlier| earlier.item.is_same_as(item)) {
                continue;
            }
            let Some(descriptor) = self.descriptor_of(item) else { continue };
            let data = self.data_of(&descriptor);
            let align = self.alignment_of(allocation);
            let old = self.address_of(data);
            let mask = self.plus(align, -1);
            let bits = self.bitcast(old, ir::Type::I64);
            let excess = self.and(bits, mask);
            let is_misaligned = self.is_nonzero(excess);
            self.when(is_misaligned, |this| {
                let count = this.element_count(data);
                let size = this.size_of_element(data, item.ty);
                let bytes = this.mul(count, size);
                let room = this.or(bytes, mask);
                let room = this.plus(room, 1);
                let new = this.call_for("aligned_alloc", &[align, room], ir::Type::Ptr);
                this.require_heap(new, room);
                this.copy_bytes(new, old, bytes);
                this.free(old);
                this.set_base(&descriptor, new);
            });
        }
    }

    /// The runtime has no inquiry for an allocator's alignment, so this allocates one byte and takes
    /// the lowest bit that is set in its address.
    fn alignment_of(&mut self, allocation: &Allocation) -> Value {
        let align = self.bytes(allocation.align);
        let size = self.i64(1);
        let allocator = self.allocator_of(allocation);
        let sample = self.value(OpenMp::Allocate, &[align, size, allocator], ir::Type::Ptr);
        let bits = self.bitcast(sample, ir::Type::I64);
        self.perform(OpenMp::Free, &[sample, allocator]);
        let negated = self.unary(Unary::Negate, bits);
        self.and(bits, negated)
    }
}
