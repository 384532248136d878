//! A Fortran test, as its header comments describe it.

use crate::{Outcome, emulated};
use ferrotran_abi::target::{HOSTS, Host};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const TIME_LIMIT_SECONDS: &str = "120";
const DEVICES: [&str; 4] = ["host", "cpu", "sim", "cuda"];

#[derive(Clone, Default)]
pub struct Case {
    pub path: PathBuf,
    /// The one that it is compiled for.
    pub host: &'static Host,
    /// The architectures that it is meant for; all if none is named.
    pub hosts: Vec<String>,
    pub flags: Vec<String>,
    /// Compiled first, each by a command of its own.
    pub with: Vec<PathBuf>,
    pub status: i32,
    /// A test of diagnostics that must compile.
    pub only_warns: bool,
    /// The devices on which it is meant to run; all if none is named.
    pub devices: Vec<String>,
    /// A recursive routine must save registers across its calls, which ptxas counts as spills.
    pub is_recursive: bool,
    /// What its PTX must contain at `-O2`.
    pub ptx: Vec<String>,
    stderr: Vec<String>,
    /// What the simulator's totals must include, each as in `3 launches`.
    totals: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// A header that is misspelt would check nothing, so it fails the test.
    pub bad_header: Option<String>,
}

/// The key and value of a comment such as `! flags: -O2`, whose key is one word in lower case.
pub fn header(line: &str, comment: char) -> Option<(&str, &str)> {
    let (key, value) = line.strip_prefix(comment)?.split_once(':')?;
    let key = key.trim();
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    is_word.then_some((key, value))
}

/// Fails if the text has a header that is not among the `known`.
pub fn check_headers(text: &str, comment: char, known: &[&str]) -> Outcome {
    let mut headers = text.lines().filter_map(|line| header(line, comment));
    match headers.find(|(key, _)| !known.contains(key)) {
        Some((key, _)) => Err(format!("`{key}:` is not a header; see docs/testing.md").into()),
        None => Ok(()),
    }
}

pub fn is_architecture(word: &str) -> bool {
    HOSTS.iter().any(|host| host.architecture == word)
}

impl Case {
    pub fn read(path: PathBuf) -> Case {
        let text = std::fs::read(&path).unwrap();
        let mut case = Case { path, ..Case::default() };
        for line in String::from_utf8_lossy(&text).lines() {
            let Some((key, value)) = header(line, '!') else { continue };
            let words = value.split_whitespace().map(String::from);
            match key {
                "flags" => case.flags.extend(words),
                "devices" if words.clone().all(|word| DEVICES.contains(&&*word)) => {
                    case.devices.extend(words)
                }
                "hosts" if words.clone().all(|word| is_architecture(&word)) => {
                    case.hosts.extend(words)
                }
                "warns" => case.only_warns = true,
                "recursive" => case.is_recursive = true,
                "ptx" => case.ptx.extend(words),
                "status" => case.status = value.trim().parse().unwrap(),
                "stderr" => case.stderr.push(value.trim().into()),
                "totals" => case.totals.extend(value.split(',').map(|it| it.trim().into())),
                "with" => {
                    case.with.extend(words.map(|name| case.path.with_file_name("with").join(name)))
                }
                "env" => case.environment.extend(words.map(|word| {
                    let (name, value) = word.split_once('=').unwrap();
                    (name.into(), value.into())
                })),
                _ => case.bad_header = Some(line.into()),
            }
        }
        case
    }

    pub fn of_generated(path: PathBuf, host: &'static Host, flags: Vec<String>) -> Case {
        Case { path, host, flags, ..Case::default() }
    }

    pub fn for_host(&self, host: &'static Host) -> Case {
        Case { host, ..self.clone() }
    }

    pub fn is_serial(&self) -> bool {
        !self.flags.iter().any(|flag| flag == "-fopenmp" || flag == "-fopenacc")
    }

