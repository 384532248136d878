//! OpenMP's copies get their values as if by assignment: the type's own, if it has one bound to it,
//! and otherwise intrinsic assignment, which calls those of the components.

use crate::context::Lowerer;
use crate::derived::polymorphic::RecordEntry;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_ir::{Build, Predicate, Value};
use ferrotran_sema::program::{ProcedureId, Type};

impl<'p> Lowerer<'_, 'p> {
    /// The binding, with its position, that can assign data of this type and rank.
    fn own_assignment(&self, data: Value, ty: Type) -> Option<(u32, ProcedureId)> {
        let derived = &self.program.derived_types[ty.derived()?];
        let slot = derived.assignment?;
        let procedure = derived.bindings[slot as usize].procedure;
        let has_rank = self.rank(data) == 0 || self.program.procedures[procedure].elemental;
        (has_rank && self.capabilities().copies_by_defined_assignment).then_some((slot, procedure))
    }

    /// Gives a first value to a copy that holds nothing.
    pub fn assign_first_value(&mut self, copy: Value, original: Value, ty: Type) {
        let by_parts = |this: &mut Self, assigner: Option<Value>| match assigner {
            Some(assigner) => {
                this.initialise(copy, ty);
                this.each_pair(copy, original, |this, to, from| {
                    this.call_address(assigner, &[to, from])
                });
            }
            None => {
                let value = this.read(original, ty);
                this.initialise_with(copy, value, ty);
            }
        };
        // The default value of a parameterised type lacks the components that depend on lengths.
        let is_plain =
            !self.capabilities().copies_by_defined_assignment || self.program.is_constructed(ty);
        match (self.own_assignment(copy, ty), ty) {
            (Some((slot, procedure)), _) if !is_plain => {
                self.initialise(copy, ty);
                self.call_assignment(procedure, slot, [copy, original], ty);
            }
            (Some((slot, procedure)), _) => {
                by_parts(self, None);
                self.call_assignment(procedure, slot, [copy, original], ty);
            }
            _ if !self.capabilities().copies_by_defined_assignment => by_parts(self, None),
            (None, Type::Derived(id)) if self.program.has_assigned_parts(ty) => {
                let routine = self.parts_assigner(id);
                let assigner = self.symbol(routine);
                by_parts(self, Some(assigner));
            }
            _ if ty.is_polymorphic() => {
                self.with_entry(original, RecordEntry::AssignParts, by_parts)
            }
            _ => by_parts(self, None),
        }
    }

    /// Assigns between instances of a variable, which do not overlap.
    pub(super) fn assign_instance(&mut self, target: Value, source: Value, ty: Type) {
        if let Some((slot, procedure)) = self.own_assignment(target, ty) {
            return self.call_assignment(procedure, slot, [target, source], ty);
        }
        let value = self.read(source, ty);
        if self.needs_replacing(ty) && self.capabilities().copies_by_defined_assignment {
            self.replace(target, value, ty, None);
        } else {
            self.overwrite(target, value, ty);
        }
    }

    /// The same for an allocatable, from a source that is allocated.
    pub(super) fn assign_allocatable_instance(
        &mut self,
        descriptor: &DescriptorRef<'p>,
        source: Value,
    ) {
        let ty = descriptor.object.ty;
        let Some((slot, procedure)) = self.own_assignment(source, ty) else {
            let value = self.read(source, ty);
            let lower = self.lower_bounds(source);
            return self.assign_reallocating(descriptor, value, lower);
        };
        let old = self.data_of(descriptor);
        let mut fits = self.exists(old);
        for (wanted, found) in self.extents(source).into_iter().zip(self.extents(old)) {
            let is_same = self.compare(Predicate::Equal, wanted, found);
            fits = self.and(fits, is_same);
        }
        let is_unfit = self.not(fits);
        self.when(is_unfit, |this| {
            this.deallocate_if_allocated(descriptor);
            let storage = this.allocate_like(descriptor, source);
            this.initialise(storage, ty);
        });
        let target = self.data_of(descriptor);
        self.call_assignment(procedure, slot, [target, source], ty);
    }
}
