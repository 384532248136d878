//! Streams and events. Without a GPU a stream is only a number, and an event is a time.

use super::arguments::{Argument, stream_in};
use super::{ask, routines};
use crate::cuda::current_gpu;
use crate::cuda::error::{self, Outcome};
use crate::cuda::streams::{self, DEFAULT_STREAM, Stream, queue_of};
use crate::driver::{self, Handle};
use crate::lock;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

const STREAM_NON_BLOCKING: c_uint = 1;
/// `cudaEventBlockingSync`, `cudaEventDisableTiming` and `cudaEventInterprocess`.
const EVENT_FLAGS: c_uint = 7;

#[derive(Clone, Copy)]
struct Event {
    has_timing: bool,
    /// When the host last recorded it.
    recorded: Option<Instant>,
}

/// The events that the program has made and not destroyed.
static EVENTS: Mutex<BTreeMap<usize, Event>> = Mutex::new(BTreeMap::new());

fn handle_without_gpu() -> Handle {
    /// CUDA's own streams have the lower ones.
    static NEXT: AtomicUsize = AtomicUsize::new(16);
    Handle(NEXT.fetch_add(1, Ordering::Relaxed))
}

fn create_stream(stream: &mut Stream, flags: c_uint, priority: c_int) -> Outcome {
    let mut handle = handle_without_gpu();
    if flags > STREAM_NON_BLOCKING {
        return Err(error::INVALID_VALUE.into());
    } else if let Some(gpu) = current_gpu()? {
        ask!(gpu.create_stream_with_priority(&mut handle, flags, priority))?;
    }
    *stream = handle.0 as Stream;
    Ok(streams::note_created(*stream)?)
}

fn create_event(event: &mut Handle, flags: c_uint) -> Outcome {
    *event = handle_without_gpu();
    if flags & !EVENT_FLAGS != 0 {
        return Err(error::INVALID_VALUE.into());
    } else if let Some(gpu) = current_gpu()? {
        ask!(gpu.create_event(event, flags))?;
    }
    let has_timing = flags & driver::EVENT_WITHOUT_TIMING == 0;
    lock(&EVENTS).insert(event.0, Event { has_timing, recorded: None });
    Ok(())
}

fn known(event: Handle) -> Outcome<Event> {
    lock(&EVENTS).get(&event.0).copied().ok_or(error::INVALID_HANDLE.into())
}

fn query_event(event: Handle) -> Outcome {
    known(event)?;
    let Some(gpu) = current_gpu()? else { return Ok(()) };
    ask!(gpu.query_event(event))
}

routines! {
    fn cudaStreamCreate(stream: &mut Stream) { create_stream(stream, 0, 0) }
    fn cudaStreamCreateWithFlags(stream: &mut Stream, flags: c_uint) {
        create_stream(stream, flags, 0)
    }
    fn cudaStreamCreateWithPriority(stream: &mut Stream, flags: c_uint, priority: c_int) {
        create_stream(stream, flags, priority)
    }
    fn cudaDeviceGetStreamPriorityRange(least: &mut c_int, greatest: &mut c_int) {
        (*least, *greatest) = (0, 0);
        let Some(gpu) = current_gpu()? else { return Ok(()) };
        ask!(gpu.priority_range(least, greatest))
    }
    fn cudaStreamDestroy(stream: Argument) {
        let stream = stream.integer("stream")?;
        if !streams::is_created(stream) {
            return Err(error::INVALID_HANDLE.into());
        }
        let queue = queue_of(stream)?;
        streams::note_destroyed(stream);
        let Some(queue) = queue else { return Ok(()) };
        let (gpu, handle) = (queue.gpu, queue.give_up_stream()?);
        ask!(gpu.destroy_stream(handle))
    }
    fn cudaStreamSynchronize(stream: Option<Argument>) {
        Ok(queue_of(stream_in(stream)?)?.map_or(Ok(()), |queue| queue.complete_stream())?)
    }
    fn cudaStreamQuery(stream: Argument) {
        match queue_of(stream.integer("stream")?)? {
            Some(queue) if !queue.poll()? => Err(driver::NOT_READY.into()),
            _ => Ok(()),
        }
    }
    fn cudaStreamWaitEvent(stream: Argument, event: &Handle, flags: c_uint) {
        known(*event)?;
        let Some(queue) = queue_of(stream.integer("stream")?)? else { return Ok(()) };
        let (gpu, stream) = (queue.gpu, queue.stream()?);
        ask!(gpu.wait_for_event(stream, *event, flags))
    }
    fn cudaforSetDefaultStream(devptr: Option<Argument>, stream: Option<Argument>) {
        match (devptr, stream) {
            (Some(data), Some(_)) => streams::associate(data.data().address, stream_in(stream)?),
            _ => DEFAULT_STREAM.set(stream_in(stream.or(devptr))?),
        }
        Ok(())
    }

    fn cudaEventCreate(event: &mut Handle) { create_event(event, 0) }
    fn cudaEventCreateWithFlags(event: &mut Handle, flags: c_uint) { create_event(event, flags) }
    fn cudaEventDestroy(event: &Handle) {
        lock(&EVENTS).remove(&event.0).ok_or(error::INVALID_HANDLE)?;
        let Some(gpu) = current_gpu()? else { return Ok(()) };
        ask!(gpu.destroy_event(*event))
    }
    fn cudaEventRecord(event: &Handle, stream: Option<Argument>) {
        let earlier = known(*event)?;
        if let Some(queue) = queue_of(stream_in(stream)?)? {
            let (gpu, stream) = (queue.gpu, queue.stream()?);
            ask!(gpu.record_event(*event, stream))?;
        }
        lock(&EVENTS).insert(event.0, Event { recorded: Some(Instant::now()), ..earlier });
        Ok(())
    }
    fn cudaEventQuery(event: &Handle) { query_event(*event) }
    fn cudaEventSynchronize(event: &Handle) {
        known(*event)?;
        let Some(gpu) = current_gpu()? else { return Ok(()) };
        ask!(gpu.wait_on_host(*event))?;
        Ok(gpu.complete_logging_streams()?)
    }
    fn cudaEventElapsedTime(milliseconds: &mut f32, start: &Handle, end: &Handle) {
        let recorded = |event: Handle| -> Outcome<Instant> {
            let Event { has_timing, recorded } = known(event)?;
            let time = recorded.filter(|_| has_timing).ok_or(error::INVALID_HANDLE)?;
            query_event(event).map(|()| time)
        };
        let (first, second) = (recorded(*start)?, recorded(*end)?);
        let Some(gpu) = current_gpu()? else {
            // One of the two is zero.
            *milliseconds = ((second - first).as_secs_f32() - (first - second).as_secs_f32()) * 1e3;
            return Ok(());
        };
        ask!(gpu.elapsed_time(milliseconds, *start, *end))
    }
}

#[unsafe(export_name = "ferrotran_cudaforGetDefaultStream")]
extern "C" fn default_stream(devptr: Option<Argument<'_>>) -> Stream {
    let own = devptr.and_then(|data| streams::associated_with(data.data().address));
    own.unwrap_or(DEFAULT_STREAM.get())
}
