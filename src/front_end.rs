//! The options with which the front end reads and analyses one file.

use crate::cli::{Goal, Invocation};
use crate::macros;
use ferrotran_source::Form;
use std::path::{Path, PathBuf};

impl Invocation {
    /// `stated` is what `-x` said of its form and of preprocessing.
    pub fn source_options(
        &self,
        path: &Path,
        stated: Option<(Form, bool)>,
    ) -> ferrotran_source::Options {
        let Invocation { source, form, preprocess, module_folder, goal, .. } = self;
        let by_extension = ferrotran_source::Options::for_path(path);
        let (stated_form, stated_preprocess) = stated.unzip();
        // As in gfortran, `-x f95` leaves an extension that means fixed form in force.
        let stated_form = stated_form.filter(|&form| form == Form::Fixed);
        let preprocess = preprocess.or(stated_preprocess).unwrap_or(by_extension.preprocess);
        let cuda = self.is_cuda(path);
        ferrotran_source::Options {
            cuda,
            form: form.or(stated_form).unwrap_or(by_extension.form),
            preprocess: preprocess || *goal == Goal::Preprocessed,
            macros: macros::predefined(self, cuda).chain(source.macros.iter().cloned()).collect(),
            include_dirs: source.include_dirs.iter().chain(module_folder).cloned().collect(),
            builtin_includes: ferrotran_sema::BUILTIN_INCLUDES.to_vec(),
            ..source.clone()
        }
    }

    fn is_cuda(&self, path: &Path) -> bool {
        self.source.cuda || ferrotran_source::Options::for_path(path).cuda
    }

    /// CUDA Fortran is written for nvfortran, where formats may always leave out widths.
    pub fn has_default_widths(&self, path: &Path) -> bool {
        self.lower.default_widths || self.is_cuda(path)
    }

    pub fn sema_options(&self, path: &Path, module_folder: &Path) -> ferrotran_sema::Options {
        // What this command has just written must hide any older file of the same name.
        let first = [module_folder, Path::new("")].into_iter().chain(path.parent());
        let included = self.source.include_dirs.iter().cloned();
        let module_paths = first.map(PathBuf::from).chain(included).collect();
        ferrotran_sema::Options {
            module_paths,
            host: self.host,
            cuda: self.is_cuda(path),
            optional_warnings: self.warnings.wants_optional(),
            format_fault: Some(match self.has_default_widths(path) {
                true => |text| ferrotran_runtime::io::fault_in_format(text, true),
                false => |text| ferrotran_runtime::io::fault_in_format(text, false),
            }),
            ..self.sema.clone()
        }
    }
}
