//! What LLVM's vectoriser says of each loop, in Fortran's words.

use std::collections::BTreeMap;

pub const SETTINGS: [&str; 3] = [
    "-pass-remarks=loop-vectorize",
    "-pass-remarks-missed=loop-vectorize",
    "-pass-remarks-analysis=loop-vectorize",
];

/// A part of LLVM's reason, and ours. The first that fits counts.
const REASONS: [(&str, &str); 18] = [
    (
        "call instruction",
        "it calls a procedure, or a function that has no vector version at this level",
    ),
    ("library call", "it calls a function that has no vector version at this level"),
    ("reorder floating-point", "its sum must keep its order; `!$omp simd reduction` would free it"),
    ("unsafe dependent memory", "an iteration may use an element that another one sets"),
    ("array bounds", "its subscripts may make iterations share an element"),
    ("reorder memory", "too many of its arrays might overlap"),
    ("memory dependencies", "too many of its arrays might overlap"),
    ("invariant address", "each iteration sets the same element"),
    (
        "identified as reduction",
        "a scalar passes from one iteration to the next, or out of the loop",
    ),
    ("used outside the loop", "a scalar passes from one iteration to the next, or out of the loop"),
    ("number of loop iterations", "the number of its iterations is not known when it starts"),
    ("early exit", "it may be left before its end"),
    ("uncountable", "the number of its iterations is not known when it starts"),
    ("switch statement", "it has a SELECT CASE"),
    ("ontrol flow", "its branches cannot become masks"),
    ("volatile", "it uses a VOLATILE or atomic variable"),
    ("not beneficial", "vectors would not be faster"),
    ("trip count", "it has too few iterations"),
];
const OTHER_REASON: &str = "it has an operation that has no vector form";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Missed(&'static str),
    /// With so many iterations in a vector.
    Vectorised(u32),
}

#[derive(Debug, PartialEq, Eq)]
pub struct LoopReport {
    pub file: String,
    pub line: u32,
    pub outcome: Outcome,
}

impl LoopReport {
    /// A loop has several copies, for processors and strides, and the one that fares best counts.
    pub fn best_of(reports: impl IntoIterator<Item = LoopReport>) -> Vec<LoopReport> {
        let mut best: BTreeMap<(String, u32), Outcome> = BTreeMap::new();
        for LoopReport { file, line, outcome } in reports {
            let known = best.entry((file, line)).or_insert(outcome);
            *known = outcome.max(*known);
        }
        best.into_iter().map(|((file, line), outcome)| LoopReport { file, line, outcome }).collect()
    }
}

pub fn from_remarks(remarks: &[String]) -> Vec<LoopReport> {
    let mut reports = Vec::new();
    // The reasons come first, at the lines that cause them, and then the loop's own line.
    let mut reasons: Vec<&str> = Vec::new();
    for ((file, line), message) in remarks.iter().filter_map(|remark| split(remark)) {
        let outcome = if let Some(width) = width_in(message) {
            Outcome::Vectorised(width)
        } else if message.contains("explicitly disabled") {
            continue;
        } else if let Some(reason) = message.strip_prefix("loop not vectorized: ") {
            reasons.push(reason);
            continue;
        } else if message.starts_with("loop not vectorized") {
            Outcome::Missed(in_our_words(&reasons))
        } else if message.contains("vectorization is not beneficial") {
            Outcome::Missed(in_our_words(&[message]))
        } else {
            continue;
        };
        reasons.clear();
        reports.push(LoopReport { file: file.into(), line, outcome });
    }
    LoopReport::best_of(reports.into_iter().filter(|report| report.line > 0))
}

/// A remark is `FILE:LINE:COLUMN: MESSAGE`, and the file's name may have colons.
fn split(remark: &str) -> Option<((&str, u32), &str)> {
    remark.match_indices(": ").find_map(|(end, _)| {
        let (file_and_line, column) = remark[..end].rsplit_once(':')?;
        let (file, line) = file_and_line.rsplit_once(':')?;
        column.parse::<u32>().ok()?;
        Some(((file, line.parse().ok()?), &remark[end + 2..]))
    })
}

fn width_in(message: &str) -> Option<u32> {
    let (_, rest) = message.strip_prefix("vectorized ")?.split_once("vectorization width: ")?;
    rest.split(',').next()?.parse().ok()
}

fn in_our_words(reasons: &[&str]) -> &'static str {
    let is_given = |(part, _): &&(&str, &str)| reasons.iter().any(|reason| reason.contains(part));
    REASONS.iter().find(is_given).map_or(OTHER_REASON, |(_, ours)| ours)
}
