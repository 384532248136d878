//! The order of blocks, and dominance.

use crate::{Block, Function, Region};
use rustc_hash::{FxHashMap, FxHashSet};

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
                let placed =
                    predecessors[block].iter().copied().filter(|&from| parent[from].is_some());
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
        let parent = parent.into_iter().map(Option::unwrap_or_default).collect();
        Dominators { order, position, predecessors, parent }
    }

    /// False if either block is unreachable.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (Some(&above), Some(&(mut below))) =
            (self.position.get(&above), self.position.get(&below))
        else {
            return false;
        };
        while below > above {
            below = self.parent[below];
        }
        below == above
    }
}
