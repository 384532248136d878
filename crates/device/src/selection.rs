//! Which devices the program has, and which of them each thread uses.
//!
//! All devices of a run are of one kind. OpenACC's current device is OpenMP's default device.

use crate::driver::Driver;
use crate::environment::Tables;
use crate::gpu::Gpu;
use crate::mapping::Mapper;
use crate::queue::Queue;
use crate::table::Table;
use crate::{Result, check, globals, host};
use ferrotran_abi::offload::{DEFAULT_DEVICE, HOST_DEVICE, queue};
use std::cell::Cell;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, OnceLock};

/// A device with memory of its own.
pub struct Device {
    pub gpu: Gpu,
    pub table: Mutex<Table>,
    pub tables: Mutex<Tables>,
    pub mapped_globals: Mutex<usize>,
}

pub struct Platform {
    /// Absent when kernels run on host threads.
    driver: Option<Driver>,
    /// Opened on first use, as each takes time and memory. The host counts as one device.
    devices: Vec<OnceLock<Result<Device>>>,
    /// Whether a request for a GPU may be met: there is one, or the user has named its stand-in.
    pub offers_gpu: bool,
    /// The current device of threads that have chosen none.
    shared_choice: AtomicI64,
}

unsafe extern "C" {
    /// `-foffload=disable` was given for some file of the program, or for its link.
    safe fn ferrotran_is_offload_disabled() -> bool;
}

thread_local! {
    pub static DEFAULT_QUEUE: Cell<i32> = const { Cell::new(queue::UNNAMED) };
    static CHOICE: Cell<Option<i64>> = const { Cell::new(None) };
}

/// An environment variable's value, in lower case, unless it is blank.
pub fn setting(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_lowercase();
    (!value.is_empty()).then_some(value)
}

pub fn invalid(name: &str, value: &str, expected: &str) -> String {
    format!("{name} is '{value}', but must be {expected}")
}

/// NVIDIA's driver and its number of devices, or why there are none.
fn find_gpus() -> Result<std::result::Result<(Driver, usize), &'static str>> {
    if crate::driver::is_static_program() {
        return Ok(Err("the program was linked with -static"));
    }
    let Some(driver) = Driver::nvidia()? else {
        return Ok(Err("NVIDIA's driver (libcuda.so.1) is not installed"));
    };
    let count = driver.start().map_err(|cause| {
        format!("Cannot start NVIDIA's driver: {cause}. FERROTRAN_DEVICE=host runs without it")
    })?;
    Ok(if count > 0 { Ok((driver, count)) } else { Err("NVIDIA's driver finds no GPU") })
}

impl Platform {
    fn new(found: Option<(Driver, usize)>, is_named: bool) -> Platform {
        let (driver, count) = found.unzip();
        Platform {
            offers_gpu: is_named || driver.is_some(),
            driver,
            devices: (0..count.unwrap_or(1)).map(|_| OnceLock::new()).collect(),
            shared_choice: 0.into(),
        }
    }

    fn require_gpus(setting: &str) -> Result<Platform> {
        let found = find_gpus()?.map_err(|why| format!("{setting} asks for a GPU, but {why}"))?;
        Ok(Platform::new(Some(found), true))
    }

    fn from_environment() -> Result<Platform> {
        let (offload, acc_type) = (setting("OMP_TARGET_OFFLOAD"), setting("ACC_DEVICE_TYPE"));
        let (is_disabled, is_mandatory) = match offload.as_deref() {
            None | Some("default") => (false, false),
            Some("disabled") => (true, false),
            Some("mandatory") => (false, true),
            Some(other) => {
                return Err(invalid("OMP_TARGET_OFFLOAD", other, "default, disabled or mandatory"));
            }
        };
        let is_disabled = is_disabled || ferrotran_is_offload_disabled();
        let (wants_host, wants_gpu) = match acc_type.as_deref() {
            None | Some("default") => (false, false),
            Some("host" | "multicore") => (true, false),
            Some("nvidia" | "not_host") => (false, true),
            Some(other) => return Err(invalid("ACC_DEVICE_TYPE", other, "nvidia or host")),
        };
        let platform = match setting("FERROTRAN_DEVICE").as_deref().unwrap_or("auto") {
            "host" => Platform::new(None, true),
            "auto" | "cuda" | "sim" if is_disabled || wants_host => Platform::new(None, false),
            "cuda" => Platform::require_gpus("FERROTRAN_DEVICE=cuda")?,
            "sim" => {
                let driver = Driver::simulator()?;
                let count = driver.start()?;
                Platform::new(Some((driver, count)), true)
            }
            "auto" if is_mandatory => Platform::require_gpus("OMP_TARGET_OFFLOAD=mandatory")?,
            "auto" if wants_gpu => Platform::require_gpus("ACC_DEVICE_TYPE")?,
            "auto" => Platform::new(find_gpus()?.ok(), false),
            other => return Err(invalid("FERROTRAN_DEVICE", other, "auto, cuda, host or sim")),
        };
        if check::is_wanted() && !platform.is_simulated() {
            return Err("FERROTRAN_CHECK needs FERROTRAN_DEVICE=sim".into());
        }
        // Only OpenMP gives the host a number, the one after the last device's.
        let last = platform.count() - 1;
        for (name, last) in [("OMP_DEFAULT_DEVICE", last + 1), ("ACC_DEVICE_NUM", last)] {
            if let Some(value) = setting(name) {
                let number = value.parse().ok().filter(|number| (0..=last).contains(number));
                let wrong = || invalid(name, &value, &format!("a number from 0 to {last}"));
                platform.shared_choice.store(number.ok_or_else(wrong)?, Ordering::Relaxed);
            }
        }
        Ok(platform)
    }

