//! The `extern "C"` entry points: those that directives call, and the two standards' routines.

mod copies;
mod directives;
mod launch;
mod libraries;
mod mpi;
mod openacc;
mod openmp;
mod watch;

pub use mpi::lend_buffers_to_mpi;

use crate::mapping::Mapper;
use crate::place::PLACE;
use crate::selection::{device, restore_context};
use crate::{DeviceAddress, Result};
use ferrotran_abi::descriptor::{Dim, Header};
use ferrotran_abi::offload::queue::SYNCHRONOUS;
use std::ffi::c_char;

unsafe extern "C" {
    /// The runtime's way to report an error and end the program.
    pub fn ferrotran_fatal(place: *const u8, message: *const u8, length: i64) -> !;
}

/// A directive's `"file:line"`, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Place(*const c_char);

impl Place {
    pub const UNKNOWN: Place = Place(std::ptr::null());

    /// That of the directive that this thread has last started.
    pub fn current() -> Place {
        Place(PLACE.get())
    }

    /// Does the work, and ends the program if it fails.
    pub fn run<T>(self, work: impl FnOnce() -> Result<T>) -> T {
        PLACE.set(self.0);
        // SAFETY: the place is compiled code's or null, and the message is a string.
        with_context_restored(work).unwrap_or_else(|text| unsafe {
            ferrotran_fatal(PLACE.get().cast(), text.as_ptr(), text.len() as i64)
        })
    }
}

fn with_context_restored<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let result = work()?;
    restore_context().map(|()| result)
}

/// Defines routines of a standard. Each name is exported as it is, which hides libgomp's routine
/// and its other present table, and with our prefix, for our Fortran modules. A body gives a
/// [`Result`], and may leave trailing arguments undeclared.
macro_rules! api {
    ($([$($name:expr),+] $parameters:tt $(-> $result:ty)? { $($body:tt)* })*) => {$(
        api!(@names [$($name),+] $parameters ($($result)?) { $($body)* });
    )*};
    (@names [$($name:expr),+] $parameters:tt $result:tt $body:tt) => {$(
        api!(@define $name, $name, $parameters $result $body);
        api!(@define $name, concat!("ferrotran_", $name), $parameters $result $body);
    )+};
    (@define $name:expr, $symbol:expr, ($($parameter:ident: $type:ty),*) ($($result:ty)?) $body:tt) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn entry($($parameter: $type),*) $(-> $result)? {
                $crate::exports::routine($name, || $body)
            }
        };
    };
}
use api;

pub fn routine<T>(name: &str, body: impl FnOnce() -> Result<T>) -> T {
    PLACE.set(std::ptr::null());
    with_context_restored(body).unwrap_or_else(|cause| {
        // Users know a Fortran form by its generic name.
        let forms = ["_whole", "_4", "_8"];
        let name = forms.iter().find_map(|form| name.strip_suffix(form)).unwrap_or(name);
        Place(PLACE.get()).run(|| Err(format!("{name}: {cause}")))
    })
}

/// # Safety
/// `first` must point to `count` items, if that is positive, that nothing else uses.
pub unsafe fn slice<'a, T>(first: *mut T, count: i64) -> &'a mut [T] {
    if count > 0 {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(first, count as usize) }
    } else {
        &mut []
    }
}

fn dimensions(data: &Header) -> &[Dim] {
    // SAFETY: compiled code passes whole descriptors.
    unsafe { Header::dims(data) }
}

/// Acts on the table of a device, unless that is the host.
fn with_mapper(number: i64, action: impl FnOnce(&mut Mapper<'_>) -> Result) -> Result {
    let Some(mut mapper) = device(number)?.map(Mapper::new) else { return Ok(()) };
    action(&mut mapper)?;
    mapper.settle()
}

/// Device memory for the user; null if there is not enough, or none is asked for.
fn allocate(number: i64, bytes: usize, name: &str) -> Result<DeviceAddress> {
    match device(number)? {
        _ if bytes == 0 => Ok(0),
        Some(device) => {
            device.backend.note_lent_addresses();
            Ok(device.backend.queue(SYNCHRONOUS).allocate(bytes, name)?.unwrap_or(0))
        }
        // SAFETY: `malloc` takes any size.
        None => Ok(unsafe { libc::malloc(bytes) }.expose_provenance() as DeviceAddress),
    }
}

fn free(number: i64, address: DeviceAddress) -> Result {
    match device(number)? {
        _ if address == 0 => {}
        Some(device) if device.backend.owns(address) => {
            device.backend.queue(SYNCHRONOUS).free(address)?
        }
        Some(_) => return Err(format!("{address:#x} is not a device allocation")),
        // SAFETY: the address is a result of `allocate`.
        None => unsafe { libc::free(address as _) },
    }
    Ok(())
}
