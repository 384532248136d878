//! The system's C compiler, which compiles C files and links.

use crate::cli::{Goal, Invocation};
use crate::failure::{Failure, Result};
use crate::files::Scratch;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));
const OFFLOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/offload.a"));

/// Each is linked only if something uses it.
const SYSTEM_LIBRARIES: [&str; 6] =
    ["-Wl,--push-state,--as-needed", "-lgomp", "-lm", "-lpthread", "-ldl", "-Wl,--pop-state"];

/// Compiles a C file as far as the goal asks. There is no file if it is only to be checked.
pub fn compile_c(
    invocation: &Invocation,
    scratch: &Scratch,
    source: &Path,
) -> Result<Option<PathBuf>> {
    let stage = match invocation.goal {
        Goal::Preprocessed => "-E",
        Goal::Checked => "-fsyntax-only",
        Goal::Assembly => "-S",
        Goal::Object | Goal::Linked => "-c",
        _ => {
            let source = source.display();
            return Err(Failure::User(format!("`--emit` needs Fortran, which `{source}` is not")));
        }
    };
    let output = scratch.fresh(&object_name(source));
    run(invocation, cc().args(&invocation.c_flags).arg(stage).arg(source).arg("-o").arg(&output))?;
    Ok((invocation.goal != Goal::Checked).then_some(output))
}

pub fn object_name(source: &Path) -> String {
    format!("{}.o", source.file_stem().unwrap_or_default().display())
}

/// Links objects, libraries and flags, in the order given, with the runtime.
pub fn link(invocation: &Invocation, scratch: &Scratch, words: &[OsString]) -> Result<PathBuf> {
    let output = scratch.fresh("linked");
    let mut command = cc();
    command.args(invocation.shared.then_some("-shared")).arg("-o").arg(&output);
    // The runtime's device routines must come before libgomp's of the same names.
    command.args(words.iter().filter(|word| *word != "-lgomp"));
    command.args([scratch.write("runtime.o", RUNTIME)?, scratch.write("offload.a", OFFLOAD)?]);
    command.args(SYSTEM_LIBRARIES);
    run(invocation, &mut command)?;
    Ok(output)
}

fn cc() -> Command {
    Command::new(std::env::var_os("FERROTRAN_CC").unwrap_or("cc".into()))
}

fn run(invocation: &Invocation, command: &mut Command) -> Result {
    if invocation.verbose {
        eprintln!("{command:?}");
    }
    let status = command.status().map_err(Failure::io("run", command.get_program().as_ref()))?;
    if status.success() { Ok(()) } else { Err(Failure::Reported) }
}
