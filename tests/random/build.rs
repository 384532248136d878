//! Builds a file of random programs, runs one of them, and compares what it prints.

use std::process::Command;
use tempfile::TempDir;

const FERROTRAN: &str = env!("CARGO_BIN_EXE_ferrotran");

/// What a program printed, or why it failed.
pub type Outcome = Result<String, String>;

/// A file with the subroutine `program_N` of each seed N. The variable `SEED` chooses one to run.
pub fn chooser(support: &str, seeds: &[u64], program: impl Fn(u64) -> String) -> String {
    let call = |seed| format!("if (seed == '{seed}') call program_{seed}\n");
    let programs: String = seeds.iter().copied().map(program).collect();
    let calls: String = seeds.iter().map(call).collect();
    format!(
        "{support}{programs}character(20) :: seed\n\
         call get_environment_variable('SEED', seed)\n{calls}end\n"
    )
}

/// Our plain build, our optimised one with directives, and gfortran's if `GFORTRAN` names it.
pub fn all(seeds: &[u64], source: &str) -> (Build, Build, Option<Build>) {
    // Wide vectors double the time to compile, so a quarter of the files get them.
    let flags = match seeds[0] % 100 {
        ..25 => "-O3 -fopenmp -fopenacc -march=native",
        25..50 => "-O2 -fopenmp -fopenacc",
        _ => "-O3 -fopenmp -fopenacc",
    };
    (Build::plain(source), Build::new(FERROTRAN, flags, source), Build::of_gfortran(source))
}

fn output(command: &mut Command) -> Outcome {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr))),
    }
}

/// The programs of some seeds, as one command built them.
pub struct Build {
    pub compiler: String,
    pub flags: &'static str,
    pub folder: Result<TempDir, String>,
}

impl Build {
    pub fn new(compiler: &str, flags: &'static str, source: &str) -> Build {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("random.f90"), source).unwrap();
        let mut command = Command::new(compiler);
        let built = output(command.current_dir(&folder).args(flags.split(' ')).arg("random.f90"));
        Build { compiler: compiler.into(), flags, folder: built.map(|_| folder) }
    }

    pub fn plain(source: &str) -> Build {
        Build::new(FERROTRAN, "-O0", source)
    }

    pub fn of_gfortran(source: &str) -> Option<Build> {
        let gfortran = std::env::var("GFORTRAN").ok()?;
        Some(Build::new(&gfortran, "-ffree-line-length-none", source))
    }

    pub fn of_flang(source: &str) -> Option<Build> {
        Some(Build::new(&std::env::var("FLANG").ok()?, "-O0", source))
    }

    pub fn run(&self, seed: u64, device: &str) -> Outcome {
        let mut command = Command::new(self.folder.as_ref()?.path().join("a.out"));
        let printed =
            output(command.env("SEED", seed.to_string()).env("FERROTRAN_DEVICE", device))?;
        if printed.is_empty() { Err("it printed nothing".into()) } else { Ok(printed) }
    }

    /// Checks what this build printed against our plain build, line by line.
    pub fn compare(
        &self,
        expected: &str,
        got: &Outcome,
        device: &str,
        lines_agree: fn(&str, &str) -> bool,
    ) -> Result<(), String> {
        let got = got.as_ref()?;
        match expected.lines().zip(got.lines()).find(|(a, b)| !lines_agree(a, b)) {
            None if got.lines().count() == expected.lines().count() => Ok(()),
            lines => Err(format!(
                "-O0 and {} {} on {device} differ: {lines:?}",
                self.compiler, self.flags
            )),
        }
    }
}
