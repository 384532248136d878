//! Modules: their definition, and USE.

mod file;
mod gfortran;
mod intrinsic;
mod renumber;
mod submodule;

pub use intrinsic::BUILTIN_INCLUDES;
pub(crate) use intrinsic::IntrinsicTrees;

use crate::offload::DECLARED_MAPPER;
use crate::openmp::DECLARED_REDUCTION;
use crate::prelude::*;
use crate::scope::{State, Symbol, generic_name};
use file::ModuleFile;
use gfortran::GfortranModule;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Something that a module file refers to by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entity {
    Variable(VariableId),
    Procedure(ProcedureId),
    Derived(DerivedId),
    Area(AreaId),
}

/// Identifies an entity of a module in every file that it reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Key {
    module: Rc<str>,
    is_intrinsic: bool,
    name: String,
    /// Keeps a type apart from a procedure of the same name.
    class: u8,
}

struct Module {
    name: Rc<str>,
    /// For a file, those decoded so far.
    exports: BTreeMap<String, Res<Meaning>>,
    file: Option<Rc<Stored>>,
    /// One of its own USE statements failed.
    lacks_names: bool,
}

impl Module {
    fn names(&self) -> impl Iterator<Item = &str> {
        let stored = self.file.iter().flat_map(|file| file.names());
        self.exports.keys().chain(stored).map(String::as_str)
    }
}

/// A module that comes from a file.
enum Stored {
    Own(ModuleFile),
    Gfortran(GfortranModule),
}

impl Stored {
    /// An error is a message for the user.
    fn read(path: &Path) -> Result<Stored, String> {
        let bytes = std::fs::read(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if bytes.starts_with(gfortran::MAGIC) {
            return GfortranModule::read(path, &bytes).map(Stored::Gfortran);
        }
        ModuleFile::read(path, &bytes).map(Stored::Own)
    }

    fn names(&self) -> Vec<&String> {
        match self {
            Stored::Own(file) => file.names().collect(),
            Stored::Gfortran(file) => file.names().collect(),
        }
    }

    fn decode(&self, analyser: &mut Analyser, name: &str) -> Option<Result<Meaning, String>> {
        match self {
            Stored::Own(file) => file.decode(analyser, name),
            Stored::Gfortran(file) => file.decode(analyser, name).map(Ok),
        }
    }
}

/// A module as one scope sees it, through all its USE statements for that module.
pub(crate) struct UsedModule {
    module: usize,
    /// Some statement has no ONLY.
    gives_all: bool,
    /// The module's names that each local name stands for.
    listed: FxHashMap<String, Vec<String>>,
    renamed: FxHashSet<String>,
}

pub(crate) struct Modules<'a> {
    trees: &'a IntrinsicTrees,
    all: Vec<Module>,
    /// By name, and by whether it is intrinsic.
    by_name: FxHashMap<(String, bool), usize>,
    entities: FxHashMap<Key, Entity>,
    keys: FxHashMap<Entity, Key>,
    /// The procedures of intrinsic modules that the program uses, and how many have bodies so far.
    needed_bodies: indexmap::IndexSet<ProcedureId>,
    bodies_made: usize,
    pub written: Vec<(String, Vec<u8>)>,
    pub read: Vec<PathBuf>,
}

impl<'a> Modules<'a> {
    pub fn new(trees: &'a IntrinsicTrees) -> Self {
        let (all, by_name, entities, keys, needed_bodies, written, read) = Default::default();
        Modules {
            trees,
            all,
            by_name,
            entities,
            keys,
            needed_bodies,
            bodies_made: 0,
            written,
            read,
        }
    }

    pub fn next_needed_body(&mut self) -> Option<ProcedureId> {
        let id = *self.needed_bodies.get_index(self.bodies_made)?;
        self.bodies_made += 1;
        Some(id)
    }

    fn add(&mut self, module: Module, is_intrinsic: bool) -> usize {
        self.by_name.insert((module.name.to_string(), is_intrinsic), self.all.len());
        self.all.push(module);
        self.all.len() - 1
    }

    fn identify(&mut self, key: Key, entity: Entity) {
        self.keys.insert(entity, key.clone());
        self.entities.insert(key, entity);
    }
}

impl<'a> Analyser<'a> {
    /// Gives an entity its identity across files, if the current scope is a module.
    pub fn register(&mut self, name: &str, entity: Entity) {
        if let ScopeKind::Module { name: module, intrinsic } = &self[self.scope].kind {
            let class = u8::from(matches!(entity, Entity::Derived(_)));
            let key =
                Key { module: module.clone(), is_intrinsic: *intrinsic, name: name.into(), class };
            // A procedure pointer takes the name over from its interface body.
            if let Some(old) = self.modules.entities.get(&key) {
                self.modules.keys.remove(old);
            }
            self.modules.identify(key, entity);
        }
    }

