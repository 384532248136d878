//! The device version of a kernel. Its loops lie along the axes of the grid, so no thread divides
//! to find its indices unless there are more than three.

use super::addresses::adjacent_accesses;
use super::block::{coordinate, linear, reduce_block};
use super::kernel::{Layout, Outline, Thread, header};
use super::lanes::{self, WARP};
use super::scalars::Merge;
use crate::nest::indices_at;
use ferrotran_abi::offload::MAX_PARAMETER_BYTES;
use ferrotran_ir::{
    Attributes, Binary, Build, Builder, Coordinate, Function, Linkage, Predicate, Range, Region,
    Target, Type, Value,
};

/// The loops along x, y and z, by their position in the nest, outermost first. If x has none,
/// each iteration has a whole warp.
#[derive(Clone, Default)]
pub struct Axes(pub [Vec<usize>; 3]);

impl Axes {
    /// Adjacent threads take the loop that walks through adjacent elements.
    fn choose(outline: &Outline, first: usize) -> Axes {
        let (source, body) = (outline.source, outline.source[outline.op].regions[0]);
        let indices = source.parameters(body);
        let mut loops: Vec<usize> = (0..indices.len()).collect();
        let best =
            loops.iter().copied().max_by_key(|&it| adjacent_accesses(source, body, indices[it]));
        let mut axes = Axes::default();
        axes.0[first].extend(best.map(|best| loops.remove(best)));
        if first == 0 {
            axes.0[1].extend(loops.pop());
        }
        axes.0[2] = loops;
        axes
    }

    pub fn extents(&self, b: &mut Builder, ranges: &[Range]) -> [Value; 3] {
        let mut extents = self.0.each_ref().map(|loops| {
            let counts: Vec<Value> = loops.iter().map(|&it| ranges[it].count).collect();
            b.product(&counts)
        });
        if self.0[0].is_empty() {
            extents[0] = b.i64(WARP);
        }
        extents
    }

    /// Threads along x are counted in 64 bits.
    pub fn is_wide(&self, outline: &Outline) -> bool {
        self.0[0].iter().any(|&it| outline.plan.is_narrow.get(it) == Some(&false))
    }
}

pub fn device_function(outline: &Outline, arguments: &Layout) -> (Function, Axes) {
    let of_warps = Axes::choose(outline, 1);
    if !outline.plan.is_serial
        && lanes::are_wanted(outline.source, outline.op)
        && let Some(function) = build(outline, arguments, &of_warps)
    {
        return (function, of_warps);
    }
    let axes = Axes::choose(outline, 0);
    (build(outline, arguments, &axes).expect("only lanes can fail"), axes)
}

fn build(outline: &Outline, arguments: &Layout, axes: &Axes) -> Option<Function> {
    let attributes =
        Attributes { kernel: true, linkage: Linkage::Exported, ..Attributes::default() };
    let is_direct = arguments.size <= MAX_PARAMETER_BYTES as u64;
    let types = if is_direct { &arguments.types[..] } else { &header::TYPES };
    let (mut b, parameters) = outline.function(attributes, types);
    let all = if is_direct {
        parameters.clone()
    } else {
        arguments.load(&mut b, parameters[header::ARGUMENTS])
    };
    let mut thread = outline.start_thread(&mut b, &all[header::TYPES.len()..]);
    let (record, records) = (&outline.record, parameters[header::RECORDS]);
    if outline.plan.is_serial {
        let first = b.i64(0);
        outline.run_iteration(&mut b, &mut thread, &[first], first);
        let results = outline.results(&mut b, &thread);
        record.fields.store(&mut b, records, &results);
        return Some(outline.finish(b, &thread));
    }
    let mut grid =
        Grid { outline, axes, parameters: &parameters, thread: &mut thread, iteration: None };
    let mut steps = vec![b.i64(0); grid.thread.ranges.len()];
    grid.along(&mut b, 3, &mut steps);
    let iteration = grid.iteration;
    if !record.outputs.is_empty() {
        let mut results = outline.results(&mut b, &thread);
        if axes.0[0].is_empty() {
            count_first_lane_only(&mut b, outline, &mut results);
        }
        let used = axes.0.each_ref().map(|loops| !loops.is_empty());
        let used = [true, used[1], used[2]];
        let place =
            [(Coordinate::Thread, Coordinate::Threads), (Coordinate::Block, Coordinate::Blocks)];
        let [own, block] = place.map(|(number, count)| linear(&mut b, number, count, used));
        let (block, size) = (b.convert_unsigned(block, Type::I64), b.bytes(record.size()));
        let address = b.index(records, block, size);
        reduce_block(&mut b, record, results, own, address);
    }
    let mut function = outline.finish(b, &thread);
    if axes.0[0].is_empty() {
        lanes::spread(&mut function, iteration?)?;
    }
    Some(function)
}

