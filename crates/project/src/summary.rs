//! What is kept of the analysis of one source.

use crate::{Home, Project};
use ferrotran_sema::service::{Index, Mention, ProvidedModule, SymbolKey};
use ferrotran_source::{Diagnostic, Position, Severity, SourceMap, Span};
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use std::sync::Arc;

/// Lines and columns count from 0, the latter in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    pub line: u32,
    pub column: u32,
}

/// A part of a file as it stands, whatever `#line` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: Home,
    pub start: Point,
    pub end: Point,
}

/// A diagnostic that no longer needs its source map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub severity: Severity,
    pub place: Option<Place>,
    pub message: String,
    pub help: Vec<String>,
    pub labels: Vec<(Place, String)>,
    /// What follows `-W` in the option that governs it.
    pub name: Option<&'static str>,
    pub fix: Option<(Place, String)>,
    /// Sema found it in a tree that lacks a statement.
    pub(crate) is_doubtful: bool,
}

pub struct Summary {
    pub source: Home,
    pub index: Index<Place>,
    pub problems: Vec<Problem>,
    /// The first of them, if the text could not all be parsed.
    pub syntax_error: Option<Problem>,
    /// It has compute regions and no errors, so [`Project::offloading`] has something to say.
    pub offloads: bool,
    /// The last column of code, if it is in fixed form and has one.
    pub fixed_line_length: Option<usize>,
    /// The file and line, from 1, that `#line` gives to those lines with a mention that it affects.
    pub renumbered: FxHashMap<(Home, u32), (PathBuf, u32)>,
    pub(crate) modules: Vec<Arc<ProvidedModule>>,
}

/// What the compiler does with the compute regions of a source.
#[derive(Default)]
pub struct Offloading {
    pub notes: Vec<(Place, String)>,
    pub problems: Vec<Problem>,
}

impl Summary {
    /// For a source of which nothing can be made.
    pub(crate) fn of_failure(source: Home, message: String) -> Summary {
        let (place, help, labels, name, fix, is_doubtful) = Default::default();
        let problem = Problem {
            severity: Severity::Error,
            place,
            message,
            help,
            labels,
            name,
            fix,
            is_doubtful,
        };
        Summary {
            source,
            index: Index::default(),
            problems: vec![problem.clone()],
            syntax_error: Some(problem),
            offloads: false,
            fixed_line_length: None,
            renumbered: FxHashMap::default(),
            modules: Vec::new(),
        }
    }

    pub fn key(&self, mention: &Mention<Place>) -> &SymbolKey {
        self.index.key(mention.symbol)
    }

    /// Those of the shortest text that holds a point, or ends at it. One word can stand for several
    /// things, such as a generic and the specific procedure that it calls.
    pub fn mentions_at(&self, file: Home, point: Point) -> Vec<Mention<Place>> {
        let holds =
            |place: &Place| place.file == file && place.start <= point && point <= place.end;
        let places = self.index.mentions.iter().map(|mention| mention.place);
        let innermost =
            places.filter(holds).max_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
        let mentions = self.index.mentions.iter().copied();
        mentions.filter(|mention| Some(mention.place) == innermost).collect()
    }
}

/// Turns the spans of one source map into places.
pub(crate) struct Placer<'m> {
    sources: &'m SourceMap,
    /// For each of the map's files; missing for one that is built into the compiler.
    homes: Vec<Option<Home>>,
}

impl<'m> Placer<'m> {
    pub fn new(project: &Project, sources: &'m SourceMap) -> Self {
        let mut homes = vec![None; sources.files().count()];
        for file in sources.files_read() {
            homes[file.0 as usize] = Some(project.home(sources.path(file)));
        }
        Placer { sources, homes }
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let [start, end] = self.sources.physical_range(span)?;
        let point = |at: Position| Point { line: at.line - 1, column: at.column - 1 };
        let file = self.homes[start.file.0 as usize]?;
        Some(Place { file, start: point(start), end: point(end) })
    }

    pub fn span(&self, file: Home, point: Point) -> Option<Span> {
        let file = self.sources.files().find(|id| self.homes[id.0 as usize] == Some(file))?;
        self.sources.physical_span_at(Position {
            file,
            line: point.line + 1,
            column: point.column + 1,
        })
    }

    pub fn problem(&self, diagnostic: Diagnostic) -> Problem {
        let Diagnostic { severity, span, message, labels, help, name, fix } = diagnostic;
        let labels =
            labels.into_iter().filter_map(|(span, label)| Some((self.place(span)?, label)));
        let fix = fix.and_then(|fix| Some((self.place(fix.span)?, fix.replacement)));
        Problem {
            severity,
            place: self.place(span),
            message,
            help,
            labels: labels.collect(),
            name,
            fix,
            is_doubtful: false,
        }
    }

    pub fn renumbered(&self, index: &Index) -> FxHashMap<(Home, u32), (PathBuf, u32)> {
        if !self.sources.has_line_markers() {
            return FxHashMap::default();
        }
        let renumbering = |mention: &Mention| {
            let place = self.place(mention.place)?;
            let stated = self.sources.position(mention.place);
            Some((
                (place.file, place.start.line),
                (self.sources.path(stated.file).into(), stated.line),
            ))
        };
        index.mentions.iter().filter_map(renumbering).collect()
    }
}
