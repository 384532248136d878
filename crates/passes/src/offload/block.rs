//! Threads working together: reductions over a warp and over a block.
//!
//! Values are merged in a fixed order, so that every run gives the same bits.

use super::kernel::{Record, assemble, pieces};
use super::lanes::WARP;
use ferrotran_abi::offload::{MAX_BLOCK_THREADS, RECORD_ALIGNMENT};
use ferrotran_ir::{Binary, Build, Builder, Coordinate, Gpu, Low, Slot, Type, Value};

pub const MAX_WARPS: u64 = MAX_BLOCK_THREADS as u64 / WARP as u64;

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

/// Leaves every lane with the merged values of all.
pub fn reduce_warp(
    b: &mut Builder,
    mut values: Vec<Value>,
    merge: impl Fn(&mut Builder, &[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    for bit in [16, 8, 4, 2, 1] {
        let theirs: Vec<Value> = values.iter().map(|&value| shuffle(b, value, bit)).collect();
        values = merge(b, &values, &theirs);
    }
    values
}

/// The first thread stores the merged fields at `address`. The block is of the largest size.
pub fn reduce_block(
    b: &mut Builder,
    record: &Record,
    fields: Vec<Value>,
    thread: Value,
    address: Value,
) {
    let fields = reduce_warp(b, fields, |b, ours, theirs| record.merge(b, ours, theirs));
    let slot = Slot {
        size: record.size() * MAX_WARPS,
        align: RECORD_ALIGNMENT as u64,
        shared: true,
        local: 0,
    };
    let (of_warps, size) = (b.value(Low::Alloca(slot), &[], Type::Ptr), b.bytes(record.size()));
    let warp = b.binary_with(Binary::ShiftRight, thread, WARP.ilog2().into());
    let warp = b.convert_unsigned(warp, Type::I64);
    let lane = b.binary_with(Binary::And, thread, WARP - 1);
    let (leads_warp, leads_block) = (b.is_zero(lane), b.is_zero(thread));
    b.when(leads_warp, |b| {
        let own = b.index(of_warps, warp, size);
        record.fields.store(b, own, &fields);
    });
    b.op(Gpu::Barrier, &[], &[]);
    b.when(leads_block, |b| {
        let merged = (1..MAX_WARPS).fold(fields.clone(), |ours, warp| {
            let address = b.offset_by(of_warps, warp * record.size());
            let theirs = record.fields.load(b, address);
            record.merge(b, &ours, &theirs)
        });
        record.fields.store(b, address, &merged);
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
