//! Parsing. Values and blocks may have any names, and may be used before they are defined.

use super::attribute::Attribute;
use super::reader::{ParseError, Reader};
use crate::{
    Block, BlockData, Definition, Float, Function, Location, Module, OpKind, Region, Symbol,
    Target, Type, Value, ValueData, Values,
};
use rustc_hash::FxHashMap;

const MAX_NESTING: usize = 2000;

type Result<T> = std::result::Result<T, ParseError>;

/// Reads the text form. The module is not verified.
pub fn parse(text: &str) -> Result<Module> {
    let mut input = Reader::new(text);
    let mut module = Module::default();
    while !input.at_end() {
        if input.eat_word("file") {
            module.files.push(expect(&mut input, "a path")?);
        } else if input.eat_word("global") {
            module
                .globals
                .insert(expect(&mut input, "a symbol")?, expect(&mut input, "attributes")?);
        } else if input.eat_word("function") {
            let symbol = expect(&mut input, "a symbol")?;
            module.functions.insert(symbol, parse_function(&mut input)?);
        } else {
            return Err(input.error("`file`, `global` or `function`"));
        }
    }
    Ok(module)
}

fn expect<T: Attribute>(input: &mut Reader, what: &str) -> Result<T> {
    T::read(input).ok_or_else(|| input.error(what))
}

fn parse_function(input: &mut Reader) -> Result<Function> {
    let mut function = Function::new(expect(input, "attributes")?, &[]);
    let body = function.body;
    function[body].blocks.clear();
    let mut parser =
        Parser { input, function, values: FxHashMap::default(), blocks: FxHashMap::default() };
    parser.function.location = parser.location()?;
    parser.region(body, 0)?;
    let values = parser
        .values
        .iter()
        .filter(|(_, named)| !named.defined)
        .map(|(name, _)| format!("%{name}"));
    let blocks = parser
        .blocks
        .iter()
        .filter(|(_, named)| !named.defined)
        .map(|(name, _)| format!("^{name}"));
    match values.chain(blocks).min() {
        Some(name) => Err(parser.input.error(format!("a definition of {name}"))),
        None => Ok(parser.function),
    }
}

struct Named<T> {
    id: T,
    defined: bool,
}

struct Parser<'a, 'r> {
    input: &'r mut Reader<'a>,
    function: Function,
    values: FxHashMap<&'a str, Named<Value>>,
    blocks: FxHashMap<&'a str, Named<Block>>,
}

impl<'a> Parser<'a, '_> {
    fn mark(&mut self, mark: char) -> Result<()> {
        self.input.eat(mark).then_some(()).ok_or_else(|| self.input.error(format!("`{mark}`")))
    }

    fn name(&mut self, sigil: char) -> Result<&'a str> {
        self.mark(sigil)?;
        self.input.word().ok_or_else(|| self.input.error("a name"))
    }

    fn region(&mut self, region: Region, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(self.input.error(format!("at most {MAX_NESTING} levels of regions")));
        }
        self.mark('{')?;
        loop {
            let named = self.block()?;
            let block = named.id;
            if std::mem::replace(&mut named.defined, true) {
                return Err(self.input.error("a new block name"));
            }
            self.function[block].region = region;
            self.function[region].blocks.push(block);
            self.function[block].parameters =
                self.parenthesised(|parser| parser.definition(Definition::Parameter(block)))?;
            self.mark(':')?;
            while !self.input.peek('^') && !self.input.peek('}') {
                self.op(block, depth)?;
            }
            if self.input.eat('}') {
                return Ok(());
            }
        }
    }

    fn op(&mut self, block: Block, depth: usize) -> Result<()> {
        let op = self.function.ops.next_key();
        let mut results = Values::new();
        if self.input.peek('%') {
            results = self.list('=', |parser| parser.definition(Definition::Result(op)))?;
        }
        let kind: OpKind = expect(self.input, "an op")?;
        let operands = self.parenthesised(Self::value)?;
        let mut targets = Vec::new();
        while self.input.peek_on_line('^') {
            targets.push(Target {
                block: self.block()?.id,
                arguments: self.parenthesised(Self::value)?,
            });
        }
        let location = self.location()?;
        self.function.add_op(kind, &operands, &[], location);
        self.function[op].results = results;
        self.function[op].targets = targets;
        self.function[block].ops.push(op);
        while self.input.peek('{') {
            let region = self.function.add_region();
            self.function[op].regions.push(region);
            self.region(region, depth + 1)?;
        }
        Ok(())
    }

    fn location(&mut self) -> Result<Location> {
        if !self.input.eat_word("at") {
            return Ok(Location::default());
        }
        let file = expect(self.input, "a file number")?;
        self.mark(':')?;
        let line = expect(self.input, "a line")?;
        self.mark(':')?;
        Ok(Location { file, line, column: expect(self.input, "a column")?, statement: 0 })
    }

    fn list(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<Value>,
    ) -> Result<Values> {
        let mut values = Values::new();
        while !self.input.eat(close) {
            if !values.is_empty() {
                self.mark(',')?;
            }
            values.push(item(self)?);
        }
        Ok(values)
    }

    fn parenthesised(&mut self, item: impl FnMut(&mut Self) -> Result<Value>) -> Result<Values> {
        if self.input.eat('(') { self.list(')', item) } else { Ok(Values::new()) }
    }

    fn block(&mut self) -> Result<&mut Named<Block>> {
        let name = self.name('^')?;
        let function = &mut self.function;
        Ok(self.blocks.entry(name).or_insert_with(|| {
            let pending =
                BlockData { region: function.body, parameters: Values::new(), ops: Vec::new() };
            Named { id: function.blocks.push(pending), defined: false }
        }))
    }

    fn named_value(&mut self) -> Result<&mut Named<Value>> {
        let name = self.name('%')?;
        let values = &mut self.function.values;
        Ok(self.values.entry(name).or_insert_with(|| {
            let pending = ValueData { ty: Type::I1, definition: Definition::Constant(0) };
            Named { id: values.push(pending), defined: false }
        }))
    }

    fn definition(&mut self, definition: Definition) -> Result<Value> {
        let named = self.named_value()?;
        let value = named.id;
        if std::mem::replace(&mut named.defined, true) {
            return Err(self.input.error("a new value name"));
        }
        self.mark(':')?;
        self.function[value] = ValueData { ty: expect(self.input, "a type")?, definition };
        Ok(value)
    }

    fn value(&mut self) -> Result<Value> {
        if self.input.peek('%') {
            return Ok(self.named_value()?.id);
        }
        if self.input.peek('@') {
            return Ok(self.function.symbol(expect::<Symbol>(self.input, "a symbol")?));
        }
        let digits = self.input.word().ok_or_else(|| self.input.error("a value"))?;
        self.mark(':')?;
        let ty = expect(self.input, "a type")?;
        let bits = match (digits.strip_prefix("0x"), ty) {
            (_, Type::Complex(_) | Type::View(_) | Type::Value(_)) => None,
            (Some(digits), _) => u128::from_str_radix(digits, 16).ok().map(|bits| bits as i128),
            (None, Type::Float(Float::F32)) => {
                digits.parse().ok().map(|value: f32| value.to_bits().into())
            }
            (None, Type::Float(format)) => {
                digits.parse().ok().map(|value| format.encode(value) as i128)
            }
            (None, _) => digits.parse().ok(),
        };
        Ok(self.function.constant(
            ty,
            bits.ok_or_else(|| self.input.error(format!("a constant of type {ty}")))?,
        ))
    }
}
