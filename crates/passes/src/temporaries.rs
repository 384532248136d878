//! Small temporaries of constant size go on the stack, and the rest on the heap.

use crate::{Context, each_function};
use ferrotran_abi::Routine;
use ferrotran_ir::{
    Array, Build, Builder, Function, Location, Low, Module, OpKind, Rewrite, Type, Value, rewrite,
};

const MAX_STACK_BYTES: i128 = 32 * 1024;
const ALIGN: u64 = 16;

pub fn run(module: &mut Module, _: &mut Context) {
    each_function(module, |module, function| {
        rewrite(function, |b, op| match (&b.function[op].kind, &b.function[op].operands[..]) {
            (OpKind::Array(Array::Temporary), &[bytes]) => Rewrite::with(match b.known(bytes) {
                Some(size) if fits_on_stack(&b.function, bytes) => b.alloca(size as u64, ALIGN),
                _ => allocate(b, module, bytes),
            }),
            (OpKind::Array(Array::Release), &[address]) => {
                if !b
                    .function
                    .producer(address)
                    .is_some_and(|op| matches!(op.kind, OpKind::Low(Low::Alloca(_))))
                {
                    b.call("free", &[address]);
                }
                Rewrite::remove()
            }
            _ => Rewrite::Keep,
        });
    });
}

pub fn fits_on_stack(function: &Function, bytes: Value) -> bool {
    matches!(function.as_constant(bytes), Some(0..=MAX_STACK_BYTES))
}

fn allocate(b: &mut Builder, module: &mut Module, bytes: Value) -> Value {
    let bytes = b.at_least(bytes, 1);
    let address = b.call_for("malloc", &[bytes], Type::Ptr);
    let failed = b.is_zero(address);
    b.when(failed, |b| {
        let place = place(b, module, b.location);
        b.call(Routine::AllocationFailed.symbol(), &[place, bytes]);
        b.unreachable();
    });
    address
}

/// `file:line`, for the runtime's messages.
pub fn place(b: &mut Builder, module: &mut Module, location: Location) -> Value {
    let text = module.place(location);
    b.symbol(module.add_c_string(&text))
}
