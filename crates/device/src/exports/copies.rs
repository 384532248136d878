//! Copies of single ranges of bytes, for compiled code and for the routines of both standards.
//! Each `number` is a `device` argument of the ABI.

use super::Place;
use crate::mapping::Mapper;
use crate::selection::{device, gpu_queue, queue, queue_id};
use crate::{DeviceAddress, HostAddress, Result, cpu, cuda, unified};

pub fn copy_on_host(to: HostAddress, from: HostAddress, bytes: usize) -> Result {
    cpu::copy(to, from, bytes);
    Ok(())
}

fn await_delivery(number: i64, host: HostAddress, bytes: usize) -> Result {
    gpu_queue(number)?.map_or(Ok(()), |queue| queue.await_delivery(&(host..host + bytes).into()))
}

pub fn read(number: i64, to: HostAddress, from: DeviceAddress, bytes: usize) -> Result {
    let Some(queue) = queue(number)? else { return copy_on_host(to, from as usize, bytes) };
    if let Some(queue) = queue.on_gpu()
        && unified::is_shared(from as HostAddress)
        && cuda::is_followed_by_host(queue.gpu, from as HostAddress)?
    {
        return queue.complete_stream().and_then(|()| copy_on_host(to, from as HostAddress, bytes));
    }
    queue
        .start_read(to, from, bytes)
        .map_err(|cause| format!("Cannot read the device: {cause}"))?;
    queue.complete()
}

pub fn write(number: i64, to: DeviceAddress, from: HostAddress, bytes: usize) -> Result {
    let Some(queue) = queue(number)? else { return copy_on_host(to as usize, from, bytes) };
    queue.write(to, from, bytes).map_err(|cause| format!("Cannot write the device: {cause}"))?;
    queue.settle()
}

/// Copies to an address on one device from an address on another, or the same.
pub fn copy_between(to: (i64, DeviceAddress), from: (i64, DeviceAddress), bytes: usize) -> Result {
    match (device(to.0)?, device(from.0)?) {
        (None, _) => read(from.0, to.1 as HostAddress, from.1, bytes),
        (_, None) => write(to.0, to.1, from.1 as HostAddress, bytes),
        (Some(first), Some(second)) if std::ptr::eq(first, second) => {
            let queue = first.backend.queue(queue_id(to.0));
            queue.copy(to.1, from.1, bytes).and_then(|()| queue.settle())
        }
        _ => {
            let mut stage = vec![0_u8; bytes.min(64 << 20)];
            let (room, stage) = (stage.len(), stage.as_mut_ptr().expose_provenance());
            (0..bytes).step_by(room.max(1)).try_for_each(|offset| {
                let part = room.min(bytes - offset);
                read(from.0, stage, from.1 + offset as u64, part)?;
                write(to.0, to.1 + offset as u64, stage, part)
            })
        }
    }
}

/// The device's copy of the host's bytes, which are their own copy where memory is shared.
pub fn present(number: i64, host: HostAddress, bytes: usize) -> Result<Option<DeviceAddress>> {
    Ok(match device(number)? {
        Some(device) => {
            let copy = Mapper::new(device).translate(&(host..host.saturating_add(bytes)));
            copy.or_else(|| unified::is_shared(host).then_some(host as DeviceAddress))
        }
        None => Some(host as DeviceAddress),
    })
}

/// For a routine that gives the program the address, or null.
pub fn lend_address(number: i64, host: HostAddress) -> Result<DeviceAddress> {
    device(number)?.inspect(|device| device.backend.note_lent_addresses());
    Ok(present(number, host, 0)?.unwrap_or(0))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_device_read(place: Place, number: i64, to: usize, from: u64, bytes: usize) {
    place.run(|| read(number, to, from, bytes));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_device_peek(
    place: Place,
    number: i64,
    to: usize,
    host: usize,
    bytes: usize,
) {
    place.run(|| match present(number, host, bytes)? {
        Some(copy) => read(number, to, copy, bytes),
        None => await_delivery(number, host, bytes).and_then(|()| copy_on_host(to, host, bytes)),
    });
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_has_copy(place: Place, number: i64, host: usize, bytes: usize) -> i32 {
    place.run(|| Ok(present(number, host, bytes)?.is_some_and(|copy| copy != host as u64).into()))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_await_copy(place: Place, number: i64, host: usize, bytes: usize) {
    place.run(|| await_delivery(number, host, bytes));
}
