//! What a kernel needs besides its arguments: the host's variables that its callees use, and a
//! log of its output, which the host replays.
//!
//! An environment is an i64 count, followed by that many [`Needed`]. The kernel's
//! [`crate::launch::Header`] leads to a table that holds, at each one's `slot`, its device address.
//!
//! The host's version of a kernel is told a *side* instead: 0 for the host's own memory, and from 1
//! for each `cpu` device in use. Beside each variable lies the address of its copy on each side, or
//! null where it has none.

use crate::numbered::numbered;
use std::ffi::{c_char, c_void};
use std::mem::offset_of;
use std::sync::atomic::AtomicU64;

pub const NAME_BYTES: usize = 64;
pub const SIDES: usize = 17;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Needed {
    pub slot: i64,
    /// The variable's host address, or null for the log.
    pub address: *mut c_void,
    /// Its size, or one of the codes below.
    pub bytes: i64,
    /// The addresses of its copies, by side; null for all but a variable.
    pub copies: *const [AtomicU64; SIDES],
    /// NUL-terminated.
    pub name: [c_char; NAME_BYTES],
}

impl Needed {
    /// In place of `bytes`: `address` leads to a host address, which goes in the table as it is.
    pub const HOST_ADDRESS: i64 = -1;
    /// In place of `bytes`: `address` leads to the start and the end of data that never changes.
    /// A GPU gets a copy when it first needs one, and keeps it.
    pub const CONSTANTS: i64 = -2;
}

/// The head of the log, which entries follow. A device has one log for all its queues.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Log {
    /// Counts the entries that did not fit too.
    pub bytes: u64,
    /// Not 0 once a thread has ended the program. Only the first to do so logs its reason.
    pub stopped: u64,
    /// The room for entries. The head of one more entry fits after it.
    pub capacity: u64,
}

impl Log {
    pub const SIZE: u64 = size_of::<Self>() as u64;
    pub const STOPPED: u64 = offset_of!(Self, stopped) as u64;
    pub const CAPACITY: u64 = offset_of!(Self, capacity) as u64;
}

/// Followed by its data, if it has any, padded to a multiple of [`Entry::ALIGNMENT`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// An [`Event`].
    pub event: u16,
    pub code: i16,
    /// The offset of the `Begin` entry that it belongs to, in units of the alignment.
    pub statement: u32,
    /// The size of the data, or the number of an event that has none.
    pub number: i64,
}

impl Entry {
    pub const SIZE: u64 = size_of::<Self>() as u64;
    pub const ALIGNMENT: u64 = 8;
    pub const CODE: u64 = offset_of!(Self, code) as u64;
    pub const STATEMENT: u64 = offset_of!(Self, statement) as u64;
    pub const NUMBER: u64 = offset_of!(Self, number) as u64;
}

numbered! {
    /// Each comment gives the entry's code, then its number or data. `how` is 1 for ERROR, plus 2
    /// for QUIET. The events after `End` end the program.
    pub enum Event {
        /// The kind of I/O statement, if it is one; the place.
        Begin,
        /// Specifier; its value.
        Integer,
        /// Specifier; the string.
        Text,
        Start,
        /// Type code; the item.
        Item,
        /// Which of the three numbers of `CheckFailed`; its value.
        Detail,
        End,
        /// how.
        Stop,
        /// how; the stop code.
        StopInteger,
        /// how; the string.
        StopText,
        /// No code; the message.
        Error,
        /// No code; the number of bytes asked for.
        HeapExhausted,
        /// No code; the message.
        CheckFailed,
    }
}

impl Event {
    pub fn has_data(self) -> bool {
        use Event::*;
        matches!(self, Begin | Text | Item | StopText | Error | CheckFailed)
    }
}
