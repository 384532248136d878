//! Lets a loop that has `m = max(m, x)` of reals be vectorised.
//!
//! With NaNs about, LLVM can seldom reorder that. So the loop finds the largest of integers that
//! are ordered as the reals are, and the variable is updated once, afterwards.

use crate::analysis::nest::{Nest, outermost_loops};
use crate::analysis::origin::Origin;
use crate::clean::remove_dead_ops;
use crate::{Context, host_functions};
use ferrotran_ir::{
    Binary, Build, Builder, Combiner, Definition, Effect, Function, Module, Op, OpView, Ordering,
    Predicate, Rewrite, Type, Value, rewrite,
};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

/// A variable that a loop uses only to keep an extreme.
#[derive(Clone, Copy)]
struct Extreme {
    variable: Value,
    operation: Binary,
    ty: Type,
}

/// `variable = max(variable, candidates...)`
struct Update {
    load: Op,
    store: Op,
    candidates: Vec<Value>,
}

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 2) {
        if function.attributes.strict_floats || function.attributes.of_grid {
            continue;
        }
        let has_extremes = |nest: Nest| {
            nest.has_only_short_loops(function).then(|| extremes_of(function, &nest)).flatten()
        };
        let loops = FxHashSet::from_iter(outermost_loops(function, has_extremes).into_keys());
        if !loops.is_empty() {
            replace(function, &loops);
        }
    }
}

type Plan = Vec<(Extreme, Vec<Update>)>;

fn extremes_of(function: &Function, nest: &Nest) -> Option<Plan> {
    let ops = function.walk(nest.body);
    let defined = function.defined_in(nest.body);
    let mut found: IndexMap<Value, (Extreme, Vec<Update>)> = IndexMap::new();
    for (extreme, update) in ops.iter().filter_map(|&op| as_update(function, op)) {
        if !defined.contains(&extreme.variable) {
            let (first, updates) = found.entry(extreme.variable).or_insert((extreme, Vec::new()));
            updates.extend((first.operation == extreme.operation).then_some(update));
        }
    }
    let is_plain = |&op: &Op| match function[op].view() {
        OpView::Load { .. }
        | OpView::LoadView { .. }
        | OpView::Store { .. }
        | OpView::Alloca(_) => true,
        _ => function[op].kind.effect() == Effect::None,
    };
    if found.is_empty() || !ops.iter().all(is_plain) || function.has_side_exit(nest.body) {
        return None;
    }
    let uses = |value: Value| {
        ops.iter().flat_map(|&op| function[op].uses()).filter(|&it| it == value).count()
    };
    let is_only_updated = |(extreme, updates): &(Extreme, Vec<Update>)| {
        let origin = Origin::of(function, extreme.variable);
        let is_update =
            |op: Op| updates.iter().any(|update| [update.load, update.store].contains(&op));
        let touches = |op: Op| {
            function[op].address().is_some_and(|it| origin.may_alias(Origin::of(function, it)))
        };
        !origin.volatile
            && ops.iter().all(|&op| is_update(op) || !touches(op))
            && updates.iter().all(|update| chain(function, update).all(|value| uses(value) == 1))
    };
    Some(found.into_values().filter(is_only_updated).collect::<Plan>())
        .filter(|plan| !plan.is_empty())
}

/// The values that the variable's old value flows through on its way to the store.
fn chain(function: &Function, update: &Update) -> impl Iterator<Item = Value> {
    let mut values = Vec::from_iter(function[update.store].moved_value());
    let mut next = 0;
    while let Some(&value) = values.get(next) {
        if let OpView::Binary { left, right, .. } = function.source(value) {
            values.extend([left, right].into_iter().filter(|it| !update.candidates.contains(it)));
        }
        next += 1;
    }
    values.into_iter()
}

fn as_update(function: &Function, store: Op) -> Option<(Extreme, Update)> {
    let OpView::Store { address: variable, value, access } = function[store].view() else {
        return None;
    };
    let OpView::Binary { operation: operation @ (Binary::Min | Binary::Max), .. } =
        function.source(value)
    else {
        return None;
    };
    let ty = function[value].ty;
    if !matches!(ty, Type::F32 | Type::F64) || access.volatile || access.ordering != Ordering::Plain
    {
        return None;
    }
    let (mut loads, mut candidates, mut pending) = (Vec::new(), Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match (function.source(value), &function[value].definition) {
            (OpView::Binary { operation: same, left, right }, _) if same == operation => {
                pending.extend([left, right]);
            }
            (OpView::Load { address, .. }, &Definition::Result(load)) if address == variable => {
                loads.push(load)
            }
            _ => candidates.push(value),
        }
    }
    let &[load] = &loads[..] else { return None };
    Some((Extreme { variable, operation, ty }, Update { load, store, candidates }))
}

impl Extreme {
    fn key_type(self) -> Type {
        if self.ty == Type::F32 { Type::I32 } else { Type::I64 }
    }

    /// The key that loses to that of every number.
    fn no_key(self, b: &mut Builder) -> Value {
        let combiner = if self.operation == Binary::Max { Combiner::Max } else { Combiner::Min };
        let identity = b.identity(combiner, self.key_type());
        // LLVM would turn a choice of the identity itself into one that it cannot vectorise.
        b.binary_with(Binary::Xor, identity, 1)
    }

    fn offer(self, b: &mut Builder, best: Value, candidate: Value) {
        let bits = b.bitcast(candidate, self.key_type());
        let (key, none) = (b.swap_order_of_bits(bits), self.no_key(b));
        let is_number = b.compare(Predicate::Equal, candidate, candidate);
        let key = b.select(is_number, key, none);
        let old = b.load(best, self.key_type());
        let new = b.binary(self.operation, old, key);
        b.store(best, new);
    }

    fn deliver(self, b: &mut Builder, best: Value) {
        let (key, none) = (b.load(best, self.key_type()), self.no_key(b));
        let is_found = b.compare(Predicate::NotEqual, key, none);
        b.when(is_found, |b| {
            let bits = b.swap_order_of_bits(key);
            let (found, old) = (b.bitcast(bits, self.ty), b.load(self.variable, self.ty));
            let new = b.binary(self.operation, old, found);
            b.store(self.variable, new);
        });
    }
}

fn replace(function: &mut Function, loops: &FxHashSet<Op>) {
    rewrite(function, |b, op| {
        // The body has been visited by now, and its values may have been folded.
        let nest = Nest::of(&b.function, op).filter(|_| loops.contains(&op));
        let Some((body, plan)) =
            nest.and_then(|it| Some((it.body, extremes_of(&b.function, &it)?)))
        else {
            return Rewrite::Keep;
        };
        let mut slots = Vec::new();
        for (extreme, updates) in &plan {
            let (best, none) = (b.alloca(8, 8), extreme.no_key(b));
            b.store(best, none);
            slots.push(best);
            for update in updates {
                let (offers, ()) = b.detached(|b| {
                    update
                        .candidates
                        .iter()
                        .for_each(|&candidate| extreme.offer(b, best, candidate));
                });
                for block in b.function.blocks_within(body) {
                    let ops = &mut b.function[block].ops;
                    if let Some(position) = ops.iter().position(|&it| it == update.store) {
                        ops.splice(position..=position, offers.iter().copied());
                    }
                }
            }
        }
        let block = b.block;
        b.function[block].ops.push(op);
        plan.iter().zip(slots).for_each(|((extreme, _), best)| extreme.deliver(b, best));
        Rewrite::Replace(b.function[op].results.clone())
    });
    remove_dead_ops(function);
}
