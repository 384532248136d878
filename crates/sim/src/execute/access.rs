//! Loads, stores and atomics. Each access of each lane is checked for its bounds and alignment.

use super::global::Global;
use super::lines::ByteSet;
use super::warp::{Group, Warp};
use super::{Block, Outcome};
use crate::lanes::{self, Mask, Row, WARP_SIZE};
use crate::memory::{
    LOCAL_WINDOW, PARAMETER_WINDOW, SHARED_WINDOW, WINDOW_BYTES, is_in_global_space,
};
use crate::program::{Access, Register, Update};
use crate::syntax::{Class, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    Atomic,
}

/// The space that an address is in, and the address within that space.
#[inline]
pub fn resolve(space: Space, address: u64) -> (Space, u64) {
    let offset = address % WINDOW_BYTES;
    match (space, address - offset) {
        (Space::Generic, SHARED_WINDOW) => (Space::Shared, offset),
        (Space::Generic, LOCAL_WINDOW) => (Space::Local, offset),
        (Space::Generic, PARAMETER_WINDOW) => (Space::Param, offset),
        (Space::Generic, _) => (Space::Global, address),
        _ => (space, address),
    }
}

#[inline]
fn within<const N: usize>(bytes: &mut [u8], offset: u64) -> Option<&mut [u8; N]> {
    bytes.get_mut(offset as usize..)?.first_chunk_mut()
}

#[inline]
fn read<const N: usize>(bytes: &[u8; N]) -> u64 {
    let mut word = [0; 8];
    word[..N].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

#[inline]
fn write<const N: usize>(bytes: &mut [u8; N], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..N]);
}

/// The stride of adjacent lanes whose addresses are all the same, or `size` apart. Most are.
#[inline]
fn even_stride(addresses: &[u64], size: u64) -> Option<u64> {
    let stride = addresses.get(1).map_or(0, |second| second.wrapping_sub(addresses[0]));
    if stride != 0 && stride != size {
        return None;
    }
    let steps = addresses.iter().zip(&addresses[1..]);
    let deviation = steps.fold(0, |all, (a, b)| all | (b.wrapping_sub(*a) ^ stride));
    (deviation == 0).then_some(stride)
}

impl Block<'_> {
    /// Where such an access of global memory must be noted, if anywhere.
    #[inline]
    fn notes_of(&mut self, access: &Access, kind: Kind) -> Option<&mut ByteSet> {
        let is_drafted = matches!(self.global, Global::Drafted(..));
        match kind {
            Kind::Read if access.is_read_only => Some(&mut self.footprint.read_only),
            Kind::Read => is_drafted.then_some(&mut self.footprint.read),
            _ => (is_drafted || self.program.reads_without_coherence)
                .then_some(&mut self.footprint.written),
        }
    }
}

/// Calls [`Warp::visit`] with the access's size as a constant.
macro_rules! visit {
    ($warp:ident, $block:ident, $group:ident, $access:ident, $kind:expr, $stored:expr, $action:expr) => {{
        if $block.is_checked || $block.global.memory().counts_sectors {
            $warp.observe($block, $group, $access, $kind, $stored);
        }
        match $access.ty.bits {
            64 => $warp.visit::<8>($block, $group, $access, $kind, $action),
            32 => $warp.visit::<4>($block, $group, $access, $kind, $action),
            16 => $warp.visit::<2>($block, $group, $access, $kind, $action),
            _ => $warp.visit::<1>($block, $group, $access, $kind, $action),
        }
    }};
}

