//! Starts the host's parallel regions through the runtime, so that each thread can report an
//! overflow of its stack.

use crate::flatten::hoist_allocas;
use ferrotran_abi::Routine;
use ferrotran_ir::{Build, Module, Rewrite, rewrite};

const START: &str = "GOMP_parallel";

pub fn watch(module: &mut Module) {
    for function in module.functions.values_mut() {
        let is_start = |symbol: &ferrotran_ir::Symbol| **symbol == *START;
        if !function.values.keys().any(|value| function.as_symbol(value).is_some_and(is_start)) {
            continue;
        }
        rewrite(function, |b, op| {
            let data = &b.function[op];
            if b.function.callee(data).is_some_and(is_start)
                && let [_, code, shared, ..] = data.operands[..]
            {
                let (runner, work) = (b.symbol(Routine::RunWatched.symbol()), b.alloca(16, 8));
                b.store(work, code);
                b.store_at(work, 8, shared);
                b.function[op].operands[1..3].copy_from_slice(&[runner, work]);
            }
            Rewrite::Keep
        });
        hoist_allocas(function);
    }
}
