//! Fortran types as the IR and descriptors see them.

use crate::context::Lowerer;
use ferrotran_abi::target::convention::Scalar;
use ferrotran_abi::{ValueType, descriptor, mangling};
use ferrotran_ir::{self as ir, Build, Element, Float, Value};
use ferrotran_sema::program::{Kind, Type};

fn float(kind: Kind) -> Float {
    match kind {
        2 => Float::F16,
        4 => Float::F32,
        8 => Float::F64,
        10 => Float::F80,
        _ => Float::F128,
    }
}

pub fn integer(kind: Kind) -> ir::Type {
    ir::Type::integer(kind.into()).unwrap_or(ir::Type::I64)
}

pub fn scalar_type(scalar: Scalar) -> ir::Type {
    match scalar {
        Scalar::Boolean => ir::Type::I1,
        Scalar::Integer(bytes) => integer(bytes),
        Scalar::Real(kind) => ir::Type::Float(float(kind)),
        Scalar::Complex(kind) => ir::Type::Complex(float(kind)),
    }
}

/// How a value of the type is held in registers, if it is. A logical is 0 or 1.
pub fn register(ty: Type) -> Option<ir::Type> {
    match ty {
        Type::Integer(kind) | Type::Logical(kind) => Some(integer(kind)),
        Type::Real(kind) => Some(ir::Type::Float(float(kind))),
        Type::Complex(kind) => Some(ir::Type::Complex(float(kind))),
        _ => None,
    }
}

/// The IR type of an element of an array value: the element itself if it fits in registers, and
/// otherwise its address.
pub fn carrier(ty: Type) -> ir::Type {
    register(ty).unwrap_or(ir::Type::Ptr)
}

pub fn is_string(ty: Type) -> bool {
    matches!(ty, Type::Character(_))
}

/// The size of an element travels with the data, so even a scalar is a view.
pub fn carries_size(ty: Type) -> bool {
    is_string(ty) || ty.is_polymorphic()
}

pub fn type_code(ty: Type) -> i16 {
    match (ty.intrinsic(), ty) {
        (Some((category, kind)), _) => descriptor::type_code(category, kind),
        (None, Type::Derived(_) | Type::Class(_)) => descriptor::TYPE_STRUCT,
        (None, _) => descriptor::TYPE_OTHER,
    }
}

pub fn machine_type(ty: ValueType) -> ir::Type {
    match ty {
        ValueType::I32 => ir::Type::I32,
        ValueType::I64 => ir::Type::I64,
        ValueType::F64 => ir::Type::F64,
        ValueType::Ptr => ir::Type::Ptr,
    }
}

impl Lowerer<'_, '_> {
    /// The bytes in one value of a type, or in one character.
    pub fn size_of(&mut self, ty: Type) -> Value {
        self.bytes(self.program.size_of(ty))
    }

    /// The bytes in one element of `value`, in any of its forms.
    pub fn size_of_element(&mut self, value: Value, ty: Type) -> Value {
        if carries_size(ty) { self.element_size(value) } else { self.size_of(ty) }
    }

    /// As `type_code`, with the codes that C has for its pointers.
    pub fn described_type(&self, ty: Type) -> i16 {
        let link_name = ty.derived().map(|id| &self.program.derived_types[id].link_name);
        match link_name.and_then(|name| mangling::split_type(name)) {
            Some(("iso_c_binding", "c_ptr") | ("cudadevice", "c_devptr")) => descriptor::TYPE_C_PTR,
            Some(("iso_c_binding", "c_funptr")) => descriptor::TYPE_C_FUNPTR,
            _ => type_code(ty),
        }
    }

    /// The type has allocatable components, or may have some because it is polymorphic.
    pub fn owns_memory(&self, ty: Type) -> bool {
        ty.is_polymorphic()
            || matches!(ty, Type::Derived(id) if self.program.derived_types[id].owns_memory)
    }

    /// How assignment copies an element of the type.
    pub fn copying(&mut self, ty: Type) -> Element {
        match (register(ty), ty) {
            (Some(scalar), _) => Element::Scalar(scalar),
            (_, Type::Character(kind)) => Element::String(kind.into()),
            (_, Type::Derived(id)) if self.owns_memory(ty) => Element::Owning(self.routines(id)),
            _ => Element::Bytes(self.program.align_of(ty)),
        }
    }
}
