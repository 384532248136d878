//! A device with memory of its own: a GPU, or a simulated one.

use crate::driver::{self, Driver, Handle, call};
use crate::pool::Pool;
use crate::profile::Timer;
use crate::queue::{Queue, Queues};
use crate::shape::{self, Shape};
use crate::span::Span;
use crate::{DeviceAddress, HostAddress, Result, lock};
use ferrotran_abi::offload::queue::SYNCHRONOUS;
use ferrotran_abi::offload::{
    Aligned, Header, Kernel, MAX_BLOCK_THREADS, MAX_NARROW_EXTENT, MAX_PARAMETER_BYTES, SERIAL,
};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::sync::Mutex;

/// The most threads that a multiprocessor holds, each of which has a stack.
const RESIDENT_THREADS: u32 = 2048;

pub struct Gpu {
    pub driver: &'static Driver,
    device: c_int,
    context: Handle,
    multiprocessors: u32,
    /// How much freed memory is kept. The simulator keeps none, so as to see every stray access.
    idle_limit: usize,
    pool: Mutex<Pool>,
    code: Mutex<Code>,
    pub queues: Mutex<Queues>,
}

/// What has been loaded, by the address of its PTX or of its kernel's name.
#[derive(Default)]
struct Code {
    modules: BTreeMap<HostAddress, Handle>,
    functions: BTreeMap<(HostAddress, HostAddress), Handle>,
    raised_limits: [bool; 2],
}

fn until_nul(buffer: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(buffer).map_or(buffer, CStr::to_bytes);
    String::from_utf8_lossy(text).into()
}

impl Gpu {
    /// Uses the primary context, so that device addresses are good in CUDA libraries and MPI.
    pub fn open(driver: &'static Driver, number: usize) -> Result<Gpu> {
        let (mut device, mut count, mut context) = (0, 0, Handle::default());
        let (mut free, mut total) = (0, 0);
        call!(driver.device(&mut device, number as c_int))?;
        call!(driver.device_attribute(&mut count, driver::DEVICE_MULTIPROCESSORS, device))?;
        call!(driver.primary_context(&mut context, device))?;
        call!(driver.enter_context(context))?;
        call!(driver.memory_info(&mut free, &mut total))?;
        Ok(Gpu {
            driver,
            device,
            context,
            multiprocessors: count as u32,
            idle_limit: if driver.is_simulator() { 0 } else { total / 4 },
            pool: Mutex::default(),
            code: Mutex::default(),
            queues: Mutex::default(),
        })
    }

    /// Makes this the device of the calling thread's driver calls.
    pub fn enter(&self) -> Result {
        call!(self.driver.enter_context(self.context))
    }

