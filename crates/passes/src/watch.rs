//! `-fcheck=offload`: the host's code tells the runtime of its reads and writes, so that it can
//! notice a read of data whose device copy is newer, or that nothing wrote there.

use crate::{each_function, place};
use ferrotran_abi::Routine;
use ferrotran_abi::io::Statement;
use ferrotran_abi::offload::OffloadRoutine::{
    self, HostCarry, HostCopy, HostFree, HostRead, HostReadArray, HostWrite,
};
use ferrotran_ir::{
    Build, Builder, Function, Low, Module, OpData, OpKind, Rewrite, Value, rewrite,
};
use rustc_hash::FxHashSet;

fn is_output(b: &Builder, context: Value) -> bool {
    b.function.producer(context).is_some_and(|begin| {
        b.function.callee(begin).is_some_and(|it| **it == *Routine::IoBegin.symbol())
            && b.known(begin.operands[1]) == Some(Statement::Write as i128)
    })
}

/// The values that something other than a store does anything with.
fn used_values(function: &Function) -> FxHashSet<Value> {
    let mut used = FxHashSet::default();
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        match op.kind {
            OpKind::Low(Low::Store(_)) => used.extend([op.operands[0]]),
            _ => used.extend(op.uses()),
        }
    }
    used
}

fn loaded_from(function: &Function, value: Value) -> Option<Value> {
    let load = function.producer(value).filter(|op| matches!(op.kind, OpKind::Low(Low::Load(_))));
    load.map(|load| load.operands[0])
}

fn accesses(
    b: &mut Builder,
    op: &OpData,
    used: &FxHashSet<Value>,
) -> Vec<(OffloadRoutine, Vec<Value>)> {
    let name = b.function.callee(op).map(ToString::to_string).unwrap_or_default();
    match (&op.kind, &op.operands[..]) {
        (OpKind::Low(Low::Load(_)), &[from]) => {
            let routine = if used.contains(&op.results[0]) { HostRead } else { HostCarry };
            vec![(routine, vec![from, b.bytes(b.ty(op.results[0]).size())])]
        }
        (OpKind::Low(Low::Store(_)), &[to, value]) => {
            let bytes = b.bytes(b.ty(value).size());
            match loaded_from(&b.function, value) {
                Some(from) => vec![(HostCopy, vec![to, from, bytes])],
                None => vec![(HostWrite, vec![to, bytes])],
            }
        }
        (OpKind::Low(Low::Copy(_)), &[to, from, bytes]) => {
            vec![(HostCarry, vec![from, bytes]), (HostCopy, vec![to, from, bytes])]
        }
        (OpKind::Low(Low::Fill), &[to, _, bytes]) => vec![(HostWrite, vec![to, bytes])],
        (_, &[_, block]) if name == "free" => vec![(HostFree, vec![block])],
        (_, &[_, context, from, _, bytes])
            if name == Routine::IoScalar.symbol() && is_output(b, context) =>
        {
            vec![(HostRead, vec![from, bytes])]
        }
        (_, &[_, context, array]) if name == Routine::IoArray.symbol() && is_output(b, context) => {
            vec![(HostReadArray, vec![array])]
        }
        _ => Vec::new(),
    }
}

/// Runs once the device's code has been taken out.
pub fn run(module: &mut Module) {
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
