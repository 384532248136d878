//! Reserves temporaries in scratch memory.
//!
//! Each block has a slice of the launch's scratch memory, and uses it as a stack. At a fork, what is
//! left of the slice is divided among the members. A routine is told what its thread has left. A
//! thread's `columns` are on a second stack, which is interleaved with those of its warp.

use super::block::linear;
use super::columns::{CELL_BYTES, Column};
use super::scratch::levels_of;
use super::uniform::ops_of_level;
use crate::lowering::offload::kernel::{Header, KernelHeader};
use crate::lowering::offload::records::aligned;
use crate::place;
use ferrotran_abi::Routine;
use ferrotran_abi::launch::{ALIGNMENT, WARP};
use ferrotran_ir::{
    Binary, Build, Builder, CallKind, Coordinate, Copier, ForkOp, Function, Low, Members, Memory,
    Module, Op, OpView, Predicate, Region, Rewrite, Run, Symbol, Type, Value, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// An automatic array of up to this size lies in local memory, where neighbours' elements are adjacent.
pub const SMALL_ARRAY_BYTES: u64 = 256;
const MAX_SMALL_ARRAYS: usize = 16;

const EXHAUSTED: &str = "Device code has too little memory for its private and automatic arrays; FERROTRAN_SCRATCH_MB raises the limit";

/// Which of a thread's two stacks some storage is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Plain,
    Columns,
}

impl Layout {
    pub const BOTH: [Layout; 2] = [Layout::Plain, Layout::Columns];
}

/// For each layout, the functions that have such temporaries, and their callers.
#[derive(Default)]
pub struct Users([FxHashSet<Symbol>; 2]);

impl Users {
    pub fn new(device: &Module, columns: &FxHashMap<Symbol, Vec<Column>>) -> Users {
        let mut users = Users::default();
        loop {
            let mut found = Users::default();
            for (symbol, function) in &device.functions {
                let demand =
                    Demand::new(function, columns.get(symbol).map_or(&[], Vec::as_slice), &users);
                for layout in
                    Layout::BOTH.into_iter().filter(|&it| demand.is_in(function, function.body, it))
                {
                    found.0[layout as usize].insert(symbol.clone());
                }
            }
            if found.0 == users.0 {
                return users;
            }
            users = found;
        }
    }

    pub fn has(&self, symbol: &Symbol, layout: Layout) -> bool {
        self.0[layout as usize].contains(symbol)
    }
}

/// Says which stacks the ops of one function use.
pub struct Demand<'a> {
    columns: FxHashSet<Value>,
    users: &'a Users,
}

impl<'a> Demand<'a> {
    pub fn new(function: &Function, columns: &[Column], users: &'a Users) -> Demand<'a> {
        let columns = columns.iter().map(|column| function[column.temporary].result()).collect();
        Demand { columns, users }
    }

    fn layout_of(&self, function: &Function, address: Value) -> Layout {
        if self.columns.contains(&function.storage(address)) {
            Layout::Columns
        } else {
            Layout::Plain
        }
    }

    fn is_of(&self, function: &Function, op: Op, layout: Layout) -> bool {
        let data = &function[op];
        data.kind == Memory::TEMPORARY.into() && self.layout_of(function, data.result()) == layout
            || function.callee(data).is_some_and(|callee| self.users.has(callee, layout))
    }

    fn is_in(&self, function: &Function, region: Region, layout: Layout) -> bool {
        function.walk(region).into_iter().any(|op| self.is_of(function, op, layout))
    }
}

/// The variables that hold the addresses of a stack.
#[derive(Clone, Copy)]
struct Stack {
    start: Value,
    top: Value,
    end: Value,
}

impl Stack {
    fn new(b: &mut Builder) -> Stack {
        let [start, top, end] = [(); 3].map(|()| b.alloca(8, 8));
        Stack { start, top, end }
    }

    fn begin(self, b: &mut Builder, start: Value, end: Value) {
        [(self.start, start), (self.top, start), (self.end, end)]
            .into_iter()
            .for_each(|(slot, address)| b.store(slot, address));
    }

