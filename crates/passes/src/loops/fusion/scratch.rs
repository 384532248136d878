//! The scalars, such as indices, whose values never pass into, through or out of the loops that set
//! them. Those loops may take turns at them in any order.

use super::member::Member;
use crate::analysis::locals::{Neighbours, group_of, local_groups};
use crate::analysis::origin::Root;
use crate::analysis::references::Reference;
use ferrotran_ir::{Block, Function, Op, OpView, Region, Role, Structured, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

type Groups = FxHashSet<u32>;

/// Their alias groups.
pub struct Scratch(Groups);

struct Search<'a> {
    function: &'a Function,
    /// The loops that may be fused.
    loops: FxHashSet<Op>,
    /// The variables that those within each op set.
    set_within: FxHashMap<Op, Groups>,
    candidates: Groups,
}

impl Scratch {
    /// For the loops that stand in these blocks.
    pub fn find(function: &Function, neighbours: &Neighbours, blocks: &[Block]) -> Scratch {
        let in_blocks = blocks.iter().flat_map(|&block| function[block].ops.iter().copied());
        let mut search = Search {
            function,
            loops: in_blocks.filter(|&op| function[op].kind.is_loop()).collect(),
            set_within: FxHashMap::default(),
            candidates: &local_groups(function, neighbours) & &stored_whole(function),
        };
        search.candidates = search.survey(function.body, false);
        let spoilt = search.candidates.clone();
        search.follow(function.body, &Groups::default(), &spoilt);
        Scratch(search.candidates)
    }

    /// The reference is to such a scalar, and the loop sets it, so it reads no earlier value.
    pub fn is_renewed_by(&self, reference: &Reference, member: &Member) -> bool {
        let root = reference.origin.root;
        matches!(root, Root::Variable { group, .. } if self.0.contains(&group))
            && member.references.iter().any(|it| it.is_store && it.origin.root == root)
    }
}

/// The variables to which every store has the same address and type.
fn stored_whole(function: &Function) -> Groups {
    let mut stores: FxHashMap<u32, Option<(Value, Type)>> = FxHashMap::default();
    for op in function.walk(function.body) {
        let OpView::Store { address, value, .. } = function[op].view() else { continue };
        let Some(group) = group_of(function, address) else { continue };
        let is_whole = matches!(function.source(address), OpView::Declare { .. });
        let this = is_whole.then_some((address, function[value].ty));
        let known = stores.entry(group).or_insert(this);
        *known = known.filter(|&known| Some(known) == this);
    }
    stores.into_iter().filter(|(_, store)| store.is_some()).map(|(group, _)| group).collect()
}

impl Search<'_> {
    /// The candidates that the region sets within loops that may be fused.
    fn survey(&mut self, region: Region, is_in_loop: bool) -> Groups {
        let function = self.function;
        let mut all = Groups::default();
        for &op in function[region].blocks.iter().flat_map(|&block| &function[block].ops) {
            all.extend(self.stored_by(op).filter(|_| is_in_loop));
            let is_loop = self.loops.contains(&op);
            let (mut own, mut for_caller) = (Groups::default(), Groups::default());
            for &inner in &function[op].regions {
                own.extend(self.survey(inner, is_loop));
                if is_in_loop && !is_loop {
                    let stores = function.walk(inner).into_iter();
                    for_caller.extend(stores.filter_map(|op| self.stored_by(op)));
                }
            }
            all.extend(own.iter().chain(&for_caller));
            if !own.is_empty() {
                self.set_within.insert(op, own);
            }
        }
        all
    }

    fn stored_by(&self, op: Op) -> Option<u32> {
        let OpView::Store { address, .. } = self.function[op].view() else { return None };
        group_of(self.function, address).filter(|group| self.candidates.contains(group))
    }

    /// Drops each candidate that is used where it may not have been set since the last such loop,
    /// or since the start of this iteration of one. `fresh` are those that have been set on entry,
    /// and `spoilt` those that the loops within the region set.
    fn follow(&mut self, region: Region, fresh: &Groups, spoilt: &Groups) {
        let function = self.function;
        for &block in &function[region].blocks {
            let is_first = block == function.entry(region);
            let mut fresh = if is_first { fresh.clone() } else { fresh - spoilt };
            for &op in &function[block].ops {
                let stored = self.stored_by(op);
                for (value, role) in function[op].roles() {
                    let is_read = role != Role::Base && (role != Role::Address || stored.is_none());
                    if let Some(group) = group_of(function, value).filter(|_| is_read)
                        && !fresh.contains(&group)
                    {
                        self.candidates.remove(&group);
                    }
                }
                fresh.extend(stored);
                if function[op].regions.is_empty() {
                    continue;
                }
                let spoilt = self.set_within.remove(&op).unwrap_or_default();
                let afterwards = &fresh - &spoilt;
                let runs_once = function[op].kind == Structured::If.into();
                for &inner in &function[op].regions {
                    self.follow(inner, if runs_once { &fresh } else { &afterwards }, &spoilt);
                }
                fresh = afterwards;
            }
        }
    }
}
