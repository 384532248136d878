//! What is known of an allocation that is a copy of the host's data.
//!
//! Staleness is judged by value. For each byte, the copy remembers what the host had when the
//! device last received, wrote or returned it; if the host now has something else, that is newer.

use super::race::{Accessor, Cells, Conflict};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

/// The host's bytes that an allocation is a copy of.
pub trait Original: Send + Sync {
    fn bytes(&self) -> &[u8];
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unwritten,
    Written,
    /// The host has set its own side since, and does not want the device's value.
    Superseded,
}

/// What MPI has written is found a word of this size at a time.
const RECEIVED_WORD: usize = 4;

pub(crate) struct Shadow {
    original: Box<dyn Original>,
    seen: Vec<u8>,
    states: Vec<State>,
    pub cells: Cells,
    /// Once MPI has had the allocation's address: its bytes as the device last knew them.
    known: Option<Vec<u8>>,
    /// The kernels that have read bytes that nothing wrote, each with the number of that source.
    sources: Vec<(usize, u32)>,
}

impl Shadow {
    pub fn new(original: Box<dyn Original>) -> Self {
        let size = original.bytes().len();
        Self {
            original,
            seen: vec![0; size],
            states: vec![State::Unwritten; size],
            cells: Cells::new(size),
            known: None,
            sources: Vec::new(),
        }
    }

    fn remember(&mut self, range: Range<usize>) {
        self.seen[range.clone()].copy_from_slice(&self.original.bytes()[range]);
    }

    pub fn note_written(&mut self, range: Range<usize>, new: Option<&[u8]>) {
        self.remember(range.clone());
        self.states[range.clone()].fill(State::Written);
        if let Some((known, new)) = self.known.as_mut().zip(new) {
            known[range].copy_from_slice(new);
        }
    }

    /// MPI writes without telling, so from now on the bytes are compared with what they were.
    pub fn expect_receipts(&mut self, all: &[u8]) {
        self.known.get_or_insert_with(|| all.to_vec());
    }

    /// Takes for written whatever MPI has changed in `range` of the allocation's bytes.
    #[inline]
    pub fn notice_received(&mut self, range: Range<usize>, all: &[u8]) {
        if self.known.as_ref().is_none_or(|known| known[range.clone()] == all[range.clone()]) {
            return;
        }
        for start in (range.start / RECEIVED_WORD * RECEIVED_WORD..range.end).step_by(RECEIVED_WORD)
        {
            let word = start..all.len().min(start + RECEIVED_WORD);
            if self.known.as_ref().is_some_and(|known| known[word.clone()] != all[word.clone()]) {
                self.note_written(word.clone(), Some(&all[word]));
            }
        }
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

    pub fn is_unwritten(&self, range: Range<usize>) -> bool {
        self.states[range].iter().all(|&state| state == State::Unwritten)
    }

    pub fn is_stale(&self, mut range: Range<usize>) -> bool {
        let original = self.original.bytes();
        range.any(|at| self.states[at] != State::Unwritten && original[at] != self.seen[at])
    }

    /// `new` is unknown for an atomic update.
    pub fn write(
        &mut self,
        range: Range<usize>,
        by: Accessor<'_>,
        new: Option<&[u8]>,
        changes: bool,
    ) -> Option<Conflict> {
        self.note_written(range.clone(), new);
        self.cells.write(range, by, changes)
    }

    /// The number that stands for a kernel's reads of unwritten bytes here, and whether it is new.
    pub fn source(&mut self, kernel: usize) -> (u32, bool) {
        // The host holds values from all devices, so they share the numbers.
        static NEXT: AtomicU32 = AtomicU32::new(1);
        if let Some(&(_, number)) = self.sources.iter().find(|source| source.0 == kernel) {
            return (number, false);
        }
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        self.sources.push((kernel, number));
        (number, true)
    }
}
