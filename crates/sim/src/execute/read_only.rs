//! `ld.global.nc` promises that the launch does not write the bytes. The GPU may then keep them in a
//! cache that sees no stores, and its assembler moves the load freely.
//!
//! One breach is harmless, and real programs rely on it when they pass an array as both the input and
//! the output of a routine: a thread reads an element, and then writes it in a way that has to wait
//! for that load.

use super::Block;
use super::global::Global;
use super::warp::{Group, Warp};
use crate::Error;
use crate::lanes;
use crate::memory::SLOT_BYTES;
use crate::program::{Access, Control, Op, Program};

/// The `.nc` loads that are complete before a store is made, as its value or a branch before it
/// depends on them.
fn awaited_loads(program: &Program, store: usize) -> Vec<Access> {
    let mut is_awaited = vec![false; program.registers as usize];
    let mut loads = Vec::new();
    for (at, step) in program.steps[..=store].iter().enumerate().rev() {
        let operands = match &step.op {
            Op::Store { from, .. } if at == store => std::slice::from_ref(from),
            Op::Compute { to, from, .. } if is_awaited[to.0 as usize] => &from[..],
            Op::Load { to, access } if is_awaited[to.0 as usize] => {
                if access.is_read_only {
                    loads.push(*access);
                }
                std::slice::from_ref(&access.base)
            }
            Op::Control(Control::Branch(_) | Control::Exit) => &[],
            _ => continue,
        };
        for register in operands.iter().chain(step.guard.as_ref().map(|(predicate, _)| predicate)) {
            is_awaited[register.0 as usize] = true;
        }
    }
    loads
}

impl Warp {
    fn address(&self, access: &Access, lane: usize) -> u64 {
        self.row(access.base)[lane].wrapping_add_signed(access.offset)
    }

    /// Call at each `.nc` load.
    #[inline]
    pub(super) fn note_read_only_slot(&self, block: &mut Block<'_>, group: Group, load: &Access) {
        let slot = self.address(load, lanes::first(group.lanes)) / SLOT_BYTES;
        block.footprint.read_only_slots.insert(slot);
    }

    /// Call before each store. Forgets the loads that it follows harmlessly.
    #[inline]
    pub(super) fn excuse_loads(&self, block: &mut Block<'_>, group: Group, store: &Access) {
        let slot = self.address(store, lanes::first(group.lanes)) / SLOT_BYTES;
        let Block { footprint, awaited_loads: known, program, global, .. } = block;
        if !footprint.read_only_slots.contains(&slot) {
            return;
        }
        let loads = known.entry(group.step).or_insert_with(|| awaited_loads(program, group.step));
        let size = store.ty.bytes() as usize;
        for lane in lanes::each(group.lanes) {
            let address = self.address(store, lane);
            // A load's register still has its address, as code seldom gives one a second value.
            if loads.iter().any(|load| self.address(load, lane) == address)
                && !footprint.written.meets_word(address, size)
            {
                footprint.read_only.remove_word(address, size);
                if let Global::Drafted(..) = global {
                    footprint.rewritten.insert_word(address, size);
                }
            }
        }
    }
}

impl Block<'_> {
    /// Call at the end of the launch.
    pub(super) fn check_read_only(&self) -> Result<(), Error> {
        let Some(address) = self.footprint.written.first_common(&self.footprint.read_only) else {
            return Ok(());
        };
        Err(Error::Request(format!(
            "data that is read as constant (ld.global.nc) is also written, {}; does it have two \
             names, such as two dummy arguments? (kernel {})",
            self.global.memory().describe(address),
            self.program.kernel.name
        )))
    }
}
