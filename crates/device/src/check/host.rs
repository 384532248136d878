//! The host's reads of data whose device copy is newer, or was when it was dropped, and of values
//! that nothing wrote on the device.

use super::{Origin, Subject, announce, collect, report, unwritten};
use crate::gpu::{Gpu, simulator};
use crate::place::place;
use crate::selection::Platform;
use crate::span::{Span, common, contents};
use crate::table::{Entry, Part, Table};
use crate::{HostAddress, Result, lock};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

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

const NEVER_WRITTEN: (&str, &str) = (
    "is read by the host, but came from the device, where nothing had written it",
    "map it with `copy` or `tofrom`, or copy back only what the kernels set",
);

/// Some code of the program tells of its accesses.
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

pub fn note_watched() {
    IS_WATCHED.store(true, Ordering::Relaxed);
}

pub fn is_watched() -> bool {
    IS_WATCHED.load(Ordering::Relaxed)
}

/// Data that left the device without the host getting its changes, or that brought it values that
/// nothing wrote.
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

fn each_device(mut visit: impl FnMut(&Gpu, &Table)) -> Result {
    let platform = Platform::get()?;
    for number in 0..platform.count() {
        if let Some(device) = platform.opened(number)?
            && let Some(gpu) = device.backend.gpu()
        {
            visit(gpu, &lock(&device.table));
        }
    }
    Ok(())
}

fn each_present(span: &Span, mut visit: impl FnMut(&Gpu, &Entry, Span)) -> Result {
    each_device(|gpu, table| {
        table.overlapping(span).for_each(|entry| visit(gpu, entry, common(span, &entry.host)));
    })
}

/// Whether a queue has yet to deliver some of the bytes.
fn is_coming(span: &Span) -> Result<bool> {
    let platform = Platform::get()?;
    for number in 0..platform.count() {
        if let Some(gpu) = platform.opened(number)?.and_then(|device| device.backend.gpu())
            && lock(&gpu.queues).delivering(&span.clone().into()).is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn collect_from_all_devices() -> Result {
    each_device(|gpu, table| collect(gpu, table, None))
}

/// `origin` is that of a value which has reached the host, and was computed from one that nothing
/// wrote. If the host's reads are not seen, it is taken to be read.
pub fn note_result(origin: Origin) {
    if origin.source != 0 && !is_watched() {
        unwritten::report(origin, "a result of it reaches the host");
    }
}

/// The first word of these bytes that stems from device memory that nothing wrote.
fn first_unwritten(span: &Span, word: usize) -> Option<(HostAddress, Origin)> {
    let (simulator, mut origin) = (simulator()?, Origin::default());
    // SAFETY: the program is about to read these bytes, or has just had them mapped.
    let is_unwritten = |&start: &HostAddress| unsafe {
        (simulator.is_unwritten)(start, word.min(span.end - start), &mut origin)
    };
    span.clone().step_by(word).find(is_unwritten).map(|start| (start, origin))
}

/// These bytes of the log, which have just come from the device, are about to be printed.
pub fn note_printed(span: &Span) {
    if let Some((_, origin)) = first_unwritten(span, 1) {
        unwritten::report(origin, "a result of it is printed");
    }
    note_origin(span, None);
}

/// Tells the simulator where the host's bytes are now copied from, or that they are new.
fn note_origin(span: &Span, from: Option<HostAddress>) {
    if let Some(simulator) = simulator() {
        // SAFETY: the simulator follows neither address.
        unsafe { (simulator.host_write)(span.start, from.unwrap_or(0), span.len()) };
    }
}

/// A read whose value is used.
pub fn read(span: &Span) -> Result {
    carry(span)?;
    let Some((address, origin)) = first_unwritten(span, 8) else { return Ok(()) };
    if origin.source != 0 {
        unwritten::report(origin, "the host reads a result of it");
        return Ok(());
    }
    let (byte, mut subject) = (address..address + 1, None);
    each_dropped(&byte, |_, dropped, _| subject = Some(dropped.subject.clone()));
    each_present(&byte, |_, entry, _| subject = Some(entry.subject_at(address).clone()))?;
    match subject {
        Some(subject) => report(&subject, address, NEVER_WRITTEN),
        None => announce(place(), "", "a value", NEVER_WRITTEN, ""),
    }
    Ok(())
}

/// A read whose value is only copied or sent, which must still not be stale.
pub fn carry(span: &Span) -> Result {
    let unit = span.len().min(8);
    let is_coming = is_coming(span)?;
    each_dropped(span, |start, dropped, part| {
        let offsets = part.start - start..part.end - start;
        let now = contents(&part).chunks(unit).zip(dropped.image[offsets.clone()].chunks(unit));
        let mut units = now.zip(dropped.is_lost[offsets.clone()].chunks(unit));
        if let Some(index) =
            units.position(|((now, then), flags)| now == then && flags.contains(&1))
        {
            let kind = if is_coming { NOT_AWAITED } else { NOT_COPIED_OUT };
            report(&dropped.subject, part.start + index * unit, kind);
        }
    });
    each_present(span, |gpu, entry, part| {
        let mut flags = vec![0; part.len()];
        gpu.find_newer(entry.translate(part.start), &mut flags);
        if let Some(index) = flags.iter().position(|&flag| flag != 0) {
            report(
                entry.subject_at(part.start + index),
                part.start + index,
                if is_coming { NOT_AWAITED } else { NOT_UPDATED },
            );
        }
    })
}

/// What the device had in these bytes before it dropped them is no longer missed.
pub fn note_overwritten(span: &Span) {
    each_dropped(span, |start, dropped, part| {
        dropped.is_lost[part.start - start..part.end - start].fill(0)
    });
}

/// `from` is where the bytes are copied from, if they are.
pub fn write(span: &Span, from: Option<HostAddress>) -> Result {
    note_origin(span, from);
    note_overwritten(span);
    each_present(span, |gpu, entry, part| {
        gpu.note_overwritten(entry.translate(part.start), part.len())
    })
}

pub fn free(span: &Span) {
    note_origin(span, None);
    forget(span);
}

fn forget(span: &Span) {
    let mut starts = Vec::new();
    each_dropped(span, |start, _, _| starts.push(start));
    lock(&DROPPED).retain(|start, _| !starts.contains(start));
}

/// Call before a part is removed from its entry.
pub fn drop_copy(gpu: &Gpu, entry: &Entry, part: &Part) {
    let span = part.section.span();
    let mut is_lost = vec![0; span.len()];
    gpu.find_newer(entry.translate(span.start), &mut is_lost);
    let staying = entry.parts.iter().filter(|other| !other.is_unused());
    for run in staying.flat_map(|other| other.section.runs_within(span.clone())) {
        is_lost[run.start - span.start..run.end - span.start].fill(0);
    }
    if is_lost.contains(&1) || first_unwritten(&span, 4).is_some() {
        forget(&span);
        let image = contents(&span).to_vec();
        let dropped = Dropped { subject: part.subject.clone(), image, is_lost };
        lock(&DROPPED).insert(span.start, dropped);
    }
}
