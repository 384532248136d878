//! Conditional expressions.

use super::Arguments;
use crate::context::types::{carries_size, register};
use crate::context::{Cleanup, Lowerer};
use ferrotran_ir::{Build, Value};
use ferrotran_sema::program::Expr;

impl Lowerer<'_, '_> {
    pub(super) fn conditional(&mut self, arguments: Arguments, expr: &Expr) -> Value {
        let (condition, ty) = (self.condition(arguments.required(0)), expr.ty);
        let chosen = |holds: bool| arguments.required(if holds { 1 } else { 2 });
        if expr.rank == 0 && register(ty).is_some() {
            return self.choose_one(condition, |this, holds| {
                this.scope(|this| this.evaluate(chosen(holds)))
            });
        }
        // The value outlives its branch, so it is copied to the heap.
        let parts = self.choose(condition, |this, holds| {
            this.scope(|this| {
                let value = this.evaluate(chosen(holds));
                let value = this.retyped(value, chosen(holds).ty, ty);
                let (size, extents) = (this.size_of_element(value, ty), this.extents(value));
                let bytes = this.dense_bytes(size, &extents);
                let address = this.heap(bytes);
                let copy = this.laid_out(address, ty, size, &[], &extents);
                this.initialise_with(copy, value, ty);
                let record =
                    if ty.is_polymorphic() { this.dynamic_type(copy) } else { this.null() };
                [&[address, size, record], &extents[..]].concat()
            })
        });
        let size = match ty {
            _ if ty.is_polymorphic() => self.typed_size(parts[1], parts[2]),
            _ if carries_size(ty) => parts[1],
            _ => self.size_of(ty),
        };
        let data = self.laid_out(parts[0], ty, size, &[], &parts[3..]);
        self.defer(Cleanup::Call("free".into(), parts[0]));
        self.defer_destroy(data, ty);
        data
    }
}
