//! The device version of a kernel: a grid-stride loop, then a reduction within each block.

use super::kernel::{Layout, Outline, RUNTIME_ARGUMENTS, Record, assemble, pieces};
use crate::nest::{indices_at, iteration_count};
use ferrotran_abi::offload::{MAX_BLOCK_THREADS, RECORD_ALIGNMENT};
use ferrotran_ir::{
    Attributes, Binary, Build, Builder, Coordinate, Function, Gpu, Linkage, Low, Predicate, Slot,
    Type, Value,
};

const WARP: i64 = 32;

fn coordinate(b: &mut Builder, which: Coordinate) -> Value {
    let value = b.value(Gpu::Coordinate(which), &[], Type::I32);
    b.convert_unsigned(value, Type::I64)
}

pub fn device_function(outline: &Outline, arguments: &Layout) -> Function {
    let attributes =
        Attributes { kernel: true, linkage: Linkage::Exported, ..Attributes::default() };
    let (mut b, parameters) = outline.function(attributes, &arguments.types);
    let mut thread = outline.start_thread(&mut b, &parameters[RUNTIME_ARGUMENTS..]);
    let (ranges, record) = (thread.ranges.clone(), &outline.record);
    if outline.plan.is_serial {
        let first = b.i64(0);
        outline.run_iteration(&mut b, &mut thread, &[first], first);
        let results = outline.results(&mut b, &thread);
        record.fields.store(&mut b, parameters[0], &results);
        return outline.finish(b, &thread);
    }
    let [lane, block, threads, blocks] =
        [Coordinate::Thread, Coordinate::Block, Coordinate::Threads, Coordinate::Blocks]
            .map(|which| coordinate(&mut b, which));
    let (total, skipped, stride) =
        (iteration_count(&mut b, &ranges), b.mul(block, threads), b.mul(blocks, threads));
    let (first, test, body, done) =
        (b.add(skipped, lane), b.new_block(&[Type::I64]), b.new_block(&[]), b.new_block(&[]));
    b.jump(test, &[first]);
    let number = b.switch_to(test)[0];
    let more = b.compare(Predicate::Less, number, total);
    b.branch(more, body, done);
    b.switch_to(body);
    let indices = indices_at(&mut b, &ranges, number);
    outline.run_iteration(&mut b, &mut thread, &indices, number);
    let next = b.add(number, stride);
    b.jump(test, &[next]);
    b.switch_to(done);
    if !record.outputs.is_empty() {
        let (results, size) = (outline.results(&mut b, &thread), b.bytes(record.size()));
        let address = b.index(parameters[0], block, size);
        reduce_block(&mut b, record, results, [lane, threads], address);
    }
    outline.finish(b, &thread)
}

/// Merges in a fixed order, so that every run gives the same bits.
fn reduce_block(
    b: &mut Builder,
    record: &Record,
    mut fields: Vec<Value>,
    [thread, threads]: [Value; 2],
    address: Value,
) {
    for distance in [16, 8, 4, 2, 1] {
        let theirs: Vec<Value> =
            fields.iter().map(|&field| shuffle_down(b, field, distance)).collect();
        fields = record.merge(b, &fields, &theirs);
    }
    let slot = Slot {
        size: record.size() * u64::from(MAX_BLOCK_THREADS) / WARP as u64,
        align: RECORD_ALIGNMENT as u64,
        shared: true,
    };
    let (of_warps, size) = (b.value(Low::Alloca(slot), &[], Type::Ptr), b.bytes(record.size()));
    let [warp, warps] = [thread, threads]
        .map(|count| b.binary_with(Binary::ShiftRight, count, WARP.ilog2().into()));
    let lane = b.binary_with(Binary::And, thread, WARP - 1);
    let (leads_warp, leads_block) = (b.is_zero(lane), b.is_zero(thread));
    b.when(leads_warp, |b| {
        let own = b.index(of_warps, warp, size);
        record.fields.store(b, own, &fields);
    });
    b.op(Gpu::Barrier, &[], &[]);
    b.when(leads_block, |b| {
        let (others, count) = (b.offset(of_warps, size), b.plus(warps, -1));
        let merged = record.merge_all(b, &fields, others, count);
        record.fields.store(b, address, &merged);
    });
}

fn shuffle_down(b: &mut Builder, value: Value, distance: i32) -> Value {
    let moved: Vec<Value> =
        pieces(b, value).into_iter().map(|piece| shuffle_words(b, piece, distance)).collect();
    assemble(b, b.ty(value), &mut &moved[..])
}

/// Moves a scalar 32 bits at a time.
fn shuffle_words(b: &mut Builder, value: Value, distance: i32) -> Value {
    let (ty, distance) = (b.ty(value), b.i32(distance));
    let integer = Type::integer(ty.size()).unwrap_or(Type::I64);
    let (bits, mut moved) = (b.bitcast(value, integer), b.int(integer, 0));
    for shift in (0..i64::from(integer.bits())).step_by(32) {
        let word = b.binary_with(Binary::ShiftRight, bits, shift);
        let word = b.convert_unsigned(word, Type::I32);
        let word = b.value(Gpu::ShuffleDown, &[word, distance], Type::I32);
        let word = b.convert_unsigned(word, integer);
        let word = b.binary_with(Binary::ShiftLeft, word, shift);
        moved = b.or(moved, word);
    }
    b.bitcast(moved, ty)
}
