//! Transfers under an explicit format.

mod control;
mod input;
mod output;
mod parse;

pub use input::Reader;
pub use output::Writer;

use super::connection::{LeadingZero, Sign};
use super::error::{Error, Result};
use super::real_output::{RealEdit, Style};
use crate::number::Rounding;
use crate::variable::Type;
use ferrotran_abi::Category;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

/// A data edit descriptor. A width of 0 is as wide as needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Edit {
    Integer {
        width: usize,
        minimum: usize,
    },
    /// B, O or Z.
    Bits {
        digit_bits: usize,
        width: usize,
        minimum: usize,
    },
    Real(RealEdit),
    /// G with no d: G0, or Gw for items that are not real.
    General {
        width: usize,
    },
    Logical {
        width: usize,
    },
    Character {
        width: Option<usize>,
    },
    /// AT: a string without its trailing blanks.
    Trimmed,
    /// DT, by its position in `Format::defined`.
    Defined(usize),
    /// I with no w, which DEC's extension takes from the item's kind.
    DefaultInteger,
    /// Likewise F, E, D, G and their kin.
    DefaultReal(Style),
}

/// One step of a format. Groups are flattened.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Op {
    /// `at` is the descriptor's place in the text.
    Data {
        repeat: usize,
        edit: Edit,
        at: usize,
    },
    Open {
        repeat: usize,
    },
    /// `body` is the index of the group's first op.
    Close {
        body: usize,
    },
    /// A range of `Format::literals`.
    Literal(Range<usize>),
    /// T, counted from 0.
    Tab(usize),
    TabLeft(usize),
    TabRight(usize),
    Slash {
        repeat: usize,
    },
    Colon,
    /// `$`: leave the record open.
    NoAdvance,
    Scale(i32),
    Sign(Sign),
    LeadingZero(LeadingZero),
    BlankZero(bool),
    DecimalComma(bool),
    Rounding(Rounding),
}

/// The repeat count `*`.
const UNLIMITED: usize = usize::MAX;

#[derive(Debug, Default)]
pub struct Format {
    text: Vec<u8>,
    ops: Vec<Op>,
    literals: Vec<u8>,
    /// The IOTYPE and the values of each DT.
    defined: Vec<(Vec<u8>, Vec<i32>)>,
    /// Where control goes back to at the end: the last outermost group, or the start.
    reversion: usize,
    /// Where the first width is left out.
    missing_width: Option<usize>,
}

const CACHE_SLOTS: usize = 64;

thread_local! {
    static CACHE: RefCell<[Option<Rc<Format>>; CACHE_SLOTS]> =
        const { RefCell::new([const { None }; CACHE_SLOTS]) };
}

/// What is wrong with a format, for the compiler to warn of.
pub fn fault_in(text: &[u8], has_default_widths: bool) -> Option<String> {
    let outcome = parse::parse(text).and_then(|format| format.check_widths(has_default_widths));
    outcome.err().map(|error| error.message().into())
}

impl Format {
    /// Parses `text`, unless this thread did so recently. Its address picks the slot of the cache.
    pub fn cached(text: &[u8]) -> Result<Rc<Format>> {
        let slot = (text.as_ptr().addr().wrapping_mul(0x9E37_79B9) >> 16) % CACHE_SLOTS;
        // The cache is gone if the statement runs in an exit handler.
        if let Ok(Some(format)) = CACHE.try_with(|cache| cache.borrow()[slot].clone())
            && format.text == text
        {
            return Ok(format);
        }
        let format = Rc::new(parse::parse(text)?);
        let _ = CACHE.try_with(|cache| cache.borrow_mut()[slot] = Some(Rc::clone(&format)));
        Ok(format)
    }

    pub fn check_widths(&self, has_defaults: bool) -> Result {
        match self.missing_width {
            Some(at) if !has_defaults => Err(self.error_at(at, parse::MISSING_WIDTH)),
            _ => Ok(()),
        }
    }

    /// An error that shows the format, with a caret under byte `at`.
    fn error_at(&self, at: usize, message: &str) -> Error {
        let start = at.saturating_sub(60);
        let shown = &self.text[start..self.text.len().min(start + 80)];
        let shown = String::from_utf8_lossy(shown.trim_ascii_end());
        Error::format(format!("{message}\n{shown}\n{:>1$}", "^", at - start + 1))
    }
}

impl Edit {
    fn width(self) -> Option<usize> {
        match self {
            Edit::Integer { width, .. }
            | Edit::Bits { width, .. }
            | Edit::Real(RealEdit { width, .. })
            | Edit::General { width }
            | Edit::Logical { width } => Some(width),
            Edit::Character { width } => width,
            Edit::Trimmed | Edit::Defined(_) | Edit::DefaultInteger | Edit::DefaultReal(_) => None,
        }
    }

    /// The descriptor with the width and digits that gfortran gives an item of this type.
    fn with_default_width(self, ty: Type) -> Edit {
        match (self, ty.category) {
            (Edit::DefaultInteger, _) | (Edit::DefaultReal(Style::G), Category::Integer) => {
                let width = match ty.kind {
                    1 | 2 => 7,
                    4 => 12,
                    8 => 23,
                    _ => 44,
                };
                Edit::Integer { width, minimum: 1 }
            }
            (Edit::DefaultReal(Style::G), Category::Logical) => Edit::Logical { width: 2 },
            (Edit::DefaultReal(Style::G), Category::Character) => Edit::Character { width: None },
            (Edit::DefaultReal(style), _) => {
                let (width, digits) = match ty.kind {
                    2 | 4 => (15, 7),
                    8 => (25, 16),
                    _ => (42, 33),
                };
                Edit::Real(RealEdit { style, width, digits, exponent_digits: None })
            }
            _ => self,
        }
    }

    /// What G stands for with an item of this type (F2018 13.7.5). Others stand for themselves.
    fn resolve(self, ty: Type) -> Edit {
        let (Edit::General { width } | Edit::Real(RealEdit { style: Style::G, width, .. })) = self
        else {
            return self.with_default_width(ty);
        };
        match ty.category {
            Category::Integer => Edit::Integer { width, minimum: 1 },
            Category::Logical => Edit::Logical { width },
            Category::Character => Edit::Character { width: (width > 0).then_some(width) },
            _ if self == (Edit::General { width: 0 }) => Edit::Real(RealEdit::minimal(ty.kind)),
            _ => self,
        }
    }
}

/// Bytes per character under A editing, which also takes Hollerith data in items of other types.
fn character_kind(ty: Type) -> u8 {
    if ty.category == Category::Character { ty.kind } else { 1 }
}

/// Bytes that B, O and Z editing see: not the padding of a real(10).
fn significant_bytes(ty: Type, size: usize) -> usize {
    if ty.category == Category::Real { ty.kind.into() } else { size }
}
