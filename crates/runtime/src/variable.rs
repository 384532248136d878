//! The program's own data, as the runtime sees it.

use crate::number::{Float, Rounding};
use ferrotran_abi::Category;
use ferrotran_abi::descriptor::{Attribute, Dim, Header, intrinsic_type};
use std::slice;

/// An intrinsic type and its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub category: Category,
    pub kind: u8,
}

impl Type {
    pub fn from_code(code: i16) -> Option<Type> {
        intrinsic_type(code).map(|(category, kind)| Type { category, kind })
    }
}

/// The value of an integer or logical of any kind.
pub fn load_integer(bytes: &[u8]) -> i128 {
    match *bytes {
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => {
            let unused = 128 - 8 * bytes.len().clamp(1, 16);
            (load_bits(bytes) << unused) as i128 >> unused
        }
    }
}

/// The first 16 bytes or fewer, as an unsigned number.
pub fn load_bits(bytes: &[u8]) -> u128 {
    let mut wide = [0; 16];
    let length = bytes.len().min(16);
    wide[..length].copy_from_slice(&bytes[..length]);
    u128::from_le_bytes(wide)
}

/// Stores as many low bytes of `value` as fit.
pub fn store_integer(bytes: &mut [u8], value: i128) {
    let length = bytes.len().min(16);
    bytes[..length].copy_from_slice(&value.to_le_bytes()[..length]);
}

/// Assigns to a default character variable: cuts `text` short or pads it with blanks.
pub fn store_string(bytes: &mut [u8], text: &[u8]) {
    let (head, padding) = bytes.split_at_mut(text.len().min(bytes.len()));
    head.copy_from_slice(&text[..head.len()]);
    padding.fill(b' ');
}

/// `text` without trailing blanks.
pub fn trim(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
}

/// A scalar or array that belongs to the program. Elements are numbered from 0 in array order.
#[derive(Clone, Debug)]
pub struct Variable {
    base: *mut u8,
    elem_len: usize,
    /// `None` for a derived type.
    ty: Option<Type>,
    dims: Vec<Dim>,
    /// The descriptor of a string that takes the length of whatever is assigned to it.
    fitted: Option<*mut Header>,
}

impl Variable {
    /// # Safety
    /// Every element that the arguments describe must stay valid while the result or anything made
    /// from it lives, and must be writable if it is changed through them.
    pub unsafe fn new(base: *mut u8, elem_len: usize, ty: Option<Type>, dims: &[Dim]) -> Self {
        let mut dims = dims.to_vec();
        for dim in &mut dims {
            dim.extent = if base.is_null() { 0 } else { dim.extent.max(0) };
        }
        // Empty strings and arrays may have a null address, which no slice may.
        let (base, elem_len) =
            if base.is_null() { (std::ptr::dangling_mut(), 0) } else { (base, elem_len) };
        Variable { base, elem_len, ty, dims, fitted: None }
    }

    /// # Safety
    /// `descriptor` must point to a whole descriptor, whose data is as [`Variable::new`] requires.
    /// That of an allocatable scalar string must be the variable's own, and last as long.
    pub unsafe fn from_descriptor(descriptor: *const Header) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let header = *descriptor;
            let ty = Type::from_code(header.type_code);
            let is_fitted = header.attribute == Attribute::Allocatable as i8
                && header.rank == 0
                && ty.is_some_and(|ty| ty.category == Category::Character);
            let (base, dims) = (header.base_addr.cast(), Header::dims(descriptor));
            let fitted = is_fitted.then_some(descriptor.cast_mut());
            Variable { fitted, ..Variable::new(base, header.elem_len, ty, dims) }
        }
    }

    pub fn ty(&self) -> Option<Type> {
        self.ty
    }

    /// The kind, or 0 for a derived type.
    pub fn kind(&self) -> u8 {
        self.ty.map_or(0, |ty| ty.kind)
    }

    pub fn elem_len(&self) -> usize {
        self.elem_len
    }

    pub fn dims(&self) -> &[Dim] {
        &self.dims
    }

    pub fn count(&self) -> usize {
        self.dims.iter().map(|dim| dim.extent as usize).product()
    }

    /// Bytes from the first element to element `index`.
    pub fn offset(&self, index: usize) -> isize {
        assert!(index < self.count(), "element out of bounds");
        let Some((last, inner)) = self.dims.split_last() else { return 0 };
        let (mut rest, mut offset) = (index as i64, 0);
        for dim in inner {
            offset += rest % dim.extent * dim.stride;
            rest /= dim.extent;
        }
        (offset + rest * last.stride) as isize
    }

    pub fn element(&self, index: usize) -> &[u8] {
        // SAFETY: `offset` checks the index, and the constructor's caller vouched for each element.
        unsafe {
            slice::from_raw_parts(self.base.wrapping_offset(self.offset(index)), self.elem_len)
        }
    }

    pub fn element_mut(&mut self, index: usize) -> &mut [u8] {
        let address = self.base.wrapping_offset(self.offset(index));
        // SAFETY: as in `element`.
        unsafe { slice::from_raw_parts_mut(address, self.elem_len) }
    }

    /// The same bytes as an array whose elements are the longest contiguous runs of this one's.
    pub fn into_runs(mut self) -> Variable {
        while let Some(dim) = self.dims.first()
            && dim.extent > 0
            && (dim.extent == 1 || dim.stride == self.elem_len as i64)
        {
            self.elem_len *= self.dims.remove(0).extent as usize;
        }
        self
    }

    /// # Safety
    /// The same elements must also exist `bytes` further on, as a component does in each element
    /// of its parent.
    pub unsafe fn displaced(&self, bytes: isize) -> Variable {
        Variable { base: self.base.wrapping_offset(bytes), ..self.clone() }
    }

    /// The value of a scalar integer, limited to the range of i64.
    pub fn integer(&self) -> i64 {
        load_integer(self.element(0)).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    pub fn logical(&self) -> bool {
        self.integer() != 0
    }

    pub fn real(&self) -> f64 {
        Float::load(self.element(0), self.kind()).to_f64()
    }

    /// The characters of a scalar string, without trailing blanks.
    pub fn trimmed(&self) -> &[u8] {
        trim(self.element(0))
    }

    pub fn set_integer(&mut self, value: i64) {
        store_integer(self.element_mut(0), value.into());
    }

    pub fn set_real(&mut self, index: usize, value: f64) {
        let kind = self.kind();
        Float::from_f64(value).store(self.element_mut(index), kind, Rounding::Nearest);
    }

    pub fn takes_any_length(&self) -> bool {
        self.fitted.is_some()
    }

    /// Prepares a string for a value of this many characters.
    pub fn fit_length(&mut self, length: usize) {
        let Some(descriptor) = self.fitted else { return };
        let bytes = length * usize::from(self.kind());
        // SAFETY: the descriptor is the variable's own, and its data is null or on the C heap.
        let header = unsafe {
            (*descriptor).base_addr = libc::realloc((*descriptor).base_addr, bytes.max(1));
            &mut *descriptor
        };
        if header.base_addr.is_null() {
            crate::termination::fail_with(1, None, "Cannot allocate a deferred-length string");
        }
        header.elem_len = bytes;
        self.base = header.base_addr.cast();
        self.elem_len = bytes;
    }

    pub fn set_string(&mut self, text: &[u8]) {
        self.fit_length(text.len());
        store_string(self.element_mut(0), text);
    }
}
