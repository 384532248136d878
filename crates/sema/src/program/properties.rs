//! What can be known of an expression without running it.

use super::*;
use crate::constant::element_count;

/// How many times a loop with these limits runs; never, if the step is zero.
pub(crate) fn trip_count(start: i128, end: i128, step: i128) -> u64 {
    let trips = end.saturating_sub(start).saturating_add(step).checked_div(step).unwrap_or(0);
    trips.clamp(0, u64::MAX.into()) as u64
}

fn integer_or(value: Option<&Expr>, default: Option<i128>) -> Option<i128> {
    value.map_or(default, Expr::as_integer)
}

impl Program {
    /// The component that `base%index` selects.
    pub fn component(&self, base: &Expr, index: u32) -> &Component {
        let Some(id) = base.ty.derived() else { unreachable!("a component of {:?}", base.ty) };
        &self.derived_types[id].components[index as usize]
    }

    /// The declaration of a variable or component that is named without subscripts.
    pub fn whole_object(&self, expr: &Expr) -> Option<&Object> {
        match &expr.kind {
            ExprKind::Variable(id) => Some(&self.variables[*id].object),
            ExprKind::Component { base, index } => Some(&self.component(base, *index).object),
            _ => None,
        }
    }

    /// The declaration of the result, if this is a reference to a function.
    pub fn result_object(&self, expr: &Expr) -> Option<&Object> {
        let ExprKind::Call(call) = &expr.kind else { return None };
        Some(&self.variables[self.procedures[call.interface].result?].object)
    }

    pub fn is_assumed_size(&self, expr: &Expr) -> bool {
        self.whole_object(expr).is_some_and(|object| object.shape.is_assumed_size())
    }

    pub fn is_assumed_rank(&self, expr: &Expr) -> bool {
        self.whole_object(expr).is_some_and(|object| matches!(object.shape, Shape::AssumedRank))
    }

    /// The declared lower bound of a dimension, counted from 0, if it is constant. It is 1 for
    /// anything but a whole array.
    pub fn constant_lower_bound(&self, expr: &Expr, dimension: usize) -> Option<i128> {
        match (&expr.kind, self.whole_object(expr).map(|object| &object.shape)) {
            (ExprKind::Constant(constant), _) => Some(constant.lower_bounds()[dimension].into()),
            (_, None | Some(Shape::Scalar)) => Some(1),
            (_, Some(Shape::Explicit(bounds))) => bounds[dimension].lower.as_integer(),
            (_, Some(Shape::Assumed(lower))) => lower[dimension].as_integer(),
            (_, Some(Shape::Deferred(_) | Shape::AssumedRank)) => None,
        }
    }

    /// One entry per dimension, missing where the extent is not constant.
    pub fn constant_extents(&self, expr: &Expr) -> Vec<Option<u64>> {
        let known = if expr.rank == 0 { None } else { self.known_extents(expr) };
        known
            .filter(|known| known.len() == expr.rank.into())
            .unwrap_or_else(|| vec![None; expr.rank.into()])
    }

    /// The number of elements, if it is constant.
    pub fn constant_size(&self, expr: &Expr) -> Option<u64> {
        Some(element_count(&self.constant_extents(expr).into_iter().collect::<Option<Vec<_>>>()?))
    }

