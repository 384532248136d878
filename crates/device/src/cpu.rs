//! The `cpu` device: host threads with memory of their own.
//!
//! It runs the host's version of each kernel, on copies that lie in the host's heap. Its copies of
//! global variables reach the kernel's callees as [`ferrotran_abi::environment`] describes.

use crate::backend::not_an_allocation;
use crate::pool::{Block, Pool};
use crate::section::Section;
use crate::{DeviceAddress, Direction, HostAddress, Result, host, lock};
use ferrotran_abi::environment::SIDES;
use std::sync::Mutex;

/// All threads share a longer copy or fill. Each then touches first the pages that it will use.
const MAX_BYTES_FOR_ONE_THREAD: usize = 1 << 20;
const PAGE_BYTES: usize = 4096;

/// The number of the device on each side, from side 1.
static OPENED: Mutex<Vec<i64>> = Mutex::new(Vec::new());

pub struct Cpu {
    pub side: usize,
    total_bytes: usize,
    pool: Mutex<Pool>,
}

pub fn number_on(side: usize) -> Option<i64> {
    lock(&OPENED).get(side.checked_sub(1)?).copied()
}

impl Cpu {
    pub fn open(number: i64) -> Result<Cpu> {
        let mut opened = lock(&OPENED);
        if opened.len() + 1 == SIDES {
            return Err(format!("a process can use at most {} `cpu` devices", opened.len()));
        }
        opened.push(number);
        Ok(Cpu { side: opened.len(), total_bytes: host::memory().1, pool: Mutex::default() })
    }

    /// The free and the total bytes, as if the machine's memory were all the device's.
    pub fn memory(&self) -> (usize, usize) {
        (self.total_bytes.saturating_sub(lock(&self.pool).used_bytes()), self.total_bytes)
    }

    pub fn allocate(&self, bytes: usize) -> Option<DeviceAddress> {
        let mut pool = lock(&self.pool);
        let block = pool.take(bytes).or_else(|| new_block(bytes)).or_else(|| {
            trim(&mut pool, 0);
            new_block(bytes)
        })?;
        pool.note_in_use(block, 0);
        Some(block.address)
    }

    pub fn free(&self, address: DeviceAddress) -> Result {
        let mut pool = lock(&self.pool);
        let (block, _) = pool.end_use(address).ok_or_else(|| not_an_allocation(address))?;
        pool.give_back(block);
        // Several ranks may share the machine.
        trim(&mut pool, self.total_bytes / 32);
        Ok(())
    }

    pub fn owns(&self, address: DeviceAddress) -> bool {
        lock(&self.pool).is_in_use(address)
    }

    pub fn release_idle_memory(&self) {
        trim(&mut lock(&self.pool), 0);
    }
}

fn new_block(bytes: usize) -> Option<Block> {
    let size = *Pool::fitting_sizes(bytes).start();
    // SAFETY: the alignment is a power of two, and the size is a multiple of it or too large.
    let address = unsafe { libc::aligned_alloc(Pool::GRANULE, size) }.expose_provenance();
    (address != 0).then_some(Block { size, address: address as DeviceAddress })
}

fn trim(pool: &mut Pool, limit: usize) {
    while let Some(address) = pool.excess(limit) {
        // SAFETY: the block is a result of `new_block` that nothing uses.
        unsafe { libc::free(address as _) };
    }
}

/// Gives `work` the offset and the length of each thread's part of so many bytes.
fn in_parts(bytes: usize, work: &dyn Fn(usize, usize)) {
    if bytes <= MAX_BYTES_FOR_ONE_THREAD {
        return work(0, bytes);
    }
    host::share_among_threads(bytes.div_ceil(PAGE_BYTES) as i64, &|pages| {
        let [start, end] = [pages.start, pages.end].map(|it| bytes.min(it as usize * PAGE_BYTES));
        work(start, end - start);
    });
}

pub fn copy(to: HostAddress, from: HostAddress, bytes: usize) {
    // SAFETY: both addresses have that many bytes.
    let copy_part = |offset: usize, length: usize| unsafe {
        std::ptr::copy((from + offset) as *const u8, (to + offset) as *mut u8, length);
    };
    match bytes {
        0 => {}
        _ if to.abs_diff(from) < bytes => copy_part(0, bytes),
        _ => in_parts(bytes, &copy_part),
    }
}

pub fn fill(address: HostAddress, value: u8, bytes: usize) {
    // SAFETY: the address has that many bytes.
    in_parts(bytes, &|offset, length| unsafe {
        ((address + offset) as *mut u8).write_bytes(value, length);
    });
}

pub fn transfer(direction: Direction, section: &Section, device: DeviceAddress) {
    for run in section.runs() {
        let on_device = device as HostAddress + (run.start - section.start);
        match direction {
            Direction::In => copy(on_device, run.start, run.len()),
            Direction::Out => copy(run.start, on_device, run.len()),
        }
    }
}
