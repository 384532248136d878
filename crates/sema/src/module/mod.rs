//! Modules, and the identity of their entities across files.

mod association;
mod chain;
mod definition;
mod file;
mod gfortran;
mod intrinsic;
mod provided;
pub(crate) mod renumber;
mod staleness;
mod submodule;
mod vendor;

pub use intrinsic::BUILTIN_INCLUDES;
pub(crate) use intrinsic::{IntrinsicTrees, names as intrinsic_module_names};

use crate::prelude::*;
use crate::service::ProvidedModule;
use ferrotran_abi::target::Host;
use file::ModuleFile;
use gfortran::GfortranModule;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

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

#[derive(Default)]
struct Module {
    name: Rc<str>,
    /// For a file, those decoded so far.
    exports: BTreeMap<String, Res<Meaning>>,
    file: Option<Rc<Stored>>,
    /// One of its own USE statements failed.
    lacks_names: bool,
    /// The modules whose names it passes on without holding them; see [`chain`].
    links: Vec<usize>,
    /// How many modules lie below it, of those whose files are in the folder for new ones.
    chain_length: usize,
    /// The public names that `!GCC$ ATTRIBUTES DEPRECATED` marks.
    deprecated: BTreeSet<String>,
    /// That of its file.
    checksum: Option<u32>,
    /// What an editor knows of a module that it has provided.
    provided: Option<Arc<ProvidedModule>>,
}

impl Module {
    fn own_names(&self) -> impl Iterator<Item = &str> {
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
    fn read(path: &Path, host: &Host) -> Result<Stored, String> {
        let bytes = std::fs::read(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if bytes.starts_with(gfortran::MAGIC) {
            return GfortranModule::read(path, &bytes).map(Stored::Gfortran);
        }
        ModuleFile::read(path, &bytes, host).map(Stored::Own)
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
    /// The files read because another links to them, by path and checksum.
    linked_files: FxHashMap<(PathBuf, u32), usize>,
    linked_modules: FxHashSet<usize>,
    /// All that any link can give, which saves searching a whole chain for a new name.
    linked_names: FxHashSet<String>,
    entities: FxHashMap<Key, Entity>,
    keys: FxHashMap<Entity, Key>,
    /// The procedures of intrinsic modules that the program uses, and how many have bodies so far.
    needed_bodies: indexmap::IndexSet<ProcedureId>,
    bodies_made: usize,
    staleness: staleness::Staleness,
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
            linked_files: FxHashMap::default(),
            linked_modules: FxHashSet::default(),
            linked_names: FxHashSet::default(),
            entities,
            keys,
            needed_bodies,
            bodies_made: 0,
            staleness: Default::default(),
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

    /// An error is a message for the user.
    fn module_of_file(
        &mut self,
        name: &str,
        path: PathBuf,
        file: Stored,
        host: &Host,
    ) -> Result<Module, String> {
        let links = self.read_links(&path, &file, host)?;
        self.read.push(path);
        let checksum = if let Stored::Own(file) = &file { Some(file.checksum) } else { None };
        let file = Some(Rc::new(file));
        Ok(Module { name: name.into(), file, links, checksum, ..Module::default() })
    }

    fn identify(&mut self, key: Key, entity: Entity) {
        self.keys.insert(entity, key.clone());
        self.entities.insert(key, entity);
    }
}

impl Analyser<'_> {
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

    pub fn is_of_intrinsic_module(&self, id: ProcedureId) -> bool {
        self.program.procedures[id].class == ProcedureClass::Generated
            || self.modules.keys.get(&Entity::Procedure(id)).is_some_and(|key| key.is_intrinsic)
    }
}
