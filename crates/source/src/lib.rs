//! Fortran source bytes to normalised statements, with a source map and diagnostics.
//!
//! A file becomes lines (`text`), which pass through the preprocessor (`preprocess`), are cut into
//! fields by the rules of their source form (`free`, `fixed`) and are joined into statements
//! (`assemble`). Every byte keeps the place that it came from. Nothing here knows the grammar.

mod assemble;
mod diagnostic;
mod fixed;
mod free;
mod in_hand;
mod include;
mod map;
mod options;
mod preprocess;
mod statement;
mod text;

pub use diagnostic::{Diagnostic, Fix, Severity, has_errors};
pub use map::{FileId, Position, SourceMap, Span, UnsavedFiles};
pub use options::{Form, MacroOption, Options};
pub use preprocess::{defined_macros, preprocessed_text};
pub use statement::{Statement, StatementKind, read_statements};
