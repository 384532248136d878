//! Program units, procedures and their headings.

use super::{Position, Walker, Weight};
use crate::prelude::*;
use crate::service::identity::homeless;
use crate::service::{Constraint, Container, Link, Role, SymbolKey};
use ast::UnitKind;
use std::sync::Arc;

impl<'a> Walker<'a> {
    pub(super) fn unit(&mut self, unit: &'a ast::Unit) {
        let (role, signature) = match &unit.kind {
            UnitKind::Program => (Role::Program, None),
            UnitKind::Module => (Role::Module, None),
            UnitKind::Submodule { .. } => (Role::Submodule, None),
            UnitKind::BlockData => (Role::BlockData, None),
            UnitKind::SeparateProcedure => (Role::Procedure, None),
            UnitKind::Subroutine(signature) => (Role::Subroutine, Some(signature)),
            UnitKind::Function(signature) => (Role::Function, Some(signature)),
        };
        let outer = self.at;
        let key = self.unit_key(unit);
        let symbol = self.number(key.clone());
        self.at.statement = unit.span;
        if outer.scope == ScopeId::FILE {
            self.at.unit = symbol;
        }
        if let UnitKind::Submodule { ancestor, parent } = &unit.kind {
            self.mention_key(self.names.module(&ancestor.text), ancestor.span);
            if let Some(parent) = parent {
                let key = self.names.module(&format!("{}.{}", ancestor.text, parent.text));
                self.mention_key(key, parent.span);
            }
        }
        // A unit is not analysed if its heading is in error.
        let analysed = self.names.state().scopes.get(&std::ptr::from_ref(&unit.body)).copied();
        let scope = analysed
            .unwrap_or_else(|| self.names.analyser.new_scope(ScopeKind::BlockData, outer.scope));
        if let Some(name) = &unit.name {
            let has_own_result = signature.is_some_and(|own| own.result.is_some());
            let of_result =
                self.with(|this| &mut this.at.scope, scope, |this| this.constraint(&name.text));
            let declaration = self.declare_key(key, name.span, role);
            declaration.extent = unit.span.to(unit.end);
            declaration.is_interface = outer.in_interface;
            declaration.constraint = signature
                .and_then(constraint_of)
                .or(of_result.filter(|_| role == Role::Function && !has_own_result));
        }
        self.at = Position { scope, unit: symbol, ..self.at };
        self.scope_starts.push((unit.span, scope));
        if role == Role::Function {
            self.roles.insert((scope, symbol), Role::Result);
        }
        self.note_missing_modules(&unit.body);
        if let Some(signature) = signature {
            self.signature(signature);
        }
        if let (Some(name), false) = (&unit.name, outer.in_interface) {
            self.tie_to_separate_interface(name, outer.scope);
        }
        self.block(&unit.body);
        unit.contains.iter().for_each(|inner| self.unit(inner));
        if analysed.is_some() {
            self.provide_modules(unit);
        }
        if unit.end != unit.span {
            self.scope_starts.push((unit.end.last(1), outer.scope));
        }
        self.at = outer;
    }

    fn unit_key(&mut self, unit: &'a ast::Unit) -> SymbolKey {
        let unnamed = if let UnitKind::BlockData = unit.kind { "block data" } else { "main" };
        let name = unit.name.as_ref().map_or(unnamed, |name| &name.text);
        match &unit.kind {
            UnitKind::Module => self.names.module(name),
            UnitKind::Submodule { ancestor, .. } => {
                self.names.module(&format!("{}.{name}", ancestor.text))
            }
            UnitKind::Program | UnitKind::BlockData => self.names.scoped(ScopeId::FILE, name),
            _ if self.at.scope == ScopeId::FILE => homeless(Container::Global, name),
            _ => {
                let symbol = self.sense(name).symbol;
                self.index.key(symbol).clone()
            }
        }
    }

    pub(super) fn entry(&mut self, name: &'a ast::Name, signature: &'a ast::Signature) {
        let symbol = self.sense(&name.text).symbol;
        let key = self.index.key(symbol).clone();
        self.declare_key(key, name.span, Role::Entry).constraint = constraint_of(signature);
        self.signature(signature);
    }

    fn signature(&mut self, signature: &'a ast::Signature) {
        signature.result_type.iter().for_each(|spec| self.type_spec(spec));
        for dummy in &signature.dummies {
            if let ast::Dummy::Name(name) = dummy {
                self.declare_as(name, Role::Argument, Weight::Heading);
            }
        }
        if let Some(name) = &signature.result {
            self.declare_as(name, Role::Result, Weight::Heading);
        }
        self.exprs(signature.bind.iter().flat_map(|bind| &bind.name));
        self.exprs(signature.cuda.launch_bounds.iter().chain(&signature.cuda.cluster_dims));
    }

    /// The body of a separate module procedure has the dummies of its interface.
    fn tie_to_separate_interface(&mut self, name: &ast::Name, host: ScopeId) {
        let analyser = &self.names.analyser;
        let ScopeKind::Procedure(id) = analyser[self.at.scope].kind else { return };
        if !analyser.definitions.get(&id).is_some_and(|own| own.is_separate) {
            return;
        }
        let Some(Meaning::Procedure(interface)) =
            self.names.meaning(host, &name.text).map(Meaning::specific)
        else {
            return;
        };
        let program = &self.names.analyser.program;
        let procedure = &program.procedures[id];
        let variables = procedure.dummy_ids().chain(procedure.result);
        for dummy in Vec::from_iter(variables.map(|id| program.variables[id].name.clone())) {
            if let Some(declared) = self.names.dummy(interface, &dummy) {
                let own = self.names.scoped(self.at.scope, &dummy);
                let own = self.number(own);
                self.link(own, Link::SharesNameWith, declared);
            }
        }
    }

    /// Makes what a module or submodule gives to other files.
    fn provide_modules(&mut self, unit: &ast::Unit) {
        let Some(name) = unit.name.as_ref().map(|name| &name.text) else { return };
        let known_as = match &unit.kind {
            UnitKind::Module => vec![name.clone(), format!("{name}.smod")],
            UnitKind::Submodule { ancestor, .. } => vec![format!("{}@{name}.smod", ancestor.text)],
            _ => return,
        };
        for known_as in known_as {
            let Some(module) = self.names.analyser.known_module(&known_as) else { continue };
            let file_name =
                if known_as.ends_with(".smod") { known_as } else { format!("{known_as}.mod") };
            let mut provided = self.names.analyser.provide(module, file_name);
            for name in self.names.analyser.public_names(module) {
                if let Some(origin) = self.names.find(self.at.scope, &name) {
                    provided.origins.insert(name, origin);
                }
            }
            let provided = Arc::new(provided);
            self.names.analyser.set_provision(module, provided.clone());
            self.modules.push(provided);
        }
    }
}

fn constraint_of(signature: &ast::Signature) -> Option<Constraint> {
    signature.bind.as_ref().filter(|bind| bind.name.is_none()).map(|_| Constraint::NameInC)
}
