//! Finding that a module has changed since another that uses it was compiled.
//!
//! A module file ends with `Fingerprints`, their length in four bytes, and `TAG`. Files of 0.1.0
//! have none. A fingerprint covers only what other object code depends on: values, layouts and
//! ways of calling. So a module can gain names, and an unrelated module can have the same name.
//! It must stay the same from release to release.

use crate::prelude::*;
use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

const TAG: &[u8] = b"\0fingerprints";

/// A generic name has a fingerprint for each specific, and any other name at most one.
type ByName = BTreeMap<String, Vec<u32>>;

#[derive(Default, Serialize, Deserialize)]
struct Fingerprints {
    provided: ByName,
    /// What the module took from others, by the names of their files.
    relied_on: BTreeMap<String, ByName>,
    remarks: Remarks,
}

/// What else the ending says of the module, as the entities of a file have no room for it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Remarks {
    pub deprecated: BTreeSet<String>,
    pub chain_length: usize,
}

impl Fingerprints {
    fn read(path: &Path) -> Option<Fingerprints> {
        let file = File::open(path).ok()?;
        let mut ending = [0; 4 + TAG.len()];
        let end = file.metadata().ok()?.len().checked_sub(ending.len() as u64)?;
        file.read_exact_at(&mut ending, end).ok()?;
        let length = u32::from_le_bytes(ending.strip_suffix(TAG)?.try_into().ok()?);
        let start = end.checked_sub(length.into())?;
        let mut bytes = vec![0; length as usize];
        file.read_exact_at(&mut bytes, start).ok()?;
        postcard::from_bytes(&bytes).ok()
    }
}

#[derive(Default)]
pub(super) struct Staleness {
    /// By the name of the file, for those that have been read or written.
    files: FxHashMap<String, Option<Rc<Fingerprints>>>,
    /// The names that the current module has taken from each other, by its position.
    taken: FxHashMap<usize, BTreeSet<String>>,
    of_types: FxHashMap<DerivedId, u32>,
    /// The module whose file gave each type first.
    pub sources: FxHashMap<DerivedId, String>,
}

impl Staleness {
    pub fn start_module(&mut self) {
        self.taken.clear();
    }

    pub fn note_taken(&mut self, module: usize, name: &str) {
        let names = self.taken.entry(module).or_default();
        if !names.contains(name) {
            names.insert(name.into());
        }
    }

    fn fingerprints(&mut self, program: &Program, meaning: &Meaning) -> Vec<u32> {
        let mut digest = Digest { program, hasher: Hasher::new(), types: Vec::new() };
        match meaning {
            Meaning::Generic(generic) => {
                let parts = generic.specifics.iter().chain(generic.namesake.as_deref());
                return parts.flat_map(|part| self.fingerprints(program, part)).collect();
            }
            Meaning::Constant(value) => {
                digest.ty(value.ty);
                digest.add(
                    &value
                        .as_constant()
                        .map(|constant| (constant.extents(), constant.image(value.ty, program))),
                );
            }
            Meaning::Variable(id) => digest.variable(*id),
            Meaning::Procedure(id) => digest.procedure(*id),
            Meaning::Derived(id) => digest.ty(Type::Derived(*id)),
            _ => return Vec::new(),
        }
        for id in std::mem::take(&mut digest.types) {
            digest.add(self.of_types.entry(id).or_insert_with(|| deep_fingerprint(program, id)));
        }
        vec![digest.hasher.finalize()]
    }
}

/// Covers the type and all those that its components lead to.
fn deep_fingerprint(program: &Program, root: DerivedId) -> u32 {
    let mut digest = Digest { program, hasher: Hasher::new(), types: vec![root] };
    let mut seen = FxHashSet::default();
    while let Some(id) = digest.types.pop() {
        if seen.insert(id) {
            digest.derived_type(&program.derived_types[id]);
        }
    }
    digest.hasher.finalize()
}

struct Digest<'p> {
    program: &'p Program,
    hasher: Hasher,
    /// The derived types that have been mentioned, and not yet described.
    types: Vec<DerivedId>,
}

impl Digest<'_> {
    fn add(&mut self, value: &impl Serialize) {
        let bytes = postcard::to_io(value, Vec::new()).expect("writing to memory cannot fail");
        self.hasher.update(&bytes);
    }

    fn ty(&mut self, ty: Type) {
        match ty {
            Type::Derived(id) | Type::Class(id) => {
                self.add(&ty.is_polymorphic());
                self.types.push(id);
            }
            Type::Procedure(_) => self.add(&"procedure"),
            _ => self.add(&ty),
        }
    }

    fn object(&mut self, object: &Object) {
        self.ty(object.ty);
        let has_descriptor = matches!(object.shape, Shape::Assumed(_) | Shape::AssumedRank);
        self.add(&(object.indirection, object.contiguous, object.shape.rank(), has_descriptor));
        self.add(&(object.constant_length(), object.shape.constant_bounds()));
    }

    fn variable(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        self.object(&variable.object);
        match variable.storage {
            Storage::InArea { area, offset } => {
                let area = &self.program.areas[area];
                self.add(&(&area.link_name, offset, area.thread_private));
            }
            Storage::Dummy(passing) => {
                self.add(&(passing.value, passing.value && passing.optional))
            }
            _ => {}
        }
    }

    fn procedure(&mut self, id: ProcedureId) {
        let procedure = &self.program.procedures[id];
        self.add(&(&procedure.link_name, procedure.convention));
        procedure.dummy_ids().chain(procedure.result).for_each(|id| self.variable(id));
    }

    fn derived_type(&mut self, derived: &DerivedType) {
        self.add(&(&derived.initial, derived.finals.len(), derived.assignment));
        self.add(&layout(derived));
        derived.components.iter().for_each(|component| self.object(&component.object));
    }
}

