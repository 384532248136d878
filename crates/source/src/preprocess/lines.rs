//! Logical lines: backslash continuation joined, C comments removed, Fortran comments found.

use super::macros::{Macros, identifier_end};
use crate::fixed::Fields;
use crate::text::Text;
use crate::{Diagnostic, Form};

/// Stands for a C comment, which ends a name but leaves no blank. Source files have no NULs.
pub(super) const JOINT: u8 = 0;

pub(super) enum Line {
    Directive(Text),
    Comment(Text),
    Code(Code),
}

pub(super) struct Code {
    pub text: Text,
    /// Macros are expanded from here, after any sentinel or continuation mark.
    pub start: usize,
    /// The quote of a string continued from the line before.
    pub quote: Option<u8>,
}

pub(super) struct Lines {
    rest: std::vec::IntoIter<Text>,
    form: Form,
    open_quote: Option<u8>,
}

/// Where the `#` of a directive line is. In column 6 of fixed form it is a continuation mark.
pub(super) fn directive_start(line: &Text, form: Form) -> Option<usize> {
    let first = line.skip_blanks(0);
    (line.has_word(first, "#") && (form == Form::Free || first != 5)).then_some(first)
}

/// Follows strings: the quote that is open after `byte`.
pub(super) fn quote_after(quote: Option<u8>, byte: u8) -> Option<u8> {
    match quote {
        None if byte == b'\'' || byte == b'"' => Some(byte),
        Some(open) if open == byte => None,
        _ => quote,
    }
}

impl Lines {
    pub fn new(lines: Vec<Text>, form: Form) -> Self {
        Lines { rest: lines.into_iter(), form, open_quote: None }
    }

    pub fn next(&mut self, macros: &Macros) -> Result<Option<Line>, Diagnostic> {
        let Some(mut line) = self.rest.next() else { return Ok(None) };
        if let Some(start) = directive_start(&line, self.form) {
            self.splice(&mut line);
            let (mut text, _) = self.strip_comments(line, start, None, false)?;
            // Only in the value of a macro does a comment paste.
            let is_define = text.has_word(text.skip_blanks(start + 1), "define");
            for byte in text.bytes.iter_mut().filter(|byte| **byte == JOINT && !is_define) {
                *byte = b' ';
            }
            return Ok(Some(Line::Directive(text)));
        }
        let Some((start, may_continue)) = self.code_start(&line, macros) else {
            return Ok(Some(Line::Comment(line)));
        };
        self.splice(&mut line);
        let start = start.min(line.len());
        let quote = self.open_quote.filter(|_| may_continue);
        let (text, open_quote) = self.strip_comments(line, start, quote, true)?;
        let continued = self.form == Form::Fixed || text.bytes.trim_ascii_end().ends_with(b"&");
        self.open_quote = open_quote.filter(|_| continued);
        Ok(Some(Line::Code(Code { text, start, quote })))
    }

    /// Where code starts, and whether the line may continue another; `None` for a comment.
    fn code_start(&self, line: &Text, macros: &Macros) -> Option<(usize, bool)> {
        let first = line.skip_blanks(0);
        let after_sentinel = |at: usize| {
            let is_long =
                ["$omp", "$acc", "$cuf", "@cuf"].iter().any(|word| line.has_word(at, word));
            (is_long || line.has_word(at, "$")).then_some(if is_long { at + 4 } else { at + 1 })
        };
        let byte = *line.bytes.get(first)?;
        if self.form == Form::Free {
            return Some((if byte == b'!' { after_sentinel(first + 1)? } else { 0 }, true));
        }
        let fields = Fields::of(&line.bytes);
        let name = &line.bytes[..identifier_end(&line.bytes, 0)];
        let is_macro = name.len() > 1 && macros.is_defined(name);
        let start = if b"cC*!".contains(&line.bytes[0]) && !is_macro {
            after_sentinel(1)?
        } else if byte == b'!' && !(fields.continues && first + 1 == fields.body) {
            return None;
        } else {
            0
        };
        let continues = fields.continues && line.skip_blanks(start) + 1 == fields.body;
        Some((if continues { fields.body } else { start }, continues))
    }

    /// Joins the lines that follow a final backslash.
    fn splice(&mut self, line: &mut Text) {
        while let Some(kept) = line.bytes.trim_ascii_end().strip_suffix(b"\\") {
            line.truncate(kept.len());
            match self.rest.next() {
                Some(next) if next.len() > 0 => line.append(&next),
                _ => return,
            }
        }
    }

    /// Also returns the quote that is open at the end.
    fn strip_comments(
        &mut self,
        mut line: Text,
        start: usize,
        mut quote: Option<u8>,
        is_code: bool,
    ) -> Result<(Text, Option<u8>), Diagnostic> {
        let mut at = start;
        while let Some(&byte) = line.bytes.get(at) {
            if quote.is_none() && byte == b'!' && is_code {
                break;
            }
            if quote.is_none() && line.has_word(at, "/*") {
                let opening = line.span(at..at + 2);
                let mut rest = line.slice(at + 2..line.len());
                let end = loop {
                    if let Some(end) = rest.bytes.windows(2).position(|pair| pair == b"*/") {
                        break end + 2;
                    }
                    let unclosed = || Diagnostic::error(opening, "this C comment has no `*/`");
                    rest = self.rest.next().ok_or_else(unclosed)?;
                    self.splice(&mut rest);
                };
                line.truncate(at);
                line.push(JOINT, opening.start);
                line.append(&rest.slice(end..rest.len()));
            }
            quote = quote_after(quote, byte);
            at += 1;
        }
        Ok((line, quote))
    }
}
