//! Random valid programs must print the same however they are built and wherever they run.
//!
//! Their data are small whole numbers, also where they are real, so no tolerance is needed.

mod matrices;
mod mixed;

use std::process::Command;
use tempfile::TempDir;

const FERROTRAN: &str = env!("CARGO_BIN_EXE_ferrotran");
/// Programs share a file, since linking each alone would take a third of the time.
const SEEDS_IN_A_FILE: usize = 25;

fn is_on_matrices(seed: u64) -> bool {
    seed.is_multiple_of(2)
}

/// The programs of these seeds, of which the variable `SEED` chooses one to run.
fn source(seeds: &[u64]) -> String {
    let program = |&seed: &u64| match is_on_matrices(seed) {
        true => matrices::program(seed),
        false => mixed::program(seed),
    };
    let call = |seed| format!("if (seed == '{seed}') call program_{seed}\n");
    let support = matrices::support() + &mixed::support();
    let programs: String = seeds.iter().map(program).collect();
    let calls: String = seeds.iter().map(call).collect();
    format!(
        "{support}{programs}character(20) :: seed\n\
         call get_environment_variable('SEED', seed)\n{calls}end\n"
    )
}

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
    fn new(compiler: &str, flags: &'static str, seeds: &[u64]) -> Build {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("random.f90"), source(seeds)).unwrap();
        let mut command = Command::new(compiler);
        let built = output(command.current_dir(&folder).args(flags.split(' ')).arg("random.f90"));
        Build { compiler: compiler.into(), flags, folder: built.map(|_| folder) }
    }

    fn run(&self, seed: u64, device: &str) -> Result<String, String> {
        let mut command = Command::new(self.folder.as_ref()?.path().join("a.out"));
        output(command.env("SEED", seed.to_string()).env("FERROTRAN_DEVICE", device))
    }

    fn prints(&self, expected: &str, seed: u64, device: &str) -> Result<(), String> {
        self.compare(expected, &self.run(seed, device), device)
    }

    fn compare(
        &self,
        expected: &str,
        got: &Result<String, String>,
        device: &str,
    ) -> Result<(), String> {
        let got = got.as_ref()?;
        match expected.lines().zip(got.lines()).find(|(a, b)| a != b) {
            None if got == expected => Ok(()),
            lines => Err(format!(
                "-O0 and {} {} on {device} differ: {lines:?}",
                self.compiler, self.flags
            )),
        }
    }
}

/// Both peers have faults of their own, so each word need only be printed by one of them.
fn ask_peers(gfortran: &Build, expected: &str, seed: u64) -> Result<(), String> {
    let first = match gfortran.folder {
        Ok(_) => gfortran.run(seed, "host"),
        // It may have crashed on another program of the file.
        Err(_) => Build::new(&gfortran.compiler, gfortran.flags, &[seed]).run(seed, "host"),
    };
    let Err(why) = gfortran.compare(expected, &first, "host") else { return Ok(()) };
    let Ok(flang) = std::env::var("FLANG") else {
        // gfortran miscompiles some of the programs on matrices, so there it cannot decide alone.
        return if is_on_matrices(seed) { Ok(()) } else { Err(why) };
    };
    let flang = Build::new(&flang, "-O0", &[seed]);
    let second = flang.run(seed, "host");
    let Err(also) = flang.compare(expected, &second, "host") else {
        println!("seed {seed}: flang agrees, and gfortran does not");
        return Ok(());
    };
    let peers = [&first, &second].map(|it| words(it.as_deref().unwrap_or_default()));
    let is_backed = |(index, word)| peers.iter().any(|peer| peer.get(index) == Some(word));
    if !words(expected).iter().enumerate().all(is_backed) {
        return Err(format!("{why}\n{also}"));
    }
    println!("seed {seed}: each peer differs, but in other words");
    Ok(())
}

fn words(text: &str) -> Vec<&str> {
    let of_line = |line| str::split(line, if str::contains(line, '|') { '|' } else { ' ' });
    text.lines().flat_map(of_line).collect()
}

/// The seeds whose programs fail, with the reasons.
fn failures(seeds: &[u64]) -> Vec<(u64, String)> {
    // Wide vectors double the time to compile, so a quarter of the files get them.
    let flags = match seeds[0] % 100 {
        ..25 => "-O3 -fopenmp -fopenacc -march=native",
        _ => "-O3 -fopenmp -fopenacc",
    };
    let [plain, optimised] = ["-O0", flags].map(|flags| Build::new(FERROTRAN, flags, seeds));
    let gfortran = std::env::var("GFORTRAN").ok();
    let gfortran = gfortran.map(|it| Build::new(&it, "-ffree-line-length-none", seeds));
    let check = |seed| {
        let expected = plain.run(seed, "host")?;
        assert!(!expected.is_empty(), "the program of seed {seed} did not run");
        optimised.prints(&expected, seed, "host")?;
        optimised.prints(&expected, seed, "sim")?;
        gfortran.as_ref().map_or(Ok(()), |gfortran| ask_peers(gfortran, &expected, seed))
    };
    seeds.iter().filter_map(|&seed| check(seed).err().map(|why| (seed, why))).collect()
}

#[test]
fn builds_and_devices_agree() {
    let seeds = std::env::var("FERROTRAN_SEEDS").unwrap_or("0..20".into());
    let (first, end) = seeds.split_once("..").expect("FERROTRAN_SEEDS is FIRST..END");
    let (first, end): (u64, u64) = (first.parse().unwrap(), end.parse().unwrap());
    let mut failed = Vec::new();
    for seeds in Vec::from_iter(first..end).chunks(SEEDS_IN_A_FILE) {
        for (seed, why) in failures(seeds) {
            let path = format!("{}/random-{seed}.f90", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, source(&[seed])).unwrap();
            eprintln!("SEED={seed}, kept as {path}: {why}");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "the programs of these seeds fail: {failed:?}");
}
