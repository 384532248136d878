//! Internal files: each element of a character variable is a record.

use super::error::{Error, Result};
use super::record::{DEFAULT_RECORD_LENGTH, Record, RecordFile};
use crate::variable::Variable;
use std::ops::Range;

/// How much of a record is copied at first. A program that reads one value after another from the
/// rest of a long string would otherwise pay for all of that rest each time.
const FIRST_BYTES: usize = 1024;

pub struct InternalFile {
    variable: Variable,
    next: usize,
    record: Record,
    /// The bytes of the element being read that are not yet in `record`.
    unloaded: Range<usize>,
}

impl InternalFile {
    pub fn new(variable: Variable) -> InternalFile {
        let capacity = match variable.takes_any_length() {
            true => DEFAULT_RECORD_LENGTH,
            false => variable.elem_len() / usize::from(variable.kind().max(1)),
        };
        let mut record = Record { capacity, ..Record::default() };
        record.text.bytes.reserve(capacity.min(256));
        InternalFile { variable, next: 0, record, unloaded: 0..0 }
    }

    fn advance(&mut self) -> Result<usize> {
        if self.next >= self.variable.count() {
            return Err(Error::end_of_file());
        }
        self.next += 1;
        Ok(self.next - 1)
    }

    /// Doubles the part of the current element that the record holds.
    fn load_more(&mut self) {
        let start = self.unloaded.start;
        let end = (2 * start).max(FIRST_BYTES).min(self.unloaded.end);
        let element = self.variable.element(self.next - 1);
        self.record.text.push_string(&element[start..end], self.variable.kind());
        self.unloaded.start = end;
    }
}

impl RecordFile for InternalFile {
    fn record(&mut self) -> &mut Record {
        &mut self.record
    }

    fn read_record(&mut self) -> Result {
        self.advance()?;
        self.record.clear();
        self.unloaded = 0..self.variable.elem_len();
        self.load_more();
        Ok(())
    }

    fn load_until(&mut self, enough: &dyn Fn(&Record) -> bool) {
        while !self.unloaded.is_empty() && !enough(&self.record) {
            self.load_more();
        }
    }

    fn write_record(&mut self) -> Result {
        let (index, kind) = (self.advance()?, self.variable.kind());
        let text = &self.record.text;
        self.variable.fit_length(text.len());
        text.assign_to(0..text.len(), self.variable.element_mut(index), kind);
        self.record.clear();
        Ok(())
    }

    fn is_internal(&self) -> bool {
        true
    }

    fn wraps_lists(&self) -> bool {
        self.next + 1 < self.variable.count()
    }
}
