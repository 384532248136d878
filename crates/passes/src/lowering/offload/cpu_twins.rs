//! Lets the host's version of a kernel run for a `cpu` device, which has its own copies of global
//! variables and is not the initial device.
//!
//! The runtime tells such a kernel its side (see [`ferrotran_abi::environment`]). A callee for which
//! the side matters gets a twin that takes it as an argument, so its callers on the host lose
//! nothing. Nothing is known of a callee in another file, so a weak twin here passes the call on to
//! the original. If the side does matter to it, its own file's twin overrides that one.
//! A call through an address looks its callee's twin up, in a section that lists them all.

use crate::Context;
use crate::device::dispatch::{addresses_global, is_open_call, section_bounds};
use crate::device::{copies_global, copies_symbol, is_provided, queries, routine_name};
use ferrotran_abi::launch::Header;
use ferrotran_abi::offload::OffloadRoutine;
use ferrotran_ir::{
    Attributes, Build, Builder, CallKind, Function, Linkage, Loop, Low, Module, OpData, OpKind,
    OpView, Predicate, Rewrite, Symbol, Type, Value, rewrite,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

const DEVICE_NUMBER: &str = "omp_get_device_num";
/// It holds pairs of addresses: a procedure's, and its twin's.
const TWINS_SECTION: &str = "ferrotran_twins";
const FIND_TWIN: &str = "offload.find_twin";

fn twin_of(symbol: &str) -> Symbol {
    format!("{symbol}.sided").into()
}

/// It is the twin here of a procedure that another file defines.
pub fn is_twin_of_other_file(symbol: &str, function: &Function) -> bool {
    function.attributes.linkage == Linkage::Weak && symbol.ends_with(&*twin_of(""))
}

fn is_variable(module: &Module, symbol: &str) -> bool {
    module.globals.get(symbol).is_some_and(|global| !global.read_only && !global.thread_local)
}

fn is_query(symbol: &str) -> bool {
    queries::asks_where(symbol) || routine_name(symbol) == DEVICE_NUMBER
}

fn is_of_another_file(module: &Module, symbol: &str) -> bool {
    !module.functions.contains_key(symbol)
        && !module.globals.contains_key(symbol)
        && !is_provided(symbol)
}

/// The functions that a device may run, and to which the side matters.
fn sided_functions(module: &Module) -> IndexSet<Symbol> {
    let roots = module.functions.iter().filter(|(_, function)| {
        function.attributes.device || function.attributes.stands_for_kernel
    });
    let mut reached: IndexSet<&Symbol> = roots.map(|(symbol, _)| symbol).collect();
    let mut callers: FxHashMap<&Symbol, Vec<&Symbol>> = FxHashMap::default();
    let mut sided = IndexSet::new();
    let mut position = 0;
    while let Some(&caller) = reached.get_index(position) {
        let function = &module.functions[caller];
        if function.walk(function.body).into_iter().any(|op| is_open_call(function, &function[op]))
        {
            sided.insert(caller.clone());
        }
        for (used, _) in function.symbols() {
            if module.functions.contains_key(used) {
                reached.insert(used);
                callers.entry(used).or_default().push(caller);
            } else if is_variable(module, used)
                || is_query(used)
                || is_of_another_file(module, used)
            {
                sided.insert(caller.clone());
            }
        }
        position += 1;
    }
    position = 0;
    while let Some(callee) = sided.get_index(position) {
        let more = callers.remove(callee).unwrap_or_default();
        sided.extend(more.into_iter().cloned());
        position += 1;
    }
    sided
}

pub fn run(module: &mut Module, _: &mut Context) {
    let sided = sided_functions(module);
    let mut changed = Vec::new();
    let mut pass = Twinning {
        module,
        sided: &sided,
        stubs: IndexMap::new(),
        variables: IndexSet::new(),
        finds_twins: false,
    };
    for symbol in &sided {
        let mut function = module.functions[symbol].clone();
        if function.attributes.stands_for_kernel {
            pass.take_side(&mut function, None);
            changed.push((symbol.clone(), function));
        } else {
            let side = add_side_parameter(&mut function);
            pass.take_side(&mut function, Some(side));
            changed.push((twin_of(symbol), function));
        }
    }
    let Twinning { stubs, variables, finds_twins, .. } = pass;
    let listed = sided.iter().filter(|&symbol| module.functions[symbol].attributes.interface != 0);
    let pairs: Vec<Symbol> = listed.flat_map(|symbol| [symbol.clone(), twin_of(symbol)]).collect();
    if finds_twins {
        module.functions.insert(FIND_TWIN.into(), find_twin_function());
    }
    if finds_twins || !pairs.is_empty() {
        // A pair of nulls ends each file's list, so that the section is never empty.
        let mut list = addresses_global(pairs);
        list.size += 2 * Type::Ptr.size();
        list.section = TWINS_SECTION.into();
        module.globals.insert("offload.twins".into(), list);
    }
    for (symbol, function) in changed.into_iter().chain(stubs) {
        module.functions.insert(symbol, function);
    }
    for variable in variables {
        let is_private = module.globals[&variable].linkage == Linkage::Internal;
        let linkage = if is_private { Linkage::Internal } else { Linkage::Common };
        module.globals.insert(copies_symbol(&variable), copies_global(linkage));
    }
}

/// Takes the address of a procedure, and gives that of its twin, or null.
fn find_twin_function() -> Function {
    let attributes = Attributes { results: vec![Type::Ptr], ..Attributes::default() };
    let mut b = Builder::new(Function::new(attributes, &[Type::Ptr]));
    let wanted = b.function.parameters(b.function.body)[0];
    let [start, end] = section_bounds(TWINS_SECTION).map(|bound| b.symbol(bound));
    let [first, last] = [start, end].map(|bound| b.bitcast(bound, Type::I64));
    let bytes = b.sub(last, first);
    let pair_size = b.bytes(2 * Type::Ptr.size());
    let count = b.div(bytes, pair_size);
    let pairs = b.range(count);
    let null = b.null();
    let found = b.nest(Loop::default(), &[pairs], &[null], |b, index, found| {
        let pair = b.index(start, index[0], pair_size);
        let original = b.load(pair, Type::Ptr);
        let twin = b.load_at(pair, Type::Ptr.size(), Type::Ptr);
        let is_wanted = b.compare(Predicate::Equal, original, wanted);
        vec![b.select(is_wanted, twin, found[0])]
    });
    b.ret(&found);
    b.function
}

fn call_through_address(b: &mut Builder, call: &OpData, side: Value) -> Rewrite {
    let OpView::Call { callee, .. } = call.view() else { return Rewrite::Keep };
    let types = b.function.types(&call.results);
    let is_on_device = b.is_nonzero(side);
    let twin = b.choose_one(is_on_device, |b, is_on_device| {
        if is_on_device { b.call_for(FIND_TWIN, &[callee], Type::Ptr) } else { b.null() }
    });
    let has_twin = b.is_nonzero(twin);
    let results = b.choose(has_twin, |b, has_twin| {
        let operands = if has_twin {
            [&[twin], call.arguments(), &[side]].concat()
        } else {
            [&[callee], call.arguments()].concat()
        };
        let chosen = b.op(call.kind.clone(), &operands, &types);
        b.function[chosen].results.to_vec()
    });
    Rewrite::Replace(results.into())
}

/// The side comes last, or before the static chain.
fn add_side_parameter(twin: &mut Function) -> Value {
    let entry = twin.entry(twin.body);
    let position = twin[entry].parameters.len() - usize::from(twin.attributes.static_chain);
    let side = twin.add_parameter(entry, Type::I64);
    twin[entry].parameters[position..].rotate_right(1);
    twin.attributes.no_alias.retain(|&parameter| (parameter as usize) < position);
    if !twin.attributes.device {
        twin.attributes.linkage = Linkage::Internal;
    }
    side
}

struct Twinning<'a> {
    module: &'a Module,
    sided: &'a IndexSet<Symbol>,
    /// The weak twins of other files' procedures.
    stubs: IndexMap<Symbol, Function>,
    /// Those whose copies are used.
    variables: IndexSet<Symbol>,
    finds_twins: bool,
}

