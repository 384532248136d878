//! An H100's limits, and what its stacks and heap take of its memory.
//!
//! The simulator runs a few threads at a time, but charges for all that an H100 would hold.

use super::Memory;
use crate::Error;

/// The device's memory.
pub const CAPACITY: u64 = 80 << 30;
pub const MULTIPROCESSORS: u64 = 132;
/// What each multiprocessor holds at once.
const RESIDENT_THREADS: u64 = 2048;
const RESIDENT_BLOCKS: u64 = 32;
const RESIDENT_SHARED_BYTES: u64 = 228 << 10;
/// The driver keeps this much shared memory for itself in each block.
const DRIVER_SHARED_BYTES: u64 = 1 << 10;
/// What a block may have unless its kernel has been allowed more, which must then be dynamic.
pub const DEFAULT_SHARED_BYTES: usize = 48 << 10;
pub const MAX_SHARED_BYTES: usize = 227 << 10;
pub const MAX_STACK_BYTES: u64 = 512 << 10;
/// Each block of the heap takes a multiple of this.
const HEAP_GRANULE: u64 = 16;

pub struct Limits {
    stack_bytes: u64,
    heap_bytes: u64,
    pub(super) heap_used: u64,
    /// A kernel that calls `malloc` or `free` has been launched.
    is_heap_fixed: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { stack_bytes: 1 << 10, heap_bytes: 8 << 20, heap_used: 0, is_heap_fixed: false }
    }
}

fn all_stacks(bytes_each: u64) -> u64 {
    bytes_each * MULTIPROCESSORS * RESIDENT_THREADS
}

impl Limits {
    pub(super) fn reserved_bytes(&self) -> u64 {
        all_stacks(self.stack_bytes) + self.heap_bytes
    }
}

/// How many blocks one multiprocessor holds. Registers are not counted, as only NVIDIA's assembler
/// knows how many a kernel needs.
pub fn resident_blocks(threads: u64, shared_bytes: u64) -> u64 {
    let by_threads = RESIDENT_THREADS / threads.max(1).next_multiple_of(32);
    let by_shared_memory = RESIDENT_SHARED_BYTES / shared_bytes.saturating_add(DRIVER_SHARED_BYTES);
    RESIDENT_BLOCKS.min(by_threads).min(by_shared_memory)
}

/// What a block of this size takes of the heap.
pub fn heap_charge(size: u64) -> u64 {
    size.clamp(1, 2 * CAPACITY).next_multiple_of(HEAP_GRANULE)
}

impl Memory {
    pub fn stack_limit(&self) -> u64 {
        self.limits.stack_bytes
    }

    pub(crate) fn heap_limit(&self) -> u64 {
        self.limits.heap_bytes
    }

    /// Gives every thread that the device can hold a stack of this size.
    pub fn set_stack_limit(&mut self, bytes: u64) -> Result<(), Error> {
        if bytes > MAX_STACK_BYTES {
            return Err(Error::Request("a thread has at most 512 KiB of local memory".into()));
        }
        let bytes = bytes.next_multiple_of(16);
        if all_stacks(bytes) > self.available() + all_stacks(self.limits.stack_bytes) {
            return Err(Error::OutOfMemory);
        }
        self.limits.stack_bytes = bytes;
        Ok(())
    }

    pub fn set_heap_limit(&mut self, bytes: u64) -> Result<(), Error> {
        if self.limits.is_heap_fixed {
            return Err(Error::Request("a kernel that uses the heap has been launched".into()));
        } else if bytes > self.available() + self.limits.heap_bytes {
            return Err(Error::OutOfMemory);
        }
        self.limits.heap_bytes = bytes;
        Ok(())
    }

    /// The driver raises the limit for a kernel that is known to need more, and leaves it there.
    pub(crate) fn provide_stacks(&mut self, bytes: u64) -> Result<(), String> {
        if bytes <= self.limits.stack_bytes {
            return Ok(());
        }
        self.set_stack_limit(bytes).map_err(|error| match error {
            Error::OutOfMemory => format!(
                "needs {bytes} bytes of local memory for each thread, which makes {} for the {} \
                 threads that the device holds, and {} are free",
                all_stacks(bytes),
                all_stacks(1),
                self.available()
            ),
            _ => format!("needs {bytes} bytes of local memory, but {error}"),
        })
    }

    pub(crate) fn fix_heap(&mut self) {
        self.limits.is_heap_fixed = true;
    }

    pub(crate) fn heap_available(&self) -> u64 {
        self.limits.heap_bytes - self.limits.heap_used
    }
}
