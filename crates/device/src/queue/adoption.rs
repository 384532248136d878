//! The queues of CUDA streams that the program names by their handles.

use super::Queue;
use super::Queues;
use super::streams::Stream;
use crate::driver::{self, Handle, call};
use crate::gpu::Gpu;
use crate::{Result, lock};
use ferrotran_abi::offload::queue::SYNCHRONOUS;

/// Their numbers go down from this, which is far from those of OpenACC and OpenMP.
const FIRST_ADOPTED: i32 = -1 << 20;

impl Gpu {
    /// A stream that an OpenACC queue has lent keeps that queue. Stream 0 gets another than the
    /// synchronous one, so that the host does not wait for it.
    pub fn queue_of_stream(&self, handle: Handle) -> Queue<'_> {
        let streams = &mut lock(&self.queues).streams;
        let known = streams.active.iter().find(|&(&id, stream)| {
            id != SYNCHRONOUS
                && stream.handle.0 == handle.0
                && (stream.is_lent || stream.is_adopted)
        });
        if let Some((&id, _)) = known {
            return self.queue(id);
        }
        let id = (i32::MIN..=FIRST_ADOPTED).rev().find(|id| !streams.active.contains_key(id));
        let id = id.expect("a device has fewer streams than numbers");
        streams.add(id, handle);
        streams.stream(id).is_adopted = true;
        self.queue(id)
    }

    /// Whether some of what the runtime has issued is not known to be complete.
    pub fn has_work(&self) -> bool {
        lock(&self.queues).streams.active.values().any(Stream::has_work)
    }

    /// Carries out the PRINT and STOP statements of kernels on the program's streams.
    pub fn complete_logging_streams(&self) -> Result {
        let logging: Vec<i32> = (lock(&self.queues).streams.active.iter())
            .filter(|(_, stream)| stream.is_adopted && stream.logged.is_some())
            .map(|(&id, _)| id)
            .collect();
        logging.into_iter().try_for_each(|id| self.queue(id).complete())
    }
}

impl Queue<'_> {
    /// The stream, for an operation that the caller is about to give it. The driver may then make
    /// the host wait, so the queues are not locked meanwhile.
    pub fn stream(self) -> Result<Handle> {
        let streams = &mut self.state().streams;
        self.issue(streams, |_| Ok(()))?;
        Ok(streams.stream(self.id).handle)
    }

    /// Ends the queue once its work is complete, and gives the stream that it had.
    pub fn give_up_stream(self) -> Result<Handle> {
        self.complete_stream()?;
        let streams = &mut self.state().streams;
        let handle = streams.stream(self.id).handle;
        streams.active.remove(&self.id);
        Ok(handle)
    }

    /// A wait as CUDA's are. It covers what libraries have given the stream, and for stream 0 the
    /// earlier work of the blocking streams.
    pub fn complete_stream(self) -> Result {
        let is_stream_0 = self.mark_stream()?.0 == 0;
        self.complete()?;
        if is_stream_0 { self.gpu.complete_logging_streams() } else { Ok(()) }
    }

    /// Records an event, as only an operation on stream 0 is sure to wait for the other streams.
    pub fn mark_stream(self) -> Result<Handle> {
        let Queues { streams, event, .. } = &mut *self.state();
        let driver = self.gpu.driver;
        self.issue(streams, |stream| {
            if event.0 == 0 {
                call!(driver.create_event(event, driver::EVENT_WITHOUT_TIMING))?;
            }
            call!(driver.record_event(*event, stream))
        })?;
        Ok(streams.stream(self.id).handle)
    }
}
