//! The order of blocks, and dominance.

use crate::{Block, Function, Region};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

impl Function {
    /// The blocks of its own region that a block branches to, directly or from within its ops.
    pub fn successors(&self, block: Block) -> Vec<Block> {
        let mut found = Vec::new();
        for &op in &self[block].ops {
            let nested = self[op].regions.iter().flat_map(|&region| self.walk(region));
            found.extend(
                nested.chain([op]).flat_map(|op| &self[op].targets).map(|target| target.block),
            );
        }
        found.retain(|&target| self[target].region == self[block].region);
        found
    }
}

/// The reachable blocks of a region, each after those that dominate it.
pub fn reverse_postorder(function: &Function, region: Region) -> Vec<Block> {
    let entry = function.entry(region);
    if function[region].blocks.len() == 1 {
        return vec![entry];
    }
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([entry]);
    let mut path = vec![(entry, function.successors(entry))];
    while let Some((block, pending)) = path.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => path.push((next, function.successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The dominator tree of one region's reachable blocks.
pub struct Dominators {
    /// In reverse postorder; the other tables are indexed by position here.
    pub order: Vec<Block>,
    pub position: FxHashMap<Block, usize>,
    pub predecessors: Vec<Vec<usize>>,
    /// The entry is its own parent.
    pub parent: Vec<usize>,
    /// The numbers of the blocks that each dominates, its own first, in a preorder of the tree.
    subtrees: Vec<Range<usize>>,
}

impl Dominators {
    pub fn new(function: &Function, region: Region) -> Dominators {
        let order = reverse_postorder(function, region);
        let position: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); order.len()];
        for (from, &block) in order.iter().enumerate() {
            for successor in function.successors(block) {
                predecessors[position[&successor]].push(from);
            }
        }
        let mut parent: Vec<Option<usize>> = vec![None; order.len()];
        parent[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in 1..order.len() {
                // From the last to the first, so that a long ELSE IF chain is climbed only once.
                let placed = predecessors[block]
                    .iter()
                    .rev()
                    .copied()
                    .filter(|&from| parent[from].is_some());
                let common = placed.reduce(|mut a, mut b| {
                    while a != b {
                        let deeper = if a > b { &mut a } else { &mut b };
                        *deeper = parent[*deeper].unwrap_or(0);
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
        }
        let parent: Vec<usize> = parent.into_iter().map(Option::unwrap_or_default).collect();
        Dominators { order, position, predecessors, subtrees: subtrees(&parent), parent }
    }

    /// False if either block is unreachable.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (Some(&above), Some(&below)) = (self.position.get(&above), self.position.get(&below))
        else {
            return false;
        };
        self.subtrees[above].contains(&self.subtrees[below].start)
    }
}

/// For a tree in which each node comes after its parent.
fn subtrees(parent: &[usize]) -> Vec<Range<usize>> {
    let mut size = vec![1; parent.len()];
    for child in (1..parent.len()).rev() {
        size[parent[child]] += size[child];
    }
    // Each range grows to its size as its children take their numbers.
    let mut subtrees = vec![0..1; parent.len()];
    for child in 1..parent.len() {
        let start = subtrees[parent[child]].end;
        subtrees[parent[child]].end += size[child];
        subtrees[child] = start..start + 1;
    }
    subtrees
}
