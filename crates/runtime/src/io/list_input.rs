//! List-directed input (F2018 13.10.3), which also reads the values of a namelist.

use super::connection::Modes;
use super::error::{Error, Result};
use super::field_input::{self, Invalid, RealParser, is_blank};
use super::record::{Record, RecordFile, Text};
use crate::variable::Type;
use ferrotran_abi::Category;

const LARGEST_REPEAT: usize = i32::MAX as usize;

/// The form of the value last scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Null,
    Bare,
    Quoted,
    /// A complex constant, whose imaginary part starts at this index of the text.
    Pair(usize),
}

pub struct Reader {
    modes: Modes,
    /// In a namelist, `!` starts a comment and `&` or `$` an END.
    in_namelist: bool,
    reals: RealParser,
    text: Text,
    form: Form,
    /// How many more items the value last scanned is for.
    repeats: usize,
    /// Whether the next separator ends a value, rather than standing for a null one.
    separator_due: bool,
    after_slash: bool,
    items: usize,
}

impl Reader {
    pub fn new(modes: Modes, in_namelist: bool) -> Reader {
        Reader {
            modes: Modes { blank_zero: false, ..modes },
            in_namelist,
            reals: RealParser::default(),
            text: Text::default(),
            form: Form::Null,
            repeats: 0,
            separator_due: false,
            after_slash: false,
            items: 0,
        }
    }

    /// Gives the next value to `item`, which a null value or a slash leaves unchanged.
    pub fn read(&mut self, file: &mut dyn RecordFile, ty: Type, item: &mut [u8]) -> Result {
        self.items += 1;
        if self.repeats == 0 {
            self.after_slash = self.after_slash || self.seek_value(file)? == b'/';
            if self.after_slash {
                return Ok(());
            }
            self.scan(file, ty)?;
        }
        self.repeats -= 1;
        self.convert(ty, item).map_err(|invalid| self.error(ty, invalid))
    }

    /// Moves to the value that a child statement reads, and gives the modes; none after a slash.
    pub fn before_child(&mut self, file: &mut dyn RecordFile) -> Result<Option<Modes>> {
        self.after_slash = self.after_slash || self.seek_value(file)? == b'/';
        self.expect_separator();
        Ok((!self.after_slash).then_some(self.modes))
    }

    /// Another statement may have read the last value.
    pub fn expect_separator(&mut self) {
        self.separator_due = true;
    }

    /// Whether a repeated value is waiting for more items.
    pub fn is_repeating(&self) -> bool {
        self.repeats > 0
    }

    /// Starts on the values of a namelist object. Returns whether a value was left over.
    pub fn restart(&mut self) -> bool {
        self.separator_due = false;
        std::mem::take(&mut self.repeats) > 0 && self.form != Form::Null
    }

    /// Moves over blanks and the ends of records, and returns the character there.
    pub fn skip_blanks(&self, file: &mut dyn RecordFile) -> Result<u8> {
        loop {
            // The names in a namelist are read straight from the record, so it must be whole.
            file.load_until(&|record| {
                !self.in_namelist && record.rest().iter().any(|&byte| !is_blank(byte))
            });
            let record = file.record();
            record.column += record.rest().iter().take_while(|&&byte| is_blank(byte)).count();
            match record.peek() {
                Some(byte) if !(self.in_namelist && byte == b'!') => return Ok(byte),
                _ => file.read_record()?,
            }
        }
    }

    /// Moves to where the next value starts, and returns the character there.
    pub fn seek_value(&mut self, file: &mut dyn RecordFile) -> Result<u8> {
        let first = self.skip_blanks(file)?;
        if std::mem::take(&mut self.separator_due) && self.is_separator(first) {
            file.record().column += 1;
            return self.skip_blanks(file);
        }
        Ok(first)
    }

    pub fn is_separator(&self, byte: u8) -> bool {
        byte == self.modes.separator()
    }

    fn ends_value(&self, byte: u8) -> bool {
        is_blank(byte)
            || byte == b'/'
            || self.is_separator(byte)
            || (self.in_namelist && matches!(byte, b'!' | b'&' | b'$'))
    }

    fn load_to_end_of_value(&self, file: &mut dyn RecordFile) {
        file.load_until(&|record| record.rest().iter().any(|&byte| self.ends_value(byte)));
    }

    fn scan(&mut self, file: &mut dyn RecordFile, ty: Type) -> Result {
        self.text.clear();
        self.separator_due = true;
        self.load_to_end_of_value(file);
        let repeats = self.scan_repeat(file.record())?;
        self.form = match file.record().peek() {
            Some(quote @ (b'\'' | b'"')) => self.scan_quoted(file, quote)?,
            Some(b'(') if ty.category == Category::Complex => self.scan_pair(file, ty)?,
            Some(byte) if !self.ends_value(byte) => {
                self.scan_bare(file.record(), false);
                Form::Bare
            }
            _ => Form::Null,
        };
        file.load_until(&|record| record.peek().is_some());
        if file.record().peek().is_some_and(|byte| !self.ends_value(byte)) {
            return Err(self.error(ty, Invalid::Syntax));
        }
        self.repeats = repeats;
        Ok(())
    }

