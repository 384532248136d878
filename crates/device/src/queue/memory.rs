//! Device memory in the order of a queue. A freed block may be in use for as long as work that was
//! issued in its lifetime runs. Until then only a queue that follows all that work may have it.

use super::streams::Mark;
use super::{MAX_PENDING, Queue, Queues};
use crate::backend::not_an_allocation;
use crate::gpu::Gpu;
use crate::pool::{Block, Pool};
use crate::{DeviceAddress, Result, lock};

pub struct FreedBlock {
    block: Block,
    users: Vec<Mark>,
}

impl Queues {
    /// Gives the pool the blocks that nothing uses any more.
    pub(super) fn release_freed(&mut self, gpu: &Gpu) -> Result {
        let is_unused =
            |freed: &mut FreedBlock| freed.users.iter().all(|&user| self.streams.is_complete(user));
        self.freed.extract_if(.., is_unused).try_for_each(|freed| gpu.return_block(freed.block))
    }
}

impl Queue<'_> {
    /// Memory for this queue's later work, or nothing if the device has too little. `bytes` is
    /// positive.
    pub fn allocate(self, bytes: usize, name: &str) -> Result<Option<DeviceAddress>> {
        if let Some(address) = self.allocate_now(bytes, name)? {
            return Ok(Some(address));
        }
        // Memory that has been freed may be waiting for a queue.
        self.synchronise_all()?;
        self.allocate_now(bytes, name)
    }

    pub fn allocate_or_fail(self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        let allocated = self
            .allocate(bytes, name)
            .map_err(|cause| format!("Cannot allocate '{name}' on the device: {cause}"))?;
        allocated.map_or_else(|| self.gpu.out_of_memory(bytes, name), Ok)
    }

    fn allocate_now(self, bytes: usize, name: &str) -> Result<Option<DeviceAddress>> {
        let Queues { streams, freed, .. } = &mut *self.state();
        let now = streams.last_operation;
        let suits = |freed: &FreedBlock| {
            Pool::fitting_sizes(bytes).contains(&freed.block.size)
                && freed.users.iter().all(|&user| streams.precedes(user, self.id))
        };
        let block = match freed.iter().rposition(suits) {
            Some(position) => {
                // This stands for the earlier users, should the block be freed again at once.
                self.issue(streams, |_| Ok(()))?;
                freed.swap_remove(position).block
            }
            None => match self.gpu.take_block(bytes)? {
                Some(block) => block,
                None => return Ok(None),
            },
        };
        let stream = streams.active.get(&self.id).map(|stream| stream.handle).unwrap_or_default();
        let address = self.gpu.driver.assign(block.address, bytes, name, stream)?;
        lock(&self.gpu.pool).note_in_use(Block { address, ..block }, now);
        Ok(Some(address))
    }

    /// Frees device memory as soon as nothing that has been issued can still use it.
    pub fn free(self, address: DeviceAddress) -> Result {
        if self.state().freed.len() >= MAX_PENDING {
            self.synchronise_all()?;
        }
        let mut queues = self.state();
        let Some((block, allocated_at)) = lock(&self.gpu.pool).end_use(address) else {
            return Err(not_an_allocation(address));
        };
        let users = queues.streams.running_since(allocated_at);
        if users.is_empty() {
            return self.gpu.return_block(block);
        }
        queues.freed.push(FreedBlock { block, users });
        Ok(())
    }
}
