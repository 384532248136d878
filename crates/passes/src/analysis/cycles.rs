//! The loops of a function that is one control-flow graph, whether DO or GO TO made them.

use ferrotran_ir::{Block, Dominators, Function, LoopHints, Low, Op, OpKind};
use rustc_hash::FxHashSet;

/// The blocks on the paths from a loop's head to one branch back to it.
pub struct Cycle {
    pub head: Block,
    /// The branch back.
    pub back_edge: Op,
    pub blocks: FxHashSet<Block>,
    pub is_innermost: bool,
}

impl Cycle {
    pub fn all_in(function: &Function) -> Vec<Cycle> {
        let dominators = Dominators::new(function, function.body);
        let Dominators { order, predecessors, .. } = &dominators;
        let mut cycles = Vec::new();
        for (head, sources) in predecessors.iter().enumerate() {
            let is_back = |&&from: &&usize| dominators.dominates(order[head], order[from]);
            for &latch in sources.iter().filter(is_back) {
                let mut blocks = FxHashSet::from_iter([order[head]]);
                let mut pending = vec![latch];
                while let Some(next) = pending.pop() {
                    if blocks.insert(order[next]) {
                        pending.extend(&predecessors[next]);
                    }
                }
                let Some(&back_edge) = function[order[latch]].ops.last() else { continue };
                cycles.push(Cycle { head: order[head], back_edge, blocks, is_innermost: true });
            }
        }
        let heads: FxHashSet<Block> = cycles.iter().map(|cycle| cycle.head).collect();
        for cycle in &mut cycles {
            cycle.is_innermost = cycle.blocks.intersection(&heads).count() == 1;
        }
        cycles
    }

    pub fn hints(&self, function: &Function) -> LoopHints {
        match function[self.back_edge].kind {
            OpKind::Low(Low::Repeat(hints)) => hints,
            _ => LoopHints::default(),
        }
    }

    pub fn ops<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Op> + 'a {
        self.blocks.iter().flat_map(|&block| function[block].ops.iter().copied())
    }
}
