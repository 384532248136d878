//! Device code has no variables of its own. It finds the device copies of the host's, and the
//! log, in a table that each kernel takes as its second argument and hands on to its callees.

use super::{dispatch, environment_symbol};
use ferrotran_abi::mangling::source_name;

use super::services::LOG_SYMBOL;
use crate::Context;
use crate::lowering::offload::kernel::{Header, KernelHeader};
use ferrotran_abi::environment::{NAME_BYTES, SIDES};
use ferrotran_ir::{
    Address, Build, CallKind, Function, Global, Linkage, Low, Module, Rewrite, Run, Symbol, Type,
    rewrite,
};
use indexmap::{IndexMap, IndexSet};

const COPIES_PREFIX: &str = "copies.of.";

/// The global that holds the addresses of a variable's copies on the `cpu` devices.
pub fn copies_symbol(variable: &str) -> Symbol {
    format!("{COPIES_PREFIX}{variable}").into()
}

pub fn is_copies_symbol(symbol: &str) -> bool {
    symbol.starts_with(COPIES_PREFIX)
}

pub fn copies_global(linkage: Linkage) -> Global {
    Global { linkage, size: 8 * SIDES as u64, align: 8, ..Global::default() }
}

/// Also records each kernel's `Environment`.
pub fn run(device: &mut Module, context: &mut Context) {
    let variables: IndexMap<Symbol, Global> =
        device.globals.extract_if(.., |_, global| !global.read_only).collect();
    let reached: IndexMap<Symbol, Vec<usize>> = device
        .functions
        .keys()
        .map(|function| (function.clone(), slots_reached(device, &variables, function)))
        .collect();
    for (symbol, function) in &mut device.functions {
        if function.attributes.kernel {
            let record = environment(&variables, &reached[symbol]);
            context.kernel_records.insert(environment_symbol(symbol), record);
        }
        if !reached[symbol].is_empty() {
            use_table(function, &variables, &reached);
        }
    }
    super::spread::make_writable(device);
}

fn slots_reached(
    device: &Module,
    variables: &IndexMap<Symbol, Global>,
    from: &Symbol,
) -> Vec<usize> {
    if variables.is_empty() {
        return Vec::new();
    }
    let (mut symbols, mut position) = (IndexSet::from([from]), 0);
    while let Some(&symbol) = symbols.get_index(position) {
        let uses = device.functions.get(symbol).map(Function::symbols).unwrap_or_default();
        symbols.extend(uses.into_iter().map(|(symbol, _)| symbol));
        position += 1;
    }
    symbols.into_iter().filter_map(|symbol| variables.get_index_of(symbol)).collect()
}

fn environment(variables: &IndexMap<Symbol, Global>, slots: &[usize]) -> Global {
    let word = |value: u64| Run::Bytes(value.to_le_bytes().into());
    let mut runs = vec![word(slots.len() as u64)];
    for (slot, (symbol, global)) in
        slots.iter().filter_map(|&it| Some((it, variables.get_index(it)?)))
    {
        let address_of = |symbol| Run::Address(Address { symbol, offset: 0 });
        let (address, bytes, copies) = match dispatch::code_in_environment(symbol) {
            Some(code) => (address_of(symbol.clone()), code as u64, word(0)),
            None if **symbol == *LOG_SYMBOL => (word(0), global.size, word(0)),
            None => (address_of(symbol.clone()), global.size, address_of(copies_symbol(symbol))),
        };
        let mut name: Vec<u8> = source_name(symbol).bytes().take(NAME_BYTES - 1).collect();
        name.resize(NAME_BYTES, 0);
        runs.extend([word(slot as u64), address, word(bytes), copies, Run::Bytes(name.into())]);
    }
    Global::constant(runs, 8)
}

fn use_table(
    function: &mut Function,
    variables: &IndexMap<Symbol, Global>,
    reached: &IndexMap<Symbol, Vec<usize>>,
) {
    let table = if function.attributes.kernel {
        Header::of(function).table
    } else {
        function.attributes.static_chain = false;
        function.add_parameter(function.entry(function.body), Type::Ptr)
    };
    rewrite(function, |b, op| {
        let mut data = b.function[op].clone();
        for value in data.uses_mut() {
            if let Some(slot) =
                b.function.as_symbol(*value).and_then(|it| variables.get_index_of(it))
            {
                *value = b.load_at(table, 8 * slot as u64, Type::Ptr);
            }
        }
        let callee = b.function.callee(&data);
        if callee.and_then(|callee| reached.get(callee)).is_some_and(|slots| !slots.is_empty()) {
            data.kind = Low::Call(CallKind::default()).into();
            data.pass_also([table]);
        }
        b.function[op] = data;
        Rewrite::Keep
    });
}
