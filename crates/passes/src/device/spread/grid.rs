//! A kernel that is a plain nest, with a thread for each iteration. Its loops lie along the axes
//! of the grid, so no thread divides to find its indices unless there are more than three.

use super::block::{coordinate, linear, merge_in_first_thread};
use super::calls::Summary;
use super::divide::{Divider, Site, by_adjacency};
use super::schedule::{Group, Schedule, reduces_arrays};
use super::team::Team;
use crate::analysis::nest::{Nest, indices_at};
use crate::lowering::offload::copies::{self, Copies};
use crate::lowering::offload::gangs::division_of;
use crate::lowering::offload::kernel::{Header, KernelHeader, reopen};
use crate::lowering::offload::records::Record;
use ferrotran_abi::launch::{Executor, Geometry};
use ferrotran_ir::{
    Binary, Build, Builder, Coordinate, Copier, ForkOp, Function, Members, Op, Predicate, Range,
    Target, Type, Value,
};

/// No clause says how its blocks are to be, and nothing inside it wants threads.
pub fn suits(kernel: &Function, own_loops: &[Op], schedule: &Schedule) -> bool {
    let &[op] = own_loops else { return false };
    schedule.splits[&op].members == Some(Members::Threads)
        && !kernel.attributes.sized
        && division_of(kernel, op).tile.is_empty()
        && !reduces_arrays(kernel, op)
}

/// The loops along x, y and z, by their position in the nest, outermost first.
fn choose_axes(kernel: &Function, nest: &Nest) -> [Vec<usize>; 3] {
    let mut loops = by_adjacency(kernel, nest);
    let (x, y) = (loops.pop(), loops.pop());
    [Vec::from_iter(x), Vec::from_iter(y), loops]
}

pub fn lay_out(
    kernel: &mut Function,
    schedule: &Schedule,
    summary: &Summary,
    geometry: &mut Geometry,
) {
    let (header, needs_scratch) = (Header::of(kernel), summary.needs_scratch.holds_for(kernel));
    let (mut b, op) = reopen(std::mem::take(kernel));
    let nest = Nest::of(&b.function, op).expect("a kernel is a loop");
    let axes = choose_axes(&b.function, &nest);
    let privates = copies::take(&mut b.function, nest.body);
    let record = Record::new(&privates);
    let strides = !record.is_empty() || needs_scratch;
    geometry.executor = if strides { Executor::GridStride } else { Executor::GridPoint };
    geometry.is_wide =
        axes[0].iter().any(|&position| nest.attributes.division.wide.contains(&(position as u32)));
    for (loops, axis) in axes.iter().zip(0..) {
        loops.iter().for_each(|&position| geometry.axes[position] = axis);
    }

    let used = [true, !axes[1].is_empty(), !axes[2].is_empty()];
    let thread = linear(&mut b, Coordinate::Thread, Coordinate::Threads, used);
    let sides = [0, 1, 2].map(|axis| coordinate(&mut b, Coordinate::Threads, axis));
    let threads = sides.into_iter().fold(b.i32(1), |threads, side| b.mul(threads, side));
    let (body, _) = b.region(&[], |b, _| {
        let mut copies = Copies::default();
        privates.iter().for_each(|private| copies.start(b, private));
        let site =
            Site { group: Group::Thread, team: Some(Team::of_kernel(b, &header)), gang: None };
        Divider::new(schedule, summary).with_values(&copies.values).region(b, nest.body, site);
        let grid =
            Grid { nest: &nest, axes: &axes, header: &header, strides, is_wide: geometry.is_wide };
        let mut steps = vec![b.i64(0); nest.ranges.len()];
        grid.along(b, 3, &mut steps);
        if !record.is_empty() {
            let fields = record.scalars.read(b, &copies);
            let block = linear(b, Coordinate::Block, Coordinate::Blocks, used);
            let (block, size) = (b.convert_unsigned(block, Type::I64), record.distance(b, &header));
            let address = b.index(header.records, block, size);
            merge_in_first_thread(b, &record.scalars, fields, thread, |b, fields| {
                record.fields.store(b, address, fields)
            });
        }
        Vec::new()
    });
    ForkOp { members: Members::Threads, number: thread, count: threads, body }.build(&mut b, &[]);
    b.ret(&[]);
    *kernel = b.function;
}

struct Grid<'a> {
    nest: &'a Nest,
    axes: &'a [Vec<usize>; 3],
    header: &'a Header,
    /// There are few blocks, whose threads take several points each.
    strides: bool,
    is_wide: bool,
}

impl Grid<'_> {
    /// Finds this thread's points along the axes below `axis`. `steps` says how far each loop is.
    fn along(&self, b: &mut Builder, axis: usize, steps: &mut [Value]) {
        let Some(axis) = axis.checked_sub(1) else { return self.run(b, steps) };
        let loops = &self.axes[axis];
        if loops.is_empty() {
            return self.along(b, axis, steps);
        }
        let ty = if axis == 0 && self.is_wide { Type::I64 } else { Type::I32 };
        let [own, block, threads, blocks] =
            [Coordinate::Thread, Coordinate::Block, Coordinate::Threads, Coordinate::Blocks].map(
                |which| {
                    let value = coordinate(b, which, axis);
                    b.convert_unsigned(value, ty)
                },
            );
        let skipped = b.binary(Binary::WrappingMul, block, threads);
        let mut first = b.binary(Binary::WrappingAdd, skipped, own);
        if axis > 0 && !self.strides {
            first = b.binary(Binary::WrappingAdd, first, self.header.first[axis - 1]);
        }
        let extent = b.convert(self.header.extents[axis], ty);
        let (body, done) = (b.new_block(&[ty]), b.new_block(&[]));
        let go_on = |b: &mut Builder, point: Value| {
            let is_inside = b.compare(Predicate::UnsignedLess, point, extent);
            b.branch(
                is_inside,
                Target { block: body, arguments: [point].into_iter().collect() },
                done,
            );
        };
        go_on(b, first);
        let point = b.switch_to(body)[0];
        let counts = loops.iter().map(|&position| {
            let count = b.convert(self.nest.ranges[position].count, ty);
            Range { start: b.int(ty, 0), step: b.int(ty, 1), count }
        });
        let counts: Vec<Range> = counts.collect();
        for (&position, step) in loops.iter().zip(indices_at(b, &counts, point)) {
            steps[position] = b.convert_unsigned(step, Type::I64);
        }
        self.along(b, axis, steps);
        if self.strides {
            let stride = b.binary(Binary::WrappingMul, blocks, threads);
            let next = b.binary(Binary::WrappingAdd, point, stride);
            go_on(b, next);
        } else {
            b.jump(done, &[]);
        }
        b.switch_to(done);
    }

    fn run(&self, b: &mut Builder, steps: &[Value]) {
        let ranges = self.nest.ranges.iter().zip(steps);
        let indices: Vec<Value> = ranges.map(|(&range, &step)| b.index_at(range, step)).collect();
        Copier::default().inline(b, self.nest.body, &indices);
    }
}
