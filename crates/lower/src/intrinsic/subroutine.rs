//! The intrinsic subroutines that are generated inline.

use super::Arguments;
use crate::array::Operand;
use crate::context::Lowerer;
use ferrotran_abi::Routine;
use ferrotran_ir::{self as ir, Build};
use ferrotran_sema::program::{Expr, Intrinsic};

impl Lowerer<'_, '_> {
    pub fn intrinsic_subroutine(&mut self, intrinsic: Intrinsic, arguments: &[Option<Expr>]) {
        let arguments = Arguments(arguments);
        match intrinsic {
            Intrinsic::Mvbits => {
                let operands: [Operand; 5] =
                    std::array::from_fn(|position| self.operand(arguments.required(position)));
                let to = arguments.required(3);
                let (bits, target) = (
                    self.elementwise(&operands, to.ty, None, |this, x| this.moved_bits(x)),
                    self.variable(to),
                );
                self.assign_value(target, bits, to.ty, None);
            }
            Intrinsic::MoveAlloc => self.move_allocation(arguments),
            _ => self.point_at_address(arguments),
        }
    }

    fn move_allocation(&mut self, arguments: Arguments) {
        let (Some(from), Some(to)) =
            (self.holder(arguments.required(0)), self.holder(arguments.required(1)))
        else {
            return;
        };
        let (size, align) = self.program.storage_of(to.object).unwrap_or_default();
        let (saved, size) = (self.alloca(size, align), self.bytes(size));
        // TO may own FROM. The data changes its alias class, so the optimiser must not follow it.
        if from.object.ty.is_polymorphic() == to.object.ty.is_polymorphic() {
            self.copy_bytes(saved, from.address, size);
        } else {
            let data = self.held(&from);
            let data = self.retyped(data, from.object.ty, to.object.ty);
            self.hold(&self.holder_at(saved, to.object, None, 0), data);
        }
        self.nullify(&from);
        self.deallocate_if_allocated(&to);
        self.runtime(Routine::MoveBytes, &[to.address, saved, size]);
        if let Some(status) = arguments.get(2) {
            let (address, zero) =
                (self.variable(status), self.number(crate::types::carrier(status.ty), 0.0));
            self.store(address, zero);
        }
    }

    fn point_at_address(&mut self, arguments: Arguments) {
        let (address, pointer) = (self.index_value(arguments.required(0)), arguments.required(1));
        let Some(holder) = self.holder(pointer) else { return };
        let extents = arguments
            .get(2)
            .map(|shape| self.integer_elements(shape, pointer.rank.into()))
            .unwrap_or_default();
        let (address, size) =
            (self.bitcast(address, ir::Type::Ptr), holder.size.unwrap_or_else(|| self.i64(0)));
        let data = self.laid_out(address, pointer.ty, size, &[], &extents);
        self.hold(&holder, data);
    }
}
