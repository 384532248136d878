//! Cuts the code of a thread at its barriers, shuffles and votes.
//!
//! A *step* is the code from one such meeting to the next ones. The function returns the number of
//! the step that its thread must take next. What a later step needs is kept in arrays with an element
//! for each thread, unless it can be computed again from the parameters.

use ferrotran_abi::cuda::{Meeting, Threads};
use ferrotran_abi::launch::ALIGNMENT;
use ferrotran_ir::{
    Access, Binary, Block, Build, Builder, Collective, Definition, Effect, Function, Gpu, Low, Op,
    OpData, OpKind, OpView, Target, Type, Value, reverse_postorder,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::offset_of;

/// The parameters by which a thread finds what is kept for it.
#[derive(Clone, Copy)]
pub struct Keeping {
    /// The ABI's `Threads`.
    pub threads: Value,
    /// Room for [`Steps::bytes_per_thread`] times `capacity`.
    pub storage: Value,
    /// An i64: the threads of a block, raised to a multiple of the alignment.
    pub capacity: Value,
    /// An i64: which thread this is.
    pub number: Value,
}

pub struct Steps {
    /// The last op of its entry block jumps to the start of a step.
    function: Function,
    start: Block,
    pub later: Vec<(i32, Block)>,
    pub bytes_per_thread: u64,
    /// The alias class of all that is kept.
    pub class: u32,
}

fn meeting_of(op: &OpData) -> Option<Meeting> {
    let OpKind::Gpu(gpu) = &op.kind else { return None };
    Some(match gpu {
        Gpu::Barrier | Gpu::Count => Meeting::Block,
        Gpu::Warp(Collective::Wait) => Meeting::Warp,
        Gpu::Warp(Collective::Shuffle) => Meeting::Shuffle,
        Gpu::Warp(Collective::ShuffleUp) => Meeting::ShuffleUp,
        Gpu::Warp(Collective::ShuffleDown) => Meeting::ShuffleDown,
        Gpu::Warp(Collective::ShuffleXor) => Meeting::ShuffleXor,
        Gpu::Warp(Collective::Ballot) => Meeting::Ballot,
        Gpu::Warp(Collective::Match) => Meeting::Match,
        Gpu::Warp(Collective::Active) => Meeting::Active,
        _ => return None,
    })
}

/// It gives an integer or an address, cheaply, and cannot fail.
pub fn is_harmless(function: &Function, op: &OpData) -> bool {
    use Binary::{Div, Rem, UnsignedDiv, UnsignedRem};
    let is_whole =
        |value: Value| function[value].ty == Type::Ptr || function[value].ty.is_integer();
    let may_trap = match op.view() {
        OpView::Binary { operation: Div | Rem | UnsignedDiv | UnsignedRem, right, .. } => {
            function.as_constant(right).is_none_or(|divisor| divisor <= 0)
        }
        _ => false,
    };
    matches!(op.kind, OpKind::Low(_))
        && op.kind.effect() == Effect::None
        && op.results.len() == 1
        && op.operands().chain([op.result()]).all(is_whole)
        && !may_trap
}

/// The address of a thread's element in one of the arrays of `Threads`.
pub fn element_of(b: &mut Builder, threads: Value, offset: usize, number: Value) -> Value {
    let array = b.offset_by(threads, offset as u64);
    let size = b.bytes(Type::I32.size());
    b.index(array, number, size)
}

impl Steps {
    /// The function is flat, and has no result.
    pub fn new(mut function: Function, keeping: Keeping) -> Steps {
        let class_of = |op: &OpData| match op.kind {
            OpKind::Low(Low::Load(access) | Low::Store(access)) => access.class,
            OpKind::Low(Low::Copy(transfer)) => transfer.class,
            _ => 0,
        };
        let class = function.ops.values().map(class_of).max().unwrap_or(0) + 1;
        let ops = function.walk(function.body);
        let has_meetings = ops.iter().any(|&op| meeting_of(&function[op]).is_some());
        function.attributes.results = vec![Type::I32];
        let finished = function.constant(Type::I32, Threads::FINISHED.into());
        for op in ops {
            if function[op].kind == Low::Return.into() {
                function[op].turn_into(Low::Return, &[finished]);
            }
        }
        let mut cutter = Cutter { b: Builder::new(function), keeping, class, bytes_per_thread: 0 };
        let start = cutter.empty_entry();
        let mut later = Vec::new();
        if has_meetings {
            cutter.move_to_entry();
            let meetings = cutter.end_blocks_at_meetings();
            cutter.keep_values(&meetings.iter().map(|cut| cut.after).collect());
            later = meetings.iter().map(|cut| cutter.leave_at(cut)).collect();
        }
        Steps {
            function: cutter.b.function,
            start,
            later,
            bytes_per_thread: cutter.bytes_per_thread,
            class,
        }
    }

    /// The function that takes the step which starts at a block, or else the first.
    pub fn taking(&mut self, block: Option<Block>) -> &Function {
        let entry = self.function.entry(self.function.body);
        let jump = *self.function[entry].ops.last().expect("a block has a terminator");
        self.function[jump].targets[0].block = block.unwrap_or(self.start);
        &self.function
    }
}

struct Cut {
    step: i32,
    /// It ends with a jump to `after`.
    before: Block,
    after: Block,
}

struct Cutter {
    b: Builder,
    keeping: Keeping,
    class: u32,
    bytes_per_thread: u64,
}

impl Cutter {
    fn entry(&self) -> Block {
        self.b.function.entry(self.b.function.body)
    }

    fn blocks(&self) -> Vec<Block> {
        reverse_postorder(&self.b.function, self.b.function.body)
    }

    /// Moves the entry block's ops to a block of their own, and gives that.
    fn empty_entry(&mut self) -> Block {
        let entry = self.entry();
        let start = self.b.new_block(&[]);
        self.b.function[start].ops = std::mem::take(&mut self.b.function[entry].ops);
        self.b.switch_to(entry);
        self.b.jump(start, &[]);
        start
    }

    /// Builds ops that every step runs first.
    fn at_entry(&mut self, build: impl FnOnce(&mut Builder) -> Value) -> Value {
        let (ops, value) = self.b.detached(build);
        self.add_to_entry(ops);
        value
    }

    fn add_to_entry(&mut self, ops: Vec<Op>) {
        let entry = self.entry();
        let own = &mut self.b.function[entry].ops;
        own.splice(own.len() - 1..own.len() - 1, ops);
    }

    /// The address of so many bytes that are this thread's own.
    fn new_slot(&mut self, size: u64) -> Value {
        let Keeping { storage, capacity, number, .. } = self.keeping;
        let offset = self.bytes_per_thread;
        self.bytes_per_thread += size;
        self.at_entry(|b| {
            let [offset, size] = [offset, size].map(|bytes| b.bytes(bytes));
            let array = b.index(storage, capacity, offset);
            b.index(array, number, size)
        })
    }

    /// Each step computes again what follows from the parameters, the addresses of variables included.
    fn move_to_entry(&mut self) {
        let entry = self.entry();
        let mut available: FxHashSet<Value> =
            self.b.function[entry].parameters.iter().copied().collect();
        let mut variables = FxHashMap::default();
        for block in self.blocks().into_iter().filter(|&block| block != entry) {
            for op in std::mem::take(&mut self.b.function[block].ops) {
                self.b.function.substitute(&[op], &variables);
                let function = &self.b.function;
                let data = &function[op];
                let is_available =
                    |value: Value| available.contains(&value) || function.is_floating(value);
                if let OpView::Alloca(slot) = data.view() {
                    let variable = data.result();
                    let address =
                        self.new_slot(slot.size.next_multiple_of(slot.align.clamp(1, ALIGNMENT)));
                    variables.insert(variable, address);
                    available.insert(address);
                } else if is_harmless(function, data) && data.operands().all(is_available) {
                    available.insert(data.result());
                    self.add_to_entry(vec![op]);
                } else {
                    self.b.function[block].ops.push(op);
                }
            }
        }
    }

    fn access(&self) -> Access {
        Access { class: self.class, ..Access::default() }
    }

    fn end_blocks_at_meetings(&mut self) -> Vec<Cut> {
        let mut cuts = Vec::new();
        for block in self.blocks() {
            self.b.switch_to(block);
            for op in std::mem::take(&mut self.b.function[block].ops) {
                let data = self.b.function[op].clone();
                let before = self.b.block;
                let Some(meeting) = meeting_of(&data) else {
                    self.b.function[before].ops.push(op);
                    continue;
                };
                self.b.location = data.location;
                self.bring_operands(&data);
                let after = self.b.new_block(&[]);
                self.b.jump(after, &[]);
                self.b.switch_to(after);
                if !data.results.is_empty() {
                    let Keeping { threads, number, .. } = self.keeping;
                    let address =
                        element_of(&mut self.b, threads, offset_of!(Threads, results), number);
                    let load = Low::Load(self.access());
                    self.b.function[op].turn_into(load, &[address]);
                    self.b.function[after].ops.push(op);
                }
                cuts.push(Cut { step: Threads::step(cuts.len(), meeting), before, after });
            }
        }
        cuts
    }

    fn bring_operands(&mut self, meeting: &OpData) {
        let operands = match meeting.view() {
            OpView::Warp { mask, word, lane, width, .. } => [mask, word, lane, width].map(Some),
            OpView::Count { vote } => {
                [None, Some(self.b.convert_unsigned(vote, Type::I32)), None, None]
            }
            _ => [None, Some(self.b.i32(0)), None, None],
        };
        let Keeping { threads, number, .. } = self.keeping;
        let array_bytes = offset_of!(Threads, running) - offset_of!(Threads, waiting);
        for (position, operand) in operands.into_iter().enumerate() {
            let Some(operand) = operand else { continue };
            let offset = offset_of!(Threads, operands) + position * array_bytes;
            let address = element_of(&mut self.b, threads, offset, number);
            self.b.op(Low::Store(self.access()), &[address, operand], &[]);
        }
    }

    /// The values that are defined before one of these blocks, and used after it.
    fn crossing_values(&self, after_meetings: &FxHashSet<Block>) -> Vec<Value> {
        let function = &self.b.function;
        let mut predecessors: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
        let mut block_of_op = FxHashMap::default();
        let mut users: IndexMap<Value, Vec<Block>> = IndexMap::new();
        for block in self.blocks() {
            for &op in &function[block].ops {
                block_of_op.insert(op, block);
                function[op].uses().for_each(|value| users.entry(value).or_default().push(block));
                for Target { block: next, .. } in &function[op].targets {
                    predecessors.entry(*next).or_default().push(block);
                }
            }
        }
        let crosses = |value: Value, mut pending: Vec<Block>| {
            let home = match function[value].definition {
                Definition::Result(op) => block_of_op[&op],
                Definition::Parameter(block) => block,
                _ => return false,
            };
            let mut seen = FxHashSet::from_iter([home]);
            while let Some(block) = pending.pop().filter(|_| home != self.entry()) {
                if !seen.insert(block) {
                    continue;
                } else if after_meetings.contains(&block) {
                    return true;
                }
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
            false
        };
        users
            .into_iter()
            .filter_map(|(value, blocks)| crosses(value, blocks).then_some(value))
            .collect()
    }

    /// Stores each such value where it is defined, and loads it in every other block that uses it.
    fn keep_values(&mut self, after_meetings: &FxHashSet<Block>) {
        let mut slots = FxHashMap::default();
        for value in self.crossing_values(after_meetings) {
            slots.insert(value, self.new_slot(stored_type(self.b.ty(value)).size()));
        }
        let entry = self.entry();
        for block in self.blocks().into_iter().filter(|&block| block != entry) {
            let ops = std::mem::take(&mut self.b.function[block].ops);
            let mut at_hand = FxHashMap::default();
            let parameters = self.b.switch_to(block);
            self.store_kept(&parameters, &slots, &mut at_hand);
            for op in ops {
                self.b.location = self.b.function[op].location;
                for value in self.b.function[op].uses().collect::<Vec<_>>() {
                    if let Some(&slot) = slots.get(&value).filter(|_| !at_hand.contains_key(&value))
                    {
                        at_hand.insert(value, self.load_kept(slot, self.b.ty(value)));
                    }
                }
                self.b.function.substitute(&[op], &at_hand);
                self.b.function[block].ops.push(op);
                let results = self.b.function[op].results.clone();
                self.store_kept(&results, &slots, &mut at_hand);
            }
        }
    }

    fn store_kept(
        &mut self,
        values: &[Value],
        slots: &FxHashMap<Value, Value>,
        at_hand: &mut FxHashMap<Value, Value>,
    ) {
        for &value in values {
            let Some(&slot) = slots.get(&value) else { continue };
            let is_truth = self.b.ty(value) == Type::I1;
            let stored = if is_truth {
                self.b.convert_unsigned(value, stored_type(Type::I1))
            } else {
                value
            };
            self.b.op(Low::Store(self.access()), &[slot, stored], &[]);
            at_hand.insert(value, value);
        }
    }

    fn load_kept(&mut self, slot: Value, ty: Type) -> Value {
        let stored = self.b.value(Low::Load(self.access()), &[slot], stored_type(ty));
        if ty == Type::I1 { self.b.is_nonzero(stored) } else { stored }
    }

    fn leave_at(&mut self, cut: &Cut) -> (i32, Block) {
        self.b.switch_to(cut.before);
        self.b.function[cut.before].ops.pop();
        let step = self.b.i32(cut.step);
        self.b.ret(&[step]);
        (cut.step, cut.after)
    }
}

fn stored_type(ty: Type) -> Type {
    if ty == Type::I1 { Type::I8 } else { ty }
}
