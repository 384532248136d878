//! cuBLAS's first interface, which takes BLAS's arguments. It runs on a handle for each device.

use super::arguments::Arguments;
use super::computing::{call_cublas, compute};
use super::{CUBLAS, HANDLES, Handle, INVALID_VALUE};
use crate::device::{self, Device, serve};
use crate::{Failure, Result, SUCCESS, Status, checked, lock};
use ferrotran_blas::Role;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering};

/// By the device's context.
static OWN_HANDLES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
static LAST_ERROR: AtomicI32 = AtomicI32::new(SUCCESS);

fn own_handle(device: Device) -> Result<usize> {
    type Create = unsafe extern "C" fn(&mut usize) -> Status;
    let context = device::context(device)?;
    let mut handles = lock(&OWN_HANDLES);
    if let Some(&handle) = handles.get(&context) {
        return Ok(handle);
    }
    let mut handle = 0;
    match device {
        Device::Gpu => {
            // SAFETY: the type is that of `cublas_api.h`.
            checked(unsafe { CUBLAS.function::<Create>("cublasCreate_v2")?(&mut handle) })?
        }
        Device::Other(_) => handle = HANDLES.add(Handle::default()),
    }
    handles.insert(context, handle);
    Ok(handle)
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cublas_own_handle(handle: &mut usize) -> Status {
    serve("cublasInit", |device| own_handle(device).map(|own| *handle = own))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cublasShutdown() -> Status {
    serve("cublasShutdown", |device| {
        let Some(handle) = lock(&OWN_HANDLES).remove(&device::context(device)?) else {
            return Ok(());
        };
        match device {
            // SAFETY: the routine takes only a handle.
            Device::Gpu => unsafe { call_cublas("cublasDestroy_v2", handle, &[]) },
            Device::Other(_) => HANDLES.remove(handle),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_cublasGetError() -> Status {
    LAST_ERROR.swap(SUCCESS, Ordering::Relaxed)
}

/// Few programs ask for the status of these routines, so a failure is also told to the user.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_cublas_legacy(number: c_int, words: *const i64) {
    // SAFETY: the module's procedure is made from the same table.
    let mut arguments = unsafe { Arguments::new(number, words) };
    for (parameter, word) in arguments.routine.parameters.iter().zip(&mut arguments.words) {
        if let Role::Choice(choice) = parameter.role {
            let letter = (*word as u8).to_ascii_uppercase();
            let position = choice.letters().iter().position(|&known| known == letter);
            *word = position.map_or(-1, |position| position as i64);
        }
    }
    let name = format!("cublas{}", arguments.routine.name);
    let invalid = arguments.invalid();
    let status = serve(&name, |device| match invalid {
        Some(_) => Err(Failure::Status(INVALID_VALUE)),
        None => compute(device, own_handle(device)?, &arguments),
    });
    if status != SUCCESS {
        LAST_ERROR.store(status, Ordering::Relaxed);
        match invalid {
            Some(argument) => eprintln!("{name}: the argument '{argument}' has an invalid value"),
            None => eprintln!("{name} has failed with status {status}"),
        }
    }
}
