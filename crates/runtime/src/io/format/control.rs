//! Format control (F2018 13.4): the walk through a format, common to input and output.

use super::{Edit, Format, Op, UNLIMITED};
use crate::io::child::Request;
use crate::io::connection::Modes;
use crate::io::error::{Error, Result};
use crate::io::record::RecordFile;
use ferrotran_abi::Category;
use std::rc::Rc;

pub struct Control {
    format: Rc<Format>,
    reading: bool,
    pub modes: Modes,
    /// Whether the format has had a `$`.
    pub no_advance: bool,
    next_op: usize,
    /// How often the data descriptor at `next_op` has been used.
    uses: usize,
    /// The passes that are left of each open group.
    passes: Vec<usize>,
    /// Where the last data descriptor stands in the text, and how many items it and others took.
    at: usize,
    items: usize,
}

impl Control {
    pub fn new(format: Rc<Format>, reading: bool, modes: Modes) -> Control {
        let passes = Vec::new();
        Control {
            format,
            reading,
            modes,
            no_advance: false,
            next_op: 0,
            uses: 0,
            passes,
            at: 0,
            items: 0,
        }
    }

    /// Carries out the format up to the descriptor for the next item.
    pub(super) fn next_edit(&mut self, file: &mut dyn RecordFile) -> Result<Edit> {
        // Going round twice without meeting a data descriptor means that there is none.
        let mut rounds = 0;
        while rounds < 2 {
            match self.format.ops.get(self.next_op) {
                Some(&Op::Data { repeat, edit, at }) => {
                    self.uses += 1;
                    if self.uses == repeat {
                        (self.next_op, self.uses) = (self.next_op + 1, 0);
                    }
                    (self.at, self.items) = (at, self.items + 1);
                    return Ok(edit);
                }
                Some(_) => rounds += usize::from(self.step(file)?),
                None if self.format.ops[self.format.reversion..].iter().any(is_data) => {
                    if self.reading || !self.no_advance {
                        self.next_record(file)?;
                    }
                    self.next_op = self.format.reversion;
                }
                None => break,
            }
        }
        Err(Error::format("Insufficient data descriptors in format after reversion"))
    }

    /// The same for an item that a procedure transfers.
    pub fn next_defined(&mut self, file: &mut dyn RecordFile) -> Result<(Request, Modes)> {
        let Edit::Defined(position) = self.next_edit(file)? else {
            let item = self.items;
            return Err(self.error(&format!("Expected DT for item {item} in formatted transfer")));
        };
        let (iotype, values) = self.format.defined[position].clone();
        Ok((Request { iotype: Some(iotype), values, ..Request::default() }, self.modes))
    }

    /// Carries out the format as far as it goes without another item.
    pub fn finish(&mut self, file: &mut dyn RecordFile) -> Result {
        let mut rounds = 0;
        while rounds < 2
            && self.format.ops.get(self.next_op).is_some_and(|op| !is_data(op) && *op != Op::Colon)
        {
            rounds += usize::from(self.step(file)?);
        }
        Ok(())
    }

    fn next_record(&self, file: &mut dyn RecordFile) -> Result {
        if self.reading { file.read_record() } else { file.write_record() }
    }

    /// Carries out one op that takes no item. True if an unlimited group starts over.
    fn step(&mut self, file: &mut dyn RecordFile) -> Result<bool> {
        let record = file.record();
        self.next_op += 1;
        match self.format.ops[self.next_op - 1] {
            Op::Open { repeat } => self.passes.push(repeat),
            Op::Close { body } => match self.passes.last_mut() {
                Some(&mut UNLIMITED) => {
                    self.next_op = body;
                    return Ok(true);
                }
                Some(passes @ 2..) => {
                    *passes -= 1;
                    self.next_op = body;
                }
                _ => drop(self.passes.pop()),
            },
            Op::Literal(_) if self.reading => {
                return Err(Error::format("Constant string in input format"));
            }
            Op::Literal(ref range) => record.put(&self.format.literals[range.clone()])?,
            Op::Tab(column) => record.column = record.left_limit + column,
            Op::TabLeft(count) => {
                record.column = record.column.saturating_sub(count).max(record.left_limit);
            }
            Op::TabRight(count) => record.column += count,
            Op::Slash { repeat } => (0..repeat).try_for_each(|_| self.next_record(file))?,
            Op::NoAdvance => self.no_advance = true,
            Op::Scale(scale) => self.modes.scale = scale,
            Op::LeadingZero(mode) => self.modes.leading_zero = mode,
            Op::Sign(sign) => self.modes.sign = sign,
            Op::BlankZero(zero) => self.modes.blank_zero = zero,
            Op::DecimalComma(comma) => self.modes.decimal_comma = comma,
            Op::Rounding(rounding) => self.modes.rounding = rounding,
            Op::Colon | Op::Data { .. } => {}
        }
        Ok(false)
    }

    /// An error about the last data descriptor.
    pub fn error(&self, message: &str) -> Error {
        self.format.error_at(self.at, message)
    }

    /// The error for an item that the last data descriptor, `edit`, cannot take.
    pub(super) fn mismatch(&self, edit: Edit, found: Category) -> Error {
        let expected = match edit {
            Edit::Integer { .. } | Edit::Bits { .. } | Edit::DefaultInteger => Category::Integer,
            Edit::Real(_) | Edit::General { .. } | Edit::DefaultReal(_) => Category::Real,
            Edit::Logical { .. } => Category::Logical,
            Edit::Defined(_) => return self.error("DT needs an item that a procedure transfers"),
            Edit::Character { .. } | Edit::Trimmed => Category::Character,
        };
        let (expected, item, found) = (expected.name(), self.items, found.name());
        self.error(&format!(
            "Expected {expected} for item {item} in formatted transfer, got {found}"
        ))
    }
}

fn is_data(op: &Op) -> bool {
    matches!(op, Op::Data { .. })
}
