//! CUDA's error codes, and each thread's last error.

use crate::lock;
use crate::place::place;
use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{Mutex, Once};
use std::thread::ThreadId;

/// A `cudaError_t`. Where the driver has the same error, it has the same number.
pub type Code = c_int;
pub const SUCCESS: Code = 0;
pub const INVALID_VALUE: Code = 1;
pub const INVALID_CONFIGURATION: Code = 9;

thread_local! {
    static LAST_ERROR: Cell<Code> = const { Cell::new(SUCCESS) };
}

/// For each thread, the warning about its first refused launch since it asked for its last error.
static UNNOTICED: Mutex<Vec<(ThreadId, String)>> = Mutex::new(Vec::new());

/// A launch has no status, so a program that does not ask would never learn that it did nothing.
pub fn refuse_launch(code: Code, why: &str) {
    static REPORTS_AT_EXIT: Once = Once::new();
    // SAFETY: the handler is a plain function.
    REPORTS_AT_EXIT.call_once(|| _ = unsafe { libc::atexit(report_unnoticed) });
    LAST_ERROR.set(code);
    let thread = std::thread::current().id();
    let mut unnoticed = lock(&UNNOTICED);
    if unnoticed.iter().all(|(other, _)| *other != thread) {
        let warning = format!(
            "Fortran runtime warning: The kernel launched at {} did not run, and the program never \
             asked for the error: {why}\n",
            place()
        );
        unnoticed.push((thread, warning));
    }
}

extern "C" fn report_unnoticed() {
    for (_, warning) in lock(&UNNOTICED).iter() {
        eprint!("{warning}");
    }
}
