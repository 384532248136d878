//! What the rest of the runtime offers: the current device, its driver, and the way to fail.

use crate::memory::Memory;
use crate::{Address, Failure, Result, SUCCESS, Status};
use std::ffi::{CStr, c_char, c_int};

/// The C library's `fenv_t`, with room to spare.
type FloatEnvironment = [u64; 8];

unsafe extern "C" {
    fn ferrotran_fatal(place: *const u8, message: *const u8, length: i64) -> !;
    fn ferrotran_cuda_function(name: *const c_char) -> Address;
    /// Makes the thread's device the driver's too. Says whether it has a driver.
    safe fn ferrotran_enter_device() -> bool;
    safe fn ferrotran_is_simulated() -> bool;
    pub safe fn ferrotran_is_device_allocation(address: Address) -> bool;

    fn feholdexcept(saved: &mut FloatEnvironment) -> c_int;
    fn fesetenv(environment: &FloatEnvironment) -> c_int;
    safe fn fesetround(mode: c_int) -> c_int;
}

#[derive(Clone, Copy)]
pub enum Device {
    Gpu,
    Other(Memory),
}

/// Does the work of a routine on the current device.
pub fn serve(name: &str, work: impl FnOnce(Device) -> Result) -> Status {
    let device = match ferrotran_enter_device() {
        true if ferrotran_is_simulated() => Device::Other(Memory::Simulated),
        true => Device::Gpu,
        false => Device::Other(Memory::Host),
    };
    match with_default_floats(|| work(device)) {
        Ok(()) => SUCCESS,
        Err(Failure::Status(status)) => status,
        Err(Failure::Fatal(cause)) => {
            let message = format!("{name}: {cause}");
            // SAFETY: the message is a string of that length.
            unsafe { ferrotran_fatal(std::ptr::null(), message.as_ptr(), message.len() as i64) }
        }
    }
}

/// A GPU's arithmetic neither heeds the host's modes nor sets its flags.
fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    const TO_NEAREST: c_int = 0;
    let mut saved = FloatEnvironment::default();
    // SAFETY: `saved` has room.
    unsafe { feholdexcept(&mut saved) };
    fesetround(TO_NEAREST);
    let result = work();
    // SAFETY: `saved` is what `feholdexcept` gave.
    unsafe { fesetenv(&saved) };
    result
}

/// # Safety
/// `F` must be the type of that function in `cuda.h`.
pub unsafe fn driver_function<F>(name: &CStr) -> Result<F> {
    // SAFETY: the name is NUL-terminated.
    match unsafe { ferrotran_cuda_function(name.as_ptr()) } {
        0 => Err(Failure::Fatal(format!("The driver has no {}", name.to_string_lossy()))),
        // SAFETY: the caller's promise.
        address => Ok(unsafe { std::mem::transmute_copy(&address) }),
    }
}

/// For the status of a function of the driver.
pub fn check_driver(status: Status) -> Result {
    if status == SUCCESS {
        return Ok(());
    }
    type Describe = unsafe extern "C" fn(Status, &mut *const c_char) -> Status;
    let mut text = c"unknown error".as_ptr();
    // SAFETY: the type is that of `cuda.h`, and the text stays NUL-terminated or becomes null.
    let text = unsafe {
        driver_function::<Describe>(c"cuGetErrorString")?(status, &mut text);
        text.as_ref().map(|start| CStr::from_ptr(start).to_string_lossy())
    };
    Err(Failure::Fatal(text.unwrap_or_default().into_owned()))
}

/// Tells the devices apart. It is 0 for all that have no driver.
pub fn context(device: Device) -> Result<usize> {
    type Current = unsafe extern "C" fn(&mut usize) -> Status;
    let mut context = 0;
    if !matches!(device, Device::Other(Memory::Host)) {
        // SAFETY: the type is that of `cuda.h`.
        check_driver(unsafe { driver_function::<Current>(c"cuCtxGetCurrent")?(&mut context) })?;
    }
    Ok(context)
}

/// Whether an address is in a GPU's memory, or in managed memory.
pub fn is_on_gpu(address: Address) -> Result<bool> {
    const MEMORY_TYPE: c_int = 2;
    const DEVICE_MEMORY: c_int = 2;
    type Attribute = unsafe extern "C" fn(&mut c_int, c_int, Address) -> Status;
    let mut memory = 0;
    // SAFETY: the type is that of `cuda.h`. The call fails for an address that it does not know.
    let status = unsafe {
        driver_function::<Attribute>(c"cuPointerGetAttribute")?(&mut memory, MEMORY_TYPE, address)
    };
    Ok(status == SUCCESS && memory == DEVICE_MEMORY)
}
