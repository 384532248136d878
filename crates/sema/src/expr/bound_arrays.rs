//! An array that stands for one bound or subscript in each dimension, as in `a(@at)` and
//! `allocate(b(lbound(a):ubound(a)))` (Fortran 2023).

use crate::prelude::*;
use ast::ArgValue;
use ferrotran_abi::descriptor::MAX_RANK;

impl<'a> Analyser<'a> {
    /// The parts of a range such as `lower:upper`, for each dimension that it stands for. With no
    /// array among them that is one. `None` marks a part that is left out.
    pub fn by_dimension<const N: usize>(
        &mut self,
        parts: [Option<&'a ast::Expr>; N],
        may_be_arrays: bool,
        what: &str,
    ) -> Res<Vec<[Option<Expr>; N]>> {
        let mut values = [const { None }; N];
        for (value, part) in values.iter_mut().zip(parts) {
            *value = part.map(|part| self.expr(part)).transpose()?;
        }
        self.split_by_dimension(values, may_be_arrays, what)
    }

    fn split_by_dimension<const N: usize>(
        &mut self,
        values: [Option<Expr>; N],
        may_be_arrays: bool,
        what: &str,
    ) -> Res<Vec<[Option<Expr>; N]>> {
        let is_array =
            |it: &Expr| may_be_arrays && matches!((it.ty, it.rank), (Type::Integer(_), 1));
        let (arrays, scalars): (Vec<&Expr>, _) =
            values.iter().flatten().partition(|it| is_array(it));
        scalars.into_iter().try_for_each(|scalar| self.check_scalar_integer(scalar, what))?;
        if arrays.is_empty() {
            return Ok(vec![values]);
        }
        self.conform(arrays.iter().copied())?;
        let counts = self.each(&arrays, |this, array| this.count_of_dimensions(array))?;
        self.each(0..counts[0], |this, dimension| {
            let mut parts = values.clone();
            for part in parts.iter_mut().flatten().filter(|part| part.rank > 0) {
                *part = this.nth_element(part, dimension, counts[0])?;
            }
            Ok(parts)
        })
    }

    fn count_of_dimensions(&self, array: &Expr) -> Res<usize> {
        self.require_since(array.span, "an array of bounds or subscripts", 2023);
        let mut impure = None;
        array.walk(&mut |node| {
            let callee = node.as_call().map(|call| &self.program.procedures[call.interface]);
            impure = impure.or(callee.filter(|callee| !callee.pure));
        });
        // Each dimension evaluates the array for itself.
        if let Some(Procedure { name, .. }) = impure {
            let what = format!(
                "a call of `{name}`, which is not PURE, in an array of bounds or subscripts is"
            );
            return Err(self.unsupported(array.span, &what));
        }
        match self.program.constant_extents(array)[..] {
            [Some(count)] if count as usize <= MAX_RANK => Ok(count as usize),
            [Some(_)] => bail!(self, array.span, "an array can have at most {MAX_RANK} dimensions"),
            _ => bail!(
                self,
                array.span,
                "this has an element for each dimension, so its size must be a constant"
            ),
        }
    }

    /// From 0. An expression takes no subscript, so this sums the one element under a mask.
    fn nth_element(&mut self, array: &Expr, position: usize, count: usize) -> Res<Expr> {
        let span = array.span;
        if let ExprKind::Array { items, .. } = &array.kind
            && items.iter().all(|it| matches!(it, ListItem::Value(Expr { rank: 0, .. })))
            && let Some(ListItem::Value(item)) = items.get(position)
        {
            return Ok(item.clone());
        }
        let flags = (0..count).map(|it| ListItem::Value(self.logical(it == position, span)));
        let mask = ExprKind::Array { items: flags.collect(), length: None };
        let mask = self.build(self.default_logical(), 1, span, mask)?;
        self.intrinsic_function("sum", vec![array.clone().into(), mask.into()], span)
    }

    /// What follows `@`.
    pub(super) fn multiple_subscript(
        &mut self,
        value: &'a ArgValue,
        span: Span,
    ) -> Res<Vec<Subscript>> {
        let parts = match value {
            ArgValue::Expr(indices) => [Some(indices), None, None],
            ArgValue::Range(range) => {
                [&range.lower, &range.upper, &range.stride].map(Option::as_ref)
            }
            _ => bail!(self, span, "this is not a subscript"),
        };
        let mut values = [None, None, None];
        for (value, part) in values.iter_mut().zip(parts) {
            *value = part.map(|part| self.expr(part)).transpose()?;
        }
        if values.iter().flatten().all(|value| value.rank != 1) {
            bail!(self, span, "`@` needs an integer array of rank 1");
        }
        let dimensions = self.split_by_dimension(values, true, "a part of a range")?;
        self.each(dimensions, |this, [lower, upper, stride]| match (value, lower) {
            (ArgValue::Expr(_), Some(index)) => Ok(Subscript::Index(index)),
            (_, lower) => this.triplet([lower, upper, stride], span),
        })
    }
}
