//! What can be written at a place: names, components and arguments.
//!
//! The statement there is usually half typed and so not in the tree. A question therefore brings
//! its own designator, as the list of its names.

use super::{Inspection, Role, SymbolKey};
use crate::intrinsics;
use crate::prelude::*;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub name: String,
    pub role: Role,
    /// The first line of its declaration.
    pub detail: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    /// Without the passed object.
    pub parameters: Vec<Parameter>,
    pub procedure: Option<SymbolKey>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub is_optional: bool,
    pub declaration: String,
    pub symbol: Option<SymbolKey>,
}

impl Signature {
    pub(super) fn of_intrinsic(name: &str) -> Vec<Signature> {
        let parameter = |(keyword, types, is_optional): (&str, String, bool)| Parameter {
            name: keyword.into(),
            is_optional,
            declaration: format!("{} :: {keyword}", types.to_lowercase()),
            symbol: None,
        };
        let signature = |form: Vec<_>| Signature {
            name: name.into(),
            parameters: form.into_iter().map(parameter).collect(),
            procedure: None,
        };
        intrinsics::forms(name).into_iter().map(signature).collect()
    }

    /// As in `size(array, [dim])`.
    pub fn label(&self) -> String {
        let parameters = Vec::from_iter(self.parameters.iter().map(Parameter::label));
        format!("{}({})", self.name, parameters.join(", "))
    }
}

impl Parameter {
    pub fn label(&self) -> String {
        if self.is_optional { format!("[{}]", self.name) } else { self.name.clone() }
    }
}

/// Not an operator or the like.
fn is_plain(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$')
}

