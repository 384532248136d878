//! The designators of namelist input, such as `a(2:6:2)%name(1:3)`.

use super::{Group, Part};
use crate::io::child::Procedure;
use crate::io::error::{Error, Result};
use crate::variable::{Type, Variable};
use ferrotran_abi::Category;
use ferrotran_abi::descriptor::Dim;
use std::ops::Range;

pub enum Reading<'a> {
    Intrinsic(Type),
    Defined(&'a Procedure),
}

/// Elements that take values in turn.
pub struct Target<'a> {
    pub variable: Variable,
    pub reading: Reading<'a>,
    pub elements: Vec<Range<usize>>,
    /// The bytes of each element that a value goes to: all, unless there is a substring.
    pub bytes: Range<usize>,
}

/// Everything that `designator`, in lower case and without blanks, stands for.
pub fn resolve<'a>(group: &'a Group, designator: &'a str) -> Result<Vec<Target<'a>>> {
    let mut resolver = Resolver { designator, targets: Vec::new() };
    resolver.select(&mut group.members(), designator, false)?;
    Ok(resolver.targets)
}

struct Resolver<'a> {
    designator: &'a str,
    targets: Vec<Target<'a>>,
}

/// Splits `(inside)rest`.
fn parenthesised(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('(')?.split_once(')')
}

impl<'a> Resolver<'a> {
    fn error(&self, problem: &str) -> Error {
        Error::bad_value(format!("{problem} for namelist variable {}", self.designator))
    }

    /// `in_array` says that an earlier part of the designator is an array.
    fn select(
        &mut self,
        candidates: &mut dyn Iterator<Item = Part<'a>>,
        path: &str,
        in_array: bool,
    ) -> Result {
        let (name, mut rest) = path.split_at(path.find(['(', '%']).unwrap_or(path.len()));
        let Some(part) =
            candidates.flat_map(Part::with_inherited).filter(|part| part.name() == name).last()
        else {
            let message = format!("Cannot match namelist object name {}", self.designator);
            return Err(Error::bad_value(message));
        };
        let variable = part.variable();
        let mut elements = Vec::from_iter(Some(0..variable.count()));
        let mut is_array = !variable.dims().is_empty();
        if is_array && let Some((subscripts, after)) = parenthesised(rest) {
            rest = after;
            elements = self.section(variable.dims(), subscripts)?;
            is_array = subscripts.contains(':');
            // As an extension, the values after an element's go to the elements that follow it.
            if rest.is_empty() && !is_array && !in_array {
                elements[0].end = variable.count();
            }
        }
        if is_array && in_array {
            return Err(self.error("Multiple sub-objects with non-zero rank"));
        }
        match (variable.ty(), rest.strip_prefix('%')) {
            (Some(ty), None) => {
                let bytes = self.substring(ty, variable.elem_len(), rest)?;
                self.targets.push(Target {
                    variable,
                    reading: Reading::Intrinsic(ty),
                    elements,
                    bytes,
                });
            }
            (None, None)
                if let Some(procedure) = part.procedure()
                    && rest.is_empty() =>
            {
                let (reading, bytes) = (Reading::Defined(procedure), 0..variable.elem_len());
                self.targets.push(Target { variable, reading, elements, bytes });
            }
            (Some(_), Some(_)) => return Err(self.error("Component of a type that has none")),
            (None, Some(path)) => {
                for element in elements.into_iter().flatten() {
                    self.select(&mut part.components(element), path, in_array || is_array)?;
                }
            }
            (None, None) if rest.is_empty() => {
                for component in elements.into_iter().flatten().flat_map(|at| part.components(at)) {
                    let name = component.name();
                    self.select(&mut std::iter::once(component), name, false)?;
                }
            }
            (None, None) => return Err(self.error("Bad qualifier")),
        }
        Ok(())
    }

    fn bound(&self, text: &str, default: i64) -> Result<i64> {
        if text.is_empty() {
            Ok(default)
        } else {
            text.parse().map_err(|_| self.error("Bad index"))
        }
    }

    /// The positions in a dimension, from 0, that a subscript or triplet selects.
    fn positions(&self, dim: &Dim, subscript: &str) -> Result<Vec<usize>> {
        let upper = dim.lower + dim.extent - 1;
        let (first, last, step) = match subscript.split(':').collect::<Vec<_>>()[..] {
            [""] | [_, _, ""] => return Err(self.error("Null index field")),
            [index] => (index, index, ""),
            [first, last] => (first, last, ""),
            [first, last, step] => (first, last, step),
            _ => return Err(self.error("Bad index triplet")),
        };
        let (first, last) = (self.bound(first, dim.lower)?, self.bound(last, upper)?);
        let step = self.bound(step, 1)?;
        if [first, last].iter().any(|index| !(dim.lower..=upper).contains(index)) {
            return Err(self.error("Index out of range"));
        }
        if step == 0 || (last - first).signum() == -step.signum() {
            return Err(self.error("Bad range in index"));
        }
        Ok((0..=(last - first) / step).map(|n| (first + n * step - dim.lower) as usize).collect())
    }

    fn section(&self, dims: &[Dim], subscripts: &str) -> Result<Vec<Range<usize>>> {
        let subscripts: Vec<&str> = subscripts.split([',', ';']).collect();
        if subscripts.len() != dims.len() {
            return Err(self.error("Bad number of index fields"));
        }
        let (mut elements, mut span) = (vec![0], 1);
        for (dim, subscript) in dims.iter().zip(subscripts) {
            let positions = self.positions(dim, subscript)?;
            let slice = |position| elements.iter().map(move |inner| inner + position * span);
            elements = positions.into_iter().flat_map(slice).collect();
            span *= dim.extent as usize;
        }
        Ok(elements.into_iter().map(|element| element..element + 1).collect())
    }

    fn substring(&self, ty: Type, elem_len: usize, qualifier: &str) -> Result<Range<usize>> {
        let range = match parenthesised(qualifier) {
            None if qualifier.is_empty() => return Ok(0..elem_len),
            Some((range, "")) if ty.category == Category::Character => range.split_once(':'),
            _ => None,
        };
        let (first, last) = range.ok_or_else(|| self.error("Bad qualifier"))?;
        let kind = usize::from(ty.kind);
        let length = (elem_len / kind) as i64;
        let (first, last) = (self.bound(first, 1)?, self.bound(last, length)?);
        if first < 1 || last > length || first > last {
            return Err(self.error("Substring out of range"));
        }
        Ok((first as usize - 1) * kind..last as usize * kind)
    }
}
