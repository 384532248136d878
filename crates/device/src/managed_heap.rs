//! The heap of files that are compiled with `-gpu=managed`, which devices share with the host.
//!
//! A link with that option also sends every other `free` and `realloc` here, the runtime's own
//! included, as any code may free what such a file has allocated.

use crate::exports::Place;
use crate::gpu::Gpu;
use crate::pool::Pool;
use crate::queue::SETUP;
use crate::selection::Platform;
use crate::{HostAddress, Result, check, cpu, cuda, lock, unified};
use ferrotran_abi::cuda::Memory;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex};

/// Beyond these, the host waits for the work that may be using freed blocks.
const MAX_PENDING_BLOCKS: usize = 4096;
const MAX_PENDING_BYTES: usize = 256 << 20;
/// Beyond these, freed blocks go back to the driver, whose allocator synchronises and is slow.
const MAX_IDLE_SIZES: usize = 4096;
const MAX_IDLE_BYTES: usize = 4 << 30;

struct Heap {
    /// The size of each block that is in use.
    live: BTreeMap<HostAddress, usize>,
    /// The address and size of each freed block that work under way may still use.
    pending: Vec<(HostAddress, usize)>,
    pending_bytes: usize,
    /// By size. A block serves only its own, so that the simulator knows where it ends.
    idle: BTreeMap<usize, Vec<HostAddress>>,
    idle_bytes: usize,
}

static HEAP: Mutex<Heap> = Mutex::new(Heap {
    live: BTreeMap::new(),
    pending: Vec::new(),
    pending_bytes: 0,
    idle: BTreeMap::new(),
    idle_bytes: 0,
});

thread_local! {
    /// This thread holds the heap, so what it frees is the heap's own bookkeeping.
    static IS_IN_HEAP: Cell<bool> = const { Cell::new(false) };
}

fn with_heap<T>(work: impl FnOnce(&mut Heap) -> T) -> T {
    IS_IN_HEAP.set(true);
    let result = work(&mut lock(&HEAP));
    IS_IN_HEAP.set(false);
    result
}

pub fn holds(address: HostAddress) -> bool {
    with_heap(|heap| {
        heap.live
            .range(..=address)
            .next_back()
            .is_some_and(|(start, bytes)| address - start < *bytes)
    })
}

/// Does work on the heap, unless the address cannot be the start of one of its blocks.
fn with_block<T>(address: HostAddress, work: impl FnOnce(&mut Heap) -> Option<T>) -> Option<T> {
    let may_be_ours = address != 0 && address.is_multiple_of(Pool::GRANULE) && !IS_IN_HEAP.get();
    if may_be_ours { with_heap(work) } else { None }
}

fn gpus_in_use(platform: &Platform) -> impl Iterator<Item = &Gpu> {
    (0..platform.count()).filter_map(|number| platform.in_use(number)?.backend.gpu())
}

/// Makes the freed blocks idle if no work can be using them, and keeps both kinds within bounds.
fn recycle(platform: &Platform) -> Result {
    // They are taken out first, as what other threads free from now on may be in use by later work.
    let (mut freed, freed_bytes) = with_heap(|heap| {
        (std::mem::take(&mut heap.pending), std::mem::take(&mut heap.pending_bytes))
    });
    if freed.is_empty() {
        return Ok(());
    } else if freed.len() > MAX_PENDING_BLOCKS || freed_bytes > MAX_PENDING_BYTES {
        gpus_in_use(platform).try_for_each(|gpu| gpu.queue(SETUP).synchronise_all())?;
    } else if gpus_in_use(platform).any(Gpu::has_work) {
        with_heap(|heap| {
            freed.append(&mut heap.pending);
            heap.pending = freed;
            heap.pending_bytes += freed_bytes;
        });
        return Ok(());
    }
    let excess = with_heap(|heap| {
        heap.idle_bytes += freed_bytes;
        for (address, bytes) in freed {
            heap.idle.entry(bytes).or_default().push(address);
        }
        if heap.idle.len() <= MAX_IDLE_SIZES && heap.idle_bytes <= MAX_IDLE_BYTES {
            return BTreeMap::new();
        }
        heap.idle_bytes = 0;
        std::mem::take(&mut heap.idle)
    });
    excess.into_values().flatten().try_for_each(|address| cuda::free(address as u64).map(drop))
}

fn allocate_with_gpu(platform: &Platform, bytes: usize) -> Result<Option<HostAddress>> {
    recycle(platform)?;
    let reused =
        with_heap(|heap| heap.idle.get_mut(&bytes)?.pop().inspect(|_| heap.idle_bytes -= bytes));
    if reused.is_some() {
        return Ok(reused);
    }
    Ok(cuda::allocate(Memory::Managed, bytes, "managed memory")?.map(|address| address as usize))
}

fn allocate(bytes: usize) -> Result<HostAddress> {
    let platform = Platform::get()?;
    let address = if platform.driver().is_some() && !platform.is_host(platform.current()) {
        allocate_with_gpu(platform, bytes)?
    } else if platform.driver().is_some() {
        // The host is current, but a GPU may be next.
        platform.with_current(0, || allocate_with_gpu(platform, bytes))?
    } else if platform.is_host(0) || unified::is_unified() {
        // SAFETY: `malloc` takes any size.
        return Ok(unsafe { libc::malloc(bytes) }.expose_provenance());
    } else {
        cuda::allocate_on_heap(bytes).map(|address| address as usize)
    };
    Ok(address
        .inspect(|&address| _ = with_heap(|heap| heap.live.insert(address, bytes)))
        .unwrap_or(0))
}

type Free = unsafe extern "C" fn(*mut c_void);
type Reallocate = unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void;

/// The C library's own, which only the loader can tell once the link has redirected the names. A
/// static program has no loader, and is linked without that.
static SYSTEM: LazyLock<(Free, Reallocate)> = LazyLock::new(|| {
    // SAFETY: the names are NUL-terminated, and the functions have these types.
    unsafe {
        let free: Option<Free> =
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"free".as_ptr()));
        let reallocate: Option<Reallocate> =
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"realloc".as_ptr()));
        (free.unwrap_or(libc::free), reallocate.unwrap_or(libc::realloc))
    }
});

#[unsafe(no_mangle)]
extern "C" fn ferrotran_managed_malloc(bytes: usize) -> HostAddress {
    Place::current().run(|| allocate(bytes.max(1)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_managed_free(block: *mut c_void) {
    let address = block.expose_provenance();
    let bytes = with_block(address, |heap| heap.live.remove(&address));
    let platform =
        bytes.and_then(|_| Platform::get().ok()).filter(|platform| platform.driver().is_some());
    let Some((bytes, platform)) = bytes.zip(platform) else {
        // SAFETY: the block is null or the C library's.
        return unsafe { SYSTEM.0(block) };
    };
    if check::is_wanted() {
        check::host::free(&(address..address + bytes));
    }
    with_heap(|heap| {
        heap.pending.push((address, bytes));
        heap.pending_bytes += bytes;
    });
    Place::current().run(|| recycle(platform));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_managed_realloc(block: *mut c_void, bytes: usize) -> *mut c_void {
    let address = block.expose_provenance();
    let Some(old_bytes) = with_block(address, |heap| heap.live.get(&address).copied()) else {
        // SAFETY: the block is null or the C library's.
        return unsafe { SYSTEM.1(block, bytes) };
    };
    let moved = ferrotran_managed_malloc(bytes);
    if moved != 0 {
        cpu::copy(moved, address, bytes.min(old_bytes));
        // SAFETY: the block is the heap's.
        unsafe { ferrotran_managed_free(block) };
    }
    moved as *mut c_void
}
