//! Global memory, and the layout of the generic address space.
//!
//! The host faults if it follows a device address. None is canonical on x86-64, and on AArch64,
//! which ignores the top byte, each has one of the four bits below that byte. Each
//! allocation sits well inside a slot of its own: finding it takes a shift, and an access
//! that misses it on either side is still traced to it.

mod checking;
pub(crate) mod limits;
mod storage;

use std::collections::VecDeque;

use crate::Error;
use crate::check::{Findings, Shadow, Traces};
use crate::streams::Streams;
use limits::{CAPACITY, Limits, heap_charge};
use storage::Storage;

/// What fresh memory and registers hold: a NaN as either float, and a huge integer.
pub const POISON: u64 = 0x7FFB_ADDD_7FFB_ADDD;

/// No address of a process has any of these.
const UNMAPPED_BITS: u64 = 0xF << 52;
/// A slot's number is joined to this by exclusive or.
const GLOBAL_WINDOW: u64 = 0b10 << 62 | UNMAPPED_BITS;
pub(crate) const SHARED_WINDOW: u64 = 0xE1 << 56;
pub(crate) const LOCAL_WINDOW: u64 = 0xE2 << 56;
pub(crate) const PARAMETER_WINDOW: u64 = 0xE3 << 56;
pub(crate) const FUNCTION_WINDOW: u64 = 0xE4 << 56;
/// The size of each window but the global one.
pub(crate) const WINDOW_BYTES: u64 = 1 << 56;

/// Below the window come four bits for the device, and then the slot.
const DEVICE_SHIFT: u32 = 58;
const SLOT_BITS: u32 = 37;
pub(crate) const SLOT_BYTES: u64 = 1 << SLOT_BITS;
const SLOTS: usize = 1 << (DEVICE_SHIFT - SLOT_BITS);
const START_IN_SLOT: u64 = SLOT_BYTES / 4;
/// How many freed slots stay unused, so that a dangling address is recognised.
const QUARANTINE: usize = 4096;
/// Lower addresses come of null pointers.
const NULL_BYTES: u64 = 4096;

/// Who made an allocation. CUDA lets neither free the other's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Driver,
    Heap,
}

struct Slot {
    /// Empty once freed or retired.
    bytes: Storage,
    /// What it takes of the device's memory or heap, until it is freed.
    reserved: Option<u64>,
    owner: Owner,
    label: String,
    is_live: bool,
    shadow: Option<Box<Shadow>>,
}

impl Slot {
    /// For a number whose address an AArch64 host could follow.
    fn unusable() -> Slot {
        Slot {
            bytes: Storage::NONE,
            reserved: None,
            owner: Owner::Driver,
            label: String::new(),
            is_live: false,
            shadow: None,
        }
    }
}

/// Memory that is not the device's own, but that its kernels and copies reach.
pub(crate) trait Outside: Send + Sync {
    /// The bytes from `address` to the end of what holds it.
    fn rest(&self, address: u64) -> Option<&[u8]>;
    fn rest_mut(&mut self, address: u64) -> Option<&mut [u8]>;
    /// The label of the allocation that an address is in or just after, its offset, and the size.
    fn allocation_near(&self, address: u64) -> Option<(&str, u64, u64)>;
}

/// The device's global memory.
#[derive(Default)]
pub struct Memory {
    slots: Vec<Slot>,
    freed: VecDeque<usize>,
    /// By the driver's allocations.
    used: u64,
    limits: Limits,
    /// The device's number, where it stands in an address.
    device: u64,
    /// Whether launches count the sectors that they touch, which takes time.
    pub counts_sectors: bool,
    /// Varies whatever order CUDA leaves open, in the same way for the same seed.
    pub seed: Option<u64>,
    /// How many of the host's threads a launch may use, if that is more than one.
    pub host_threads: usize,
    pub(crate) outside: Option<Box<dyn Outside>>,
    pub(crate) launches: u64,
    pub(crate) is_checked: bool,
    pub(crate) clock: u64,
    pub(crate) findings: Findings,
    pub(crate) traces: Traces,
    pub(crate) streams: Streams,
}

