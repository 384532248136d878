//! What the runtime's checker needs beyond CUDA's interface. Bytes that are not watched are ignored.

use super::on_device;
use crate::check::{Finding, Origin, Traces, is_poison};
use crate::{Memory, Original};
use std::sync::{Mutex, MutexGuard, PoisonError};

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

/// Memory that is the copy of nothing, and so is never stale.
impl Original for Vec<u8> {
    fn bytes(&self) -> &[u8] {
        self
    }
}

fn with_memory(work: impl FnOnce(&mut Memory)) {
    on_device(|device| {
        work(&mut device.memory);
        Ok(())
    });
}

/// The values in the host's memory that stem from device memory that nothing wrote.
fn host_traces() -> MutexGuard<'static, Traces> {
    static TRACES: Mutex<Traces> = Mutex::new(Traces::NONE);
    TRACES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Checks the use of a new allocation as the copy of the host's bytes, or of none if `start` is null.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_watch(address: u64, start: usize, size: usize) {
    with_memory(|memory| match start {
        0 => memory.watch(address, Box::new(vec![0; size])),
        _ => memory.watch(address, Box::new(HostBytes { start, size })),
    });
}

/// Checks the work of a program in CUDA Fortran from now on, even if it maps no data.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_start_checking() {
    on_device(|device| {
        device.memory.streams.may_rely_on_default_stream = true;
        device.memory.is_checked = true;
        device.wait_for_all()
    });
}

/// Takes a finding, and says whether there was one.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_finding(finding: &mut Finding) -> bool {
    let mut taken = None;
    with_memory(|memory| taken = memory.findings.take());
    taken.map(|taken| *finding = taken).is_some()
}

/// Notes that these bytes have reached the host's at `start`. Gives the origin of the first among
/// them that was computed from memory that nothing wrote; its source is 0 if there is none.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_delivered(address: u64, start: usize, size: usize) -> Origin {
    let mut traces = Vec::new();
    with_memory(|memory| {
        if let Some(watched) = memory.watched(address, size) {
            watched.shadow.delivered(watched.range, start);
        }
        traces = memory.traces.within(address, size);
    });
    let arrived = HostBytes { start, size };
    traces.retain(|(offset, trace)| arrived.bytes()[*offset..].starts_with(trace.bytes()));
    let computed = traces.iter().map(|(_, trace)| trace.origin).find(|origin| origin.is_computed);
    let mut on_host = host_traces();
    on_host.put(start as u64, size, traces);
    // The host's own memory may hold the pattern by chance, so what arrives with it is marked.
    for (word, at) in arrived.bytes().chunks(4).zip((start as u64..).step_by(4)) {
        if is_poison(word) && on_host.find(at, word).is_none() {
            let bits = word.first_chunk().map_or(0, |&word| u32::from_le_bytes(word));
            on_host.store(at, word.len(), bits.into(), Some(Origin::default()));
        }
    }
    computed.unwrap_or_default()
}

/// Notes that the host does not want the device's value of these bytes.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_overwritten(address: u64, size: usize) {
    with_memory(|memory| {
        if let Some(watched) = memory.watched(address, size) {
            watched.shadow.supersede(watched.range);
        }
    });
}

/// Sets a flag for each byte that the device has changed and the host not.
#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_sim_is_newer(address: u64, size: usize, flags: *mut u8) {
    // SAFETY: the caller has that many flags.
    let flags = unsafe { std::slice::from_raw_parts_mut(flags, size) };
    with_memory(|memory| {
        let Some(watched) = memory.watched(address, size) else { return };
        for ((flag, &byte), offset) in flags.iter_mut().zip(watched.bytes).zip(watched.range) {
            *flag = watched.shadow.is_newer(offset, byte).into();
        }
    });
}

/// Notes that the host copies its own bytes, or if `from` is null that it writes new ones.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_host_write(to: u64, from: u64, size: usize) {
    let mut traces = host_traces();
    let copied = if from == 0 { Vec::new() } else { traces.within(from, size) };
    traces.put(to, size, copied);
}

/// Says whether a value of the host's stems from device memory that nothing wrote. If no kernel
/// has read it, its origin's source is 0.
#[unsafe(no_mangle)]
extern "C" fn ferrotran_sim_is_unwritten(start: usize, size: usize, origin: &mut Origin) -> bool {
    let value = HostBytes { start, size };
    let traced = host_traces().find(start as u64, value.bytes());
    *origin = traced.unwrap_or_default();
    traced.is_some()
}
