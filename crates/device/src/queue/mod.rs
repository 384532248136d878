//! A GPU's activity queues, which are CUDA streams. The synchronous queue is the default stream,
//! where CUDA's libraries work too. It and the others wait for each other's earlier work.
//!
//! The host learns what is complete only by waiting. That is when freed memory becomes free for all
//! queues.

mod adoption;
mod delivery;
mod memory;
mod packing;
mod staging;
mod streams;
mod timing;
mod transfer;

pub use streams::Mark;
pub use timing::Timings;

use crate::driver::{self, Handle, call};
use crate::gpu::Gpu;
use crate::place::place;
use crate::{DeviceAddress, Result, lock};
use delivery::Delivery;
use ferrotran_abi::offload::queue::SYNCHRONOUS;
use memory::FreedBlock;
use staging::Staging;
use std::sync::MutexGuard;
use streams::Streams;

/// With this many deliveries or freed blocks pending, the host waits for the device.
const MAX_PENDING: usize = 4096;

/// The runtime's own queue, for what it sends once for the use of all queues.
pub const SETUP: i32 = i32::MIN;
/// It is never given work, so the memory that it allocates is free for every queue.
pub const WITHOUT_WORK: i32 = SETUP + 1;

#[derive(Default)]
pub struct Queues {
    streams: Streams,
    staging: Staging,
    /// In the order of their operations.
    deliveries: Vec<Delivery>,
    freed: Vec<FreedBlock>,
    event: Handle,
    /// The kernel that packs and unpacks sections, once it has been loaded.
    packer: Option<Handle>,
    /// The program has had device addresses, so a library may be working on the default stream.
    pub has_lent_addresses: bool,
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub gpu: &'a Gpu,
    pub id: i32,
}

impl<'a> Queue<'a> {
    fn other(self, id: i32) -> Self {
        Queue { id, ..self }
    }

