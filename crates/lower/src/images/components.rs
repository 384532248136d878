//! Structures whose components lie on another image, or are coarrays.

use super::remote::Remote;
use crate::context::Lowerer;
use crate::derived::polymorphic::RecordEntry;
use ferrotran_abi::images::{Access, ImageRoutine};
use ferrotran_ir::{self as ir, Build, Predicate, Value};
use ferrotran_sema::program::{Component, DerivedId, Expr, Indirection, Type};

impl Lowerer<'_, '_> {
    /// The elements are bare copies of another image's. This gives them copies of what those own.
    pub(super) fn bring_components(&mut self, elements: Value, ty: Type, image: Value) {
        let Type::Derived(id) = ty else { return };
        let is_polymorphic = |component: &Component| {
            component.object.indirection == Indirection::Allocatable
                && component.object.ty.is_polymorphic()
        };
        if self.program.has_component(ty, is_polymorphic) {
            return self.error("an object with a polymorphic allocatable component cannot go to another image whole");
        } else if !self.owns_memory(ty) {
            return;
        }
        self.unit.follows_components = true;
        let name = format!("{}.bring", self.program.derived_types[id].link_name);
        let routine = self.helper(name, &[ir::Type::Ptr, ir::Type::I64], |this, given| {
            for (index, _) in this.owning_components(id) {
                this.bring_component(given[0], ty, index, given[1]);
            }
            None
        });
        self.each_address(elements, |this, element| this.call(routine, &[element, image]));
    }

    fn bring_component(&mut self, structure: Value, whole: Type, index: u32, image: Value) {
        let ty = self.component(whole, index).object.ty;
        let data = self.select_component(structure, whole, index);
        let Some(descriptor) = self.component_descriptor(structure, whole, index) else {
            return self.bring_components(data, ty, image);
        };
        let is_allocated = self.exists(data);
        self.when(is_allocated, |this| {
            let size = this.size_of_element(data, ty);
            let count = this.element_count(data);
            let bytes = this.mul(size, count);
            let copy = this.heap(bytes);
            let theirs = Remote { image, access: Access::THEIR_ADDRESS, data };
            this.move_remote_bytes(ImageRoutine::Get, theirs, copy, bytes);
            this.set_base(&descriptor, copy);
            let brought = this.data_of(&descriptor);
            this.bring_components(brought, ty, image);
        });
    }

    /// Only the declared type of a coindexed object says what it owns. That of a component is all
    /// that is known of it here, as its dynamic type is an address on the other image.
    pub(super) fn check_copyable(&mut self, designator: &Expr, data: Value) {
        if !designator.ty.is_polymorphic() {
            return;
        } else if self.program.leaves_coarray(designator) {
            return self
                .error("a polymorphic component of a coindexed object cannot be used whole");
        }
        let declared = self.type_of(&Expr { ty: designator.ty.declared(), ..designator.clone() });
        let dynamic = self.dynamic_type(data);
        let [declared, dynamic] = [declared, dynamic].map(|record| self.identity_in(record));
        let is_extended = self.compare(Predicate::NotEqual, declared, dynamic);
        self.when(is_extended, |this| {
            this.with_entry(data, RecordEntry::Copy, |this, copier| {
                if copier.is_some() {
                    this.fatal(
                        "A coindexed object whose dynamic type has allocatable components cannot be \
                         used whole outside SELECT TYPE",
                    );
                }
            })
        });
    }

    /// Assignment leaves a coarray component where it is, as the other images know it there.
    pub fn assign_around_coarrays(&mut self, target: Value, value: Value, id: DerivedId) {
        let copy = self.copy_of(value, Type::Derived(id));
        self.call_own_final(target, id, Some(self.rank(target) as u8));
        self.assign_components_in_place(target, copy, id);
    }

    fn assign_components_in_place(&mut self, target: Value, source: Value, id: DerivedId) {
        let whole = Type::Derived(id);
        let name =
            format!("{}.assign_in_place_of_coarrays", self.program.derived_types[id].link_name);
        let routine = self.helper(name, &[ir::Type::Ptr; 2], |this, objects| {
            for (index, Component { object, .. }) in (0..).zip(this.components(whole)) {
                let [to, from] =
                    [0, 1].map(|side| this.select_component(objects[side], whole, index));
                this.scope(|this| match object.ty {
                    ty if object.corank > 0 => this.assign_coarray_component(to, from, ty),
                    Type::Derived(inner)
                        if object.indirection == Indirection::Direct
                            && this.program.has_coarray_parts(object.ty) =>
                    {
                        this.assign_components_in_place(to, from, inner)
                    }
                    _ => this.assign_part(objects[0], objects[1], whole, index),
                });
            }
            None
        });
        self.each_pair(target, source, |this, to, from| this.call(routine, &[to, from]));
    }

    fn assign_coarray_component(&mut self, to: Value, from: Value, ty: Type) {
        let [has_room, has_value] = [to, from].map(|data| self.exists(data));
        let differs = self.xor(has_room, has_value);
        let message = "A coarray component is allocated on only one side of this assignment";
        self.fail_when(differs, message, &[]);
        self.when(has_value, |this| {
            this.scope(|this| {
                let [room, wanted] = [to, from].map(|data| this.element_count(data));
                let differs = this.compare(Predicate::NotEqual, room, wanted);
                let message = "A coarray component of {} elements is assigned one of {}";
                this.fail_when(differs, message, &[room, wanted]);
                let value = this.read(from, ty);
                this.assign_value(to, value, ty, None);
            })
        });
    }
}
