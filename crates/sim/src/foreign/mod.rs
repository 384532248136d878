//! The simulator as a shared library: the part of CUDA's driver interface that the runtime uses,
//! with the types of `cuda.h`. Callers keep that interface's contracts, on which every `unsafe`
//! block here rests.
//!
//! A context is its device's number plus one, and modules and functions are indices likewise.

#![allow(non_snake_case)]

mod checking;
mod limits;
mod settings;
mod trace;
mod transfer;

use crate::{Error, Grid, Memory, Module};
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::io::Write;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

const INVALID_VALUE: c_int = 1;
const OUT_OF_MEMORY: c_int = 2;
const MAX_DEVICES: usize = 16;

#[derive(Default)]
pub struct Device {
    memory: Memory,
    modules: Vec<Module>,
    /// A module's index and a kernel's name.
    functions: Vec<(usize, String)>,
}

static DEVICES: OnceLock<Vec<Mutex<Device>>> = OnceLock::new();

thread_local! {
    static CONTEXT: Cell<usize> = const { Cell::new(0) };
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The C library's `fenv_t`, with room to spare.
type FloatEnvironment = [u64; 8];

#[link(name = "m")]
unsafe extern "C" {
    fn fegetenv(environment: *mut FloatEnvironment) -> c_int;
    fn fesetenv(environment: *const FloatEnvironment) -> c_int;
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

fn on_device(work: impl FnOnce(&mut Device) -> Result<(), Error>) -> c_int {
    let device = DEVICES.get().and_then(|all| all.get(CONTEXT.get().wrapping_sub(1)));
    let device = device.ok_or_else(|| invalid("context"));
    status(
        device.and_then(|device| work(&mut device.lock().unwrap_or_else(PoisonError::into_inner))),
    )
}

fn answer<T>(result: &mut T, value: T) -> c_int {
    *result = value;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: c_uint) -> c_int {
    let wanted = std::env::var("FERROTRAN_SIM_DEVICES").unwrap_or_else(|_| "1".into());
    let Ok(count @ 1..=MAX_DEVICES) = wanted.trim().parse() else {
        let message = format!(
            "FERROTRAN_SIM_DEVICES is '{wanted}', but must be a number from 1 to {MAX_DEVICES}"
        );
        return status(Err(Error::Request(message)));
    };
    let settings = match settings::Settings::from_environment() {
        Ok(settings) => settings,
        Err(error) => return status(Err(error)),
    };
    DEVICES.get_or_init(|| {
        trace::report_totals_at_exit();
        (0..count)
            .map(|index| Mutex::new(Device { memory: settings.memory(index), ..Device::default() }))
            .collect()
    });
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
extern "C" fn cuDeviceGetCount(count: &mut c_int) -> c_int {
    answer(count, DEVICES.get().map_or(0, Vec::len) as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut c_int, number: c_int) -> c_int {
    answer(device, number)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut u8, room: c_int, _device: c_int) -> c_int {
    // SAFETY: the caller has that much room.
    let mut buffer = unsafe { std::slice::from_raw_parts_mut(name, room as usize) };
    status(
        buffer
            .write_all(b"ferrotran PTX simulator\0")
            .map_err(|error| Error::Request(error.to_string())),
    )
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: &mut usize, device: c_int) -> c_int {
    answer(context, device as usize + 1)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: &mut usize) -> c_int {
    answer(context, CONTEXT.get())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: usize) -> c_int {
    CONTEXT.set(context);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut u64, bytes: u64) -> c_int {
    trace::ALLOCATIONS.add(1);
    on_device(|device| device.memory.allocate_zeroed(bytes, "data").map(|start| *address = start))
}

/// Not CUDA's: see [`Memory::assign`].
#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_sim_assign(
    address: &mut u64,
    bytes: u64,
    label: *const c_char,
) -> c_int {
    // SAFETY: the label is NUL-terminated.
    let label = unsafe { CStr::from_ptr(label) }.to_string_lossy();
    on_device(|device| device.memory.assign(*address, bytes, &label).map(|start| *address = start))
}

/// Not CUDA's: see [`Memory::retire`].
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_retire(address: u64) -> c_int {
    on_device(|device| device.memory.retire(address))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> c_int {
    on_device(|device| device.memory.free(address))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    module: &mut usize,
    ptx: *const c_char,
    _option_count: c_uint,
    _options: usize,
    _values: usize,
) -> c_int {
    // SAFETY: the text is NUL-terminated.
    let text = unsafe { CStr::from_ptr(ptx) }.to_string_lossy();
    on_device(|device| {
        device.modules.push(with_default_floats(|| Module::load(&text, &mut device.memory))?);
        *module = device.modules.len();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: &mut usize,
    module: usize,
    name: *const c_char,
) -> c_int {
    // SAFETY: the name is NUL-terminated.
    let (index, name) = (module.wrapping_sub(1), unsafe { CStr::from_ptr(name) }.to_string_lossy());
    on_device(|device| {
        device.modules.get(index).ok_or_else(|| invalid("module"))?.thread_limit(&name)?;
        device.functions.push((index, name.into()));
        *function = device.functions.len();
        Ok(())
    })
}

/// The `extra` of a launch, in the one order in which the runtime gives it.
#[repr(C)]
struct Arguments<'a> {
    pointer_key: usize,
    pointer: *const u8,
    size_key: usize,
    size: &'a usize,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: usize,
    blocks_x: c_uint,
    blocks_y: c_uint,
    blocks_z: c_uint,
    threads_x: c_uint,
    threads_y: c_uint,
    threads_z: c_uint,
    dynamic_shared_bytes: c_uint,
    stream: usize,
    _parameters: usize,
    extra: Option<&Arguments<'_>>,
) -> c_int {
    let (blocks, threads) = ([blocks_x, blocks_y, blocks_z], [threads_x, threads_y, threads_z]);
    transfer::in_stream(stream, |device| {
        let extra = extra.filter(|extra| (extra.pointer_key, extra.size_key) == (1, 2));
        let extra = extra.ok_or_else(|| invalid("way to pass arguments"))?;
        // SAFETY: the caller has that many bytes of arguments.
        let arguments = unsafe { std::slice::from_raw_parts(extra.pointer, *extra.size) };
        let (module, name) =
            device.functions.get(function.wrapping_sub(1)).ok_or_else(|| invalid("function"))?;
        let (module, grid) =
            (&device.modules[*module], Grid { blocks, threads, dynamic_shared_bytes });
        device.memory.counts_sectors = *trace::LEVEL == trace::Level::Sectors;
        let start = Instant::now();
        let statistics =
            with_default_floats(|| module.launch(name, grid, arguments, &mut device.memory))?;
        trace::launched(name, grid, statistics, start.elapsed());
        Ok(())
    })
}
