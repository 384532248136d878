//! Submodules. Each sees all the names of its parent, which a `.smod` file holds.

use super::{Module, UsedModule};
use crate::prelude::*;

impl<'a> Analyser<'a> {
    pub fn submodule(
        &mut self,
        unit: &'a ast::Unit,
        ancestor: &ast::Name,
        parent: Option<&ast::Name>,
    ) {
        let Some(name) = &unit.name else { return };
        self.modules.staleness.start_module();
        let stem = |own: &ast::Name| format!("{}@{}", ancestor.text, own.text);
        let parent_stem = parent.map_or(ancestor.text.clone(), stem);
        let Ok(module) = self.parent_module(&parent_stem, parent.unwrap_or(ancestor)) else {
            return;
        };
        let kind = |name: &str| ScopeKind::Module { name: name.into(), intrinsic: false };
        let host = self.new_scope(kind(&parent_stem.replace('@', ".")), ScopeId::FILE);
        let (listed, renamed) = Default::default();
        self[host].uses.push(UsedModule { module, gives_all: true, listed, renamed });
        self[host].has_failed_use = self.modules.all[module].lacks_names;
        let scope = self.new_scope(kind(&stem(name).replace('@', ".")), host);
        self.within(scope, |this| this.module_contents(unit, false));
        self.keep_for_submodules(&stem(name), &[host, scope]);
    }

    /// Records every name of some scopes, of which a later one hides an earlier.
    pub(super) fn keep_for_submodules(&mut self, stem: &str, scopes: &[ScopeId]) {
        let mut exports = std::collections::BTreeMap::new();
        for &scope in scopes {
            self[scope].private_by_default = false;
            self[scope]
                .access
                .values_mut()
                .for_each(|access| access.0 = ast::Accessibility::Public);
            exports.extend(self.within(scope, |this| this.exports(&[])));
        }
        let name = format!("{stem}.smod");
        if self.writes_module_files() {
            self.write_module_file(name.clone(), &exports, &[], Default::default());
        }
        let lacks_names = scopes.iter().any(|&scope| self[scope].has_failed_use);
        self.modules
            .add(Module { name: name.into(), exports, lacks_names, ..Module::default() }, false);
    }

    fn parent_module(&mut self, stem: &str, name: &ast::Name) -> Res<usize> {
        let file_name = format!("{stem}.smod");
        match self.modules.by_name.get(&(file_name.clone(), false)) {
            Some(&known) => Ok(known),
            None => self.read_module(&file_name, &file_name, name),
        }
    }
}
