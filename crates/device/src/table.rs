//! The present table: which of the host's bytes have a copy on a device, and which pointers
//! among those have been attached. It only keeps the books; `mapping` moves the data.

use crate::check::Subject;
use crate::span::Span;
use crate::{DeviceAddress, HostAddress};
use std::collections::BTreeMap;

pub struct Entry {
    pub host: Span,
    pub device: DeviceAddress,
    pub subject: Subject,
    /// The count of OpenACC's regions.
    pub structured: u64,
    /// The count of everything else.
    pub dynamic: u64,
    pub lifetime: Lifetime,
    /// The last directive that counted this entry, and the one that made it.
    pub counted_by: u64,
    pub made_by: u64,
    /// The pointers that have been attached to this entry; some may since have moved on.
    pub holders: std::collections::BTreeSet<HostAddress>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Counted,
    /// A declared global.
    Permanent,
    /// The user's own device memory, until the user takes it back.
    Associated,
}

impl Entry {
    /// Also for addresses outside the entry, as an array's origin may be.
    pub fn translate(&self, address: HostAddress) -> DeviceAddress {
        self.device.wrapping_add(address.wrapping_sub(self.host.start) as u64)
    }

    pub fn contains(&self, span: &Span) -> bool {
        self.host.start <= span.start && span.end <= self.host.end
    }

    pub fn is_unused(&self) -> bool {
        self.lifetime == Lifetime::Counted && self.structured == 0 && self.dynamic == 0
    }
}

/// A pointer or descriptor whose device copy differs from the host's.
pub struct Attachment {
    pub count: u64,
    /// The host's bytes when it was attached.
    pub image: Vec<u8>,
    /// What replaces their first word on the device.
    pub address: DeviceAddress,
    /// The start of the entry that it points into; none if it points to no data.
    pub target: Option<HostAddress>,
}

#[derive(Default)]
pub struct Table {
    /// Disjoint and not empty, by their first bytes.
    pub entries: BTreeMap<HostAddress, Entry>,
    pub attachments: BTreeMap<HostAddress, Attachment>,
    /// How many directives have been executed.
    pub directives: u64,
}

impl Table {
    /// The entries that share a byte with `span`, or hold its address if it is empty; last first.
    pub fn overlapping(&self, span: &Span) -> impl Iterator<Item = &Entry> {
        let (start, end) = (span.start, span.end.max(span.start.saturating_add(1)));
        let before_end = self.entries.range(..end).rev().map(|(_, entry)| entry);
        before_end.take_while(move |entry| entry.host.end > start)
    }

    pub fn containing(&self, span: &Span) -> Option<&Entry> {
        self.overlapping(span).next().filter(|entry| entry.contains(span))
    }

    pub fn entry(&mut self, start: HostAddress) -> &mut Entry {
        self.entries.get_mut(&start).expect("the start of an entry")
    }

    pub fn host_address(&self, device: DeviceAddress) -> Option<HostAddress> {
        self.entries.values().find_map(|entry| {
            let offset = device.checked_sub(entry.device)? as usize;
            (offset < entry.host.len()).then(|| entry.host.start + offset)
        })
    }

    /// The parts of `span` that a copy may touch: attached pointers keep both their values.
    pub fn outside_attachments(&self, span: &Span) -> Vec<Span> {
        let (mut parts, mut next) = (Vec::new(), span.start);
        let earlier = self.attachments.range(..span.start).next_back();
        for (&start, attachment) in earlier.into_iter().chain(self.attachments.range(span.clone()))
        {
            parts.push(next..start);
            next = next.max(start + attachment.image.len());
        }
        parts.push(next..span.end);
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// Takes an entry out, and forgets the attachments that lay in it.
    pub fn remove(&mut self, start: HostAddress) -> Option<Entry> {
        let entry = self.entries.remove(&start)?;
        self.attachments.extract_if(entry.host.clone(), |_, _| true).for_each(drop);
        Some(entry)
    }
}
