//! Modules and their static data.

use crate::Function;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The name of a function or global in the object file. It may hold any text.
pub type Symbol = Arc<str>;

/// A symbol that is used but is neither a global nor a function here is an external function.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The paths that [`crate::Location::file`] numbers.
    pub files: Vec<String>,
    pub globals: IndexMap<Symbol, Global>,
    pub functions: IndexMap<Symbol, Function>,
    pub debug: crate::debug::Info,
}

records! {
    pub struct Global {
        linkage: Linkage,
        size: u64,
        align: u64,
        read_only: bool,
        thread_local: bool,
/// The linker joins those that name one section. A variable that names one is always kept.
section: String,
        /// The first bytes; the rest are zeros.
        initial: Vec<Run>,
    }

    pub struct Repeat {
        count: u64,
        runs: Vec<Run>,
    }

    pub struct Address {
        symbol: Symbol,
        offset: i64,
    }
}

choices! {
    #[derive(Copy, Default)]
    pub enum Linkage {
        #[default]
        "internal" Internal,
        "exported" Exported,
        /// A global defined in another file.
        "imported" Imported,
        /// A zero global that the linker merges with others of its name.
        "common" Common,
        /// It gives way to another definition, which for a global may be of any size.
        "weak" Weak,
    }

    /// A stretch of static data.
    pub enum Run {
        "zeros" Zeros(u64),
        "bytes" Bytes(Box<[u8]>),
        "repeat" Repeat(Repeat),
        "address" Address(Address),
    }
}

impl Run {
    pub fn size(&self) -> u64 {
        match self {
            Run::Zeros(size) => *size,
            Run::Bytes(bytes) => bytes.len() as u64,
            Run::Repeat(Repeat { count, runs }) => count * runs.iter().map(Run::size).sum::<u64>(),
            Run::Address(_) => 8,
        }
    }
}

/// Visits each address in static data.
fn each_address(runs: &mut [Run], visit: &mut impl FnMut(&mut Address)) {
    for run in runs {
        match run {
            Run::Address(address) => visit(address),
            Run::Repeat(repeat) => each_address(&mut repeat.runs, visit),
            Run::Zeros(_) | Run::Bytes(_) => {}
        }
    }
}

/// The section that has the record of every type.
pub const TYPES_SECTION: &str = "ferrotran_types";

impl Global {
    /// The symbols whose addresses it holds.
    pub fn symbols(&self) -> Vec<Symbol> {
        fn within(run: &Run) -> Vec<Symbol> {
            match run {
                Run::Address(address) => vec![address.symbol.clone()],
                Run::Repeat(repeat) => repeat.runs.iter().flat_map(within).collect(),
                Run::Zeros(_) | Run::Bytes(_) => Vec::new(),
            }
        }
        self.initial.iter().flat_map(within).collect()
    }

    pub fn constant(initial: Vec<Run>, align: u64) -> Global {
        let size = initial.iter().map(Run::size).sum();
        Global { size, align, read_only: true, initial, ..Global::default() }
    }
}

impl Module {
    /// Adds read-only data under a fresh name that starts with `stem`.
    pub fn add_constant(&mut self, stem: &str, initial: Vec<Run>, align: u64) -> Symbol {
        let symbol = self.fresh_symbol(stem);
        self.globals.insert(symbol.clone(), Global::constant(initial, align));
        symbol
    }

    /// Adds a NUL-terminated string.
    pub fn add_c_string(&mut self, text: &str) -> Symbol {
        self.add_constant("text", vec![Run::Bytes(text.as_bytes().into()), Run::Zeros(1)], 1)
    }

    /// A name not yet in the module; the dot keeps it apart from users' names.
    pub fn fresh_symbol(&self, stem: &str) -> Symbol {
        let mut number = self.globals.len() + self.functions.len();
        loop {
            let symbol = Symbol::from(format!("{stem}.{number}"));
            if !self.globals.contains_key(&symbol) && !self.functions.contains_key(&symbol) {
                return symbol;
            }
            number += 1;
        }
    }

    /// Gives symbols new names, where they are defined and where they are used.
    pub fn rename(&mut self, names: &FxHashMap<Symbol, Symbol>) {
        let renamed = |symbol: &Symbol| names.get(symbol).unwrap_or(symbol).clone();
        for (symbol, mut global) in std::mem::take(&mut self.globals) {
            each_address(&mut global.initial, &mut |it| it.symbol = renamed(&it.symbol));
            self.globals.insert(renamed(&symbol), global);
        }
        for (symbol, mut function) in std::mem::take(&mut self.functions) {
            function.rename(names);
            self.functions.insert(renamed(&symbol), function);
        }
    }

    /// `file:line`, as run-time messages give it.
    pub fn place(&self, location: crate::Location) -> String {
        let file = self.files.get(location.file as usize).map_or("", String::as_str);
        format!("{file}:{}", location.line)
    }
}
