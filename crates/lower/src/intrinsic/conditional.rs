//! Conditional expressions.

use super::Arguments;
use crate::context::types::{carries_size, register};
use crate::context::{Cleanup, Lowerer};
use ferrotran_ir::{Build, Value};
use ferrotran_sema::program::Expr;

impl Lowerer<'_, '_> {
    pub(super) fn conditional(&mut self, arguments: Arguments, expr: &Expr) -> Value {
        let condition = self.condition(arguments.required(0));
        let ty = expr.ty;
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
                let size = this.size_of_element(value, ty);
                let extents = this.extents(value);
                let bytes = this.dense_bytes(size, &extents);
                let address = this.heap(bytes);
                let copy = this.laid_out(address, ty, size, &[], &extents);
                this.initialise_with(copy, value, ty);
                let record =
                    if ty.is_polymorphic() { this.dynamic_type(copy) } else { this.null() };
                [&[address, size, record], &extents[..]].concat()
            })
        });
        let &[address, size, record, ref extents @ ..] = &parts[..] else {
            unreachable!("both branches give these parts")
        };
        let size = match ty {
            _ if ty.is_polymorphic() => self.typed_size(size, record),
            _ if carries_size(ty) => size,
            _ => self.size_of(ty),
        };
        let data = self.laid_out(address, ty, size, &[], extents);
        self.defer(Cleanup::Call("free".into(), address));
        self.defer_destroy(data, ty);
        data
    }
}
