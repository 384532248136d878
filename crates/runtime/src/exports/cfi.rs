//! The functions of `ISO_Fortran_binding.h` (F2018 18.5.5), with the codes of gfortran's header.
//! Their callers promise what the standard asks of them.

use ferrotran_abi::descriptor::{self, Attribute, Dim, Header, MAX_RANK, intrinsic_type};
use ferrotran_abi::{Category, target};
use std::ffi::c_void;
use std::slice::from_raw_parts_mut;

const SUCCESS: i32 = 0;
const BASE_IS_NULL: i32 = 2;
const BASE_IS_NOT_NULL: i32 = 3;
const BAD_ELEMENT_LENGTH: i32 = 4;
const BAD_RANK: i32 = 5;
const BAD_TYPE: i32 = 6;
const BAD_ATTRIBUTE: i32 = 7;
const BAD_EXTENT: i32 = 8;
const BAD_DESCRIPTOR: i32 = 10;
const NO_MEMORY: i32 = 11;
const OUT_OF_BOUNDS: i32 = 12;

const POINTER: i8 = Attribute::Pointer as i8;
const ALLOCATABLE: i8 = Attribute::Allocatable as i8;
const OTHER: i8 = Attribute::Other as i8;

/// A copy of a descriptor, so that a result may be its own source.
struct Described {
    header: Header,
    dims: Vec<Dim>,
}

impl Described {
    /// # Safety
    /// `address` must be null or lead to a whole descriptor.
    unsafe fn read(address: *const Header) -> Result<Described, i32> {
        // SAFETY: the caller's promise.
        unsafe {
            let header = *address.as_ref().ok_or(BAD_DESCRIPTOR)?;
            require(header.rank >= 0, BAD_RANK)?;
            Ok(Described { header, dims: Header::dims(address).to_vec() })
        }
    }

    /// # Safety
    /// `address` must have room for a descriptor of this rank.
    unsafe fn write(&self, address: *mut Header) {
        // SAFETY: the caller's promise.
        unsafe {
            *address = self.header;
            from_raw_parts_mut(address.add(1).cast(), self.dims.len()).copy_from_slice(&self.dims);
        }
    }

    fn is_string(&self) -> bool {
        matches!(intrinsic_type(self.header.type_code), Some((Category::Character, _)))
    }

    /// Makes the elements adjacent, and gives their size in all.
    fn pack(&mut self) -> Option<i64> {
        self.dims.iter_mut().try_fold(self.header.elem_len as i64, |stride, dim| {
            dim.stride = stride;
            stride.checked_mul(dim.extent)
        })
    }

    fn agrees_with(&self, source: &Described) -> Result<(), i32> {
        require(self.header.elem_len == source.header.elem_len, BAD_ELEMENT_LENGTH)?;
        require(self.header.type_code == source.header.type_code, BAD_TYPE)
    }
}

fn require(holds: bool, otherwise: i32) -> Result<(), i32> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Changes a descriptor, unless `change` fails.
///
/// # Safety
/// As for [`Described::read`].
unsafe fn update(
    address: *mut Header,
    change: impl FnOnce(&mut Described) -> Result<(), i32>,
) -> i32 {
    // SAFETY: the caller's promise.
    let outcome = unsafe {
        Described::read(address).and_then(|mut it| change(&mut it).map(|()| it.write(address)))
    };
    outcome.err().unwrap_or(SUCCESS)
}

