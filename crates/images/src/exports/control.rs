//! Image control statements and collectives.

use super::{Outcome, Place, elements, image_or_own, or_fatal, outcome};
use crate::collective::Progress;
use crate::heap::Owner;
use crate::start::world;
use crate::{Address, Image, Result};
use ferrotran_abi::images::{Access, REDUCTION_STATE_SIZE};

const _: () = assert!(size_of::<Progress>() as u64 == REDUCTION_STATE_SIZE);

type Release = extern "C" fn(Address);

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_form_team(
    number: i64,
    new_index: Option<&i64>,
    team: &mut i64,
) -> Outcome {
    outcome(world().form_team(number, new_index.copied()).map(|formed| *team = formed))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_change_team(place: Place, team: i64) -> Outcome {
    outcome(or_fatal(place, world().change_team(team)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_end_team() -> Outcome {
    outcome(world().end_team())
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_allocate(
    bytes: usize,
    descriptor: Address,
    release: Release,
    result: &mut Address,
) -> Outcome {
    outcome(world().allocate(bytes, Owner { descriptor, release }).map(|start| *result = start))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_moved(descriptor: *const Address, release: Release) {
    // SAFETY: any descriptor starts with the address of its data.
    let address = unsafe { *descriptor };
    world().change_owner(address, Owner { descriptor: descriptor as Address, release });
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_retire(address: Address) -> Outcome {
    outcome(world().retire(address))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_free(address: Address) {
    if !world().free(address) {
        // SAFETY: all other allocations come from the C library.
        unsafe { libc::free(address as _) };
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_sync_memory() {
    let world = world();
    or_fatal(std::ptr::null(), world.end_segment());
    world.transport.give_way();
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_sync_team(place: Place, team: i64) -> Outcome {
    let world = world();
    outcome(world.barrier(or_fatal(place, world.team_to_synchronise(team))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_sync_images(indices: *mut i64, count: i64) -> Outcome {
    // SAFETY: the caller passes that many.
    let indices = (count >= 0).then(|| &*unsafe { elements(indices, count) });
    outcome(world().sync_images(indices))
}

fn their_address(image: Image, access: i32, address: Address) -> Result<Address> {
    world().their_address(image, Access::from_bits_retain(access), address)
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_lock(
    image: i64,
    access: i32,
    address: Address,
    acquired: Option<&mut i32>,
) -> Outcome {
    let image = image_or_own(image);
    let may_wait = acquired.is_none();
    let result =
        their_address(image, access, address).and_then(|lock| world().lock(image, lock, may_wait));
    if let Some(acquired) = acquired {
        *acquired = matches!(result, Ok(true)).into();
    }
    outcome(result.map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_unlock(image: i64, access: i32, address: Address) -> Outcome {
    let image = image_or_own(image);
    outcome(their_address(image, access, address).and_then(|lock| world().unlock(image, lock)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_post(image: i64, access: i32, address: Address) -> Outcome {
    let image = image_or_own(image);
    outcome(their_address(image, access, address).and_then(|event| world().post(image, event)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_wait(address: Address, count: i64) -> Outcome {
    let world = world();
    outcome(their_address(world.me, 0, address).and_then(|event| world.await_posts(event, count)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_broadcast(
    data: *mut u8,
    bytes: i64,
    source_index: i64,
) -> Outcome {
    let team = world().teams.current();
    // SAFETY: the caller passes that many.
    let data = unsafe { elements(data, bytes) };
    outcome(team.position_of(source_index).and_then(|source| world().broadcast(team, data, source)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_reduce_step(
    place: Place,
    progress: &mut Progress,
    data: *mut u8,
    other: *mut u8,
    bytes: i64,
) -> i32 {
    // SAFETY: the caller passes that many of each.
    let (data, other) = unsafe { (elements(data, bytes), elements(other, bytes)) };
    or_fatal(place, world().reduce_step(world().teams.current(), progress, data, other)).into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_image_reduce_finish(
    progress: &mut Progress,
    data: *mut u8,
    bytes: i64,
    result_index: Option<&i64>,
    result: *mut u8,
) -> Outcome {
    let team = world().teams.current();
    // SAFETY: the caller passes that many.
    let data = unsafe { elements(data, bytes) };
    let only = result_index.map(|&index| team.position_of(index)).transpose();
    outcome(only.and_then(|only| {
        world().finish_reduction(team, progress, data, only)?;
        if only.is_none_or(|only| only == team.position) && result != data.as_mut_ptr() {
            // SAFETY: the caller passes that many here too.
            unsafe { elements(result, bytes) }.copy_from_slice(data);
        }
        Ok(())
    }))
}
