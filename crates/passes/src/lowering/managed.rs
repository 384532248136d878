//! `-gpu=managed`: the host's code takes its heap from the runtime, in memory that devices share.

use super::memory::HEAP;
use crate::Context;
use ferrotran_abi::offload::MANAGED_HEAP;
use ferrotran_ir::{Module, Symbol};

pub fn run(module: &mut Module, context: &mut Context) {
    if !context.options.manages_heap {
        return;
    }
    let names = HEAP.into_iter().map(Symbol::from).zip(MANAGED_HEAP.map(Symbol::from));
    let external = names.filter(|(name, _)| !module.functions.contains_key(name)).collect();
    module.rename(&external);
}
