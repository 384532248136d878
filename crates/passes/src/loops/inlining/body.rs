//! The code of a small procedure, with all that it needs, as text for other files.

use crate::analysis::nest::{MIN_ITERATIONS, Nest};
use ferrotran_abi::mangling;
use ferrotran_ir::{Function, Global, Linkage, Location, Low, Module, Op, OpKind, Region, Symbol};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

const MAX_OPS: usize = 600;
/// A loop of its own outweighs the call, unless it turns out to be short.
const MAX_OPS_WITH_LOOP: usize = 150;
const MAX_CONSTANT_BYTES: u64 = 1024;

/// It depends on nothing else in its file, not even on its line, so other edits leave it the same.
#[derive(Clone, Debug)]
pub struct Body {
    pub symbol: Symbol,
    pub text: String,
}

/// The calls that come back.
pub fn calls_in(function: &Function, region: Region) -> Vec<Op> {
    let goes_on = |ops: &&[Op]| function[ops[1]].kind != Low::Unreachable.into();
    let pairs =
        function.blocks_within(region).into_iter().flat_map(|it| function[it].ops.windows(2));
    let ops = pairs.filter(goes_on).map(|ops| ops[0]);
    ops.filter(|&op| matches!(function[op].kind, OpKind::Low(Low::Call(_)))).collect()
}

/// If a function is small and calls only such ones of its file: it and those, and the ops of it
/// with all inlined.
pub fn reach(
    module: &Module,
    start: &Symbol,
    is_weak: &dyn Fn(&Symbol) -> bool,
) -> Option<(IndexSet<Symbol>, usize)> {
    let (mut reached, mut pending) = (IndexSet::new(), vec![start]);
    let (mut total, mut limit) = (0, MAX_OPS);
    // Recursion ends here too, as each round adds to the total.
    while let Some(symbol) = pending.pop() {
        let function = module.functions.get(symbol).filter(|_| !is_weak(symbol))?;
        let (attributes, ops) = (&function.attributes, function.walk(function.body));
        let is_long = |nest: Nest| !nest.is_shorter_than(function, MIN_ITERATIONS);
        if ops.len() > 2 * MAX_OPS {
            return None;
        } else if ops.iter().filter_map(|&op| Nest::of(function, op)).any(is_long) {
            limit = MAX_OPS_WITH_LOOP;
        }
        total += function.size();
        let stays_apart = attributes.strict_floats
            || attributes.uses_float_state
            || attributes.out_of_line
            || attributes.unoptimised
            || attributes.of_grid
            || attributes.linkage == Linkage::Weak;
        if total > limit || stays_apart {
            return None;
        }
        for call in calls_in(function, function.body) {
            pending.push(function.callee(&function[call])?);
        }
        reached.insert(symbol.clone());
    }
    Some((reached, total))
}

impl Body {
    /// Of the first of these functions. `None` if they use what other files cannot reach or copy.
    pub fn of(module: &Module, functions: &IndexSet<Symbol>) -> Option<Body> {
        let (mut code, mut private) = (Module::default(), functions.clone());
        for symbol in functions {
            let function = &module.functions[symbol];
            for (used, op) in function.symbols() {
                if let Some(global) = module.globals.get(used) {
                    let is_internal = global.linkage == Linkage::Internal;
                    private.extend(is_internal.then(|| used.clone()));
                    let seen = if is_internal { copy_of(global)? } else { declaration_of(global)? };
                    code.globals.insert(used.clone(), seen);
                } else if module.functions.contains_key(used)
                    && !(functions.contains(used) && function.callee(&function[op]) == Some(used))
                {
                    return None;
                }
            }
            code.functions.insert(symbol.clone(), without_its_place(function));
        }
        let symbol = functions[0].clone();
        let rename =
            |(number, old): (usize, Symbol)| (old, mangling::inlined(&symbol, number).into());
        code.rename(&FxHashMap::from_iter(private.into_iter().enumerate().map(rename)));
        Some(Body { symbol, text: code.to_string() })
    }

    pub fn mark(&self) -> Symbol {
        let mut hasher = DefaultHasher::new();
        self.text.hash(&mut hasher);
        mangling::mark_of_body(&self.symbol, hasher.finish()).into()
    }

    /// `None` if the text is damaged.
    pub fn code(&self) -> Option<Module> {
        let code = ferrotran_ir::parse(&self.text).ok()?;
        let has_entry = code.functions.contains_key(&*mangling::inlined(&self.symbol, 0));
        (has_entry && ferrotran_ir::verify(&code).is_ok()).then_some(code)
    }
}

fn copy_of(global: &Global) -> Option<Global> {
    let is_plain = global.read_only && global.section.is_empty() && global.symbols().is_empty();
    (is_plain && global.size <= MAX_CONSTANT_BYTES).then(|| global.clone())
}

/// A thread's own variable cannot be weak.
fn declaration_of(&Global { size, align, thread_local, .. }: &Global) -> Option<Global> {
    (!thread_local).then(|| Global { linkage: Linkage::Imported, size, align, ..Global::default() })
}

fn without_its_place(function: &Function) -> Function {
    let mut function = function.clone();
    function.location = Location::default();
    (function.attributes.linkage, function.attributes.device) = (Linkage::Internal, false);
    let idle = function.idle_ops();
    function.blocks.values_mut().for_each(|block| block.ops.retain(|op| !idle.contains(op)));
    for op in function.ops.values_mut() {
        op.location = Location::default();
        if let OpKind::Low(Low::Alloca(slot)) = &mut op.kind {
            slot.local = 0;
        }
    }
    function
}

/// A variable that only the body names may be gone from its file along with the mark, so it joins
/// the `weak_symbols`.
pub fn import(module: &mut Module, code: Module, weak_symbols: &mut Vec<String>) {
    for (symbol, global) in code.globals {
        if !module.globals.contains_key(&symbol) {
            weak_symbols.extend((global.linkage == Linkage::Imported).then(|| symbol.to_string()));
            module.globals.insert(symbol, global);
        }
    }
    module.debug.hidden.extend(code.functions.keys().cloned());
    module.functions.extend(code.functions);
}
