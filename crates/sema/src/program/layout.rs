//! Sizes and alignments.

use super::{Image, Indirection, Kind, Length, Object, Program, Run, Shape, Type};
use crate::constant::element_count;
use ferrotran_abi::target::{self, POINTER_SIZE};
use ferrotran_abi::{Category, descriptor};

const LARGEST_ALIGN: u64 = 16;

impl Type {
    /// The category and kind of an intrinsic type.
    pub fn intrinsic(self) -> Option<(Category, Kind)> {
        match self {
            Type::Integer(kind) => Some((Category::Integer, kind)),
            Type::Real(kind) => Some((Category::Real, kind)),
            Type::Complex(kind) => Some((Category::Complex, kind)),
            Type::Logical(kind) => Some((Category::Logical, kind)),
            Type::Character(kind) => Some((Category::Character, kind)),
            _ => None,
        }
    }

    pub fn new(category: Category, kind: Kind) -> Type {
        match category {
            Category::Integer => Type::Integer(kind),
            Category::Real => Type::Real(kind),
            Category::Complex => Type::Complex(kind),
            Category::Logical => Type::Logical(kind),
            Category::Character => Type::Character(kind),
        }
    }

    pub fn category(self) -> Option<Category> {
        self.intrinsic().map(|(category, _)| category)
    }

    /// Zero for a type that is not intrinsic.
    pub fn kind(self) -> Kind {
        self.intrinsic().map_or(0, |(_, kind)| kind)
    }
}

impl Shape {
    /// The lower bounds and extents, if all are constant.
    pub fn constant_bounds(&self) -> Option<(Vec<i64>, Vec<u64>)> {
        match self {
            Shape::Scalar => Some(Default::default()),
            Shape::Explicit(bounds) => bounds
                .iter()
                .map(|bounds| {
                    let lower = bounds.lower.as_integer()? as i64;
                    let upper = bounds.upper.as_ref()?.as_integer()? as i64;
                    Some((lower, (i128::from(upper) - i128::from(lower) + 1).max(0) as u64))
                })
                .collect(),
            Shape::Assumed(_) | Shape::Deferred(_) | Shape::AssumedRank => None,
        }
    }

    pub fn is_assumed_size(&self) -> bool {
        matches!(self, Shape::Explicit(bounds) if bounds.last().is_some_and(|b| b.upper.is_none()))
    }
}

impl Object {
    /// The bytes at the end of an allocatable that hold its cobounds.
    pub fn cobound_bytes(&self) -> u64 {
        16 * u64::from(self.corank)
    }
}

impl Program {
    /// Bytes in one value of the type, or in one character; zero where the type leaves it open.
    pub fn size_of(&self, ty: Type) -> u64 {
        match ty {
            Type::Derived(derived) => self.derived_types[derived].size,
            Type::Procedure(_) => POINTER_SIZE,
            _ => ty.intrinsic().map_or(0, |(category, kind)| target::size_of(category, kind)),
        }
    }

    pub fn align_of(&self, ty: Type) -> u64 {
        match ty {
            Type::Derived(derived) => self.derived_types[derived].align,
            Type::Class(_) | Type::Unlimited => LARGEST_ALIGN,
            Type::Procedure(_) => POINTER_SIZE,
            _ => ty.intrinsic().map_or(1, |(category, kind)| target::align_of(category, kind)),
        }
    }

    /// Bytes in one element of the object, if that is constant.
    pub fn element_size(&self, object: &Object) -> Option<u64> {
        match object.length {
            None if object.ty.is_polymorphic() => None,
            None => Some(self.size_of(object.ty)),
            Some(Length::Constant(length)) => Some(self.size_of(object.ty).saturating_mul(length)),
            Some(_) => None,
        }
    }

    /// The size and alignment of what a variable or component holds in place: its data, or else
    /// its descriptor or address. `None` when the size is not constant.
    pub fn storage_of(&self, object: &Object) -> Option<(u64, u64)> {
        if object.indirection == Indirection::Direct {
            let count = element_count(&object.shape.constant_bounds()?.1);
            let size = self.element_size(object)?.saturating_mul(count);
            return Some((size, self.align_of(object.ty)));
        }
        let descriptor_bytes = match object.shape {
            Shape::AssumedRank => return None,
            Shape::Scalar if object.length.is_none() && !object.ty.is_polymorphic() => POINTER_SIZE,
            _ => descriptor::size(object.shape.rank().into(), true),
        };
        Some((descriptor_bytes + object.cobound_bytes(), descriptor::ALIGN))
    }
}

impl Image {
    /// The most bytes of one constant or initialised variable, all of which go in the object file.
    pub const LARGEST_STORED: u64 = 1 << 34;

    pub fn size(&self) -> u64 {
        self.0.iter().map(Run::size).sum()
    }

    /// Every byte, unless the image holds an address.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        for run in &self.0 {
            match run {
                Run::Zeros(count) => bytes.resize(bytes.len() + *count as usize, 0),
                Run::Bytes(more) => bytes.extend_from_slice(more),
                Run::Repeat { count, image } => {
                    bytes.extend(image.to_bytes()?.repeat(*count as usize))
                }
                Run::Address { .. } => return None,
            }
        }
        Some(bytes)
    }

    pub fn is_zero(&self) -> bool {
        self.0.iter().all(|run| matches!(run, Run::Zeros(_)))
    }
}

impl Run {
    pub fn size(&self) -> u64 {
        match self {
            Run::Zeros(count) => *count,
            Run::Bytes(bytes) => bytes.len() as u64,
            Run::Repeat { count, image } => count * image.size(),
            Run::Address { .. } => POINTER_SIZE,
        }
    }
}
