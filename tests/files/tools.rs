//! What some tests need beyond Rust and `cc`.

use std::env;

#[derive(Clone, Copy)]
pub enum Tool {
    Ptxas,
    Valgrind,
    Gpu,
}

impl Tool {
    pub fn is_excused(self) -> bool {
        match self {
            Tool::Ptxas => is_excused("ptxas"),
            Tool::Valgrind => is_excused("valgrind"),
            Tool::Gpu => !std::path::Path::new("/dev/nvidiactl").exists(),
        }
    }
}

/// The program is missing, and its tests are to be reported as ignored instead of failing.
pub fn is_excused(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::var_os("FERROTRAN_REQUIRE_TOOLS").is_none()
        && !env::split_paths(&path).any(|folder| folder.join(program).is_file())
}
