//! Streams, events, pinned memory and copies. A stream or event is its index; stream 0 is the default.

use super::{Device, answer, invalid, on_device, trace};
use crate::Error;
use std::ffi::{c_int, c_uint, c_void};

unsafe extern "C" {
    fn malloc(bytes: usize) -> *mut c_void;
}

/// Runs an operation as part of a stream.
pub fn in_stream(stream: usize, work: impl FnOnce(&mut Device) -> Result<(), Error>) -> c_int {
    on_device(|device| {
        device.memory.streams.current = stream;
        let outcome = work(device);
        // Only the checker needs the order, and with no operation noted there is none to keep.
        if device.memory.is_checked {
            device.memory.streams.end(device.memory.clock);
        }
        outcome
    })
}

fn copy_in_stream(stream: usize, work: impl FnOnce(&mut Device) -> Result<(), Error>) -> c_int {
    trace::COPIES.add(1);
    in_stream(stream, work)
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(stream: &mut usize, _flags: c_uint) -> c_int {
    on_device(|device| {
        *stream = device.memory.streams.create();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: usize) -> c_int {
    trace::WAITS.add(1);
    cuStreamQuery(stream)
}

/// A stream has always caught up, and the host now knows it.
#[unsafe(no_mangle)]
extern "C" fn cuStreamQuery(stream: usize) -> c_int {
    on_device(|device| {
        device.memory.streams.synchronise(stream);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: &mut usize, _flags: c_uint) -> c_int {
    on_device(|device| {
        *event = device.memory.streams.create_event();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: usize, stream: usize) -> c_int {
    on_device(|device| device.memory.streams.record(event, stream).ok_or_else(|| invalid("event")))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamWaitEvent(stream: usize, event: usize, _flags: c_uint) -> c_int {
    on_device(|device| device.memory.streams.wait(stream, event).ok_or_else(|| invalid("event")))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(block: &mut *mut c_void, bytes: usize, _flags: c_uint) -> c_int {
    trace::ALLOCATIONS.add(1);
    // SAFETY: `malloc` takes any size.
    answer(block, unsafe { malloc(bytes) });
    super::status(if block.is_null() { Err(Error::OutOfMemory) } else { Ok(()) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoDAsync_v2(
    to: u64,
    from: *const u8,
    bytes: usize,
    stream: usize,
) -> c_int {
    // SAFETY: the host's side has that many bytes.
    let from = unsafe { std::slice::from_raw_parts(from, bytes) };
    copy_in_stream(stream, |device| device.memory.copy_in(to, from))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoHAsync_v2(
    to: *mut u8,
    from: u64,
    bytes: usize,
    stream: usize,
) -> c_int {
    // SAFETY: the host's side has that many bytes.
    let to = unsafe { std::slice::from_raw_parts_mut(to, bytes) };
    copy_in_stream(stream, |device| {
        device.memory.copy_out(from, bytes).map(|from| to.copy_from_slice(from))
    })
}

const MEMORY_HOST: c_uint = 1;
const MEMORY_DEVICE: c_uint = 2;

/// The source or the destination of a `CUDA_MEMCPY3D`.
#[repr(C)]
struct Side {
    x_bytes: usize,
    y: usize,
    z: usize,
    level_of_detail: usize,
    memory_type: c_uint,
    host: *mut u8,
    device: u64,
    array: usize,
    reserved: usize,
    pitch: usize,
    height: usize,
}

impl Side {
    fn row_offset(&self, y: usize, z: usize) -> usize {
        ((self.z + z) * self.height + self.y + y) * self.pitch + self.x_bytes
    }

    fn has_room_for(&self, copy: &Copy3d) -> bool {
        (self.x_bytes + copy.width_bytes..=i32::MAX as usize).contains(&self.pitch)
            && (copy.depth == 1 || self.y + copy.height <= self.height)
            && self.level_of_detail == 0
            && self.reserved == 0
    }
}

#[repr(C)]
struct Copy3d {
    from: Side,
    to: Side,
    width_bytes: usize,
    height: usize,
    depth: usize,
}

/// Only between the host and the device.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpy3DAsync_v2(copy: &Copy3d, stream: usize) -> c_int {
    copy_in_stream(stream, |device| {
        let (on_host, on_device) = match (copy.from.memory_type, copy.to.memory_type) {
            (MEMORY_HOST, MEMORY_DEVICE) => (&copy.from, &copy.to),
            (MEMORY_DEVICE, MEMORY_HOST) => (&copy.to, &copy.from),
            _ => return Err(invalid("type of memory")),
        };
        if !on_host.has_room_for(copy) || !on_device.has_room_for(copy) {
            return Err(Error::Request("the rows of a copy do not fit its pitch or height".into()));
        }
        for (y, z) in (0..copy.depth).flat_map(|z| (0..copy.height).map(move |y| (y, z))) {
            let address = on_device.device + on_device.row_offset(y, z) as u64;
            // SAFETY: the host's side has these rows.
            let row = unsafe {
                let start = on_host.host.add(on_host.row_offset(y, z));
                std::slice::from_raw_parts_mut(start, copy.width_bytes)
            };
            if copy.from.memory_type == MEMORY_HOST {
                device.memory.copy_in(address, row)?;
            } else {
                row.copy_from_slice(device.memory.copy_out(address, copy.width_bytes)?);
            }
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: usize) -> c_int {
    copy_in_stream(stream, |device| {
        let copy = device.memory.copy_out(from, bytes)?.to_vec();
        device.memory.copy_in(to, &copy)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: usize) -> c_int {
    copy_in_stream(stream, |device| device.memory.copy_in(address, &vec![value; bytes]))
}
