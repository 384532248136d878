//! The start and the ends of a program.

use crate::foreign::{self, Place};
use std::ffi::{c_char, c_void};
use std::io::{IsTerminal, Write};

/// The exit status after a run-time error.
const ERROR_STATUS: i32 = 2;

/// Writes one line to standard error, after all output so far.
pub fn report(parts: &[&[u8]]) {
    let mut line = parts.concat();
    line.push(b'\n');
    // There is nowhere left to report a failure to.
    let _ = std::io::stderr().write_all(&line);
}

/// Ends the program. Buffered output reaches its files.
pub fn exit(status: i32) -> ! {
    std::process::exit(status)
}

/// Reports a run-time error and ends the program.
pub fn fatal(place: Place, message: &str) -> ! {
    report(&[format!("{place}Fortran runtime error: {message}").as_bytes()]);
    exit(ERROR_STATUS)
}

fn stop(error: i32, quiet: i32, code: Option<&[u8]>, status: i32) -> ! {
    match (quiet != 0, error != 0, code) {
        (true, ..) | (_, false, None) => {}
        (_, false, Some(code)) => report(&[b"STOP ", code]),
        (_, true, code) => report(&[b"ERROR STOP ", code.unwrap_or_default()]),
    }
    exit(status)
}

/// Waits for the user. With nobody to ask, as in a batch job, the program goes on.
fn pause(code: &[u8]) {
    report(&[b"PAUSE ", code]);
    if std::io::stdin().is_terminal() {
        report(&[b"To resume execution, type go.  Other input will terminate the job."]);
        let mut answer = String::new();
        if std::io::stdin().read_line(&mut answer).is_err() || answer.trim() != "go" {
            exit(0);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_program_start(_argc: i32, _argv: *const *const c_char, _convert: i32) {}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_program_finish() {}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_stop(error: i32, quiet: i32) -> ! {
    stop(error, quiet, None, error)
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_stop_integer(error: i32, quiet: i32, code: i64) -> ! {
    stop(error, quiet, Some(code.to_string().as_bytes()), code as i32)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_stop_string(
    error: i32,
    quiet: i32,
    text: *const u8,
    length: i64,
) -> ! {
    // SAFETY: the ABI passes a string.
    stop(error, quiet, Some(unsafe { foreign::string(text, length) }), error)
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_pause() {
    pause(b"");
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_pause_integer(code: i64) {
    pause(code.to_string().as_bytes());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_pause_string(text: *const u8, length: i64) {
    // SAFETY: the ABI passes a string.
    pause(unsafe { foreign::string(text, length) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_fatal(place: Place, message: *const u8, length: i64) -> ! {
    // SAFETY: the ABI passes a string.
    fatal(place, &String::from_utf8_lossy(unsafe { foreign::string(message, length) }))
}

#[unsafe(no_mangle)]
extern "C" fn ferrotran_allocation_failed(place: Place, bytes: i64) -> ! {
    report(&[format!("{place}Fortran runtime error: Cannot allocate {bytes} bytes").as_bytes()]);
    exit(1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ferrotran_move_bytes(to: *mut c_void, from: *const c_void, bytes: i64) {
    if bytes > 0 {
        // SAFETY: the ABI passes two blocks of this size.
        unsafe { libc::memmove(to, from, bytes as usize) };
    }
}
