//! Values known at compile time.

mod float;
mod image;

pub use float::{Float, Rounding};
pub(crate) use image::ImageBuilder;

use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// One element of a constant. Its Fortran type is that of the expression that holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    /// An integer, or a logical as it is stored.
    Integer(i128),
    Real(Float),
    Complex(Float, Float),
    /// Character codes, of any kind.
    Text(Rc<[u32]>),
    /// One value per component; `None` where it is unallocated, null or undefined.
    Structure(Rc<[Option<Constant>]>),
    /// The initial target of a scalar pointer or procedure pointer.
    Address {
        link_name: Rc<str>,
        offset: i64,
    },
    /// The initial target of any other pointer.
    Descriptor(Rc<crate::program::Image>),
}

/// A scalar or array value. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constant {
    extents: Vec<u64>,
    lower_bounds: Vec<i64>,
    /// Kept apart from the elements, as an array may have none.
    length: u64,
    elements: Rc<Elements>,
}

/// A sequence of scalars, with equal neighbours stored once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Elements {
    /// Each value with the index just past its run.
    runs: Vec<(Scalar, u64)>,
}

impl Elements {
    pub fn push(&mut self, value: Scalar, count: u64) {
        let end = self.count().saturating_add(count);
        match self.runs.last_mut() {
            _ if count == 0 => {}
            Some(last) if last.0 == value => last.1 = end,
            _ => self.runs.push((value, end)),
        }
    }

    pub fn count(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.1)
    }
}

impl FromIterator<Scalar> for Elements {
    fn from_iter<I: IntoIterator<Item = Scalar>>(values: I) -> Self {
        let mut elements = Elements::default();
        values.into_iter().for_each(|value| elements.push(value, 1));
        elements
    }
}

impl Constant {
    /// `length` counts only where there is no element to take it from.
    pub fn array(extents: Vec<u64>, length: u64, elements: Elements) -> Constant {
        let length = elements.runs.first().map_or(length, |run| run.0.text().len() as u64);
        let lower_bounds = vec![1; extents.len()];
        Constant { extents, lower_bounds, length, elements: Rc::new(elements) }
    }

    /// An array with `value` in every place.
    pub fn splat(extents: Vec<u64>, value: Scalar) -> Constant {
        let length = value.text().len() as u64;
        let mut elements = Elements::default();
        elements.push(value, element_count(&extents));
        Constant::array(extents, length, elements)
    }

    /// Empty for a scalar.
    pub fn extents(&self) -> &[u64] {
        &self.extents
    }

    /// Those of a named constant; otherwise ones.
    pub fn lower_bounds(&self) -> &[i64] {
        &self.lower_bounds
    }

    /// The number of characters in each element.
    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn count(&self) -> u64 {
        self.elements.count()
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        self.extents.is_empty().then(|| self.element(0))
    }

    /// The value of a scalar integer, or of a scalar logical as 0 or 1.
    pub fn as_integer(&self) -> Option<i128> {
        match self.as_scalar()? {
            Scalar::Integer(value) => Some(*value),
            _ => None,
        }
    }

    /// The element at a position in array element order, counted from zero.
    pub fn element(&self, index: u64) -> &Scalar {
        let runs = &self.elements.runs;
        &runs[runs.partition_point(|run| run.1 <= index)].0
    }

    /// Each stretch of equal elements, with its length.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = (&Scalar, u64)> {
        let runs = &self.elements.runs;
        let start = |index: usize| index.checked_sub(1).map_or(0, |before| runs[before].1);
        runs.iter().enumerate().map(move |(index, run)| (&run.0, run.1 - start(index)))
    }

    pub fn elements(&self) -> impl Iterator<Item = &Scalar> {
        self.runs().flat_map(|(value, count)| std::iter::repeat_n(value, count as usize))
    }

    pub(crate) fn with_lower_bounds(self, lower_bounds: Vec<i64>) -> Constant {
        Constant { lower_bounds, ..self }
    }

    /// The same elements under other extents, with lower bounds of one.
    pub(crate) fn reshaped(&self, extents: Vec<u64>) -> Constant {
        Constant { lower_bounds: vec![1; extents.len()], extents, ..self.clone() }
    }
}

impl From<Scalar> for Constant {
    fn from(value: Scalar) -> Constant {
        Constant::splat(Vec::new(), value)
    }
}

/// The number of elements of an array, saturating.
pub fn element_count(extents: &[u64]) -> u64 {
    extents.iter().fold(1, |count, &extent| count.saturating_mul(extent))
}

/// The accessors give a zero for a value of another type: callers have checked the type.
impl Scalar {
    pub fn logical(value: bool) -> Scalar {
        Scalar::Integer(value.into())
    }

    pub fn from_bytes(text: &[u8]) -> Scalar {
        Scalar::Text(text.iter().map(|&byte| u32::from(byte)).collect())
    }

    pub fn integer(&self) -> i128 {
        if let Scalar::Integer(value) = self { *value } else { 0 }
    }

    pub fn is_true(&self) -> bool {
        self.integer() != 0
    }

    /// A real, or the real part of a complex.
    pub fn real(&self) -> Float {
        match self {
            Scalar::Real(value) | Scalar::Complex(value, _) => *value,
            _ => Float::zero(4),
        }
    }

    pub fn imaginary(&self) -> Float {
        match self {
            Scalar::Complex(_, value) => *value,
            _ => Float::zero(self.real().kind()),
        }
    }

    pub fn text(&self) -> &[u32] {
        if let Scalar::Text(text) = self { text } else { &[] }
    }

    pub fn to_text(&self) -> String {
        self.text().iter().map(|&code| char::from_u32(code).unwrap_or('?')).collect()
    }

    /// A string cut or padded with blanks to `length`.
    pub fn with_length(&self, length: u64) -> Scalar {
        if self.text().len() as u64 == length {
            return self.clone();
        }
        let padded = self.text().iter().copied().chain(std::iter::repeat(u32::from(b' ')));
        Scalar::Text(padded.take(length as usize).collect())
    }
}

/// The integer of a kind that has the low bits of `value`.
pub fn wrap(value: i128, kind: crate::program::Kind) -> i128 {
    let unused = 128 - 8 * u32::from(kind);
    value << unused >> unused
}
