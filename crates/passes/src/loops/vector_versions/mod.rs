//! Without `-march`, a function that has a loop worth vectorising gets a version for each set of
//! wider instructions, and its symbol becomes a function that picks one for the processor.
//!
//! All the versions give the same bits: none fuses a multiplication and an addition, and a
//! reduction that may be reordered has the same lanes in each.

mod profit;

use crate::Context;
use crate::analysis::cycles::Cycle;
use crate::lowering::flatten::flatten;
use crate::lowering::versions::{Versions, call_versions, forwarder};
use ferrotran_abi::mangling;
use ferrotran_abi::target::{InstructionSet, VectorVersions};
use ferrotran_ir::{
    Build, Builder, Function, Global, Linkage, LoopHints, Low, Module, Op, OpView, Predicate,
    Symbol, Type, Value,
};
use indexmap::IndexMap;

const BASELINE: &str = "baseline";

pub fn run(module: &mut Module, context: &mut Context) {
    let options = &context.options;
    let Some(choice) = options.vector_versions.filter(|_| options.level >= 2) else { return };
    let may_have_versions = |symbol: &Symbol, function: &Function| {
        let attributes = &function.attributes;
        !(attributes.strict_floats || attributes.unoptimised || attributes.constructor)
            && attributes.linkage != Linkage::Weak
            && !options.weak_symbols.iter().any(|weak| **weak == **symbol)
    };
    let candidates = module.functions.iter().filter(|(symbol, it)| may_have_versions(symbol, it));
    let chosen = profit::choose(candidates, module, options.inlines_across_files);
    if chosen.is_empty() {
        return;
    }

    let names_for = |set: &str| -> Versions {
        let named = |symbol: &Symbol| (symbol.clone(), mangling::version(symbol, set).into());
        chosen.iter().map(named).collect()
    };
    let sets = choice.sets.iter().map(|set| set.name).chain([BASELINE]);
    let names: IndexMap<&str, Versions> = sets.map(|set| (set, names_for(set))).collect();
    for symbol in &chosen {
        let mut original = std::mem::take(&mut module.functions[symbol]);
        fix_lanes_of_reductions(&mut original);
        for (&set, names) in &names {
            let mut version = original.clone();
            version.attributes.linkage = Linkage::Internal;
            call_versions(&mut version, names);
            match set {
                BASELINE => keep_loops_scalar(&mut version),
                _ => version.attributes.instruction_set = set.into(),
            }
            module.functions.insert(names[symbol].clone(), version);
        }
        module.functions[symbol] = chooser(&original, symbol, choice);
    }
    let (features, offset) = choice.feature_word;
    let features_global =
        Global { linkage: Linkage::Imported, size: offset + 4, align: 4, ..Global::default() };
    module.globals.insert(features.into(), features_global);
}

fn fix_lanes_of_reductions(function: &mut Function) {
    for cycle in Cycle::all_in(function) {
        let is_real =
            |value: Value| matches!(function[value].ty, Type::Float(_) | Type::Complex(_));
        let is_moving = |address: Value| {
            let (address, _) = function.displaced(address);
            cycle.ops(function).any(|op| function[op].results.contains(&address))
                && matches!(function.source(address), OpView::Index { .. })
        };
        // A scalar that the loop sets before it reads it is no reduction, but lanes do it no harm.
        let accumulates = |op: Op| match function[op].view() {
            OpView::Store { address, value, .. } => is_real(value) && !is_moving(address),
            _ => false,
        };
        let hints = cycle.hints(function);
        if hints.simd
            && (function[cycle.head].parameters.iter().copied().any(is_real)
                || cycle.ops(function).any(accumulates))
        {
            function[cycle.back_edge].kind =
                Low::Repeat(LoopHints { portable: true, ..hints }).into();
        }
    }
}

/// Few processors run the baseline, so it is not worth the time that vectorising it takes.
fn keep_loops_scalar(function: &mut Function) {
    for cycle in Cycle::all_in(function) {
        if function[cycle.back_edge].targets.len() == 1 && !cycle.hints(function).simd {
            let hints = LoopHints { minor: true, ..LoopHints::default() };
            function[cycle.back_edge].kind = Low::Repeat(hints).into();
        }
    }
}

fn chooser(original: &Function, symbol: &Symbol, choice: &VectorVersions) -> Function {
    type Call<'a> = &'a dyn Fn(&mut Builder, Symbol) -> Vec<Value>;
    fn first_that_fits(
        b: &mut Builder,
        (symbol, call): (&Symbol, Call),
        features: Value,
        sets: &[InstructionSet],
    ) -> Vec<Value> {
        let Some((set, rest)) = sets.split_first() else {
            return call(b, mangling::version(symbol, BASELINE).into());
        };
        let needs = b.i32(set.needs as i32);
        let found = b.and(features, needs);
        let fits = b.compare(Predicate::Equal, found, needs);
        b.choose(fits, |b, fits| match fits {
            true => call(b, mangling::version(symbol, set.name).into()),
            false => first_that_fits(b, (symbol, call), features, rest),
        })
    }
    let mut function = forwarder(original, |b, call| {
        let (name, offset) = choice.feature_word;
        let address = b.symbol(Symbol::from(name));
        let features = b.load_at(address, offset, Type::I32);
        first_that_fits(b, (symbol, call), features, choice.sets)
    });
    function.attributes.chooses_version = true;
    flatten(&mut function);
    function
}
