//! Verdicts, the file that keeps them between runs, and the report.

use crate::naming;
use crate::trial::Outcome;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Programs named under each cause in the report.
const EXAMPLES: usize = 6;

pub enum Verdict {
    Passed,
    /// The reference fails too, so the program tells nothing.
    Excused,
    Failed {
        cause: String,
        detail: String,
    },
}

impl Verdict {
    pub fn of(ours: Outcome, reference: Outcome) -> Verdict {
        match (ours, reference) {
            (Outcome::Passed { output }, Outcome::Passed { output: expected }) => {
                first_difference(&output, &expected).map_or(Verdict::Passed, |detail| {
                    Verdict::Failed { cause: "output differs".into(), detail }
                })
            }
            (Outcome::Passed { .. }, Outcome::Failed { .. }) => Verdict::Passed,
            (Outcome::Failed { .. }, Outcome::Failed { .. }) => Verdict::Excused,
            (Outcome::Failed { cause, detail }, _) => Verdict::Failed { cause, detail },
        }
    }

    fn row(&self, source: &Path) -> String {
        let source = source.display();
        match self {
            Verdict::Passed => format!("{source}\tpassed\n"),
            Verdict::Excused => format!("{source}\texcused\n"),
            Verdict::Failed { cause, detail } => {
                let [cause, detail] = [cause, detail].map(|text| text.replace(['\t', '\n'], " "));
                format!("{source}\tfailed\t{cause}\t{detail}\n")
            }
        }
    }

    fn from_row(row: &str) -> Option<(PathBuf, Verdict)> {
        let fields: Vec<_> = row.split('\t').collect();
        let verdict = match fields[1..] {
            ["passed"] => Verdict::Passed,
            ["excused"] => Verdict::Excused,
            ["failed", cause, detail] => {
                Verdict::Failed { cause: cause.into(), detail: detail.into() }
            }
            _ => return None,
        };
        Some((fields[0].into(), verdict))
    }
}

fn first_difference(output: &[u8], expected: &[u8]) -> Option<String> {
    fn lines(text: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
        text.split(|&byte| byte == b'\n').map(Some).chain([None])
    }
    let (index, (ours, theirs)) =
        lines(output).zip(lines(expected)).enumerate().find(|(_, (a, b))| a != b)?;
    let [ours, theirs] = [ours, theirs].map(|line| line.unwrap_or(b"(the end)").escape_ascii());
    Some(format!("line {}: `{ours}` in place of `{theirs}`", index + 1))
}

/// The latest verdict on every program tried so far. Rows are appended as they come, so that an
/// interrupted run loses nothing.
pub struct Results {
    path: PathBuf,
    file: File,
    verdicts: BTreeMap<PathBuf, Verdict>,
}

impl Results {
    pub fn load(path: PathBuf) -> io::Result<Results> {
        let opened = File::options().read(true).append(true).create(true).open(&path);
        let file = opened.map_err(naming(&path))?;
        let verdicts = io::read_to_string(&file)?.lines().filter_map(Verdict::from_row).collect();
        Ok(Results { path, file, verdicts })
    }

    pub fn record(&mut self, source: &Path, verdict: Verdict) -> io::Result<()> {
        self.file.write_all(verdict.row(source).as_bytes()).map_err(naming(&self.path))?;
        self.verdicts.insert(source.into(), verdict);
        Ok(())
    }

    /// Rewrites the file with one row for each program.
    pub fn compact(&self) -> io::Result<()> {
        let rows: String = self.verdicts.iter().map(|(path, verdict)| verdict.row(path)).collect();
        std::fs::write(&self.path, rows).map_err(naming(&self.path))
    }

    pub fn failures_with(&self, text: &str) -> impl Iterator<Item = PathBuf> {
        let failures = self.verdicts.iter().filter(move |(source, verdict)| {
            matches!(verdict, Verdict::Failed { .. }) && verdict.row(source).contains(text)
        });
        failures.map(|(source, _)| source.clone())
    }

    /// Describes the verdicts on `sources`, and says whether none of them failed.
    pub fn report(&self, sources: &[PathBuf], out: &mut impl Write) -> io::Result<bool> {
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        let (mut passed, mut excused) = (0, 0);
        for source in sources {
            match &self.verdicts[source] {
                Verdict::Passed => passed += 1,
                Verdict::Excused => excused += 1,
                Verdict::Failed { cause, .. } => {
                    let name = source.file_name().unwrap_or_default().to_string_lossy();
                    causes.entry(cause).or_default().push(name);
                }
            }
        }
        let mut causes: Vec<_> = causes.into_iter().collect();
        causes.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
        for (cause, names) in &causes {
            let examples = names[..names.len().min(EXAMPLES)].join(" ");
            writeln!(out, "{:5}  {cause}\n       {examples}", names.len())?;
        }
        let failed = sources.len() - passed - excused;
        writeln!(out, "{passed} passed, {failed} failed, {excused} fail with the reference too")?;
        Ok(failed == 0)
    }
}
