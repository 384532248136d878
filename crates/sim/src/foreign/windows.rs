//! The memory that a device reaches besides its own: managed and pinned memory, that of its peers,
//! and with unified memory all of the host's.

use super::context::{device_at, on_device};
use super::{invalid, status, trace};
use crate::Error;
use crate::execute::LINE_BYTES;
use crate::memory::{Outside, device_of, poison};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

const PAGE_BYTES: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Managed,
    Pinned,
    /// The program's own memory, which it has had pinned.
    Registered,
    Peer,
}

#[derive(Clone)]
struct Window {
    kind: Kind,
    /// Where the simulator finds its first byte.
    storage: u64,
    bytes: u64,
    label: String,
}

/// By the address that the program has.
type Windows = BTreeMap<u64, Window>;

static OF_HOST: Mutex<Option<Arc<Windows>>> = Mutex::new(None);
static IS_UNIFIED: AtomicBool = AtomicBool::new(false);

fn of_host() -> MutexGuard<'static, Option<Arc<Windows>>> {
    OF_HOST.lock().unwrap_or_else(PoisonError::into_inner)
}

fn change_host_windows<T>(change: impl FnOnce(&mut Windows) -> T) -> T {
    change(Arc::make_mut(of_host().get_or_insert_default()))
}

/// The window that an address is in or after, and the address's offset from its start.
fn nearest(windows: &Windows, address: u64) -> Option<(&Window, u64)> {
    windows.range(..=address).next_back().map(|(start, window)| (window, address - start))
}

fn kind_at(address: u64) -> Option<Kind> {
    let windows = of_host();
    let (window, offset) = nearest(windows.as_ref()?, address)?;
    (offset < window.bytes).then_some(window.kind)
}

/// A copy uses such memory when it runs, and not when it is issued.
pub fn is_pinned_or_managed(address: u64) -> bool {
    kind_at(address).is_some()
}

/// What a device reaches during one call of the driver.
pub struct Reach {
    of_host: Arc<Windows>,
    of_peers: Windows,
    /// With unified memory: the end of each stretch of the process's memory, by its start.
    process: Option<OnceLock<BTreeMap<u64, u64>>>,
}

impl Reach {
    /// No device may be locked by this thread.
    pub fn with_peers(peers: impl Iterator<Item = usize>) -> Reach {
        let mut of_peers = Windows::new();
        for peer in peers.filter_map(device_at) {
            let mut peer = peer.lock().unwrap_or_else(PoisonError::into_inner);
            for (address, label, bytes) in peer.memory.allocations() {
                let storage = bytes.as_mut_ptr().expose_provenance() as u64;
                let bytes = bytes.len() as u64;
                of_peers.insert(
                    address,
                    Window { kind: Kind::Peer, storage, bytes, label: label.into() },
                );
            }
        }
        Reach {
            of_host: of_host().clone().unwrap_or_default(),
            of_peers,
            process: IS_UNIFIED.load(Ordering::Relaxed).then(OnceLock::new),
        }
    }

    fn nearest(&self, address: u64) -> Option<(&Window, u64)> {
        nearest(if device_of(address).is_some() { &self.of_peers } else { &self.of_host }, address)
    }

    /// Where the simulator finds an address, and how many bytes follow it there.
    fn find(&self, address: u64) -> Option<(*mut u8, usize)> {
        let window = self.nearest(address).filter(|(window, offset)| *offset < window.bytes);
        let (storage, bytes) = match window {
            Some((window, offset)) => (window.storage + offset, window.bytes - offset),
            None => {
                let stretches = self.process.as_ref()?.get_or_init(memory_of_process);
                let (_, &end) = stretches.range(..=address).next_back()?;
                (address, end.checked_sub(address).filter(|&bytes| bytes > 0)?)
            }
        };
        Some((storage as *mut u8, bytes as usize))
    }
}

/// The stretches that can be read. Those that touch are joined, as an array may lie across them.
fn memory_of_process() -> BTreeMap<u64, u64> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let readable = maps.lines().filter_map(|line| {
        let (start, end) = line.split_once(" r")?.0.split_once('-')?;
        Some((u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?))
    });
    let mut stretches = BTreeMap::new();
    for (start, end) in readable {
        match stretches.last_entry() {
            Some(mut last) if *last.get() == start => *last.get_mut() = end,
            _ => _ = stretches.insert(start, end),
        }
    }
    stretches
}

impl Outside for Reach {
    fn rest(&self, address: u64) -> Option<&[u8]> {
        // SAFETY: a program frees no memory that work under way uses.
        self.find(address).map(|(start, bytes)| unsafe { std::slice::from_raw_parts(start, bytes) })
    }

    fn rest_mut(&mut self, address: u64) -> Option<&mut [u8]> {
        let (start, bytes) = self.find(address)?;
        // SAFETY: likewise.
        Some(unsafe { std::slice::from_raw_parts_mut(start, bytes) })
    }

