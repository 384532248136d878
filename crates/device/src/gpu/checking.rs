//! What the checker tells and asks the simulator. On a real GPU these do nothing.

use super::Gpu;
use crate::DeviceAddress;
use crate::span::Span;

impl Gpu {
    /// Has the simulator check the use of an allocation as the copy of `span`.
    pub fn watch(&self, address: DeviceAddress, span: &Span) {
        // SAFETY: the span is mapped, so it lasts as long as the allocation.
        self.driver.simulator.inspect(|it| unsafe { (it.watch)(address, span.start, span.len()) });
    }

    /// Takes one of the simulator's findings: its kind, from 1, and its address.
    pub fn finding(&self) -> Option<(usize, DeviceAddress)> {
        let mut address = 0;
        // SAFETY: the call has no preconditions.
        let kind = unsafe { (self.driver.simulator?.finding)(&mut address) };
        (kind > 0).then_some((kind as usize, address))
    }

    /// Tells the simulator that the bytes from `address` on have reached the host.
    pub fn note_delivered(&self, address: DeviceAddress, span: &Span) {
        // SAFETY: the call has no preconditions.
        self.driver
            .simulator
            .inspect(|it| unsafe { (it.delivered)(address, span.start, span.len()) });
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
