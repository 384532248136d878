//! Fortran source bytes to normalised statements, with a source map and diagnostics.

mod diagnostic;
mod map;
mod options;

pub use diagnostic::{Diagnostic, Severity, has_errors};
pub use map::{FileId, Position, SourceMap, Span};
pub use options::{Form, MacroOption, Options};
