//! The module files of gfortran 8 to 16, so that the libraries of a system work as installed.
//!
//! A file is gzipped text. A line of heading is followed by lists: intrinsic operators, defined
//! operators, generic names, COMMON blocks, EQUIVALENCE sets, OpenMP reductions, symbols, and the
//! public names. A symbol is parsed and imported when a name that reaches it is first looked up.
//! What cannot be imported becomes `Meaning::Unusable`, or a procedure with an obstacle, so only
//! its use is an error.

mod data;
mod procedure;
mod symbol;
mod text;
mod value;

use super::{Entity, Key};
use crate::meaning::Generic;
use crate::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Read as _;
use std::path::Path;
use std::rc::Rc;
use symbol::{Number, Symbol};
use text::{Node, Read, Reader, unknown_form};

pub const MAGIC: &[u8] = b"\x1f\x8b";
const VERSIONS: [&str; 2] = ["15", "16"];
const LARGEST_TEXT: u64 = 1 << 30;

/// In the file's order. Signs come first, and comparisons have two spellings.
const OPERATORS: &str =
    "+ - + - * / ** // .and. .or. .eqv. .neqv. == /= > >= < <= == /= > >= < <= .not.";

#[derive(Default)]
struct Name {
    symbol: Option<Number>,
    derived: Option<Number>,
    specifics: Vec<Number>,
}

pub(super) struct GfortranModule {
    text: Vec<u8>,
    /// Where each symbol's record starts in the text.
    records: FxHashMap<Number, usize>,
    names: BTreeMap<String, Name>,
    /// Each has its name, first member, flags, whether it is BIND(C), and its label.
    commons: Node,
    equivalences: Node,
    symbols: RefCell<FxHashMap<Number, Rc<Symbol>>>,
    imported: RefCell<FxHashMap<Number, Entity>>,
}

impl GfortranModule {
    /// An error is a message for the user.
    pub fn read(path: &Path, bytes: &[u8]) -> Result<GfortranModule, String> {
        let damaged = || format!("{} is incomplete or damaged", path.display());
        let mut text = Vec::new();
        let mut unpacked = flate2::read::GzDecoder::new(bytes).take(LARGEST_TEXT);
        unpacked.read_to_end(&mut text).map_err(|_| damaged())?;
        let rest = text.strip_prefix(b"GFORTRAN module version").ok_or_else(damaged)?;
        let version = Reader { rest }.node().ok_or_else(damaged)?;
        let version = version.text().map_err(|_| damaged())?;
        if !VERSIONS.contains(&version) {
            return Err(format!(
                "{} has gfortran's format version {version}; only those of gfortran 8 to 16 can be read",
                path.display()
            ));
        }
        Self::index(text).ok_or_else(damaged)
    }

    fn index(text: Vec<u8>) -> Option<GfortranModule> {
        let mut reader = Reader { rest: &text[text.iter().position(|&byte| byte == b'\n')?..] };
        let operators = reader.node()?;
        let defined = reader.node()?;
        let generics = reader.node()?;
        let commons = reader.node()?;
        let equivalences = reader.node()?;
        reader.skip_list()?;
        let mut records = FxHashMap::default();
        reader.eat(b'(').then_some(())?;
        while !reader.eat(b')') {
            records.insert(reader.node()?.number().ok()?, text.len() - reader.rest.len());
            reader.skip_list()?;
        }
        let names = names(&reader.node()?, &operators, &defined, &generics).ok()?;
        let (symbols, imported) = Default::default();
        Some(GfortranModule { text, records, names, commons, equivalences, symbols, imported })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.names.keys()
    }

    fn symbol(&self, number: Number) -> Read<Rc<Symbol>> {
        if let Some(symbol) = self.symbols.borrow().get(&number) {
            return Ok(symbol.clone());
        }
        let parsed =
            self.records.get(&number).and_then(|&start| Symbol::parse(&self.text[start..]));
        let symbol = Rc::new(parsed.map_or_else(unknown_form, Ok)?);
        self.symbols.borrow_mut().insert(number, symbol.clone());
        Ok(symbol)
    }

    /// The meaning of a public name, with all that it reaches added to the program.
    pub fn decode(&self, analyser: &mut Analyser, name: &str) -> Option<Meaning> {
        let entry = self.names.get(name)?;
        let mut importer = Importer { file: self, analyser, unfinished: Vec::new(), depth: 0 };
        let meaning = importer.name(entry);
        importer.finish_types().and(meaning).unwrap_or_else(|why| {
            Some(Meaning::Unusable(format!(
                "was compiled by gfortran and cannot be used, as {why}"
            )))
        })
    }
}

fn names(
    public: &Node,
    operators: &Node,
    defined: &Node,
    generics: &Node,
) -> Read<BTreeMap<String, Name>> {
    let mut names = BTreeMap::<String, Name>::new();
    for entry in public.items().chunks_exact(3) {
        let name = entry[0].text()?;
        let number = Some(entry[2].number()?);
        // Other names are gfortran's own.
        if name.starts_with(|first: char| first.is_ascii_uppercase()) {
            names.entry(name.to_ascii_lowercase()).or_default().derived = number;
        } else if name.starts_with(|first: char| first.is_ascii_lowercase()) {
            names.entry(name.into()).or_default().symbol = number;
        }
    }
    let mut add = |name: String, specifics: &[Node]| {
        specifics.iter().try_for_each(|specific| {
            names.entry(name.clone()).or_default().specifics.push(specific.number()?);
            Read::Ok(())
        })
    };
    let spellings = OPERATORS.split(' ').map(|operator| format!("operator({operator})"));
    for (name, specifics) in spellings.chain(["assignment(=)".into()]).zip(operators.items()) {
        add(name, specifics.items())?;
    }
    for entry in defined.items() {
        let specifics = entry.items().get(2..).unwrap_or_default();
        add(format!("operator(.{}.)", entry.at(0)?.text()?), specifics)?;
    }
    for entry in generics.items() {
        add(entry.at(0)?.text()?.into(), entry.items().get(2..).unwrap_or_default())?;
    }
    Ok(names)
}

