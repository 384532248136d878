//! Builds each program with every compiler, runs the builds in turn, and prints the best times.
//!
//! A program's last line of output is the seconds that its timed part took, then a checksum.

use crate::{Result, ferrotran, output, tool};
use std::path::{Path, PathBuf};
use std::process::Command;

const FLAGS: [&str; 2] = ["-O3", "-march=native"];
const ROUNDS: usize = 7;
/// Compilers may fuse and, in reductions, reorder differently.
const TOLERANCE: f64 = 1e-6;

struct Build {
    compiler: String,
    program: PathBuf,
    best: f64,
}

pub fn compare(filter: &str) -> Result {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let mut sources: Vec<PathBuf> =
        folder.read_dir()?.flatten().map(|entry| entry.path()).collect();
    sources.sort();
    println!(
        "| program | gfortran | flang | ferrotran | to the faster peer | OpenACC | to OpenMP |"
    );
    println!("|---|---|---|---|---|---|---|");
    for source in sources {
        let name = source.file_stem().unwrap_or_default().to_string_lossy();
        if name.contains(filter) {
            println!("| {name} | {} |", measure(&source)?.join(" | "));
        }
    }
    Ok(())
}

fn measure(source: &Path) -> Result<Vec<String>> {
    let (text, folder) = (std::fs::read_to_string(source)?, tempfile::tempdir()?);
    let ours = ferrotran()?;
    let openmp = text.contains("!$omp").then_some("-fopenmp");
    let mut variants = vec![
        (tool("GFORTRAN", "gfortran"), openmp),
        (tool("FLANG", "flang"), openmp),
        (ours.clone(), openmp),
    ];
    variants.extend(text.contains("!$acc").then_some((ours, Some("-fopenacc"))));
    let mut builds = Vec::new();
    for (compiler, flag) in variants {
        let program = folder.path().join(builds.len().to_string());
        let mut command = Command::new(&compiler);
        output(
            command.current_dir(&folder).args(FLAGS).args(flag).arg(source).arg("-o").arg(&program),
        )?;
        builds.push(Build { compiler, program, best: f64::INFINITY });
    }
    let mut expected = None;
    for _ in 0..ROUNDS {
        for build in &mut builds {
            let [seconds, checksum] = time(&build.program, folder.path())?;
            let expected = *expected.get_or_insert(checksum);
            if checksum.is_nan() || (checksum - expected).abs() > TOLERANCE * expected.abs() {
                let (source, compiler) = (source.display(), &build.compiler);
                return Err(
                    format!("{source} gives {checksum} with {compiler}, not {expected}").into()
                );
            }
            build.best = build.best.min(seconds);
        }
    }
    let best: Vec<f64> = builds.iter().map(|build| build.best).collect();
    let mut cells: Vec<String> =
        best[..3].iter().map(|seconds| format!("{seconds:.3} s")).collect();
    cells.push(format!("{:.2}", best[2] / best[0].min(best[1])));
    let offloaded =
        best.get(3).map(|seconds| [format!("{seconds:.3} s"), format!("{:.2}", seconds / best[2])]);
    cells.extend(offloaded.unwrap_or_default());
    Ok(cells)
}

fn time(program: &Path, folder: &Path) -> Result<[f64; 2]> {
    let mut command = Command::new(program);
    let device = tool("FERROTRAN_DEVICE", "host");
    let text = output(command.current_dir(folder).env("FERROTRAN_DEVICE", device))?;
    match text.lines().last().unwrap_or_default().split_whitespace().collect::<Vec<_>>()[..] {
        [seconds, checksum] => Ok([seconds.parse()?, checksum.parse()?]),
        _ => Err(format!("expected a time and a checksum, not `{text}`").into()),
    }
}
