//! The simulator as a shared library: the part of CUDA's driver interface that the runtime uses,
//! with the types of `cuda.h`. Callers keep that interface's contracts, on which every `unsafe`
//! block here rests.

#![allow(non_snake_case)]

mod checking;
mod code;
mod context;
mod device;
mod host;
mod limits;
mod ordering;
mod settings;
mod trace;
mod transfer;
mod windows;

use crate::Error;
use crate::memory::is_global;
use context::{Handle, on_device};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};

const SUCCESS: c_int = 0;
const INVALID_VALUE: c_int = 1;
const OUT_OF_MEMORY: c_int = 2;
const NOT_READY: c_int = 600;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The C library's `fenv_t`, with room to spare.
type FloatEnvironment = [u64; 8];

#[link(name = "m")]
unsafe extern "C" {
    fn fegetenv(environment: *mut FloatEnvironment) -> c_int;
    fn fesetenv(environment: *const FloatEnvironment) -> c_int;
    safe fn fegetexcept() -> c_int;
}

fn has_float_traps() -> bool {
    fegetexcept() != 0
}

/// A device has neither the program's rounding mode nor its traps, and raises none of its flags.
fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    let (mut saved, default) =
        (FloatEnvironment::default(), std::ptr::without_provenance(usize::MAX));
    // SAFETY: `saved` has room, and the address -1 is `FE_DFL_ENV`.
    unsafe { (fegetenv(&mut saved), fesetenv(default)) };
    let result = work();
    // SAFETY: `saved` is what `fegetenv` gave.
    unsafe { fesetenv(&saved) };
    result
}

fn invalid(what: &str) -> Error {
    Error::Request(format!("the simulator has no such {what}"))
}

fn status(outcome: Result<(), Error>) -> c_int {
    let Err(error) = outcome else { return 0 };
    LAST_ERROR.set(CString::new(error.to_string()).unwrap_or_default());
    if error == Error::OutOfMemory { OUT_OF_MEMORY } else { INVALID_VALUE }
}

fn answer<T>(result: &mut T, value: T) -> c_int {
    *result = value;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut c_int) -> c_int {
    answer(version, 12_000)
}

/// Unlike NVIDIA's, the text describes this thread's last failure in full.
#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(_status: c_int, text: &mut *const c_char) -> c_int {
    answer(text, LAST_ERROR.with_borrow(|error| error.as_ptr()))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut u64, bytes: u64) -> c_int {
    trace::ALLOCATIONS.add(1);
    on_device(|device| device.memory.allocate_zeroed(bytes, "data").map(|start| *address = start))
}

/// Not CUDA's: gives a pool's block to new data, for the later work of a stream. The block moves
/// to a new address, so that a pointer to what it held before is still recognised.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_sim_assign(
    address: &mut u64,
    bytes: u64,
    label: *const c_char,
    stream: Handle,
) -> c_int {
    // SAFETY: the label is NUL-terminated.
    let label = unsafe { CStr::from_ptr(label) }.to_string_lossy();
    on_device(|device| {
        let old = *address;
        *address = device.memory.assign(old, bytes, &label)?;
        device.after_work_of(device.stream(stream)?, bytes, move |device| device.memory.free(old))
    })
}

/// Not CUDA's: makes every access of a block a fault, while a pool keeps it for reuse.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_retire(address: u64) -> c_int {
    let retire = move |device: &mut device::Device| device.memory.retire(address);
    on_device(|device| device.after_work_of(crate::schedule::DEFAULT_STREAM, 0, retire))
}

/// As in CUDA, it waits for the whole device.
#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> c_int {
    on_device(|device| {
        device.wait_for_all()?;
        if is_global(address) {
            device.memory.free(address)
        } else {
            windows::free_managed(address)
        }
    })
}

/// No profiler watches the simulator.
#[unsafe(no_mangle)]
extern "C" fn cuProfilerStart() -> c_int {
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuProfilerStop() -> c_int {
    SUCCESS
}
