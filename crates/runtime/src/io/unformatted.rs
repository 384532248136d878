//! Unformatted transfers.
//!
//! A sequential record is one or more subrecords, each with its length in a marker before and after
//! it. A negative leading length says that another subrecord follows, and a negative trailing one
//! that another came before. Direct and stream files hold only the data.

use super::connection::Access;
use super::error::{Error, Result};
use super::unit::Unit;
use crate::variable::Type;
use ferrotran_abi::io::{LONGEST_SUBRECORD, iostat};
use ferrotran_abi::target::align_of;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static MARKER_SIZE: AtomicU64 = AtomicU64::new(4);
static SUBRECORD_LIMIT: AtomicU64 = AtomicU64::new(LONGEST_SUBRECORD);
/// Bytes swapped at a time on output; a multiple of every kind's size.
const SWAP_BLOCK: usize = 4096;

/// With a `longest_subrecord` of 0, a subrecord is as long as its marker allows.
pub fn set_record_format(marker_size: u64, longest_subrecord: u64) {
    MARKER_SIZE.store(marker_size, Relaxed);
    match (longest_subrecord, marker_size) {
        (0, 4) => {}
        (0, _) => SUBRECORD_LIMIT.store(i64::MAX as u64, Relaxed),
        (limit, _) => SUBRECORD_LIMIT.store(limit, Relaxed),
    }
}

fn marker_size() -> u64 {
    MARKER_SIZE.load(Relaxed)
}

fn corrupt() -> Error {
    Error::new(iostat::CORRUPT_FILE, "Unformatted file structure has been corrupted")
}

fn short_record() -> Error {
    Error::new(iostat::SHORT_RECORD, "I/O past end of record on unformatted file")
}

fn swap_bytes(bytes: &mut [u8], ty: Type) {
    bytes.chunks_exact_mut(align_of(ty.category, ty.kind) as usize).for_each(<[u8]>::reverse);
}

/// `None` at the end of the file.
fn read_marker(unit: &mut Unit) -> Result<Option<i64>> {
    let (mut word, size) = ([0; 8], marker_size() as usize);
    match unit.stream.read(&mut word[..size])? {
        0 => return Ok(None),
        count if count < size => return Err(corrupt()),
        _ if unit.connection.swap => word[..size].reverse(),
        _ => {}
    }
    let unused_bits = 64 - 8 * size;
    Ok(Some(i64::from_le_bytes(word) << unused_bits >> unused_bits))
}

fn write_marker(unit: &mut Unit, length: u64, negated: bool) -> Result {
    let mut word = (if negated { -(length as i64) } else { length as i64 }).to_le_bytes();
    let marker = &mut word[..marker_size() as usize];
    if unit.connection.swap {
        marker.reverse();
    }
    Ok(unit.stream.write(marker)?)
}

pub fn back_one_record(unit: &mut Unit) -> Result {
    loop {
        let end = unit.stream.position();
        unit.stream.seek(end.checked_sub(marker_size()).ok_or_else(corrupt)?)?;
        let marker = read_marker(unit)?.ok_or_else(corrupt)?;
        let size = marker.unsigned_abs().saturating_add(2 * marker_size());
        unit.stream.seek(end.checked_sub(size).ok_or_else(corrupt)?)?;
        if marker >= 0 {
            return Ok(());
        }
    }
}

pub struct Reader {
    /// Bytes left in the subrecord or direct-access record.
    left: u64,
    continues: bool,
}

impl Reader {
    pub fn start(unit: &mut Unit) -> Result<Reader> {
        if unit.connection.access == Access::Sequential {
            return Ok(Reader::subrecord(read_marker(unit)?.ok_or_else(|| unit.hit_end())?));
        }
        Ok(Reader { left: unit.connection.record_length.unwrap_or(u64::MAX), continues: false })
    }

    fn subrecord(marker: i64) -> Reader {
        Reader { left: marker.unsigned_abs(), continues: marker < 0 }
    }

    fn next_subrecord(&mut self, unit: &mut Unit) -> Result {
        self.continues = false;
        unit.stream.skip(self.left + marker_size())?;
        *self = Reader::subrecord(read_marker(unit)?.ok_or_else(corrupt)?);
        Ok(())
    }

    /// Reads any number of adjacent items of one type.
    pub fn read(&mut self, unit: &mut Unit, ty: Type, bytes: &mut [u8]) -> Result {
        let mut done = 0;
        while done < bytes.len() {
            match (self.left, self.continues) {
                (0, true) => self.next_subrecord(unit)?,
                (0, false) => return Err(short_record()),
                _ => {}
            }
            let wanted = self.left.min((bytes.len() - done) as u64) as usize;
            let count = unit.stream.read(&mut bytes[done..done + wanted])?;
            self.left -= count as u64;
            if count < wanted {
                return Err(match unit.connection.access {
                    Access::Sequential => corrupt(),
                    Access::Direct if unit.connection.record_length == Some(self.left) => {
                        Error::missing_record()
                    }
                    Access::Direct => short_record(),
                    Access::Stream => Error::end_of_file(),
                });
            }
            done += count;
        }
        if unit.connection.swap {
            swap_bytes(bytes, ty);
        }
        Ok(())
    }

