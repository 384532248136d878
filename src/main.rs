//! The `ferrotran` command: flags, files and linking.

mod assembler;
mod auxiliary;
mod bodies;
mod cli;
mod compile;
mod coverage;
mod cross;
mod dependencies;
mod device;
mod doctor;
mod driver;
mod editor;
mod failure;
mod files;
mod front_end;
mod link;
mod loop_reports;
mod machine_code;
mod macros;
mod outdated;
mod prototypes;
mod report;
mod runtime;
mod whole_program;
mod workers;
mod xref;

use failure::Failure;
use std::process::ExitCode;

/// The front end recurses on the user's expressions. Pages that are never touched cost nothing.
const STACK_SIZE: usize = 1 << 30;

fn main() -> ExitCode {
    // SAFETY: nothing has run yet.
    unsafe { workers::find_jobserver() };
    std::panic::set_hook(Box::new(failure::report_panic));
    let work = || driver::run(cli::parse(std::env::args_os().skip(1).collect())?);
    let outcome = match std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work) {
        Ok(thread) => thread.join().unwrap_or(Err(Failure::Panicked)),
        Err(error) => Err(Failure::User(format!("cannot reserve a stack of 1 GB: {error}"))),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
