//! Tidying that other passes rely on: folding, joining blocks and dropping dead ops.

use crate::Context;
use ferrotran_ir::{Block, Effect, Function, Low, Module, Region, Rewrite, Value, rewrite};
use rustc_hash::FxHashMap;

pub fn run(module: &mut Module, _: &mut Context) {
    module.functions.values_mut().for_each(clean);
}

pub fn clean(function: &mut Function) {
    rewrite(function, |_, _| Rewrite::Keep);
    join_blocks(function);
    remove_dead_ops(function);
}

/// Appends to a block the one that only its final jump leads to.
fn join_blocks(function: &mut Function) {
    let ops = function.walk(function.body);
    let mut entrances: FxHashMap<Block, usize> = FxHashMap::default();
    for target in ops.iter().flat_map(|&op| &function[op].targets) {
        *entrances.entry(target.block).or_default() += 1;
    }
    let mut replaced: FxHashMap<Value, Value> = FxHashMap::default();
    let regions: Vec<Region> =
        ops.iter().flat_map(|&op| &function[op].regions).copied().chain([function.body]).collect();
    for region in regions {
        for block in function[region].blocks.clone() {
            while let Some(&last) = function[block].ops.last()
                && function[last].kind == Low::Jump.into()
                && let target = function[last].targets[0].clone()
                && entrances[&target.block] == 1
                && target.block != block
                && function[target.block].region == region
            {
                replaced.extend(
                    function[target.block].parameters.iter().copied().zip(target.arguments),
                );
                let moved = std::mem::take(&mut function[target.block].ops);
                function[block].ops.pop();
                function[block].ops.extend(moved);
            }
        }
        let Function { regions, blocks, .. } = function;
        regions[region].blocks.retain(|&block| !blocks[block].ops.is_empty());
    }
    if !replaced.is_empty() {
        for op in ops {
            for value in function[op].uses_mut() {
                while let Some(&other) = replaced.get(value) {
                    *value = other;
                }
            }
        }
    }
}

pub fn count_uses(function: &Function) -> FxHashMap<Value, usize> {
    let mut uses: FxHashMap<Value, usize> = FxHashMap::default();
    for value in function.walk(function.body).into_iter().flat_map(|op| function[op].uses()) {
        *uses.entry(value).or_default() += 1;
    }
    uses
}

/// Drops the ops that write nothing and whose results nothing uses.
pub fn remove_dead_ops(function: &mut Function) {
    let mut uses = count_uses(function);
    sweep(function, function.body, &mut uses);
}

/// Goes backwards, so that users go before what they use. Says whether anything left writes.
fn sweep(function: &mut Function, region: Region, uses: &mut FxHashMap<Value, usize>) -> bool {
    let mut writes = false;
    for block in ferrotran_ir::reverse_postorder(function, region).into_iter().rev() {
        let mut ops = std::mem::take(&mut function[block].ops);
        ops.reverse();
        ops.retain(|&op| {
            let mut needed = function[op].kind.effect() == Effect::Write;
            needed |=
                function[op].targets.iter().any(|target| function[target.block].region != region);
            for inner in function[op].regions.clone() {
                needed |= sweep(function, inner, uses);
            }
            writes |= needed;
            let data = &function[op];
            let keep = needed
                || data.kind.is_terminator()
                || data
                    .results
                    .iter()
                    .any(|result| uses.get(result).is_some_and(|&count| count > 0));
            if !keep {
                let inner = data.regions.iter().flat_map(|&inner| function.walk(inner));
                for value in inner.chain([op]).flat_map(|op| function[op].uses()) {
                    uses.entry(value).and_modify(|count| *count -= 1);
                }
            }
            keep
        });
        ops.reverse();
        function[block].ops = ops;
    }
    writes
}