    fn allocation_near(&self, address: u64) -> Option<(&str, u64, u64)> {
        let (window, offset) = self.nearest(address)?;
        (offset < window.bytes + PAGE_BYTES).then_some((&window.label, offset, window.bytes))
    }
}

fn allocate(bytes: usize, kind: Kind, label: &str) -> Result<u64, Error> {
    trace::ALLOCATIONS.add(1);
    // The gap keeps an access just beyond the end out of the next block.
    let size = bytes.checked_add(1).and_then(|size| size.checked_next_multiple_of(LINE_BYTES));
    // SAFETY: the alignment is a power of two, and the size is a multiple of it.
    let block = unsafe { libc::aligned_alloc(LINE_BYTES, size.ok_or(Error::OutOfMemory)?) };
    if block.is_null() {
        return Err(Error::OutOfMemory);
    } else if kind == Kind::Managed {
        // SAFETY: the block is new, and that large.
        poison(unsafe { std::slice::from_raw_parts_mut(block.cast(), bytes) });
    }
    let storage = block.expose_provenance() as u64;
    let window = Window { kind, storage, bytes: bytes as u64, label: label.into() };
    change_host_windows(|windows| windows.insert(storage, window));
    Ok(storage)
}

fn remove(address: u64, kind: Kind) -> Result<(), Error> {
    change_host_windows(|windows| match windows.get(&address) {
        Some(window) if window.kind == kind => Ok(_ = windows.remove(&address)),
        _ => Err(invalid("block of managed or pinned memory")),
    })
}

fn free(address: u64, kind: Kind) -> Result<(), Error> {
    // SAFETY: the block is a result of `allocate`.
    remove(address, kind).map(|()| unsafe { libc::free(address as _) })
}

pub fn free_managed(address: u64) -> Result<(), Error> {
    free(address, Kind::Managed)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocManaged(address: &mut u64, bytes: usize, _flags: c_uint) -> c_int {
    status(allocate(bytes, Kind::Managed, "managed memory").map(|start| *address = start))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: &mut u64, bytes: usize, _flags: c_uint) -> c_int {
    on_device(|_| allocate(bytes, Kind::Pinned, "pinned memory").map(|start| *address = start))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: u64) -> c_int {
    on_device(|device| device.wait_for_all().and_then(|()| free(address, Kind::Pinned)))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostRegister_v2(address: u64, bytes: u64, _flags: c_uint) -> c_int {
    let label = "registered memory".into();
    let window = Window { kind: Kind::Registered, storage: address, bytes, label };
    on_device(|_| Ok(_ = change_host_windows(|windows| windows.insert(address, window))))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostUnregister(address: u64) -> c_int {
    on_device(|device| device.wait_for_all().and_then(|()| remove(address, Kind::Registered)))
}

/// Where managed memory lies is only a matter of speed.
#[unsafe(no_mangle)]
extern "C" fn cuMemPrefetchAsync(address: u64) -> c_int {
    let is_managed = kind_at(address) == Some(Kind::Managed) || IS_UNIFIED.load(Ordering::Relaxed);
    status(if is_managed { Ok(()) } else { Err(invalid("managed memory")) })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAdvise(address: u64) -> c_int {
    cuMemPrefetchAsync(address)
}

/// Each of the attributes that it knows is 32 bits wide, and 0 for the host's ordinary memory.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuPointerGetAttributes(
    count: c_uint,
    attributes: *const c_int,
    values: *const *mut u32,
    address: u64,
) -> c_int {
    const MEMORY_TYPE: c_int = 2;
    const IS_MANAGED: c_int = 8;
    const DEVICE_ORDINAL: c_int = 9;
    let (device, kind) = (device_of(address), kind_at(address));
    let is_managed = kind == Some(Kind::Managed);
    status((0..count as usize).try_for_each(|index| {
        // SAFETY: the caller has that many attributes and places.
        let (attribute, value) = unsafe { (*attributes.add(index), &mut **values.add(index)) };
        *value = match attribute {
            MEMORY_TYPE if device.is_some() || is_managed => super::transfer::MEMORY_DEVICE,
            MEMORY_TYPE => kind.map_or(0, |_| super::transfer::MEMORY_HOST),
            IS_MANAGED => is_managed.into(),
            DEVICE_ORDINAL => device.unwrap_or(0) as u32,
            _ => return Err(invalid("attribute")),
        };
        Ok(())
    }))
}

/// Not CUDA's: what messages are to call a block of managed or pinned memory.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_sim_label(address: u64, label: *const c_char) {
    // SAFETY: the label is NUL-terminated.
    let label = unsafe { CStr::from_ptr(label) }.to_string_lossy();
    change_host_windows(|windows| {
        if let Some(window) = windows.get_mut(&address) {
            window.label = label.into();
        }
    });
}

/// Not CUDA's: from now on kernels may follow any address of the host's. A GPU that can do so always
/// lets them, but the simulator stops those of a program that has not asked for it.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_unify_memory() {
    IS_UNIFIED.store(true, Ordering::Relaxed);
}
