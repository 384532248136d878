//! Pinned memory and copies.
//!
//! A copy uses pinned memory when it runs. It takes other memory of the host's at once, and makes
//! the host wait until it has filled such memory.

use super::context::{Handle, on_device};
use super::device::Device;
use super::ordering::synchronise;
use super::{invalid, trace};
use crate::Error;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::{Mutex, PoisonError};

unsafe extern "C" {
    fn malloc(bytes: usize) -> *mut c_void;
}

/// The size of each block of pinned memory, by its address.
static PINNED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

fn is_pinned(address: usize) -> bool {
    let pinned = PINNED.lock().unwrap_or_else(PoisonError::into_inner);
    pinned.range(..=address).next_back().is_some_and(|(start, bytes)| address < start + bytes)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(block: &mut usize, bytes: usize, _flags: c_uint) -> c_int {
    trace::ALLOCATIONS.add(1);
    on_device(|_| {
        // SAFETY: `malloc` takes any size.
        *block = unsafe { malloc(bytes) }.expose_provenance();
        if *block == 0 {
            return Err(Error::OutOfMemory);
        }
        PINNED.lock().unwrap_or_else(PoisonError::into_inner).insert(*block, bytes);
        Ok(())
    })
}

/// The rows of a copy: their length, and the host's and the device's address of each.
struct Rows {
    bytes: usize,
    addresses: Vec<(usize, u64)>,
}

impl Rows {
    fn single(host: usize, device: u64, bytes: usize) -> Rows {
        Rows { bytes, addresses: vec![(host, device)] }
    }

    fn is_pinned(&self) -> bool {
        self.addresses.iter().take(1).all(|&(host, _)| is_pinned(host))
    }

    fn on_host(&self, host: usize) -> &[u8] {
        // SAFETY: the host's side has these rows, for as long as the copy may use them.
        unsafe { std::slice::from_raw_parts(host as *const u8, self.bytes) }
    }

    fn send(self, device: &mut Device, stream: Handle) -> Result<(), Error> {
        trace::COPIES.add(1);
        let take = || self.addresses.iter().map(|&(host, _)| self.on_host(host).to_vec()).collect();
        let taken: Option<Vec<Vec<u8>>> = (!self.is_pinned()).then(take);
        let copy = move |device: &mut Device| {
            self.addresses.iter().enumerate().try_for_each(|(index, &(host, address))| {
                let row = taken.as_ref().map_or_else(|| self.on_host(host), |rows| &rows[index]);
                device.memory.copy_in(address, row)
            })
        };
        device.issue(device.stream(stream)?, copy).map(drop)
    }

    fn fetch(self, device: &mut Device, stream: Handle) -> Result<(), Error> {
        trace::COPIES.add(1);
        let (stream, is_pinned) = (device.stream(stream)?, self.is_pinned());
        device.issue(stream, move |device| {
            self.addresses.iter().try_for_each(|&(host, address)| {
                // SAFETY: the host's side has these rows, for as long as the copy may use them.
                let row = unsafe { std::slice::from_raw_parts_mut(host as *mut u8, self.bytes) };
                device.memory.copy_out(address, self.bytes).map(|from| row.copy_from_slice(from))
            })
        })?;
        if is_pinned { Ok(()) } else { synchronise(device, stream) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: usize, bytes: usize, stream: Handle) -> c_int {
    on_device(|device| Rows::single(from, to, bytes).send(device, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoHAsync_v2(to: usize, from: u64, bytes: usize, stream: Handle) -> c_int {
    on_device(|device| Rows::single(to, from, bytes).fetch(device, stream))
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
    host: usize,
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
extern "C" fn cuMemcpy3DAsync_v2(copy: &Copy3d, stream: Handle) -> c_int {
    on_device(|device| {
        let (on_host, on_device) = match (copy.from.memory_type, copy.to.memory_type) {
            (MEMORY_HOST, MEMORY_DEVICE) => (&copy.from, &copy.to),
            (MEMORY_DEVICE, MEMORY_HOST) => (&copy.to, &copy.from),
            _ => return Err(invalid("type of memory")),
        };
        if !on_host.has_room_for(copy) || !on_device.has_room_for(copy) {
            return Err(Error::Request("the rows of a copy do not fit its pitch or height".into()));
        }
        let positions = (0..copy.depth).flat_map(|z| (0..copy.height).map(move |y| (y, z)));
        let addresses = positions.map(|(y, z)| {
            let host = on_host.host + on_host.row_offset(y, z);
            (host, on_device.device + on_device.row_offset(y, z) as u64)
        });
        let rows = Rows { bytes: copy.width_bytes, addresses: addresses.collect() };
        match copy.from.memory_type {
            MEMORY_HOST => rows.send(device, stream),
            _ => rows.fetch(device, stream),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle) -> c_int {
    trace::COPIES.add(1);
    let copy = move |device: &mut Device| device.memory.copy_within(to, from, bytes);
    on_device(|device| device.issue(device.stream(stream)?, copy).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Handle) -> c_int {
    trace::COPIES.add(1);
    let fill = move |device: &mut Device| device.memory.copy_in(address, &vec![value; bytes]);
    on_device(|device| device.issue(device.stream(stream)?, fill).map(drop))
}