    /// Moves past the record.
    pub fn finish(&mut self, unit: &mut Unit) -> Result {
        match unit.connection.access {
            Access::Sequential => {
                while self.continues {
                    self.next_subrecord(unit)?;
                }
                unit.stream.skip(self.left + marker_size())?;
            }
            Access::Direct => unit.next_record += 1,
            Access::Stream => {}
        }
        Ok(())
    }
}

pub struct Writer {
    /// Bytes that RECL= still allows.
    room: u64,
    longest_subrecord: u64,
    /// Bytes in the current subrecord.
    length: u64,
    continued: bool,
}

impl Writer {
    pub fn start(unit: &mut Unit) -> Result<Writer> {
        let mut longest_subrecord = u64::MAX;
        if unit.connection.access == Access::Sequential {
            longest_subrecord = SUBRECORD_LIMIT.load(Relaxed);
            write_marker(unit, 0, false)?;
        }
        let room = unit.connection.record_length.unwrap_or(u64::MAX);
        Ok(Writer { room, longest_subrecord, length: 0, continued: false })
    }

    /// Writes any number of adjacent items of one type.
    pub fn write(&mut self, unit: &mut Unit, ty: Type, bytes: &[u8]) -> Result {
        if !unit.connection.swap {
            return self.write_bytes(unit, bytes);
        }
        for block in bytes.chunks(SWAP_BLOCK) {
            let mut swapped = block.to_vec();
            swap_bytes(&mut swapped, ty);
            self.write_bytes(unit, &swapped)?;
        }
        Ok(())
    }

    fn write_bytes(&mut self, unit: &mut Unit, mut bytes: &[u8]) -> Result {
        if bytes.len() as u64 > self.room {
            if unit.connection.access == Access::Direct {
                return Err(Error::direct_record_overflow());
            }
            self.write_bytes(unit, &bytes[..self.room as usize])?;
            return Err(short_record());
        }
        self.room -= bytes.len() as u64;
        while !bytes.is_empty() {
            if self.length == self.longest_subrecord {
                self.end_subrecord(unit, true)?;
                write_marker(unit, 0, false)?;
                (self.length, self.continued) = (0, true);
            }
            let count = (self.longest_subrecord - self.length).min(bytes.len() as u64);
            let (now, later) = bytes.split_at(count as usize);
            unit.stream.write(now)?;
            self.length += count;
            bytes = later;
        }
        Ok(())
    }

    fn end_subrecord(&self, unit: &mut Unit, continues: bool) -> Result {
        let end = unit.stream.position();
        unit.stream.seek(end - self.length - marker_size())?;
        write_marker(unit, self.length, continues)?;
        unit.stream.seek(end)?;
        write_marker(unit, self.length, self.continued)
    }

    pub fn finish(&mut self, unit: &mut Unit) -> Result {
        match unit.connection.access {
            Access::Sequential => {
                self.end_subrecord(unit, false)?;
                unit.stream.truncate()?;
            }
            Access::Direct => {
                unit.next_record += 1;
                unit.stream.fill(0, self.room)?;
            }
            Access::Stream => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::connection::{Action, Connection};
    use super::super::stream::Stream;
    use super::*;
    use ferrotran_abi::Category;

    #[test]
    fn long_records_split_into_subrecords_and_read_back() -> Result {
        let ty = Type { category: Category::Integer, kind: 4 };
        let words =
            |values: &[i32]| values.iter().flat_map(|v| v.to_ne_bytes()).collect::<Vec<_>>();
        let connection = Connection::text(b"", Action::ReadWrite);
        let unit = &mut Unit::new(connection, Stream::new(tempfile::tempfile()?)?);
        let mut writer = Writer { longest_subrecord: 8, ..Writer::start(unit)? };
        writer.write(unit, ty, &words(&[1, 2, 3]))?;
        writer.finish(unit)?;

        back_one_record(unit)?;
        let mut file = [0; 28];
        unit.stream.read(&mut file)?;
        assert_eq!(file[..], words(&[-8, 1, 2, 8, 4, 3, -4]));

        back_one_record(unit)?;
        let (mut reader, mut data) = (Reader::start(unit)?, [0; 12]);
        reader.read(unit, ty, &mut data)?;
        assert_eq!(data[..], words(&[1, 2, 3]));
        assert_eq!(reader.read(unit, ty, &mut [0; 4]), Err(short_record()));
        Ok(())
    }
}
