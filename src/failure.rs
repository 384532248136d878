//! The ways in which a command can fail, and what the user is told.

use ferrotran_ir::Location;
use ferrotran_source::{FileId, Position, SourceMap, Span};
use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::{AssertUnwindSafe, PanicHookInfo, catch_unwind};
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

/// Runs the work on one file, and after a panic shows the line that it had reached.
pub fn locating_panics<T>(work: impl FnOnce(&mut SourceMap) -> Result<T>) -> Result<T> {
    let mut sources = SourceMap::new();
    let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut sources)));
    let span = take_span_in_hand(&sources);
    outcome.unwrap_or_else(|_| {
        eprintln!("{}", line_in_hand(&sources, span));
        Err(Failure::Panicked)
    })
}

/// What the latest stage of the compiler was working on.
pub fn take_span_in_hand(sources: &SourceMap) -> Span {
    let (in_text, in_ir) = (Span::take_in_hand(), Location::take_in_hand());
    if in_ir.line == 0 { in_text } else { span_at(sources, in_ir) }
}

pub fn span_at(sources: &SourceMap, Location { file, line, column, .. }: Location) -> Span {
    sources.span_at(Position { file: FileId(file), line, column })
}

pub fn line_in_hand(sources: &SourceMap, span: Span) -> String {
    let Some(text) = sources.line_text(span) else { return "It had reached no statement.".into() };
    let Position { file, line, .. } = sources.position(span);
    let (path, text) = (sources.path(file).display(), String::from_utf8_lossy(text));
    format!("It was compiling {path}:{line}: {}", text.trim())
}

/// Runs LLVM on the code of a source file.
pub fn reporting_llvm_crashes<T>(source: &Path, work: impl FnOnce() -> T) -> T {
    let message = format!("LLVM crashed while compiling {}", source.display());
    ferrotran_llvm::reporting_crashes(internal_report(&message), INTERNAL_ERROR, work)
}

fn internal_report(message: &str) -> String {
    format!(
        "ferrotran: internal error: {message}\n\
         This is a bug in ferrotran. Please report it with the source file and the command.\n"
    )
}

fn report_internal(message: &str) {
    eprint!("{}", internal_report(message));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stage_leaves_the_line_that_it_reached() {
        let mut sources = SourceMap::new();
        let file = sources.add("a.f90", b"subroutine s(i)\n  i = 1\n  i = i + 2\nend\n");
        let reached = |sources: &SourceMap| line_in_hand(sources, take_span_in_hand(sources));
        assert_eq!(reached(&sources), "It had reached no statement.");
        let (tree, _) = ferrotran_syntax::parse(&mut sources, file, &Default::default());
        assert!(reached(&sources).starts_with("It was compiling a.f90:"));
        let analysis = ferrotran_sema::analyse(&tree, &mut sources, &Default::default());
        assert_eq!(reached(&sources), "It was compiling a.f90:3: i = i + 2");
        let (module, _) = ferrotran_lower::lower(&analysis.program, &sources, &Default::default());
        assert!(reached(&sources).starts_with("It was compiling a.f90:"));
        assert!(ferrotran_passes::run(module, &Default::default()).is_ok());
        assert!(reached(&sources).starts_with("It was compiling a.f90:"));
    }

    #[test]
    fn a_panic_becomes_a_failure() {
        assert!(matches!(locating_panics::<()>(|_| panic!("a fault")), Err(Failure::Panicked)));
    }
}
