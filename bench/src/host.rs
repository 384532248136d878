//! Builds each program with every compiler, runs the builds in turn, and prints the best times.
//!
//! A program's last line of output is the seconds that its timed part took, then a checksum.

use crate::{Result, compilers, output, tool};
use std::path::{Path, PathBuf};
use std::process::Command;

const DEFAULT_FLAGS: &str = "-O3 -march=native";
const ROUNDS: usize = 5;
/// Compilers may fuse and, in reductions, reorder differently.
const TOLERANCE: f64 = 1e-5;

struct Build {
    compiler: String,
    program: PathBuf,
    best: f64,
}

pub fn compare(filter: &str) -> Result {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    let mut sources: Vec<PathBuf> =
        folder.read_dir()?.flatten().map(|entry| entry.path()).collect();
    sources.retain(|source| source.extension().is_some_and(|it| it != "inc"));
    sources.sort();
    println!(
        "| program | gfortran | flang | ferrotran | to the faster peer | OpenACC | to OpenMP |"
    );
    println!("|---|---|---|---|---|---|---|");
    let mut ratios = Vec::new();
    for source in sources {
        let name = source.file_stem().unwrap_or_default().to_string_lossy();
        if name.contains(filter) {
            let best = measure(&source)?;
            let [gfortran, flang, ours] = [best[0], best[1], best[2]];
            let ratio = ours / gfortran.min(flang);
            let offloaded =
                best.get(3).map_or("|".into(), |it| format!("{it:.3} s | {:.2}", it / ours));
            println!(
                "| {name} | {gfortran:.3} s | {flang:.3} s | {ours:.3} s | {ratio:.2} | {offloaded} |"
            );
            ratios.push(ratio);
        }
    }
    let mean = ratios.iter().map(|ratio: &f64| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    println!("| geometric mean | | | | {:.2} | | |", mean.exp());
    ratios.sort_by(f64::total_cmp);
    if let Some(last) = ratios.len().checked_sub(1) {
        let median = (ratios[last / 2] + ratios[last.div_ceil(2)]) / 2.0;
        println!("| median | | | | {median:.2} | | |");
    }
    Ok(())
}

/// The best times of gfortran, flang and ferrotran, and then of ferrotran with OpenACC.
fn measure(source: &Path) -> Result<Vec<f64>> {
    let (text, folder) = (std::fs::read_to_string(source)?, tempfile::tempdir()?);
    let openmp = text.contains("!$omp").then_some("-fopenmp");
    let mut variants = compilers()?.map(|compiler| (compiler, openmp)).to_vec();
    variants.extend(text.contains("!$acc").then(|| (variants[2].0.clone(), Some("-fopenacc"))));
    let mut builds = Vec::new();
    for (compiler, flag) in variants {
        // Each compiler has a folder of its own for module files.
        let own = folder.path().join(builds.len().to_string());
        std::fs::create_dir(&own)?;
        let program = own.join("program");
        let mut command = Command::new(&compiler);
        let flags = tool("FLAGS", DEFAULT_FLAGS);
        output(
            command
                .current_dir(own)
                .args(flags.split_whitespace())
                .args(flag)
                .arg(source)
                .arg("-o")
                .arg(&program),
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
    Ok(builds.iter().map(|build| build.best).collect())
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
