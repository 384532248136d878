//! Device, managed and pinned memory.

use super::streams::{dissociate, synchronise_device};
use super::{current_gpu, gpu};
use crate::driver::{self, call};
use crate::gpu::Gpu;
use crate::pool::Pool;
use crate::queue::WITHOUT_WORK;
use crate::selection::{Platform, device};
use crate::span::Span;
use crate::{DeviceAddress, Result, check, lock};
use ferrotran_abi::cuda::Memory;
use ferrotran_abi::offload::{DEFAULT_DEVICE, HOST_DEVICE};
use std::collections::BTreeMap;
use std::sync::Mutex;

#[derive(Clone, Copy)]
struct Allocation {
    bytes: usize,
    memory: Memory,
    /// The number of the device that was current.
    device: i64,
    name: &'static str,
}

static ALLOCATIONS: Mutex<BTreeMap<DeviceAddress, Allocation>> = Mutex::new(BTreeMap::new());

/// Managed memory needs no mapping, as every device finds it at the host's address.
pub fn is_managed(address: DeviceAddress) -> bool {
    let allocations = lock(&ALLOCATIONS);
    allocations.range(..=address).next_back().is_some_and(|(start, allocation)| {
        allocation.memory == Memory::Managed && address - start < allocation.bytes as u64
    })
}

/// What is wrong with so many bytes, if they start in one of these allocations and go beyond it.
pub fn overrun(address: DeviceAddress, bytes: usize) -> Option<String> {
    let (&start, &Allocation { bytes: size, name, .. }) =
        lock(&ALLOCATIONS).range(..=address).next_back()?;
    let offset = (address - start) as usize;
    (offset < size && bytes > size - offset).then(|| {
        format!("it needs {bytes} bytes from offset {offset} of '{name}', which has {size}")
    })
}

/// The name and the addresses of the device memory that an address of the simulator is in or beside.
pub fn device_allocation_near(address: DeviceAddress) -> Option<(&'static str, Span)> {
    /// The simulator's allocations lie further apart.
    const REACH: u64 = 1 << 35;
    let allocations = lock(&ALLOCATIONS);
    let near = allocations.range(address.saturating_sub(2 * REACH)..address.saturating_add(REACH));
    let (&start, allocation) = near.into_iter().find(|(_, near)| near.memory == Memory::Device)?;
    Some((allocation.name, start as usize..start as usize + allocation.bytes))
}

/// Without a GPU, a static variable is managed where it is.
pub fn note_managed_in_place(variable: &Span) {
    let allocation = Allocation {
        bytes: variable.len(),
        memory: Memory::Managed,
        device: HOST_DEVICE,
        name: "a managed variable",
    };
    lock(&ALLOCATIONS).insert(variable.start as DeviceAddress, allocation);
}

/// Nothing if there is no room.
pub fn allocate(memory: Memory, bytes: usize, name: &'static str) -> Result<Option<DeviceAddress>> {
    let bytes = bytes.max(1);
    let address = match (device(DEFAULT_DEVICE)?, current_gpu()?) {
        (Some(device), _) if memory == Memory::Device => {
            device.backend.note_lent_addresses();
            device.backend.queue(WITHOUT_WORK).allocate(bytes, name)?
        }
        (_, Some(gpu)) => allocate_through_driver(gpu, memory, bytes, name)?,
        (_, None) => allocate_on_heap(bytes),
    };
    if let Some(address) = address {
        let device = Platform::get()?.current();
        lock(&ALLOCATIONS).insert(address, Allocation { bytes, memory, device, name });
        if let Some(gpu) = current_gpu()?.filter(|_| check::is_wanted()) {
            gpu.start_checking();
            if memory == Memory::Device {
                gpu.watch_without_original(address, bytes);
            }
        }
    }
    Ok(address)
}

pub fn allocate_on_heap(bytes: usize) -> Option<DeviceAddress> {
    let size = bytes.checked_next_multiple_of(Pool::GRANULE)?;
    // SAFETY: the alignment is a power of two, and the size is a multiple of it.
    let address = unsafe { libc::aligned_alloc(Pool::GRANULE, size) }.expose_provenance();
    (address != 0).then_some(address as DeviceAddress)
}

fn allocate_through_driver(
    gpu: &Gpu,
    memory: Memory,
    bytes: usize,
    name: &str,
) -> Result<Option<DeviceAddress>> {
    let driver = gpu.driver;
    let (mut managed, mut pinned) = (0, 0);
    // SAFETY: the calls take any size.
    let status = unsafe {
        match memory {
            Memory::Managed => {
                (driver.allocate_managed)(&mut managed, bytes, driver::ATTACH_GLOBAL)
            }
            _ => (driver.allocate_pinned)(&mut pinned, bytes, driver::PINNED_FOR_ALL_DEVICES),
        }
    };
    if status == driver::OUT_OF_MEMORY {
        return Ok(None);
    }
    driver.check(status).map_err(|cause| format!("Cannot allocate '{name}': {cause}"))?;
    let address = if memory == Memory::Managed { managed } else { pinned as DeviceAddress };
    driver.label(address, name);
    Ok(Some(address))
}

/// Says whether the address is the start of one of these allocations. As in CUDA, the host first
/// waits for the devices that may be using it.
pub fn free(address: DeviceAddress) -> Result<bool> {
    let Some(allocation) = lock(&ALLOCATIONS).remove(&address) else { return Ok(false) };
    dissociate(address as usize);
    let platform = Platform::get()?;
    for number in 0..platform.count() {
        let may_use = allocation.memory != Memory::Device || number == allocation.device;
        if may_use && let Some(gpu) = platform.in_use(number).and_then(|it| it.backend.gpu()) {
            synchronise_device(gpu)?;
        }
    }
    match (device(allocation.device)?, gpu(allocation.device)?, allocation.memory) {
        (Some(device), _, Memory::Device) => device.backend.queue(WITHOUT_WORK).free(address)?,
        (_, Some(gpu), Memory::Managed) => call!(gpu.driver.free(address))?,
        (_, Some(gpu), _) => call!(gpu.driver.free_pinned(address as usize))?,
        // SAFETY: the block is a result of `allocate_on_heap`.
        (_, None, _) => unsafe { libc::free(address as _) },
    }
    Ok(true)
}

/// Who can follow an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    /// The host, as in managed and pinned memory too.
    Host,
    /// Only the GPU of this number.
    Device(i64),
}

/// The driver is asked, as the memory may be OpenACC's or that of the user's CUDA C.
pub fn locate(gpu: &Gpu, address: usize) -> Result<Location> {
    let attributes =
        [driver::POINTER_MEMORY_TYPE, driver::POINTER_IS_MANAGED, driver::POINTER_DEVICE];
    let mut values = [0_u32; 3];
    let places = values.each_mut().map(std::ptr::from_mut);
    gpu.enter()?;
    call!(gpu.driver.pointer_attributes(3, attributes.as_ptr(), places.as_ptr(), address as u64))?;
    Ok(match values {
        [driver::MEMORY_DEVICE, 0, number] => Location::Device(number.into()),
        _ => Location::Host,
    })
}

pub fn is_followed_by_host(gpu: &Gpu, address: usize) -> Result<bool> {
    Ok(locate(gpu, address)? == Location::Host)
}
