//! Long chains of modules, each of which passes on all the names of the last.
//!
//! A module normally holds a copy of every name that it passes on, so that its file serves alone.
//! Along a chain that costs the square of its length. So a chain whose files go to one folder is
//! divided into stretches. A module copies only the names of its own stretch, and links to the last
//! module of the stretch before. Its users then have few files to read.

use super::file::{Link, ModuleFile};
use super::{Module, Modules, Stored, UsedModule};
use crate::openmp::accessible_reduction;
use crate::prelude::*;
use ferrotran_abi::target::Host;
use std::path::Path;

/// The modules in a stretch.
const STRETCH: usize = 32;

impl Module {
    pub(super) fn ends_a_stretch(&self) -> bool {
        self.chain_length.is_multiple_of(STRETCH)
    }
}

impl Modules<'_> {
    /// The names that a module makes public, some of them more than once.
    pub(super) fn names(&self, module: usize) -> impl Iterator<Item = &str> {
        let mut reached = indexmap::IndexSet::from([module]);
        let mut next = 0;
        while let Some(&module) = reached.get_index(next) {
            reached.extend(&self.all[module].links);
            next += 1;
        }
        reached.into_iter().flat_map(|module| self.all[module].own_names())
    }

    fn note_linked_names(&mut self, links: &[usize]) {
        for &module in links {
            if self.linked_modules.insert(module) {
                self.linked_names.extend(self.all[module].own_names().map(String::from));
            }
        }
    }

    /// What the file of a module must say of its links.
    pub(super) fn stored_links(&self, module: usize) -> Vec<Link> {
        let link = |&linked: &usize| {
            let Module { name, checksum, .. } = &self.all[linked];
            Some(Link { module: name.to_string(), checksum: (*checksum)? })
        };
        self.all[module].links.iter().filter_map(link).collect()
    }

    /// Reads the files that the one at `path` links to. An error is a message for the user.
    pub(super) fn read_links(
        &mut self,
        path: &Path,
        file: &Stored,
        host: &Host,
    ) -> Result<Vec<usize>, String> {
        let Stored::Own(ModuleFile { links, .. }) = file else { return Ok(Vec::new()) };
        let mut modules = Vec::new();
        for link in links {
            let linked_path = path.with_file_name(format!("{}.mod", link.module));
            let refusal = |problem: &str| {
                let path = path.display();
                let linked_path = linked_path.display();
                format!("{path} needs {linked_path}, which {problem}; compile their source again")
            };
            let key = (linked_path.clone(), link.checksum);
            if !self.linked_files.contains_key(&key) {
                if !linked_path.is_file() {
                    return Err(refusal("is missing"));
                }
                let linked = Stored::read(&linked_path, host)?;
                if !matches!(&linked, Stored::Own(file) if file.checksum == link.checksum) {
                    return Err(refusal("has changed"));
                }
                let module = self.module_of_file(&link.module, linked_path, linked, host)?;
                self.all.push(module);
                self.linked_files.insert(key.clone(), self.all.len() - 1);
            }
            modules.push(self.linked_files[&key]);
        }
        self.note_linked_names(&modules);
        Ok(modules)
    }
}

impl Analyser<'_> {
    /// The modules of which one passes on every name that it does not hide.
    pub(super) fn passed_on_in(&self, scope: ScopeId) -> impl Iterator<Item = &UsedModule> {
        let scope = &self[scope];
        scope.uses.iter().filter(|used| used.gives_all && !scope.private_by_default)
    }

    /// How many modules lie below the current one.
    pub(super) fn chain_length(&self) -> usize {
        let used = self.passed_on_in(self.scope).map(|used| &self.modules.all[used.module]);
        used.map(|module| module.chain_length + 1).max().unwrap_or(0)
    }

    /// The used modules that lie past the first stretch of a chain. The current one must neither
    /// rename nor hide a name of theirs.
    pub(super) fn far_down_modules(&mut self) -> Vec<usize> {
        // Links lead to files, and an editor's modules have none.
        if self.service.is_some() {
            return Vec::new();
        }
        let is_far_down = |used: &&UsedModule| {
            self.modules.all[used.module].chain_length >= STRETCH && used.renamed.is_empty()
        };
        let mut far_down: Vec<usize> =
            self.passed_on_in(self.scope).filter(is_far_down).map(|used| used.module).collect();
        let private_names: Vec<String> = (self[self.scope].access.iter())
            .filter(|(_, access)| access.0 == ast::Accessibility::Private)
            .flat_map(|(name, _)| [name.clone(), accessible_reduction(name)])
            .collect();
        far_down.retain(|&module| {
            let is_foreign =
                |name: &String| matches!(self.exported(module, name, Span::default()), Ok(None));
            private_names.iter().all(is_foreign)
        });
        far_down
    }

    pub(super) fn choose_links(&mut self, far_down: &[usize]) -> Vec<usize> {
        let mut links = indexmap::IndexSet::new();
        for &used in far_down {
            match &self.modules.all[used] {
                module if module.ends_a_stretch() => _ = links.insert(used),
                module => links.extend(&module.links),
            }
        }
        let links = Vec::from_iter(links);
        self.modules.note_linked_names(&links);
        links
    }

    /// The meaning that a module's links give a name.
    pub(super) fn exported_by_links(
        &mut self,
        module: usize,
        name: &str,
        span: Span,
    ) -> Res<Option<Meaning>> {
        if !self.modules.linked_names.contains(name) {
            return Ok(None);
        }
        let mut pending = self.modules.all[module].links.clone();
        let mut seen = FxHashSet::default();
        let mut found = None;
        while let Some(module) = pending.pop() {
            if !seen.insert(module) {
                continue;
            }
            match self.exported_by_itself(module, name, span)? {
                Some(meaning) => found = Some(self.joined(found, meaning, module)),
                None => pending.extend(&self.modules.all[module].links),
            }
        }
        Ok(found.map(|(meaning, _)| meaning))
    }
}
