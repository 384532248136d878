//! Private copies of variables, for locality specifications and data-sharing clauses.

use crate::context::Lowerer;
use crate::variable::Binding;
use ferrotran_ir::{Build, Value};
use ferrotran_sema::program::{Indirection, Type, VariableId};

impl Lowerer<'_, '_> {
    /// Binds a variable to new storage of its present shape until the scope ends, with its
    /// present value or association if `copies`.
    pub fn privatise(&mut self, id: VariableId, copies: bool) {
        let object = &self.program.variables[id].object;
        let ty = object.ty;
        if let Some(original) = self.variable_holder(id) {
            let data = self.whole_variable(id);
            self.declare_fresh_holder(id, original.size);
            let Some(holder) = self.variable_holder(id) else { return };
            if object.indirection == Indirection::Pointer {
                return self.point(&holder, copies.then_some(data));
            }
            let allocated = self.exists(data);
            return self.when(allocated, |this| {
                let copy = this.allocate_like(&holder, data);
                this.start_copy(copy, copies.then_some(data), ty);
            });
        }
        let data = self.whole_variable(id);
        let (size, lower, extents) =
            (self.size_of_element(data, ty), self.lower_bounds(data), self.extents(data));
        let bytes = self.product(&[&extents[..], &[size]].concat());
        let address = match self.known(bytes) {
            Some(bytes) if extents.is_empty() => {
                self.alloca(bytes as u64, self.program.align_of(ty).max(1))
            }
            _ => self.temporary(bytes),
        };
        let copy = self.laid_out(address, ty, size, &lower, &extents);
        self.start_copy(copy, copies.then_some(data), ty);
        let copy = self.declare(id, copy);
        self.bind(id, Binding::Direct(copy));
        self.defer_destroy(copy, ty);
    }

    fn start_copy(&mut self, copy: Value, original: Option<Value>, ty: Type) {
        match original {
            Some(original) => {
                let value = self.read(original, ty);
                self.initialise_with(copy, value, ty);
            }
            None => self.initialise(copy, ty),
        }
    }
}
