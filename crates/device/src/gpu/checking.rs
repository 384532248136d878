//! What the checker tells and asks the simulator. On a real GPU these do nothing.

use super::Gpu;
use crate::check::{self, Finding};
use crate::driver::{Driver, Simulator};
use crate::span::Span;
use crate::{DeviceAddress, unified};
use std::sync::OnceLock;

static SIMULATOR: OnceLock<Simulator> = OnceLock::new();

/// Nothing until a simulated device has been opened.
pub fn simulator() -> Option<&'static Simulator> {
    SIMULATOR.get()
}

/// Lets the simulator look after the device addresses that the host gets.
pub(super) fn start_simulator(driver: &Driver) {
    if let Some(simulator) = driver.simulator {
        SIMULATOR.get_or_init(|| simulator);
        // SAFETY: the call has no preconditions.
        unsafe { (simulator.explain_faults)() };
        if unified::is_unified() {
            // SAFETY: likewise.
            unsafe { (simulator.unify_memory)() };
            if check::is_wanted() {
                // SAFETY: likewise.
                unsafe { (simulator.start_checking)() };
            }
        }
        crate::exports::lend_buffers_to_mpi();
    }
}

impl Gpu {
    /// Has the simulator check kernels even if no data is mapped.
    pub fn start_checking(&self) {
        // SAFETY: the call has no preconditions.
        self.driver.simulator.inspect(|simulator| unsafe { (simulator.start_checking)() });
    }

    /// Has the simulator check the use of an allocation as the copy of `span`.
    pub fn watch(&self, address: DeviceAddress, span: &Span) {
        // SAFETY: the span is mapped, so it lasts as long as the allocation.
        self.driver.simulator.inspect(|it| unsafe { (it.watch)(address, span.start, span.len()) });
    }

    /// Likewise for device memory of the program's own.
    pub fn watch_without_original(&self, address: DeviceAddress, bytes: usize) {
        self.watch(address, &(0..bytes));
    }

    /// Takes one of the simulator's findings.
    pub fn finding(&self) -> Option<Finding> {
        let mut finding = Finding::BLANK;
        // SAFETY: the record is the simulator's.
        unsafe { (self.driver.simulator?.finding)(&mut finding) }.then_some(finding)
    }

    /// Tells the simulator that the bytes from `address` on have reached the host.
    pub fn note_delivered(&self, address: DeviceAddress, span: &Span) {
        if let Some(simulator) = self.driver.simulator {
            // SAFETY: the span has just been written.
            check::host::note_result(unsafe {
                (simulator.delivered)(address, span.start, span.len())
            });
        }
    }

    /// Sets a flag for each byte from `address` on that the device has changed and the host not.
    pub fn find_newer(&self, address: DeviceAddress, flags: &mut [u8]) {
        // SAFETY: there is room for the flags.
        self.driver
            .simulator
            .inspect(|it| unsafe { (it.is_newer)(address, flags.len(), flags.as_mut_ptr()) });
    }

    /// Tells the simulator that the host is writing its own side of these bytes.
    pub fn note_overwritten(&self, address: DeviceAddress, bytes: usize) {
        // SAFETY: the call has no preconditions.
        self.driver.simulator.inspect(|it| unsafe { (it.overwritten)(address, bytes) });
    }
}
