//! Global memory as blocks see it: the real thing, or a draft of their changes to it.

use super::access::Kind;
use super::lines::{ByteSet, LINE_BYTES, Lines, pieces};
use crate::Memory;
use crate::lanes::WARP_SIZE;
use rustc_hash::FxHashSet;

/// The bytes that blocks have touched, as far as anything depends on them.
#[derive(Default)]
pub struct Footprint {
    /// By ordinary loads. Only a draft needs them.
    pub read: ByteSet,
    /// By `ld.global.nc`, which promises that the launch does not write them.
    pub read_only: ByteSet,
    /// The slots that those lie in.
    pub read_only_slots: FxHashSet<u64>,
    pub written: ByteSet,
    /// Those that a draft has taken out of `read_only`, as the same thread went on to write them.
    pub rewritten: ByteSet,
}

/// Copies of the lines that blocks have written, while memory itself stays as it was.
#[derive(Default)]
pub struct Draft(Lines<[u8; LINE_BYTES]>);

impl Draft {
    fn line(&mut self, memory: &Memory, line: u64) -> &mut [u8; LINE_BYTES] {
        self.0.get_or_add(line, || {
            // Allocations may end within a line, and those of the host's may start within one.
            let (mut copy, mut offset) = ([0; LINE_BYTES], 0);
            while offset < LINE_BYTES {
                let rest = memory.rest(line + offset as u64).unwrap_or_default();
                let size = rest.len().min(LINE_BYTES - offset);
                copy[offset..][..size].copy_from_slice(&rest[..size]);
                offset += size.max(1);
            }
            copy
        })
    }

    /// Other blocks, or MPI, may have changed the rest of each line since it was copied.
    pub fn apply(&self, written: &ByteSet, memory: &mut Memory) {
        written.each_stretch(|line, range| {
            let copy = self.0.get(line).expect("each written line has a copy");
            let bytes = memory.get_mut(line + range.start as u64, range.len());
            bytes.expect("a draft frees nothing").copy_from_slice(&copy[range]);
        });
    }
}

pub enum Global<'a> {
    Direct(&'a mut Memory),
    Drafted(&'a Memory, Draft),
}

impl Global<'_> {
    #[inline]
    pub fn memory(&self) -> &Memory {
        match self {
            Global::Direct(memory) => memory,
            Global::Drafted(memory, _) => memory,
        }
    }

    #[inline]
    pub fn direct(&mut self) -> Option<&mut Memory> {
        match self {
            Global::Direct(memory) => Some(memory),
            Global::Drafted(..) => None,
        }
    }

    /// Only the checker reads the clock, and it makes no drafts.
    pub fn tick(&mut self) -> u64 {
        self.direct().map_or(0, Memory::tick)
    }

    /// Gives `action` the bytes of one warp's access, unless they are outside all allocations.
    #[inline]
    pub fn with_bytes(
        &mut self,
        address: u64,
        size: usize,
        kind: Kind,
        action: impl FnOnce(&mut [u8]),
    ) -> Option<()> {
        let (memory, draft) = match self {
            Global::Direct(memory) => return memory.get_mut(address, size).map(action),
            Global::Drafted(memory, draft) => (*memory, draft),
        };
        let original = memory.get(address, size)?;
        let offset = address as usize % LINE_BYTES;
        if kind != Kind::Read && offset + size <= LINE_BYTES {
            action(&mut draft.line(memory, address - offset as u64)[offset..offset + size]);
            return Some(());
        }
        let mut room = [0; 8 * WARP_SIZE];
        let bytes = &mut room[..size];
        let place = |line: u64, start: usize| (line + start as u64 - address) as usize;
        bytes.copy_from_slice(original);
        for (line, range) in pieces(address, size) {
            if let Some(copy) = draft.0.get(line) {
                bytes[place(line, range.start)..][..range.len()].copy_from_slice(&copy[range]);
            }
        }
        action(bytes);
        if kind != Kind::Read {
            for (line, range) in pieces(address, size) {
                let new = &bytes[place(line, range.start)..][..range.len()];
                draft.line(memory, line)[range].copy_from_slice(new);
            }
        }
        Some(())
    }

    /// The same for one lane's aligned access, which lies within a line.
    #[inline]
    pub fn with_word<const N: usize>(
        &mut self,
        address: u64,
        kind: Kind,
        action: impl FnOnce(&mut [u8; N]),
    ) -> Option<()> {
        let (memory, draft) = match self {
            Global::Direct(memory) => {
                return memory.get_mut(address, N)?.first_chunk_mut().map(action);
            }
            Global::Drafted(memory, draft) => (*memory, draft),
        };
        let original = memory.get(address, N)?;
        let offset = address as usize % LINE_BYTES;
        let line = address - offset as u64;
        if kind != Kind::Read {
            return draft.line(memory, line)[offset..].first_chunk_mut().map(action);
        }
        let mut word = *draft.0.get(line).map_or(original, |copy| &copy[offset..]).first_chunk()?;
        action(&mut word);
        Some(())
    }
}
