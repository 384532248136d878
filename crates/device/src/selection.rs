//! The devices that the program has, and which of them each thread uses.
//!
//! All devices of a run are of one kind. OpenACC's current device is OpenMP's default device.

use crate::backend::{Backend, DeviceQueue};
use crate::cpu::Cpu;
use crate::cuda::TrackedCopies;
use crate::driver::Driver;
use crate::environment::Tables;
use crate::gpu::{Gpu, context};
use crate::mapping::Mapper;
use crate::platform::{self, Kind};
use crate::queue::Queue;
use crate::table::Table;
use crate::{Result, check, globals, host};
use ferrotran_abi::offload::{DEFAULT_DEVICE, HOST_DEVICE, queue};
use std::cell::Cell;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, OnceLock};

/// A device with memory of its own.
pub struct Device {
    pub backend: Backend,
    pub table: Mutex<Table>,
    pub tables: Mutex<Tables>,
    pub tracked: Mutex<TrackedCopies>,
    pub mapped_globals: Mutex<usize>,
}

pub struct Platform {
    kind: Kind,
    /// Opened on first use, as each takes time and memory. The host counts as one device.
    devices: Vec<OnceLock<Result<Box<Device>>>>,
    /// The current device of threads that have chosen none.
    shared_choice: AtomicI64,
}

