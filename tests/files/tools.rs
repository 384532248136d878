//! What some tests need beyond Rust and `cc`.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

static LACKS_EMULATOR: LazyLock<bool> = LazyLock::new(crate::emulated::is_excused);

#[derive(Clone, Copy)]
pub enum Tool {
    Ptxas,
    Valgrind,
    Gpu,
    NvidiaHeaders,
    /// With the cross compiler, and Rust's library for the other host.
    Emulator,
}

impl Tool {
    pub fn is_excused(self) -> bool {
        match self {
            Tool::Ptxas => is_excused("ptxas"),
            Tool::Valgrind => is_excused("valgrind"),
            Tool::NvidiaHeaders => {
                is_excused("c++") || !are_required() && nvidia_headers().is_none()
            }
            Tool::Emulator => *LACKS_EMULATOR,
            Tool::Gpu => !std::path::Path::new("/dev/nvidiactl").exists(),
        }
    }
}

/// The program is missing, and its tests are to be reported as ignored instead of failing.
pub fn is_excused(program: &str) -> bool {
    !are_required() && find(program).is_none()
}

pub fn are_required() -> bool {
    env::var_os("FERROTRAN_REQUIRE_TOOLS").is_some()
}

fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.is_file())
}

/// Their folder in the toolkit that `ptxas` belongs to.
pub fn nvidia_headers() -> Option<PathBuf> {
    let toolkit = find("ptxas")?.parent()?.parent()?.to_owned();
    let folder = toolkit.join(format!("targets/{}-linux/include", env::consts::ARCH));
    folder.join("cublas_v2.h").exists().then_some(folder)
}