/// # Safety
/// `values` must be null or have an element at `position`.
unsafe fn given(values: *const i64, position: usize) -> Option<i64> {
    // SAFETY: the caller's promise.
    (!values.is_null()).then(|| unsafe { *values.add(position) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_address(
    descriptor: *const Header,
    subscripts: *const i64,
) -> *mut c_void {
    // SAFETY: the caller passes a descriptor, and a subscript for each dimension.
    unsafe {
        let Ok(Described { header, dims }) = Described::read(descriptor) else {
            return std::ptr::null_mut();
        };
        let distance = |(at, dim): (usize, &Dim)| (*subscripts.add(at) - dim.lower) * dim.stride;
        header
            .base_addr
            .wrapping_byte_offset(dims.iter().enumerate().map(distance).sum::<i64>() as isize)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_allocate(
    descriptor: *mut Header,
    lower: *const i64,
    upper: *const i64,
    elem_len: usize,
) -> i32 {
    // SAFETY: the caller passes a descriptor, and bounds for each dimension.
    unsafe {
        update(descriptor, |it| {
            require(it.header.attribute != OTHER, BAD_ATTRIBUTE)?;
            require(it.header.base_addr.is_null(), BASE_IS_NOT_NULL)?;
            if it.is_string() {
                it.header.elem_len = elem_len;
            }
            for (at, dim) in it.dims.iter_mut().enumerate() {
                let (lower, upper) = given(lower, at).zip(given(upper, at)).ok_or(BAD_EXTENT)?;
                (dim.lower, dim.extent) =
                    (lower, upper.saturating_sub(lower).saturating_add(1).max(0));
            }
            it.header.base_addr = libc::malloc(it.pack().ok_or(NO_MEMORY)?.max(1) as usize);
            require(!it.header.base_addr.is_null(), NO_MEMORY)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_deallocate(descriptor: *mut Header) -> i32 {
    // SAFETY: the caller passes a descriptor of what ALLOCATE or `CFI_allocate` gave.
    unsafe {
        update(descriptor, |it| {
            require(!it.header.base_addr.is_null(), BASE_IS_NULL)?;
            require(it.header.attribute != OTHER, BAD_ATTRIBUTE)?;
            libc::free(std::mem::take(&mut it.header.base_addr));
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_establish(
    descriptor: *mut Header,
    base_addr: *mut c_void,
    attribute: i8,
    type_code: i16,
    elem_len: usize,
    rank: i8,
    extents: *const i64,
) -> i32 {
    let elem_len = match (intrinsic_type(type_code), type_code) {
        (Some((category, kind)), _) if category != Category::Character => {
            target::size_of(category, kind) as usize
        }
        (_, descriptor::TYPE_C_PTR | descriptor::TYPE_C_FUNPTR) => size_of::<*const c_void>(),
        _ => elem_len,
    };
    let establish = || {
        require(!descriptor.is_null(), BAD_DESCRIPTOR)?;
        require((0..=MAX_RANK as i8).contains(&rank), BAD_RANK)?;
        require((POINTER..=OTHER).contains(&attribute), BAD_ATTRIBUTE)?;
        require(attribute != ALLOCATABLE || base_addr.is_null(), BASE_IS_NOT_NULL)?;
        let header = Header {
            base_addr,
            elem_len,
            version: descriptor::VERSION,
            rank,
            attribute,
            type_code,
        };
        let mut new = Described { header, dims: vec![Dim::default(); rank as usize] };
        for (at, dim) in new.dims.iter_mut().enumerate().filter(|_| !base_addr.is_null()) {
            // SAFETY: the caller passes an extent for each dimension of an object that exists.
            dim.extent = unsafe { given(extents, at) }.filter(|&it| it >= 0).ok_or(BAD_EXTENT)?;
        }
        new.pack().ok_or(BAD_EXTENT)?;
        // SAFETY: the caller has room for this rank.
        unsafe { new.write(descriptor) };
        Ok(())
    };
    establish().err().unwrap_or(SUCCESS)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_is_contiguous(descriptor: *const Header) -> i32 {
    // SAFETY: the caller passes a descriptor.
    let Ok(Described { header, dims }) = (unsafe { Described::read(descriptor) }) else { return 0 };
    let follows = |stride: i64, dim: &Dim| {
        (dim.stride == stride || dim.extent == 1).then(|| stride * dim.extent)
    };
    let is_dense = dims.iter().try_fold(header.elem_len as i64, follows).is_some();
    (is_dense && !dims.is_empty() && !header.base_addr.is_null()).into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_section(
    result: *mut Header,
    source: *const Header,
    lower: *const i64,
    upper: *const i64,
    strides: *const i64,
) -> i32 {
    // SAFETY: the caller passes descriptors, and lists that are null or as long as the source's rank.
    unsafe {
        update(result, |it| {
            let source = Described::read(source)?;
            require(!source.header.base_addr.is_null(), BASE_IS_NULL)?;
            require(it.header.attribute != ALLOCATABLE, BAD_ATTRIBUTE)?;
            it.agrees_with(&source)?;
            let (mut dims, mut offset) = (Vec::new(), 0);
            for (at, dim) in source.dims.iter().enumerate() {
                require(dim.extent >= 0 || !upper.is_null(), BAD_EXTENT)?;
                let first = given(lower, at).unwrap_or(dim.lower);
                let last = given(upper, at).unwrap_or(dim.lower + dim.extent - 1);
                let step = given(strides, at).unwrap_or(1);
                let extent = (last - first + step).checked_div(step).map_or(1, |it| it.max(0));
                let is_inside = |index: i64| {
                    index >= dim.lower && (dim.extent < 0 || index < dim.lower + dim.extent)
                };
                require(
                    extent == 0 || is_inside(first) && is_inside(first + (extent - 1) * step),
                    OUT_OF_BOUNDS,
                )?;
                offset += (first - dim.lower) * dim.stride;
                dims.extend((step != 0).then_some(Dim {
                    lower: 0,
                    extent,
                    stride: step * dim.stride,
                }));
            }
            require(!source.dims.is_empty() && dims.len() == it.dims.len(), BAD_RANK)?;
            (it.header.base_addr, it.dims) =
                (source.header.base_addr.wrapping_byte_offset(offset as isize), dims);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_select_part(
    result: *mut Header,
    source: *const Header,
    displacement: usize,
    elem_len: usize,
) -> i32 {
    // SAFETY: the caller passes descriptors.
    unsafe {
        update(result, |it| {
            let source = Described::read(source)?;
            require(it.header.attribute != ALLOCATABLE, BAD_ATTRIBUTE)?;
            require(!source.header.base_addr.is_null(), BASE_IS_NULL)?;
            require(it.dims.len() == source.dims.len(), BAD_RANK)?;
            require(source.dims.iter().all(|dim| dim.extent >= 0), BAD_DESCRIPTOR)?;
            if it.is_string() {
                it.header.elem_len = elem_len;
            }
            require(
                displacement.saturating_add(it.header.elem_len) <= source.header.elem_len,
                OUT_OF_BOUNDS,
            )?;
            it.header.base_addr = source.header.base_addr.wrapping_byte_add(displacement);
            it.dims = source.dims;
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn CFI_setpointer(
    result: *mut Header,
    source: *const Header,
    lower: *const i64,
) -> i32 {
    // SAFETY: the caller passes descriptors or a null source, and null or a bound for each dimension.
    unsafe {
        update(result, |it| {
            require(it.header.attribute == POINTER, BAD_ATTRIBUTE)?;
            it.header.base_addr = std::ptr::null_mut();
            let Ok(source) = Described::read(source) else { return Ok(()) };
            it.agrees_with(&source)?;
            require(it.dims.len() == source.dims.len(), BAD_RANK)?;
            require(
                source.header.attribute == POINTER || !source.header.base_addr.is_null(),
                BASE_IS_NULL,
            )?;
            (it.header.base_addr, it.dims) = (source.header.base_addr, source.dims);
            for (at, dim) in it.dims.iter_mut().enumerate() {
                dim.lower = given(lower, at).unwrap_or(dim.lower);
            }
            Ok(())
        })
    }
}
