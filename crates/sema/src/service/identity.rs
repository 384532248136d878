//! The key of whatever a name stands for, which is the same in every file that it reaches.

use super::{Container, Home, State, SymbolKey};
use crate::declare::Attributes;
use crate::module::Entity;
use crate::prelude::*;

/// The scopes of a file that has been analysed.
pub(super) struct Names<'a> {
    pub analyser: Analyser<'a>,
    /// Each scope, as the container of its names.
    places: FxHashMap<ScopeId, (Option<Home>, Container)>,
    procedures: FxHashMap<ScopeId, ProcedureId>,
    /// Those that only give a name of their host a narrower type, as in `select type (x)`.
    pub narrowing: FxHashSet<ScopeId>,
    /// What USE statements list, for modules that are missing.
    pub missing: FxHashMap<(ScopeId, &'a str), SymbolKey>,
    /// The pairs of keys that have been found to stand for one thing.
    pub ties: Vec<(SymbolKey, SymbolKey)>,
}

/// A component or a binding.
pub(super) struct Member {
    pub key: SymbolKey,
    pub ty: Option<Type>,
    /// That of a specific binding or a procedure pointer.
    pub interface: Option<ProcedureId>,
}

pub(super) fn homeless(container: Container, name: &str) -> SymbolKey {
    SymbolKey { home: None, container, name: name.into() }
}

pub(super) fn member_of(ty: &SymbolKey, name: &str) -> SymbolKey {
    SymbolKey { home: ty.home, container: Container::Type(ty.path().into()), name: name.into() }
}

fn in_module(home: Option<Home>, module: &str, name: &str) -> SymbolKey {
    SymbolKey { home, container: Container::Scope(format!("/{module}").into()), name: name.into() }
}

impl<'a> Names<'a> {
    pub fn new(analyser: Analyser<'a>) -> Self {
        let owners = analyser.definitions.values();
        let procedures = owners.filter_map(|own| Some((own.scope?, own.owner))).collect();
        let (places, narrowing, missing, ties) = Default::default();
        Names { analyser, places, procedures, narrowing, missing, ties }
    }

