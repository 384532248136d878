//! The entry points that launch a kernel, with or without an [`ferrotran_abi::environment`].

use super::{Place, slice};
use crate::environment::{Environment, Provided};
use crate::place::PLACE;
use crate::profile::Timer;
use crate::queue::Queue;
use crate::selection::{device, queue, queue_id};
use crate::{check, host};
use ferrotran_abi::offload::{Header, Kernel, SERIAL};
use std::cell::Cell;

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_launch_kernel(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: *mut u8,
    argument_bytes: i64,
    iterations: i64,
    count: Option<&mut usize>,
) -> *const u128 {
    // SAFETY: the caller passes that many bytes.
    let arguments = unsafe { slice(arguments, argument_bytes) };
    launch(place, number, kernel, arguments, iterations, count, false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_launch_kernel_in_environment(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: *mut u8,
    argument_bytes: i64,
    iterations: i64,
    count: Option<&mut usize>,
    environment: Environment,
) -> *const u128 {
    let provided = place.run(|| match device(number)? {
        Some(device) => Provided::new(device, queue_id(number), environment).map(Some),
        None => Ok(None),
    });
    // SAFETY: the arguments are aligned and start with a header; the rest is the caller's.
    let records = unsafe {
        provided.as_ref().inspect(|it| (*arguments.cast::<Header>()).table = it.table);
        launch(place, number, kernel, slice(arguments, argument_bytes), iterations, count, true)
    };
    let may_log = provided.as_ref().is_some_and(|provided| provided.may_log);
    place.run(|| provided.map_or(Ok(()), Provided::finish));
    // The host follows a region's control flow, and has nowhere to go after a STOP in it.
    if iterations == SERIAL {
        place.run(|| queue(number)?.filter(|_| may_log).map_or(Ok(()), Queue::complete));
    }
    records
}

/// `may_call` says that the kernel may call procedures, which can have OpenMP constructs.
fn launch(
    place: Place,
    number: i64,
    kernel: &Kernel,
    arguments: &mut [u8],
    iterations: i64,
    count: Option<&mut usize>,
    may_call: bool,
) -> *const u128 {
    thread_local! {
        static RECORDS: Cell<Vec<u128>> = const { Cell::new(Vec::new()) };
    }
    // The buffer is taken out because a kernel on the host may itself launch one.
    let mut records = RECORDS.take();
    let written = place.run(|| match device(number)? {
        _ if iterations == 0 => Ok(0),
        Some(device) => {
            let outcome = device.gpu.launch(
                device.gpu.queue(queue_id(number)),
                kernel,
                arguments,
                iterations,
                &mut records,
            );
            if check::is_wanted() {
                check::collect(&device.gpu, &crate::lock(&device.table));
            }
            outcome
        }
        None => {
            let timer = Timer::start();
            let threads = host::launch(kernel, arguments, iterations, may_call, &mut records);
            if let Some(timer) = timer {
                PLACE.set(place.0);
                timer.kernel(format!("{threads} host threads"));
            }
            Ok(threads)
        }
    });
    if let Some(count) = count {
        *count = written;
    }
    let address = records.as_ptr();
    RECORDS.set(records);
    address
}
