//! Descriptors in memory, and the allocatables and pointers that they stand for.

use crate::context::Lowerer;
use crate::context::types::carries_size;
use crate::variable::Binding;
use ferrotran_abi::descriptor::{self, Attribute};
use ferrotran_abi::target::POINTER_SIZE;
use ferrotran_ir::{self as ir, Build, Descriptor, Header, Owner, Stored, Value};
use ferrotran_sema::program::{
    Expr, ExprKind, Indirection, Length, Object, Shape, Type, Variable, VariableId,
};

/// The descriptor of an allocatable or pointer, where it lies in memory. That of a bare scalar is
/// only the address of its data; see [`is_bare`].
#[derive(Clone, Copy)]
pub struct DescriptorRef<'p> {
    pub address: Value,
    pub object: &'p Object,
    /// The bytes in an element, unless the length is deferred.
    pub size: Option<Value>,
    /// The variable's name, if what is allocated for it is allocated on the device too.
    pub resident_name: Option<&'p str>,
    owner: Owner,
}

/// An allocatable or pointer with this declaration is stored as the address of its data alone.
pub fn is_bare(object: &Object) -> bool {
    matches!(object.shape, Shape::Scalar) && !carries_size(object.ty)
}

/// Its element size is set when it is allocated or associated.
pub fn has_deferred_length(object: &Object) -> bool {
    matches!(object.length, Some(Length::Deferred)) || object.ty.is_polymorphic()
}

impl DescriptorRef<'_> {
    pub fn is_pointer(&self) -> bool {
        self.object.indirection == Indirection::Pointer
    }
}

