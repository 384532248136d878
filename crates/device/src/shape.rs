//! The grid and blocks of a launch.

use ferrotran_abi::launch::{self, Executor, GRID_BLOCK_THREADS, Geometry, Request};

const WARP: u64 = launch::WARP as u64;
/// CUDA's limits.
const MAX_BLOCKS: [u64; 3] = [i32::MAX as u64, 65535, 65535];
const MAX_THREADS_Z: u64 = 64;
/// The threads of a gang, where nothing speaks for another number.
const USUAL_THREADS: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub threads: [u32; 3],
    pub blocks: [u32; 3],
    /// Where it starts along y and z.
    pub first: [u32; 2],
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [blocks, threads] = [self.blocks, self.threads].map(|extents| {
            let rank = extents.iter().rposition(|&extent| extent > 1).unwrap_or(0) + 1;
            extents.map(|extent| extent.to_string())[..rank].join("x")
        });
        write!(f, "{blocks} blocks of {threads}")
    }
}

/// Whole warps, with few threads beyond the extents.
fn block_for(extents: [u64; 3]) -> [u64; 3] {
    let (most, [x, y, z]) = (u64::from(GRID_BLOCK_THREADS), extents);
    let across = match x {
        _ if y * z == 1 => x.next_multiple_of(WARP).min(most),
        ..WARP => x.next_power_of_two(),
        _ => [128, 64].into_iter().find(|&it| x.next_multiple_of(it) - x <= x / 16).unwrap_or(WARP),
    };
    let down = y.next_power_of_two().min(most / across);
    let deep = z.next_power_of_two().min(most / across / down).min(MAX_THREADS_Z);
    [across.max(WARP / (down * deep)), down, deep]
}

fn narrow<const N: usize>(numbers: [u64; N]) -> [u32; N] {
    numbers.map(|number| number as u32)
}

/// Launches that give each point a thread. There are several if y or z outgrows a grid.
pub fn covering(extents: [u64; 3]) -> impl Iterator<Item = Shape> {
    let threads = block_for(extents);
    let starts =
        move |axis: usize| (0..extents[axis]).step_by((MAX_BLOCKS[axis] * threads[axis]) as usize);
    starts(2).flat_map(move |z| starts(1).map(move |y| [0, y, z])).map(move |first| Shape {
        threads: narrow(threads),
        blocks: narrow(
            [0, 1, 2].map(|it| (extents[it] - first[it]).div_ceil(threads[it]).min(MAX_BLOCKS[it])),
        ),
        first: narrow([first[1], first[2]]),
    })
}

/// A launch of at most `room` blocks of the largest size, whose threads stride over the points.
pub fn striding(extents: [u64; 3], mut room: u64) -> Shape {
    let ([_, y, z], most) = (block_for(extents), u64::from(GRID_BLOCK_THREADS));
    let threads = [most / y / z, y, z];
    let blocks = [0, 1, 2].map(|axis| {
        let count = extents[axis].div_ceil(threads[axis]).min(room).min(MAX_BLOCKS[axis]);
        room /= count;
        count
    });
    Shape { threads: narrow(threads), blocks: narrow(blocks), first: [0, 0] }
}

pub fn linear(blocks: u64, threads: u64) -> Shape {
    Shape { threads: narrow([threads, 1, 1]), blocks: narrow([blocks, 1, 1]), first: [0, 0] }
}

fn stated(number: i64) -> Option<u64> {
    u64::try_from(number).ok().filter(|&number| number > 0)
}

/// How many threads of each gang take part, on a device that holds `capacity` threads at once.
pub fn threads_of_gang(geometry: &Geometry, request: &Request, capacity: u64) -> u64 {
    if !geometry.has_threads {
        return 1;
    }
    let asked = match (stated(request.workers), stated(request.vector_length)) {
        (None, None) => stated(geometry.wanted_threads.into()),
        (workers, lanes) => Some(workers.unwrap_or(1).saturating_mul(lanes.unwrap_or(WARP))),
    };
    let limit = stated(request.thread_limit);
    let threads = asked.or(limit).unwrap_or_else(|| unstated_threads(geometry, request, capacity));
    threads.min(limit.unwrap_or(u64::MAX)).min(geometry.max_threads.into())
}

fn unstated_threads(geometry: &Geometry, request: &Request, capacity: u64) -> u64 {
    if geometry.executor > Executor::Block {
        return USUAL_THREADS;
    }
    let useful = stated(request.inner_iterations).map_or(u64::MAX, |it| it.next_multiple_of(WARP));
    let gangs = match geometry.executor {
        Executor::None => stated(request.gangs).unwrap_or(1),
        _ => stated(request.gangs).or(stated(request.iterations)).unwrap_or(capacity),
    };
    // Few gangs need many threads each to fill the device.
    let filling = (capacity / gangs).next_power_of_two().max(USUAL_THREADS);
    filling.min(useful)
}

/// The gangs that would give each iteration an executor, if their number is known.
pub fn gangs_wanted(executor: Executor, request: &Request, threads: u64) -> Option<u64> {
    let per_gang = match executor {
        _ if request.gangs > 0 => return Some(request.gangs.unsigned_abs().min(MAX_BLOCKS[0])),
        Executor::None => return Some(1),
        Executor::Block => 1,
        Executor::Warp => threads.div_ceil(WARP),
        _ => threads,
    };
    let iterations = u64::try_from(request.tiled_iterations).ok()?;
    Some(iterations.div_ceil(per_gang).clamp(1, MAX_BLOCKS[0]))
}
