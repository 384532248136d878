//! The table of units. A statement borrows its unit from the table, and other threads wait for it.

use super::connection::{Action, Connection};
use super::error::{Error, Result};
use super::sharing;
use super::stream::{Identity, Stream};
use super::unit::Unit;
use crate::{interruption, sys};
use ferrotran_abi::io::{ERROR_UNIT, INPUT_UNIT, OUTPUT_UNIT, iostat};
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// NEWUNIT= counts down from here.
const FIRST_NEW_UNIT: i32 = -10;
/// How long the end of the program waits for another thread to finish an output statement.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);

/// The stream of a unit that a READ or WRITE has borrowed.
struct LentStream(*mut Stream);

// SAFETY: only `flush_and_then` follows the pointer, as the process dies.
unsafe impl Send for LentStream {}

#[derive(Default)]
struct Slot {
    /// `None` while a statement has the unit.
    unit: Option<Box<Unit>>,
    /// The thread whose statement has the unit.
    borrower: Option<usize>,
    identity: Option<Identity>,
    writable: bool,
    /// Output may wait in its buffer between statements.
    holds_output: bool,
    lent_stream: Option<LentStream>,
}

impl Slot {
    fn holding(unit: Box<Unit>) -> Slot {
        let (identity, writable) = (unit.stream.identity, unit.connection.action != Action::Read);
        let holds_output = writable && unit.stream.regular;
        Slot { unit: Some(unit), identity, writable, holds_output, ..Slot::default() }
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
            let mut stream = Stream::standard(file);
            stream.has_other_reader = number == INPUT_UNIT && sys::libgfortran::loaded().is_some();
            let unit = Unit::new(Connection::text(name.as_bytes(), action), stream);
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
        if let Some(unit) = &self.unit {
            sharing::hand_input_back(&unit.stream);
        }
        let mut table = table();
        match self.unit.take() {
            Some(unit) => table.slots.insert(self.number, Slot::holding(unit)),
            None => table.slots.remove(&self.number),
        };
        if table.waiting > 0 {
            RETURNED.notify_all();
        }
        drop(table);
        if interruption::is_pending() {
            obey_pending_signal();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// READ or WRITE, which leave the unit connected.
    Transfer,
    Other,
}

/// Borrows a unit, waiting at most `patience` for another thread. `None` if it stays in use.
fn borrow_within(number: i32, purpose: Purpose, patience: Duration) -> Option<Loan> {
    let mut table = table();
    let thread = sys::thread_id();
    loop {
        let slot = table.slots.entry(number).or_default();
        match slot.borrower {
            None => {
                slot.borrower = Some(thread);
                let mut unit = slot.unit.take();
                if purpose == Purpose::Transfer {
                    slot.lent_stream = unit.as_mut().map(|unit| LentStream(&raw mut unit.stream));
                }
                return Some(Loan { number, unit });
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

fn borrow_for(number: i32, purpose: Purpose) -> Result<Loan> {
    let mut loan = borrow_within(number, purpose, Duration::MAX)
        .ok_or_else(|| Error::new(iostat::RECURSIVE_IO, "Recursive I/O not allowed"))?;
    if let Some(unit) = &mut loan.unit {
        sharing::take_input(&mut unit.stream)?;
        sharing::check_unshared(number, &unit.stream)?;
    }
    Ok(loan)
}

pub fn borrow(number: i32) -> Result<Loan> {
    borrow_for(number, Purpose::Other)
}

/// The borrower must not disconnect the unit.
pub fn borrow_for_transfer(number: i32) -> Result<Loan> {
    borrow_for(number, Purpose::Transfer)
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
fn for_each_output(patience: Duration, action: fn(i32, &mut Unit) -> Result) -> Result {
    let numbers: Vec<i32> =
        table().slots.iter().filter(|(_, slot)| slot.writable).map(|(&unit, _)| unit).collect();
    let mut outcome = Ok(());
    for number in numbers {
        if let Some(mut loan) = borrow_within(number, Purpose::Other, patience)
            && let Some(unit) = &mut loan.unit
            && let Err(error) = action(number, unit)
        {
            let name = unit.connection.display_name();
            outcome =
                outcome.and(Err(error.context(&format!("Cannot write '{name}' (unit {number})"))));
        }
    }
    outcome
}

pub fn flush_all() -> Result {
    sharing::flush_foreign_output();
    for_each_output(Duration::MAX, |_, unit| Ok(unit.stream.flush()?))
}

/// Completes and flushes all files, as the program ends.
pub fn finish_all() -> Result {
    for_each_output(PATIENCE_AT_EXIT, |number, unit| {
        unit.finish()?;
        sharing::check_unshared(number, &unit.stream)
    })
}

/// What to do about units that are in use when a signal arrives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    CanWait,
    Now,
}

/// Flushes the files without waiting or allocating, as a signal handler must. If none was left
/// out, `last_act` follows before any other statement can start.
pub fn flush_and_then(urgency: Urgency, last_act: impl FnOnce()) {
    let mut table = TABLE.try_lock();
    let mut is_complete = table.is_ok();
    let slots = table.iter_mut().flat_map(|table| table.slots.values_mut());
    for slot in slots.filter(|slot| slot.holds_output) {
        // The program is dying of another cause, which is the one to report.
        match (&mut slot.unit, &slot.lent_stream) {
            (Some(unit), _) => _ = unit.stream.flush(),
            (None, Some(stream)) if urgency == Urgency::Now => {
                // SAFETY: a transfer keeps its unit in place until it gives it back, which takes
                // the table. The statement has crashed or stalled, so it is not writing.
                _ = unsafe { &mut *stream.0 }.flush();
            }
            _ => is_complete = false,
        }
    }
    if is_complete || urgency == Urgency::Now {
        last_act();
    }
}

/// Ends the program for a signal that had to wait for a statement.
#[cold]
fn obey_pending_signal() {
    interruption::end_if_possible(Urgency::CanWait);
    let thread = sys::thread_id();
    if table().slots.values().any(|slot| slot.borrower == Some(thread)) {
        return;
    }
    // Starting another statement could keep the units busy for ever.
    loop {
        std::thread::sleep(Duration::from_millis(1));
        interruption::end_if_possible(Urgency::CanWait);
    }
}
