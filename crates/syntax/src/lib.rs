//! Fortran statements and directives to a syntax tree.

pub mod ast;

use ferrotran_source::{Diagnostic, FileId, Options, SourceMap, Span};

/// Parses `file` and whatever it includes.
pub fn parse(_: &mut SourceMap, _: FileId, _: &Options) -> (ast::File, Vec<Diagnostic>) {
    (
        ast::File::default(),
        vec![Diagnostic::error(Span::default(), "the parser is not written yet")],
    )
}
