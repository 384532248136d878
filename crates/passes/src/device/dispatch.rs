//! Procedure pointers and dynamic types in device code.
//!
//! A procedure and a type's record are known by their host addresses, wherever code runs, so data
//! that holds them moves in both directions as it is. A device reads a record in its copy of the
//! section that has them all. When the program is linked, a call through an address becomes a choice
//! among the device routines that have its interface, and all later passes see plain calls.

use super::carried::Carried;
use crate::{Context, each_function, place};
use ferrotran_abi::Routine;
use ferrotran_abi::environment::Needed;
use ferrotran_ir::{
    Access, Address, Binary, Build, Builder, CallKind, Function, Global, Linkage, Low, Module,
    OpData, OpKind, OpView, Predicate, RecordPart, Rewrite, Run, Symbol, TYPES_SECTION, Type,
    Value, rewrite,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

/// On the host, a variable of such a name holds an address. In device code the name stands for that.
const ADDRESS_PREFIX: &str = "address.of.";
/// On the host it holds the bounds of the records. In device code it stands for their copy.
const TYPES: &str = "offload.types";

const UNKNOWN_TYPE: &str = "Device code cannot tell the type of an object that is not allocated, or that another shared library made";
const UNKNOWN_CALLEE: &str = "The procedure that this call leads to has no device code; put `!$acc routine` or `!$omp declare target` in its definition";

fn address_symbol(symbol: &str) -> Symbol {
    format!("{ADDRESS_PREFIX}{symbol}").into()
}

/// The names that the linker gives the two ends of a section.
pub fn section_bounds(section: &str) -> [Symbol; 2] {
    ["start", "stop"].map(|end| format!("__{end}_{section}").into())
}

/// A variable that holds these addresses.
pub fn addresses_global(symbols: impl IntoIterator<Item = Symbol>) -> Global {
    let initial = symbols.into_iter().map(|symbol| Run::Address(Address { symbol, offset: 0 }));
    Global { read_only: false, ..Global::constant(initial.collect(), Type::Ptr.align()) }
}

/// What a kernel's environment has in place of a size, for the names of this module.
pub fn code_in_environment(symbol: &str) -> Option<i64> {
    if symbol.starts_with(ADDRESS_PREFIX) {
        Some(Needed::HOST_ADDRESS)
    } else {
        symbol.starts_with(TYPES).then_some(Needed::CONSTANTS)
    }
}

pub fn is_open_call(function: &Function, op: &OpData) -> bool {
    matches!(op.kind, OpKind::Low(Low::Call(_))) && function.callee(op).is_none()
}

fn has_open_call(function: &Function) -> bool {
    function.walk(function.body).into_iter().any(|op| is_open_call(function, &function[op]))
}

/// The code cannot be complete until the program is linked.
pub fn has_open_calls(device: &Module) -> bool {
    device.functions.values().any(has_open_call)
}

/// Also drops what device code no longer reaches, such as the routines that a record names.
pub fn use_host_addresses(device: &mut Module, _: &mut Context) {
    each_function(device, |module, function| {
        let is_affected = |op: &OpData| {
            reads_record(op)
                || values_of(op).any(|value| identity(module, function, value).is_some())
        };
        if !function.walk(function.body).into_iter().any(|op| is_affected(&function[op])) {
            return;
        }
        rewrite(function, |b, op| {
            let mut data = b.function[op].clone();
            let is_call = matches!(data.kind, OpKind::Low(Low::Call(_)));
            for value in data.uses_mut().skip(is_call.into()) {
                if let Some(symbol) = identity(module, &b.function, *value) {
                    *value = host_address(b, module, &symbol);
                }
            }
            if let OpView::Load { address, .. } = data.view()
                && reads_record(&data)
            {
                let copy = record_on_device(b, module, address);
                return Rewrite::with(b.load(copy, b.ty(data.result())));
            }
            b.function[op] = data;
            Rewrite::Keep
        });
    });
    keep_reached(device);
    let routines = device
        .functions
        .iter()
        .filter(|(_, function)| function.attributes.device && function.attributes.interface != 0);
    for symbol in Vec::from_iter(routines.map(|(symbol, _)| address_symbol(symbol))) {
        device.globals.insert(symbol, word());
    }
}

fn reads_record(op: &OpData) -> bool {
    matches!(op.kind, OpKind::Low(Low::Load(Access { record: RecordPart::Portable, .. })))
}

/// All that an op uses, but for the callee of a call.
fn values_of(op: &OpData) -> impl Iterator<Item = Value> {
    op.uses().skip(matches!(op.kind, OpKind::Low(Low::Call(_))).into())
}

/// The procedure or record whose address the value is.
fn identity(device: &Module, function: &Function, value: Value) -> Option<Symbol> {
    let symbol = function.as_symbol(value)?;
    device
        .globals
        .get(symbol)
        .is_none_or(|global| global.section == TYPES_SECTION)
        .then(|| symbol.clone())
}

fn word() -> Global {
    Global { size: Type::Ptr.size(), align: Type::Ptr.align(), ..Global::default() }
}

fn host_address(b: &mut Builder, device: &mut Module, symbol: &str) -> Value {
    device.globals.insert(address_symbol(symbol), word());
    b.symbol(address_symbol(symbol))
}

fn record_on_device(b: &mut Builder, device: &mut Module, address: Value) -> Value {
    let [start, end] = section_bounds(TYPES_SECTION).map(|bound| host_address(b, device, &bound));
    let [address, start, end] = [address, start, end].map(|value| b.bitcast(value, Type::I64));
    let offset = b.binary(Binary::WrappingSub, address, start);
    let size = b.binary(Binary::WrappingSub, end, start);
    let is_inside = b.compare(Predicate::UnsignedLess, offset, size);
    let is_outside = b.not(is_inside);
    b.when(is_outside, |b| fail(b, device, UNKNOWN_TYPE));
    device.globals.insert(TYPES.into(), word());
    let copy = b.symbol(TYPES);
    b.offset(copy, offset)
}

fn fail(b: &mut Builder, device: &mut Module, message: &str) {
    let arguments =
        [place(b, device), b.symbol(device.add_c_string(message)), b.bytes(message.len() as u64)];
    let kind = CallKind { fails: true, ..CallKind::default() };
    let fatal = b.symbol(Routine::Fatal.symbol());
    b.call_with(kind, fatal, &arguments, None);
}

/// A procedure whose address is taken stays, as a call may lead to it.
fn keep_reached(device: &mut Module) {
    let roots = device
        .functions
        .iter()
        .filter(|(_, function)| function.attributes.kernel || function.attributes.device);
    let mut pending: Vec<Symbol> = roots.map(|(symbol, _)| symbol.clone()).collect();
    let mut reached = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        if !reached.insert(symbol.clone()) {
            continue;
        } else if let Some(function) = device.functions.get(&symbol) {
            pending.extend(function.symbols().into_iter().map(|(used, _)| used.clone()));
        } else if let Some(named) = symbol.strip_prefix(ADDRESS_PREFIX) {
            if device.functions.contains_key(named) {
                pending.push(named.into());
            }
        } else if let Some(global) = device.globals.get(&symbol) {
            pending.extend(global.symbols());
        }
    }
    device.functions.retain(|symbol, _| reached.contains(symbol));
    device.globals.retain(|symbol, _| reached.contains(symbol));
}

