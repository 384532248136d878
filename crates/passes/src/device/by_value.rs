//! In the calls that remain, small arguments travel as values and come back as results, so that
//! the caller's variables can stay in registers.

use super::fields::access;
use super::promote;
use crate::Context;
use crate::lowering::flatten::hoist_allocas;
use ferrotran_ir::{
    Build, Builder, Function, Low, Module, OpKind, Rewrite, Space, Symbol, Type, Value, rewrite,
};
use std::collections::BTreeMap;

const MAX_FIELDS: usize = 8;
/// Lets adjacent values be moved by vector accesses.
const ALIGN: u64 = 16;

/// A pointer parameter, as the fields that the callee reaches through it.
struct Argument {
    position: usize,
    /// By offset: the type, and whether it is written.
    fields: BTreeMap<u64, (Type, bool)>,
}

impl Argument {
    /// The bytes up to the end of the last field.
    fn size(&self) -> u64 {
        self.fields.last_key_value().map_or(0, |(at, (ty, _))| at + ty.size())
    }
}

pub fn run(device: &mut Module, _: &mut Context) {
    let callees = device.functions.iter().filter(|(_, it)| !it.attributes.kernel);
    for symbol in callees.map(|(symbol, _)| symbol.clone()).collect::<Vec<_>>() {
        let callee = &device.functions[&symbol];
        let mut arguments: Vec<Argument> = (0..callee.parameters(callee.body).len())
            .filter_map(|it| argument(callee, it))
            .collect();
        arguments.retain(|it| {
            device.functions.values().all(|caller| passes_own_storage(caller, &symbol, it))
        });
        change_callee(&mut device.functions[&symbol], &arguments);
        for caller in device.functions.values_mut() {
            change_calls(caller, &symbol, &arguments);
        }
    }
    device.functions.values_mut().for_each(promote::run);
}

fn argument(function: &Function, position: usize) -> Option<Argument> {
    let (parameter, mut fields) = (function.parameters(function.body)[position], BTreeMap::new());
    let is_derived = |value: Value| function.displaced(value).0 == parameter;
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        let reached = access(function, op).filter(|((base, _), _)| *base == parameter);
        if let Some(((_, offset), ty)) = reached {
            let field = fields.entry(u64::try_from(offset).ok()?).or_insert((ty, false));
            field.1 |= op.results.is_empty();
            (field.0 == ty).then_some(())?;
        }
        let is_plain = reached.is_some() || op.results.first().is_some_and(|&it| is_derived(it));
        (!op.uses().skip(is_plain.into()).any(is_derived)).then_some(())?;
    }
    let overlaps = fields
        .iter()
        .zip(fields.keys().skip(1))
        .any(|((at, field), next)| at + field.0.size() > *next);
    (!overlaps && (1..=MAX_FIELDS).contains(&fields.len())).then_some(Argument { position, fields })
}

/// Each call passes stack storage that holds the fields, and that the callee has no other way to.
fn passes_own_storage(caller: &Function, callee: &Symbol, it: &Argument) -> bool {
    let mut calls = caller.symbols().into_iter().filter(|(symbol, _)| *symbol == callee);
    calls.all(|(_, call)| {
        let (base, offset) = caller.displaced(caller[call].arguments()[it.position]);
        let Some(OpKind::Low(Low::Alloca(slot))) = caller.producer(base).map(|op| &op.kind) else {
            return false;
        };
        let fits = offset >= 0 && offset as u64 + it.size() <= slot.size;
        fits && slot.space == Space::Stack && is_confined(caller, base, callee)
    })
}

/// The storage is only loaded, stored, and passed once in each call of the callee.
fn is_confined(function: &Function, storage: Value, callee: &Symbol) -> bool {
    let is_within = |value: Value| function.displaced(value).0 == storage;
    function.walk(function.body).into_iter().map(|op| &function[op]).all(|op| {
        let derives = op.results.first().is_some_and(|&it| is_within(it));
        let reaches = access(function, op).is_some_and(|((base, _), _)| base == storage);
        let calls = function.callee(op) == Some(callee);
        op.uses().filter(|&it| is_within(it)).count() <= usize::from(derives || reaches || calls)
    })
}

fn written(arguments: &[Argument]) -> impl Iterator<Item = (usize, u64, Type)> {
    let fields = arguments
        .iter()
        .flat_map(|it| it.fields.iter().map(move |(&at, &field)| (it.position, at, field)));
    fields.filter(|(.., field)| field.1).map(|(position, at, field)| (position, at, field.0))
}

fn change_callee(function: &mut Function, arguments: &[Argument]) {
    let entry = function.entry(function.body);
    let (body, old) =
        (std::mem::take(&mut function[entry].ops), std::mem::take(&mut function[entry].parameters));
    let (mut b, mut homes) = (Builder::new(std::mem::take(function)), old.clone());
    for (position, &parameter) in old.iter().enumerate() {
        let Some(argument) = arguments.iter().find(|it| it.position == position) else {
            b.function[entry].parameters.push(parameter);
            continue;
        };
        homes[position] = b.alloca(argument.size(), ALIGN);
        for (&at, &(ty, _)) in &argument.fields {
            let value = b.function.add_parameter(entry, ty);
            b.store_at(homes[position], at, value);
        }
    }
    *function = b.function;
    function[entry].ops.extend(body);
    rewrite(function, |b, op| {
        for value in b.function[op].uses_mut() {
            *value =
                old.iter().position(|it| it == value).map_or(*value, |position| homes[position]);
        }
        if b.function[op].kind == Low::Return.into() {
            let results: Vec<Value> = written(arguments)
                .map(|(position, at, ty)| b.load_at(homes[position], at, ty))
                .collect();
            b.function[op].pass_also(results);
        }
        Rewrite::Keep
    });
    hoist_allocas(function);
    function.attributes.results.extend(written(arguments).map(|(.., ty)| ty));
    (function.attributes.packed, function.attributes.no_alias) = (ALIGN, Vec::new());
}

fn change_calls(function: &mut Function, callee: &Symbol, arguments: &[Argument]) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        if b.function.callee(&data) != Some(callee) {
            return Rewrite::Keep;
        }
        let (mut operands, passed) = (vec![b.symbol(callee.clone())], data.arguments());
        for (position, &value) in passed.iter().enumerate() {
            match arguments.iter().find(|it| it.position == position) {
                Some(it) => operands
                    .extend(it.fields.iter().map(|(&at, &(ty, _))| b.load_at(value, at, ty))),
                None => operands.push(value),
            }
        }
        let types: Vec<Type> = b
            .function
            .types(&data.results)
            .into_iter()
            .chain(written(arguments).map(|(.., ty)| ty))
            .collect();
        let call = b.op(Low::Call(Default::default()), &operands, &types);
        let mut results = b.function[call].results.clone();
        for ((position, at, _), value) in
            written(arguments).zip(results.drain(data.results.len()..))
        {
            b.store_at(passed[position], at, value);
        }
        Rewrite::Replace(results)
    });
}
