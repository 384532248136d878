//! The intrinsic subroutines that are generated inline.

use super::Arguments;
use crate::context::Lowerer;
use crate::expr::array::Operand;
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::Routine;
use ferrotran_ir::{self as ir, Build};
use ferrotran_sema::program::{Expr, Intrinsic};

impl<'p> Lowerer<'_, 'p> {
    pub fn intrinsic_subroutine(&mut self, intrinsic: Intrinsic, arguments: &[Option<Expr>]) {
        let arguments = Arguments(arguments);
        match intrinsic {
            Intrinsic::Mvbits => {
                let operands: [Operand; 5] =
                    std::array::from_fn(|position| self.operand(arguments.required(position)));
                let to = arguments.required(3);
                let bits = self.elementwise(&operands, to.ty, None, |this, x| this.moved_bits(x));
                let target = self.variable(to);
                self.assign_value(target, bits, to.ty, None);
            }
            Intrinsic::Send => self.send_value(arguments.required(0), arguments.required(1)),
            _ if intrinsic.is_of_device() => self.device_subroutine(intrinsic, arguments.get(0)),
            _ if intrinsic.is_of_images() => self.image_statement(intrinsic, arguments),
            Intrinsic::MoveAlloc => self.move_allocation(arguments),
            Intrinsic::Construct | Intrinsic::Reconstruct => {
                self.construct_object(arguments, intrinsic == Intrinsic::Reconstruct)
            }
            _ => self.point_at_address(arguments),
        }
    }

    fn construct_object(&mut self, arguments: Arguments, is_live: bool) {
        let object = arguments.required(0);
        let value = arguments.required(1);
        let data = self.argument_data(object);
        let exists = self.exists(data);
        self.when(exists, |this| {
            this.scope(|this| {
                let data = this.retyped(data, object.ty, value.ty);
                let source = this.evaluate(value);
                if is_live {
                    this.finalise(data, value.ty);
                }
                this.initialise_with(data, source, value.ty);
            })
        });
    }

    fn move_allocation(&mut self, arguments: Arguments) {
        let (Some(from), Some(to)) =
            (self.descriptor_of(arguments.required(0)), self.descriptor_of(arguments.required(1)))
        else {
            return;
        };
        if self.is_shared_coarray(to.object) {
            self.move_coarray(from, to, [2, 3].map(|position| arguments.get(position)));
        } else {
            self.move_descriptor(from, to);
        }
    }

    pub fn move_descriptor(&mut self, from: DescriptorRef<'p>, to: DescriptorRef<'p>) {
        let (size, align) = self.program.storage_of(to.object).unwrap_or_default();
        let saved = self.alloca(size, align);
        let size = self.bytes(size);
        // TO may own FROM. The data changes its alias class, so the optimiser must not follow it.
        if from.object.ty.is_polymorphic() == to.object.ty.is_polymorphic() {
            self.copy_bytes(saved, from.address, size);
        } else {
            let data = self.data_of(&from);
            let data = self.retyped(data, from.object.ty, to.object.ty);
            let saved = self.descriptor_at(saved, to.object, None, 0);
            self.set_data(&saved, data);
            if to.object.corank > 0 {
                let [to, from] =
                    [&saved, &from].map(|descriptor| self.cobound_address(descriptor, 0));
                let bytes = self.bytes(saved.object.cobound_bytes());
                self.copy_bytes(to, from, bytes);
            }
        }
        self.nullify(&from);
        self.deallocate_if_allocated(&to);
        self.runtime(Routine::MoveBytes, &[to.address, saved, size]);
        self.move_resident(&from, &to);
    }

    fn point_at_address(&mut self, arguments: Arguments) {
        let address = self.index_value(arguments.required(0));
        let pointer = arguments.required(1);
        let Some(descriptor) = self.descriptor_of(pointer) else { return };
        let [extents, lower] = [2, 3].map(|position| {
            arguments
                .get(position)
                .map(|list| self.integer_elements(list, pointer.rank.into()))
                .unwrap_or_default()
        });
        let address = self.bitcast(address, ir::Type::Ptr);
        let size = descriptor.size.unwrap_or_else(|| self.i64(0));
        let data = self.laid_out(address, pointer.ty, size, &lower, &extents);
        self.set_data(&descriptor, data);
    }
}
