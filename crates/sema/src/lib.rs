//! Names, types and constants: a syntax tree to a fully explicit typed program.

pub mod constant;
pub mod program;

use ferrotran_source::{Diagnostic, SourceMap, Span};
use ferrotran_syntax::ast;
use program::Program;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folders searched for module files, in order.
    pub module_paths: Vec<PathBuf>,
    pub implicit_none: bool,
    pub default_integer_8: bool,
    pub default_real_8: bool,
    /// With `default_real_8`, DOUBLE PRECISION stays at kind 8 instead of moving to 16.
    pub default_double_8: bool,
    /// `-fno-automatic`: the local variables of procedures that are not recursive are saved.
    pub no_automatic: bool,
    /// `-frecursive`: large local arrays stay on the stack.
    pub recursive: bool,
    /// A mismatch with an explicit interface's type, kind or rank is a warning when the procedure
    /// is external.
    pub allow_argument_mismatch: bool,
    pub openmp: bool,
    pub openacc: bool,
    /// The value of `compiler_options()`.
    pub compiler_options: String,
}

#[derive(Debug)]
pub struct Analysis {
    /// Fit for lowering only if no diagnostic is an error.
    pub program: Program,
    /// The name and contents of a file for each module defined.
    pub module_files: Vec<(String, Vec<u8>)>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Analyses a file that parsed without errors. The sources of the intrinsic modules that it uses
/// are added to `sources`.
pub fn analyse(_file: &ast::File, _sources: &mut SourceMap, _options: &Options) -> Analysis {
    let diagnostics = vec![Diagnostic::error(Span::default(), "analysis is not written yet")];
    Analysis { program: Program::default(), module_files: Vec::new(), diagnostics }
}
