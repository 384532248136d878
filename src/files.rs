//! Writing files. Everything is made in a scratch folder and moved into place whole, so that a
//! failure leaves no partial output.

use crate::cli::{Invocation, Language, language_of};
use crate::failure::{Failure, Result};
use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The output path that stands for standard output.
pub const STANDARD_OUTPUT: &str = "-";

pub struct Scratch {
    folder: TempDir,
    count: Cell<usize>,
}

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let folder = TempDir::with_prefix("ferrotran-")
            .map_err(Failure::io("make a folder in", &std::env::temp_dir()))?;
        Ok(Scratch { folder, count: Cell::new(0) })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A path that is not in use. The linker's messages show it, so it ends in `name`.
    pub fn fresh(&self, name: &str) -> PathBuf {
        self.path().join(format!("{}-{name}", self.count.replace(self.count.get() + 1)))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.fresh(name);
        fs::write(&path, contents).map_err(Failure::io("write", &path))?;
        Ok(path)
    }

    /// Leaves the file alone if it is unchanged, so that build tools do not rebuild its users.
    pub fn update(&self, destination: &Path, contents: &[u8]) -> Result {
        if fs::read(destination).is_ok_and(|old| old == contents) {
            return Ok(());
        }
        install(&self.write("update", contents)?, destination)
    }
}

/// Ours within the folder that an XDG variable names, or else within `usual` in the user's home.
pub fn user_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let stated = std::env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    Some(stated.or_else(|| Some(std::env::home_dir()?.join(usual)))?.join("ferrotran"))
}

/// Refuses an output that would take the place of an input, or machine code that would take the
/// place of any source file, as after `-o` with a forgotten name.
pub fn protect_sources(invocation: &Invocation, output: &Path, is_text: bool) -> Result {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    let Some(existing) = identity(output).filter(|_| output.is_file()) else { return Ok(()) };
    let is_fortran = matches!(language_of(output), Some(Language::Fortran(_)));
    let is_source = is_fortran || output.extension().is_some_and(|extension| extension == "c");
    if is_source && !is_text
        || invocation.input_files().any(|input| identity(input) == Some(existing))
    {
        let output = output.display();
        return Err(Failure::User(format!(
            "the output would overwrite the source file `{output}`"
        )));
    }
    Ok(())
}

/// Puts a finished file in place in one step.
pub fn install(finished: &Path, destination: &Path) -> Result {
    let pour = |sink: &mut dyn io::Write| io::copy(&mut File::open(finished)?, sink).map(drop);
    let attempt = || {
        if destination == Path::new(STANDARD_OUTPUT) {
            let closed_early = |error: &io::Error| error.kind() == ErrorKind::BrokenPipe;
            return pour(&mut io::stdout())
                .or_else(|error| if closed_early(&error) { Ok(()) } else { Err(error) });
        }
        // A device such as /dev/null, or a link such as /dev/stdout, must not be replaced.
        if destination.exists() && (!destination.is_file() || destination.starts_with("/dev")) {
            return pour(&mut File::create(destination)?);
        }
        let folder = destination.parent().unwrap_or(Path::new(""));
        let mut beside = tempfile::Builder::new();
        beside.prefix(".ferrotran-");
        let staged = beside.make_in(folder, |path| File::create_new(path))?.into_temp_path();
        fs::copy(finished, &staged)?;
        Ok(staged.persist(destination)?)
    };
    attempt().map_err(Failure::io("write", destination))
}
