//! Copies of elements that lie at regular distances on each side, in any memory.

use super::memory::{Location, locate};
use crate::driver::{BoxCopy, BoxSide, Driver, Handle, call};
use crate::gpu::Gpu;
use crate::queue::Queue;
use crate::{Result, check, cpu};

/// CUDA's limit on the distance between the rows of a box.
const MAX_PITCH: isize = i32::MAX as isize;

/// One dimension of a copy. Strides are in bytes, and may be negative or, in the source, zero.
#[derive(Clone, Copy)]
pub struct Dimension {
    pub extent: usize,
    pub to_stride: isize,
    pub from_stride: isize,
}

#[derive(Clone)]
pub struct StridedCopy {
    /// The address of the first element on each side.
    pub to: usize,
    pub from: usize,
    /// The bytes in each run that has no gap on either side.
    pub width: usize,
    /// The innermost first. Each has at least two runs.
    pub dimensions: Vec<Dimension>,
}

impl StridedCopy {
    pub fn contiguous(to: usize, from: usize, bytes: usize) -> StridedCopy {
        StridedCopy { to, from, width: bytes, dimensions: Vec::new() }
    }

    /// Joins what it can into longer runs and dimensions. No extent is 0.
    pub fn new(
        to: usize,
        from: usize,
        element_bytes: usize,
        dimensions: impl IntoIterator<Item = Dimension>,
    ) -> StridedCopy {
        let mut copy = StridedCopy::contiguous(to, from, element_bytes);
        for next in dimensions.into_iter().filter(|dimension| dimension.extent > 1) {
            let strides = (next.to_stride, next.from_stride);
            let width = copy.width as isize;
            match copy.dimensions.last_mut() {
                None if strides == (width, width) => copy.width *= next.extent,
                Some(inner) if strides == inner.strides_of_whole() => inner.extent *= next.extent,
                _ => copy.dimensions.push(next),
            }
        }
        copy
    }

    /// For memory that the host can follow.
    pub fn run_on_host(&self) {
        each_start(&self.dimensions, self.to, self.from, &mut |to, from| {
            cpu::copy(to, from, self.width);
            Ok(())
        })
        .expect("the host's copies do not fail");
    }

    /// Gives a queue the copy. As in CUDA, memory of the host's that is neither pinned nor managed
    /// has been read or written when this returns.
    pub fn issue(&self, queue: Queue<'_>) -> Result {
        if let Err(cause) = self.call_driver(queue.gpu.driver, queue.stream()?) {
            // The driver may have waited, and so learnt of a kernel's fault.
            return queue.complete().and(Err(format!("The copy failed: {cause}")));
        }
        if check::is_wanted() { self.tell_checker(queue.gpu) } else { Ok(()) }
    }

    /// Under the checker a copy is made when it is issued.
    fn tell_checker(&self, gpu: &Gpu) -> Result {
        check::host::collect_from_all_devices()?;
        if locate(gpu, self.to)? != Location::Host || locate(gpu, self.from)? == Location::Host {
            return Ok(());
        }
        each_start(&self.dimensions, self.to, self.from, &mut |to, from| {
            gpu.note_delivered(from as u64, &(to..to + self.width));
            check::host::note_overwritten(&(to..to + self.width));
            Ok(())
        })
    }

    /// The driver takes a box of up to two of the dimensions, and the others are loops.
    fn call_driver(&self, driver: &Driver, stream: Handle) -> Result {
        let mut loops = self.dimensions.clone();
        let Some(rows) = take_for_box(&mut loops, |rows| rows.can_be_rows_of(self.width)) else {
            return each_start(&loops, self.to, self.from, &mut |to, from| {
                call!(driver.copy_anywhere(to as u64, from as u64, self.width, stream))
            });
        };
        let (to_stride, from_stride) = rows.strides_of_whole();
        let layers = take_for_box(&mut loops, |layers| layers.can_be_layers_of(rows))
            .unwrap_or(Dimension { extent: 1, to_stride, from_stride });
        let side = |address: usize, row_stride: isize, layer_stride: isize| {
            BoxSide::anywhere(address, row_stride as usize, (layer_stride / row_stride) as usize)
        };
        each_start(&loops, self.to, self.from, &mut |to, from| {
            let copy = BoxCopy {
                from: side(from, rows.from_stride, layers.from_stride),
                to: side(to, rows.to_stride, layers.to_stride),
                row_bytes: self.width,
                rows: rows.extent,
                layers: layers.extent,
            };
            call!(driver.copy_box(&copy, stream))
        })
    }
}

impl Dimension {
    /// Those of a dimension that goes on where this one ends.
    fn strides_of_whole(self) -> (isize, isize) {
        (self.to_stride * self.extent as isize, self.from_stride * self.extent as isize)
    }

    fn can_be_rows_of(self, width: usize) -> bool {
        let pitches = width as isize..=MAX_PITCH;
        pitches.contains(&self.to_stride) && pitches.contains(&self.from_stride)
    }

    fn can_be_layers_of(self, rows: Dimension) -> bool {
        let fits = |layer_stride: isize, row_stride: isize| {
            layer_stride % row_stride == 0 && layer_stride / row_stride >= rows.extent as isize
        };
        fits(self.to_stride, rows.to_stride) && fits(self.from_stride, rows.from_stride)
    }
}

/// Takes the first dimension that suits, unless a later one saves many more calls of the driver.
fn take_for_box(
    dimensions: &mut Vec<Dimension>,
    suits: impl Fn(Dimension) -> bool,
) -> Option<Dimension> {
    /// A dimension this short costs few calls as a loop.
    const SHORT: usize = 8;
    let suiting = || (0..dimensions.len()).filter(|&index| suits(dimensions[index]));
    let index = suiting().find(|&index| dimensions[index].extent > SHORT).or(suiting().next())?;
    Some(dimensions.remove(index))
}

/// Calls `visit` with the two addresses of each point of these dimensions.
fn each_start(
    dimensions: &[Dimension],
    to: usize,
    from: usize,
    visit: &mut impl FnMut(usize, usize) -> Result,
) -> Result {
    let Some((outer, inner)) = dimensions.split_last() else { return visit(to, from) };
    (0..outer.extent as isize).try_for_each(|step| {
        let to = to.wrapping_add_signed(step * outer.to_stride);
        let from = from.wrapping_add_signed(step * outer.from_stride);
        if inner.is_empty() { visit(to, from) } else { each_start(inner, to, from, visit) }
    })
}
