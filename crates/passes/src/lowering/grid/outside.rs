//! Device procedures on the host, where a kernel has not taken them in: those of other files, and
//! recursive ones. They learn their place in the grid from a record that each host thread has.

use crate::place;
use ferrotran_abi::Routine;
use ferrotran_ir::{
    Build, Builder, Coordinate, Function, Global, Gpu, Linkage, Low, Module, OpData, OpKind,
    OpView, Ordering, Rewrite, Run, Space, Type, Value, rewrite,
};

const RECORD: &str = "cuda.thread";
const CANNOT_MEET: &str = "On host threads, a barrier, shuffle or vote must be in the file of its kernel, and not in a recursive procedure; FERROTRAN_DEVICE=sim has no such limit";

/// Where a thread is.
#[derive(Clone, Copy)]
pub struct Position {
    /// By [`Coordinate`], and then by axis.
    pub coordinates: [[Value; 3]; 4],
    pub dynamic_shared: Value,
}

const SHARED_OFFSET: u64 = 4 * 3 * 4;

fn offset_of(coordinate: Coordinate, axis: usize) -> u64 {
    4 * (3 * coordinate as u64 + axis as u64)
}

fn record(b: &mut Builder, module: &mut Module) -> Value {
    let size = SHARED_OFFSET + Type::Ptr.size();
    let global =
        Global { linkage: Linkage::Weak, size, align: 8, thread_local: true, ..Global::default() };
    module.globals.entry(RECORD.into()).or_insert(global);
    b.symbol(RECORD)
}

pub fn publish(b: &mut Builder, module: &mut Module, position: Position) {
    let record = record(b, module);
    for (value, number) in position.coordinates.into_iter().flatten().zip(0..) {
        b.store_at(record, 4 * number, value);
    }
    b.store_at(record, SHARED_OFFSET, position.dynamic_shared);
}

/// The op makes sense only in a thread of a block.
pub fn needs_block(op: &OpData) -> bool {
    match op.kind {
        OpKind::Low(Low::Alloca(slot)) => slot.space == Space::Shared,
        OpKind::Gpu(Gpu::Clock | Gpu::SystemFence) => false,
        OpKind::Gpu(_) => true,
        _ => false,
    }
}

pub fn lower(module: &mut Module, function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        match (data.view(), &data.kind) {
            (OpView::Coordinate { coordinate, axis }, _) => {
                let offset = offset_of(coordinate, b.known(axis).unwrap_or(0) as usize);
                let record = record(b, module);
                Rewrite::with(b.load_at(record, offset, Type::I32))
            }
            (_, OpKind::Gpu(Gpu::DynamicShared)) => {
                let record = record(b, module);
                Rewrite::with(b.load_at(record, SHARED_OFFSET, Type::Ptr))
            }
            // A host thread runs one block at a time.
            (OpView::Alloca(slot), _) if slot.space == Space::Shared => {
                let symbol = module.fresh_symbol("shared");
                let storage = Global {
                    size: slot.size,
                    align: slot.align,
                    thread_local: true,
                    ..Global::default()
                };
                module.globals.insert(symbol.clone(), storage);
                Rewrite::with(b.symbol(symbol))
            }
            (_, OpKind::Gpu(Gpu::Clock)) => Rewrite::with(b.call_for("clock", &[], Type::I64)),
            (_, OpKind::Gpu(Gpu::SystemFence)) => {
                b.op(Low::Fence(Ordering::Sequential), &[], &[]);
                Rewrite::remove()
            }
            (_, OpKind::Gpu(_)) => {
                let text =
                    module.add_constant("text", vec![Run::Bytes(CANNOT_MEET.as_bytes().into())], 1);
                let arguments =
                    [place(b, module), b.symbol(text), b.bytes(CANNOT_MEET.len() as u64)];
                b.call(Routine::Fatal.symbol(), &arguments);
                Rewrite::Replace(data.results.iter().map(|_| b.i32(0)).collect())
            }
            _ => Rewrite::Keep,
        }
    });
}
