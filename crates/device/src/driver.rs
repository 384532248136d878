//! CUDA's driver interface, as `cuda.h` declares it, loaded from NVIDIA's library or the simulator.

use crate::check::{Finding, Origin};
use crate::{DeviceAddress, HostAddress, Result};
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::null;

/// A `CUresult`.
pub type Status = c_int;
pub const SUCCESS: Status = 0;
pub const INVALID_VALUE: Status = 1;
pub const OUT_OF_MEMORY: Status = 2;
const STUB_LIBRARY: Status = 34;
const NO_DEVICE: Status = 100;
pub const NOT_READY: Status = 600;
pub const OUT_OF_RESOURCES: Status = 701;

pub const DEVICE_MULTIPROCESSORS: c_int = 16;
pub const DEVICE_PAGEABLE_ACCESS: c_int = 88;
/// The major and the minor number.
pub const DEVICE_CAPABILITY: [c_int; 2] = [75, 76];
/// The stream and the default stream wait for each other.
pub const STREAM_BLOCKING: c_uint = 0;
pub const EVENT_WITH_TIMING: c_uint = 0;
pub const EVENT_WITHOUT_TIMING: c_uint = 2;
const MEMORY_HOST: c_uint = 1;
pub const MEMORY_DEVICE: c_uint = 2;
/// The driver tells the type of memory from the address.
const MEMORY_UNIFIED: c_uint = 4;
/// Any stream of any device may use the managed memory.
pub const ATTACH_GLOBAL: c_uint = 1;
/// `CU_MEMHOSTALLOC_PORTABLE` and `CU_MEMHOSTALLOC_DEVICEMAP`.
pub const PINNED_FOR_ALL_DEVICES: c_uint = 3;
pub const POINTER_MEMORY_TYPE: c_int = 2;
pub const POINTER_IS_MANAGED: c_int = 8;
pub const POINTER_DEVICE: c_int = 9;
pub const LIMIT_STACK: c_int = 0;
pub const LIMIT_HEAP: c_int = 2;
pub const INPUT_PTX: c_int = 1;
pub const JIT_ERROR_LOG: c_int = 5;
pub const JIT_ERROR_LOG_BYTES: c_int = 6;
pub const LAUNCH_END: usize = 0;
pub const LAUNCH_ARGUMENTS: usize = 1;
pub const LAUNCH_ARGUMENT_BYTES: usize = 2;

/// A `CUcontext`, `CUmodule`, `CUfunction`, `CUstream` or `CUevent`.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// The source or the destination of a `CUDA_MEMCPY3D`.
#[derive(Default)]
#[repr(C)]
pub struct BoxSide {
    origin_and_level: [usize; 4],
    memory_type: c_uint,
    host: HostAddress,
    device: DeviceAddress,
    array_and_reserved: [usize; 2],
    row_pitch: usize,
    rows_per_layer: usize,
}

impl BoxSide {
    pub fn on_host(host: HostAddress, row_pitch: usize, rows_per_layer: usize) -> BoxSide {
        BoxSide { memory_type: MEMORY_HOST, host, row_pitch, rows_per_layer, ..BoxSide::default() }
    }

    pub fn anywhere(address: usize, row_pitch: usize, rows_per_layer: usize) -> BoxSide {
        let side = BoxSide::on_device(address as DeviceAddress, row_pitch, rows_per_layer);
        BoxSide { memory_type: MEMORY_UNIFIED, ..side }
    }

    pub fn on_device(device: DeviceAddress, row_pitch: usize, rows_per_layer: usize) -> BoxSide {
        BoxSide {
            memory_type: MEMORY_DEVICE,
            device,
            row_pitch,
            rows_per_layer,
            ..BoxSide::default()
        }
    }
}

/// A `CUDA_MEMCPY3D`.
#[repr(C)]
pub struct BoxCopy {
    pub from: BoxSide,
    pub to: BoxSide,
    pub row_bytes: usize,
    pub rows: usize,
    pub layers: usize,
}

