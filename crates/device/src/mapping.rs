//! The data actions of OpenACC and OpenMP, on a device with memory of its own.

use crate::check::Subject;
use crate::gpu::Gpu;
use crate::profile::{Direction, Timer};
use crate::queue::Queue;
use crate::selection::Device;
use crate::span::{Span, common, contents};
use crate::table::{Attachment, Entry, Lifetime, Table};
use crate::{DeviceAddress, HostAddress, Result, check, lock, static_text};
use ferrotran_abi::descriptor::Dim;
use ferrotran_abi::offload::{MapItem, flags::*, queue::SYNCHRONOUS};
use std::cmp::Reverse;
use std::sync::MutexGuard;

/// A [`MapItem`] as the table sees it.
#[derive(Clone)]
pub struct Item {
    pub base: HostAddress,
    pub span: Span,
    pub flags: u64,
    pub name: &'static str,
    pub holder: Option<Span>,
    pub dims: Vec<Dim>,
}

impl Item {
    pub fn new(start: HostAddress, bytes: usize, flags: u64, name: &'static str) -> Item {
        let bytes = if start == 0 { 0 } else { bytes };
        Item {
            base: start,
            span: start..start.saturating_add(bytes),
            flags,
            name,
            holder: None,
            dims: Vec::new(),
        }
    }

    pub fn from_abi(item: &MapItem) -> Item {
        // SAFETY: a name is null, or NUL-terminated and static.
        let name = unsafe { static_text(item.name) }.unwrap_or("data");
        let holder = item.holder.addr();
        let shape = (!item.shape.is_null() && check::is_wanted()).then_some(item.shape);
        // SAFETY: a shape is a rank and that many dimensions.
        let dims =
            shape.map(|it| unsafe { std::slice::from_raw_parts(it.add(1).cast(), *it as usize) });
        Item {
            dims: dims.unwrap_or_default().to_vec(),
            base: item.base.addr(),
            holder: (holder != 0).then(|| holder..holder + item.holder_bytes as usize),
            ..Item::new(item.begin.addr(), item.bytes.max(0) as usize, item.flags, name)
        }
    }

    fn has(&self, flags: u64) -> bool {
        self.flags & flags != 0
    }

    fn is_counted(&self) -> bool {
        !self.span.is_empty() && !self.has(ATTACH | LOOKUP | UNCOUNTED)
    }

    fn absent(&self) -> String {
        format!("'{}' is not present on the device", self.name)
    }

    fn partly_present(&self, entry: &Entry) -> String {
        let shared = common(&self.span, &entry.host);
        format!(
            "'{}' is only partly present on the device: of its {} bytes, the {} from offset {} \
             are mapped as part of '{}'",
            self.name,
            self.span.len(),
            shared.len(),
            shared.start - self.span.start,
            entry.subject.name
        )
    }
}

/// A device's table, locked for the length of one directive.
pub struct Mapper<'a> {
    pub gpu: &'a Gpu,
    pub queue: Queue<'a>,
    pub table: MutexGuard<'a, Table>,
}

