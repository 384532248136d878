//! USE: finding a module, and the names that a scope takes from it.

use super::{Module, Stored, UsedModule, intrinsic};
use crate::meaning::generic_name;
use crate::offload::DECLARED_MAPPER;
use crate::openmp::DECLARED_REDUCTION;
use crate::prelude::*;
use crate::scope::{State, Symbol};

impl<'a> Analyser<'a> {
    pub fn use_modules(&mut self, statements: impl Iterator<Item = &'a ast::Use>) {
        for statement in statements {
            let Ok(module) = self.find_module(&statement.module, statement.intrinsic) else {
                self.current().has_failed_use = true;
                continue;
            };
            let lacks_names = self.modules.all[module].lacks_names;
            self.current().has_failed_use |= lacks_names;
            let uses = &mut self.current().uses;
            let position =
                uses.iter().position(|used| used.module == module).unwrap_or_else(|| {
                    uses.push(UsedModule {
                        module,
                        gives_all: false,
                        listed: FxHashMap::default(),
                        renamed: FxHashSet::default(),
                    });
                    uses.len() - 1
                });
            uses[position].gives_all |= !statement.only;
            statement.items.iter().for_each(|item| self.use_item(position, item));
        }
    }

    fn use_item(&mut self, position: usize, item: &ast::UseItem) {
        let module = self.current().uses[position].module;
        let remote = generic_name(&item.remote.kind);
        let local =
            item.local.as_ref().map_or_else(|| remote.clone(), |local| generic_name(&local.kind));
        let is_intrinsic_operator = !matches!(
            item.remote.kind,
            ast::GenericKind::Name(_) | ast::GenericKind::DefinedOperator(_)
        );
        if matches!(self.exported(module, &remote, item.remote.span), Ok(None))
            && !is_intrinsic_operator
        {
            let Module { name, lacks_names, .. } = &self.modules.all[module];
            if !lacks_names {
                let message = format!("the module `{name}` has nothing public named `{remote}`");
                let known = self.modules.names(module);
                self.report(
                    Diagnostic::error(item.remote.span, message).suggesting(&remote, known),
                );
            }
            let name = ast::Name { text: local, span: item.remote.span };
            return self.current().define(&name, Err(Reported));
        }
        let used = &mut self.current().uses[position];
        if item.local.is_some() {
            used.renamed.insert(remote.clone());
        }
        used.listed.entry(local).or_default().push(remote);
    }

    /// `intrinsic` is what the USE statement says, if anything.
    fn find_module(&mut self, name: &ast::Name, intrinsic: Option<bool>) -> Res<usize> {
        let known = self.modules.by_name.get(&(name.text.clone(), false)).copied();
        let may_be_users = intrinsic != Some(true) && !self.in_intrinsic_module();
        if let Some(module) = known.filter(|_| may_be_users) {
            return Ok(module);
        } else if self.current_module_or_submodule().is_some_and(|own| *own == name.text)
            && may_be_users
        {
            bail!(self, name.span, "the module `{}` cannot use itself", name.text);
        }
        // An intrinsic module goes before the disk, where another compiler's copy of it may lie.
        if intrinsic != Some(false)
            && let Some(module) = self.intrinsic_module(&name.text)
        {
            return Ok(module);
        } else if !may_be_users {
            bail!(self, name.span, "there is no intrinsic module named `{}`", name.text);
        }
        self.read_module(&format!("{}.mod", name.text), &name.text, name)
    }

    /// It will be known as `known_as`.
    pub(super) fn read_module(
        &mut self,
        file_name: &str,
        known_as: &str,
        name: &ast::Name,
    ) -> Res<usize> {
        let Some(path) = self
            .options
            .module_paths
            .iter()
            .map(|folder| folder.join(file_name))
            .find(|path| path.is_file())
        else {
            let error =
                Diagnostic::error(name.span, format!("cannot find the module `{}`", name.text));
            let known = self.modules.all.iter().map(|it| &*it.name).chain(intrinsic::names());
            let error = error.suggesting(&name.text, known);
            return Err(self.report(error.with_help(format!(
                "compile its source first, and name the folder of {file_name} with -I"
            ))));
        };
        let module = Stored::read(&path)
            .and_then(|file| self.modules.module_of_file(known_as, path, file))
            .map_err(|problem| self.error(name.span, problem))?;
        Ok(self.modules.add(module, false))
    }

    pub(super) fn exported(
        &mut self,
        module: usize,
        name: &str,
        span: Span,
    ) -> Res<Option<Meaning>> {
        match self.exported_by_itself(module, name, span)? {
            None => self.exported_by_links(module, name, span),
            found => Ok(found),
        }
    }

    pub(super) fn exported_by_itself(
        &mut self,
        module: usize,
        name: &str,
        span: Span,
    ) -> Res<Option<Meaning>> {
        if let Some(meaning) = self.modules.all[module].exports.get(name) {
            return meaning.clone().map(Some);
        }
        let Some(file) = self.modules.all[module].file.clone() else { return Ok(None) };
        let Some(meaning) = file.decode(self, name) else { return Ok(None) };
        let meaning = meaning.map_err(|problem| self.error(span, problem));
        self.modules.all[module].exports.insert(name.into(), meaning.clone());
        meaning.map(Some)
    }

    /// Whether a USE statement of the current scope itself names an IEEE module.
    pub fn uses_ieee_module(&self) -> bool {
        self[self.scope]
            .uses
            .iter()
            .any(|used| self.modules.all[used.module].name.starts_with("ieee_"))
    }

    /// The names that a scope declares or takes from modules.
    pub fn names_in(&self, scope: ScopeId) -> Vec<&str> {
        let is_valid = |it: &Symbol| !matches!(it.state, State::Resolved(Err(_)));
        let own = self[scope].symbols.iter().filter(|it| is_valid(it.1));
        let mut names: Vec<&str> = own.map(|(name, _)| name.as_str()).collect();
        for used in &self[scope].uses {
            names.extend(used.listed.keys().map(String::as_str));
            if used.gives_all {
                names.extend(self.modules.names(used.module));
            }
        }
        names
    }

    /// The meaning that a scope's USE statements give a name.
    pub fn lookup_used(&mut self, scope: ScopeId, name: &str, span: Span) -> Res<Option<Meaning>> {
        let mut found: Option<(Meaning, usize)> = None;
        for position in 0..self[scope].uses.len() {
            let used = &self[scope].uses[position];
            let (module, listed) =
                (used.module, used.listed.get(name).cloned().unwrap_or_default());
            let gives_all = used.gives_all || is_declared_by_directive(name);
            let unlisted = (gives_all && !used.renamed.contains(name)).then_some(name);
            for remote in listed.iter().map(String::as_str).chain(unlisted) {
                let Some(meaning) = self.exported(module, remote, span)? else { continue };
                found = Some(self.joined(found, meaning, module));
            }
        }
        Ok(found.map(|found| found.0))
    }

    /// Adds what `module` means by a name to what was found before, with the first module to give it.
    pub(super) fn joined(
        &self,
        found: Option<(Meaning, usize)>,
        meaning: Meaning,
        module: usize,
    ) -> (Meaning, usize) {
        let Some((earlier, first)) = found else { return (meaning, module) };
        let name_of = |module: usize| self.modules.all[module].name.to_string();
        let ambiguous = || Meaning::Ambiguous(name_of(first), name_of(module));
        (earlier.merged(meaning).unwrap_or_else(ambiguous), first)
    }
}

pub(super) fn is_declared_by_directive(name: &str) -> bool {
    name.starts_with(DECLARED_REDUCTION) || name.starts_with(DECLARED_MAPPER)
}
