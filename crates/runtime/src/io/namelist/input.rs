//! Namelist input. The older forms `$name ... $end` and `&name ... &end` are read too.

use super::Group;
use super::designator::{Reading, Target, resolve};
use crate::io::child;
use crate::io::connection::Modes;
use crate::io::error::{Error, Result};
use crate::io::field_input::is_blank;
use crate::io::file::File;
use crate::io::list_input;
use ferrotran_abi::io::iostat;

pub fn read(file: &mut File, name: &[u8], group: &Group, modes: Modes) -> Result {
    let mut reader = Reader { file, group, modes, values: list_input::Reader::new(modes, true) };
    reader.find_group(name)?;
    while let Some(designator) = reader.next_designator()? {
        reader.assign(&designator, resolve(group, &designator)?)?;
    }
    Ok(())
}

/// Splits `text` after the name that it starts with, which may be empty.
fn split_name(text: &[u8]) -> (&[u8], &[u8]) {
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
    text.split_at(text.iter().take_while(in_name).count())
}

struct Reader<'a> {
    file: &'a mut File,
    group: &'a Group,
    modes: Modes,
    values: list_input::Reader,
}

impl Reader<'_> {
    /// Moves past `&name`, and over whatever comes before it.
    fn find_group(&mut self, name: &[u8]) -> Result {
        loop {
            let first = self.values.skip_blanks(self.file.records()?)?;
            let record = self.file.record()?;
            record.column += 1;
            let (found, after) = split_name(record.rest());
            if matches!(first, b'&' | b'$')
                && found.eq_ignore_ascii_case(name)
                && after.first().is_none_or(|&byte| is_blank(byte) || b",;/!".contains(&byte))
            {
                record.column += name.len();
                return Ok(());
            }
        }
    }

    /// Moves past `designator =`, or returns `None` at the end of the group.
    fn next_designator(&mut self) -> Result<Option<String>> {
        loop {
            match self.values.skip_blanks(self.file.records()?)? {
                b',' | b';' => self.file.record()?.column += 1,
                b'/' => return Ok(None),
                b'&' | b'$' => {
                    let (word, _) = split_name(&self.file.record()?.rest()[1..]);
                    if word.is_empty() || word.eq_ignore_ascii_case(b"end") {
                        return Ok(None);
                    }
                    return Err(Error::bad_value("namelist not terminated with / or &end"));
                }
                _ => break,
            }
        }
        let designator = self.scan_designator()?;
        let next = self.values.skip_blanks(self.file.records()?);
        if next != Ok(b'=') {
            // An unknown name, or a value too many, is the likelier mistake.
            if next.is_ok() || designator.matches('(').count() == designator.matches(')').count() {
                resolve(self.group, &designator)?;
            }
            next?;
            let message = format!("Equal sign must follow namelist object name {designator}");
            return Err(Error::bad_value(message));
        }
        self.file.record()?.column += 1;
        Ok(Some(designator))
    }

    fn scan_designator(&mut self) -> Result<String> {
        let record = self.file.record()?;
        let (mut text, mut in_parentheses) = (Vec::new(), false);
        while let Some(byte) = record.peek() {
            let next = record.rest().trim_ascii_start().first();
            let continues = in_parentheses || matches!(next, Some(b'(' | b'%'));
            if byte == b'=' || (!continues && (is_blank(byte) || b",;/!".contains(&byte))) {
                break;
            }
            in_parentheses = byte == b'(' || (in_parentheses && byte != b')');
            if !is_blank(byte) {
                text.push(byte.to_ascii_lowercase());
            }
            record.column += 1;
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// Whether a value comes next, rather than a designator or the end of the group.
    fn has_value(&mut self) -> Result<bool> {
        if self.values.is_repeating() {
            return Ok(true);
        }
        let first = self.values.seek_value(self.file.records()?)?;
        if !first.is_ascii_alphabetic() {
            return Ok(!matches!(first, b'/' | b'&' | b'$'));
        }
        let (name, after) = split_name(self.file.record()?.rest());
        let is_member =
            self.group.members().any(|member| name.eq_ignore_ascii_case(member.name().as_bytes()));
        Ok(match after.trim_ascii_start().first() {
            Some(b'=' | b'%') => false,
            Some(b'(') => name.eq_ignore_ascii_case(b"nan") && !is_member,
            None | Some(b'!') if is_member => {
                let name = name.to_vec();
                !self.equals_sign_follows(name)?
            }
            _ => true,
        })
    }

    /// Looks past a name that ends its line, and leaves the name next in line again.
    fn equals_sign_follows(&mut self, name: Vec<u8>) -> Result<bool> {
        self.file.record()?.column += name.len();
        let next = self.values.skip_blanks(self.file.records()?)?;
        self.file.record()?.unread(&[&name[..], b" "].concat());
        Ok(next == b'=')
    }

    fn assign(&mut self, designator: &str, targets: Vec<Target>) -> Result {
        'values: for Target { mut variable, reading, elements, bytes } in targets {
            for element in elements.into_iter().flatten() {
                let ty = match reading {
                    Reading::Intrinsic(ty) => ty,
                    Reading::Defined(_) if !self.has_value()? => break 'values,
                    Reading::Defined(procedure) => {
                        self.values.expect_separator();
                        child::transfer_in_namelist(
                            self.file,
                            self.modes,
                            procedure,
                            variable.element_mut(element),
                        )?;
                        continue;
                    }
                };
                if !self.has_value()? {
                    break 'values;
                }
                let item = &mut variable.element_mut(element)[bytes.clone()];
                self.values.read(self.file.records()?, ty, item).map_err(|error| {
                    match error.iostat() {
                        iostat::READ_VALUE => {
                            Error::bad_value(format!("Bad data for namelist object {designator}"))
                        }
                        _ => error,
                    }
                })?;
            }
        }
        if self.values.restart() {
            let message = format!("Repeat count too large for namelist object {designator}");
            return Err(Error::bad_value(message));
        }
        Ok(())
    }
}
