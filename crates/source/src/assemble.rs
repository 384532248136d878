//! Joins the statement fields of lines into normalised statements.

use std::mem::take;
use std::ops::Range;

use crate::text::{Text, is_blank};
use crate::{Diagnostic, Form, Options, Span, Statement, StatementKind};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Code,
    String {
        quote: u8,
        start: usize,
    },
    /// After a backslash in a string.
    Escape {
        quote: u8,
        start: usize,
    },
    /// Within the digits of `\xNN`, `\uNNNN` or `\UNNNNNNNN`.
    Hexadecimal {
        quote: u8,
        start: usize,
        code: u32,
        left: u8,
    },
    Hollerith {
        left: usize,
    },
}

pub(crate) struct Assembler<'a> {
    options: &'a Options,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    statements: Vec<Statement>,
    kind: StatementKind,
    label: Text,
    text: Text,
    state: State,
    /// Where the last string or Hollerith constant ended; looking back stops there.
    literal_end: usize,
}

impl<'a> Assembler<'a> {
    pub fn new(options: &'a Options, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Assembler {
            options,
            diagnostics,
            statements: Vec::new(),
            kind: StatementKind::Code,
            label: Text::default(),
            text: Text::default(),
            state: State::Code,
            literal_end: 0,
        }
    }

    pub fn into_statements(mut self) -> Vec<Statement> {
        self.finish();
        self.statements
    }

    pub fn error(&mut self, span: Span, message: &str) {
        self.diagnostics.push(Diagnostic::error(span, message));
    }

    /// Ends the current statement and starts another; `label` holds digits.
    pub fn begin(&mut self, kind: StatementKind, label: Text) {
        self.finish();
        self.kind = kind;
        self.label = label;
    }

    pub fn in_literal(&self) -> bool {
        self.state != State::Code
    }

    /// Adds a part of a line. Returns where it stopped: at the end, a comment, or in free form the
    /// `&` that continues the statement.
    pub fn feed(&mut self, line: &Text, range: Range<usize>) -> usize {
        for at in range.clone() {
            let byte = line.bytes[at];
            if byte == b'&' && self.options.form == Form::Free {
                let next = line.bytes.get(line.skip_blanks(at + 1));
                if next.is_none() || (next == Some(&b'!') && !self.in_literal()) {
                    return at;
                }
            }
            if byte == b'!' && !self.in_literal() {
                return at;
            }
            self.push(byte, line.origins[at]);
        }
        range.end
    }

    pub fn push(&mut self, byte: u8, origin: u32) {
        match self.state {
            State::Code => return self.push_code(byte, origin),
            State::String { quote, start } if byte == b'\\' && self.options.backslash => {
                self.state = State::Escape { quote, start };
                return;
            }
            State::String { quote, .. } if byte == quote => self.state = State::Code,
            State::String { .. } => {}
            State::Escape { quote, start }
                if let Some(index) = b"xuU".iter().position(|&it| it == byte) =>
            {
                self.state = State::Hexadecimal { quote, start, code: 0, left: 2 << index };
                return;
            }
            State::Escape { quote, start } => {
                self.state = State::String { quote, start };
                return self.push_escape(byte, quote, origin);
            }
            State::Hexadecimal { quote, start, code, left } => {
                self.state = State::String { quote, start };
                let span = Span { start: origin, end: origin + 1 };
                let Some(digit) = char::from(byte).to_digit(16) else {
                    self.error(span, "this escape needs more hexadecimal digits");
                    return self.push(byte, origin);
                };
                match (code << 4 | digit, left - 1) {
                    (code, left @ 1..) => {
                        self.state = State::Hexadecimal { quote, start, code, left }
                    }
                    (code, _) => match u8::try_from(code) {
                        Ok(byte) => {
                            (0..=u8::from(byte == quote)).for_each(|_| self.text.push(byte, origin))
                        }
                        Err(_) => self.error(
                            span,
                            "an escape beyond code 255 is not supported; use CHAR(CODE, 4)",
                        ),
                    },
                }
                return;
            }
            State::Hollerith { left: 1 } => self.state = State::Code,
            State::Hollerith { left } => self.state = State::Hollerith { left: left - 1 },
        }
        self.text.push(byte, origin);
        self.literal_end = self.text.len();
    }

    fn push_escape(&mut self, byte: u8, quote: u8, origin: u32) {
        if let Some(index) = b"abfnrtv0\\".iter().position(|&letter| letter == byte) {
            return self.text.push(b"\x07\x08\x0c\n\r\t\x0b\0\\"[index], origin);
        }
        self.text.push(if byte == quote { quote } else { b'\\' }, origin);
        self.text.push(byte, origin);
    }

    fn push_code(&mut self, byte: u8, origin: u32) {
        match byte {
            _ if is_blank(byte) => self.push_blank(origin),
            b';' if self.kind == StatementKind::Code => self.finish(),
            b'\'' | b'"' => {
                self.state = State::String { quote: byte, start: self.text.len() };
                self.text.push(byte, origin);
            }
            b'h' | b'H' => match self.hollerith_length() {
                Some(left) => {
                    self.state = State::Hollerith { left };
                    self.text.push(b'H', origin);
                }
                None => self.text.push(b'h', origin),
            },
            _ => self.text.push(byte.to_ascii_lowercase(), origin),
        }
    }

    fn push_blank(&mut self, origin: u32) {
        if self.options.form == Form::Fixed || self.text.len() == 0 {
            return;
        }
        let may_be_label = self.kind == StatementKind::Code && self.label.len() == 0;
        if may_be_label && self.text.bytes.iter().all(u8::is_ascii_digit) {
            self.label = take(&mut self.text);
        } else if self.text.bytes.last() != Some(&b' ') || self.literal_end == self.text.len() {
            self.text.push(b' ', origin);
        }
    }

    /// The count, if an `h` at this point starts a Hollerith constant.
    fn hollerith_length(&self) -> Option<usize> {
        let text = &self.text.bytes[..];
        let digits = text[self.literal_end..].iter().rev().take_while(|b| b.is_ascii_digit());
        let (before, digits) = text.split_at(text.len() - digits.count());
        let length = str::from_utf8(digits).ok()?.parse().ok().filter(|&length| length > 0)?;
        let keyword = |word: &[u8]| text.strip_prefix(word).map(<[u8]>::trim_ascii_start);
        let in_format =
            self.label.len() > 0 && keyword(b"format").is_some_and(|rest| rest.starts_with(b"("));
        let starts_operand = match before.trim_ascii_end() {
            [.., b'(' | b',' | b'/' | b'=' | b'.' | b'[' | b'+' | b'-' | b'<' | b'>' | b')'] => {
                true
            }
            // A repeat count, but not the size in `real*8 h`.
            [head @ .., b'*'] => head.contains(&b'/'),
            _ => false,
        };
        (in_format || starts_operand).then_some(length)
    }

    pub fn finish(&mut self) {
        let (mut text, label) = (take(&mut self.text), take(&mut self.label));
        if text.len() > take(&mut self.literal_end) && text.bytes.last() == Some(&b' ') {
            text.truncate(text.len() - 1);
        }
        match std::mem::replace(&mut self.state, State::Code) {
            State::Code => {}
            State::String { start, .. }
            | State::Escape { start, .. }
            | State::Hexadecimal { start, .. } => {
                let mut error =
                    Diagnostic::error(text.span_from(start), "this string has no closing quote");
                if let (Form::Fixed, Some(limit)) =
                    (self.options.form, self.options.fixed_line_length)
                {
                    error = error.with_help(format!("fixed form ignores text past column {limit}"));
                }
                return self.diagnostics.push(error);
            }
            State::Hollerith { .. } => {
                return self.error(text.span_from(0), "a Hollerith constant here is too short");
            }
        }
        let label = self.label_value(&label);
        if text.len() > 0 {
            self.statements.push(Statement { kind: self.kind, label, text });
        } else if let Some((_, span)) = label {
            self.error(span, "this label has no statement");
        }
    }

    fn label_value(&mut self, label: &Text) -> Option<(u32, Span)> {
        if label.len() == 0 {
            return None;
        }
        let span = label.span_from(0);
        match String::from_utf8_lossy(&label.bytes).parse() {
            Ok(value @ 1..=99_999) => Some((value, span)),
            _ => {
                self.error(span, "a label must be between 1 and 99999");
                None
            }
        }
    }
}

