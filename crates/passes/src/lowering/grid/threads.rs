//! Gives the host's version of a grid kernel its loops: one over the blocks, and within that one over
//! the threads for each of its `steps`. The innermost loops run along x, and can be vectorised.

use super::outside::{self, Position, needs_block};
use super::steps::{Keeping, Steps, element_of, is_harmless};
use crate::device::inline::forget_classes;
use crate::device::{is_copies_symbol, promote};
use crate::lowering::flatten::{flatten, hoist_allocas};
use crate::lowering::offload::cpu_twins::is_twin_of_other_file;
use crate::{Context, each_function, place};
use ferrotran_abi::Routine;
use ferrotran_abi::cuda::{Block as BlockRecord, CudaRoutine, Threads};
use ferrotran_abi::launch::ALIGNMENT;
use ferrotran_ir::{
    Access, Atomic, Binary, Block, Build, Builder, Copier, Function, Gpu, Loop, Low, Module,
    OpKind, OpView, Ordering, Range, Rewrite, Slot, Space, Symbol, Target, Type, Value, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::offset_of;

/// Inlining stops here, short of a kernel that would take minutes to compile.
const MAX_INLINED_OPS: usize = 2_000_000;

pub fn run(module: &mut Module, _: &mut Context) {
    let is_concerned = |function: &Function| {
        let is_of_gpu = |op| needs_block(op) || matches!(op.kind, OpKind::Gpu(_));
        function.attributes.of_grid || function.ops.values().any(is_of_gpu)
    };
    let mut has_work = false;
    for function in module.functions.values_mut() {
        let is_of_grid = is_concerned(function);
        has_work |= is_of_grid;
        if is_of_grid || function.attributes.device {
            order_atomics(function);
        }
    }
    if !has_work {
        return;
    }
    let callees = Callees::new(module);
    let kernels = module.functions.iter().filter(|(_, function)| function.attributes.of_grid);
    for symbol in kernels.map(|(symbol, _)| symbol.clone()).collect::<Vec<_>>() {
        let thread = callees.taken_in(module, &symbol, &mut Vec::new());
        module.functions[&symbol] = with_loops(module, thread, &callees);
    }
    each_function(module, |module, function| {
        if is_concerned(function) {
            outside::lower(module, function);
        }
    });
}

/// A GPU does not read ahead of a branch, so kernels take the result of an atomic as leave to read
/// what another block wrote. A host with a weak memory order does read ahead, unless it is told.
fn order_atomics(function: &mut Function) {
    for op in function.ops.values_mut() {
        if let OpKind::Low(Low::Atomic(Atomic { ordering, .. }) | Low::CompareExchange(ordering)) =
            &mut op.kind
            && *ordering != Ordering::Sequential
        {
            *ordering = Ordering::AcquireRelease;
        }
    }
}

struct Callees {
    /// They, or their callees in this file, use what only a thread of a block has.
    in_block: FxHashSet<Symbol>,
    /// Those, and the ones that reach another file.
    may_ask: FxHashSet<Symbol>,
}

fn with_callers(module: &Module, holds: impl Fn(&Symbol, &Function) -> bool) -> FxHashSet<Symbol> {
    let own = module.functions.iter().filter(|(symbol, function)| holds(symbol, function));
    let mut found: FxHashSet<Symbol> = own.map(|(symbol, _)| symbol.clone()).collect();
    let mut callers: FxHashMap<&Symbol, Vec<&Symbol>> = FxHashMap::default();
    for (caller, function) in &module.functions {
        function
            .symbols()
            .into_iter()
            .for_each(|(used, _)| callers.entry(used).or_default().push(caller));
    }
    let mut pending = Vec::from_iter(found.iter().cloned());
    while let Some(callee) = pending.pop() {
        let more = callers.remove(&callee).unwrap_or_default().into_iter().cloned();
        pending.extend(more.filter(|caller| found.insert(caller.clone())));
    }
    found
}

impl Callees {
    fn new(module: &Module) -> Callees {
        let has_own = |function: &Function| {
            function.walk(function.body).into_iter().any(|op| needs_block(&function[op]))
        };
        Callees {
            in_block: with_callers(module, |_, function| has_own(function)),
            may_ask: with_callers(module, |symbol, function| {
                has_own(function) || is_twin_of_other_file(symbol, function)
            }),
        }
    }

    /// A copy of a function, with those callees in it that need its block.
    fn taken_in(&self, module: &Module, symbol: &Symbol, callers: &mut Vec<Symbol>) -> Function {
        let mut function = module.functions[symbol].clone();
        callers.push(symbol.clone());
        rewrite(&mut function, |b, op| {
            let call = b.function[op].clone();
            let is_wanted = |callee: &&Symbol| {
                let own = &module.functions[*callee];
                let fits =
                    own.types(own.parameters(own.body)) == b.function.types(call.arguments());
                fits && !callers.contains(callee) && b.function.ops.len() < MAX_INLINED_OPS
            };
            let callee = b.function.callee(&call).filter(|callee| self.in_block.contains(*callee));
            let Some(callee) = callee.filter(is_wanted).cloned() else { return Rewrite::Keep };
            let mut callee = self.taken_in(module, &callee, callers);
            forget_classes(&mut callee);
            Rewrite::Replace(Copier::from_function(&callee).inline(
                b,
                callee.body,
                call.arguments(),
            ))
        });
        callers.pop();
        function
    }
}

/// Builds the kernel around the code of a thread.
struct Loops<'m> {
    module: &'m mut Module,
    steps: Steps,
    /// What the code of a thread takes after the kernel's parameters: these, then its position, and
    /// then its number.
    fixed: Vec<Value>,
    /// All but the thread's own coordinates.
    position: Position,
    threads: Value,
    publishes_position: bool,
}

