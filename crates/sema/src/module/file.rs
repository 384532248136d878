//! Module files.
//!
//! A file is its host's [`magic`], the format version and a checksum of the rest (each four bytes, little
//! endian), an `Index`, and the records that the index points to, all in postcard's encoding. It
//! holds everything that its public names reach, whichever module defines it, so no other module
//! file is needed to use it. Ids in a record are positions in `Index::entities`. A record is
//! decoded when a name that reaches it is first looked up. The file ends as `staleness` describes.
//!
//! The exception is a module far down a [chain](super::chain). Its file has a version of its own,
//! and a list of `Link`s before the index.

use super::renumber::{Renumber, enumerations};
use super::{Entity, Key};
use crate::cuda;
use crate::declare::{TypeFacts, VariableFacts};
use crate::offload::CalleeNotes;
use crate::prelude::*;
use ferrotran_abi::target::{HOSTS, Host, X86_64};
use indexmap::IndexSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Changes with the encoding of anything that a record holds, but not with a new last variant.
const VERSION: u32 = 3;
const VERSION_WITH_LINKS: u32 = 4;

/// A file serves one host, as constants such as `c_long_double` are folded into it. That of the first
/// host does not name it.
fn magic(host: &Host) -> Vec<u8> {
    match std::ptr::eq(host, &X86_64) {
        true => b"ferrotran module\n".into(),
        false => format!("ferrotran module for {}\n", host.architecture).into(),
    }
}

/// A module whose file lies beside this one, and whose public names this one passes on.
#[derive(Serialize, Deserialize)]
pub(super) struct Link {
    pub module: String,
    /// So this file changes whenever that one does, and build tools recompile its users.
    pub checksum: u32,
}

/// Offsets count from the end of the index.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    /// The offset of the `Meaning` of each public name.
    names: BTreeMap<String, usize>,
    /// The offset of each `Record`.
    entities: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// Missing for what belongs to another entity, such as a dummy argument.
    key: Option<Key>,
    content: Content,
}

#[derive(Serialize, Deserialize)]
enum Content {
    Variable(Variable, VariableFacts),
    Procedure(Procedure, Vec<crate::openmp::Variant>),
    Derived(DerivedType, Box<TypeFacts>),
    Area(Area),
    /// It belongs to an intrinsic module, and the compiler that reads the file supplies it.
    Intrinsic,
    /// A procedure whose notes are not the default ones.
    NotedProcedure(Procedure, Vec<crate::openmp::Variant>, CalleeNotes),
    /// An entity that has attributes of CUDA Fortran.
    Cuda(Box<Content>, cuda::Facts),
    /// A SIMPLE procedure.
    Simple(Box<Content>),
    /// An enum type or an enumeration type.
    Enumeration(Box<Content>, Enumeration),
}

impl Content {
    /// Encodes the fields that the entity's own encoding leaves out, if any is set.
    fn with_cuda_facts(self) -> Content {
        let mut facts = cuda::Facts::default();
        match &self {
            Content::Variable(variable, own) => {
                facts.memories.push(variable.object.memory);
                facts.unchecked = own.unchecked;
            }
            Content::Derived(derived, _) => {
                facts.memories.extend(derived.components.iter().map(|part| part.object.memory))
            }
            Content::Procedure(procedure, _) | Content::NotedProcedure(procedure, ..) => {
                facts.runs = procedure.runs
            }
            _ => {}
        }
        if facts.memories.iter().all(|&memory| memory == Memory::Host) {
            facts.memories.clear();
        }
        if facts == cuda::Facts::default() { self } else { Content::Cuda(self.into(), facts) }
    }

    /// Likewise for those of Fortran 2023.
    fn with_all_facts(self) -> Content {
        match &self {
            Content::Procedure(it, _) | Content::NotedProcedure(it, ..) if it.simple => {
                Content::Simple(self.with_cuda_facts().into())
            }
            &Content::Derived(DerivedType { enumeration: Some(enumeration), .. }, _) => {
                Content::Enumeration(self.into(), enumeration)
            }
            _ => self.with_cuda_facts(),
        }
    }

