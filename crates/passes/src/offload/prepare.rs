//! Tidying a function before its compute regions are divided into kernels.

use super::collapse::is_parallel_loop;
use crate::clean::remove_dead_ops;
use crate::touches::{is_stack_storage, lasting_reads, scalar_type, storage, touches};
use ferrotran_ir::{
    Build, Builder, Function, Low, Offload, Op, OpKind, Rewrite, Type, Value, rewrite,
};
use rustc_hash::FxHashSet;

/// A local variable that serves only as a temporary of parallel loops need not come back to the
/// host, which saves each of those loops a reduction.
pub fn keep_temporaries_on_device(function: &mut Function) {
    let ops = function.walk(function.body);
    let is = |op: Op, kind: Offload| function[op].kind == kind.into();
    let pokes: Vec<Op> = ops.iter().copied().filter(|&op| is(op, Offload::Poke)).collect();
    let returned: FxHashSet<Value> = pokes.iter().map(|&op| function[op].operands[2]).collect();
    let reads = lasting_reads(function, function.body, &|op| is_parallel_loop(function, op));
    let counts = |&(op, _): &(Op, Value)| {
        !is(op, Offload::Peek)
            && !is(op, Offload::Poke)
            && !function[op].results.iter().any(|it| returned.contains(it))
    };
    let mut needed: FxHashSet<Value> =
        reads.into_iter().filter(counts).map(|(_, storage)| storage).collect();
    // A variable's value is needed if that of a scalar which starts with it is.
    for op in ops.iter().map(|&op| &function[op]) {
        for source in op.uses().filter_map(|value| function.producer(value)) {
            let starts_unread = matches!(op.kind, OpKind::Low(Low::Store(_)))
                && scalar_type(function, op.operands[0]).is_some()
                && !needed.contains(&op.operands[0]);
            if source.kind == Offload::Peek.into() && !starts_unread {
                needed.insert(source.operands[1]);
            }
        }
    }
    let is_temporary =
        |address: Value| is_stack_storage(function, address) && !needed.contains(&address);
    let dead: FxHashSet<Op> =
        pokes.into_iter().filter(|&op| is_temporary(function[op].operands[1])).collect();
    rewrite(function, |_, op| if dead.contains(&op) { Rewrite::remove() } else { Rewrite::Keep });
    remove_dead_ops(function);
}

/// Drops the stores to stack storage that nothing reads, as with most DO variables.
pub fn remove_unread(function: &mut Function) {
    let all = function.walk(function.body).into_iter().flat_map(|op| touches(function, op));
    let read: FxHashSet<Value> =
        all.filter(|touch| touch.reads).map(|touch| touch.storage).collect();
    rewrite(function, |b, op| match (&b.function[op].kind, &b.function[op].operands[..]) {
        (OpKind::Low(Low::Store(access)), &[address, _])
            if !access.volatile
                && is_stack_storage(&b.function, address)
                && !read.contains(&address) =>
        {
            Rewrite::remove()
        }
        _ => Rewrite::Keep,
    });
    remove_dead_ops(function);
}

/// A kernel has its own copies of constants and scalars, so an address within one must be
/// computed on the side that uses it.
pub fn compute_addresses_at_use(function: &mut Function) {
    fn recompute(b: &mut Builder, address: Value) -> Value {
        let Some(op) = b
            .function
            .producer(address)
            .filter(|op| matches!(op.kind, OpKind::Low(Low::Offset | Low::Index(_) | Low::Select)))
        else {
            return address;
        };
        let (kind, mut operands) = (op.kind.clone(), op.operands.clone());
        for operand in &mut operands {
            if b.ty(*operand) == Type::Ptr {
                *operand = recompute(b, *operand);
            }
        }
        b.value(kind, &operands, Type::Ptr)
    }
    let inside: FxHashSet<Op> = super::compute_regions(function)
        .into_iter()
        .flat_map(|op| function.walk(function[op].regions[0]))
        .collect();
    rewrite(function, |b, op| {
        for position in (0..b.function[op].operands.len()).filter(|_| inside.contains(&op)) {
            let operand = b.function[op].operands[position];
            let root = storage(&b.function, operand);
            if b.ty(operand) == Type::Ptr
                && (b.function.is_floating(root) || is_stack_storage(&b.function, root))
            {
                b.function[op].operands[position] = recompute(b, operand);
            }
        }
        Rewrite::Keep
    });
    remove_dead_ops(function);
}
