//! Finds the object files whose device code this version's runtime cannot run.

use crate::failure::{Failure, Result};
use ferrotran_passes::device::carried;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef};
use std::path::{Path, PathBuf};

/// The entry points by which earlier versions launched kernels.
const RETIRED: [&str; 2] = ["ferrotran_launch", "ferrotran_launch_in_environment"];

fn is_outdated<'a>(bytes: impl ReadRef<'a>) -> bool {
    let Ok(file) = object::File::parse(bytes) else { return false };
    let carried = file.section_by_name(carried::SECTION).and_then(|section| section.data().ok());
    let mut needed =
        file.symbols().chain(file.dynamic_symbols()).filter(ObjectSymbol::is_undefined);
    carried.is_some_and(|section| !carried::is_current(section))
        || needed.any(|symbol| symbol.name().is_ok_and(|name| RETIRED.contains(&name)))
}

/// The name of the file if it is outdated, or those of its outdated members if it is an archive.
pub fn objects_in(path: &Path) -> Vec<String> {
    let mut names = Vec::new();
    let Ok(file) = std::fs::File::open(path) else { return names };
    let bytes = ReadCache::new(file);
    if is_outdated(&bytes) {
        names.push(path.display().to_string());
    }
    for member in ArchiveFile::parse(&bytes).iter().flat_map(ArchiveFile::members).flatten() {
        let (start, size) = member.file_range();
        if is_outdated(bytes.range(start, size)) {
            names.push(format!("{}({})", path.display(), String::from_utf8_lossy(member.name())));
        }
    }
    names
}

/// Fails if any of the files is outdated.
pub fn refuse<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result {
    let names: Vec<String> = paths.into_iter().flat_map(|path| objects_in(path)).collect();
    let (verb, pronoun) = match names.len() {
        0 => return Ok(()),
        1 => ("has", "it"),
        _ => ("have", "them"),
    };
    Err(Failure::User(format!(
        "`{}` {verb} device code from another version of ferrotran; recompile {pronoun}",
        names.join("`, `")
    )))
}
