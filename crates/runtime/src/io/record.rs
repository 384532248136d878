//! The formatted record that is being read or written.

use super::error::{Error, Result};
use crate::variable::store_string;
use std::ops::Range;

/// Characters of either kind, one byte each, so that numbers and columns need no decoding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    /// A character beyond Latin-1 is a question mark here.
    pub bytes: Vec<u8>,
    /// The code of each non-ASCII ISO 10646 character; zero or missing for the others.
    wide: Vec<u32>,
}

impl Text {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.wide.clear();
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn code(&self, index: usize) -> u32 {
        self.wide.get(index).copied().filter(|&code| code != 0).unwrap_or(self.bytes[index].into())
    }

    pub fn push_code(&mut self, code: u32) {
        if code >= 0x80 {
            self.wide.resize(self.bytes.len(), 0);
            self.wide.push(code);
        }
        self.bytes.push(u8::try_from(code).unwrap_or(b'?'));
    }

    pub fn push_range(&mut self, other: &Text, range: Range<usize>) {
        if other.wide.len() > range.start {
            self.wide.resize(self.bytes.len(), 0);
            self.wide.extend_from_slice(&other.wide[range.start..range.end.min(other.wide.len())]);
        }
        self.bytes.extend_from_slice(&other.bytes[range]);
    }

    /// Appends a Fortran string of the given kind.
    pub fn push_string(&mut self, string: &[u8], kind: u8) {
        if kind == 4 {
            string.as_chunks().0.iter().for_each(|&code| self.push_code(u32::from_ne_bytes(code)));
        } else {
            self.bytes.extend_from_slice(string);
        }
    }

    /// Assigns some of the characters to a Fortran string of the given kind.
    pub fn assign_to(&self, range: Range<usize>, string: &mut [u8], kind: u8) {
        if kind != 4 {
            return store_string(string, &self.bytes[range]);
        }
        let mut codes = range.map(|index| self.code(index));
        for character in string.as_chunks_mut().0 {
            *character = codes.next().unwrap_or(b' '.into()).to_ne_bytes();
        }
    }

    pub fn remove_first(&mut self, count: usize) {
        self.bytes.drain(..count);
        self.wide.drain(..count.min(self.wide.len()));
    }

    /// Takes the bytes as UTF-8. What is not valid there stays as it is.
    pub fn decode_utf8(&mut self) {
        if !self.bytes.is_ascii() {
            for chunk in std::mem::take(&mut self.bytes).utf8_chunks() {
                chunk.valid().chars().for_each(|character| self.push_code(character.into()));
                self.bytes.extend_from_slice(chunk.invalid());
            }
        }
    }

    /// The first `count` characters as UTF-8. Default characters are taken to be encoded already.
    pub fn encode_utf8(&self, count: usize) -> Vec<u8> {
        let mut encoded = Vec::with_capacity(count);
        for (index, &byte) in self.bytes[..count].iter().enumerate() {
            match self.wide.get(index).filter(|&&code| code != 0).and_then(|&c| char::from_u32(c)) {
                Some(wide) => encoded.extend_from_slice(wide.encode_utf8(&mut [0; 4]).as_bytes()),
                None => encoded.push(byte),
            }
        }
        encoded
    }
}

/// The longest record of a file opened without RECL=.
pub const DEFAULT_RECORD_LENGTH: usize = i32::MAX as usize;

#[derive(Debug, Default)]
pub struct Record {
    pub text: Text,
    /// The position, from 0. It may lie beyond the text.
    pub column: usize,
    /// Where the current statement found the position: T and TL go no further left.
    pub left_limit: usize,
    /// The most characters that output may put in `text`.
    pub capacity: usize,
    /// Whether exceeding `capacity` is an error of direct access, not the end of the record.
    pub direct: bool,
}

impl Record {
    pub fn clear(&mut self) {
        self.text.clear();
        (self.column, self.left_limit) = (0, 0);
    }

    /// The characters from the position on.
    pub fn rest(&self) -> &[u8] {
        self.text.bytes.get(self.column..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.bytes.get(self.column).copied()
    }

    /// Makes `bytes` the next characters to be read.
    pub fn unread(&mut self, bytes: &[u8]) {
        let mut text = Text { bytes: bytes.to_vec(), ..Text::default() };
        text.push_range(&self.text, self.column..self.text.len());
        (self.text, self.column) = (text, 0);
    }

    /// How many more characters fit.
    pub fn room(&self) -> usize {
        self.capacity.saturating_sub(self.column)
    }

    /// Writes at the position. What fits is written even if the rest does not.
    pub fn put(&mut self, bytes: &[u8]) -> Result {
        if bytes.len() > self.room() {
            self.put(&bytes[..self.room()])?;
            let direct = self.direct;
            return Err(if direct {
                Error::direct_record_overflow()
            } else {
                Error::end_of_record()
            });
        }
        let (start, end) = (self.column, self.column + bytes.len());
        if start == self.text.len() {
            self.text.bytes.extend_from_slice(bytes);
        } else if !bytes.is_empty() {
            self.text.bytes.resize(end.max(self.text.len()), b' ');
            self.text.bytes[start..end].copy_from_slice(bytes);
            self.text.wide.iter_mut().take(end).skip(start).for_each(|code| *code = 0);
        }
        self.column = end;
        Ok(())
    }

    pub fn put_blanks(&mut self, mut count: usize) -> Result {
        const BLANKS: [u8; 64] = [b' '; 64];
        while count > 0 {
            let step = count.min(BLANKS.len());
            self.put(&BLANKS[..step])?;
            count -= step;
        }
        Ok(())
    }

    pub fn put_text(&mut self, text: &Text) -> Result {
        let start = self.column;
        self.put(&text.bytes)?;
        if !text.wide.is_empty() {
            let end = start + text.wide.len();
            self.text.wide.resize(end.max(self.text.wide.len()), 0);
            self.text.wide[start..end].copy_from_slice(&text.wide);
        }
        Ok(())
    }

    /// Writes a Fortran string of the given kind.
    pub fn put_string(&mut self, string: &[u8], kind: u8) -> Result {
        if kind != 4 {
            return self.put(string);
        }
        let mut text = Text::default();
        text.push_string(string, kind);
        self.put_text(&text)
    }
}

/// A file of formatted records, external or internal.
pub trait RecordFile {
    fn record(&mut self) -> &mut Record;

    /// Makes the next record of the file the current one.
    fn read_record(&mut self) -> Result;

    /// An internal file may hold only the start of the record being read. This adds more of it,
    /// until that is `enough` or the record is whole.
    fn load_until(&mut self, _enough: &dyn Fn(&Record) -> bool) {}

    /// Writes the current record to the file and starts an empty one.
    fn write_record(&mut self) -> Result;

    /// Whether list-directed output goes on in a new record when this one is full.
    fn wraps_lists(&self) -> bool;

    fn is_internal(&self) -> bool;
}
