//! Collecting what device code uses.

use crate::Context;
use crate::lowering::memory::HEAP;
use ferrotran_abi::SYMBOL_PREFIX;
use ferrotran_ir::{Linkage, Location, Module, Symbol};
use indexmap::IndexMap;

/// It is no procedure of the user's, but one that the runtime or the device pipeline supplies.
pub fn is_provided(symbol: &str) -> bool {
    symbol.starts_with(SYMBOL_PREFIX)
        || HEAP.contains(&symbol)
        || super::spread::is_query(symbol)
        || super::queries::asks_where(symbol)
}

pub fn device_code(host: &mut Module) -> Option<Module> {
    let kernels = host.functions.extract_if(.., |_, function| function.attributes.kernel);
    let mut device = Module { functions: kernels.collect(), ..Module::default() };
    let routines = host.functions.iter().filter(|(_, function)| function.attributes.device);
    device.functions.extend(routines.map(|(symbol, function)| (symbol.clone(), function.clone())));
    if device.functions.is_empty() {
        return None;
    }
    device.files = host.files.clone();
    copy_used(&mut device, host, 0);
    Some(device)
}

/// Takes from another file's device code what this lacks. Says whether it took anything.
pub fn import(device: &mut Module, library: &Module) -> bool {
    let (first_file, before) = (device.files.len() as u32, device.functions.len());
    copy_used(device, library, first_file);
    let took = device.functions.len() > before;
    if took {
        device.files.extend_from_slice(&library.files);
    }
    took
}

/// Drops all that no kernel uses.
pub fn drop_unused(device: &mut Module, _: &mut Context) {
    let mut all = std::mem::take(device);
    device.functions.extend(all.functions.extract_if(.., |_, it| it.attributes.kernel));
    copy_used(device, &all, 0);
    device.files = all.files;
    for function in device.functions.values_mut().filter(|it| !it.attributes.kernel) {
        function.attributes.linkage = Linkage::Internal;
    }
}

fn copy_used(to: &mut Module, from: &Module, first_file: u32) {
    let uses = to.functions.values().flat_map(|function| function.symbols());
    let mut pending: Vec<Symbol> = uses.map(|(symbol, _)| symbol.clone()).rev().collect();
    while let Some(symbol) = pending.pop() {
        if to.functions.contains_key(&symbol) || to.globals.contains_key(&symbol) {
            continue;
        }
        if let Some(mut function) = from.functions.get(&symbol).cloned() {
            pending.extend(function.symbols().into_iter().map(|(symbol, _)| symbol.clone()));
            function.location.file += first_file;
            function.ops.values_mut().for_each(|op| op.location.file += first_file);
            to.functions.insert(symbol, function);
        } else if let Some(mut global) = from.globals.get(&symbol).cloned() {
            if !global.read_only {
                // The value of a variable comes from the host.
                global.initial.clear();
            }
            pending.extend(global.symbols());
            to.globals.insert(symbol, global);
        }
    }
}

/// The symbols that are used but not defined, each with the place of its first use.
pub fn undefined(device: &Module) -> IndexMap<Symbol, Location> {
    let mut found = IndexMap::new();
    for function in device.functions.values() {
        for (symbol, op) in function.symbols() {
            let is_known = device.functions.contains_key(symbol)
                || device.globals.contains_key(symbol)
                || HEAP.contains(&&**symbol)
                || super::spread::is_query(symbol);
            if !is_known {
                found.entry(symbol.clone()).or_insert(function[op].location);
            }
        }
    }
    found
}
