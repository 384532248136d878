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

/// How many temporaries of unknown size get a buffer on the stack, and its bytes.
const BUFFERS: (usize, u64) = (8, 1280);
const BUFFERS_IF_RECURSIVE: (usize, u64) = (2, 256);

pub fn run(module: &mut Module, context: &mut Context) {
    let recursive = |(name, function): (&Symbol, &Function)| {
        context.level() >= 2 && function.symbols().iter().any(|(used, _)| *used == name)
    };
    let mut recursive = module.functions.iter().map(recursive).collect::<Vec<bool>>().into_iter();
    each_function(module, |module, function| {
        let (mut room, capacity) =
            if recursive.next() == Some(true) { BUFFERS_IF_RECURSIVE } else { BUFFERS };
        if context.level() < 2 {
            room = 0;
        }
        let mut buffers = FxHashMap::default();
        rewrite(function, |b, op| match b.function[op].view() {
            OpView::Temporary { bytes } => {
                Rewrite::with(match b.known(bytes) {
                    Some(size) if fits_on_stack(&b.function, bytes) => b.alloca(size as u64, ALIGN),
                    None if buffers.len() < room => {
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
        let (place, name) = (place(b, module), b.null());
        b.call(Routine::AllocationFailed.symbol(), &[place, bytes, name]);
        b.unreachable();
    });
    address
}
