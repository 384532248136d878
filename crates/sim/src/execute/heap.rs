//! The device's heap, as it would fare with all the threads that a GPU runs at once.
//!
//! Warps run one after another here, so each would find the memory that the last has freed. What a
//! warp frees is therefore kept for that warp alone, until as many blocks have started after its
//! own as the device holds.

use crate::memory::limits::heap_charge;
use crate::{Error, Memory};
use std::collections::VecDeque;

#[derive(Default)]
pub struct Heap {
    resident_blocks: usize,
    /// What is kept for each earlier block that would still be running, the oldest first.
    of_blocks: VecDeque<u64>,
    of_running_block: u64,
    total: u64,
}

impl Heap {
    pub fn new(resident_blocks: u64) -> Heap {
        Heap { resident_blocks: resident_blocks as usize, ..Heap::default() }
    }

    /// `of_warp` is what is kept for the calling warp. Gives null if there is no room.
    pub fn malloc(&mut self, memory: &mut Memory, of_warp: &mut u64, size: u64) -> u64 {
        let reused = heap_charge(size).min(*of_warp);
        if heap_charge(size) + self.total - reused > memory.heap_available() {
            return 0;
        }
        for kept in [of_warp, &mut self.of_running_block, &mut self.total] {
            *kept -= reused;
        }
        memory.allocate_on_heap(size).unwrap_or(0)
    }

    pub fn free(
        &mut self,
        memory: &mut Memory,
        of_warp: &mut u64,
        address: u64,
    ) -> Result<(), Error> {
        let freed = memory.free_on_heap(address)?;
        for kept in [of_warp, &mut self.of_running_block, &mut self.total] {
            *kept += freed;
        }
        Ok(())
    }

    pub fn end_block(&mut self) {
        self.of_blocks.push_back(std::mem::take(&mut self.of_running_block));
        if self.of_blocks.len() >= self.resident_blocks {
            self.total -= self.of_blocks.pop_front().unwrap_or(0);
        }
    }
}
