//! What a device has room for.

use super::context::Handle;
use super::device::Function;
use super::{answer, invalid, on_device, status};
use crate::CAPACITY;
use crate::memory::limits::MULTIPROCESSORS;
use std::ffi::c_int;

const DEVICE_CAPABILITY_MAJOR: c_int = 75;
const DEVICE_CAPABILITY_MINOR: c_int = 76;
const DEVICE_MULTIPROCESSORS: c_int = 16;
const LIMIT_STACK: c_int = 0;
const LIMIT_HEAP: c_int = 2;

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut c_int, which: c_int, _device: c_int) -> c_int {
    match which {
        DEVICE_MULTIPROCESSORS => answer(value, MULTIPROCESSORS as c_int),
        DEVICE_CAPABILITY_MAJOR => answer(value, 9),
        DEVICE_CAPABILITY_MINOR => answer(value, 0),
        _ => status(Err(invalid("attribute"))),
    }
}

/// As in CUDA, earlier work keeps the old limits.
#[unsafe(no_mangle)]
extern "C" fn cuCtxSetLimit(which: c_int, bytes: u64) -> c_int {
    on_device(|device| {
        device.wait_for_all()?;
        match which {
            LIMIT_STACK => device.memory.set_stack_limit(bytes),
            LIMIT_HEAP => device.memory.set_heap_limit(bytes),
            _ => Err(invalid("limit")),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetLimit(bytes: &mut u64, which: c_int) -> c_int {
    on_device(|device| {
        *bytes = match which {
            LIMIT_STACK => device.memory.stack_limit(),
            LIMIT_HEAP => device.memory.heap_limit(),
            _ => return Err(invalid("limit")),
        };
        Ok(())
    })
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
    function: Handle,
    threads: c_int,
    shared_bytes: u64,
) -> c_int {
    on_device(|device| {
        let Function { module, name, .. } = &device.functions[device.function(function)?];
        let threads = threads.unsigned_abs().into();
        *blocks = device.modules[*module].occupancy(name, threads, shared_bytes)? as c_int;
        Ok(())
    })
}
