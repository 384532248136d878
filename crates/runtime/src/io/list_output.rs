//! List-directed output, and the values of namelist output, in gfortran's columns.

use super::connection::{Delimiter, Modes};
use super::error::Result;
use super::field_output::{self, justify};
use super::real_output::{FieldBuffer, RealEdit};
use super::record::{RecordFile, Text};
use crate::number::Float;
use crate::variable::{Type, load_integer};
use ferrotran_abi::Category;

/// The text of a value that is not a string, right-justified in its type's width.
pub fn value<'a>(
    field: &'a mut FieldBuffer,
    ty: Type,
    item: &[u8],
    modes: &Modes,
) -> Result<&'a [u8]> {
    match ty.category {
        Category::Integer => {
            let width = match ty.kind {
                1 => 4,
                2 => 6,
                4 => 11,
                8 => 20,
                _ => 40,
            };
            field_output::integer(&mut field.text, load_integer(item), width, 1, modes);
        }
        Category::Real => {
            field.real(Float::load(item, ty.kind), RealEdit::list_directed(ty.kind), modes)?;
        }
        Category::Complex => {
            let (edit, modes) = (RealEdit::minimal(ty.kind), Modes { scale: 1, ..*modes });
            let mut pair = Vec::new();
            for (before, part) in
                [b'(', modes.separator()].into_iter().zip(item.chunks(item.len() / 2))
            {
                field.real(Float::load(part, ty.kind), edit, &modes)?;
                pair.push(before);
                pair.extend_from_slice(&field.text);
            }
            pair.push(b')');
            justify(&mut pair, 2 * RealEdit::list_directed(ty.kind).width + 3);
            field.text = pair;
        }
        _ => field_output::logical(&mut field.text, load_integer(item) != 0, 1),
    }
    Ok(&field.text)
}

/// A string between marks, with those inside it doubled.
pub fn delimited(string: &[u8], kind: u8, mark: u8) -> Text {
    let mut text = Text::default();
    text.bytes.push(mark);
    for character in string.chunks(kind.into()) {
        text.push_string(character, kind);
        if text.code(text.len() - 1) == mark.into() {
            text.bytes.push(mark);
        }
    }
    text.bytes.push(mark);
    text
}

/// Writes the blank before a value of `length` characters, in a new record if it needs one.
pub fn separate(file: &mut dyn RecordFile, length: usize) -> Result {
    if length >= file.record().room() && file.record().column > 0 && file.wraps_lists() {
        file.write_record()?;
    }
    file.record().put(b" ")
}

/// Writes a string, in as many records as it takes. Those after the first start with `indent`.
pub fn put_wrapped(file: &mut dyn RecordFile, mut text: Text, indent: &[u8]) -> Result {
    while text.len() > file.record().room() && file.record().capacity > 1 && file.wraps_lists() {
        let (mut head, room) = (Text::default(), file.record().room());
        head.push_range(&text, 0..room);
        text.remove_first(room);
        file.record().put_text(&head)?;
        file.write_record()?;
        file.record().put(indent)?;
    }
    file.record().put_text(&text)
}

pub struct Writer {
    modes: Modes,
    field: FieldBuffer,
    /// Strings without delimiters are not separated from each other.
    after_bare_string: bool,
}

impl Writer {
    pub fn new(modes: Modes) -> Writer {
        Writer { modes, field: FieldBuffer::default(), after_bare_string: false }
    }

    /// Separates the value that a child statement writes, and gives the modes.
    pub fn before_child(&mut self, file: &mut dyn RecordFile) -> Result<Modes> {
        self.after_bare_string = false;
        separate(file, 0).map(|()| self.modes)
    }

    pub fn write(&mut self, file: &mut dyn RecordFile, ty: Type, item: &[u8]) -> Result {
        if ty.category != Category::Character {
            self.after_bare_string = false;
            let text = value(&mut self.field, ty, item, &self.modes)?;
            separate(file, text.len())?;
            return file.record().put(text);
        }
        if let Delimiter::Mark(mark) = self.modes.delimiter {
            let text = delimited(item, ty.kind, mark);
            separate(file, text.len())?;
            return put_wrapped(file, text, b"");
        }
        let length = item.len() / usize::from(ty.kind);
        if !std::mem::replace(&mut self.after_bare_string, true) {
            separate(file, length)?;
        }
        if length <= file.record().room() {
            return file.record().put_string(item, ty.kind);
        }
        let mut text = Text::default();
        text.push_string(item, ty.kind);
        put_wrapped(file, text, b" ")
    }
}
