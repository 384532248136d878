//! Random valid programs must print the same however they are built and wherever they run.
//!
//! Their data are small whole numbers, also where they are real, so no tolerance is needed.

mod expression;
mod program;

use std::ops::Range;
use std::process::Command;
use tempfile::TempDir;

const FERROTRAN: &str = env!("CARGO_BIN_EXE_ferrotran");
const SEEDS_IN_A_FILE: u64 = 25;

fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))),
    }
}

/// The programs of some seeds, as one command built them.
struct Build {
    compiler: String,
    flags: &'static str,
    folder: Result<TempDir, String>,
}

impl Build {
    fn new(compiler: &str, flags: &'static str, seeds: Range<u64>) -> Build {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("random.f90"), program::source(seeds)).unwrap();
        let mut command = Command::new(compiler);
        let built = output(command.current_dir(&folder).args(flags.split(' ')).arg("random.f90"));
        Build { compiler: compiler.into(), flags, folder: built.map(|_| folder) }
    }

    fn run(&self, seed: u64, device: &str) -> Result<String, String> {
        let mut command = Command::new(self.folder.as_ref()?.path().join("a.out"));
        output(command.env("SEED", seed.to_string()).env("FERROTRAN_DEVICE", device))
    }

    fn prints(&self, expected: &str, seed: u64, device: &str) -> Result<(), String> {
        let got = self.run(seed, device)?;
        match expected.lines().zip(got.lines()).find(|(a, b)| a != b) {
            None if got == expected => Ok(()),
            lines => Err(format!(
                "-O0 and {} {} on {device} differ: {lines:?}",
                self.compiler, self.flags
            )),
        }
    }
}

/// gfortran has faults of its own, so where it disagrees, flang decides.
fn ask_peers(gfortran: &Build, expected: &str, seed: u64) -> Result<(), String> {
    let verdict = match gfortran.folder {
        Ok(_) => gfortran.prints(expected, seed, "host"),
        // It may have crashed on another program of the file.
        Err(_) => Build::new(&gfortran.compiler, gfortran.flags, seed..seed + 1)
            .prints(expected, seed, "host"),
    };
    let Err(why) = verdict else { return Ok(()) };
    let Ok(flang) = std::env::var("FLANG") else { return Err(why) };
    let verdict = Build::new(&flang, "-O0", seed..seed + 1).prints(expected, seed, "host");
    verdict.map_err(|also| format!("{why}\n{also}"))?;
    println!("seed {seed}: flang agrees, and gfortran does not");
    Ok(())
}

/// The seeds whose programs fail, with the reasons.
fn failures(seeds: Range<u64>) -> Vec<(u64, String)> {
    let [plain, optimised, parallel] = ["-O0", "-O3 -march=native", "-O1 -fopenmp -fopenacc"]
        .map(|flags| Build::new(FERROTRAN, flags, seeds.clone()));
    let gfortran = std::env::var("GFORTRAN").ok();
    let gfortran = gfortran.map(|it| Build::new(&it, "-ffree-line-length-none", seeds.clone()));
    let check = |seed| {
        let expected = plain.run(seed, "host")?;
        assert!(!expected.is_empty(), "the program of seed {seed} did not run");
        optimised.prints(&expected, seed, "host")?;
        parallel.prints(&expected, seed, "host")?;
        parallel.prints(&expected, seed, "sim")?;
        gfortran.as_ref().map_or(Ok(()), |gfortran| ask_peers(gfortran, &expected, seed))
    };
    seeds.filter_map(|seed| check(seed).err().map(|why| (seed, why))).collect()
}

#[test]
fn builds_and_devices_agree() {
    let seeds = std::env::var("FERROTRAN_SEEDS").unwrap_or("0..8".into());
    let (first, end) = seeds.split_once("..").expect("FERROTRAN_SEEDS is FIRST..END");
    let (first, end): (u64, u64) = (first.parse().unwrap(), end.parse().unwrap());
    let mut failed = Vec::new();
    for start in (first..end).step_by(SEEDS_IN_A_FILE as usize) {
        for (seed, why) in failures(start..end.min(start + SEEDS_IN_A_FILE)) {
            let path = format!("{}/random-{seed}.f90", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, program::source(seed..seed + 1)).unwrap();
            eprintln!("SEED={seed}, kept as {path}: {why}");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "the programs of these seeds fail: {failed:?}");
}
