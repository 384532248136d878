//! What a device cannot do. Code that passes these checks can be written as PTX.

use super::gather::undefined;
use crate::Context;
use ferrotran_abi::SYMBOL_PREFIX;
use ferrotran_abi::mangling::source_name;
use ferrotran_ir::{
    Float, Function, Low, Module, OpData, OpKind, OpView, OpenMp, RecordPart, Type, Value,
};

const OWNERSHIP: &str = "allocate, assign, initialise or finalise polymorphic data";

/// Output and STOP become entries of the log first, and their errors are reported with the rest.
pub fn run(device: &mut Module, context: &mut Context) {
    super::services::provide(device, context);
    for function in device.functions.values() {
        for op in function.walk(function.body) {
            if let Some(what) = lack(device, function, &function[op]) {
                context.error(function[op].location, format!("device code cannot {what}"));
            }
        }
    }
}

fn lack(device: &Module, function: &Function, op: &OpData) -> Option<String> {
    let unsupported_type = |value: Value| match function[value].ty {
        Type::I128 => Some("use integer(16) or logical(16)"),
        Type::Float(Float::F80) | Type::Complex(Float::F80) => Some("use reals of kind 10"),
        Type::Float(Float::F128) | Type::Complex(Float::F128) => Some("use reals of kind 16"),
        _ => None,
    };
    if let Some(what) = op.uses().chain(op.results.iter().copied()).find_map(unsupported_type) {
        return Some(what.into());
    }
    let is_call = matches!(op.kind, OpKind::Low(Low::Call(_)));
    for symbol in op.uses().skip(is_call.into()).filter_map(|value| function.as_symbol(value)) {
        let name = source_name(symbol);
        match device.globals.get(symbol) {
            Some(global) if global.thread_local => {
                return Some(format!("use `{name}`, which is threadprivate"));
            }
            Some(global) if global.symbols().iter().all(|it| is_constant(device, it)) => {}
            Some(_) => return Some("use a constant that points to a variable or procedure".into()),
            None => return Some(format!("pass or point to the procedure `{name}`")),
        }
    }
    match op.kind {
        OpKind::Low(Low::Load(access)) if access.record == RecordPart::HostOnly => {
            Some(OWNERSHIP.into())
        }
        OpKind::Low(Low::Call(kind)) => match function.callee(op) {
            None => (kind.interface == 0).then(|| OWNERSHIP.into()),
            Some(callee) if super::spread::is_query(callee) => None,
            Some(callee) => {
                let name = callee.strip_prefix(SYMBOL_PREFIX)?;
                let bare = ["function_", "subroutine_"].iter().find_map(|it| name.strip_prefix(it));
                Some(format!("call `{}`", bare.unwrap_or(name)))
            }
        },
        OpKind::OpenMp(OpenMp::Teams) => Some("start teams".into()),
        _ if let OpView::Task { event, .. } = op.view()
            && function.as_constant(event).is_none() =>
        {
            Some("detach a task".into())
        }
        OpKind::OpenMp(OpenMp::RegisterReductions | OpenMp::ReductionCopy) => {
            Some("reduce among the tasks of a routine".into())
        }
        OpKind::OpenMp(OpenMp::Warning | OpenMp::Error) => {
            Some("execute the `error` directive".into())
        }
        _ if let OpView::AllocateWith { alignment, .. } = op.view()
            && function.as_constant(alignment).is_none_or(|align| align > 16) =>
        {
            Some("align memory to more than 16 bytes".into())
        }
        OpKind::Low(Low::Atomic(_) | Low::CompareExchange(_)) => {
            let is_narrow = function[op.result()].ty.size() < 4;
            is_narrow.then(|| "update a variable of under 4 bytes atomically".into())
        }
        _ => None,
    }
}

fn is_constant(device: &Module, symbol: &str) -> bool {
    device.globals.get(symbol).is_some_and(|global| global.read_only)
}

/// Every callee has device code.
pub fn check_callees(device: &mut Module, context: &mut Context) {
    for (symbol, location) in undefined(device) {
        let name = source_name(&symbol);
        let advice = "put `!$acc routine` or `!$omp declare target` in its definition";
        context.error(
            location,
            format!("`{name}` is called on the device but has no device code; {advice}"),
        );
    }
}

/// Every callee takes what its calls pass.
pub fn check_arguments(device: &mut Module, context: &mut Context) {
    for function in device.functions.values() {
        for (symbol, op) in function.symbols() {
            let (Some(callee), call) = (device.functions.get(symbol), &function[op]) else {
                continue;
            };
            let results = function.types(&call.results);
            if function.types(call.arguments()) != callee.types(callee.parameters(callee.body))
                || results != callee.attributes.results
            {
                let name = source_name(symbol);
                context.error(
                    call.location,
                    format!("this call on the device does not match the definition of `{name}`"),
                );
            }
        }
    }
}
