//! The host's reads of data whose device copy is newer, or was when it was dropped.

use super::{Subject, report};
use crate::gpu::Gpu;
use crate::selection::Platform;
use crate::span::{Span, common, contents};
use crate::table::Entry;
use crate::{HostAddress, Result, lock};
use std::collections::BTreeMap;
use std::sync::Mutex;

const NOT_UPDATED: (&str, &str) = (
    "is read by the host, but the device's copy is newer",
    "add `update host` or `target update from` before this line",
);
const NOT_AWAITED: (&str, &str) = (
    "is read by the host before its asynchronous update is known to be complete",
    "add `wait` or `taskwait` before this line",
);
const NOT_COPIED_OUT: (&str, &str) = (
    "is read by the host, but the device's newer copy was dropped",
    "map it with `copy`, `copyout` or `from`, or update it before its data region ends",
);

/// Data that left the device without the host getting its changes.
struct Dropped {
    subject: Subject,
    /// What the host had then. The runtime's own routines overwrite data without telling.
    image: Vec<u8>,
    is_lost: Vec<u8>,
}

/// Disjoint, by first byte.
static DROPPED: Mutex<BTreeMap<HostAddress, Dropped>> = Mutex::new(BTreeMap::new());

/// Gives `visit` each record that `span` meets, with its start and their common bytes.
fn each_dropped(span: &Span, mut visit: impl FnMut(HostAddress, &mut Dropped, Span)) {
    for (&start, dropped) in lock(&DROPPED).range_mut(..span.end).rev() {
        let part = common(span, &(start..start + dropped.image.len()));
        if part.is_empty() {
            break;
        }
        visit(start, dropped, part);
    }
}

fn each_present(span: &Span, mut visit: impl FnMut(&Gpu, &Entry, Span)) -> Result {
    let platform = Platform::get()?;
    for number in 0..platform.count() {
        let Some(device) = platform.opened(number)? else { continue };
        for entry in lock(&device.table).overlapping(span) {
            visit(&device.gpu, entry, common(span, &entry.host));
        }
    }
    Ok(())
}

pub fn read(span: &Span) -> Result {
    let unit = span.len().min(8);
    each_dropped(span, |start, dropped, part| {
        let offsets = part.start - start..part.end - start;
        let now = contents(&part).chunks(unit).zip(dropped.image[offsets.clone()].chunks(unit));
        let mut units = now.zip(dropped.is_lost[offsets.clone()].chunks(unit));
        if let Some(index) =
            units.position(|((now, then), flags)| now == then && flags.contains(&1))
        {
            report(&dropped.subject, part.start + index * unit, NOT_COPIED_OUT);
        }
    });
    each_present(span, |gpu, entry, part| {
        let mut flags = vec![0; part.len()];
        gpu.find_newer(entry.translate(part.start), &mut flags);
        if let Some(index) = flags.iter().position(|&flag| flag != 0) {
            let is_coming = lock(&gpu.queues).delivering(&part).is_some();
            report(
                &entry.subject,
                part.start + index,
                if is_coming { NOT_AWAITED } else { NOT_UPDATED },
            );
        }
    })
}

pub fn write(span: &Span) -> Result {
    each_dropped(span, |start, dropped, part| {
        dropped.is_lost[part.start - start..part.end - start].fill(0)
    });
    each_present(span, |gpu, entry, part| {
        gpu.note_overwritten(entry.translate(part.start), part.len())
    })
}

pub fn forget(span: &Span) {
    let mut starts = Vec::new();
    each_dropped(span, |start, _, _| starts.push(start));
    lock(&DROPPED).retain(|start, _| !starts.contains(start));
}

/// Call before an entry's device memory is freed.
pub fn drop_copy(gpu: &Gpu, entry: &Entry) {
    let mut is_lost = vec![0; entry.host.len()];
    gpu.find_newer(entry.device, &mut is_lost);
    if is_lost.contains(&1) {
        forget(&entry.host);
        let dropped = Dropped {
            subject: entry.subject.clone(),
            image: contents(&entry.host).to_vec(),
            is_lost,
        };
        lock(&DROPPED).insert(entry.host.start, dropped);
    }
}
