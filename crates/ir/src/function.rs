//! Functions: the arenas of values, ops, blocks and regions.

use crate::{Linkage, Low, OpKind, OpView, ResultForm, Symbol, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(u32);
entity_impl!(Op, "op");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "^");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);
entity_impl!(Region, "region");

pub type Values = SmallVec<[Value; 4]>;

/// A place in the user's source. Line 0 means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// Tells a function's statements apart, which positions cannot, as macros and `#line` repeat
    /// them. 0 means unknown. The text form leaves it out.
    pub statement: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    Result(Op),
    Parameter(Block),
    /// An integer (see [`Type::wrap`]), the bits of a float, or a pointer. Never complex.
    Constant(i128),
    /// The address of a function or global; of this thread's copy, if that is thread-local.
    Symbol(Symbol),
}

#[derive(Clone, Debug)]
pub struct ValueData {
    pub ty: Type,
    pub definition: Definition,
}

#[derive(Clone, Debug)]
pub struct OpData {
    pub kind: OpKind,
    pub(crate) operands: Values,
    pub results: Values,
    pub regions: Vec<Region>,
    pub targets: Vec<Target>,
    pub location: Location,
}

/// Where a branch goes, with the values for the block's parameters.
#[derive(Clone, Debug)]
pub struct Target {
    pub block: Block,
    pub arguments: Values,
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub region: Region,
    pub parameters: Values,
    /// The last, and only the last, is a terminator.
    pub ops: Vec<Op>,
}

#[derive(Clone, Debug, Default)]
pub struct RegionData {
    /// The first is the entry, to which nothing branches.
    pub blocks: Vec<Block>,
}

records! {
    pub struct Attributes {
        linkage: Linkage,
        /// An entry point of device code.
        kernel: bool,
        /// Of a kernel: its launches ask for a number of gangs or threads.
        sized: bool,
        /// Of a kernel: no block has more threads than this, unless it is 0.
        max_threads: u32,
        /// Of a kernel, or of its host version: it is the code of one thread of a grid that the
        /// program shapes.
        of_grid: bool,
        /// The host's version of a kernel that may be launched for a device.
        stands_for_kernel: bool,
        /// Kernels of other files may call it.
        device: bool,
        /// The workers or lanes of a gang enter it together.
        cooperative: bool,
/// A hash of its characteristics, which a call through its address has too; or 0.
interface: u64,
        /// It runs before the main program.
        constructor: bool,
        /// Its arithmetic must raise the flags, and obey the rounding mode, of its place in the source.
        strict_floats: bool,
        /// It reads the flags or sets a mode, so its callers' arithmetic must stay out of it.
        uses_float_state: bool,
        /// It exists to keep its callers small, so the host does not inline it.
        out_of_line: bool,
        /// It is out of line, and optimising it would cost much and gain next to nothing.
        unoptimised: bool,
        /// The name of the host's set of instructions that it may use besides the processor's.
        instruction_set: String,
        /// It only passes its arguments on to one of its versions, which are not inlined into it.
        chooses_version: bool,
        /// The last parameter is the host's frame, passed in the static-chain register.
        static_chain: bool,
        result_form: ResultForm,
        /// The pointer parameters, by position, whose memory the function reaches in no other way.
        no_alias: Vec<u32>,
        /// If not 0, a device function takes all its parameters as one aggregate of this alignment,
        /// and gives its results as another.
        packed: u64,
        /// At most one, unless packed. Parameters and result follow the C convention of the target.
        results: Vec<Type>,
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub attributes: Attributes,
    pub location: Location,
    pub body: Region,
    pub values: PrimaryMap<Value, ValueData>,
    pub ops: PrimaryMap<Op, OpData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub regions: PrimaryMap<Region, RegionData>,
    interned: FxHashMap<(Type, Definition), Value>,
}

macro_rules! arenas {
    ($($id:ty => $field:ident: $data:ty,)*) => {$(
        impl Index<$id> for Function {
            type Output = $data;
            fn index(&self, id: $id) -> &$data {
                &self.$field[id]
            }
        }
        impl IndexMut<$id> for Function {
            fn index_mut(&mut self, id: $id) -> &mut $data {
                &mut self.$field[id]
            }
        }
    )*};
}

arenas! {
    Value => values: ValueData,
    Op => ops: OpData,
    Block => blocks: BlockData,
    Region => regions: RegionData,
}

impl From<Block> for Target {
    fn from(block: Block) -> Target {
        Target { block, arguments: Values::new() }
    }
}

impl OpData {
    /// The operands, then the arguments of the targets.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands
            .iter()
            .chain(self.targets.iter().flat_map(|target| &target.arguments))
            .copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands
            .iter_mut()
            .chain(self.targets.iter_mut().flat_map(|target| &mut target.arguments))
    }
}

