//! Subscripts as polynomials, to tell which iterations can reach the same element.

use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    /// A value that is the same in every iteration.
    Invariant(usize),
    /// Counts from 0 along this index of the DO CONCURRENT.
    Index(usize),
    /// Counts from 0 along a loop or section within the iteration.
    Inner(usize),
}

/// How many values each counter takes, where that is known and invariant.
pub type Extents = FxHashMap<Symbol, Polynomial>;

/// The coefficient, never zero, of each sorted product of symbols.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Polynomial(BTreeMap<Vec<Symbol>, i128>);

fn is_counter(symbol: &Symbol) -> bool {
    !matches!(symbol, Symbol::Invariant(_))
}

impl Polynomial {
    pub fn constant(value: i128) -> Polynomial {
        Polynomial::default().with_term(Vec::new(), value)
    }

    pub fn symbol(symbol: Symbol) -> Polynomial {
        Polynomial::default().with_term(vec![symbol], 1)
    }

    fn with_term(mut self, mut product: Vec<Symbol>, coefficient: i128) -> Polynomial {
        product.sort();
        let sum = self.0.remove(&product).unwrap_or(0).wrapping_add(coefficient);
        if sum != 0 {
            self.0.insert(product, sum);
        }
        self
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i128, other: &Polynomial) -> Polynomial {
        other.0.iter().fold(self.clone(), |sum, (product, coefficient)| {
            sum.with_term(product.clone(), coefficient.wrapping_mul(factor))
        })
    }

    pub fn times(&self, other: &Polynomial) -> Polynomial {
        let mut result = Polynomial::default();
        for (left, left_coefficient) in &self.0 {
            for (right, right_coefficient) in &other.0 {
                let coefficient = left_coefficient.wrapping_mul(*right_coefficient);
                result = result.with_term([&left[..], right].concat(), coefficient);
            }
        }
        result
    }

    /// How many factors it has in all, which bounds the cost of working with it.
    pub fn length(&self) -> usize {
        self.0.keys().map(Vec::len).sum()
    }

    fn as_constant(&self) -> Option<i128> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    pub fn is_invariant(&self) -> bool {
        !self.0.keys().flatten().any(is_counter)
    }

    pub fn follows_an_index(&self) -> bool {
        self.0.keys().flatten().any(|symbol| matches!(symbol, Symbol::Index(_)))
    }

    /// They differ whatever values the counters have in each, as `2*i` and `2*j + 1` do.
    pub fn is_never(&self, other: &Polynomial) -> bool {
        let Some(distance) = self.plus(-1, other).as_constant() else { return false };
        let steps = self.0.iter().filter(|(product, _)| product.iter().any(is_counter));
        match steps.fold(0, |divisor, (_, step)| greatest_common_divisor(divisor, *step)) {
            0 => distance != 0,
            divisor => distance.wrapping_rem(divisor) != 0,
        }
    }

    /// The counters whose values follow from that of the polynomial. That is all of them or none:
    /// all if they are like the digits of a number, as in `i + n * j` with `i` below `n`.
    pub fn determined_counters(&self, extents: &Extents) -> Option<Vec<Symbol>> {
        let mut strides = self.strides()?;
        let smallest = strides
            .iter()
            .filter_map(|(&counter, stride)| Some((stride.as_constant()?.unsigned_abs(), counter)));
        let mut digit = strides.remove_entry(&smallest.min()?.1)?;
        let mut counters = vec![digit.0];
        while !strides.is_empty() {
            let (counter, stride) = &digit;
            let reach = stride.times(extents.get(counter)?);
            let slack = |(&next, longer): (&Symbol, &Polynomial)| {
                let gap = longer.plus(-1, &reach).multiple_of(stride)?;
                (gap >= 0).then_some((gap, next))
            };
            digit = strides.remove_entry(&strides.iter().filter_map(slack).min()?.1)?;
            counters.push(digit.0);
        }
        Some(counters)
    }

    /// What multiplies each counter, unless counters multiply each other.
    fn strides(&self) -> Option<BTreeMap<Symbol, Polynomial>> {
        let mut strides = BTreeMap::<Symbol, Polynomial>::new();
        for (product, &coefficient) in &self.0 {
            let (counters, factors): (Vec<Symbol>, _) = product.iter().partition(|s| is_counter(s));
            match counters[..] {
                [] => {}
                [counter] => {
                    let stride = strides.remove(&counter).unwrap_or_default();
                    strides.insert(counter, stride.with_term(factors, coefficient));
                }
                _ => return None,
            }
        }
        Some(strides)
    }

    /// The whole number by which `unit` must be multiplied to give this.
    fn multiple_of(&self, unit: &Polynomial) -> Option<i128> {
        let (product, coefficient) = unit.0.first_key_value()?;
        let factor = self.0.get(product).unwrap_or(&0).checked_div(*coefficient)?;
        (Polynomial::default().plus(factor, unit) == *self).then_some(factor)
    }
}

fn greatest_common_divisor(first: i128, second: i128) -> i128 {
    if second == 0 { first } else { greatest_common_divisor(second, first.wrapping_rem(second)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whatever is claimed of `a*i + b*j + c`, trying every value must confirm.
    #[test]
    fn claims_agree_with_enumeration() {
        let counters = [Symbol::Index(0), Symbol::Index(1)];
        let [i, j] = counters.map(Polynomial::symbol);
        let extents =
            Extents::from_iter(counters.into_iter().zip([3, 4].map(Polynomial::constant)));
        let mut proofs = 0;
        for (a, b) in (-6..=6).flat_map(|a| (-6..=6).map(move |b| (a, b))) {
            let subscript = Polynomial::default().plus(a, &i).plus(b, &j);
            let values: Vec<i128> = (0..12).map(|at| a * (at % 3) + b * (at / 3)).collect();
            if subscript.determined_counters(&extents).is_some_and(|found| found.len() == 2) {
                assert_eq!(std::collections::BTreeSet::from_iter(&values).len(), 12, "{a} {b}");
                proofs += 1;
            }
            for c in 0..4 {
                if subscript.is_never(&subscript.plus(1, &Polynomial::constant(c))) {
                    assert!(values.iter().all(|value| !values.contains(&(value + c))));
                }
            }
        }
        assert!(proofs >= 16);
    }
}
