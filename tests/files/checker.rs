//! The check of faulty programs: the checker finds each marked fault, and none once it is mended.

use crate::Outcome;
use crate::case::{Case, describe};
use std::process::Output;

const MARK: &str = "! finds: ";

fn run(case: &Case, flags: &[&str]) -> Outcome<Output> {
    let folder = tempfile::tempdir()?;
    let flags = [&["-fopenacc", "-fopenmp", "-fcheck=offload", "-O1"], flags].concat();
    let mut program = case.runner(&case.build(folder.path(), &flags)?);
    Ok(program.envs([("FERROTRAN_DEVICE", "sim"), ("FERROTRAN_CHECK", "1")]).output()?)
}

pub fn finds_its_faults(case: &Case) -> Outcome {
    let (source, path) = (std::fs::read_to_string(&case.path)?, case.path.display());
    let marked = source.lines().zip(1..).filter_map(|(line, number)| {
        Some(format!("{path}:{number}: check: {}", line.split_once(MARK)?.1))
    });
    let (expected, faulty) = (Vec::from_iter(marked), run(case, &[])?);
    let errors = String::from_utf8_lossy(&faulty.stderr);
    let found = Vec::from_iter(errors.lines().filter(|line| line.contains(": check: ")));
    let agree = found.len() == expected.len()
        && found.iter().zip(&expected).all(|(found, expected)| found.starts_with(expected));
    if !agree || expected.is_empty() || faulty.status.success() {
        return Err(format!("expected {expected:#?}\n{}", describe(&faulty)).into());
    }
    let mended = run(case, &["-DMENDED"])?;
    if mended.status.success() && mended.stderr.is_empty() {
        return Ok(());
    }
    Err(format!("expected silence once it is mended\n{}", describe(&mended)).into())
}
