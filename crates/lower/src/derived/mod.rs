//! Default values, and the copy, assign and destroy routines of types that own memory.

mod finalise;
pub(crate) mod polymorphic;
mod replace;

use crate::context::Lowerer;
use crate::derived::polymorphic::RecordEntry;
use ferrotran_ir::{self as ir, Build, Loop, Predicate, Routines, Symbol, Value};
use ferrotran_sema::program::{DerivedId, Indirection, Type};

impl<'p> Lowerer<'_, 'p> {
    /// Runs `body` on the address of each element of a variable.
    pub fn each_address(&mut self, data: Value, body: impl FnOnce(&mut Self, Value)) {
        let extents = self.extents(data);
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            let element = this.element_variable(data, Type::Assumed, subscripts);
            let address = this.address_of(element);
            body(this, address);
        });
    }

    /// Runs `body` on the addresses of corresponding elements. `from` may be a scalar.
    pub fn each_pair(
        &mut self,
        to: Value,
        from: Value,
        body: impl FnOnce(&mut Self, Value, Value),
    ) {
        let extents = self.extents(to);
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            let [to, from] = [to, from].map(|data| {
                let element = this.element_variable(data, Type::Assumed, subscripts);
                this.address_of(element)
            });
            body(this, to, from);
        });
    }

    /// `initialise_with` for polymorphic data of one dynamic type.
    pub fn copy_polymorphic(&mut self, target: Value, source: Value) {
        self.with_entry(target, RecordEntry::Copy, |this, routine| match routine {
            Some(routine) => this.each_pair(target, source, |this, to, from| {
                this.call_address(routine, &[to, from])
            }),
            None => this.move_elements(target, source),
        });
    }

    /// Gives storage that holds nothing its type's default value, if there is one.
    pub fn initialise(&mut self, data: Value, ty: Type) {
        if ty.is_polymorphic() {
            let size = self.element_size(data);
            return self.with_entry(data, RecordEntry::Initial, |this, model| {
                if let Some(model) = model {
                    this.each_address(data, |this, address| this.copy_bytes(address, model, size));
                }
            });
        }
        let Type::Derived(id) = ty else { return };
        let derived = &self.program.derived_types[id];
        let Some(image) = &derived.initial else { return };
        let size = self.bytes(derived.size);
        let model = (!image.is_zero()).then(|| self.static_image(image.clone(), derived.align));
        self.each_address(data, |this, address| match model {
            Some(model) => {
                let copy = ir::Transfer { align: derived.align, ..Default::default() };
                this.op(ir::Low::Copy(copy), &[address, model, size], &[]);
            }
            None => this.fill(address, 0, size),
        });
    }

    /// Frees what the elements own, and calls no FINAL procedure.
    pub fn destroy(&mut self, data: Value, ty: Type) {
        if ty.is_polymorphic() {
            self.with_entry(data, RecordEntry::Destroy, |this, routine| {
                if let Some(routine) = routine {
                    this.each_address(data, |this, address| this.call_address(routine, &[address]));
                }
            });
        } else if let Type::Derived(id) = ty
            && self.owns_memory(ty)
        {
            let routine = self.destroy_routine(id);
            self.each_address(data, |this, address| this.call(routine, &[address]));
        }
    }

    pub fn routines(&mut self, id: DerivedId) -> Routines {
        let copy = self.copy_routine(id);
        let destroy = self.destroy_routine(id);
        if let Some(assign) = self.assign_in_place_routine(id) {
            return Routines { copy, assign, destroy };
        }
        let derived = &self.program.derived_types[id];
        let assign = self.helper(
            format!("{}.assign", derived.link_name),
            &[ir::Type::Ptr; 2],
            |this, objects| {
                let to = objects[0];
                let from = objects[1];
                let distinct = this.compare(Predicate::NotEqual, to, from);
                this.when(distinct, |this| {
                    this.scope(|this| {
                        // The old value may own the new one, so it goes last.
                        let size = this.bytes(derived.size);
                        let new = this.temporary(size);
                        this.call(copy.clone(), &[new, from]);
                        this.call(destroy.clone(), &[to]);
                        this.copy_bytes(to, new, size);
                    });
                });
                None
            },
        );
        Routines { copy, assign, destroy }
    }

    pub fn owning_components(&self, id: DerivedId) -> Vec<(u32, Type)> {
        let components = self.program.derived_types[id].components.iter().zip(0..);
        let owning = components.filter(|(component, _)| match component.object.indirection {
            Indirection::Allocatable => true,
            Indirection::Direct => self.owns_memory(component.object.ty),
            Indirection::Pointer => false,
        });
        owning.map(|(component, index)| (index, component.object.ty)).collect()
    }

    pub fn destroy_routine(&mut self, id: DerivedId) -> Symbol {
        let name = format!("{}.destroy", self.program.derived_types[id].link_name);
        self.helper(name, &[ir::Type::Ptr], |this, object| {
            for (index, ty) in this.owning_components(id) {
                match this.component_descriptor(object[0], Type::Derived(id), index) {
                    Some(descriptor) => this.free_if_allocated(&descriptor, Lowerer::destroy),
                    None => {
                        let data = this.select_component(object[0], Type::Derived(id), index);
                        this.destroy(data, ty);
                    }
                }
            }
            None
        })
    }

    pub fn copy_routine(&mut self, id: DerivedId) -> Symbol {
        let derived = &self.program.derived_types[id];
        self.helper(format!("{}.copy", derived.link_name), &[ir::Type::Ptr; 2], |this, objects| {
            let to = objects[0];
            let from = objects[1];
            let size = this.bytes(derived.size);
            this.copy_bytes(to, from, size);
            for (index, ty) in this.owning_components(id) {
                let source = this.select_component(from, Type::Derived(id), index);
                match this.component_descriptor(to, Type::Derived(id), index) {
                    Some(descriptor) => {
                        let allocated = this.exists(source);
                        this.when(allocated, |this| {
                            let copy = this.allocate_like(&descriptor, source);
                            if descriptor.object.memory.is_on_device() {
                                return this.copy_across(copy, source, ty);
                            }
                            let value = this.read(source, ty);
                            this.initialise_with(copy, value, ty);
                        });
                    }
                    None => {
                        let target = this.select_component(to, Type::Derived(id), index);
                        this.initialise_with(target, source, ty);
                    }
                }
            }
            None
        })
    }
}
