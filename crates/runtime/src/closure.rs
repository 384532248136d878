//! Internal procedures as plain function pointers, with no executable data.
//!
//! Stub `n` of a fixed pool puts the frame in slot `n` into the static-chain register, and jumps to
//! the code in that slot.

use crate::arch::{STUB_SIZE, stubs};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// How many closures can exist at once, over all threads.
pub const LIMIT: usize = 16384;

#[repr(C)]
pub struct Slot {
    code: AtomicUsize,
    frame: AtomicUsize,
}

pub static SLOTS: [Slot; LIMIT] =
    [const { Slot { code: AtomicUsize::new(0), frame: AtomicUsize::new(0) } }; LIMIT];

struct Pool {
    /// Slots from this one on have never been used.
    fresh: usize,
    freed: Vec<usize>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { fresh: 0, freed: Vec::new() });

fn first_stub() -> *const u8 {
    stubs as *const u8
}

/// A function that calls `code` with `frame`, or `None` if the pool is used up.
pub fn new(code: *const u8, frame: *const u8) -> Option<*const u8> {
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let index = pool.freed.pop().unwrap_or(pool.fresh);
    let slot = SLOTS.get(index)?;
    pool.fresh = pool.fresh.max(index + 1);
    slot.code.store(code.expose_provenance(), Ordering::Release);
    slot.frame.store(frame.expose_provenance(), Ordering::Release);
    Some(first_stub().wrapping_add(index * STUB_SIZE))
}

/// Gives a stub back. Null is ignored.
pub fn free(closure: *const u8) {
    if let Some(offset) = closure.addr().checked_sub(first_stub().addr()) {
        POOL.lock().unwrap_or_else(PoisonError::into_inner).freed.push(offset / STUB_SIZE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::add_frame;

    #[test]
    fn every_stub_passes_its_own_frame_and_is_reused() {
        let make = |frame| new(add_frame as *const u8, std::ptr::without_provenance(frame));
        let closures: Vec<_> = (0..).map_while(make).collect();
        assert_eq!(closures.len(), LIMIT);
        for (frame, &closure) in closures.iter().enumerate() {
            // SAFETY: the stub leads to `add_frame`, which has this signature.
            let function: extern "C" fn(usize) -> usize = unsafe { std::mem::transmute(closure) };
            assert_eq!(function(7), frame + 7);
        }
        free(closures[5]);
        assert_eq!(make(0), Some(closures[5]));
    }
}
