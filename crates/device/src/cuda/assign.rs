//! Assignments of which a side may lie on a device.

use super::copy::{Dimension, StridedCopy};
use super::gpu;
use super::memory::{Location, locate};
use super::streams::{default_queue, has_associations};
use crate::driver::Handle;
use crate::place::place;
use crate::queue::Queue;
use crate::selection::Platform;
use crate::span::{Span, common};
use crate::{Result, cpu, host, lock};
use ferrotran_abi::descriptor::Header;
use std::collections::BTreeSet;
use std::sync::Mutex;

/// So much of a repeated value is made on the host. The device doubles that until it has enough.
const PATTERN_BYTES: usize = 64 << 10;

/// One side of an assignment.
#[derive(Clone)]
struct Side {
    first: usize,
    /// In bytes. A scalar's are 0.
    strides: Vec<isize>,
}

struct Shape {
    element_bytes: usize,
    extents: Vec<usize>,
}

impl Shape {
    fn bytes(&self) -> usize {
        self.extents.iter().product::<usize>() * self.element_bytes
    }

    fn copy(&self, to: &Side, from: &Side) -> StridedCopy {
        let dimensions = self.extents.iter().enumerate().map(|(index, &extent)| Dimension {
            extent,
            to_stride: to.strides[index],
            from_stride: from.strides[index],
        });
        StridedCopy::new(to.first, from.first, self.element_bytes, dimensions)
    }

    /// The elements in order and without gaps, from `first` on.
    fn packed_at(&self, first: usize) -> Side {
        let strides = self.extents.iter().scan(self.element_bytes, |stride, extent| {
            Some(std::mem::replace(stride, *stride * extent) as isize)
        });
        Side { first, strides: strides.collect() }
    }

    fn is_packed(&self, side: &Side) -> bool {
        self.copy(side, side).dimensions.is_empty()
    }

    fn span(&self, side: &Side) -> Span {
        let mut span = side.first..side.first + self.element_bytes;
        for (&extent, &stride) in self.extents.iter().zip(&side.strides) {
            let reach = (extent - 1) * stride.unsigned_abs();
            if stride < 0 { span.start -= reach } else { span.end += reach }
        }
        span
    }

    fn overlap(&self, to: &Side, from: &Side) -> bool {
        !common(&self.span(to), &self.span(from)).is_empty()
    }

    /// Turns round, on both sides, the dimensions that go down on the first. The driver only goes up.
    fn make_ascending(&self, leading: &mut Side, other: &mut Side) {
        for (index, &extent) in self.extents.iter().enumerate() {
            if leading.strides[index] < 0 {
                for side in [&mut *leading, &mut *other] {
                    let stride = side.strides[index];
                    side.first = side.first.wrapping_add_signed((extent as isize - 1) * stride);
                    side.strides[index] = -stride;
                }
            }
        }
    }

    /// Gives `work` room on the host for all the elements.
    fn with_buffer(&self, work: impl FnOnce(Side) -> Result) -> Result {
        let mut buffer = Vec::<u8>::new();
        buffer.try_reserve_exact(self.bytes()).map_err(|_| {
            format!("Out of memory: an assignment needs {} bytes on the host", self.bytes())
        })?;
        work(self.packed_at(buffer.as_mut_ptr().expose_provenance()))
    }
}

impl Side {
    fn is_scalar(&self) -> bool {
        self.strides.iter().all(|&stride| stride == 0)
    }
}

/// NVIDIA's compiler lets two arrays differ in their last extent, and its own examples do so.
fn common_extents(mut to: Vec<usize>, from: &[usize]) -> Result<Vec<usize>> {
    static WARNED_AT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let Some((&last, leading)) = from.split_last().filter(|_| to != from) else { return Ok(to) };
    let mismatch = format!("An array of shape {from:?} is assigned to one of shape {to:?}");
    if to.len() != from.len() || !to.starts_with(leading) {
        return Err(mismatch);
    } else if lock(&WARNED_AT).insert(place()) {
        let place = place();
        eprintln!("Fortran runtime warning: {mismatch} at {place}; only what both have is copied");
    }
    to[leading.len()] = to[leading.len()].min(last);
    Ok(to)
}

