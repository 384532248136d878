//! Makes the entries for the new data of one directive.
//!
//! Items that code may reach from one address get one entry: sections of one array, components of
//! one structure, and anything that overlaps or interleaves.

use super::{Item, Mapper};
use crate::span::{Span, hull};
use crate::table::Entry;
use crate::{DeviceAddress, Result};

/// The room for some items, and the largest of them, which gives it a name.
struct Room<'i> {
    span: Span,
    item: &'i Item,
}

/// Joins the rooms that overlap.
fn joined<'i>(mut rooms: Vec<Room<'i>>) -> Vec<Room<'i>> {
    rooms.sort_by_key(|room| room.span.start);
    rooms.dedup_by(|room, earlier| {
        let overlaps = room.span.start < earlier.span.end;
        if overlaps {
            earlier.span = hull(&earlier.span, &room.span);
            if room.item.span.len() > earlier.item.span.len() {
                earlier.item = room.item;
            }
        }
        overlaps
    });
    rooms
}

impl Mapper<'_> {
    pub(super) fn is_vacant(&self, span: &Span) -> bool {
        self.table.overlapping(span).next().is_none()
    }

    pub(super) fn make_room(&mut self, items: &[Item]) -> Result {
        let is_new = |item: &&Item| {
            item.may_create() && self.is_vacant(&item.span) && !self.is_on_device(item)
        };
        let new_items: Vec<&Item> = items.iter().filter(is_new).collect();
        let ample = new_items.iter().map(|&item| {
            let kin = new_items.iter().filter(|other| other.base == item.base);
            let wanted = kin.fold(item.room.clone(), |all, other| hull(&all, &other.span));
            Room { span: if self.is_vacant(&wanted) { wanted } else { item.span.clone() }, item }
        });
        for room in joined(ample.collect()) {
            if let Some(device) = self.queue.allocate(room.span.len(), room.item.name)? {
                self.add_entry(room.span, device);
            }
        }
        // Sections that are far apart may fit only without what lies between them.
        let left_over = new_items.iter().filter(|item| self.is_vacant(&item.span));
        let bare = left_over.map(|&item| Room { span: item.span.clone(), item });
        for room in joined(bare.collect()) {
            let device = self.queue.allocate_or_fail(room.span.len(), room.item.name)?;
            self.add_entry(room.span, device);
        }
        Ok(())
    }

    fn add_entry(&mut self, span: Span, device: DeviceAddress) {
        if let Some(gpu) = self.backend.checked() {
            gpu.watch(device, &span);
        }
        let start = span.start;
        let entry = Entry { host: span, device, allocation: Some(device), parts: Vec::new() };
        self.table.entries.insert(start, entry);
    }
}
