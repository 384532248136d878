//! Starting a kernel. A launch never waits, and takes what memory it needs from the pool.

use super::limits::RESIDENT_THREADS;
use super::{Gpu, scratch};
use crate::driver::{self, Driver, Handle, Status};
use crate::profile::{Activity, Workers};
use crate::queue::Queue;
use crate::shape::{self, Shape};
use crate::{DeviceAddress, Result, lock};
use ferrotran_abi::launch::{
    ALIGNMENT, Aligned, Executor, GRID_BLOCK_THREADS, Geometry, Header, Kernel, MAX_BLOCK_THREADS,
    MAX_NARROW_EXTENT, MAX_PARAMETER_BYTES, MAX_WIDE_EXTENT, Request, WARP,
};
use std::ffi::c_char;

/// Larger arrays are reduced by atomic operations if the kernel can, as a copy for each thread
/// would cost more to merge than the loop does to run.
const MAX_COPIED_ARRAY_BYTES: i64 = 4 << 10;

/// One launch of a kernel, as compiled code asks for it.
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub geometry: &'a Geometry,
    pub request: &'a Request,
    /// The count of each loop of the nest.
    pub counts: &'a [i64],
    /// They are aligned, and start with room for the header.
    pub arguments: &'a mut [u8],
    pub header: Header,
}

impl Launch<'_> {
    /// The name of the kernel's aligned version, if it has one that suits these arguments.
    fn entry_name(&self) -> *const c_char {
        // SAFETY: the record is static.
        let Aligned { name, masks } = unsafe { &*self.kernel.aligned };
        // The runtime's own addresses are aligned, and not yet in the header.
        let mut own = self.arguments.iter().step_by(8).zip(masks).skip(size_of::<Header>() / 8);
        let suits = name[0] != 0 && own.all(|(low, mask)| low & mask == 0);
        if suits { name.as_ptr() } else { self.kernel.name }
    }

    fn grid_extents(&self) -> Result<[u64; 3]> {
        let mut extents = [1_i64; 3];
        for (&count, &axis) in self.counts.iter().zip(&self.geometry.axes) {
            extents[usize::from(axis)] *= count;
        }
        let along_x = if self.geometry.is_wide { MAX_WIDE_EXTENT } else { MAX_NARROW_EXTENT };
        let limits = [along_x, MAX_NARROW_EXTENT, MAX_NARROW_EXTENT];
        match extents.into_iter().zip(limits).find(|(extent, limit)| extent > limit) {
            Some((extent, limit)) => {
                Err(format!("A loop has {extent} iterations, and the limit on a GPU is {limit}"))
            }
            None => Ok(extents.map(i64::unsigned_abs)),
        }
    }

    /// Its blocks cost memory, or time at their end, so more than can run at once are of no use.
    fn wants_few_blocks(&self) -> bool {
        !self.kernel.finish_name.is_null() || self.geometry.uses_scratch
    }
}

/// A kernel's parameters, as the driver takes them.
pub(super) struct Arguments<'a>(&'a [u8]);

impl<'a> Arguments<'a> {
    /// `all` are aligned, and start with room for the header.
    pub(super) fn new(all: &'a mut [u8], header: Header) -> Self {
        // SAFETY: as above.
        unsafe { all.as_mut_ptr().cast::<Header>().write(header) };
        Arguments(if header.arguments == 0 { all } else { &all[..size_of::<Header>()] })
    }

    pub(super) fn launch(
        &self,
        driver: &Driver,
        entry: Handle,
        shape: Shape,
        shared_bytes: u32,
        stream: Handle,
    ) -> Status {
        let Shape { threads: [tx, ty, tz], blocks: [bx, by, bz], .. } = shape;
        let size = self.0.len();
        let mut extra = [
            driver::LAUNCH_ARGUMENTS,
            self.0.as_ptr().expose_provenance(),
            driver::LAUNCH_ARGUMENT_BYTES,
            (&raw const size).expose_provenance(),
            driver::LAUNCH_END,
        ];
        let extra = extra.as_mut_ptr();
        // SAFETY: the driver checks the handles, and copies the parameters.
        unsafe { (driver.launch)(entry, bx, by, bz, tx, ty, tz, shared_bytes, stream, 0, extra) }
    }
}

pub(super) fn volume(extents: [u32; 3]) -> u64 {
    extents.into_iter().map(u64::from).product()
}

