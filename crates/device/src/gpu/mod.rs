//! A device with memory of its own: a GPU, or a simulated one.

mod checking;
mod launch;

use crate::driver::{self, Driver, Handle, call};
use crate::log::DeviceLog;
use crate::pool::{Block, Pool};
use crate::queue::{Queue, Queues};
use crate::{DeviceAddress, Result, lock};
use ferrotran_abi::offload::queue::SYNCHRONOUS;
use launch::Code;
use std::ffi::{CStr, c_int};
use std::sync::Mutex;

pub struct Gpu {
    pub driver: &'static Driver,
    device: c_int,
    context: Handle,
    multiprocessors: u32,
    /// How much freed memory is kept.
    idle_limit: usize,
    pool: Mutex<Pool>,
    code: Mutex<Code>,
    pub queues: Mutex<Queues>,
    pub log: DeviceLog,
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
            idle_limit: total / 4,
            pool: Mutex::default(),
            code: Mutex::default(),
            queues: Mutex::default(),
            log: DeviceLog::default(),
        })
    }

    /// Makes this the device of the calling thread's driver calls. Asking is cheap, and remembering
    /// would not do, as a CUDA library may have changed it.
    pub fn enter(&self) -> Result {
        let mut current = Handle::default();
        call!(self.driver.current_context(&mut current))?;
        if current.0 == self.context.0 {
            return Ok(());
        }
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
        self.queue(SYNCHRONOUS).synchronise_all()?;
        self.allocate_now(bytes, name)
    }

    fn allocate_now(&self, bytes: usize, name: &str) -> Result<Option<DeviceAddress>> {
        let mut pool = lock(&self.pool);
        let size = Pool::block_size(bytes);
        let block = match pool.take(size) {
            Some(block) => block,
            None => match self.new_block(&mut pool, size)? {
                Some(address) => Block { size, address },
                None => return Ok(None),
            },
        };
        let address = self.driver.assign(block.address, bytes, name)?;
        pool.add(Block { address, ..block });
        Ok(Some(address))
    }

    /// Asks the driver, and gives it back the idle blocks if it has too little.
    fn new_block(&self, pool: &mut Pool, bytes: usize) -> Result<Option<DeviceAddress>> {
        let mut address = 0;
        loop {
            // SAFETY: the call takes any size.
            match unsafe { (self.driver.allocate)(&mut address, bytes) } {
                driver::OUT_OF_MEMORY if pool.idle_bytes() == 0 => return Ok(None),
                driver::OUT_OF_MEMORY => self.trim(pool, 0)?,
                status => return self.driver.check(status).map(|()| Some(address)),
            }
        }
    }

    /// Memory that is never freed, and that costs the simulator nothing until it is used.
    pub fn allocate_for_good(&self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        let address = self.new_block(&mut lock(&self.pool), bytes)?;
        address.map_or_else(|| self.out_of_memory(bytes, name), Ok)
    }

    fn out_of_memory(&self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        let (free, total) = self.memory()?;
        Err(format!(
            "Out of device memory: '{name}' needs {bytes} bytes, and {free} of {total} are free"
        ))
    }

    pub fn allocate_or_fail(&self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        let allocated = self.allocate(bytes, name);
        match allocated
            .map_err(|cause| format!("Cannot allocate '{name}' on the device: {cause}"))?
        {
            Some(address) => Ok(address),
            None => self.out_of_memory(bytes, name),
        }
    }

    /// Nothing may be using the memory; see [`Queue::free`].
    pub fn free_now(&self, address: DeviceAddress) -> Result {
        let mut pool = lock(&self.pool);
        if !pool.give_back(address) {
            return Err(format!("{address:#x} is not the start of a device allocation"));
        }
        self.driver.retire(address)?;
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
            call!(self.driver.free(address))?;
        }
        Ok(())
    }

    /// The `CUdevice` and the `CUcontext`.
    pub fn handles(&self) -> (usize, usize) {
        (self.device as usize, self.context.0)
    }
}
