//! READ and WRITE: checks the statement against its connection and routes its items.

use super::child::{Lent, Request};
use super::connection::{Access, Action, Modes, YES_NO};
use super::error::{Error, Result};
use super::file::File;
use super::format::{self, Format};
use super::specifiers::Specifiers;
use super::unit::{Progress, Unit};
use super::{list_input, list_output, namelist, sharing, unformatted};
use crate::variable::Type;
use ferrotran_abi::io::{Specifier, Statement, iostat};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

static GOES_ON_AFTER_END: AtomicBool = AtomicBool::new(false);

/// Old programs read to the end of a file, and then append to it without a BACKSPACE.
pub fn allow_transfers_after_end(allowed: bool) {
    GOES_ON_AFTER_END.store(allowed, Ordering::Relaxed);
}

enum Items {
    FormattedIn(format::Reader),
    FormattedOut(format::Writer),
    ListIn(list_input::Reader),
    ListOut(list_output::Writer),
    NamelistIn(Modes),
    NamelistOut(Modes),
    UnformattedIn(unformatted::Reader),
    UnformattedOut(unformatted::Writer),
}

impl Items {
    /// `None` for an unformatted statement.
    fn formatted(
        given: &Specifiers,
        format: Option<Rc<Format>>,
        modes: Modes,
        advancing: bool,
    ) -> Option<Items> {
        let is_namelist = given.has(Specifier::Namelist);
        Some(match (format, given.statement == Statement::Read) {
            (Some(format), true) => {
                Items::FormattedIn(format::Reader::new(format, modes, advancing))
            }
            (Some(format), false) => Items::FormattedOut(format::Writer::new(format, modes)),
            (None, _) if !is_list_or_namelist(given) => return None,
            (None, true) if is_namelist => Items::NamelistIn(modes),
            (None, false) if is_namelist => Items::NamelistOut(modes),
            (None, true) => Items::ListIn(list_input::Reader::new(modes, false)),
            (None, false) => Items::ListOut(list_output::Writer::new(modes)),
        })
    }
}

pub struct Transfer {
    items: Items,
    advancing: bool,
}

/// Whether a statement with these specifiers and no explicit format is formatted.
pub fn is_list_or_namelist(given: &Specifiers) -> bool {
    given.has_any(&[Specifier::ListDirected, Specifier::Namelist])
}

impl Transfer {
    pub fn start(
        file: &mut File,
        given: &Specifiers,
        format: Option<Rc<Format>>,
    ) -> Result<Transfer> {
        let reading = given.statement == Statement::Read;
        let formatted = format.is_some() || is_list_or_namelist(given);
        let advancing = given.choice(Specifier::Advance, YES_NO)?.unwrap_or(true);
        if !advancing && (format.is_none() || file.unit().is_none()) {
            return Err(Error::conflict(
                "ADVANCE='NO' requires an explicit format and an external file",
            ));
        }
        let mut modes = Modes::default();
        let mut in_record = false;
        if let Some(unit) = file.unit() {
            check(unit, given, formatted, advancing)?;
            position(unit, given)?;
            (modes, in_record) = (unit.connection.modes, unit.progress == Progress::Reading);
        }
        let modes = modes.with(given)?;
        if reading && formatted && !in_record {
            file.records()?.read_record()?;
        }
        let items = match Items::formatted(given, format, modes, advancing) {
            Some(items) => items,
            None if reading => Items::UnformattedIn(unformatted::Reader::start(file.external()?)?),
            None => Items::UnformattedOut(unformatted::Writer::start(file.external()?)?),
        };
        Ok(Transfer { items, advancing })
    }

    /// Goes on from where the parent statement is.
    pub fn start_child(
        parent: &mut Lent,
        given: &Specifiers,
        format: Option<Rc<Format>>,
    ) -> Result<Transfer> {
        if given.has_any(&[Specifier::Rec, Specifier::Pos, Specifier::Id]) {
            return Err(Error::conflict("A child statement cannot have REC=, POS= or ID="));
        }
        let mismatch = || Error::conflict("A child statement must have the form of its parent");
        match Items::formatted(given, format, parent.modes.with(given)?, false) {
            None => parent.unformatted.take().ok_or_else(mismatch),
            Some(_) if parent.unformatted.is_some() => Err(mismatch()),
            Some(mut items) => {
                if let Items::ListIn(reader) = &mut items {
                    reader.expect_separator();
                }
                Ok(Transfer { items, advancing: false })
            }
        }
    }

