//! The protocol's names of files, and its columns, which count units of UTF-16.

use ferrotran_project::{Place, Point};
use lsp_types::{Position, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use std::borrow::Cow;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(crate) fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.as_str()
        .starts_with("file:")
        .then(|| OsString::from_vec(percent_decode_str(uri.path().as_str()).collect()).into())
}

pub(crate) fn uri_of(path: &Path) -> Uri {
    // An include file may have been found by way of `..`, which editors take for another file.
    let is_indirect = path.is_relative() || path.components().any(|part| part.as_os_str() == "..");
    let direct = is_indirect.then(|| path.canonicalize().ok()).flatten();
    let bytes = direct.as_deref().unwrap_or(path).as_os_str().as_bytes();
    let uri = format!("file://{}", percent_encode(bytes, ESCAPED));
    uri.parse().expect("all that a URI cannot hold has been escaped")
}

pub(crate) struct Text {
    bytes: Arc<[u8]>,
    line_starts: Vec<usize>,
}

impl Text {
    pub fn new(bytes: Arc<[u8]>) -> Text {
        let ends = bytes.iter().enumerate().filter(|&(_, &byte)| byte == b'\n');
        let line_starts = [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect();
        Text { bytes, line_starts }
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// Without its ending; empty if there is no such line.
    fn line_bytes(&self, line: u32) -> &[u8] {
        let Some(&start) = self.line_starts.get(line as usize) else { return &[] };
        let end = self.line_starts.get(line as usize + 1).map_or(self.bytes.len(), |next| next - 1);
        let bytes = &self.bytes[start..end];
        bytes.strip_suffix(b"\r").unwrap_or(bytes)
    }

    pub fn line(&self, line: u32) -> Cow<'_, str> {
        String::from_utf8_lossy(self.line_bytes(line))
    }

    pub fn end_of_line(&self, line: u32) -> Point {
        Point { line, column: self.line_bytes(line).len() as u32 }
    }

    fn offset(&self, point: Point) -> usize {
        let start = self.line_starts.get(point.line as usize).copied().unwrap_or(self.bytes.len());
        start + self.line_bytes(point.line).len().min(point.column as usize)
    }

    pub fn before(&self, point: Point) -> &[u8] {
        &self.bytes[..self.offset(point)]
    }

    /// A name as it is written at its place, which keeps its case.
    pub fn spelling(&self, place: Place, name: &str) -> String {
        match self.bytes.get(self.offset(place.start)..self.offset(place.end)) {
            Some(text) if text.eq_ignore_ascii_case(name.as_bytes()) => {
                String::from_utf8_lossy(text).into()
            }
            _ => name.into(),
        }
    }

    pub fn position(&self, point: Point) -> Position {
        let line = self.line_bytes(point.line);
        let before = String::from_utf8_lossy(&line[..line.len().min(point.column as usize)]);
        Position::new(point.line, before.encode_utf16().count() as u32)
    }

    /// The text is a client's, and so is in UTF-8.
    pub fn point(&self, position: Position) -> Point {
        let mut units = 0;
        let line = self.line(position.line);
        let before = line.chars().take_while(|character| {
            units += character.len_utf16();
            units <= position.character as usize
        });
        let column: usize = before.map(char::len_utf8).sum();
        Point { line: position.line, column: column as u32 }
    }
}