/// What only the simulator has; `crates/sim/src/foreign` describes each.
#[derive(Clone, Copy)]
pub struct Simulator {
    assign: unsafe extern "C" fn(&mut DeviceAddress, usize, *const c_char, Handle) -> Status,
    failed_kernel: unsafe extern "C" fn(&mut Handle) -> Status,
    label: unsafe extern "C" fn(DeviceAddress, *const c_char),
    pub unify_memory: unsafe extern "C" fn(),
    name_next_launch: unsafe extern "C" fn(Handle) -> Status,
    pub start_checking: unsafe extern "C" fn(),
    retire: unsafe extern "C" fn(DeviceAddress) -> Status,
    pub watch: unsafe extern "C" fn(DeviceAddress, HostAddress, usize),
    pub finding: unsafe extern "C" fn(&mut Finding) -> bool,
    pub delivered: unsafe extern "C" fn(DeviceAddress, HostAddress, usize) -> Origin,
    pub overwritten: unsafe extern "C" fn(DeviceAddress, usize),
    pub is_newer: unsafe extern "C" fn(DeviceAddress, usize, *mut u8),
    pub host_write: unsafe extern "C" fn(HostAddress, HostAddress, usize),
    pub is_unwritten: unsafe extern "C" fn(HostAddress, usize, &mut Origin) -> bool,
    pub lend: unsafe extern "C" fn(DeviceAddress, bool) -> u64,
    pub explain_faults: unsafe extern "C" fn(),
}

impl Simulator {
    fn bind(library: &Library) -> Option<Simulator> {
        // SAFETY: the types are the simulator's, and the driver keeps the library.
        unsafe {
            Some(Simulator {
                assign: *library.get(b"ferrotran_sim_assign").ok()?,
                failed_kernel: *library.get(b"ferrotran_sim_failed_kernel").ok()?,
                label: *library.get(b"ferrotran_sim_label").ok()?,
                unify_memory: *library.get(b"ferrotran_sim_unify_memory").ok()?,
                name_next_launch: *library.get(b"ferrotran_sim_name_next_launch").ok()?,
                start_checking: *library.get(b"ferrotran_sim_start_checking").ok()?,
                retire: *library.get(b"ferrotran_sim_retire").ok()?,
                watch: *library.get(b"ferrotran_sim_watch").ok()?,
                finding: *library.get(b"ferrotran_sim_finding").ok()?,
                delivered: *library.get(b"ferrotran_sim_delivered").ok()?,
                overwritten: *library.get(b"ferrotran_sim_overwritten").ok()?,
                is_newer: *library.get(b"ferrotran_sim_is_newer").ok()?,
                host_write: *library.get(b"ferrotran_sim_host_write").ok()?,
                is_unwritten: *library.get(b"ferrotran_sim_is_unwritten").ok()?,
                lend: *library.get(b"ferrotran_sim_lend").ok()?,
                explain_faults: *library.get(b"ferrotran_sim_explain_faults").ok()?,
            })
        }
    }
}

macro_rules! driver {
    ($($field:ident = $symbol:ident($($parameter:ty),*);)*) => {
        pub struct Driver {
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> Status,)*
            pub simulator: Option<Simulator>,
            library: Library,
        }

        impl Driver {
            fn bind(library: Library) -> std::result::Result<Driver, libloading::Error> {
                // SAFETY: the types are those of `cuda.h`, and the library lives as long as they.
                unsafe {
                    Ok(Driver {
                        $($field: *library.get(stringify!($symbol).as_bytes())?,)*
                        simulator: Simulator::bind(&library),
                        library,
                    })
                }
            }
        }
    };
}

