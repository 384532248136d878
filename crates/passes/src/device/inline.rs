//! Inlining, callees first. What is large or recursive stays a real call.

use crate::Context;
use crate::lowering::flatten::hoist_allocas;
use ferrotran_ir::{Build, Copier, Function, Low, Module, OpKind, Rewrite, Symbol, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function of more ops than this is inlined only if it has one call.
const MAX_OPS: usize = 300;

/// A mathematical function is inlined only if all its copies have no more ops than this, or if it
/// is tiny. The driver compiles each copy when the program starts.
const MAX_OPS_OF_MATHS_COPIES: usize = 2000;
const MAX_OPS_OF_TINY: usize = 24;

/// Each function's stack storage is promoted once its callees are in it, and before it is inlined.
pub fn run(device: &mut Module, _: &mut Context) {
    let mut calls: FxHashMap<Symbol, usize> = FxHashMap::default();
    for (symbol, _) in device.functions.values().flat_map(Function::symbols) {
        *calls.entry(symbol.clone()).or_default() += 1;
    }
    let mut inliner = Inliner { calls, seen: FxHashSet::default(), chosen: FxHashSet::default() };
    for symbol in device.functions.keys().cloned().collect::<Vec<_>>() {
        inliner.visit(device, &symbol);
    }
}

struct Inliner {
    calls: FxHashMap<Symbol, usize>,
    seen: FxHashSet<Symbol>,
    /// Finished, and worth inlining.
    chosen: FxHashSet<Symbol>,
}

impl Inliner {
    fn visit(&mut self, device: &mut Module, symbol: &Symbol) {
        if !device.functions.contains_key(symbol) || !self.seen.insert(symbol.clone()) {
            return;
        }
        let used = device.functions[symbol].symbols().into_iter().map(|(it, _)| it.clone());
        for callee in used.collect::<Vec<_>>() {
            self.visit(device, &callee);
        }
        let mut function = std::mem::take(&mut device.functions[symbol]);
        rewrite(&mut function, |b, op| {
            let data = b.function[op].clone();
            match b.function.callee(&data).filter(|it| self.chosen.contains(*it)) {
                Some(callee) => {
                    let callee = &device.functions[callee];
                    let mut copier = Copier::from_function(callee);
                    Rewrite::Replace(copier.inline(b.builder(), callee.body, data.arguments()))
                }
                None => Rewrite::Keep,
            }
        });
        hoist_allocas(&mut function);
        super::promote::run(&mut function);
        let is_recursive = function.symbols().iter().any(|(used, _)| *used == symbol);
        let ops = function.walk(function.body).len();
        let calls = self.calls.get(symbol).copied().unwrap_or(0);
        let would_bloat = super::maths::is_library_function(symbol)
            && ops > MAX_OPS_OF_TINY
            && ops * calls > MAX_OPS_OF_MATHS_COPIES;
        let is_worthwhile = calls == 1 || ops <= MAX_OPS && !would_bloat;
        if !function.attributes.kernel && !is_recursive && is_worthwhile {
            forget_classes(&mut function);
            self.chosen.insert(symbol.clone());
        }
        device.functions[symbol] = function;
    }
}

/// Alias classes hold only within one call of their function.
pub fn forget_classes(function: &mut Function) {
    for op in function.ops.values_mut() {
        match &mut op.kind {
            OpKind::Low(Low::Load(access) | Low::Store(access)) => access.class = 0,
            OpKind::Low(Low::Copy(transfer)) => transfer.class = 0,
            _ => {}
        }
    }
}
