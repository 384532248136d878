//! Finds pairs of accesses that do not commute, and that nothing orders.

use crate::lanes::WARP_SIZE;
use crate::streams::Streams;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(crate) const BLOCK_STRIDE: u32 = 1024;

/// A thread at some point of the run. A copy is one thread.
#[derive(Clone, Copy, Default)]
// There are three for each word that is watched.
#[repr(C, packed(4))]
pub(crate) struct Moment {
    /// Within its launch; a block starts at a multiple of [`BLOCK_STRIDE`].
    pub thread: u32,
    pub step: u32,
    pub stream: u32,
    /// Advances at each operation and each time that threads meet.
    pub clock: u64,
}

/// How far apart two threads are. The runtime has the same numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum Level {
    Lanes,
    Warps,
    Blocks,
}

impl Level {
    pub fn between(a: u32, b: u32) -> Level {
        if a / BLOCK_STRIDE != b / BLOCK_STRIDE {
            Level::Blocks
        } else if a / WARP_SIZE as u32 != b / WARP_SIZE as u32 {
            Level::Warps
        } else {
            Level::Lanes
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Conflict {
    /// With this earlier access of the same launch.
    Race(Moment),
    /// With an operation on another stream.
    Unordered,
}

/// An accessing thread, and the clock when its operation started and its block and warp last met.
#[derive(Clone, Copy)]
pub(crate) struct Accessor<'a> {
    pub now: Moment,
    pub started: u64,
    pub block_met: u64,
    pub warp_met: u64,
    /// The clock at its warp's last fence. What others did before that is taken to be ordered,
    /// as a lock or a flag would have it.
    pub fenced: u64,
    /// Absent for memory that is checked only within each launch.
    pub streams: Option<&'a Streams>,
    /// Atomic and volatile accesses cannot race within a launch.
    pub is_atomic: bool,
}

impl<'a> Accessor<'a> {
    /// An operation that is one access.
    pub fn alone(now: Moment, streams: &'a Streams) -> Self {
        Accessor {
            now,
            started: now.clock,
            block_met: 0,
            warp_met: 0,
            fenced: 0,
            streams: Some(streams),
            is_atomic: false,
        }
    }

    /// What is wrong if this access and an earlier one do not commute.
    #[inline]
    fn conflict(&self, earlier: Moment) -> Option<Conflict> {
        if earlier.clock < self.started {
            let is_ordered = self.streams?.follows(earlier.stream as usize, earlier.clock);
            return (!is_ordered).then_some(Conflict::Unordered);
        }
        let met = match Level::between(earlier.thread, self.now.thread) {
            Level::Lanes => self.warp_met.max(self.block_met),
            Level::Warps => self.block_met,
            Level::Blocks => 0,
        };
        let is_ordered = self.is_atomic
            || earlier.thread == self.now.thread
            || earlier.clock < met.max(self.fenced);
        (!is_ordered).then_some(Conflict::Race(earlier))
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    writer: Moment,
    /// Two, so that a thread's own read does not hide another's.
    readers: [Moment; 2],
    /// The writer was atomic.
    is_atomic: bool,
}

/// The last accesses of some memory.
pub(crate) struct Cells {
    /// One for each `granule` bytes, which shrinks to suit the smallest access.
    cells: Vec<Cell>,
    granule: usize,
    size: usize,
}

impl Cells {
    pub fn new(size: usize) -> Cells {
        Cells { cells: vec![Cell::default(); size.div_ceil(8)], granule: 8, size }
    }

    fn of(&mut self, range: Range<usize>) -> &mut [Cell] {
        let end = if range.end == self.size { 0 } else { range.end };
        let granule = 1 << (range.start | end | self.granule).trailing_zeros();
        if granule < self.granule {
            let split = |&cell: &Cell| std::iter::repeat_n(cell, self.granule / granule);
            self.cells = self.cells.iter().flat_map(split).collect();
            self.granule = granule;
        }
        &mut self.cells[range.start / granule..range.end.div_ceil(granule)]
    }

    pub fn writer(&self, offset: usize) -> Option<Moment> {
        self.cells.get(offset / self.granule).map(|cell| cell.writer)
    }

    pub fn read(&mut self, range: Range<usize>, by: Accessor<'_>) -> Option<Conflict> {
        let mut found = None;
        for Cell { writer, readers, is_atomic } in self.of(range) {
            let by = Accessor { is_atomic: by.is_atomic || *is_atomic, ..by };
            found = found.or(by.conflict(*writer));
            readers[usize::from(by.conflict(readers[0]).is_some())] = by.now;
        }
        found
    }

    /// Threads may all store the same value, as in setting a flag.
    pub fn write(
        &mut self,
        range: Range<usize>,
        by: Accessor<'_>,
        changes: bool,
    ) -> Option<Conflict> {
        let mut found = None;
        for Cell { writer, readers, is_atomic } in self.of(range) {
            let rival = by.conflict(*writer).filter(|_| !(by.is_atomic && *is_atomic));
            if changes {
                found = found.or(rival).or(readers.iter().find_map(|&reader| by.conflict(reader)));
            }
            if changes || rival.is_none() {
                *writer = by.now;
                *is_atomic = by.is_atomic;
            }
        }
        found
    }
}

/// Cells for those parts of a large space that are used.
#[derive(Default)]
pub(crate) struct SparseCells(FxHashMap<u64, Cells>);

impl SparseCells {
    const LINE_BYTES: u64 = 256;

    /// The cells of an aligned access, and its place among them.
    pub fn at(&mut self, address: u64, size: usize) -> (&mut Cells, Range<usize>) {
        let new = || Cells::new(Self::LINE_BYTES as usize);
        let offset = (address % Self::LINE_BYTES) as usize;
        (self.0.entry(address / Self::LINE_BYTES).or_insert_with(new), offset..offset + size)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
