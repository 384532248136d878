//! OpenMP's device routines. The names that end in `_` serve callers without an interface.
//!
//! Those that return a status report a failure that way, and do not end the program.

use super::copies::{copy_between, lend_address, present};
use super::{allocate, api, free};
use crate::mapping::{Item, Mapper};
use crate::selection::Platform;
use crate::{Result, cpu, deferred, host, unified};
use ferrotran_abi::offload::MapFlags;
use std::ffi::{CStr, CString, c_char, c_int};

/// `omp_initial_device` and `omp_invalid_device`.
const INITIAL_DEVICE: c_int = -1;
const INVALID_DEVICE: c_int = -4;
/// What `omp_target_memcpy_rect` says of itself.
const MAX_DIMENSIONS: c_int = 64;

/// The platform's number for one of OpenMP's.
fn number(given: c_int) -> Result<i64> {
    let count = Platform::get()?.count();
    match i64::from(given) {
        _ if given == INITIAL_DEVICE => Ok(count),
        number if (0..=count).contains(&number) => Ok(number),
        number => Err(crate::selection::no_such_device(number, count)),
    }
}

fn status(outcome: Result) -> Result<c_int> {
    Ok(if outcome.is_ok() { 0 } else { libc::EINVAL })
}

/// A number that names no device is an error only once a directive uses it.
fn set_default(given: i64) -> Result {
    let platform = Platform::get()?;
    let host = platform.count();
    platform.choose(if given == i64::from(INITIAL_DEVICE) {
        host
    } else {
        platform.wrapped(given, host)
    })
}

