//! Room for the private and automatic arrays that registers, local and shared memory do not take:
//! which arrays those are, and how much room a kernel needs for them.

use super::calls::Summary;
use super::columns::{self, CELL_BYTES, Column, Contraction};
use super::stacks::{self, Demand, Layout, SMALL_ARRAY_BYTES, Stacks, Users};
use super::uniform::{move_to_scratch, ops_of_level};
use crate::analysis::touches::touches;
use crate::lowering::offload::callees::Callees;
use ferrotran_abi::launch::{ALIGNMENT, Executor, Geometry};
use ferrotran_ir::{
    Allocation, Build, ForkOp, Function, Low, Members, Memory, Module, Op, OpKind, OpView,
    PrivateOp, Region, Rewrite, Role, Space, Symbol, Type, Value, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The driver reserves a kernel's frame for every thread that the GPU can hold, so frames stay small.
const MAX_LOCAL_ARRAY_BYTES: u64 = 4 << 10;
const MAX_FRAME_BYTES: u64 = 16 << 10;

/// Makes allocas of the temporaries of constant size, and temporaries of the heap's scoped blocks.
pub fn classify_temporaries(function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        match data.view() {
            OpView::Free { address, allocation: Allocation::SCOPED, .. } => {
                b.op(Memory::RELEASE, &[address], &[]);
                Rewrite::remove()
            }
            OpView::Allocate { bytes, allocation: Allocation::SCOPED, .. }
            | OpView::Temporary { bytes } => Rewrite::with(match b.known(bytes) {
                Some(size) => b.alloca(size.clamp(0, i64::MAX.into()) as u64, ALIGNMENT),
                None => b.value(Memory::TEMPORARY, &[bytes], Type::Ptr),
            }),
            OpView::Release { address } if b.function.is_alloca(address) => Rewrite::remove(),
            _ => Rewrite::Keep,
        }
    });
}

fn alloca_size(function: &Function, op: Op) -> Option<u64> {
    match function[op].kind {
        OpKind::Low(Low::Alloca(slot)) if slot.space == Space::Stack => Some(slot.size),
        _ => None,
    }
}

/// It reserves storage that may be too large for a thread's frame.
pub fn needs_scratch(function: &Function, op: Op) -> bool {
    let is_large = |bytes: Value| {
        function.as_constant(bytes).is_none_or(|size| size > MAX_LOCAL_ARRAY_BYTES.into())
    };
    match PrivateOp::of(function, op) {
        Some(private) => !private.is_scalar && is_large(private.bytes),
        None => {
            function[op].kind == Memory::TEMPORARY.into()
                || alloca_size(function, op).is_some_and(|size| size > MAX_LOCAL_ARRAY_BYTES)
        }
    }
}

/// The kernel, before it is divided, needs scratch memory that the host cannot count: the host
/// counts only the storage in the kernel's text whose size it passes as an argument.
pub fn has_unknown_need(kernel: &Function, summary: &Summary) -> bool {
    let is_known =
        |bytes: Value| kernel.is_floating(bytes) || kernel.parameters(kernel.body).contains(&bytes);
    kernel.walk(kernel.body).into_iter().any(|op| match PrivateOp::of(kernel, op) {
        Some(private) => !is_known(private.bytes),
        None if let OpView::Temporary { bytes } = kernel[op].view() => !is_known(bytes),
        None => {
            let is_unbounded = summary.recurses.holds_for_callee(kernel, op)
                && summary.needs_scratch.holds_for_callee(kernel, op);
            is_unbounded || summary.has_automatic_storage.holds_for_callee(kernel, op)
        }
    })
}

/// A region that has a stack of its own.
#[derive(Clone, Copy)]
pub struct Level {
    pub region: Region,
    /// Missing for the body of a kernel.
    pub members: Option<Members>,
}

pub fn levels_of(function: &Function) -> Vec<Level> {
    let own = Level {
        region: function.body,
        members: (!function.attributes.kernel).then_some(Members::Threads),
    };
    let forks = function.walk(function.body).into_iter().filter_map(|op| ForkOp::of(function, op));
    std::iter::once(own)
        .chain(forks.map(|fork| Level { region: fork.body, members: Some(fork.members) }))
        .collect()
}

/// `must_be_visible` says that other threads may be given the addresses of a thread's variables.
fn move_large_allocas(function: &mut Function, must_be_visible: bool, may_move: bool) {
    let mut escaped = FxHashSet::default();
    for op in function.walk(function.body).into_iter().filter(|_| must_be_visible) {
        let is_access = matches!(function[op].kind, OpKind::Low(Low::Load(_) | Low::Store(_)));
        let passed = touches(function, op)
            .into_iter()
            .filter(|touch| !is_access || touch.role != Role::Address);
        escaped.extend(passed.map(|touch| touch.storage));
    }
    // Outside the forks each thread updates its own copy of a variable, so those must stay apart.
    for level in levels_of(function).into_iter().filter(|it| it.members != Some(Members::Threads)) {
        for op in ops_of_level(function, level.region) {
            function[op].results.iter().for_each(|result| _ = escaped.remove(result));
        }
    }
    let mut allocas: Vec<(u64, Op)> = function
        .walk(function.body)
        .into_iter()
        .filter_map(|op| Some((alloca_size(function, op)?, op)))
        .collect();
    allocas.sort_unstable();
    let (mut frame, mut moved) = (0, FxHashSet::default());
    for (size, op) in allocas {
        frame += size;
        let is_too_large = size > MAX_LOCAL_ARRAY_BYTES
            || may_move && frame > MAX_FRAME_BYTES && size > SMALL_ARRAY_BYTES;
        if is_too_large || escaped.contains(&function[op].result()) {
            moved.insert(op);
        }
    }
    for level in levels_of(function).into_iter().filter(|_| !moved.is_empty()) {
        let mut own = ops_of_level(function, level.region);
        own.retain(|op| moved.contains(op));
        move_to_scratch(function, level.region, &own);
    }
}