/// The kind of line whose sentinel ends with the letters at `at`, if it is turned on.
pub(crate) fn directive_kind(line: &Text, at: usize, options: &Options) -> Option<StatementKind> {
    if line.has_word(at, "$omp") && (options.openmp || options.openmp_simd) {
        Some(StatementKind::OpenMp)
    } else if line.has_word(at, "$acc") && options.openacc {
        Some(StatementKind::OpenAcc)
    } else if line.has_word(at, "$cuf") && options.cuda {
        Some(StatementKind::Cuda)
    } else if line.has_word(at, "@cuf") && options.cuda {
        Some(StatementKind::Code)
    } else {
        None
    }
}

/// Whether `$` stands at `at`, and conditional lines are compiled.
pub(crate) fn is_conditional(line: &Text, at: usize, options: &Options) -> bool {
    line.has_word(at, "$") && (options.openmp || options.openmp_simd)
}

/// Where the text of a `!GCC$ ATTRIBUTES` or `!DIR$ IGNORE_TKR` line starts, if its sentinel's
/// letters are at `at`. Any line with that sentinel may continue one; the others only tune, and are
/// comments.
pub(crate) fn gnu_attributes(
    line: &Text,
    at: usize,
    open: Option<StatementKind>,
    options: &Options,
) -> Option<usize> {
    let is_nvidias = options.cuda && (line.has_word(at, "dir$") || line.has_word(at, "pgi$"));
    let start = (is_nvidias || line.has_word(at, "gcc$")).then(|| line.skip_blanks(at + 4))?;
    let is_wanted = match open {
        Some(kind) => kind == StatementKind::GnuAttributes,
        None => line.has_word(start, if is_nvidias { "ignore_tkr" } else { "attributes" }),
    };
    (is_wanted && start < line.len()).then_some(start)
}
