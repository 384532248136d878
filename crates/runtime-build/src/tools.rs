//! The C compiler and binutils that put the library together.

use crate::Result;
use std::ffi::OsString;
use std::process::{Command, Stdio};

pub struct Tools {
    pub cc: OsString,
    pub ar: OsString,
    pub nm: OsString,
    pub objcopy: OsString,
    /// Rust must be told to link with `cc`.
    pub are_cross: bool,
}

impl Tools {
    /// This machine's own, unless `CC`, `AR`, `NM` or `OBJCOPY` names another.
    pub fn native() -> Tools {
        let tool = |name: &str| std::env::var_os(name.to_uppercase()).unwrap_or(name.into());
        Tools {
            cc: tool("cc"),
            ar: tool("ar"),
            nm: tool("nm"),
            objcopy: tool("objcopy"),
            are_cross: false,
        }
    }

    /// A cross compiler, with the binutils that it uses.
    pub fn of_cross_compiler(cc: OsString) -> Result<Tools> {
        let tool = |name: &str| -> Result<OsString> {
            let path = output_of(Command::new(&cc).arg(format!("-print-prog-name={name}")))?;
            Ok(path.trim_end().into())
        };
        Ok(Tools {
            ar: tool("ar")?,
            nm: tool("nm")?,
            objcopy: tool("objcopy")?,
            cc,
            are_cross: true,
        })
    }
}

/// Runs a command, whose messages go to standard error.
pub fn output_of(command: &mut Command) -> Result<String> {
    match command.stdin(Stdio::null()).stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => Err(format!("{command:?} failed: {}", output.status)),
        Err(error) => Err(format!("cannot run `{}`: {error}", command.get_program().display())),
    }
}

pub fn run(command: &mut Command) -> Result {
    output_of(command).map(drop)
}
