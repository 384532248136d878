//! Parts of constants, array constructors, and the intrinsics that rearrange elements.

use super::{
    Failure, Folded, Folder, LARGEST_BYTES, at, constant, dimension, index_at, integer_or, invalid,
};
use crate::constant::element_count;
use crate::prelude::*;

/// The extents of a section, and the position in the whole array of each of its elements.
pub(crate) fn select(
    lower: &[i64],
    extents: &[u64],
    subscripts: &[Subscript],
    limit: u64,
    checked: bool,
) -> Folded<(Vec<u64>, Vec<i64>)> {
    let mut shape = Vec::new();
    let mut choices = Vec::new();
    for ((subscript, &first), &extent) in subscripts.iter().zip(lower).zip(extents) {
        let (first, last) = (i128::from(first), i128::from(first) + i128::from(extent) - 1);
        let indices: Vec<i128> = match subscript {
            Subscript::Vector(indices) if constant(indices)?.count() > limit => {
                return Err(Failure::TooLarge);
            }
            Subscript::Index(indices) | Subscript::Vector(indices) => {
                constant(indices)?.elements().map(Scalar::integer).collect()
            }
            Subscript::Triplet { lower, upper, stride } => {
                let start = integer_or(lower.as_deref(), first)?;
                let step = integer_or(stride.as_deref(), 1)?;
                let count = trip_count(start, integer_or(upper.as_deref(), last)?, step);
                if count > limit {
                    return Err(Failure::TooLarge);
                }
                (0..count.into()).map(|n| start + n * step).collect()
            }
        };
        if !matches!(subscript, Subscript::Index(_)) {
            shape.push(indices.len() as u64);
        }
        choices.push((indices, first, last));
    }
    match element_count(&shape) {
        0 => return Ok((shape, Vec::new())),
        count if count > limit => return Err(Failure::TooLarge),
        _ => {}
    }
    let mut positions = vec![0_i64];
    let mut stride = 1_i64;
    for (indices, first, last) in choices {
        if let Some(index) = indices.iter().find(|index| checked && !(first..=last).contains(index))
        {
            return Err(Failure::OutOfBounds(format!(
                "the subscript {index} is outside the bounds {first}:{last}"
            )));
        }
        let steps =
            indices.iter().map(|index| (index.wrapping_sub(first) as i64).wrapping_mul(stride));
        positions = steps
            .flat_map(|step| positions.iter().map(move |position| position.wrapping_add(step)))
            .collect();
        stride = stride.wrapping_mul((last - first + 1) as i64);
    }
    Ok((shape, positions))
}

fn field(structure: &Scalar, index: u32) -> Folded<&Constant> {
    let Scalar::Structure(values) = structure else { return Err(Failure::NotConstant) };
    values[index as usize].as_ref().ok_or(Failure::NotConstant)
}

