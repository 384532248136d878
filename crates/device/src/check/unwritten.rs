//! Values that nothing wrote on the device. The simulator follows them, and knows only a number
//! for the kernel and the variable that each came from.

use super::findings::Origin;
use super::{Kind, Subject, announce};
use crate::place::place;
use crate::span::Span;
use crate::table::Entry;
use crate::{HostAddress, lock};
use std::collections::BTreeMap;
use std::sync::Mutex;

const READ_BY_KERNEL: Kind = (
    "is read by a kernel, but nothing has written it on the device",
    "map it with `copyin`, `copy` or `to`, or set it on the device first",
);
const READ_IN_DEVICE_MEMORY: Kind = (
    "is read by a kernel, but nothing has written it on the device",
    "assign to it, or set it in a kernel, first",
);
const RECEIVED: Kind = (
    "is read by a kernel, but holds a value from device memory that nothing had written",
    "set it where it came from, by way of the host or of MPI",
);

/// A kernel that has read unwritten bytes of an entry, which may be gone by the time that matters.
struct Source {
    place: &'static str,
    /// What the start of the allocation stands for.
    start: HostAddress,
    parts: Vec<(Span, Subject)>,
    kind: Kind,
}

static SOURCES: Mutex<BTreeMap<u32, Source>> = Mutex::new(BTreeMap::new());

/// `address` is the host's, of the origin.
pub(super) fn note_source(origin: Origin, entry: &Entry, address: HostAddress) {
    let parts = entry.parts.iter().map(|part| (part.section.span(), part.subject.clone()));
    let start = address.wrapping_sub(origin.offset as usize);
    lock(&SOURCES).insert(
        origin.source,
        Source { place: place(), start, parts: parts.collect(), kind: READ_BY_KERNEL },
    );
}

/// Likewise for CUDA Fortran's device memory, which has only these addresses.
pub(super) fn note_device_source(origin: Origin, name: &'static str, span: Span) {
    let start = span.start;
    let parts = vec![(span, Subject { name, base: start, dims: Vec::new() })];
    let source = Source { place: place(), start, parts, kind: READ_IN_DEVICE_MEMORY };
    lock(&SOURCES).insert(origin.source, source);
}

/// `effect` is what the value does at the current place.
pub fn report(origin: Origin, effect: &str) {
    let sources = lock(&SOURCES);
    let Some(source) = sources.get(&origin.source) else { return };
    let address = source.start.wrapping_add(origin.offset as usize);
    let holding = source.parts.iter().find(|(span, _)| span.contains(&address));
    let (_, subject) = holding.unwrap_or(&source.parts[0]);
    let detail = format!("; {effect} at {}", place());
    let kind = if origin.is_second_hand { RECEIVED } else { source.kind };
    announce(source.place, subject.name, &subject.element(address), kind, &detail);
}
