//! The ops of one block: what each does to memory, and which values are equal along it.

use super::scratch::Scratch;
use crate::analysis::affine::Affine;
use crate::analysis::equality::are_alike_if;
use crate::analysis::origin::Origin;
use crate::analysis::references::Reference;
use ferrotran_abi::Routine;
use ferrotran_ir::{
    Block, Function, Low, Op, OpData, OpKind, OpView, Owner, Space, Structured, Value,
};
use rustc_hash::FxHashMap;

const MAX_DEPTH: u32 = 16;
/// Two loads that are further apart than this are not compared.
const MAX_DISTANCE: usize = 1000;

pub struct Stretch<'a> {
    pub function: &'a Function,
    pub scratch: &'a Scratch,
    pub ops: &'a [Op],
    effects: Vec<Option<Effects>>,
    /// The position of the op in which each loaded value is loaded.
    loaded_at: FxHashMap<Value, usize>,
}

#[derive(Default)]
pub struct Effects {
    pub references: Vec<Reference>,
    pub frees: bool,
}

impl<'a> Stretch<'a> {
    pub fn new(function: &'a Function, block: Block, scratch: &'a Scratch) -> Stretch<'a> {
        let ops = &function[block].ops;
        let effects = Vec::from_iter(ops.iter().map(|&op| Effects::of(function, op)));
        let mut loaded_at = FxHashMap::default();
        for (position, effects) in effects.iter().enumerate() {
            let loads = effects.iter().flat_map(|it| &it.references).filter(|it| !it.is_store);
            loaded_at.extend(loads.map(|load| (function[load.op].result(), position)));
        }
        Stretch { function, scratch, ops, effects, loaded_at }
    }

    /// `None` if the op may do anything.
    pub fn effects(&self, position: usize) -> Option<&Effects> {
        self.effects[position].as_ref()
    }

    /// The two are computed in the same way, from memory that does not change between them.
    pub fn are_equal(&self, first: Value, second: Value) -> bool {
        let same_memory = |first: &OpData, second: &OpData| {
            let [one, other] = [first, second].map(|load| self.loaded_at.get(&load.result()));
            let (Some(&one), Some(&other), Some(address)) = (one, other, first.address()) else {
                return false;
            };
            let origin = Origin::of(self.function, address);
            let writes = |it: &Reference| it.is_store && it.origin.may_alias(origin);
            let spares = |it: &Option<Effects>| {
                it.as_ref().is_some_and(|it| !it.references.iter().any(writes))
            };
            one.abs_diff(other) <= MAX_DISTANCE
                && self.effects[one.min(other)..=one.max(other)].iter().all(spares)
        };
        are_alike_if(self.function, first, second, MAX_DEPTH, &same_memory)
    }

    /// If two elements of these are one, their subscripts are equal.
    pub fn are_aligned(&self, first: Value, second: Value) -> bool {
        let function = self.function;
        match (function.source(first), function.source(second)) {
            // Two allocations are one and the same, or apart, as none is freed within a group.
            (OpView::LoadView { stored, .. }, OpView::LoadView { stored: other, .. })
                if matches!(stored.owner, Owner::Allocatable(_)) =>
            {
                stored == other && function[first].ty == function[second].ty
            }
            _ => self.are_equal(first, second),
        }
    }

    /// `first - second`, without the terms that are equal.
    pub fn difference(&self, first: &Affine, second: &Affine) -> Option<Affine> {
        let Affine { terms, constant } = first.clone().plus(second, -1)?;
        let mut merged = Affine { constant, ..Affine::default() };
        for (term, factor) in terms {
            let equal = merged.terms.keys().copied().find(|&known| self.are_equal(known, term));
            let total = merged.terms.entry(equal.unwrap_or(term)).or_default();
            *total = total.checked_add(factor)?;
        }
        merged.terms.retain(|_, factor| *factor != 0);
        Some(merged)
    }
}

impl Effects {
    /// Besides loads and stores, it knows what an assignment does to allocate its variable anew.
    fn of(function: &Function, top: Op) -> Option<Effects> {
        let leaves = function[top].regions.iter().any(|&region| function.has_side_exit(region));
        if leaves || function[top].kind.is_terminator() {
            return None;
        }
        let is_choice = function[top].kind == Structured::If.into();
        let mut effects = Effects::default();
        for op in function.with_inner(top) {
            let data = &function[op];
            let reports_no_room =
                function.callee(data).is_some_and(|it| **it == *Routine::AllocationFailed.symbol());
            match data.view() {
                OpView::StoreView { address, .. } if !function[top].kind.is_loop() => {
                    let origin = Origin::of(function, address);
                    effects.references.push(Reference { op, address, origin, is_store: true });
                }
                OpView::Release { .. } if op == top => effects.frees = true,
                OpView::Free { .. } if is_choice && data.kind.manages(Space::Heap) => {
                    effects.frees = true;
                }
                OpView::Allocate { .. } if is_choice && data.kind.manages(Space::Heap) => {}
                _ if is_choice
                    && (reports_no_room || data.kind == OpKind::Low(Low::Unreachable)) => {}
                _ => effects.references.extend(Reference::all_among(function, &[op])?),
            }
        }
        effects.references.iter().all(|it| !it.origin.volatile).then_some(effects)
    }
}
