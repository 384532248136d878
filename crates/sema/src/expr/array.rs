//! Array constructors, and unrolling implied DOs.

use crate::fold::{self, Failure};
use crate::prelude::*;

/// The type of an array constructor, and what has been learnt of it so far.
struct Items {
    ty: Option<Type>,
    has_type_spec: bool,
    length: Option<u64>,
    /// How many more values may be made by unrolling implied DOs.
    budget: u64,
    /// The same for those that [`fold::series`] takes.
    series_budget: u64,
}

impl<'a> Analyser<'a> {
    pub(super) fn array_constructor(
        &mut self,
        type_spec: Option<&'a ast::TypeSpec>,
        items: &'a [ast::Expr],
        span: Span,
    ) -> Res<Expr> {
        let declared = type_spec.map(|spec| self.type_spec(spec)).transpose()?;
        let mut state = Items {
            ty: declared.as_ref().map(|declared| declared.0),
            has_type_spec: declared.is_some(),
            length: None,
            budget: self.fold_limit(),
            series_budget: fold::LONGEST_SERIES,
        };
        let mut length = declared
            .and_then(|declared| declared.1)
            .map(|length| self.length_value(length, span))
            .transpose()?;
        let items = self.array_items(items, &mut state)?;
        let Some(ty) = state.ty else {
            bail!(self, span, "an empty array constructor needs a type, as in [integer ::]")
        };
        if items.is_empty() && length.is_none() && matches!(ty, Type::Character(_)) {
            length = Some(Expr::index(state.length.unwrap_or(0).into(), span));
        }
        self.build(ty, 1, span, ExprKind::Array { items, length: length.map(Box::new) })
    }

    fn array_items(&mut self, items: &'a [ast::Expr], state: &mut Items) -> Res<Vec<ListItem>> {
        let mut list = Vec::new();
        for item in items {
            match &item.kind {
                ast::ExprKind::ImpliedDo(implied) => {
                    list.extend(self.with_own_invariants(|this| this.array_loop(implied, state))?);
                }
                _ => list.push(ListItem::Value(self.array_value(item, state)?)),
            }
        }
        Ok(list)
    }

    fn array_value(&mut self, item: &'a ast::Expr, state: &mut Items) -> Res<Expr> {
        if let Some(ty) = state.ty.filter(|_| state.has_type_spec) {
            return self.expr_for(item, ty);
        }
        let value = self.expr(item)?;
        if value.ty == Type::Unlimited {
            bail!(self, value.span, "an element of an array constructor cannot be CLASS(*)");
        }
        let ty = *state.ty.get_or_insert(value.ty.declared());
        // nvfortran converts such elements.
        let is_tolerated =
            matches!((ty, value.ty), (Type::Real(_), Type::Integer(_) | Type::Real(_)))
                && self.cuda.is_in_use
                && self.allows_extensions();
        if is_tolerated && ty != value.ty {
            let [given, wanted] = [value.ty, ty].map(|ty| self.describe(ty));
            self.warn(
                value.span,
                format!("this is {given}, and is converted to {wanted}, as the first element is"),
            );
        } else if !self.same_type(ty, value.ty.declared()) {
            bail!(
                self,
                value.span,
                "this is {}, but the first element is {}",
                self.describe(value.ty),
                self.describe(ty)
            );
        }
        if let Some(length) = self.program.constant_length(&value) {
            let first = *state.length.get_or_insert(length);
            if first != length && value.as_constant().is_none() && value.root_variable().is_none() {
                self.warn(value.span, format!("this has length {length}, and is fitted to the length {first} of the first element"));
            } else if first != length {
                let error = Diagnostic::error(
                    value.span,
                    format!("this has length {length}, but an earlier element has length {first}"),
                );
                return Err(self.report(
                    error.with_help("give the length first, as in [character(8) :: ...]"),
                ));
            }
        }
        self.convert(value, ty)
    }

