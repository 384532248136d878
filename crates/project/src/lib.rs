//! The sources of a project that need not have been built, each analysed when it is first needed.
//!
//! A file's USE statements ask for the files that define those modules, so the order comes about by
//! itself. Of each analysis only a [`Summary`] is kept, with a record of the texts and modules that
//! went into it. It serves until one of those changes; as a module holds no positions and no bodies,
//! most edits reach no other file. Nothing is written to the disk.

mod analysis;
mod files;
mod rename;
mod summary;
mod survey;

pub use ferrotran_sema::service::Home;
pub use rename::Renaming;
pub use summary::{Offloading, Place, Point, Problem, Summary};
pub use survey::{Found, Keys, Survey};

use analysis::Source;
use ferrotran_sema::program::Program;
use ferrotran_source::{Diagnostic, SourceMap, Span};
use files::Files;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// What a command line says about how a file is compiled.
pub trait Settings {
    /// `has_directives` says that a line of the file starts with `#`.
    fn source_options(&self, path: &Path, has_directives: bool) -> ferrotran_source::Options;

    fn sema_options(&self, path: &Path) -> ferrotran_sema::Options;

    /// The diagnostic as the user asked for it, if at all.
    fn shown(&self, diagnostic: Diagnostic) -> Option<Diagnostic>;

    /// What the later stages say of a valid program's compute regions: notes, and diagnostics.
    fn offload(
        &self,
        program: &Program,
        sources: &SourceMap,
    ) -> (Vec<(Span, String)>, Vec<Diagnostic>);
}

/// A source file that is to be part of the project.
pub struct Member {
    pub path: PathBuf,
    pub settings: Rc<dyn Settings>,
    /// The build is known to compile it, so its modules go before others of the same name.
    pub is_built: bool,
}

#[derive(Default)]
pub struct Project {
    files: RefCell<Files>,
    sources: BTreeMap<Home, Source>,
    /// The sources that would give each module file.
    definers: FxHashMap<String, Vec<Home>>,
    /// The sources that are still to be checked in this revision, the next one last.
    unchecked: Vec<Home>,
    /// Counts the analyses, so that they can be repeated in the order of the modules.
    analyses: std::cell::Cell<u64>,
}

impl Project {
    /// Replaces the list of sources. What is known of those that stay the same is kept.
    pub fn set_members(&mut self, members: Vec<Member>) {
        let mut old = std::mem::take(&mut self.sources);
        let mut has_changed = false;
        for member in members {
            let home = self.home(&member.path);
            if self.sources.contains_key(&home) {
                continue;
            }
            let kept = old.remove(&home).filter(|source| source.is_as(&member));
            has_changed |= kept.is_none();
            self.sources.insert(home, kept.unwrap_or_else(|| Source::new(member)));
        }
        if has_changed || !old.is_empty() {
            self.files.get_mut().revision += 1;
            self.take_stock();
        }
    }

    /// Gives a file the text that an editor holds, or with `None` that on the disk again.
    pub fn set_text(&mut self, home: Home, text: Option<Arc<[u8]>>) {
        if self.files.get_mut().set_text(home, text) {
            self.take_stock();
        }
    }

    /// Notices the files that have changed on the disk, and the include files that have appeared.
    pub fn poll_disk(&mut self) {
        let mut has_changed = self.files.get_mut().poll();
        let unreadable: Vec<Home> = self
            .sources
            .iter()
            .filter(|(_, source)| source.is_unreadable())
            .map(|(&home, _)| home)
            .collect();
        for home in unreadable {
            has_changed |= self.retry(home);
        }
        if has_changed {
            self.files.get_mut().revision += 1;
            self.take_stock();
        }
    }

    /// Finds out which source defines which module.
    fn take_stock(&mut self) {
        let homes: Vec<Home> = self.sources.keys().copied().collect();
        homes.iter().for_each(|&home| self.update_outline(home));
        self.definers.clear();
        for (&home, source) in &self.sources {
            for file_name in source.module_files() {
                self.definers.entry(file_name.clone()).or_default().push(home);
            }
        }
        self.unchecked = homes;
        self.unchecked.sort_by_key(|home| std::cmp::Reverse(self.sources[home].turn()));
    }

    /// Changes whenever anything that goes into a summary may have.
    pub fn revision(&self) -> u64 {
        self.files.borrow().revision
    }

    pub fn home(&self, path: &Path) -> Home {
        self.files.borrow_mut().intern(path)
    }

    /// As it was first given.
    pub fn path(&self, home: Home) -> PathBuf {
        self.files.borrow().path(home).into()
    }

    /// Without a byte order mark; empty if the file cannot be read.
    pub fn text(&self, home: Home) -> Arc<[u8]> {
        self.files.borrow().text(home)
    }

    pub fn sources(&self) -> impl Iterator<Item = Home> {
        self.sources.keys().copied()
    }

    pub fn module_names(&self) -> impl Iterator<Item = &str> {
        self.definers.keys().filter_map(|file_name| file_name.strip_suffix(".mod"))
    }

    /// The source whose analysis covers a file: one that includes it, or else itself.
    pub fn source_for(&self, file: Home) -> Option<Home> {
        let own = self.sources.get(&file);
        let includes = |&(&home, source): &(&Home, &Source)| home != file && source.reads(file);
        match self.sources.iter().find(includes) {
            Some((&includer, _)) if own.is_none_or(|own| !own.is_built()) => Some(includer),
            _ => own.map(|_| file),
        }
    }

    pub fn has_work(&self) -> bool {
        !self.unchecked.is_empty()
    }

    /// Brings one more source up to date, so that a later question need not wait for it.
    pub fn work(&mut self) {
        if let Some(home) = self.unchecked.pop() {
            self.summary(home);
        }
    }

    /// The summaries of all the sources, but for those that others include.
    pub fn survey(&self) -> Survey {
        let mut included = rustc_hash::FxHashSet::default();
        for (&home, source) in &self.sources {
            included.extend(source.files_read().filter(|&file| file != home));
        }
        let wanted = self
            .sources
            .iter()
            .filter(|(home, source)| source.is_built() || !included.contains(home));
        Survey::new(wanted.filter_map(|(&home, _)| self.summary(home)).collect())
    }

    /// Of several sources, the one whose path has most in common with that of `from`.
    pub fn nearest(&self, from: Home, candidates: impl IntoIterator<Item = Home>) -> Option<Home> {
        let files = self.files.borrow();
        candidates.into_iter().max_by_key(|&home| {
            let pairs = files.canonical(from).components().zip(files.canonical(home).components());
            let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
            let is_built = self.sources.get(&home).is_some_and(Source::is_built);
            let depth = files.canonical(home).components().count();
            (home == from, is_built, shared, std::cmp::Reverse((depth, home)))
        })
    }
}
