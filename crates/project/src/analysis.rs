//! Analysing one source, and knowing when that must be done again.

use crate::summary::Placer;
use crate::{Home, Member, Offloading, Point, Problem, Project, Settings, Summary};
use ferrotran_sema::program::{Node, Program, Stmt, StmtKind};
use ferrotran_sema::service::{self, Inspection, ModuleProvider, ProvidedModule};
use ferrotran_source::{Diagnostic, Form, Severity, SourceMap, Span, has_errors};
use ferrotran_syntax::ast::{self, UnitKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;

type Provision = Option<Result<Arc<ProvidedModule>, String>>;

pub(crate) struct Source {
    settings: Rc<dyn Settings>,
    is_built: bool,
    outline: Option<Outline>,
    analysed: RefCell<Option<Analysed>>,
    /// It is being analysed, and has asked for a module.
    is_busy: Cell<bool>,
}

/// What parsing alone tells.
#[derive(Default, PartialEq)]
struct Outline {
    /// The files that it is read from, with their versions.
    texts: Vec<(Home, u64)>,
    module_files: Vec<String>,
    /// It may have an INCLUDE whose file is missing.
    is_unreadable: bool,
}

struct Analysed {
    summary: Rc<Summary>,
    inputs: Inputs,
    /// The latest revision in which the inputs were the same.
    checked_in: u64,
    turn: u64,
    /// The latest version of each module that errors had not spoilt.
    sound_modules: Vec<Arc<ProvidedModule>>,
}

#[derive(Clone, Default)]
struct Inputs {
    texts: Vec<(Home, u64)>,
    homes: FxHashMap<String, Option<Home>>,
    /// In the order in which they were asked for.
    modules: Vec<(String, Provision)>,
}

struct Parsed {
    sources: SourceMap,
    tree: ast::File,
    diagnostics: Vec<Diagnostic>,
    options: ferrotran_source::Options,
}

struct Provider<'p> {
    project: &'p Project,
    source: Home,
    inputs: RefCell<Inputs>,
}

impl ModuleProvider for Provider<'_> {
    fn own_home(&self) -> Home {
        self.source
    }

    fn home_of(&self, file_name: &str) -> Option<Home> {
        let homes = &mut self.inputs.borrow_mut().homes;
        if !homes.contains_key(file_name) {
            homes.insert(file_name.into(), self.project.definer(self.source, file_name));
        }
        homes[file_name]
    }

    fn module(&self, file_name: &str) -> Provision {
        let provision = self.project.provision(self.source, file_name);
        self.inputs.borrow_mut().modules.push((file_name.into(), provision.clone()));
        provision
    }
}

impl Source {
    pub fn new(Member { settings, is_built, .. }: Member) -> Source {
        Source {
            settings,
            is_built,
            outline: None,
            analysed: RefCell::default(),
            is_busy: Cell::new(false),
        }
    }

    pub fn is_as(&self, member: &Member) -> bool {
        Rc::ptr_eq(&self.settings, &member.settings) && self.is_built == member.is_built
    }

    pub fn is_built(&self) -> bool {
        self.is_built
    }

    pub fn is_unreadable(&self) -> bool {
        self.outline.as_ref().is_some_and(|outline| outline.is_unreadable)
    }

    pub fn module_files(&self) -> impl Iterator<Item = &String> {
        self.outline.iter().flat_map(|outline| &outline.module_files)
    }

    pub fn files_read(&self) -> impl Iterator<Item = Home> {
        self.outline.iter().flat_map(|outline| &outline.texts).map(|&(file, _)| file)
    }

    pub fn reads(&self, file: Home) -> bool {
        self.files_read().any(|read| read == file)
    }

    /// Its modules were ready before those of any source with a later turn.
    pub fn turn(&self) -> u64 {
        self.analysed.borrow().as_ref().map_or(u64::MAX, |analysed| analysed.turn)
    }
}

fn module_files(unit: &ast::Unit) -> Vec<String> {
    match (&unit.kind, &unit.name) {
        (UnitKind::Module, Some(name)) => {
            vec![format!("{}.mod", name.text), format!("{}.smod", name.text)]
        }
        (UnitKind::Submodule { ancestor, .. }, Some(name)) => {
            vec![format!("{}@{}.smod", ancestor.text, name.text)]
        }
        _ => Vec::new(),
    }
}

fn has_compute_regions(program: &Program) -> bool {
    let bodies =
        program.bodies.iter().flat_map(|host| std::iter::once(host).chain(&host.internals));
    let is_offload =
        |node: Node| matches!(node, Node::Stmt(Stmt { kind: StmtKind::Offload(_), .. }));
    bodies.into_iter().any(|body| Stmt::any(&body.statements, is_offload))
}

/// A fault of the compiler's is an error in that file alone. The panic hook has printed the details.
fn surviving<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err("ferrotran has failed on this file; please report that as a bug".into())
    })
}