fn with_loops(module: &mut Module, mut thread: Function, callees: &Callees) -> Function {
    hoist_allocas(&mut thread);
    promote::run(&mut thread);
    let publishes_position =
        thread.symbols().iter().any(|(used, _)| callees.may_ask.contains(*used));
    let attributes = ferrotran_ir::Attributes { of_grid: false, ..thread.attributes.clone() };
    let mut b =
        Builder::new(Function::new(attributes, &thread.types(thread.parameters(thread.body))));
    b.function.location = thread.location;
    b.location = thread.location;
    let mut fixed = b.function.parameters(b.function.body).to_vec();
    let [_, first, end, record] = fixed[..] else { unreachable!("it is a `HostKernel`") };
    take_out_fixed_values(&mut b, &mut thread, &mut fixed);

    let [blocks, threads] = [offset_of!(BlockRecord, blocks), offset_of!(BlockRecord, threads)]
        .map(|start| [0, 4, 8].map(|axis| b.load_at(record, start as u64 + axis, Type::I32)));
    let dynamic_shared =
        b.load_at(record, offset_of!(BlockRecord, dynamic_shared) as u64, Type::Ptr);
    let extents = threads.map(|extent| b.convert_unsigned(extent, Type::I64));
    let count = b.product(&extents);
    let raised = b.plus(count, ALIGNMENT as i64 - 1);
    let capacity = b.binary_with(Binary::And, raised, -(ALIGNMENT as i64));

    let entry = thread.entry(thread.body);
    let [state, storage, room] =
        [Type::Ptr, Type::Ptr, Type::I64].map(|ty| thread.add_parameter(entry, ty));
    take_position(&mut thread);
    let number = thread.add_parameter(entry, Type::I64);
    let steps = Steps::new(thread, Keeping { threads: state, storage, capacity: room, number });

    let state = if steps.later.is_empty() {
        b.null()
    } else {
        b.alloca(size_of::<Threads>() as u64, ALIGNMENT)
    };
    let storage = reserve(&mut b, module, capacity, steps.bytes_per_thread);
    fixed.extend([state, storage, capacity]);
    let position = Position { coordinates: [threads, blocks, threads, blocks], dynamic_shared };
    let mut loops = Loops { module, steps, fixed, position, threads: state, publishes_position };
    let own_blocks = Range { start: first, step: b.i64(1), count: b.sub(end, first) };
    b.nest(Loop::default(), &[own_blocks], &[], |b, number, _| {
        let mut rest = number[0];
        loops.position.coordinates[1] = blocks.map(|extent| {
            let extent = b.convert_unsigned(extent, Type::I64);
            let along = b.binary(Binary::UnsignedRem, rest, extent);
            rest = b.binary(Binary::UnsignedDiv, rest, extent);
            b.convert(along, Type::I32)
        });
        loops.run_block(b, count);
        Vec::new()
    });
    if loops.steps.bytes_per_thread > 0 {
        b.call(crate::lowering::memory::FREE, &[storage]);
    }
    b.ret(&[]);
    flatten(&mut b.function);
    b.function
}

fn reserve(b: &mut Builder, module: &mut Module, capacity: Value, bytes_per_thread: u64) -> Value {
    if bytes_per_thread == 0 {
        return b.null();
    }
    let bytes = b.times(capacity, bytes_per_thread as i64);
    let storage = b.call_for(crate::lowering::memory::MALLOC, &[bytes], Type::Ptr);
    let has_failed = b.is_zero(storage);
    b.when(has_failed, |b| {
        let arguments = [place(b, module), bytes, b.null()];
        b.call(Routine::AllocationFailed.symbol(), &arguments);
    });
    storage
}

