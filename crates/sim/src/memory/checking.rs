//! Memory as the checker sees it: the shadows of allocations, and the accesses that are not kernels'.

use super::{Memory, NULL_BYTES, Slot, WINDOW_BYTES};
use crate::check::{Accessor, Finding, Kind, Moment, Shadow};
use crate::streams::Streams;
use crate::{Error, Original};
use std::ops::Range;

/// How far from a stored host address an access is still blamed on it.
const POINTER_REACH: u64 = 16 << 20;
/// No stream has this number, so it follows only what the host has waited for.
const HOST_STREAM: usize = usize::MAX;

/// Some bytes of an allocation that is the copy of the host's data.
pub(crate) struct Watched<'a> {
    pub shadow: &'a mut Shadow,
    /// Their place in the allocation.
    pub range: Range<usize>,
    pub bytes: &'a [u8],
    pub streams: &'a Streams,
}

impl Memory {
    /// From now on, checks the use of a new allocation as a copy of `original`.
    pub fn watch(&mut self, address: u64, original: Box<dyn Original>) {
        let (index, _) = self.locate(address);
        if let Some(slot) = self.slots.get_mut(index) {
            slot.shadow = Some(Box::new(Shadow::new(original)));
            self.is_checked = true;
        }
    }

    #[inline]
    pub(crate) fn watched(&mut self, address: u64, size: usize) -> Option<Watched<'_>> {
        let (index, offset) = self.locate(address);
        let Slot { bytes: all, shadow: Some(shadow), .. } = self.slots.get_mut(index)? else {
            return None;
        };
        let bytes = all.get(offset..)?.get(..size)?;
        let range = offset..offset + size;
        shadow.notice_received(range.clone(), all);
        Some(Watched { shadow, range, bytes, streams: &self.streams })
    }

    pub(crate) fn note(&mut self, kind: Kind, address: u64) {
        self.findings.note(self.locate(address).0, kind, || Finding::at(kind, address));
    }

    /// Makes a finding of an access that has found no memory, if it can be traced to a variable.
    pub(crate) fn check_stray(&mut self, address: u64) {
        if self.slot(address).is_some_and(|slot| slot.shadow.is_some()) {
            self.note(Kind::Outside, address);
        } else if (NULL_BYTES..WINDOW_BYTES).contains(&address) {
            let watched = self.slots.iter().enumerate().filter(|(_, slot)| slot.shadow.is_some());
            let words = watched.flat_map(|(index, slot)| {
                let words = slot.bytes.as_chunks().0.iter().zip((0..).step_by(8));
                words
                    .map(move |(&word, at)| (u64::from_le_bytes(word).abs_diff(address), index, at))
            });
            if let Some((_, index, offset)) = words.min().filter(|it| it.0 < POINTER_REACH) {
                self.note(Kind::HostAddress, self.start(index) + offset);
            }
        }
    }

    /// Checks a copy; `new` is what it writes, if it does.
    pub(super) fn check_copy(&mut self, address: u64, size: usize, new: Option<&[u8]>) {
        if !self.is_checked {
            return;
        } else if new.is_some() {
            self.traces.clear(address, size);
        }
        let stream = self.streams.current as u32;
        let now = Moment { stream, clock: self.tick(), ..Moment::default() };
        let Some(Watched { shadow, range, bytes, streams }) = self.watched(address, size) else {
            return;
        };
        let by = Accessor::alone(now, streams);
        let conflict = match new {
            Some(new) => shadow.write(range, by, Some(new), new != bytes),
            None => shadow.cells.read(range, by),
        };
        if conflict.is_some() {
            self.note(Kind::Unordered, address);
        }
    }

    /// Takes a copy that another device has made. The checker does not know how the two are ordered.
    pub(crate) fn receive(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.traces.clear(address, bytes.len());
        if let Some(watched) = self.watched(address, bytes.len()) {
            watched.shadow.note_written(watched.range, Some(bytes));
        }
        self.bytes(address, bytes.len()).map(|to| to.copy_from_slice(bytes))
    }

    /// The bytes from `address` on, which MPI may read and write from now on, whenever it likes.
    pub(crate) fn lend(&mut self, address: u64, is_sent: bool) -> Option<&mut [u8]> {
        let (index, offset) = self.locate(address);
        let slot = self.slots.get_mut(index).filter(|slot| slot.is_live)?;
        if let Some(shadow) = &mut slot.shadow {
            shadow.expect_receipts(&slot.bytes);
            let writer = shadow.cells.writer(offset).filter(|_| is_sent);
            let running = std::mem::replace(&mut self.streams.current, HOST_STREAM);
            let is_early = writer
                .is_some_and(|writer| !self.streams.follows(writer.stream as usize, writer.clock));
            self.streams.current = running;
            if is_early {
                self.note(Kind::Unordered, address);
            }
        }
        self.slots[index].bytes.get_mut(offset..)
    }
}
