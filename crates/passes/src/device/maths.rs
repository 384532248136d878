//! Floating-point work: fused multiply-add, and calls for the functions that have no instruction.

use super::gather::import;
use crate::Context;
use crate::clean::{count_uses, remove_dead_ops};
use ferrotran_ir::{
    Binary, Build, Builder, Float, Function, Low, Math, Module, OpData, OpKind, Rewrite, Type,
    Unary, Value, rewrite,
};

/// The library's name for what an op computes, unless a device has an instruction for it.
fn library_function(function: &Function, op: &OpData) -> Option<String> {
    use Math::*;
    let OpKind::Low(Low::Math(math)) = op.kind else { return None };
    let (prefix, format) = match (function[op.results[0]].ty, math) {
        (Type::Float(_), Sqrt | Fma | CopySign | Floor | Ceil | Trunc | Round) => return None,
        (Type::Float(format), _) => ("", format),
        (Type::Complex(format), _) => ("c", format),
        _ => return None,
    };
    let suffix = if format == Float::F32 { "f" } else { "" };
    Some(format!("ferrotran_device_{prefix}{math}{suffix}"))
}

pub fn needs_library(device: &Module) -> bool {
    device.functions.values().any(|function| {
        let mut ops = function.walk(function.body).into_iter();
        ops.any(|op| library_function(function, &function[op]).is_some())
    })
}

pub fn link(device: &mut Module, library: &Module, context: &mut Context) {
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
        Rewrite::with(b.call_for(name, &data.operands, b.ty(data.results[0])))
    });
}

/// Runs while variables are still in memory, so that it fuses only within an expression.
pub fn fuse(function: &mut Function) {
    let uses = count_uses(function);
    let factors = |b: &Builder, value: Value| {
        let product = b.function.producer(value).filter(|_| uses.get(&value) == Some(&1))?;
        (product.kind == Low::Binary(Binary::Mul).into())
            .then(|| (product.operands[0], product.operands[1]))
    };
    rewrite(function, |b, op| {
        let (OpKind::Low(Low::Binary(sum @ (Binary::Add | Binary::Sub))), &[left, right]) =
            (&b.function[op].kind, &b.function[op].operands[..])
        else {
            return Rewrite::Keep;
        };
        let subtracts = *sum == Binary::Sub;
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
