//! Lets a procedure that uses an IEEE module run at full speed while nothing can tell.
//!
//! A procedure starts with quiet flags and its modes end with it. So one that neither reads flags
//! nor sets modes can be observed only by a caller, which may be in any file. Each such procedure
//! gets an exact version and a fast one, and the runtime says which a call needs.

use super::versions::{Versions, call_versions, forwarder};
use crate::{Context, Options};
use ferrotran_abi::Routine;
use ferrotran_abi::mangling::MAIN_PROGRAM;
use ferrotran_ir::{
    Attributes, Build, Builder, Function, Linkage, Low, Module, OpKind, Rewrite, Structured,
    Symbol, Type, rewrite,
};

pub fn run(module: &mut Module, Context { options, .. }: &mut Context) {
    if options.level > 0 && !options.keeps_one_version {
        make_versions(module, options);
    }
    let observers =
        module.functions.values_mut().filter(|function| function.attributes.uses_float_state);
    observers.for_each(observe_during);
}

/// Has the thread take the exact versions for as long as this function runs.
pub fn observe_during(function: &mut Function) {
    let mut b = Builder::new(std::mem::take(function));
    b.location = b.function.location;
    let (ops, was_observed) = b.detached(|b| {
        let yes = b.i32(1);
        b.call_for(Routine::ObserveFloats.symbol(), &[yes], Type::I32)
    });
    let entry = b.function.entry(b.function.body);
    b.function[entry].ops.splice(0..0, ops);
    *function = b.function;
    rewrite(function, |b, op| {
        if b.function[op].kind == Low::Return.into() {
            b.call_for(Routine::ObserveFloats.symbol(), &[was_observed], Type::I32);
        }
        Rewrite::Keep
    });
}

fn make_versions(module: &mut Module, options: &Options) {
    let needs_versions = |(symbol, function): &(&Symbol, &Function)| {
        let Attributes { strict_floats, uses_float_state, kernel, .. } = function.attributes;
        let may_be_replaced = options.weak_symbols.iter().any(|weak| **weak == ***symbol);
        strict_floats && !uses_float_state && !kernel && !may_be_replaced
    };
    let procedures = module.functions.iter().filter(needs_versions);
    let procedures: Vec<Symbol> = procedures.map(|(symbol, _)| symbol.clone()).collect();
    let [exact, fast] = ["exact", "fast"].map(|suffix| -> Versions {
        let named = |symbol: &Symbol| (symbol.clone(), format!("{symbol}.{suffix}").into());
        procedures.iter().filter(|symbol| ***symbol != *MAIN_PROGRAM).map(named).collect()
    });
    for function in
        module.functions.values_mut().filter(|function| function.attributes.uses_float_state)
    {
        call_versions(function, &exact);
    }
    for symbol in &procedures {
        let original = &mut module.functions[symbol];
        // It has no caller.
        if **symbol == *MAIN_PROGRAM {
            original.attributes.strict_floats = false;
            call_versions(original, &fast);
            continue;
        }
        let versions = [(&exact, true), (&fast, false)].map(|(names, strict_floats)| {
            let mut version = original.clone();
            version.attributes.linkage = Linkage::Internal;
            version.attributes.strict_floats = strict_floats;
            call_versions(&mut version, names);
            (names[symbol].clone(), version)
        });
        if repays_a_choice(original) {
            *original = chooser(original, &exact[symbol], &fast[symbol]);
        }
        module.functions.extend(versions);
    }
}

/// Without loops, exact arithmetic costs less than asking the runtime would.
fn repays_a_choice(function: &Function) -> bool {
    function.walk(function.body).into_iter().any(|op| match &function[op].kind {
        OpKind::Structured(kind) => matches!(kind, Structured::For(_)),
        _ => false,
    })
}

fn chooser(original: &Function, exact: &Symbol, fast: &Symbol) -> Function {
    forwarder(original, |b, call| {
        let answer = b.call_for(Routine::AreFloatsObserved.symbol(), &[], Type::I32);
        let is_observed = b.is_nonzero(answer);
        b.choose(is_observed, |b, is_observed| {
            call(b, if is_observed { exact } else { fast }.clone())
        })
    })
}
