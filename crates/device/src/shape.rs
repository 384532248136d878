//! The grid and blocks of a launch.

use ferrotran_abi::offload::MAX_BLOCK_THREADS;

const WARP: u64 = 32;
/// CUDA's limits.
const MAX_BLOCKS: [u64; 3] = [i32::MAX as u64, 65535, 65535];
const MAX_THREADS_Z: u64 = 64;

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
    let (most, [x, y, z]) = (u64::from(MAX_BLOCK_THREADS), extents);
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
pub fn striding(extents: [u64; 3], has_lanes: bool, mut room: u64) -> Shape {
    let ([_, y, z], most) = (block_for(extents), u64::from(MAX_BLOCK_THREADS));
    let threads = if has_lanes { [WARP, most / WARP / z, z] } else { [most / y / z, y, z] };
    let blocks = [0, 1, 2].map(|axis| {
        let count = extents[axis].div_ceil(threads[axis]).min(room).min(MAX_BLOCKS[axis]);
        room /= count;
        count
    });
    Shape { threads: narrow(threads), blocks: narrow(blocks), first: [0, 0] }
}
