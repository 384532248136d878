//! The two kinds of device that have memory of their own, behind one interface.

use crate::cpu::Cpu;
use crate::gpu::Gpu;
use crate::profile::Activity;
use crate::queue::Queue;
use crate::section::Section;
use crate::{DeviceAddress, Direction, HostAddress, Result, check, cpu, lock, profile};

pub enum Backend {
    Gpu(Box<Gpu>),
    Cpu(Cpu),
}

impl Backend {
    pub fn gpu(&self) -> Option<&Gpu> {
        match self {
            Backend::Gpu(gpu) => Some(gpu),
            Backend::Cpu(_) => None,
        }
    }

    /// The simulated GPU, if the checker is on.
    pub fn checked(&self) -> Option<&Gpu> {
        self.gpu().filter(|_| check::is_wanted())
    }

    pub fn queue(&self, id: i32) -> DeviceQueue<'_> {
        match self {
            Backend::Gpu(gpu) => DeviceQueue::Gpu(gpu.queue(id)),
            Backend::Cpu(cpu) => DeviceQueue::Cpu(cpu),
        }
    }

    /// No address is both the device's and the host's.
    pub fn owns(&self, address: DeviceAddress) -> bool {
        match self {
            Backend::Gpu(gpu) => gpu.owns(address),
            Backend::Cpu(cpu) => cpu.owns(address),
        }
    }

    /// The program has got device addresses, which it may hand to a library.
    pub fn note_lent_addresses(&self) {
        if let Some(gpu) = self.gpu() {
            lock(&gpu.queues).has_lent_addresses = true;
        }
    }

    /// The free and the total bytes.
    pub fn memory(&self) -> Result<(usize, usize)> {
        match self {
            Backend::Gpu(gpu) => gpu.memory(),
            Backend::Cpu(cpu) => Ok(cpu.memory()),
        }
    }

    pub fn release_idle_memory(&self) -> Result {
        match self {
            Backend::Gpu(gpu) => return gpu.release_idle_memory(),
            Backend::Cpu(cpu) => cpu.release_idle_memory(),
        }
        Ok(())
    }
}

/// A queue of either kind. On a [`Cpu`], each operation is complete when it returns.
#[derive(Clone, Copy)]
pub enum DeviceQueue<'a> {
    Gpu(Queue<'a>),
    Cpu(&'a Cpu),
}

impl<'a> DeviceQueue<'a> {
    /// Nothing for a queue that never has work pending.
    pub fn on_gpu(self) -> Option<Queue<'a>> {
        match self {
            DeviceQueue::Gpu(queue) => Some(queue),
            DeviceQueue::Cpu(_) => None,
        }
    }

    /// See [`Queue::settle`].
    pub fn settle(self) -> Result {
        self.on_gpu().map_or(Ok(()), Queue::settle)
    }

    pub fn complete(self) -> Result {
        self.on_gpu().map_or(Ok(()), Queue::complete)
    }

    /// Nothing if the device has too little memory. `bytes` is positive.
    pub fn allocate(self, bytes: usize, name: &str) -> Result<Option<DeviceAddress>> {
        match self {
            DeviceQueue::Gpu(queue) => queue.allocate(bytes, name),
            DeviceQueue::Cpu(cpu) => Ok(cpu.allocate(bytes)),
        }
    }

    pub fn allocate_or_fail(self, bytes: usize, name: &str) -> Result<DeviceAddress> {
        match self {
            DeviceQueue::Gpu(queue) => queue.allocate_or_fail(bytes, name),
            DeviceQueue::Cpu(cpu) => {
                cpu.allocate(bytes).ok_or_else(|| out_of_memory(name, bytes, cpu.memory()))
            }
        }
    }

    pub fn free(self, address: DeviceAddress) -> Result {
        match self {
            DeviceQueue::Gpu(queue) => queue.free(address),
            DeviceQueue::Cpu(cpu) => cpu.free(address),
        }
    }

    /// Starts a copy of a section, whose first byte is at `device` on the other side.
    pub fn transfer(
        self,
        direction: Direction,
        section: &Section,
        device: DeviceAddress,
    ) -> Result {
        match self {
            DeviceQueue::Gpu(queue) => return queue.transfer(direction, section, device),
            DeviceQueue::Cpu(_) => cpu::transfer(direction, section, device),
        }
        Ok(())
    }

    pub fn write(self, to: DeviceAddress, from: HostAddress, bytes: usize) -> Result {
        self.transfer(Direction::In, &(from..from + bytes).into(), to)
    }

    /// The host has the bytes once the queue is complete.
    pub fn start_read(self, to: HostAddress, from: DeviceAddress, bytes: usize) -> Result {
        self.transfer(Direction::Out, &(to..to + bytes).into(), from)
    }

    pub fn copy(self, to: DeviceAddress, from: DeviceAddress, bytes: usize) -> Result {
        match self {
            DeviceQueue::Gpu(queue) => queue.copy(to, from, bytes),
            DeviceQueue::Cpu(_) => self.write(to, from as HostAddress, bytes),
        }
    }

    pub fn fill(self, address: DeviceAddress, value: u8, bytes: usize) -> Result {
        match self {
            DeviceQueue::Gpu(queue) => return queue.fill(address, value, bytes),
            DeviceQueue::Cpu(_) => cpu::fill(address as HostAddress, value, bytes),
        }
        Ok(())
    }

    /// Gives the queue work, and has the profile, if there is one, take its time.
    pub fn timed(self, work: impl FnOnce() -> Result<Activity>) -> Result {
        match self {
            DeviceQueue::Gpu(queue) => queue.timed(work),
            DeviceQueue::Cpu(_) => profile::timed_on_host(work),
        }
    }
}

pub fn out_of_memory(name: &str, bytes: usize, (free, total): (usize, usize)) -> String {
    format!("Out of device memory: '{name}' needs {bytes} bytes, and {free} of {total} are free")
}

pub fn not_an_allocation(address: DeviceAddress) -> String {
    format!("{address:#x} is not the start of a device allocation")
}