impl<'a> Mapper<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self::on_queue(device, SYNCHRONOUS)
    }

    pub fn on_queue(device: &'a Device, queue: i32) -> Self {
        let mut table = lock(&device.table);
        table.directives += 1;
        Mapper { gpu: &device.gpu, queue: device.gpu.queue(queue), table }
    }

    /// The start of the entry that serves an item, if it is present.
    fn find(&self, item: &Item) -> Result<Option<HostAddress>> {
        let mut entries = self.table.overlapping(&item.span);
        let Some(entry) = entries.next() else { return Ok(None) };
        // Where only a section is mapped, code that names the whole array means that section.
        let takes_part = item.has(IMPLICIT | ATTACH | LOOKUP | NO_CREATE);
        if entry.contains(&item.span) || takes_part && entries.next().is_none() {
            Ok(Some(entry.host.start))
        } else {
            Err(item.partly_present(entry))
        }
    }

    /// Copies the part of an item that lies in an entry, in the direction `TO` or `FROM`.
    fn copy(&self, item: &Item, start: HostAddress, direction: u64) -> Result {
        let entry = &self.table.entries[&start];
        let span = common(&item.span, &entry.host);
        for part in self.table.outside_attachments(&span) {
            let (device, timer) = (entry.translate(part.start), Timer::start());
            let (copied, way) = match direction {
                TO => (self.queue.write(device, part.start, part.len()), "to"),
                _ => (self.queue.start_read(part.start, device, part.len()), "from"),
            };
            copied.map_err(|cause| {
                format!("Cannot copy '{}' {way} the device: {cause}", item.name)
            })?;
            if check::is_wanted() {
                check::collect(self.gpu, &self.table);
            }
            if let Some(timer) = timer {
                self.queue.complete()?;
                timer.copy(
                    item.name,
                    if direction == TO { Direction::In } else { Direction::Out },
                    part,
                );
            }
        }
        Ok(())
    }

    fn insert(&mut self, item: &Item, device: DeviceAddress, lifetime: Lifetime) -> HostAddress {
        let entry = Entry {
            host: item.span.clone(),
            device,
            subject: Subject { name: item.name, base: item.base, dims: item.dims.clone() },
            structured: 0,
            dynamic: 0,
            lifetime,
            counted_by: 0,
            made_by: self.table.directives,
            holders: Default::default(),
        };
        self.table.entries.insert(item.span.start, entry);
        item.span.start
    }

    /// The count that an item changes. An OpenMP directive changes each entry's only once.
    fn count(&mut self, item: &Item, start: HostAddress) -> Option<&mut u64> {
        let directive = self.table.directives;
        let entry = self.table.entry(start);
        let is_repeat = std::mem::replace(&mut entry.counted_by, directive) == directive;
        let count = if item.has(HOLD) { &mut entry.structured } else { &mut entry.dynamic };
        (!is_repeat || !item.has(OPENMP) || item.has(DELETE)).then_some(count)
    }

    fn enter(&mut self, item: &Item) -> Result {
        let start = match self.find(item)? {
            Some(start) => start,
            // It is an address that `use_device` or an allocation routine gave.
            None if self.gpu.owns(item.span.start as DeviceAddress) => return Ok(()),
            None if item.has(PRESENT) && !item.span.is_empty() => return Err(item.absent()),
            None if item.has(NO_CREATE) || !item.is_counted() => return Ok(()),
            None => {
                let device = self.gpu.allocate_or_fail(item.span.len(), item.name)?;
                if check::is_wanted() {
                    self.gpu.watch(device, &item.span);
                }
                if item.has(ZERO) {
                    self.queue.fill(device, 0, item.span.len())?;
                }
                self.insert(item, device, Lifetime::Counted)
            }
        };
        let is_new = self.table.entries[&start].made_by == self.table.directives;
        if !item.is_counted() {
            return if item.has(UNCOUNTED) && is_new { self.copy(item, start, TO) } else { Ok(()) };
        }
        if item.has(PERMANENT) && self.table.entry(start).lifetime == Lifetime::Counted {
            self.table.entry(start).lifetime = Lifetime::Permanent;
        }
        if let Some(count) = self.count(item, start) {
            *count += 1;
        }
        if item.has(TO) && (is_new || item.has(ALWAYS)) {
            self.copy(item, start, TO)?;
        }
        Ok(())
    }

    /// Maps the items, and gives the translation of each one's base.
    pub fn begin(&mut self, items: &[Item]) -> Result<Vec<DeviceAddress>> {
        // Wholes go before their parts, and items that make data before those that only use it.
        let mut ordered: Vec<&Item> = items.iter().collect();
        ordered.sort_by_key(|item| {
            (item.has(IMPLICIT | NO_CREATE | ATTACH | LOOKUP | UNCOUNTED), Reverse(item.span.len()))
        });
        ordered.into_iter().try_for_each(|item| self.enter(item))?;
        let mut addresses = Vec::with_capacity(items.len());
        for item in items {
            let target = self.find(item)?.filter(|_| item.base != 0);
            let translate = |start| self.table.entries[&start].translate(item.base);
            let address = target.map_or(item.base as DeviceAddress, translate);
            self.attach(item, target, address)?;
            addresses.push(address);
        }
        self.queue.settle().map(|()| addresses)
    }

    fn write_holder(&self, holder: HostAddress, image: &[u8]) -> Result {
        let Some(entry) = self.table.containing(&(holder..holder + image.len())) else {
            return Ok(());
        };
        self.queue.write(
            entry.translate(holder),
            image.as_ptr().expose_provenance(),
            image.len(),
        )?;
        // The two sides are meant to differ.
        self.gpu.note_overwritten(entry.translate(holder), image.len());
        Ok(())
    }

    /// A holder without data is attached too, so that device code sees its bounds or its null.
    fn attach(
        &mut self,
        item: &Item,
        target: Option<HostAddress>,
        address: DeviceAddress,
    ) -> Result {
        let is_possible = !item.has(LOOKUP) && (target.is_some() || item.span.is_empty());
        let holder = item.holder.as_ref().filter(|holder| self.table.containing(holder).is_some());
        let Some(holder) = holder.filter(|_| is_possible) else { return Ok(()) };
        self.queue.await_delivery(holder)?;
        let image = contents(holder).to_vec();
        if let Some(attachment) = self.table.attachments.get_mut(&holder.start)
            && (attachment.address, &attachment.image) == (address, &image)
        {
            attachment.count += 1;
            return Ok(());
        }
        self.write_holder(holder.start, &[&address.to_ne_bytes(), &image[8..]].concat())?;
        self.table
            .attachments
            .insert(holder.start, Attachment { count: 1, image, address, target });
        if let Some(start) = target {
            self.table.entry(start).holders.insert(holder.start);
        }
        Ok(())
    }

    fn detach(&mut self, item: &Item) -> Result {
        let Some(holder) = item.holder.as_ref().filter(|_| !item.has(LOOKUP)) else {
            return Ok(());
        };
        let table = &mut *self.table;
        let Some(attachment) = table.attachments.get_mut(&holder.start) else { return Ok(()) };
        attachment.count = if item.has(DELETE) { 0 } else { attachment.count.saturating_sub(1) };
        let target = attachment.target.and_then(|start| table.entries.get(&start));
        let stays = match target {
            Some(target) if item.has(OPENMP) => !target.is_unused(),
            _ => attachment.count > 0,
        };
        if stays {
            return Ok(());
        }
        table.attachments.remove(&holder.start);
        // A copy, as writing may first deliver new bytes to the holder.
        let image = contents(holder).to_vec();
        self.write_holder(holder.start, &image)
    }

    /// Lowers an item's count, and gives its entry.
    fn leave(&mut self, item: &Item) -> Result<Option<HostAddress>> {
        if !item.is_counted() {
            return Ok(None);
        }
        let Some(start) = self.find(item)? else {
            let is_required = item.has(PRESENT) && item.has(OPENMP);
            return if is_required { Err(item.absent()) } else { Ok(None) };
        };
        if let Some(count) = self.count(item, start) {
            *count = if item.has(DELETE) { 0 } else { count.saturating_sub(1) };
        }
        Ok(Some(start))
    }

    /// All counts fall before anything is copied, as several items may share an entry.
    pub fn end(&mut self, items: &[Item]) -> Result {
        let starts: Vec<_> = items.iter().map(|item| self.leave(item)).collect::<Result<_>>()?;
        items.iter().try_for_each(|item| self.detach(item))?;
        let present =
            || items.iter().zip(&starts).filter_map(|(item, &start)| Some((item, start?)));
        let is_last = |start| self.table.entries[&start].is_unused();
        let returning = || {
            present()
                .filter(|&(item, start)| item.has(FROM) && (item.has(ALWAYS) || is_last(start)))
        };
        let ends_any = returning().any(|(_, start)| is_last(start));
        // Programs that forget a `wait` here get their results, unless they are being checked.
        if ends_any && self.queue.id == SYNCHRONOUS && !check::is_wanted() {
            self.queue.complete_all()?;
        }
        returning().try_for_each(|(item, start)| self.copy(item, start, FROM))?;
        // The variable itself may not outlive its copy for long.
        if ends_any {
            self.queue.complete()?;
        }
        for (_, start) in present().filter(|&(_, start)| is_last(start)) {
            self.queue.await_delivery(&self.table.entries[&start].host)?;
        }
        for (_, start) in present() {
            if let Some(entry) = self.table.entries.get(&start).filter(|entry| entry.is_unused()) {
                if check::is_wanted() {
                    check::host::drop_copy(self.gpu, entry);
                }
                self.remove(start)?;
            }
        }
        self.queue.settle()
    }

    /// Ends an entry's life, and detaches what still points into it.
    pub fn remove(&mut self, start: HostAddress) -> Result {
        let Some(entry) = self.table.remove(start) else { return Ok(()) };
        for holder in entry.holders {
            let attachments = &mut self.table.attachments;
            if attachments.get(&holder).is_some_and(|attached| attached.target == Some(start))
                && let Some(attachment) = attachments.remove(&holder)
            {
                self.write_holder(holder, &attachment.image)?;
            }
        }
        if entry.lifetime == Lifetime::Associated { Ok(()) } else { self.queue.free(entry.device) }
    }

    /// Drops all data but the declared globals.
    pub fn reset(&mut self) -> Result {
        let entries =
            self.table.entries.values().filter(|entry| entry.lifetime != Lifetime::Permanent);
        let starts: Vec<_> = entries.map(|entry| entry.host.start).collect();
        self.queue.complete_all()?;
        starts.into_iter().try_for_each(|start| self.remove(start))?;
        self.gpu.release_idle_memory()
    }

    pub fn update(&self, item: &Item) -> Result {
        if item.span.is_empty() {
            return Ok(());
        }
        let is_optional = item.has(IF_PRESENT | OPENMP) && !item.has(PRESENT);
        let starts = match self.find(item) {
            Ok(Some(start)) => vec![start],
            _ if is_optional => {
                self.table.overlapping(&item.span).map(|at| at.host.start).collect()
            }
            Ok(None) => return Err(item.absent()),
            Err(message) => return Err(message),
        };
        for start in starts {
            for direction in [TO, FROM].into_iter().filter(|&direction| item.has(direction)) {
                self.copy(item, start, direction)?;
            }
        }
        self.queue.settle()
    }

    pub fn translate(&self, span: &Span) -> Option<DeviceAddress> {
        self.table.containing(span).map(|entry| entry.translate(span.start))
    }

    /// Makes the user's device memory the copy of an item. Doing the same again changes nothing.
    pub fn associate(&mut self, item: &Item, device: DeviceAddress) -> Result {
        if let Some(entry) = self.table.overlapping(&item.span).next() {
            let is_same = (&entry.host, entry.device) == (&item.span, device);
            let taken =
                || format!("The data is already present, as part of '{}'", entry.subject.name);
            return if is_same { Ok(()) } else { Err(taken()) };
        }
        if !item.span.is_empty() {
            self.insert(item, device, Lifetime::Associated);
        }
        Ok(())
    }

    pub fn disassociate(&mut self, start: HostAddress) -> Result {
        match self.table.entries.get(&start).filter(|entry| entry.lifetime == Lifetime::Associated)
        {
            None => Err("The data was not mapped to the program's own device memory".into()),
            Some(entry) if entry.structured > 0 => Err("A data region still uses the data".into()),
            Some(_) => self.remove(start).and_then(|()| self.queue.settle()),
        }
    }
}
