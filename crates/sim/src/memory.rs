//! Global memory, and the layout of the generic address space.
//!
//! No device address is canonical on x86-64, so the host faults if it follows one. Each
//! allocation sits in the middle of a slot of its own: finding it takes a shift, and an access
//! that misses it on either side is still traced to it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::check::{Accessor, Moment, Shadow};
use crate::streams::Streams;
use crate::{Error, Finding, Original};

/// What fresh memory and registers hold: a NaN as either float, and a huge integer.
pub const POISON: u64 = 0x7FFB_ADDD_7FFB_ADDD;

const GLOBAL_WINDOW: u64 = 0xD << 60;
pub(crate) const SHARED_WINDOW: u64 = 0xE1 << 56;
pub(crate) const LOCAL_WINDOW: u64 = 0xE2 << 56;
pub(crate) const PARAMETER_WINDOW: u64 = 0xE3 << 56;
pub(crate) const FUNCTION_WINDOW: u64 = 0xE4 << 56;
/// The size of each window but the global one.
pub(crate) const WINDOW_BYTES: u64 = 1 << 56;

/// Below the window come four bits for the device, and then the slot.
const DEVICE_SHIFT: u32 = 56;
const SLOT_BITS: u32 = 35;
const SLOTS: usize = 1 << (DEVICE_SHIFT - SLOT_BITS);
const START_IN_SLOT: u64 = 1 << (SLOT_BITS - 1);
/// How many freed slots stay unused, so that a dangling address is recognised.
const QUARANTINE: usize = 4096;
/// Lower addresses come of null pointers.
const NULL_BYTES: u64 = 4096;
/// How far from a stored host address an access is still blamed on it.
const POINTER_REACH: u64 = 16 << 20;
/// The simulated device's memory.
pub const CAPACITY: u64 = 16 << 30;

struct Slot {
    /// Empty once freed or retired.
    bytes: Vec<u8>,
    /// What it takes of the device's memory, until it is freed.
    reserved: Option<u64>,
    label: String,
    is_live: bool,
    shadow: Option<Box<Shadow>>,
}

/// The device's global memory.
#[derive(Default)]
pub struct Memory {
    slots: Vec<Slot>,
    freed: VecDeque<usize>,
    used: u64,
    /// The device's number, where it stands in an address.
    device: u64,
    /// Whether launches count the sectors that they touch, which takes time.
    pub counts_sectors: bool,
    /// Varies whatever order CUDA leaves open, in the same way for the same seed.
    pub seed: Option<u64>,
    pub(crate) is_checked: bool,
    pub(crate) clock: u64,
    /// The first access of each kind in each slot.
    findings: BTreeMap<(usize, Finding), u64>,
    pub(crate) streams: Streams,
}

