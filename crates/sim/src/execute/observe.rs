//! Watches the accesses of memory, to count their transactions and to check them.

use super::Block;
use super::access::{Kind, resolve};
use super::warp::{Group, Warp};
use crate::check::{self, Accessor, BLOCK_STRIDE, Conflict, Finding, Level, Moment};
use crate::lanes::{self, Row};
use crate::memory::is_global;
use crate::program::Access;
use crate::syntax::Space;

/// What a GPU moves at least.
const SECTOR_BYTES: u64 = 32;
/// The subject of findings in shared memory, which has no slot.
const SHARED_MEMORY: usize = usize::MAX;

/// One lane's access.
struct Touch<'a> {
    space: Space,
    address: u64,
    size: usize,
    kind: Kind,
    /// What a store writes, and what an earlier lane of the same store puts there first.
    new: Option<&'a [u8]>,
    pending: Option<&'a [u8]>,
}

impl Touch<'_> {
    fn changes(&self, old: &[u8]) -> bool {
        self.new != Some(self.pending.unwrap_or(old))
    }
}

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
        if block.global.memory().counts_sectors && access.width > 0 {
            let addresses = lanes::each(group.lanes).map(address);
            block.count_sectors(addresses.filter(|&it| is_global(it)).collect(), access.width);
        }
        if !block.is_checked || matches!(access.space, Space::Local | Space::Param) {
            return;
        }
        let size = access.ty.bytes() as usize;
        let memory = block.global.memory();
        let (stream, clock) = (memory.streams.current as u32, memory.clock);
        let first_thread =
            (block.number as u32).wrapping_mul(BLOCK_STRIDE) + self.first_thread as u32;
        let mut highest = 0;
        for lane in lanes::each(group.lanes).filter(|&it| address(it).is_multiple_of(size as u64)) {
            let earlier = lanes::each(group.lanes)
                .take_while(|&other| stored.is_some() && other < lane && address(lane) <= highest);
            let earlier = earlier.filter(|&other| address(other) == address(lane)).last();
            highest = highest.max(address(lane));
            let bytes_of = |lane: Option<usize>| Some(stored?[lane?].to_le_bytes());
            let (new, pending) = (bytes_of(Some(lane)), bytes_of(earlier));
            let (space, address) = resolve(access.space, address(lane));
            let touch = Touch {
                space,
                address,
                size,
                kind,
                new: new.as_ref().map(|bytes| &bytes[..size]),
                pending: pending.as_ref().map(|bytes| &bytes[..size]),
            };
            let thread = first_thread + lane as u32;
            let by = Accessor {
                now: Moment { thread, step: group.step as u32, stream, clock },
                started: block.launched,
                block_met: block.met,
                warp_met: self.met,
                fenced: self.fenced,
                streams: None,
                is_atomic: kind == Kind::Atomic || access.is_volatile,
            };
            block.check(&touch, by);
        }
    }
}

impl Block<'_> {
    fn count_sectors(&mut self, mut addresses: Vec<u64>, width: u64) {
        addresses.sort_unstable();
        addresses.dedup();
        let sectors = addresses.chunk_by(|a, b| a / SECTOR_BYTES == b / SECTOR_BYTES).count();
        self.statistics.sectors += sectors as u64;
        let start = addresses.first().map_or(0, |first| first % SECTOR_BYTES);
        self.statistics.fewest_sectors +=
            (start + addresses.len() as u64 * width).div_ceil(SECTOR_BYTES);
    }

    fn check(&mut self, touch: &Touch<'_>, by: Accessor<'_>) -> Option<()> {
        let Touch { space, address, size, kind, new, .. } = *touch;
        let memory = self.global.direct()?;
        let Some(watched) = memory.watched(address, size) else {
            let (old, cells) = match space {
                Space::Global => (memory.get(address, size)?, &mut self.cells),
                Space::Shared => {
                    (self.shared.get(address as usize..)?.get(..size)?, &mut self.shared_cells)
                }
                _ => return None,
            };
            let (cells, range) = cells.at(address, size);
            let conflict = match kind {
                Kind::Read if by.is_atomic => None,
                Kind::Read => cells.read(range, by),
                _ => cells.write(range, by, touch.changes(old)),
            };
            let Some(Conflict::Race(earlier)) = conflict else { return None };
            return self.note_race(check::Kind::PrivateRace, touch, earlier, by.now);
        };
        let by = Accessor { streams: Some(watched.streams), ..by };
        let (shadow, range) = (watched.shadow, watched.range);
        let is_stale = kind != Kind::Write && shadow.is_stale(range.clone());
        let conflict = match kind {
            // Atomic updates commute, also between streams.
            Kind::Read if by.is_atomic => None,
            Kind::Read => shadow.cells.read(range, by),
            _ => shadow.write(range, by, new, touch.changes(watched.bytes)),
        };
        let now = by.now;
        match conflict {
            Some(Conflict::Race(earlier)) => {
                return self.note_race(check::Kind::Race, touch, earlier, now);
            }
            Some(Conflict::Unordered) => memory.note(check::Kind::Unordered, address),
            None if is_stale => memory.note(check::Kind::Stale, address),
            None => {}
        }
        None
    }

    fn note_race(
        &mut self,
        kind: check::Kind,
        touch: &Touch<'_>,
        earlier: Moment,
        now: Moment,
    ) -> Option<()> {
        let memory = self.global.direct()?;
        let subject = match touch.space {
            Space::Shared => SHARED_MEMORY,
            _ => memory.locate(touch.address).0,
        };
        let mut findings = std::mem::take(&mut memory.findings);
        findings.note(subject, kind, || {
            let level = Level::between(earlier.thread, now.thread);
            let steps = [earlier.step as usize, now.step as usize];
            let lacks_barrier = level != Level::Blocks && self.launch.program.are_apart(steps);
            let finding = Finding { level, lacks_barrier, ..Finding::at(kind, touch.address) };
            finding.labelled(memory.label(touch.address).unwrap_or_default())
        });
        memory.findings = findings;
        None
    }
}
