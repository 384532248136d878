//! The collective subroutines. The runtime only moves bytes, and compiled code combines them.

use super::selector::Selected;
use crate::context::Lowerer;
use crate::context::types::is_string;
use crate::intrinsic::Arguments;
use crate::variable::Binding;
use ferrotran_abi::images::{ImageRoutine, REDUCTION_STATE_SIZE};
use ferrotran_ir::{Build, Loop, Predicate, Value};
use ferrotran_sema::program::{Expr, ExprKind};

impl Lowerer<'_, '_> {
    /// The elements side by side as a vector, their address and their size. They go back to the
    /// variable as the scope ends.
    fn collective_data(&mut self, variable: &Expr) -> (Value, Value, Value) {
        let mut data = self.used_variable(variable);
        if self.rank(data) > 0 {
            data = self.pack_argument(data, true, true);
        }
        let elements = self.as_vector(data, variable.ty);
        let size = self.element_size(elements);
        let count = self.element_count(elements);
        (elements, self.base(elements), self.mul(size, count))
    }

    /// Gives the failure, as the other routines here do.
    pub(super) fn co_broadcast(&mut self, variable: &Expr, source: &Expr) -> Value {
        let ty = variable.ty;
        let index = self.index_value(source);
        let (elements, address, bytes) = self.collective_data(variable);
        if !self.owns_memory(ty) {
            return self.image_value(ImageRoutine::Broadcast, &[address, bytes, index]);
        }
        // Each image fetches what the elements own, while the source waits.
        let copy = self.temporary(bytes);
        self.copy_bytes(copy, address, bytes);
        let failure = self.image_value(ImageRoutine::Broadcast, &[copy, bytes, index]);
        let has_failed = self.is_nonzero(failure);
        self.choose_one(has_failed, |this, has_failed| {
            if has_failed {
                return failure;
            }
            let team = this.team(None);
            let own = this.image_value_here(ImageRoutine::ThisImage, &[team]);
            let is_receiving = this.compare(Predicate::NotEqual, own, index);
            this.when(is_receiving, |this| {
                this.destroy(elements, ty);
                this.copy_bytes(address, copy, bytes);
                let image = this.image(Selected { team, index });
                this.bring_components(elements, ty, image);
            });
            this.sync_all()
        })
    }

    pub(super) fn co_reduce(&mut self, arguments: Arguments) -> Value {
        let variable = arguments.required(0);
        let result_index = self.optional_index(arguments.get(1));
        let (given, given_address, bytes) = self.collective_data(variable);
        // Programs expect the other images' values to stay, though the standard does not say so.
        let own = if arguments.get(1).is_some() { self.copy_of(given, variable.ty) } else { given };
        let address = self.base(own);
        let incoming = self.temporary(bytes);
        let others = self.packed_view(incoming, own);
        let state = self.alloca(REDUCTION_STATE_SIZE, 8);
        let state_size = self.bytes(REDUCTION_STATE_SIZE);
        self.fill(state, 0, state_size);

        let [asking, combining, done] = [(); 3].map(|()| self.new_block(&[]));
        self.enter(asking);
        let more =
            self.image_value_here(ImageRoutine::ReduceStep, &[state, address, incoming, bytes]);
        let has_more = self.is_nonzero(more);
        self.branch(has_more, combining, done);
        self.switch_to(combining);
        let extents = self.extents(own);
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            this.scope(|this| {
                let operands =
                    [own, others].map(|data| this.element_variable(data, variable.ty, subscripts));
                this.combine_into_first(arguments, operands);
            })
        });
        self.jump(asking, &[]);
        self.switch_to(done);
        self.image_value(
            ImageRoutine::ReduceFinish,
            &[state, address, bytes, result_index, given_address],
        )
    }

    fn combine_into_first(&mut self, arguments: Arguments, operands: [Value; 2]) {
        for (position, data) in (4..).zip(operands) {
            if let ExprKind::Variable(id) = arguments.required(position).kind {
                self.bind(id, Binding::Direct(data));
            }
        }
        let operation = arguments.required(6);
        let mut value = self.evaluate(operation);
        if is_string(operation.ty) {
            // The larger of two strings may be the first itself.
            value = self.copy_of(value, operation.ty);
        }
        self.initialise_with(operands[0], value, operation.ty);
    }
}
