//! The static variables that kernels use: those that lie on a device, and descriptors of the host's.

use super::{current_gpu, memory};
use crate::mapping::Mapper;
use crate::queue::Queue;
use crate::selection::device;
use crate::span::{Span, contents};
use crate::{DeviceAddress, HostAddress, Result, cpu, globals, lock, unified};
use ferrotran_abi::cuda::Memory;
use ferrotran_abi::offload::DEFAULT_DEVICE;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

/// The copy that the current device has of a declared variable.
pub fn device_address(variable: &Span) -> Result<DeviceAddress> {
    let Some(device) =
        device(DEFAULT_DEVICE)?.filter(|_| !variable.is_empty() && !unified::is_unified())
    else {
        return Ok(variable.start as DeviceAddress);
    };
    let copy = Mapper::new(device).translate(variable);
    copy.ok_or_else(|| "A static variable has not been declared to the device".into())
}

/// Where the host and all devices find a declared variable from now on.
pub fn managed_address(variable: &Span) -> Result<DeviceAddress> {
    static MOVED: Mutex<BTreeMap<HostAddress, DeviceAddress>> = Mutex::new(BTreeMap::new());
    let mut moved = lock(&MOVED);
    if let Some(&address) = moved.get(&variable.start) {
        return Ok(address);
    }
    let mut address = variable.start as DeviceAddress;
    if current_gpu()?.is_some() && !unified::is_unified() {
        let bytes = variable.len();
        address = memory::allocate(Memory::Managed, bytes, "a managed variable")?
            .ok_or_else(|| format!("Out of managed memory: a variable needs {bytes} bytes"))?;
        cpu::copy(address as HostAddress, variable.start, bytes);
    } else {
        memory::note_managed_in_place(variable);
    }
    globals::relocate(variable.clone(), address);
    moved.insert(variable.start, address);
    Ok(address)
}

static TRACKED: Mutex<BTreeSet<HostAddress>> = Mutex::new(BTreeSet::new());

pub fn track(variable: HostAddress) {
    lock(&TRACKED).insert(variable);
}

/// Whether kernels are to see what the host holds in a variable when they are launched.
pub fn is_tracked(variable: &Span) -> bool {
    lock(&TRACKED).range(variable.clone()).next().is_some()
}

/// What a GPU has been sent of each tracked variable, and where that lies.
#[derive(Default)]
pub struct TrackedCopies(BTreeMap<HostAddress, (Vec<u8>, DeviceAddress)>);

impl TrackedCopies {
    /// A changed variable gets a new copy, as kernels that are under way still read the old one.
    pub fn current(
        &mut self,
        setup: Queue<'_>,
        variable: &Span,
        name: &str,
    ) -> Result<DeviceAddress> {
        let bytes = contents(variable);
        if let Some((sent, copy)) = self.0.get(&variable.start)
            && sent == bytes
        {
            return Ok(*copy);
        }
        let copy = setup.allocate_or_fail(bytes.len(), name)?;
        setup.write(copy, variable.start, bytes.len())?;
        if let Some((_, outdated)) = self.0.insert(variable.start, (bytes.to_vec(), copy)) {
            setup.free(outdated)?;
        }
        Ok(copy)
    }
}
