//! The check of IR tests: run the passes that the header names, then match with FileCheck.

use crate::Outcome;
use crate::case::check_headers;
use ferrotran_ir::{parse, verify};
use std::path::Path;

/// Ours, then FileCheck's.
const HEADERS: [&str; 8] =
    ["passes", "emit", "check", "sameln", "nextln", "unordered", "not", "regex"];

pub fn check(path: &Path) -> Outcome {
    let text = std::fs::read_to_string(path)?;
    check_headers(&text, ';', &HEADERS)?;
    let mut module = parse(&text)?;
    let outcome = match verify(&module) {
        Err(error) => format!("invalid: {error}"),
        Ok(()) => {
            let passes = text.lines().filter_map(|line| line.strip_prefix("; passes: "));
            for pass in passes.flat_map(str::split_whitespace) {
                ferrotran_passes::run_named(pass, &mut module).map_err(|all| format!("{all:?}"))?;
                verify(&module)?;
            }
            let printed = module.to_string();
            if parse(&printed)?.to_string() != printed {
                return Err(format!("this does not parse back to itself:\n{printed}").into());
            }
            if text.contains("; emit: ptx") {
                ferrotran_ptx::translate(module).text
            } else {
                printed
            }
        }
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
