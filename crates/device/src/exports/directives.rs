//! The entry points of [`ferrotran_abi::offload::OffloadRoutine`].

use super::Place;
use crate::mapping::{Item, Mapper};
use crate::place::PLACE;
use crate::profile::Timer;
use crate::queue::Queue;
use crate::selection::{device, mapper, queue, resolve_queue};
use crate::{DeviceAddress, HostAddress, Result, check, globals, host};
use ferrotran_abi::offload::{Kernel, MapItem, queue::split};
use std::cell::Cell;

/// # Safety
/// `first` must point to `count` items, if that is positive, that nothing else uses.
pub unsafe fn slice<'a, T>(first: *mut T, count: i64) -> &'a mut [T] {
    if count > 0 {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(first, count as usize) }
    } else {
        &mut []
    }
}

fn convert(items: &[MapItem]) -> Vec<Item> {
    items.iter().map(Item::from_abi).collect()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_map_begin(
    place: Place,
    number: i64,
    count: i32,
    items: *mut MapItem,
) {
    // SAFETY: the caller passes that many items.
    let items = unsafe { slice(items, count.into()) };
    place.run(|| {
        let Some(mut mapper) = mapper(number)? else {
            items.iter_mut().for_each(|item| item.device = item.base);
            return Ok(());
        };
        let addresses = mapper.begin(&convert(items))?;
        items.iter_mut().zip(addresses).for_each(|(item, address)| item.device = address as _);
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_map_end(place: Place, number: i64, count: i32, items: *mut MapItem) {
    // SAFETY: the caller passes that many items.
    let items = unsafe { slice(items, count.into()) };
    place.run(|| mapper(number)?.map_or(Ok(()), |mut mapper| mapper.end(&convert(items))));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_map_update(
    place: Place,
    number: i64,
    count: i32,
    items: *mut MapItem,
) {
    // SAFETY: the caller passes that many items.
    let items = unsafe { slice(items, count.into()) };
    place.run(|| {
        let Some(mapper) = mapper(number)? else { return Ok(()) };
        items.iter().try_for_each(|item| mapper.update(&Item::from_abi(item)))
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_declare(_place: Place, count: i32, items: *mut MapItem) {
    // SAFETY: the caller passes that many items.
    unsafe { slice(items, count.into()) }.iter().map(Item::from_abi).for_each(globals::declare);
}

pub fn copy_on_host(to: HostAddress, from: HostAddress, bytes: usize) -> Result {
    if bytes > 0 {
        // SAFETY: both addresses have that many bytes.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) };
    }
    Ok(())
}

/// The variable may be a constant in read-only memory, if no one has changed it.
fn store_if_changed(to: HostAddress, from: HostAddress, bytes: usize) -> Result {
    // SAFETY: both addresses have that many bytes.
    let is_same = unsafe { libc::memcmp(to as _, from as _, bytes) } == 0;
    if is_same { Ok(()) } else { copy_on_host(to, from, bytes) }
}

fn await_delivery(number: i64, host: HostAddress, bytes: usize) -> Result {
    queue(number)?.map_or(Ok(()), |queue| queue.await_delivery(&(host..host + bytes)))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_finish(place: Place, number: i64) {
    place.run(|| queue(number)?.map_or(Ok(()), Queue::settle));
}

/// Makes the queue of `number` wait for another of its device, or for all.
pub fn wait(number: i64, other: Option<i32>) -> Result {
    queue(number)?.map_or(Ok(()), |queue| queue.wait_for(other.map(resolve_queue)))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_wait(place: Place, number: i64, other: i64) {
    place.run(|| wait(number, Some(other as i32)));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_wait_all(place: Place, number: i64) {
    place.run(|| wait(number, None));
}

pub fn read(number: i64, to: HostAddress, from: DeviceAddress, bytes: usize) -> Result {
    let Some(queue) = queue(number)? else { return copy_on_host(to, from as usize, bytes) };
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
    match (queue(to.0)?, queue(from.0)?) {
        (None, _) => read(from.0, to.1 as HostAddress, from.1, bytes),
        (_, None) => write(to.0, to.1, from.1 as HostAddress, bytes),
        (Some(first), Some(second)) if std::ptr::eq(first.gpu, second.gpu) => {
            first.copy(to.1, from.1, bytes).and_then(|()| first.settle())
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
        Some(device) => Mapper::new(device).translate(&(host..host.saturating_add(bytes))),
        None => Some(host as DeviceAddress),
    })
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_device_read(place: Place, number: i64, to: usize, from: u64, bytes: usize) {
    place.run(|| read(number, to, from, bytes));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_device_write(
    place: Place,
    number: i64,
    to: u64,
    from: usize,
    bytes: usize,
) {
    place.run(|| write(number, to, from, bytes));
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
extern "C" fn ferrotran_device_poke(
    place: Place,
    number: i64,
    host: usize,
    from: usize,
    bytes: usize,
) {
    place.run(|| match present(number, host, bytes)? {
        Some(copy) if copy != host as DeviceAddress => write(number, copy, from, bytes),
        _ => await_delivery(number, host, bytes).and_then(|()| store_if_changed(host, from, bytes)),
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_launch(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: *mut u8,
    argument_bytes: i64,
    iterations: i64,
    count: Option<&mut usize>,
) -> *const u128 {
    // SAFETY: the caller passes that many bytes.
    launch(
        place,
        number,
        kernel,
        unsafe { slice(arguments, argument_bytes) },
        iterations,
        count,
        false,
    )
}

pub(super) fn launch(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: &mut [u8],
    iterations: i64,
    count: Option<&mut usize>,
    may_call: bool,
) -> *const u128 {
    thread_local! {
        static RECORDS: Cell<Vec<u128>> = const { Cell::new(Vec::new()) };
    }
    // The buffer is taken out because a kernel on the host may itself launch one.
    let mut records = RECORDS.take();
    let written = place.run(|| match device(number)? {
        _ if iterations == 0 => Ok(0),
        Some(device) => {
            let outcome = device.gpu.launch(
                device.gpu.queue(resolve_queue(split(number).1)),
                kernel,
                arguments,
                iterations,
                &mut records,
            );
            if check::is_wanted() {
                check::collect(&device.gpu, &crate::lock(&device.table));
            }
            outcome
        }
        None => {
            let timer = Timer::start();
            let threads = host::launch(kernel, arguments, iterations, may_call, &mut records);
            if let Some(timer) = timer {
                PLACE.set(place.0);
                timer.kernel(format!("{threads} host threads"));
            }
            Ok(threads)
        }
    });
    if let Some(count) = count {
        *count = written;
    }
    let address = records.as_ptr();
    RECORDS.set(records);
    address
}
