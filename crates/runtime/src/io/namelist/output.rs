//! Namelist output: a line for each object or component, with equal neighbours counted.

use super::{Group, Part};
use crate::io::child;
use crate::io::connection::{Delimiter, Modes};
use crate::io::error::Result;
use crate::io::file::File;
use crate::io::list_output::{delimited, put_wrapped, value};
use crate::io::real_output::FieldBuffer;
use crate::io::record::Text;
use crate::variable::{Type, Variable};
use ferrotran_abi::Category;

/// Writes the group, and leaves its last record for the statement to end.
pub fn write(file: &mut File, name: &[u8], group: &Group, modes: Modes) -> Result {
    let mut writer = Writer { file, modes, field: FieldBuffer::default() };
    let opening: &[u8] = if writer.file.records()?.is_internal() { b" &" } else { b"&" };
    writer.file.record()?.put(opening)?;
    writer.file.record()?.put(&name.to_ascii_uppercase())?;
    group.members().try_for_each(|member| writer.part("", &member))?;
    writer.start_line("/")
}

struct Writer<'a> {
    file: &'a mut File,
    modes: Modes,
    field: FieldBuffer,
}

impl Writer<'_> {
    /// An internal file of one record gets everything on one line.
    fn start_line(&mut self, text: &str) -> Result {
        if self.file.records()?.wraps_lists() {
            self.file.records()?.write_record()?;
        } else {
            self.file.record()?.put(b" ")?;
        }
        self.file.record()?.put(b" ")?;
        self.file.record()?.put(text.as_bytes())
    }

    fn part(&mut self, prefix: &str, part: &Part) -> Result {
        let name = format!("{prefix}{}", part.name().to_ascii_uppercase());
        let mut variable = part.variable();
        if let Some(ty) = variable.ty() {
            self.start_line(&format!("{name}="))?;
            return self.values(ty, &variable);
        }
        for element in 0..variable.count() {
            let subscripts = self.subscripts(&variable, element);
            if let Some(procedure) = part.procedure() {
                self.start_line(&format!("{name}{subscripts}="))?;
                child::transfer_in_namelist(
                    self.file,
                    self.modes,
                    procedure,
                    variable.element_mut(element),
                )?;
                continue;
            }
            let prefix =
                if part.is_inherited() { prefix.into() } else { format!("{name}{subscripts}%") };
            part.components(element).try_for_each(|component| self.part(&prefix, &component))?;
        }
        Ok(())
    }

    fn subscripts(&self, variable: &Variable, element: usize) -> String {
        let (mut text, mut rest) = (String::new(), element as i64);
        for dim in variable.dims() {
            text.push(if text.is_empty() { '(' } else { self.modes.separator().into() });
            text += &(dim.lower + rest % dim.extent).to_string();
            rest /= dim.extent;
        }
        if !text.is_empty() {
            text.push(')');
        }
        text
    }

    fn values(&mut self, ty: Type, variable: &Variable) -> Result {
        // The name takes the first place on its line.
        const PLACES_PER_LINE: usize = 6;
        let (mut index, mut on_line) = (0, 1);
        while index < variable.count() {
            let item = variable.element(index);
            let repeats = (index..variable.count())
                .take_while(|&next| variable.element(next) == item)
                .count();
            let text = self.value_text(ty, item, repeats)?;
            let record = self.file.record()?;
            let is_full = text.len() > record.room() && text.len() < record.capacity;
            if is_full && self.file.records()?.wraps_lists() {
                self.start_line("")?;
                on_line = 0;
            }
            put_wrapped(self.file.records()?, text, b"")?;
            (index, on_line) = (index + repeats, on_line + 1);
            if on_line == PLACES_PER_LINE {
                if self.modes.delimiter == Delimiter::None {
                    self.file.record()?.put(&[self.modes.separator()])?;
                }
                self.start_line("")?;
                on_line = 0;
            }
        }
        Ok(())
    }

    /// A value with its repeat count and the separator after it.
    fn value_text(&mut self, ty: Type, item: &[u8], repeats: usize) -> Result<Text> {
        let mut text = Text::default();
        if repeats > 1 {
            text.bytes = format!(" {repeats}*").into_bytes();
        }
        if ty.category == Category::Character {
            let mark = match self.modes.delimiter {
                Delimiter::Mark(mark) => mark,
                Delimiter::Unspecified => b'"',
                Delimiter::None => {
                    text.push_string(item, ty.kind);
                    return Ok(text);
                }
            };
            let string = delimited(item, ty.kind, mark);
            text.push_range(&string, 0..string.len());
        } else {
            let field = value(&mut self.field, ty, item, &self.modes)?;
            let end = text.len() + field.len();
            let stays_right = ty.category == Category::Real && repeats == 1;
            text.bytes.extend_from_slice(if stays_right {
                field
            } else {
                field.trim_ascii_start()
            });
            if ty.category != Category::Complex {
                text.bytes.resize(end, b' ');
            }
        }
        text.bytes.push(self.modes.separator());
        Ok(text)
    }
}