    fn scan_repeat(&self, record: &mut Record) -> Result<usize> {
        let rest = record.rest();
        let length = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if length == 0 || rest.get(length) != Some(&b'*') {
            return Ok(1);
        }
        let count = rest[..length].iter().fold(0usize, |count, digit| {
            count.saturating_mul(10).saturating_add((digit - b'0').into())
        });
        record.column += length + 1;
        let problem = match count {
            1..=LARGEST_REPEAT => return Ok(count),
            0 => "Zero repeat count",
            _ => "Repeat count overflow",
        };
        Err(Error::bad_value(format!("{problem} in item {} of list input", self.items)))
    }

    /// Takes a value without delimiters. In a pair, it also ends at an unmatched parenthesis.
    fn scan_bare(&mut self, record: &mut Record, in_pair: bool) {
        let is_numeric =
            |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'E' | b'e');
        let (rest, mut nested) = (record.rest(), false);
        let numeric = rest.iter().take_while(is_numeric).count();
        let belongs = |&&byte: &&u8| {
            let closes_pair = byte == b')' && !std::mem::take(&mut nested) && in_pair;
            nested |= byte == b'(';
            !closes_pair && !self.ends_value(byte)
        };
        let end = record.column + numeric + rest[numeric..].iter().take_while(belongs).count();
        self.text.push_range(&record.text, record.column..end);
        record.column = end;
    }

    fn scan_quoted(&mut self, file: &mut dyn RecordFile, quote: u8) -> Result<Form> {
        file.record().column += 1;
        loop {
            // The character after the quote says whether it is doubled.
            file.load_until(&|record| {
                record.rest().split_last().is_some_and(|(_, before)| before.contains(&quote))
            });
            let record = file.record();
            let end =
                record.column + record.rest().iter().take_while(|&&byte| byte != quote).count();
            self.text.push_range(&record.text, record.column..end);
            record.column = end + 1;
            if end == record.text.len() {
                file.read_record()?;
            } else if record.peek() == Some(quote) {
                self.text.bytes.push(quote);
                record.column += 1;
            } else {
                return Ok(Form::Quoted);
            }
        }
    }

    fn scan_pair(&mut self, file: &mut dyn RecordFile, ty: Type) -> Result<Form> {
        let mut last_part = 0;
        file.record().column += 1;
        for closer in [self.modes.separator(), b')'] {
            last_part = self.text.len();
            self.skip_blanks(file)?;
            self.load_to_end_of_value(file);
            self.scan_bare(file.record(), true);
            if self.skip_blanks(file)? != closer {
                return Err(self.error(ty, Invalid::Syntax));
            }
            file.record().column += 1;
        }
        Ok(Form::Pair(last_part))
    }

    fn convert(&mut self, ty: Type, item: &mut [u8]) -> std::result::Result<(), Invalid> {
        let (text, modes) = (&self.text.bytes[..], &self.modes);
        let mut real = |text: &[u8], item: &mut [u8]| {
            // Unlike a field of a format, a value cannot do without digits.
            let mut unsigned = text.iter().filter(|&&b| !matches!(b, b'+' | b'-' | b'.' | b','));
            match unsigned.next() {
                Some(b'0'..=b'9' | b'i' | b'I' | b'n' | b'N') => {
                    self.reals.parse(text, 0, item, ty.kind, modes)
                }
                _ => Err(Invalid::Syntax),
            }
        };
        match (self.form, ty.category) {
            (Form::Null, _) => Ok(()),
            (Form::Bare, Category::Character)
                if self.in_namelist && !text.first().is_some_and(u8::is_ascii_digit) =>
            {
                Err(Invalid::Syntax)
            }
            (Form::Bare | Form::Quoted, Category::Character) => {
                self.text.assign_to(0..text.len(), item, ty.kind);
                Ok(())
            }
            (Form::Bare, Category::Integer) => field_input::integer(text, 10, item, modes),
            (Form::Bare, Category::Logical) => field_input::logical(text, item),
            (Form::Bare, Category::Real) => real(text, item),
            (Form::Pair(split), Category::Complex) => {
                let (real_part, imaginary_part) = item.split_at_mut(item.len() / 2);
                real(&text[..split], real_part)?;
                real(&text[split..], imaginary_part)
            }
            _ => Err(Invalid::Syntax),
        }
    }

    fn error(&self, ty: Type, invalid: Invalid) -> Error {
        let item = self.items;
        Error::bad_value(match ty.category {
            _ if invalid == Invalid::Overflow => {
                format!("Integer overflow while reading item {item}")
            }
            Category::Integer => format!("Bad integer for item {item} in list input"),
            Category::Real => format!("Bad real number in item {item} of list input"),
            Category::Complex => format!("Bad complex value in item {item} of list input"),
            Category::Logical => format!("Bad logical value while reading item {item}"),
            Category::Character => format!("Invalid string input in item {item}"),
        })
    }
}
