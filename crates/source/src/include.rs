//! Finding the file that INCLUDE or `#include` names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::{Diagnostic, FileId, Options, SourceMap, Span};

pub(crate) const MAX_INCLUDE_DEPTH: usize = 200;

/// The folder that built-in files appear to be in.
pub(crate) const BUILT_IN: &str = "<built-in>";

pub(crate) fn path_from(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Searches beside the file that holds `at`, beside the main file, in the include folders, and
/// among the built-in files.
pub(crate) fn find(
    map: &mut SourceMap,
    options: &Options,
    main: FileId,
    name: &Path,
    at: Span,
) -> Result<FileId, Diagnostic> {
    let neighbours = [map.file_holding(at).unwrap_or(main), main];
    let folders = neighbours.iter().filter_map(|&file| map.path(file).parent());
    let found = folders
        .chain(options.include_dirs.iter().map(PathBuf::as_path))
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    if let Some(path) = found {
        return map.load(&path).map_err(|error| {
            Diagnostic::error(at, format!("cannot read `{}`: {error}", path.display()))
        });
    }
    match options.builtin_includes.iter().find(|(builtin, _)| name == Path::new(builtin)) {
        Some((_, bytes)) => Ok(map.named(&Path::new(BUILT_IN).join(name), bytes)),
        None => {
            let message = format!("cannot find the include file `{}`", name.display());
            Err(Diagnostic::error(at, message).with_help("name its folder with -I"))
        }
    }
}

pub(crate) fn too_deep(name: &Path, at: Span) -> Diagnostic {
    let name = name.display();
    Diagnostic::error(at, format!("include files are nested more than {MAX_INCLUDE_DEPTH} deep"))
        .with_help(format!("`{name}` probably includes itself, directly or through other files"))
}
