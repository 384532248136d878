//! The dependence test: in which iterations of a loop two references can reach the same element.

use crate::analysis::affine::Affine;
use crate::analysis::equality::are_alike;
use crate::analysis::invariance::Varying;
use ferrotran_ir::{Function, OpView, Owner, Selection, Value};

const MAX_DEPTH: u32 = 16;

pub struct Dependences<'a> {
    function: &'a Function,
    varying: Varying,
}

/// A subscript on the way to an address.
#[derive(Clone, Copy)]
struct Subscript {
    array: Value,
    axis: usize,
    value: Value,
}

impl<'a> Dependences<'a> {
    pub fn new(function: &'a Function, varying: Varying) -> Dependences<'a> {
        Dependences { function, varying }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varying.contains(value)
    }

    /// The two addresses differ whenever their iterations differ in this index.
    pub fn separates(&self, index: Value, first: Value, second: Value) -> bool {
        self.distances(index, first, second).any(|distance| distance == 0)
    }

    /// The two addresses differ in all iterations, as a subscript does by a constant.
    pub fn never_meet(&self, first: Value, second: Value) -> bool {
        let affine = |subscript| Affine::of(self.function, subscript, MAX_DEPTH, &|_| true);
        self.counterparts(first, second).any(|(own, other)| {
            let Some((own, other)) = affine(own).zip(affine(other)) else { return false };
            own.constant != other.constant && self.have_same_terms(&own, &other, None)
        })
    }

    /// Where the two addresses are equal, the index of `second` exceeds that of `first` by each of
    /// these. So two that differ mean never, and none means that nothing is known.
    pub fn distances(
        &self,
        index: Value,
        first: Value,
        second: Value,
    ) -> impl Iterator<Item = i64> {
        let pairs = self.counterparts(first, second);
        pairs.filter_map(move |(own, other)| self.distance(index, own, other))
    }

    /// The pairs of subscripts that select along one axis of one array.
    fn counterparts(&self, first: Value, second: Value) -> impl Iterator<Item = (Value, Value)> {
        let others = self.subscripts(second);
        let fixed = self.subscripts(first).into_iter().filter(|own| self.is_invariant(own.array));
        fixed.flat_map(move |own| {
            let is_counterpart = |other: &&Subscript| {
                own.axis == other.axis
                    && are_alike(self.function, own.array, other.array, MAX_DEPTH)
            };
            Vec::from_iter(
                others.iter().filter(is_counterpart).map(|other| (own.value, other.value)),
            )
        })
    }

    /// Apart from the index, the terms must not change in the loop.
    fn have_same_terms(&self, first: &Affine, second: &Affine, index: Option<Value>) -> bool {
        let match_up = |((&own, own_factor), (&other, other_factor))| {
            own_factor == other_factor
                && (Some(own) == index || self.is_invariant(own))
                && are_alike(self.function, own, other, MAX_DEPTH)
        };
        first.terms.len() == second.terms.len()
            && first.terms.iter().zip(&second.terms).all(match_up)
    }

    /// For subscripts that are the same multiple of the index plus the same invariants.
    fn distance(&self, index: Value, first: Value, second: Value) -> Option<i64> {
        let [first, second] = [first, second].map(|subscript| {
            Affine::of(self.function, subscript, MAX_DEPTH, &|part| self.varying.contains(part))
        });
        let (first, second) = first.zip(second)?;
        let step = *first.terms.get(&index).filter(|&&factor| factor != 0)?;
        let gap = first.constant.checked_sub(second.constant)?;
        let are_parallel = self.have_same_terms(&first, &second, Some(index));
        if are_parallel && gap.checked_rem(step)? == 0 { gap.checked_div(step) } else { None }
    }

    fn subscripts(&self, mut address: Value) -> Vec<Subscript> {
        let mut found = Vec::new();
        while let Some(op) = self.function.producer(address) {
            match op.view() {
                OpView::Element { view: array, subscripts } => {
                    let numbered = subscripts.iter().enumerate();
                    found.extend(numbered.map(|(axis, &value)| Subscript { array, axis, value }));
                }
                OpView::Slice { view: array, axes, selections } => {
                    for (axis, selection) in Selection::decode(axes, selections).iter().enumerate()
                    {
                        if let &Selection::At(value) = selection {
                            found.push(Subscript { array, axis, value });
                        }
                    }
                }
                // Different elements own different allocations.
                OpView::LoadView { address: owner, stored } if stored.owner != Owner::Pointer => {
                    address = owner;
                    continue;
                }
                _ => {}
            }
            let Some(base) = op.base() else { break };
            address = base;
        }
        found
    }
}
