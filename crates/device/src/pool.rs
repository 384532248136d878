//! Freed device memory, kept for reuse: the driver's own allocator synchronises and is slow.

use crate::DeviceAddress;
use std::collections::{BTreeMap, BTreeSet};

/// Blocks are a multiple of this, which is also the driver's alignment.
const GRANULE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub size: usize,
    pub address: DeviceAddress,
}

#[derive(Default)]
pub struct Pool {
    /// The size of each block that is in use.
    used: BTreeMap<DeviceAddress, usize>,
    idle: BTreeSet<(usize, DeviceAddress)>,
    idle_bytes: usize,
}

impl Pool {
    pub fn block_size(bytes: usize) -> usize {
        bytes.checked_next_multiple_of(GRANULE).unwrap_or(bytes)
    }

    /// The smallest idle block that holds `bytes`, unless it would waste more than an eighth.
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let fitting = (bytes, 0)..=(bytes.saturating_add(bytes / 8), DeviceAddress::MAX);
        let &(size, address) = self.idle.range(fitting).next()?;
        self.idle.remove(&(size, address));
        self.idle_bytes -= size;
        Some(Block { size, address })
    }

    /// Records a block, new or taken, as in use.
    pub fn add(&mut self, block: Block) {
        self.used.insert(block.address, block.size);
    }

    pub fn is_in_use(&self, address: DeviceAddress) -> bool {
        let below = self.used.range(..=address).next_back();
        below.is_some_and(|(start, &size)| address - start < size as u64)
    }

    /// Makes a block idle. False if no block in use starts at `address`.
    pub fn give_back(&mut self, address: DeviceAddress) -> bool {
        let Some(size) = self.used.remove(&address) else { return false };
        self.idle_bytes += size;
        self.idle.insert((size, address))
    }

    /// While more than `limit` bytes are idle, gives up the largest idle block.
    pub fn excess(&mut self, limit: usize) -> Option<DeviceAddress> {
        let (size, address) = (self.idle_bytes > limit).then(|| self.idle.pop_last())??;
        self.idle_bytes -= size;
        Some(address)
    }

    pub fn idle_bytes(&self) -> usize {
        self.idle_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_reused_only_when_idle_and_of_about_the_size() {
        let mut pool = Pool::default();
        let small = Block { size: 4096, address: 0x1000 };
        pool.add(small);
        pool.add(Block { size: 8192, address: 0x9000 });
        assert_eq!(pool.take(4096), None);
        assert!(pool.give_back(0x1000) && pool.give_back(0x9000));
        assert!(!pool.give_back(0x1000));
        assert_eq!([pool.take(256), pool.take(4352)], [None, None]);
        assert_eq!([pool.take(3840), pool.take(3840)], [Some(small), None]);
        pool.add(small);
        assert!(pool.give_back(0x1000));
        assert_eq!([pool.excess(4096), pool.excess(4096)], [Some(0x9000), None]);
        assert_eq!(pool.idle_bytes(), 4096);
    }
}
