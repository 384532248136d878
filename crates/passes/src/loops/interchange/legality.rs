//! Whether iterations may run side by side, and what each then needs a copy of.

use super::{Lanes, Segment, ops_within, profit, segments};
use crate::analysis::dependence::Dependences;
use crate::analysis::equality::are_alike;
use crate::analysis::invariance::Varying;
use crate::analysis::nest::Nest;
use crate::analysis::origin::{Origin, Root, may_alias_any};
use crate::analysis::references;
use ferrotran_ir::{Descriptor, Function, Op, OpKind, Region, Type, Value};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

const MAX_OPS: usize = 4000;
/// The variables and values of which each lane has its own.
const MAX_COPIES_FOR_FOUR: usize = 12;
const MAX_COPIES_FOR_STRIP: usize = 64;
const MAX_ADDRESS_DEPTH: u32 = 4;

pub struct Plan {
    /// The ops of the body that the plan was made for.
    ops: Vec<Op>,
    /// The accesses to each variable of which every iteration needs a copy.
    pub variables: Vec<Vec<Op>>,
    /// The values that are kept for later stretches. Any others are computed again.
    pub kept: IndexSet<Value>,
}

/// A load or a store.
pub struct Reference {
    pub op: Op,
    pub address: Value,
    /// `None` for a descriptor.
    pub ty: Option<Type>,
    pub is_store: bool,
    /// It runs whenever its stretch does.
    is_certain: bool,
    pub stretch: usize,
}

/// A straight stretch, with the indices of the inner loops around it.
pub struct Stretch {
    pub ops: Vec<Op>,
    pub indices: Vec<Value>,
}

#[derive(Default)]
pub struct Survey {
    pub stretches: Vec<Stretch>,
    pub loops: Vec<(Op, Nest)>,
    pub references: Vec<Reference>,
}

impl Plan {
    pub fn new(function: &Function, nest: Nest, lanes: Lanes) -> Option<Plan> {
        let ops = function.walk(nest.body);
        let is_plain = nest.carried.is_empty() && !nest.attributes.simd && !nest.attributes.minor;
        if !is_plain || ops.len() > MAX_OPS || nest.is_innermost(function) {
            return None;
        }
        let mut survey = Survey::default();
        survey.region(function, nest.body, &[])?;
        let (_, index) = nest.last();
        let defined = Varying::defined_in(function, nest.body);
        let is_own = |address| {
            let storage = function.storage(address);
            defined.contains(storage) && function.is_alloca(storage)
        };
        let stores = survey.references.iter().filter(|reference| reference.is_store);
        let writes: Vec<Value> = stores.map(|store| store.address).collect();
        survey.references.retain(|reference| !is_own(reference.address));
        let varying_without = |fixed: &[Value]| {
            let mut varying = defined.clone();
            fixed.iter().for_each(|&index| varying.remove(index));
            let is_written = |address| may_alias_any(function, address, &writes);
            varying.remove_repeatable(function, &ops, is_written);
            varying
        };
        let outer = &nest.indices[..nest.indices.len() - 1];
        let subscripts = Dependences::new(function, varying_without(outer));
        if !profit::pays(function, &nest, &survey, &subscripts, lanes) {
            return None;
        }
        let inner = survey.loops.iter().flat_map(|(_, nest)| &nest.indices);
        let shared: Vec<Value> = outer.iter().chain(inner).copied().collect();
        let per_lane = varying_without(&shared);
        // What cannot be computed again from the indices alone.
        let unrepeatable = varying_without(&[&shared[..], &[index]].concat());
        let ranges = survey.loops.iter().flat_map(|(_, nest)| &nest.ranges);
        let mut limits = ranges.flat_map(|range| [range.start, range.step, range.count]);
        if limits.any(|limit| per_lane.contains(limit)) || function.has_side_exit(nest.body) {
            return None;
        }
        let variables = survey.dependences(function, &subscripts, index)?;
        let is_kept = |&value: &Value| {
            unrepeatable.contains(value)
                || per_lane.contains(value) && function[value].ty.is_float()
        };
        let kept: IndexSet<Value> = survey.crossing(function).into_iter().filter(is_kept).collect();
        let is_storable = |&value: &Value| {
            !matches!(function[value].ty, Type::I1 | Type::Ptr | Type::View(_) | Type::Value(_))
        };
        let max_copies = match lanes {
            Lanes::Four => MAX_COPIES_FOR_FOUR,
            Lanes::Strip => MAX_COPIES_FOR_STRIP,
        };
        (kept.iter().all(is_storable) && kept.len() + variables.len() <= max_copies)
            .then_some(Plan { ops, variables, kept })
    }

