//! The memory of allocatable coarrays.
//!
//! The images of a team allocate and free in one order, and a team's coarrays end with it. So each
//! image's own first fit gives a coarray the same offset on all of them.

use crate::team::Team;
use crate::{Address, Failure, Result, World, lock, system};
use ferrotran_abi::target::CACHE_LINE;
use std::ops::Range;

const LINE: usize = CACHE_LINE as usize;
/// Room for many small coarrays is asked for at once.
const SMALLEST_CHUNK: usize = 1 << 20;
/// An empty chunk up to this size is kept for the next coarray, as a new one is slow to get.
const LARGEST_SPARE: usize = 64 << 20;

/// The variable that has a coarray, with the routine that deallocates it.
#[derive(Clone, Copy)]
pub struct Owner {
    pub descriptor: Address,
    pub release: extern "C" fn(Address),
}

struct Block {
    bytes: Range<Address>,
    /// That of the team that allocated it.
    depth: usize,
    owner: Owner,
}

struct Chunk {
    bytes: Range<Address>,
    /// That of the team that asked the transport for it; none if it is there for good.
    depth: Option<usize>,
    /// In the order of their addresses.
    blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Heap {
    chunks: Vec<Chunk>,
    /// END TEAM is freeing coarrays, and has synchronised already.
    is_ending_team: bool,
}

impl Chunk {
    /// The place among the blocks of the first gap that is large enough, and its address.
    fn gap(&self, size: usize) -> Option<(usize, Address)> {
        let starts =
            [self.bytes.start].into_iter().chain(self.blocks.iter().map(|it| it.bytes.end));
        let ends = self.blocks.iter().map(|block| block.bytes.start).chain([self.bytes.end]);
        let (place, (start, _)) =
            starts.zip(ends).enumerate().find(|(_, (start, end))| end - start >= size)?;
        Some((place, start))
    }
}

impl Heap {
    pub fn with_room(bytes: Option<Range<Address>>) -> Heap {
        let chunk = bytes.map(|bytes| Chunk { bytes, depth: None, blocks: Vec::new() });
        Heap { chunks: chunk.into_iter().collect(), is_ending_team: false }
    }

    fn blocks(&mut self) -> impl Iterator<Item = &mut Block> {
        self.chunks.iter_mut().flat_map(|chunk| &mut chunk.blocks)
    }

    fn block_at(&mut self, address: Address) -> Option<&mut Block> {
        self.blocks().find(|block| block.bytes.start == address)
    }

    fn place(&mut self, size: usize, depth: usize, owner: Owner) -> Option<Range<Address>> {
        self.chunks.iter_mut().find_map(|chunk| {
            let (place, start) = chunk.gap(size)?;
            chunk.blocks.insert(place, Block { bytes: start..start + size, depth, owner });
            Some(start..start + size)
        })
    }
}

/// Whole cache lines. Large arrays get a few more, so that they start apart within their pages.
fn padded(bytes: usize) -> usize {
    let lines = bytes.max(1).next_multiple_of(LINE);
    /// Addresses this far apart compete for one set of the first cache.
    const CACHE_WAY: usize = 4096;
    let collides = lines >= CACHE_WAY && (lines + 2 * LINE) % CACHE_WAY <= 4 * LINE;
    if collides { lines + 5 * LINE } else { lines }
}

impl World {
    pub fn allocate(&self, bytes: usize, owner: Owner) -> Result<Address> {
        let team = self.teams.current();
        // The sizes should agree, but a program in which they do not must not corrupt the heap.
        let mut request = [bytes as i64, (bytes > system::memory_with_swap()).into()];
        self.largest(team, &mut request)?;
        let [bytes, is_too_large] = request;
        let no_room = || {
            let message = format!("Cannot allocate {bytes} bytes of memory for a coarray");
            Failure::with_stat(Failure::NO_MEMORY, message)
        };
        if is_too_large != 0 {
            return Err(no_room());
        }
        let size = padded(bytes as usize);
        let mut heap = lock(&self.heap);
        let mut placed = heap.place(size, team.depth, owner);
        if placed.is_none() {
            self.remove_empty_chunks(&mut heap, team, 0);
            let added = self.transport.add_memory(&team.members, size.max(SMALLEST_CHUNK));
            let bytes = added.ok_or_else(no_room)?;
            heap.chunks.push(Chunk { bytes, depth: Some(team.depth), blocks: Vec::new() });
            placed = heap.place(size, team.depth, owner);
        }
        let block = placed.ok_or_else(no_room)?;
        self.transport.advise(block.clone(), true);
        Ok(block.start)
    }

    fn remove_empty_chunks(&self, heap: &mut Heap, team: &Team, larger_than: usize) {
        let is_spare = |chunk: &mut Chunk| {
            chunk.depth == Some(team.depth)
                && chunk.blocks.is_empty()
                && chunk.bytes.len() > larger_than
        };
        for chunk in heap.chunks.extract_if(.., is_spare) {
            self.transport.remove_memory(chunk.bytes.start);
        }
    }

    pub fn change_owner(&self, address: Address, owner: Owner) {
        if let Some(block) = lock(&self.heap).block_at(address) {
            block.owner = owner;
        }
    }

    pub fn retire(&self, address: Address) -> Result {
        let team = self.teams.current();
        let mut heap = lock(&self.heap);
        let is_ending_team = heap.is_ending_team;
        match heap.block_at(address) {
            Some(block) if block.depth != team.depth => {
                Err(Failure::new("A coarray can be deallocated only in the team that allocated it"))
            }
            Some(_) if !is_ending_team => {
                drop(heap);
                self.barrier(team)
            }
            _ => Ok(()),
        }
    }

    /// False if it is not a coarray's memory, but that of a copy which the compiler made.
    pub fn free(&self, address: Address) -> bool {
        let mut heap = lock(&self.heap);
        let Some(bytes) = heap.block_at(address).map(|block| block.bytes.clone()) else {
            return false;
        };
        for chunk in &mut heap.chunks {
            chunk.blocks.retain(|block| block.bytes != bytes);
        }
        self.transport.advise(bytes, false);
        if !heap.is_ending_team {
            self.remove_empty_chunks(&mut heap, self.teams.current(), LARGEST_SPARE);
        }
        true
    }

    /// At END TEAM. The transport can take memory back only if all the members are here.
    pub fn free_coarrays_of(&self, team: &Team, are_all_here: bool) {
        let next = || {
            let mut heap = lock(&self.heap);
            heap.is_ending_team = true;
            let block = heap.blocks().find(|block| block.depth == team.depth)?;
            Some((block.bytes.start, block.owner))
        };
        // The heap is not locked meanwhile, as the routine finalises the coarray and frees it.
        while let Some((address, owner)) = next() {
            (owner.release)(owner.descriptor);
            self.free(address);
        }
        let mut heap = lock(&self.heap);
        heap.is_ending_team = false;
        if are_all_here {
            self.remove_empty_chunks(&mut heap, team, 0);
        }
        heap.chunks.retain(|chunk| chunk.depth != Some(team.depth));
    }
}