impl Gpu {
    /// The multiprocessors that launches are shaped for. Were the simulator's all used, only a very
    /// large test would have threads that take several iterations.
    fn multiprocessors_to_fill(&self) -> u64 {
        if self.driver.is_simulator() { 1 } else { self.multiprocessors.into() }
    }

    /// The most blocks of this size that are worth starting, and that memory allows.
    fn room_for_blocks(
        &self,
        launch: &Launch,
        entry: Handle,
        threads: u64,
        multiprocessors: u64,
    ) -> Result<u64> {
        let mut room = (self.resident_blocks(entry, threads)? * multiprocessors).max(1);
        if launch.geometry.uses_scratch {
            let known = scratch::known_bytes(launch.geometry, launch.request, threads);
            room = room.min(self.blocks_with_scratch(launch.geometry, known)?);
        }
        if launch.header.record_bytes > launch.kernel.record_bytes {
            // One thread merges each element of an array from all the records.
            let fitting = self.scratch_limit()? / launch.header.record_bytes.unsigned_abs();
            room = room.min(4 * multiprocessors.max(4)).min(fitting.max(1));
        }
        Ok(room)
    }

    /// Also fills in the header's account of them.
    fn shapes(
        &self,
        launch: &mut Launch,
        entry: Handle,
        multiprocessors: u64,
    ) -> Result<Vec<Shape>> {
        match launch.geometry.executor {
            Executor::GridPoint | Executor::GridStride => {
                self.grid_shapes(launch, entry, multiprocessors)
            }
            _ => Ok(vec![self.gang_shape(launch, entry, multiprocessors)?]),
        }
    }

    fn grid_shapes(
        &self,
        launch: &mut Launch,
        entry: Handle,
        multiprocessors: u64,
    ) -> Result<Vec<Shape>> {
        let extents = launch.grid_extents()?;
        launch.header.extents = extents.map(|extent| extent as i64);
        if launch.geometry.executor == Executor::GridPoint {
            return Ok(shape::covering(extents).collect());
        }
        let room =
            self.room_for_blocks(launch, entry, GRID_BLOCK_THREADS.into(), multiprocessors)?;
        Ok(vec![shape::striding(extents, room)])
    }

    fn gang_shape(
        &self,
        launch: &mut Launch,
        entry: Handle,
        multiprocessors: u64,
    ) -> Result<Shape> {
        let Launch { kernel, geometry, request, .. } = *launch;
        let capacity = multiprocessors * u64::from(RESIDENT_THREADS);
        let mut threads = shape::threads_of_gang(geometry, request, capacity);
        let block_for = |threads: u64| match geometry.has_threads {
            true => threads.next_multiple_of(WARP.into()),
            false => 1,
        };
        // A block may need more registers than a multiprocessor has, or too much scratch memory.
        while threads > WARP.into() && !self.block_fits(launch, entry, block_for(threads))? {
            threads = block_for(threads / 2);
        }
        let block = block_for(threads);
        let wanted = shape::gangs_wanted(geometry.executor, request, threads);
        let gangs = match wanted {
            _ if kernel.is_of_one_team && geometry.asks => 1,
            // A program that can count its gangs gets all that it asks for.
            Some(gangs) if request.gangs > 0 && (kernel.is_of_gangs || geometry.asks) => gangs,
            Some(gangs) if gangs == 1 || !launch.wants_few_blocks() => gangs,
            _ => wanted.unwrap_or(u64::MAX).min(self.room_for_blocks(
                launch,
                entry,
                block,
                multiprocessors,
            )?),
        };
        launch.header.gangs = gangs as i64;
        launch.header.threads = threads as u32;
        Ok(shape::linear(gangs, block))
    }

    fn block_fits(&self, launch: &Launch, entry: Handle, threads: u64) -> Result<bool> {
        let has_scratch = !launch.geometry.uses_scratch
            || scratch::known_bytes(launch.geometry, launch.request, threads)
                <= self.scratch_limit()?;
        Ok(has_scratch && self.resident_blocks(entry, threads)? > 0)
    }

