//! An order of the blocks in which each construct is contiguous, and the choice of pieces from it.

use super::{LARGEST_WHOLE_LOOP, PIECE, SMALLEST_PIECE, weight};
use ferrotran_ir::{Block, Dominators, Function, Low, OpKind};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The reachable blocks, in a preorder of the dominator tree. Numbers are positions in that order.
pub struct Layout {
    pub nodes: Vec<Node>,
    pub position: FxHashMap<Block, usize>,
    /// The weight of all the blocks before each position.
    weight_before: Vec<usize>,
}

pub struct Node {
    pub block: Block,
    /// It dominates itself and the blocks that follow, up to this position.
    pub dominated_end: usize,
    /// Only one other block leads into what it dominates.
    pub is_arm: bool,
    /// It lies within a loop or a switch that stays whole, so no piece starts or ends just before it.
    pub is_tied: bool,
    /// It is part of a loop that stays whole.
    pub is_in_loop: bool,
    first_predecessor: usize,
    last_predecessor: usize,
}

impl Layout {
    pub fn new(function: &Function) -> Layout {
        // The tables of this step are indexed as those of `Dominators` are.
        let Dominators { order, predecessors, parent, .. } =
            Dominators::new(function, function.body);
        let weight_of = |&block: &Block| -> usize {
            function[block].ops.iter().map(|&op| weight(&function[op])).sum()
        };
        let is_arm: Vec<bool> = (0..order.len())
            .map(|at| predecessors[at].iter().all(|&from| from == parent[at] || from >= at))
            .collect();
        let mut tree_weight: Vec<usize> = order.iter().map(weight_of).collect();
        let mut tree_size = vec![1; order.len()];
        let mut children = vec![Vec::new(); order.len()];
        for child in (1..order.len()).rev() {
            tree_weight[parent[child]] += tree_weight[child];
            tree_size[parent[child]] += tree_size[child];
            children[parent[child]].push(child);
        }
        let mut preorder = Vec::new();
        let mut pending = vec![0];
        while let Some(next) = pending.pop() {
            preorder.push(next);
            // A light arm, such as the report of an error or the body of a loop, goes before the
            // rest of the procedure. Joins go after the arms that lead to them.
            children[next].sort_by_key(|&child| {
                let is_join = !is_arm[child];
                (is_join, if is_join { child } else { tree_weight[child] })
            });
            pending.extend(children[next].iter().rev());
        }

        let position: FxHashMap<Block, usize> =
            preorder.iter().map(|&index| order[index]).zip(0..).collect();
        let node = |(at, &index): (usize, &usize)| {
            let sources = predecessors[index].iter().map(|&from| position[&order[from]]);
            Node {
                block: order[index],
                dominated_end: at + tree_size[index],
                is_arm: is_arm[index],
                is_tied: false,
                is_in_loop: false,
                first_predecessor: sources.clone().min().unwrap_or(0),
                last_predecessor: sources.max().unwrap_or(0),
            }
        };
        let nodes: Vec<Node> = preorder.iter().enumerate().map(node).collect();
        let mut weight_before = vec![0];
        for (at, node) in nodes.iter().enumerate() {
            weight_before.push(weight_before[at] + weight_of(&node.block));
        }
        let mut layout = Layout { nodes, position, weight_before };
        layout.tie_constructs(function);
        layout
    }

    fn weight(&self, span: Range<usize>) -> usize {
        self.weight_before[span.end] - self.weight_before[span.start]
    }

    pub fn weight_in_loops(&self) -> usize {
        let in_loops = (0..self.nodes.len()).filter(|&at| self.nodes[at].is_in_loop);
        in_loops.map(|at| self.weight(at..at + 1)).sum()
    }

    /// That of a block and all that it dominates.
    pub fn dominated_weight(&self, at: usize) -> usize {
        self.weight(at..self.nodes[at].dominated_end)
    }

    fn tie_constructs(&mut self, function: &Function) {
        let mut tied_until = 0;
        let mut in_loop_until = 0;
        for at in 0..self.nodes.len() {
            self.nodes[at].is_tied = at < tied_until;
            let loop_end = self.nodes[at].last_predecessor + 1;
            // Nothing leads to the entry block, so it starts no loop.
            if at > 0 && loop_end > at && self.weight(at..loop_end) <= LARGEST_WHOLE_LOOP {
                tied_until = tied_until.max(loop_end);
                in_loop_until = in_loop_until.max(loop_end);
            }
            self.nodes[at].is_in_loop = at < in_loop_until;
            let is_switch = |&op| matches!(function.ops[op].kind, OpKind::Low(Low::Switch(_)));
            if function[self.nodes[at].block].ops.last().is_some_and(is_switch) {
                tied_until = tied_until.max(self.end_of_light_arms(at));
            }
        }
    }

    /// An arm that is parted from its switch cannot share a piece with the next, so the arms that
    /// are too light to be pieces stay with it.
    fn end_of_light_arms(&self, switch: usize) -> usize {
        let mut end = switch + 1;
        while end < self.nodes[switch].dominated_end
            && self.nodes[end].is_arm
            && self.dominated_weight(end) < SMALLEST_PIECE
        {
            end = self.nodes[end].dominated_end;
        }
        end
    }

    /// The blocks of each piece. None has the entry block, or the one that `returns`.
    pub fn pieces(&self, returns: Block) -> Vec<Vec<Block>> {
        let mut pieces = Vec::new();
        let mut start = 1;
        while start < self.nodes.len() {
            let end = self.end_of_piece(start, returns);
            if self.weight(start..end) < SMALLEST_PIECE {
                start += 1;
                continue;
            }
            pieces.push(self.nodes[start..end].iter().map(|node| node.block).collect());
            start = end;
        }
        pieces
    }

    /// The best end for a piece that starts here; `start` itself if there can be none.
    fn end_of_piece(&self, start: usize, returns: Block) -> usize {
        if self.nodes[start].is_tied {
            return start;
        }
        let mut end = start;
        // The piece must reach this far, or a branch would enter it in the middle.
        let mut must_include = start;
        for (at, node) in self.nodes.iter().enumerate().skip(start) {
            if at > start {
                must_include = must_include.max(node.last_predecessor);
            }
            if node.block == returns
                || at > start && node.first_predecessor < start
                || self.weight(start..must_include) > PIECE + LARGEST_WHOLE_LOOP
            {
                break;
            }
            if must_include <= at && self.nodes.get(at + 1).is_none_or(|next| !next.is_tied) {
                end = at + 1;
                if self.weight(start..end) >= PIECE {
                    break;
                }
            }
        }
        end
    }
}
