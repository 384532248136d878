//! Input under an explicit format.

use super::control::Control;
use super::{Edit, Format, character_kind, significant_bytes};
use crate::io::connection::Modes;
use crate::io::error::{Error, Result};
use crate::io::field_input::{self, Invalid, RealParser};
use crate::io::real_output::RealEdit;
use crate::io::record::{Record, RecordFile};
use crate::variable::Type;
use ferrotran_abi::Category;
use ferrotran_abi::io::iostat;
use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

pub struct Reader {
    pub control: Control,
    advancing: bool,
    reals: RealParser,
    /// Whether non-advancing input has run out of record.
    at_end_of_record: bool,
    /// The characters that data descriptors have taken, for SIZE=.
    pub size: usize,
}

impl Reader {
    pub fn new(format: Rc<Format>, modes: Modes, advancing: bool) -> Reader {
        let control = Control::new(format, true, modes);
        Reader {
            control,
            advancing,
            reals: RealParser::default(),
            at_end_of_record: false,
            size: 0,
        }
    }

    pub fn read(&mut self, file: &mut dyn RecordFile, ty: Type, item: &mut [u8]) -> Result {
        if ty.category == Category::Complex {
            let (part, size) = (Type { category: Category::Real, ..ty }, item.len() / 2);
            return item.chunks_mut(size).try_for_each(|half| self.read(file, part, half));
        }
        let edit = self.control.next_edit(file)?.resolve(ty);
        if edit == Edit::Trimmed {
            return Err(self.control.error("AT can only be used for output"));
        }
        let widest = edit.width().unwrap_or(item.len());
        file.load_until(&|record| record.rest().len() >= widest);
        let record = file.record();
        let outcome = match edit {
            Edit::Character { width } => self.string(record, width, character_kind(ty), item),
            _ => self.value(record, edit, ty, item),
        };
        if self.at_end_of_record { Err(Error::end_of_record()) } else { outcome }
    }

    pub fn finish(&mut self, file: &mut dyn RecordFile) -> Result {
        self.control.finish(file)
    }

    /// Passes a field, and returns the part of it that the record has.
    fn take(&mut self, record: &mut Record, width: usize) -> Result<Range<usize>> {
        let start = record.column.min(record.text.len());
        let count = width.min(record.rest().len());
        if count < width {
            self.at_end_of_record = !self.advancing;
            if self.control.modes.no_pad {
                return Err(Error::end_of_record());
            }
        }
        record.column += width;
        self.size += count;
        Ok(start..start + count)
    }

    /// The text of a field that is not a string. As an extension, a separator ends it early.
    fn field<'a>(&mut self, record: &'a mut Record, width: usize) -> Result<&'a [u8]> {
        if width == 0 {
            return Err(self.control.error("Zero width in format descriptor"));
        }
        let separator = self.control.modes.separator();
        let early_end = record.rest().iter().take(width).position(|&byte| byte == separator);
        let range = self.take(record, early_end.unwrap_or(width))?;
        record.column += usize::from(early_end.is_some());
        Ok(&record.text.bytes[range])
    }

    /// The same with the blanks that pad a short record, where they count as zeros.
    fn padded_field<'a>(&mut self, record: &'a mut Record, width: usize) -> Result<Cow<'a, [u8]>> {
        let (modes, rest) = (self.control.modes, record.rest());
        let is_short = modes.blank_zero && rest.len() < width && !rest.contains(&modes.separator());
        let mut field = Cow::from(self.field(record, width)?);
        if is_short {
            field.to_mut().resize(width, b' ');
        }
        Ok(field)
    }

    fn string(
        &mut self,
        record: &mut Record,
        width: Option<usize>,
        kind: u8,
        item: &mut [u8],
    ) -> Result {
        let length = item.len() / usize::from(kind);
        let width = width.unwrap_or(length);
        let Range { start, end } = self.take(record, width)?;
        record.text.assign_to(end.min(start + width.saturating_sub(length))..end, item, kind);
        Ok(())
    }

    fn value(&mut self, record: &mut Record, edit: Edit, ty: Type, item: &mut [u8]) -> Result {
        let modes = self.control.modes;
        let (parsed, what) = match (edit, ty.category) {
            (Edit::Integer { width, .. }, Category::Integer) => (
                field_input::integer(&self.padded_field(record, width)?, 10, item, &modes),
                "integer",
            ),
            (Edit::Bits { digit_bits, width, .. }, _) => {
                let (field, size) =
                    (self.padded_field(record, width)?, significant_bytes(ty, item.len()));
                (
                    field_input::integer(&field, 1 << digit_bits, &mut item[..size], &modes),
                    "integer",
                )
            }
            (Edit::Real(RealEdit { width, digits, .. }), Category::Real) => {
                let field = self.field(record, width)?;
                (self.reals.parse(field, digits, item, ty.kind, &modes), "floating point")
            }
            (Edit::Logical { width }, Category::Logical | Category::Integer) => {
                (field_input::logical(self.field(record, width)?, item), "logical")
            }
            (Edit::General { .. }, _) => {
                return Err(self.control.error("Period required in format"));
            }
            _ => return Err(self.control.mismatch(edit, ty.category)),
        };
        parsed.map_err(|invalid| match invalid {
            Invalid::Syntax => Error::bad_value(format!("Bad value during {what} read")),
            Invalid::Overflow => {
                Error::new(iostat::READ_OVERFLOW, format!("Value overflowed during {what} read"))
            }
        })
    }
}
