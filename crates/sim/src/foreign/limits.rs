//! What a device has room for.

use super::{answer, invalid, on_device, status};
use crate::CAPACITY;
use std::ffi::c_int;

const DEVICE_CAPABILITY_MAJOR: c_int = 75;
const DEVICE_CAPABILITY_MINOR: c_int = 76;
const DEVICE_MULTIPROCESSORS: c_int = 16;
const RESIDENT_THREADS: c_int = 2048;
/// Few, so that small tests already have threads that take several iterations.
const MULTIPROCESSORS: c_int = 1;

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut c_int, which: c_int, _device: c_int) -> c_int {
    match which {
        DEVICE_MULTIPROCESSORS => answer(value, MULTIPROCESSORS),
        DEVICE_CAPABILITY_MAJOR => answer(value, 9),
        DEVICE_CAPABILITY_MINOR => answer(value, 0),
        _ => status(Err(invalid("attribute"))),
    }
}

/// The heap grows as needed, up to the most that a GPU could be asked for.
#[unsafe(no_mangle)]
extern "C" fn cuCtxSetLimit(which: c_int, bytes: usize) -> c_int {
    const STACK: c_int = 0;
    if which == STACK {
        crate::execute::STACK_BYTES.store(bytes as u64, std::sync::atomic::Ordering::Relaxed);
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: &mut u64, total: &mut u64) -> c_int {
    on_device(|device| {
        (*free, *total) = (device.memory.available(), CAPACITY);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: &mut c_int,
    _function: usize,
    threads: c_int,
    _shared_bytes: usize,
) -> c_int {
    answer(blocks, RESIDENT_THREADS / threads.max(1))
}
