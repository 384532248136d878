//! Values that compiled code passes in. Nothing in Rust can make one from an arbitrary address.

use std::ffi::{CStr, c_char};
use std::fmt;

/// A source position: a NUL-terminated `"file:line"` that lives as long as the program, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Place(*const c_char);

impl Place {
    pub const UNKNOWN: Place = Place(std::ptr::null());
}

impl fmt::Display for Place {
    /// Writes `file:line: `, to start a message with, or nothing if the place is unknown.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_null() {
            return Ok(());
        }
        // SAFETY: the ABI promises a NUL-terminated string.
        write!(f, "{}: ", unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }
}

/// The characters of a string argument. A negative length counts as zero.
///
/// # Safety
/// `text` points to `length` bytes that stay unchanged for `'a`.
pub unsafe fn string<'a>(text: *const u8, length: i64) -> &'a [u8] {
    match usize::try_from(length) {
        Ok(0) | Err(_) => &[],
        // SAFETY: the caller's promise.
        Ok(length) => unsafe { std::slice::from_raw_parts(text, length) },
    }
}
