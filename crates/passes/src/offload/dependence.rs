//! Decides which `auto` loops are independent. It runs while subscripts are still in sight.

use super::report::{Obstacle, variable_name};
use super::scalars;
use crate::Context;
use crate::clean::clean;
use crate::origin::Origin;
use crate::subscripts::{Subscripts, may_alias_any, remove_repeatable};
use crate::touches::{scalar_type, storage};
use ferrotran_ir::{
    Descriptor, Effect, Function, Low, Module, Offload, Op, OpKind, Order, Region, Structured,
    Type, Value,
};
use rustc_hash::FxHashSet;

pub fn run(module: &mut Module, context: &mut Context) {
    for function in module.functions.values_mut() {
        if super::compute_regions(function).is_empty() {
            continue;
        }
        clean(function);
        for op in function.walk(function.body) {
            super::report::implicit_data(function, op, context);
            if matches!(&function[op].kind, OpKind::Structured(Structured::For(it)) if it.order == Order::Auto)
            {
                let obstacle = obstacle(function, op);
                let order = if obstacle.is_none() { Order::Independent } else { Order::Sequential };
                super::report::verdict(function, op, obstacle, context);
                if let OpKind::Structured(Structured::For(it)) = &mut function[op].kind {
                    it.order = order;
                }
            }
        }
    }
}

struct Analysis<'a> {
    subscripts: Subscripts<'a>,
    /// Addresses in memory that the iterations share.
    reads: Vec<Value>,
    writes: Vec<Value>,
}

/// Why the iterations must run in order, if they must.
fn obstacle(function: &Function, op: Op) -> Option<Obstacle> {
    let body = function[op].regions[0];
    if !function[op].results.is_empty() {
        return Some(Obstacle::Scalar(None));
    } else if function.has_side_exit(body) {
        return Some(Obstacle::Exit);
    } else if let Some(scalar) = scalars::of_loop(function, body).carried {
        return Some(Obstacle::Scalar(variable_name(function, scalar)));
    }
    let Some(analysis) = Analysis::new(function, body) else { return Some(Obstacle::Effects) };
    analysis.writes.iter().find_map(|&write| {
        let origin = Origin::of(function, write);
        let rivals = analysis.reads.iter().chain(&analysis.writes);
        let mut rivals = rivals.filter(|&&other| origin.may_alias(Origin::of(function, other)));
        let indices = function.parameters(body);
        let other = rivals.find(|&&other| {
            !indices.iter().all(|&index| analysis.subscripts.separates(index, write, other))
        })?;
        Some(Obstacle::Memory([write, *other].map(|address| variable_name(function, address))))
    })
}

impl<'a> Analysis<'a> {
    /// `None` if the loop does something whose effect is unknown.
    fn new(function: &'a Function, body: Region) -> Option<Analysis<'a>> {
        let (ops, defined) = (function.walk(body), function.defined_in(body));
        let (mut reads, mut writes, mut calls_user_code) = (Vec::new(), Vec::new(), false);
        for &op in &ops {
            let data = &function[op];
            let mut addresses = data
                .operands
                .iter()
                .copied()
                .filter(|&value| matches!(function[value].ty, Type::Ptr | Type::View(_)));
            match &data.kind {
                OpKind::Low(Low::Store(_) | Low::Copy(_) | Low::Fill)
                | OpKind::Descriptor(Descriptor::Store(_)) => writes.extend(addresses.next()),
                OpKind::Low(Low::Call(call)) if call.fails => continue,
                OpKind::Low(Low::Unreachable) => continue,
                OpKind::Low(Low::Call(call)) if call.pure => {
                    calls_user_code |= !call.isolated;
                    // A subroutine may write its arguments, which is harmless only if they are private.
                    if data.results.is_empty()
                        && addresses.clone().any(|address| is_shared(function, &defined, address))
                    {
                        return None;
                    }
                }
                OpKind::Array(_) | OpKind::Offload(Offload::Reduce(_)) => continue,
                kind if kind.effect() == Effect::Write => return None,
                kind if kind.effect() == Effect::None => continue,
                _ => {}
            }
            reads.extend(addresses);
        }
        reads.retain(|&address| is_shared(function, &defined, address));
        writes.retain(|&address| is_shared(function, &defined, address));
        let escapes = calls_user_code
            && writes.iter().any(|&address| Origin::of(function, address).is_exposed());
        let (mut varying, written_scalars) = (defined, scalars::written(function, &ops));
        remove_repeatable(function, &ops, &mut varying, |address| {
            written_scalars.contains(&storage(function, address))
                || may_alias_any(function, address, &writes)
        });
        (!escapes).then(|| Analysis {
            subscripts: Subscripts::new(function, varying),
            reads,
            writes,
        })
    }
}

fn is_shared(function: &Function, defined: &FxHashSet<Value>, address: Value) -> bool {
    let storage = storage(function, address);
    let is_own = defined.contains(&storage)
        && function
            .producer(storage)
            .is_some_and(|op| matches!(op.kind, OpKind::Low(Low::Alloca(_)) | OpKind::Array(_)));
    !is_own && !function.is_floating(storage) && scalar_type(function, storage).is_none()
}