/// Has `b` compute what is the same for all threads: the arguments, the addresses of global and of
/// shared variables, and what follows from those. Each becomes a parameter of the thread's code.
fn take_out_fixed_values(b: &mut Builder, thread: &mut Function, fixed: &mut Vec<Value>) {
    let entry = thread.entry(thread.body);
    let parameters = thread[entry].parameters.clone();
    let mut copier = Copier::from_function(thread);
    copier.values.extend(parameters.iter().copied().zip(fixed.iter().copied()));
    let mut taken = Vec::new();
    for &op in &thread[entry].ops {
        let data = &thread[op];
        let is_fixed =
            |value: Value| copier.values.contains_key(&value) || thread.is_floating(value);
        let is_unchanging = |root: Value| {
            root == parameters[0]
                || thread.as_symbol(root).is_some_and(|symbol| is_copies_symbol(symbol))
        };
        match data.view() {
            OpView::Alloca(slot) if slot.space == Space::Shared => {
                let storage =
                    b.value(Low::Alloca(Slot { space: Space::Stack, ..slot }), &[], Type::Ptr);
                copier.values.insert(data.result(), storage);
            }
            OpView::Load { address, .. }
                if is_fixed(address) && is_unchanging(thread.root(address)) =>
            {
                copier.op(b, op)
            }
            _ if is_harmless(thread, data) && data.operands().all(is_fixed) => copier.op(b, op),
            _ => continue,
        }
        taken.push((op, copier.values[&data.result()]));
    }
    let mut replaced = FxHashMap::default();
    for &(op, value) in &taken {
        let result = thread[op].result();
        replaced.insert(result, thread.add_parameter(entry, thread[result].ty));
        fixed.push(value);
    }
    let taken: FxHashSet<_> = taken.into_iter().map(|(op, _)| op).collect();
    thread[entry].ops.retain(|op| !taken.contains(op));
    thread.substitute(&thread.walk(thread.body), &replaced);
}

/// Makes parameters of the coordinates, and then of the address of the dynamic shared memory.
fn take_position(thread: &mut Function) {
    let entry = thread.entry(thread.body);
    let coordinates = [(); 4].map(|()| [(); 3].map(|()| thread.add_parameter(entry, Type::I32)));
    let dynamic_shared = thread.add_parameter(entry, Type::Ptr);
    rewrite(thread, |b, op| match b.function[op].view() {
        OpView::Coordinate { coordinate, axis } => {
            Rewrite::with(coordinates[coordinate as usize][b.known(axis).unwrap_or(0) as usize])
        }
        _ if b.function[op].kind == Gpu::DynamicShared.into() => Rewrite::with(dynamic_shared),
        _ => Rewrite::Keep,
    });
}

impl Loops<'_> {
    fn run_block(&mut self, b: &mut Builder, count: Value) {
        self.run_step(b, None);
        let later = self.steps.later.clone();
        if later.is_empty() {
            return;
        }
        let [choice, done] = [(); 2].map(|()| b.new_block(&[]));
        let starts: Vec<Block> = later.iter().map(|_| b.new_block(&[])).collect();
        b.jump(choice, &[]);
        b.switch_to(choice);
        let arguments = [self.threads, b.convert(count, Type::I32)];
        let chosen = b.call_for(CudaRoutine::NextStep.symbol(), &arguments, Type::I32);
        let cases = later.iter().map(|&(step, _)| step.into()).collect();
        let targets = starts.iter().chain([&done]).map(|&block| Target::from(block));
        b.terminate(Low::Switch(cases), &[chosen], targets.collect());
        for (step, start) in later.into_iter().zip(starts) {
            b.switch_to(start);
            self.run_step(b, Some(step));
            b.jump(choice, &[]);
        }
        b.switch_to(done);
    }

    /// All threads take the first step, and those that have been chosen take a later one.
    fn run_step(&mut self, b: &mut Builder, step: Option<(i32, Block)>) {
        let extents =
            self.position.coordinates[2].map(|extent| b.convert_unsigned(extent, Type::I64));
        let ranges =
            [2, 1, 0].map(|axis| Range { start: b.i32(0), step: b.i32(1), count: extents[axis] });
        let access = Access { class: self.steps.class, ..Access::default() };
        b.nest(Loop::default(), &ranges, &[], |b, indices, _| {
            let mut position = self.position;
            position.coordinates[0] = [indices[2], indices[1], indices[0]];
            let mut number = b.i64(0);
            for (&index, range) in indices.iter().zip(&ranges) {
                let before = b.mul(number, range.count);
                let index = b.convert(index, Type::I64);
                number = b.add(before, index);
            }
            let is_chosen = match step {
                Some((step, _)) => {
                    let address = element_of(b, self.threads, offset_of!(Threads, running), number);
                    let running = b.value(Low::Load(access), &[address], Type::I32);
                    b.compare_with(ferrotran_ir::Predicate::Equal, running, step.into())
                }
                None => b.bool(true),
            };
            b.when(is_chosen, |b| {
                let next = self.run_thread(b, step.map(|(_, block)| block), position, number);
                if !self.steps.later.is_empty() {
                    let address = element_of(b, self.threads, offset_of!(Threads, waiting), number);
                    b.op(Low::Store(access), &[address, next], &[]);
                }
            });
            Vec::new()
        });
    }

    /// Gives the thread's next step.
    fn run_thread(
        &mut self,
        b: &mut Builder,
        start: Option<Block>,
        position: Position,
        number: Value,
    ) -> Value {
        if self.publishes_position {
            outside::publish(b, self.module, position);
        }
        let mut arguments = self.fixed.clone();
        arguments.extend(position.coordinates.into_iter().flatten());
        arguments.extend([position.dynamic_shared, number]);
        let thread = self.steps.taking(start);
        Copier::from_function(thread).inline(b, thread.body, &arguments)[0]
    }
}
