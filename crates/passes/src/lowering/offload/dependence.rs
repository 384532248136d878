//! Decides which `auto` loops are independent, and which loops can be pinned. It runs while subscripts are still in sight.

use super::callees::Callees;
use super::collapse::{attributes_mut, is_parallel_loop};
use super::gangs::{Survey, deserves_threads, top_ops};
use super::report::{Obstacle, variable_name};
use super::scalars::{self, Assigned};
use crate::Context;
use crate::analysis::dependence::Dependences;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::Nest;
use crate::analysis::origin::{Origin, may_alias_any};
use crate::analysis::touches::scalar_type;
use crate::clean::clean;
use ferrotran_ir::{
    Copying, Descriptor, Effect, Function, Low, Memory, Module, Offload, Op, OpData, OpKind, Order,
    PrivateOp, Region, Structured, Type, Value,
};
use std::borrow::Cow;

pub fn run(module: &mut Module, context: &mut Context) {
    for position in 0..module.functions.len() {
        let is_auto = |kind: &OpKind| matches!(kind, OpKind::Structured(Structured::For(it)) if it.order == Order::Auto);
        let is_wanted = |op: &OpData| {
            is_auto(&op.kind) || matches!(op.kind, OpKind::Offload(Offload::Compute(_)))
        };
        if !module.functions[position].ops.values().any(is_wanted) {
            continue;
        }
        let mut function = std::mem::take(&mut module.functions[position]);
        clean(&mut function);
        let callees = Callees::new(module);
        let mut in_order = Vec::new();
        for op in function.walk(function.body) {
            super::report::implicit_data(&function, op, context);
            if is_auto(&function[op].kind) {
                let verdict = verdict(&function, op, &callees);
                let order = if verdict.is_ok() { Order::Independent } else { Order::Sequential };
                if let Some(why) = super::report::verdict(&function, op, verdict, context) {
                    in_order.push((op, why));
                }
                attributes_mut(&mut function, op).order = order;
            }
        }
        super::report::serial_loops(&function, in_order, context);
        for compute in super::compute_regions(&function) {
            let body = function[compute].body();
            pin_loops_in(&mut function, body);
        }
        module.functions[position] = function;
    }
}

/// Pins the parallel loops inside each sequential one whose iterations keep to their own elements.
fn pin_loops_in(function: &mut Function, region: Region) {
    for op in top_ops(function, region) {
        if is_parallel_loop(function, op) {
            continue;
        }
        match Nest::of(function, op).and_then(|nest| aligned_loops(function, nest.body)) {
            Some(loops) => {
                loops.into_iter().for_each(|op| attributes_mut(function, op).division.pinned = true)
            }
            None => function[op]
                .regions
                .clone()
                .into_iter()
                .for_each(|inner| pin_loops_in(function, inner)),
        }
    }
}

/// The parallel loops in a region, if all that they write is used by iterations of one number only.
fn aligned_loops(function: &Function, body: Region) -> Option<Vec<Op>> {
    let nested = |&op: &Op| {
        let inner =
            Survey::new(function, &top_ops(function, function[op].body()), &deserves_threads).loops;
        let is_last =
            |inner: Op| top_ops(function, function[op].body()).iter().rev().nth(1) == Some(&inner);
        if let [only] = inner[..] { Some(only).filter(|&only| is_last(only)) } else { None }
    };
    let outermost = Survey::new(function, &top_ops(function, body), &deserves_threads).loops;
    let nests: Vec<Vec<Op>> =
        outermost.into_iter().map(|op| std::iter::successors(Some(op), nested).collect()).collect();
    let indices = |nest: &[Op]| -> Vec<Value> {
        nest.iter().filter_map(|&op| Nest::of(function, op)).flat_map(|nest| nest.indices).collect()
    };
    let first = indices(nests.first()?);
    // The loops are compared as if they had the same indices.
    let mut renamed = Cow::Borrowed(function);
    for nest in &nests[1..] {
        let own = indices(nest);
        if function.types(&own) != function.types(&first) {
            return None;
        }
        let ops = function.with_inner(nest[0]);
        renamed.to_mut().substitute(&ops, &own.into_iter().zip(first.iter().copied()).collect());
    }
    Analysis::new(&renamed, body)?.conflict(&renamed, &first).is_none().then(|| nests.concat())
}