impl Twinning<'_> {
    /// A kernel has no `parameter` for the side, and finds it in the header of its arguments.
    fn take_side(&mut self, function: &mut Function, parameter: Option<Value>) {
        let ops = function.walk(function.body);
        let used = function.symbols().into_iter().map(|(symbol, _)| symbol.clone());
        let variables: IndexSet<Symbol> = used.filter(|it| is_variable(self.module, it)).collect();
        let entry = function.entry(function.body);
        let own_ops = std::mem::take(&mut function[entry].ops);

        let mut b = Builder::new(std::mem::take(function));
        let side = parameter.unwrap_or_else(|| {
            let side = b.load_at(b.function[entry].parameters[0], Header::DEVICE, Type::I32);
            b.convert_unsigned(side, Type::I64)
        });
        let mut addresses = FxHashMap::default();
        for variable in &variables {
            let original = b.symbol(variable.clone());
            let copies = b.symbol(copies_symbol(variable));
            let word = b.bytes(Type::Ptr.size());
            let slot = b.index(copies, side, word);
            let copy = b.load(slot, Type::Ptr);
            let has_copy = b.is_nonzero(copy);
            addresses.insert(original, b.select(has_copy, copy, original));
        }
        *function = b.function;
        function[entry].ops.extend(own_ops);
        function.substitute(&ops, &addresses);
        self.variables.extend(variables);

        rewrite(function, |b, op| {
            let call = b.function[op].clone();
            if is_open_call(&b.function, &call) {
                self.finds_twins = true;
                return call_through_address(b, &call, side);
            }
            let Some(callee) = b.function.callee(&call).cloned() else { return Rewrite::Keep };
            if is_query(&callee) {
                return answer(b, &callee, &call, side);
            }
            if let OpKind::Low(Low::Call(kind)) = call.kind
                && (self.sided.contains(&callee)
                    || self.has_stub(&b.function, &callee, &call, kind))
            {
                let twin = b.symbol(twin_of(&callee));
                b.function[op].set_callee(twin);
                b.function[op].pass_also([side]);
            }
            Rewrite::Keep
        });
    }

    /// Says whether the callee is another file's, and has a weak twin that suits the call. Calls
    /// that disagree with each other are refused when the device code is linked.
    fn has_stub(
        &mut self,
        caller: &Function,
        callee: &Symbol,
        call: &OpData,
        kind: CallKind,
    ) -> bool {
        if !is_of_another_file(self.module, callee) {
            return false;
        }
        let mut parameters = caller.types(call.arguments());
        parameters.push(Type::I64);
        let results = caller.types(&call.results);
        let stub = self.stubs.entry(twin_of(callee)).or_insert_with(|| {
            let attributes = Attributes {
                linkage: Linkage::Weak,
                results: results.clone(),
                result_form: kind.result_form,
                ..Attributes::default()
            };
            let mut b = Builder::new(Function::new(attributes, &parameters));
            let original = b.symbol(callee.clone());
            let mut operands = vec![original];
            operands.extend(&b.function.parameters(b.function.body)[..parameters.len() - 1]);
            let call = b.op(Low::Call(kind), &operands, &results);
            let returned = b.function[call].results.clone();
            b.ret(&returned);
            b.function
        });
        stub.types(stub.parameters(stub.body)) == parameters && stub.attributes.results == results
    }
}

fn answer(b: &mut Builder, query: &str, call: &OpData, side: Value) -> Rewrite {
    let &[result] = &call.results[..] else { return Rewrite::Keep };
    let answer = if routine_name(query) == DEVICE_NUMBER {
        b.call_for(OffloadRoutine::NumberOfSide.symbol(), &[side], Type::I32)
    } else {
        let is_on_device = b.is_nonzero(side);
        queries::answer_where(b, query, call, is_on_device)
    };
    Rewrite::with(b.convert_unsigned(answer, b.ty(result)))
}
