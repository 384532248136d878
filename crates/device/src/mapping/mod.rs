//! The data actions of OpenACC and OpenMP, on a device with memory of its own.

mod attach;
mod item;
mod room;
mod sharing;

pub use item::Item;

use crate::backend::{Backend, DeviceQueue};
use crate::profile::{self, Activity};
use crate::section::Section;
use crate::selection::Device;
use crate::span::{Span, common, encloses};
use crate::table::{Entry, Lifetime, Part, PartId, Table};
use crate::{DeviceAddress, Direction, HostAddress, Result, check, lock, unified};
use ferrotran_abi::offload::{MapFlags, queue::SYNCHRONOUS};
use std::cmp::Reverse;
use std::sync::MutexGuard;

/// A device's table, locked while one directive gives its queue work. The directive ends with
/// [`Mapper::settle`], so that other threads can use the table while this one waits.
pub struct Mapper<'a> {
    backend: &'a Backend,
    pub queue: DeviceQueue<'a>,
    pub table: MutexGuard<'a, Table>,
}

/// What a directive must wait for once it has unlocked the table, even if it is queued.
#[derive(Default)]
struct Awaited {
    own_queue: bool,
    /// Whatever is on its way to these.
    deliveries: Vec<Section>,
}

impl<'a> Mapper<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self::on_queue(device, SYNCHRONOUS)
    }

    pub fn on_queue(device: &'a Device, queue: i32) -> Self {
        let mut table = lock(&device.table);
        table.directives += 1;
        Mapper { backend: &device.backend, queue: device.backend.queue(queue), table }
    }

    pub fn settle(self) -> Result {
        drop(self.table);
        self.queue.settle()
    }

    /// It is at an address that `use_device` or an allocation routine gave, or in memory that devices share.
    fn is_on_device(&self, item: &Item) -> bool {
        self.backend.owns(item.span.start as DeviceAddress) || unified::is_shared(item.span.start)
    }

    fn covering(&self, item: &Item) -> Option<PartId> {
        let parts = &self.table.with_room_for(&item.span)?.parts;
        parts.iter().find(|part| part.section.covers(&item.section)).map(|part| part.id)
    }

    fn parts_met<'s>(&'s self, item: &'s Item) -> impl Iterator<Item = &'s Part> {
        let parts = self.table.overlapping(&item.span).flat_map(|entry| &entry.parts);
        parts.filter(|part| item.meets(part))
    }

    /// The part that serves an item, if it is present.
    fn find(&self, item: &Item) -> Result<Option<PartId>> {
        if let Some(id) = self.covering(item) {
            return Ok(Some(id));
        }
        let Some(part) = self.parts_met(item).next() else { return Ok(None) };
        // Where only a section is mapped, code that names the whole array means that section.
        let takes_part = item
            .has(MapFlags::IMPLICIT | MapFlags::ATTACH | MapFlags::LOOKUP | MapFlags::NO_CREATE)
            && self.table.overlapping(&item.span).count() == 1;
        // A column of an array may have padding that the mapped section leaves out.
        if takes_part || encloses(&part.section.span(), &item.span) {
            Ok(Some(part.id))
        } else {
            Err(item.partly_present(part))
        }
    }

    /// Copies what an item has in a part, except for the bytes of the other parts that `is_kept`
    /// picks.
    fn copy(
        &self,
        item: &Item,
        id: PartId,
        direction: Direction,
        is_kept: impl Fn(&Part) -> bool,
    ) -> Result {
        let entry = self.table.entry(id);
        let own = &self.table.part(id).section;
        let others = entry.parts.iter().filter(|other| other.id != id && is_kept(other));
        let kept: Vec<&Part> = others.filter(|other| item.meets(other)).collect();
        if kept.is_empty()
            && own.covers(&item.section)
            && self.table.outside_attachments(&item.span).first() == Some(&item.span)
        {
            return self.transfer(item, entry, direction, &item.section);
        }
        let runs = item.section.runs_within(common(&item.span, &own.span()));
        let runs = runs.flat_map(|run| own.runs_within(run));
        let mut runs: Vec<Span> =
            runs.flat_map(|run| self.table.outside_attachments(&run)).collect();
        for other in kept {
            runs = runs.into_iter().flat_map(|run| other.section.outside(run)).collect();
        }
        runs.into_iter().try_for_each(|run| self.transfer(item, entry, direction, &run.into()))
    }

    fn transfer(
        &self,
        item: &Item,
        entry: &Entry,
        direction: Direction,
        section: &Section,
    ) -> Result {
        let name = item.name;
        let start_copy = || {
            self.queue.transfer(direction, section, entry.translate(section.start))?;
            Ok(Activity::Copy { name, direction, bytes: section.bytes() })
        };
        self.queue.timed(start_copy).map_err(|cause| {
            let way = if direction == Direction::In { "to" } else { "from" };
            format!("Cannot copy '{name}' {way} the device: {cause}")
        })?;
        if let Some(gpu) = self.backend.checked() {
            check::collect(gpu, &self.table, None);
        }
        if profile::is_wanted() {
            if direction == Direction::Out {
                self.queue.complete()?;
            }
            profile::note_crossing(name, direction, section);
        }
        Ok(())
    }

    /// The count that an item changes. An OpenMP directive changes each part's only once.
    fn count(&mut self, item: &Item, id: PartId) -> Option<&mut u64> {
        let directive = self.table.directives;
        let part = self.table.part_mut(id);
        let is_repeat = std::mem::replace(&mut part.counted_by, directive) == directive;
        let count = if item.has(MapFlags::HOLD) { &mut part.structured } else { &mut part.dynamic };
        (!is_repeat || !item.has(MapFlags::OPENMP) || item.has(MapFlags::DELETE)).then_some(count)
    }

    /// Makes the item present, if an entry has room for it and the item may take that.
    fn add_part(&mut self, item: &Item) -> Result<Option<PartId>> {
        let Some(entry) = self.table.with_room_for(&item.span) else { return Ok(None) };
        let is_completed = item.is_presumed() && self.parts_met(item).next().is_some();
        if !item.may_create() && !is_completed {
            return Ok(None);
        }
        if item.has(MapFlags::ZERO) {
            let mut absent = vec![item.span.clone()];
            for part in &entry.parts {
                absent = absent.into_iter().flat_map(|run| part.section.outside(run)).collect();
            }
            for run in absent {
                self.queue.fill(entry.translate(run.start), 0, run.len())?;
            }
        }
        let room = common(&item.room, &entry.host);
        let part = self.table.add_part(item.subject(), item.section.clone());
        part.room = room;
        part.is_explicit = !item.has(MapFlags::IMPLICIT);
        Ok(Some(part.id))
    }

    /// The part that serves an item, which is made if need be. Nothing for an item that needs none.
    fn provide(&mut self, item: &Item) -> Result<Option<PartId>> {
        if let Some(id) = self.covering(item) {
            return Ok(Some(id));
        } else if let Some(id) = self.add_part(item)? {
            return Ok(Some(id));
        }
        let found = self.find(item)?;
        if found.is_some() || item.span.is_empty() || self.is_on_device(item) {
            return Ok(found);
        } else if item.has(MapFlags::PRESENT) {
            return Err(item.absent());
        }
        match self.table.overlapping(&item.span).flat_map(|entry| &entry.parts).next() {
            Some(part) if item.may_create() => Err(format!(
                "'{}' cannot be mapped, as some of it lies between the elements of '{}' on the \
                 device. Map both in one directive, or the whole array first",
                item.name, part.subject.name
            )),
            _ => Ok(None),
        }
    }

    fn enter(&mut self, item: &Item) -> Result {
        let Some(id) = self.provide(item)? else { return Ok(()) };
        let directive = self.table.directives;
        let part = self.table.part_mut(id);
        let is_new = part.made_by == directive;
        if item.has(MapFlags::PERMANENT) && part.lifetime == Lifetime::Counted {
            part.lifetime = Lifetime::Permanent;
        }
        if item.is_counted()
            && let Some(count) = self.count(item, id)
        {
            *count += 1;
        }
        if !item.has(MapFlags::TO) || item.span.is_empty() || !is_new && !item.has(MapFlags::ALWAYS)
        {
            return Ok(());
        }
        let entry = self.table.entry(id);
        // One long run is the fastest copy, and the gaps of a new entry hold nothing yet.
        if is_new && entry.parts.len() == 1 && entry.parts[0].section == item.section {
            return self.transfer(item, entry, Direction::In, &item.span.clone().into());
        }
        self.copy(item, id, Direction::In, |other| {
            other.made_by != directive && !item.has(MapFlags::ALWAYS) || rules_over(other, item)
        })
    }

    /// Maps the items, and gives the translation of each one's base.
    pub fn begin(&mut self, items: &[Item]) -> Result<Vec<DeviceAddress>> {
        if items.iter().any(|item| item.has(MapFlags::LOOKUP)) {
            self.backend.note_lent_addresses();
        }
        self.make_room(items)?;
        // Wholes go before their parts, and items that make data before those that only use it.
        let mut ordered: Vec<&Item> = items.iter().collect();
        ordered.sort_by_key(|item| {
            let only_uses = !item.may_create();
            (only_uses, item.has(MapFlags::IMPLICIT), Reverse(item.span.len()))
        });
        ordered.into_iter().try_for_each(|item| self.enter(item))?;
        let mut translations = Vec::with_capacity(items.len());
        for item in items {
            let target = self.find(item)?.filter(|_| item.base != 0);
            let translation = target.map(|id| self.table.entry(id).translate(item.base));
            self.attach(item, target, translation.unwrap_or(item.base as DeviceAddress))?;
            translations.push(translation);
        }
        let addresses = items.iter().zip(&translations).map(|(item, &own)| {
            let translation = if item.has(MapFlags::TOGETHER) {
                shared_translation(item, items, &translations)?
            } else {
                own
            };
            Ok(translation.unwrap_or(item.base as DeviceAddress))
        });
        addresses.collect()
    }

    /// Lowers an item's count, and gives its part.
    fn leave(&mut self, item: &Item) -> Result<Option<PartId>> {
        if !item.is_counted() {
            return Ok(None);
        }
        let Some(id) = self.find(item)? else {
            let is_required = item.has(MapFlags::PRESENT)
                && item.has(MapFlags::OPENMP)
                && !self.is_on_device(item);
            return if is_required { Err(item.absent()) } else { Ok(None) };
        };
        if let Some(count) = self.count(item, id) {
            *count = if item.has(MapFlags::DELETE) { 0 } else { count.saturating_sub(1) };
        }
        Ok(Some(id))
    }

    /// All counts fall before anything is copied, as several items may share a part.
    pub fn end(mut self, items: &[Item]) -> Result {
        let mut present = Vec::with_capacity(items.len());
        for item in items {
            if let Some(id) = self.leave(item)? {
                present.push((item, id));
            }
        }
        items.iter().try_for_each(|item| self.detach(item))?;
        let mut awaited = Awaited { own_queue: self.copy_back(&present)?, ..Awaited::default() };
        awaited.own_queue |= self.order_shared(items)?;
        // The checker must know what has arrived before it hears what is dropped.
        if awaited.own_queue && check::is_wanted() {
            self.queue.complete()?;
        }
        let queue = self.queue.on_gpu();
        for &(_, id) in &present {
            let Some(part) = self.table.get(id).filter(|part| part.is_unused()) else { continue };
            // The variable may be freed next.
            if let Some(queue) = queue.filter(|queue| queue.id == SYNCHRONOUS) {
                awaited.deliveries.push(part.section.clone());
                if check::is_wanted() {
                    queue.await_delivery(&part.section)?;
                }
            }
            if let Some(gpu) = self.backend.checked() {
                check::host::drop_copy(gpu, self.table.entry(id), part);
            }
            self.remove(id)?;
        }
        drop(self.table);
        let Some(queue) = queue else { return Ok(()) };
        if awaited.own_queue { queue.complete() } else { queue.settle() }?;
        awaited.deliveries.iter().try_for_each(|section| queue.await_delivery(section))
    }

    /// For the items of an `end` or `update` that have no copy, as the device shares their memory.
    /// Says whether the host must wait for the queue.
    fn order_shared(&self, items: &[Item]) -> Result<bool> {
        let Some(queue) = self.queue.on_gpu() else { return Ok(false) };
        let mut shared =
            items.iter().filter(|item| !item.span.is_empty() && self.is_vacant(&item.span));
        if queue.id != SYNCHRONOUS {
            // A copy would outlast the procedure that has the variable.
            return Ok(unified::is_unified()
                && shared.any(|item| unified::is_on_this_stack(item.span.start)));
        }
        // A copy to the host would follow the earlier work of all queues.
        if shared.any(|item| item.has(MapFlags::FROM) && unified::is_shared(item.span.start)) {
            queue.mark_stream()?;
        }
        Ok(false)
    }

    /// Says whether the host must wait for the copies.
    fn copy_back(&self, present: &[(&Item, PartId)]) -> Result<bool> {
        let is_last = |id| self.table.part(id).is_unused();
        let returning = present.iter().filter(|(item, _)| item.has(MapFlags::FROM));
        let mut ending = returning.clone().filter(|&&(_, id)| is_last(id));
        for &(item, id) in
            returning.filter(|&&(item, id)| item.has(MapFlags::ALWAYS) || is_last(id))
        {
            self.copy(item, id, Direction::Out, |other| {
                !other.is_unused() && !item.has(MapFlags::ALWAYS) || rules_over(other, item)
            })?;
        }
        let is_synchronous = self.queue.on_gpu().is_some_and(|queue| queue.id == SYNCHRONOUS);
        // A program cannot be expected to wait for a copy that it has not asked for: it may use the
        // variable for something else, or return from the procedure that has it.
        Ok(ending.any(|(item, _)| is_synchronous || item.has(MapFlags::IMPLICIT)))
    }

    /// Ends a part's life, and with the last that of its entry.
    fn remove(&mut self, id: PartId) -> Result {
        let (part, entry) = self.table.remove(id);
        self.detach_from(&part)?;
        entry.and_then(|entry| entry.allocation).map_or(Ok(()), |address| self.queue.free(address))
    }

    /// Drops all data but the declared globals.
    pub fn reset(&mut self) -> Result {
        let parts = self.table.parts().filter(|part| part.lifetime != Lifetime::Permanent);
        let ids: Vec<PartId> = parts.map(|part| part.id).collect();
        if let Some(queue) = self.queue.on_gpu() {
            queue.complete_all()?;
        }
        ids.into_iter().try_for_each(|id| self.remove(id))?;
        self.backend.release_idle_memory()
    }

    /// All the copies are started before the host waits for any.
    pub fn update(mut self, items: &[Item]) -> Result {
        for item in items.iter().filter(|item| !item.span.is_empty()) {
            self.forget_shared_attachments(&item.span);
            let is_optional =
                item.has(MapFlags::IF_PRESENT | MapFlags::OPENMP) && !item.has(MapFlags::PRESENT);
            let met: Vec<PartId> = match self.covering(item) {
                Some(id) => vec![id],
                None if self.is_on_device(item) => continue,
                None if !is_optional && self.find(item)?.is_none() => return Err(item.absent()),
                None => self.parts_met(item).map(|part| part.id).collect(),
            };
            for (flag, direction) in
                [(MapFlags::TO, Direction::In), (MapFlags::FROM, Direction::Out)]
            {
                for &id in met.iter().filter(|_| item.has(flag)) {
                    self.copy(item, id, direction, |_| false)?;
                }
            }
        }
        self.order_shared(items)?;
        self.settle()
    }

    pub fn translate(&self, span: &Span) -> Option<DeviceAddress> {
        self.table.containing(span).map(|entry| entry.translate(span.start))
    }

    /// Makes the user's device memory the copy of an item. Doing the same again changes nothing.
    pub fn associate(&mut self, item: &Item, device: DeviceAddress) -> Result {
        if let Some(entry) = self.table.overlapping(&item.span).next() {
            let is_same = (&entry.host, entry.device) == (&item.span, device);
            let taken = || {
                format!(
                    "The data is already present, as part of '{}'",
                    entry.subject_at(item.span.start).name
                )
            };
            return if is_same { Ok(()) } else { Err(taken()) };
        }
        if !item.span.is_empty() {
            let host = item.span.clone();
            let entry = Entry { host, device, allocation: None, parts: Vec::new() };
            self.table.entries.insert(item.span.start, entry);
            self.table.add_part(item.subject(), item.section.clone()).lifetime =
                Lifetime::Associated;
        }
        Ok(())
    }

    pub fn disassociate(&mut self, start: HostAddress) -> Result {
        let part = self.table.entries.get(&start).and_then(|entry| entry.parts.first());
        match part.filter(|part| part.lifetime == Lifetime::Associated) {
            None => Err("The data was not mapped to the program's own device memory".into()),
            Some(part) if part.structured > 0 => Err("A data region still uses the data".into()),
            Some(part) => self.remove(part.id),
        }
    }
}

/// A component moves as its own clause says, though its structure is mapped implicitly.
fn rules_over(part: &Part, item: &Item) -> bool {
    part.is_explicit && item.has(MapFlags::IMPLICIT) && item.section.covers(&part.section)
}

/// The one translation of all the sections that a kernel has of an item's array.
fn shared_translation(
    item: &Item,
    items: &[Item],
    translations: &[Option<DeviceAddress>],
) -> Result<Option<DeviceAddress>> {
    let is_kin = |other: &Item| other.has(MapFlags::TOGETHER) && other.base == item.base;
    let kin = items.iter().zip(translations).filter(|(other, _)| is_kin(other));
    let mut found = kin.filter_map(|(_, &translation)| translation);
    let first = found.next();
    if found.all(|translation| Some(translation) == first) {
        return Ok(first);
    }
    Err(format!(
        "The sections of '{}' lie apart on the device, so one construct cannot use them all. \
         Map them in one directive, or map a section that holds them",
        item.name
    ))
}
