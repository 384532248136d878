//! `-fcheck=offload`: the host's code tells the runtime of its reads and writes, so that it can
//! notice a read of data whose device copy is newer, or that nothing wrote there.

use super::memory::FREE;
use crate::{Context, each_function, place};
use ferrotran_abi::Routine;
use ferrotran_abi::io::Statement;
use ferrotran_abi::offload::OffloadRoutine::{
    self, HostCarry, HostCopy, HostFree, HostRead, HostReadArray, HostWrite,
};
use ferrotran_ir::{Build, Builder, Function, Module, OpData, OpView, Rewrite, Value, rewrite};
use rustc_hash::FxHashSet;

fn is_output(b: &Builder, context: Value) -> bool {
    b.function.producer(context).is_some_and(|begin| {
        b.function.callee(begin).is_some_and(|callee| **callee == *Routine::IoBegin.symbol())
            && matches!(begin.arguments(), &[statement, ..] if b.known(statement) == Some(Statement::Write as i128))
    })
}

/// The values that something other than a store does anything with.
fn used_values(function: &Function) -> FxHashSet<Value> {
    let mut used = FxHashSet::default();
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        match op.view() {
            OpView::Store { address, .. } => used.extend([address]),
            _ => used.extend(op.uses()),
        }
    }
    used
}

fn loaded_from(function: &Function, value: Value) -> Option<Value> {
    match function.source(value) {
        OpView::Load { address, .. } => Some(address),
        _ => None,
    }
}

fn accesses(
    b: &mut Builder,
    op: &OpData,
    used: &FxHashSet<Value>,
) -> Vec<(OffloadRoutine, Vec<Value>)> {
    let name = b.function.callee(op).map(ToString::to_string).unwrap_or_default();
    match (op.view(), op.arguments()) {
        (OpView::Load { address: from, .. }, _) => {
            let routine = if used.contains(&op.result()) { HostRead } else { HostCarry };
            vec![(routine, vec![from, b.bytes(b.ty(op.result()).size())])]
        }
        (OpView::Store { address: to, value, .. }, _) => {
            let bytes = b.bytes(b.ty(value).size());
            match loaded_from(&b.function, value) {
                Some(from) => vec![(HostCopy, vec![to, from, bytes])],
                None => vec![(HostWrite, vec![to, bytes])],
            }
        }
        (OpView::Copy { to, from, bytes, .. }, _) => {
            vec![(HostCarry, vec![from, bytes]), (HostCopy, vec![to, from, bytes])]
        }
        (OpView::Fill { to, bytes, .. }, _) => vec![(HostWrite, vec![to, bytes])],
        (_, &[block]) if name == FREE => vec![(HostFree, vec![block])],
        (_, &[context, from, _, bytes])
            if name == Routine::IoScalar.symbol() && is_output(b, context) =>
        {
            vec![(HostRead, vec![from, bytes])]
        }
        (_, &[context, array]) if name == Routine::IoArray.symbol() && is_output(b, context) => {
            vec![(HostReadArray, vec![array])]
        }
        _ => Vec::new(),
    }
}

/// Runs once the device's code has been taken out.
pub fn run(module: &mut Module, context: &mut Context) {
    if !context.options.watches_accesses {
        return;
    }
    each_function(module, |module, function| {
        let used = used_values(function);
        rewrite(function, |b, op| {
            let data = b.function[op].clone();
            for (routine, operands) in accesses(b, &data, &used) {
                let place = place(b, module);
                b.call(routine.symbol(), &[&[place], &operands[..]].concat());
            }
            Rewrite::Keep
        });
    });
}
