//! The directive that each thread is executing, for messages and the profile.

use crate::static_text;
use std::cell::Cell;
use std::ffi::c_char;

thread_local! {
    /// Its `"file:line"`, or null.
    pub static PLACE: Cell<*const c_char> = const { Cell::new(std::ptr::null()) };
}

pub fn place() -> &'static str {
    // SAFETY: a place is null, or NUL-terminated and static.
    unsafe { static_text(PLACE.get()) }.unwrap_or("a runtime routine")
}