    pub fn launch(&self, queue: Queue<'_>, launch: Launch) -> Result {
        let Launch { kernel, geometry, request, .. } = launch;
        let entry = self.entry(kernel, geometry, launch.entry_name())?;
        let is_atomic = geometry.has_atomic_version && request.array_bytes > MAX_COPIED_ARRAY_BYTES;
        let without_copies = Request {
            private_bytes: (request.private_bytes - request.array_bytes).max(0),
            inner_private_bytes: (request.inner_private_bytes - request.array_bytes).max(0),
            ..*request
        };
        let mut launch =
            Launch { request: if is_atomic { &without_copies } else { request }, ..launch };
        launch.header.reduces_atomically = is_atomic.into();
        launch.header.record_bytes =
            kernel.record_bytes + if is_atomic { 0 } else { request.array_bytes };
        launch.header.thread_limit = match request.thread_limit {
            limit @ 1.. => limit.min(MAX_BLOCK_THREADS.into()) as u32,
            _ => MAX_BLOCK_THREADS,
        };
        // The simulator's blocks, though fewer, get no more of the open buffer than a GPU's would.
        let mut blocks_of_gpu = 0;
        if geometry.has_open_scratch && self.driver.is_simulator() {
            let on_gpu = self.shapes(&mut launch, entry, self.multiprocessors.into())?;
            blocks_of_gpu = volume(on_gpu[0].blocks);
        }
        let shapes = self.shapes(&mut launch, entry, self.multiprocessors_to_fill())?;
        let [blocks, threads] = [shapes[0].blocks, shapes[0].threads].map(volume);

        let mut borrowed = Vec::new();
        // The lock is held until the kernel is on its queue, so that the next user can follow it.
        let mut open_buffer = geometry.has_open_scratch.then(|| lock(&self.open_buffer));
        if let Some(open_buffer) = &mut open_buffer {
            let (address, bytes) = self.take_open_buffer(queue, open_buffer)?;
            launch.header.scratch = address;
            launch.header.scratch_bytes =
                (bytes / blocks.max(blocks_of_gpu) / ALIGNMENT * ALIGNMENT) as i64;
        } else if geometry.uses_scratch {
            let bytes = scratch::known_bytes(geometry, launch.request, threads);
            launch.header.scratch = scratch::allocate(queue, bytes.saturating_mul(blocks))?;
            launch.header.scratch_bytes = bytes as i64;
            borrowed.push(launch.header.scratch);
        }
        if launch.header.record_bytes > 0 {
            let bytes = blocks * launch.header.record_bytes.unsigned_abs();
            launch.header.records = queue.allocate_or_fail(bytes as usize, "partial results")?;
            borrowed.push(launch.header.records);
        }
        if launch.arguments.len() > MAX_PARAMETER_BYTES {
            launch.header.arguments = self.send_arguments(queue, launch.arguments)?;
            borrowed.push(launch.header.arguments);
        }

        queue.timed(|| {
            shapes.iter().try_for_each(|&shape| self.start(queue, entry, shape, &mut launch))?;
            drop(open_buffer);
            if launch.header.record_bytes > 0 {
                launch.header.gangs = blocks as i64;
                self.merge_records(queue, &mut launch)?;
            }
            Ok(Activity::Kernel(Workers::Blocks(shapes[0])))
        })?;
        borrowed.into_iter().try_for_each(|address| queue.free(address))
    }

    /// For those that are too large to be parameters. The caller frees the copy.
    pub(super) fn send_arguments(
        &self,
        queue: Queue<'_>,
        arguments: &[u8],
    ) -> Result<DeviceAddress> {
        let copy = queue.allocate_or_fail(arguments.len(), "the arguments of a kernel")?;
        queue.write(copy, arguments.as_ptr().expose_provenance(), arguments.len()).map(|()| copy)
    }

    /// The first block merges the scalars, and all share the elements of arrays.
    fn merge_records(&self, queue: Queue<'_>, launch: &mut Launch) -> Result {
        let entry = self.entry(launch.kernel, launch.geometry, launch.kernel.finish_name)?;
        let threads = u64::from(GRID_BLOCK_THREADS);
        let array_words =
            (launch.header.record_bytes - launch.kernel.record_bytes).unsigned_abs() / 8;
        let blocks = array_words.div_ceil(threads).clamp(1, 8 * self.multiprocessors_to_fill());
        self.start(queue, entry, shape::linear(blocks, threads), launch)
    }

    fn start(&self, queue: Queue<'_>, entry: Handle, shape: Shape, launch: &mut Launch) -> Result {
        let header = Header { first: shape.first, ..launch.header };
        let arguments = Arguments::new(launch.arguments, header);
        queue
            .launch(|stream| {
                self.driver.check(arguments.launch(self.driver, entry, shape, 0, stream))
            })
            .map_err(|cause| format!("The kernel failed: {cause}{}", self.advice_on_failure()))
    }
}