struct Analysis<'a> {
    subscripts: Dependences<'a>,
    /// Addresses in memory that the iterations share.
    reads: Vec<Value>,
    writes: Vec<Value>,
}

/// The scalars that the loop reduces, or why its iterations must run in order.
fn verdict(function: &Function, op: Op, callees: &Callees) -> Result<Vec<Value>, Obstacle> {
    let body = function[op].body();
    if !function[op].results.is_empty() {
        return Err(Obstacle::Scalar(None));
    } else if function.has_side_exit(body) {
        return Err(Obstacle::Exit);
    }
    let assigned = scalars::assigned_in(function, body, callees, &|it| scalar_type(function, it));
    let is_obstacle = |usage: &Assigned| usage.is_carried() || usage.usage.must_be_shared;
    if let Some((&scalar, _)) = assigned.iter().find(|(_, usage)| is_obstacle(usage)) {
        return Err(Obstacle::Scalar(variable_name(function, scalar)));
    }
    let analysis = Analysis::new(function, body).ok_or(Obstacle::Effects)?;
    if let Some(addresses) = analysis.conflict(function, function.parameters(body)) {
        return Err(Obstacle::Memory(addresses.map(|address| variable_name(function, address))));
    }
    let declared =
        PrivateOp::all_of(function, body).into_iter().filter(|private| private.has_result());
    let found = assigned.into_iter().filter(|(_, usage)| usage.combiner.is_some());
    Ok(declared.map(|private| private.copy).chain(found.map(|(scalar, _)| scalar)).collect())
}

impl<'a> Analysis<'a> {
    /// A write, and an access that may reach the same place although one of the indices differs.
    fn conflict(&self, function: &Function, indices: &[Value]) -> Option<[Value; 2]> {
        self.writes.iter().find_map(|&write| {
            let origin = Origin::of(function, write);
            let rivals = self.reads.iter().chain(&self.writes);
            let mut rivals = rivals.filter(|&&other| origin.may_alias(Origin::of(function, other)));
            let is_apart = |other: Value| {
                indices.iter().all(|&index| self.subscripts.separates(index, write, other))
            };
            Some([write, *rivals.find(|&&other| !is_apart(other))?])
        })
    }

    /// `None` if the loop does something whose effect is unknown.
    fn new(function: &'a Function, body: Region) -> Option<Analysis<'a>> {
        let (ops, defined) = (function.walk(body), Varying::defined_in(function, body));
        let (mut reads, mut writes, mut calls_user_code) = (Vec::new(), Vec::new(), false);
        for &op in &ops {
            let data = &function[op];
            let mut addresses = data
                .operands()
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
                OpKind::Memory(Memory::TEMPORARY | Memory::RELEASE)
                | OpKind::Offload(Offload::Cache) => continue,
                OpKind::Offload(Offload::Private(private)) => {
                    // An inner loop's reduction updates its original in each iteration of this one.
                    let is_inner = !function[function.entry(body)].ops.contains(&op);
                    if is_inner && matches!(private.copying, Copying::Reduction(_)) {
                        writes.extend(addresses.next());
                    }
                    continue;
                }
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
        varying.remove_repeatable(function, &ops, |address| {
            written_scalars.contains(&function.storage(address))
                || may_alias_any(function, address, &writes)
        });
        (!escapes).then(|| Analysis {
            subscripts: Dependences::new(function, varying),
            reads,
            writes,
        })
    }
}

fn is_shared(function: &Function, defined: &Varying, address: Value) -> bool {
    let storage = function.storage(address);
    let is_own = defined.contains(storage) && scalars::is_private_storage(function, storage);
    !is_own && !function.is_floating(storage) && scalar_type(function, storage).is_none()
}
