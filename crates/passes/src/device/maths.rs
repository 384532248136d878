//! Floating-point work: fused multiply-add, and calls for the functions that have no instruction.

use super::gather::import;
use crate::Context;
use crate::clean::{count_uses, remove_dead_ops};
use ferrotran_ir::{
    Binary, Build, Builder, Float, Function, Low, Math, Module, OpData, OpKind, OpView, Rewrite,
    Symbol, Type, Unary, Value, rewrite,
};
use rustc_hash::FxHashSet;

const LIBRARY_PREFIX: &str = "ferrotran_device_";

pub fn is_library_function(symbol: &str) -> bool {
    symbol.starts_with(LIBRARY_PREFIX)
}

/// Whether kernels should share the library's functions. That makes the calls slower, so it is only
/// for when a copy for each kernel would take the driver seconds to compile. It is not for code
/// with other callees, which would lose the limits on their kernels' registers.
pub fn should_share_functions(device: &Module) -> bool {
    const MAX_COPIED_OPS: usize = 20_000;
    let mut copied_ops = 0;
    for kernel in device.functions.values().filter(|function| function.attributes.kernel) {
        let used: FxHashSet<&Symbol> = kernel.symbols().into_iter().map(|(it, _)| it).collect();
        for (symbol, callee) in used.into_iter().filter_map(|it| device.functions.get_key_value(it))
        {
            if !is_library_function(symbol) {
                return false;
            }
            copied_ops += callee.walk(callee.body).len();
        }
    }
    copied_ops > MAX_COPIED_OPS
}

/// The library's name for what an op computes, unless a device has an instruction for it.
fn library_function(function: &Function, op: &OpData) -> Option<String> {
    use Math::*;
    let OpKind::Low(Low::Math(math)) = op.kind else { return None };
    let (prefix, format) = match (function[op.result()].ty, math) {
        (Type::Float(_), Sqrt | Fma | CopySign | Floor | Ceil | Trunc | Round) => return None,
        (Type::Float(format), _) => ("", format),
        (Type::Complex(format), _) => ("c", format),
        _ => return None,
    };
    let suffix = if format == Float::F32 { "f" } else { "" };
    Some(format!("{LIBRARY_PREFIX}{prefix}{math}{suffix}"))
}

pub fn needs_library(device: &Module) -> bool {
    device.functions.values().any(|function| {
        let mut ops = function.walk(function.body).into_iter();
        ops.any(|op| library_function(function, &function[op]).is_some())
    })
}

pub fn link(device: &mut Module, context: &mut Context) {
    let library = &std::mem::take(&mut context.device_library);
    let mut done = 0;
    // The library's functions use one another.
    while done < device.functions.len() {
        for function in device.functions.values_mut().skip(done) {
            call_library(function, library, context);
        }
        done = device.functions.len();
        import(device, library);
    }
}

fn call_library(function: &mut Function, library: &Module, context: &mut Context) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let Some(name) = library_function(&b.function, &data) else { return Rewrite::Keep };
        if !library.functions.contains_key(name.as_str()) {
            context.error(data.location, format!("device code cannot compute `{}`", data.kind));
            return Rewrite::Keep;
        }
        Rewrite::with(b.call_for(name, &Vec::from_iter(data.operands()), b.ty(data.result())))
    });
}

/// Runs while variables are still in memory, so that it fuses only within an expression.
pub fn fuse(device: &mut Module, context: &mut Context) {
    if context.level() > 0 && !context.options.forbids_fusing {
        device.functions.values_mut().for_each(fuse_in);
    }
}

fn fuse_in(function: &mut Function) {
    let uses = count_uses(function);
    let factors = |b: &Builder, value: Value| match b.function.source(value) {
        OpView::Binary { operation: Binary::Mul, left, right } if uses.get(&value) == Some(&1) => {
            Some((left, right))
        }
        _ => None,
    };
    rewrite(function, |b, op| {
        let OpView::Binary { operation: operation @ (Binary::Add | Binary::Sub), left, right } =
            b.function[op].view()
        else {
            return Rewrite::Keep;
        };
        let subtracts = operation == Binary::Sub;
        let signed = |b: &mut Builder, it| if subtracts { b.unary(Unary::Negate, it) } else { it };
        let operands = match (factors(b, left), factors(b, right)) {
            _ if !b.ty(left).is_float() => return Rewrite::Keep,
            (_, Some((x, y))) => [signed(b, x), y, left],
            (Some((x, y)), None) => [x, y, signed(b, right)],
            (None, None) => return Rewrite::Keep,
        };
        Rewrite::with(b.value(Low::Math(Math::Fma), &operands, b.ty(left)))
    });
    remove_dead_ops(function);
}
