//! The items for which the `cpu` device makes no copy, as no program could tell.

use super::{Item, Mapper};
use crate::span::{Span, common};
use ferrotran_abi::offload::MapFlags;

fn overlap(first: &Span, second: &Span) -> bool {
    !common(first, second).is_empty()
}

/// Whether one of them could be reached through the other, or from the same address.
fn are_related(first: &Item, second: &Item) -> bool {
    let holds = |parent: &Item, child: &Item| {
        child.holder.as_ref().is_some_and(|holder| overlap(holder, &parent.room))
    };
    first.base == second.base
        || overlap(&first.room, &second.room)
        || holds(first, second)
        || holds(second, first)
}

impl Mapper<'_> {
    /// As far as the item itself and the present data are concerned.
    pub fn may_stay_in_place(&self, item: &Item) -> bool {
        item.has(MapFlags::BRIEF)
            && item.may_create()
            && self.backend.gpu().is_none()
            && self.is_vacant(&item.room)
            && item.holder.as_ref().is_none_or(|holder| self.is_vacant(holder))
    }

    /// Which of a construct's items can stay where they are, and need no `begin` or `end`.
    pub fn left_in_place(&self, items: &[Item]) -> Vec<bool> {
        let mut stays: Vec<bool> = items.iter().map(|item| self.may_stay_in_place(item)).collect();
        let mut moving: Vec<usize> = (0..items.len()).filter(|&index| !stays[index]).collect();
        while let Some(moved) = moving.pop().filter(|_| stays.contains(&true)) {
            for (index, item) in items.iter().enumerate() {
                if stays[index] && are_related(item, &items[moved]) {
                    stays[index] = false;
                    moving.push(index);
                }
            }
        }
        stays
    }
}
