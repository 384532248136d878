//! A folder of built tests and benchmarks, to be carried to a machine that has a GPU.

use crate::Outcome;
use crate::case::Case;
use std::fs;
use std::path::Path;
use std::sync::Arc;

pub fn write(folder: &Path, tests: &[Arc<Case>], benchmarks: &Case) -> Outcome {
    let (scratch, built, mut list) = (tempfile::tempdir()?, folder.join("tests"), String::new());
    fs::create_dir_all(&built)?;
    for case in tests.iter().filter(|case| case.runs_on("cuda")) {
        let name = case.path.file_stem().unwrap_or_default().to_string_lossy();
        fs::copy(case.build(scratch.path(), &["-O2"])?, built.join(&*name))?;
        if let Ok(expected) = fs::read(case.path.with_extension("out")) {
            fs::write(built.join(format!("{name}.out")), expected)?;
        }
        let variables = case.environment.iter().map(|(name, value)| format!(" {name}={value}"));
        list += &format!("{name} {}{}\n", case.status, variables.collect::<String>());
    }
    fs::write(built.join("list"), list)?;
    fs::copy(benchmarks.build(scratch.path(), &["-O3"])?, folder.join("kernels"))?;
    for name in ["run.sh", "twins.cu", "prelude.cuh", "timing.cuh"] {
        fs::copy(benchmarks.path.with_file_name(name), folder.join(name))?;
    }
    Ok(())
}
