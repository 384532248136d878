//! Allocation by C pointers, pinning, and hints about managed memory.

use super::arguments::{Argument, stream_in};
use super::devices::device_number;
use super::{ask, routines};
use crate::cuda::error::{self, Outcome};
use crate::cuda::streams::{queue_of, synchronise_device};
use crate::cuda::{current_gpu, memory};
use crate::selection::device;
use crate::{DeviceAddress, HostAddress, host, lock, unified};
use ferrotran_abi::cuda::Memory;
use ferrotran_abi::offload::DEFAULT_DEVICE;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;

/// `cudaCpuDeviceId`.
const THE_HOST: c_int = -1;
/// `cudaMemAdviseSetReadMostly` to `cudaMemAdviseUnsetAccessedBy`.
const ADVICE: std::ops::RangeInclusive<c_int> = 1..=6;

/// The size of each range that the program has had pinned, by its start.
static REGISTERED: Mutex<BTreeMap<HostAddress, usize>> = Mutex::new(BTreeMap::new());

fn allocate(pointer: &mut u64, memory: Memory, bytes: Argument<'_>, name: &'static str) -> Outcome {
    *pointer = 0;
    *pointer = memory::allocate(memory, bytes.count("size")?, name)?.ok_or(error::NO_MEMORY)?;
    Ok(())
}

fn free(address: DeviceAddress) -> Outcome {
    if address == 0 || memory::free(address)? { Ok(()) } else { Err(error::INVALID_VALUE.into()) }
}

/// The address and size of the data that a hint is about, for a device or the host.
fn hinted(devptr: Argument<'_>, count: Argument<'_>, device: c_int) -> Outcome<(u64, usize)> {
    if device != THE_HOST {
        device_number(device)?;
    }
    let (address, bytes) = devptr.range(count, "devptr")?;
    let is_known = current_gpu()?.is_some() || unified::is_shared(address);
    if is_known { Ok((address as u64, bytes)) } else { Err(error::INVALID_VALUE.into()) }
}

routines! {
    fn cudaMalloc(devptr: &mut u64, size: Argument) {
        allocate(devptr, Memory::Device, size, "the result of cudaMalloc")
    }
    // Memory that any stream may use serves where the flags ask for less.
    fn cudaMallocManaged(devptr: &mut u64, size: Argument, _flags: Option<Argument>) {
        allocate(devptr, Memory::Managed, size, "the result of cudaMallocManaged")
    }
    fn cudaMallocHost(hostptr: &mut u64, size: Argument) {
        allocate(hostptr, Memory::Pinned, size, "the result of cudaMallocHost")
    }
    // The memory is always portable and mapped, and the other flag is a hint.
    fn cudaHostAlloc(hostptr: &mut u64, size: Argument, _flags: c_uint) {
        allocate(hostptr, Memory::Pinned, size, "the result of cudaHostAlloc")
    }
    fn cudaFree(devptr: &u64) { free(*devptr) }
    fn cudaFreeHost(hostptr: &u64) { free(*hostptr) }
    // All GPUs that we run on share one range of addresses with the host.
    fn cudaHostGetDevicePointer(devptr: &mut u64, hostptr: &u64, flags: c_uint) {
        *devptr = *hostptr;
        if flags == 0 { Ok(()) } else { Err(error::INVALID_VALUE.into()) }
    }
    fn cudaHostRegister(hostptr: Argument, count: Argument, flags: c_uint) {
        let (start, bytes) = hostptr.range(count, "hostptr")?;
        if start == 0 || bytes == 0 {
            return Err(error::INVALID_VALUE.into());
        }
        let mut registered = lock(&REGISTERED);
        let below_end = registered.range(..start + bytes).next_back();
        if below_end.is_some_and(|(other, length)| other + length > start) {
            return Err(error::ALREADY_REGISTERED.into());
        } else if let Some(gpu) = current_gpu()? {
            ask!(gpu.register(start, bytes, flags))?;
        }
        registered.insert(start, bytes);
        Ok(())
    }
    fn cudaHostUnregister(hostptr: Argument) {
        let start = hostptr.data().address;
        lock(&REGISTERED).remove(&start).ok_or(error::NOT_REGISTERED)?;
        let Some(gpu) = current_gpu()? else { return Ok(()) };
        synchronise_device(gpu)?;
        ask!(gpu.unregister(start))
    }
    fn cudaMemGetInfo(free: &mut usize, total: &mut usize) {
        (*free, *total) = match device(DEFAULT_DEVICE)? {
            Some(device) => device.backend.memory()?,
            None => host::memory(),
        };
        Ok(())
    }
    fn cudaMemPrefetchAsync(
        devptr: Argument, count: Argument, device: c_int, stream: Option<Argument>,
    ) {
        let (address, bytes) = hinted(devptr, count, device)?;
        let Some(queue) = queue_of(stream_in(stream)?)? else { return Ok(()) };
        let (gpu, stream) = (queue.gpu, queue.stream()?);
        ask!(gpu.prefetch(address, bytes, device, stream))
    }
    fn cudaMemAdvise(devptr: Argument, count: Argument, advice: c_int, device: c_int) {
        let (address, bytes) = hinted(devptr, count, device)?;
        match current_gpu()? {
            _ if !ADVICE.contains(&advice) => Err(error::INVALID_VALUE.into()),
            Some(gpu) => ask!(gpu.advise(address, bytes, advice, device)),
            None => Ok(()),
        }
    }
}