    /// Moves to an item that a procedure transfers. `None` if the input list has been ended.
    pub fn before_child(&mut self, file: &mut File) -> Result<Option<(Request, Modes)>> {
        let list = || Request { iotype: Some(b"LISTDIRECTED".into()), ..Request::default() };
        Ok(match &mut self.items {
            Items::FormattedIn(reader) => Some(reader.control.next_defined(file.records()?)?),
            Items::FormattedOut(writer) => Some(writer.control.next_defined(file.records()?)?),
            Items::ListIn(reader) => reader.before_child(file.records()?)?.map(|it| (list(), it)),
            Items::ListOut(writer) => Some((list(), writer.before_child(file.records()?)?)),
            _ => Some(Default::default()),
        })
    }

    /// The record stays as it is, for the parent.
    pub fn finish_child(
        mut self,
        file: &mut File,
        given: &Specifiers,
        parent: &mut Lent,
        outcome: Result,
    ) -> Result {
        match &mut self.items {
            Items::FormattedIn(reader) => {
                given.define_integer(Specifier::Size, reader.size as i64);
                parent.characters_read += reader.size;
                outcome.and_then(|()| reader.finish(file.records()?))
            }
            Items::FormattedOut(writer) => {
                outcome.and_then(|()| writer.finish(file.records()?).map(drop))
            }
            Items::UnformattedIn(_) | Items::UnformattedOut(_) => {
                parent.unformatted = Some(self);
                outcome
            }
            _ => outcome,
        }
    }

    /// SIZE= counts what child statements have read too.
    pub fn count_child_input(&mut self, characters: usize) {
        if let Items::FormattedIn(reader) = &mut self.items {
            reader.size += characters;
        }
    }

    pub fn namelist(&mut self, file: &mut File, name: &[u8], group: &namelist::Group) -> Result {
        match self.items {
            Items::NamelistIn(modes) => namelist::read(file, name, group, modes),
            Items::NamelistOut(modes) => namelist::write(file, name, group, modes),
            _ => Ok(()),
        }
    }

    /// Whether adjacent items may be passed as one.
    pub fn is_unformatted(&self) -> bool {
        matches!(self.items, Items::UnformattedIn(_) | Items::UnformattedOut(_))
    }

    pub fn read(&mut self, file: &mut File, ty: Type, item: &mut [u8]) -> Result {
        match &mut self.items {
            Items::FormattedIn(reader) => reader.read(file.records()?, ty, item),
            Items::ListIn(reader) => reader.read(file.records()?, ty, item),
            Items::UnformattedIn(reader) => reader.read(file.external()?, ty, item),
            _ => Err(Error::conflict("This statement takes no input items")),
        }
    }

    pub fn write(&mut self, file: &mut File, ty: Type, item: &[u8]) -> Result {
        match &mut self.items {
            Items::FormattedOut(writer) => writer.write(file.records()?, ty, item),
            Items::ListOut(writer) => writer.write(file.records()?, ty, item),
            Items::UnformattedOut(writer) => writer.write(file.external()?, ty, item),
            _ => Err(Error::conflict("This statement takes no output items")),
        }
    }

    /// Ends the statement, which has come this far with `outcome`, and leaves the file usable.
    pub fn finish(mut self, file: &mut File, given: &Specifiers, outcome: Result) -> Result {
        let outcome = match &mut self.items {
            Items::FormattedIn(reader) => {
                let outcome = outcome.and_then(|()| reader.finish(file.records()?));
                given.define_integer(Specifier::Size, reader.size as i64);
                self.finish_input(file, outcome)
            }
            Items::FormattedOut(writer) => {
                let ends_record = outcome.and_then(|()| writer.finish(file.records()?));
                self.advancing &= ends_record != Ok(false);
                self.finish_output(file, ends_record.map(drop))
            }
            Items::ListIn(_) | Items::NamelistIn(_) => self.finish_input(file, outcome),
            Items::ListOut(_) | Items::NamelistOut(_) => self.finish_output(file, outcome),
            Items::UnformattedIn(reader) => outcome.and(reader.finish(file.external()?)),
            Items::UnformattedOut(writer) => outcome.and(writer.finish(file.external()?)),
        };
        // Transfers are complete when their statements end, so any identifier will do.
        given.define_integer(Specifier::Id, 1);
        match file.unit() {
            // Someone may be watching a terminal, a pipe or the error stream.
            Some(unit)
                if !unit.stream.regular
                    || unit.stream.descriptor() == libc::STDERR_FILENO
                    || sharing::is_shared_output(&unit.stream)
                    || crate::image::shares(&unit.stream) =>
            {
                outcome.and(unit.stream.flush().map_err(Error::from))
            }
            _ => outcome,
        }
    }

