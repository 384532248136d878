//! `ferrotran xref`: finds the files, and prints what the search gives.

use crate::cli::{Input, Invocation, Language, language_of};
use crate::failure::{Failure, Result};
use ferrotran_project::{Found, Home, Keys, Member, Place, Project, Summary, Survey};
use ferrotran_sema::service::{Container, Mention, SymbolKey};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::rc::Rc;

const USAGE: &str = "the usage is `ferrotran xref defs:NAME PATH...`, or with `refs:NAME`";

/// One line of the result.
struct Line {
    text: String,
    unit: String,
    role: Option<&'static str>,
    /// The first byte of each match, counted from 0.
    columns: Vec<usize>,
}

type Lines = BTreeMap<PathBuf, BTreeMap<u32, Line>>;

/// A file that is named counts whatever its extension; of a folder's, the Fortran ones do.
fn source_files(invocation: &Invocation) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in &invocation.inputs {
        let (Input::Source(path, _) | Input::Binary(path)) = input else { continue };
        let is_shown = |it: &walkdir::DirEntry| {
            it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in
            walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown)
        {
            let entry = entry.map_err(|error| Failure::io("read", path)(error.into()))?;
            let is_fortran = entry.depth() == 0
                || language_of(entry.path()).is_some_and(|it| !matches!(it, Language::C));
            files.extend((is_fortran && entry.path().is_file()).then(|| entry.into_path()));
        }
    }
    Ok(files)
}

/// The symbols that a query means. `PARENT%NAME` is a member of the types, or of the variables' types,
/// that have the first name.
fn keys_of(survey: &Survey, query: &str) -> Keys {
    let Some((before, name)) = query.rsplit_once('%') else {
        return survey.keys(|key| *key.name == *query);
    };
    let parent = before.rsplit('%').next().unwrap_or(before);
    let members =
        survey.keys(|key| *key.name == *name && matches!(key.container, Container::Type(_)));
    let is_selected = |found: &Found<Mention<Place>>| {
        found.item.parent.is_some_and(|symbol| *found.summary.index.key(symbol).name == *parent)
    };
    let selected = survey.mentions(&members).into_iter().filter(is_selected);
    let mut keys: Keys = selected.map(|found| found.key().clone()).collect();
    let ending = format!("/{parent}");
    let is_own = |key: &SymbolKey| matches!(&key.container, Container::Type(path) if path.ends_with(&ending));
    keys.extend(members.into_iter().filter(is_own));
    keys
}

/// The text to print.
pub fn search(mut invocation: Invocation, query: &str) -> Result<String> {
    let (Some((kind @ ("defs" | "refs"), name)), false) =
        (query.split_once(':'), invocation.inputs.is_empty())
    else {
        return Err(Failure::User(USAGE.into()));
    };
    invocation.source.openmp = true;
    invocation.source.openacc = true;
    invocation.sema.openmp = true;
    invocation.sema.openacc = true;
    let invocation = Rc::new(invocation);
    let mut members = Vec::new();
    for path in source_files(&invocation)? {
        std::fs::File::open(&path).map_err(Failure::io("read", &path))?;
        members.push(Member { path, settings: invocation.clone(), is_built: false });
    }
    let mut project = Project::default();
    project.set_members(members);
    let survey = project.survey();
    for summary in survey.summaries.iter().filter(|_| !invocation.warnings.are_silenced) {
        if let Some(error) = &summary.syntax_error {
            let line = error.place.map_or(0, |place| place.start.line + 1);
            let path = project.path(error.place.map_or(summary.source, |place| place.file));
            let path = path.display();
            eprintln!(
                "ferrotran: warning: {path}:{line}: {}; the search may miss lines",
                error.message
            );
        }
    }

    let keys = keys_of(&survey, &name.to_ascii_lowercase());
    let mut found = Matches { project: &project, texts: HashMap::new(), lines: Lines::new() };
    for declaration in survey.declarations(&keys) {
        let role = Some(declaration.item.role.name());
        found.add(&declaration.summary, declaration.item.place, declaration.unit(), role);
    }
    if kind == "refs" {
        for mention in survey.mentions(&survey.with_aliases(keys)) {
            found.add(&mention.summary, mention.item.place, mention.unit(), None);
        }
    }
    if invocation.json {
        return Ok(json(&found.lines));
    }
    let is_terminal = || std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    Ok(listing(query, &found.lines, invocation.colour.unwrap_or_else(is_terminal)))
}

struct Matches<'p> {
    project: &'p Project,
    /// The lines of each file that has had a match.
    texts: HashMap<Home, Vec<String>>,
    lines: Lines,
}

impl Matches<'_> {
    fn add(
        &mut self,
        summary: &Summary,
        place: Place,
        unit: &SymbolKey,
        role: Option<&'static str>,
    ) {
        let Place { file, start, .. } = place;
        let texts = self.texts.entry(file).or_insert_with(|| {
            let text = self.project.text(file);
            String::from_utf8_lossy(&text)
                .lines()
                .map(|line| line.trim_ascii_end().into())
                .collect()
        });
        let text = texts.get(start.line as usize).cloned().unwrap_or_default();
        let renumbered = summary.renumbered.get(&(file, start.line)).cloned();
        let (path, number) =
            renumbered.unwrap_or_else(|| (self.project.path(file), start.line + 1));
        let new = Line { text, unit: unit.name.to_string(), role, columns: Vec::new() };
        let line = self.lines.entry(path).or_default().entry(number).or_insert(new);
        line.columns.push(start.column as usize);
        line.columns.sort_unstable();
        line.columns.dedup();
    }
}

/// Colours the name at each column.
fn highlighted(line: &Line) -> String {
    let mut text = line.text.clone();
    for &start in line.columns.iter().rev() {
        let Some(rest) = text.get(start..) else { continue };
        let length =
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        text.insert_str(start + length, "\x1b[0m");
        text.insert_str(start, "\x1b[1;31m");
    }
    text
}

fn listing(query: &str, lines: &Lines, colour: bool) -> String {
    let mut listing = format!("Lines Matching {query}\n");
    for (path, lines) in lines {
        let width = lines.keys().last().map_or(0, |last| last.to_string().len());
        writeln!(listing, "\n{}", path.display()).ok();
        for (number, line) in lines {
            let text = if colour { highlighted(line) } else { line.text.clone() };
            let role = line.role.map(|role| format!("  {role}")).unwrap_or_default();
            writeln!(listing, "{number:width$} {text}  in {}(){role}", line.unit).ok();
        }
    }
    listing
}

fn json(lines: &Lines) -> String {
    let all = lines.iter().flat_map(|(path, lines)| lines.iter().map(move |line| (path, line)));
    let records = all.map(|(path, (number, Line { text, unit, role, columns }))| {
        let (file, column) = (path.to_string_lossy(), columns[0] + 1);
        serde_json::json!({ "file": file, "line": number, "column": column, "text": text, "unit": unit, "role": role })
    });
    format!("{:#}\n", serde_json::Value::from_iter(records))
}