fn with_mapper(given: c_int, action: impl FnOnce(&mut Mapper<'_>) -> Result) -> Result<c_int> {
    status(number(given).and_then(|number| super::with_mapper(number, action)))
}

/// Addresses and devices are pairs: the destination's, then the source's.
fn copy(addresses: [u64; 2], bytes: usize, offsets: [usize; 2], devices: [c_int; 2]) -> Result {
    let [to, from] = [0, 1].map(|side| addresses[side].wrapping_add(offsets[side] as u64));
    copy_between((number(devices[0])?, to), (number(devices[1])?, from), bytes)
}

/// The arguments of `omp_target_memcpy_rect`. Its last dimension is the contiguous one.
struct Rectangle {
    addresses: [u64; 2],
    element_bytes: usize,
    rank: c_int,
    volume: *const usize,
    offsets: [*const usize; 2],
    extents: [*const usize; 2],
    devices: [c_int; 2],
}

impl Rectangle {
    fn copy(&self) -> Result<c_int> {
        match self.rank {
            _ if self.addresses == [0, 0] => Ok(MAX_DIMENSIONS),
            1..=MAX_DIMENSIONS => status(self.copy_from(0, [0, 0])),
            _ => Ok(libc::EINVAL),
        }
    }

    /// `outer` is each side's index in the array of the dimensions before `dimension`.
    fn copy_from(&self, dimension: usize, outer: [usize; 2]) -> Result {
        // SAFETY: each of the lists has `rank` numbers.
        let of = |list: *const usize| unsafe { *list.add(dimension) };
        let first =
            [0, 1].map(|side| outer[side] * of(self.extents[side]) + of(self.offsets[side]));
        if dimension + 1 == self.rank as usize {
            let [bytes, to, from] =
                [of(self.volume), first[0], first[1]].map(|n| n * self.element_bytes);
            return copy(self.addresses, bytes, [to, from], self.devices);
        }
        (0..of(self.volume)).try_for_each(|n| self.copy_from(dimension + 1, first.map(|at| at + n)))
    }
}

fn fill(address: u64, value: c_int, bytes: usize, given: c_int) -> Result<u64> {
    match crate::selection::queue(number(given)?)? {
        _ if bytes == 0 => {}
        Some(queue) => queue.fill(address, value as u8, bytes).and_then(|()| queue.settle())?,
        None => cpu::fill(address as usize, value as u8, bytes),
    }
    Ok(address)
}

/// An `_async` routine runs at once, after all tasks that it could depend on.
fn await_dependences(count: c_int) -> Result {
    if count <= 0 {
        return Ok(());
    }
    host::wait_for_tasks();
    deferred::complete_all()
}

fn identifier(number: i64) -> String {
    format!("device-{number}")
}

api! {
    // Device code never calls those that ask where they run: the compiler answers there.
    [
        "omp_get_num_devices", "omp_get_num_devices_", "omp_get_initial_device",
        "omp_get_initial_device_", "omp_get_device_num", "omp_get_device_num_"
    ]() -> c_int { Ok(Platform::get()?.count() as c_int) }
    ["omp_is_initial_device", "omp_is_initial_device_"]() -> c_int { Ok(1) }
    ["omp_get_default_device", "omp_get_default_device_"]() -> c_int {
        Ok(Platform::get()?.current() as c_int)
    }
    ["omp_set_default_device"](given: c_int) { set_default(given.into()) }
    ["omp_set_default_device_"](given: &c_int) { set_default((*given).into()) }
    ["omp_set_default_device_8_"](given: &i64) { set_default(*given) }
    ["omp_get_uid_from_device"](given: c_int) -> usize {
        let text = number(given).ok().and_then(|number| CString::new(identifier(number)).ok());
        Ok(text.map_or(0, |text| text.into_raw().expose_provenance()))
    }
    ["omp_get_device_from_uid"](text: *const c_char) -> c_int {
        // SAFETY: the text is null or NUL-terminated.
        let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes());
        let found = (0..=Platform::get()?.count()).find(|&n| Some(identifier(n).as_bytes()) == text);
        Ok(found.map_or(INVALID_DEVICE, |number| number as c_int))
    }

    ["omp_target_alloc"](bytes: usize, given: c_int) -> u64 {
        number(given).map_or(Ok(0), |number| allocate(number, bytes, "the result of omp_target_alloc"))
    }
    ["omp_target_free"](address: u64, given: c_int) { free(number(given)?, address) }
    ["omp_target_is_present"](start: usize, given: c_int) -> c_int {
        number(given).map_or(Ok(0), |number| Ok(present(number, start, 0)?.is_some().into()))
    }
    ["omp_target_is_accessible"](start: usize, _bytes: usize, given: c_int) -> c_int {
        let platform = Platform::get()?;
        Ok(number(given).is_ok_and(|number| platform.is_host(number) || unified::is_shared(start)).into())
    }
    ["omp_get_mapped_ptr"](start: usize, given: c_int) -> u64 {
        number(given).map_or(Ok(0), |number| lend_address(number, start))
    }
    ["omp_target_associate_ptr"](start: usize, copy: u64, bytes: usize, offset: u64, given: c_int) -> c_int {
        let item = Item::new(start, bytes, MapFlags::empty(), "the argument of omp_target_associate_ptr");
        with_mapper(given, |mapper| mapper.associate(&item, copy.wrapping_add(offset)))
    }
    ["omp_target_disassociate_ptr"](start: usize, given: c_int) -> c_int {
        with_mapper(given, |mapper| mapper.disassociate(start))
    }

    ["omp_target_memset"](address: u64, value: c_int, bytes: usize, given: c_int) -> u64 {
        fill(address, value, bytes, given)
    }
    ["omp_target_memset_async"](address: u64, value: c_int, bytes: usize, given: c_int, dependences: c_int) -> u64 {
        await_dependences(dependences)?;
        fill(address, value, bytes, given)
    }
    ["omp_target_memcpy"](
        to: u64, from: u64, bytes: usize, to_offset: usize, from_offset: usize,
        to_device: c_int, from_device: c_int
    ) -> c_int {
        status(copy([to, from], bytes, [to_offset, from_offset], [to_device, from_device]))
    }
    ["omp_target_memcpy_async"](
        to: u64, from: u64, bytes: usize, to_offset: usize, from_offset: usize,
        to_device: c_int, from_device: c_int, dependences: c_int
    ) -> c_int {
        await_dependences(dependences)?;
        status(copy([to, from], bytes, [to_offset, from_offset], [to_device, from_device]))
    }
    ["omp_target_memcpy_rect"](
        to: u64, from: u64, element_bytes: usize, rank: c_int, volume: *const usize,
        to_offsets: *const usize, from_offsets: *const usize,
        to_extents: *const usize, from_extents: *const usize, to_device: c_int, from_device: c_int
    ) -> c_int {
        let (offsets, extents) = ([to_offsets, from_offsets], [to_extents, from_extents]);
        let (addresses, devices) = ([to, from], [to_device, from_device]);
        Rectangle { addresses, element_bytes, rank, volume, offsets, extents, devices }.copy()
    }
    ["omp_target_memcpy_rect_async"](
        to: u64, from: u64, element_bytes: usize, rank: c_int, volume: *const usize,
        to_offsets: *const usize, from_offsets: *const usize,
        to_extents: *const usize, from_extents: *const usize, to_device: c_int, from_device: c_int,
        dependences: c_int
    ) -> c_int {
        await_dependences(dependences)?;
        let (offsets, extents) = ([to_offsets, from_offsets], [to_extents, from_extents]);
        let (addresses, devices) = ([to, from], [to_device, from_device]);
        Rectangle { addresses, element_bytes, rank, volume, offsets, extents, devices }.copy()
    }
}
