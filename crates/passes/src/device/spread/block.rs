//! Threads working together: merging their values over a warp and over a block.
//!
//! Values are merged in a fixed order, so that every run gives the same bits.

use crate::lowering::offload::copies::Results;
use crate::lowering::offload::kernel::{Layout, assemble, pieces};
use ferrotran_abi::launch::{ALIGNMENT, GRID_BLOCK_THREADS, WARP};
use ferrotran_ir::{
    Binary, Build, Builder, Coordinate, Gpu, Low, Predicate, Slot, Space, Type, Value,
};

pub fn coordinate(b: &mut Builder, which: Coordinate, axis: usize) -> Value {
    let axis = b.i32(axis as i32);
    b.value(Gpu::Coordinate(which), &[axis], Type::I32)
}

/// A position counted along x first. Axes not `used` have an extent of 1.
pub fn linear(b: &mut Builder, number: Coordinate, count: Coordinate, used: [bool; 3]) -> Value {
    (0..3).rev().filter(|&axis| used[axis]).fold(b.i32(0), |position, axis| {
        let (own, extent) = (coordinate(b, number, axis), coordinate(b, count, axis));
        let before = b.mul(position, extent);
        b.add(before, own)
    })
}

pub fn warp_of(b: &mut Builder, thread: Value) -> Value {
    b.binary_with(Binary::ShiftRight, thread, WARP.ilog2().into())
}

pub fn lane_of(b: &mut Builder, thread: Value) -> Value {
    b.binary_with(Binary::And, thread, i64::from(WARP) - 1)
}

pub fn shared_memory(b: &mut Builder, size: u64) -> Value {
    b.value(
        Low::Alloca(Slot { size, align: ALIGNMENT, space: Space::Shared, local: 0 }),
        &[],
        Type::Ptr,
    )
}

/// Leaves every lane with the merged fields of all.
pub fn merge_in_warp(b: &mut Builder, results: &Results, mut fields: Vec<Value>) -> Vec<Value> {
    for bit in [16, 8, 4, 2, 1] {
        let theirs: Vec<Value> = fields.iter().map(|&value| shuffle(b, value, bit)).collect();
        fields = results.merge(b, &fields, &theirs);
    }
    fields
}

/// Where each warp of a block leaves its fields for the others.
pub struct Exchange {
    layout: Layout,
    pub size_for_warp: u64,
}

impl Exchange {
    pub fn new(results: &Results) -> Exchange {
        let layout = Layout::new(results.types());
        Exchange { size_for_warp: layout.size.next_multiple_of(ALIGNMENT), layout }
    }

    /// The lanes of a warp have the same fields. When this ends, the block sees those of all.
    fn publish(&self, b: &mut Builder, memory: Value, thread: Value, fields: &[Value]) {
        let (warp, lane) = (warp_of(b, thread), lane_of(b, thread));
        let (warp, leads_warp) = (b.convert_unsigned(warp, Type::I64), b.is_zero(lane));
        b.when(leads_warp, |b| {
            let size = b.bytes(self.size_for_warp);
            let own = b.index(memory, warp, size);
            self.layout.store(b, own, fields);
        });
        b.op(Gpu::Barrier, &[], &[]);
    }

    /// Leaves every thread of a one-dimensional block with the merged fields of all its warps.
    pub fn merge_warps(
        &self,
        b: &mut Builder,
        results: &Results,
        memory: Value,
        fields: &[Value],
    ) -> Vec<Value> {
        let (thread, threads) =
            (coordinate(b, Coordinate::Thread, 0), coordinate(b, Coordinate::Threads, 0));
        self.publish(b, memory, thread, fields);
        // Each lane takes the fields of one warp.
        let (warps, lane) = (warp_of(b, threads), lane_of(b, thread));
        let has_warp = b.compare(Predicate::Less, lane, warps);
        let fields = b.choose(has_warp, |b, has_warp| {
            if !has_warp {
                return results.nothing(b);
            }
            let (lane, size) = (b.convert_unsigned(lane, Type::I64), b.bytes(self.size_for_warp));
            let address = b.index(memory, lane, size);
            self.layout.load(b, address)
        });
        merge_in_warp(b, results, fields)
    }
}

/// The first thread of a block of [`GRID_BLOCK_THREADS`] runs `finish` on the merged fields of all.
pub fn merge_in_first_thread(
    b: &mut Builder,
    results: &Results,
    fields: Vec<Value>,
    thread: Value,
    finish: impl FnOnce(&mut Builder, &[Value]),
) {
    let (exchange, warps) = (Exchange::new(results), u64::from(GRID_BLOCK_THREADS / WARP));
    let fields = merge_in_warp(b, results, fields);
    let memory = shared_memory(b, exchange.size_for_warp * warps);
    exchange.publish(b, memory, thread, &fields);
    let leads_block = b.is_zero(thread);
    b.when(leads_block, |b| {
        let merged = (1..warps).fold(fields.clone(), |ours, warp| {
            let address = b.offset_by(memory, warp * exchange.size_for_warp);
            let theirs = exchange.layout.load(b, address);
            results.merge(b, &ours, &theirs)
        });
        finish(b, &merged);
    });
}

fn shuffle(b: &mut Builder, value: Value, bit: i32) -> Value {
    let moved: Vec<Value> =
        pieces(b, value).into_iter().map(|it| shuffle_words(b, it, bit)).collect();
    assemble(b, b.ty(value), &mut &moved[..])
}

/// Moves a scalar 32 bits at a time.
fn shuffle_words(b: &mut Builder, value: Value, bit: i32) -> Value {
    let (ty, bit) = (b.ty(value), b.i32(bit));
    let integer = Type::integer(ty.size()).unwrap_or(Type::I64);
    let (bits, mut moved) = (b.bitcast(value, integer), b.int(integer, 0));
    for shift in (0..i64::from(integer.bits())).step_by(32) {
        let word = b.binary_with(Binary::ShiftRight, bits, shift);
        let word = b.convert_unsigned(word, Type::I32);
        let word = b.value(Gpu::Shuffle, &[word, bit], Type::I32);
        let word = b.convert_unsigned(word, integer);
        let word = b.binary_with(Binary::ShiftLeft, word, shift);
        moved = b.or(moved, word);
    }
    b.bitcast(moved, ty)
}
