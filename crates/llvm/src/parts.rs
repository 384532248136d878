//! Dividing a large module into parts that LLVM can compile side by side.
//!
//! The division depends on the module alone, so an object is the same on any number of threads.

use crate::Options;
use ferrotran_abi::mangling::{self, without_version};
use ferrotran_ir::{Function, Global, Linkage, Module, Symbol};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

/// About two seconds of work at `-O2`.
const OPS_IN_A_PART: usize = 30_000;
const MAX_PARTS: usize = 16;
/// LLVM inlines a larger function only into its one caller, and those two share a part.
const MAX_OPS_COPIED: usize = 400;
const MAX_BYTES_COPIED: u64 = 4096;

/// What one part has of a function or global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Defined,
    /// Another part defines it, but it may be inlined or folded here.
    Copied,
    Declared,
}

pub struct Division<'a> {
    pub count: usize,
    /// The part that defines each symbol. What the linker merges anyway is in all, and has none.
    homes: FxHashMap<&'a str, usize>,
    copies: FxHashSet<(usize, &'a str)>,
    /// The internal symbols that a part other than their home uses.
    shared: FxHashSet<&'a str>,
    /// It keeps the names of those apart from the names of another file's.
    file_mark: u64,
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub division: &'a Division<'a>,
    pub number: usize,
}

impl Part<'_> {
    pub fn presence(self, symbol: &str) -> Presence {
        match self.division.homes.get(symbol) {
            Some(&home) if home != self.number => {
                let is_copied = self.division.copies.contains(&(self.number, symbol));
                if is_copied { Presence::Copied } else { Presence::Declared }
            }
            _ => Presence::Defined,
        }
    }

    pub fn shares(self, symbol: &str) -> bool {
        self.division.shared.contains(symbol)
    }

    pub fn linked_name(self, symbol: &str) -> Cow<'_, str> {
        match self.shares(symbol) {
            true => mangling::shared_by_parts(symbol, self.division.file_mark).into(),
            false => symbol.into(),
        }
    }
}

/// A function or global of the module.
struct Item<'a> {
    ops: usize,
    is_internal: bool,
    is_worth_copying: bool,
    uses: Vec<&'a str>,
}

type Items<'a> = IndexMap<&'a str, Item<'a>>;

impl<'a> Division<'a> {
    /// `None` if the module is too small to gain.
    pub fn of(module: &'a Module, options: &Options) -> Option<Division<'a>> {
        let total_ops: usize = module.functions.values().map(Function::size).sum();
        let wanted = (total_ops / OPS_IN_A_PART).min(MAX_PARTS);
        if wanted < 2 {
            return None;
        }
        let mut items = items_of(module);
        for weak in &options.weak_symbols {
            if let Some(item) = items.get_mut(weak.as_str()) {
                item.is_worth_copying = false;
            }
        }
        let homes = homes(&items, total_ops.div_ceil(wanted));
        let count = homes.values().max()? + 1;
        let mut hasher = DefaultHasher::new();
        (&module.files, Vec::from_iter(items.keys())).hash(&mut hasher);
        let (copies, shared) = (FxHashSet::default(), FxHashSet::default());
        let mut division = Division { count, homes, copies, shared, file_mark: hasher.finish() };
        division.connect(&items, options.level > 0);
        (count > 1).then_some(division)
    }

    /// Finds what each part needs of the others. A copy has needs of its own.
    fn connect(&mut self, items: &Items<'a>, makes_copies: bool) {
        let mut pending = Vec::from_iter(items.keys().map(|&symbol| (self.homes[symbol], symbol)));
        while let Some((part, user)) = pending.pop() {
            for &used in items[user].uses.iter().filter(|&used| self.homes[used] != part) {
                if items[used].is_internal {
                    self.shared.insert(used);
                }
                let is_copied = makes_copies && items[used].is_worth_copying;
                if is_copied && self.copies.insert((part, used)) {
                    pending.push((part, used));
                }
            }
        }
    }
}

fn items_of(module: &Module) -> Items<'_> {
    let has_home = |global: &Global| !matches!(global.linkage, Linkage::Imported | Linkage::Common);
    let known = |symbol: &Symbol| {
        let function = module.functions.get_key_value(symbol).map(|(symbol, _)| &**symbol);
        let global = module.globals.get_key_value(symbol).filter(|(_, it)| has_home(it));
        function.or(global.map(|(symbol, _)| &**symbol))
    };
    let mut items = Items::new();
    for (symbol, function) in &module.functions {
        let (attributes, ops) = (&function.attributes, function.size());
        let stays_apart = attributes.out_of_line || attributes.chooses_version;
        let item = Item {
            ops,
            is_internal: attributes.linkage == Linkage::Internal,
            is_worth_copying: ops <= MAX_OPS_COPIED
                && !stays_apart
                && attributes.linkage != Linkage::Weak,
            uses: function.symbols().into_iter().filter_map(|(used, _)| known(used)).collect(),
        };
        items.insert(symbol, item);
    }
    for (symbol, global) in module.globals.iter().filter(|(_, global)| has_home(global)) {
        let item = Item {
            ops: 0,
            is_internal: global.linkage == Linkage::Internal,
            is_worth_copying: global.read_only
                && global.size <= MAX_BYTES_COPIED
                && global.linkage != Linkage::Weak,
            uses: global.symbols().iter().filter_map(known).collect(),
        };
        items.insert(symbol, item);
    }
    items
}