impl<'p> Lowerer<'_, 'p> {
    /// `component` tells a component from the others in the same variable.
    pub fn descriptor_at(
        &self,
        address: Value,
        object: &'p Object,
        size: Option<Value>,
        component: u32,
    ) -> DescriptorRef<'p> {
        let owner = if object.indirection == Indirection::Pointer {
            Owner::Pointer
        } else {
            Owner::Allocatable(component)
        };
        let size = size.filter(|_| !object.ty.is_polymorphic());
        DescriptorRef { address, object, size, resident_name: None, owner }
    }

    pub fn variable_descriptor(&mut self, id: VariableId) -> Option<DescriptorRef<'p>> {
        let Variable { name, object, is_device_resident, .. } = &self.program.variables[id];
        match self.binding(id) {
            Binding::Indirect { address, size } => {
                let resident_name =
                    (*is_device_resident && !self.is_in_compute_region()).then_some(name.as_str());
                Some(DescriptorRef {
                    resident_name,
                    ..self.descriptor_at(address, object, size, 0)
                })
            }
            Binding::Resolved(data) => {
                let address = self.empty_descriptor(object);
                let size = self.size_of_element(data, object.ty);
                let descriptor = DescriptorRef {
                    address,
                    object,
                    size: Some(size),
                    resident_name: None,
                    owner: Owner::Pointer,
                };
                self.set_data(&descriptor, data);
                Some(descriptor)
            }
            _ => None,
        }
    }

    /// A component of the structure at `address`, if it is allocatable or a pointer.
    pub fn component_descriptor(
        &mut self,
        address: Value,
        ty: Type,
        index: u32,
    ) -> Option<DescriptorRef<'p>> {
        let component = self.component(ty, index);
        if component.object.indirection == Indirection::Direct {
            return None;
        }
        let address = self.address_of(address);
        let address = self.offset_by(address, component.offset);
        let size = self.declared_size(&component.object, None);
        // Two components with one number only lose an optimisation.
        Some(self.descriptor_at(address, &component.object, size, index + 1))
    }

    /// The declaration of what an expression names or returns as a whole, if it has one.
    pub fn object_of(&self, expr: &Expr) -> Option<&'p Object> {
        let program = self.program;
        match &expr.kind {
            ExprKind::Variable(id) => Some(&program.variables[*id].object),
            ExprKind::Component { base, index } if base.rank == 0 => {
                Some(&self.component(base.ty, *index).object)
            }
            ExprKind::Call(call) => program.procedures[call.interface]
                .result
                .map(|result| &program.variables[result].object),
            _ => None,
        }
    }

    pub fn indirection_of(&self, expr: &Expr) -> Indirection {
        self.object_of(expr).map_or(Indirection::Direct, |object| object.indirection)
    }

    /// The descriptor of an expression that is allocatable or a pointer. No other is evaluated.
    pub fn descriptor_of(&mut self, expr: &Expr) -> Option<DescriptorRef<'p>> {
        match &expr.kind {
            _ if self.indirection_of(expr) == Indirection::Direct => None,
            _ if self.is_remote(expr) => self.remote_descriptor(expr),
            ExprKind::Variable(id) => self.variable_descriptor(*id),
            ExprKind::Component { base, index } => {
                let address = self.in_memory(base);
                self.component_descriptor(address, base.ty, *index)
            }
            ExprKind::Call(call) => self.call_for_descriptor(call),
            _ => None,
        }
    }

    /// The address of a new descriptor that refers to no data.
    pub fn empty_descriptor(&mut self, object: &Object) -> Value {
        if is_bare(object) {
            let address = self.alloca(POINTER_SIZE + object.cobound_bytes(), POINTER_SIZE);
            let null = self.null();
            self.store(address, null);
            return address;
        }
        let rank = if matches!(object.shape, Shape::AssumedRank) {
            descriptor::MAX_RANK
        } else {
            object.shape.rank().into()
        };
        let address =
            self.alloca(descriptor::size(rank, true) + object.cobound_bytes(), descriptor::ALIGN);
        let zero = self.i64(0);
        let descriptor = DescriptorRef {
            address,
            object,
            size: None,
            resident_name: None,
            owner: Owner::Pointer,
        };
        let null = self.null();
        let size = self.bytes(self.program.element_size(object).unwrap_or(0));
        let size = self.size_of_nothing(size, object.ty);
        let nothing = self.dense_view(null, size, &[], &vec![zero; object.shape.rank().into()]);
        self.set_data(&descriptor, nothing);
        address
    }

    pub fn cobound_address(&mut self, descriptor: &DescriptorRef, position: u64) -> Value {
        let (end, _) = self.program.storage_of(descriptor.object).unwrap_or_default();
        self.offset_by(
            descriptor.address,
            end.saturating_sub(descriptor.object.cobound_bytes()) + 8 * position,
        )
    }

    fn stored(&self, object: &Object, owner: Owner) -> Stored {
        let contiguous = object.contiguous
            || object.indirection == Indirection::Allocatable
            || matches!(object.shape, Shape::Explicit(_));
        Stored {
            owner,
            size: self.program.element_size(object).unwrap_or(0),
            contiguous,
            bare: false,
        }
    }

    /// Reads the descriptor of a dummy or host variable.
    pub fn load_descriptor(&mut self, address: Value, object: &Object) -> Value {
        let view = self.value(
            Descriptor::Load(self.stored(object, Owner::Pointer)),
            &[address],
            ir::Type::View(object.shape.rank()),
        );
        if object.ty.is_polymorphic() { self.with_addendum(view, address) } else { view }
    }

    pub fn store_descriptor(
        &mut self,
        address: Value,
        view: Value,
        ty: Type,
        attribute: Attribute,
    ) {
        let header = Header {
            type_code: self.described_type(ty).into(),
            attribute: attribute as i64,
            bare: false,
        };
        self.op(Descriptor::Store(header), &[address, view], &[]);
        if ty.is_polymorphic() {
            self.store_addendum(address, view);
        }
    }

    /// The address of a new descriptor of data in memory.
    pub fn describe(&mut self, data: Value, ty: Type) -> Value {
        let view = self.as_view(data, ty);
        let address = self.alloca(descriptor::size(self.rank(view), true), descriptor::ALIGN);
        self.store_descriptor(address, view, ty, Attribute::Other);
        address
    }

    /// The data that an allocatable or pointer has now.
    pub fn data_of(&mut self, descriptor: &DescriptorRef) -> Value {
        let object = descriptor.object;
        if matches!(object.shape, Shape::AssumedRank) {
            return self.data_at_any_rank(descriptor);
        }
        let stored = Stored { bare: is_bare(object), ..self.stored(object, descriptor.owner) };
        let view = self.value(
            Descriptor::Load(stored),
            &[descriptor.address],
            ir::Type::View(object.shape.rank()),
        );
        match descriptor.size {
            _ if stored.bare => self.base(view),
            _ if object.ty.is_polymorphic() => self.with_addendum(view, descriptor.address),
            // The declared length holds even while nothing is allocated.
            Some(size) if stored.size == 0 => {
                let zero = self.i64(0);
                self.part(view, zero, size)
            }
            _ => view,
        }
    }

    /// Makes an allocatable or pointer refer to this data, with its bounds and dynamic type.
    pub fn set_data(&mut self, descriptor: &DescriptorRef, data: Value) {
        let object = descriptor.object;
        let attribute = if object.indirection == Indirection::Pointer {
            Attribute::Pointer
        } else {
            Attribute::Allocatable
        };
        let header = Header {
            type_code: self.described_type(object.ty).into(),
            attribute: attribute as i64,
            bare: is_bare(object),
        };
        let view = self.as_view(data, object.ty);
        self.op(Descriptor::Store(header), &[descriptor.address, view], &[]);
        if object.ty.is_polymorphic() {
            self.store_addendum(descriptor.address, view);
        }
    }

    /// Changes only where the data lies.
    pub fn set_base(&mut self, descriptor: &DescriptorRef, base: Value) {
        let zero = self.i64(0);
        let view = self.view(base, zero, &[]);
        self.op(
            Descriptor::Store(Header { bare: true, ..Header::default() }),
            &[descriptor.address, view],
            &[],
        );
    }

    pub fn nullify(&mut self, descriptor: &DescriptorRef) {
        let null = self.null();
        self.set_base(descriptor, null);
    }

    /// The data has an address: it is present, allocated or associated.
    pub fn exists(&mut self, data: Value) -> Value {
        let address = self.address_of(data);
        self.is_nonzero(address)
    }
}