impl Project {
    /// How a source is read.
    pub fn source_options(&self, home: Home) -> Option<ferrotran_source::Options> {
        let text = self.text(home);
        let has_directives = text.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"#"));
        Some(self.sources.get(&home)?.settings.source_options(&self.path(home), has_directives))
    }

    fn parse(&self, home: Home) -> Result<Parsed, String> {
        let path = self.path(home);
        let mut sources = self.files.borrow().new_source_map();
        let unreadable = |error| format!("cannot read `{}`: {error}", path.display());
        let file = sources.load(&path).map_err(unreadable)?;
        let options = self.source_options(home).unwrap_or_default();
        let (tree, diagnostics) =
            ferrotran_syntax::parse_what_remains(&mut sources, file, &options);
        Ok(Parsed { sources, tree, diagnostics, options })
    }

    fn texts_of(&self, sources: &SourceMap) -> Vec<(Home, u64)> {
        let homes = Vec::from_iter(sources.files_read().map(|file| self.home(sources.path(file))));
        homes.into_iter().map(|home| (home, self.files.borrow().version(home))).collect()
    }

    fn are_current(&self, texts: &[(Home, u64)]) -> bool {
        texts.iter().all(|&(file, version)| self.files.borrow().version(file) == version)
    }

    fn outline(&self, home: Home) -> Outline {
        let Ok(parsed) = surviving(|| self.parse(home)) else {
            return Outline {
                texts: vec![(home, self.files.borrow().version(home))],
                ..Outline::default()
            };
        };
        let mut module_files: Vec<String> =
            parsed.tree.units.iter().flat_map(module_files).collect();
        let is_unreadable = has_errors(&parsed.diagnostics);
        // A module outlasts the moments in which its first line is half typed.
        if is_unreadable && module_files.is_empty() {
            module_files.extend(self.sources[&home].module_files().cloned());
        }
        Outline { texts: self.texts_of(&parsed.sources), module_files, is_unreadable }
    }

    pub(crate) fn update_outline(&mut self, home: Home) {
        let known = self.sources[&home].outline.as_ref();
        if !known.is_some_and(|outline| self.are_current(&outline.texts)) {
            let outline = Some(self.outline(home));
            self.sources.entry(home).and_modify(|source| source.outline = outline);
        }
    }

    /// Whether a source that had errors now finds more of its include files.
    pub(crate) fn retry(&mut self, home: Home) -> bool {
        let has_changed = self.sources[&home].outline != Some(self.outline(home));
        if has_changed {
            self.files.get_mut().touch(home);
        }
        has_changed
    }

    fn definer(&self, from: Home, file_name: &str) -> Option<Home> {
        self.nearest(from, self.definers.get(file_name)?.iter().copied())
    }

    fn provision(&self, from: Home, file_name: &str) -> Provision {
        let definer = self.definer(from, file_name).filter(|&definer| definer != from)?;
        let Some(summary) = self.summary(definer) else {
            let module = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
            return Some(Err(format!("the file of the module `{module}` needs this one first")));
        };
        let made = summary.modules.iter().find(|module| module.file_name == file_name);
        // The user hears of the errors in that file, and of nothing that they cause here.
        let unknown = || {
            let file_name = file_name.into();
            Arc::new(ProvidedModule { file_name, is_damaged: true, ..ProvidedModule::default() })
        };
        let has_errors = summary.problems.iter().any(|problem| problem.severity == Severity::Error);
        made.cloned().or_else(|| has_errors.then(unknown)).map(Ok)
    }

    fn is_unchanged(&self, home: Home, inputs: &Inputs) -> bool {
        self.are_current(&inputs.texts)
            && inputs.homes.iter().all(|(file_name, then)| self.definer(home, file_name) == *then)
            && inputs
                .modules
                .iter()
                .all(|(file_name, then)| self.provision(home, file_name) == *then)
    }

    /// Nothing if the file is no source, or waits for the module that has asked for this.
    pub fn summary(&self, home: Home) -> Option<Rc<Summary>> {
        let source = self.sources.get(&home).filter(|source| !source.is_busy.get())?;
        let revision = self.revision();
        let earlier = source.analysed.take();
        source.is_busy.set(true);
        let analysed = match earlier {
            Some(known)
                if known.checked_in == revision || self.is_unchanged(home, &known.inputs) =>
            {
                Analysed { checked_in: revision, ..known }
            }
            earlier => self.analyse(home, earlier),
        };
        source.is_busy.set(false);
        let summary = analysed.summary.clone();
        source.analysed.replace(Some(analysed));
        Some(summary)
    }

    fn analyse(&self, home: Home, earlier: Option<Analysed>) -> Analysed {
        let provider = Provider { project: self, source: home, inputs: RefCell::default() };
        let texts = self.sources[&home].outline.as_ref().map(|outline| outline.texts.clone());
        let mut summary = surviving(|| self.summarise(&provider))
            .unwrap_or_else(|message| Summary::of_failure(home, message));
        let (earlier, mut sound_modules) = match earlier {
            Some(earlier) => (Some(earlier.summary), earlier.sound_modules),
            None => (None, Vec::new()),
        };
        settle_modules(&mut summary, &mut sound_modules);
        if summary.syntax_error.is_some() {
            keep_known_problems(&mut summary, earlier.as_deref());
        }
        self.analyses.update(|count| count + 1);
        Analysed {
            summary: Rc::new(summary),
            inputs: Inputs { texts: texts.unwrap_or_default(), ..provider.inputs.take() },
            checked_in: self.revision(),
            turn: self.analyses.get(),
            sound_modules,
        }
    }

    fn summarise(&self, provider: &Provider) -> Result<Summary, String> {
        let home = provider.source;
        let settings = &self.sources[&home].settings;
        let Parsed { mut sources, tree, diagnostics, options } = self.parse(home)?;
        let sema_options = settings.sema_options(&self.path(home));
        Ok(service::inspect(&tree, &mut sources, &sema_options, provider, |inspection| {
            let index = std::mem::take(&mut inspection.index);
            let modules = std::mem::take(&mut inspection.modules);
            let of_sema = std::mem::take(&mut inspection.diagnostics);
            let is_valid = !has_errors(&diagnostics) && !has_errors(&of_sema);
            let placer = Placer::new(self, inspection.sources());
            let problem =
                |diagnostic| settings.shown(diagnostic).map(|shown| placer.problem(shown));
            let syntax_error =
                diagnostics.iter().find(|it| it.is_error()).cloned().and_then(problem);
            let syntax_problems = diagnostics.len();
            let mut problems = Vec::new();
            for (position, diagnostic) in diagnostics.into_iter().chain(of_sema).enumerate() {
                let is_doubtful = syntax_error.is_some() && position >= syntax_problems;
                problems
                    .extend(problem(diagnostic).map(|problem| Problem { is_doubtful, ..problem }));
            }
            Summary {
                source: home,
                renumbered: placer.renumbered(&index),
                index: index.with_places(|span| placer.place(span)),
                problems,
                syntax_error,
                offloads: is_valid && has_compute_regions(inspection.program()),
                fixed_line_length: options
                    .fixed_line_length
                    .filter(|_| options.form == Form::Fixed),
                modules,
            }
        }))
    }

    /// Analyses a source again, for a question that its summary cannot answer.
    fn inspect<T>(&self, home: Home, ask: impl FnOnce(&mut Inspection) -> Option<T>) -> Option<T> {
        // Then the modules that it needs are ready, and none of them asks for it in turn.
        self.summary(home)?;
        let provider = Provider { project: self, source: home, inputs: RefCell::default() };
        let options = self.sources[&home].settings.sema_options(&self.path(home));
        let answer = surviving(|| {
            let Parsed { mut sources, tree, .. } = self.parse(home)?;
            Ok(service::inspect(&tree, &mut sources, &options, &provider, ask))
        });
        answer.ok().flatten()
    }

    /// Asks the scopes of a file about a point in it.
    pub fn ask<T>(
        &self,
        file: Home,
        point: Point,
        ask: impl FnOnce(&mut Inspection, Span) -> T,
    ) -> Option<T> {
        self.inspect(self.source_for(file)?, |inspection| {
            let span = Placer::new(self, inspection.sources()).span(file, point)?;
            Some(ask(inspection, span))
        })
    }

    /// This takes the source through lowering and the passes, so it costs more than a summary.
    pub fn offloading(&self, home: Home) -> Option<Offloading> {
        self.summary(home).filter(|summary| summary.offloads)?;
        let settings = &self.sources[&home].settings;
        self.inspect(home, |inspection| {
            let (notes, diagnostics) = settings.offload(inspection.program(), inspection.sources());
            let placer = Placer::new(self, inspection.sources());
            let notes =
                notes.into_iter().filter_map(|(span, note)| Some((placer.place(span)?, note)));
            let shown = diagnostics.into_iter().filter_map(|diagnostic| settings.shown(diagnostic));
            let problems = shown.map(|diagnostic| placer.problem(diagnostic)).collect();
            Some(Offloading { notes: notes.collect(), problems })
        })
    }
}

