//! A shared library that is loaded when it is first needed.

use crate::{Failure, Result};
use libloading::os::unix::{Library, RTLD_LAZY};
use std::sync::OnceLock;

pub struct LazyLibrary {
    /// What a user knows it as.
    title: &'static str,
    /// One for each version that serves, newest first.
    files: &'static [&'static str],
    loaded: OnceLock<std::result::Result<Library, String>>,
}

impl LazyLibrary {
    pub const fn new(title: &'static str, files: &'static [&'static str]) -> LazyLibrary {
        LazyLibrary { title, files, loaded: OnceLock::new() }
    }

    /// A version that the program already has comes first, so that its C code can share handles.
    fn load(&self) -> std::result::Result<Library, String> {
        // SAFETY: these libraries' initialisers have no preconditions.
        let open = |file: &str, flags| unsafe { Library::open(Some(file), RTLD_LAZY | flags) };
        if let Some(library) = self.files.iter().find_map(|file| open(file, libc::RTLD_NOLOAD).ok())
        {
            return Ok(library);
        }
        let mut causes = Vec::new();
        for file in self.files {
            match open(file, 0) {
                Ok(library) => return Ok(library),
                Err(error) => causes.push(error.to_string()),
            }
        }
        Err(format!(
            "Cannot load {}; install it, or add its folder to LD_LIBRARY_PATH ({})",
            self.title,
            causes.join("; ")
        ))
    }

    /// # Safety
    /// `F` must be the type of that function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        let loaded = self.loaded.get_or_init(|| self.load());
        let library = loaded.as_ref().map_err(|cause| Failure::Fatal(cause.clone()))?;
        // SAFETY: the caller's promise, and the library stays loaded.
        let symbol = unsafe { library.get::<F>(name.as_bytes()) };
        symbol.map(|function| *function).map_err(|error| Failure::Fatal(error.to_string()))
    }
}
