//! Internal procedures as plain function pointers, with no page both writable and executable.
//!
//! Closures come in blocks of two pages. The first is filled once with identical stubs and then
//! made executable. Each stub reads its code address and frame from the same offset in the second.

use crate::foreign::Place;
use crate::program::fatal;
use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

const PAGE: usize = 4096;

/// `mov r10, [stub + PAGE]; jmp [stub + PAGE + 8]`, padded with `int3`.
const STUB: [u8; 16] = {
    let [a, b, c, d] = (PAGE as u32 - 7).to_le_bytes();
    let [e, f, g, h] = (PAGE as u32 + 8 - 13).to_le_bytes();
    [0x4c, 0x8b, 0x15, a, b, c, d, 0xff, 0x25, e, f, g, h, 0xcc, 0xcc, 0xcc]
};

/// Addresses of the stubs that are not in use.
static FREE: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// Maps a block, and returns the addresses of its stubs.
fn new_block() -> Option<impl Iterator<Item = usize>> {
    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
    // SAFETY: the mapping is new, and only its first page is written.
    let block = unsafe {
        let (access, flags) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
        let block = libc::mmap(std::ptr::null_mut(), 2 * PAGE, access, flags, -1, 0);
        if block == MAP_FAILED {
            return None;
        }
        std::slice::from_raw_parts_mut(block.cast(), PAGE / STUB.len()).fill(STUB);
        (libc::mprotect(block, PAGE, PROT_READ | PROT_EXEC) == 0).then_some(block as usize)?
    };
    Some((block..block + PAGE).step_by(STUB.len()))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_closure_new(code: *const c_void, frame: *const c_void) -> *const c_void {
    let mut free = FREE.lock().unwrap_or_else(PoisonError::into_inner);
    if free.is_empty() {
        free.extend(new_block().into_iter().flatten());
    }
    let Some(stub) = free.pop() else {
        drop(free);
        fatal(Place::UNKNOWN, "Cannot map memory to pass an internal procedure as an argument")
    };
    // SAFETY: this is the stub's own slot in the writable page, and the stub is not in use.
    unsafe { ((stub + PAGE) as *mut [*const c_void; 2]).write([frame, code]) };
    stub as *const c_void
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_closure_free(closure: *const c_void) {
    if !closure.is_null() {
        FREE.lock().unwrap_or_else(PoisonError::into_inner).push(closure as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[unsafe(naked)]
    extern "C" fn frame_plus(_: usize) -> usize {
        std::arch::naked_asm!("lea rax, [r10 + rdi]", "ret")
    }

    #[test]
    fn each_closure_keeps_its_frame_across_blocks() {
        let closures: Vec<_> =
            (0..600).map(|i| ferrotran_closure_new(frame_plus as _, i as _)).collect();
        for (i, closure) in closures.into_iter().enumerate() {
            // SAFETY: the closure jumps to `frame_plus`, and is freed once.
            unsafe {
                let call: extern "C" fn(usize) -> usize = std::mem::transmute(closure);
                assert_eq!(call(1000), 1000 + i);
                ferrotran_closure_free(closure);
            }
        }
    }
}
