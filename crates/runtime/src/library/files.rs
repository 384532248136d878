//! GNU's procedures on files, by name and by unit.

use super::{flush_units, set_integers, status_of};
use crate::io::stream::Stream;
use crate::io::unit::Unit;
use crate::io::units;
use crate::sys::{self, path};
use crate::termination;
use crate::variable::Variable;
use ferrotran_abi::io::{INPUT_UNIT, OUTPUT_UNIT};
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Stdio};

pub fn getcwd(mut name: Variable) -> i64 {
    name.set_string(b"");
    status_of(std::env::current_dir().and_then(|folder| {
        let folder = folder.as_os_str().as_bytes();
        if folder.len() > name.elem_len() {
            return Err(io::Error::from_raw_os_error(libc::ERANGE));
        }
        name.set_string(folder);
        Ok(())
    }))
}

pub fn chdir(name: Variable) -> i64 {
    status_of(std::env::set_current_dir(path(name.trimmed())))
}

pub fn unlink(name: Variable) -> i64 {
    status_of(fs::remove_file(path(name.trimmed())))
}

pub fn rename(from: Variable, to: Variable) -> i64 {
    status_of(fs::rename(path(from.trimmed()), path(to.trimmed())))
}

pub fn link(from: Variable, to: Variable) -> i64 {
    status_of(fs::hard_link(path(from.trimmed()), path(to.trimmed())))
}

pub fn symlnk(from: Variable, to: Variable) -> i64 {
    status_of(std::os::unix::fs::symlink(path(from.trimmed()), path(to.trimmed())))
}

/// Empty unless the unit is a terminal.
pub fn ttynam(unit: i64) -> String {
    let device = fs::read_link(format!("/proc/self/fd/{}", fnum(unit)));
    let terminal = device.ok().filter(|_| isatty(unit) != 0);
    terminal.unwrap_or_default().to_string_lossy().into_owned()
}

/// `mode` has any of the letters r, w and x; blanks alone ask whether the file exists.
pub fn access(name: Variable, mode: Variable) -> i64 {
    let mode = mode.trimmed().iter().try_fold(libc::F_OK, |bits, letter| match letter {
        b'r' | b'R' => Some(bits | libc::R_OK),
        b'w' | b'W' => Some(bits | libc::W_OK),
        b'x' | b'X' => Some(bits | libc::X_OK),
        b' ' => Some(bits),
        _ => None,
    });
    mode.map_or(-1, |mode| status_of(sys::access(name.trimmed(), mode)))
}

/// `mode` is as for the chmod program, which is left to interpret the symbolic forms.
pub fn chmod(name: Variable, mode: Variable) -> i64 {
    let (name, mode) = (path(name.trimmed()), String::from_utf8_lossy(mode.trimmed()));
    status_of(match u32::from_str_radix(&mode, 8) {
        Ok(bits) => fs::set_permissions(name, Permissions::from_mode(bits)),
        Err(_) => Command::new("chmod")
            .args(["--", &mode])
            .arg(name)
            .stderr(Stdio::null())
            .status()
            .and_then(|status| {
                status.success().then_some(()).ok_or(ErrorKind::InvalidInput.into())
            }),
    })
}

fn report_metadata(metadata: io::Result<Metadata>, mut values: Variable) -> i64 {
    status_of(metadata.map(|file| {
        let identity = [file.dev(), file.ino(), file.mode().into(), file.nlink()];
        let owner_and_size = [file.uid().into(), file.gid().into(), file.rdev(), file.size()];
        let times = [file.atime(), file.mtime(), file.ctime()].map(i64::cast_unsigned);
        let fields = [&identity[..], &owner_and_size, &times, &[file.blksize(), file.blocks()]];
        let fields: Vec<i64> = fields.concat().into_iter().map(u64::cast_signed).collect();
        set_integers(&mut values, &fields, "STAT");
    }))
}

pub fn stat(name: Variable, values: Variable) -> i64 {
    report_metadata(fs::metadata(path(name.trimmed())), values)
}

pub fn lstat(name: Variable, values: Variable) -> i64 {
    report_metadata(fs::symlink_metadata(path(name.trimmed())), values)
}

/// `None` if the unit is not connected, or is in the middle of one of this thread's statements.
fn with_unit<T>(number: i64, action: impl FnOnce(&mut Unit) -> T) -> Option<T> {
    units::borrow(number.try_into().ok()?).ok()?.unit.as_deref_mut().map(action)
}

/// Works on a unit's bytes, ignoring its records. `None` on any failure.
pub fn with_stream<T>(number: i64, action: impl FnOnce(&mut Stream) -> io::Result<T>) -> Option<T> {
    with_unit(number, |unit| action(unit.raw_stream().ok()?).ok())?
}

pub fn flush(unit: Option<i64>) {
    let Some(number) = unit else { return flush_units() };
    if let Some(Err(error)) = with_unit(number, |unit| unit.stream().flush()) {
        let error = crate::io::Error::from(error);
        termination::fail(None, &format!("Cannot flush unit {number}: {}", error.message()));
    }
}

pub fn isatty(unit: i64) -> i64 {
    with_unit(unit, |unit| unit.stream().file().is_terminal()).unwrap_or(false).into()
}

pub fn fnum(unit: i64) -> i64 {
    with_unit(unit, |unit| unit.stream().descriptor()).unwrap_or(-1).into()
}

pub fn fstat(unit: i64, values: Variable) -> i64 {
    let metadata =
        with_unit(unit, |unit| unit.stream().flush().and(unit.stream().file().metadata()));
    report_metadata(metadata.unwrap_or(Err(io::Error::from_raw_os_error(libc::EBADF))), values)
}

pub fn ftell(unit: i64) -> i64 {
    with_unit(unit, |unit| unit.position() as i64).unwrap_or(-1)
}

/// `whence` is 0 for the start, 1 for the present position and 2 for the end.
pub fn fseek(unit: i64, offset: i64, whence: i64) -> i64 {
    let moved = with_stream(unit, |stream| {
        let origin = match whence {
            0 => 0,
            1 => stream.position(),
            2 => stream.size()?,
            _ => return Err(ErrorKind::InvalidInput.into()),
        };
        stream.seek(origin.checked_add_signed(offset).ok_or(ErrorKind::InvalidInput)?)
    });
    moved.map_or(-1, |()| 0)
}

pub fn fgetc(unit: i64, mut character: Variable) -> i64 {
    let mut byte = [b' '];
    let count = with_stream(unit, |stream| stream.read(&mut byte));
    character.set_string(&byte);
    if count == Some(1) { 0 } else { -1 }
}

pub fn fget(character: Variable) -> i64 {
    fgetc(INPUT_UNIT.into(), character)
}

pub fn fputc(unit: i64, character: Variable) -> i64 {
    let written = with_stream(unit, |stream| {
        stream.write(character.element(0).get(..1).unwrap_or_default())?;
        if stream.regular { Ok(()) } else { stream.flush() }
    });
    written.map_or(-1, |()| 0)
}

pub fn fput(character: Variable) -> i64 {
    fputc(OUTPUT_UNIT.into(), character)
}
