//! Builds programs with and without their directives, runs them, and compares what they print.

use crate::program::{self, Source};
use crate::writer::Model;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

const FILES: &str = "-ffree-line-length-none library.f90 main.f90";
/// Ends a program whose threads wait for each other for ever.
const SECONDS_TO_RUN: &str = "60";

/// How a seed's program is written and built. It depends on the seed alone, so a failure recurs.
#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    model: Model,
    level: &'static str,
}

impl Settings {
    pub fn of(seed: u64) -> Settings {
        let model = match seed % 5 {
            0 | 1 => Model::OpenAcc,
            2 | 3 => Model::OpenMp,
            _ => Model::Concurrent,
        };
        // Optimising takes four times as long, so one group of five seeds in three gets it.
        Settings { model, level: if seed / 5 % 3 == 1 { "-O2" } else { "-O0" } }
    }

    pub fn all() -> impl Iterator<Item = Settings> {
        let models = [Model::OpenAcc, Model::OpenMp, Model::Concurrent];
        models.into_iter().flat_map(|model| ["-O0", "-O2"].map(|level| Settings { model, level }))
    }

    fn flags(self) -> String {
        let directives = match self.model {
            Model::OpenAcc => "-fopenacc",
            Model::OpenMp => "-fopenmp",
            Model::Concurrent => "-fdo-concurrent=device -fopenacc -fopenmp",
        };
        format!("{} {directives}", self.level)
    }
}

fn compiler() -> String {
    env::var("FERROTRAN_COMPILER").unwrap_or(env!("CARGO_BIN_EXE_ferrotran").into())
}

fn write(folder: &Path, source: &Source) {
    fs::write(folder.join("library.f90"), &source.library).unwrap();
    fs::write(folder.join("main.f90"), &source.main).unwrap();
}

/// What a command printed, or the gist of why it failed.
fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let is_cause = |line: &str| line.to_lowercase().contains("error") || line.contains("panicked");
    let gist = Vec::from_iter(messages.lines().skip_while(|line| !is_cause(line)).take(2));
    Err(format!("{}: {}", output.status, gist.join(" ")))
}

struct Executable(TempDir);

impl Executable {
    fn build(flags: &str, source: &Source) -> Result<Executable, String> {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), source);
        let mut command = Command::new(compiler());
        command.current_dir(&folder).args(flags.split(' '));
        output(command.args(FILES.split(' ')))
            .map_err(|why| format!("{flags} does not build it: {why}"))?;
        Ok(Executable(folder))
    }

    /// Runs the program of one seed, or else all.
    fn run(&self, seed: Option<u64>, device: &str) -> Result<String, String> {
        let mut command = Command::new("timeout");
        command.arg(SECONDS_TO_RUN).arg(self.0.path().join("a.out"));
        command.env("SEED", seed.map(|seed| seed.to_string()).unwrap_or_default());
        // Three threads divide few loops evenly, and must not spin where there are fewer cores.
        command.env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive");
        output(command.env("FERROTRAN_DEVICE", device))
    }
}

fn lines_of(seed: u64, printed: &str) -> Vec<&str> {
    let prefix = format!("{seed} ");
    printed.lines().filter_map(|line| line.strip_prefix(&prefix)).collect()
}

fn compare(seed: u64, expected: &str, got: &str) -> Result<(), String> {
    let expected = lines_of(seed, expected);
    let got = lines_of(seed, got);
    assert!(!expected.is_empty(), "the program of seed {seed} printed nothing");
    let wrong = expected.iter().filter(|line| !got.contains(line));
    let names = Vec::from_iter(wrong.filter_map(|line| line.split(' ').next()));
    if names.is_empty() { Ok(()) } else { Err(format!("wrong values in {}", names.join(", "))) }
}

/// The programs that fail, with the reasons. All the seeds must have the same settings.
pub fn failures(seeds: &[u64]) -> Vec<(u64, String)> {
    match failures_in_one_file(seeds) {
        Ok(failures) => failures,
        Err(why) if seeds.len() == 1 => vec![(seeds[0], why)],
        Err(_) => seeds.iter().flat_map(|seed| failures(&[*seed])).collect(),
    }
}

/// An error is one that cannot be laid to any one program of the file.
fn failures_in_one_file(seeds: &[u64]) -> Result<Vec<(u64, String)>, String> {
    let settings = Settings::of(seeds[0]);
    let source = program::source(seeds, settings.model);
    let flags = settings.flags();
    let offloaded = Executable::build(&flags, &source)?;
    let expected = Executable::build("-O0", &source)?.run(None, "host")?;
    let mut failures: Vec<(u64, String)> = Vec::new();
    let devices = env::var("FERROTRAN_DEVICES").unwrap_or("sim cpu host".into());
    for device in devices.split(' ') {
        let together = offloaded.run(None, device);
        for seed in seeds {
            let got = together.clone().or_else(|_| offloaded.run(Some(*seed), device));
            let Err(why) = got.and_then(|got| compare(*seed, &expected, &got)) else { continue };
            match failures.iter_mut().find(|(failed, _)| failed == seed) {
                Some((_, reasons)) => *reasons += &format!("; on {device}: {why}"),
                None => failures.push((*seed, format!("{flags} on {device}: {why}"))),
            }
        }
        if let Err(why) = together
            && failures.is_empty()
        {
            return Ok(vec![(
                seeds[0],
                format!("{flags} on {device}, only in one run with {seeds:?}: {why}"),
            )]);
        }
    }
    Ok(failures)
}

/// Saves the program of a seed, with the command that builds it, and gives its folder.
pub fn keep(seed: u64) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("regions-{seed}"));
    fs::create_dir_all(&folder).unwrap();
    let settings = Settings::of(seed);
    let mut source = program::source(&[seed], settings.model);
    source.main.insert_str(0, &format!("! ferrotran {} {FILES}\n", settings.flags()));
    write(&folder, &source);
    folder
}
