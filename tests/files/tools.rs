//! What some tests need beyond Rust and `cc`.

use std::process::Command;

#[derive(Clone, Copy)]
pub enum Tool {
    Ptxas,
    Valgrind,
    Gpu,
}

impl Tool {
    /// It is missing, and its tests are to be reported as ignored instead of failing.
    pub fn is_excused(self) -> bool {
        static MISSING: [std::sync::OnceLock<bool>; 2] = [const { std::sync::OnceLock::new() }; 2];
        let name = match self {
            Tool::Ptxas => "ptxas",
            Tool::Valgrind => "valgrind",
            Tool::Gpu => return !std::path::Path::new("/dev/nvidiactl").exists(),
        };
        let is_missing = || Command::new(name).arg("--version").output().is_err();
        std::env::var_os("FERROTRAN_REQUIRE_TOOLS").is_none()
            && *MISSING[self as usize].get_or_init(is_missing)
    }
}
