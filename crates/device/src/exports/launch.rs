//! The entry points of compute regions: launches, and the memory that their kernels share.

use super::{Place, slice};
use crate::backend::Backend;
use crate::environment::{Environment, Provided};
use crate::gpu::{self, Gpu, Launch};
use crate::place::PLACE;
use crate::profile::{self, Activity, Workers};
use crate::selection::{Device, Platform, device, queue, queue_id};
use crate::{DeviceAddress, HostAddress, Result, check, cpu, host, nvtx};
use ferrotran_abi::launch::{Header, Kernel, Request};

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_launch_kernel(
    place: Place,
    number: i64,
    kernel: &Kernel,
    request: &Request,
    arguments: *mut u8,
    argument_bytes: i64,
) {
    if request.iterations == 0 && !kernel.is_of_gangs {
        return;
    }
    // SAFETY: the geometry is static, and the caller passes that many counts and bytes.
    let (geometry, counts, arguments) = unsafe {
        let counts = slice(request.counts.cast_mut(), request.depth);
        (&*kernel.geometry, &*counts, slice(arguments, argument_bytes))
    };
    let mut launch =
        Launch { kernel, geometry, request, counts, arguments, header: Header::default() };
    let start = || {
        let Some(device) = device(number)? else { return launch_on_host(launch, 0) };
        match &device.backend {
            Backend::Gpu(gpu) => {
                launch.header.device = Platform::get()?.number_in(number) as u32;
                launch_on_gpu(device, gpu, queue_id(number), launch)
            }
            Backend::Cpu(cpu) => {
                let environment = Environment(kernel.environment);
                let provided = Provided::new(device, queue_id(number), environment)?;
                launch_on_host(launch, cpu.side)?;
                provided.finish()
            }
        }
    };
    place.run(|| nvtx::marked("kernel", start))
}

fn launch_on_host(launch: Launch, side: usize) -> Result {
    let Launch { kernel, geometry, request, arguments, .. } = launch;
    let place = PLACE.get();
    profile::timed_on_host(|| {
        // SAFETY: the arguments are the kernel's.
        let threads =
            unsafe { host::launch(kernel, geometry, request, arguments.as_mut_ptr().cast(), side) };
        // The kernel may have called the runtime.
        PLACE.set(place);
        Ok(Activity::Kernel(Workers::HostThreads(threads)))
    })
}

fn launch_on_gpu(device: &'static Device, gpu: &Gpu, queue: i32, mut launch: Launch) -> Result {
    let provided = Provided::new(device, queue, Environment(launch.kernel.environment))?;
    let may_stop_region = provided.may_log && launch.kernel.is_of_gangs;
    launch.header.table = provided.table;
    let queue = gpu.queue(queue);
    let geometry = launch.geometry;
    let outcome = gpu.launch(queue, launch);
    if check::is_wanted() {
        check::collect(gpu, &crate::lock(&device.table), Some(geometry));
    }
    outcome?;
    provided.finish()?;
    // After a STOP, the later kernels of a region might fail, and hide its message.
    if may_stop_region { queue.settle() } else { Ok(()) }
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_register_code(code: HostAddress) {
    gpu::register_code(code);
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_number_of_side(side: usize) -> i32 {
    let number = || Ok(cpu::number_on(side).unwrap_or(Platform::get()?.count()) as i32);
    super::routine("omp_get_device_num", number)
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_reserve(place: Place, number: i64, bytes: i64) -> DeviceAddress {
    let bytes = bytes.max(1) as usize;
    place.run(|| match queue(number)? {
        Some(queue) => queue.allocate_or_fail(bytes, "the variables of a compute construct"),
        // SAFETY: `malloc` takes any size.
        None => match unsafe { libc::malloc(bytes) }.expose_provenance() {
            0 => Err(format!("Out of memory: a compute construct needs {bytes} bytes")),
            address => Ok(address as DeviceAddress),
        },
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_release(place: Place, number: i64, address: *mut libc::c_void) {
    place.run(|| match queue(number)? {
        Some(queue) => queue.free(address.addr() as DeviceAddress),
        None => {
            // SAFETY: the caller had it from `ferrotran_reserve`.
            unsafe { libc::free(address) };
            Ok(())
        }
    })
}
