//! The `extern "C"` entry points: those that directives call, and the two standards' routines.

mod directives;
mod environment;

use crate::Result;
use std::ffi::c_char;

unsafe extern "C" {
    /// The runtime's way to report an error and end the program.
    fn ferrotran_fatal(place: Place, message: *const u8, length: i64) -> !;
}

/// A directive's `"file:line"`, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Place(*const c_char);

impl Place {
    /// Does the work, and ends the program if it fails.
    fn run<T>(self, work: impl FnOnce() -> Result<T>) -> T {
        // SAFETY: the place is compiled code's or null, and the message is a string.
        work().unwrap_or_else(|text| unsafe {
            ferrotran_fatal(self, text.as_ptr(), text.len() as i64)
        })
    }
}
