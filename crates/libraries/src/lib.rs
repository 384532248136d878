//! The part of the runtime that stands behind the modules `cublas`, `cufft` and `curand`. It is an
//! archive member of its own, so only the programs that use them link it.
//!
//! On a GPU each routine goes to NVIDIA's library. On the other devices the host computes the
//! result, in the device's [`memory`].
//!
//! Addresses are integers. They come from the program, which promises that they have as many
//! elements as the other arguments say; every `unsafe` block rests on that.

mod cublas;
mod cufft;
mod curand;
mod device;
mod library;
mod memory;
mod registry;
mod transform;
mod xorwow;

use std::ffi::c_int;

type Address = usize;
/// A `cudaStream_t`.
type Stream = usize;
/// What a routine gives the program. Each library has numbers of its own, but all have 0 for success.
type Status = c_int;
const SUCCESS: Status = 0;

enum Failure {
    /// The program is told, as NVIDIA's library would tell it.
    Status(Status),
    /// The message that ends the program.
    Fatal(String),
}

type Result<T = ()> = std::result::Result<T, Failure>;

fn require(condition: bool, otherwise: Status) -> Result {
    if condition { Ok(()) } else { Err(Failure::Status(otherwise)) }
}

/// For the status of one of NVIDIA's routines.
fn checked(status: Status) -> Result {
    require(status == SUCCESS, status)
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Defines routines of one of NVIDIA's libraries, under our prefix. A GPU gets the library's own,
/// and any other device the body, in which the name after the library's is the [`memory::Memory`].
macro_rules! routines {
    ($library:ident, $memory:ident;
     $(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("ferrotran_", stringify!($name)))]
            unsafe extern "C" fn entry($($parameter: $type),*) -> $crate::Status {
                $crate::device::serve(stringify!($name), |device| match device {
                    $crate::device::Device::Gpu => {
                        type Function = unsafe extern "C" fn($($type),*) -> $crate::Status;
                        // SAFETY: the type is that of NVIDIA's header, and the arguments are the
                        // program's.
                        $crate::checked(unsafe {
                            $library.function::<Function>(stringify!($name))?($($parameter),*)
                        })
                    }
                    #[allow(unused_variables)]
                    $crate::device::Device::Other($memory) => $body,
                })
            }
        };
    )*};
}
use routines;
