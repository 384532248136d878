//! Runs the blocks of a launch, with the result that they would have one after another.
//!
//! A long launch goes in waves. In each, the host's threads take batches of consecutive blocks and
//! run them as drafts, all against the memory as it was before the wave. The drafts are then
//! applied in order, up to the first that has read a byte which an earlier one wrote. A draft is
//! also given up at an atomic, volatile or heap operation, at a fault, and if it takes too long,
//! as it may be waiting for an earlier block. Whatever is given up runs again, directly.

use super::global::{Draft, Footprint, Global};
use super::lines::ByteSet;
use super::{Block, Launch, Statistics};
use crate::Error;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// These count the instructions of warps. Less work than this does not pay for a thread's start.
const LEAST_FOR_A_THREAD: u64 = 16_000;
const MOST_FOR_A_BATCH: u64 = 128_000;
/// More than one, so that a thread with light blocks takes more of them.
const BATCHES_FOR_A_THREAD: u64 = 4;
/// How many times its expected work a batch may take.
const PATIENCE: u64 = 8;

/// The order of a launch's blocks: a walk with a constant stride, which needs no memory.
#[derive(Clone, Copy)]
pub struct Order {
    pub count: u64,
    first: u64,
    stride: u64,
}

fn are_coprime(a: u64, b: u64) -> bool {
    if b == 0 { a == 1 } else { are_coprime(b, a % b) }
}

impl Order {
    pub fn new(count: u64, seed: Option<u64>) -> Order {
        let Some(mut random) = seed.map(fastrand::Rng::with_seed) else {
            return Order { count, first: 0, stride: 1 };
        };
        let first = random.u64(..count);
        let mut strides = std::iter::repeat_with(|| random.u64(1..=count));
        Order { count, first, stride: strides.find(|&it| are_coprime(it, count)).unwrap_or(1) }
    }

    /// The number of the block that has this turn.
    pub fn block(&self, turn: u64) -> u64 {
        let steps = u128::from(turn) * u128::from(self.stride);
        ((u128::from(self.first) + steps) % u128::from(self.count)) as u64
    }
}

/// A batch that has run to its end.
struct Batch {
    draft: Draft,
    footprint: Footprint,
    statistics: Statistics,
}

/// The shape of a wave.
struct Wave {
    turns: Range<u64>,
    threads: u64,
    blocks_in_batch: u64,
    /// The instructions after which a batch is given up.
    budget: u64,
}

impl Wave {
    /// `cost` is the instructions expected of a block. Nothing if the blocks are too little work.
    fn plan(left: Range<u64>, cost: u64, host_threads: u64) -> Option<Wave> {
        let blocks = left.end - left.start;
        let threads =
            host_threads.min(blocks).min(blocks.saturating_mul(cost) / LEAST_FOR_A_THREAD);
        if threads < 2 {
            return None;
        }
        let batches = threads * BATCHES_FOR_A_THREAD;
        let blocks_in_batch = blocks.div_ceil(batches).min((MOST_FOR_A_BATCH / cost).max(1));
        let end = left.end.min(left.start + batches * blocks_in_batch);
        let budget = (blocks_in_batch * cost).max(LEAST_FOR_A_THREAD).saturating_mul(PATIENCE);
        Some(Wave { turns: left.start..end, threads, blocks_in_batch, budget })
    }

    fn batches(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = self.turns.clone().step_by(self.blocks_in_batch as usize);
        starts.map(|start| start..self.turns.end.min(start + self.blocks_in_batch))
    }

    /// The batches up to the first that was given up.
    fn run(&self, launch: &Launch<'_>, memory: &crate::Memory) -> Vec<Batch> {
        let batches: Vec<(Range<u64>, OnceLock<Batch>)> =
            self.batches().map(|turns| (turns, OnceLock::new())).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            let mut idle = Vec::new();
            while let Some((turns, result)) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
                let mut block = Block::new(launch, Global::Drafted(memory, Draft::default()));
                block.budget = self.budget;
                let has_ended = turns.clone().all(|turn| block.run(turn, &mut idle).is_ok());
                let Block { global, footprint, statistics, .. } = block;
                match global {
                    Global::Drafted(_, draft) if has_ended => {
                        result.get_or_init(|| Batch { draft, footprint, statistics });
                    }
                    // No later batch is of any use now.
                    _ => return next.store(batches.len(), Ordering::Relaxed),
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.threads {
                // If the system has no thread to spare, the others do its share.
                std::thread::Builder::new().spawn_scoped(scope, work).ok();
            }
            work();
        });
        batches.into_iter().map_while(|(_, result)| result.into_inner()).collect()
    }
}

/// Runs a wave, and gives the turn of the first block whose effects are not yet in memory.
fn advance(block: &mut Block<'_>, wave: &Wave) -> u64 {
    let Global::Direct(memory) = &mut block.global else { return wave.turns.start };
    let mut written = ByteSet::default();
    let mut next = wave.turns.start;
    for (batch, turns) in wave.run(block.launch, memory).into_iter().zip(wave.batches()) {
        let (ours, earlier) = (&batch.footprint, &mut block.footprint);
        let must_be_apart = [
            (&ours.read, &written),
            (&ours.rewritten, &earlier.written),
            (&ours.rewritten, &earlier.read_only),
        ];
        if must_be_apart.iter().any(|(ours, earlier)| ours.first_common(earlier).is_some()) {
            break;
        }
        batch.draft.apply(&ours.written, memory);
        written.add(&ours.written);
        if block.program.reads_without_coherence {
            earlier.written.add(&ours.written);
            earlier.read_only.add(&ours.read_only);
            earlier.read_only_slots.extend(&ours.read_only_slots);
        }
        block.statistics.add(&batch.statistics);
        block.statistics.drafted_blocks += turns.end - turns.start;
        next = turns.end;
    }
    next
}

/// `block` works directly on memory.
pub fn run_all(block: &mut Block<'_>) -> Result<(), Error> {
    let Launch { program, order, .. } = *block.launch;
    let memory = block.global.memory();
    // The checker's records, and the heap's, depend on every access before.
    let host_threads =
        if memory.is_checked || program.uses_heap { 1 } else { memory.host_threads as u64 };
    let mut idle = Vec::new();
    let mut turn = 0;
    // After each wave that fails, longer stretches run directly, so that failures cost little.
    let (mut next_attempt, mut stretch) = (0, 1);
    let mut cost = program.block_cost.load(Ordering::Relaxed);
    while turn < order.count {
        if turn >= next_attempt
            && let Some(wave) = Wave::plan(turn..order.count, cost, host_threads)
        {
            turn = advance(block, &wave);
            if turn < wave.turns.end {
                stretch = wave.blocks_in_batch.max(stretch).saturating_mul(4);
                next_attempt = turn.saturating_add(stretch);
            }
        } else {
            block.run(turn, &mut idle).map_err(|fault| block.error(*fault))?;
            turn += 1;
        }
        cost = block.statistics.warp_instructions / turn.max(1);
    }
    program.block_cost.store(cost, Ordering::Relaxed);
    Ok(())
}
