//! Copies.
//!
//! A copy uses pinned and managed memory when it runs. It takes other memory of the host's at once,
//! and makes the host wait until it has filled such memory.

use super::context::{Handle, current, on_device, with_device};
use super::device::Device;
use super::ordering::synchronise;
use super::windows::is_pinned_or_managed;
use super::{invalid, status, trace};
use crate::Error;
use crate::memory::device_of;
use std::ffi::{c_int, c_uint};

/// The rows of a copy: their length, and the destination and the source of each.
struct Rows {
    bytes: usize,
    addresses: Vec<(u64, u64)>,
}

impl Rows {
    fn single(to: u64, from: u64, bytes: usize) -> Rows {
        Rows { bytes, addresses: vec![(to, from)] }
    }

    fn read_host(&self, address: u64) -> &[u8] {
        // SAFETY: the host's side has these rows, for as long as the copy may use them.
        unsafe { std::slice::from_raw_parts(address as *const u8, self.bytes) }
    }

    fn write_host(address: u64, row: &[u8]) {
        // SAFETY: likewise.
        unsafe { std::ptr::copy(row.as_ptr(), address as *mut u8, row.len()) };
    }

    fn send(self, device: &mut Device, stream: Handle) -> Result<(), Error> {
        let take = || {
            self.addresses
                .iter()
                .map(|&(_, from)| self.read_host(from))
                .collect::<Vec<_>>()
                .concat()
        };
        let taken: Option<Vec<u8>> = (!is_pinned_or_managed(self.addresses[0].1)).then(take);
        let copy = move |device: &mut Device| {
            self.addresses.iter().enumerate().try_for_each(|(index, &(to, from))| {
                let row = match &taken {
                    Some(rows) => &rows[index * self.bytes..][..self.bytes],
                    None => self.read_host(from),
                };
                device.memory.copy_in(to, row)
            })
        };
        device.issue(device.stream(stream)?, copy).map(drop)
    }

    /// To the host's memory, from the device's or the host's.
    fn fetch(self, device: &mut Device, stream: Handle) -> Result<(), Error> {
        let stream = device.stream(stream)?;
        let (to, from) = self.addresses[0];
        let is_from_host = device_of(from).is_none();
        let is_late = is_pinned_or_managed(to) && (!is_from_host || is_pinned_or_managed(from));
        device.issue(stream, move |device| {
            self.addresses.iter().try_for_each(|&(to, from)| {
                let row = match is_from_host {
                    true => self.read_host(from),
                    false => device.memory.copy_out(from, self.bytes)?,
                };
                Rows::write_host(to, row);
                Ok(())
            })
        })?;
        if is_late { Ok(()) } else { synchronise(device, stream) }
    }

    fn copy_within(self, device: &mut Device, stream: Handle) -> Result<(), Error> {
        let copy = move |device: &mut Device| {
            let mut rows = self.addresses.iter();
            rows.try_for_each(|&(to, from)| device.memory.copy_within(to, from, self.bytes))
        };
        device.issue(device.stream(stream)?, copy).map(drop)
    }

    /// Devices do not share a schedule, so a copy that involves another is made at once, after the
    /// stream's earlier work.
    fn copy_with_peer(self, own: usize, stream: Handle) -> Result<(), Error> {
        with_device(own, |device| synchronise(device, device.stream(stream)?))?;
        let mut row = vec![0; self.bytes];
        for &(to, from) in &self.addresses {
            match device_of(from) {
                Some(source) => with_device(source, |device| {
                    device.memory.bytes(from, self.bytes).map(|bytes| row.copy_from_slice(bytes))
                })?,
                None => row.copy_from_slice(self.read_host(from)),
            }
            match device_of(to) {
                Some(target) => with_device(target, |device| device.memory.receive(to, &row))?,
                None => Rows::write_host(to, &row),
            }
        }
        Ok(())
    }

    /// Tells from the addresses which way the copy goes.
    fn copy_anywhere(self, stream: Handle) -> Result<(), Error> {
        trace::COPIES.add(1);
        let own = current()?;
        let Some(&(to, from)) = self.addresses.first() else { return Ok(()) };
        let (target, source) = (device_of(to), device_of(from));
        if [target, source].into_iter().flatten().any(|device| device != own) {
            return self.copy_with_peer(own, stream);
        }
        with_device(own, |device| match (target, source) {
            (None, _) => self.fetch(device, stream),
            (Some(_), None) => self.send(device, stream),
            (Some(_), Some(_)) => self.copy_within(device, stream),
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyAsync(to: u64, from: u64, bytes: usize, stream: Handle) -> c_int {
    status(Rows::single(to, from, bytes).copy_anywhere(stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle) -> c_int {
    trace::COPIES.add(1);
    on_device(|device| Rows::single(to, from, bytes).send(device, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoHAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle) -> c_int {
    trace::COPIES.add(1);
    on_device(|device| {
        // The host's ordinary memory is a mistake here, unless memory is unified.
        let is_known = device_of(from).is_some() || is_pinned_or_managed(from);
        if is_known { Ok(()) } else { device.memory.bytes(from, bytes).map(drop) }?;
        Rows::single(to, from, bytes).fetch(device, stream)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle) -> c_int {
    trace::COPIES.add(1);
    on_device(|device| Rows::single(to, from, bytes).copy_within(device, stream))
}

pub const MEMORY_HOST: c_uint = 1;
pub const MEMORY_DEVICE: c_uint = 2;
const MEMORY_UNIFIED: c_uint = 4;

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
    fn start(&self) -> Result<u64, Error> {
        match self.memory_type {
            MEMORY_HOST => Ok(self.host as u64),
            MEMORY_DEVICE | MEMORY_UNIFIED => Ok(self.device),
            _ => Err(invalid("type of memory")),
        }
    }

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

impl Copy3d {
    fn rows(&self) -> Result<Rows, Error> {
        if !self.to.has_room_for(self) || !self.from.has_room_for(self) {
            return Err(Error::Request("the rows of a copy do not fit its pitch or height".into()));
        }
        let (to, from) = (self.to.start()?, self.from.start()?);
        let positions = (0..self.depth).flat_map(|z| (0..self.height).map(move |y| (y, z)));
        let addresses = positions.map(|(y, z)| {
            (to + self.to.row_offset(y, z) as u64, from + self.from.row_offset(y, z) as u64)
        });
        Ok(Rows { bytes: self.width_bytes, addresses: addresses.collect() })
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpy3DAsync_v2(copy: &Copy3d, stream: Handle) -> c_int {
    status(copy.rows().and_then(|rows| rows.copy_anywhere(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Handle) -> c_int {
    trace::COPIES.add(1);
    let fill = move |device: &mut Device| device.memory.copy_in(address, &vec![value; bytes]);
    on_device(|device| device.issue(device.stream(stream)?, fill).map(drop))
}