    pub fn get() -> Result<&'static Platform> {
        static PLATFORM: OnceLock<Result<Platform>> = OnceLock::new();
        PLATFORM.get_or_init(Platform::from_environment).as_ref().map_err(String::clone)
    }

    /// The number of devices, which is also the host's device number.
    pub fn count(&self) -> i64 {
        self.devices.len() as i64
    }

    pub fn is_simulated(&self) -> bool {
        self.driver.as_ref().is_some_and(Driver::is_simulator)
    }

    /// Whether `number` has the host's memory and threads.
    pub fn is_host(&self, number: i64) -> bool {
        self.driver.is_none() || number == self.count()
    }

    pub fn current(&self) -> i64 {
        CHOICE.get().unwrap_or_else(|| self.shared_choice.load(Ordering::Relaxed))
    }

    /// Sets this thread's device, and outside a parallel region that of the teams it will start.
    pub fn choose(&self, number: i64) {
        CHOICE.set(Some(number));
        if !host::in_parallel_region() {
            self.shared_choice.store(number, Ordering::Relaxed);
        }
    }

    /// A device, ready for the calling thread; or nothing for one that shares the host's memory.
    pub fn open(&'static self, number: i64) -> Result<Option<&'static Device>> {
        if !(0..=self.count()).contains(&number) {
            return Err(no_such_device(number, self.count()));
        }
        let (Some(driver), Some(device)) = (&self.driver, self.devices.get(number as usize)) else {
            return Ok(None);
        };
        let open = || {
            let gpu = Gpu::open(driver, number as usize)?;
            // SAFETY: the runtime only keeps the function, to call it.
            unsafe { ferrotran_on_program_end(finish_devices) };
            Ok(Device {
                gpu,
                tables: Mutex::default(),
                table: Mutex::default(),
                mapped_globals: 0.into(),
            })
        };
        let device = device.get_or_init(open).as_ref();
        let device = device.map_err(|cause| format!("Cannot open device {number}: {cause}"))?;
        device.gpu.select()?;
        globals::map(device)?;
        Ok(Some(device))
    }

    /// Like [`Self::open`], but gives nothing for a device that has never been used.
    pub fn opened(&'static self, number: i64) -> Result<Option<&'static Device>> {
        let is_open = self.devices.get(number as usize).is_some_and(|each| each.get().is_some());
        if is_open { self.open(number) } else { Ok(None) }
    }
}

pub fn no_such_device(number: i64, count: i64) -> String {
    match count {
        1 => format!("There is no device {number}; the only one is device 0"),
        _ => format!("There is no device {number}; they are 0 to {}", count - 1),
    }
}

/// The device that a `device` argument of the ABI names, at no call of the driver as a rule.
fn selected(argument: i64) -> Result<Option<&'static Device>> {
    let number = queue::split(argument).0;
    if number == HOST_DEVICE {
        return Ok(None);
    }
    let platform = Platform::get()?;
    platform.open(if number == DEFAULT_DEVICE { platform.current() } else { number })
}

/// The device that a `device` argument of the ABI names, ready for any call of the driver.
pub fn device(argument: i64) -> Result<Option<&'static Device>> {
    let device = selected(argument)?;
    device.map_or(Ok(()), |device| device.gpu.enter())?;
    Ok(device)
}

/// The queue that a number of OpenACC's stands for on this thread.
pub fn resolve_queue(given: i32) -> i32 {
    match given {
        queue::UNNAMED => DEFAULT_QUEUE.get(),
        queue::DEFAULT => queue::UNNAMED,
        // A team's own waits are libgomp's, which knows nothing of devices.
        queue::DEFERRED if host::in_parallel_region() => queue::SYNCHRONOUS,
        queue::DEFERRED => {
            // SAFETY: the runtime only keeps the function, to call it.
            unsafe { ferrotran_on_task_wait(complete_deferred) };
            given
        }
        _ => given,
    }
}

/// Likewise for the number in a `device` argument.
pub fn queue_id(argument: i64) -> i32 {
    resolve_queue(queue::split(argument).1)
}

unsafe extern "C" {
    fn ferrotran_on_task_wait(action: extern "C" fn());
    fn ferrotran_on_program_end(finisher: extern "C" fn(bool));
}

/// The last kernels' output, STOP or fault still counts, unless it would hide another failure.
extern "C" fn finish_devices(is_failing: bool) {
    crate::exports::routine("At the end of the program", || {
        let mut opened =
            Platform::get()?.devices.iter().filter_map(|slot| slot.get()?.as_ref().ok());
        let outcome = opened.try_for_each(|device| device.gpu.finish());
        if is_failing { Ok(()) } else { outcome }
    });
}

pub extern "C" fn complete_deferred() {
    crate::exports::routine("taskwait", || {
        let platform = Platform::get()?;
        (0..platform.count()).try_for_each(|number| {
            platform.opened(number)?.map_or(Ok(()), |it| it.gpu.queue(queue::DEFERRED).complete())
        })
    });
}

/// The queue of a `device` argument, unless the device is the host.
pub fn queue(argument: i64) -> Result<Option<Queue<'static>>> {
    Ok(selected(argument)?.map(|device| device.gpu.queue(queue_id(argument))))
}

/// Starts a directive on the device and queue of a `device` argument.
pub fn mapper(argument: i64) -> Result<Option<Mapper<'static>>> {
    Ok(selected(argument)?.map(|it| Mapper::on_queue(it, queue_id(argument))))
}
