//! Mistakes in calls that do not affect which procedure is chosen.

use crate::analyser::describe_rank;
use crate::constant::element_count;
use crate::declare::Attributes;
use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_arguments(&self, call: &Call) {
        let callee = &self.program.procedures[call.interface];
        if callee.dummies.is_none() {
            return call
                .arguments
                .iter()
                .filter_map(Argument::expr)
                .for_each(|value| self.check_unchecked_argument(value));
        }
        for (argument, id) in call.arguments.iter().zip(callee.dummy_ids()) {
            let Argument::Given(value) = argument else { continue };
            let dummy = &self.program.variables[id];
            let subject = || format!("the argument `{}` of `{}`", dummy.name, callee.name);
            self.check_standard_of_argument(dummy, value);
            if let (Type::Procedure(wanted), Type::Procedure(given)) = (dummy.object.ty, value.ty) {
                let is_named = matches!(value.kind, ExprKind::Procedure(_));
                if let Some(difference) = self.unsuitability(given, wanted, is_named) {
                    let message =
                        format!("{} does not suit {}: {difference}", self.quote(value), subject());
                    let interface = self.program.procedures[wanted].span;
                    self.report(
                        self.mismatch_error(value.span, message)
                            .with_label(interface, "the interface that is wanted"),
                    );
                }
            } else if self.is_of_intrinsic_module(call.interface)
                || self.variable_facts[id].unchecked != Default::default()
            {
            } else if let Some(why) = self.fault_of_sequence(&dummy.object, value) {
                let message = format!("{} {why}", subject());
                // What follows a column may be the rest of its array, as old programs know.
                let is_column = matches!(&value.kind, ExprKind::Subscript { subscripts, .. } if value.rank > 0 && usize::from(value.rank) < subscripts.len());
                self.report(match is_column {
                    true => Diagnostic::warning(value.span, message).named("argument-mismatch"),
                    false => self.strict_mismatch(value.span, message),
                });
            } else if let Some(why) = self.fault_of_argument(id, value) {
                self.report(
                    Diagnostic::error(value.span, format!("{} {why}", subject()))
                        .with_label(dummy.span, "declared here"),
                );
            }
        }
    }

    fn check_unchecked_argument(&self, value: &Expr) {
        match value.kind {
            ExprKind::Procedure(id)
                if self.program.procedures[id].elemental && !self.is_of_intrinsic_module(id) =>
            {
                self.error(
                    value.span,
                    format!("{} is ELEMENTAL, so it cannot be an argument", self.quote(value)),
                );
            }
            ExprKind::Null => {
                _ = self
                    .error(value.span, "a null pointer needs an explicit interface to be passed")
            }
            _ => self.check_standard_of_actual(value),
        }
    }

    /// Of an argument that starts a sequence of elements (F2018 15.5.2.11).
    fn fault_of_sequence(&self, dummy: &Object, value: &Expr) -> Option<String> {
        if !matches!(dummy.shape, Shape::Explicit(_)) || dummy.ty == Type::Assumed {
            return None;
        }
        let is_text = matches!(value.ty, Type::Character(_));
        let given = match &value.kind {
            _ if value.rank > 0 => self.program.constant_size(value)?,
            ExprKind::Subscript { base, subscripts } => {
                let array = self.program.whole_object(base)?;
                let may_have_gaps = matches!(array.shape, Shape::Assumed(_))
                    || array.indirection == Indirection::Pointer;
                if may_have_gaps && !array.contiguous && !is_text {
                    return Some("is an array, which cannot start at an element of a pointer or an assumed-shape array".into());
                }
                elements_from(array, subscripts)?
            }
            _ if is_text && value.base().is_none() => 1,
            _ => return None,
        };
        let needed = element_count(&dummy.shape.constant_bounds()?.1);
        let (needed, given, unit) = match is_text {
            true => (
                needed.checked_mul(dummy.constant_length()?)?,
                given.checked_mul(self.program.constant_length(value)?)?,
                "characters",
            ),
            false => (needed, given, "elements"),
        };
        (given < needed).then(|| format!("has {needed} {unit}, but this has only {given}"))
    }

    fn fault_of_argument(&self, id: VariableId, value: &Expr) -> Option<&'static str> {
        let variable = &self.program.variables[id];
        let dummy = &variable.object;
        let actual = self.program.whole_object(value);
        let is_deferred = |object: &Object| matches!(object.length, Some(Length::Deferred));
        let is_indirect = dummy.indirection != Indirection::Direct
            && actual.is_some_and(|actual| actual.indirection == dummy.indirection);
        let is_any_rank = matches!(dummy.shape, Shape::AssumedRank);
        let changes_unseen = |id: VariableId| {
            self.program.variables[id].volatile
                || self.variable_facts[id].attributes.contains(Attributes::ASYNCHRONOUS)
        };
        let needs_copy =
            || matches!(dummy.shape, Shape::Explicit(_)) && self.has_constant_gaps(value);
        let has_procedures = |id: DerivedId| {
            let derived = &self.program.derived_types[id];
            !derived.bindings.is_empty()
                || !derived.finals.is_empty()
                || self.type_facts[id].instance.is_some()
        };
        let is_reset = |ty: Type| {
            ty.is_polymorphic()
                || self.program.is_finalised(ty)
                || ty.derived().is_some_and(|id| self.program.derived_types[id].initial.is_some())
        };
        Some(
            if dummy.indirection == Indirection::Allocatable
                && matches!(value.kind, ExprKind::Call(_))
            {
                "is allocatable, so it needs a variable, not a function's result"
            } else if is_indirect
                && actual.is_some_and(|actual| is_deferred(actual) != is_deferred(dummy))
            {
                "is allocatable or a pointer, so both it and this must have the length `:`, or neither"
            } else if dummy.ty == Type::Assumed
                && !self.variable_facts[id].untyped
                && !self.variable_facts[id].attributes.contains(Attributes::NO_ARG_CHECK)
                && matches!(value.ty, Type::Derived(id) if has_procedures(id))
            {
                "is TYPE(*), which cannot take a type with parameters, bindings or finalisers"
            } else if is_any_rank
                && matches!(value.kind, ExprKind::Null)
                && self.sources.text(value.span).ends_with(b"()")
            {
                "is of assumed rank, so NULL() needs an argument to take a rank from"
            } else if is_any_rank
                && value.ty == Type::Assumed
                && actual.is_some_and(|actual| {
                    !matches!(actual.shape, Shape::Assumed(_) | Shape::AssumedRank)
                })
            {
                "is of assumed rank, so what is TYPE(*) must be of assumed shape or rank too"
            } else if is_any_rank
                && variable.passing().intent == Intent::Out
                && self.program.is_assumed_size(value)
                && is_reset(value.ty)
            {
                "is INTENT(OUT), so its elements are reset, but the size of this is not known"
            } else if changes_unseen(id)
                && !variable.passing().value
                && self.has_vector_subscript(value)
            {
                "is VOLATILE or ASYNCHRONOUS, so it cannot take the copy that a vector subscript needs"
            } else if changes_unseen(id)
                && value.root_variable().is_some_and(changes_unseen)
                && needs_copy()
            {
                "is VOLATILE or ASYNCHRONOUS, so it cannot take the copy that this section needs"
            } else {
                return None;
            },
        )
    }

    fn has_constant_gaps(&self, value: &Expr) -> bool {
        let ExprKind::Subscript { subscripts, .. } = &value.kind else { return false };
        subscripts.iter().any(|subscript| {
            matches!(subscript, Subscript::Triplet { stride: Some(stride), .. } if stride.as_integer().is_some_and(|step| step != 1))
        })
    }

    /// What old programs get away with is an error only until they say that they rely on it.
    pub fn mismatch_error(&self, span: Span, message: String) -> Diagnostic {
        match self.options.allow_argument_mismatch {
            true => Diagnostic::warning(span, message).named("argument-mismatch"),
            false => Diagnostic::error(span, message),
        }
    }

    /// As [`Self::mismatch_error`], for what nvfortran lets pass: code for it gets a warning.
    pub fn strict_mismatch(&self, span: Span, message: String) -> Diagnostic {
        match (self.cuda.is_in_use || self.options.openacc) && self.allows_extensions() {
            true => Diagnostic::warning(span, message).named("argument-mismatch"),
            false => self.mismatch_error(span, message),
        }
    }

    /// The first plain difference in the arguments of two procedures, said of the first.
    pub fn interface_difference(&self, given: &Procedure, wanted: &Procedure) -> Option<String> {
        let counts = [given.dummies.as_ref()?.len(), wanted.dummies.as_ref()?.len()];
        if counts[0] != counts[1] {
            return Some(format!("its number of arguments is {}, not {}", counts[0], counts[1]));
        }
        let mut pairs = self.dummies_of(given).into_iter().zip(self.dummies_of(wanted));
        pairs.find_map(|(Variable { name, object, .. }, Variable { object: model, .. })| {
            object.ty.category().zip(model.ty.category())?;
            let is_sequence =
                |object: &Object| matches!(object.shape, Shape::Explicit(_) | Shape::Scalar);
            let (is, wanted) = if object.ty != model.ty {
                (self.describe(object.ty), self.describe(model.ty))
            } else if object.shape.rank() != model.shape.rank()
                && !(is_sequence(object) && is_sequence(model))
            {
                (describe_rank(object.shape.rank()), describe_rank(model.shape.rank()))
            } else {
                return None;
            };
            Some(format!("its argument `{name}` is {is}, not {wanted}"))
        })
    }
}

/// How many elements an array of constant shape has from one with constant subscripts on.
fn elements_from(array: &Object, subscripts: &[Subscript]) -> Option<u64> {
    let (lower, extents) = array.shape.constant_bounds()?;
    let mut before = 0;
    for ((subscript, lower), extent) in subscripts.iter().zip(lower).zip(&extents).rev() {
        let Subscript::Index(index) = subscript else { return None };
        before = before * i128::from(*extent) + index.as_integer()? - i128::from(lower);
    }
    element_count(&extents).checked_sub(before.try_into().ok()?)
}
