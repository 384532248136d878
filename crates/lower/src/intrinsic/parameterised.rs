//! TRANSFER and the sizes of types whose components depend on length parameters.
//!
//! Such a component is stored apart from its structure. To these intrinsics a value is the bytes of
//! its components, one after another, with no padding and without the parameters.

use super::Arguments;
use crate::context::Lowerer;
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::{Expr, Type};

/// Is given the address and the size of a stretch of bytes.
type Visit<'v, 'u, 'p> = &'v mut dyn FnMut(&mut Lowerer<'u, 'p>, Value, Value);

impl<'u, 'p> Lowerer<'u, 'p> {
    /// Visits the bytes of adjacent elements, in order.
    fn each_stretch(&mut self, data: Value, ty: Type, visit: Visit<'_, 'u, 'p>) {
        if !self.program.has_automatic_parts(ty) {
            let size = self.size_of_element(data, ty);
            let count = self.element_count(data);
            let address = self.address_of(data);
            let bytes = self.mul(size, count);
            return visit(self, address, bytes);
        }
        self.each_address(data, |this, structure| {
            for (component, index) in this.components(ty).iter().zip(0..) {
                if !component.is_length {
                    let part = this.select_component(structure, ty, index);
                    this.each_stretch(part, component.object.ty, visit);
                }
            }
        });
    }

    /// As `each_stretch`, with the number of bytes before each. Gives the total.
    fn each_stretch_at(
        &mut self,
        data: Value,
        ty: Type,
        mut visit: impl FnMut(&mut Self, Value, Value, Value),
    ) -> Value {
        let zero = self.i64(0);
        let total = self.spill(zero);
        self.each_stretch(data, ty, &mut |this, address, bytes| {
            let before = this.load(total, ir::Type::I64);
            visit(this, address, bytes, before);
            let after = this.add(before, bytes);
            this.store(total, after);
        });
        self.load(total, ir::Type::I64)
    }

    /// Only an element that exists has components to measure.
    fn first_element(&mut self, data: Value, ty: Type) -> Value {
        let exists = self.exists(data);
        let count = self.element_count(data);
        let has_elements = self.is_nonzero(count);
        let is_there = self.and(exists, has_elements);
        let is_missing = self.not(is_there);
        self.when(is_missing, |this| {
            let name = ty.derived().map_or("", |id| &this.program.derived_types[id].name);
            this.fatal(&format!("The size of type '{name}' is unknown without an element of it"));
        });
        self.address_of(data)
    }

    /// The bytes in the value of one element.
    pub(super) fn parameterised_size(&mut self, data: Value, ty: Type) -> Value {
        let element = self.first_element(data, ty);
        self.each_stretch_at(element, ty, |_, _, _, _| {})
    }

    /// The source of TRANSFER: the address of its bytes, and their number.
    pub(super) fn parameterised_bytes(&mut self, source: &Expr) -> (Value, Value) {
        let data = self.in_memory(source);
        let total = self.each_stretch_at(data, source.ty, |_, _, _, _| {});
        let copy = self.temporary(total);
        self.each_stretch_at(data, source.ty, |this, address, bytes, before| {
            let to = this.offset(copy, before);
            this.copy_bytes(to, address, bytes);
        });
        (copy, total)
    }

    /// An element of TRANSFER's mold.
    pub(super) fn parameterised_mold(&mut self, arguments: Arguments) -> Value {
        let mold = arguments.required(1);
        let data = self.in_memory(mold);
        self.first_element(data, mold.ty)
    }

    /// Structures with the parameters of `mold`, whose values are the bytes at `from`.
    pub(super) fn parameterised_from_bytes(
        &mut self,
        from: Value,
        mold: Value,
        ty: Type,
        extents: &[Value],
    ) -> Value {
        let size = self.size_of(ty);
        let result = self.temporary_array(ty, size, extents);
        self.initialise_with(result, mold, ty);
        self.each_stretch_at(result, ty, |this, address, bytes, before| {
            let from = this.offset(from, before);
            this.copy_bytes(address, from, bytes);
        });
        result
    }
}
