//! The present table: which of the host's bytes have a copy on a device, and which pointers
//! among those have been attached. It only keeps the books; `mapping` moves the data.
//!
//! An entry is room on the device that is laid out as a range of the host's bytes. Its parts are
//! what is present in it. Most entries have one part, which fills them. But code finds two sections
//! of an array, or two components of a structure, from one address, so those share an entry.

use crate::check::Subject;
use crate::queue::Mark;
use crate::section::Section;
use crate::span::{Span, encloses, hull};
use crate::{DeviceAddress, HostAddress};
use std::collections::{BTreeMap, BTreeSet};

pub struct Entry {
    pub host: Span,
    pub device: DeviceAddress,
    /// What to free with it; none for the user's own device memory.
    pub allocation: Option<DeviceAddress>,
    /// The oldest first. A later one may overlap an earlier, but does not lie within it.
    pub parts: Vec<Part>,
}

/// Names a part for as long as it lasts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PartId {
    start: HostAddress,
    serial: u64,
}

pub struct Part {
    pub id: PartId,
    pub subject: Subject,
    pub section: Section,
    /// What it keeps its entry's room for.
    pub room: Span,
    /// A clause names it.
    pub is_explicit: bool,
    /// The count of OpenACC's regions.
    pub structured: u64,
    /// The count of everything else.
    pub dynamic: u64,
    pub lifetime: Lifetime,
    /// The last directive that counted it, and the one that made it.
    pub counted_by: u64,
    pub made_by: u64,
    /// The pointers that have been attached to it; some may since have moved on.
    pub holders: BTreeSet<HostAddress>,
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

    /// What messages call the data at an address: the part that has it, or else the first.
    pub fn subject_at(&self, address: HostAddress) -> &Subject {
        let holding = self.parts.iter().find(|part| part.section.holds(&(address..address)));
        &holding.unwrap_or(&self.parts[0]).subject
    }
}

impl Part {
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
    /// The part that it points into; none if it points to no data.
    pub target: Option<PartId>,
}

/// The queued work that relies on the device's copy of a holder. The copy changes in the order of
/// the directives, on whatever queues they are.
#[derive(Default)]
pub struct HolderUse {
    pub last_write: Option<Mark>,
    /// The queues whose directives have attached or detached it since.
    pub queues: BTreeSet<i32>,
}

#[derive(Default)]
pub struct Table {
    /// Disjoint and not empty, by their first bytes.
    pub entries: BTreeMap<HostAddress, Entry>,
    pub attachments: BTreeMap<HostAddress, Attachment>,
    pub holder_uses: BTreeMap<HostAddress, HolderUse>,
    /// How many directives have been executed, and how many parts they have made.
    pub directives: u64,
    parts_made: u64,
}

impl Table {
    /// The entries that share a byte with `span`, or hold its address if it is empty; last first.
    pub fn overlapping(&self, span: &Span) -> impl Iterator<Item = &Entry> + use<'_> {
        let (start, end) = (span.start, span.end.max(span.start.saturating_add(1)));
        let before_end = self.entries.range(..end).rev().map(|(_, entry)| entry);
        before_end.take_while(move |entry| entry.host.end > start)
    }

    /// The entry that has room for all of `span`, whether or not that is present.
    pub fn with_room_for(&self, span: &Span) -> Option<&Entry> {
        self.overlapping(span).next().filter(|entry| encloses(&entry.host, span))
    }

    /// The entry in which all of `span` is present.
    pub fn containing(&self, span: &Span) -> Option<&Entry> {
        let entry = self.with_room_for(span)?;
        entry.parts.iter().any(|part| part.section.holds(span)).then_some(entry)
    }

    pub fn entry(&self, id: PartId) -> &Entry {
        self.entries.range(..=id.start).next_back().expect("a part lies in an entry").1
    }

    fn entry_mut(&mut self, id: PartId) -> &mut Entry {
        self.entries.range_mut(..=id.start).next_back().expect("a part lies in an entry").1
    }

    /// Nothing if the part has ended.
    pub fn get(&self, id: PartId) -> Option<&Part> {
        let (_, entry) = self.entries.range(..=id.start).next_back()?;
        entry.parts.iter().find(|part| part.id == id)
    }

    pub fn part(&self, id: PartId) -> &Part {
        self.get(id).expect("the part has not ended")
    }

    pub fn part_mut(&mut self, id: PartId) -> &mut Part {
        let mut parts = self.entry_mut(id).parts.iter_mut();
        parts.find(|part| part.id == id).expect("the part has not ended")
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.entries.values().flat_map(|entry| &entry.parts)
    }

    /// Makes a section present, with no count yet, in the entry that has room for it.
    pub fn add_part(&mut self, subject: Subject, section: Section) -> &mut Part {
        self.parts_made += 1;
        let id = PartId { start: section.start, serial: self.parts_made };
        let part = Part {
            id,
            subject,
            room: section.span(),
            section,
            is_explicit: true,
            structured: 0,
            dynamic: 0,
            lifetime: Lifetime::Counted,
            counted_by: 0,
            made_by: self.directives,
            holders: BTreeSet::new(),
        };
        self.entry_mut(id).parts.push(part);
        self.part_mut(id)
    }

    /// Takes a part out, and forgets the attachments that lay only in it. Also gives its entry, if
    /// that is now empty; otherwise the entry gives up the room that no other part needs.
    pub fn remove(&mut self, id: PartId) -> (Part, Option<Entry>) {
        let start = self.entry(id).host.start;
        let mut entry = self.entries.remove(&start).expect("an entry is kept by its start");
        let part = entry.parts.extract_if(.., |part| part.id == id).next();
        let part = part.expect("the part has not ended");
        let is_gone = |&holder: &HostAddress| {
            !entry.parts.iter().any(|other| other.section.holds(&(holder..holder)))
        };
        self.attachments.extract_if(part.section.span(), |at, _| is_gone(at)).for_each(drop);
        self.holder_uses.extract_if(part.section.span(), |at, _| is_gone(at)).for_each(drop);
        let rooms = entry.parts.iter().map(|other| other.room.clone());
        let Some(needed) = rooms.reduce(|all, room| hull(&all, &room)) else {
            return (part, Some(entry));
        };
        entry.device = entry.translate(needed.start);
        entry.host = needed;
        self.entries.insert(entry.host.start, entry);
        (part, None)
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
}
