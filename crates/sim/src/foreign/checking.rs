//! What the runtime's checker needs beyond CUDA's interface. Bytes that are not watched are ignored.

use super::on_device;
use crate::Original;
use crate::check::Shadow;
use std::ops::Range;

struct HostBytes {
    start: usize,
    size: usize,
}

impl Original for HostBytes {
    fn bytes(&self) -> &[u8] {
        // SAFETY: mapped data lasts as long as its copy.
        unsafe { std::slice::from_raw_parts(self.start as *const u8, self.size) }
    }
}

fn with_shadow(address: u64, bytes: usize, work: impl FnOnce(&mut Shadow, Range<usize>, &[u8])) {
    on_device(|device| {
        device.memory.check(address, bytes, |shadow, range, copy, _| {
            work(shadow, range, copy);
            None
        });
        Ok(())
    });
}

/// Checks the use of a new allocation as the copy of the host's bytes.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_watch(address: u64, start: usize, size: usize) {
    on_device(|device| {
        device.memory.watch(address, Box::new(HostBytes { start, size }));
        Ok(())
    });
}

/// Takes a [`crate::Finding`], or gives 0.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_finding(address: &mut u64) -> u32 {
    let mut kind = 0;
    on_device(|device| {
        if let Some((finding, first)) = device.memory.take_finding() {
            (kind, *address) = (finding as u32, first);
        }
        Ok(())
    });
    kind
}

/// Notes that these bytes have reached the host's at `start`.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_delivered(address: u64, start: usize, bytes: usize) {
    with_shadow(address, bytes, |shadow, range, _| shadow.delivered(range, start));
}

/// Notes that the host does not want the device's value of these bytes.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_overwritten(address: u64, bytes: usize) {
    with_shadow(address, bytes, |shadow, range, _| shadow.supersede(range));
}

/// Sets a flag for each byte that the device has changed and the host not.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_sim_is_newer(address: u64, bytes: usize, flags: *mut u8) {
    // SAFETY: the caller has that many flags.
    let flags = unsafe { std::slice::from_raw_parts_mut(flags, bytes) };
    with_shadow(address, bytes, |shadow, range, copy| {
        for ((flag, &byte), offset) in flags.iter_mut().zip(copy).zip(range) {
            *flag = shadow.is_newer(offset, byte).into();
        }
    });
}
