//! The table of units. A statement borrows its unit from the table, and other threads wait for it.

use super::connection::{Action, Connection};
use super::error::{Error, Result};
use super::stream::{Identity, Stream};
use super::unit::Unit;
use crate::sys;
use ferrotran_abi::io::{ERROR_UNIT, INPUT_UNIT, OUTPUT_UNIT, iostat};
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// NEWUNIT= counts down from here.
const FIRST_NEW_UNIT: i32 = -10;
/// How long the end of the program waits for another thread to finish an output statement.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Slot {
    /// `None` while a statement has the unit.
    unit: Option<Box<Unit>>,
    /// The thread whose statement has the unit.
    borrower: Option<usize>,
    identity: Option<Identity>,
    writable: bool,
}

impl Slot {
    fn holding(unit: Box<Unit>) -> Slot {
        let (identity, writable) = (unit.stream.identity, unit.connection.action != Action::Read);
        Slot { unit: Some(unit), borrower: None, identity, writable }
    }
}

struct Table {
    slots: BTreeMap<i32, Slot>,
    started: bool,
    waiting: usize,
}

type Guard = MutexGuard<'static, Table>;

static TABLE: Mutex<Table> =
    Mutex::new(Table { slots: BTreeMap::new(), started: false, waiting: 0 });
static RETURNED: Condvar = Condvar::new();

/// The table, set up on first use, since the main program may not be Fortran.
fn table() -> Guard {
    let mut table = TABLE.lock().unwrap_or_else(PoisonError::into_inner);
    if !table.started {
        table.started = true;
        let standard = [
            (INPUT_UNIT, "stdin", Action::Read),
            (OUTPUT_UNIT, "stdout", Action::Write),
            (ERROR_UNIT, "stderr", Action::Write),
        ];
        for ((number, name, action), file) in standard.into_iter().zip(sys::standard_files()) {
            let unit = Unit::new(Connection::text(name.as_bytes(), action), Stream::standard(file));
            table.slots.insert(number, Slot::holding(Box::new(unit)));
        }
        crate::termination::close_units_at_exit();
    }
    table
}

/// The exclusive use of a unit number, connected or not, until this is dropped.
pub struct Loan {
    pub number: i32,
    pub unit: Option<Box<Unit>>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut table = table();
        match self.unit.take() {
            Some(unit) => table.slots.insert(self.number, Slot::holding(unit)),
            None => table.slots.remove(&self.number),
        };
        if table.waiting > 0 {
            RETURNED.notify_all();
        }
    }
}

/// Borrows a unit, waiting at most `patience` for another thread. `None` if it stays in use.
fn borrow_from(mut table: Guard, number: i32, patience: Duration) -> Option<Loan> {
    let thread = sys::thread_id();
    loop {
        let slot = table.slots.entry(number).or_default();
        match slot.borrower {
            None => {
                slot.borrower = Some(thread);
                return Some(Loan { number, unit: slot.unit.take() });
            }
            Some(borrower) if borrower == thread => return None,
            Some(_) => {}
        }
        table.waiting += 1;
        let (woken, wait) =
            RETURNED.wait_timeout(table, patience).unwrap_or_else(PoisonError::into_inner);
        table = woken;
        table.waiting -= 1;
        if wait.timed_out() {
            return None;
        }
    }
}

pub fn borrow(number: i32) -> Result<Loan> {
    borrow_from(table(), number, Duration::MAX)
        .ok_or_else(|| Error::new(iostat::RECURSIVE_IO, "Recursive I/O not allowed"))
}

/// Borrows an unused negative unit number.
pub fn borrow_new() -> Loan {
    let mut table = table();
    let mut number = FIRST_NEW_UNIT;
    while table.slots.contains_key(&number) {
        number -= 1;
    }
    table.slots.insert(number, Slot { borrower: Some(sys::thread_id()), ..Slot::default() });
    Loan { number, unit: None }
}

/// The unit to which a file is connected.
pub fn find_file(identity: Identity) -> Option<i32> {
    table().slots.iter().find(|(_, slot)| slot.identity == Some(identity)).map(|(&unit, _)| unit)
}

/// Applies `action` to each unit that may hold output, and returns the first failure.
fn for_each_output(patience: Duration, action: fn(&mut Unit) -> Result) -> Result {
    let numbers: Vec<i32> =
        table().slots.iter().filter(|(_, slot)| slot.writable).map(|(&unit, _)| unit).collect();
    let mut outcome = Ok(());
    for number in numbers {
        if let Some(mut loan) = borrow_from(table(), number, patience)
            && let Some(unit) = &mut loan.unit
            && let Err(error) = action(unit)
        {
            let name = unit.connection.display_name();
            outcome =
                outcome.and(Err(error.context(&format!("Cannot write '{name}' (unit {number})"))));
        }
    }
    outcome
}

pub fn flush_all() -> Result {
    for_each_output(Duration::MAX, |unit| Ok(unit.stream.flush()?))
}

/// Completes and flushes all files, as the program ends.
pub fn finish_all() -> Result {
    for_each_output(PATIENCE_AT_EXIT, Unit::finish)
}

/// Flushes what can be reached without waiting or allocating, for a signal handler.
pub fn flush_after_crash() {
    if let Ok(mut table) = TABLE.try_lock() {
        for unit in table.slots.values_mut().filter_map(|slot| slot.unit.as_mut()) {
            // The program is dying of another cause, which is the one to report.
            let _ = unit.stream.flush();
        }
    }
}
