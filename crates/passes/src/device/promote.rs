//! Stack storage becomes values, field by field, where every access is at a known offset.

use super::fields::{self, Place, on_stack};
use crate::clean::clean;
use crate::reuse;
use ferrotran_ir::{
    Build, Builder, Dominators, Function, OpData, OpView, Rewrite, Type, Value, rewrite,
};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn run(function: &mut Function) {
    // Promoting a pointer can bring to light the accesses made through it.
    loop {
        clean(function);
        reuse::run(function);
        fields::split_accesses(function);
        let fields = promotable(function);
        if fields.is_empty() {
            return clean(function);
        }
        promote(function, &fields);
    }
}

/// The place and type of a load or store of stack storage.
fn access(function: &Function, op: &OpData) -> Option<(Place, Type)> {
    fields::access(function, op).filter(|((base, _), _)| on_stack(function, *base).is_some())
}

fn promotable(function: &Function) -> IndexMap<Place, Type> {
    let (mut fields, mut pinned) = (IndexMap::<Place, Type>::new(), FxHashSet::default());
    for op in function.walk(function.body).into_iter().map(|op| &function[op]) {
        let accessed = access(function, op);
        if let Some((place, ty)) = accessed {
            let known = *fields.entry(place).or_insert(ty);
            let is_complex = matches!(ty, Type::Complex(_));
            pinned.extend((known.size() != ty.size() || is_complex).then_some(place.0));
        }
        let derives = op.results.first().is_some_and(|&it| on_stack(function, it).is_some());
        let escaping = op.uses().skip(usize::from(accessed.is_some() || derives));
        pinned.extend(escaping.filter_map(|value| on_stack(function, value)).map(|place| place.0));
    }
    fields.sort_keys();
    for ((&(alloca, offset), ty), &(other, next)) in fields.iter().zip(fields.keys().skip(1)) {
        pinned.extend((alloca == other && offset + i128::from(ty.size()) > next).then_some(alloca));
    }
    fields.retain(|place, _| !pinned.contains(&place.0));
    fields
}

/// Blocks are numbered by their position in `flow.order`, and fields by theirs in `fields`.
fn promote(function: &mut Function, fields: &IndexMap<Place, Type>) {
    let flow = Dominators::new(function, function.body);
    let field_of = |function: &Function, op: &OpData| fields.get_index_of(&access(function, op)?.0);
    let (mut writers, mut readers) =
        (vec![Vec::new(); fields.len()], vec![Vec::new(); fields.len()]);
    for (position, &block) in flow.order.iter().enumerate() {
        for op in function[block].ops.iter().map(|&op| &function[op]) {
            match field_of(function, op) {
                Some(field) if writers[field].last() == Some(&position) => {}
                Some(field) if op.results.is_empty() => writers[field].push(position),
                Some(field) => readers[field].push(position),
                None => {}
            }
        }
    }
    let frontiers = frontiers(&flow);
    let mut values: Vec<FxHashMap<usize, Value>> = vec![FxHashMap::default(); flow.order.len()];
    let mut joined = vec![Vec::new(); flow.order.len()];
    for (field, &ty) in fields.values().enumerate() {
        for join in joins(&flow, &frontiers, &writers[field], &readers[field]) {
            values[join].insert(field, function.add_parameter(flow.order[join], ty));
            joined[join].push(field);
        }
    }
    // The driver's order is `flow.order`, so a block's dominators are finished before it.
    rewrite(function, |b, op| {
        let position = flow.position[&b.block];
        let current = |b: &mut Builder, values: &[FxHashMap<usize, Value>], field: usize| {
            let above = |&block: &usize| (block > 0).then(|| flow.parent[block]);
            let mut chain = std::iter::successors(Some(position), above);
            let known = chain.find_map(|block| values[block].get(&field).copied());
            known.unwrap_or_else(|| b.int(fields[field], 0))
        };
        for target in 0..b.function[op].targets.len() {
            for &field in &joined[flow.position[&b.function[op].targets[target].block]] {
                let value = current(b, &values, field);
                b.function[op].targets[target].arguments.push(value);
            }
        }
        let Some(field) = field_of(&b.function, &b.function[op]) else { return Rewrite::Keep };
        if let Some(&result) = b.function[op].results.first() {
            let value = current(b, &values, field);
            return Rewrite::with(b.bitcast(value, b.ty(result)));
        }
        let OpView::Store { value: stored, .. } = b.function[op].view() else {
            return Rewrite::Keep;
        };
        values[position].insert(field, b.bitcast(stored, fields[field]));
        Rewrite::remove()
    });
}

fn frontiers(flow: &Dominators) -> Vec<Vec<usize>> {
    let mut frontiers = vec![Vec::new(); flow.order.len()];
    for (join, predecessors) in flow.predecessors.iter().enumerate() {
        for mut block in predecessors.iter().copied() {
            while block != flow.parent[join] && frontiers[block].last() != Some(&join) {
                frontiers[block].push(join);
                block = flow.parent[block];
            }
        }
    }
    frontiers
}

/// The blocks where different values of a field meet, and it is still needed.
fn joins(
    flow: &Dominators,
    frontiers: &[Vec<usize>],
    writers: &[usize],
    readers: &[usize],
) -> Vec<usize> {
    let (mut live, mut pending) = (FxHashSet::default(), readers.to_vec());
    while let Some(block) = pending.pop() {
        if live.insert(block) {
            let before = flow.predecessors[block].iter();
            pending.extend(before.filter(|from| writers.binary_search(from).is_err()));
        }
    }
    let (mut found, mut pending) = (FxHashSet::default(), writers.to_vec());
    while let Some(block) = pending.pop() {
        pending.extend(frontiers[block].iter().filter(|&&join| found.insert(join)));
    }
    found.intersection(&live).copied().collect()
}
