//! Warnings for the uses of what `!GCC$ ATTRIBUTES DEPRECATED` marks.

use crate::prelude::*;
use ast::{GnuAttribute, Spec};

impl Analyser<'_> {
    /// `scope` is the one that gives the name its meaning.
    pub fn warn_if_deprecated(&self, scope: ScopeId, name: &str, meaning: &Meaning, span: Span) {
        let is_declaration =
            || self[scope].symbols.get(name).is_some_and(|symbol| symbol.span == span);
        // Within a function, its name stands for its result.
        let is_own_name = || self.own_procedure().is_some_and(|own| own.name == name);
        if self.is_deprecated(scope, name, meaning) && !is_declaration() && !is_own_name() {
            let warning = Diagnostic::warning(span, format!("`{name}` is deprecated"));
            self.report(warning.named("deprecated-declarations"));
        }
    }

    pub fn is_deprecated(&self, scope: ScopeId, name: &str, meaning: &Meaning) -> bool {
        self[scope].deprecated.contains(name)
            || matches!(meaning, Meaning::Procedure(id) if self.deprecates_itself(*id))
            || !self[scope].symbols.contains_key(name) && self.is_deprecated_by_module(scope, name)
    }

    /// The mark usually stands in the procedure's own text, which may not have been analysed yet.
    fn deprecates_itself(&self, id: ProcedureId) -> bool {
        let Some(definition) = self.definitions.get(&id) else { return false };
        let mut specifications =
            definition.unit.body.iter().map_while(|statement| match &statement.kind {
                ast::StmtKind::Spec(spec) => Some(&**spec),
                _ => None,
            });
        specifications.any(|spec| {
            matches!(spec, Spec::GnuAttributes { attributes, names }
                if attributes.contains(&GnuAttribute::Deprecated)
                    && names.iter().any(|name| name.text == self.program.procedures[id].name))
        })
    }
}
