//! The pinned memory that copies pass through. It is slow to get, so it doubles when it grows.
//! Each chunk of it is filled from its start, and used again once all its copies are complete.

use super::streams::{Mark, Streams};
use crate::driver::{Driver, call};
use crate::{HostAddress, Result};
use std::collections::BTreeMap;

/// A longer copy goes in pieces, so that the host fills one while the device takes another.
pub const CHUNK_BYTES: usize = 4 << 20;
const MAX_CHUNKS: usize = 64;
/// That of a cache line.
const ALIGNMENT: usize = 64;

struct Chunk {
    start: HostAddress,
    used_bytes: usize,
    /// For each queue, its last operation that uses the chunk.
    users: BTreeMap<i32, u64>,
}

/// The room for one copy.
#[derive(Clone, Copy)]
pub struct Stage {
    pub address: HostAddress,
    chunk: usize,
}

#[derive(Default)]
pub struct Staging {
    chunks: Vec<Chunk>,
}

impl Staging {
    /// Nothing if the host must first wait for earlier copies. `bytes` is at most a chunk.
    pub fn take(&mut self, driver: &Driver, bytes: usize) -> Result<Option<Stage>> {
        let has_room = |chunk: &Chunk| chunk.used_bytes + bytes <= CHUNK_BYTES;
        let position = self.chunks.iter().position(has_room).unwrap_or(self.chunks.len());
        if position == MAX_CHUNKS {
            return Ok(None);
        } else if position == self.chunks.len() {
            let mut start = 0;
            let bytes = position.max(1) * CHUNK_BYTES;
            call!(driver.allocate_pinned(&mut start, bytes, 0))?;
            let new_chunk = |start| Chunk { start, used_bytes: 0, users: BTreeMap::new() };
            self.chunks.extend((start..start + bytes).step_by(CHUNK_BYTES).map(new_chunk));
        }
        let chunk = &mut self.chunks[position];
        let address = chunk.start + chunk.used_bytes;
        chunk.used_bytes += bytes.next_multiple_of(ALIGNMENT);
        Ok(Some(Stage { address, chunk: position }))
    }

    pub fn note_use(&mut self, stage: Stage, user: Mark) {
        self.chunks[stage.chunk].users.insert(user.queue, user.operation);
    }

    pub fn reclaim(&mut self, streams: &Streams) {
        for chunk in &mut self.chunks {
            chunk
                .users
                .retain(|&queue, &mut operation| !streams.is_complete(Mark { queue, operation }));
            if chunk.users.is_empty() {
                chunk.used_bytes = 0;
            }
        }
    }
}
