//! Random valid programs print the same at `-O0` and `-O3`, on `host` and `sim`, and under gfortran.
//!
//! `FERROTRAN_SEEDS=FIRST..END` chooses the programs.

mod expression;
mod statement;

use std::ops::Range;
use std::path::Path;
use std::process::Command;

const QUICK_SEEDS: Range<u64> = 0..20;
/// So many programs share a file, as starting the tools costs more than a program does.
const BATCH: usize = 20;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("FERROTRAN_SEEDS") else { return QUICK_SEEDS };
    let (first, end) = text.split_once("..").expect("FERROTRAN_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn source(seeds: &[u64]) -> String {
    let programs: String = seeds.iter().map(|&seed| statement::program(seed)).collect();
    let calls: String = seeds.iter().map(|seed| format!("call program_{seed}\n")).collect();
    let support = include_str!("support.f90");
    format!("{support}{programs}use support\nzero = command_argument_count()\n{calls}end\n")
}

fn output(command: &mut Command, folder: &Path) -> Result<String, String> {
    let output = command.current_dir(folder).output().map_err(|it| format!("{command:?}: {it}"))?;
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() {
        return Ok(stdout);
    }
    let seed = stdout.lines().rfind(|line| line.starts_with("seed")).unwrap_or_default();
    Err(format!("{command:?}: {} {seed}\n{stderr}", output.status))
}

fn compare(folder: &Path) -> Result<(), String> {
    let ours = env!("CARGO_BIN_EXE_ferrotran");
    let mut builds = vec![
        (ours, "-O0 -fopenacc -fopenmp", &["host"][..]),
        (ours, "-O3 -fopenacc -fopenmp", &["host", "sim"]),
    ];
    if std::env::var_os("FERROTRAN_REQUIRE_TOOLS").is_some()
        || Command::new("gfortran").arg("--version").output().is_ok()
    {
        builds.push(("gfortran", "-O0", &["host"]));
    }
    let mut first = None;
    for (compiler, flags, devices) in builds {
        let mut build = Command::new(compiler);
        build.args(flags.split(' ')).args(["-w", "-ffree-line-length-none", "random.f90"]);
        output(&mut build, folder)?;
        for device in devices {
            let mut program = Command::new(folder.join("a.out"));
            let printed = output(program.env("FERROTRAN_DEVICE", device), folder)?;
            let (expected, mut seed) = (first.get_or_insert_with(|| printed.clone()), "");
            for (expected, line) in expected.lines().zip(printed.lines()) {
                if line != expected {
                    let how = format!("{compiler} {flags} on {device}");
                    return Err(format!("{seed}: {how} gave\n{line}\nand not\n{expected}"));
                }
                seed = if line.starts_with("seed") { line } else { seed };
            }
            assert!(!seed.is_empty() && printed.len() == expected.len());
        }
    }
    Ok(())
}

#[test]
fn random_programs_agree() {
    let mut failures = 0;
    for batch in Vec::from_iter(seeds()).chunks(BATCH) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("random.f90"), source(batch)).unwrap();
        if let Err(failure) = compare(folder.path()) {
            eprintln!("{}/random.f90: {failure}", folder.keep().display());
            failures += 1;
        }
    }
    assert_eq!(failures, 0, "files of programs that disagree");
}
