//! Modules, their kernels, and launches.

use super::context::{Handle, on_device};
use super::device::{Device, Function};
use super::{has_float_traps, invalid, trace, with_default_floats};
use crate::memory::limits::{DEFAULT_SHARED_BYTES, MAX_SHARED_BYTES};
use crate::{Error, Grid, Module};
use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::time::Instant;

fn refuse_float_traps() -> Result<(), Error> {
    let why = "code is compiled with floating-point traps on, which kill NVIDIA's compiler";
    if has_float_traps() { Err(Error::Request(why.into())) } else { Ok(()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    handle: &mut Handle,
    image: *const c_char,
    _option_count: c_uint,
    _options: usize,
    _values: usize,
) -> c_int {
    // SAFETY: PTX is NUL-terminated, and machine code has a NUL in its head.
    let text = unsafe { CStr::from_ptr(image) }.to_string_lossy();
    on_device(|device| {
        refuse_float_traps()?;
        if text.starts_with("\x7fELF") {
            return Err(Error::Request("the simulator cannot run machine code".into()));
        }
        device.modules.push(with_default_floats(|| Module::load(&text, &mut device.memory))?);
        *handle = device.handle(device.modules.len());
        trace::MODULES.add(1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    handle: &mut Handle,
    module: Handle,
    name: *const c_char,
) -> c_int {
    // SAFETY: the name is NUL-terminated.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    on_device(|device| {
        let index = device.resolve(module, device.modules.len(), "module")? - 1;
        device.modules[index].thread_limit(&name)?;
        device.functions.push(Function {
            module: index,
            name: name.into(),
            dynamic_shared_limit: None,
        });
        *handle = device.handle(device.functions.len());
        Ok(())
    })
}

const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
const SHARED_CARVEOUT: c_int = 9;

/// Only NVIDIA's assembler knows how many registers a kernel needs, so that count is 0.
fn attribute(device: &Device, function: usize, which: c_int) -> Result<c_int, Error> {
    const MAX_THREADS: c_int = 0;
    const SHARED_BYTES: c_int = 1;
    const CONSTANT_BYTES: c_int = 2;
    const LOCAL_BYTES: c_int = 3;
    const REGISTERS: c_int = 4;
    const PTX_VERSION: c_int = 5;
    const BINARY_VERSION: c_int = 6;
    const CACHE_MODE: c_int = 7;
    let Function { module, name, dynamic_shared_limit } = &device.functions[function];
    let program = device.modules[*module].kernel(name)?;
    Ok(match which {
        MAX_THREADS => program.thread_limit() as c_int,
        SHARED_BYTES => program.shared.bytes as c_int,
        LOCAL_BYTES => program.kernel.local_bytes() as c_int,
        CONSTANT_BYTES | REGISTERS | CACHE_MODE => 0,
        PTX_VERSION => 70,
        BINARY_VERSION => 90,
        MAX_DYNAMIC_SHARED_BYTES => dynamic_shared_limit
            .unwrap_or(DEFAULT_SHARED_BYTES as c_int - program.shared.bytes as c_int),
        SHARED_CARVEOUT => -1,
        _ => return Err(invalid("attribute")),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(value: &mut c_int, which: c_int, function: Handle) -> c_int {
    on_device(|device| {
        *value = attribute(device, device.function(function)?, which)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetAttribute(function: Handle, which: c_int, value: c_int) -> c_int {
    on_device(|device| {
        let index = device.function(function)?;
        let function = &mut device.functions[index];
        let own_bytes = device.modules[function.module].kernel(&function.name)?.shared.bytes;
        match which {
            MAX_DYNAMIC_SHARED_BYTES
                if value >= 0 && own_bytes + value as usize <= MAX_SHARED_BYTES =>
            {
                function.dynamic_shared_limit = Some(value);
            }
            SHARED_CARVEOUT if (-1..=100).contains(&value) => {}
            _ => return Err(invalid("value of that attribute")),
        }
        Ok(())
    })
}

/// The simulator has no caches.
#[unsafe(no_mangle)]
extern "C" fn cuFuncSetCacheConfig(function: Handle) -> c_int {
    on_device(|device| device.function(function).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCacheConfig() -> c_int {
    on_device(|_| Ok(()))
}

/// A linker of one PTX file, which it gives back as it is.
type Linker = Option<CString>;

#[unsafe(no_mangle)]
extern "C" fn cuLinkCreate_v2(_: c_uint, _: usize, _: usize, linker: &mut *mut Linker) -> c_int {
    on_device(|_| {
        *linker = Box::into_raw(Box::default());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLinkAddData_v2(
    linker: &mut Linker,
    kind: c_int,
    text: *const c_char,
) -> c_int {
    const PTX: c_int = 1;
    on_device(|_| {
        refuse_float_traps()?;
        if kind != PTX || linker.is_some() {
            return Err(Error::Request("the simulator links only one file of PTX".into()));
        }
        // SAFETY: PTX is NUL-terminated.
        *linker = Some(unsafe { CStr::from_ptr(text) }.into());
        trace::LINKS.add(1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuLinkComplete(
    linker: &Linker,
    image: &mut *const c_char,
    bytes: &mut usize,
) -> c_int {
    on_device(|_| {
        let text = linker.as_ref().ok_or_else(|| invalid("file to link"))?;
        (*image, *bytes) = (text.as_ptr(), text.count_bytes() + 1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuLinkDestroy(_linker: Box<Linker>) -> c_int {
    super::SUCCESS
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
    function: Handle,
    blocks_x: c_uint,
    blocks_y: c_uint,
    blocks_z: c_uint,
    threads_x: c_uint,
    threads_y: c_uint,
    threads_z: c_uint,
    dynamic_shared_bytes: c_uint,
    stream: Handle,
    _parameters: usize,
    extra: Option<&Arguments<'_>>,
) -> c_int {
    let blocks = [blocks_x, blocks_y, blocks_z];
    let grid = Grid { blocks, threads: [threads_x, threads_y, threads_z], dynamic_shared_bytes };
    on_device(|device| {
        let name = device.next_launch_name.take().unwrap_or(function);
        let extra = extra.filter(|extra| (extra.pointer_key, extra.size_key) == (1, 2));
        let extra = extra.ok_or_else(|| invalid("way to pass arguments"))?;
        // SAFETY: the caller has that many bytes of arguments.
        let arguments = unsafe { std::slice::from_raw_parts(extra.pointer, *extra.size) }.to_vec();
        let index = device.function(function)?;
        let limit = attribute(device, index, MAX_DYNAMIC_SHARED_BYTES)?;
        if dynamic_shared_bytes > limit.max(0) as c_uint {
            return Err(Error::Request(format!(
                "the kernel may have {limit} bytes of dynamic shared memory"
            )));
        }
        let action = Box::new(move |device: &mut Device| run(device, index, grid, &arguments));
        device.issue_after(device.stream(stream)?, None, name, action).map(drop)
    })
}

fn run(device: &mut Device, function: usize, grid: Grid, arguments: &[u8]) -> Result<(), Error> {
    let Function { module, name, .. } = &device.functions[function];
    device.memory.counts_sectors = *trace::LEVEL == trace::Level::Sectors;
    let start = Instant::now();
    let statistics = device.modules[*module].launch(name, grid, arguments, &mut device.memory)?;
    trace::launched(name, grid, statistics, start.elapsed());
    Ok(())
}

/// Not CUDA's: the kernel that has failed, or null.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_failed_kernel(function: &mut Handle) -> c_int {
    on_device(|device| {
        *function = device.failure.as_ref().map_or(Handle::NULL, |&(_, function)| function);
        Ok(())
    })
}

/// Not CUDA's: if the next launch fails, the call above gives this in the place of its kernel.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_name_next_launch(name: Handle) -> c_int {
    on_device(|device| {
        device.next_launch_name = Some(name);
        Ok(())
    })
}
