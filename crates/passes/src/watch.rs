//! `-fcheck=offload`: the host's code tells the runtime of its reads and writes, so that it can
//! notice a read of data whose device copy is newer.

use crate::{each_function, place};
use ferrotran_abi::Routine;
use ferrotran_abi::io::Statement;
use ferrotran_abi::offload::OffloadRoutine::{self, HostFree, HostRead, HostReadArray, HostWrite};
use ferrotran_ir::{Build, Builder, Low, Module, OpData, OpKind, Rewrite, Value, rewrite};

/// The size of a datum in MPI's terms is not known here, so only the start of a buffer is checked.
const SENT_BYTES: u64 = 4;

fn is_output(b: &Builder, context: Value) -> bool {
    b.function.producer(context).is_some_and(|begin| {
        b.function.callee(begin).is_some_and(|it| **it == *Routine::IoBegin.symbol())
            && b.known(begin.operands[1]) == Some(Statement::Write as i128)
    })
}

/// Whether this is a routine of MPI that sends its first argument.
fn sends(name: &str) -> bool {
    let name = name.strip_prefix("mpi_").unwrap_or_default();
    ["send", "reduce", "gather", "alltoall"].iter().any(|word| name.contains(word))
}

fn accesses(b: &mut Builder, op: &OpData) -> Vec<(OffloadRoutine, Vec<Value>)> {
    let name = b.function.callee(op).map(ToString::to_string).unwrap_or_default();
    match (&op.kind, &op.operands[..]) {
        (OpKind::Low(Low::Load(_)), &[from]) => {
            vec![(HostRead, vec![from, b.bytes(b.ty(op.results[0]).size())])]
        }
        (OpKind::Low(Low::Store(_)), &[to, value]) => {
            vec![(HostWrite, vec![to, b.bytes(b.ty(value).size())])]
        }
        (OpKind::Low(Low::Copy(_)), &[to, from, bytes]) => {
            vec![(HostRead, vec![from, bytes]), (HostWrite, vec![to, bytes])]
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
        (_, &[_, buffer, ..]) if sends(&name) => {
            vec![(HostRead, vec![buffer, b.bytes(SENT_BYTES)])]
        }
        _ => Vec::new(),
    }
}

/// Runs once the device's code has been taken out.
pub fn run(module: &mut Module) {
    each_function(module, |module, function| {
        rewrite(function, |b, op| {
            let data = b.function[op].clone();
            for (routine, operands) in accesses(b, &data) {
                let place = place(b, module);
                b.call(routine.symbol(), &[&[place], &operands[..]].concat());
            }
            Rewrite::Keep
        });
    });
}
