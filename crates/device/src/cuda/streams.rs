//! CUDA's streams, as queues.

use super::current_gpu;
use crate::Result;
use crate::driver::{Handle, call};
use crate::gpu::Gpu;
use crate::queue::Queue;
use crate::selection::Platform;
use ferrotran_abi::offload::queue::{SYNCHRONOUS, join};
use std::cell::Cell;

/// A `cudaStream_t`.
pub type Stream = i64;

thread_local! {
    /// What `cudaforSetDefaultStream` has chosen.
    pub static DEFAULT_STREAM: Cell<Stream> = const { Cell::new(0) };
}

/// Nothing unless the current device is a GPU.
pub fn queue_of(stream: Stream) -> Result<Option<Queue<'static>>> {
    Ok(current_gpu()?.map(|gpu| gpu.queue_of_stream(Handle(stream as usize))))
}

/// The `device` argument of the ABI for a stream of the current device.
pub fn device_argument(stream: Stream) -> Result<i64> {
    let queue = queue_of(stream)?.map_or(SYNCHRONOUS, |queue| queue.id);
    Ok(join(Platform::get()?.current(), queue))
}

/// Waits for all of a GPU's work, that of libraries and of the user's CUDA C included.
pub fn synchronise_device(gpu: &Gpu) -> Result {
    gpu.queue(SYNCHRONOUS).complete_all()?;
    gpu.enter()?;
    call!(gpu.driver.synchronise_context()).map_err(|cause| format!("The device failed: {cause}"))
}
