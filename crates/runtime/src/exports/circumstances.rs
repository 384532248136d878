//! What compiled code must know of the rest of the program, and so can learn only as it runs.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static OBSERVES_FLOATS: Cell<bool> = const { Cell::new(false) };
}
static HAS_THREAD_PRIVATE_READER: AtomicBool = AtomicBool::new(false);
static IS_MEMORY_UNIFIED: AtomicBool = AtomicBool::new(false);
static IS_OFFLOAD_DISABLED: AtomicBool = AtomicBool::new(false);

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_observe_floats(flag: i32) -> i32 {
    OBSERVES_FLOATS.replace(flag != 0).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_are_floats_observed() -> i32 {
    (OBSERVES_FLOATS.get() || !crate::arch::has_default_float_modes()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_note_thread_private_reader() {
    HAS_THREAD_PRIVATE_READER.store(true, Relaxed);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_has_thread_private_reader() -> i32 {
    HAS_THREAD_PRIVATE_READER.load(Relaxed).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_disable_offload() {
    IS_OFFLOAD_DISABLED.store(true, Relaxed);
}

/// The device runtime asks this.
#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_is_offload_disabled() -> bool {
    IS_OFFLOAD_DISABLED.load(Relaxed)
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_unify_memory() {
    IS_MEMORY_UNIFIED.store(true, Relaxed);
}

/// The device runtime asks this too.
#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_is_memory_unified() -> bool {
    IS_MEMORY_UNIFIED.load(Relaxed)
}
