//! Reductions, searches and products of arrays.

use super::arithmetic::{binary, compare, convert};
use super::{Failure, Folded, Folder, at, dimension, index_at, quad};
use crate::prelude::*;
use Intrinsic::*;
use std::cmp::Ordering;

/// The elements that a mask lets through, each with its position along a dimension, or in the
/// whole array.
type Lane<'c> = Vec<(u64, &'c Scalar)>;

impl Folder<'_> {
    /// `None` for any other intrinsic. `ty` is that of the first argument.
    pub(super) fn reduction(
        &self,
        intrinsic: Intrinsic,
        ty: Type,
        arguments: &[Option<&Constant>],
    ) -> Option<Folded<Constant>> {
        let argument = |index: usize| arguments.get(index).copied().flatten();
        let array = argument(0)?;
        Some(match intrinsic {
            All | Any | Count | Parity | Sum | Product | Maxval | Minval | Iall | Iany
            | Iparity | Norm2 => self.by_lane(array, argument(1), argument(2), |lane| {
                reduce(intrinsic, ty, array.length(), &lane)
            }),
            Maxloc | Minloc => self.locate(array, &arguments[1..], |lane| {
                extreme(intrinsic == Maxloc, lane).map(|found| found.0)
            }),
            Findloc => {
                let value = argument(1)?.element(0);
                let is_match =
                    |each: &&(u64, &Scalar)| compare(each.1, value) == Some(Ordering::Equal);
                self.locate(array, &arguments[2..], |lane| {
                    lane.iter().find(is_match).map(|found| found.0)
                })
            }
            DotProduct | Matmul => self.product(intrinsic == DotProduct, array, argument(1)?),
            _ => return None,
        })
    }

    fn by_lane<'c>(
        &self,
        array: &'c Constant,
        dim: Option<&Constant>,
        mask: Option<&Constant>,
        mut result: impl FnMut(Lane<'c>) -> Folded<Scalar>,
    ) -> Folded<Constant> {
        self.check_count(array.count())?;
        let element = |index: &[u64]| {
            mask.is_none_or(|mask| at(mask, index).is_true()).then(|| at(array, index))
        };
        if dim.is_none() {
            let all = (0..array.count()).filter_map(|position| {
                Some((position, element(&index_at(position, array.extents()))?))
            });
            return result(all.collect()).map(Constant::from);
        }
        let mut extents = array.extents().to_vec();
        let dim = dimension(dim, extents.len())?;
        let extent = extents.remove(dim);
        self.generate(extents, |lane| {
            result(
                (0..extent)
                    .filter_map(|place| {
                        Some((place, element(&[&lane[..dim], &[place], &lane[dim..]].concat())?))
                    })
                    .collect(),
            )
        })
    }

    /// `options` are DIM, MASK and BACK.
    fn locate(
        &self,
        array: &Constant,
        options: &[Option<&Constant>],
        find: impl Fn(&Lane) -> Option<u64>,
    ) -> Folded<Constant> {
        let places = self.by_lane(array, options[0], options[1], |mut lane| {
            if options[2].is_some_and(|back| back.element(0).is_true()) {
                lane.reverse();
            }
            Ok(Scalar::Integer(find(&lane).map_or(0, |place| i128::from(place) + 1)))
        })?;
        if options[0].is_some() {
            return Ok(places);
        }
        let index = (places.element(0).integer() as u64)
            .checked_sub(1)
            .map(|position| index_at(position, array.extents()));
        self.generate(vec![array.extents().len() as u64], |dimension| {
            Ok(Scalar::Integer(
                index.as_ref().map_or(0, |index| i128::from(index[dimension[0] as usize]) + 1),
            ))
        })
    }

    fn product(&self, conjugates: bool, left: &Constant, right: &Constant) -> Folded<Constant> {
        let ty = self.expr.ty;
        let rows = left.extents().len() - 1;
        let (&inner, columns) = right.extents().split_first().ok_or(Failure::NotConstant)?;
        self.check_count(left.count().saturating_mul(columns.first().copied().unwrap_or(1)) / 4)?;
        let (add, multiply) = match ty {
            Type::Logical(_) => (BinaryOp::Or, BinaryOp::And),
            _ => (BinaryOp::Add, BinaryOp::Multiply),
        };
        self.generate([&left.extents()[..rows], columns].concat(), |index| {
            (0..inner).try_fold(number(0, ty)?, |sum, k| {
                let factor = match at(left, &[&index[..rows], &[k]].concat()) {
                    &Scalar::Complex(x, y) if conjugates => Scalar::Complex(x, -y),
                    factor => factor.clone(),
                };
                binary(
                    add,
                    &sum,
                    &binary(multiply, &factor, at(right, &[&[k], &index[rows..]].concat()))?,
                )
            })
        })
    }
}

fn number(value: i128, ty: Type) -> Folded<Scalar> {
    convert(&Scalar::Integer(value), Type::Integer(16), ty)
}

/// The first largest or smallest element; a NaN only if there is nothing else.
fn extreme<'c>(largest: bool, lane: &Lane<'c>) -> Option<(u64, &'c Scalar)> {
    let wanted = if largest { Ordering::Greater } else { Ordering::Less };
    let is_nan = |value| compare(value, value).is_none();
    let is_better = |new, best| compare(new, best) == Some(wanted) || is_nan(best) && !is_nan(new);
    lane.iter().copied().reduce(|best, new| if is_better(new.1, best.1) { new } else { best })
}

fn reduce(intrinsic: Intrinsic, ty: Type, length: u64, lane: &Lane) -> Folded<Scalar> {
    let mut values = lane.iter().map(|each| each.1);
    let trues = || lane.iter().filter(|each| each.1.is_true()).count();
    Ok(match intrinsic {
        All => Scalar::logical(trues() == lane.len()),
        Any => Scalar::logical(trues() > 0),
        Parity => Scalar::logical(trues() % 2 == 1),
        Count => Scalar::Integer(trues() as i128),
        Iall => Scalar::Integer(values.fold(-1, |bits, value| bits & value.integer())),
        Iany => Scalar::Integer(values.fold(0, |bits, value| bits | value.integer())),
        Iparity => Scalar::Integer(values.fold(0, |bits, value| bits ^ value.integer())),
        Sum => values.try_fold(number(0, ty)?, |sum, value| binary(BinaryOp::Add, &sum, value))?,
        Product => values.try_fold(number(1, ty)?, |product, value| {
            binary(BinaryOp::Multiply, &product, value)
        })?,
        Norm2 => Scalar::Real(
            values
                .fold(Float::zero(16), |norm, value| quad::hypot(norm, value.real()))
                .convert(ty.kind()),
        ),
        _ => match (extreme(intrinsic == Maxval, lane), ty, intrinsic == Maxval) {
            (Some((_, value)), ..) => value.clone(),
            (None, Type::Real(kind), true) => Scalar::Real(-Float::huge(kind)),
            (None, Type::Real(kind), false) => Scalar::Real(Float::huge(kind)),
            (None, Type::Character(kind), largest) => Scalar::Text(
                vec![if largest { 0 } else { u32::MAX >> (32 - 8 * kind) }; length as usize].into(),
            ),
            (None, _, true) => Scalar::Integer(i128::MIN >> (128 - 8 * ty.kind())),
            (None, _, false) => Scalar::Integer(i128::MAX >> (128 - 8 * ty.kind())),
        },
    })
}
