//! The values of the options that ask for checks.

use super::Invocation;
use super::table::{Parsed, choose};
use ferrotran_lower::Checks;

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
    // The bits of <fenv.h>.
    let kinds = [
        ("invalid", 0x01),
        ("zero", 0x04),
        ("overflow", 0x08),
        ("underflow", 0x10),
        ("inexact", 0x20),
        ("precision", 0x20),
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