    /// Nothing in the body has been folded since.
    pub fn is_current(&self, function: &Function, op: Op) -> bool {
        function.walk(function[op].body()) == self.ops
    }
}

impl Survey {
    /// `None` if the region does more than compute, load and store.
    fn region(&mut self, function: &Function, region: Region, indices: &[Value]) -> Option<()> {
        for segment in segments(function, region) {
            match segment {
                Segment::Loop(op, nest) => {
                    if function.has_side_exit(nest.body) {
                        return None;
                    }
                    self.region(function, nest.body, &[indices, &nest.indices].concat())?;
                    self.loops.push((op, nest));
                }
                Segment::Straight(top) => {
                    let ops = ops_within(function, region, &top);
                    for found in references::Reference::all_among(function, &ops)? {
                        let references::Reference { op, address, is_store, .. } = found;
                        self.references.push(Reference {
                            op,
                            address,
                            ty: function[op].moved_value().map(|moved| function[moved].ty),
                            is_store,
                            is_certain: top.contains(&op),
                            stretch: self.stretches.len(),
                        });
                    }
                    self.stretches.push(Stretch { ops, indices: indices.into() });
                }
            }
        }
        Some(())
    }

    /// The references that may reach what a store does, itself among them.
    pub fn rivals(&self, function: &Function, store: &Reference) -> Vec<&Reference> {
        let origin = Origin::of(function, store.address);
        let may_alias = |other: &&Reference| origin.may_alias(Origin::of(function, other.address));
        self.references.iter().filter(may_alias).collect()
    }

    /// The variables to copy, or `None` if running side by side would reorder a dependence.
    fn dependences(
        &self,
        function: &Function,
        subscripts: &Dependences,
        index: Value,
    ) -> Option<Vec<Vec<Op>>> {
        let mut variables = Vec::new();
        for store in self.references.iter().filter(|reference| reference.is_store) {
            let rivals = self.rivals(function, store);
            let indices = &self.stretches[store.stretch].indices;
            // Within one run of a stretch, the iterations still come in order.
            let keeps_order = |other: &&Reference| {
                let separates = |&index| subscripts.separates(index, store.address, other.address);
                separates(&index) || other.stretch == store.stretch && indices.iter().all(separates)
            };
            if rivals.iter().all(keeps_order) {
                continue;
            }
            let is_same = |other: &&Reference| {
                other.ty == store.ty
                    && are_alike(function, store.address, other.address, MAX_ADDRESS_DEPTH)
            };
            let is_scalar = is_scalar_variable(function, store.address)
                && subscripts.is_invariant(store.address);
            if !is_scalar || !rivals.iter().all(is_same) {
                return None;
            }
            let sets = |reference: &Reference| reference.is_store && reference.is_certain;
            let mut by_stretch = rivals.chunk_by(|one, next| one.stretch == next.stretch);
            // No value passes from one stretch to another, so the lanes can share the variable.
            if by_stretch.all(|references| sets(references[0])) {
                continue;
            }
            let first = rivals[0];
            if !sets(first) || !self.stretches[first.stretch].indices.is_empty() {
                return None;
            }
            if first.op == store.op {
                variables.push(rivals.iter().map(|rival| rival.op).collect());
            }
        }
        Some(variables)
    }

    /// The values of the body that are used outside the stretch that defines them.
    fn crossing(&self, function: &Function) -> IndexSet<Value> {
        let mut crossing = IndexSet::new();
        for (op, nest) in &self.loops {
            let parameters = &function.parameters(nest.body)[nest.indices.len()..];
            crossing.extend(nest.carried.iter().chain(parameters).chain(&function[*op].results));
        }
        let mut earlier = FxHashSet::default();
        for stretch in &self.stretches {
            let ops = stretch.ops.iter().map(|&op| &function[op]);
            crossing.extend(
                ops.clone().flat_map(|op| op.uses()).filter(|value| earlier.contains(value)),
            );
            earlier.extend(ops.flat_map(|op| op.results.iter().copied()));
        }
        crossing
    }
}

pub fn is_scalar_variable(function: &Function, address: Value) -> bool {
    let is_declared = function
        .producer(address)
        .is_some_and(|op| matches!(op.kind, OpKind::Descriptor(Descriptor::Declare(_))));
    is_declared && matches!(Origin::of(function, address).root, Root::Variable { .. })
}
