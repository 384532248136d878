//! BACKSPACE, ENDFILE and REWIND.

use super::connection::{Access, Action, Position};
use super::error::{Error, Result};
use super::unformatted;
use super::unit::{Progress, Unit};
use ferrotran_abi::io::iostat;

impl Unit {
    pub(super) fn rewind(&mut self) -> Result {
        if self.connection.access == Access::Direct {
            return Err(Error::bad_option("Cannot REWIND a file opened for DIRECT access"));
        }
        self.complete_record()?;
        (self.connection.position, self.moved) = (Position::Rewind, false);
        let stream = self.raw_stream()?;
        // Programs rewind to see what another has written meanwhile. A pipe has only the buffer.
        Ok(if stream.regular { stream.move_window(0) } else { stream.seek(0) }?)
    }

    pub(super) fn wind_to_end(&mut self) -> Result {
        self.complete_record()?;
        (self.connection.position, self.moved) = (Position::Append, false);
        let stream = self.raw_stream()?;
        let end = stream.size()?;
        Ok(stream.seek(end)?)
    }

    pub(super) fn backspace(&mut self) -> Result {
        match (self.connection.access, self.connection.formatted) {
            (Access::Direct, _) => {
                return Err(Error::conflict("Cannot BACKSPACE a file opened for DIRECT access"));
            }
            (Access::Stream, false) => {
                return Err(Error::conflict("Cannot BACKSPACE an unformatted stream file"));
            }
            _ => {}
        }
        self.complete_record()?;
        self.forget_record();
        self.moved = true;
        if std::mem::take(&mut self.after_endfile) || self.stream.position() == 0 {
            Ok(())
        } else if self.connection.formatted {
            self.back_one_line()
        } else {
            unformatted::back_one_record(self)
        }
    }

    fn back_one_line(&mut self) -> Result {
        let mut block = [0; 256];
        // The byte or two before the position end the record to go back over.
        let mut end = self.stream.position() - 1;
        self.stream.seek(end.saturating_sub(1))?;
        let count = self.stream.read(&mut block[..2])?;
        end -= u64::from(end > 0 && block[..count] == *b"\r\n");
        while end > 0 {
            let start = end.saturating_sub(block.len() as u64);
            self.stream.seek(start)?;
            let count = self.stream.read(&mut block[..(end - start) as usize])?;
            if let Some(ending) = block[..count].iter().rposition(|byte| b"\r\n".contains(byte)) {
                return Ok(self.stream.seek(start + ending as u64 + 1)?);
            }
            end = start;
        }
        Ok(self.stream.seek(0)?)
    }

    pub(super) fn endfile(&mut self) -> Result {
        if self.connection.access == Access::Direct {
            return Err(Error::conflict(
                "Cannot perform ENDFILE on a file opened for DIRECT access",
            ));
        }
        if self.after_endfile {
            return Err(Error::conflict(
                "Cannot perform ENDFILE on a file already positioned after the EOF marker",
            ));
        }
        if self.connection.action == Action::Read {
            return Err(Error::new(iostat::BAD_ACTION, "Cannot write to file opened for READ"));
        }
        if self.progress == Progress::Reading && self.connection.access == Access::Sequential {
            self.forget_record();
        }
        self.complete_record()?;
        let stream = self.raw_stream()?;
        stream.truncate()?;
        stream.flush()?;
        self.after_endfile = self.connection.access == Access::Sequential;
        Ok(())
    }
}
