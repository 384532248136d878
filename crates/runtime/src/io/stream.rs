//! A file as bytes, with one buffer for reading and writing.

use std::fs::{File, Metadata};
use std::io::{ErrorKind, Read, Result, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Arc;

const CAPACITY: usize = 128 << 10;
/// How much is read after a seek. It doubles while reading stays sequential.
const FIRST_READ: usize = 4 << 10;

/// What tells files apart whatever their names: device and inode.
pub type Identity = (u64, u64);

pub fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

pub struct Stream {
    /// Shared only for the standard streams, which outlive their units.
    file: Arc<File>,
    pub identity: Option<Identity>,
    /// False for a terminal, pipe or device. Those cannot be rewritten, so their output stays in
    /// the buffer, however long, until `flush`.
    pub regular: bool,
    /// Another runtime reads the file too, so reading ahead must not take anything from it.
    pub has_other_reader: bool,
    /// A window on the file, from byte `start`.
    buffer: Vec<u8>,
    start: u64,
    cursor: usize,
    dirty: Range<usize>,
    /// The system's position. Seeking only when it is wrong lets other writers share the file.
    system_position: u64,
    length: u64,
    read_size: usize,
}

impl Stream {
    pub fn new(file: File) -> Result<Stream> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(std::io::Error::from_raw_os_error(libc::EISDIR));
        }
        Ok(Stream { length: metadata.len(), ..Stream::over(Arc::new(file), Some(metadata)) })
    }

    /// A standard stream, which is taken to start and end where it stands.
    pub fn standard(file: Arc<File>) -> Stream {
        let metadata = file.metadata().ok();
        let position = (&*file).stream_position().unwrap_or(0);
        Stream { start: position, system_position: position, ..Stream::over(file, metadata) }
    }

    fn over(file: Arc<File>, metadata: Option<Metadata>) -> Stream {
        Stream {
            file,
            identity: metadata.as_ref().map(identity),
            regular: metadata.is_some_and(|metadata| metadata.is_file()),
            has_other_reader: false,
            buffer: Vec::new(),
            start: 0,
            cursor: 0,
            dirty: 0..0,
            system_position: 0,
            length: 0,
            read_size: FIRST_READ,
        }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn descriptor(&self) -> RawFd {
        self.file.as_raw_fd()
    }

    pub fn position(&self) -> u64 {
        self.start + self.cursor as u64
    }

    /// The file's present size in bytes.
    pub fn size(&mut self) -> Result<u64> {
        self.flush()?;
        Ok(self.file.metadata()?.len())
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        match position.checked_sub(self.start) {
            Some(offset) if offset <= self.buffer.len() as u64 => self.cursor = offset as usize,
            _ => {
                self.move_window(position)?;
                self.read_size = FIRST_READ;
            }
        }
        Ok(())
    }

    /// Empties the buffer, so that what is read next comes from the file as it is now.
    pub fn move_window(&mut self, position: u64) -> Result<()> {
        let flushed = self.flush();
        self.buffer.clear();
        (self.start, self.cursor) = (position, 0);
        flushed
    }

    /// Hands buffered output to the system. Output that it refuses is reported once and dropped.
    pub fn flush(&mut self) -> Result<()> {
        let dirty = std::mem::take(&mut self.dirty);
        if dirty.is_empty() {
            return Ok(());
        }
        let buffer = std::mem::take(&mut self.buffer);
        let written = self.write_at(self.start + dirty.start as u64, &buffer[dirty]);
        self.buffer = buffer;
        if !self.regular && self.cursor == self.buffer.len() {
            self.start = self.position();
            self.cursor = 0;
            self.buffer.clear();
        }
        written
    }

    fn write_at(&mut self, position: u64, bytes: &[u8]) -> Result<()> {
        if self.regular {
            self.seek_system(position)?;
        }
        self.system_position = u64::MAX;
        (&*self.file).write_all(bytes)?;
        self.system_position = position + bytes.len() as u64;
        Ok(())
    }

    fn seek_system(&mut self, position: u64) -> Result<()> {
        if self.system_position != position {
            self.system_position = (&*self.file).seek(SeekFrom::Start(position))?;
        }
        Ok(())
    }

    /// One read from the system, at the start of an empty window.
    fn read_system(&mut self, bytes: &mut [u8]) -> Result<usize> {
        if self.has_other_reader && self.regular {
            return self.file.read_at(bytes, self.start);
        }
        if self.has_other_reader
            && let Some(count) = super::sharing::read_foreign_line(bytes)
        {
            self.system_position += count as u64;
            return Ok(count);
        }
        self.seek_system(self.start)?;
        let count = loop {
            match (&*self.file).read(bytes) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        self.system_position += count as u64;
        if count > 0 {
            self.length = self.length.max(self.system_position);
        }
        Ok(count)
    }

    /// The buffered bytes from the position on; none only at the end of the file.
    fn available(&mut self) -> Result<&[u8]> {
        if self.cursor == self.buffer.len() {
            self.move_window(self.position())?;
            let mut buffer = std::mem::take(&mut self.buffer);
            buffer.resize(self.read_size, 0);
            let count = self.read_system(&mut buffer)?;
            buffer.truncate(count);
            self.buffer = buffer;
            if self.regular || !self.has_other_reader {
                self.read_size = CAPACITY.min(2 * self.read_size);
            }
        }
        Ok(&self.buffer[self.cursor..])
    }

    /// Fills `bytes`, or as much as the file has left, and returns the count.
    pub fn read(&mut self, bytes: &mut [u8]) -> Result<usize> {
        let mut done = 0;
        while done < bytes.len() {
            let rest = &mut bytes[done..];
            let count;
            if self.cursor == self.buffer.len() && rest.len() >= CAPACITY / 2 {
                self.move_window(self.position())?;
                count = self.read_system(rest)?;
                self.start += count as u64;
            } else {
                let available = self.available()?;
                count = available.len().min(rest.len());
                rest[..count].copy_from_slice(&available[..count]);
                self.cursor += count;
            }
            if count == 0 {
                break;
            }
            done += count;
        }
        Ok(done)
    }

    /// Moves forward, also in a pipe.
    pub fn skip(&mut self, mut count: u64) -> Result<()> {
        if self.regular {
            return self.seek(self.position() + count);
        }
        while count > 0 && !self.available()?.is_empty() {
            let step = count.min((self.buffer.len() - self.cursor) as u64);
            self.cursor += step as usize;
            count -= step;
        }
        Ok(())
    }

    /// Appends the bytes before the next LF, CR or CRLF, and gives up once `line` has `limit`
    /// or more. Returns whether such an ending was passed.
    pub fn read_line(&mut self, line: &mut Vec<u8>, limit: usize) -> Result<bool> {
        while line.len() < limit {
            let available = self.available()?;
            let line_feed = crate::sys::find_byte(available, b'\n');
            let carriage_return =
                crate::sys::find_byte(&available[..line_feed.unwrap_or(available.len())], b'\r');
            let end = carriage_return.or(line_feed);
            let count = end.unwrap_or(available.len());
            line.extend_from_slice(&available[..count]);
            self.cursor += count + usize::from(end.is_some());
            if carriage_return.is_some() && self.available()?.starts_with(b"\n") {
                self.cursor += 1;
            }
            if end.is_some() || count == 0 {
                return Ok(end.is_some());
            }
        }
        Ok(false)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        if self.regular && self.cursor + bytes.len() > CAPACITY {
            self.move_window(self.position())?;
            if bytes.len() >= CAPACITY / 2 {
                self.write_at(self.start, bytes)?;
                self.start += bytes.len() as u64;
                self.length = self.length.max(self.start);
                return Ok(());
            }
        }
        let end = self.cursor + bytes.len();
        if end >= self.buffer.len() {
            self.buffer.truncate(self.cursor);
            self.buffer.extend_from_slice(bytes);
        } else {
            self.buffer[self.cursor..end].copy_from_slice(bytes);
        }
        self.dirty = if self.dirty.is_empty() {
            self.cursor..end
        } else {
            self.dirty.start.min(self.cursor)..self.dirty.end.max(end)
        };
        self.cursor = end;
        self.length = self.length.max(self.position());
        Ok(())
    }

    /// Writes `count` copies of `byte`.
    pub fn fill(&mut self, byte: u8, mut count: u64) -> Result<()> {
        let block = [byte; 256];
        while count > 0 {
            let step = count.min(block.len() as u64);
            self.write(&block[..step as usize])?;
            count -= step;
        }
        Ok(())
    }

    /// Makes the position the end of the file.
    pub fn truncate(&mut self) -> Result<()> {
        let position = self.position();
        if self.regular && position < self.length {
            self.move_window(position)?;
            self.file.set_len(position)?;
            self.length = position;
        }
        Ok(())
    }
}