impl Warp {
    pub fn load(
        &mut self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        values: &mut Row,
    ) -> Outcome {
        if access.is_read_only {
            self.note_read_only_slot(block, group, access);
        }
        visit!(self, block, group, access, Kind::Read, None, |_, lane, bytes| values[lane] =
            read(bytes))?;
        if access.ty.class == Class::Signed {
            let unused = 64 - access.ty.bits;
            values
                .iter_mut()
                .for_each(|value| *value = ((*value << unused) as i64 >> unused) as u64);
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        from: Register,
    ) -> Outcome {
        self.excuse_loads(block, group, access);
        block.progress.has_written |= matches!(access.space, Space::Global | Space::Generic)
            && is_in_global_space(self.row(access.base)[lanes::first(group.lanes)]);
        visit!(
            self,
            block,
            group,
            access,
            Kind::Write,
            Some(self.row(from)),
            |registers, lane, bytes| {
                write(bytes, registers[from.0 as usize][lane]);
            }
        )
    }

    pub fn atomic(
        &mut self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        update: Update,
        operands: [Register; 2],
        old: &mut Row,
    ) -> Outcome {
        let mut has_changed = false;
        visit!(self, block, group, access, Kind::Atomic, None, |registers, lane, bytes| {
            let [first, second] = operands.map(|operand| registers[operand.0 as usize][lane]);
            old[lane] = read(bytes);
            write(bytes, update(old[lane], first, second));
            has_changed |= read(bytes) != old[lane];
        })?;
        block.progress.has_written |= has_changed;
        Ok(())
    }

    /// Gives `action` the registers, and each lane in order with the bytes that it addresses.
    #[inline]
    fn visit<const N: usize>(
        &mut self,
        block: &mut Block<'_>,
        group: Group,
        access: &Access,
        kind: Kind,
        mut action: impl FnMut(&[Row], usize, &mut [u8; N]),
    ) -> Outcome {
        let (registers, misalignment) = (&self.registers, access.alignment - 1);
        let bases = &registers[access.base.0 as usize];
        let address = |lane: usize| bases[lane].wrapping_add_signed(access.offset);
        let mut remaining = group.lanes;
        let first = lanes::first(remaining);
        let may_be_global = matches!(access.space, Space::Global | Space::Generic);
        let global_lanes =
            || lanes::each(group.lanes).filter(|&lane| is_in_global_space(address(lane)));
        if may_be_global
            && (kind == Kind::Atomic || access.is_volatile)
            && block.global.direct().is_none()
            && global_lanes().next().is_some()
        {
            return Err(self.give_up_draft(group));
        }
        let adjacent = first..first + (remaining >> first).trailing_ones() as usize;
        if may_be_global
            && remaining.unbounded_shr(adjacent.end as u32) == 0
            && let Some(stride) = even_stride(&bases[adjacent.clone()], N as u64)
            && (address(first) | stride) & misalignment == 0
        {
            let (start, size) = (address(first), stride as usize * (adjacent.len() - 1) + N);
            let served =
                block.global.with_bytes(start, size, kind, |bytes| match bytes.as_chunks_mut().0 {
                    [word] => adjacent.for_each(|lane| action(registers, lane, word)),
                    words => adjacent.zip(words).for_each(|(lane, it)| action(registers, lane, it)),
                });
            if served.is_some() {
                if let Some(notes) = block.notes_of(access, kind) {
                    notes.insert(start, size);
                }
                return Ok(());
            }
        }
        if may_be_global && let Some(notes) = block.notes_of(access, kind) {
            global_lanes().for_each(|lane| notes.insert_word(address(lane), N));
        }
        // Mostly, all lanes are in one allocation.
        if may_be_global
            && let Some(memory) = block.global.direct()
            && let Some((start, bytes)) = memory.allocation(address(first))
        {
            let mut attempt = |lane| {
                let found = within(bytes, address(lane).wrapping_sub(start));
                let found = found.filter(|_| address(lane) & misalignment == 0);
                found.map(|found| action(registers, lane, found)).is_some()
            };
            let failed = match remaining {
                Mask::MAX => (0..WARP_SIZE).find(|&lane| !attempt(lane)),
                _ => lanes::each(remaining).find(|&lane| !attempt(lane)),
            };
            let Some(failed) = failed else { return Ok(()) };
            remaining &= Mask::MAX << failed;
        }
        for lane in lanes::each(remaining) {
            let (space, address) = resolve(access.space, address(lane));
            let act = |bytes: &mut [u8; N]| action(registers, lane, bytes);
            let served = match space {
                _ if address & misalignment != 0 => None,
                Space::Shared => within(&mut block.shared, address).map(act),
                Space::Param if kind == Kind::Read => {
                    within(&mut block.arguments, address).map(act)
                }
                Space::Local if kind != Kind::Atomic => {
                    let top = registers[Register::STACK.0 as usize][lane];
                    within(self.stacks[lane].up_to(top), address).map(act)
                }
                Space::Param | Space::Local => None,
                _ => block.global.with_word(address, kind, act),
            };
            if served.is_none() {
                let message = describe(block, access, kind, space, address);
                return Err(self.fault(group.step, 1 << lane, message));
            }
        }
        Ok(())
    }
}

#[cold]
fn describe(
    block: &mut Block<'_>,
    access: &Access,
    kind: Kind,
    space: Space,
    address: u64,
) -> String {
    let size = access.ty.bytes() as usize;
    let is_misaligned = !address.is_multiple_of(access.alignment)
        && (space != Space::Global || block.global.memory().get(address, size).is_some());
    if space == Space::Global
        && !is_misaligned
        && let Some(memory) = block.global.direct()
    {
        memory.check_stray(address);
    }
    let place = match space {
        Space::Shared => {
            format!("at {address:#x} in shared memory, which has {} bytes", block.shared.len())
        }
        Space::Param => format!("at {address:#x} in the kernel's read-only arguments"),
        Space::Local if kind == Kind::Atomic => "in local memory, which has no atomics".into(),
        Space::Local if is_misaligned => format!("at {address:#x} in local memory"),
        Space::Local => format!("at {address:#x} in local memory, beyond the thread's stack"),
        _ => block.global.memory().describe(address),
    };
    let what = match kind {
        Kind::Read => "read",
        Kind::Write => "write",
        Kind::Atomic => "atomic update",
    };
    match is_misaligned {
        true => format!("{what} that is not aligned to {} bytes, {place}", access.alignment),
        false => format!("{what} of {size} bytes {place}"),
    }
}
