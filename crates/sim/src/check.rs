//! Finds reads of stale or unwritten data, and races, in memory that is a copy of the host's.
//!
//! Staleness is judged by value. For each byte, the copy remembers what the host had when the
//! device last received or wrote it; if the host now has something else, the host's is newer.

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
}

/// A thread at some point of the run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    /// Within its launch; a block starts at a multiple of [`BLOCK_STRIDE`].
    pub thread: u64,
    /// Advances at each launch and each time that threads meet.
    pub clock: u64,
}

pub(crate) const BLOCK_STRIDE: u64 = 1024;

/// An accessing thread, and the clock when its launch started and its block and warp last met.
#[derive(Clone, Copy)]
pub(crate) struct Accessor {
    pub now: Moment,
    pub launched: u64,
    pub block_met: u64,
    pub warp_met: u64,
}

impl Accessor {
    fn follows(&self, earlier: Moment) -> bool {
        let is_within = |size: u64| earlier.thread / size == self.now.thread / size;
        earlier.clock < self.launched
            || earlier.thread == self.now.thread
            || earlier.clock < self.block_met && is_within(BLOCK_STRIDE)
            || earlier.clock < self.warp_met && is_within(32)
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    writer: Moment,
    /// Two, so that a thread's own read does not hide another's.
    readers: [Moment; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unwritten,
    Sent,
    /// By the device, since the last copy either way.
    Written,
}

pub(crate) struct Shadow {
    original: Box<dyn Original>,
    seen: Vec<u8>,
    states: Vec<State>,
    /// One for each `granule` bytes, which is the size of the smallest access so far.
    cells: Vec<Cell>,
    granule: usize,
}

impl Shadow {
    pub fn new(original: Box<dyn Original>) -> Self {
        let size = original.bytes().len();
        let (seen, states) = (vec![0; size], vec![State::Unwritten; size]);
        Self { original, seen, states, cells: vec![Cell::default(); size.div_ceil(8)], granule: 8 }
    }

    fn note(&mut self, offset: usize, size: usize, state: State) {
        let range = offset.min(self.seen.len())..(offset + size).min(self.seen.len());
        self.seen[range.clone()].copy_from_slice(&self.original.bytes()[range.clone()]);
        self.states[range].fill(state);
    }

    /// After a copy between these bytes and the host's at `address`.
    pub fn copied(&mut self, offset: usize, size: usize, address: usize, is_inward: bool) {
        if address == self.original.bytes().as_ptr().addr() + offset {
            let is_defined = |state: &State| is_inward || *state != State::Unwritten;
            let states = self.states.iter_mut().skip(offset).take(size);
            states.filter(|state| is_defined(state)).for_each(|state| *state = State::Sent);
            let range = offset.min(self.seen.len())..(offset + size).min(self.seen.len());
            self.seen[range.clone()].copy_from_slice(&self.original.bytes()[range]);
        } else if is_inward {
            self.note(offset, size, State::Written);
        }
    }

    /// What the device wrote here no longer matters to the host, which has its own new value.
    pub fn overwritten(&mut self, offset: usize, size: usize) {
        let states = self.states.iter_mut().skip(offset).take(size);
        states.filter(|state| **state == State::Written).for_each(|state| *state = State::Sent);
    }

    /// Whether the device has written something else over what the host still holds.
    pub fn is_newer(&self, offset: usize, copy: &[u8]) -> bool {
        let range = offset..offset + copy.len();
        self.states.get(range.clone()).is_some_and(|states| states.contains(&State::Written))
            && self.original.bytes()[range.clone()] == self.seen[range.clone()]
            && self.seen[range] != *copy
    }

    fn cells(&mut self, offset: usize, size: usize) -> &mut [Cell] {
        if size < self.granule {
            let split = |&cell: &Cell| std::iter::repeat_n(cell, self.granule / size);
            (self.cells, self.granule) = (self.cells.iter().flat_map(split).collect(), size);
        }
        &mut self.cells[offset / self.granule..(offset + size) / self.granule]
    }

    /// Atomic and volatile accesses have no accessor, as they cannot race.
    pub fn read(&mut self, offset: usize, size: usize, by: Option<Accessor>) -> Option<Finding> {
        let (range, mut races) = (offset..offset + size, false);
        // A word may be part padding.
        if self.states.get(range.clone())?.iter().all(|&state| state == State::Unwritten) {
            return Some(Finding::Unwritten);
        }
        if let Some(by) = by {
            for Cell { writer, readers } in self.cells(offset, size) {
                races |= !by.follows(*writer);
                readers[usize::from(!by.follows(readers[0]))] = by.now;
            }
        }
        let bytes = self.original.bytes()[range.clone()].iter().zip(&self.seen[range.clone()]);
        let is_stale = bytes
            .zip(&self.states[range])
            .any(|((now, seen), &state)| now != seen && state != State::Unwritten);
        races.then_some(Finding::Race).or(is_stale.then_some(Finding::Stale))
    }

    /// Threads may all store the same value, as in setting a flag.
    pub fn write(
        &mut self,
        offset: usize,
        size: usize,
        by: Option<Accessor>,
        changes: bool,
    ) -> Option<Finding> {
        self.states.get(offset..offset + size)?;
        self.note(offset, size, State::Written);
        let (by, mut races) = (by?, false);
        for Cell { writer, readers } in self.cells(offset, size) {
            races |= changes && [*writer, readers[0], readers[1]].iter().any(|&it| !by.follows(it));
            if changes || by.follows(*writer) {
                *writer = by.now;
            }
        }
        races.then_some(Finding::Race)
    }
}