    pub fn suits(&self, host: &Host) -> bool {
        self.hosts.is_empty() || self.hosts.iter().any(|named| named == host.architecture)
    }

    pub fn runs_on(&self, device: &str) -> bool {
        self.devices.is_empty() || self.devices.iter().any(|named| named == device)
    }

    /// The compiler with this test's flags, writing module files to `folder`.
    pub fn compiler(&self, folder: &Path, flags: &[&str]) -> Command {
        let mut command = limited(env!("CARGO_BIN_EXE_ferrotran"));
        command.env("FERROTRAN_VERIFY", "1").arg("-J").arg(folder).args(flags).args(&self.flags);
        command.args((!self.host.is_native()).then(|| format!("--target={}", self.host.triple)));
        command
    }

    /// A command that runs what [`Self::build`] gave.
    pub fn runner(&self, program: &Path) -> Command {
        if self.host.is_native() { limited(program) } else { emulated::runner(program) }
    }

    /// Compiles the files that the test needs, and gives their objects.
    pub fn build_others(&self, folder: &Path, flags: &[&str]) -> Outcome<Vec<PathBuf>> {
        let build = |source: &PathBuf| {
            let object = folder.join(source.file_name().unwrap()).with_extension("o");
            succeed(self.compiler(folder, flags).arg("-c").arg(source).arg("-o").arg(&object))?;
            Ok(object)
        };
        self.with.iter().map(build).collect()
    }

    pub fn build(&self, folder: &Path, flags: &[&str]) -> Outcome<PathBuf> {
        let (objects, program) = (self.build_others(folder, flags)?, folder.join("program"));
        let mut compiler = self.compiler(folder, flags);
        if !self.host.is_native() {
            emulated::lend_runtime(&mut compiler);
        }
        succeed(compiler.arg(&self.path).args(objects).arg("-o").arg(&program))?;
        Ok(program)
    }

    /// Runs the program in an empty folder, and compares all that the test states.
    pub fn check_run(&self, command: &mut Command, how: &str) -> Outcome {
        let folder = tempfile::tempdir()?;
        let is_simulated = command
            .get_envs()
            .any(|setting| setting == ("FERROTRAN_DEVICE".as_ref(), Some("sim".as_ref())));
        let wanted_totals = if is_simulated { &self.totals[..] } else { &[] };
        if !wanted_totals.is_empty() {
            command.env("FERROTRAN_SIM_TRACE", "1");
        }
        let output = command.envs(self.environment.clone()).current_dir(&folder).output()?;
        let expected = std::fs::read(self.path.with_extension("out")).ok();
        let errors = String::from_utf8_lossy(&output.stderr);
        let totals = errors.lines().find_map(|line| line.strip_prefix("sim: total: "));
        let totals: Vec<&str> = totals.unwrap_or_default().split(", ").collect();
        let fault = if output.status.code() != Some(self.status) {
            format!("expected status {}", self.status)
        } else if let Some(expected) = expected.filter(|expected| *expected != output.stdout) {
            format!("expected the output\n{}", String::from_utf8_lossy(&expected))
        } else if let Some(text) = self.stderr.iter().find(|text| !errors.contains(*text)) {
            format!("expected `{text}` on standard error")
        } else if let Some(total) = wanted_totals.iter().find(|it| !totals.contains(&it.as_str())) {
            format!("expected {total}")
        } else {
            return Ok(());
        };
        Err(format!("{how}: {fault}\n{}", describe(&output)).into())
    }
}

/// A command that is killed if it hangs.
pub fn limited(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.arg(TIME_LIMIT_SECONDS).arg(program);
    command
}

pub fn succeed(command: &mut Command) -> Outcome<Output> {
    let output = command.output()?;
    if output.status.success() {
        Ok(output)
    } else {
        Err(format!("{command:?}\n{}", describe(&output)).into())
    }
}

pub fn describe(Output { status, stdout, stderr }: &Output) -> String {
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes));
    format!("got {status}\n--- output\n{stdout}--- errors\n{stderr}")
}