    fn state(self) -> MutexGuard<'a, Queues> {
        lock(&self.gpu.queues)
    }

    /// The queues for which a wait has something to do. [`SETUP`] comes last, as a wait for another
    /// usually covers it.
    fn busy(self) -> Vec<Queue<'a>> {
        self.state().streams.active.keys().rev().map(|&id| self.other(id)).collect()
    }

    /// The queue's stream, ready for a call of the driver.
    fn handle(self, streams: &mut Streams) -> Result<Handle> {
        self.gpu.enter()?;
        if let Some(stream) = streams.active.get(&self.id) {
            return Ok(stream.handle);
        }
        let mut handle = Handle::default();
        if self.id != SYNCHRONOUS {
            match streams.spare.pop() {
                Some(spare) => handle = spare,
                None => call!(self.gpu.driver.create_stream(&mut handle, driver::STREAM_BLOCKING))?,
            }
        }
        streams.add(self.id, handle);
        Ok(handle)
    }

    /// The queue's stream, for the user's own calls of CUDA.
    pub fn lend(self) -> Result<Handle> {
        let streams = &mut self.state().streams;
        let handle = self.handle(streams)?;
        streams.stream(self.id).is_lent = true;
        Ok(handle)
    }

    /// Moves the queue to a stream of the user's.
    pub fn set_handle(self, handle: Handle) -> Result {
        self.complete()?;
        self.lend()?;
        self.state().streams.stream(self.id).handle = handle;
        Ok(())
    }

    /// Gives the stream an operation.
    fn issue(
        self,
        streams: &mut Streams,
        operation: impl FnOnce(Handle) -> Result,
    ) -> Result<Mark> {
        operation(self.handle(streams)?)?;
        Ok(streams.note_issued(self.id))
    }

    /// `launch` calls the driver with the stream. The queues are locked meanwhile.
    pub fn launch(self, launch: impl FnOnce(Handle) -> Result) -> Result {
        let _launching = self.gpu.log.launches.read();
        let streams = &mut self.state().streams;
        self.issue(streams, launch)?;
        streams.stream(self.id).last_kernel = Some(place());
        Ok(())
    }

    pub fn copy(self, to: DeviceAddress, from: DeviceAddress, bytes: usize) -> Result {
        if bytes == 0 {
            return Ok(());
        }
        let copy = |stream| call!(self.gpu.driver.copy(to, from, bytes, stream));
        self.issue(&mut self.state().streams, copy).map(drop)
    }

    pub fn fill(self, address: DeviceAddress, value: u8, bytes: usize) -> Result {
        let fill = |stream| call!(self.gpu.driver.fill(address, value, bytes, stream));
        self.issue(&mut self.state().streams, fill).map(drop)
    }

    /// Notes that the kernels on the queue may write to the log.
    pub fn note_logging(self) -> Result {
        let streams = &mut self.state().streams;
        self.handle(streams)?;
        let mark = streams.note_issued(self.id);
        streams.stream(self.id).logged = Some(mark.operation);
        Ok(())
    }

    /// A wait as the program sees it: the queue's copies have arrived, and its output has appeared.
    pub fn complete(self) -> Result {
        let logged = self.state().streams.active.get(&self.id).and_then(|stream| stream.logged);
        let Some(operation) = logged else { return self.synchronise() };
        self.gpu.wait_and_replay(self)?;
        self.state().streams.note_replayed(Mark { queue: self.id, operation });
        Ok(())
    }

    /// Waits for the stream, but leaves the log alone.
    pub fn synchronise(self) -> Result {
        let mut queues = self.state();
        let stream = queues.streams.active.get_mut(&self.id);
        let Some(stream) = stream.filter(|stream| stream.is_running()) else { return Ok(()) };
        let handle = stream.handle;
        let kernel = stream.last_kernel.take();
        let mark = Mark { queue: self.id, operation: stream.issued };
        // Other threads may go on using the device meanwhile.
        drop(queues);
        self.gpu.enter()?;
        call!(self.gpu.driver.synchronise(handle)).map_err(|cause| self.failure(kernel, &cause))?;
        let queues = &mut *self.state();
        queues.streams.note_complete(mark);
        queues.deliver(self.gpu);
        queues.staging.reclaim(&queues.streams);
        queues.release_freed(self.gpu)
    }

    /// The message for a wait that has failed. A GPU does not say which work was at fault.
    fn failure(self, last_kernel: Option<&str>, cause: &str) -> String {
        let subject = match last_kernel {
            _ if self.gpu.blame_kernel() => "The kernel".into(),
            Some(at) if at == place() => "The kernel".into(),
            Some(at) => format!("The kernel at {at}, or earlier work,"),
            None => return format!("The device failed: {cause}"),
        };
        format!("{subject} failed: {cause}{}", self.gpu.advice_on_failure())
    }

    pub fn complete_all(self) -> Result {
        let mut queues = self.state();
        if queues.has_lent_addresses {
            // This stands for the work that we know nothing of.
            self.other(SYNCHRONOUS).issue(&mut queues.streams, |_| Ok(()))?;
        }
        drop(queues);
        self.busy().into_iter().try_for_each(Queue::complete)
    }

    pub fn synchronise_all(self) -> Result {
        self.busy().into_iter().try_for_each(Queue::synchronise)
    }

    /// Ends a directive: a synchronous one is complete when the next statement starts.
    pub fn settle(self) -> Result {
        if self.id == SYNCHRONOUS { self.complete() } else { Ok(()) }
    }

    /// Says whether the queue has caught up, and if so completes it.
    pub fn poll(self) -> Result<bool> {
        let handle = self.state().streams.active.get(&self.id).map(|stream| stream.handle);
        let Some(handle) = handle else { return Ok(true) };
        self.gpu.enter()?;
        // SAFETY: the driver checks the handle.
        if unsafe { (self.gpu.driver.query)(handle) } == driver::NOT_READY {
            return Ok(false);
        }
        self.complete().map(|()| true)
    }

    pub fn poll_all(self) -> Result<bool> {
        self.busy().into_iter().try_fold(true, |all, queue| Ok(queue.poll()? && all))
    }

    /// Makes this queue wait for another, or for all. The synchronous one waits on the host.
    pub fn wait_for(self, other: Option<i32>) -> Result {
        if (self.id, other) == (SYNCHRONOUS, None) {
            return self.complete_all();
        }
        let others = other.map_or_else(|| self.busy(), |id| vec![self.other(id)]);
        others.into_iter().filter(|other| other.id != self.id).try_for_each(|other| match self.id {
            SYNCHRONOUS => other.complete(),
            _ => self.follow(other.id),
        })
    }

    /// All that the queue has been given so far.
    pub fn end(self) -> Mark {
        let issued = self.state().streams.active.get(&self.id).map(|stream| stream.issued);
        Mark { queue: self.id, operation: issued.unwrap_or(0) }
    }

    /// Makes later work on this queue wait for some of another's, unless it is sure to anyway.
    pub fn follow_mark(self, mark: Mark) -> Result {
        let is_ordered = self.state().streams.precedes(mark, self.id);
        if is_ordered { Ok(()) } else { self.follow(mark.queue) }
    }

    /// Makes later work on this queue wait for what another has now. The host does not wait.
    pub fn follow(self, id: i32) -> Result {
        let Queues { streams, event, .. } = &mut *self.state();
        let Some(other) = streams.active.get(&id) else { return Ok(()) };
        let awaited = Mark { queue: id, operation: other.issued };
        let may_log = other.logged.is_some();
        if !may_log && !other.is_lent && streams.precedes(awaited, self.id) {
            return Ok(());
        }
        let driver = self.gpu.driver;
        let other_stream = other.handle;
        let waiting = self.issue(streams, |stream| {
            if event.0 == 0 {
                call!(driver.create_event(event, driver::EVENT_WITHOUT_TIMING))?;
            }
            call!(driver.record_event(*event, other_stream))?;
            call!(driver.wait_for_event(stream, *event, 0))
        })?;
        streams.note_link(waiting, awaited);
        if may_log {
            streams.stream(self.id).logged = Some(waiting.operation);
        }
        Ok(())
    }
}