/// Adds the symbols of one file to the program.
struct Importer<'i, 'a> {
    file: &'i GfortranModule,
    analyser: &'i mut Analyser<'a>,
    /// The derived types that have an id but no components yet.
    unfinished: Vec<(DerivedId, Rc<Symbol>)>,
    depth: usize,
}

impl Importer<'_, '_> {
    fn name(&mut self, name: &Name) -> Read<Option<Meaning>> {
        for number in name.derived.into_iter().chain(name.symbol) {
            if let Some(meaning) = self.of_intrinsic_module(&*self.file.symbol(number)?) {
                return Ok(Some(meaning));
            }
        }
        let mut derived = name.derived;
        let mut specifics = Vec::new();
        for &number in &name.specifics {
            if self.file.symbol(number)?.is("DERIVED") {
                derived = Some(number);
            } else {
                specifics.extend(self.meaning(number)?);
            }
        }
        // One that cannot be called is known only roughly, so it must not hide another.
        let procedures = &self.analyser.program.procedures;
        specifics.sort_by_key(|specific| {
            matches!(specific, Meaning::Procedure(id) if procedures[*id].obstacle().is_some())
        });
        let own = name.symbol.filter(|own| specifics.is_empty() || name.specifics.contains(own));
        let namesake = match (derived, own) {
            (Some(number), _) => Some(Meaning::Derived(self.derived(number)?)),
            (None, Some(number)) => self.meaning(number)?,
            (None, None) => None,
        };
        if specifics.is_empty() {
            return Ok(namesake);
        }
        Ok(Some(Meaning::Generic(Generic { specifics, namesake: namesake.map(Box::new) })))
    }

    /// Our own version of what gfortran took from an intrinsic module.
    fn of_intrinsic_module(&mut self, symbol: &Symbol) -> Option<Meaning> {
        let module = match symbol.module.as_str() {
            "openacc_kinds" => "openacc",
            module => module.trim_start_matches('_'),
        };
        self.analyser.intrinsic_entity(module, &symbol.name.to_ascii_lowercase()).ok()?
    }

    fn meaning(&mut self, number: Number) -> Read<Option<Meaning>> {
        let symbol = self.file.symbol(number)?;
        Ok(Some(if let Some(value) = &symbol.value {
            let object = self.object(&symbol.ty, &symbol.shape, &symbol.attributes)?;
            Meaning::Constant(self.value_of(&object, value)?)
        } else if symbol.is("MODULE") {
            return Ok(None);
        } else if symbol.is("INTRINSIC") {
            Meaning::Intrinsic(symbol.name.clone())
        } else if symbol.module == "(intrinsic)" {
            // The module merely refers to it.
            return Ok(None);
        } else if symbol.is("NAMELIST") {
            let variables = symbol.namelist.items().iter().map(|member| {
                let id = self.variable(member.number()?)?;
                Ok((self.analyser.program.variables[id].name.clone(), id))
            });
            Meaning::Namelist {
                name: symbol.name.clone(),
                variables: variables.collect::<Read<_>>()?,
            }
        } else if symbol.is("GENERIC")
            && !symbol.has_explicit_interface()?
            && !symbol.is("EXTERNAL")
        {
            Meaning::Generic(Generic::default())
        } else if symbol.is_procedure() && !symbol.is("PROC_POINTER") {
            Meaning::Procedure(self.procedure(number)?)
        } else {
            Meaning::Variable(self.variable(number)?)
        }))
    }

    /// The entity that a symbol has become, through this file or another.
    fn known(&self, number: Number, symbol: &Symbol) -> Option<Entity> {
        let here = self.file.imported.borrow().get(&number).copied();
        here.or_else(|| self.analyser.modules.entities.get(&key(symbol)?).copied())
    }

    fn remember(&mut self, number: Number, symbol: &Symbol, entity: Entity) {
        self.file.imported.borrow_mut().insert(number, entity);
        if let Some(key) = key(symbol) {
            self.analyser.modules.identify(key, entity);
        }
    }

    /// Guards against symbols that depend on themselves, which a sound file has none of.
    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        const DEEPEST: usize = 1000;
        self.depth += 1;
        let result = if self.depth > DEEPEST { unknown_form() } else { work(self) };
        self.depth -= 1;
        result
    }
}

fn key(symbol: &Symbol) -> Option<Key> {
    let is_local = symbol.module.is_empty() || symbol.is("DUMMY") || symbol.is("RESULT");
    (!is_local).then(|| Key {
        module: symbol.module.as_str().into(),
        is_intrinsic: false,
        name: symbol.name.to_ascii_lowercase(),
        class: symbol.is("DERIVED").into(),
    })
}

fn unplaced(name: &str) -> ast::Name {
    ast::Name { text: name.into(), span: Span::default() }
}