pub fn assign(to: &Header, from: &Header) -> Result {
    // SAFETY: compiled code passes whole descriptors.
    let (to_dims, from_dims) = unsafe { (Header::dims(to), Header::dims(from)) };
    let extents: Vec<usize> = to_dims.iter().map(|dim| dim.extent.max(0) as usize).collect();
    let from_extents: Vec<usize> = from_dims.iter().map(|dim| dim.extent.max(0) as usize).collect();
    let extents = common_extents(extents, &from_extents)?;
    let shape = Shape { element_bytes: to.elem_len, extents };
    if shape.bytes() == 0 {
        return Ok(());
    } else if to.base_addr.is_null() || from.base_addr.is_null() {
        return Err("A side of this assignment is not allocated".into());
    }
    let side = |header: &Header, dims: &[ferrotran_abi::descriptor::Dim]| {
        let mut strides: Vec<isize> = dims.iter().map(|dim| dim.stride as isize).collect();
        strides.resize(shape.extents.len(), 0);
        Side { first: header.base_addr.expose_provenance(), strides }
    };
    let (to, from) = (side(to, to_dims), side(from, from_dims));
    match default_queue()? {
        Some(queue) => assign_with_gpu(queue, &shape, to, from),
        None => assign_on_host(&shape, &to, &from),
    }
}

fn assign_on_host(shape: &Shape, to: &Side, from: &Side) -> Result {
    if from.is_scalar() && shape.is_packed(to) {
        fill_on_host(to.first, from.first, shape.element_bytes, shape.bytes());
        return Ok(());
    }
    let copy = shape.copy(to, from);
    if copy.dimensions.is_empty() || !shape.overlap(to, from) {
        copy.run_on_host();
        return Ok(());
    }
    shape.with_buffer(|buffer| {
        shape.copy(&buffer, from).run_on_host();
        shape.copy(to, &buffer).run_on_host();
        Ok(())
    })
}

/// Repeats an element, which may be one of those that are set, over so many bytes.
pub fn fill_on_host(to: usize, element: usize, element_bytes: usize, bytes: usize) {
    /// Below this, starting threads costs more than it saves.
    const PATTERNS_FOR_ONE_THREAD: usize = 16;
    let pattern = pattern_of(element, element_bytes, bytes);
    let fill = |patterns: std::ops::Range<i64>| {
        for offset in patterns.map(|index| index as usize * pattern.len()) {
            let length = pattern.len().min(bytes - offset);
            cpu::copy(to + offset, pattern.as_ptr().expose_provenance(), length);
        }
    };
    match bytes.div_ceil(pattern.len()) {
        count @ ..=PATTERNS_FOR_ONE_THREAD => fill(0..count as i64),
        count => host::share_among_threads(count as i64, &fill),
    }
}

/// Whole copies of an element of the host's, for the start of so many bytes.
fn pattern_of(element: usize, element_bytes: usize, bytes: usize) -> Vec<u8> {
    let copies = (bytes.min(PATTERN_BYTES) / element_bytes).max(1);
    crate::span::contents(&(element..element + element_bytes)).repeat(copies)
}

/// Like [`fill_on_host`], as work of a queue. The element is the host's.
pub fn fill_on_gpu(
    queue: Queue<'_>,
    to: usize,
    element: usize,
    element_bytes: usize,
    bytes: usize,
) -> Result {
    let pattern = pattern_of(element, element_bytes, bytes);
    if pattern[..element_bytes].iter().all(|&byte| byte == pattern[0]) {
        return queue.fill(to as u64, pattern[0], bytes);
    }
    let mut filled = pattern.len();
    StridedCopy::contiguous(to, pattern.as_ptr().expose_provenance(), filled).issue(queue)?;
    while filled < bytes {
        let length = filled.min(bytes - filled);
        StridedCopy::contiguous(to + filled, to, length).issue(queue)?;
        filled += length;
    }
    Ok(())
}

