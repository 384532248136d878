//! The entry points of [`ferrotran_abi::cuda::CudaRoutine`].

use super::streams::{Stream, default_queue, device_argument};
use super::{assign, grid, memory, statics};
use crate::exports::{Place, slice};
use crate::selection::Platform;
use crate::{DeviceAddress, HostAddress, nvtx, static_text};
use ferrotran_abi::cuda::{Configuration, GridKernel, Memory};
use ferrotran_abi::descriptor::Header;
use ferrotran_abi::offload::queue::{SYNCHRONOUS, join};
use std::cell::RefCell;
use std::ffi::c_char;

thread_local! {
    /// A stack, as a function in the arguments of a launch may launch a kernel itself.
    static CONFIGURED: RefCell<Vec<(Place, Configuration)>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_cuda_allocate(
    place: Place,
    memory: Memory,
    bytes: i64,
    name: *const c_char,
) -> DeviceAddress {
    // SAFETY: the name is NUL-terminated and static.
    let name = unsafe { static_text(name) }.unwrap_or("data");
    place.run(|| memory::allocate(memory, bytes.max(0) as usize, name)).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_cuda_free(place: Place, address: DeviceAddress) {
    place.run(|| match address == 0 || memory::free(address)? {
        true => Ok(()),
        false => Err(format!("{address:#x} is not the start of device, managed or pinned memory")),
    });
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_static_address(
    place: Place,
    memory: Memory,
    variable: HostAddress,
    bytes: usize,
) -> DeviceAddress {
    let variable = variable..variable + bytes;
    place.run(|| match memory {
        Memory::Device => statics::device_address(&variable),
        Memory::Managed => statics::managed_address(&variable),
        Memory::Pinned => Ok(variable.start as DeviceAddress),
    })
}

/// A launch knows the size of each variable that it needs.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_track(variable: HostAddress, _bytes: usize) {
    statics::track(variable);
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_assign(place: Place, to: &Header, from: &Header) {
    place.run(|| nvtx::marked("assignment", || assign::assign(to, from)));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_queue_of_stream(place: Place, stream: Stream) -> i64 {
    place.run(|| device_argument(stream))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_default_queue(place: Place) -> i64 {
    place.run(|| {
        let queue = default_queue()?.map_or(SYNCHRONOUS, |queue| queue.id);
        Ok(join(Platform::get()?.current(), queue))
    })
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_configure(place: Place, configuration: &Configuration) {
    CONFIGURED.with_borrow_mut(|configured| configured.push((place, *configuration)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_cuda_launch_grid(
    kernel: &GridKernel,
    arguments: *mut u8,
    argument_bytes: i64,
) {
    let Some((place, configuration)) = CONFIGURED.with_borrow_mut(Vec::pop) else {
        return Place::UNKNOWN.run(|| Err("A kernel has been called without `<<< >>>`".into()));
    };
    // SAFETY: the caller passes that many bytes.
    let arguments = unsafe { slice(arguments, argument_bytes) };
    place.run(|| nvtx::marked("kernel", || grid::launch(kernel, &configuration, arguments)));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cuda_register_kernel(kernel: &'static GridKernel) {
    grid::register(kernel);
}
