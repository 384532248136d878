//! Freed device memory, kept for reuse: the driver's own allocator synchronises and is slow.

use crate::DeviceAddress;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub size: usize,
    pub address: DeviceAddress,
}

#[derive(Default)]
pub struct Pool {
    /// The size of each block that is in use, and the device's last operation before that began.
    used: BTreeMap<DeviceAddress, (usize, u64)>,
    idle: BTreeSet<(usize, DeviceAddress)>,
    idle_bytes: usize,
}

impl Pool {
    /// Blocks are a multiple of this, which is also the driver's alignment.
    pub const GRANULE: usize = 256;

    /// The sizes of the blocks that hold `bytes` and waste at most an eighth.
    pub fn fitting_sizes(bytes: usize) -> RangeInclusive<usize> {
        let size = bytes.checked_next_multiple_of(Self::GRANULE).unwrap_or(bytes);
        size..=size.saturating_add(size / 8)
    }

    /// The smallest idle block that fits.
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let (least, most) = Self::fitting_sizes(bytes).into_inner();
        let &(size, address) = self.idle.range((least, 0)..=(most, DeviceAddress::MAX)).next()?;
        self.idle.remove(&(size, address));
        self.idle_bytes -= size;
        Some(Block { size, address })
    }

    pub fn give_back(&mut self, block: Block) {
        self.idle_bytes += block.size;
        self.idle.insert((block.size, block.address));
    }

    pub fn note_in_use(&mut self, block: Block, last_operation: u64) {
        self.used.insert(block.address, (block.size, last_operation));
    }

    /// Gives what was noted of the block in use that starts at `address`, if there is one.
    pub fn end_use(&mut self, address: DeviceAddress) -> Option<(Block, u64)> {
        let (size, last_operation) = self.used.remove(&address)?;
        Some((Block { size, address }, last_operation))
    }

    pub fn is_in_use(&self, address: DeviceAddress) -> bool {
        let below = self.used.range(..=address).next_back();
        below.is_some_and(|(start, &(size, _))| address - start < size as u64)
    }

    /// While more than `limit` bytes are idle, gives up the largest idle block.
    pub fn excess(&mut self, limit: usize) -> Option<DeviceAddress> {
        let (size, address) = (self.idle_bytes > limit).then(|| self.idle.pop_last())??;
        self.idle_bytes -= size;
        Some(address)
    }

    pub fn used_bytes(&self) -> usize {
        self.used.values().map(|&(size, _)| size).sum()
    }

    pub fn idle_bytes(&self) -> usize {
        self.idle_bytes
    }
}