    /// Undoes [`Self::with_all_facts`].
    fn plain(self) -> Content {
        let (mut content, enumeration) = match self {
            Content::Simple(content) => (content.without_cuda_facts(), None),
            Content::Enumeration(content, enumeration) => (*content, Some(enumeration)),
            other => return other.without_cuda_facts(),
        };
        match &mut content {
            Content::Procedure(it, _) | Content::NotedProcedure(it, ..) => it.simple = true,
            Content::Derived(derived, _) => derived.enumeration = enumeration,
            _ => {}
        }
        content
    }

    fn has_cuda_facts(&self) -> bool {
        match self {
            Content::Simple(content) => content.has_cuda_facts(),
            other => matches!(other, Content::Cuda(..)),
        }
    }

    fn without_cuda_facts(self) -> Content {
        let Content::Cuda(mut content, facts) = self else { return self };
        match &mut *content {
            Content::Variable(variable, own) => {
                variable.object.memory = facts.memories.first().copied().unwrap_or_default();
                own.unchecked = facts.unchecked;
            }
            Content::Derived(derived, _) => {
                for (part, memory) in derived.components.iter_mut().zip(facts.memories) {
                    part.object.memory = memory;
                }
            }
            Content::Procedure(procedure, _) | Content::NotedProcedure(procedure, ..) => {
                procedure.runs = facts.runs
            }
            _ => {}
        }
        *content
    }
}

enumerations! {
    Content {
        Variable(variable, facts),
        Procedure(procedure, variants),
        Derived(derived, facts),
        Area(area),
        Intrinsic,
        NotedProcedure(procedure, variants, notes),
        Cuda(content, facts),
        Simple(content),
        Enumeration(content, enumeration),
    }
}

impl Entity {
    fn number(self) -> u32 {
        match self {
            Entity::Variable(id) => id.as_u32(),
            Entity::Procedure(id) => id.as_u32(),
            Entity::Derived(id) => id.as_u32(),
            Entity::Area(id) => id.as_u32(),
        }
    }

    fn with_number(self, number: u32) -> Entity {
        match self {
            Entity::Variable(_) => Entity::Variable(VariableId::from_u32(number)),
            Entity::Procedure(_) => Entity::Procedure(ProcedureId::from_u32(number)),
            Entity::Derived(_) => Entity::Derived(DerivedId::from_u32(number)),
            Entity::Area(_) => Entity::Area(AreaId::from_u32(number)),
        }
    }
}

fn append(bytes: &mut Vec<u8>, value: &impl Serialize) -> usize {
    let offset = bytes.len();
    postcard::to_io(value, &mut *bytes).expect("writing to memory cannot fail");
    offset
}

/// The file's bytes and its checksum.
pub(super) fn write(
    analyser: &Analyser,
    exports: &BTreeMap<String, Res<Meaning>>,
    links: &[Link],
    ending: &[u8],
) -> (Vec<u8>, u32) {
    let reached = RefCell::new(IndexSet::new());
    let mut number =
        |entity: Entity| entity.with_number(reached.borrow_mut().insert_full(entity).0 as u32);
    let mut index = Index::default();
    let mut records = Vec::new();
    for (name, meaning) in exports {
        if let Ok(mut meaning) = meaning.clone() {
            meaning.renumber(&mut number);
            index.names.insert(name.clone(), append(&mut records, &meaning));
        }
    }
    let next = |done: usize| reached.borrow().get_index(done).copied();
    while let Some(entity) = next(index.entities.len()) {
        let mut record = record_of(analyser, entity);
        record.content.renumber(&mut number);
        index.entities.push(append(&mut records, &record));
    }
    let mut rest = Vec::new();
    let mut version = VERSION;
    if !links.is_empty() {
        version = VERSION_WITH_LINKS;
        append(&mut rest, &links);
    }
    append(&mut rest, &index);
    rest.extend(records);
    rest.extend(ending);
    let checksum = crc32fast::hash(&rest);
    (
        [&magic(analyser.options.host)[..], &version.to_le_bytes(), &checksum.to_le_bytes(), &rest]
            .concat(),
        checksum,
    )
}

