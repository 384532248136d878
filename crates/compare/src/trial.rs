//! Building and running one program with one compiler.

use crate::{cause, naming};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

/// Output beyond this many bytes is not looked at.
const OUTPUT_LIMIT: u64 = 16 << 20;
/// The exit statuses by which `timeout` says that time ran out, and that it found no command.
const TIMED_OUT: i32 = 124;
const NOT_FOUND: i32 = 127;

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Passed { output: Vec<u8> },
    Failed { cause: String, detail: String },
}

/// A compiler and the way to run what it builds.
#[derive(Hash)]
pub struct Side {
    compiler: Vec<String>,
    runner: Vec<String>,
    time_limit: u32,
    input_extension: Option<String>,
}

struct Finished {
    status: ExitStatus,
    output: Vec<u8>,
    errors: String,
}

impl Side {
    pub fn new(
        compiler: &str,
        runner: &str,
        time_limit: u32,
        input_extension: Option<String>,
    ) -> io::Result<Side> {
        let split = |command: &str| {
            let unclosed = || io::Error::other(format!("`{command}` has an unclosed quotation"));
            let mut words = shlex::split(command).ok_or_else(unclosed)?;
            // Commands run in a scratch folder.
            if let Some(program) = words.first_mut().filter(|word| word.contains('/')) {
                *program = std::path::absolute(&program)?.display().to_string();
            }
            io::Result::Ok(words)
        };
        Ok(Side { compiler: split(compiler)?, runner: split(runner)?, time_limit, input_extension })
    }

    pub fn try_program(&self, source: &Path) -> io::Result<Outcome> {
        let scratch = tempfile::tempdir()?;
        let mut compile = self.limited(&self.compiler);
        let built = finish(compile.arg(source).args(["-o", "program"]), scratch.path(), None)?;
        if built.status.code() == Some(NOT_FOUND) {
            return Err(io::Error::other(format!("cannot run `{}`", self.compiler.join(" "))));
        }
        if !built.status.success() {
            return Ok(built.failure("compile"));
        }
        let mut run = self.limited(&self.runner);
        let ran = finish(run.arg("./program"), scratch.path(), self.input_of(source))?;
        Ok(match ran.status.success() {
            true => Outcome::Passed { output: ran.output },
            false => ran.failure("run"),
        })
    }

    /// Like `try_program`, but once for each command and text of the source and its input.
    pub fn try_cached(&self, source: &Path, cache: &Path) -> io::Result<Outcome> {
        let mut hasher = DefaultHasher::new();
        (self, source, std::fs::read(source).map_err(naming(source))?).hash(&mut hasher);
        self.input_of(source).map(std::fs::read).transpose()?.hash(&mut hasher);
        let entry = cache.join(format!("{:016x}", hasher.finish()));
        let cached = std::fs::read(&entry).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        if let Some(outcome) = cached {
            return Ok(outcome);
        }
        let outcome = self.try_program(source)?;
        let bytes = postcard::to_stdvec(&outcome).map_err(io::Error::other)?;
        std::fs::write(&entry, bytes).map_err(naming(&entry))?;
        Ok(outcome)
    }

    fn input_of(&self, source: &Path) -> Option<PathBuf> {
        Some(source.with_extension(self.input_extension.as_ref()?)).filter(|path| path.exists())
    }

    fn limited(&self, words: &[String]) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--kill-after=2", &self.time_limit.to_string()]).args(words);
        command
    }
}

fn finish(command: &mut Command, folder: &Path, input: Option<PathBuf>) -> io::Result<Finished> {
    let (output, errors) = (folder.join(".stdout"), folder.join(".stderr"));
    let input = input.map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from);
    command.stdin(input).stdout(File::create(&output)?).stderr(File::create(&errors)?);
    let status = command.current_dir(folder).status().map_err(naming("timeout".as_ref()))?;
    let read = |path| {
        let mut bytes = Vec::new();
        File::open(path)?.take(OUTPUT_LIMIT).read_to_end(&mut bytes).map(|_| bytes)
    };
    let errors = String::from_utf8_lossy(&read(errors)?).into_owned();
    Ok(Finished { status, output: read(output)?, errors })
}

impl Finished {
    fn failure(&self, stage: &str) -> Outcome {
        let detail = match (self.status.code(), self.status.signal(), cause::key_line(&self.errors))
        {
            (Some(TIMED_OUT), ..) => "out of time".into(),
            (_, _, Some(line)) => line.into(),
            (_, Some(signal), None) => format!("signal {signal}"),
            (code, None, None) => format!("exit status {}", code.unwrap_or_default()),
        };
        Outcome::Failed { cause: format!("{stage}: {}", cause::generalised(&detail)), detail }
    }
}
