//! Mistakes in calls that do not affect which procedure is chosen.

use crate::analyser::describe_rank;
use crate::constant::element_count;
use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_arguments(&self, call: &Call) {
        let callee = &self.program.procedures[call.interface];
        for (argument, dummy) in call.arguments.iter().zip(self.dummies_of(callee)) {
            let Argument::Given(value) = argument else { continue };
            let subject = || format!("the argument `{}` of `{}`", dummy.name, callee.name);
            if let (Type::Procedure(wanted), Type::Procedure(given)) = (dummy.object.ty, value.ty) {
                let [wanted, given] = [wanted, given].map(|id| &self.program.procedures[id]);
                if let Some(difference) = self.interface_difference(given, wanted) {
                    let message =
                        format!("`{}` does not suit {}: {difference}", given.name, subject());
                    self.report(
                        self.mismatch_error(value.span, message)
                            .with_label(wanted.span, "the interface that is wanted"),
                    );
                } else if let Some(difference) = self.promise_difference(given, wanted) {
                    let message =
                        format!("`{}` does not suit {}: {difference}", given.name, subject());
                    let warning =
                        Diagnostic::warning(value.span, message).named("argument-mismatch");
                    self.report(warning.with_label(wanted.span, "the interface that is wanted"));
                }
            } else if value.rank > 0
                && !matches!(value.ty, Type::Character(_))
                && !self.options.allow_argument_mismatch
                && let Some((_, extents)) = dummy.object.shape.constant_bounds()
                && let (needed, Some(given)) =
                    (element_count(&extents), self.program.constant_size(value))
                && !extents.is_empty()
                && given < needed
            {
                let message =
                    format!("{} has {needed} elements, but this has only {given}", subject());
                self.warn_by("argument-mismatch", value.span, message);
            }
        }
    }

    /// Something that the second procedure promises its callers, and the first does not keep.
    fn promise_difference(&self, given: &Procedure, wanted: &Procedure) -> Option<String> {
        given.dummies.as_ref().filter(|_| given.class != ProcedureClass::Generated)?;
        if wanted.pure && !given.pure {
            return Some("it is not PURE".into());
        } else if wanted.simple && !given.simple {
            return Some("it is not SIMPLE".into());
        }
        let mut pairs = self.dummies_of(given).into_iter().zip(self.dummies_of(wanted));
        pairs.find_map(|(dummy, model)| {
            let own = dummy.passing();
            let model = model.passing();
            let how = match own.intent.is_written() && model.intent == Intent::In {
                true => "may be changed, but should be INTENT(IN)",
                false if own.value && !model.value => "should not have VALUE",
                false if model.value && !own.value => "should have VALUE",
                false if model.optional && !own.optional => "should be OPTIONAL",
                false => return None,
            };
            Some(format!("its argument `{}` {how}", dummy.name))
        })
    }

    /// What old programs get away with is an error only until they say that they rely on it.
    pub fn mismatch_error(&self, span: Span, message: String) -> Diagnostic {
        match self.options.allow_argument_mismatch {
            true => Diagnostic::warning(span, message).named("argument-mismatch"),
            false => Diagnostic::error(span, message),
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
