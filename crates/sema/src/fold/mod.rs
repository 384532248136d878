//! Evaluation of expressions whose operands are constant.

mod arithmetic;
mod array;
mod elemental;
mod inquiry;
mod quad;
mod reduction;
mod series;

pub(crate) use arithmetic::compare;
pub(crate) use array::select;
pub(crate) use series::{LONGEST_SERIES, series};

use crate::constant::element_count;
use crate::prelude::*;

/// The most elements that are worked out one by one for a value that must be constant.
pub(crate) const LARGEST_ARRAY: u64 = 1 << 22;
/// The same for any other value, which beyond that is better left to run time.
pub(crate) const LARGEST_OPTIONAL_ARRAY: u64 = 1 << 14;
/// The most characters or bytes that are held one by one.
pub(crate) const LARGEST_BYTES: u64 = 1 << 26;

#[derive(Debug)]
pub(crate) enum Failure {
    NotConstant,
    TooLarge,
    /// The operands are outside the operation's domain; a message for the user.
    Invalid(String),
    /// As `Invalid`, but real programs have these in code that never runs.
    OutOfBounds(String),
}

pub(crate) type Folded<T> = Result<T, Failure>;

fn invalid<T>(message: impl Into<String>) -> Folded<T> {
    Err(Failure::Invalid(message.into()))
}

fn constant(expr: &Expr) -> Folded<&Constant> {
    expr.as_constant().ok_or(Failure::NotConstant)
}

fn integer_or(expr: Option<&Expr>, default: i128) -> Folded<i128> {
    expr.map_or(Some(default), Expr::as_integer).ok_or(Failure::NotConstant)
}

/// Folds one node. Integer results are exact, and may be too large for their kind.
pub(crate) struct Folder<'p> {
    pub program: &'p Program,
    pub expr: &'p Expr,
    /// The most elements to work out one by one.
    pub limit: u64,
}

impl Folder<'_> {
    pub fn fold(&self) -> Folded<Constant> {
        let ty = self.expr.ty;
        match &self.expr.kind {
            ExprKind::Parenthesised(inner) => {
                constant(inner).map(|value| value.reshaped(value.extents().to_vec()))
            }
            ExprKind::Convert(value) => {
                self.elementwise(&[constant(value)?], |x| arithmetic::convert(x[0], value.ty, ty))
            }
            ExprKind::Unary(op, value) => {
                self.elementwise(&[constant(value)?], |x| arithmetic::unary(*op, x[0]))
            }
            ExprKind::Binary(op, left, right) => self
                .elementwise(&[constant(left)?, constant(right)?], |x| {
                    arithmetic::binary(*op, x[0], x[1])
                }),
            ExprKind::ComplexPart { base, imaginary } => self
                .elementwise(&[constant(base)?], |z| {
                    Ok(Scalar::Real(if *imaginary { z[0].imaginary() } else { z[0].real() }))
                }),
            ExprKind::Component { base, index } => self.component(base, *index),
            ExprKind::Subscript { base, subscripts } => self.subscript(base, subscripts),
            ExprKind::Substring { base, start, end } => {
                self.substring(constant(base)?, start.as_deref(), end.as_deref())
            }
            ExprKind::Array { items, length } => self.array_constructor(items, length.as_deref()),
            ExprKind::Intrinsic(intrinsic, arguments) => self.intrinsic(*intrinsic, arguments),
            _ => Err(Failure::NotConstant),
        }
    }

    fn intrinsic(&self, intrinsic: Intrinsic, arguments: &[Option<Expr>]) -> Folded<Constant> {
        if let Some(result) = self.inquiry(intrinsic, arguments) {
            return result;
        }
        let values = arguments.iter().map(|argument| argument.as_ref().map(constant).transpose());
        let values = values.collect::<Folded<Vec<_>>>()?;
        let present: Vec<_> = values.iter().flatten().copied().collect();
        let first = arguments[0].as_ref().ok_or(Failure::NotConstant)?;
        self.reduction(intrinsic, first.ty, &values)
            .or_else(|| self.rearrangement(intrinsic, &values))
            .unwrap_or_else(|| {
                self.elementwise(&present, |x| {
                    elemental::apply(intrinsic, x, first.ty.kind(), self.expr.ty.kind())
                })
            })
    }

    /// The length of the result, for when it has no element to tell it.
    fn length(&self) -> u64 {
        self.program.constant_length(self.expr).unwrap_or(0)
    }

    fn check_count(&self, count: u64) -> Folded<()> {
        if count > self.limit { Err(Failure::TooLarge) } else { Ok(()) }
    }

    /// Applies `operation` once for each stretch over which no operand changes.
    fn elementwise(
        &self,
        operands: &[&Constant],
        mut operation: impl FnMut(&[&Scalar]) -> Folded<Scalar>,
    ) -> Folded<Constant> {
        let extents = operands
            .iter()
            .map(|operand| operand.extents())
            .find(|extents| !extents.is_empty())
            .unwrap_or(&[]);
        let total = element_count(extents);
        let mut runs: Vec<_> = operands.iter().map(|operand| operand.runs()).collect();
        let mut values = Vec::new();
        let mut left = vec![0; operands.len()];
        let mut elements = Elements::default();
        while elements.count() < total {
            for index in 0..operands.len() {
                if left[index] == 0 {
                    let (value, count) = runs[index].next().ok_or(Failure::NotConstant)?;
                    left[index] = if operands[index].extents().is_empty() { total } else { count };
                    if index < values.len() { values[index] = value } else { values.push(value) }
                }
            }
            let count = left.iter().copied().min().unwrap_or(total);
            elements.push(operation(&values)?, count);
            left.iter_mut().for_each(|left| *left -= count);
        }
        Ok(Constant::array(extents.to_vec(), self.length(), elements))
    }

    /// The array whose element at each index, counted from zeros, is given by `element`.
    fn generate(
        &self,
        extents: Vec<u64>,
        mut element: impl FnMut(&[u64]) -> Folded<Scalar>,
    ) -> Folded<Constant> {
        let count = element_count(&extents);
        self.check_count(count)?;
        let elements = (0..count)
            .map(|position| element(&index_at(position, &extents)))
            .collect::<Folded<_>>()?;
        Ok(Constant::array(extents, self.length(), elements))
    }
}

/// The index, counted from zeros, of a position in array element order.
fn index_at(mut position: u64, extents: &[u64]) -> Vec<u64> {
    let digit = |&extent: &u64| {
        let digit = position % extent;
        position /= extent;
        digit
    };
    extents.iter().map(digit).collect()
}

/// The element at an index counted from zeros; a scalar has the same at every index.
fn at<'c>(array: &'c Constant, index: &[u64]) -> &'c Scalar {
    let pairs = index.iter().zip(array.extents()).rev();
    array.element(pairs.fold(0, |position, (index, extent)| position * extent + index))
}

/// A DIM argument, counted from zero.
fn dimension(dim: Option<&Constant>, rank: usize) -> Folded<usize> {
    match dim.and_then(Constant::as_integer).unwrap_or(1) {
        dim if (1..=rank as i128).contains(&dim) => Ok(dim as usize - 1),
        dim => invalid(format!("DIM is {dim}, but must be between 1 and {rank}")),
    }
}
