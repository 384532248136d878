//! The entry points of data clauses and of waits.

use super::{Place, slice};
use crate::deferred::{self, Dependence};
use crate::mapping::{Item, Mapper};
use crate::queue::Queue;
use crate::selection::{gpu_queue, mapper, resolve_queue};
use crate::{HostAddress, Result, globals, nvtx};
use ferrotran_abi::offload::MapFlags;
use ferrotran_abi::offload::MapItem;

fn convert(items: &[MapItem]) -> Vec<Item> {
    items
        .iter()
        .filter(|item| !item.flags.contains(MapFlags::IN_PLACE))
        .map(Item::from_abi)
        .collect()
}

fn are_of_region(items: &[MapItem]) -> bool {
    items.iter().any(|item| item.flags.contains(MapFlags::REGION))
}

fn begin(mut mapper: Mapper<'_>, items: &mut [MapItem]) -> Result {
    let mut mapped = convert(items);
    let stays = mapper.left_in_place(&mapped);
    if stays.contains(&true) {
        for (item, _) in items.iter_mut().zip(stays).filter(|&(_, stays)| stays) {
            item.flags |= MapFlags::IN_PLACE;
        }
        mapped = convert(items);
    }
    let addresses = mapper.begin(&mapped)?;
    for (item, address) in
        items.iter_mut().filter(|it| !it.flags.contains(MapFlags::IN_PLACE)).zip(addresses)
    {
        item.device = address as _;
    }
    mapper.settle()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_map_begin(
    place: Place,
    number: i64,
    count: i32,
    items: *mut MapItem,
) {
    // SAFETY: the caller passes that many items.
    let items = unsafe { slice(items, count.into()) };
    place.run(|| {
        if are_of_region(items) {
            nvtx::begin_region();
        }
        items.iter_mut().for_each(|item| item.device = item.base);
        nvtx::marked("enter data", || mapper(number)?.map_or(Ok(()), |it| begin(it, items)))
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_map_end(place: Place, number: i64, count: i32, items: *mut MapItem) {
    // SAFETY: the caller passes that many items.
    let items = unsafe { slice(items, count.into()) };
    let end = || mapper(number)?.map_or(Ok(()), |mapper| mapper.end(&convert(items)));
    place.run(|| nvtx::marked("exit data", end));
    if are_of_region(items) {
        nvtx::end_region();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_map_update(
    place: Place,
    number: i64,
    count: i32,
    items: *mut MapItem,
) {
    // SAFETY: the caller passes that many items.
    let items = unsafe { slice(items, count.into()) };
    let update = || mapper(number)?.map_or(Ok(()), |mapper| mapper.update(&convert(items)));
    place.run(|| nvtx::marked("update", update));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_declare(_place: Place, count: i32, items: *mut MapItem) {
    // SAFETY: the caller passes that many items.
    unsafe { slice(items, count.into()) }.iter().map(Item::from_abi).for_each(globals::declare);
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_finish(place: Place, number: i64) {
    place.run(|| gpu_queue(number)?.map_or(Ok(()), Queue::settle));
}

/// Makes the queue of `number` wait for another of its device, or for all.
pub fn wait(number: i64, other: Option<i32>) -> Result {
    let Some(queue) = gpu_queue(number)? else { return Ok(()) };
    nvtx::marked("wait", || queue.wait_for(other.map(resolve_queue)))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_wait(place: Place, number: i64, other: i64) {
    place.run(|| wait(number, Some(other as i32)));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_wait_all(place: Place, number: i64) {
    place.run(|| wait(number, None));
}

/// Reads a list in libgomp's form: a 0, the number of items, and the numbers of those that write,
/// that exclude each other and that read; then their addresses, and those of dependence objects.
///
/// # Safety
/// `list` must be null or such a list.
unsafe fn dependences(list: *mut usize) -> Vec<Dependence> {
    const HEAD_WORDS: usize = 5;
    /// The second word of a dependence object that only reads.
    const IN: usize = 1;
    if list.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    let [_, total, writing, excluding, reading] = unsafe { *list.cast::<[usize; HEAD_WORDS]>() };
    // SAFETY: likewise.
    let addresses: &[HostAddress] = unsafe { slice(list.add(HEAD_WORDS), total as i64) };
    let dependence = |(index, &address): (usize, &HostAddress)| {
        if index < writing + excluding + reading {
            return Dependence { address, writes: index < writing + excluding };
        }
        // SAFETY: a dependence object has two words.
        let [address, kind] = unsafe { *(address as *const [usize; 2]) };
        Dependence { address, writes: kind != IN }
    };
    addresses.iter().enumerate().map(dependence).collect()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_defer(place: Place, number: i64, list: *mut usize) -> i64 {
    // SAFETY: compiled code passes such a list.
    place.run(|| deferred::defer(number, &unsafe { dependences(list) }))
}