/// Fills the parts in the order of the source, where neighbours tend to call each other.
fn homes<'a>(items: &Items<'a>, ops_in_a_part: usize) -> FxHashMap<&'a str, usize> {
    let owners = owners(items);
    let owner = |symbol: &'a str| owners[without_version(symbol)];
    let mut weights: IndexMap<&str, usize> = IndexMap::new();
    for (symbol, item) in items {
        *weights.entry(owner(symbol)).or_default() += item.ops;
    }
    let (mut parts, mut part, mut filled) = (FxHashMap::default(), 0, 0);
    for (owner, ops) in weights {
        if filled >= ops_in_a_part && ops > 0 {
            (part, filled) = (part + 1, 0);
        }
        filled += ops;
        parts.insert(owner, part);
    }
    items.keys().map(|&symbol| (symbol, parts[owner(symbol)])).collect()
}

/// For each function or global, taken together with its versions, the one that it must lie beside.
/// What is internal and has only one user belongs to that user's owner, as LLVM then sees every use.
fn owners<'a>(items: &Items<'a>) -> FxHashMap<&'a str, &'a str> {
    let mut users: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
    for (user, item) in items {
        let user = without_version(user);
        for used in item.uses.iter().map(|used| without_version(used)).filter(|&it| it != user) {
            users.entry(used).or_default().insert(user);
        }
    }
    let mut owners: FxHashMap<&str, &str> =
        items.keys().map(|symbol| without_version(symbol)).map(|it| (it, it)).collect();
    let internals =
        items.iter().filter(|(symbol, it)| it.is_internal && users.contains_key(*symbol));
    let mut unplaced = Vec::from_iter(internals.map(|(&symbol, _)| symbol));
    // Each round reaches at least one level deeper into the calls.
    loop {
        let before = unplaced.len();
        unplaced.retain(|&symbol| {
            let mut others = users[symbol].iter().map(|user| top(&owners, user));
            let first = others.next().filter(|&first| others.all(|other| other == first));
            first.map(|first| owners.insert(symbol, first)).is_none()
        });
        if unplaced.len() == before {
            return owners.keys().map(|&symbol| (symbol, top(&owners, symbol))).collect();
        }
    }
}

fn top<'a>(owners: &FxHashMap<&'a str, &'a str>, mut symbol: &'a str) -> &'a str {
    while owners[symbol] != symbol {
        symbol = owners[symbol];
    }
    symbol
}
