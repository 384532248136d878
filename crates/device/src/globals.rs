//! The variables that are on every device for as long as the program runs. They are declared
//! before `main`, when it is not yet known whether any device will be used.

use crate::mapping::{Item, Mapper};
use crate::queue::SETUP;
use crate::selection::Device;
use crate::span::{Span, contents};
use crate::{DeviceAddress, Result, lock};
use ferrotran_abi::offload::MapFlags;
use std::sync::Mutex;

enum Global {
    Declared {
        item: Item,
        /// The bytes that it had when declared, up to the last that is not zero.
        initial: Vec<u8>,
    },
    /// A declared variable has moved to memory that all devices reach.
    Moved { variable: Span, address: DeviceAddress },
}

static GLOBALS: Mutex<Vec<Global>> = Mutex::new(Vec::new());

pub fn declare(mut item: Item) {
    let mut initial = Vec::new();
    if item.flags.contains(MapFlags::TO) && !item.span.is_empty() {
        let bytes = contents(&item.span);
        const ZEROS: [u8; 4096] = [0; 4096];
        let last = bytes.chunks(ZEROS.len()).rposition(|page| *page != ZEROS[..page.len()]);
        initial =
            bytes[..last.map_or(0, |last| bytes.len().min((last + 1) * ZEROS.len()))].to_vec();
        item.flags.remove(MapFlags::ZERO);
        if initial.len() < bytes.len() {
            item.flags |= MapFlags::ZERO;
        }
    }
    // Several files may declare the same common block.
    item.flags = item.flags & MapFlags::ZERO | MapFlags::PERMANENT | MapFlags::IMPLICIT;
    lock(&GLOBALS).push(Global::Declared { item, initial });
}

/// From their next directive or launch on, all devices have this for their copy of a variable.
pub fn relocate(variable: Span, address: DeviceAddress) {
    lock(&GLOBALS).push(Global::Moved { variable, address });
}

/// Maps those that the device does not have yet; a library loaded later may bring more.
pub fn map(device: &Device) -> Result {
    let (globals, mut mapped) = (lock(&GLOBALS), lock(&device.mapped_globals));
    let unmapped = &globals[std::mem::replace(&mut *mapped, globals.len())..];
    for global in unmapped {
        let mut mapper = Mapper::on_queue(device, SETUP);
        match global {
            Global::Declared { item, initial } => {
                let is_new = mapper.table.overlapping(&item.span).next().is_none();
                mapper.begin(std::slice::from_ref(item))?;
                if is_new && let Some(copy) = mapper.translate(&item.span) {
                    mapper.queue.write(
                        copy,
                        initial.as_ptr().expose_provenance(),
                        initial.len(),
                    )?;
                }
            }
            Global::Moved { variable, address } => {
                if let Some(entry) = mapper.table.entries.get_mut(&variable.start) {
                    entry.device = *address;
                    let old_copy = entry.allocation.take();
                    old_copy.map_or(Ok(()), |copy| mapper.queue.free(copy))?;
                }
            }
        }
    }
    match device.backend.gpu() {
        Some(gpu) if !unmapped.is_empty() => gpu.queue(SETUP).synchronise(),
        _ => Ok(()),
    }
}
