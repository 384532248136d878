//! REDUCE, in array element order.

use super::Arguments;
use crate::context::Lowerer;
use crate::stmt::masked::MASK;
use crate::variable::Binding;
use ferrotran_ir::{self as ir, Build, Loop, Value};
use ferrotran_sema::program::{Expr, ExprKind};

impl Lowerer<'_, '_> {
    pub(super) fn left_fold(&mut self, arguments: Arguments, expr: &Expr) -> Value {
        let array = self.in_memory(arguments.required(0));
        let ty = expr.ty;
        let array = self.retyped(array, arguments.required(0).ty, ty);
        let axis = arguments.get(1).map(|dim| {
            let dim = self.index_value(dim);
            self.plus(dim, -1)
        });
        let [mask, identity] =
            [2, 3].map(|position| arguments.get(position).map(|argument| self.optional(argument)));
        let without_axis = |this: &mut Self, all: &[Value]| {
            axis.map(|axis| this.without(all, axis)).unwrap_or_default()
        };
        let size = self.size_of_element(array, ty);
        let extents = self.extents(array);
        let lanes = without_axis(self, &extents);
        let one = self.i64(1);
        let no = self.int(ir::Type::I8, 0);
        let result = self.temporary_array(ty, size, &lanes);
        let started = self.temporary_array(MASK, one, &lanes);
        self.initialise_with(started, no, MASK);

        self.each_element(Loop::default(), &extents, |this, subscripts| {
            let chosen = mask.map_or(one, |mask| {
                let yes = this.int(crate::context::types::carrier(mask.ty), 1);
                this.optional_element(mask, subscripts, yes)
            });
            let chosen = this.is_nonzero(chosen);
            this.when(chosen, |this| {
                let lane = without_axis(this, subscripts);
                let total = this.element_variable(result, ty, &lane);
                let flag = this.element_variable(started, MASK, &lane);
                let element = this.element_variable(array, ty, subscripts);
                let seen = this.load(flag, ir::Type::I8);
                let seen = this.is_nonzero(seen);
                let yes = this.int(ir::Type::I8, 1);
                this.store(flag, yes);
                this.choose(seen, |this, seen| {
                    this.scope(|this| {
                        if seen {
                            this.fold_element(arguments, total, element)
                        } else {
                            let value = this.read(element, ty);
                            this.initialise_with(total, value, ty);
                        }
                    });
                    Vec::new()
                });
            });
        });

        self.each_element(Loop::default(), &lanes, |this, lane| {
            let flag = this.element_variable(started, MASK, lane);
            let seen = this.load(flag, ir::Type::I8);
            let is_empty = this.is_zero(seen);
            this.when(is_empty, |this| {
                let complaint = "REDUCE has no element to reduce, and no IDENTITY";
                let Some(identity) = identity else { return this.fatal(complaint) };
                if let Some(present) = identity.present {
                    let is_absent = this.not(present);
                    this.when(is_absent, |this| this.fatal(complaint));
                }
                let total = this.element_variable(result, ty, lane);
                let value = this.read(identity.operand.value, ty);
                this.initialise_with(total, value, ty);
            });
        });
        self.read(result, ty)
    }

    fn fold_element(&mut self, arguments: Arguments, total: Value, element: Value) {
        for (position, data) in [(4, total), (5, element)] {
            if let ExprKind::Variable(id) = arguments.required(position).kind {
                self.bind(id, Binding::Direct(data));
            }
        }
        let operation = arguments.required(6);
        let value = self.evaluate(operation);
        self.destroy(total, operation.ty);
        self.initialise_with(total, value, operation.ty);
    }
}
