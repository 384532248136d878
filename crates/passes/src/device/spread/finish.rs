//! The second entry of a kernel that has results. It merges the records of the blocks, in a fixed
//! order, into the variables that they are for.

use super::block::{coordinate, merge_in_first_thread};
use super::divide::strided;
use crate::lowering::offload::kernel::{Header, KernelHeader, reopen};
use crate::lowering::offload::records::Record;
use ferrotran_abi::launch::{ALIGNMENT, GRID_BLOCK_THREADS};
use ferrotran_ir::{Build, Builder, Coordinate, Function, PrivateOp, Type};

/// `kernel` has not been divided yet.
pub fn entry(kernel: &Function) -> Option<Function> {
    let body = kernel[crate::lowering::offload::kernel::own_loop(kernel)].body();
    let record = Record::new(&PrivateOp::all_of(kernel, body));
    if record.is_empty() {
        return None;
    }
    let header = Header::of(kernel);
    let (mut b, _) = reopen(kernel.clone());
    b.function.attributes.max_threads = GRID_BLOCK_THREADS;
    if !record.arrays.is_empty() {
        let has_copies = b.is_zero(header.reduces_atomically);
        b.when(has_copies, |b| merge_arrays(b, &record, &header));
    }
    if !record.scalars.0.is_empty() {
        let block = coordinate(&mut b, Coordinate::Block, 0);
        let is_first = b.is_zero(block);
        b.when(is_first, |b| merge_scalars(b, &record, &header));
    }
    b.ret(&[]);
    Some(b.function)
}

fn merge_scalars(b: &mut Builder, record: &Record, header: &Header) {
    let thread = coordinate(b, Coordinate::Thread, 0);
    // A stride that is no constant keeps the assembler from unrolling a loop of a few turns.
    let threads = coordinate(b, Coordinate::Threads, 0);
    let (scalars, layout) = (&record.scalars, &record.fields);
    let (sums, nothing) = (b.alloca(layout.size, ALIGNMENT), scalars.nothing(b));
    layout.store(b, sums, &nothing);
    let (records, distance) = (b.convert(header.gangs, Type::I32), record.distance(b, header));
    strided(b, thread, records, threads, |b, number| {
        let number = b.convert_unsigned(number, Type::I64);
        let address = b.index(header.records, number, distance);
        let [ours, theirs] = [sums, address].map(|fields| layout.load(b, fields));
        let merged = scalars.merge(b, &ours, &theirs);
        layout.store(b, sums, &merged);
    });
    let fields = layout.load(b, sums);
    merge_in_first_thread(b, &record.scalars, fields, thread, |b, fields| {
        record.scalars.deliver(b, fields)
    });
}

fn merge_arrays(b: &mut Builder, record: &Record, header: &Header) {
    let [thread, block, blocks] =
        [Coordinate::Thread, Coordinate::Block, Coordinate::Blocks].map(|which| {
            let number = coordinate(b, which, 0);
            b.convert_unsigned(number, Type::I64)
        });
    let [before, all] = [block, blocks].map(|blocks| b.times(blocks, GRID_BLOCK_THREADS.into()));
    let own = b.add(before, thread);
    for (array, rows) in record.array_rows(b, header) {
        let [first, stride] =
            [own, all].map(|elements| b.times(elements, array.element.size() as i64));
        strided(b, first, array.bytes, stride, |b, offset| rows.merge_element(b, &array, offset));
    }
}
