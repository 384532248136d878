//! The life of an image, and what it can ask about itself.

use super::{Place, or_fatal};
use crate::start::{self, NEEDS, world};
use crate::{Address, Failure, lock, mpi, system};
use ferrotran_abi::images::MpiCall;
use std::ffi::c_int;

/// The levels of GET_TEAM, as ISO_FORTRAN_ENV numbers them.
const INITIAL_TEAM: i64 = 0;
const PARENT_TEAM: i64 = 1;
const CURRENT_TEAM: i64 = 2;

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_register(address: Address, bytes: usize) {
    lock(&NEEDS).static_coarrays.push(address..address + bytes);
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_follow_components() {
    lock(&NEEDS).follows_components = true;
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_start() {
    start::start();
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_fail(place: Place) -> ! {
    if world().count == 1 {
        std::process::exit(0);
    }
    system::fatal(
        place,
        Failure::new("FAIL IMAGE ends all images, as a program cannot go on without one"),
    )
}

/// The program's own MPI calls order its images too, so each is like SYNC MEMORY. If the images are
/// MPI's ranks, it has been started already and must last until they end.
#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_before_mpi(code: Address, call: i32) -> Address {
    extern "C" fn succeed(error: Option<&mut c_int>) {
        if let Some(error) = error {
            *error = 0;
        }
    }
    extern "C" fn give_level(_wanted: Address, level: &mut c_int, error: Option<&mut c_int>) {
        *level = mpi::THREAD_LEVEL.get().copied().unwrap_or(0);
        succeed(error);
    }
    or_fatal(std::ptr::null(), world().end_segment());
    match MpiCall::ALL[call as usize] {
        _ if mpi::THREAD_LEVEL.get().is_none() => code,
        MpiCall::Init | MpiCall::Finalize => succeed as *const () as Address,
        MpiCall::InitThread => give_level as *const () as Address,
        MpiCall::Other => code,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_this(place: Place, team: i64) -> i64 {
    or_fatal(place, world().teams.find(team)).position as i64 + 1
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_count(place: Place, team: i64) -> i64 {
    or_fatal(place, world().teams.find(team)).members.len() as i64
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_status(place: Place, team: i64, index: i64) -> i64 {
    let world = world();
    // One that never ran counts as stopped, as it does without the option.
    let Ok(image) = or_fatal(place, world.teams.find(team)).member(index) else {
        return Failure::STOPPED_IMAGE;
    };
    world.transport.give_way();
    if world.transport.has_stopped(image) { Failure::STOPPED_IMAGE } else { 0 }
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_get_team(place: Place, level: Option<&i64>) -> i64 {
    let level = level.copied().unwrap_or(CURRENT_TEAM);
    let current = world().teams.current();
    let team = match level {
        INITIAL_TEAM => current.lineage().last(),
        PARENT_TEAM => current.parent,
        CURRENT_TEAM => Some(current),
        _ => None,
    };
    let failure = || Failure::new(format!("GET_TEAM finds no team at the level {level}"));
    or_fatal(place, team.ok_or_else(failure)).handle
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_sibling_team(place: Place, number: i64) -> i64 {
    or_fatal(place, world().teams.sibling(number)).handle
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_image_team_number(place: Place, team: i64) -> i64 {
    or_fatal(place, world().teams.find(team)).number
}