/// The lanes of a warp that shares an iteration all hold the same partial results.
fn count_first_lane_only(b: &mut Builder, outline: &Outline, results: &mut [Value]) {
    let lane = coordinate(b, Coordinate::Thread, 0);
    let (is_first, mut position) = (b.is_zero(lane), 0);
    for &(_, merge) in &outline.record.outputs {
        if let Merge::Combine(combiner) = merge {
            let identity = b.identity(combiner, b.ty(results[position]));
            results[position] = b.select(is_first, results[position], identity);
        }
        position += 1 + usize::from(merge == Merge::Last);
    }
}

struct Grid<'a, 't> {
    outline: &'a Outline<'t>,
    axes: &'a Axes,
    parameters: &'a [Value],
    thread: &'a mut Thread<'t>,
    /// The region that holds an iteration, where a warp shares it.
    iteration: Option<Region>,
}

impl Grid<'_, '_> {
    /// Finds this thread's points along the axes below `axis`. `steps` says how far each loop is.
    fn along(&mut self, b: &mut Builder, axis: usize, steps: &mut [Value]) {
        let Some(axis) = axis.checked_sub(1) else { return self.run(b, steps) };
        let loops = &self.axes.0[axis];
        if loops.is_empty() {
            return self.along(b, axis, steps);
        }
        let ty = if axis == 0 && self.axes.is_wide(self.outline) { Type::I64 } else { Type::I32 };
        let [own, block, threads, blocks] =
            [Coordinate::Thread, Coordinate::Block, Coordinate::Threads, Coordinate::Blocks].map(
                |which| {
                    let value = coordinate(b, which, axis);
                    b.convert_unsigned(value, ty)
                },
            );
        let skipped = b.binary(Binary::WrappingMul, block, threads);
        let mut first = b.binary(Binary::WrappingAdd, skipped, own);
        // A kernel with records has few blocks, whose threads take several points each.
        let strides = !self.outline.record.outputs.is_empty();
        if axis > 0 && !strides {
            first = b.binary(Binary::WrappingAdd, first, self.parameters[header::FIRST + axis - 1]);
        }
        let extent = b.convert(self.parameters[header::EXTENTS + axis], ty);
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
        let counts = loops.iter().map(|&it| {
            let count = b.convert(self.thread.ranges[it].count, ty);
            Range { start: b.int(ty, 0), step: b.int(ty, 1), count }
        });
        let counts: Vec<Range> = counts.collect();
        for (&it, step) in loops.iter().zip(indices_at(b, &counts, point)) {
            steps[it] = b.convert_unsigned(step, Type::I64);
        }
        self.along(b, axis, steps);
        if strides {
            let stride = b.binary(Binary::WrappingMul, blocks, threads);
            let next = b.binary(Binary::WrappingAdd, point, stride);
            go_on(b, next);
        } else {
            b.jump(done, &[]);
        }
        b.switch_to(done);
    }

    fn run(&mut self, b: &mut Builder, steps: &[Value]) {
        let (mut indices, mut number) = (Vec::new(), b.i64(0));
        for (&range, &step) in self.thread.ranges.iter().zip(steps) {
            indices.push(b.index_at(range, step));
            let before = b.mul(number, range.count);
            number = b.add(before, step);
        }
        if !self.axes.0[0].is_empty() {
            return self.outline.run_iteration(b, self.thread, &indices, number);
        }
        let once = b.i64(1);
        b.repeat(once, |b, _| {
            self.iteration = Some(b.function[b.block].region);
            self.outline.run_iteration(b, self.thread, &indices, number)
        });
    }
}