/// The scratch memory of constant size that a function and its callees take for a block, a warp
/// and a thread. `None` if they take none at all.
fn constant_need(
    device: &Module,
    symbol: &Symbol,
    known: &mut FxHashMap<Symbol, Option<[u64; 3]>>,
) -> Option<[u64; 3]> {
    if let Some(&need) = known.get(symbol) {
        return need;
    }
    let function = device.functions.get(symbol)?;
    // A recursive call finds this. The stack of such a kernel is of unknown size in any case.
    let has_own = function
        .walk(function.body)
        .into_iter()
        .any(|op| function[op].kind == Memory::TEMPORARY.into());
    known.insert(symbol.clone(), has_own.then_some([0; 3]));
    let mut need: Option<[u64; 3]> = None;
    for level in levels_of(function) {
        let (mut own, mut of_callees) = (None, None);
        for op in ops_of_level(function, level.region) {
            if let OpView::Temporary { bytes } = function[op].view() {
                let size = function.as_constant(bytes).unwrap_or(0) as u64;
                *own.get_or_insert(0) += size.next_multiple_of(ALIGNMENT);
            } else if let Some(callee) = function.callee(&function[op]) {
                of_callees = of_callees
                    .max(constant_need(device, callee, known).map(|[.., of_thread]| of_thread));
            }
        }
        if own.is_some() || of_callees.is_some() {
            let position = match level.members {
                None => 0,
                Some(Members::Warps) => 1,
                Some(Members::Threads) => 2,
            };
            let most = &mut need.get_or_insert([0; 3])[position];
            *most = (*most).max(own.unwrap_or(0) + of_callees.unwrap_or(0));
        }
    }
    known.insert(symbol.clone(), need);
    need
}

pub fn run(device: &mut Module, summary: &Summary, kernels: &mut [(Symbol, Geometry)]) {
    let must_be_visible =
        device.functions.values().any(|function| summary.broadcasts.holds_for(function))
            || device.functions.keys().any(|symbol| summary.broadcasts.holds_for_symbol(symbol));
    for (symbol, function) in &mut device.functions {
        // A grid that has a thread for each point has no scratch memory.
        let is_unbounded = kernels
            .iter()
            .any(|(kernel, it)| kernel == symbol && it.executor == Executor::GridPoint);
        let may_move = !is_unbounded
            && (function.attributes.kernel || summary.needs_scratch.holds_for_symbol(symbol));
        move_large_allocas(
            function,
            must_be_visible && summary.broadcasts.holds_for_symbol(symbol),
            may_move,
        );
    }
    let columns = choose_columns(device);
    let mut needs = FxHashMap::default();
    for symbol in device.functions.keys() {
        constant_need(device, symbol, &mut needs);
    }
    let users = Users::new(device, &columns);
    let has_half_cells = columns.values().flatten().any(|column| column.element_bytes < CELL_BYTES);
    for (symbol, geometry) in kernels {
        let [has_plain, has_columns] = Layout::BOTH.map(|layout| users.has(symbol, layout));
        geometry.uses_scratch = has_plain || has_columns;
        geometry.has_open_scratch &= geometry.uses_scratch;
        geometry.scratch_bytes = needs[symbol].unwrap_or_default();
        geometry.scratch_doublings =
            u8::from(has_columns && has_plain) + u8::from(has_columns && has_half_cells);
    }
    crate::each_function_by_name(device, |module, symbol, function| {
        let own = columns.get(symbol).map_or(&[][..], Vec::as_slice);
        columns::stretch(function, own);
        let demand = Demand::new(function, own, &users);
        let stacks = Stacks::new(function, &demand);
        let may_use_frame = !(must_be_visible && summary.broadcasts.holds_for_symbol(symbol));
        stacks::lower(module, function, stacks, &demand, may_use_frame);
    });
}

/// The temporaries that only ever belong to one thread among the others of its warp, and that can
/// be columns.
fn choose_columns(device: &mut Module) -> FxHashMap<Symbol, Vec<Column>> {
    let ops_where = |function: &Function, is_of_thread: bool| -> Vec<Op> {
        let mut levels = levels_of(function);
        levels.retain(|level| (level.members == Some(Members::Threads)) == is_of_thread);
        levels.into_iter().flat_map(|level| ops_of_level(function, level.region)).collect()
    };
    let callees_among = |function: &Function, ops: Vec<Op>| -> Vec<Symbol> {
        ops.into_iter().filter_map(|op| function.callee(&function[op]).cloned()).collect()
    };
    let mut pending: Vec<Symbol> =
        device.functions.values().flat_map(|it| callees_among(it, ops_where(it, false))).collect();
    let mut called_by_groups = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        if let Some(callee) = device.functions.get(&symbol)
            && called_by_groups.insert(symbol)
        {
            pending.extend(callees_among(callee, callee.walk(callee.body)));
        }
    }

    let (mut chosen, mut contractions) = (FxHashMap::default(), Vec::new());
    let callees = Callees::new(device);
    for (symbol, function) in
        device.functions.iter().filter(|(it, _)| !called_by_groups.contains(*it))
    {
        let mut temporaries = ops_where(function, true);
        temporaries.retain(|&op| function[op].kind == Memory::TEMPORARY.into());
        let columns = columns::find(function, &temporaries);
        contractions.push((symbol.clone(), Contraction::plan(function, &columns, &callees)));
        chosen.insert(symbol.clone(), columns);
    }
    for (symbol, contraction) in contractions {
        contraction.apply(&mut device.functions[&symbol]);
    }
    chosen
}
