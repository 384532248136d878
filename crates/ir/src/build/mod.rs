//! Building ops, with cheap folds applied as they are made.

mod copy;
mod fold;
mod fold_view;
mod shorthands;

pub use copy::Copier;
pub use shorthands::Build;

use crate::{Axis, Block, Function, Location, Low, Op, OpData, OpKind, Rewrite, Type, Value};

/// A function under construction, and the block to which ops are appended.
pub struct Builder {
    pub function: Function,
    pub block: Block,
    pub location: Location,
}

/// One loop of a nest.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub start: Value,
    pub step: Value,
    pub count: Value,
}

#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    pub lower: Value,
    pub extent: Value,
    pub stride: Value,
}

/// What a slice takes of one dimension, counting from 0.
#[derive(Clone, Copy, Debug)]
pub enum Selection {
    At(Value),
    Range(Range),
}

impl Range {
    /// From the operands of a loop, without its carried values.
    pub(crate) fn decode(operands: &[Value]) -> Vec<Range> {
        operands
            .chunks_exact(3)
            .map(|three| Range { start: three[0], step: three[1], count: three[2] })
            .collect()
    }

    pub fn encode(ranges: &[Range]) -> Vec<Value> {
        ranges.iter().flat_map(|range| [range.start, range.step, range.count]).collect()
    }
}

impl Dimension {
    /// From the operands that make a view, after its element size.
    pub fn decode(operands: &[Value]) -> Vec<Dimension> {
        let dimension = |&[lower, extent, stride]: &[Value; 3]| Dimension { lower, extent, stride };
        operands.as_chunks().0.iter().map(dimension).collect()
    }
}

impl Selection {
    /// The selections of a slice, from the operands after the view.
    pub fn decode(axes: &[Axis], mut operands: &[Value]) -> Vec<Selection> {
        let decode = |axis: &Axis| {
            let (selection, used) = match axis {
                Axis::At => (Selection::At(operands[0]), 1),
                Axis::Range => (
                    Selection::Range(Range {
                        start: operands[0],
                        count: operands[1],
                        step: operands[2],
                    }),
                    3,
                ),
            };
            operands = &operands[used..];
            selection
        };
        axes.iter().map(decode).collect()
    }
}

impl Builder {
    /// Stands at the end of the entry block.
    pub fn new(function: Function) -> Builder {
        Builder { block: function.entry(function.body), location: function.location, function }
    }

    /// Makes a load or store of a complex number reach each part on its own.
    pub fn split_complex_access(&mut self, op: Op) -> Rewrite {
        let OpData { kind, operands, results, .. } = self.function[op].clone();
        let (OpKind::Low(Low::Load(_) | Low::Store(_)), Some(&moved)) =
            (&kind, results.first().or(operands.get(1)))
        else {
            return Rewrite::Keep;
        };
        let Type::Complex(format) = self.ty(moved) else { return Rewrite::Keep };
        let addresses = [0, format.size()].map(|offset| self.offset_by(operands[0], offset));
        if !results.is_empty() {
            let [real, imaginary] =
                addresses.map(|it| self.value(kind.clone(), &[it], Type::Float(format)));
            return Rewrite::with(self.complex(real, imaginary));
        }
        for (address, part) in addresses.into_iter().zip(<[Value; 2]>::from(self.parts(moved))) {
            self.op(kind.clone(), &[address, part], &[]);
        }
        Rewrite::remove()
    }

    /// Builds straight-line ops that are in no block yet.
    pub fn detached<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> (Vec<Op>, T) {
        let region = self.function.add_region();
        let block = self.function.add_block(region, &[]);
        let outer = std::mem::replace(&mut self.block, block);
        let result = build(self);
        self.block = outer;
        (std::mem::take(&mut self.function[block].ops), result)
    }

    /// Appends an op that is in no block, unless it folds to the value returned.
    pub fn place(&mut self, op: Op) -> Option<Value> {
        if let [result] = self.function[op].results[..] {
            let (kind, operands) =
                (self.function[op].kind.clone(), self.function[op].operands.clone());
            if let Some(value) = self.fold(&kind, &operands, self.function[result].ty) {
                return Some(value);
            }
        }
        self.fold_branch(op);
        self.function[self.block].ops.push(op);
        None
    }
}

impl Build for Builder {
    fn builder(&mut self) -> &mut Builder {
        self
    }

    fn function(&self) -> &Function {
        &self.function
    }
}
