//! Coindexed objects: where they lie, and how this image comes to use them.

use super::selector::Selected;
use crate::context::types::register;
use crate::context::{Cleanup, Lowerer};
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::descriptor;
use ferrotran_abi::images::{Access, ImageRoutine, THIS_IMAGE};
use ferrotran_ir::{self as ir, Build, Dimension, Loop, Value};
use ferrotran_sema::program::{Expr, ExprKind, Indirection, Type};

/// A variable on some image. `data` has the form of a variable, but is not to be loaded from.
#[derive(Clone, Copy)]
pub struct Remote {
    pub image: Value,
    pub access: Access,
    pub data: Value,
}

impl<'p> Lowerer<'_, 'p> {
    pub fn is_remote(&self, expr: &Expr) -> bool {
        self.program.has_many_images && expr.is_coindexed()
    }

    pub(super) fn access_to(&mut self, designator: &Expr) -> Access {
        let mut access = Access::empty();
        if self.program.leaves_coarray(designator) {
            self.unit.follows_components = true;
            access |= Access::THEIR_ADDRESS;
        }
        if designator.root_variable().is_some_and(|id| self.program.variables[id].volatile) {
            access |= Access::VOLATILE;
        }
        access
    }

    /// The variable need not be coindexed.
    pub fn remote(&mut self, variable: &Expr) -> Remote {
        if !variable.is_coindexed() {
            let data = self.used_variable(variable);
            return Remote { image: self.i64(THIS_IMAGE), access: Access::empty(), data };
        }
        let selected = self.selected(variable);
        self.remote_on(selected, variable)
    }

    pub(super) fn remote_on(&mut self, selected: Selected, designator: &Expr) -> Remote {
        let image = self.image(selected);
        let data = self.with(
            |this| &mut this.images.selected,
            Some(image),
            |this| this.designated(designator),
        );
        Remote { image, access: self.access_to(designator), data }
    }

    /// The image, the access and the address of a scalar, as the runtime takes them.
    pub(super) fn whereabouts(&mut self, remote: Remote) -> [Value; 3] {
        let address = self.address_of(remote.data);
        [remote.image, self.i32(remote.access.bits()), self.bitcast(address, ir::Type::I64)]
    }

    /// `Get` or `Put`, of adjacent bytes.
    pub fn move_remote_bytes(
        &mut self,
        routine: ImageRoutine,
        remote: Remote,
        own: Value,
        bytes: Value,
    ) {
        let arguments = [&[self.place()], &self.whereabouts(remote)[..], &[own, bytes]].concat();
        self.image_call(routine, &arguments);
    }

    /// What an allocatable or pointer component of a coindexed structure leads to, on that image.
    pub fn remote_component(
        &mut self,
        structure: &Expr,
        parent: Value,
        index: u32,
    ) -> Option<Value> {
        let component = self.component(structure.ty, index);
        let object = &component.object;
        if !self.is_remote(structure) || object.indirection == Indirection::Direct {
            return None;
        }
        let image = self.images.selected?;
        let parent = self.address_of(parent);
        let data = self.offset_by(parent, component.offset);
        let theirs = Remote { image, access: self.access_to(structure), data };
        let (size, align) = self.program.storage_of(object).unwrap_or_default();
        let copy = self.alloca(size, align);
        let size = self.bytes(size);
        self.move_remote_bytes(ImageRoutine::Get, theirs, copy, size);
        let size = self.declared_size(object, None);
        let descriptor = self.descriptor_at(copy, object, size, index + 1);
        Some(self.data_of(&descriptor))
    }

    /// A descriptor for the runtime, and the access that goes with it.
    pub(super) fn describe_remote(&mut self, remote: Remote, ty: Type) -> (Value, Access) {
        if !matches!(self.ty(remote.data), ir::Type::Value(_)) {
            return (self.describe(remote.data, ty), remote.access);
        }
        let extents = self.extents(remote.data);
        let list = {
            let word = self.i64(8);
            self.temporary_array(Type::Integer(8), word, &extents)
        };
        self.each_element(Loop::default(), &extents, |this, subscripts| {
            let address = this.apply(remote.data, subscripts, ir::Type::Ptr);
            let address = this.bitcast(address, ir::Type::I64);
            let slot = this.element(list, subscripts);
            this.store(slot, address);
        });
        let base = self.base(list);
        let size = self.element_size(remote.data);
        let listed = self.dense_view(base, size, &[], &extents);
        (self.describe(listed, ty), remote.access | Access::LISTED)
    }

    /// Storage with the variable's value until the scope ends: its own if loads reach it.
    pub(super) fn open(&mut self, remote: Remote, ty: Type, purpose: Access) -> Value {
        let (described, access) = self.describe_remote(remote, ty);
        let flags = self.i32((access | purpose).bits());
        let opened = self.image_value_here(ImageRoutine::Open, &[remote.image, flags, described]);
        self.defer(Cleanup::Call(ImageRoutine::Close.symbol().into(), opened));
        // A plain load has no known origin, so that the passes take it to overlap anything.
        let base = self.load_at(described, descriptor::BASE_OFFSET, ir::Type::Ptr);
        if self.ty(remote.data) == ir::Type::Ptr {
            return base;
        }
        let size = self.element_size(remote.data);
        if access.contains(Access::LISTED) {
            let extents = self.extents(remote.data);
            return self.dense_view(base, size, &[], &extents);
        }
        let mut dimensions: Vec<Dimension> = self.dimensions(remote.data);
        for (axis, dimension) in dimensions.iter_mut().enumerate() {
            // A copy has this stride too, and loops are faster for knowing it.
            let is_unit = axis == 0
                && self.known(size).is_some_and(|size| self.known(dimension.stride) == Some(size));
            if !is_unit {
                dimension.stride =
                    self.load_at(described, descriptor::stride_offset(axis), ir::Type::I64);
            }
        }
        self.view(base, size, &dimensions)
    }

    /// A coindexed object as a variable, of which what is changed goes back as the scope ends.
    pub fn remote_variable(&mut self, designator: &Expr) -> Value {
        self.opened(designator, Access::MAY_CHANGE | Access::MAY_BE_MISSING)
    }

    pub fn remote_value(&mut self, designator: &Expr) -> Value {
        if designator.rank == 0 && register(designator.ty).is_some() {
            return self.get_scalar(designator);
        }
        let data = self.opened(designator, Access::empty());
        self.read(data, designator.ty)
    }

    fn opened(&mut self, designator: &Expr, purpose: Access) -> Value {
        let ty = designator.ty;
        let remote = self.remote(designator);
        self.check_copyable(designator, remote.data);
        if !self.owns_memory(ty.declared()) {
            return self.open(remote, ty, purpose);
        }
        let data = self.open(remote, ty, (purpose - Access::MAY_CHANGE) | Access::COPIED);
        let elements = self.as_vector(data, ty);
        self.bring_components(elements, ty.declared(), remote.image);
        self.defer(Cleanup::Destroy(elements, ty.declared()));
        data
    }

    /// The adjacent elements of some data as a vector, which is empty if the data does not exist.
    pub(super) fn as_vector(&mut self, data: Value, ty: Type) -> Value {
        let base = self.address_of(data);
        let size = self.size_of_element(data, ty);
        let count = self.element_count(data);
        let exists = self.exists(data);
        let none = self.i64(0);
        let count = self.select(exists, count, none);
        self.dense_view(base, size, &[], &[count])
    }

    /// For an allocatable or pointer component of a coindexed object, which is only to be read.
    pub fn remote_descriptor(&mut self, designator: &Expr) -> Option<DescriptorRef<'p>> {
        let object = self.object_of(designator)?;
        let data = self.opened(designator, Access::MAY_BE_MISSING);
        let address = self.empty_descriptor(object);
        let size = self.size_of_element(data, object.ty);
        let descriptor = self.descriptor_at(address, object, Some(size), 0);
        self.set_data(&descriptor, data);
        Some(descriptor)
    }

    /// A variable whose bounds, length or address are asked for, but not its value.
    pub fn inquired_variable(&mut self, variable: &Expr) -> Value {
        if self.is_remote(variable) { self.remote(variable).data } else { self.variable(variable) }
    }

    /// An address in the coarray that a designator is a part of. Where it can be, it is one that
    /// does not change with the subscripts.
    pub(super) fn anchor_of(&mut self, designator: &Expr, data: Value) -> Value {
        let is_plain = |coarray: &&Expr| {
            coarray.with_bases().all(|part| !matches!(part.kind, ExprKind::Subscript { .. }))
        };
        let whole = self.program.coarray_in(designator).filter(is_plain);
        let data = whole.map_or(data, |coarray| self.designated(coarray));
        let address = self.address_of(data);
        self.bitcast(address, ir::Type::I64)
    }
}
