//! The entry points of data clauses and of waits.

use super::{Place, slice};
use crate::mapping::Item;
use crate::queue::Queue;
use crate::selection::{mapper, queue, resolve_queue};
use crate::{Result, globals};
use ferrotran_abi::offload::MapItem;

fn convert(items: &[MapItem]) -> Vec<Item> {
    items.iter().map(Item::from_abi).collect()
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
        let Some(mut mapper) = mapper(number)? else {
            items.iter_mut().for_each(|item| item.device = item.base);
            return Ok(());
        };
        let addresses = mapper.begin(&convert(items))?;
        items.iter_mut().zip(addresses).for_each(|(item, address)| item.device = address as _);
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_map_end(place: Place, number: i64, count: i32, items: *mut MapItem) {
    // SAFETY: the caller passes that many items.
    let items = unsafe { slice(items, count.into()) };
    place.run(|| mapper(number)?.map_or(Ok(()), |mut mapper| mapper.end(&convert(items))));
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
    place.run(|| mapper(number)?.map_or(Ok(()), |mapper| mapper.update(&convert(items))));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_declare(_place: Place, count: i32, items: *mut MapItem) {
    // SAFETY: the caller passes that many items.
    unsafe { slice(items, count.into()) }.iter().map(Item::from_abi).for_each(globals::declare);
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_finish(place: Place, number: i64) {
    place.run(|| queue(number)?.map_or(Ok(()), Queue::settle));
}

/// Makes the queue of `number` wait for another of its device, or for all.
pub fn wait(number: i64, other: Option<i32>) -> Result {
    queue(number)?.map_or(Ok(()), |queue| queue.wait_for(other.map(resolve_queue)))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_wait(place: Place, number: i64, other: i64) {
    place.run(|| wait(number, Some(other as i32)));
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_wait_all(place: Place, number: i64) {
    place.run(|| wait(number, None));
}
