//! Fortran statements and directives to a syntax tree.
//!
//! There is no lexer, as fixed form has no blanks to end a token: a `Cursor` reads the text of one
//! normalised statement. `statement` and `directive` say what each statement is, and `structure`
//! nests them into constructs and units. Nothing here knows what a name means.

pub mod ast;
mod cursor;
mod directive;
mod expr;
mod hints;
mod literal;
mod statement;
mod structure;

use ferrotran_source::{Diagnostic, FileId, Options, SourceMap, has_errors, read_statements};

/// How deep parentheses may nest in an expression, and constructs in a file.
pub const MAX_NESTING: usize = 2_000;

/// The most operators and selectors on one path through an expression, as in `a + b + ...`.
pub const MAX_EXPRESSION_HEIGHT: usize = 100_000;

/// Parses `file` and whatever it includes. If there are errors, the tree is incomplete and may
/// hold placeholders. Input at the nesting limits needs a stack of about 100 MB.
pub fn parse(map: &mut SourceMap, file: FileId, options: &Options) -> (ast::File, Vec<Diagnostic>) {
    let (statements, mut diagnostics) = read_statements(map, file, options);
    // With statements missing, the parser's errors would only mislead.
    if has_errors(&diagnostics) {
        return (ast::File::default(), diagnostics);
    }
    let tree = structure::parse_file(statements, options, &mut diagnostics);
    (tree, diagnostics)
}

/// With the errors of [`parse`], but it goes on with whatever statements can be read, as when an INCLUDE is missing.
pub fn parse_what_remains(
    map: &mut SourceMap,
    file: FileId,
    options: &Options,
) -> (ast::File, Vec<Diagnostic>) {
    let (statements, mut diagnostics) = read_statements(map, file, options);
    let mut of_parser = Vec::new();
    let tree = structure::parse_file(statements, options, &mut of_parser);
    if !has_errors(&diagnostics) {
        diagnostics.extend(of_parser);
    }
    (tree, diagnostics)
}
