//! The storage whose value some later op may need.

use super::collapse::is_parallel_loop;
use crate::analysis::touches::{exposed_in, lasting_reads, touches};
use ferrotran_ir::{Block, Function, Op, OpKind, OpenMp, Region, Structured, Value};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Live {
    /// It may be read before it is written again.
    pub anywhere: FxHashSet<Value>,
    /// Likewise, leaving aside the parallel loops that write it too. They usually take it as a work
    /// variable, and merely seem to read it first.
    pub elsewhere: FxHashSet<Value>,
}

/// The blocks on the way from a region down to an op, each with the place of the next op on the way.
pub fn path_to(function: &Function, region: Region, target: Op) -> Option<Vec<(Block, usize)>> {
    for &block in &function[region].blocks {
        for (position, &op) in function[block].ops.iter().enumerate() {
            let rest = match op == target {
                true => Some(Vec::new()),
                false => {
                    function[op].regions.iter().find_map(|&inner| path_to(function, inner, target))
                }
            };
            if let Some(mut path) = rest {
                path.insert(0, (block, position));
                return Some(path);
            }
        }
    }
    None
}

fn reachable_from(function: &Function, block: Block) -> FxHashSet<Block> {
    let (mut found, mut pending) = (FxHashSet::default(), function.successors(block));
    while let Some(next) = pending.pop() {
        if found.insert(next) {
            pending.extend(function.successors(next));
        }
    }
    found
}

impl Live {
    /// What may be read after an op, as far as the end of a region around it.
    pub fn after(function: &Function, within: Region, target: Op) -> Live {
        let path = path_to(function, within, target).unwrap_or_default();
        let (mut live, mut written) = (Live::default(), FxHashSet::default());
        // So far there is one way on from the op, so what is written on it hides later reads.
        let mut is_only_way = true;
        for (depth, &(block, position)) in path.iter().enumerate().rev() {
            let ops = &function[block].ops;
            is_only_way &= !leaves_its_block(function, ops[position]);
            let mut written_here = written.clone();
            let goes_straight = live.scan(function, &ops[position + 1..], &mut written_here);
            if is_only_way {
                written = written_here;
            }
            let region = function[block].region;
            is_only_way &= goes_straight && function[region].blocks.len() == 1;
            let others = match is_only_way || function[region].blocks.len() == 1 {
                true => FxHashSet::default(),
                false => reachable_from(function, block),
            };
            for other in others {
                live.scan(function, &function[other].ops, &mut written.clone());
            }
            let parent =
                depth.checked_sub(1).map(|outer| function[path[outer].0].ops[path[outer].1]);
            if parent.is_some_and(|parent| repeats(function, parent)) {
                // The next iteration has new storage for what the body reserves.
                let mut hidden = function.defined_in(region);
                hidden.extend(&written);
                live.add_region(function, region, &hidden);
            }
        }
        live
    }

    /// Notes what the ops read first, and what they surely write; says whether control must reach their end.
    fn scan(&mut self, function: &Function, ops: &[Op], written: &mut FxHashSet<Value>) -> bool {
        let mut goes_straight = true;
        for &op in ops {
            for touch in touches(function, op) {
                if touch.reads && !written.contains(&touch.storage) {
                    self.anywhere.insert(touch.storage);
                    self.elsewhere.insert(touch.storage);
                } else if touch.writes && goes_straight {
                    written.insert(touch.storage);
                }
            }
            for &region in &function[op].regions {
                if is_parallel_loop(function, op) {
                    for storage in exposed_in(function, region).difference(written) {
                        self.add_read(function, op, *storage);
                    }
                } else {
                    self.add_region(function, region, written);
                }
            }
            goes_straight &= !leaves_its_block(function, op);
        }
        goes_straight
    }

    fn add_region(&mut self, function: &Function, region: Region, hidden: &FxHashSet<Value>) {
        let exposed = exposed_in(function, region);
        for (op, storage) in lasting_reads(function, region, &|op| is_parallel_loop(function, op)) {
            if exposed.contains(&storage) && !hidden.contains(&storage) {
                self.add_read(function, op, storage);
            }
        }
    }

    fn add_read(&mut self, function: &Function, reader: Op, storage: Value) {
        self.anywhere.insert(storage);
        if self.elsewhere.contains(&storage) {
            return;
        }
        let writes = |op: Op| {
            touches(function, op).iter().any(|touch| touch.writes && touch.storage == storage)
        };
        if !is_parallel_loop(function, reader)
            || !function.with_inner(reader).into_iter().any(writes)
        {
            self.elsewhere.insert(storage);
        }
    }
}

fn leaves_its_block(function: &Function, op: Op) -> bool {
    function[op].regions.iter().any(|&region| function.has_side_exit(region))
}

fn repeats(function: &Function, op: Op) -> bool {
    matches!(
        function[op].kind,
        OpKind::Structured(Structured::For(_)) | OpKind::OpenMp(OpenMp::Loop(_))
    )
}
