//! Enum types and enumeration types (F2023 7.6).
//!
//! Each is kept as a derived type whose one component, which no program can name, is the integer. So
//! it is stored, passed and written as that integer is, and only the rules here tell it from one.

use super::{Actual, associate};
use crate::prelude::*;

impl<'a> Analyser<'a> {
    pub fn enumeration_of(&self, ty: Type) -> Option<Enumeration> {
        let Type::Derived(id) = ty else { return None };
        self.program.derived_types[id].enumeration
    }

    /// The integer, if the value is of such a type.
    pub fn as_ordinal(&mut self, value: Expr) -> Res<Expr> {
        let (Type::Derived(id), Some(_)) = (value.ty, self.enumeration_of(value.ty)) else {
            return Ok(value);
        };
        self.complete_type(value.ty);
        let ty = self.program.derived_types[id].components.first().ok_or(Reported)?.object.ty;
        let Expr { rank, span, .. } = value;
        self.build(ty, rank, span, ExprKind::Component { base: Box::new(value), index: 0 })
    }

    /// The value of such a type, which must be complete, for a scalar integer.
    pub fn with_ordinal(&self, id: DerivedId, ordinal: Expr) -> Res<Expr> {
        let ty = self.program.derived_types[id].components.first().ok_or(Reported)?.object.ty;
        let span = ordinal.span;
        let (ordinal, ty) = (self.convert(ordinal, ty)?, Type::Derived(id));
        Ok(match ordinal.kind {
            ExprKind::Constant(value) => {
                Expr::scalar(Scalar::Structure([Some(value)].into()), ty, span)
            }
            _ => Expr { kind: ExprKind::Structure(vec![Some(ordinal)]), ty, rank: 0, span },
        })
    }

    /// The same for integers of any rank.
    pub fn with_ordinals(&mut self, id: DerivedId, ordinals: Expr) -> Res<Expr> {
        if ordinals.rank == 0 {
            return self.with_ordinal(id, ordinals);
        }
        let Expr { rank, span, .. } = ordinals;
        let model = self.with_ordinal(id, self.integer(1, span))?;
        let kind = self.as_ordinal(model.clone())?.ty;
        let ordinals = self.convert(ordinals, kind)?;
        let size = self.intrinsic_function("size", vec![ordinals.clone().into()], span)?;
        let shape = self.intrinsic_function("shape", vec![ordinals.clone().into()], span)?;
        let actuals = vec![ordinals.into(), model.into(), size.into()];
        let flat = self.intrinsic_function("transfer", actuals, span)?;
        if rank == 1 {
            return Ok(flat);
        }
        self.intrinsic_function("reshape", vec![flat.into(), shape.into()], span)
    }

    /// An integer may stand for a value of an enum type, but not for one of an enumeration type.
    pub fn takes_integer(&self, ty: Type, given: Type) -> bool {
        matches!((self.enumeration_of(ty), given), (Some(Enumeration::OfC), Type::Integer(_)))
    }

    /// Their integers, if the two may be compared as such.
    pub(super) fn comparable_ordinals(
        &mut self,
        left: &Expr,
        right: &Expr,
    ) -> Res<Option<[Expr; 2]>> {
        let are_comparable = left.ty == right.ty && self.enumeration_of(left.ty).is_some()
            || self.takes_integer(left.ty, right.ty)
            || self.takes_integer(right.ty, left.ty);
        if !are_comparable {
            return Ok(None);
        }
        Ok(Some([self.as_ordinal(left.clone())?, self.as_ordinal(right.clone())?]))
    }

