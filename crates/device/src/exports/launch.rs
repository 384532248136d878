//! The entry points of compute regions: launches, and the memory that their kernels share.

use super::{Place, slice};
use crate::environment::{Environment, Provided};
use crate::gpu::Launch;
use crate::place::PLACE;
use crate::profile::Timer;
use crate::selection::{Device, Platform, device, queue, queue_id};
use crate::{DeviceAddress, Result, check, host};
use ferrotran_abi::launch::{Header, Kernel, Request};
use ferrotran_abi::offload::{self, DEFAULT_DEVICE};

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
    place.run(|| match device(number)? {
        Some(device) => {
            let header = Header { device: device_number(number)?, ..Header::default() };
            let launch = Launch { kernel, geometry, request, counts, arguments, header };
            launch_on(device, queue_id(number), launch)
        }
        None => {
            let timer = Timer::start();
            // SAFETY: the arguments are the kernel's.
            let threads =
                unsafe { host::launch(kernel, geometry, request, arguments.as_mut_ptr().cast()) };
            if let Some(timer) = timer {
                PLACE.set(place.0);
                timer.kernel(format!("{threads} host threads"));
            }
            Ok(())
        }
    })
}

fn device_number(argument: i64) -> Result<u32> {
    Ok(match offload::queue::split(argument).0 {
        DEFAULT_DEVICE => Platform::get()?.current(),
        number => number,
    } as u32)
}

fn launch_on(device: &'static Device, queue: i32, mut launch: Launch) -> Result {
    let provided = Provided::new(device, queue, Environment(launch.kernel.environment))?;
    let may_stop_region = provided.may_log && launch.kernel.is_of_gangs;
    launch.header.table = provided.table;
    let queue = device.gpu.queue(queue);
    let outcome = device.gpu.launch(queue, launch);
    if check::is_wanted() {
        check::collect(&device.gpu, &crate::lock(&device.table));
    }
    outcome?;
    provided.finish()?;
    // After a STOP, the later kernels of a region might fail, and hide its message.
    if may_stop_region { queue.settle() } else { Ok(()) }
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
