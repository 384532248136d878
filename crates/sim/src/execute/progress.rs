//! Finds a block whose threads poll memory for a change that none of them will ever make.
//!
//! Execution is deterministic. So if the block is in the same state twice, and global memory has
//! not been written in between, it will go round for ever.

use super::warp::Warp;
use std::collections::HashSet;
use std::hash::BuildHasher;

/// Hashing a block's state is slow, so it is done only once in this many quiet rounds.
const ROUNDS_PER_SAMPLE: u64 = 64;

#[derive(Default)]
pub struct Progress {
    /// Whether global memory may have changed in this round.
    pub has_written: bool,
    quiet_rounds: u64,
    seen: HashSet<u64>,
}

impl Progress {
    /// Call after each round, in which every warp takes a turn.
    pub fn is_stuck(&mut self, warps: &[Warp], shared: &[u8]) -> bool {
        if std::mem::take(&mut self.has_written) {
            self.quiet_rounds = 0;
            self.seen.clear();
        }
        if warps.iter().all(|warp| warp.polling().is_none()) {
            return false;
        }
        self.quiet_rounds += 1;
        self.quiet_rounds.is_multiple_of(ROUNDS_PER_SAMPLE)
            && !self.seen.insert(self.seen.hasher().hash_one((warps, shared)))
    }
}