impl Inspection<'_> {
    /// Makes the scope that holds `at` the current one.
    fn enter(&mut self, at: Span) -> ScopeId {
        let earlier = self.scope_starts.iter().filter(|(start, _)| *start <= at);
        let scope = earlier.max_by_key(|(start, _)| *start).map_or(ScopeId::FILE, |last| last.1);
        self.names.analyser.scope = scope;
        scope
    }

    fn candidate(&mut self, name: String, meaning: &Meaning) -> Candidate {
        let analyser = &mut self.names.analyser;
        if let Meaning::Procedure(id) = meaning {
            let _ = analyser.complete_procedure(*id);
        }
        let description = analyser.description(&name, meaning);
        let detail = description.and_then(|text| text.lines().next().map(String::from));
        Candidate { name, role: analyser.role_of(meaning), detail }
    }

    /// The names that start with `prefix` and mean something at `at`.
    pub fn visible_names(&mut self, at: Span, prefix: &str) -> Vec<Candidate> {
        let scope = self.enter(at);
        let analyser = &self.names.analyser;
        let mut names: Vec<&str> =
            analyser.enclosing().flat_map(|scope| analyser.names_in(scope)).collect();
        names.extend(intrinsics::visible_names());
        names.retain(|name| name.starts_with(prefix) && is_plain(name));
        names.sort_unstable();
        names.dedup();
        let mut candidates = Vec::new();
        for name in Vec::from_iter(names.into_iter().map(String::from)) {
            let intrinsic =
                || intrinsics::exists(&name, false).then(|| Meaning::Intrinsic(name.clone()));
            if let Some(meaning) = self.names.meaning(scope, &name).or_else(intrinsic) {
                candidates.push(self.candidate(name, &meaning));
            }
        }
        candidates
    }

    /// The names that start with `prefix` and that USE can take from a module.
    pub fn public_names(&mut self, module: &str, prefix: &str) -> Vec<Candidate> {
        let span = Span::default();
        self.names.analyser.scope = ScopeId::FILE;
        let name = ast::Name { text: module.into(), span };
        let Ok(module) = self.names.analyser.find_module(&name, None) else { return Vec::new() };
        let mut names = self.names.analyser.public_names(module);
        names.retain(|name| name.starts_with(prefix) && is_plain(name));
        names.sort_unstable();
        names.dedup();
        let mut candidates = Vec::new();
        for name in names {
            if let Ok(Some(meaning)) = self.names.analyser.exported(module, &name, span) {
                candidates.push(self.candidate(name, &meaning));
            }
        }
        candidates
    }

    /// Those that the compiler has for users.
    pub fn intrinsic_modules() -> impl Iterator<Item = &'static str> {
        crate::module::intrinsic_module_names().filter(|name| !name.starts_with("ferrotran_"))
    }

    fn type_of_designator(&mut self, at: Span, designator: &[String]) -> Option<Type> {
        let scope = self.enter(at);
        let (first, parts) = designator.split_first()?;
        let meaning = self.names.meaning(scope, first)?;
        let whole = self.names.type_of(&meaning)?;
        parts.iter().try_fold(whole, |ty, part| self.names.member(ty.derived()?, part)?.ty)
    }

    /// What can follow the designator and a `%`.
    pub fn members(&mut self, at: Span, designator: &[String]) -> Vec<Candidate> {
        let Some(id) = self.type_of_designator(at, designator).and_then(Type::derived) else {
            return Vec::new();
        };
        self.names.analyser.complete_type(Type::Derived(id));
        let analyser = &self.names.analyser;
        let mut candidates = Vec::new();
        let mut add = |name: &str, role, detail| {
            if is_plain(name) && candidates.iter().all(|known: &Candidate| known.name != name) {
                candidates.push(Candidate { name: name.into(), role, detail });
            }
        };
        for (_, component) in self.accessible_components(id) {
            let Component { name, object, .. } = component;
            add(name, Role::Component, Some(analyser.object_declaration(name, object, "")));
        }
        for binding in &analyser.program.derived_types[id].bindings {
            if analyser.can_name(&binding.private_to) {
                add(&binding.name, Role::Binding, Some(analyser.heading(binding.procedure)));
            }
        }
        for generic in &analyser.type_facts[id].generics {
            if analyser.can_name(&generic.private_to) {
                add(&generic.name, Role::Generic, None);
            }
        }
        candidates
    }

    /// Inherited ones come first. Each comes with whether it is the parent component.
    fn accessible_components(&self, id: DerivedId) -> Vec<(bool, &Component)> {
        let analyser = &self.names.analyser;
        let lineage: Vec<DerivedId> = analyser.program.lineage(id).collect();
        let mut found = Vec::new();
        for &owner in lineage.iter().rev() {
            let derived = &analyser.program.derived_types[owner];
            for (position, component) in derived.components.iter().enumerate() {
                if analyser.check_component_access(owner, position, Span::default()).is_ok() {
                    found.push((position == 0 && derived.parent.is_some(), component));
                }
            }
        }
        found
    }

    /// The ways in which the designator can be called.
    pub fn signatures(&mut self, at: Span, designator: &[String]) -> Vec<Signature> {
        let Some((name, object)) = designator.split_last() else { return Vec::new() };
        if !object.is_empty() {
            let ty = self.type_of_designator(at, object).and_then(Type::derived);
            return ty.map(|id| self.bound_signatures(id, name)).unwrap_or_default();
        }
        let scope = self.enter(at);
        match self.names.meaning(scope, name) {
            Some(meaning) => self.signatures_of(name, &meaning),
            None if intrinsics::exists(name, false) => Signature::of_intrinsic(name),
            None => Vec::new(),
        }
    }

    fn signatures_of(&mut self, name: &str, meaning: &Meaning) -> Vec<Signature> {
        match meaning {
            Meaning::Procedure(id) => vec![self.signature(name, *id, &Pass::None)],
            Meaning::Variable(id) => {
                let interface = self.names.analyser.interface_of(*id);
                Vec::from_iter(interface.map(|id| self.signature(name, id, &Pass::None)))
            }
            Meaning::Intrinsic(intrinsic) => Signature::of_intrinsic(intrinsic),
            Meaning::Derived(id) => vec![self.constructor(name, *id)],
            Meaning::Generic(generic) => {
                let is_type = |namesake: &&Meaning| matches!(namesake, Meaning::Derived(_));
                let parts =
                    generic.specifics.iter().chain(generic.namesake.as_deref().filter(is_type));
                parts.flat_map(|part| self.signatures_of(name, part)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn bound_signatures(&mut self, id: DerivedId, name: &str) -> Vec<Signature> {
        let member = self.names.member(id, name);
        let analyser = &self.names.analyser;
        let slots = analyser.slot_of(id, name).into_iter().chain(analyser.generic_slots(id, name));
        let bindings =
            slots.map(|slot| &analyser.program.derived_types[id].bindings[slot as usize]);
        let mut callees: Vec<(ProcedureId, Pass)> =
            bindings.map(|binding| (binding.procedure, binding.pass.clone())).collect();
        if let Some(Type::Procedure(interface)) = member.and_then(|member| member.ty) {
            let pass = analyser.program.lineage(id).find_map(|owner| {
                let components = &analyser.program.derived_types[owner].components;
                let position = components.iter().position(|each| each.name == name)?;
                Some(analyser.type_facts[owner].components[position].pass.clone())
            });
            callees.extend(pass.map(|pass| (interface, pass)));
        }
        callees.iter().map(|(procedure, pass)| self.signature(name, *procedure, pass)).collect()
    }

    fn signature(&mut self, name: &str, id: ProcedureId, pass: &Pass) -> Signature {
        let _ = self.names.analyser.complete_procedure(id);
        let passed = self.names.analyser.passed_position(id, pass, Span::default()).ok().flatten();
        let dummies: Vec<VariableId> = self.program().procedures[id].dummy_ids().collect();
        let mut parameters = Vec::new();
        for (_, dummy) in dummies.into_iter().enumerate().filter(|(at, _)| Some(*at) != passed) {
            let variable = &self.program().variables[dummy];
            let is_optional = variable.passing().optional;
            let name = variable.name.clone();
            let declaration = self.names.analyser.variable_declaration(dummy);
            let symbol = self.names.dummy(id, &name);
            parameters.push(Parameter { name, is_optional, declaration, symbol });
        }
        Signature { name: name.into(), parameters, procedure: self.names.procedure(id) }
    }

    fn constructor(&mut self, name: &str, id: DerivedId) -> Signature {
        self.names.analyser.complete_type(Type::Derived(id));
        let mut parameters = Vec::new();
        for (is_parent, Component { name, object, is_length, .. }) in self.accessible_components(id)
        {
            if !is_parent && !is_length {
                let declaration = self.names.analyser.object_declaration(name, object, "");
                let name = name.clone();
                parameters.push(Parameter { name, is_optional: false, declaration, symbol: None });
            }
        }
        for parameter in &mut parameters {
            parameter.symbol = self.names.member(id, &parameter.name).map(|member| member.key);
        }
        Signature { name: name.into(), parameters, procedure: Some(self.names.derived(id)) }
    }
}
