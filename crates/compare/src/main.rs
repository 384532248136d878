//! Runs a folder of self-checking programs under ferrotran, asks a reference compiler about those
//! that fail, and groups the failures by cause.

mod cause;
mod results;
mod trial;

use clap::Parser;
use results::{Results, Verdict};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use trial::{Outcome, Side};

/// Builds and runs each Fortran file as a program of its own. A program passes if it exits with 0.
#[derive(Parser)]
struct Options {
    /// Source files, or folders to search for them
    #[arg(required_unless_present_any = ["list", "failed"])]
    paths: Vec<PathBuf>,
    /// A file that names more sources, one a line
    #[arg(long)]
    list: Option<PathBuf>,
    /// The command under test, with its flags
    #[arg(long, default_value = "ferrotran")]
    compiler: String,
    /// The reference command, with its flags
    #[arg(long, default_value = "gfortran")]
    reference: String,
    /// Words to put before the program under test, such as `env A=b` or `valgrind`
    #[arg(long, default_value = "")]
    runner: String,
    /// Words to put before the reference's program
    #[arg(long, default_value = "")]
    reference_runner: String,
    /// Also require the same standard output as the reference's program
    #[arg(long)]
    same_output: bool,
    /// Feed each program the file beside it that has this extension, if there is one
    #[arg(long, value_name = "EXTENSION")]
    input: Option<String>,
    /// Take this many sources, evenly spread
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    /// Rerun the recorded failures whose cause or path contains this text
    #[arg(long, value_name = "TEXT", num_args = 0..=1, default_missing_value = "")]
    failed: Option<String>,
    /// Programs to work on at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// The limit for each compilation and each run
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    time_limit: u32,
    /// The folder for results.tsv and the reference's cached outcomes
    #[arg(long, default_value = "compare-results")]
    results: PathBuf,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("ferrotran-compare: {error}");
            ExitCode::from(2)
        }
    }
}

/// Whether every program passed that the reference passes.
fn run(options: &Options) -> io::Result<bool> {
    let side =
        |compiler, runner| Side::new(compiler, runner, options.time_limit, options.input.clone());
    let subject = side(&options.compiler, &options.runner)?;
    let reference = side(&options.reference, &options.reference_runner)?;
    let cache = options.results.join("reference");
    std::fs::create_dir_all(&cache).map_err(naming(&cache))?;
    let results = Results::load(options.results.join("results.tsv"))?;
    let sources = choose_sources(options, &results)?;

    let judge = |source: &Path| {
        let ours = subject.try_program(source)?;
        if matches!(ours, Outcome::Passed { .. }) && !options.same_output {
            return Ok(Verdict::Passed);
        }
        io::Result::Ok(Verdict::of(ours, reference.try_cached(source, &cache)?))
    };
    let (queue, results) = (Mutex::new(sources.iter()), Mutex::new(results));
    let next = || queue.lock().expect("no worker panics").next();
    let work = || {
        while let Some(source) = next() {
            let verdict = judge(source)?;
            results.lock().expect("no worker panics").record(source, verdict)?;
        }
        io::Result::Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.max(1)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    let results = results.into_inner().expect("no worker panics");
    results.compact()?;
    results.report(&sources, &mut io::stdout().lock())
}

fn choose_sources(options: &Options, results: &Results) -> io::Result<Vec<PathBuf>> {
    let mut paths = options.paths.clone();
    if let Some(list) = &options.list {
        let text = std::fs::read_to_string(list).map_err(naming(list))?;
        paths.extend(text.lines().filter(|line| !line.is_empty()).map(PathBuf::from));
    }
    let mut sources = Vec::new();
    for path in &paths {
        find_sources(&path.canonicalize().map_err(naming(path))?, &mut sources)?;
    }
    if let Some(text) = &options.failed {
        let failures = results.failures_with(text);
        sources = failures.filter(|path| paths.is_empty() || sources.contains(path)).collect();
    } else if sources.is_empty() {
        return Err(io::Error::other("found no Fortran source files"));
    }
    sources.sort();
    sources.dedup();
    let count = options.sample.unwrap_or(usize::MAX).min(sources.len());
    Ok((0..count).map(|index| sources[index * sources.len() / count].clone()).collect())
}

fn find_sources(path: &Path, sources: &mut Vec<PathBuf>) -> io::Result<()> {
    const EXTENSIONS: [&str; 8] = ["f", "for", "ftn", "f77", "f90", "f95", "f03", "f08"];
    if path.is_dir() {
        for entry in path.read_dir().map_err(naming(path))? {
            find_sources(&entry?.path(), sources)?;
        }
    } else if path
        .extension()
        .is_some_and(|it| EXTENSIONS.iter().any(|e| it.eq_ignore_ascii_case(e)))
    {
        sources.push(path.into());
    }
    Ok(())
}

/// Adds the name of the file to an error.
fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
