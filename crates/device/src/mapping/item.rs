//! What a directive says of one variable or section.

use crate::check::{self, Subject};
use crate::section::{Axis, Section};
use crate::span::{Span, common, encloses};
use crate::table::Part;
use crate::{HostAddress, static_text};
use ferrotran_abi::descriptor::Dim;
use ferrotran_abi::offload::{MapFlags, MapItem};

/// A [`MapItem`] as the table sees it.
#[derive(Clone)]
pub struct Item {
    pub base: HostAddress,
    pub section: Section,
    /// From the section's first byte to its last.
    pub span: Span,
    /// What a new copy should have room for: its span, or the structure that it is a component of.
    pub room: Span,
    pub flags: MapFlags,
    pub name: &'static str,
    pub holder: Option<Span>,
    pub dims: Vec<Dim>,
}

/// Reads [`MapItem::shape`]: the dimensions of the whole array and, if the item is [`STRIDED`],
/// the size of an element and the item's own axes.
fn read_shape(item: &MapItem) -> (&[Dim], Option<(usize, Vec<Axis>)>) {
    if item.shape.is_null() {
        return (&[], None);
    }
    // SAFETY: compiled code lays the record out as the ABI says.
    unsafe {
        let dims: &[Dim] =
            std::slice::from_raw_parts(item.shape.add(1).cast(), *item.shape as usize);
        if !item.flags.contains(MapFlags::STRIDED) {
            return (dims, None);
        }
        let rest: *const i64 = dims.as_ptr_range().end.cast();
        let [element_bytes, rank] = rest.cast::<[i64; 2]>().read();
        let axes: &[[i64; 2]] = std::slice::from_raw_parts(rest.add(2).cast(), rank as usize);
        let axis = |&[extent, stride]: &[i64; 2]| Axis {
            count: extent as usize,
            pitch: stride.unsigned_abs() as usize,
        };
        (dims, Some((element_bytes as usize, axes.iter().map(axis).collect())))
    }
}

impl Item {
    pub fn new(start: HostAddress, bytes: usize, flags: MapFlags, name: &'static str) -> Item {
        let span = start..start.saturating_add(if start == 0 { 0 } else { bytes });
        let section = span.clone().into();
        let room = span.clone();
        Item { base: start, section, span, room, flags, name, holder: None, dims: Vec::new() }
    }

    pub fn from_abi(given: &MapItem) -> Item {
        // SAFETY: a name is null, or NUL-terminated and static.
        let name = unsafe { static_text(given.name) }.unwrap_or("data");
        let mut item =
            Item::new(given.begin.addr(), given.bytes.max(0) as usize, given.flags, name);
        item.base = given.base.addr();
        let holder = given.holder.addr()..given.holder.addr() + given.holder_bytes as usize;
        if !item.has(MapFlags::EMBEDDED) {
            item.holder = (holder.start != 0).then_some(holder);
        } else if encloses(&holder, &item.span) {
            item.room = holder;
        }
        if item.is_presumed() {
            item.flags |= MapFlags::TO | MapFlags::FROM;
        }
        let (dims, elements) = read_shape(given);
        if check::is_wanted() {
            item.dims = dims.to_vec();
        }
        if let Some((element_bytes, axes)) = elements.filter(|_| !item.span.is_empty()) {
            item.section = Section::of_elements(item.span.start, element_bytes, axes);
        }
        item
    }

    pub fn has(&self, flags: MapFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn is_counted(&self) -> bool {
        !self.span.is_empty()
            && !self.has(MapFlags::ATTACH | MapFlags::LOOKUP | MapFlags::UNCOUNTED)
    }

    /// Whether it puts its data on the device if that is absent.
    pub fn may_create(&self) -> bool {
        self.is_counted() && !self.has(MapFlags::PRESENT | MapFlags::NO_CREATE)
    }

    /// It is only presumed to be present, as by `default(present)`. If just some components are,
    /// the others are copied in and out.
    pub fn is_presumed(&self) -> bool {
        self.is_counted() && self.has(MapFlags::IMPLICIT) && self.has(MapFlags::PRESENT)
    }

    /// Whether the part holds any of its bytes, or its address if it is empty.
    pub fn meets(&self, part: &Part) -> bool {
        part.section.holds(&self.span) || part.section.meets(&self.section)
    }

    pub fn subject(&self) -> Subject {
        Subject { name: self.name, base: self.base, dims: self.dims.clone() }
    }

    pub fn absent(&self) -> String {
        format!("'{}' is not present on the device", self.name)
    }

    pub fn partly_present(&self, part: &Part) -> String {
        let shared = common(&self.span, &part.section.span());
        format!(
            "'{}' is only partly present on the device: of its {} bytes, the {} from offset {} \
             are mapped as part of '{}'",
            self.name,
            self.span.len(),
            shared.len(),
            shared.start - self.span.start,
            part.subject.name
        )
    }
}