    fn known_extents(&self, expr: &Expr) -> Option<Vec<Option<u64>>> {
        let declared = |object: &Object| {
            let Shape::Explicit(bounds) = &object.shape else { return None };
            let extent = |b: &Bounds| {
                Some(trip_count(b.lower.as_integer()?, b.upper.as_ref()?.as_integer()?, 1))
            };
            Some(bounds.iter().map(extent).collect())
        };
        match &expr.kind {
            ExprKind::Constant(constant) => {
                Some(constant.extents().iter().copied().map(Some).collect())
            }
            ExprKind::Variable(_) => declared(self.whole_object(expr)?),
            ExprKind::Component { base, .. } if base.rank == 0 => {
                declared(self.whole_object(expr)?)
            }
            ExprKind::Subscript { base, subscripts } => match &base.kind {
                ExprKind::Component { base: parent, .. } if parent.rank > 0 => {
                    self.known_extents(parent)
                }
                _ => Some(self.section_extents(base, subscripts)),
            },
            ExprKind::Component { base, .. }
            | ExprKind::Substring { base, .. }
            | ExprKind::ComplexPart { base, .. }
            | ExprKind::Coindexed { base, .. }
            | ExprKind::Parenthesised(base)
            | ExprKind::Unary(_, base)
            | ExprKind::Convert(base) => self.known_extents(base),
            ExprKind::Binary(_, left, right) => self.common_extents([&**left, &**right]),
            ExprKind::Call(call) if self.procedures[call.interface].elemental => {
                self.common_extents(call.arguments.iter().filter_map(Argument::expr))
            }
            ExprKind::Call(_) => declared(self.result_object(expr)?),
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic_extents(*intrinsic, arguments)
            }
            ExprKind::Array { items, .. } => Some(vec![self.item_count(items)]),
            _ => None,
        }
    }

    fn section_extents(&self, base: &Expr, subscripts: &[Subscript]) -> Vec<Option<u64>> {
        let whole = self.constant_extents(base);
        let extent = |(dimension, subscript): (usize, &Subscript)| match subscript {
            Subscript::Index(_) => None,
            Subscript::Vector(vector) => Some(self.constant_size(vector)),
            Subscript::Triplet { lower, upper, stride } => Some((|| {
                let first = self.constant_lower_bound(base, dimension);
                let last = first
                    .zip(whole[dimension])
                    .map(|(first, extent)| first + i128::from(extent) - 1);
                let start = integer_or(lower.as_deref(), first)?;
                let end = integer_or(upper.as_deref(), last)?;
                Some(trip_count(start, end, integer_or(stride.as_deref(), Some(1))?))
            })()),
        };
        subscripts.iter().enumerate().filter_map(extent).collect()
    }

    fn common_extents<'e>(
        &self,
        operands: impl IntoIterator<Item = &'e Expr>,
    ) -> Option<Vec<Option<u64>>> {
        let arrays = operands.into_iter().filter(|operand| operand.rank > 0);
        arrays
            .map(|array| self.constant_extents(array))
            .reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.or(b)).collect())
    }

    fn item_count(&self, items: &[ListItem]) -> Option<u64> {
        items.iter().try_fold(0, |total: u64, item| match item {
            ListItem::Value(value) => total.checked_add(self.constant_size(value)?),
            ListItem::ImpliedDo(control, items) => {
                let step = integer_or(control.step.as_ref(), Some(1))?;
                let trips =
                    trip_count(control.start.as_integer()?, control.end.as_integer()?, step);
                total.checked_add(trips.checked_mul(self.item_count(items)?)?)
            }
        })
    }

    fn intrinsic_extents(
        &self,
        intrinsic: Intrinsic,
        arguments: &[Option<Expr>],
    ) -> Option<Vec<Option<u64>>> {
        use Intrinsic::*;
        let argument = |index: usize| arguments.get(index)?.as_ref();
        let count = |index: usize| Some(argument(index)?.as_integer()?.max(0) as u64);
        let first = argument(0)?;
        let mut extents = self.constant_extents(first);
        let dim = if intrinsic == Findloc { 2 } else { 1 };
        let position = |limit: usize| {
            (count(dim)? as usize).checked_sub(1).filter(|&position| position < limit)
        };
        match intrinsic {
            Lbound | Ubound | Shape | Maxloc | Minloc | Findloc if argument(dim).is_none() => {
                return Some(vec![(first.rank > 0).then_some(first.rank.into())]);
            }
            All | Any | Count | Parity | Sum | Product | Maxval | Minval | Iall | Iany
            | Iparity | Norm2 | Reduce | Maxloc | Minloc | Findloc => {
                extents.remove(position(extents.len())?);
            }
            Conditional => return None,
            Spread => extents.insert(position(extents.len() + 1)?, count(2)),
            Transpose => extents.reverse(),
            Cshift | Eoshift => {}
            Matmul => {
                extents.pop();
                extents.extend(self.constant_extents(argument(1)?).into_iter().skip(1));
            }
            Reshape => {
                return Some(
                    argument(1)?
                        .as_constant()?
                        .elements()
                        .map(|n| u64::try_from(n.integer()).ok())
                        .collect(),
                );
            }
            Pack => return self.known_extents(argument(2)?),
            Unpack => return self.known_extents(argument(1)?),
            Transfer if argument(2).is_some() => return Some(vec![count(2)]),
            Transfer => {
                let element = self.constant_element_size(argument(1)?).filter(|&size| size > 0)?;
                return Some(vec![Some(
                    self.constant_size(first)?
                        .checked_mul(self.constant_element_size(first)?)?
                        .div_ceil(element),
                )]);
            }
            _ => return self.common_extents(arguments.iter().flatten()),
        }
        Some(extents)
    }

    /// The bytes in one element, if that is constant.
    pub fn constant_element_size(&self, expr: &Expr) -> Option<u64> {
        match expr.ty {
            Type::Character(kind) => self.constant_length(expr)?.checked_mul(kind.into()),
            Type::Assumed | Type::Class(_) | Type::Unlimited => None,
            ty if self.has_automatic_parts(ty) => None,
            ty => Some(self.size_of(ty)),
        }
    }

    /// The length of a character expression, if it is constant.
    pub fn constant_length(&self, expr: &Expr) -> Option<u64> {
        if !matches!(expr.ty, Type::Character(_)) {
            return None;
        }
        match &expr.kind {
            ExprKind::Constant(constant) => Some(constant.length()),
            ExprKind::Variable(_) | ExprKind::Component { .. } => {
                self.whole_object(expr)?.constant_length()
            }
            ExprKind::Call(_) => self.result_object(expr)?.constant_length(),
            ExprKind::Subscript { base, .. }
            | ExprKind::Coindexed { base, .. }
            | ExprKind::Parenthesised(base)
            | ExprKind::Convert(base)
            | ExprKind::Let { body: base, .. } => self.constant_length(base),
            ExprKind::Substring { base, start, end } => {
                let end = integer_or(end.as_deref(), self.constant_length(base).map(i128::from))?;
                Some(trip_count(integer_or(start.as_deref(), Some(1))?, end, 1))
            }
            ExprKind::Binary(_, left, right) => {
                self.constant_length(left)?.checked_add(self.constant_length(right)?)
            }
            ExprKind::Array { length: Some(length), .. } => {
                Some(length.as_integer()?.max(0) as u64)
            }
            ExprKind::Array { items, .. } => self.item_length(items),
            ExprKind::Intrinsic(intrinsic, arguments) => {
                let length = |index: usize| self.constant_length(arguments[index].as_ref()?);
                match intrinsic {
                    Intrinsic::Char => Some(1),
                    Intrinsic::Trim | Intrinsic::Conditional => None,
                    Intrinsic::Transfer => length(1),
                    Intrinsic::Repeat => length(0)?
                        .checked_mul(arguments[1].as_ref()?.as_integer()?.try_into().ok()?),
                    Intrinsic::Max | Intrinsic::Min => (0..arguments.len())
                        .try_fold(0, |longest, index| Some(length(index)?.max(longest))),
                    _ => length(0),
                }
            }
            _ => None,
        }
    }

    fn item_length(&self, items: &[ListItem]) -> Option<u64> {
        match items.first()? {
            ListItem::Value(value) => self.constant_length(value),
            ListItem::ImpliedDo(_, items) => self.item_length(items),
        }
    }
}
