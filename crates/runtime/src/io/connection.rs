//! The properties of a connection, and the keywords that name them.

use super::error::Result;
use super::specifiers::Specifiers;
use crate::number::Rounding;
use ferrotran_abi::io::Specifier;

/// The keywords of a specifier with their meanings. The first that matches a value names it.
pub type Keywords<T> = &'static [(&'static str, T)];

pub fn keyword_of<T: PartialEq>(keywords: Keywords<T>, value: T) -> &'static str {
    keywords.iter().find(|(_, each)| *each == value).map_or("UNKNOWN", |(keyword, _)| keyword)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Sequential,
    Direct,
    Stream,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    AsIs,
    Rewind,
    Append,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sign {
    #[default]
    ProcessorDefined,
    Plus,
    Suppress,
}

/// Whether a real below 1 has a zero before its point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LeadingZero {
    #[default]
    ProcessorDefined,
    Print,
    Suppress,
}

/// What encloses strings in list-directed and namelist output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delimiter {
    /// None in a list, and quotation marks in a namelist.
    #[default]
    Unspecified,
    None,
    Mark(u8),
}

pub const YES_NO: Keywords<bool> = &[("YES", true), ("NO", false)];
pub const ACCESS: Keywords<Access> = &[
    ("SEQUENTIAL", Access::Sequential),
    ("DIRECT", Access::Direct),
    ("STREAM", Access::Stream),
    ("APPEND", Access::Sequential),
];
pub const ACTION: Keywords<Action> =
    &[("READ", Action::Read), ("WRITE", Action::Write), ("READWRITE", Action::ReadWrite)];
pub const POSITION: Keywords<Position> =
    &[("ASIS", Position::AsIs), ("REWIND", Position::Rewind), ("APPEND", Position::Append)];
pub const FORMATTED: Keywords<bool> = &[("FORMATTED", true), ("UNFORMATTED", false)];
pub const UTF8: Keywords<bool> = &[("DEFAULT", false), ("UTF-8", true)];
/// Whether bytes are swapped.
pub const SWAP: Keywords<bool> = &[
    ("LITTLE_ENDIAN", cfg!(target_endian = "big")),
    ("BIG_ENDIAN", cfg!(target_endian = "little")),
    ("NATIVE", false),
    ("SWAP", true),
];
pub const BLANK_ZERO: Keywords<bool> = &[("NULL", false), ("ZERO", true)];
pub const DECIMAL_COMMA: Keywords<bool> = &[("POINT", false), ("COMMA", true)];
pub const NO_PAD: Keywords<bool> = &[("YES", false), ("NO", true)];
pub const DELIMITER: Keywords<Delimiter> = &[
    ("NONE", Delimiter::None),
    ("NONE", Delimiter::Unspecified),
    ("APOSTROPHE", Delimiter::Mark(b'\'')),
    ("QUOTE", Delimiter::Mark(b'"')),
];
pub const SIGN: Keywords<Sign> = &[
    ("PROCESSOR_DEFINED", Sign::ProcessorDefined),
    ("PLUS", Sign::Plus),
    ("SUPPRESS", Sign::Suppress),
];
pub const LEADING_ZERO: Keywords<LeadingZero> = &[
    ("PROCESSOR_DEFINED", LeadingZero::ProcessorDefined),
    ("PRINT", LeadingZero::Print),
    ("SUPPRESS", LeadingZero::Suppress),
];
pub const ROUNDING: Keywords<Rounding> = &[
    ("PROCESSOR_DEFINED", Rounding::ProcessorDefined),
    ("UP", Rounding::Up),
    ("DOWN", Rounding::Down),
    ("ZERO", Rounding::Zero),
    ("NEAREST", Rounding::Nearest),
    ("COMPATIBLE", Rounding::Compatible),
];

/// The changeable modes of formatted I/O (F2018 12.5.2).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modes {
    pub blank_zero: bool,
    pub decimal_comma: bool,
    pub delimiter: Delimiter,
    pub leading_zero: LeadingZero,
    pub no_pad: bool,
    pub rounding: Rounding,
    pub sign: Sign,
    pub scale: i32,
}

impl Modes {
    pub const SPECIFIERS: [Specifier; 7] = {
        use Specifier::*;
        [Blank, Decimal, Delim, LeadingZero, Pad, Round, Sign]
    };

    /// These modes, as a statement's specifiers change them.
    pub fn with(self, given: &Specifiers) -> Result<Modes> {
        if !given.has_any(&Self::SPECIFIERS) {
            return Ok(self);
        }
        Ok(Modes {
            blank_zero: given.choice(Specifier::Blank, BLANK_ZERO)?.unwrap_or(self.blank_zero),
            decimal_comma: given
                .choice(Specifier::Decimal, DECIMAL_COMMA)?
                .unwrap_or(self.decimal_comma),
            delimiter: given.choice(Specifier::Delim, DELIMITER)?.unwrap_or(self.delimiter),
            leading_zero: given
                .choice(Specifier::LeadingZero, LEADING_ZERO)?
                .unwrap_or(self.leading_zero),
            no_pad: given.choice(Specifier::Pad, NO_PAD)?.unwrap_or(self.no_pad),
            rounding: given.choice(Specifier::Round, ROUNDING)?.unwrap_or(self.rounding),
            sign: given.choice(Specifier::Sign, SIGN)?.unwrap_or(self.sign),
            scale: 0,
        })
    }

    pub fn decimal_symbol(&self) -> u8 {
        if self.decimal_comma { b',' } else { b'.' }
    }

    pub fn separator(&self) -> u8 {
        if self.decimal_comma { b';' } else { b',' }
    }
}

#[derive(Clone, Debug)]
pub struct Connection {
    /// `None` for a scratch file.
    pub name: Option<Vec<u8>>,
    pub access: Access,
    pub action: Action,
    pub formatted: bool,
    /// RECL=, which direct access always has.
    pub record_length: Option<u64>,
    pub position: Position,
    pub asynchronous: bool,
    pub utf8: bool,
    pub swap: bool,
    pub modes: Modes,
}

impl Connection {
    /// A sequential, formatted connection.
    pub fn text(name: &[u8], action: Action) -> Connection {
        Connection {
            name: Some(name.to_vec()),
            access: Access::Sequential,
            action,
            formatted: true,
            record_length: None,
            position: Position::AsIs,
            asynchronous: false,
            utf8: false,
            swap: false,
            modes: Modes::default(),
        }
    }

    /// The file's name, for messages.
    pub fn display_name(&self) -> String {
        String::from_utf8_lossy(self.name.as_deref().unwrap_or(b"(scratch)")).into_owned()
    }
}
