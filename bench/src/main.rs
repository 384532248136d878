//! Measures ferrotran against its peers; docs/performance.md says how.

mod assembly;
mod chart;
mod compile;
mod host;
mod limits;
mod sizes;

use std::env;
use std::process::{Command, ExitCode};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: ferrotran-bench host [PROGRAM] | compile FLAGS FILE... | chart | assembly | sizes [CASE] | limits";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["host"] => host::compare(""),
        ["host", filter] => host::compare(filter),
        ["compile", flags, ref files @ ..] => compile::compare(flags, files),
        ["chart"] => chart::draw(),
        ["assembly"] => assembly::compare(),
        ["sizes"] => sizes::measure(""),
        ["sizes", filter] => sizes::measure(filter),
        ["limits"] => limits::check(),
        _ => Err(USAGE.into()),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// What an environment variable names, or else the usual one.
fn tool(variable: &str, usual: &str) -> String {
    env::var(variable).unwrap_or(usual.into())
}

fn ferrotran() -> Result<String> {
    Ok(tool("FERROTRAN", &env::current_exe()?.with_file_name("ferrotran").to_string_lossy()))
}

/// The two peers, then ferrotran.
fn compilers() -> Result<[String; 3]> {
    Ok([tool("GFORTRAN", "gfortran"), tool("FLANG", "flang"), ferrotran()?])
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(
            format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
