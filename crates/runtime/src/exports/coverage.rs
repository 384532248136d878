//! The routines that LLVM's coverage pass calls, to write each file's counts as the program ends.

use crate::coverage::Counts;
use crate::sys;
use ferrotran_abi::gcov::{self, Version};
use std::ffi::{CStr, c_char};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Those of the file that is being written.
fn current() -> MutexGuard<'static, Option<Counts>> {
    static CURRENT: Mutex<Option<Counts>> = Mutex::new(None);
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

#[unsafe(no_mangle)]
pub extern "C" fn llvm_gcov_init(write_out: extern "C" fn(), _reset: extern "C" fn()) {
    sys::at_exit(write_out);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llvm_gcda_start_file(name: *const c_char, version: u32, stamp: u32) {
    // SAFETY: the name is NUL-terminated.
    let path = sys::path(unsafe { CStr::from_ptr(name) }.to_bytes());
    *current() = Some(Counts::new(path.into(), Version(version), stamp));
}

#[unsafe(no_mangle)]
pub extern "C" fn llvm_gcda_emit_function(number: u32, line_checksum: u32, graph_checksum: u32) {
    if let Some(counts) = &mut *current() {
        counts.push_function([number, line_checksum, graph_checksum]);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn llvm_gcda_emit_arcs(count: u32, counters: *const u64) {
    // SAFETY: the caller passes that many counters.
    let counters = unsafe { std::slice::from_raw_parts(counters, count as usize) };
    if let Some(counts) = &mut *current() {
        counts.push_counters(gcov::ARC_COUNTS, counters);
    }
}

/// The summary was written with the header, where gcov expects it.
#[unsafe(no_mangle)]
pub extern "C" fn llvm_gcda_summary_info() {}

#[unsafe(no_mangle)]
pub extern "C" fn llvm_gcda_end_file() {
    if let Some(counts) = current().take() {
        counts.save();
    }
}