    pub fn queue(&self, id: i32) -> Queue<'_> {
        Queue { gpu: self, id }
    }

    pub fn name(&self) -> Result<String> {
        let mut name = [0; 256];
        call!(self.driver.device_name(name.as_mut_ptr(), name.len() as c_int, self.device))?;
        Ok(until_nul(&name))
    }

    pub fn driver_version(&self) -> Result<String> {
        let mut version = 0;
        call!(self.driver.version(&mut version))?;
        Ok(format!("CUDA {}.{}", version / 1000, version % 1000 / 10))
    }

    /// The free and the total bytes.
    pub fn memory(&self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        call!(self.driver.memory_info(&mut free, &mut total))?;
        Ok((free + lock(&self.pool).idle_bytes(), total))
    }

    /// Nothing if the device's memory is exhausted. `bytes` is positive.
    pub fn allocate(&self, bytes: usize, name: &str) -> Result<Option<DeviceAddress>> {
        if let Some(address) = self.allocate_now(bytes, name)? {
            return Ok(Some(address));
        }
        // Memory that has been freed may be waiting for a queue.
        self.queue(SYNCHRONOUS).complete_all()?;
        self.allocate_now(bytes, name)
    }

    fn allocate_now(&self, bytes: usize, name: &str) -> Result<Option<DeviceAddress>> {
        let bytes = if self.driver.is_simulator() { bytes } else { Pool::block_size(bytes) };
        let mut pool = lock(&self.pool);
        if let Some(address) = pool.take(bytes) {
            return Ok(Some(address));
        }
        let mut address = 0;
        loop {
            // SAFETY: the call takes any size.
            match unsafe { (self.driver.allocate)(&mut address, bytes) } {
                driver::OUT_OF_MEMORY if pool.idle_bytes() == 0 => return Ok(None),
                driver::OUT_OF_MEMORY => self.trim(&mut pool, 0)?,
                status => break self.driver.check(status)?,
            }
        }
        pool.add(address, bytes);
        self.driver.label(address, name);
        Ok(Some(address))
    }

    pub fn allocate_or_fail(&self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        let allocated = self.allocate(bytes, name);
        match allocated
            .map_err(|cause| format!("Cannot allocate '{name}' on the device: {cause}"))?
        {
            Some(address) => Ok(address),
            None => {
                let (free, total) = self.memory()?;
                Err(format!(
                    "Out of device memory: '{name}' needs {bytes} bytes, and {free} of {total} are free"
                ))
            }
        }
    }

    /// Nothing may be using the memory; see [`Queue::free`].
    pub fn free_now(&self, address: DeviceAddress) -> Result {
        let mut pool = lock(&self.pool);
        if !pool.give_back(address) {
            return Err(format!("{address:#x} is not the start of a device allocation"));
        }
        self.trim(&mut pool, self.idle_limit)
    }

    /// No address is both the device's and the host's.
    pub fn owns(&self, address: DeviceAddress) -> bool {
        lock(&self.pool).is_in_use(address)
    }

    /// Has the simulator check the use of an allocation as the copy of `span`.
    pub fn watch(&self, address: DeviceAddress, span: &Span) {
        // SAFETY: the span is mapped, so it lasts as long as the allocation.
        self.driver.simulator.inspect(|it| unsafe { (it.watch)(address, span.start, span.len()) });
    }

    /// Takes one of the simulator's findings: its kind, from 1, and its address.
    pub fn finding(&self) -> Option<(usize, DeviceAddress)> {
        let mut address = 0;
        // SAFETY: the call has no preconditions.
        let kind = unsafe { (self.driver.simulator?.finding)(&mut address) };
        (kind > 0).then_some((kind as usize, address))
    }

    /// Tells the simulator that the bytes from `address` on have reached the host.
    pub fn note_delivered(&self, address: DeviceAddress, span: &Span) {
        // SAFETY: the call has no preconditions.
        self.driver
            .simulator
            .inspect(|it| unsafe { (it.delivered)(address, span.start, span.len()) });
    }

    /// Sets a flag for each byte from `address` on that the device has changed and the host not.
    pub fn find_newer(&self, address: DeviceAddress, flags: &mut [u8]) {
        // SAFETY: there is room for the flags.
        self.driver
            .simulator
            .inspect(|it| unsafe { (it.is_newer)(address, flags.len(), flags.as_mut_ptr()) });
    }

    /// Tells the simulator that the host is writing its own side of these bytes.
    pub fn note_overwritten(&self, address: DeviceAddress, bytes: usize) {
        // SAFETY: the call has no preconditions.
        self.driver.simulator.inspect(|it| unsafe { (it.overwritten)(address, bytes) });
    }

    /// Returns all freed memory to the driver.
    pub fn release_idle_memory(&self) -> Result {
        self.trim(&mut lock(&self.pool), 0)
    }

    fn trim(&self, pool: &mut Pool, limit: usize) -> Result {
        while let Some(address) = pool.excess(limit) {
            call!(self.driver.free(address))?;
        }
        Ok(())
    }

    /// The `CUdevice` and the `CUcontext`.
    pub fn handles(&self) -> (usize, usize) {
        (self.device as usize, self.context.0)
    }

    /// The driver's default heap and stacks are tiny, but larger ones take memory from arrays, so
    /// they grow only for code that may need them. The driver sizes a stack itself only if it
    /// can bound it. It refuses to change the heap once that is in use.
    fn raise_limits(&self, ptx: &str, raised: &mut [bool; 2]) -> Result {
        let (_, total) = self.memory()?;
        let stack = total / 32 / (self.multiprocessors * RESIDENT_THREADS) as usize;
        let limits = [
            (ptx.contains("malloc"), driver::LIMIT_HEAP, total / 16),
            (
                ptx.contains("alloca") || ptx.contains(".func"),
                driver::LIMIT_STACK,
                stack.clamp(1 << 10, 64 << 10) & !15,
            ),
        ];
        for ((is_needed, which, bytes), is_raised) in limits.into_iter().zip(raised) {
            if is_needed && !std::mem::replace(is_raised, true) {
                // If another library got there first, or memory is short, the old limit serves.
                call!(self.driver.set_limit(which, bytes)).ok();
            }
        }
        Ok(())
    }

    fn load(&self, ptx: &CStr) -> Result<Handle> {
        let (mut handle, mut log) = (Handle::default(), vec![0_u8; 16 << 10]);
        let mut options = [driver::JIT_ERROR_LOG, driver::JIT_ERROR_LOG_BYTES];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        call!(self.driver.load_module(&mut handle, ptx.as_ptr(), 2, options, values)).map_err(
            |cause| {
                format!("Cannot load the device code: {cause}\n{}", until_nul(&log))
                    .trim()
                    .to_owned()
            },
        )?;
        Ok(handle)
    }

    fn function(&self, kernel: &Kernel, name: *const c_char) -> Result<Handle> {
        let mut code = lock(&self.code);
        let key = (kernel.ptx.addr(), name.addr());
        if let Some(&function) = code.functions.get(&key) {
            return Ok(function);
        }
        let module = match code.modules.get(&key.0) {
            Some(&module) => module,
            None => {
                // SAFETY: a kernel's PTX is NUL-terminated.
                let ptx = unsafe { CStr::from_ptr(kernel.ptx) };
                self.raise_limits(&ptx.to_string_lossy(), &mut code.raised_limits)?;
                self.load(ptx)?
            }
        };
        code.modules.insert(key.0, module);
        let mut function = Handle::default();
        call!(self.driver.function(&mut function, module, name))
            .map_err(|cause| format!("Cannot find the kernel in the device code: {cause}"))?;
        code.functions.insert(key, function);
        Ok(function)
    }

    /// A kernel with records gets as many blocks as the device can hold at once.
    fn shapes(&self, kernel: &Kernel, function: Handle, extents: [i64; 3]) -> Result<Vec<Shape>> {
        let limits = [kernel.max_extent, MAX_NARROW_EXTENT, MAX_NARROW_EXTENT];
        if let Some((extent, limit)) =
            extents.into_iter().zip(limits).find(|(it, limit)| it > limit)
        {
            return Err(format!(
                "A loop has {extent} iterations, and the limit on a GPU is {limit}"
            ));
        }
        let extents = extents.map(i64::unsigned_abs);
        if kernel.record_bytes == 0 {
            return Ok(shape::covering(extents).collect());
        }
        let (mut resident, has_lanes) = (0, kernel.max_extent < MAX_NARROW_EXTENT);
        call!(self.driver.occupancy(&mut resident, function, MAX_BLOCK_THREADS as c_int, 0))?;
        Ok(vec![shape::striding(
            extents,
            has_lanes,
            u64::from(self.multiprocessors) * resident.max(1) as u64,
        )])
    }

    /// Starts a kernel, and returns the number of its records. Only for those does it wait.
    pub fn launch(
        &self,
        queue: Queue<'_>,
        kernel: &Kernel,
        arguments: &mut [u8],
        iterations: i64,
        records: &mut Vec<u128>,
    ) -> Result<usize> {
        // SAFETY: compiled code's arguments are aligned and start with a header.
        let mut header = unsafe { arguments.as_ptr().cast::<Header>().read() };
        let function = self.function(kernel, entry_for(kernel, arguments))?;
        let shapes = match iterations {
            SERIAL => vec![Shape { threads: [1; 3], blocks: [1; 3], first: [0; 2] }],
            _ => self.shapes(kernel, function, header.extents)?,
        };
        let blocks = shapes[0].blocks.iter().map(|&count| count as usize).product::<usize>();
        let bytes = blocks * kernel.record_bytes as usize;
        if bytes > 0 {
            header.records = self.allocate_or_fail(bytes, "partial results")?;
        }
        let mut size = arguments.len();
        if size > MAX_PARAMETER_BYTES {
            header.arguments = self.allocate_or_fail(size, "the arguments of a kernel")?;
            queue.write(header.arguments, arguments.as_ptr().expose_provenance(), size)?;
            size = size_of::<Header>();
        }
        let (timer, shape) = (Timer::start(), shapes[0]);
        for Shape { threads: [tx, ty, tz], blocks: [bx, by, bz], first } in shapes {
            // SAFETY: as above.
            unsafe { arguments.as_mut_ptr().cast::<Header>().write(Header { first, ..header }) };
            let mut extra = [
                driver::LAUNCH_ARGUMENTS,
                arguments.as_mut_ptr().expose_provenance(),
                driver::LAUNCH_ARGUMENT_BYTES,
                (&raw const size).expose_provenance(),
                driver::LAUNCH_END,
            ];
            let extra = extra.as_mut_ptr();
            queue.launch(|stream| {
                call!(self.driver.launch(function, bx, by, bz, tx, ty, tz, 0, stream, 0, extra))
                    .map_err(|cause| format!("The kernel failed: {cause}"))
            })?;
        }
        if let Some(timer) = timer {
            queue.complete()?;
            timer.kernel(shape.to_string());
        }
        if bytes > 0 {
            records.resize(bytes.div_ceil(size_of::<u128>()), 0);
            queue.read(records.as_mut_ptr().expose_provenance(), header.records, bytes)?;
        }
        [header.records, header.arguments]
            .into_iter()
            .filter(|&it| it != 0)
            .try_for_each(|it| queue.free(it))?;
        Ok(blocks)
    }
}

/// The name of the kernel's aligned version, if it has one that suits these arguments.
fn entry_for(kernel: &Kernel, arguments: &[u8]) -> *const c_char {
    // SAFETY: the record is static.
    let Aligned { name, masks } = unsafe { &*kernel.aligned };
    let suits = || arguments.iter().step_by(8).zip(masks).all(|(low, mask)| low & mask == 0);
    if name[0] != 0 && suits() { name.as_ptr() } else { kernel.name }
}