/// The queue for memory at a location: `own` on the current device, and stream 0 on another.
pub fn queue_at(location: Location, own: Queue<'static>) -> Result<Option<Queue<'static>>> {
    match location {
        Location::Host => Ok(None),
        Location::Device(number) if number == Platform::get()?.current() => Ok(Some(own)),
        Location::Device(number) => {
            Ok(gpu(number)?.map(|gpu| gpu.queue_of_stream(Handle::default())))
        }
    }
}

fn assign_with_gpu(own: Queue<'static>, shape: &Shape, mut to: Side, mut from: Side) -> Result {
    let to_queue = queue_at(locate(own.gpu, to.first)?, own)?;
    let from_queue = queue_at(locate(own.gpu, from.first)?, own)?;
    match (to_queue, from_queue) {
        (None, None) => own.complete_stream().and_then(|()| assign_on_host(shape, &to, &from)),
        (Some(queue), None) => send(queue, shape, to, from),
        (None, Some(queue)) => fetch(queue, shape, to, from),
        (Some(to_queue), Some(from_queue))
            if from.is_scalar() && shape.bytes() > shape.element_bytes =>
        {
            let element = Shape { element_bytes: shape.element_bytes, extents: Vec::new() };
            element.with_buffer(|buffer| {
                let first = buffer.first;
                fetch(from_queue, &element, buffer, element.packed_at(from.first))?;
                send(to_queue, shape, to, Side { first, ..from })
            })
        }
        (Some(to_queue), Some(from_queue)) => {
            shape.make_ascending(&mut to, &mut from);
            if shape.overlap(&to, &from) || from.strides.iter().any(|&stride| stride < 0) {
                return shape.with_buffer(|buffer| {
                    fetch(from_queue, shape, buffer.clone(), from)?;
                    send(to_queue, shape, to, buffer)
                });
            }
            copy_between_devices(&shape.copy(&to, &from), to_queue, from_queue)?;
            // The next work on the variable may be on a stream of its own.
            if has_associations() { to_queue.complete_stream() } else { Ok(()) }
        }
    }
}

/// The copy follows the work of both queues. Between two devices, the host waits for it.
pub fn copy_between_devices(copy: &StridedCopy, to: Queue<'_>, from: Queue<'_>) -> Result {
    if std::ptr::eq(to.gpu, from.gpu) {
        return copy.issue(to);
    }
    from.complete_stream()?;
    copy.issue(to)?;
    to.complete_stream()
}

fn send(queue: Queue<'_>, shape: &Shape, mut to: Side, mut from: Side) -> Result {
    shape.make_ascending(&mut to, &mut from);
    if shape.is_packed(&from) {
        return shape.copy(&to, &from).issue(queue).and_then(|()| queue.complete_stream());
    }
    // The host reads the source itself, which may be managed memory that a kernel is writing.
    queue.complete_stream()?;
    if from.is_scalar() && shape.is_packed(&to) {
        fill_on_gpu(queue, to.first, from.first, shape.element_bytes, shape.bytes())?;
        return queue.complete_stream();
    }
    shape.with_buffer(|buffer| {
        assign_on_host(shape, &buffer, &from)?;
        shape.copy(&to, &buffer).issue(queue)?;
        queue.complete_stream()
    })
}

fn fetch(queue: Queue<'_>, shape: &Shape, mut to: Side, mut from: Side) -> Result {
    if from.is_scalar() && shape.bytes() > shape.element_bytes {
        let element = Shape { element_bytes: shape.element_bytes, extents: Vec::new() };
        return element.with_buffer(|buffer| {
            let first = buffer.first;
            fetch(queue, &element, buffer, element.packed_at(from.first))?;
            assign_on_host(shape, &to, &Side { first, ..from })
        });
    }
    shape.make_ascending(&mut from, &mut to);
    if shape.is_packed(&to) {
        return shape.copy(&to, &from).issue(queue).and_then(|()| queue.complete_stream());
    }
    shape.with_buffer(|buffer| {
        shape.copy(&buffer, &from).issue(queue)?;
        queue.complete_stream()?;
        assign_on_host(shape, &to, &buffer)
    })
}
