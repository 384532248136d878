//! Small temporaries go on the stack, and the rest on the heap.

use crate::{Context, each_function, place};
use ferrotran_abi::Routine;
use ferrotran_ir::{
    Allocation, Build, Builder, Function, Memory, Module, OpView, Predicate, Rewrite, Symbol, Type,
    Value, rewrite,
};
use rustc_hash::FxHashMap;

const MAX_STACK_BYTES: i128 = 32 * 1024;
const ALIGN: u64 = 16;

/// A function's room on the stack for temporaries of unknown size.
#[derive(Clone, Copy)]
struct Buffers {
    count: usize,
    capacity: u64,
}

impl Buffers {
    fn of(symbol: &Symbol, function: &Function, level: u8) -> Buffers {
        if level < 2 {
            Buffers { count: 0, capacity: 0 }
        } else if function.symbols().iter().any(|(used, _)| *used == symbol) {
            // It recurses, so each byte of its frame counts many times.
            Buffers { count: 2, capacity: 256 }
        } else {
            Buffers { count: 8, capacity: 1280 }
        }
    }
}

pub fn run(module: &mut Module, context: &mut Context) {
    // Whether devices share an automatic array must not depend on its size.
    let level = if context.options.manages_heap { 0 } else { context.level() };
    let allowed =
        module.functions.iter().map(|(symbol, function)| Buffers::of(symbol, function, level));
    let mut allowed = Vec::from_iter(allowed).into_iter();
    each_function(module, |module, function| {
        let Some(Buffers { count, capacity }) = allowed.next() else { return };
        // For each temporary that has a buffer, whether it fits there.
        let mut buffers = FxHashMap::default();
        rewrite(function, |b, op| match b.function[op].view() {
            OpView::Temporary { bytes } => {
                Rewrite::with(match b.known(bytes) {
                    Some(size) if fits_on_stack(&b.function, bytes) => b.alloca(size as u64, ALIGN),
                    None if buffers.len() < count => {
                        let buffer = b.alloca(capacity, ALIGN);
                        let fits = b.compare_with(Predicate::LessOrEqual, bytes, capacity as i64);
                        let address = b.choose_one(fits, |b, fits| {
                            if fits { buffer } else { allocate(b, module, bytes) }
                        });
                        buffers.insert(address, fits);
                        address
                    }
                    _ => allocate(b, module, bytes),
                })
            }
            OpView::Release { address } => {
                let on_stack = buffers.get(&address).copied();
                let on_stack = on_stack.unwrap_or_else(|| b.bool(b.function.is_alloca(address)));
                let on_heap = b.not(on_stack);
                b.when(on_heap, |b| _ = b.op(Memory::Free(Allocation::HEAP), &[address], &[]));
                Rewrite::remove()
            }
            _ => Rewrite::Keep,
        });
    });
}

fn fits_on_stack(function: &Function, bytes: Value) -> bool {
    matches!(function.as_constant(bytes), Some(0..=MAX_STACK_BYTES))
}

fn allocate(b: &mut Builder, module: &mut Module, bytes: Value) -> Value {
    let bytes = b.at_least(bytes, 1);
    let address = b.value(Memory::Allocate(Allocation::HEAP), &[bytes], Type::Ptr);
    let failed = b.is_zero(address);
    b.when(failed, |b| {
        let place = place(b, module);
        let name = b.null();
        b.call(Routine::AllocationFailed.symbol(), &[place, bytes, name]);
        b.unreachable();
    });
    address
}
