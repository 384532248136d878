//! Analysing a module, and finding what it makes public.

use super::association::is_declared_by_directive;
use super::staleness::Remarks;
use super::{Module, file};
use crate::openmp::{ACCESSIBLE_REDUCTION, accessible_reduction, reduction_name};
use crate::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

impl<'a> Analyser<'a> {
    pub fn user_module(&mut self, unit: &'a ast::Unit) {
        let Some(name) = &unit.name else { return };
        if self
            .modules
            .by_name
            .get(&(name.text.clone(), false))
            .is_some_and(|&old| self.modules.all[old].file.is_none())
        {
            self.error(name.span, format!("the module `{}` is defined twice", name.text));
        }
        self.modules.staleness.start_module();
        let earlier_procedures = self.program.procedures.len();
        let module = self.define_module(&name.text, unit, false, ScopeId::FILE);
        self.complete_instances();
        if self.error_count() == 0 {
            self.note_pure_procedures(earlier_procedures);
        }
        if self.writes_module_files() {
            let links = self.modules.stored_links(module);
            let exports = std::mem::take(&mut self.modules.all[module].exports);
            let Module { deprecated, chain_length, .. } = &self.modules.all[module];
            let remarks = Remarks { deprecated: deprecated.clone(), chain_length: *chain_length };
            let file_name = format!("{}.mod", name.text);
            let checksum = self.write_module_file(file_name, &exports, &links, remarks);
            self.modules.all[module].exports = exports;
            self.modules.all[module].checksum = Some(checksum);
        }
    }

    /// An editor gets its modules in another way, errors or not.
    pub(super) fn writes_module_files(&self) -> bool {
        self.service.is_none() && self.error_count() == 0
    }

    /// Gives its checksum.
    pub(super) fn write_module_file(
        &mut self,
        name: String,
        exports: &BTreeMap<String, Res<Meaning>>,
        links: &[file::Link],
        remarks: Remarks,
    ) -> u32 {
        let ending = self.file_ending(&name, exports, remarks);
        let (bytes, checksum) = file::write(self, exports, links, &ending);
        self.modules.written.push((name, bytes));
        checksum
    }

    pub(super) fn define_module(
        &mut self,
        name: &str,
        unit: &'a ast::Unit,
        intrinsic: bool,
        host: ScopeId,
    ) -> usize {
        let name = Rc::<str>::from(name);
        let scope = self.new_scope(ScopeKind::Module { name: name.clone(), intrinsic }, host);
        let (exports, links, chain_length) = self.within(scope, |this| {
            this.module_contents(unit, intrinsic);
            let far_down = this.far_down_modules();
            (this.exports(&far_down), this.choose_links(&far_down), this.chain_length())
        });
        let deprecated = self.deprecated_exports(scope, &exports, &links);
        if self[scope].procedures.iter().any(|id| self.definitions[id].is_separate) {
            self.keep_for_submodules(&name, &[scope]);
        }
        let lacks_names = self[scope].has_failed_use;
        let module = Module {
            name,
            exports,
            lacks_names,
            links,
            chain_length,
            deprecated,
            ..Module::default()
        };
        self.modules.add(module, intrinsic)
    }

    fn deprecated_exports(
        &self,
        scope: ScopeId,
        exports: &BTreeMap<String, Res<Meaning>>,
        links: &[usize],
    ) -> BTreeSet<String> {
        let own = exports.iter().filter(|(name, meaning)| {
            meaning.as_ref().is_ok_and(|meaning| self.is_deprecated(scope, name, meaning))
        });
        let used = self.passed_on_in(scope).filter(|_| !links.is_empty());
        let passed_on = used.flat_map(|used| &self.modules.all[used.module].deprecated);
        own.map(|(name, _)| name).chain(passed_on).cloned().collect()
    }

    pub(super) fn module_contents(&mut self, unit: &'a ast::Unit, intrinsic: bool) {
        self.collect_unit(unit);
        self.declare_contained(
            unit,
            if intrinsic { ProcedureClass::Generated } else { ProcedureClass::Module },
        );
        self.declare_access_names(unit);
        self.specification_only(unit);
        if !intrinsic {
            self.contained().into_iter().for_each(|id| self.add_subprogram(id));
        }
    }

    /// A name in PUBLIC or PRIVATE that is nothing else is a variable.
    fn declare_access_names(&mut self, unit: &ast::Unit) {
        let reductions: Vec<_> = unit.body.iter().filter_map(reduction_name).collect();
        let mut names: Vec<_> =
            self.current().access.iter().map(|(name, access)| (access.1, name.clone())).collect();
        names.sort();
        for (span, name) in names {
            let mut is_unused =
                |name: &str| matches!(self.lookup_used(self.scope, name, span), Ok(None));
            if !name.contains('(')
                && !reductions.contains(&name.as_str())
                && is_unused(&name)
                && is_unused(&accessible_reduction(&name))
            {
                self.current().declare(&name, span);
            }
        }
    }

    /// The public names, but for those that links will give of the modules in `far_down`.
    pub(super) fn exports(&mut self, far_down: &[usize]) -> BTreeMap<String, Res<Meaning>> {
        let scope = &self[self.scope];
        let mut names: BTreeSet<_> =
            scope.symbols.keys().chain(scope.access.keys()).cloned().collect();
        names.extend(scope.access.keys().map(|name| accessible_reduction(name)));
        for used in scope.uses.iter().filter(|_| !scope.private_by_default) {
            names.extend(used.listed.keys().cloned());
            let module = &self.modules.all[used.module];
            if far_down.contains(&used.module) {
                if !module.ends_a_stretch() {
                    names.extend(module.own_names().map(String::from));
                }
            } else if used.gives_all {
                names.extend(self.modules.names(used.module).map(String::from));
            }
        }
        names.retain(|name| {
            scope
                .access
                .get(name.strip_prefix(ACCESSIBLE_REDUCTION).unwrap_or(name))
                .map_or(!scope.private_by_default || is_declared_by_directive(name), |access| {
                    access.0 == ast::Accessibility::Public
                })
        });
        let scope = self.scope;
        let meaning = |name: String| {
            self.lookup_in(scope, &name, Span::default()).transpose().map(|meaning| (name, meaning))
        };
        names.into_iter().filter_map(meaning).collect()
    }
}
