//! Watches the accesses of global memory, to count their transactions and to check them.

use super::Block;
use super::access::Kind;
use super::warp::{Group, Warp};
use crate::check::{Accessor, BLOCK_STRIDE, Moment};
use crate::lanes::{self, Row};
use crate::memory::is_global;
use crate::program::Access;

/// What a GPU moves at least.
const SECTOR_BYTES: u64 = 32;

impl Warp {
    /// Call before the access. `stored` is what a store is about to write.
    #[cold]
    pub(super) fn observe(
        &self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        kind: Kind,
        stored: Option<&Row>,
    ) {
        let address = |lane: usize| self.row(access.base)[lane].wrapping_add_signed(access.offset);
        let global = || lanes::each(group.lanes).filter(|&lane| is_global(address(lane)));
        if block.memory.counts_sectors && access.width > 0 {
            let mut addresses: Vec<u64> = global().map(address).collect();
            addresses.sort_unstable();
            addresses.dedup();
            let sectors = addresses.chunk_by(|a, b| a / SECTOR_BYTES == b / SECTOR_BYTES).count();
            block.statistics.sectors += sectors as u64;
            let start = addresses.first().map_or(0, |first| first % SECTOR_BYTES);
            block.statistics.fewest_sectors +=
                (start + addresses.len() as u64 * access.width).div_ceil(SECTOR_BYTES);
        }
        if !block.memory.is_checked {
            return;
        }
        let size = access.ty.bytes() as usize;
        let mut highest = 0;
        for lane in global().filter(|&lane| address(lane).is_multiple_of(size as u64)) {
            // An earlier lane's store has not been made yet, but comes first.
            let earlier = global()
                .take_while(|&other| stored.is_some() && other < lane && address(lane) <= highest);
            let earlier = earlier.filter(|&other| address(other) == address(lane)).last();
            highest = highest.max(address(lane));
            let thread = (block.number as u32).wrapping_mul(BLOCK_STRIDE)
                + (self.first_thread + lane) as u32;
            let now = Moment {
                thread,
                stream: block.memory.streams.current as u32,
                clock: block.memory.clock,
            };
            let (started, block_met, is_atomic) =
                (block.launched, block.met, kind == Kind::Atomic || access.is_volatile);
            block.memory.check(address(lane), size, |shadow, range, old, streams| {
                let by = Accessor {
                    now,
                    started,
                    block_met,
                    warp_met: self.met,
                    fenced: self.fenced,
                    streams,
                    is_atomic,
                };
                let Some(values) = stored else {
                    let found = shadow.read(range.clone(), by);
                    return found.or((kind == Kind::Atomic)
                        .then(|| shadow.write(range, by, true))
                        .flatten());
                };
                let pending = earlier.map(|other| values[other].to_le_bytes());
                let old = pending.as_ref().map_or(old, |bytes| &bytes[..size]);
                shadow.write(range, by, values[lane].to_le_bytes()[..size] != *old)
            });
        }
    }
}
