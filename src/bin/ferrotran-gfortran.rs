//! Runs the `ferrotran` beside it, for build scripts that look for "gfortran" in a compiler's name.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let compiler = std::env::current_exe().unwrap_or_default().with_file_name("ferrotran");
    let error = Command::new(&compiler).args(std::env::args_os().skip(1)).exec();
    eprintln!("ferrotran-gfortran: cannot run `{}`: {error}", compiler.display());
    ExitCode::FAILURE
}
