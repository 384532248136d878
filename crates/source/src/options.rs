//! How source files are read.

use std::path::{Path, PathBuf};

/// The source form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Free,
    Fixed,
}

/// A `-D` or `-U` option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// The text after `-D`: `NAME`, `NAME=VALUE` or `NAME(A,B)=VALUE`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub form: Form,
    pub preprocess: bool,
    /// Applied in order. Only `__FILE__` and `__LINE__` are predefined.
    pub macros: Vec<MacroOption>,
    /// Searched by INCLUDE and `#include`, after the folder of the including file.
    pub include_dirs: Vec<PathBuf>,
    /// Include files that the compiler carries, such as `omp_lib.h`; searched last.
    pub builtin_includes: Vec<(&'static str, &'static [u8])>,
    /// The last significant column in fixed form; `None` is unlimited.
    pub fixed_line_length: Option<usize>,
    /// Code past this column is an error in free form; `None` is unlimited.
    pub free_line_length: Option<usize>,
    pub openmp: bool,
    /// Without `openmp`, keep only the SIMD parts of OpenMP directives.
    pub openmp_simd: bool,
    pub openacc: bool,
    /// A loop's OpenMP directive gives way to an OpenACC one that follows it.
    pub prefers_openacc: bool,
    /// CUDA Fortran, with its `!$cuf`, `!@cuf` and `!dir$ ignore_tkr` lines.
    pub cuda: bool,
    /// Read C escapes such as `\n` in character constants.
    pub backslash: bool,
    /// Fixed-form lines with `D` in column 1 are code rather than comments.
    pub d_lines_as_code: bool,
    /// `-fdec-structure`: STRUCTURE, RECORD and UNION, and `.` in place of `%`.
    pub dec_structures: bool,
    /// A string that is continued in fixed form has blanks up to the last column.
    pub pads_lines: bool,
    /// Read as if an INCLUDE line before the first named it.
    pub pre_include: Option<PathBuf>,
    /// An include file that cannot be read is an error, but the lines after it are still read.
    pub skips_missing_includes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            form: Form::Free,
            preprocess: false,
            macros: Vec::new(),
            include_dirs: Vec::new(),
            builtin_includes: Vec::new(),
            fixed_line_length: Some(72),
            free_line_length: None,
            openmp: false,
            openmp_simd: false,
            openacc: false,
            prefers_openacc: false,
            cuda: false,
            backslash: false,
            d_lines_as_code: false,
            dec_structures: false,
            pads_lines: true,
            pre_include: None,
            skips_missing_includes: false,
        }
    }
}

impl Options {
    /// The defaults for a file: its extension picks the form, and an upper-case one (or `.fpp`)
    /// turns the preprocessor on. `.cuf` means CUDA Fortran.
    pub fn for_path(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let lower = extension.to_ascii_lowercase();
        let fixed = matches!(lower.as_str(), "f" | "for" | "ftn" | "fpp" | "f77");
        Options {
            form: if fixed { Form::Fixed } else { Form::Free },
            preprocess: extension.starts_with('F') || extension == "CUF" || lower == "fpp",
            cuda: lower == "cuf",
            ..Options::default()
        }
    }
}
