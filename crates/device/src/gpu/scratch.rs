//! The memory in which kernels keep their private and automatic arrays.
//!
//! Each block has a slice of one buffer, so a kernel gets no more blocks than the buffer has slices.

use super::Gpu;
use crate::queue::Queue;
use crate::selection::{invalid, setting};
use crate::{DeviceAddress, Result};
use ferrotran_abi::launch::{ALIGNMENT, Executor, Geometry, Request, WARP};

const SIZE_SETTING: &str = "FERROTRAN_SCRATCH_MB";
pub const NAME: &str = "private and automatic arrays";
/// The least that a block gets for the arrays whose size only the device knows.
const OPEN_SLICE_BYTES: u64 = 8 << 20;

/// The buffer of the kernels whose need is unknown. It is large, so they take turns with it.
#[derive(Clone, Copy)]
pub(super) struct OpenBuffer {
    address: DeviceAddress,
    bytes: u64,
    last_queue: i32,
}

/// What a block is known to need.
pub(super) fn known_bytes(geometry: &Geometry, request: &Request, threads: u64) -> u64 {
    let warps = threads.div_ceil(WARP.into());
    let executors = match geometry.executor {
        Executor::None | Executor::Block => 1,
        Executor::Warp => warps,
        _ => threads,
    };
    let [of_block, of_warp, of_thread] = geometry.scratch_bytes;
    let parts = [
        (1, of_block),
        (warps, of_warp),
        // Dividing a slice among the threads loses a little to alignment.
        (threads, of_thread + 2 * ALIGNMENT),
        (executors, request.private_bytes.unsigned_abs()),
        (threads, request.inner_private_bytes.unsigned_abs()),
    ];
    let total = parts
        .into_iter()
        .fold(0_u64, |total, (count, bytes)| total.saturating_add(count.saturating_mul(bytes)));
    (total.min(1 << 58) << geometry.scratch_doublings).next_multiple_of(ALIGNMENT)
}

impl Gpu {
    /// What a kernel may take, unless a single block needs more.
    pub(super) fn scratch_limit(&self) -> Result<u64> {
        let limit = || match setting(SIZE_SETTING) {
            None => Ok(self.memory()?.1 as u64 / 16),
            Some(value) => match value.parse::<u32>() {
                Ok(megabytes @ 1..) => Ok(u64::from(megabytes) << 20),
                _ => Err(invalid(SIZE_SETTING, &value, "a positive number")),
            },
        };
        self.scratch_limit.get_or_init(limit).clone()
    }

    /// The most blocks for which there is room.
    pub(super) fn blocks_with_scratch(&self, geometry: &Geometry, known: u64) -> Result<u64> {
        let limit = self.scratch_limit()?;
        // Whoever sets a limit wants larger slices, and not more of them.
        let open = OPEN_SLICE_BYTES.max(limit / u64::from(4 * self.multiprocessors).max(128));
        let slice = if geometry.has_open_scratch { known + open } else { known };
        Ok((limit / slice).max(1))
    }

    /// The address and size of the open buffer, which is this queue's until its next kernel ends.
    pub(super) fn take_open_buffer(
        &self,
        queue: Queue<'_>,
        buffer: &mut Option<OpenBuffer>,
    ) -> Result<(DeviceAddress, u64)> {
        let mut open = match *buffer {
            Some(open) => open,
            None => {
                let (free, _) = self.memory()?;
                let bytes = self.scratch_limit()?.min(free as u64 / 2);
                let address = self.allocate_for_good(bytes as usize, NAME)?;
                OpenBuffer { address, bytes, last_queue: queue.id }
            }
        };
        if open.last_queue != queue.id {
            queue.follow(open.last_queue)?;
            open.last_queue = queue.id;
        }
        *buffer = Some(open);
        Ok((open.address, open.bytes))
    }
}

pub(super) fn allocate(queue: Queue<'_>, bytes: u64) -> Result<DeviceAddress> {
    queue.allocate_or_fail(bytes as usize, NAME)
}
