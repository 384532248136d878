//! The verifier: what passes it is fit for the passes and the back ends.

mod openmp;
mod rules;

use crate::{
    Block, Definition, Dominators, Function, Low, Module, Op, Region, Run, Structured, Symbol,
    Value,
};
use rustc_hash::FxHashMap;

#[derive(Debug, thiserror::Error)]
#[error("in @{symbol}: {message}")]
pub struct VerifyError {
    pub symbol: Symbol,
    pub message: String,
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let error = |symbol: &Symbol, message: String| VerifyError { symbol: symbol.clone(), message };
    for (symbol, global) in &module.globals {
        if global.initial.iter().map(Run::size).sum::<u64>() > global.size {
            return Err(error(symbol, "the initial value is larger than the global".into()));
        }
    }
    for (symbol, function) in &module.functions {
        let mut verifier = Verifier { function, open: Vec::new(), placed: FxHashMap::default() };
        verifier.region(function.body, None).map_err(|message| error(symbol, message))?;
    }
    Ok(())
}

/// A region that encloses the op being checked.
struct Open {
    region: Region,
    dominators: Dominators,
    current: Block,
}

struct Verifier<'a> {
    function: &'a Function,
    open: Vec<Open>,
    /// The block of each op checked so far.
    placed: FxHashMap<Op, Block>,
}

impl Verifier<'_> {
    fn region(&mut self, region: Region, parent: Option<Op>) -> Result<(), String> {
        let function = self.function;
        if function[region].blocks.iter().any(|&block| function[block].region != region) {
            return Err("a block is listed in a region that is not its own".into());
        }
        let dominators = Dominators::new(function, region);
        let (order, depth) = (dominators.order.clone(), self.open.len());
        self.open.push(Open { region, dominators, current: order[0] });
        for block in order {
            self.open[depth].current = block;
            let ops = &function[block].ops;
            if ops.is_empty() {
                return Err("a block is empty".into());
            }
            for (position, &op) in ops.iter().enumerate() {
                self.op(op, position + 1 == ops.len(), parent).map_err(|rule| {
                    let types: Vec<String> = function[op]
                        .operands
                        .iter()
                        .map(|&value| function[value].ty.to_string())
                        .collect();
                    format!(
                        "`{}({})` at line {}: {rule}",
                        function[op].kind,
                        types.join(", "),
                        function[op].location.line
                    )
                })?;
                for &inner in &function[op].regions {
                    self.region(inner, Some(op))?;
                }
                self.placed.insert(op, block);
            }
        }
        self.open.pop();
        Ok(())
    }

    fn op(&self, op: Op, is_last: bool, parent: Option<Op>) -> rules::Verdict {
        let (function, data) = (self.function, &self.function[op]);
        rules::require(!self.placed.contains_key(&op), "it is in two places")?;
        rules::require(
            data.kind.is_terminator() == is_last,
            "a block must end with its only terminator",
        )?;
        rules::require(
            data.uses().all(|value| self.is_available(value)),
            "it uses a value that does not dominate it",
        )?;
        for target in &data.targets {
            let region = function[target.block].region;
            rules::require(
                self.open.iter().any(|open| open.region == region),
                "it branches into a region",
            )?;
            rules::require(
                target.block != function.entry(region),
                "it branches to an entry block",
            )?;
            let expected = function.types(&function[target.block].parameters);
            rules::require(
                function.types(&target.arguments) == expected,
                "the arguments do not fit the block",
            )?;
            rules::require(
                expected.iter().all(|ty| ty.is_scalar()),
                "only scalars pass between blocks",
            )?;
        }
        let types = function.types(&data.operands);
        if data.kind == Low::Return.into() {
            rules::require(
                types == function.attributes.results,
                "the operands are not the function's results",
            )?;
        } else if data.kind == Structured::Yield.into() {
            let parent = parent.ok_or("a function ends with `return`")?;
            rules::require(
                rules::may_yield(function, &function[parent], &types),
                "the operands do not fit the enclosing op",
            )?;
        }
        rules::check(function, data)
    }

    fn is_available(&self, value: Value) -> bool {
        let block = match self.function[value].definition {
            Definition::Constant(_) | Definition::Symbol(_) => return true,
            Definition::Parameter(block) => Some(block),
            Definition::Result(op) => self.placed.get(&op).copied(),
        };
        block.is_some_and(|block| {
            let open = self.open.iter().find(|open| open.region == self.function[block].region);
            open.is_some_and(|open| open.dominators.dominates(block, open.current))
        })
    }
}
