//! Unformatted transfers.
//!
//! A sequential record is one or more subrecords, each with its length as an i32 before and after
//! it. A negative leading length says that another subrecord follows, and a negative trailing one
//! that another came before. Direct and stream files hold only the data.

use super::connection::Access;
use super::error::{Error, Result};
use super::unit::Unit;
use crate::variable::Type;
use ferrotran_abi::io::iostat;
use ferrotran_abi::target::align_of;

const MARKER_SIZE: u64 = 4;
const LONGEST_SUBRECORD: u64 = 2_147_483_639;
/// Bytes swapped at a time on output; a multiple of every kind's size.
const SWAP_BLOCK: usize = 4096;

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
fn read_marker(unit: &mut Unit) -> Result<Option<i32>> {
    let mut bytes = [0; MARKER_SIZE as usize];
    match unit.stream.read(&mut bytes)? as u64 {
        0 => Ok(None),
        MARKER_SIZE if unit.connection.swap => Ok(Some(i32::from_ne_bytes(bytes).swap_bytes())),
        MARKER_SIZE => Ok(Some(i32::from_ne_bytes(bytes))),
        _ => Err(corrupt()),
    }
}

fn write_marker(unit: &mut Unit, length: u64, negated: bool) -> Result {
    let marker = if negated { -(length as i32) } else { length as i32 };
    let marker = if unit.connection.swap { marker.swap_bytes() } else { marker };
    Ok(unit.stream.write(&marker.to_ne_bytes())?)
}

pub fn back_one_record(unit: &mut Unit) -> Result {
    loop {
        let end = unit.stream.position();
        unit.stream.seek(end.checked_sub(MARKER_SIZE).ok_or_else(corrupt)?)?;
        let marker = read_marker(unit)?.ok_or_else(corrupt)?;
        let size = u64::from(marker.unsigned_abs()) + 2 * MARKER_SIZE;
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

    fn subrecord(marker: i32) -> Reader {
        Reader { left: marker.unsigned_abs().into(), continues: marker < 0 }
    }

    fn next_subrecord(&mut self, unit: &mut Unit) -> Result {
        self.continues = false;
        unit.stream.skip(self.left + MARKER_SIZE)?;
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
                unit.stream.skip(self.left + MARKER_SIZE)?;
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
            longest_subrecord = LONGEST_SUBRECORD;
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
        unit.stream.seek(end - self.length - MARKER_SIZE)?;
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