driver! {
    version = cuDriverGetVersion(&mut c_int);
    error_text = cuGetErrorString(Status, &mut *const c_char);
    count_devices = cuDeviceGetCount(&mut c_int);
    device = cuDeviceGet(&mut c_int, c_int);
    device_name = cuDeviceGetName(*mut u8, c_int, c_int);
    device_attribute = cuDeviceGetAttribute(&mut c_int, c_int, c_int);
    total_memory = cuDeviceTotalMem_v2(&mut usize, c_int);
    primary_context = cuDevicePrimaryCtxRetain(&mut Handle, c_int);
    release_context = cuDevicePrimaryCtxRelease_v2(c_int);
    current_context = cuCtxGetCurrent(&mut Handle);
    enter_context = cuCtxSetCurrent(Handle);
    set_limit = cuCtxSetLimit(c_int, usize);
    limit = cuCtxGetLimit(&mut usize, c_int);
    prefer_cache = cuCtxSetCacheConfig(c_int);
    can_access_peer = cuDeviceCanAccessPeer(&mut c_int, c_int, c_int);
    enable_peer = cuCtxEnablePeerAccess(Handle, c_uint);
    disable_peer = cuCtxDisablePeerAccess(Handle);
    start_profiler = cuProfilerStart();
    stop_profiler = cuProfilerStop();
    synchronise_context = cuCtxSynchronize();
    create_stream = cuStreamCreate(&mut Handle, c_uint);
    create_stream_with_priority = cuStreamCreateWithPriority(&mut Handle, c_uint, c_int);
    priority_range = cuCtxGetStreamPriorityRange(&mut c_int, &mut c_int);
    destroy_stream = cuStreamDestroy_v2(Handle);
    synchronise = cuStreamSynchronize(Handle);
    query = cuStreamQuery(Handle);
    create_event = cuEventCreate(&mut Handle, c_uint);
    destroy_event = cuEventDestroy_v2(Handle);
    query_event = cuEventQuery(Handle);
    record_event = cuEventRecord(Handle, Handle);
    wait_for_event = cuStreamWaitEvent(Handle, Handle, c_uint);
    wait_on_host = cuEventSynchronize(Handle);
    elapsed_time = cuEventElapsedTime(&mut f32, Handle, Handle);
    call_in_stream = cuLaunchHostFunc(Handle, unsafe extern "C" fn(*const c_void), *const c_void);
    allocate_pinned = cuMemHostAlloc(&mut HostAddress, usize, c_uint);
    free_pinned = cuMemFreeHost(HostAddress);
    register = cuMemHostRegister_v2(HostAddress, usize, c_uint);
    unregister = cuMemHostUnregister(HostAddress);
    prefetch = cuMemPrefetchAsync(DeviceAddress, usize, c_int, Handle);
    advise = cuMemAdvise(DeviceAddress, usize, c_int, c_int);
    allocate_managed = cuMemAllocManaged(&mut DeviceAddress, usize, c_uint);
    pointer_attributes = cuPointerGetAttributes(c_uint, *const c_int, *const *mut u32, DeviceAddress);
    memory_info = cuMemGetInfo_v2(&mut usize, &mut usize);
    allocate = cuMemAlloc_v2(&mut DeviceAddress, usize);
    free = cuMemFree_v2(DeviceAddress);
    write = cuMemcpyHtoDAsync_v2(DeviceAddress, HostAddress, usize, Handle);
    read = cuMemcpyDtoHAsync_v2(HostAddress, DeviceAddress, usize, Handle);
    copy = cuMemcpyDtoDAsync_v2(DeviceAddress, DeviceAddress, usize, Handle);
    copy_anywhere = cuMemcpyAsync(DeviceAddress, DeviceAddress, usize, Handle);
    copy_box = cuMemcpy3DAsync_v2(&BoxCopy, Handle);
    fill = cuMemsetD8Async(DeviceAddress, u8, usize, Handle);
    load_module = cuModuleLoadDataEx(&mut Handle, *const c_char, c_uint, *mut c_int, *mut usize);
    start_link = cuLinkCreate_v2(c_uint, usize, usize, &mut Handle);
    add_to_link = cuLinkAddData_v2(
        Handle, c_int, *const c_char, usize, *const c_char, c_uint, usize, usize
    );
    complete_link = cuLinkComplete(Handle, &mut *const c_char, &mut usize);
    end_link = cuLinkDestroy(Handle);
    function = cuModuleGetFunction(&mut Handle, Handle, *const c_char);
    function_attribute = cuFuncGetAttribute(&mut c_int, c_int, Handle);
    set_function_attribute = cuFuncSetAttribute(Handle, c_int, c_int);
    prefer_cache_for = cuFuncSetCacheConfig(Handle, c_int);
    occupancy = cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut c_int, Handle, c_int, usize);
    launch = cuLaunchKernel(
        Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, usize, *mut usize
    );
}

