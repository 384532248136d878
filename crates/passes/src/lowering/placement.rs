//! Arrays start on a cache line, as a wide access that spans two lines costs twice as much.

use super::memory::MALLOC;
use crate::Context;
use ferrotran_abi::Routine;
use ferrotran_abi::target::CACHE_LINE;
use ferrotran_ir::{Function, Linkage, Module};

/// A smaller array gains less than its padding costs.
const SMALLEST_ARRAY: u64 = 4 * CACHE_LINE;

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level() < 2 || context.options.keeps_malloc {
        return;
    }
    for (symbol, global) in &mut module.globals {
        // Another file's definition may win, and be less aligned.
        let is_final = matches!(global.linkage, Linkage::Internal | Linkage::Exported)
            && !context.options.weak_symbols.iter().any(|weak| **weak == **symbol);
        if is_final && global.size >= SMALLEST_ARRAY && global.section.is_empty() {
            global.align = global.align.max(CACHE_LINE);
        }
    }
    if !module.functions.contains_key(MALLOC) {
        module.functions.values_mut().for_each(allocate_through_runtime);
    }
}

fn allocate_through_runtime(function: &mut Function) {
    for op in function.walk(function.body) {
        if function.callee(&function[op]).is_some_and(|callee| **callee == *MALLOC)
            && let [bytes] = function[op].arguments()
            && function.as_constant(*bytes).is_none_or(|bytes| bytes >= SMALLEST_ARRAY.into())
        {
            let routine = function.symbol(Routine::Allocate.symbol().into());
            function[op].set_callee(routine);
        }
    }
}
