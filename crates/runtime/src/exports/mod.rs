//! The `extern "C"` entry points. Their callers are compiled programs, which keep the contracts
//! that [`ferrotran_abi`] states; every `unsafe` block here rests on those.

mod cfi;
mod circumstances;
mod coverage;
mod gfortran;
mod io;
mod library;
mod matmul;
mod program;
#[cfg(test)]
mod signatures;

pub(crate) use io::abandon_statements;

use std::ffi::{CStr, c_char};

/// # Safety
/// `text` must point to `length` bytes, if that is positive.
unsafe fn string<'a>(text: *const u8, length: i64) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if length > 0 { unsafe { std::slice::from_raw_parts(text, length as usize) } } else { &[] }
}

/// `"file:line"` as `line N of file F`.
///
/// # Safety
/// `place` must be null or NUL-terminated.
unsafe fn describe_place(place: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    let place = (!place.is_null()).then(|| unsafe { CStr::from_ptr(place) })?.to_string_lossy();
    Some(match place.rsplit_once(':') {
        Some((file, line)) => format!("line {line} of file {file}"),
        None => place.into_owned(),
    })
}