pub(crate) fn is_global(address: u64) -> bool {
    address >> 62 == GLOBAL_WINDOW >> 62
}

/// Whether a generic address is a device's or the host's, and not in a window such as shared memory.
pub(crate) fn is_in_global_space(address: u64) -> bool {
    is_global(address) || address < WINDOW_BYTES
}

/// The number of the device that a global address belongs to.
pub(crate) fn device_of(address: u64) -> Option<usize> {
    is_global(address).then_some(((address ^ GLOBAL_WINDOW) >> DEVICE_SHIFT) as usize)
}

/// Fills `bytes`, which start at a multiple of four, with [`POISON`].
pub(crate) fn poison(bytes: &mut [u8]) {
    let (words, rest) = bytes.as_chunks_mut();
    words.fill(POISON.to_le_bytes());
    rest.copy_from_slice(&POISON.to_le_bytes()[..rest.len()]);
}

impl Memory {
    /// The memory of one of up to 16 devices, none of which accepts another's addresses.
    pub fn of_device(number: usize) -> Self {
        Self { device: (number as u64) << DEVICE_SHIFT, ..Self::default() }
    }

    /// An address's slot, which is out of range if it is not ours, and its wrapping offset.
    #[inline]
    pub(crate) fn locate(&self, address: u64) -> (usize, usize) {
        let offset = (address % SLOT_BYTES).wrapping_sub(START_IN_SLOT);
        (((address ^ GLOBAL_WINDOW ^ self.device) >> SLOT_BITS) as usize, offset as usize)
    }

    fn slot(&self, address: u64) -> Option<&Slot> {
        self.slots.get(self.locate(address).0)
    }

    /// Allocates poisoned memory; messages call it `label`.
    pub fn allocate(&mut self, size: u64, label: &str) -> Result<u64, Error> {
        self.reserve(size, label, || Storage::poisoned(size as usize))
    }

    /// Its pages cost nothing until they are used, so a module with large variables loads at once.
    pub(crate) fn allocate_zeroed(&mut self, size: u64, label: &str) -> Result<u64, Error> {
        self.reserve(size, label, || Storage::zeroed(size as usize))
    }

    fn reserve(
        &mut self,
        size: u64,
        label: &str,
        storage: impl FnOnce() -> Result<Storage, Error>,
    ) -> Result<u64, Error> {
        if size > self.available() {
            return Err(Error::OutOfMemory);
        }
        self.add_slot(storage()?, size, Owner::Driver, label)
    }

    /// The device's `malloc`.
    pub(crate) fn allocate_on_heap(&mut self, size: u64) -> Result<u64, Error> {
        let charge = heap_charge(size);
        if charge > self.heap_available() {
            return Err(Error::OutOfMemory);
        }
        let bytes = Storage::poisoned(size as usize)?;
        self.add_slot(bytes, charge, Owner::Heap, "a block from the device's heap")
    }

    fn used_by(&mut self, owner: Owner) -> &mut u64 {
        match owner {
            Owner::Driver => &mut self.used,
            Owner::Heap => &mut self.limits.heap_used,
        }
    }

    fn add_slot(
        &mut self,
        bytes: Storage,
        reserved: u64,
        owner: Owner,
        label: &str,
    ) -> Result<u64, Error> {
        let slot = Slot {
            bytes,
            reserved: Some(reserved),
            owner,
            label: label.into(),
            is_live: true,
            shadow: None,
        };
        while self.slots.len() < SLOTS && self.start(self.slots.len()) & UNMAPPED_BITS == 0 {
            self.slots.push(Slot::unusable());
        }
        let index = if self.freed.len() > QUARANTINE || self.slots.len() == SLOTS {
            let index = self.freed.pop_front().ok_or(Error::OutOfMemory)?;
            self.slots[index] = slot;
            index
        } else {
            self.slots.push(slot);
            self.slots.len() - 1
        };
        *self.used_by(owner) += reserved;
        Ok(self.start(index))
    }

