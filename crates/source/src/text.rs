//! Bytes that remember where they came from, and a file as lines of them.

use std::ops::Range;

use crate::{Diagnostic, FileId, SourceMap, Span};

#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    /// For each byte, its offset in the source map.
    pub origins: Vec<u32>,
}

impl Text {
    /// Text that has one origin, such as the value of a macro.
    pub fn at(bytes: &[u8], origin: u32) -> Text {
        Text { bytes: bytes.to_vec(), origins: vec![origin; bytes.len()] }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn push(&mut self, byte: u8, origin: u32) {
        self.bytes.push(byte);
        self.origins.push(origin);
    }

    pub fn append(&mut self, other: &Text) {
        self.bytes.extend_from_slice(&other.bytes);
        self.origins.extend_from_slice(&other.origins);
    }

    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(len);
        self.origins.truncate(len);
    }

    pub fn slice(&self, range: Range<usize>) -> Text {
        Text { bytes: self.bytes[range.clone()].to_vec(), origins: self.origins[range].to_vec() }
    }

    /// The index of the first byte from `from` that is not blank, or the length.
    pub fn skip_blanks(&self, from: usize) -> usize {
        (from..self.len()).find(|&at| !is_blank(self.bytes[at])).unwrap_or(self.len())
    }

    /// Whether `word`, given in lower case, stands at `at` in either case.
    pub fn has_word(&self, at: usize, word: &str) -> bool {
        let found = self.bytes.get(at..at + word.len());
        found.is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// A range that starts at the end is placed just after the last byte.
    pub fn span(&self, range: Range<usize>) -> Span {
        let Some(&last) = self.origins.last() else { return Span::default() };
        let start = self.origins.get(range.start).copied().unwrap_or(last + 1);
        let end = range.end.checked_sub(1).and_then(|at| self.origins.get(at));
        Span { start, end: end.map_or(start, |&end| end.max(start)) + 1 }
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.span(start..self.len())
    }
}

pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\x0c' | b'\r')
}

/// The lines of a file, without their endings.
pub(crate) fn split_lines(map: &SourceMap, file: FileId) -> Result<Vec<Text>, Diagnostic> {
    let (contents, mut offset) = map.contents(file);
    let bytes = contents.trim_ascii_end().strip_suffix(b"\x1a").unwrap_or(&contents);
    if let Some((problem, help)) = unreadable(bytes) {
        let message = format!("`{}` {problem}", map.path(file).display());
        return Err(Diagnostic::error(Span::default(), message).with_help(help));
    }
    let mut lines = Vec::new();
    for line in bytes.split(|&byte| byte == b'\n') {
        // A form feed starts a page and takes no column.
        let start = line.iter().take_while(|&&byte| byte == b'\x0c').count();
        let end = line.len() - line.iter().rev().take_while(|&&byte| byte == b'\r').count();
        let origins = (offset + start as u32..offset + end as u32).collect();
        lines.push(Text { bytes: line[start..end].to_vec(), origins });
        offset += line.len() as u32 + 1;
    }
    Ok(lines)
}

/// Why `bytes` cannot be source text, and what to do about it.
fn unreadable(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    if bytes.starts_with(b"\xff\xfe\0\0") || bytes.starts_with(b"\0\0\xfe\xff") {
        Some(("is encoded in UTF-32", "save it as UTF-8"))
    } else if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        Some(("is encoded in UTF-16", "save it as UTF-8"))
    } else if bytes.contains(&0) {
        Some(("is not a text file: it has NUL bytes", "if it is in UTF-16, save it as UTF-8"))
    } else if !bytes.contains(&b'\n') && bytes.trim_ascii_end().contains(&b'\r') {
        Some(("ends its lines with carriage returns alone", "save it with LF or CRLF endings"))
    } else {
        None
    }
}
