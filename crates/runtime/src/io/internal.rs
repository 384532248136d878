//! Internal files: each element of a character variable is a record.

use super::error::{Error, Result};
use super::record::{Record, RecordFile};
use crate::variable::Variable;

pub struct InternalFile {
    variable: Variable,
    next: usize,
    record: Record,
}

impl InternalFile {
    pub fn new(variable: Variable) -> InternalFile {
        let capacity = variable.elem_len() / usize::from(variable.kind().max(1));
        let mut record = Record { capacity, ..Record::default() };
        record.text.bytes.reserve(capacity.min(256));
        InternalFile { variable, next: 0, record }
    }

    fn advance(&mut self) -> Result<usize> {
        if self.next >= self.variable.count() {
            return Err(Error::end_of_file());
        }
        self.next += 1;
        Ok(self.next - 1)
    }
}

impl RecordFile for InternalFile {
    fn record(&mut self) -> &mut Record {
        &mut self.record
    }

    fn read_record(&mut self) -> Result {
        let index = self.advance()?;
        self.record.clear();
        self.record.text.push_string(self.variable.element(index), self.variable.kind());
        Ok(())
    }

    fn write_record(&mut self) -> Result {
        let (index, kind) = (self.advance()?, self.variable.kind());
        let text = &self.record.text;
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
