//! The descriptor: `CFI_cdesc_t` in gfortran's layout, so that C code built with the system's
//! `ISO_Fortran_binding.h` reads it.
//!
//! A [`Header`] is followed by `rank` [`Dim`]s and, for derived and polymorphic entities, by the
//! addendum: one pointer to the dynamic type's description. The runtime never reads the addendum.
//! Strides are in bytes, and need not be multiples of the element length.

use crate::target::{Category, POINTER_SIZE};
use std::ffi::c_void;
use std::mem::offset_of;

pub const MAX_RANK: usize = 15;
/// The value of the version field.
pub const VERSION: i32 = 1;
pub const ALIGN: u64 = 8;

/// The fixed part of a descriptor.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Header {
    /// Address of the first element; null if unallocated or disassociated.
    pub base_addr: *mut c_void,
    /// Bytes in one element; for character, length times kind.
    pub elem_len: usize,
    pub version: i32,
    pub rank: i8,
    /// An [`Attribute`].
    pub attribute: i8,
    /// See [`type_code`].
    pub type_code: i16,
}

impl Header {
    /// The dimensions that follow a header.
    ///
    /// # Safety
    /// `header` must start a whole descriptor, which outlives the result.
    pub unsafe fn dims<'d>(header: *const Header) -> &'d [Dim] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(header.add(1).cast(), (*header).rank as usize) }
    }
}

/// One dimension of an array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Dim {
    pub lower: i64,
    /// -1 in the last dimension of an assumed-size array.
    pub extent: i64,
    /// Bytes from one element to the next.
    pub stride: i64,
}

/// Calls `visit` with `start` plus each element's distance in bytes from the first, in array order.
pub fn each_offset(dims: &[Dim], start: isize, visit: &mut dyn FnMut(isize)) {
    let Some((last, inner)) = dims.split_last() else { return visit(start) };
    (0..last.extent).for_each(|at| each_offset(inner, start + (at * last.stride) as isize, visit));
}

/// Byte offset of the base address (a pointer).
pub const BASE_OFFSET: u64 = offset_of!(Header, base_addr) as u64;
/// Byte offset of the element length (i64).
pub const ELEM_LEN_OFFSET: u64 = offset_of!(Header, elem_len) as u64;
/// Byte offset of the version (i32).
pub const VERSION_OFFSET: u64 = offset_of!(Header, version) as u64;
/// Byte offset of the rank (i8).
pub const RANK_OFFSET: u64 = offset_of!(Header, rank) as u64;
/// Byte offset of the attribute (i8).
pub const ATTRIBUTE_OFFSET: u64 = offset_of!(Header, attribute) as u64;
/// Byte offset of the type code (i16).
pub const TYPE_OFFSET: u64 = offset_of!(Header, type_code) as u64;
/// Byte offset of the first dimension.
pub const DIMS_OFFSET: u64 = size_of::<Header>() as u64;
/// Bytes in one dimension's three i64 fields.
pub const DIM_SIZE: u64 = size_of::<Dim>() as u64;

/// Byte offset of the lower bound of dimension `dim`, counted from 0.
pub const fn lower_offset(dim: usize) -> u64 {
    DIMS_OFFSET + DIM_SIZE * dim as u64
}

/// Byte offset of the extent of dimension `dim`, counted from 0.
pub const fn extent_offset(dim: usize) -> u64 {
    lower_offset(dim) + offset_of!(Dim, extent) as u64
}

/// Byte offset of the stride of dimension `dim`, counted from 0.
pub const fn stride_offset(dim: usize) -> u64 {
    lower_offset(dim) + offset_of!(Dim, stride) as u64
}

/// Byte offset of the type addendum, which follows the last dimension.
pub const fn addendum_offset(rank: usize) -> u64 {
    lower_offset(rank)
}

/// Bytes in a descriptor of this rank.
pub const fn size(rank: usize, has_addendum: bool) -> u64 {
    addendum_offset(rank) + if has_addendum { POINTER_SIZE } else { 0 }
}

/// The value of the attribute field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i8)]
pub enum Attribute {
    Pointer = 0,
    Allocatable = 1,
    Other = 2,
}

/// Type code of any derived type.
pub const TYPE_STRUCT: i16 = 6;
/// Type code of `type(c_ptr)`.
pub const TYPE_C_PTR: i16 = 7;
/// Type code of `type(c_funptr)`.
pub const TYPE_C_FUNPTR: i16 = 8;
/// Type code of anything else.
pub const TYPE_OTHER: i16 = -1;

/// The type code of an intrinsic type.
pub const fn type_code(category: Category, kind: u8) -> i16 {
    category as i16 + 256 * kind as i16
}

/// The category and kind that a type code names, if it is that of an intrinsic type.
#[inline]
pub const fn intrinsic_type(code: i16) -> Option<(Category, u8)> {
    match code.to_le_bytes() {
        [category @ 1..=5, kind] => Some((Category::ALL[category as usize - 1], kind)),
        _ => None,
    }
}

/// What gfortran 8 and later pass for an array, to a procedure without BIND(C).
pub mod gfortran {
    #[repr(C)]
    pub struct Header {
        pub data: *mut std::ffi::c_void,
        /// Added to the sum of subscripts times strides.
        pub offset: i64,
        pub elem_len: usize,
        pub version: i32,
        pub rank: i8,
        /// As in [`super::Category`] for numbers and logicals.
        pub class: i8,
        pub attribute: i16,
        /// Bytes in a stride of one.
        pub span: usize,
    }

    #[repr(C)]
    pub struct Dim {
        pub stride: i64,
        pub lower: i64,
        pub upper: i64,
    }

    pub const DERIVED: i8 = 5;
    pub const CHARACTER: i8 = 6;

    pub const fn size(rank: usize) -> u64 {
        (size_of::<Header>() + rank * size_of::<Dim>()) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_is_that_of_the_c_header() {
        let fixed = [BASE_OFFSET, ELEM_LEN_OFFSET, VERSION_OFFSET, RANK_OFFSET, ATTRIBUTE_OFFSET];
        assert_eq!(fixed, [0, 8, 16, 20, 21]);
        assert_eq!([TYPE_OFFSET, lower_offset(1), extent_offset(1)], [22, 48, 56]);
        assert_eq!([stride_offset(1), size(2, false), size(2, true)], [64, 72, 80]);
    }

    #[test]
    fn type_codes_are_those_of_the_c_header() {
        assert_eq!(type_code(Category::Real, 8), 2051);
        assert_eq!(intrinsic_type(261), Some((Category::Character, 1)));
        assert_eq!(intrinsic_type(TYPE_STRUCT), None);
        assert_eq!(intrinsic_type(TYPE_OTHER), None);
    }
}
