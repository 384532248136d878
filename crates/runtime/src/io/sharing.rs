//! Standard input and output, which other code of the process uses through buffers of its own.
//!
//! Output stays in order if each side flushes before the other writes. Of input we take no more
//! than the program has read: a pipe is read a line at a time, and for a file the two runtimes
//! hand the position to each other.

use super::stream::Stream;
use crate::sys::{self, libgfortran};
use ferrotran_abi::io::{INPUT_UNIT, OUTPUT_UNIT};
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
