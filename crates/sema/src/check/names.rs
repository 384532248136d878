//! Names that cannot stand for two things: those of units, COMMON blocks and constructs, and those
//! that C knows (F2018 19.2, 19.3.1).

use crate::declare::Attributes;
use crate::prelude::*;
use crate::scope::{Scope, Symbol};
use crate::stmt::inner_blocks;
use ast::{StmtKind as Syntax, UnitKind};

fn construct_name(kind: &Syntax) -> Option<&ast::Name> {
    match kind {
        Syntax::If { name, .. }
        | Syntax::SelectCase { name, .. }
        | Syntax::Associate { name, .. }
        | Syntax::Block { name, .. }
        | Syntax::Where { name, .. }
        | Syntax::Forall { name, .. } => name.as_ref(),
        Syntax::Do(construct) => construct.name.as_ref(),
        Syntax::SelectType(select) => select.name.as_ref(),
        Syntax::SelectRank(select) => select.name.as_ref(),
        _ => None,
    }
}

/// Those in a BLOCK belong to its own scope.
fn construct_names<'a>(body: &'a [ast::Stmt], found: &mut Vec<&'a ast::Name>) {
    for statement in body {
        found.extend(construct_name(&statement.kind));
        if !matches!(statement.kind, Syntax::Block { .. }) {
            inner_blocks(&statement.kind)
                .into_iter()
                .for_each(|inner| construct_names(inner, found));
        }
    }
}

impl<'a> Analyser<'a> {
    fn clash(&self, name: &str, span: Span, other: Span, what: &str) {
        let error = Diagnostic::error(span, format!("`{name}` is already the name of {what}"));
        self.report(error.with_label(other, "here"));
    }