    fn start(&self, slot: usize) -> u64 {
        GLOBAL_WINDOW ^ (self.device | (slot as u64) << SLOT_BITS | START_IN_SLOT)
    }

    /// The slot of an allocation that starts at `address`, and what it has reserved.
    fn allocated(&self, address: u64, by: Owner) -> Result<(usize, u64), Error> {
        let (index, offset) = self.locate(address);
        match self.slots.get(index) {
            Some(&Slot { reserved: Some(size), owner, .. }) if offset == 0 && owner == by => {
                Ok((index, size))
            }
            _ => Err(Error::Request(match by {
                Owner::Driver => format!("{address:#x} is not a device allocation"),
                Owner::Heap => format!("{address:#x} is not a block from the device's heap"),
            })),
        }
    }

    /// Frees a result of [`Self::allocate`].
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        self.release(address, Owner::Driver).map(drop)
    }

    /// The device's `free`. Gives what the block took of the heap.
    pub(crate) fn free_on_heap(&mut self, address: u64) -> Result<u64, Error> {
        self.release(address, Owner::Heap)
    }

    fn release(&mut self, address: u64, owner: Owner) -> Result<u64, Error> {
        let (index, size) = self.allocated(address, owner)?;
        self.empty(index);
        self.slots[index].reserved = None;
        *self.used_by(owner) -= size;
        self.freed.push_back(index);
        Ok(size)
    }

    fn empty(&mut self, index: usize) {
        self.traces.clear(self.start(index), self.slots[index].bytes.len());
        let slot = &mut self.slots[index];
        slot.bytes = Storage::NONE;
        slot.is_live = false;
        slot.shadow = None;
    }

    /// Makes every access of an allocation a fault, while a pool keeps it for reuse.
    pub(crate) fn retire(&mut self, address: u64) -> Result<(), Error> {
        self.allocated(address, Owner::Driver).map(|(index, _)| self.empty(index))
    }

    /// Makes a new allocation of `size` poisoned bytes, in the place that a pool's block takes of
    /// the device's memory. The block must be freed once the work that uses it is complete.
    pub(crate) fn assign(&mut self, address: u64, size: u64, label: &str) -> Result<u64, Error> {
        let (old, reserved) = self.allocated(address, Owner::Driver)?;
        if size > reserved {
            return Err(Error::Request(format!("{size} bytes do not fit a block of {reserved}")));
        }
        let bytes = Storage::poisoned(size as usize)?;
        self.slots[old].reserved = Some(0);
        self.used -= reserved;
        self.add_slot(bytes, reserved, Owner::Driver, label)
    }

    /// The number of bytes that neither allocations nor the stacks and the heap have taken.
    pub fn available(&self) -> u64 {
        CAPACITY - self.used - self.limits.reserved_bytes()
    }

    /// The `size` bytes at `address`, for a copy in either direction.
    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], Error> {
        let is_on_heap = self.slot(address).is_some_and(|slot| slot.owner == Owner::Heap);
        if is_on_heap || self.get(address, size).is_none() {
            let why = if is_on_heap { "; only kernels can reach the heap" } else { "" };
            let place = self.describe(address);
            return Err(Error::Request(format!("copy of {size} bytes {place}{why}")));
        }
        Ok(self.get_mut(address, size).expect("checked above"))
    }

    #[inline]
    pub(crate) fn get(&self, address: u64, size: usize) -> Option<&[u8]> {
        self.rest(address)?.get(..size)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, address: u64, size: usize) -> Option<&mut [u8]> {
        let (index, offset) = self.locate(address);
        match self.slots.get_mut(index) {
            Some(slot) => slot.bytes.get_mut(offset..)?.get_mut(..size),
            None => self.outside.as_mut()?.rest_mut(address)?.get_mut(..size),
        }
    }

    /// The bytes from `address` to the end of its allocation.
    #[inline]
    pub(crate) fn rest(&self, address: u64) -> Option<&[u8]> {
        let (index, offset) = self.locate(address);
        match self.slots.get(index) {
            Some(slot) => slot.bytes.get(offset..),
            None => self.outside.as_ref()?.rest(address),
        }
    }

    /// The address, label and bytes of each of the driver's allocations, for a peer.
    pub(crate) fn allocations(&mut self) -> impl Iterator<Item = (u64, &str, &mut [u8])> {
        let first = self.start(0);
        let starts = (0..).map(move |slot: u64| first ^ slot << SLOT_BITS);
        let slots = self.slots.iter_mut().zip(starts);
        slots
            .filter(|(slot, _)| slot.is_live && slot.owner == Owner::Driver)
            .map(|(slot, start)| (start, &*slot.label, &mut *slot.bytes))
    }

    /// The address and bytes of the allocation in whose slot `address` lies.
    #[inline]
    pub(crate) fn allocation(&mut self, address: u64) -> Option<(u64, &mut [u8])> {
        let (index, offset) = self.locate(address);
        Some((address.wrapping_sub(offset as u64), &mut self.slots.get_mut(index)?.bytes))
    }

    /// What messages call the allocation in whose slot `address` lies.
    pub(crate) fn label(&self, address: u64) -> Option<&str> {
        let outside = || Some(self.outside.as_ref()?.allocation_near(address)?.0);
        self.slot(address).map(|slot| &*slot.label).or_else(outside)
    }

    pub(crate) fn copy_in(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.check_copy(address, bytes.len(), Some(bytes));
        self.bytes(address, bytes.len()).map(|to| to.copy_from_slice(bytes))
    }

    pub(crate) fn copy_out(&mut self, address: u64, size: usize) -> Result<&[u8], Error> {
        self.check_copy(address, size, None);
        Ok(self.bytes(address, size)?)
    }

    pub(crate) fn copy_within(&mut self, to: u64, from: u64, size: usize) -> Result<(), Error> {
        let copy = self.copy_out(from, size)?.to_vec();
        let traces = self.traces.within(from, size);
        self.copy_in(to, &copy)?;
        self.traces.put(to, size, traces);
        Ok(())
    }

    /// Starts a new stretch of time, for the ordering of accesses.
    pub(crate) fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Says where a global address points.
    pub(crate) fn describe(&self, address: u64) -> String {
        let outside = self.outside.as_ref().and_then(|outside| outside.allocation_near(address));
        if let Some((label, offset, bytes)) = outside.filter(|_| self.slot(address).is_none()) {
            return format!("at offset {offset} of '{label}', which has {bytes} bytes");
        }
        let offset = self.locate(address).1 as i64;
        match self.slot(address) {
            Some(Slot { bytes, label, is_live: true, .. }) => {
                format!("at offset {offset} of '{label}', which has {} bytes", bytes.len())
            }
            Some(Slot { label, .. }) => format!("at offset {offset} of '{label}', which was freed"),
            None if address < NULL_BYTES => format!("through a null pointer ({address:#x})"),
            None if address >> 32 == POISON >> 32 => "through an uninitialised pointer".into(),
            None if address < WINDOW_BYTES => format!("through the host address {address:#x}"),
            None if is_global(address) => format!("at {address:#x}, which is not this device's"),
            None => format!("at {address:#x}, which is not in global memory"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_host_could_follow_the_address_of_any_allocation() {
        let mut memory = Memory::of_device(15);
        // Enough to pass the first numbers that must be left out.
        for _ in 0..1 << 19 {
            let address = memory.allocate(1, "").unwrap();
            assert!(address >> 62 == 0b10 && address & UNMAPPED_BITS != 0, "{address:#x}");
            assert!(memory.get(address, 1).is_some());
        }
    }
}
