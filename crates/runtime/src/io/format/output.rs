//! Output under an explicit format.

use super::control::Control;
use super::{Edit, Format, character_kind, significant_bytes};
use crate::io::connection::Modes;
use crate::io::error::Result;
use crate::io::field_output;
use crate::io::real_output::FieldBuffer;
use crate::io::record::RecordFile;
use crate::number::Float;
use crate::variable::{Type, load_integer};
use ferrotran_abi::Category;
use std::rc::Rc;

pub struct Writer {
    pub control: Control,
    field: FieldBuffer,
}

impl Writer {
    pub fn new(format: Rc<Format>, modes: Modes) -> Writer {
        Writer { control: Control::new(format, false, modes), field: FieldBuffer::default() }
    }

    pub fn write(&mut self, file: &mut dyn RecordFile, ty: Type, item: &[u8]) -> Result {
        if ty.category == Category::Complex {
            let part = Type { category: Category::Real, ..ty };
            return item.chunks(item.len() / 2).try_for_each(|half| self.write(file, part, half));
        }
        let edit = self.control.next_edit(file)?.resolve(ty);
        let (record, modes, text) = (file.record(), &self.control.modes, &mut self.field.text);
        match (edit, ty.category) {
            (Edit::Integer { width, minimum }, Category::Integer) => {
                field_output::integer(text, load_integer(item), width, minimum, modes);
            }
            (Edit::Bits { digit_bits, width, minimum }, _) => {
                let item = &item[..significant_bytes(ty, item.len())];
                field_output::bits(text, item, digit_bits, width, minimum);
            }
            (Edit::Real(edit), Category::Real) => {
                self.field.real(Float::load(item, ty.kind), edit.for_kind(ty.kind), modes)?;
            }
            (Edit::Logical { width }, Category::Logical | Category::Integer) => {
                field_output::logical(text, load_integer(item) != 0, width);
            }
            (Edit::Character { width }, _) => {
                let kind = character_kind(ty);
                let length = item.len() / usize::from(kind);
                let width = width.unwrap_or(length);
                record.put_blanks(width.saturating_sub(length))?;
                return record.put_string(&item[..width.min(length) * usize::from(kind)], kind);
            }
            (Edit::Trimmed, Category::Character) => {
                let is_blank = |character: &[u8]| load_integer(character) == b' '.into();
                let characters = item.chunks(ty.kind.into());
                let length =
                    characters.len() - characters.rev().take_while(|it| is_blank(it)).count();
                return record.put_string(&item[..length * usize::from(ty.kind)], ty.kind);
            }
            (Edit::General { .. }, _) => {
                return Err(self.control.error("Period required in format"));
            }
            _ => return Err(self.control.mismatch(edit, ty.category)),
        }
        record.put(&self.field.text)
    }

    /// Writes what follows the last item. Returns whether the format lets the record end.
    pub fn finish(&mut self, file: &mut dyn RecordFile) -> Result<bool> {
        self.control.finish(file)?;
        Ok(!self.control.no_advance)
    }
}