    pub(super) fn enumeration_constructor(
        &mut self,
        id: DerivedId,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<Expr> {
        self.complete_type(Type::Derived(id));
        let DerivedType { name, enumeration, .. } = self.program.derived_types[id].clone();
        let Ok([actual @ Actual { keyword: None, .. }]) = <[Actual; 1]>::try_from(actuals) else {
            bail!(self, span, "`{name}(...)` takes one integer");
        };
        let ordinal = self.give_type(actual, Type::Integer(4))?;
        self.check_scalar_integer(&ordinal, "the value of an enumeration")?;
        if let (Some(Enumeration::Ordered { count }), Some(value)) =
            (enumeration, ordinal.as_integer())
            && !(1..=count.into()).contains(&value)
        {
            bail!(self, ordinal.span, "the values of `{name}` are numbered from 1 to {count}");
        }
        Ok(Expr { span, ..self.with_ordinal(id, ordinal)? })
    }

    /// What an intrinsic function gives for such a type, if it has a meaning for it.
    pub fn enumeration_function(
        &mut self,
        name: &str,
        actuals: &mut [Actual<'a>],
        span: Span,
    ) -> Res<Option<Expr>> {
        let Some(position) =
            actuals.iter().position(|it| self.enumeration_of(it.value.ty).is_some())
        else {
            return Ok(None);
        };
        let ty = actuals[position].value.ty;
        match (name, ty, self.enumeration_of(ty)) {
            ("int", ..) | ("real" | "dble" | "cmplx", _, Some(Enumeration::OfC)) => {
                for actual in actuals {
                    actual.value = self.as_ordinal(actual.value.clone())?;
                }
                Ok(None)
            }
            ("huge", Type::Derived(id), Some(Enumeration::Ordered { count }))
                if actuals.len() == 1 =>
            {
                self.with_ordinal(id, self.integer(count.into(), span)).map(Some)
            }
            ("next" | "previous", Type::Derived(id), Some(Enumeration::Ordered { count })) => {
                let ordinals = self.neighbour(name, actuals, count, span)?;
                self.with_ordinals(id, ordinals).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The ordinals that NEXT or PREVIOUS gives.
    fn neighbour(
        &mut self,
        name: &str,
        actuals: &[Actual<'a>],
        count: u32,
        span: Span,
    ) -> Res<Expr> {
        let given = associate(name, &[("a", false), ("stat", true)], actuals, span);
        let given = given.map_err(|error| self.report(error))?;
        let ordinals = self.as_ordinal(actuals[given[0].ok_or(Reported)?].value.clone())?;
        let (step, end) = if name == "next" { (1, count.into()) } else { (-1, 1) };
        let [step, end] =
            [step, end].map(|it| Expr::scalar(Scalar::Integer(it), Type::Integer(4), span));
        let is_at_end = BinaryOp::Compare(Comparison::Equal);
        let mut is_at_end = self.operation(is_at_end, ordinals.clone(), end.clone(), span)?;
        if is_at_end.rank > 0 {
            is_at_end = self.intrinsic_function("any", vec![is_at_end.into()], span)?;
        }
        let Some(stat) = given[1].map(|position| actuals[position].value.clone()) else {
            return match is_at_end.as_integer() {
                Some(0) => self.operation(BinaryOp::Add, ordinals, step, span),
                _ => self.written_function("next_ordinal", 4, [ordinals, step, end], span),
            };
        };
        self.check_scalar_integer(&stat, "STAT=")?;
        self.check_definable(&stat)?;
        let is_at_end = self.convert(is_at_end, Type::Logical(4))?;
        let step = self.written_function(
            "step_with_status",
            stat.ty.kind(),
            [step, is_at_end, stat],
            span,
        )?;
        let moved = self.operation(BinaryOp::Add, ordinals, step, span)?;
        let limit = if name == "next" { "min" } else { "max" };
        self.intrinsic_function(limit, vec![moved.into(), end.into()], span)
    }

    fn written_function(
        &mut self,
        name: &str,
        kind: Kind,
        arguments: [Expr; 3],
        span: Span,
    ) -> Res<Expr> {
        let callee =
            super::Callee { interface: self.written_intrinsic(name, &[4, kind])?, through: None };
        self.function_reference(callee, arguments.map(Actual::from).into(), span)
    }
}
