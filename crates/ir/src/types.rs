//! The types of values. Memory has no type: addresses count bytes.

use ferrotran_abi::target::convention::Scalar;
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert};

choices! {
    #[derive(Copy, PartialOrd, Ord)]
    pub enum Float {
        "f16" F16,
        "f32" F32,
        "f64" F64,
        "f80" F80,
        "f128" F128,
    }

    #[derive(Copy, Default)]
    pub enum Type {
        "i1" I1,
        #[default]
        "i8" I8,
        "i16" I16,
        "i32" I32,
        "i64" I64,
        "i128" I128,
        "" Float(Float),
        "complex" Complex(Float),
        "ptr" Ptr,
        /// A descriptor of this rank, as a value: a view of storage.
        "view" View(u8),
        /// An array or string of this rank that has a value but no storage.
        "value" Value(u8),
    }
}

impl Float {
    /// The bytes that it occupies in memory.
    pub fn size(self) -> u64 {
        match self {
            Float::F16 => 2,
            Float::F32 => 4,
            Float::F64 => 8,
            Float::F80 | Float::F128 => 16,
        }
    }

    /// The bits of the nearest value of this format.
    pub fn encode(self, value: f64) -> u128 {
        fn narrow<T: rustc_apfloat::Float>(value: Double) -> u128
        where
            Double: FloatConvert<T>,
        {
            value.convert(&mut false).value.to_bits()
        }
        let value = Double::from_bits(value.to_bits().into());
        match self {
            Float::F16 => narrow::<Half>(value),
            Float::F32 => narrow::<Single>(value),
            Float::F64 => value.to_bits(),
            Float::F80 => narrow::<X87DoubleExtended>(value),
            Float::F128 => narrow::<Quad>(value),
        }
    }
}

impl Type {
    pub const F16: Type = Type::Float(Float::F16);
    pub const F32: Type = Type::Float(Float::F32);
    pub const F64: Type = Type::Float(Float::F64);

    /// The integer type of this many bytes.
    pub fn integer(bytes: u64) -> Option<Type> {
        [Type::I8, Type::I16, Type::I32, Type::I64, Type::I128]
            .into_iter()
            .find(|ty| ty.size() == bytes)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::I128)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float(_))
    }

    /// It fits in registers, and so can be loaded, stored and passed.
    pub fn is_scalar(self) -> bool {
        self.rank().is_none()
    }

    pub fn rank(self) -> Option<usize> {
        match self {
            Type::View(rank) | Type::Value(rank) => Some(rank.into()),
            _ => None,
        }
    }

    /// The bytes that a scalar occupies in memory.
    pub fn size(self) -> u64 {
        match self {
            Type::I1 | Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 => 4,
            Type::I64 | Type::Ptr => 8,
            Type::I128 => 16,
            Type::Float(format) => format.size(),
            Type::Complex(format) => 2 * format.size(),
            Type::View(_) | Type::Value(_) => 0,
        }
    }

    pub fn align(self) -> u64 {
        match self {
            Type::Complex(format) => format.size(),
            _ => self.size(),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Type::I1 => 1,
            Type::Float(Float::F80) => 80,
            _ => 8 * self.size() as u32,
        }
    }

    /// Wraps an integer to this type. Integers are held sign-extended, but `i1` as 0 or 1.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits().min(128);
        match self {
            Type::I1 => value & 1,
            _ if self.is_integer() => value << unused >> unused,
            _ => value,
        }
    }

    /// The bits of an integer of this type, zero-extended.
    pub fn unsigned(self, value: i128) -> u128 {
        let unused = 128 - self.bits().min(128);
        (value as u128) << unused >> unused
    }
}

/// A scalar type, as a calling convention sees it.
impl From<Type> for Scalar {
    fn from(ty: Type) -> Scalar {
        let kind = |format| (Type::Float(format).bits() / 8) as u8;
        match ty {
            Type::I1 => Scalar::Boolean,
            Type::Float(format) => Scalar::Real(kind(format)),
            Type::Complex(format) => Scalar::Complex(kind(format)),
            _ => Scalar::Integer(ty.size() as u8),
        }
    }
}
