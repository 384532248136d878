//! Finds reads of stale or unwritten data, and races, in memory that is a copy of the host's.
//!
//! Staleness is judged by value. For each byte, the copy remembers what the host had when the
//! device last received, wrote or returned it; if the host now has something else, that is newer.

use crate::streams::Streams;
use std::ops::Range;

/// The host's bytes that an allocation is a copy of.
pub trait Original: Send {
    fn bytes(&self) -> &[u8];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Finding {
    /// The host has changed the data since the device got it.
    Stale = 1,
    Unwritten,
    /// Two threads use the same bytes, one of them writing, with nothing to order them.
    Race,
    /// Likewise for two streams.
    Unordered,
    /// The access misses its allocation.
    Outside,
    /// A kernel has followed a host address; the finding is where that is stored.
    HostAddress,
}

/// A thread at some point of the run. A copy is one thread.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    /// Within its launch; a block starts at a multiple of [`BLOCK_STRIDE`].
    pub thread: u32,
    pub stream: u32,
    /// Advances at each operation and each time that threads meet.
    pub clock: u64,
}

pub(crate) const BLOCK_STRIDE: u32 = 1024;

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
    pub streams: &'a Streams,
    /// Atomic and volatile accesses cannot race within a launch.
    pub is_atomic: bool,
}

impl Accessor<'_> {
    /// What is wrong if this access and an earlier one do not commute.
    fn conflict(&self, earlier: Moment) -> Option<Finding> {
        if earlier.clock < self.started {
            let is_ordered = self.streams.follows(earlier.stream as usize, earlier.clock);
            return (!is_ordered).then_some(Finding::Unordered);
        }
        let is_within = |size: u32| earlier.thread / size == self.now.thread / size;
        let is_ordered = self.is_atomic
            || earlier.thread == self.now.thread
            || earlier.clock < self.fenced
            || earlier.clock < self.block_met && is_within(BLOCK_STRIDE)
            || earlier.clock < self.warp_met && is_within(32);
        (!is_ordered).then_some(Finding::Race)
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unwritten,
    Written,
    /// The host has set its own side since, and does not want the device's value.
    Superseded,
}

pub(crate) struct Shadow {
    original: Box<dyn Original>,
    seen: Vec<u8>,
    states: Vec<State>,
    /// One for each `granule` bytes, which shrinks to suit the smallest access.
    cells: Vec<Cell>,
    granule: usize,
}

impl Shadow {
    pub fn new(original: Box<dyn Original>) -> Self {
        let size = original.bytes().len();
        let (seen, states) = (vec![0; size], vec![State::Unwritten; size]);
        Self { original, seen, states, cells: vec![Cell::default(); size.div_ceil(8)], granule: 8 }
    }

    fn remember(&mut self, range: Range<usize>) {
        self.seen[range.clone()].copy_from_slice(&self.original.bytes()[range]);
    }

    /// These bytes have been copied to the host's at `address`.
    pub fn delivered(&mut self, range: Range<usize>, address: usize) {
        if address == self.original.bytes()[range.clone()].as_ptr().addr() {
            self.remember(range);
        }
    }

    pub fn supersede(&mut self, range: Range<usize>) {
        let written = self.states[range].iter_mut().filter(|state| **state == State::Written);
        written.for_each(|state| *state = State::Superseded);
    }

    /// Whether the device has written something else over what the host still holds.
    pub fn is_newer(&self, offset: usize, copy: u8) -> bool {
        let (seen, own) = (self.seen[offset], self.original.bytes()[offset]);
        self.states[offset] == State::Written && own == seen && own != copy
    }

    fn cells(&mut self, range: Range<usize>) -> &mut [Cell] {
        let end = if range.end == self.seen.len() { 0 } else { range.end };
        let granule = 1 << (range.start | end | self.granule).trailing_zeros();
        if granule < self.granule {
            let split = |&cell: &Cell| std::iter::repeat_n(cell, self.granule / granule);
            (self.cells, self.granule) = (self.cells.iter().flat_map(split).collect(), granule);
        }
        &mut self.cells[range.start / granule..range.end.div_ceil(granule)]
    }

    /// A read that does not use the values: that of a copy.
    pub fn touch(&mut self, range: Range<usize>, by: Accessor<'_>) -> Option<Finding> {
        let mut found = None;
        for Cell { writer, readers, is_atomic } in self.cells(range) {
            let by = Accessor { is_atomic: by.is_atomic || *is_atomic, ..by };
            found = found.or(by.conflict(*writer));
            readers[usize::from(by.conflict(readers[0]).is_some())] = by.now;
        }
        found
    }

    pub fn read(&mut self, range: Range<usize>, by: Accessor<'_>) -> Option<Finding> {
        // A word may be part padding.
        if self.states[range.clone()].iter().all(|&state| state == State::Unwritten) {
            return Some(Finding::Unwritten);
        }
        let is_stale = range.clone().any(|at| {
            self.states[at] != State::Unwritten && self.original.bytes()[at] != self.seen[at]
        });
        // Atomic updates commute, also between streams.
        let conflict = if by.is_atomic { None } else { self.touch(range, by) };
        conflict.or(is_stale.then_some(Finding::Stale))
    }

    /// Threads may all store the same value, as in setting a flag.
    pub fn write(
        &mut self,
        range: Range<usize>,
        by: Accessor<'_>,
        changes: bool,
    ) -> Option<Finding> {
        self.remember(range.clone());
        self.states[range.clone()].fill(State::Written);
        let mut found = None;
        for Cell { writer, readers, is_atomic } in self.cells(range) {
            let rival = by.conflict(*writer).filter(|_| !(by.is_atomic && *is_atomic));
            if changes {
                found = found.or(rival).or(readers.iter().find_map(|&reader| by.conflict(reader)));
            }
            if changes || rival.is_none() {
                (*writer, *is_atomic) = (by.now, by.is_atomic);
            }
        }
        found
    }
}
