//! Random valid programs must print the same however they are built and wherever they run.
//!
//! Their data are small whole numbers, also where they are real, so no tolerance is needed.

mod expression;
mod program;

use std::path::Path;
use std::process::Command;

const FERROTRAN: &str = env!("CARGO_BIN_EXE_ferrotran");

fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))),
    }
}

fn check(folder: &Path) -> Result<(), String> {
    let output = |compiler: &str, flags: &str, device: &str| {
        let mut build = Command::new(compiler);
        run(build.current_dir(folder).args(flags.split(' ')).arg("random.f90"))?;
        run(Command::new(folder.join("a.out")).env("FERROTRAN_DEVICE", device))
    };
    let expected = output(FERROTRAN, "-O0", "host")?;
    let peer = std::env::var("GFORTRAN").ok();
    let mut builds = vec![
        (FERROTRAN, "-O3 -march=native", "host"),
        (FERROTRAN, "-O1 -fopenmp -fopenacc", "host"),
    ];
    builds.extend(peer.as_deref().map(|peer| (peer, "-ffree-line-length-none", "host")));
    let compare =
        |how: &str, got: String| match expected.lines().zip(got.lines()).find(|(a, b)| a != b) {
            None if got == expected => Ok(()),
            lines => Err(format!("-O0 and {how} differ: {lines:?}")),
        };
    for (compiler, flags, device) in builds {
        compare(&format!("{compiler} {flags}"), output(compiler, flags, device)?)?;
        if flags.contains("-fopenacc") {
            compare(
                "sim",
                run(Command::new(folder.join("a.out")).env("FERROTRAN_DEVICE", "sim"))?,
            )?;
        }
    }
    Ok(())
}

#[test]
fn builds_and_devices_agree() {
    let seeds = std::env::var("FERROTRAN_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").expect("FERROTRAN_SEEDS is FIRST..END");
    let mut failures = 0;
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("random.f90"), program::generate(seed)).unwrap();
        if let Err(why) = check(folder.path()) {
            eprintln!("seed {seed}, kept in {}: {why}", folder.keep().display());
            failures += 1;
        }
    }
    assert_eq!(failures, 0);
}