/// The part of a type that mentions no other entity.
fn layout(derived: &DerivedType) -> (u64, Vec<(&str, u64)>, Vec<&str>) {
    let components =
        derived.components.iter().map(|component| (component.name.as_str(), component.offset));
    let bindings = derived.bindings.iter().map(|binding| binding.name.as_str());
    (derived.size, components.collect(), bindings.collect())
}

fn file_name(module: &str) -> String {
    if module.ends_with(".smod") { module.into() } else { format!("{module}.mod") }
}

fn module_name(file_name: &str) -> &str {
    file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem)
}

impl Analyser<'_> {
    /// The last bytes of the file of the module that has just been analysed.
    pub(super) fn file_ending(
        &mut self,
        own_file: &str,
        exports: &BTreeMap<String, Res<Meaning>>,
        remarks: Remarks,
    ) -> Vec<u8> {
        let staleness = &mut self.modules.staleness;
        let mut own = Fingerprints { remarks, ..Fingerprints::default() };
        for (name, meaning) in exports {
            if let Ok(meaning) = meaning {
                own.provided.insert(name.clone(), staleness.fingerprints(&self.program, meaning));
            }
        }
        for (&module, names) in &staleness.taken {
            let used_file = file_name(&self.modules.all[module].name);
            if let Some(Some(used)) = staleness.files.get(&used_file) {
                let entry = |name: &String| Some((name.clone(), used.provided.get(name)?.clone()));
                own.relied_on.insert(used_file, names.iter().filter_map(entry).collect());
            }
        }
        let bytes = postcard::to_io(&own, Vec::new()).expect("writing to memory cannot fail");
        staleness.files.insert(own_file.into(), Some(Rc::new(own)));
        [&bytes[..], &(bytes.len() as u32).to_le_bytes(), TAG].concat()
    }

    fn fingerprints_of(&mut self, file_name: &str) -> Option<Rc<Fingerprints>> {
        if !self.modules.staleness.files.contains_key(file_name) {
            let read = self.module_path(file_name).and_then(|path| Fingerprints::read(&path));
            self.modules.staleness.files.insert(file_name.into(), read.map(Rc::new));
        }
        self.modules.staleness.files[file_name].clone()
    }

    pub(super) fn remarks_of(&mut self, file_name: &str) -> Remarks {
        self.fingerprints_of(file_name).map(|ending| ending.remarks.clone()).unwrap_or_default()
    }

    /// Compares what a module took from others with what they provide now, if their files are at
    /// hand.
    pub(super) fn check_up_to_date(&mut self, file_name: &str, span: Span) -> Res<()> {
        let Some(own) = self.fingerprints_of(file_name) else { return Ok(()) };
        for (used_file, taken) in &own.relied_on {
            let Some(used) = self.fingerprints_of(used_file) else { continue };
            let has_changed = |&(name, then): &(&String, &Vec<u32>)| {
                let now = used.provided.get(name);
                now.is_some_and(|now| now != then && then.iter().any(|part| !now.contains(part)))
            };
            if let Some((name, _)) = taken.iter().find(has_changed) {
                let user = module_name(file_name);
                let used = module_name(used_file);
                let message = format!(
                    "the module `{user}` is out of date: it uses `{name}` of the module `{used}`, \
                     which has changed since"
                );
                let help = format!("compile `{user}` again, and then what uses it");
                return Err(self.report(Diagnostic::error(span, message).with_help(help)));
            }
        }
        Ok(())
    }

    /// A type may come by two ways, through modules that are far from the one that defines it.
    /// An error is a message for the user.
    pub(super) fn check_same_type(
        &self,
        known: DerivedId,
        stored: &DerivedType,
        owner: &str,
        reader: &str,
    ) -> Result<(), String> {
        if layout(&self.program.derived_types[known]) == layout(stored) {
            return Ok(());
        }
        let first = self.modules.staleness.sources.get(&known).map_or(owner, String::as_str);
        let suspects: Vec<_> =
            [first, reader].into_iter().filter(|module| *module != owner).collect();
        Err(format!(
            "the modules `{first}` and `{reader}` have different versions of the type `{}` of \
             `{owner}`; compile again what uses `{owner}`, up to `{}`",
            stored.name,
            suspects.join("` and `")
        ))
    }
}
