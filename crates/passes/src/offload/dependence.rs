//! Decides which `auto` loops are independent. It runs while subscripts are still in sight.

use super::report::{Obstacle, variable_name};
use super::scalars::{self, scalar_type, storage};
use crate::Context;
use crate::clean::clean;
use crate::origin::Origin;
use crate::overlap::alike;
use ferrotran_ir::{
    Axis, Binary, Descriptor, Effect, Function, Low, Module, Offload, Op, OpKind, Order, Owner,
    Region, Selection, Structured, Type, Value,
};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

const MAX_DEPTH: u32 = 16;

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
    function: &'a Function,
    defined: FxHashSet<Value>,
    written_scalars: IndexSet<Value>,
    /// Addresses in memory that the iterations share.
    reads: Vec<Value>,
    writes: Vec<Value>,
}

/// A subscript on the way to an address.
#[derive(Clone, Copy)]
struct Key {
    array: Value,
    axis: usize,
    subscript: Value,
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
            !indices.iter().all(|&index| analysis.separates(index, write, other))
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
        (!escapes).then(|| Analysis {
            function,
            defined,
            written_scalars: scalars::written(function, &ops),
            reads,
            writes,
        })
    }

    /// The two addresses differ whenever their iterations differ in this index.
    fn separates(&self, index: Value, a: Value, b: Value) -> bool {
        let same = |a, b| alike(self.function, a, b, MAX_DEPTH, &|_, _| true);
        let others = self.keys(b);
        self.keys(a)
            .into_iter()
            .filter(|key| self.is_invariant(key.array) && self.is_injective(key.subscript, index))
            .any(|key| {
                others.iter().any(|other| {
                    key.axis == other.axis
                        && same(key.array, other.array)
                        && same(key.subscript, other.subscript)
                })
            })
    }

    fn keys(&self, mut address: Value) -> Vec<Key> {
        let mut keys = Vec::new();
        while let Some(op) = self.function.producer(address) {
            let array = op.operands.first().copied().unwrap_or(address);
            match &op.kind {
                OpKind::Descriptor(Descriptor::Element) => {
                    keys.extend(
                        op.operands[1..].iter().enumerate().map(|(axis, &subscript)| Key {
                            array,
                            axis,
                            subscript,
                        }),
                    );
                }
                OpKind::Descriptor(Descriptor::Slice(axes)) if axes.contains(&Axis::At) => {
                    for (axis, selection) in
                        Selection::decode(axes, &op.operands[1..]).into_iter().enumerate()
                    {
                        keys.extend(if let Selection::At(subscript) = selection {
                            Some(Key { array, axis, subscript })
                        } else {
                            None
                        });
                    }
                }
                OpKind::Descriptor(Descriptor::Load(stored)) if stored.owner != Owner::Pointer => {}
                kind if crate::origin::derives_address(kind) => {}
                _ => break,
            }
            address = array;
        }
        keys
    }

    fn is_invariant(&self, value: Value) -> bool {
        let function = self.function;
        let Some(op) = function.producer(value).filter(|_| self.defined.contains(&value)) else {
            return !self.defined.contains(&value);
        };
        let repeatable = match op.kind {
            OpKind::Low(Low::Load(_)) | OpKind::Descriptor(Descriptor::Load(_)) => {
                let origin = Origin::of(function, op.operands[0]);
                !self.written_scalars.contains(&storage(function, op.operands[0]))
                    && !self
                        .writes
                        .iter()
                        .any(|&write| origin.may_alias(Origin::of(function, write)))
            }
            _ => op.kind.effect() == Effect::None && op.regions.is_empty(),
        };
        repeatable && op.operands.iter().all(|&operand| self.is_invariant(operand))
    }

    /// It takes a different value for each value of the index, and depends on nothing else that varies.
    fn is_injective(&self, value: Value, index: Value) -> bool {
        let Some(op) = self.function.producer(value) else { return value == index };
        match (&op.kind, &op.operands[..]) {
            (OpKind::Low(Low::Convert), &[from]) => {
                let (source, result) = (self.function[from].ty, self.function[value].ty);
                source.is_integer()
                    && result.is_integer()
                    && source.bits() < result.bits()
                    && self.is_injective(from, index)
            }
            (OpKind::Low(Low::Binary(Binary::Add | Binary::Sub)), &[a, b]) => {
                self.is_injective(a, index) && self.is_invariant(b)
                    || self.is_invariant(a) && self.is_injective(b, index)
            }
            (OpKind::Low(Low::Binary(Binary::Mul)), &[a, b]) => {
                self.function.as_constant(b).is_some_and(|factor| factor != 0)
                    && self.is_injective(a, index)
            }
            _ => false,
        }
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
