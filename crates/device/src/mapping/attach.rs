//! Points the device's copy of a pointer or descriptor at the copy of its data, and back again.

use super::{Item, Mapper};
use crate::queue::Queue;
use crate::span::{Span, contents};
use crate::table::{Attachment, HolderUse, Part, PartId};
use crate::{DeviceAddress, HostAddress, Result, unified};
use ferrotran_abi::offload::MapFlags;
use ferrotran_abi::offload::queue::SYNCHRONOUS;

impl<'a> Mapper<'a> {
    /// The queue, if others can overtake it. None overtakes the synchronous queue, nor it them.
    fn unordered_queue(&self) -> Option<Queue<'a>> {
        self.queue.on_gpu().filter(|queue| queue.id != SYNCHRONOUS)
    }

    /// Makes the queue's later work see the holder as it is now, and the next change wait for that.
    fn rely_on_holder(&mut self, holder: HostAddress) -> Result {
        let Some(queue) = self.unordered_queue() else { return Ok(()) };
        let uses = self.table.holder_uses.entry(holder).or_default();
        uses.queues.insert(queue.id);
        uses.last_write.map_or(Ok(()), |write| queue.follow_mark(write))
    }

    fn write_holder(&mut self, holder: HostAddress, image: &[u8]) -> Result {
        let Some(copy) = self.translate(&(holder..holder + image.len())) else { return Ok(()) };
        let uses = self.table.holder_uses.remove(&holder).unwrap_or_default();
        let queue = self.unordered_queue();
        if let Some(queue) = queue {
            uses.queues.into_iter().try_for_each(|other| queue.follow(other))?;
        }
        self.queue.write(copy, image.as_ptr().expose_provenance(), image.len())?;
        if let Some(queue) = queue {
            let uses = HolderUse { last_write: Some(queue.end()), queues: [queue.id].into() };
            self.table.holder_uses.insert(holder, uses);
        }
        // The two sides are meant to differ.
        self.backend.checked().inspect(|gpu| gpu.note_overwritten(copy, image.len()));
        Ok(())
    }

    /// A holder without data is attached too, so that device code sees its bounds or its null.
    pub(super) fn attach(
        &mut self,
        item: &Item,
        target: Option<PartId>,
        address: DeviceAddress,
    ) -> Result {
        let is_possible = !item.has(MapFlags::LOOKUP)
            && (target.is_some() || item.span.is_empty() || self.is_on_device(item));
        let holder = item.holder.as_ref().filter(|holder| self.table.containing(holder).is_some());
        let Some(holder) = holder.filter(|_| is_possible) else { return Ok(()) };
        if let Some(queue) = self.queue.on_gpu() {
            queue.await_delivery(&holder.clone().into())?;
        }
        let image = contents(holder).to_vec();
        if let Some(attachment) = self.table.attachments.get_mut(&holder.start)
            && (attachment.address, &attachment.image) == (address, &image)
        {
            attachment.count += 1;
            return self.rely_on_holder(holder.start);
        }
        self.write_holder(holder.start, &[&address.to_ne_bytes(), &image[8..]].concat())?;
        self.table
            .attachments
            .insert(holder.start, Attachment { count: 1, image, address, target });
        if let Some(id) = target {
            self.table.part_mut(id).holders.insert(holder.start);
        }
        Ok(())
    }

    pub(super) fn detach(&mut self, item: &Item) -> Result {
        let Some(holder) = item.holder.as_ref().filter(|_| !item.has(MapFlags::LOOKUP)) else {
            return Ok(());
        };
        let table = &mut *self.table;
        let Some(attachment) = table.attachments.get_mut(&holder.start) else { return Ok(()) };
        attachment.count =
            if item.has(MapFlags::DELETE) { 0 } else { attachment.count.saturating_sub(1) };
        let Attachment { count, target, .. } = *attachment;
        let stays = match target.and_then(|id| table.get(id)) {
            Some(target) if item.has(MapFlags::OPENMP) => !target.is_unused(),
            _ => count > 0,
        };
        if stays {
            return Ok(());
        }
        table.attachments.remove(&holder.start);
        // A copy, as writing may first deliver new bytes to the holder.
        let image = contents(holder).to_vec();
        self.write_holder(holder.start, &image)
    }

    /// A holder of shared data has the same bytes on both sides, so an update may send them anew.
    pub(super) fn forget_shared_attachments(&mut self, span: &Span) {
        let is_shared = |_: &HostAddress, attachment: &mut Attachment| {
            attachment.target.is_none() && unified::is_shared(attachment.address as HostAddress)
        };
        self.table.attachments.extract_if(span.clone(), is_shared).for_each(drop);
    }

    /// Detaches what still points into a part that has ended.
    pub(super) fn detach_from(&mut self, ended: &Part) -> Result {
        for &holder in &ended.holders {
            let attachments = &mut self.table.attachments;
            if attachments.get(&holder).is_some_and(|attached| attached.target == Some(ended.id))
                && let Some(attachment) = attachments.remove(&holder)
            {
                self.write_holder(holder, &attachment.image)?;
            }
        }
        Ok(())
    }
}
