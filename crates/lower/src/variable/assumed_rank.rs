//! Assumed-rank dummies. One is bound to its descriptor, and its data is seen as a view of the
//! greatest rank, whose dimensions beyond the actual rank have one element.

use crate::context::{Cleanup, Lowerer};
use crate::variable::Binding;
use crate::variable::descriptor::{DescriptorRef, has_deferred_length, is_bare};
use ferrotran_abi::descriptor::{self, Attribute, DIM_SIZE, DIMS_OFFSET, MAX_RANK};
use ferrotran_abi::target::POINTER_SIZE;
use ferrotran_ir::{self as ir, Build, Descriptor, Stored, Value};
use ferrotran_sema::program::{Expr, ExprKind, Indirection, Shape, Type, VariableId};

impl<'p> Lowerer<'_, 'p> {
    /// The descriptor of an expression, if it has an assumed rank.
    pub fn assumed_rank(&mut self, expr: &Expr) -> Option<DescriptorRef<'p>> {
        match expr.kind {
            ExprKind::Variable(id) if self.program.is_assumed_rank(expr) => {
                self.variable_descriptor(id)
            }
            _ => None,
        }
    }

    pub fn rank_in(&mut self, descriptor: Value) -> Value {
        let rank = self.load_at(descriptor, descriptor::RANK_OFFSET, ir::Type::I8);
        self.convert(rank, ir::Type::I64)
    }

    pub fn set_rank(&mut self, descriptor: Value, rank: Value) {
        let rank = self.convert(rank, ir::Type::I8);
        self.store_at(descriptor, descriptor::RANK_OFFSET, rank);
    }

    /// The bytes before the addendum.
    fn size_for_rank(&mut self, rank: Value) -> Value {
        let dimensions = self.times(rank, DIM_SIZE as i64);
        self.plus(dimensions, DIMS_OFFSET as i64)
    }

    pub fn data_at_any_rank(&mut self, descriptor: &DescriptorRef) -> Value {
        let wide = self.alloca(descriptor::size(MAX_RANK, true), descriptor::ALIGN);
        let one = self.i64(1);
        let count = self.bytes(MAX_RANK as u64 * DIM_SIZE / 8);
        self.repeat(count, |this, position| {
            let first = this.offset_by(wide, DIMS_OFFSET);
            let step = this.i64(8);
            let field = this.index(first, position, step);
            this.store(field, one);
        });
        let rank = self.rank_in(descriptor.address);
        let size = self.size_for_rank(rank);
        self.copy_bytes(wide, descriptor.address, size);
        let load = Descriptor::Load(Stored::default());
        let mut view = self.value(load, &[wide], ir::Type::View(MAX_RANK as u8));
        if descriptor.object.indirection == Indirection::Direct {
            view = self.rebound(view, &[one; MAX_RANK]);
        }
        if !descriptor.object.ty.is_polymorphic() {
            return view;
        }
        let addendum = self.offset(descriptor.address, size);
        let record = self.load(addendum, ir::Type::Ptr);
        self.store_at(wide, descriptor::addendum_offset(MAX_RANK), record);
        self.with_addendum(view, wide)
    }

    /// Gives a descriptor of the greatest rank, if it is there, the rank of `model`.
    pub fn narrow_descriptor(&mut self, wide: Value, model: &DescriptorRef) {
        let exists = self.is_nonzero(wide);
        self.when(exists, |this| {
            let rank = this.rank_in(model.address);
            this.set_rank(wide, rank);
            let size = this.size_for_rank(rank);
            let record = this.load_at(wide, descriptor::addendum_offset(MAX_RANK), ir::Type::Ptr);
            let addendum = this.offset(wide, size);
            this.store(addendum, record);
            if model.object.ty == Type::Assumed {
                let code = this.load_at(model.address, descriptor::TYPE_OFFSET, ir::Type::I16);
                this.store_at(wide, descriptor::TYPE_OFFSET, code);
            }
        });
    }

    /// A complete descriptor of an allocatable or pointer, for an assumed-rank dummy that is one too.
    pub fn whole_descriptor(&mut self, descriptor: &DescriptorRef, may_change: bool) -> Value {
        if matches!(descriptor.object.shape, Shape::AssumedRank) {
            return descriptor.address;
        }
        let data = self.data_of(descriptor);
        if !is_bare(descriptor.object) {
            // A static one is all zeros until it first holds something.
            self.set_data(descriptor, data);
            return descriptor.address;
        }
        let ty = descriptor.object.ty;
        let described = self.alloca(descriptor::size(0, true), descriptor::ALIGN);
        let view = self.as_view(data, ty);
        let attribute =
            if descriptor.is_pointer() { Attribute::Pointer } else { Attribute::Allocatable };
        self.store_descriptor(described, view, ty, attribute);
        if may_change {
            let operands = vec![descriptor.address, described, self.bytes(POINTER_SIZE)];
            self.defer(Cleanup::Op(ir::Low::Copy(ir::Transfer::default()).into(), operands));
        }
        described
    }

    /// Binds the name of a block of SELECT RANK.
    pub fn bind_at_rank(&mut self, name: VariableId, selector: &DescriptorRef) {
        let object = &self.program.variables[name].object;
        let data = self.data_of(selector);
        let base = self.base(data);
        let size = self.size_of_element(data, object.ty);
        let binding = match object.shape {
            _ if object.indirection != Indirection::Direct
                || matches!(object.shape, Shape::AssumedRank) =>
            {
                let size = (!has_deferred_length(object)).then_some(size);
                Binding::Indirect { address: selector.address, size }
            }
            Shape::Deferred(rank) => {
                let dimensions = self.dimensions(data);
                Binding::Direct(self.view(base, size, &dimensions[..rank.into()]))
            }
            _ => {
                let (lower, extents) = self.declared_bounds(&object.shape);
                Binding::Direct(self.laid_out(base, object.ty, size, &lower, &extents))
            }
        };
        self.bind(name, binding);
    }

    /// What INTENT(OUT) does.
    pub fn reset_at_any_rank(&mut self, descriptor: &DescriptorRef) {
        let ty = descriptor.object.ty;
        let data = self.data_of(descriptor);
        let exists = self.exists(data);
        self.when(exists, |this| {
            if this.program.is_finalised(ty) {
                let typed = this.retyped(data, ty, Type::Unlimited);
                let rank = this.rank_in(descriptor.address);
                this.finalise_polymorphic(typed, rank);
            } else {
                this.destroy(data, ty);
            }
            if descriptor.object.indirection == Indirection::Direct {
                return this.initialise(data, ty);
            }
            let base = this.base(data);
            this.free(base);
            this.nullify(descriptor);
        });
    }
}
