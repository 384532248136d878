//! Copying ops and regions, within a function or from another.

use super::{Build, Builder};
use crate::{
    Block, Definition, Function, Low, Op, OpKind, Region, Structured, Target, Type, Value, Values,
    reverse_postorder,
};
use rustc_hash::FxHashMap;

/// Copies ops to where a builder stands, folding them on the way.
#[derive(Default)]
pub struct Copier<'a> {
    /// The function copied from, if it is not the builder's own.
    source: Option<&'a Function>,
    /// What stands for each value in the copy. Within one function, others stand for themselves.
    pub values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

/// Where a `yield` or `return` at the top of the copied region leads.
#[derive(Clone, Copy)]
enum Exit {
    Unchanged,
    Jump(Block),
}

impl<'a> Copier<'a> {
    pub fn from_function(source: &'a Function) -> Copier<'a> {
        Copier { source: Some(source), ..Copier::default() }
    }

    fn source<'s>(&self, builder: &'s Builder) -> &'s Function
    where
        'a: 's,
    {
        self.source.unwrap_or(&builder.function)
    }

    /// What stands for a value of the source.
    pub fn value(&self, builder: &mut Builder, value: Value) -> Value {
        match (self.values.get(&value), self.source) {
            (Some(&copy), _) => copy,
            (None, None) => value,
            (None, Some(source)) => match &source[value].definition {
                Definition::Constant(bits) => builder.int(source[value].ty, *bits),
                Definition::Symbol(symbol) => builder.symbol(symbol.clone()),
                _ => unreachable!("a copied op uses a value that was not copied"),
            },
        }
    }

    /// Runs a copy of a region, or of a flat function's body, on these arguments; gives its results.
    pub fn inline(&mut self, builder: &mut Builder, region: Region, arguments: &[Value]) -> Values {
        let source = self.source(builder);
        let blocks = reverse_postorder(source, region);
        self.values
            .extend(source.parameters(region).iter().copied().zip(arguments.iter().copied()));
        let is_body = region == source.body;
        let mut terminators = blocks.iter().filter_map(|&block| source[block].ops.last().copied());
        let exit = terminators.find(|&op| leaves(&source[op].kind, is_body));
        let location = builder.location;
        let results = if let (&[only], Some(exit)) = (&blocks[..], exit) {
            let (ops, results) = (source[only].ops.clone(), source[exit].operands.clone());
            for &op in &ops[..ops.len() - 1] {
                self.op(builder, op);
            }
            results.iter().map(|&value| self.value(builder, value)).collect()
        } else {
            let types = match exit {
                Some(exit) => source.types(&source[exit].operands),
                None if is_body => source.attributes.results.clone(),
                None => Vec::new(),
            };
            let after = builder.new_block(&types);
            self.blocks(builder, &blocks, Exit::Jump(after), is_body);
            builder.switch_to(after)
        };
        builder.location = location;
        results
    }

    pub fn op(&mut self, builder: &mut Builder, op: Op) {
        let source = self.source(builder);
        let (mut data, types) = (source[op].clone(), source.types(&source[op].results));
        for value in data.uses_mut() {
            *value = self.value(builder, *value);
        }
        let regions = data.regions.iter().map(|&region| self.region(builder, region)).collect();
        let retarget = |target: Target| Target {
            block: self.blocks.get(&target.block).copied().unwrap_or(target.block),
            ..target
        };
        let copy = builder.function.add_op(data.kind, &data.operands, &types, data.location);
        builder.function[copy].regions = regions;
        builder.function[copy].targets = data.targets.into_iter().map(retarget).collect();
        builder.location = data.location;
        match builder.place(copy) {
            Some(folded) => self.values.extend([(data.results[0], folded)]),
            None => self.values.extend(
                data.results.into_iter().zip(builder.function[copy].results.iter().copied()),
            ),
        }
    }

    /// A copy of a region, in no op yet.
    pub fn region(&mut self, builder: &mut Builder, region: Region) -> Region {
        let (outer, blocks) = (builder.block, reverse_postorder(self.source(builder), region));
        let copy = builder.function.add_region();
        builder.block = self.empty_copy(builder, blocks[0], copy);
        self.blocks(builder, &blocks, Exit::Unchanged, false);
        builder.block = outer;
        copy
    }

    fn empty_copy(&mut self, builder: &mut Builder, block: Block, region: Region) -> Block {
        let parameters = self.source(builder)[block].parameters.clone();
        let types: Vec<Type> = self.source(builder).types(&parameters);
        let copy = builder.function.add_block(region, &types);
        self.values
            .extend(parameters.into_iter().zip(builder.function[copy].parameters.iter().copied()));
        copy
    }

    /// Copies the first block to where the builder stands, and the others to new blocks beside it.
    fn blocks(&mut self, builder: &mut Builder, blocks: &[Block], exit: Exit, is_body: bool) {
        self.blocks.insert(blocks[0], builder.block);
        for &block in &blocks[1..] {
            let copy = self.empty_copy(builder, block, builder.function[builder.block].region);
            self.blocks.insert(block, copy);
        }
        for &block in blocks {
            builder.block = self.blocks[&block];
            for op in self.source(builder)[block].ops.clone() {
                let data = &self.source(builder)[op];
                match exit {
                    Exit::Jump(after) if leaves(&data.kind, is_body) => {
                        let results: Values = data
                            .operands
                            .clone()
                            .into_iter()
                            .map(|value| self.value(builder, value))
                            .collect();
                        builder.jump(after, &results);
                    }
                    _ => self.op(builder, op),
                }
            }
        }
    }
}

fn leaves(kind: &OpKind, is_body: bool) -> bool {
    *kind == if is_body { Low::Return.into() } else { Structured::Yield.into() }
}
