//! The ways in which a program ends. On each, buffered output reaches its files first.

use crate::io::units;
use crate::sys;
use std::io::IsTerminal;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

/// The exit status after a run-time error.
pub const RUNTIME_ERROR: i32 = 2;

/// The code of a STOP or PAUSE statement.
pub enum Code<'a> {
    None,
    Integer(i64),
    String(&'a [u8]),
}

fn announce(statement: &str, code: &Code) {
    let code = match code {
        Code::None => Vec::new(),
        Code::Integer(number) => number.to_string().into_bytes(),
        Code::String(text) => text.to_vec(),
    };
    sys::write_error(&[statement.as_bytes(), b" ", &code, b"\n"].concat());
}

/// Waits for the devices, and carries out their kernels' output and STOP statements.
pub type DeviceFinisher = extern "C" fn(is_failing: bool);

static DEVICE_FINISHER: Mutex<Option<DeviceFinisher>> = Mutex::new(None);

pub fn set_device_finisher(finisher: DeviceFinisher) {
    if let Ok(mut slot) = DEVICE_FINISHER.lock() {
        *slot = Some(finisher);
    }
    close_units_at_exit();
}

/// Runs the finisher only once, as it may itself end the program.
pub fn finish_devices(is_failing: bool) {
    if let Some(finisher) = DEVICE_FINISHER.lock().ok().and_then(|mut slot| slot.take()) {
        finisher(is_failing);
    }
}

/// Completes all files. Reports a failure, such as a full disk, and returns whether there was none.
pub fn finish_files() -> bool {
    crate::exports::abandon_statements();
    let outcome = units::finish_all();
    if let Err(error) = &outcome {
        sys::write_error(format!("Fortran runtime error: {}\n", error.message()).as_bytes());
    }
    outcome.is_ok()
}

/// Sees to the files even if the program ends in C code.
pub fn close_units_at_exit() {
    extern "C" fn handler() {
        finish_devices(false);
        if !finish_files() {
            sys::exit_now(RUNTIME_ERROR);
        }
    }
    sys::at_exit(handler);
}

/// Ends the program, with `last_words` after all other output. Of several threads, the first wins.
pub fn exit(status: i32, last_words: impl FnOnce()) -> ! {
    static EXITING_THREAD: AtomicUsize = AtomicUsize::new(0);
    crate::exports::abandon_statements();
    finish_devices(status != 0);
    let thread = sys::thread_id();
    let first = EXITING_THREAD.compare_exchange(0, thread, Ordering::SeqCst, Ordering::SeqCst);
    if first.is_err_and(|first| first != thread) {
        loop {
            std::thread::sleep(std::time::Duration::MAX);
        }
    }
    let status = if finish_files() || status != 0 { status } else { RUNTIME_ERROR };
    last_words();
    if first.is_ok() { std::process::exit(status) } else { sys::exit_now(status) }
}

/// Set by the first STOP statement, to whether it is an ERROR STOP.
static STOPS_WITH_ERROR: OnceLock<bool> = OnceLock::new();

pub fn has_failed(status: i32) -> bool {
    STOPS_WITH_ERROR.get().copied().unwrap_or(status != 0)
}

pub fn stop(error: bool, quiet: bool, code: Code) -> ! {
    STOPS_WITH_ERROR.get_or_init(|| error);
    let status = match code {
        Code::Integer(number) => number as i32,
        _ => error.into(),
    };
    exit(status, || match code {
        _ if quiet => {}
        _ if error => {
            announce("ERROR STOP", &code);
            crate::crash::show_callers();
        }
        Code::None => {}
        _ => announce("STOP", &code),
    })
}

/// Waits for `go` on standard input; anything else ends the program.
pub fn pause(code: Code) {
    if let Err(error) = units::flush_all() {
        fail(None, error.message());
    }
    announce("PAUSE", &code);
    if std::io::stdin().is_terminal() {
        sys::write_error(b"To resume execution, type go. Other input will terminate the job.\n");
    }
    let mut answer = Vec::new();
    crate::library::with_stream(ferrotran_abi::io::INPUT_UNIT.into(), |stream| {
        stream.read_line(&mut answer, usize::MAX)
    });
    if answer.trim_ascii() != b"go" {
        exit(0, || {});
    }
    sys::write_error(b"RESUMED\n");
}

/// Reports a run-time error, after its place in the source where that is known.
pub fn fail(place: Option<&str>, message: &str) -> ! {
    fail_with(RUNTIME_ERROR, place, message)
}

pub fn fail_with(status: i32, place: Option<&str>, message: &str) -> ! {
    let place = place.map(|place| format!("At {place}\n")).unwrap_or_default();
    exit(status, || {
        let image = crate::image::mention();
        sys::write_error(format!("{place}Fortran runtime error{image}: {message}\n").as_bytes());
        crate::crash::show_callers();
    })
}