/// Gives the host the variables that [`use_host_addresses`] has named.
pub fn define_on_host(host: &mut Module, device: &Module) {
    for symbol in device.globals.keys() {
        if let Some(named) = symbol.strip_prefix(ADDRESS_PREFIX) {
            host.globals.insert(symbol.clone(), addresses_global([named.into()]));
        } else if **symbol == *TYPES {
            host.globals.insert(symbol.clone(), addresses_global(section_bounds(TYPES_SECTION)));
            // The linker names the bounds only of a section that exists.
            host.globals.insert(
                format!("{TYPES}.anchor").into(),
                Global { section: TYPES_SECTION.into(), ..word() },
            );
        }
    }
}

/// A procedure that a call through an address may lead to.
struct Candidate<'a> {
    function: &'a Function,
    /// What stands for its host address.
    address: Symbol,
}

fn candidates_in<'a>(
    device: &'a Module,
    suffix: &str,
) -> impl Iterator<Item = (Symbol, Candidate<'a>)> {
    device.functions.iter().filter_map(move |(symbol, function)| {
        // The name of a private procedure has its file's suffix already.
        let suffix = if function.attributes.linkage == Linkage::Internal { "" } else { suffix };
        let address = address_symbol(&format!("{symbol}{suffix}"));
        device
            .globals
            .contains_key(&address)
            .then(|| (symbol.clone(), Candidate { function, address }))
    })
}

impl Candidate<'_> {
    fn suits(&self, caller: &Function, call: &OpData, kind: CallKind) -> bool {
        let callee = self.function;
        [CallKind::ANY_INTERFACE, callee.attributes.interface].contains(&kind.interface)
            && caller.types(call.arguments()) == callee.types(callee.parameters(callee.body))
            && caller.types(&call.results) == callee.attributes.results
    }
}

/// Turns each call through an address into plain ones, whose callees may then need to be imported.
/// `own` is the code as its file gave it.
pub fn resolve_calls(device: &mut Module, own: &Carried, files: &[Carried]) {
    if !has_open_calls(device) {
        return;
    }
    let files = [own].into_iter().chain(files);
    let candidates: IndexMap<Symbol, Candidate> =
        files.flat_map(|file| candidates_in(&file.device, &file.suffix)).collect();
    let mut used = IndexSet::new();
    each_function(device, |module, function| {
        if !has_open_call(function) {
            return;
        }
        rewrite(function, |b, op| {
            let call = b.function[op].clone();
            let OpView::Call { kind, callee: code, .. } = call.view() else { return Rewrite::Keep };
            if !is_open_call(&b.function, &call) {
                return Rewrite::Keep;
            }
            let suitable: Vec<_> = candidates
                .iter()
                .filter(|(_, candidate)| candidate.suits(&b.function, &call, kind))
                .collect();
            used.extend(suitable.iter().map(|(_, candidate)| candidate.address.clone()));
            Rewrite::Replace(choose_callee(b, module, &call, code, &suitable).into())
        });
    });
    device.globals.extend(used.into_iter().map(|address| (address, word())));
}

fn choose_callee(
    b: &mut Builder,
    device: &mut Module,
    call: &OpData,
    code: Value,
    candidates: &[(&Symbol, &Candidate)],
) -> Vec<Value> {
    let types = b.function.types(&call.results);
    let Some(((symbol, candidate), others)) = candidates.split_first() else {
        fail(b, device, UNKNOWN_CALLEE);
        return types.iter().map(|&ty| b.number(ty, 0.0)).collect();
    };
    let address = b.symbol(candidate.address.clone());
    let is_chosen = b.compare(Predicate::Equal, code, address);
    b.choose(is_chosen, |b, is_chosen| {
        if !is_chosen {
            return choose_callee(b, device, call, code, others);
        }
        let operands = [&[b.symbol((*symbol).clone())], call.arguments()].concat();
        let direct = b.op(call.kind.clone(), &operands, &types);
        b.function[direct].results.to_vec()
    })
}
