//! Printing. Values and blocks are numbered in order of appearance.

use super::attribute::{Attribute, write_payload};
use crate::{Block, Definition, Float, Function, Location, Module, Op, Region, Type, Value};
use rustc_hash::FxHashMap;
use std::fmt::{Display, Formatter, Result};

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> Result {
        for file in &self.files {
            out.write_str("file ")?;
            file.write(out)?;
            writeln!(out)?;
        }
        for (symbol, global) in &self.globals {
            out.write_str("global ")?;
            symbol.write(out)?;
            write_payload(out, "global", global)?;
            writeln!(out)?;
        }
        for (symbol, function) in &self.functions {
            out.write_str("\nfunction ")?;
            symbol.write(out)?;
            writeln!(out, "{function}")?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write_payload(out, "function", &self.attributes)?;
        let mut printer = Printer {
            function: self,
            out,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
        };
        printer.location(self.location)?;
        printer.region(self.body, 0)
    }
}

struct Printer<'a, 'b> {
    function: &'a Function,
    out: &'a mut Formatter<'b>,
    values: FxHashMap<Value, usize>,
    blocks: FxHashMap<Block, usize>,
}

impl Printer<'_, '_> {
    fn region(&mut self, region: Region, indent: usize) -> Result {
        let function = self.function;
        writeln!(self.out, " {{")?;
        for &block in &function[region].blocks {
            write!(self.out, "{:indent$}", "")?;
            self.block(block)?;
            self.parenthesised(&function[block].parameters, Self::definition)?;
            writeln!(self.out, ":")?;
            for &op in &function[block].ops {
                self.op(op, indent + 2)?;
            }
        }
        write!(self.out, "{:indent$}}}", "")
    }

    fn op(&mut self, op: Op, indent: usize) -> Result {
        let op = &self.function[op];
        write!(self.out, "{:indent$}", "")?;
        if !op.results.is_empty() {
            self.list(&op.results, Self::definition)?;
            self.out.write_str(" = ")?;
        }
        op.kind.write(self.out)?;
        self.parenthesised(&op.operands, Self::value)?;
        for target in &op.targets {
            self.out.write_str(" ")?;
            self.block(target.block)?;
            self.parenthesised(&target.arguments, Self::value)?;
        }
        self.location(op.location)?;
        for &region in &op.regions {
            self.region(region, indent)?;
        }
        writeln!(self.out)
    }

    fn location(&mut self, Location { file, line, column, .. }: Location) -> Result {
        if line == 0 { Ok(()) } else { write!(self.out, " at {file}:{line}:{column}") }
    }

    fn list(&mut self, values: &[Value], item: fn(&mut Self, Value) -> Result) -> Result {
        for (position, &value) in values.iter().enumerate() {
            self.out.write_str(if position > 0 { ", " } else { "" })?;
            item(self, value)?;
        }
        Ok(())
    }

    fn parenthesised(&mut self, values: &[Value], item: fn(&mut Self, Value) -> Result) -> Result {
        if values.is_empty() {
            return Ok(());
        }
        self.out.write_str("(")?;
        self.list(values, item)?;
        self.out.write_str(")")
    }

    fn block(&mut self, block: Block) -> Result {
        let next = self.blocks.len();
        write!(self.out, "^{}", self.blocks.entry(block).or_insert(next))
    }

    fn definition(&mut self, value: Value) -> Result {
        self.value(value)?;
        write!(self.out, ": {}", self.function[value].ty)
    }

    fn value(&mut self, value: Value) -> Result {
        let ty = self.function[value].ty;
        match (&self.function[value].definition, ty) {
            (Definition::Symbol(symbol), _) => symbol.write(self.out),
            (&Definition::Constant(bits), Type::Float(Float::F32))
                if f32::from_bits(bits as u32).is_finite() =>
            {
                write!(self.out, "{:?}: {ty}", f32::from_bits(bits as u32))
            }
            (&Definition::Constant(bits), Type::Float(Float::F64))
                if f64::from_bits(bits as u64).is_finite() =>
            {
                write!(self.out, "{:?}: {ty}", f64::from_bits(bits as u64))
            }
            (Definition::Constant(bits), Type::Float(_)) => write!(self.out, "{bits:#x}: {ty}"),
            (Definition::Constant(bits), _) => write!(self.out, "{bits}: {ty}"),
            _ => {
                let next = self.values.len();
                write!(self.out, "%{}", self.values.entry(value).or_insert(next))
            }
        }
    }
}