// build.rs puts the simulator's shared library between these.
unsafe extern "C" {
    static ferrotran_simulator_start: u8;
    static ferrotran_simulator_end: u8;
}

/// The C library lets such a program open a library, but that crashes in its thread-local data.
pub fn is_static_program() -> bool {
    // SAFETY: the name is NUL-terminated.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"malloc".as_ptr()) }.is_null()
}

const NVIDIA_LIBRARY: &str = "libcuda.so.1";

/// The C library's `fenv_t`, with room to spare.
type FloatEnvironment = [u64; 8];

#[link(name = "m")]
unsafe extern "C" {
    fn feholdexcept(saved: &mut FloatEnvironment) -> c_int;
    fn fesetenv(environment: &FloatEnvironment) -> c_int;
    safe fn fesetround(mode: c_int) -> c_int;
}

/// For the calls in which the driver may compile code or start threads. Its compiler dies of the
/// program's traps, and must leave the program's flags alone.
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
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

/// Starts a driver. That comes first, as one that has no GPU need not have all that we call.
fn initialise(library: &Library) -> Result<Status> {
    // SAFETY: the type is that of `cuda.h`, and the flags must be 0.
    unsafe {
        let start = library.get::<unsafe extern "C" fn(c_uint) -> Status>(b"cuInit");
        start.map(|start| with_default_floats(|| start(0))).map_err(|error| error.to_string())
    }
}

impl Driver {
    /// NVIDIA's driver, started. The inner error says why the machine has no GPU to offer.
    pub fn nvidia() -> Result<Result<Driver>> {
        // SAFETY: the driver's initialisers have no preconditions.
        let library = match with_default_floats(|| unsafe { Library::new(NVIDIA_LIBRARY) }) {
            Ok(library) => library,
            // The loader begins with the name that it was given only if it has found no such file.
            Err(error) if error.to_string().starts_with(NVIDIA_LIBRARY) => {
                return Ok(Err(format!("NVIDIA's driver ({NVIDIA_LIBRARY}) is not installed")));
            }
            Err(error) => return Err(error.to_string()),
        };
        let status = initialise(&library)?;
        let why = match status {
            NO_DEVICE => "NVIDIA's driver finds no GPU".into(),
            STUB_LIBRARY => format!("{NVIDIA_LIBRARY} is the toolkit's stub, and not a driver"),
            _ => {
                let driver = Driver::bind(library);
                let driver = driver.map_err(|error| format!("it is too old: {error}"))?;
                return driver.check(status).map(|()| Ok(driver));
            }
        };
        // It may have started threads.
        std::mem::forget(library);
        Ok(Err(why))
    }