pub(crate) fn is_global(address: u64) -> bool {
    address >> 60 == GLOBAL_WINDOW >> 60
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
    fn locate(&self, address: u64) -> (usize, usize) {
        let offset = (address & ((1 << SLOT_BITS) - 1)).wrapping_sub(START_IN_SLOT);
        (((address ^ GLOBAL_WINDOW ^ self.device) >> SLOT_BITS) as usize, offset as usize)
    }

    /// Allocates poisoned memory; messages call it `label`.
    pub fn allocate(&mut self, size: u64, label: &str) -> Result<u64, Error> {
        let address = self.allocate_zeroed(size, label)?;
        poison(self.bytes(address, size as usize)?);
        Ok(address)
    }

    /// Its pages cost nothing until they are used, so a module with large variables loads at once.
    pub(crate) fn allocate_zeroed(&mut self, size: u64, label: &str) -> Result<u64, Error> {
        let has_slot = self.slots.len() < SLOTS || !self.freed.is_empty();
        if size > self.available() || !has_slot {
            return Err(Error::OutOfMemory);
        }
        let bytes = bytemuck::try_zeroed_vec(size as usize).map_err(|()| Error::OutOfMemory)?;
        self.used += size;
        let slot =
            Slot { bytes, reserved: Some(size), label: label.into(), is_live: true, shadow: None };
        let must_reuse = self.freed.len() > QUARANTINE || self.slots.len() == SLOTS;
        let index = if must_reuse && let Some(index) = self.freed.pop_front() {
            self.slots[index] = slot;
            index
        } else {
            self.slots.push(slot);
            self.slots.len() - 1
        };
        Ok(self.start(index))
    }

    fn start(&self, slot: usize) -> u64 {
        GLOBAL_WINDOW | self.device | (slot as u64) << SLOT_BITS | START_IN_SLOT
    }

    /// The slot of an allocation that starts at `address`.
    fn allocated(&self, address: u64) -> Result<(usize, u64), Error> {
        let (index, offset) = self.locate(address);
        match self.slots.get(index) {
            Some(&Slot { reserved: Some(size), .. }) if offset == 0 => Ok((index, size)),
            _ => Err(Error::Request(format!("{address:#x} is not a device allocation"))),
        }
    }

    /// Frees a result of [`Self::allocate`].
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        self.retire(address)?;
        let (index, size) = self.allocated(address)?;
        self.slots[index].reserved = None;
        self.used -= size;
        self.freed.push_back(index);
        Ok(())
    }

    /// Makes every access of an allocation a fault, while a pool keeps it for reuse.
    pub(crate) fn retire(&mut self, address: u64) -> Result<(), Error> {
        let (index, _) = self.allocated(address)?;
        let slot = &mut self.slots[index];
        slot.bytes = Vec::new();
        slot.is_live = false;
        slot.shadow = None;
        Ok(())
    }

    /// Makes a new allocation of `size` poisoned bytes, in the place that a pool's block takes of
    /// the device's memory. The block must be freed once the work that uses it is complete.
    pub(crate) fn assign(&mut self, address: u64, size: u64, label: &str) -> Result<u64, Error> {
        let (old, reserved) = self.allocated(address)?;
        if size > reserved {
            return Err(Error::Request(format!("{size} bytes do not fit a block of {reserved}")));
        }
        self.slots[old].reserved = Some(0);
        self.used -= reserved;
        let address = self.allocate(size, label)?;
        let (index, _) = self.locate(address);
        self.slots[index].reserved = Some(reserved);
        self.used += reserved - size;
        Ok(address)
    }

    /// The number of bytes not allocated.
    pub fn available(&self) -> u64 {
        CAPACITY - self.used
    }

    /// The `size` bytes at `address`, for a copy in either direction.
    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], Error> {
        if self.get(address, size).is_none() {
            return Err(Error::Request(format!("copy of {size} bytes {}", self.describe(address))));
        }
        Ok(self.get(address, size).expect("checked above"))
    }

    #[inline]
    pub(crate) fn get(&mut self, address: u64, size: usize) -> Option<&mut [u8]> {
        let (index, offset) = self.locate(address);
        self.slots.get_mut(index)?.bytes.get_mut(offset..)?.get_mut(..size)
    }

    /// The address and bytes of the allocation in whose slot `address` lies.
    #[inline]
    pub(crate) fn allocation(&mut self, address: u64) -> Option<(u64, &mut [u8])> {
        let (index, offset) = self.locate(address);
        Some((address.wrapping_sub(offset as u64), &mut self.slots.get_mut(index)?.bytes))
    }

    /// From now on, checks the use of a new allocation as a copy of `original`.
    pub fn watch(&mut self, address: u64, original: Box<dyn Original>) {
        let (index, _) = self.locate(address);
        if let Some(slot) = self.slots.get_mut(index) {
            (slot.shadow, self.is_checked) = (Some(Box::new(Shadow::new(original))), true);
        }
    }

    /// If the bytes are watched, gives `check` their shadow, their range in it, themselves, and
    /// what the running operation knows of the streams.
    pub(crate) fn check(
        &mut self,
        address: u64,
        size: usize,
        check: impl FnOnce(&mut Shadow, Range<usize>, &[u8], &Streams) -> Option<Finding>,
    ) {
        let (index, offset) = self.locate(address);
        if let Some(Slot { bytes, shadow: Some(shadow), .. }) = self.slots.get_mut(index)
            && let Some(bytes) = bytes.get(offset..).and_then(|rest| rest.get(..size))
            && let Some(finding) = check(shadow, offset..offset + size, bytes, &self.streams)
        {
            self.findings.entry((index, finding)).or_insert(address);
        }
    }

    /// Makes a finding of an access that has found no memory, if it can be traced to a variable.
    pub(crate) fn check_stray(&mut self, address: u64) {
        let (index, _) = self.locate(address);
        if self.slots.get(index).is_some_and(|slot| slot.shadow.is_some()) {
            self.findings.insert((index, Finding::Outside), address);
        } else if (NULL_BYTES..WINDOW_BYTES).contains(&address) {
            let watched = self.slots.iter().enumerate().filter(|(_, slot)| slot.shadow.is_some());
            let words = watched.flat_map(|(index, slot)| {
                let words = slot.bytes.as_chunks().0.iter().zip((0..).step_by(8));
                words
                    .map(move |(&word, at)| (u64::from_le_bytes(word).abs_diff(address), index, at))
            });
            if let Some((_, index, offset)) = words.min().filter(|it| it.0 < POINTER_REACH) {
                self.findings.insert((index, Finding::HostAddress), self.start(index) + offset);
            }
        }
    }

    /// Checks a copy; `new` is what it writes, if it does.
    fn check_copy(&mut self, address: u64, size: usize, new: Option<&[u8]>) {
        let now = Moment { thread: 0, stream: self.streams.current as u32, clock: self.tick() };
        self.check(address, size, |shadow, range, old, streams| {
            let by = Accessor {
                now,
                started: now.clock,
                block_met: 0,
                warp_met: 0,
                fenced: 0,
                streams,
                is_atomic: false,
            };
            match new {
                Some(new) => shadow.write(range, by, new != old),
                None => shadow.touch(range, by),
            }
        });
    }

    pub(crate) fn copy_in(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.check_copy(address, bytes.len(), Some(bytes));
        self.bytes(address, bytes.len()).map(|to| to.copy_from_slice(bytes))
    }

    pub(crate) fn copy_out(&mut self, address: u64, size: usize) -> Result<&[u8], Error> {
        self.check_copy(address, size, None);
        Ok(self.bytes(address, size)?)
    }

    /// A finding, with the address of its first access.
    pub fn take_finding(&mut self) -> Option<(Finding, u64)> {
        self.findings.pop_first().map(|((_, finding), address)| (finding, address))
    }

    /// Starts a new stretch of time, for the ordering of accesses.
    pub(crate) fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Says where a global address points.
    pub(crate) fn describe(&self, address: u64) -> String {
        let (index, offset) = self.locate(address);
        let offset = offset as i64;
        match self.slots.get(index) {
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
