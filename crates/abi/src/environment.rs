//! What a kernel needs besides its arguments: the host's variables that its callees use, and a
//! log of its output, which the host replays.
//!
//! An environment is an i64 count, followed by that many [`Needed`]. The kernel's
//! [`crate::offload::Header`] leads to a table that holds, at each one's `slot`, its device address.

use crate::numbered::numbered;
use crate::routine::routines;
use std::ffi::{c_char, c_void};
use std::mem::offset_of;

pub const NAME_BYTES: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Needed {
    pub slot: i64,
    /// The variable's host address, or null for the log.
    pub address: *mut c_void,
    pub bytes: i64,
    /// NUL-terminated.
    pub name: [c_char; NAME_BYTES],
}

/// The room for one launch's entries. The head of one more entry fits after it.
pub const LOG_BYTES: u64 = 16 << 20;

/// The head of the log, which entries follow.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Log {
    /// Counts the entries that did not fit too.
    pub bytes: u64,
    /// Not 0 if a thread has ended the program.
    pub stopped: u64,
}

impl Log {
    pub const SIZE: u64 = size_of::<Self>() as u64;
    pub const STOPPED: u64 = offset_of!(Self, stopped) as u64;
}

/// Followed by its data, padded to a multiple of 8 bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// An [`Event`].
    pub event: u64,
    /// The offset of the `Begin` entry that it belongs to.
    pub statement: u64,
    pub words: [i64; 2],
    pub bytes: u64,
}

impl Entry {
    pub const SIZE: u64 = size_of::<Self>() as u64;
}

numbered! {
    /// Each comment gives the entry's words, then its data. `how` is 1 for ERROR, plus 2 for QUIET.
    /// The steps of an I/O statement come first, up to `End`; those after it end the program.
    pub enum Event {
        /// The kind of I/O statement, if it is one; the place.
        Begin,
        /// Specifier, value.
        Integer,
        /// Specifier; the string.
        Text,
        Start,
        /// Type code; the item.
        Item,
        End,
        /// how.
        Stop,
        /// how, code.
        StopInteger,
        /// how; the string.
        StopText,
        /// No words; the message.
        Error,
        /// The bytes asked for.
        HeapExhausted,
        /// Two numbers, of which `Begin` has a third; the message.
        CheckFailed,
    }
}

routines! {
    pub enum EnvironmentRoutine {
        /// As [`crate::offload::OffloadRoutine::Launch`], but also sets the header's `table`,
        /// and replays the log.
        Launch = launch_in_environment(
            place: Ptr, device: I64, kernel: Ptr, arguments: Ptr, argument_bytes: I64,
            iterations: I64, count: Ptr, environment: Ptr
        ) -> Ptr;
    }
}
