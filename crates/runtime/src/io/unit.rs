//! An external file connected to a unit, and its formatted records.

use super::connection::{Access, Connection};
use super::error::{Error, Result};
use super::record::{DEFAULT_RECORD_LENGTH, Record, RecordFile};
use super::stream::Stream;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const CONTROL_Z: u8 = 0x1A;

/// Where non-advancing I/O has left a formatted file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    BetweenRecords,
    /// `record` holds a whole record, and the stream stands after it.
    Reading,
    /// The stream has the record's beginning, and `record` has what lies beyond the position.
    Writing,
}

pub struct Unit {
    pub(super) connection: Connection,
    pub(super) stream: Stream,
    pub(super) record: Record,
    pub(super) progress: Progress,
    /// Where in the stream the record being read starts.
    record_start: u64,
    /// Whether a sequential file stands after its endfile record.
    pub(super) after_endfile: bool,
    /// Whether data has been transferred since the position in `connection` was set.
    pub(super) moved: bool,
    /// The number of the next direct-access record, from 1.
    pub(super) next_record: u64,
    /// ENDFILE made the connection, so the first transfer decides whether it is formatted.
    pub(super) form_is_undecided: bool,
}

impl Unit {
    pub(super) fn new(connection: Connection, stream: Stream) -> Unit {
        let record = Record { direct: connection.access == Access::Direct, ..Record::default() };
        let mut unit = Unit {
            connection,
            stream,
            record,
            progress: Progress::BetweenRecords,
            record_start: 0,
            after_endfile: false,
            moved: false,
            next_record: 1,
            form_is_undecided: false,
        };
        unit.forget_record();
        unit
    }

    pub(super) fn forget_record(&mut self) {
        self.record.clear();
        self.record.capacity =
            self.connection.record_length.map_or(DEFAULT_RECORD_LENGTH, |length| length as usize);
        self.progress = Progress::BetweenRecords;
    }

    /// The byte at which the program stands, from 0.
    pub fn position(&self) -> u64 {
        let column = self.record.column.min(self.record.text.len());
        match self.progress {
            Progress::Reading if self.connection.utf8 => {
                self.record_start + self.record.text.encode_utf8(column).len() as u64
            }
            Progress::Reading => self.record_start + column as u64,
            _ => self.stream.position(),
        }
    }

    pub fn stream(&mut self) -> &mut Stream {
        &mut self.stream
    }

    /// The stream, standing where the program does, for access that ignores records.
    pub fn raw_stream(&mut self) -> Result<&mut Stream> {
        if self.progress == Progress::Reading {
            self.stream.seek(self.position())?;
        }
        self.forget_record();
        self.after_endfile = false;
        Ok(&mut self.stream)
    }

    pub(super) fn hit_end(&mut self) -> Error {
        self.after_endfile = self.connection.access == Access::Sequential;
        Error::end_of_file()
    }

    fn emit(&mut self, count: usize) -> Result {
        if self.connection.utf8 {
            self.stream.write(&self.record.text.encode_utf8(count))?;
        } else {
            self.stream.write(&self.record.text.bytes[..count])?;
        }
        Ok(())
    }

    /// Writes the record up to the position, and leaves it open for more.
    pub(super) fn write_partial_record(&mut self) -> Result {
        let count = self.record.column.min(self.record.capacity);
        if self.record.text.len() < count {
            self.record.text.bytes.resize(count, b' ');
        }
        let emitted = self.emit(count);
        self.record.text.remove_first(count);
        (self.record.column, self.record.left_limit) = (0, 0);
        self.record.capacity -= count;
        self.progress = Progress::Writing;
        emitted?;
        if self.connection.access == Access::Sequential {
            self.stream.truncate()?;
        }
        Ok(())
    }

    /// Ends a record that non-advancing output left open, as positioning and closing do. The last
    /// record of a stream file may stay incomplete.
    pub(super) fn complete_record(&mut self) -> Result {
        match (self.progress, self.connection.access) {
            (Progress::Writing, Access::Sequential) => self.write_record(),
            (Progress::Writing, _) => {
                let emitted = self.emit(self.record.text.len());
                self.forget_record();
                emitted
            }
            _ => Ok(()),
        }
    }

    /// Hands all output to the system before the unit is dropped.
    pub(super) fn finish(&mut self) -> Result {
        // An unfinished line on a standard stream is how a prompt or progress bar ends.
        if self.stream.descriptor() > libc::STDERR_FILENO {
            self.complete_record()?;
        }
        Ok(self.stream.flush()?)
    }

    fn read_direct_record(&mut self) -> Result {
        let bytes = &mut self.record.text.bytes;
        bytes.resize(self.record.capacity, b' ');
        if self.stream.read(bytes)? == 0 {
            return Err(Error::missing_record());
        }
        self.next_record += 1;
        Ok(())
    }

    fn read_line(&mut self) -> Result {
        let line = &mut self.record.text.bytes;
        let terminated = self.stream.read_line(line, DEFAULT_RECORD_LENGTH)?;
        if self.record_start == 0 && line.starts_with(BYTE_ORDER_MARK) {
            line.drain(..BYTE_ORDER_MARK.len());
            self.record_start = BYTE_ORDER_MARK.len() as u64;
        }
        if !terminated {
            line.pop_if(|last| *last == CONTROL_Z);
            if line.is_empty() {
                return Err(self.hit_end());
            }
        }
        Ok(())
    }
}

impl RecordFile for Unit {
    fn record(&mut self) -> &mut Record {
        &mut self.record
    }

    fn read_record(&mut self) -> Result {
        self.forget_record();
        self.record_start = self.stream.position();
        match self.connection.access {
            Access::Direct => self.read_direct_record()?,
            _ => self.read_line()?,
        }
        if self.connection.utf8 {
            self.record.text.decode_utf8();
        }
        self.progress = Progress::Reading;
        Ok(())
    }

    fn write_record(&mut self) -> Result {
        let (start, length) = (self.stream.position(), self.record.text.len());
        let emitted = self.emit(length);
        self.forget_record();
        emitted?;
        if self.connection.access == Access::Direct {
            self.next_record += 1;
            let end = start + self.record.capacity as u64;
            self.stream.fill(b' ', end.saturating_sub(self.stream.position()))?;
        } else {
            self.stream.write(b"\n")?;
            self.stream.truncate()?;
        }
        Ok(())
    }

    fn is_internal(&self) -> bool {
        false
    }

    fn wraps_lists(&self) -> bool {
        true
    }
}