unsafe extern "C" {
    safe fn ferrotran_image_on_machine() -> i64;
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

impl Platform {
    fn from_environment() -> Result<Platform> {
        let (kind, count) = platform::from_environment()?;
        let devices = (0..count).map(|_| OnceLock::new()).collect();
        // The images of a machine take its devices in turn.
        let first_choice = ferrotran_image_on_machine() % (count as i64).max(1);
        let platform = Platform { kind, devices, shared_choice: first_choice.into() };
        if check::is_wanted() && !platform.is_simulated() {
            return Err("FERROTRAN_CHECK needs FERROTRAN_DEVICE=sim".into());
        }
        // Only OpenMP gives the host a number, the one after the last device's.
        let last = platform.count() - 1;
        for (name, last) in [("OMP_DEFAULT_DEVICE", last + 1), ("ACC_DEVICE_NUM", last)] {
            if let Some(value) = setting(name) {
                let number = value.parse().ok().map(|number| platform.wrapped(number, last));
                let number = number.filter(|number| (0..=last).contains(number));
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

    pub fn driver(&self) -> Option<&Driver> {
        match &self.kind {
            Kind::Gpus(driver) => Some(driver),
            _ => None,
        }
    }

    pub fn is_simulated(&self) -> bool {
        self.driver().is_some_and(Driver::is_simulator)
    }

    /// Whether a request for a GPU may be met, by one or by its stand-in.
    pub fn offers_gpu(&self) -> bool {
        !matches!(self.kind, Kind::Host { stands_for_gpu: false })
    }

    /// Whether `number` has the host's memory and threads.
    pub fn is_host(&self, number: i64) -> bool {
        matches!(self.kind, Kind::Host { .. }) || number == self.count()
    }

    /// Host threads answer to any number beyond the `last`, as ranks select devices by theirs.
    pub fn wrapped(&self, number: i64, last: i64) -> i64 {
        if number > last && self.driver().is_none() { number % self.count() } else { number }
    }

    /// The number of the device in a `device` argument of the ABI.
    pub fn number_in(&self, argument: i64) -> i64 {
        match queue::split(argument).0 {
            DEFAULT_DEVICE => self.current(),
            HOST_DEVICE => self.count(),
            number => self.wrapped(number, self.count()),
        }
    }

    pub fn current(&self) -> i64 {
        CHOICE.get().unwrap_or_else(|| self.shared_choice.load(Ordering::Relaxed))
    }

    /// Sets this thread's device, and outside a parallel region that of the teams it will start. A
    /// GPU's context becomes current, for the libraries that the program sets up next.
    pub fn choose(&'static self, number: i64) -> Result {
        CHOICE.set(Some(number));
        if !host::in_parallel_region() {
            self.shared_choice.store(number, Ordering::Relaxed);
        }
        if self.driver().is_some() && (0..self.count()).contains(&number) {
            device(number)?;
        }
        Ok(())
    }

    /// Does work as if this thread had chosen another device.
    pub fn with_current<T>(&self, number: i64, work: impl FnOnce() -> T) -> T {
        let own = CHOICE.replace(Some(number));
        let result = work();
        CHOICE.set(own);
        result
    }

    /// A device, ready for the calling thread; or nothing for one that shares the host's memory.
    pub fn open(&'static self, number: i64) -> Result<Option<&'static Device>> {
        if !(0..=self.count()).contains(&number) {
            return Err(no_such_device(number, self.count()));
        } else if self.is_host(number) {
            return Ok(None);
        }
        let open = || {
            let backend = match self.driver() {
                Some(driver) => Backend::Gpu(Gpu::open(driver, number as usize)?.into()),
                None => Backend::Cpu(Cpu::open(number)?),
            };
            // SAFETY: the runtime only keeps the function, to call it.
            unsafe { ferrotran_on_program_end(finish_devices) };
            Ok(Box::new(Device {
                backend,
                tables: Mutex::default(),
                table: Mutex::default(),
                tracked: Mutex::default(),
                mapped_globals: 0.into(),
            }))
        };
        let device = self.devices[number as usize].get_or_init(open).as_ref();
        let device = device.map_err(|cause| format!("Cannot open device {number}: {cause}"))?;
        device.backend.gpu().map_or(Ok(()), Gpu::select)?;
        globals::map(device)?;
        Ok(Some(device))
    }

    /// A device that has been used, with no call of the driver.
    pub fn in_use(&self, number: i64) -> Option<&Device> {
        self.devices.get(number as usize)?.get()?.as_deref().ok()
    }

    /// Like [`Self::open`], but gives nothing for a device that has never been used.
    pub fn opened(&'static self, number: i64) -> Result<Option<&'static Device>> {
        if self.in_use(number).is_some() { self.open(number) } else { Ok(None) }
    }
}

/// Ends a directive or routine: only one for the thread's own GPU may change CUDA's current context.
pub fn restore_context() -> Result {
    if !context::has_changed() {
        return Ok(());
    }
    let platform = Platform::get()?;
    let own = platform.in_use(platform.current()).and_then(|device| device.backend.gpu());
    platform.driver().map_or(Ok(()), |driver| context::restore(driver, own))
}

pub fn no_such_device(number: i64, count: i64) -> String {
    match count {
        1 => format!("There is no device {number}; the only one is device 0"),
        _ => format!("There is no device {number}; they are 0 to {}", count - 1),
    }
}

/// The device that a `device` argument of the ABI names, at no call of the driver as a rule.
fn selected(argument: i64) -> Result<Option<&'static Device>> {
    if queue::split(argument).0 == HOST_DEVICE {
        return Ok(None);
    }
    let platform = Platform::get()?;
    platform.open(platform.number_in(argument))
}

/// The device that a `device` argument of the ABI names, ready for any call of the driver.
pub fn device(argument: i64) -> Result<Option<&'static Device>> {
    let device = selected(argument)?;
    device.and_then(|device| device.backend.gpu()).map_or(Ok(()), Gpu::enter)?;
    Ok(device)
}

/// The queue that a number of OpenACC's stands for on this thread.
pub fn resolve_queue(given: i32) -> i32 {
    match given {
        queue::UNNAMED => DEFAULT_QUEUE.get(),
        queue::DEFAULT => queue::UNNAMED,
        queue::DEFERRED => queue::SYNCHRONOUS,
        _ => given,
    }
}

/// Likewise for the number in a `device` argument.
pub fn queue_id(argument: i64) -> i32 {
    resolve_queue(queue::split(argument).1)
}

unsafe extern "C" {
    fn ferrotran_on_program_end(finisher: extern "C" fn(bool));
}

/// The last kernels' output, STOP or fault still counts, unless it would hide another failure.
extern "C" fn finish_devices(is_failing: bool) {
    crate::exports::routine("At the end of the program", || {
        let platform = Platform::get()?;
        let mut gpus = (0..platform.count()).filter_map(|it| platform.in_use(it)?.backend.gpu());
        let outcome = gpus.try_for_each(Gpu::finish);
        if is_failing { Ok(()) } else { outcome }
    });
}

/// The queue of a `device` argument, unless the device is the host.
pub fn queue(argument: i64) -> Result<Option<DeviceQueue<'static>>> {
    Ok(selected(argument)?.map(|device| device.backend.queue(queue_id(argument))))
}

/// Likewise, but only if the device is a GPU. No other has work pending.
pub fn gpu_queue(argument: i64) -> Result<Option<Queue<'static>>> {
    Ok(queue(argument)?.and_then(DeviceQueue::on_gpu))
}

/// Starts a directive on the device and queue of a `device` argument.
pub fn mapper(argument: i64) -> Result<Option<Mapper<'static>>> {
    Ok(selected(argument)?.map(|it| Mapper::on_queue(it, queue_id(argument))))
}