/// While a declaration is half typed, other files go on seeing the module as it last was whole.
fn settle_modules(summary: &mut Summary, sound_modules: &mut Vec<Arc<ProvidedModule>>) {
    for module in &mut summary.modules {
        let earlier = sound_modules.iter().position(|sound| sound.file_name == module.file_name);
        let is_spoilt = summary.syntax_error.is_some() || module.is_damaged && !module.lacks_names;
        match earlier {
            // The same pointer is quicker to compare.
            Some(earlier) if is_spoilt || sound_modules[earlier] == *module => {
                *module = sound_modules[earlier].clone()
            }
            None if is_spoilt => Arc::make_mut(module).is_damaged = true,
            Some(earlier) => sound_modules[earlier] = module.clone(),
            None => sound_modules.push(module.clone()),
        }
    }
}

/// A statement that does not parse is missing, and sema may find many faults that only follow from
/// that. So of what it finds, only what it had found before is shown.
fn keep_known_problems(summary: &mut Summary, earlier: Option<&Summary>) {
    let earlier = earlier.into_iter().flat_map(|earlier| &earlier.problems);
    let known: FxHashSet<&str> = earlier.map(|problem| &*problem.message).collect();
    summary.problems.retain(|problem| !problem.is_doubtful || known.contains(&*problem.message));
}