    pub fn state(&self) -> &State<'a> {
        self.analyser.service.as_ref().expect("the file was analysed as a service")
    }

    pub fn own_home(&self) -> Option<Home> {
        Some(self.state().provider.own_home())
    }

    /// The key of a name that a scope declares for itself.
    pub fn scoped(&mut self, scope: ScopeId, name: &str) -> SymbolKey {
        let (home, container) = self.place(scope);
        SymbolKey { home, container, name: name.into() }
    }

    fn place(&mut self, scope: ScopeId) -> (Option<Home>, Container) {
        if let Some(known) = self.places.get(&scope) {
            return known.clone();
        }
        let parent = self.analyser[scope].parent.unwrap_or(ScopeId::FILE);
        let name_of = |id: ProcedureId| self.analyser.program.procedures[id].name.clone();
        let (home, path) = match self.analyser[scope].kind.clone() {
            ScopeKind::File => return (self.own_home(), Container::Global),
            ScopeKind::Module { name, intrinsic: true } => (None, format!("/{name}")),
            ScopeKind::Module { name, .. } => {
                (self.analyser.home_of_module(&name), format!("/{name}"))
            }
            ScopeKind::Procedure(id) => self.inside(parent, &name_of(id)),
            _ if let Some(&id) = self.procedures.get(&scope) => self.inside(parent, &name_of(id)),
            _ => self.inside(parent, &format!("#{}", self.places.len())),
        };
        let place = (home, Container::Scope(path.into()));
        self.places.insert(scope, place.clone());
        place
    }

    fn inside(&mut self, parent: ScopeId, name: &str) -> (Option<Home>, String) {
        let key = self.scoped(parent, name);
        (key.home, key.path())
    }

    /// A submodule is named `ancestor.name`.
    pub fn module(&self, name: &str) -> SymbolKey {
        let home = self.analyser.home_of_module(name);
        match name.split_once('.') {
            Some((ancestor, own)) => in_module(home, ancestor, own),
            None => SymbolKey { home, container: Container::Global, name: name.into() },
        }
    }

    pub fn meaning(&mut self, scope: ScopeId, name: &str) -> Option<Meaning> {
        let found = self.analyser.lookup_from(Some(scope), name, Span::default());
        found.ok().flatten().map(|(_, meaning)| meaning)
    }

    /// Nothing if neither the scope nor a host has the name.
    pub fn find(&mut self, start: ScopeId, name: &str) -> Option<SymbolKey> {
        let mut scope = start;
        loop {
            if !self.narrowing.contains(&scope)
                && let Some(key) = self.find_in(scope, name)
            {
                return Some(key);
            }
            scope = self.analyser[scope].host_of(name)?;
        }
    }

    fn find_in(&mut self, scope: ScopeId, name: &str) -> Option<SymbolKey> {
        let used = self.used(scope, name);
        let is_declared = self.analyser[scope].symbols.contains_key(name);
        if !is_declared && used.is_none() {
            return self.missing.get(&(scope, name)).cloned();
        }
        let meaning = self.analyser.lookup_in(scope, name, Span::default()).ok().flatten();
        let key = match used {
            Some(used) if !is_declared => used,
            Some(used) => {
                let own = self.declared(scope, name, meaning.as_ref());
                self.ties.push((own.clone(), used));
                own
            }
            None => self.declared(scope, name, meaning.as_ref()),
        };
        if let (Some(meaning), Some(host)) = (meaning, self.analyser[scope].host_of(name)) {
            // A generic name adds to the host's, and VOLATILE can qualify the host's variable.
            let goes_on = match meaning {
                Meaning::Generic(_) => {
                    matches!(
                        self.meaning(host, name),
                        Some(Meaning::Generic(_) | Meaning::Derived(_))
                    )
                }
                Meaning::Variable(id) if is_declared => {
                    let attributes = self.analyser[scope].symbols[name].declaration.attributes;
                    attributes.intersects(Attributes::VOLATILE | Attributes::ASYNCHRONOUS)
                        && self.analyser.variable_facts[id].scope != Some(scope)
                }
                _ => false,
            };
            if goes_on && let Some(outer) = self.find(host, name) {
                self.ties.push((key.clone(), outer));
            }
        }
        Some(key)
    }

    fn declared(&mut self, scope: ScopeId, name: &str, meaning: Option<&Meaning>) -> SymbolKey {
        // A function's result has the function's name, unless RESULT gives it another.
        if let Some(&owner) = self.procedures.get(&scope) {
            let entries = self.analyser.with_entries(owner);
            let procedures = &self.analyser.program.procedures;
            if let Some(&id) = entries.iter().find(|&&id| procedures[id].name == name)
                && let Some(key) = self.procedure(id)
            {
                return key;
            }
        }
        match meaning.cloned().map(Meaning::specific) {
            Some(Meaning::Procedure(id)) if self.is_global(id) => homeless(Container::Global, name),
            Some(Meaning::Intrinsic(_)) => homeless(Container::Intrinsics, name),
            _ => self.scoped(scope, name),
        }
    }

    /// A name that USE gives is the module's, unless USE renames it: then it is the scope's own.
    fn used(&mut self, scope: ScopeId, name: &str) -> Option<SymbolKey> {
        let mut sources = Vec::new();
        let _ =
            self.analyser.each_used(scope, name, Span::default(), |_, module, remote, meaning| {
                sources.push((module, remote == name, meaning));
            });
        let mut first: Option<SymbolKey> = None;
        for (module, has_same_name, meaning) in sources {
            let key = match has_same_name {
                true => self.exported(module, name, &meaning),
                false => self.scoped(scope, name),
            };
            match &first {
                Some(first) if *first != key => self.ties.push((first.clone(), key)),
                Some(_) => {}
                None => first = Some(key),
            }
        }
        first
    }

    pub fn exported(&self, module: usize, name: &str, meaning: &Meaning) -> SymbolKey {
        let origins = self.analyser.provision_of(module).map(|provided| &provided.origins);
        match (origins.and_then(|origins| origins.get(name)), meaning) {
            (Some(origin), _) => origin.clone(),
            (None, &Meaning::Procedure(id)) if self.is_global(id) => {
                homeless(Container::Global, name)
            }
            (None, _) => in_module(None, self.analyser.module_name(module), name),
        }
    }

    /// The linker knows it by its name.
    fn is_global(&self, id: ProcedureId) -> bool {
        let Procedure { class, convention, .. } = self.analyser.program.procedures[id];
        let is_outermost = |own: &crate::declare::Definition| own.host == ScopeId::FILE;
        class == ProcedureClass::External
            && (convention == Convention::Fortran
                || self.analyser.definitions.get(&id).is_some_and(is_outermost))
    }

    fn of_other_file(&self, entity: Entity) -> Option<SymbolKey> {
        let owner = self.analyser.owner_of(entity)?;
        let home = self.analyser.home_of_module(owner.module).filter(|_| !owner.is_intrinsic);
        // The instances of a parameterised type have its name, and then their kinds.
        let is_name_character = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
        let name = owner.name.split(|c| !is_name_character(c)).next()?;
        Some(in_module(home, owner.module, name))
    }

    pub fn procedure(&mut self, id: ProcedureId) -> Option<SymbolKey> {
        let name = self.analyser.program.procedures[id].name.clone();
        if self.is_global(id) {
            return Some(homeless(Container::Global, &name));
        }
        match self.analyser.definitions.get(&id).copied() {
            Some(own) if own.is_separate && !own.is_interface_body => self.find(own.host, &name),
            Some(own) => Some(self.scoped(own.host, &name)),
            None => self.of_other_file(Entity::Procedure(id)),
        }
    }

    /// The key of a procedure's dummy or result, if it has one of this name.
    pub fn dummy(&mut self, procedure: ProcedureId, name: &str) -> Option<SymbolKey> {
        let own = &self.analyser.program.procedures[procedure];
        let is_named = |id: &VariableId| self.analyser.program.variables[*id].name == name;
        let variable = own.dummy_ids().chain(own.result).find(is_named)?;
        let definition = self.analyser.definitions.get(&procedure);
        let scope = definition.and_then(|own| own.scope);
        // `module procedure` takes the variables of its interface over, but does not declare them.
        let is_adopted = |scope: &ScopeId| {
            let owner = self.procedures.get(scope).map(|id| self.analyser.definitions[id].unit);
            owner.is_some_and(|unit| matches!(unit.kind, ast::UnitKind::SeparateProcedure))
        };
        let declaring = self.analyser.variable_facts[variable].scope.filter(|it| !is_adopted(it));
        if let Some(scope) = scope.or(declaring) {
            return Some(self.scoped(scope, name));
        }
        let owner = self.of_other_file(Entity::Procedure(procedure))?;
        let container = Container::Scope(owner.path().into());
        Some(SymbolKey { home: owner.home, container, name: name.into() })
    }

    pub fn derived(&mut self, id: DerivedId) -> SymbolKey {
        let name = self.analyser.program.derived_types[id].name.clone();
        let name = name.split('(').next().unwrap_or_default();
        if let Some(key) = self.of_other_file(Entity::Derived(id)) {
            return key;
        }
        let Some(mut scope) = self.analyser.declaring.scope_of_type(id) else {
            return homeless(Container::Unknown, name);
        };
        // An instance is laid out in a scope that holds its parameters.
        if self.analyser.type_facts[id].instance.is_some() {
            scope = self.analyser[scope].parent.unwrap_or(scope);
        }
        self.scoped(scope, name)
    }

    /// Its key is that of the type which declares it, not of one that inherits it.
    pub fn member(&mut self, id: DerivedId, name: &str) -> Option<Member> {
        self.analyser.complete_type(Type::Derived(id));
        let analyser = &self.analyser;
        let types = &analyser.program.derived_types;
        let lineage: Vec<DerivedId> = analyser.program.lineage(id).collect();
        for &owner in &lineage {
            let components = &types[owner].components;
            let Some(position) = components.iter().position(|each| each.name == name) else {
                continue;
            };
            let ty = components[position].object.ty;
            let key = match types[owner].parent {
                Some(parent) if position == 0 => self.derived(parent),
                _ => member_of(&self.derived(owner), name),
            };
            let interface = if let Type::Procedure(id) = ty { Some(id) } else { None };
            return Some(Member { key, ty: Some(ty), interface });
        }
        let bound = |id: DerivedId| {
            let binding = types[id].bindings.iter().rfind(|binding| binding.name == name);
            let generics = analyser.type_facts[id].generics.iter();
            let generic_statements = generics.filter(|generic| generic.name == name).count();
            (binding.map(|binding| binding.procedure), generic_statements)
        };
        let own = bound(id);
        let is_kind_parameter = || {
            let instance = analyser.type_facts[id].instance.as_ref();
            instance.is_some_and(|instance| instance.kinds.iter().any(|kind| kind.0 == name))
        };
        let owner = match own {
            (None, 0) if is_kind_parameter() => id,
            (None, 0) => return None,
            _ => lineage.into_iter().take_while(|&ancestor| bound(ancestor) == own).last()?,
        };
        Some(Member { key: member_of(&self.derived(owner), name), ty: None, interface: own.0 })
    }

    pub fn type_of(&self, meaning: &Meaning) -> Option<Type> {
        match meaning {
            Meaning::Variable(id) => Some(self.analyser.program.variables[*id].object.ty),
            Meaning::Constant(value) => Some(value.ty),
            _ => None,
        }
    }
}