fn record_of(analyser: &Analyser, entity: Entity) -> Record {
    let program = &analyser.program;
    let key = analyser.modules.keys.get(&entity).cloned();
    let content = match entity {
        _ if key.as_ref().is_some_and(|key| key.is_intrinsic) => Content::Intrinsic,
        Entity::Variable(id) => {
            Content::Variable(program.variables[id].clone(), analyser.variable_facts[id].clone())
        }
        Entity::Procedure(id) => {
            let variants = analyser.openmp.variants.get(&id).cloned().unwrap_or_default();
            let procedure = program.procedures[id].clone();
            match analyser.offload.callee_notes.get(&id) {
                Some(&notes) => Content::NotedProcedure(procedure, variants, notes),
                None => Content::Procedure(procedure, variants),
            }
        }
        Entity::Derived(id) => Content::Derived(
            program.derived_types[id].clone(),
            analyser.type_facts[id].clone().into(),
        ),
        Entity::Area(id) => {
            let Area { link_name, class, size, align, overlaid, thread_private, .. } =
                &program.areas[id];
            let class =
                if *class == AreaClass::Common { AreaClass::Common } else { AreaClass::Imported };
            let size = *size;
            let align = *align;
            let overlaid = *overlaid;
            let thread_private = *thread_private;
            Content::Area(Area {
                link_name: link_name.clone(),
                class,
                size,
                align,
                initial: None,
                overlaid,
                thread_private,
            })
        }
    };
    Record { key, content: content.with_all_facts() }
}

pub(super) struct ModuleFile {
    path: PathBuf,
    pub checksum: u32,
    pub links: Vec<Link>,
    index: Index,
    records: Vec<u8>,
    /// The program's entity for each position decoded so far.
    decoded: RefCell<FxHashMap<u32, Entity>>,
    /// Why a type that it holds cannot be the one of that name that the program has already.
    conflict: RefCell<Option<String>>,
}

