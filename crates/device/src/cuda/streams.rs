//! CUDA's streams, as queues.

use super::gpu;
use crate::driver::{Handle, call};
use crate::gpu::Gpu;
use crate::queue::Queue;
use crate::selection::Platform;
use crate::{Result, lock};
use ferrotran_abi::offload::queue::{SYNCHRONOUS, join};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

/// A `cudaStream_t`.
pub type Stream = i64;

thread_local! {
    /// What `cudaforSetDefaultStream` has chosen for this thread.
    pub static DEFAULT_STREAM: Cell<Stream> = const { Cell::new(0) };
}

/// The number of the device of each stream that `cudafor` has made and not destroyed.
static CREATED: Mutex<BTreeMap<Stream, i64>> = Mutex::new(BTreeMap::new());
/// What `cudaforSetDefaultStream` has chosen for some variables, by their addresses.
static ASSOCIATED: Mutex<BTreeMap<usize, Stream>> = Mutex::new(BTreeMap::new());

pub fn note_created(stream: Stream) -> Result {
    lock(&CREATED).insert(stream, Platform::get()?.current());
    Ok(())
}

pub fn is_created(stream: Stream) -> bool {
    lock(&CREATED).contains_key(&stream)
}

pub fn note_destroyed(stream: Stream) {
    lock(&CREATED).remove(&stream);
    lock(&ASSOCIATED).retain(|_, other| *other != stream);
    if DEFAULT_STREAM.get() == stream {
        DEFAULT_STREAM.set(0);
    }
}

pub fn associate(variable: usize, stream: Stream) {
    lock(&ASSOCIATED).insert(variable, stream);
}

pub fn dissociate(variable: usize) {
    lock(&ASSOCIATED).remove(&variable);
}

pub fn associated_with(variable: usize) -> Option<Stream> {
    lock(&ASSOCIATED).get(&variable).copied()
}

/// A stream of OpenACC's or of the user's CUDA C is taken to be the current device's.
fn device_of(stream: Stream) -> Result<i64> {
    Ok(lock(&CREATED).get(&stream).copied().unwrap_or(Platform::get()?.current()))
}

/// Nothing unless the stream's device is a GPU.
pub fn queue_of(stream: Stream) -> Result<Option<Queue<'static>>> {
    Ok(gpu(device_of(stream)?)?.map(|gpu| gpu.queue_of_stream(Handle(stream as usize))))
}

/// The `device` argument of the ABI for a stream of the current device.
pub fn device_argument(stream: Stream) -> Result<i64> {
    let (owner, current) = (device_of(stream)?, Platform::get()?.current());
    if owner != current {
        return Err(format!(
            "The stream is one of device {owner}, but device {current} is current"
        ));
    }
    Ok(join(current, queue_of(stream)?.map_or(SYNCHRONOUS, |queue| queue.id)))
}

/// The thread's default stream, unless that is another device's.
fn default_stream() -> Result<Stream> {
    let chosen = DEFAULT_STREAM.get();
    Ok(if device_of(chosen)? == Platform::get()?.current() { chosen } else { 0 })
}

/// The queue for work that names no stream. It follows the streams that variables have been given,
/// as the work may be on parts of those variables.
pub fn default_queue() -> Result<Option<Queue<'static>>> {
    let Some(own) = queue_of(default_stream()?)? else { return Ok(None) };
    let of_variables: BTreeSet<Stream> = lock(&ASSOCIATED).values().copied().collect();
    for stream in of_variables {
        if let Some(other) = queue_of(stream)?.filter(|other| std::ptr::eq(other.gpu, own.gpu)) {
            own.follow(other.id)?;
        }
    }
    Ok(Some(own))
}

pub fn has_associations() -> bool {
    !lock(&ASSOCIATED).is_empty()
}

/// Waits for all of a GPU's work, that of libraries and of the user's CUDA C included.
pub fn synchronise_device(gpu: &Gpu) -> Result {
    gpu.queue(SYNCHRONOUS).complete_all()?;
    gpu.enter()?;
    call!(gpu.driver.synchronise_context()).map_err(|cause| format!("The device failed: {cause}"))
}
