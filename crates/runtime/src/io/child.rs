//! Derived-type I/O (F2018 12.6.4.8). A parent statement leaves its file here while the user's
//! procedure runs, and each child statement on that unit takes it in turn.

use super::connection::Modes;
use super::transfer::{File, Transfer};
use std::cell::RefCell;

/// The unit that a procedure is given for an internal file.
pub const INTERNAL_UNIT: i32 = -1;

pub struct Lent {
    pub unit: i32,
    pub file: File,
    pub modes: Modes,
    /// Child statements go on with the parent's unformatted record.
    pub unformatted: Option<Transfer>,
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

/// Gives the units back, as the program ends.
pub fn abandon_all() {
    let _ = LENT.try_with(RefCell::take);
}
