//! The units that other code of the process uses through buffers of its own.
//!
//! Output stays in order if each side flushes before the other writes. If standard input is a file,
//! the two runtimes hand the position to each other. What is read from a pipe cannot be put back,
//! so there gfortran's runtime reads for us. No other unit can be shared.

use super::error::Error;
use super::stream::{Stream, identity};
use crate::sys::{self, libgfortran};
use ferrotran_abi::io::{INPUT_UNIT, OUTPUT_UNIT, iostat};
use std::io::Result;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Where gfortran's runtime stood in standard input when we last had that.
static HANDED_POSITION: AtomicU64 = AtomicU64::new(0);

pub fn flush_foreign_output() {
    sys::flush_c_output();
    if let Some(library) = libgfortran::loaded() {
        library.flush(OUTPUT_UNIT);
    }
}

/// Whether output must not wait in our buffer, as gfortran's runtime would overtake it.
pub fn is_shared_output(stream: &Stream) -> bool {
    stream.descriptor() == libc::STDOUT_FILENO && libgfortran::loaded().is_some()
}

/// Goes on from where gfortran's runtime has stopped reading.
pub fn take_input(stream: &mut Stream) -> Result<()> {
    if !stream.has_other_reader || !stream.regular {
        return Ok(());
    }
    match libgfortran::loaded().and_then(|library| library.position(INPUT_UNIT)) {
        Some(position) if position != HANDED_POSITION.load(Relaxed) => stream.seek(position),
        _ => Ok(()),
    }
}

pub fn hand_input_back(stream: &Stream) {
    if stream.has_other_reader
        && stream.regular
        && let Some(library) = libgfortran::loaded()
    {
        library.seek(INPUT_UNIT, stream.position());
        HANDED_POSITION.store(stream.position(), Relaxed);
    }
}

/// Reads no more than a line of standard input, unless gfortran's code has closed that.
pub fn read_foreign_line(room: &mut [u8]) -> Option<usize> {
    /// The library pads all of the room with blanks.
    const LONG_LINE: usize = 256;
    let library = libgfortran::loaded()?;
    let length = room.len().min(LONG_LINE);
    (library.descriptor(INPUT_UNIT)? == libc::STDIN_FILENO)
        .then(|| library.read_line(INPUT_UNIT, &mut room[..length]))
}

/// Fails if gfortran's code has used a unit that only we have opened, or the other way round. The
/// side that lacks it takes `fort.N` instead. `ours` is the stream that we have for the unit.
pub fn check_unshared(number: i32, ours: &Stream) -> super::error::Result {
    let is_standard = ours.descriptor() <= libc::STDERR_FILENO;
    let library = libgfortran::loaded().filter(|_| number >= 0 && !is_standard);
    let Some(theirs) = library.and_then(|library| library.descriptor(number)) else {
        return Ok(());
    };
    let identity_at = |path: String| std::fs::metadata(path).ok().as_ref().map(identity);
    let Some(default) = identity_at(format!("fort.{number}")) else { return Ok(()) };
    if ![ours.identity, identity_at(format!("/proc/self/fd/{theirs}"))].contains(&Some(default)) {
        return Ok(());
    }
    let message = format!(
        "Unit {number} is also used by code that gfortran compiled, which has its own units; \
         compile that code with ferrotran"
    );
    Err(Error::new(iostat::BAD_UNIT, message))
}