    pub fn simulator() -> Result<Driver> {
        let failed = |cause: String| format!("Cannot load the simulator: {cause}");
        if is_static_program() {
            return Err(failed("the program was linked with -static".into()));
        }
        let (start, end) =
            (&raw const ferrotran_simulator_start, &raw const ferrotran_simulator_end);
        // SAFETY: the two symbols bound one read-only block.
        let image = unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) };
        // SAFETY: the name is NUL-terminated.
        let descriptor = unsafe { libc::memfd_create(c"simulator".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(failed(std::io::Error::last_os_error().to_string()));
        }
        // SAFETY: the descriptor is new. It stays open, as the loader knows libraries by path.
        let mut file =
            std::mem::ManuallyDrop::new(unsafe { std::fs::File::from_raw_fd(descriptor) });
        file.write_all(image).map_err(|error| failed(error.to_string()))?;
        // SAFETY: the library is ours, and has no initialisers.
        let library = unsafe { Library::new(format!("/proc/self/fd/{}", file.as_raw_fd())) };
        let library = library.map_err(|error| failed(error.to_string()))?;
        let status = initialise(&library)?;
        let driver = Driver::bind(library).map_err(|error| failed(error.to_string()))?;
        driver.check(status).map(|()| driver)
    }

    /// The address of one of the driver's functions, or null.
    pub fn symbol(&self, name: &CStr) -> HostAddress {
        // SAFETY: nothing is done with the address here.
        unsafe { self.library.get::<HostAddress>(name.to_bytes_with_nul()).map_or(0, |it| *it) }
    }

    /// The entry that has failed, which only the simulator can tell.
    pub fn failed_kernel(&self) -> Option<Handle> {
        let mut entry = Handle::default();
        // SAFETY: the call has no preconditions.
        unsafe { (self.simulator?.failed_kernel)(&mut entry) };
        (entry.0 != 0).then_some(entry)
    }

    /// Should the next launch fail, the simulator gives this in the place of its entry.
    pub fn name_next_launch(&self, name: Handle) {
        // SAFETY: the call has no preconditions.
        self.simulator.inspect(|simulator| _ = unsafe { (simulator.name_next_launch)(name) });
    }

    pub fn is_simulator(&self) -> bool {
        self.simulator.is_some()
    }

    /// The address at which a block of the pool holds new data for a stream. The simulator moves
    /// and trims the block, so that it still sees every stray access.
    pub fn assign(
        &self,
        block: DeviceAddress,
        bytes: usize,
        name: &str,
        stream: Handle,
    ) -> Result<DeviceAddress> {
        let Some(simulator) = self.simulator else { return Ok(block) };
        let name = CString::new(name).unwrap_or_default();
        let mut address = block;
        // SAFETY: the name is NUL-terminated, and the simulator copies it.
        self.check(unsafe { (simulator.assign)(&mut address, bytes, name.as_ptr(), stream) })?;
        Ok(address)
    }

    /// Tells the simulator what its messages are to call managed or pinned memory.
    pub fn label(&self, address: DeviceAddress, name: &str) {
        if let Some(simulator) = self.simulator {
            let name = CString::new(name).unwrap_or_default();
            // SAFETY: the name is NUL-terminated, and the simulator copies it.
            unsafe { (simulator.label)(address, name.as_ptr()) };
        }
    }

    /// Tells the simulator that no later operation may use a block until it is assigned again.
    pub fn retire(&self, block: DeviceAddress) -> Result {
        // SAFETY: the simulator checks the address.
        self.simulator.map_or(Ok(()), |simulator| self.check(unsafe { (simulator.retire)(block) }))
    }

    /// The driver's words for a status that is a failure.
    pub fn check(&self, status: Status) -> Result {
        if status == SUCCESS {
            return Ok(());
        }
        let mut text = null();
        // SAFETY: the call gives null, or a C string that lasts until this thread's next failure.
        let text = unsafe {
            (self.error_text)(status, &mut text);
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }.to_string_lossy()
        };
        Err(if self.is_simulator() { text.into() } else { format!("{text} (CUDA error {status})") })
    }

    pub fn device_count(&self) -> Result<usize> {
        let mut count = 0;
        call!(self.count_devices(&mut count))?;
        Ok(count as usize)
    }
}

/// Calls the driver, and turns its status into a [`Result`].
macro_rules! call {
    ($($driver:ident).+ ($($argument:expr),* $(,)?)) => {
        $crate::driver::call!(@split [] $($driver)+; $($argument),*)
    };
    (@split [$($path:ident)+] $function:ident; $($argument:expr),*) => {{
        // SAFETY: the driver checks handles and device addresses; for the host's see the crate.
        let status = unsafe { ($($path).+.$function)($($argument),*) };
        $($path).+.check(status)
    }};
    (@split [$($path:ident)*] $next:ident $($rest:ident)+; $($argument:expr),*) => {
        $crate::driver::call!(@split [$($path)* $next] $($rest)+; $($argument),*)
    };
}
pub(crate) use call;
