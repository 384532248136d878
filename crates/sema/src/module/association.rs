//! USE: finding a module, and the names that a scope takes from it.

use super::staleness::Remarks;
use super::{Module, Stored, UsedModule, intrinsic};
use crate::meaning::generic_name;
use crate::offload::DECLARED_MAPPER;
use crate::openmp::{DECLARED_REDUCTION, accessible_reduction};
use crate::prelude::*;
use crate::scope::{State, Symbol};
use std::path::PathBuf;

impl UsedModule {
    fn list(&mut self, local: String, remote: String, is_renamed: bool) {
        if is_renamed {
            self.renamed.insert(remote.clone());
        }
        self.listed.entry(local).or_default().push(remote);
    }
}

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
        let is_fixed = |spec: &ast::GenericSpec| {
            !matches!(spec.kind, ast::GenericKind::Name(_) | ast::GenericKind::DefinedOperator(_))
        };
        match &item.local {
            Some(new) if is_fixed(new) || is_fixed(&item.remote) => {
                _ = self.error(new.span, "only a name or a defined operator can be renamed")
            }
            Some(new) if new.as_name().is_none() => {
                self.require_since(new.span, "renaming an operator", 2003)
            }
            _ => {}
        }
        let reduction = accessible_reduction(&remote);
        let has_reduction =
            matches!(self.exported(module, &reduction, item.remote.span), Ok(Some(_)));
        if has_reduction {
            let is_renamed = item.local.is_some();
            self.current().uses[position].list(accessible_reduction(&local), reduction, is_renamed);
        }
        if matches!(self.exported(module, &remote, item.remote.span), Ok(None))
            && !is_fixed(&item.remote)
            && !has_reduction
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
        if self.is_hidden_by_standard(&self.modules.all[module].name, &remote) {
            match self.later_standard_of(&remote) {
                Some(year) => self.require_since(item.remote.span, &format!("`{remote}`"), year),
                None => self.require_extension(item.remote.span, &format!("`{remote}`")),
            }
        }
        self.current().uses[position].list(local, remote, item.local.is_some());
    }

    /// `intrinsic` is what the USE statement says, if anything.
    pub fn find_module(&mut self, name: &ast::Name, intrinsic: Option<bool>) -> Res<usize> {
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
            && !(may_be_users && self.has_own_vendor_module(&name.text))
            && let Some(module) = self.intrinsic_module(&name.text)
        {
            return Ok(module);
        } else if !may_be_users {
            bail!(self, name.span, "there is no intrinsic module named `{}`", name.text);
        }
        self.read_module(&format!("{}.mod", name.text), &name.text, name)
    }

    pub(super) fn module_path(&self, file_name: &str) -> Option<PathBuf> {
        let mut paths = self.options.module_paths.iter().map(|folder| folder.join(file_name));
        paths.find(|path| path.is_file())
    }

    /// It will be known as `known_as`.
    pub(super) fn read_module(
        &mut self,
        file_name: &str,
        known_as: &str,
        name: &ast::Name,
    ) -> Res<usize> {
        if let Some(module) = self.provided_module(file_name, known_as, name.span) {
            return module;
        }
        let Some(path) = self.module_path(file_name) else {
            let error =
                Diagnostic::error(name.span, format!("cannot find the module `{}`", name.text));
            if let Some(help) = super::vendor::help_for_missing(&name.text) {
                return Err(self.report(error.with_help(help)));
            }
            let known =
                self.modules.all.iter().map(|module| &*module.name).chain(intrinsic::names());
            let error = error.suggesting(&name.text, known);
            return Err(self.report(error.with_help(format!(
                "compile its source first, and name the folder of {file_name} with -I"
            ))));
        };
        let is_beside_output =
            path.parent() == self.options.module_paths.first().map(|folder| &**folder);
        let mut module = Stored::read(&path, self.options.host)
            .and_then(|file| self.modules.module_of_file(known_as, path, file, self.options.host))
            .map_err(|problem| self.error(name.span, problem))?;
        self.check_up_to_date(file_name, name.span)?;
        let Remarks { deprecated, chain_length } = self.remarks_of(file_name);
        module.deprecated = deprecated;
        if is_beside_output {
            module.chain_length = chain_length;
        }
        Ok(self.modules.add(module, false))
    }

    pub fn exported(&mut self, module: usize, name: &str, span: Span) -> Res<Option<Meaning>> {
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

    /// Whether a scope's USE statements take more from an IEEE module than values and functions,
    /// such as `ieee_is_nan`, which have nothing to do with flags and modes.
    pub fn can_reach_ieee_state(&self, scope: ScopeId) -> bool {
        self[scope].uses.iter().any(|used| {
            let mut listed = used.listed.values().flatten();
            match &*self.modules.all[used.module].name {
                "ieee_exceptions" | "ieee_features" => true,
                "ieee_arithmetic" => {
                    used.gives_all
                        || listed.any(|name| {
                            name.starts_with("ieee_get_") || name.starts_with("ieee_set_")
                        })
                }
                _ => false,
            }
        })
    }

    pub fn is_deprecated_by_module(&self, scope: ScopeId, name: &str) -> bool {
        self[scope].uses.iter().any(|used| {
            let deprecated = &self.modules.all[used.module].deprecated;
            let is_unlisted = || used.gives_all && !used.renamed.contains(name);
            !deprecated.is_empty()
                && (deprecated.contains(name) && is_unlisted()
                    || used
                        .listed
                        .get(name)
                        .into_iter()
                        .flatten()
                        .any(|original| deprecated.contains(original)))
        })
    }

    /// The names that a scope declares or takes from modules.
    pub fn names_in(&self, scope: ScopeId) -> Vec<&str> {
        let is_valid = |symbol: &Symbol| !matches!(symbol.state, State::Resolved(Err(_)));
        let own = self[scope].symbols.iter().filter(|(_, symbol)| is_valid(symbol));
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
        self.each_used(scope, name, span, |this, module, remote, meaning| {
            this.modules.staleness.note_taken(module, remote);
            found = Some(this.joined(found.take(), meaning, module));
        })?;
        Ok(found.map(|found| found.0))
    }

    /// Visits each module that gives a scope a name, with the module's own name for it.
    pub fn each_used(
        &mut self,
        scope: ScopeId,
        name: &str,
        span: Span,
        mut visit: impl FnMut(&mut Self, usize, &str, Meaning),
    ) -> Res<()> {
        for position in 0..self[scope].uses.len() {
            let used = &self[scope].uses[position];
            let module = used.module;
            let listed = used.listed.get(name).cloned().unwrap_or_default();
            let gives_all = used.gives_all || is_declared_by_directive(name);
            let unlisted = (gives_all && !used.renamed.contains(name)).then_some(name);
            for remote in listed.iter().map(String::as_str).chain(unlisted) {
                if listed.is_empty()
                    && self.is_hidden_by_standard(&self.modules.all[module].name, remote)
                {
                    continue;
                }
                let Some(meaning) = self.exported(module, remote, span)? else { continue };
                visit(self, module, remote, meaning);
            }
        }
        Ok(())
    }

    /// For nvfortran, a name that a USE statement lists hides one that comes with a whole module.
    pub fn listed_over_others(
        &mut self,
        scope: ScopeId,
        name: &str,
        span: Span,
    ) -> Res<Option<Meaning>> {
        let listings = self[scope].uses.iter().flat_map(|used| {
            used.listed.get(name).into_iter().flatten().map(|remote| (used.module, remote.clone()))
        });
        let listings: Vec<(usize, String)> = listings.collect();
        let [(module, remote)] = &listings[..] else { return Ok(None) };
        if !self.cuda.is_in_use || !self.allows_extensions() {
            return Ok(None);
        }
        let meaning = self.exported(*module, remote, span)?;
        if matches!(meaning, Some(Meaning::Ambiguous(..))) {
            return Ok(None);
        }
        let message =
            format!("`{name}` is ambiguous, and is taken to be `{remote}`, which USE names");
        self.warn(span, message);
        // From now on only the listed name is found, so there is one warning.
        for used in &mut self[scope].uses {
            used.renamed.insert(name.into());
        }
        Ok(meaning)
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