    fn implied_loop(
        &mut self,
        implied: &'a ast::ImpliedDo,
        state: &mut Items,
    ) -> Res<(LoopControl, Vec<ListItem>)> {
        let (object, limits) = self.index_control(implied.type_spec.as_ref(), &implied.control)?;
        self.in_construct_scope(|this| {
            let control = limits.of(this.bind_index(&implied.control.variable, object));
            this.seek_invariants(Some(control.variable));
            let items = this.array_items(&implied.items, state);
            this.seek_invariants(None);
            Ok((control, items?))
        })
    }

    /// An implied DO; or its values, if they are constant and not too many.
    fn array_loop(&mut self, implied: &'a ast::ImpliedDo, state: &mut Items) -> Res<Vec<ListItem>> {
        // As a loop, it is not yet a constant of any size, and nothing in it is unrolled.
        let budget = std::mem::replace(&mut state.budget, 0);
        let as_loop = self.with_needs_constant(false, |this| this.implied_loop(implied, state));
        state.budget = budget;
        let (control, items) = as_loop?;
        let needs_constant = self.needs_constant();
        let step = control.step.as_ref().map_or(Some(1), Expr::as_integer);
        let trips = control
            .start
            .as_integer()
            .zip(control.end.as_integer())
            .zip(step)
            .map(|((start, end), step)| trip_count(start, end, step));
        if let ([ListItem::Value(item)], Some(start), Some(step), Some(trips)) =
            (&items[..], control.start.as_integer(), step, trips)
            && needs_constant
            && (fold::LARGEST_OPTIONAL_ARRAY..=state.series_budget).contains(&trips)
            && let indices = (0..trips.into()).map(|trip: i128| start + trip * step)
            && let Ok(values) = fold::series(item, control.variable, indices)
        {
            state.series_budget -= trips;
            return Ok(vec![ListItem::Value(Expr::constant(values, item.ty, item.span))]);
        }
        let cost = trips.map(|trips| trips.saturating_mul(items.len() as u64));
        let as_loop = ListItem::ImpliedDo(Box::new(control), items);
        match cost {
            Some(cost)
                if cost <= state.budget && (needs_constant || self.is_self_contained(&as_loop)) =>
            {
                state.budget -= cost
            }
            Some(_) if needs_constant => {
                return Err(self.fold_error(Failure::TooLarge, implied.control.variable.span));
            }
            _ => return Ok(vec![as_loop]),
        }
        let mut values = Vec::new();
        self.unroll(implied, |this| {
            this.array_items(&implied.items, state).map(|items| values.extend(items))
        })?;
        Ok(values)
    }

    /// Whether a loop depends on nothing but its own indices.
    fn is_self_contained(&self, item: &ListItem) -> bool {
        let ListItem::ImpliedDo(control, _) = item else { return false };
        let mut is_closed = true;
        item.walk(&mut |node| match node {
            Node::Variable(id) => {
                is_closed &= id >= control.variable
                    && matches!(self.program.variables[id].storage, Storage::Construct)
            }
            Node::Expr(expr) => {
                is_closed &= !matches!(
                    expr.kind,
                    ExprKind::Call(_) | ExprKind::Library(_) | ExprKind::Let { .. }
                )
            }
            Node::Stmt(_) => {}
        });
        is_closed
    }

    /// Runs `body` once for each trip of an implied DO, with its variable as a named constant.
    pub fn unroll(
        &mut self,
        implied: &'a ast::ImpliedDo,
        mut body: impl FnMut(&mut Self) -> Res<()>,
    ) -> Res<()> {
        let name = &implied.control.variable;
        let (object, limits) = self.index_control(implied.type_spec.as_ref(), &implied.control)?;
        let value = |limit: &Expr| {
            self.check_constant(limit).and_then(|()| limit.as_integer().ok_or(Reported))
        };
        let start = value(&limits.start)?;
        let step = limits.step.as_ref().map_or(Ok(1), value)?;
        let trips = trip_count(start, value(&limits.end)?, step);
        self.in_construct_scope(|this| {
            (0..trips.into()).try_for_each(|trip: i128| {
                let index =
                    Expr::scalar(Scalar::Integer(start + trip * step), object.ty, name.span);
                this.current().define(name, Ok(Meaning::Constant(index)));
                body(this)
            })
        })
    }
}
