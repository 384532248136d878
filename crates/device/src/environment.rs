//! Provides a kernel's [`ferrotran_abi::environment`] on a device.
//!
//! Its table of addresses is sent once, and serves every queue for as long as it stays right. So a
//! launch whose variables are present costs nothing more than one that has no environment. A `cpu`
//! has no table: the addresses go beside the variables.

use crate::backend::Backend;
use crate::mapping::{Item, Mapper};
use crate::queue::{Queue, SETUP};
use crate::selection::Device;
use crate::{DeviceAddress, HostAddress, Result, cuda, lock, static_text};
use ferrotran_abi::environment::Needed;
use ferrotran_abi::offload::MapFlags;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

/// An environment as compiled code passes it; null for a kernel that has none.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Environment(pub *const usize);

impl Environment {
    fn needed(self) -> &'static [Needed] {
        if self.0.is_null() {
            return &[];
        }
        // SAFETY: an environment is static, and its count is followed by that many records.
        unsafe { std::slice::from_raw_parts(self.0.add(1).cast(), *self.0) }
    }
}

struct SentTable {
    addresses: Vec<DeviceAddress>,
    copy: DeviceAddress,
    /// The launches that have been given it and are not yet on their queues.
    borrowers: usize,
}

/// The tables that a device has, by the address of their environment. Each has one, except while
/// launches of several threads need different ones.
#[derive(Default)]
pub struct Tables(BTreeMap<HostAddress, Vec<SentTable>>);

impl Tables {
    fn borrow(
        &mut self,
        setup: Queue<'_>,
        environment: Environment,
        addresses: Vec<DeviceAddress>,
    ) -> Result<DeviceAddress> {
        let tables = self.0.entry(environment.0.addr()).or_default();
        if let Some(table) = tables.iter_mut().find(|table| table.addresses == addresses) {
            table.borrowers += 1;
            return Ok(table.copy);
        }
        for outdated in tables.extract_if(.., |table| table.borrowers == 0) {
            setup.free(outdated.copy)?;
        }
        let bytes = size_of_val(&addresses[..]);
        let copy = setup.allocate_or_fail(bytes, "the addresses of global variables")?;
        setup.write(copy, addresses.as_ptr().expose_provenance(), bytes)?;
        tables.push(SentTable { addresses, copy, borrowers: 1 });
        Ok(copy)
    }

    fn give_back(&mut self, environment: Environment, copy: DeviceAddress) {
        let mut tables = self.0.get_mut(&environment.0.addr()).into_iter().flatten();
        if let Some(table) = tables.find(|table| table.copy == copy) {
            table.borrowers -= 1;
        }
    }
}

/// A kernel's environment, from just before its launch until just after.
pub struct Provided {
    device: &'static Device,
    queue: i32,
    environment: Environment,
    /// The variables that no directive has put on the device, which are copied there and back.
    absent: Vec<Item>,
    pub may_log: bool,
    /// What the kernel's header must lead to; null if the kernel needs nothing.
    pub table: DeviceAddress,
}

impl Provided {
    pub fn new(device: &'static Device, queue: i32, environment: Environment) -> Result<Provided> {
        let mut provided =
            Provided { device, queue, environment, absent: Vec::new(), may_log: false, table: 0 };
        if environment.needed().is_empty() {
            return Ok(provided);
        }
        let addresses = provided.find_addresses()?;
        match &device.backend {
            Backend::Gpu(gpu) => {
                provided.table =
                    lock(&device.tables).borrow(gpu.queue(SETUP), environment, addresses)?;
                gpu.queue(queue).follow(SETUP)?;
            }
            Backend::Cpu(cpu) => {
                for Needed { slot, copies, .. } in environment.needed() {
                    // SAFETY: the list is static, unless it is null.
                    if let Some(copies) = unsafe { copies.as_ref() } {
                        copies[cpu.side].store(addresses[*slot as usize], Ordering::Relaxed);
                    }
                }
            }
        }
        Ok(provided)
    }

    /// The contents of the table.
    fn find_addresses(&mut self) -> Result<Vec<DeviceAddress>> {
        let needed = self.environment.needed();
        let slots = needed.iter().map(|needed| needed.slot as usize + 1).max().unwrap_or(0);
        let mut addresses = vec![0; slots];
        let mut absent_slots = Vec::new();
        let is_indirect =
            |needed: &&Needed| matches!(needed.bytes, Needed::HOST_ADDRESS | Needed::CONSTANTS);
        // The host's threads need none of these.
        if self.device.backend.gpu().is_some() {
            for Needed { slot, address, bytes, .. } in needed.iter().filter(is_indirect) {
                addresses[*slot as usize] = given_indirectly(self.device, address.cast(), *bytes)?;
            }
        }
        let mut mapper = Mapper::on_queue(self.device, self.queue);
        for Needed { slot, address, bytes, name, .. } in
            needed.iter().filter(|needed| !is_indirect(needed))
        {
            let slot = *slot as usize;
            let start = address.addr();
            let bytes = *bytes as usize;
            // SAFETY: the name is NUL-terminated and static.
            let name = || unsafe { static_text(name.as_ptr()) }.unwrap_or_default();
            let variable = start..start + bytes;
            if start == 0 {
                let Some(gpu) = self.device.backend.gpu() else { continue };
                addresses[slot] = gpu.log_address()?;
                self.may_log = true;
            } else if cuda::is_tracked(&variable) {
                // The host's threads read the variable itself.
                let Some(gpu) = self.device.backend.gpu() else { continue };
                addresses[slot] =
                    lock(&self.device.tracked).current(gpu.queue(SETUP), &variable, name())?;
            } else if let Some(copy) = mapper.translate(&variable) {
                addresses[slot] = copy;
            } else {
                let item = Item::new(
                    start,
                    bytes,
                    MapFlags::TO
                        | MapFlags::FROM
                        | MapFlags::HOLD
                        | MapFlags::IMPLICIT
                        | MapFlags::BRIEF,
                    name(),
                );
                if !mapper.may_stay_in_place(&item) {
                    self.absent.push(item);
                    absent_slots.push(slot);
                }
            }
        }
        if !self.absent.is_empty() {
            for (slot, copy) in absent_slots.into_iter().zip(mapper.begin(&self.absent)?) {
                addresses[slot] = copy;
            }
        }
        Ok(addresses)
    }

    /// Call once the kernel is on its queue.
    pub fn finish(self) -> Result {
        if self.table != 0 {
            lock(&self.device.tables).give_back(self.environment, self.table);
        }
        if let Some(gpu) = self.device.backend.gpu().filter(|_| self.may_log) {
            gpu.queue(self.queue).note_logging()?;
        }
        if self.absent.is_empty() {
            return Ok(());
        }
        Mapper::on_queue(self.device, self.queue).end(&self.absent)
    }
}

/// The entry of a table for [`Needed::HOST_ADDRESS`] or [`Needed::CONSTANTS`].
fn given_indirectly(
    device: &Device,
    words: *const HostAddress,
    code: i64,
) -> Result<DeviceAddress> {
    // SAFETY: both codes come with a static word.
    let start = unsafe { *words };
    if code == Needed::HOST_ADDRESS {
        return Ok(start as DeviceAddress);
    }
    // SAFETY: this code comes with a second.
    let end = unsafe { *words.add(1) };
    // Every queue may use the copy, and each launch follows this one.
    let mut mapper = Mapper::on_queue(device, SETUP);
    if let Some(copy) = mapper.translate(&(start..end)) {
        return Ok(copy);
    }
    let records = Item::new(start, end - start, MapFlags::TO, "the records of types");
    Ok(mapper.begin(&[records])?[0])
}
