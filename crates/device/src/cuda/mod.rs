//! CUDA Fortran: what compiled code calls (see [`ferrotran_abi::cuda`]), and `cudafor`'s routines.
//!
//! It uses the devices, contexts and pools that OpenACC and OpenMP use, and its streams are queues
//! like theirs. On `cpu` and `host` every operation is complete when it returns.

mod assign;
mod copy;
mod error;
mod exports;
mod grid;
mod memory;
mod routines;
mod stand_in;
mod statics;
mod streams;

pub use memory::{
    allocate, allocate_on_heap, device_allocation_near, free, is_followed_by_host, is_managed,
};
pub use statics::{TrackedCopies, is_tracked};

use crate::Result;
use crate::gpu::Gpu;
use crate::selection::device;
use ferrotran_abi::offload::DEFAULT_DEVICE;

/// A device, ready for any call of the driver. Nothing if it has the host's threads.
fn gpu(number: i64) -> Result<Option<&'static Gpu>> {
    Ok(device(number)?.and_then(|device| device.backend.gpu()))
}

fn current_gpu() -> Result<Option<&'static Gpu>> {
    gpu(DEFAULT_DEVICE)
}
