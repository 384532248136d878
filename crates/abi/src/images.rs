//! What a program with `-fcoarray=lib` calls to reach other images. The shape is that of PRIF.
//!
//! A coarray needs no token: the runtime knows it by any address within it. An `index` counts the
//! images of a team from 1, as the program does. An `image` counts those of the initial team from 0.
//! A `team` is what a variable of `team_type` holds, or [`CURRENT_TEAM`].
//!
//! A routine that gives a pointer to a [`Failure`] gives null if it succeeds. The others end the
//! program with an error at their `place`.

use crate::numbered::numbered;
use crate::routine::routines;
use std::mem::offset_of;

pub const CURRENT_TEAM: i64 = -2;
/// The image of data that is not coindexed, for a copy, an atom, a lock or an event.
pub const THIS_IMAGE: i64 = -1;
/// What [`ImageRoutine::Distance`] gives for memory that this image cannot load from.
pub const OUT_OF_REACH: i64 = i64::MIN;
/// The bytes, zero at first, that keep a reduction's progress.
pub const REDUCTION_STATE_SIZE: u64 = 16;

/// It lasts until the thread's next one.
#[repr(C)]
pub struct Failure {
    pub stat: i64,
    pub message: *const u8,
    pub length: i64,
}

impl Failure {
    pub const STAT: u64 = offset_of!(Self, stat) as u64;
    pub const MESSAGE: u64 = offset_of!(Self, message) as u64;
    pub const LENGTH: u64 = offset_of!(Self, length) as u64;
}

bitflags::bitflags! {
    /// How data on another image is given, and what is done with it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Access: i32 {
        /// The address is the other image's own, from an allocatable or pointer component. Without
        /// this it is that of the corresponding data on this image.
        const THEIR_ADDRESS = 1;
        /// The descriptor has its element length and shape, but leads to adjacent addresses, one
        /// for each element.
        const LISTED = 1 << 1;
        const VOLATILE = 1 << 2;
        /// The elements that have changed when it is closed are written back.
        const MAY_CHANGE = 1 << 3;
        /// It is not read, and all of it is written when it is closed.
        const OVERWRITTEN = 1 << 4;
        /// A null address stays null, and is no error.
        const MAY_BE_MISSING = 1 << 5;
        /// It is opened as a copy in any case, which the caller may change.
        const COPIED = 1 << 6;
    }
}

numbered! {
    pub enum AtomicOperation {
        Read,
        Write,
        Add,
        And,
        Or,
        Xor,
        CompareAndSwap,
    }
}

numbered! {
    /// What a call that the program itself makes does to MPI.
    pub enum MpiCall {
        Other,
        Init,
        InitThread,
        Finalize,
    }
}

routines! {
    pub enum ImageRoutine {
        /// As a file is loaded: a coarray with static storage.
        Register = image_register(address: Ptr, bytes: I64) -> ();
        /// As a file is loaded: it uses [`Access::THEIR_ADDRESS`].
        FollowComponents = image_follow_components() -> ();
        /// Comes before the main program, and returns once in each image.
        Start = image_start() -> ();
        Fail = image_fail(place: Ptr) -> !;
        /// Comes before a call of MPI's at `code`, of a kind of [`MpiCall`]. Gives what to call.
        BeforeMpi = image_before_mpi(code: Ptr, call: I32) -> Ptr;

        ThisImage = image_this(place: Ptr, team: I64) -> I64;
        NumImages = image_count(place: Ptr, team: I64) -> I64;
        /// 0, or STAT_STOPPED_IMAGE.
        Status = image_status(place: Ptr, team: I64, index: I64) -> I64;
        /// `level` is null, or leads to a constant of ISO_FORTRAN_ENV as an i64.
        GetTeam = image_get_team(place: Ptr, level: Ptr) -> I64;
        /// The team of this number among those formed with the current one.
        SiblingTeam = image_sibling_team(place: Ptr, number: I64) -> I64;
        TeamNumber = image_team_number(place: Ptr, team: I64) -> I64;
        /// `new_index` is null or leads to an i64.
        FormTeam = image_form_team(number: I64, new_index: Ptr, team: Ptr) -> Ptr;
        ChangeTeam = image_change_team(place: Ptr, team: I64) -> Ptr;
        EndTeam = image_end_team() -> Ptr;

        /// Stores the address at `result`. `release` deallocates `descriptor`, for END TEAM.
        Allocate = image_allocate(bytes: I64, descriptor: Ptr, release: Ptr, result: Ptr) -> Ptr;
        /// After MOVE_ALLOC.
        Moved = image_moved(descriptor: Ptr, release: Ptr) -> ();
        /// Waits until no image uses the coarray, which may then be finalised.
        Retire = image_retire(address: Ptr) -> Ptr;
        Free = image_free(address: Ptr) -> ();

        Select = image_select(place: Ptr, team: I64, index: I64) -> I64;
        /// What to add to an address within a coarray to load from it on another image, or
        /// [`OUT_OF_REACH`]. It depends on the arguments alone, so `team` is not [`CURRENT_TEAM`].
        Distance = image_distance(team: I64, index: I64, coarray: I64) -> I64;
        Get = image_get(place: Ptr, image: I64, access: I32, address: I64, to: Ptr, bytes: I64) -> ();
        Put = image_put(place: Ptr, image: I64, access: I32, address: I64, from: Ptr, bytes: I64) -> ();
        /// Makes the descriptor lead to the data itself if loads reach it, and else to a copy.
        Open = image_open(place: Ptr, image: I64, access: I32, descriptor: Ptr) -> Ptr;
        Close = image_close(opened: Ptr) -> ();
        /// Between sections of one shape and element length, which may overlap.
        Copy =
            image_copy(
                place: Ptr, to_image: I64, to_access: I32, to: Ptr,
                from_image: I64, from_access: I32, from: Ptr
            ) -> ();
        /// Gives the old value of an integer of 4 or 8 bytes.
        Atomic =
            image_atomic(
                place: Ptr, image: I64, access: I32, address: I64,
                bytes: I64, operation: I32, value: I64, expected: I64
            ) -> I64;

        SyncMemory = image_sync_memory() -> ();
        SyncTeam = image_sync_team(place: Ptr, team: I64) -> Ptr;
        /// `indices` leads to `count` i64s; a negative count stands for all images.
        SyncImages = image_sync_images(indices: Ptr, count: I64) -> Ptr;
        /// `acquired` is null, or gets a flag as an i32 in place of waiting.
        Lock = image_lock(image: I64, access: I32, address: I64, acquired: Ptr) -> Ptr;
        Unlock = image_unlock(image: I64, access: I32, address: I64) -> Ptr;
        /// For an event or a notify variable.
        Post = image_post(image: I64, access: I32, address: I64) -> Ptr;
        Wait = image_wait(address: I64, count: I64) -> Ptr;

        Broadcast = image_broadcast(data: Ptr, bytes: I64, source_index: I64) -> Ptr;
        /// Non-zero as long as `other` has got values, to be combined with `data` on their left.
        ReduceStep = image_reduce_step(place: Ptr, state: Ptr, data: Ptr, other: Ptr, bytes: I64) -> I32;
        /// `result_index` is null or leads to an i64. Only an image that is to have the result gets
        /// it at `result`, which may be `data`.
        ReduceFinish =
            image_reduce_finish(state: Ptr, data: Ptr, bytes: I64, result_index: Ptr, result: Ptr) -> Ptr;
    }
}