    fn finish_input(&self, file: &mut File, outcome: Result) -> Result {
        let at_end_of_record = outcome.as_ref().is_err_and(|error| error.iostat() == iostat::EOR);
        if let Some(unit) = file.unit()
            && (self.advancing || at_end_of_record)
        {
            unit.forget_record();
        }
        outcome
    }

    fn finish_output(&self, file: &mut File, outcome: Result) -> Result {
        match file.unit() {
            Some(unit) if outcome.is_err() && unit.record.text.len() == 0 => outcome,
            Some(unit) if !self.advancing && unit.connection.access != Access::Direct => {
                outcome.and(unit.write_partial_record())
            }
            _ => outcome.and(file.records()?.write_record()),
        }
    }
}

/// Whether the connection allows the statement.
fn check(unit: &Unit, given: &Specifiers, formatted: bool, advancing: bool) -> Result {
    let connection = &unit.connection;
    let direct = connection.access == Access::Direct;
    let (code, message) = match (given.statement, connection.action) {
        (Statement::Read, Action::Write) => {
            (iostat::BAD_ACTION, "Cannot read from file opened for WRITE")
        }
        (Statement::Write, Action::Read) => {
            (iostat::BAD_ACTION, "Cannot write to file opened for READ")
        }
        _ if direct && !given.has(Specifier::Rec) => {
            (iostat::MISSING_OPTION, "Direct access data transfer requires record number")
        }
        _ if given.has(Specifier::Pos) && connection.access != Access::Stream => {
            (iostat::BAD_OPTION, "POS=specifier not allowed, try OPEN with ACCESS='stream'")
        }
        _ => (
            iostat::OPTION_CONFLICT,
            if given.has(Specifier::Namelist) && !connection.formatted {
                "Namelist formatting for unit connected with FORM='UNFORMATTED'"
            } else if formatted && !connection.formatted {
                "Format present for UNFORMATTED data transfer"
            } else if !formatted && connection.formatted {
                "Missing format for FORMATTED data transfer"
            } else if given.has(Specifier::Rec) && connection.access == Access::Sequential {
                "Record number not allowed for sequential access data transfer"
            } else if given.has(Specifier::Rec) && !direct {
                "Record number not allowed for stream access data transfer"
            } else if direct && !advancing {
                "ADVANCE specification conflicts with direct access"
            } else if unit.after_endfile && !GOES_ON_AFTER_END.load(Ordering::Relaxed) {
                "Sequential READ or WRITE not allowed after EOF marker, possibly use REWIND or BACKSPACE"
            } else if given.choice(Specifier::Asynchronous, YES_NO)? == Some(true)
                && !connection.asynchronous
            {
                "ASYNCHRONOUS transfer without ASYNCHRONOUS in OPEN"
            } else {
                return Ok(());
            },
        ),
    };
    Err(Error::new(code, message))
}

/// Moves to where the transfer starts.
fn position(unit: &mut Unit, given: &Specifiers) -> Result {
    (unit.moved, unit.after_endfile) = (true, false);
    if let Some(number) = given.integer(Specifier::Rec) {
        let length = unit.connection.record_length.unwrap_or(1) as i64;
        if number < 1 {
            return Err(Error::bad_option("Record number must be positive"));
        }
        let end = number
            .checked_mul(length)
            .ok_or_else(|| Error::bad_option("Record number too large"))?;
        unit.raw_stream()?.seek((end - length) as u64)?;
        unit.next_record = number as u64;
    } else if let Some(position) = given.integer(Specifier::Pos) {
        if position < 1 {
            return Err(Error::bad_option("POS=specifier must be positive"));
        }
        unit.complete_record()?;
        unit.raw_stream()?.seek(position as u64 - 1)?;
    }
    match (given.statement, unit.progress) {
        (Statement::Write, Progress::Reading) => _ = unit.raw_stream()?,
        (Statement::Read, Progress::Writing) if unit.connection.access == Access::Sequential => {
            return Err(Error::bad_option("Cannot READ after a nonadvancing WRITE"));
        }
        (Statement::Read, Progress::Writing) => unit.complete_record()?,
        _ => {}
    }
    unit.record.left_limit = unit.record.column;
    if unit.stream.descriptor() == libc::STDOUT_FILENO {
        sharing::flush_foreign_output();
    }
    Ok(())
}
