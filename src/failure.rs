//! The ways in which a command can fail, and what the user is told.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::PanicHookInfo;
use std::path::Path;
use std::process::ExitCode;

/// The exit status for a fault of the compiler, as in GCC.
const INTERNAL_ERROR: u8 = 4;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Something that the user can put right.
    User(String),
    /// Diagnostics, or another tool's messages, have been printed.
    Reported,
    Internal(String),
    /// The panic hook has printed the message.
    Panicked,
}

impl Failure {
    /// For `map_err`: an I/O error met in trying to `verb` a file.
    pub fn io(verb: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Failure {
        move |error| Failure::User(format!("cannot {verb} `{}`: {error}", path.display()))
    }

    pub fn report(self) -> ExitCode {
        match &self {
            Failure::User(message) => eprintln!("ferrotran: error: {message}"),
            Failure::Internal(message) => report_internal(message),
            Failure::Reported | Failure::Panicked => {}
        }
        match self {
            Failure::User(_) | Failure::Reported => ExitCode::FAILURE,
            Failure::Internal(_) | Failure::Panicked => INTERNAL_ERROR.into(),
        }
    }
}

impl From<ferrotran_llvm::Error> for Failure {
    fn from(error: ferrotran_llvm::Error) -> Failure {
        match error {
            ferrotran_llvm::Error::Rejected(_) => Failure::Internal(error.to_string()),
            _ => Failure::User(error.to_string()),
        }
    }
}

pub fn report_panic(panic: &PanicHookInfo) {
    let place = panic.location().map(|place| format!(" ({place})")).unwrap_or_default();
    report_internal(&format!("{}{place}", panic.payload_as_str().unwrap_or("panic")));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        eprintln!("{backtrace}");
    }
}

fn report_internal(message: &str) {
    eprintln!("ferrotran: internal error: {message}");
    eprintln!("This is a bug in ferrotran. Please report it with the source file and the command.");
}
