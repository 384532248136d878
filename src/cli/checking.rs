//! The values of the options that ask for checks.

use super::Invocation;
use super::table::{Parsed, choose};
use ferrotran_lower::{Checks, Overflow};

type Switch = fn(&mut Invocation, bool);

pub fn checks(it: &mut Invocation, list: &str) -> Parsed {
    let kinds: [(&str, Switch); 9] = [
        ("all", |it, on| {
            it.lower.checks =
                Checks { bounds: on, pointers: on, loops: on, bits: on, recursion: on }
        }),
        ("bounds", |it, on| it.lower.checks.bounds = on),
        ("pointer", |it, on| it.lower.checks.pointers = on),
        ("do", |it, on| it.lower.checks.loops = on),
        ("bits", |it, on| it.lower.checks.bits = on),
        ("recursion", |it, on| it.lower.checks.recursion = on),
        ("offload", |it, on| (it.passes.watches_accesses, it.lower.watches_accesses) = (on, on)),
        // Every allocation is checked anyway.
        ("mem", |_, _| {}),
        ("array-temps", |it, on| it.unheeded.extend(on.then(|| "-fcheck=array-temps".into()))),
    ];
    list.split(',').filter(|word| !word.is_empty()).try_for_each(|word| {
        let (name, on) = word.strip_prefix("no-").map_or((word, true), |name| (name, false));
        choose(name, &kinds).map(|switch| switch(it, on))
    })
}

pub fn traps(it: &mut Invocation, list: &str) -> Parsed {
    let exceptions = &it.host.float_environment;
    let kinds = [
        ("invalid", exceptions.invalid),
        ("zero", exceptions.divide_by_zero),
        ("overflow", exceptions.overflow),
        ("underflow", exceptions.underflow),
        ("inexact", exceptions.inexact),
        ("precision", exceptions.inexact),
        ("denormal", 0),
        ("none", 0),
    ];
    for word in list.split(',').filter(|word| !word.is_empty()) {
        it.lower.traps |= choose(word, &kinds)?;
        match word {
            "none" => it.lower.traps = 0,
            "denormal" => it.unheeded.push("-ffpe-trap=denormal".into()),
            _ => {}
        }
    }
    it.floats.traps = it.lower.traps != 0;
    Ok(())
}

/// The parts of `undefined` that we check for.
const INTEGER_CHECKS: [&str; 3] =
    ["undefined", "signed-integer-overflow", "integer-divide-by-zero"];

pub fn sanitizers(it: &mut Invocation, list: &str, on: bool) -> Parsed {
    for name in list.split(',').filter(|name| !name.is_empty()) {
        it.sanitizers.retain(|known| known != name && name != "all");
        if !on {
            continue;
        } else if ["address", "thread", "leak"].contains(&name) || INTEGER_CHECKS.contains(&name) {
            it.sanitizers.push(name.into());
        } else {
            it.unheeded.push(format!("-fsanitize={name}"));
        }
    }
    Ok(())
}

/// Once all options are read.
pub fn apply_sanitizers(it: &mut Invocation) -> Parsed {
    let has = |name: &str| it.sanitizers.iter().any(|known| known == name);
    if has("thread") && (has("address") || has("leak")) {
        return Err("`-fsanitize=thread` cannot be combined with `address` or `leak`".into());
    }
    it.instrumentation.sanitizes_addresses = has("address");
    it.instrumentation.sanitizes_threads = has("thread");
    if INTEGER_CHECKS.into_iter().any(has) && it.lower.overflow != Overflow::Wraps {
        it.lower.overflow = Overflow::Fails;
    }
    Ok(())
}
