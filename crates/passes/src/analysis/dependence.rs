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

    /// Where the two addresses are equal, the index of `second` exceeds that of `first` by each of
    /// these. So two that differ mean never, and none means that nothing is known.
    pub fn distances(
        &self,
        index: Value,
        first: Value,
        second: Value,
    ) -> impl Iterator<Item = i64> {
        let others = self.subscripts(second);
        let fixed = self.subscripts(first).into_iter().filter(|own| self.is_invariant(own.array));
        fixed.filter_map(move |own| {
            let is_counterpart = |other: &&Subscript| {
                own.axis == other.axis
                    && are_alike(self.function, own.array, other.array, MAX_DEPTH)
            };
            let mut counterparts = others.iter().filter(is_counterpart);
            counterparts.find_map(|other| self.distance(index, own.value, other.value))
        })
    }

    /// For subscripts that are the same multiple of the index plus the same invariants.
    fn distance(&self, index: Value, first: Value, second: Value) -> Option<i64> {
        let [first, second] = [first, second].map(|subscript| {
            Affine::of(self.function, subscript, MAX_DEPTH, &|part| self.varying.contains(part))
        });
        let (first, second) = first.zip(second)?;
        let step = *first.terms.get(&index).filter(|&&factor| factor != 0)?;
        let match_up = |((&own, own_factor), (&other, other_factor))| {
            own_factor == other_factor
                && (own == index || self.is_invariant(own))
                && are_alike(self.function, own, other, MAX_DEPTH)
        };
        let gap = first.constant.checked_sub(second.constant)?;
        let are_parallel = first.terms.len() == second.terms.len()
            && first.terms.iter().zip(&second.terms).all(match_up);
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
