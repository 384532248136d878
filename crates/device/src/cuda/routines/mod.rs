//! The routines of the module `cudafor`, as `modules/cudafor.f90` declares them.

mod arguments;
mod copies;
mod devices;
mod kernels;
mod memory;
mod ordering;

use super::error::{self, Code, Outcome};
use super::streams::synchronise_device;
use crate::driver::{self, Status};
use crate::gpu::Gpu;
use arguments::Argument;

/// Defines routines that give a `cudaError_t`. A body gives an [`Outcome`].
macro_rules! routines {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("ferrotran_", stringify!($name)))]
            extern "C" fn entry($($parameter: $type),*) -> $crate::cuda::error::Code {
                $crate::cuda::error::routine(stringify!($name), || $body)
            }
        };
    )*};
}
use routines;

/// Calls a GPU's driver, whose refusal becomes the routine's error code.
macro_rules! ask {
    ($gpu:ident.$function:ident($($argument:expr),* $(,)?)) => {{
        // SAFETY: the driver checks handles and device addresses; for the host's see the crate.
        let status = unsafe { ($gpu.driver.$function)($($argument),*) };
        $crate::cuda::routines::outcome_of($gpu, status)
    }};
}
use ask;

/// Any call may be the one that learns of a kernel's fault, which ends the program as usual.
fn outcome_of(gpu: &Gpu, status: Status) -> Outcome {
    match status {
        driver::SUCCESS => return Ok(()),
        driver::NOT_READY => {}
        _ => synchronise_device(gpu)?,
    }
    Err(status.into())
}

#[unsafe(export_name = "ferrotran_cudaGetLastError")]
extern "C" fn last_error() -> Code {
    error::take_last()
}

#[unsafe(export_name = "ferrotran_cudaPeekAtLastError")]
extern "C" fn peek_at_last_error() -> Code {
    error::peek_at_last()
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_error_text(code: Code, wants_name: bool, text: Argument<'_>) {
    error::note_noticed();
    let (name, description) = error::describe(code);
    text.set_text(if wants_name { name } else { description });
}

/// For the routines that are written in Fortran.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_status(code: Code) -> Code {
    error::routine("cudafor", || if code == error::SUCCESS { Ok(()) } else { Err(code.into()) })
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_count(count: Argument<'_>) -> i64 {
    crate::exports::routine("cudaMalloc", || count.integer("count"))
}