    fn rest(self, b: &mut Builder) -> [Value; 2] {
        [self.top, self.end].map(|slot| b.load(slot, Type::Ptr))
    }
}

/// The stacks of one level, by their layout.
#[derive(Clone, Copy, Default)]
struct Owned {
    stacks: [Option<Stack>; 2],
    is_of_thread: bool,
}

#[derive(Default)]
pub struct Stacks {
    of_op: FxHashMap<Op, Owned>,
    of_region: FxHashMap<Region, Owned>,
}

impl Stacks {
    pub fn new(function: &mut Function, demand: &Demand) -> Stacks {
        let mut stacks = Stacks::default();
        let mut needs = Vec::new();
        for level in levels_of(function) {
            let [plain, columns] =
                Layout::BOTH.map(|layout| demand.is_in(function, level.region, layout));
            // A group has one stack, from which those of its threads are cut.
            let is_of_thread = level.members == Some(Members::Threads);
            let needed = if is_of_thread { [plain, columns] } else { [plain || columns, false] };
            needs.push((level.region, ops_of_level(function, level.region), needed, is_of_thread));
        }
        let mut b = Builder::new(std::mem::take(function));
        let entry = b.block;
        let (start, ()) = b.detached(|b| {
            for (region, ops, needed, is_of_thread) in needs {
                let owned =
                    Owned { stacks: needed.map(|it| it.then(|| Stack::new(b))), is_of_thread };
                stacks.of_op.extend(ops.into_iter().map(|op| (op, owned)));
                stacks.of_region.insert(region, owned);
            }
            for stack in stacks.of_region[&b.function.body].stacks.into_iter().flatten() {
                let [start, end] = if b.function.attributes.kernel {
                    slice_of_block(b)
                } else {
                    b.function.attributes.static_chain = false;
                    [(); 2].map(|()| b.function.add_parameter(entry, Type::Ptr))
                };
                stack.begin(b, start, end);
            }
        });
        b.function[entry].ops.splice(..0, start);
        *function = b.function;
        stacks
    }
}

fn slice_of_block(b: &mut Builder) -> [Value; 2] {
    let header = Header::of(&b.function);
    let block = linear(b, Coordinate::Block, Coordinate::Blocks, [true; 3]);
    let block = b.convert_unsigned(block, Type::I64);
    let start = b.index(header.scratch, block, header.scratch_bytes);
    [start, b.offset(start, header.scratch_bytes)]
}

/// Gives one member of a fork its part of what is left on the group's stack.
fn divide(b: &mut Builder, group: Stack, fork: ForkOp, own: [Option<Stack>; 2]) {
    let [mut top, end] = group.rest(b);
    let [number, count] = [fork.number, fork.count].map(|it| b.convert_unsigned(it, Type::I64));
    let parts = b.i64(own.iter().flatten().count() as i64);
    let (left, parts) = (distance(b, top, end), b.mul(count, parts));
    let share = b.binary(Binary::UnsignedDiv, left, parts);
    let share = b.binary_with(Binary::And, share, -(ALIGNMENT as i64));
    let [plain, columns] = own;
    if let Some(stack) = columns {
        // The threads of a fork are whole warps.
        let (lanes, cell) = (b.i64(WARP.into()), b.bytes(CELL_BYTES));
        let lane = b.binary_with(Binary::And, number, i64::from(WARP) - 1);
        let (first_lane, of_warp) = (b.sub(number, lane), b.mul(share, lanes));
        let rows = b.index(top, first_lane, share);
        let start = b.index(rows, lane, cell);
        let end = b.offset(start, of_warp);
        stack.begin(b, start, end);
        top = b.index(top, count, share);
    }
    if let Some(stack) = plain {
        let start = b.index(top, number, share);
        let end = b.offset(start, share);
        stack.begin(b, start, end);
    }
}

fn distance(b: &mut Builder, from: Value, to: Value) -> Value {
    let [from, to] = [from, to].map(|address| b.bitcast(address, Type::I64));
    b.binary(Binary::WrappingSub, to, from)
}

/// Small arrays may lie in a thread's frame only if no other thread is given their addresses.
pub fn lower(
    module: &mut Module,
    function: &mut Function,
    stacks: Stacks,
    demand: &Demand,
    may_use_frame: bool,
) {
    let mut small_arrays = if may_use_frame { 0 } else { MAX_SMALL_ARRAYS };
    // Once a temporary has been replaced, its release no longer shows what it was.
    let layout_of = |op: Op| match function[op].view() {
        OpView::Release { address } => Some((op, demand.layout_of(function, address))),
        _ => None,
    };
    let released: FxHashMap<Op, Layout> =
        function.walk(function.body).into_iter().filter_map(layout_of).collect();
    rewrite(function, |b, op| {
        let (data, owned) =
            (b.function[op].clone(), stacks.of_op.get(&op).copied().unwrap_or_default());
        let [plain, columns] = owned.stacks;
        if let Some(fork) = ForkOp::of(&b.function, op) {
            let own = stacks.of_region[&fork.body].stacks;
            if let Some(group) = plain.filter(|_| own.iter().any(Option::is_some)) {
                divide(b, group, fork, own);
            }
            return Rewrite::Replace(Copier::default().inline(b, fork.body, &[]));
        }
        match (data.view(), plain, columns) {
            (OpView::Temporary { bytes }, _, Some(stack))
                if demand.is_of(&b.function, op, Layout::Columns) =>
            {
                Rewrite::with(push(b, module, stack, bytes))
            }
            (OpView::Temporary { bytes }, Some(stack), _) => {
                if !owned.is_of_thread
                    || b.known(bytes).is_some()
                    || small_arrays == MAX_SMALL_ARRAYS
                {
                    return Rewrite::with(push(b, module, stack, bytes));
                }
                small_arrays += 1;
                let local = b.alloca(SMALL_ARRAY_BYTES, ALIGNMENT);
                let is_small =
                    b.compare_with(Predicate::LessOrEqual, bytes, SMALL_ARRAY_BYTES as i64);
                Rewrite::with(b.choose_one(is_small, |b, is_small| {
                    if is_small { local } else { push(b, module, stack, bytes) }
                }))
            }
            (OpView::Release { address }, ..) => {
                owned.stacks[released[&op] as usize].inspect(|&stack| pop(b, stack, address));
                Rewrite::remove()
            }
            (OpView::Call { .. }, ..) => {
                for (layout, stack) in Layout::BOTH.into_iter().zip(owned.stacks) {
                    if let Some(stack) = stack.filter(|_| demand.is_of(&b.function, op, layout)) {
                        let rest = stack.rest(b);
                        b.function[op].kind = Low::Call(CallKind::default()).into();
                        b.function[op].pass_also(rest);
                    }
                }
                Rewrite::Keep
            }
            _ => Rewrite::Keep,
        }
    });
}

fn push(b: &mut Builder, module: &mut Module, stack: Stack, bytes: Value) -> Value {
    let [top, end] = stack.rest(b);
    let bytes = b.at_least(bytes, 0);
    let (bytes, left) = (aligned(b, bytes), distance(b, top, end));
    let is_exhausted = b.compare(Predicate::UnsignedLess, left, bytes);
    b.when(is_exhausted, |b| {
        let text = module.add_constant("text", vec![Run::Bytes(EXHAUSTED.as_bytes().into())], 1);
        let arguments = [place(b, module), b.symbol(text), b.bytes(EXHAUSTED.len() as u64)];
        b.call(Routine::Fatal.symbol(), &arguments);
        b.unreachable();
    });
    let next = b.offset(top, bytes);
    b.store(stack.top, next);
    top
}

/// Frees the storage at an address and all that was reserved after it, if it is on this stack.
fn pop(b: &mut Builder, stack: Stack, address: Value) {
    let [start, top] = [stack.start, stack.top].map(|slot| b.load(slot, Type::Ptr));
    let (offset, used) = (distance(b, start, address), distance(b, start, top));
    let is_on_stack = b.compare(Predicate::UnsignedLess, offset, used);
    let kept = b.select(is_on_stack, offset, used);
    let top = b.offset(start, kept);
    b.store(stack.top, top);
}
