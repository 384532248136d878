//! Dummy arguments: binding them to what was passed, and what INTENT(OUT) does on entry.

use crate::call::convention::{self, Actual, Mode};
use crate::context::Lowerer;
use crate::variable::Binding;
use ferrotran_abi::descriptor;
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::{
    Convention, Image, Indirection, Intent, Object, Run, Shape, Type, VariableId,
};

impl Lowerer<'_, '_> {
    /// Binds a dummy to what was passed for it.
    pub fn receive(&mut self, id: VariableId, actual: &Actual, convention: Convention) {
        let variable = &self.program.variables[id];
        let object = &variable.object;
        let binding = match convention::mode(self.program, variable, convention) {
            Mode::Descriptor
                if convention == Convention::C
                    && (object.contiguous || matches!(object.shape, Shape::Explicit(_))) =>
            {
                self.receive_packed(id, actual.values[0])
            }
            _ if matches!(object.shape, Shape::AssumedRank) => {
                Binding::Indirect { address: actual.values[0], size: None }
            }
            Mode::Address | Mode::AllocatableOrPointer => {
                self.binding_at(id, actual.values[0], actual.length)
            }
            Mode::Registers(pieces) => {
                let align = self
                    .program
                    .align_of(self.program.variables[id].object.ty)
                    .max(pieces[0].align());
                let mut address = self.alloca(pieces.iter().map(|piece| piece.size()).sum(), align);
                self.store_pieces(address, &actual.values);
                if let Some(present) = actual.present {
                    let present = self.is_nonzero(present);
                    let null = self.null();
                    address = self.select(present, address, null);
                }
                self.binding_at(id, address, actual.length)
            }
            Mode::Descriptor => {
                let address = self.descriptor_or_blank(id, actual.values[0]);
                if object.ty.is_polymorphic() && matches!(object.shape, Shape::Explicit(_)) {
                    let first = self.load_descriptor(
                        address,
                        &Object { shape: Shape::Scalar, ..object.clone() },
                    );
                    let base = self.base(first);
                    let size = self.element_size(first);
                    let binding = self.binding_at(id, base, Some(size));
                    return self.bind(id, binding);
                }
                let view = self.load_descriptor(address, object);
                self.assumed_shape(id, view)
            }
        };
        self.bind(id, binding);
    }

    fn descriptor_or_blank(&mut self, id: VariableId, address: Value) -> Value {
        if !convention::passing(&self.program.variables[id]).optional {
            return address;
        }
        let blank = self
            .static_image(Image(vec![Run::Zeros(descriptor::size(descriptor::MAX_RANK, true))]), 8);
        let absent = self.is_zero(address);
        self.select(absent, blank, address)
    }

    fn assumed_shape(&mut self, id: VariableId, mut view: Value) -> Binding {
        if let Shape::Assumed(lower) = &self.program.variables[id].object.shape {
            let lower: Vec<Value> =
                self.scope(|this| lower.iter().map(|bound| this.index_value(bound)).collect());
            view = self.rebound(view, &lower);
        }
        Binding::Direct(self.declare(id, view))
    }

    /// C may pass elements with gaps to a dummy that needs them adjacent (F2018 18.3.6).
    fn receive_packed(&mut self, id: VariableId, given: Value) -> Binding {
        let variable = &self.program.variables[id];
        let object = &variable.object;
        let address = self.descriptor_or_blank(id, given);
        let descriptor = self.descriptor_at(address, object, None, 0);
        let data = self.data_at_any_rank(&descriptor);
        // An assumed size has no gaps, and no number of elements.
        let count = self.element_count(data);
        let is_counted = self.compare_with(ir::Predicate::Greater, count, 0);
        let dimensions = self.dimensions(data);
        let base = self.base(data);
        let size = self.element_size(data);
        let null = self.null();
        let start = self.select(is_counted, base, null);
        let data = self.view(start, size, &dimensions);
        let packed =
            self.pack_argument(data, true, convention::passing(variable).intent != Intent::In);
        let start = self.base(packed);
        let extents = self.extents(packed);
        let start = self.select(is_counted, start, base);
        match object.shape {
            Shape::Explicit(_) => {
                let length = self.length_of(packed, object.ty);
                self.binding_at(id, start, Some(length))
            }
            Shape::AssumedRank => {
                let view = self.dense_view(start, size, &[], &extents);
                let described = self.describe(view, object.ty);
                let present = self.is_nonzero(given);
                self.narrow_descriptor(described, &descriptor);
                Binding::Indirect { address: self.select(present, described, null), size: None }
            }
            _ => {
                let view =
                    self.dense_view(start, size, &[], &extents[..object.shape.rank().into()]);
                self.assumed_shape(id, view)
            }
        }
    }

    /// What INTENT(OUT) does to a dummy as its procedure starts.
    pub fn enter_dummy(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        let object = &variable.object;
        let has_default = matches!(object.ty, Type::Derived(id) if self.program.derived_types[id].initial.is_some());
        let resets = match object.indirection {
            Indirection::Allocatable => true,
            Indirection::Direct => {
                !object.memory.is_on_device()
                    && (has_default || self.program.is_finalised(object.ty))
                    && !object.shape.is_assumed_size()
                    && !self.program.is_constructed(object.ty)
            }
            Indirection::Pointer => false,
        };
        if !resets || convention::passing(variable).intent != Intent::Out {
            return;
        }
        let present = self.is_present(id);
        self.when(present, |this| match this.variable_descriptor(id) {
            Some(descriptor) if matches!(object.shape, Shape::AssumedRank) => {
                this.reset_at_any_rank(&descriptor)
            }
            Some(descriptor) => this.deallocate_if_allocated(&descriptor),
            None => {
                let data = this.whole_variable(id);
                this.finalise(data, object.ty);
                this.initialise(data, object.ty);
            }
        });
    }
}
