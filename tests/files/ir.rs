//! The check of IR tests: run the passes that the header names, then match with FileCheck.

use crate::Outcome;
use crate::case::check_headers;
use ferrotran_ir::{Module, parse, verify};
use ferrotran_passes::Error;
use std::path::{Path, PathBuf};

/// Ours, then FileCheck's.
const HEADERS: [&str; 9] =
    ["passes", "emit", "repeat", "check", "sameln", "nextln", "unordered", "not", "regex"];

fn passes_in(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("; passes: ")).flat_map(str::split_whitespace)
}

pub fn every_pass_has_a_test(paths: &[PathBuf]) -> Outcome {
    let texts = paths.iter().map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let is_tested = |pass: &&str| texts.iter().any(|text| passes_in(text).any(|it| it == *pass));
    match ferrotran_passes::pass_names().find(|pass| !is_tested(pass)) {
        Some(pass) => Err(format!("no file in tests/ir runs the pass `{pass}`").into()),
        None => Ok(()),
    }
}

/// `; repeat: N` stands for so many more copies of the line before it.
fn with_repeats(text: &str) -> Outcome<String> {
    let mut lines: Vec<&str> = Vec::new();
    for line in text.lines() {
        match (line.strip_prefix("; repeat: "), lines.last()) {
            (Some(count), Some(&last)) => lines.extend(std::iter::repeat_n(last, count.parse()?)),
            _ => lines.push(line),
        }
    }
    Ok(lines.join("\n"))
}

/// The module as the passes leave it, or their errors.
fn transformed(mut module: Module, text: &str) -> Outcome<String> {
    for pass in passes_in(text) {
        // The file's own functions stand for the library of device code.
        let library = module.clone();
        match ferrotran_passes::run_named(pass, &mut module, library) {
            None => return Err(format!("there is no pass named `{pass}`").into()),
            Some(Err(Error::Internal(fault))) => return Err(fault.message.into()),
            Some(Err(Error::Refused(errors))) => {
                return Ok(errors
                    .iter()
                    .map(|error| format!("error: {}\n", error.message))
                    .collect());
            }
            Some(Ok(())) => {}
        }
    }
    let printed = module.to_string();
    if parse(&printed)?.to_string() != printed {
        return Err(format!("this does not parse back to itself:\n{printed}").into());
    }
    Ok(if text.contains("; emit: ptx") { ferrotran_ptx::translate(module).text } else { printed })
}

pub fn check(path: &Path) -> Outcome {
    let text = std::fs::read_to_string(path)?;
    check_headers(&text, ';', &HEADERS)?;
    let module = parse(&with_repeats(&text)?)?;
    let outcome = match verify(&module) {
        Err(error) => format!("invalid: {error}"),
        Ok(()) => transformed(module, &text)?,
    };
    let checker = filecheck::CheckerBuilder::new().text(&text)?.finish();
    if checker.is_empty() {
        return Err("the test has no `check:` line".into());
    }
    match checker.explain(&outcome, filecheck::NO_VARIABLES)? {
        (true, _) => Ok(()),
        (false, why) => Err(why.into()),
    }
}
