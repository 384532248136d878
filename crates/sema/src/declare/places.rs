//! Where in its variable a designator with constant subscripts lies.

use crate::constant::element_count;
use crate::fold::{self, LARGEST_ARRAY};
use crate::prelude::*;

/// The storage of a designator: runs of `count` adjacent elements, each at one of `offsets`.
pub(super) struct Places {
    pub variable: VariableId,
    pub offsets: Vec<i64>,
    pub count: u64,
}

impl Analyser<'_> {
    /// The variable that a designator is part of, and the offset there of its first byte.
    pub(super) fn first_byte(&self, designator: &Expr) -> Res<(VariableId, i64)> {
        let places = self.places(designator, false, false)?;
        Ok((places.variable, places.offsets.first().copied().unwrap_or(0)))
    }

    /// With `as_pointer`, the storage of a pointer itself. Unless `checked`, a subscript may be
    /// out of bounds, as EQUIVALENCE has always allowed.
    pub(super) fn places(&self, designator: &Expr, as_pointer: bool, checked: bool) -> Res<Places> {
        let span = designator.span;
        let not_constant = || self.error(span, "the subscripts and bounds here must be constant");
        let count_of =
            |object: &Object| match object.indirection {
                Indirection::Direct if self.program.storage_of(object).is_some() => {
                    Ok(object.shape.constant_bounds().map_or(0, |bounds| element_count(&bounds.1)))
                }
                Indirection::Direct => Err(not_constant()),
                _ if as_pointer => Ok(1),
                _ => Err(self
                    .error(span, "what is allocatable or a pointer has no fixed place in memory")),
            };
        // Each element of `base`, moved by each of `steps`.
        let within = |base: &Expr, steps: &[i64], count: u64| {
            let outer = self.places(base, false, checked)?;
            let size = self.element_bytes(base);
            if outer.count.saturating_mul((outer.offsets.len() * steps.len()) as u64)
                > LARGEST_ARRAY
            {
                bail!(self, span, "this names more than {LARGEST_ARRAY} separate places");
            }
            let elements = outer
                .offsets
                .iter()
                .flat_map(|start| (0..outer.count as i64).map(move |n| start + n * size));
            let offsets =
                elements.flat_map(|element| steps.iter().map(move |step| element + step)).collect();
            Ok(Places { variable: outer.variable, offsets, count })
        };
        match &designator.kind {
            &ExprKind::Variable(variable) => Ok(Places {
                variable,
                offsets: vec![0],
                count: count_of(&self.program.variables[variable].object)?,
            }),
            ExprKind::Component { base, index } => {
                let component = self.program.component(base, *index);
                within(base, &[component.offset as i64], count_of(&component.object)?)
            }
            ExprKind::ComplexPart { base, imaginary } => {
                within(base, &[i64::from(*imaginary) * self.element_bytes(designator)], 1)
            }
            ExprKind::Substring { base, start, .. } => {
                let start = start
                    .as_ref()
                    .map_or(Some(1), |start| start.as_integer())
                    .ok_or_else(not_constant)?;
                let length = self.program.constant_length(designator).ok_or_else(not_constant)?;
                let whole = self.program.constant_length(base).unwrap_or(0);
                if checked
                    && length > 0
                    && (start < 1 || start - 1 + i128::from(length) > whole.into())
                {
                    bail!(
                        self,
                        span,
                        "this substring is outside its string, whose length is {whole}"
                    );
                }
                within(base, &[(start as i64 - 1) * i64::from(base.ty.kind())], 1)
            }
            ExprKind::Subscript { base, subscripts } => {
                let object = self
                    .program
                    .whole_object(base)
                    .ok_or_else(|| self.error(span, "this is not a variable"))?;
                count_of(object)?;
                let (lower, extents) = object.shape.constant_bounds().ok_or_else(not_constant)?;
                let selected = fold::select(&lower, &extents, subscripts, LARGEST_ARRAY, checked);
                let (_, positions) = selected.map_err(|failure| self.fold_error(failure, span))?;
                let size = self.element_bytes(base);
                let steps = positions.iter().map(|position| position.wrapping_mul(size));
                match &base.kind {
                    ExprKind::Component { base: parent, index } => {
                        let offset = self.program.component(parent, *index).offset as i64;
                        within(parent, &steps.map(|step| offset + step).collect::<Vec<_>>(), 1)
                    }
                    _ => Ok(Places {
                        offsets: steps.collect(),
                        count: 1,
                        ..self.places(base, false, checked)?
                    }),
                }
            }
            _ => bail!(self, span, "this is not a variable"),
        }
    }

    pub(super) fn element_bytes(&self, value: &Expr) -> i64 {
        (self.program.size_of(value.ty) * self.program.constant_length(value).unwrap_or(1)) as i64
    }
}