impl ModuleFile {
    /// An error is a message for the user.
    pub fn read(path: &Path, bytes: &[u8], host: &Host) -> Result<ModuleFile, String> {
        let refusal = |problem: &str| {
            format!("{} {problem}; compile its source again with this compiler", path.display())
        };
        let damaged = || refusal("is incomplete or damaged");
        let rest = match bytes.strip_prefix(&magic(host)[..]) {
            Some(rest) => rest,
            None if magic(host).starts_with(bytes) => return Err(damaged()),
            None if let Some(other) = HOSTS.iter().find(|it| bytes.starts_with(&magic(it))) => {
                let (made, wanted) = (other.architecture, host.architecture);
                return Err(format!(
                    "{} was made for {made}; compile its source for {wanted}",
                    path.display()
                ));
            }
            None => return Err(refusal("was not made by ferrotran or gfortran")),
        };
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION && version != VERSION_WITH_LINKS {
            return Err(refusal(&format!("has format version {version}, not {VERSION}")));
        }
        let (checksum, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let checksum = u32::from_le_bytes(*checksum);
        if checksum != crc32fast::hash(rest) {
            return Err(damaged());
        }
        let (links, rest) = match version {
            VERSION_WITH_LINKS => postcard::take_from_bytes(rest).map_err(|_| damaged())?,
            _ => (Vec::new(), rest),
        };
        let (index, records) = postcard::take_from_bytes(rest).map_err(|_| damaged())?;
        Ok(ModuleFile {
            path: path.into(),
            checksum,
            links,
            index,
            records: records.to_vec(),
            decoded: RefCell::default(),
            conflict: RefCell::default(),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.index.names.keys()
    }

    /// The meaning of a public name, with all that it reaches added to the program.
    pub fn decode(&self, analyser: &mut Analyser, name: &str) -> Option<Result<Meaning, String>> {
        let meaning = self
            .at::<Meaning>(*self.index.names.get(name)?)
            .and_then(|meaning| self.adopt(analyser, meaning));
        if let Some(conflict) = self.conflict.take() {
            return Some(Err(conflict));
        }
        Some(meaning.ok_or_else(|| {
            format!(
                "`{name}` cannot be read from {}; compile its source again",
                self.path.display()
            )
        }))
    }

    fn module_name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn at<T: DeserializeOwned>(&self, offset: usize) -> Option<T> {
        postcard::from_bytes(self.records.get(offset..)?).ok()
    }

    /// Turns the file's ids in `value` into the program's.
    fn adopt<T: Renumber>(&self, analyser: &mut Analyser, mut value: T) -> Option<T> {
        let mut is_whole = true;
        value.renumber(&mut |stored| {
            let entity = self.entity(analyser, stored.number());
            is_whole &= entity.is_some();
            entity.unwrap_or(stored)
        });
        is_whole.then_some(value)
    }

    fn entity(&self, analyser: &mut Analyser, position: u32) -> Option<Entity> {
        if let Some(&entity) = self.decoded.borrow().get(&position) {
            return Some(entity);
        }
        let Record { key, content } = self.at(*self.index.entities.get(position as usize)?)?;
        analyser.cuda.is_in_use |= content.has_cuda_facts();
        let content = content.plain();
        if let Some(key) = key.as_ref().filter(|key| key.is_intrinsic) {
            analyser.intrinsic_module(&key.module)?;
        }
        if let Some(key) = &key
            && let Some(&known) = analyser.modules.entities.get(key)
        {
            if let (Entity::Derived(id), Content::Derived(stored, _)) = (known, &content)
                && let Err(conflict) =
                    analyser.check_same_type(id, stored, &key.module, &self.module_name())
            {
                self.conflict.replace(Some(conflict));
            }
            self.decoded.borrow_mut().insert(position, known);
            return Some(known);
        }
        // The entity gets its id before its parts do, as they may refer back to it.
        let entity = match &content {
            Content::Variable(variable, _) => {
                Entity::Variable(analyser.program.variables.push(variable.clone()))
            }
            Content::Procedure(procedure, _) | Content::NotedProcedure(procedure, ..) => {
                Entity::Procedure(analyser.program.procedures.push(procedure.clone()))
            }
            Content::Derived(..) => {
                Entity::Derived(analyser.program.derived_types.push(DerivedType::empty()))
            }
            Content::Area(area) => Entity::Area(analyser.add_area(area.clone())),
            _ => return None,
        };
        self.decoded.borrow_mut().insert(position, entity);
        if let Some(key) = key {
            analyser.modules.identify(key, entity);
        }
        match (entity, self.adopt(analyser, content)?) {
            (Entity::Variable(id), Content::Variable(variable, facts)) => {
                analyser.program.variables[id] = variable;
                analyser.variable_facts[id] = facts;
            }
            (Entity::Procedure(id), Content::Procedure(procedure, variants)) => {
                analyser.program.procedures[id] = procedure;
                analyser.openmp.variants.insert(id, variants);
            }
            (Entity::Procedure(id), Content::NotedProcedure(procedure, variants, notes)) => {
                analyser.program.procedures[id] = procedure;
                analyser.openmp.variants.insert(id, variants);
                analyser.offload.callee_notes.insert(id, notes);
            }
            (Entity::Derived(id), Content::Derived(derived, facts)) => {
                analyser.program.derived_types[id] = derived;
                analyser.type_facts[id] = *facts;
                analyser.modules.staleness.sources.insert(id, self.module_name());
            }
            _ => {}
        }
        Some(entity)
    }
}
