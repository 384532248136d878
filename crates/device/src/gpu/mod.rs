//! A device with memory of its own: a GPU, or a simulated one.

mod checking;
mod code;
pub mod context;
mod grid;
mod identity;
mod launch;
mod limits;
mod scratch;

pub use checking::simulator;
pub use code::register_code;
pub use grid::GridLaunch;
pub use launch::Launch;
pub use scratch::NAME as SCRATCH_NAME;

use crate::backend::out_of_memory;
use crate::driver::{self, Driver, Handle, call};
use crate::log::DeviceLog;
use crate::pool::{Block, Pool};
use crate::queue::{Queue, Queues, Timings};
use crate::{DeviceAddress, Result, lock};
use code::Code;
use limits::Limits;
use scratch::OpenBuffer;
use std::ffi::{CStr, c_int};
use std::sync::{Mutex, OnceLock};

pub struct Gpu {
    pub driver: &'static Driver,
    device: c_int,
    context: Handle,
    /// Its compute capability, as major and minor.
    capability: [c_int; 2],
    multiprocessors: u32,
    /// How much freed memory is kept.
    idle_limit: usize,
    pub pool: Mutex<Pool>,
    code: Mutex<Code>,
    limits: Mutex<Limits>,
    scratch_limit: OnceLock<Result<u64>>,
    open_buffer: Mutex<Option<OpenBuffer>>,
    pub queues: Mutex<Queues>,
    pub timings: Mutex<Timings>,
    pub log: DeviceLog,
}

fn until_nul(buffer: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(buffer).map_or(buffer, CStr::to_bytes);
    String::from_utf8_lossy(text).into()
}

impl Gpu {
    pub fn open(driver: &'static Driver, number: usize) -> Result<Gpu> {
        let identity = driver.identify(number)?;
        identity.check_age()?;
        let (device, context) = (identity.device, identity.retain_context()?);
        let mut count = 0;
        call!(driver.device_attribute(&mut count, driver::DEVICE_MULTIPROCESSORS, device))?;
        checking::start_simulator(driver);
        Ok(Gpu {
            driver,
            device,
            context,
            capability: identity.capability,
            multiprocessors: count as u32,
            idle_limit: identity.total_bytes / 4,
            pool: Mutex::default(),
            code: Mutex::default(),
            limits: Mutex::new(Limits::new(count as u32)),
            scratch_limit: OnceLock::new(),
            open_buffer: Mutex::default(),
            queues: Mutex::default(),
            timings: Mutex::default(),
            log: DeviceLog::default(),
        })
    }

    pub fn queue(&self, id: i32) -> Queue<'_> {
        Queue { gpu: self, id }
    }

    /// The free and the total bytes.
    pub fn memory(&self) -> Result<(usize, usize)> {
        let (free, total) = self.driver_memory()?;
        Ok((free + lock(&self.pool).idle_bytes(), total))
    }

    /// The same, with the pool's idle blocks counted as used.
    fn driver_memory(&self) -> Result<(usize, usize)> {
        self.enter()?;
        let (mut free, mut total) = (0, 0);
        call!(self.driver.memory_info(&mut free, &mut total))?;
        Ok((free, total))
    }

    /// A block that nothing uses, or none if the device's memory is exhausted.
    pub fn take_block(&self, bytes: usize) -> Result<Option<Block>> {
        let mut pool = lock(&self.pool);
        if let Some(block) = pool.take(bytes) {
            return Ok(Some(block));
        }
        let size = *Pool::fitting_sizes(bytes).start();
        Ok(self.new_block(&mut pool, size)?.map(|address| Block { size, address }))
    }

    /// Asks the driver, and gives it back the idle blocks if it has too little.
    fn new_block(&self, pool: &mut Pool, bytes: usize) -> Result<Option<DeviceAddress>> {
        self.enter()?;
        let mut address = 0;
        loop {
            // SAFETY: the call takes any size.
            match unsafe { (self.driver.allocate)(&mut address, bytes) } {
                driver::OUT_OF_MEMORY if pool.idle_bytes() > 0 => self.trim(pool, 0)?,
                driver::OUT_OF_MEMORY if self.shrink_stacks_for(bytes)? => {}
                driver::OUT_OF_MEMORY => return Ok(None),
                status => return self.driver.check(status).map(|()| Some(address)),
            }
        }
    }

    /// Memory that is never freed, and that costs the simulator nothing until it is used.
    pub fn allocate_for_good(&self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        let address = self.new_block(&mut lock(&self.pool), bytes)?;
        address.map_or_else(|| self.out_of_memory(bytes, name), Ok)
    }

    pub fn out_of_memory(&self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        Err(out_of_memory(name, bytes, self.memory()?))
    }

    /// Nothing may be using the block; see [`Queue::free`].
    pub fn return_block(&self, block: Block) -> Result {
        let mut pool = lock(&self.pool);
        pool.give_back(block);
        self.driver.retire(block.address)?;
        self.trim(&mut pool, self.idle_limit)
    }

    /// No address is both the device's and the host's.
    pub fn owns(&self, address: DeviceAddress) -> bool {
        lock(&self.pool).is_in_use(address)
    }

    /// Returns all freed memory to the driver.
    pub fn release_idle_memory(&self) -> Result {
        self.trim(&mut lock(&self.pool), 0)
    }

    fn trim(&self, pool: &mut Pool, limit: usize) -> Result {
        while let Some(address) = pool.excess(limit) {
            self.enter()?;
            call!(self.driver.free(address))?;
        }
        Ok(())
    }

    /// The `CUdevice` and the `CUcontext`.
    pub fn handles(&self) -> (usize, usize) {
        (self.device as usize, self.context.0)
    }
}
