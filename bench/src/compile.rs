//! Compiles files in order with every compiler in turn, and prints the total times.

use crate::{Result, compilers, output};
use std::process::Command;
use std::time::Instant;

/// A file that any compiler refuses is left out for all.
pub fn compare(flags: &str, files: &[&str]) -> Result {
    let compilers = compilers()?;
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?, tempfile::tempdir()?];
    let (mut totals, mut counted) = ([0.0; 3], 0);
    for file in files {
        let source = std::fs::canonicalize(file)?;
        let times = [0, 1, 2].map(|which| {
            let (mut command, start) = (Command::new(&compilers[which]), Instant::now());
            command.current_dir(&folders[which]).args(flags.split_whitespace());
            output(command.arg("-c").arg(&source)).ok().map(|_| start.elapsed().as_secs_f64())
        });
        if let [Some(gfortran), Some(flang), Some(ours)] = times {
            totals = [totals[0] + gfortran, totals[1] + flang, totals[2] + ours];
            counted += 1;
        }
    }
    if counted == 0 {
        return Err("no file was accepted by all three compilers".into());
    }
    let [gfortran, flang, ours] = totals;
    println!("| files | flags | gfortran | flang | ferrotran | to the faster peer |");
    println!("|---|---|---|---|---|---|");
    println!(
        "| {counted} of {} | `{flags}` | {gfortran:.1} s | {flang:.1} s | {ours:.1} s | {:.2} |",
        files.len(),
        ours / gfortran.min(flang)
    );
    Ok(())
}