    pub(super) fn check_local_names(&self, scope: &Scope<'a>) {
        let mut names = Vec::new();
        construct_names(scope.body, &mut names);
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(first) = seen.insert(&name.text, name.span) {
                self.clash(&name.text, name.span, first, "a construct");
            } else if let Some(symbol) = scope.symbols.get(&name.text) {
                self.clash(&name.text, name.span, symbol.span, "something else");
            }
        }
        for name in scope.storage.commons.iter().flat_map(|group| &group.name) {
            let Some(symbol) = scope.symbols.get(&name.text) else { continue };
            if symbol.declaration.has(Attributes::PARAMETER | Attributes::INTRINSIC) {
                self.clash(&name.text, name.span, symbol.span, "a constant or an intrinsic");
            } else if symbol.declaration.has(Attributes::EXTERNAL)
                && !symbol.declaration.has(Attributes::DUMMY | Attributes::POINTER)
            {
                self.clash(&name.text, name.span, symbol.span, "a procedure");
            } else if symbol.declaration.has(Attributes::RESULT) {
                self.require_since(name.span, "a COMMON block with the name of a result", 2003);
            }
        }
    }

    /// A unit's name cannot be one of its own names, or that of a module that it uses.
    pub(super) fn check_unit_name(&self, scope: &Scope<'a>) {
        let mut natures = FxHashMap::default();
        for (spec, _) in scope.specs() {
            let ast::Spec::Use(ast::Use { module, intrinsic, .. }) = spec else { continue };
            if let Some((nature, first)) =
                intrinsic.and_then(|nature| natures.insert(&module.text, (nature, module.span)))
                && Some(nature) != *intrinsic
            {
                self.clash(&module.text, module.span, first, "another module");
            }
            let is_local = |symbol: &&Symbol| {
                symbol.declaration.type_spec.is_some() && !symbol.declaration.has(Attributes::DUMMY)
            };
            if let Some(symbol) = scope.symbols.get(&module.text).filter(is_local) {
                self.clash(&module.text, symbol.span, module.span, "a module");
            }
        }
        let Some(unit @ ast::Unit { name: Some(name), .. }) = scope.unit else { return };
        let is_procedure = matches!(unit.kind, UnitKind::Subroutine(_) | UnitKind::Function(_));
        for (spec, _) in scope.specs() {
            let ast::Spec::Use(statement) = spec else { continue };
            let is_outermost =
                scope.parent == Some(ScopeId::FILE) && !matches!(unit.kind, UnitKind::Module);
            if statement.module.text == name.text && is_outermost {
                return self.clash(&name.text, name.span, statement.module.span, "a module");
            }
            let locals = statement
                .items
                .iter()
                .filter_map(|item| item.local.as_ref().unwrap_or(&item.remote).as_name());
            if let Some(local) =
                locals.into_iter().find(|local| local.text == name.text && is_outermost)
            {
                return self.clash(&name.text, local.span, name.span, "this unit");
            }
        }
        let is_own = is_procedure
            || matches!(unit.kind, UnitKind::SeparateProcedure | UnitKind::Submodule { .. });
        if let Some(declared) =
            scope.declared().find(|declared| declared.name == name.text && !is_own)
        {
            match declared.meaning {
                // nvfortran allows this one.
                Meaning::Generic(_) => {
                    self.require_extension(declared.span, "a generic with the name of its module")
                }
                _ => self.clash(&name.text, declared.span, name.span, "this unit"),
            }
        }
    }

    pub(super) fn check_global_names(&self, file: &ast::File, scopes: &[&Scope<'a>]) {
        let mut units: FxHashMap<&str, (Span, &str)> = FxHashMap::default();
        let mut submodules = FxHashMap::default();
        for unit in &file.units {
            let Some(name) = &unit.name else { continue };
            let what = match &unit.kind {
                UnitKind::Submodule { ancestor, .. } => {
                    if let Some(first) = submodules.insert((&ancestor.text, &name.text), name.span)
                    {
                        self.clash(&name.text, name.span, first, "a submodule");
                    }
                    continue;
                }
                UnitKind::Subroutine(own) | UnitKind::Function(own)
                    if own.bind.is_some()
                        && self.options.standard.is_none_or(|chosen| chosen.0 >= 2008) =>
                {
                    continue;
                }
                UnitKind::Subroutine(_) | UnitKind::Function(_) => "a procedure",
                UnitKind::Module => "a module",
                _ => "a program unit",
            };
            match units.insert(&name.text, (name.span, what)) {
                // Two of one kind are found where their symbols or module files are made.
                Some((first, other))
                    if other != what
                        || self.options.standard.is_some() && self.error_count() == 0 =>
                {
                    self.clash(&name.text, name.span, first, other)
                }
                _ => {}
            }
        }
        // A procedure's symbol is the same as the block's, which has been reported.
        let commons =
            scopes.iter().flat_map(|scope| &scope.storage.commons).flat_map(|group| &group.name);
        for name in commons {
            if let Some(&(unit, what)) =
                units.get(&*name.text).filter(|(_, what)| *what != "a procedure")
            {
                self.clash(&name.text, name.span, unit, what);
            }
        }
        self.check_binding_labels(&units, scopes);
    }

    fn check_binding_labels(&self, units: &FxHashMap<&str, (Span, &str)>, scopes: &[&Scope<'a>]) {
        let mut variables = FxHashMap::default();
        for declared in
            scopes.iter().filter(|scope| scope.is_module()).flat_map(|scope| scope.declared())
        {
            let &Meaning::Variable(id) = declared.meaning else { continue };
            if let Some(label) = self.variable_facts[id]
                .binding_label
                .as_deref()
                .filter(|_| declared.declaration.bind.is_some())
                && let Some(first) = variables.insert(label, declared.span)
            {
                self.clash(label, declared.span, first, "a variable in C");
            }
        }
        for (&id, definition) in
            self.definitions.iter().filter(|(_, own)| own.signature.bind.is_some())
        {
            let Procedure { link_name, span, class, .. } = &self.program.procedures[id];
            if self.is_of_intrinsic_module(id)
                || !matches!(class, ProcedureClass::External | ProcedureClass::Module)
            {
                continue;
            }
            match (variables.get(&**link_name), units.get(&*link_name.to_ascii_lowercase())) {
                (Some(&variable), _) if definition.is_interface_body => {
                    self.clash(link_name, *span, variable, "a variable in C")
                }
                (_, Some(&(unit, what)))
                    if unit != *span && (what == "a module" || !definition.is_interface_body) =>
                {
                    self.clash(link_name, *span, unit, what)
                }
                _ => {}
            }
        }
    }
}