impl Folder<'_> {
    pub(super) fn component(&self, base: &Expr, index: u32) -> Folded<Constant> {
        let value = constant(base)?;
        let object = &self.program.component(base, index).object;
        match value.as_scalar() {
            _ if object.indirection != Indirection::Direct => Err(Failure::NotConstant),
            Some(structure) => field(structure, index).cloned(),
            // An array component of an array has no value until subscripts pick an element of it.
            None if object.shape.rank() > 0 => Err(Failure::NotConstant),
            None => {
                self.elementwise(&[value], |each| Ok(field(each[0], index)?.element(0).clone()))
            }
        }
    }

    pub(super) fn subscript(&self, base: &Expr, subscripts: &[Subscript]) -> Folded<Constant> {
        let part = |array: &Constant| {
            let (extents, positions) =
                select(array.lower_bounds(), array.extents(), subscripts, self.limit, true)?;
            let elements =
                positions.into_iter().map(|position| array.element(position as u64).clone());
            Ok(Constant::array(extents, array.length(), elements.collect()))
        };
        match &base.kind {
            ExprKind::Component { base: parents, index } if parents.rank > 0 => self
                .elementwise(&[constant(parents)?], |each| {
                    Ok(part(field(each[0], *index)?)?.element(0).clone())
                }),
            _ => part(constant(base)?),
        }
    }

    pub(super) fn substring(
        &self,
        strings: &Constant,
        start: Option<&Expr>,
        end: Option<&Expr>,
    ) -> Folded<Constant> {
        let length = strings.length();
        let range = match (integer_or(start, 1)?, integer_or(end, length.into())?) {
            (start, end) if end < start => 0..0,
            (start @ 1.., end) if end <= length.into() => start as usize - 1..end as usize,
            (start, end) => {
                return Err(Failure::OutOfBounds(format!(
                    "the substring {start}:{end} is outside 1:{length}"
                )));
            }
        };
        self.elementwise(&[strings], |each| Ok(Scalar::Text(each[0].text()[range.clone()].into())))
    }

    pub(super) fn array_constructor(
        &self,
        items: &[ListItem],
        length: Option<&Expr>,
    ) -> Folded<Constant> {
        let length = length
            .map(|length| integer_or(Some(length), 0))
            .transpose()?
            .map(|length| length.max(0) as u64);
        if let ([ListItem::Value(only)], None) = (items, length) {
            return constant(only).map(|all| all.reshaped(vec![all.count()]));
        }
        let mut elements = Elements::default();
        let mut runs = 0;
        for item in items {
            let ListItem::Value(value) = item else { return Err(Failure::NotConstant) };
            for (value, count) in constant(value)?.runs() {
                runs += 1;
                if runs > super::LARGEST_ARRAY
                    || length.unwrap_or(0).saturating_mul(runs) > LARGEST_BYTES
                {
                    return Err(Failure::TooLarge);
                }
                elements.push(
                    length.map_or_else(|| value.clone(), |length| value.with_length(length)),
                    count,
                );
            }
        }
        Ok(Constant::array(vec![elements.count()], self.length(), elements))
    }

    /// `None` for any other intrinsic.
    pub(super) fn rearrangement(
        &self,
        intrinsic: Intrinsic,
        arguments: &[Option<&Constant>],
    ) -> Option<Folded<Constant>> {
        Some(match (intrinsic, arguments) {
            (Intrinsic::Transpose, &[Some(matrix)]) => self
                .generate(matrix.extents().iter().rev().copied().collect(), |index| {
                    Ok(at(matrix, &[index[1], index[0]]).clone())
                }),
            (Intrinsic::Reshape, &[Some(source), Some(shape), pad, order]) => {
                self.reshape(source, shape, pad, order)
            }
            (Intrinsic::Spread, &[Some(source), dim, Some(copies)]) => {
                self.spread(source, dim, copies)
            }
            (Intrinsic::Cshift, &[Some(array), Some(shift), dim]) => {
                self.shift(array, shift, dim, None)
            }
            (Intrinsic::Eoshift, &[Some(array), Some(shift), boundary, dim]) => {
                let zeros = vec![0; self.program.size_of(self.expr.ty) as usize];
                let blank = Constant::from_bytes(&zeros, self.expr.ty, 0, Vec::new(), self.program);
                let blank =
                    blank.map(|blank| Constant::from(blank.element(0).with_length(array.length())));
                boundary
                    .or(blank.as_ref())
                    .ok_or(Failure::NotConstant)
                    .and_then(|boundary| self.shift(array, shift, dim, Some(boundary)))
            }
            (Intrinsic::Pack, &[Some(array), Some(mask), vector]) => self.pack(array, mask, vector),
            (Intrinsic::Unpack, &[Some(vector), Some(mask), Some(field)]) => {
                let mut next = vector.elements();
                self.generate(mask.extents().to_vec(), |index| match at(mask, index).is_true() {
                    true => next.next().cloned().map_or_else(
                        || invalid("VECTOR has fewer elements than MASK has true ones"),
                        Ok,
                    ),
                    false => Ok(at(field, index).clone()),
                })
            }
            _ => return None,
        })
    }

    fn reshape(
        &self,
        source: &Constant,
        shape: &Constant,
        pad: Option<&Constant>,
        order: Option<&Constant>,
    ) -> Folded<Constant> {
        let Ok(extents) = shape
            .elements()
            .map(|extent| u64::try_from(extent.integer()))
            .collect::<Result<Vec<_>, _>>()
        else {
            return invalid("SHAPE has a negative element");
        };
        let count = element_count(&extents);
        let pad = pad.filter(|pad| pad.count() > 0);
        if count > source.count() && pad.is_none() {
            return invalid(format!(
                "SOURCE has {} elements, but SHAPE needs {count}",
                source.count()
            ));
        } else if count == source.count() && order.is_none() {
            return Ok(source.reshaped(extents));
        }
        let natural: Vec<_> = (1..=extents.len() as i128).collect();
        let order = order.map_or_else(
            || natural.clone(),
            |order| order.elements().map(Scalar::integer).collect(),
        );
        if order.len() != natural.len()
            || !natural.iter().all(|dimension| order.contains(dimension))
        {
            return invalid("ORDER must name each dimension once");
        }
        self.generate(extents.clone(), |index| {
            let dimensions = order.iter().rev().map(|&dimension| dimension as usize - 1);
            let position = dimensions
                .fold(0, |position, dimension| position * extents[dimension] + index[dimension]);
            Ok(match (position.checked_sub(source.count()), pad) {
                (Some(beyond), Some(pad)) => pad.element(beyond % pad.count()).clone(),
                _ => source.element(position).clone(),
            })
        })
    }

    fn spread(
        &self,
        source: &Constant,
        dim: Option<&Constant>,
        copies: &Constant,
    ) -> Folded<Constant> {
        let mut extents = source.extents().to_vec();
        let dim = dimension(dim, extents.len() + 1)?;
        extents.insert(dim, copies.element(0).integer().clamp(0, i64::MAX.into()) as u64);
        match source.as_scalar() {
            Some(value) => Ok(Constant::splat(extents, value.clone())),
            None => self.generate(extents, |index| {
                Ok(at(source, &[&index[..dim], &index[dim + 1..]].concat()).clone())
            }),
        }
    }

    /// A circular shift, unless there is a boundary.
    fn shift(
        &self,
        array: &Constant,
        shift: &Constant,
        dim: Option<&Constant>,
        boundary: Option<&Constant>,
    ) -> Folded<Constant> {
        let dim = dimension(dim, array.extents().len())?;
        let extent = i128::from(array.extents()[dim]);
        let mut lanes = array.extents().to_vec();
        lanes.remove(dim);
        if [Some(shift), boundary]
            .iter()
            .flatten()
            .any(|each| each.as_scalar().is_none() && each.extents() != lanes)
        {
            return invalid(format!(
                "SHIFT and BOUNDARY must be scalars or have the shape {lanes:?}"
            ));
        }
        self.generate(array.extents().to_vec(), |index| {
            let lane = [&index[..dim], &index[dim + 1..]].concat();
            let place = at(shift, &lane).integer().saturating_add(index[dim].into());
            if let Some(boundary) = boundary.filter(|_| !(0..extent).contains(&place)) {
                return Ok(at(boundary, &lane).with_length(array.length()));
            }
            let mut from = index.to_vec();
            from[dim] = place.rem_euclid(extent) as u64;
            Ok(at(array, &from).clone())
        })
    }

    fn pack(
        &self,
        array: &Constant,
        mask: &Constant,
        vector: Option<&Constant>,
    ) -> Folded<Constant> {
        self.check_count(array.count().max(vector.map_or(0, Constant::count)))?;
        let is_chosen = |&position: &u64| at(mask, &index_at(position, array.extents())).is_true();
        let mut chosen: Vec<_> =
            (0..array.count()).filter(is_chosen).map(|position| array.element(position)).collect();
        if let Some(vector) = vector {
            if vector.count() < chosen.len() as u64 {
                return invalid("VECTOR has fewer elements than MASK has true ones");
            }
            chosen.extend(vector.elements().skip(chosen.len()));
        }
        Ok(Constant::array(
            vec![chosen.len() as u64],
            array.length(),
            chosen.into_iter().cloned().collect(),
        ))
    }
}
