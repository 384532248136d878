//! What the passes share that give a function several versions.

use ferrotran_ir::{Attributes, Build, Builder, CallKind, Function, Symbol, Value};
use rustc_hash::FxHashMap;

/// The name of one version of each function that has several.
pub type Versions = FxHashMap<Symbol, Symbol>;

/// Other uses of a procedure's address keep it, as they may be stored or compared.
pub fn call_versions(function: &mut Function, versions: &Versions) {
    for op in function.walk(function.body) {
        if let Some(version) =
            function.callee(&function[op]).and_then(|callee| versions.get(callee))
        {
            let version = function.symbol(version.clone());
            function[op].set_callee(version);
        }
    }
}

/// What takes the place of a function. `choose` is given the means to pass the arguments on to a
/// version, and gives the results.
pub fn forwarder(
    original: &Function,
    choose: impl FnOnce(&mut Builder, &dyn Fn(&mut Builder, Symbol) -> Vec<Value>) -> Vec<Value>,
) -> Function {
    let Attributes { static_chain, result_form, ref results, .. } = original.attributes;
    let attributes = Attributes { strict_floats: false, ..original.attributes.clone() };
    let types = original.types(original.parameters(original.body));
    let mut b = Builder::new(Function::new(attributes, &types));
    b.function.location = original.location;
    b.location = original.location;
    let arguments = b.function.parameters(b.function.body).clone();
    let results = choose(&mut b, &|b, version| {
        let version = b.symbol(version);
        let kind = CallKind { static_chain, result_form, ..CallKind::default() };
        Vec::from_iter(b.call_with(kind, version, &arguments, results.first().copied()))
    });
    b.ret(&results);
    b.function
}
