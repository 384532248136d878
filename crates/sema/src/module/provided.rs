//! The modules that an editor provides from sources that have not been built.

use super::file::{self, ModuleFile};
use super::{Entity, Module, Stored};
use crate::prelude::*;
use crate::service::{Home, ProvidedModule};
use std::path::Path;
use std::rc::Rc;

/// Where an entity of a module is declared, and by what name.
pub(crate) struct Owner<'m> {
    pub module: &'m str,
    pub is_intrinsic: bool,
    pub name: &'m str,
}

impl Analyser<'_> {
    /// Nothing if there is no editor, or it has no source for that file.
    pub(super) fn provided_module(
        &mut self,
        file_name: &str,
        known_as: &str,
        span: Span,
    ) -> Option<Res<usize>> {
        let provided = self.service.as_ref()?.provider.module(file_name)?;
        let module = provided.and_then(|provided| {
            let file = match provided.bytes.is_empty() {
                true => None,
                false => Some(ModuleFile::read(
                    Path::new(file_name),
                    &provided.bytes,
                    self.options.host,
                )?),
            };
            Ok(Module {
                name: known_as.into(),
                file: file.map(|file| Rc::new(Stored::Own(file))),
                lacks_names: provided.lacks_names || provided.is_damaged,
                deprecated: provided.deprecated.clone(),
                provided: Some(provided),
                ..Module::default()
            })
        });
        Some(match module {
            Ok(module) => Ok(self.modules.add(module, false)),
            Err(problem) => Err(self.error(span, problem)),
        })
    }

    /// The file that an editor takes a module from. A submodule is named `ancestor.name`.
    pub fn home_of_module(&self, module: &str) -> Option<Home> {
        let file_name = match module.split_once('.') {
            Some((ancestor, name)) => format!("{ancestor}@{name}.smod"),
            None => format!("{module}.mod"),
        };
        self.service.as_ref()?.provider.home_of(&file_name)
    }

    pub fn owner_of(&self, entity: Entity) -> Option<Owner<'_>> {
        let key = self.modules.keys.get(&entity)?;
        Some(Owner { module: &key.module, is_intrinsic: key.is_intrinsic, name: &key.name })
    }

    /// A module that this file defines or has read. Those for submodules end in `.smod`.
    pub fn known_module(&self, name: &str) -> Option<usize> {
        self.modules.by_name.get(&(name.into(), false)).copied()
    }

    pub fn module_name(&self, module: usize) -> &str {
        &self.modules.all[module].name
    }

    pub fn public_names(&self, module: usize) -> Vec<String> {
        self.modules.names(module).map(String::from).collect()
    }

    pub fn provision_of(&self, module: usize) -> Option<&ProvidedModule> {
        self.modules.all[module].provided.as_deref()
    }

    /// A module of this file as other files are to get it, but for the origins of its names.
    pub fn provide(&self, module: usize, file_name: String) -> ProvidedModule {
        let Module { exports, lacks_names, deprecated, .. } = &self.modules.all[module];
        let is_invalid = |entity: &Entity| match entity {
            Entity::Derived(id) => self.type_facts[*id].is_invalid,
            Entity::Procedure(id) => self.definitions.get(id).is_some_and(|own| own.is_invalid),
            Entity::Variable(_) | Entity::Area(_) => false,
        };
        ProvidedModule {
            file_name,
            bytes: file::write(self, exports, &[], &[]).0,
            origins: Default::default(),
            deprecated: deprecated.clone(),
            lacks_names: *lacks_names,
            is_damaged: exports.values().any(Result::is_err)
                || self.modules.keys.keys().any(is_invalid),
        }
    }

    /// Later units of this file then see the module as other files do.
    pub fn set_provision(&mut self, module: usize, provided: std::sync::Arc<ProvidedModule>) {
        self.modules.all[module].provided = Some(provided);
    }
}
