//! Has an innermost loop's calls inlined if they are all to small procedures, so that it vectorises.
//!
//! Those of other files come as bodies that their files have published. Such a file may since have
//! been changed and compiled again without this one, so its object defines a mark that is named
//! after the body. The loop tests for the marks, and makes its calls as before if one is missing.

mod body;

use crate::analysis::nest::{Nest, outermost_loops};
use crate::{Context, each_function};
pub use body::Body;
use ferrotran_abi::mangling;
use ferrotran_ir::{
    Build, Builder, Copier, Function, Global, Linkage, Low, Module, Op, OpKind, Rewrite,
    Structured, Symbol, Value, rewrite,
};
use indexmap::{IndexMap, IndexSet};

/// The most that one loop takes in.
const MAX_INLINED_OPS: usize = 3000;

/// A procedure that may be inlined.
struct Callee {
    ops: usize,
    /// If it is of another file: its code, and its mark.
    foreign: Option<(Module, Symbol)>,
}

pub fn run(module: &mut Module, context: &mut Context) {
    if context.level() < 2 || !context.options.inlines_small_procedures {
        return;
    }
    let is_weak = |symbol: &Symbol| context.options.weak_symbols.iter().any(|it| **it == **symbol);
    let mut callees: IndexMap<Symbol, Callee> = IndexMap::new();
    let mut published = Vec::new();
    for (symbol, function) in module.functions.iter().filter(|(symbol, _)| !is_weak(symbol)) {
        let Some((reached, ops)) = body::reach(module, symbol, &is_weak) else { continue };
        callees.insert(symbol.clone(), Callee { ops, foreign: None });
        if function.attributes.linkage == Linkage::Exported && mangling::module_of(symbol).is_some()
        {
            published.extend(Body::of(module, &reached));
        }
    }
    for body in &published {
        let mark =
            Global { linkage: Linkage::Exported, size: 1, read_only: true, ..Global::default() };
        module.globals.insert(body.mark(), mark);
    }
    context.published = published;
    for body in context.options.offered.iter().filter(|it| !is_weak(&it.symbol)) {
        if !module.functions.contains_key(&body.symbol)
            && let Some(code) = body.code()
        {
            let ops = code.functions.values().map(Function::size).sum();
            callees.insert(body.symbol.clone(), Callee { ops, foreign: Some((code, body.mark())) });
        }
    }

    let mut imported = IndexSet::new();
    each_function(module, |_, function| {
        if !function.attributes.strict_floats && !function.attributes.of_grid {
            inline_in_loops(function, &callees, &mut imported);
        }
    });
    for (code, mark) in imported.iter().filter_map(|it| callees.swap_remove(it)?.foreign) {
        body::import(module, code, &mut context.options.weak_symbols);
        context.options.weak_symbols.push(mark.to_string());
    }
}

fn inline_in_loops(
    function: &mut Function,
    callees: &IndexMap<Symbol, Callee>,
    imported: &mut IndexSet<Symbol>,
) {
    let qualifies = |nest: Nest| {
        let is_hot = !nest.attributes.minor && nest.has_only_short_loops(function);
        let calls = is_hot.then(|| body::calls_in(function, nest.body))?;
        let size = |&call: &Op| Some(callees.get(function.callee(&function[call])?)?.ops);
        let total: usize = calls.iter().map(size).sum::<Option<_>>()?;
        (1..=MAX_INLINED_OPS).contains(&total).then_some(())
    };
    let loops = outermost_loops(function, qualifies);
    if loops.is_empty() {
        return;
    }
    rewrite(function, |b, op| {
        if !loops.contains_key(&op) {
            return Rewrite::Keep;
        }
        let calls = body::calls_in(&b.function, b.function[op].body());
        let called = calls.iter().filter_map(|&call| b.function.callee(&b.function[call]));
        let marks: IndexMap<Symbol, Symbol> = called
            .filter_map(|it| Some((it.clone(), callees.get(it)?.foreign.as_ref()?.1.clone())))
            .collect();
        imported.extend(marks.keys().cloned());
        if marks.is_empty() {
            calls.into_iter().for_each(|call| insist(&mut b.function, call));
            return Rewrite::Keep;
        }
        let are_current = marks.values().fold(b.bool(true), |are_current, mark| {
            let address = b.symbol(mark.clone());
            let is_defined = b.is_nonzero(address);
            b.and(are_current, is_defined)
        });
        Rewrite::Replace(b.choose(are_current, |b, it| version(b, op, it.then_some(&marks))).into())
    });
}

/// A copy of a loop, which inlines its callees if it is given the foreign ones among them.
fn version(b: &mut Builder, op: Op, foreign: Option<&IndexMap<Symbol, Symbol>>) -> Vec<Value> {
    // It comes second, so the other version is not minor.
    if let (None, OpKind::Structured(Structured::For(it))) = (foreign, &mut b.function[op].kind) {
        (it.minor, it.simd) = (true, false);
    }
    let mut copier = Copier::default();
    copier.op(b, op);
    if let Some(foreign) = foreign {
        for call in body::calls_in(&b.function, b.function[b.block].region) {
            insist(&mut b.function, call);
            let callee =
                b.function.callee(&b.function[call]).filter(|it| foreign.contains_key(*it));
            if let Some(copy) = callee.map(|callee| mangling::inlined(callee, 0)) {
                let copy = b.symbol(copy);
                b.function[call].set_callee(copy);
            }
        }
    }
    b.function[op].results.clone().into_iter().map(|result| copier.value(b, result)).collect()
}

fn insist(function: &mut Function, call: Op) {
    if let OpKind::Low(Low::Call(kind)) = &mut function[call].kind {
        kind.inlined = true;
    }
}
