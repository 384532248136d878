//! `ferrotran xref`: finds the files, and prints what the search gives.

use crate::cli::{Input, Invocation, Language, language_of};
use crate::compile::Compiler;
use crate::failure::{Failure, Result};
use crate::files::Scratch;
use ferrotran_source::{Severity, SourceMap, has_errors};
use ferrotran_syntax::parse_what_remains;
use ferrotran_xref::{Match, Source};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

const USAGE: &str = "the usage is `ferrotran xref defs:NAME PATH...`, or with `refs:NAME`";

/// One line of the result.
struct Line {
    text: String,
    unit: String,
    role: Option<&'static str>,
    /// The first byte of each match, counted from 0.
    columns: Vec<usize>,
}

type Lines<'a> = BTreeMap<&'a Path, BTreeMap<u32, Line>>;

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

/// The text to print.
pub fn search(invocation: &Invocation, scratch: &Scratch, query: &str) -> Result<String> {
    let (Some((kind @ ("defs" | "refs"), name)), false) =
        (query.split_once(':'), invocation.inputs.is_empty())
    else {
        return Err(Failure::User(USAGE.into()));
    };
    let (compiler, mut map, mut sources) =
        (Compiler::new(invocation, scratch), SourceMap::new(), Vec::new());
    for path in source_files(invocation)? {
        let file = map.load(&path).map_err(Failure::io("read", &path))?;
        let mut options = ferrotran_source::Options {
            openmp: true,
            openacc: true,
            ..compiler.source_options(&path, None)
        };
        let mut parsed = parse_what_remains(&mut map, file, &options);
        // Many builds preprocess every file.
        if has_errors(&parsed.1) && !options.preprocess && invocation.preprocess.is_none() {
            options.preprocess = true;
            parsed = parse_what_remains(&mut map, file, &options);
        }
        let (tree, diagnostics) = parsed;
        let error = diagnostics.iter().find(|it| it.severity == Severity::Error);
        if let Some(error) = error.filter(|_| !invocation.warnings.are_silenced) {
            let line = map.position(error.span).line;
            eprintln!(
                "ferrotran: warning: {}:{line}: {}; the search may miss lines",
                path.display(),
                error.message
            );
        }
        sources.push(Source { tree, has_errors: error.is_some() });
    }
    let name = name.to_ascii_lowercase();
    let matches = if kind == "defs" {
        ferrotran_xref::declarations(&sources, &name)
    } else {
        let folder = scratch.fresh("modules");
        let mut options =
            ferrotran_sema::Options { openmp: true, openacc: true, ..invocation.sema.clone() };
        options.module_paths =
            [folder.clone()].into_iter().chain(invocation.source.include_dirs.clone()).collect();
        let found = std::fs::create_dir(&folder)
            .and_then(|()| ferrotran_xref::references(&sources, &name, &mut map, &options));
        found.map_err(Failure::io("write", &folder))?
    };
    let lines = by_line(&map, matches);
    if invocation.json {
        return Ok(json(&lines));
    }
    let is_terminal = || std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    Ok(listing(query, &lines, invocation.colour.unwrap_or_else(is_terminal)))
}

fn by_line(map: &SourceMap, matches: Vec<Match>) -> Lines<'_> {
    let mut lines = Lines::new();
    for Match { span, unit, role } in matches {
        let (position, Some(text)) = (map.position(span), map.line_text(span)) else { continue };
        let text = String::from_utf8_lossy(text.trim_ascii_end()).into_owned();
        let of_file = lines.entry(map.path(position.file)).or_default();
        let line =
            of_file.entry(position.line).or_insert(Line { text, unit, role, columns: Vec::new() });
        line.columns.push(position.column as usize - 1);
        line.columns.sort_unstable();
        line.columns.dedup();
    }
    lines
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
