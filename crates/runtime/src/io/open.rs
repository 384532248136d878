//! OPEN and CLOSE.

use super::connection::{
    ACCESS, ACTION, Access, Action, Connection, FORMATTED, Keywords, Modes, POSITION, Position,
    SWAP, UTF8, YES_NO,
};
use super::error::{Error, Result};
use super::specifiers::Specifiers;
use super::stream::{Stream, identity};
use super::unit::Unit;
use super::units::Loan;
use crate::sys::{self, path};
use ferrotran_abi::io::{Convert, Specifier, iostat};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Old,
    New,
    Scratch,
    Replace,
    Unknown,
}

const STATUS: Keywords<Status> = &[
    ("OLD", Status::Old),
    ("NEW", Status::New),
    ("SCRATCH", Status::Scratch),
    ("REPLACE", Status::Replace),
    ("UNKNOWN", Status::Unknown),
];

static SWAP_BY_DEFAULT: AtomicBool = AtomicBool::new(false);

/// Sets the byte order of unformatted files that are opened without CONVERT=.
pub fn set_default_convert(convert: Convert) {
    let swap = match convert {
        Convert::Native => false,
        Convert::Swap => true,
        Convert::BigEndian => cfg!(target_endian = "little"),
        Convert::LittleEndian => cfg!(target_endian = "big"),
    };
    SWAP_BY_DEFAULT.store(swap, Ordering::Relaxed);
}

fn default_name(number: i32) -> Vec<u8> {
    format!("fort.{number}").into_bytes()
}

/// The loan's unit, connected to `fort.N` if the program never opened it. `formatted` is missing
/// for a statement that transfers no data.
pub fn connected(loan: &mut Loan, formatted: Option<bool>) -> Result<&mut Unit> {
    let mut unit = match loan.unit.take() {
        Some(unit) => unit,
        None if loan.number < 0 => {
            return Err(Error::bad_option(
                "Unit number is negative and unit was not already opened with OPEN(NEWUNIT=...)",
            ));
        }
        None => {
            let swap = SWAP_BY_DEFAULT.load(Ordering::Relaxed);
            let text = Connection::text(&default_name(loan.number), Action::ReadWrite);
            let mut unit = connect(Connection { swap, ..text }, Status::Unknown, None)?;
            super::sharing::check_unshared(loan.number, &unit.stream)?;
            unit.form_is_undecided = true;
            unit
        }
    };
    if let Some(formatted) = formatted
        && std::mem::take(&mut unit.form_is_undecided)
    {
        unit.connection.formatted = formatted;
    }
    Ok(loan.unit.insert(unit))
}

pub fn open(loan: &mut Loan, given: &Specifiers) -> Result {
    let status = given.choice(Specifier::Status, STATUS)?.unwrap_or(Status::Unknown);
    let file = given.string(Specifier::File);
    if status == Status::Scratch && file.is_some() {
        return Err(Error::conflict("FILE parameter must not be present with STATUS='SCRATCH'"));
    }
    if let Some(unit) = &mut loan.unit {
        let same_file =
            |name| fs::metadata(path(name)).ok().map(|m| identity(&m)) == unit.stream.identity;
        if file.is_none_or(same_file) {
            return reopen(unit, given, status);
        }
    } else if loan.number < 0 && !given.has(Specifier::Newunit) {
        return Err(Error::bad_option("Bad unit number in OPEN statement"));
    }
    let name = match file {
        _ if status == Status::Scratch => None,
        Some(name) => Some(name.to_vec()),
        None if given.has(Specifier::Newunit) => {
            return Err(Error::bad_option("NEWUNIT requires FILE or STATUS='SCRATCH'"));
        }
        None => Some(default_name(loan.number)),
    };
    let (connection, action) = (describe(given, name)?, given.choice(Specifier::Action, ACTION)?);
    if let Some(unit) = &mut loan.unit {
        unit.finish()?;
    }
    loan.unit = Some(connect(connection, status, action)?);
    given.define_integer(Specifier::Newunit, loan.number.into());
    Ok(())
}

fn position(given: &Specifiers) -> Result<Option<Position>> {
    let position = given.choice(Specifier::Position, POSITION)?;
    // ACCESS='APPEND' is the FORTRAN 77 extension for it.
    if !given.string(Specifier::Access).is_some_and(|text| text.eq_ignore_ascii_case(b"append")) {
        Ok(position)
    } else if position.is_none_or(|position| position == Position::Append) {
        Ok(Some(Position::Append))
    } else {
        Err(Error::bad_option("Conflicting ACCESS and POSITION flags in OPEN statement"))
    }
}

fn check_modes(given: &Specifiers, formatted: bool) -> Result {
    let mut of_text = Modes::SPECIFIERS.into_iter().chain([Specifier::Encoding]);
    match of_text.find(|&specifier| !formatted && given.has(specifier)) {
        None => Ok(()),
        Some(specifier) => Err(Error::conflict(format!(
            "{} parameter conflicts with UNFORMATTED form in OPEN statement",
            specifier.keyword().to_ascii_uppercase()
        ))),
    }
}

