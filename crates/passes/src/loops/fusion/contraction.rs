//! A local array becomes a scalar if every loop that reads an element has just set it.

use crate::analysis::equality::are_alike_if;
use crate::analysis::locals::{Neighbours, group_of, local_groups};
use crate::analysis::nest::Nest;
use crate::analysis::origin::{Origin, Root};
use crate::analysis::references::Reference;
use ferrotran_ir::{Build, Builder, Function, Op, OpData, OpView, Role, Type};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_DEPTH: u32 = 16;

/// An alias group, and which of its allocations if any.
type Object = (u32, Option<u32>);

/// The accesses of one innermost loop to one object.
struct Visit {
    nest: Op,
    accesses: Vec<Op>,
    ty: Type,
}

/// The ops among `exempt` keep the arrays. Says whether there was any to contract.
pub fn contract(function: &mut Function, neighbours: &Neighbours, exempt: &FxHashSet<Op>) -> bool {
    let ops =
        Vec::from_iter(function.walk(function.body).into_iter().filter(|op| !exempt.contains(op)));
    let mut visits: IndexMap<Object, Vec<Visit>> = IndexMap::new();
    for &op in &ops {
        let found = self_contained_visits(function, op).unwrap_or_default();
        for (object, visit) in found.into_iter().filter(|it| !exempt.contains(&it.1.accesses[0])) {
            visits.entry(object).or_default().push(visit);
        }
    }
    visits.retain(|_, visits| visits.iter().any(|visit| visit.accesses.len() > 1));
    if visits.is_empty() {
        return false;
    }
    let locals = local_groups(function, neighbours);
    visits.retain(|(group, _), _| locals.contains(group));
    drop_those_read_elsewhere(function, &ops, &mut visits);

    let mut b = Builder::new(std::mem::take(function));
    for Visit { nest, accesses, ty } in visits.values().flatten() {
        let (reserves, slot) = b.detached(|b| b.alloca(ty.size(), ty.align()));
        let entry = b.function.entry(b.function[*nest].body());
        b.function[entry].ops.splice(0..0, reserves);
        accesses.iter().for_each(|&access| b.function[access].set(Role::Address, slot));
    }
    *function = b.function;
    !visits.is_empty()
}

fn object_of(origin: Origin) -> Option<Object> {
    let Root::Variable { group, .. } = origin.root else { return None };
    Some((group, origin.allocation))
}

/// If the op is an innermost loop: the arrays in which each iteration first sets one element, and
/// then uses only that.
fn self_contained_visits(function: &Function, op: Op) -> Option<Vec<(Object, Visit)>> {
    let nest = Nest::of(function, op).filter(|nest| nest.is_innermost(function))?;
    let references = Reference::all_among(function, &function.walk(nest.body))?;
    let is_unchanged = |load: &OpData, _: &OpData| {
        let origin = load.address().map(|address| Origin::of(function, address));
        let stores = references.iter().filter(|it| it.is_store);
        origin.is_some_and(|origin| !stores.clone().any(|store| store.origin.may_alias(origin)))
    };
    let mut by_object: IndexMap<Object, Vec<&Reference>> = IndexMap::new();
    for reference in &references {
        if let Some(object) = object_of(reference.origin) {
            by_object.entry(object).or_default().push(reference);
        }
    }
    // Where a loop's sums may be reordered, so may whatever adds to a scalar.
    let may_reorder = nest.attributes.simd || !nest.attributes.combiners.is_empty();
    let type_of = |it: &Reference| function[it.op].moved_value().map(|value| function[value].ty);
    let visit = |(object, accesses): (Object, Vec<&Reference>)| {
        let (first, ty) = (accesses[0], type_of(accesses[0])?);
        let is_same = |it: &&Reference| {
            type_of(it) == Some(ty)
                && are_alike_if(function, first.address, it.address, MAX_DEPTH, &is_unchanged)
        };
        let is_self_contained = first.is_store
            && matches!(function.source(first.address), OpView::Element { .. })
            && function[function.entry(nest.body)].ops.contains(&first.op)
            && accesses.iter().all(is_same)
            && !(may_reorder && accesses[1..].iter().any(|it| it.is_store));
        let accesses = accesses.iter().map(|it| it.op).collect();
        is_self_contained.then_some((object, Visit { nest: op, accesses, ty }))
    };
    Some(by_object.into_iter().filter_map(visit).collect())
}

fn drop_those_read_elsewhere(
    function: &Function,
    ops: &[Op],
    visits: &mut IndexMap<Object, Vec<Visit>>,
) {
    let covered: FxHashSet<Op> =
        visits.values().flatten().flat_map(|visit| visit.accesses.iter().copied()).collect();
    // For each group, the allocations that are read. `None` stands for all, once its address is out.
    let mut read: FxHashMap<u32, FxHashSet<Option<Option<u32>>>> = FxHashMap::default();
    for &op in ops.iter().filter(|op| !covered.contains(op)) {
        for (value, role) in function[op].roles() {
            let Some(group) = group_of(function, value) else { continue };
            let allocation = match (function[op].view(), role) {
                // An address that is read as plain data may be that of an allocation.
                (OpView::Load { .. }, _) if function[function[op].result()].ty == Type::Ptr => None,
                (OpView::Load { .. } | OpView::LoadView { .. }, _) => {
                    Some(Origin::of(function, value).allocation)
                }
                (OpView::Store { .. } | OpView::StoreView { .. }, Role::Address)
                | (OpView::Field { .. } | OpView::Compare { .. }, _)
                | (OpView::Free { .. } | OpView::Release { .. }, _)
                | (_, Role::Base) => continue,
                _ => None,
            };
            read.entry(group).or_default().insert(allocation);
        }
    }
    visits.retain(|(group, allocation), _| {
        read.get(group).is_none_or(|it| !it.contains(&None) && !it.contains(&Some(*allocation)))
    });
}
