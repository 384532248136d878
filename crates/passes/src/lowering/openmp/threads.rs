//! Starts the host's parallel regions through the runtime, so that each thread can report an
//! overflow of its stack.

use crate::Context;
use crate::lowering::flatten::hoist_allocas;
use ferrotran_abi::Routine;
use ferrotran_ir::{Build, Module, Rewrite, Role, rewrite};

const START: &str = "GOMP_parallel";

pub fn watch(module: &mut Module, _: &mut Context) {
    for function in module.functions.values_mut() {
        let is_start = |symbol: &ferrotran_ir::Symbol| **symbol == *START;
        if !function.values.keys().any(|value| function.as_symbol(value).is_some_and(is_start)) {
            continue;
        }
        rewrite(function, |b, op| {
            let data = &b.function[op];
            if b.function.callee(data).is_some_and(is_start)
                && let &[code, shared, ..] = data.arguments()
            {
                let runner = b.symbol(Routine::RunWatched.symbol());
                let work = b.alloca(16, 8);
                b.store(work, code);
                b.store_at(work, 8, shared);
                b.function[op].set(Role::Argument(0), runner);
                b.function[op].set(Role::Argument(1), work);
            }
            Rewrite::Keep
        });
        hoist_allocas(function);
    }
}
