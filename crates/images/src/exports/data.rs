//! Coindexed data.

use super::{Place, elements, image_or_own, or_fatal};
use crate::access::{LocalCopy, Location};
use crate::section::Section;
use crate::start::world;
use crate::transport::Atomic;
use crate::{Address, Image};
use ferrotran_abi::descriptor::{self, Dim, Header};
use ferrotran_abi::images::{Access, AtomicOperation, OUT_OF_REACH};

pub struct Opened {
    place: Place,
    copy: LocalCopy,
}

/// # Safety
/// The descriptor must be whole, and be as `access` says.
unsafe fn section_of(descriptor: *const Header, access: Access) -> Section {
    // SAFETY: the caller's promise.
    let (header, dimensions) = unsafe { (&*descriptor, Header::dims(descriptor)) };
    if !access.contains(Access::LISTED) {
        return Section::of_array(header.base_addr as Address, header.elem_len, dimensions);
    }
    let count = dimensions.iter().map(|dimension| dimension.extent).product();
    // SAFETY: the caller's promise.
    let addresses = unsafe { elements(header.base_addr.cast::<Address>(), count) };
    Section::of_runs(addresses.iter().map(|&start| start..start + header.elem_len))
}

fn locate(place: Place, image: Image, access: i32, section: Section) -> Location {
    or_fatal(place, world().locate(image, Access::from_bits_retain(access), section))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_select(place: Place, team: i64, index: i64) -> Image {
    or_fatal(place, world().teams.find(team).and_then(|team| team.member(index)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_distance(team: i64, index: i64, coarray: Address) -> i64 {
    let world = world();
    let image = world.teams.find(team).and_then(|team| team.member(index)).ok();
    let distance = image.and_then(|image| world.distance(image, coarray));
    distance.map_or(OUT_OF_REACH, |distance| distance as i64)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_get(
    place: Place,
    image: Image,
    access: i32,
    address: Address,
    to: *mut u8,
    bytes: i64,
) {
    let location = locate(place, image, access, Section::adjacent(address, bytes as usize));
    // SAFETY: the caller passes a temporary of that size.
    or_fatal(place, world().read(&location, unsafe { elements(to, bytes) }));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_put(
    place: Place,
    image: Image,
    access: i32,
    address: Address,
    from: *mut u8,
    bytes: i64,
) {
    let location = locate(place, image, access, Section::adjacent(address, bytes as usize));
    // SAFETY: the caller passes a temporary of that size.
    or_fatal(place, world().write(&location, unsafe { elements(from, bytes) }));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_open(
    place: Place,
    image: Image,
    access: i32,
    descriptor: *mut Header,
) -> Option<Box<Opened>> {
    let flags = Access::from_bits_retain(access);
    // SAFETY: the caller passes a descriptor of its own making.
    let (section, header, dimensions) = unsafe {
        let dimensions = elements(descriptor.add(1).cast::<Dim>(), (*descriptor).rank.into());
        (section_of(descriptor, flags), &mut *descriptor, dimensions)
    };
    // It may stand for an absent argument, or be copied as an unallocated component.
    if header.base_addr.is_null() && flags.contains(Access::MAY_BE_MISSING) {
        return None;
    }
    let location = locate(place, image, access, section);
    if let Location::Here(Section::Strided { start, .. }) = location
        && !flags.intersects(Access::LISTED | Access::COPIED)
    {
        header.base_addr = start as _;
        return None;
    }
    // Other images may be changing other components of a structure.
    let is_intrinsic = descriptor::intrinsic_type(header.type_code).is_some();
    let grain = if is_intrinsic { header.elem_len.max(1) } else { 1 };
    let copy = or_fatal(place, world().open(location, flags, grain));
    let mut opened = Box::new(Opened { place, copy });
    header.base_addr = opened.copy.elements.bytes().as_mut_ptr().cast();
    let mut stride = header.elem_len as i64;
    for dimension in dimensions {
        dimension.stride = stride;
        stride *= dimension.extent;
    }
    Some(opened)
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_close(opened: Option<Box<Opened>>) {
    if let Some(opened) = opened {
        or_fatal(opened.place, world().close(opened.copy));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_copy(
    place: Place,
    to_image: i64,
    to_access: i32,
    to: *const Header,
    from_image: i64,
    from_access: i32,
    from: *const Header,
) {
    let side = |image: i64, access: i32, descriptor| {
        // SAFETY: the caller passes descriptors.
        let section = unsafe { section_of(descriptor, Access::from_bits_retain(access)) };
        locate(place, image_or_own(image), access, section)
    };
    let to = side(to_image, to_access, to);
    let from = side(from_image, from_access, from);
    or_fatal(place, world().copy(&to, &from));
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_atomic(
    place: Place,
    image: i64,
    access: i32,
    address: Address,
    bytes: usize,
    operation: i32,
    value: i64,
    expected: i64,
) -> i64 {
    let world = world();
    let image = image_or_own(image);
    let operation = AtomicOperation::ALL[operation as usize];
    let change = Atomic { bytes, operation, value, expected };
    let atom = world.their_address(image, Access::from_bits_retain(access), address);
    or_fatal(place, atom.and_then(|atom| world.atomic(image, atom, change)))
}