impl Default for Function {
    fn default() -> Function {
        Function::new(Attributes::default(), &[])
    }
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(attributes: Attributes, parameters: &[Type]) -> Function {
        let mut regions = PrimaryMap::new();
        let body = regions.push(RegionData::default());
        let mut function = Function {
            attributes,
            location: Location::default(),
            body,
            values: PrimaryMap::new(),
            ops: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            regions,
            interned: FxHashMap::default(),
        };
        function.add_block(body, parameters);
        function
    }

    pub fn add_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    pub fn add_block(&mut self, region: Region, parameters: &[Type]) -> Block {
        let block =
            self.blocks.push(BlockData { region, parameters: Values::new(), ops: Vec::new() });
        self.regions[region].blocks.push(block);
        for &ty in parameters {
            self.add_parameter(block, ty);
        }
        block
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, definition: Definition::Parameter(block) });
        self.blocks[block].parameters.push(value);
        value
    }

    /// Makes an op that is in no block yet.
    pub fn add_op(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        results: &[Type],
        location: Location,
    ) -> Op {
        let definition = Definition::Result(self.ops.next_key());
        let results = results
            .iter()
            .map(|&ty| self.values.push(ValueData { ty, definition: definition.clone() }));
        let results = results.collect();
        let (regions, targets) = (Vec::new(), Vec::new());
        self.ops.push(OpData {
            kind,
            operands: operands.into(),
            results,
            regions,
            targets,
            location,
        })
    }

    pub fn constant(&mut self, ty: Type, bits: i128) -> Value {
        self.intern(ty, Definition::Constant(ty.wrap(bits)))
    }

    pub fn symbol(&mut self, symbol: Symbol) -> Value {
        self.intern(Type::Ptr, Definition::Symbol(symbol))
    }

    /// Gives new names to the symbols that it uses.
    pub fn rename(&mut self, names: &FxHashMap<Symbol, Symbol>) {
        for ((ty, mut definition), value) in std::mem::take(&mut self.interned) {
            if let Definition::Symbol(symbol) = &mut definition
                && let Some(name) = names.get(symbol)
            {
                *symbol = name.clone();
                self.values[value].definition = definition.clone();
            }
            self.interned.insert((ty, definition), value);
        }
    }

    /// The symbols that it uses, with the op of each use.
    pub fn symbols(&self) -> Vec<(&Symbol, Op)> {
        let of_op = |op: Op| self[op].uses().filter_map(move |it| Some((self.as_symbol(it)?, op)));
        self.walk(self.body).into_iter().flat_map(of_op).collect()
    }

    fn intern(&mut self, ty: Type, definition: Definition) -> Value {
        let values = &mut self.values;
        *self
            .interned
            .entry((ty, definition.clone()))
            .or_insert_with(|| values.push(ValueData { ty, definition }))
    }

    pub fn entry(&self, region: Region) -> Block {
        self[region].blocks[0]
    }

    pub fn parameters(&self, region: Region) -> &Values {
        &self[self.entry(region)].parameters
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self[value].ty).collect()
    }

    pub fn as_constant(&self, value: Value) -> Option<i128> {
        match self[value].definition {
            Definition::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_symbol(&self, value: Value) -> Option<&Symbol> {
        match &self[value].definition {
            Definition::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// It is a constant or a symbol, and so is available everywhere.
    pub fn is_floating(&self, value: Value) -> bool {
        matches!(self[value].definition, Definition::Constant(_) | Definition::Symbol(_))
    }

    pub fn producer(&self, value: Value) -> Option<&OpData> {
        match self[value].definition {
            Definition::Result(op) => Some(&self[op]),
            _ => None,
        }
    }

    /// The symbol that an op calls, if it is a direct call.
    pub fn callee(&self, op: &OpData) -> Option<&Symbol> {
        let OpKind::Low(Low::Call(_)) = op.kind else { return None };
        self.as_symbol(op.operands[0])
    }

    /// The value is the start of a stack slot.
    pub fn is_alloca(&self, value: Value) -> bool {
        self.producer(value).is_some_and(|op| matches!(op.kind, OpKind::Low(Low::Alloca(_))))
    }

    /// The ops of a region at every depth, each before those of its own regions.
    pub fn walk(&self, region: Region) -> Vec<Op> {
        fn collect(function: &Function, region: Region, ops: &mut Vec<Op>) {
            for &op in function[region].blocks.iter().flat_map(|&block| &function[block].ops) {
                ops.push(op);
                for &inner in &function[op].regions {
                    collect(function, inner, ops);
                }
            }
        }
        let mut ops = Vec::new();
        collect(self, region, &mut ops);
        ops
    }

    /// The stack slots that are set once and never read, and those stores. A debugger is shown the
    /// addresses of arguments in such slots.
    pub fn idle_ops(&self) -> FxHashSet<Op> {
        let mut only_use: FxHashMap<Value, Option<Op>> = FxHashMap::default();
        for op in self.walk(self.body) {
            for slot in self[op].uses().filter(|&value| self.is_alloca(value)) {
                only_use.entry(slot).and_modify(|only| *only = None).or_insert(Some(op));
            }
        }
        let pair = |(slot, only): (Value, Option<Op>)| match (
            &self[slot].definition,
            self[only?].view(),
        ) {
            (&Definition::Result(alloca), OpView::Store { address, access, .. })
                if address == slot && !access.volatile =>
            {
                Some([alloca, only?])
            }
            _ => None,
        };
        only_use.into_iter().filter_map(pair).flatten().collect()
    }

    /// How many ops it has. Debug information does not change that, and so no choice made by it.
    pub fn size(&self) -> usize {
        self.walk(self.body).len() - self.idle_ops().len()
    }

    /// An op, and then those of its regions at every depth.
    pub fn with_inner(&self, op: Op) -> Vec<Op> {
        let inner = self[op].regions.iter().flat_map(|&region| self.walk(region));
        std::iter::once(op).chain(inner).collect()
    }

    /// Changes what these ops use.
    pub fn substitute(&mut self, ops: &[Op], values: &FxHashMap<Value, Value>) {
        for &op in ops {
            for value in self[op].uses_mut() {
                *value = values.get(value).copied().unwrap_or(*value);
            }
        }
    }

    /// The blocks of a region at every depth.
    pub fn blocks_within(&self, region: Region) -> Vec<Block> {
        let inner = self.walk(region).into_iter().flat_map(|op| &self[op].regions).copied();
        std::iter::once(region)
            .chain(inner)
            .flat_map(|region| &self[region].blocks)
            .copied()
            .collect()
    }

    /// The values that a region defines, at every depth.
    pub fn defined_in(&self, region: Region) -> FxHashSet<Value> {
        let mut defined = FxHashSet::default();
        for block in self.blocks_within(region) {
            defined.extend(&self[block].parameters);
            defined.extend(self[block].ops.iter().flat_map(|&op| &self[op].results));
        }
        defined
    }

    /// The values from outside that a region uses, in order of first use, floating ones aside.
    pub fn captures(&self, region: Region) -> IndexSet<Value> {
        let defined = self.defined_in(region);
        let uses = self.walk(region).into_iter().flat_map(|op| self[op].uses());
        uses.filter(|value| !defined.contains(value) && !self.is_floating(*value)).collect()
    }

    /// Something in the region branches out of it, or returns.
    pub fn has_side_exit(&self, region: Region) -> bool {
        let inside: FxHashSet<Block> = self.blocks_within(region).into_iter().collect();
        self.walk(region).into_iter().any(|op| {
            self[op].kind == Low::Return.into()
                || self[op].targets.iter().any(|target| !inside.contains(&target.block))
        })
    }
}
