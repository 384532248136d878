//! What `ferrotran lsp` and `xref` take from the driver: the meaning of options, and the later stages.

use crate::cli::{self, Invocation, Language, language_of};
use crate::failure::{Failure, Result, span_at};
use ferrotran_passes::{self as passes, Remark};
use ferrotran_project::Settings;
use ferrotran_sema::program::Program;
use ferrotran_source::{Diagnostic, SourceMap, Span, has_errors};
use std::path::Path;
use std::rc::Rc;

struct Driver;

impl ferrotran_lsp::Driver for Driver {
    fn settings(&self, options: &[String]) -> Rc<dyn Settings> {
        let mut invocation = cli::parse_what_is_known(options.iter().map(Into::into).collect());
        invocation.source.skips_missing_includes = true;
        Rc::new(invocation)
    }

    fn is_fortran(&self, path: &Path) -> bool {
        matches!(language_of(path), Some(Language::Fortran(_)))
    }
}

pub fn serve(options: Vec<String>) -> Result {
    ferrotran_lsp::serve(&Driver, options).map_err(Failure::User)
}

impl Settings for Invocation {
    fn source_options(&self, path: &Path, has_directives: bool) -> ferrotran_source::Options {
        let mut options = self.source_options(path, None);
        // Many builds preprocess every file.
        options.preprocess |= has_directives && self.preprocess.is_none();
        options
    }

    fn sema_options(&self, path: &Path) -> ferrotran_sema::Options {
        self.sema_options(path, self.module_folder.as_deref().unwrap_or(Path::new("")))
    }

    fn shown(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        self.warnings.apply(diagnostic)
    }

    fn offload(
        &self,
        program: &Program,
        sources: &SourceMap,
    ) -> (Vec<(Span, String)>, Vec<Diagnostic>) {
        let (module, mut diagnostics) = ferrotran_lower::lower(program, sources, &self.lower);
        if has_errors(&diagnostics) {
            return (Vec::new(), diagnostics);
        }
        let placed = |Remark { location, message }| (span_at(sources, location), message);
        // Standard output belongs to the protocol.
        let options = passes::Options { print_after: None, ..self.passes.clone() };
        let remarks = match passes::offload_remarks(module, &options) {
            Ok(remarks) => remarks,
            Err(passes::Error::Refused(errors)) => {
                let errors = errors.into_iter().map(placed);
                diagnostics.extend(errors.map(|(span, message)| Diagnostic::error(span, message)));
                return (Vec::new(), diagnostics);
            }
            Err(passes::Error::Internal(fault)) => {
                let (span, message) = placed(fault);
                let message =
                    format!("ferrotran has failed here; please report that as a bug: {message}");
                return (Vec::new(), vec![Diagnostic::error(span, message)]);
            }
        };
        let warnings = remarks.warnings.into_iter().chain(remarks.serial_loops).map(placed);
        diagnostics.extend(warnings.map(|(span, message)| Diagnostic::warning(span, message)));
        (remarks.notes.into_iter().map(placed).collect(), diagnostics)
    }
}
