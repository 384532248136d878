//! Derived-type I/O (F2018 12.6.4.8). A parent statement leaves its file here while the user's
//! procedure runs, and each child statement on that unit takes it in turn.

use super::connection::Modes;
use super::error::{Error, Result};
use super::file::File;
use super::transfer::Transfer;
use super::unit::Unit;
use std::cell::RefCell;

pub struct Lent {
    pub unit: i32,
    pub file: File,
    pub modes: Modes,
    /// Child statements go on with the parent's unformatted record.
    pub unformatted: Option<Transfer>,
    /// By the data edit descriptors of child statements.
    pub characters_read: usize,
}

/// What the procedure is told of its item.
#[derive(Default)]
pub struct Request {
    pub unit: i32,
    /// Missing for an unformatted transfer.
    pub iotype: Option<Vec<u8>>,
    pub values: Vec<i32>,
}

thread_local! {
    static LENT: RefCell<Vec<Lent>> = const { RefCell::new(Vec::new()) };
}

// The list is gone if a statement runs in an exit handler.
pub fn leave(lent: Lent) {
    let _ = LENT.try_with(|all| all.borrow_mut().push(lent));
}

pub fn take(unit: i32) -> Option<Lent> {
    let newest = |all: &RefCell<Vec<Lent>>| {
        let position = all.borrow().iter().rposition(|lent| lent.unit == unit)?;
        Some(all.borrow_mut().remove(position))
    };
    LENT.try_with(newest).ok().flatten()
}

/// Gives `action` what a parent statement has left, if that is an external unit of this number.
pub fn with_lent_unit<T>(number: i32, action: impl FnOnce(&mut Unit, Modes) -> T) -> Option<T> {
    let mut lent = take(number)?;
    let result = lent.file.unit().map(|unit| action(unit, lent.modes));
    leave(lent);
    result
}

/// Gives the units back, as the program ends.
pub fn abandon_all() {
    let _ = LENT.try_with(RefCell::take);
}

/// Transfers one element, and gives its IOSTAT and IOMSG arguments.
pub type Procedure = Box<dyn Fn(&mut [u8], Request) -> (i32, [u8; 256])>;

pub fn outcome(iostat: i32, message: &[u8]) -> Result {
    match iostat {
        0 => Ok(()),
        _ => Err(Error::new(iostat, String::from_utf8_lossy(message.trim_ascii_end()))),
    }
}

/// Has a procedure transfer an element of a namelist object.
pub fn transfer_in_namelist(
    file: &mut File,
    modes: Modes,
    procedure: &Procedure,
    item: &mut [u8],
) -> Result {
    let (unit, record) = (file.number(), file.record()?);
    let left_limit = std::mem::replace(&mut record.left_limit, record.column);
    let lent_file = std::mem::replace(file, File::None);
    leave(Lent { unit, file: lent_file, modes, unformatted: None, characters_read: 0 });
    let (iostat, message) =
        procedure(item, Request { unit, iotype: Some(b"NAMELIST".into()), values: Vec::new() });
    if let Some(lent) = take(unit) {
        *file = lent.file;
    }
    let record = file.record()?;
    record.left_limit = record.left_limit.min(left_limit);
    outcome(iostat, &message)
}