    /// The type that has this identity across files; else gives it to the result of `make`.
    pub fn registered_type(
        &mut self,
        template: DerivedId,
        suffix: &str,
        make: impl FnOnce(&mut Self) -> DerivedId,
    ) -> DerivedId {
        let Some(mut key) = self.modules.keys.get(&Entity::Derived(template)).cloned() else {
            return make(self);
        };
        key.name += suffix;
        if let Some(&Entity::Derived(id)) = self.modules.entities.get(&key) {
            return id;
        }
        let id = make(self);
        self.modules.identify(key, Entity::Derived(id));
        id
    }

    /// Notes that the code of a procedure is referred to.
    pub fn need_body(&mut self, id: ProcedureId) {
        if self.program.procedures[id].class == ProcedureClass::Generated
            && self.definitions.contains_key(&id)
        {
            self.modules.needed_bodies.insert(id);
        }
    }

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
        let module = self.define_module(&name.text, unit, false, ScopeId::FILE);
        self.complete_instances();
        if self.error_count() == 0 {
            let bytes = file::write(self, &self.modules.all[module].exports);
            self.modules.written.push((format!("{}.mod", name.text), bytes));
        }
    }

    fn define_module(
        &mut self,
        name: &str,
        unit: &'a ast::Unit,
        intrinsic: bool,
        host: ScopeId,
    ) -> usize {
        let name = Rc::<str>::from(name);
        let scope = self.new_scope(ScopeKind::Module { name: name.clone(), intrinsic }, host);
        let exports = self.within(scope, |this| {
            this.module_contents(unit, intrinsic);
            this.exports()
        });
        if self[scope].procedures.iter().any(|id| self.definitions[id].is_separate) {
            self.keep_for_submodules(&name, &[scope]);
        }
        let lacks_names = self[scope].has_failed_use;
        self.modules.add(Module { name, exports, file: None, lacks_names }, intrinsic)
    }

    fn module_contents(&mut self, unit: &'a ast::Unit, intrinsic: bool) {
        self.collect(&unit.body);
        self.declare_contained(
            unit,
            if intrinsic { ProcedureClass::Generated } else { ProcedureClass::Module },
        );
        self.declare_access_names();
        self.specification_only(unit);
        if !intrinsic {
            self.contained().into_iter().for_each(|id| self.add_subprogram(id));
        }
    }

    /// A name in PUBLIC or PRIVATE that is nothing else is a variable.
    fn declare_access_names(&mut self) {
        let mut names: Vec<_> =
            self.current().access.iter().map(|(name, access)| (access.1, name.clone())).collect();
        names.sort();
        for (span, name) in names {
            if !name.contains('(') && matches!(self.lookup_used(self.scope, &name, span), Ok(None))
            {
                self.current().declare(&name, span);
            }
        }
    }

    fn exports(&mut self) -> BTreeMap<String, Res<Meaning>> {
        let scope = &self[self.scope];
        let mut names: BTreeSet<_> =
            scope.symbols.keys().chain(scope.access.keys()).cloned().collect();
        for used in scope.uses.iter().filter(|_| !scope.private_by_default) {
            let module = &self.modules.all[used.module];
            names.extend(used.listed.keys().cloned());
            if used.gives_all {
                names.extend(
                    module
                        .exports
                        .keys()
                        .chain(module.file.iter().flat_map(|file| file.names()))
                        .cloned(),
                );
            }
        }
        names.retain(|name| {
            scope
                .access
                .get(name)
                .map_or(!scope.private_by_default || is_declared_by_directive(name), |access| {
                    access.0 == ast::Access::Public
                })
        });
        let scope = self.scope;
        let meaning = |name: String| {
            self.lookup_in(scope, &name, Span::default()).transpose().map(|meaning| (name, meaning))
        };
        names.into_iter().filter_map(meaning).collect()
    }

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
                let known = self.modules.all[module].names();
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
    fn read_module(&mut self, file_name: &str, known_as: &str, name: &ast::Name) -> Res<usize> {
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
        let file = Stored::read(&path).map_err(|problem| self.error(name.span, problem))?;
        self.modules.read.push(path);
        let module = Module {
            name: known_as.into(),
            exports: BTreeMap::new(),
            file: Some(Rc::new(file)),
            lacks_names: false,
        };
        Ok(self.modules.add(module, false))
    }

    fn exported(&mut self, module: usize, name: &str, span: Span) -> Res<Option<Meaning>> {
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
            names.extend(self.modules.all[used.module].names().take_while(|_| used.gives_all));
        }
        names
    }

    pub fn is_of_intrinsic_module(&self, id: ProcedureId) -> bool {
        self.program.procedures[id].class == ProcedureClass::Generated
            || self.modules.keys.get(&Entity::Procedure(id)).is_some_and(|key| key.is_intrinsic)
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
                found = Some(match found {
                    None => (meaning, module),
                    Some((earlier, first)) => {
                        let name_of = |module: usize| self.modules.all[module].name.to_string();
                        let merged = earlier.merged(meaning);
                        (
                            merged.unwrap_or_else(|| {
                                Meaning::Ambiguous(name_of(first), name_of(module))
                            }),
                            first,
                        )
                    }
                });
            }
        }
        Ok(found.map(|found| found.0))
    }
}

fn is_declared_by_directive(name: &str) -> bool {
    name.starts_with(DECLARED_REDUCTION) || name.starts_with(DECLARED_MAPPER)
}
