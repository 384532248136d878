//! INQUIRE by unit and by file.

use super::child;
use super::connection::{
    ACCESS, ACTION, Access, Action, BLANK_ZERO, DECIMAL_COMMA, DELIMITER, FORMATTED, LEADING_ZERO,
    Modes, NO_PAD, POSITION, ROUNDING, SIGN, SWAP, UTF8, YES_NO, keyword_of,
};
use super::error::{Error, Result};
use super::record::DEFAULT_RECORD_LENGTH;
use super::specifiers::Specifiers;
use super::stream::identity;
use super::unit::Unit;
use super::units::{self, Loan};
use crate::sys::{self, path};
use crate::variable::Variable;
use ferrotran_abi::io::{Specifier, iostat};
use std::fs::{self, Metadata};

enum Answer<'a> {
    Number(i64),
    Text(&'a [u8]),
    /// The variable is left as it is.
    Undefined,
}

impl Answer<'_> {
    fn store(self, variable: &mut Variable) {
        match self {
            Answer::Number(value) => variable.set_integer(value),
            Answer::Text(text) => variable.set_string(text),
            Answer::Undefined => {}
        }
    }
}

fn word(keyword: &'static str) -> Answer<'static> {
    Answer::Text(keyword.as_bytes())
}

fn yes_no(condition: bool) -> Answer<'static> {
    word(keyword_of(YES_NO, condition))
}

fn logical(condition: bool) -> Answer<'static> {
    Answer::Number(condition.into())
}

pub fn inquire(given: &mut Specifiers) -> Result {
    let name = given.string(Specifier::File).map(<[u8]>::to_vec);
    let metadata = name.as_ref().and_then(|name| fs::metadata(path(name)).ok());
    let number = match &name {
        Some(_) => metadata.as_ref().and_then(|metadata| units::find_file(identity(metadata))),
        None => given.unit().unwrap_or(None),
    };
    // These are the numbers that derived-type I/O procedures see for internal files.
    if matches!(number, Some(-2..=-1)) {
        given.define_integer(Specifier::Exist, 0);
        let message = "Inquire statement identifies an internal file";
        return Err(Error::new(iostat::INQUIRE_INTERNAL_UNIT, message));
    }
    let exists = metadata.is_some() || number.is_some_and(|number| number >= 0);
    // A derived-type I/O procedure sees the modes of its parent statement.
    if let Some(number) = number
        && let Some(outcome) =
            child::with_lent_unit(number, |unit, modes| describe_unit(given, number, unit, modes))
    {
        return outcome;
    }
    let mut loan = number.map(units::borrow).transpose()?;
    if let Some(Loan { number, unit: Some(unit) }) = &mut loan {
        let modes = unit.connection.modes;
        return describe_unit(given, *number, unit, modes);
    }
    for (specifier, variable) in given.variables() {
        about_unconnected(specifier, exists, name.as_deref(), metadata.as_ref()).store(variable);
    }
    Ok(())
}

fn describe_unit(given: &mut Specifiers, number: i32, unit: &mut Unit, modes: Modes) -> Result {
    for (specifier, variable) in given.variables() {
        about_unit(specifier, number, unit, modes)?.store(variable);
    }
    Ok(())
}

fn about_unit(
    specifier: Specifier,
    number: i32,
    unit: &mut Unit,
    modes: Modes,
) -> Result<Answer<'_>> {
    use Specifier as S;
    let connection = &unit.connection;
    let access = connection.access;
    let if_formatted = |keyword| word(if connection.formatted { keyword } else { "UNDEFINED" });
    Ok(match specifier {
        S::Exist | S::Opened => logical(true),
        S::Pending => logical(false),
        S::Named => logical(connection.name.is_some()),
        S::Name => connection.name.as_deref().map_or(Answer::Undefined, Answer::Text),
        S::Number => Answer::Number(number.into()),
        S::Access => word(keyword_of(ACCESS, access)),
        S::Sequential => yes_no(access == Access::Sequential),
        S::Direct => yes_no(access == Access::Direct),
        S::Stream => yes_no(access == Access::Stream),
        S::Action => word(keyword_of(ACTION, connection.action)),
        S::Read => yes_no(connection.action != Action::Write),
        S::Write => yes_no(connection.action != Action::Read),
        S::Readwrite => yes_no(connection.action == Action::ReadWrite),
        S::Form => word(keyword_of(FORMATTED, connection.formatted)),
        S::Formatted => yes_no(connection.formatted),
        S::Unformatted => yes_no(!connection.formatted),
        S::Asynchronous => yes_no(connection.asynchronous),
        S::Convert => word(keyword_of(SWAP, connection.swap)),
        S::Blank => if_formatted(keyword_of(BLANK_ZERO, modes.blank_zero)),
        S::Decimal => if_formatted(keyword_of(DECIMAL_COMMA, modes.decimal_comma)),
        S::Delim => if_formatted(keyword_of(DELIMITER, modes.delimiter)),
        S::Encoding => if_formatted(keyword_of(UTF8, connection.utf8)),
        S::Pad => if_formatted(keyword_of(NO_PAD, modes.no_pad)),
        S::Round => word(keyword_of(ROUNDING, modes.rounding)),
        S::LeadingZero => word(keyword_of(LEADING_ZERO, modes.leading_zero)),
        S::Sign => word(keyword_of(SIGN, modes.sign)),
        S::Recl if access == Access::Stream => Answer::Number(-2),
        S::Recl => {
            Answer::Number(connection.record_length.unwrap_or(DEFAULT_RECORD_LENGTH as u64) as i64)
        }
        S::Nextrec if access == Access::Direct => Answer::Number(unit.next_record as i64),
        S::Nextrec => Answer::Number(0),
        S::Pos => Answer::Number(unit.position() as i64 + 1),
        S::Size if unit.stream.regular => Answer::Number(unit.stream.size()? as i64),
        S::Size => Answer::Number(-1),
        S::Position if access == Access::Direct => word("UNDEFINED"),
        S::Position if unit.moved => word(match unit.position() {
            0 => "REWIND",
            position if position == unit.stream.size()? => "APPEND",
            _ => "UNSPECIFIED",
        }),
        S::Position => word(keyword_of(POSITION, connection.position)),
        _ => Answer::Undefined,
    })
}

fn about_unconnected<'a>(
    specifier: Specifier,
    exists: bool,
    name: Option<&'a [u8]>,
    metadata: Option<&Metadata>,
) -> Answer<'a> {
    use Specifier as S;
    let permits =
        |mode| name.map_or(word("UNKNOWN"), |name| yes_no(sys::access(name, mode).is_ok()));
    match specifier {
        S::Exist => logical(exists),
        S::Opened | S::Pending => logical(false),
        S::Named => logical(name.is_some()),
        S::Name => name.map_or(Answer::Undefined, Answer::Text),
        S::Number | S::Recl => Answer::Number(-1),
        S::Nextrec => Answer::Number(0),
        S::Size => Answer::Number(metadata.map_or(-1, |metadata| metadata.len() as i64)),
        S::Read => permits(libc::R_OK),
        S::Write => permits(libc::W_OK),
        S::Readwrite => permits(libc::R_OK | libc::W_OK),
        S::Sequential | S::Direct | S::Stream | S::Formatted | S::Unformatted | S::Encoding => {
            word("UNKNOWN")
        }
        S::Pos | S::Iostat | S::Iomsg => Answer::Undefined,
        _ => word("UNDEFINED"),
    }
}