/// The connection that the specifiers ask for. Its action is settled when the file is opened.
fn describe(given: &Specifiers, name: Option<Vec<u8>>) -> Result<Connection> {
    let access = given.choice(Specifier::Access, ACCESS)?.unwrap_or(Access::Sequential);
    let formatted =
        given.choice(Specifier::Form, FORMATTED)?.unwrap_or(access == Access::Sequential);
    check_modes(given, formatted)?;
    let position = position(given)?;
    if access == Access::Direct && position.is_some_and(|position| position != Position::AsIs) {
        return Err(Error::conflict("Cannot use POSITION with direct access files"));
    }
    let record_length = match given.integer(Specifier::Recl) {
        Some(..=0) => {
            return Err(Error::conflict("RECL parameter is non-positive in OPEN statement"));
        }
        None if access == Access::Direct => {
            let message = "Missing RECL parameter in OPEN statement";
            return Err(Error::new(iostat::MISSING_OPTION, message));
        }
        length => length.filter(|_| access != Access::Stream).map(i64::unsigned_abs),
    };
    let swap = given.choice(Specifier::Convert, SWAP)?;
    Ok(Connection {
        name,
        access,
        action: Action::ReadWrite,
        formatted,
        record_length,
        position: position.unwrap_or(Position::AsIs),
        asynchronous: given.choice(Specifier::Asynchronous, YES_NO)?.unwrap_or(false),
        utf8: given.choice(Specifier::Encoding, UTF8)?.unwrap_or(false),
        swap: swap.unwrap_or(SWAP_BY_DEFAULT.load(Ordering::Relaxed)),
        modes: Modes::default().with(given)?,
    })
}

fn connect(
    mut connection: Connection,
    status: Status,
    action: Option<Action>,
) -> Result<Box<Unit>> {
    let opened = match &connection.name {
        Some(name) => open_named(name, status, action),
        None => sys::scratch_file().map(|file| (file, action.unwrap_or(Action::ReadWrite))),
    };
    let stream = opened.and_then(|(file, action)| {
        connection.action = action;
        Stream::new(file)
    });
    let mut stream = stream.map_err(|error| {
        Error::from(error).context(&format!("Cannot open file '{}'", connection.display_name()))
    })?;
    if connection.position == Position::Append {
        let end = stream.size()?;
        stream.seek(end)?;
    }
    Ok(Box::new(Unit::new(connection, stream)))
}

/// Opens a file for `action`, or else for as much as its permissions allow.
fn open_named(
    name: &[u8],
    status: Status,
    action: Option<Action>,
) -> std::io::Result<(File, Action)> {
    let attempt = |action: Action| {
        let creates = matches!(status, Status::New | Status::Replace);
        let mut options = File::options();
        options.read(action != Action::Write).write(action != Action::Read || creates);
        options.create(status != Status::Old && (action != Action::Read || creates));
        options.create_new(status == Status::New).truncate(status == Status::Replace);
        options.open(path(name)).map(|file| (file, action))
    };
    if let Some(action) = action {
        return attempt(action);
    }
    attempt(Action::ReadWrite).or_else(|error| match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            attempt(Action::Read).or_else(|_| attempt(Action::Write)).or(Err(error))
        }
        _ => Err(error),
    })
}

/// OPEN for the file that is connected already, which may change only modes and position.
fn reopen(unit: &mut Unit, given: &Specifiers, status: Status) -> Result {
    fn differs<T: PartialEq>(asked: Option<T>, present: T) -> bool {
        asked.is_some_and(|asked| asked != present)
    }
    let present = &unit.connection;
    let standard = unit.stream.descriptor() <= libc::STDERR_FILENO;
    let length = given.integer(Specifier::Recl).map(|length| u64::try_from(length).ok());
    let still_scratch = status == Status::Scratch && present.name.is_none();
    let changes = [
        ("STATUS", !matches!(status, Status::Old | Status::Unknown) && !still_scratch),
        ("ACCESS", differs(given.choice(Specifier::Access, ACCESS)?, present.access)),
        ("FORM", differs(given.choice(Specifier::Form, FORMATTED)?, present.formatted)),
        ("RECL", differs(length, present.record_length) && !standard),
        ("ACTION", differs(given.choice(Specifier::Action, ACTION)?, present.action)),
    ];
    if let Some((name, _)) = changes.iter().find(|(_, changed)| *changed) {
        return Err(Error::bad_option(format!("Cannot change {name} parameter in OPEN statement")));
    }
    check_modes(given, present.formatted)?;
    unit.connection.modes = present.modes.with(given)?;
    if let Some(utf8) = given.choice(Specifier::Encoding, UTF8)? {
        unit.connection.utf8 = utf8;
    }
    if let Some(Some(length @ 1..)) = length {
        unit.connection.record_length = Some(length);
        unit.record.capacity = length as usize;
    }
    match position(given)? {
        Some(Position::Rewind) => unit.rewind(),
        Some(Position::Append) => unit.wind_to_end(),
        _ => Ok(()),
    }
}

pub fn close(loan: &mut Loan, given: &Specifiers) -> Result {
    let delete = given.choice(Specifier::Status, &[("KEEP", false), ("DELETE", true)])?;
    if loan.number == -1 {
        return Err(Error::new(
            iostat::BAD_UNIT,
            "Unit number is negative with no associated file",
        ));
    }
    let Some(unit) = &mut loan.unit else { return Ok(()) };
    let finished = unit.finish();
    let name = unit.connection.display_name();
    let removed = match (&unit.connection.name, delete) {
        (None, Some(false)) => Err(Error::bad_option("Can't KEEP a scratch file on CLOSE")),
        (Some(file), Some(true)) if unit.stream.descriptor() > libc::STDERR_FILENO => {
            fs::remove_file(path(file)).map_err(|error| {
                Error::from(error).context(&format!("Cannot delete file '{name}'"))
            })
        }
        _ => Ok(()),
    };
    loan.unit = None;
    finished.map_err(|error| error.context(&format!("Cannot write '{name}'"))).and(removed)
}
