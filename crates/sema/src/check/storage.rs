//! ALLOCATE statements and pointer assignments that cannot do what they say.

use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_allocate(&self, allocate: &Allocate) {
        let mut seen = FxHashMap::default();
        for (object, bounds) in &allocate.objects {
            let text = self.sources.text(object.span).to_ascii_lowercase();
            if let Some(first) = seen.insert(text, object).filter(|seen| seen.is_same_as(object)) {
                let message =
                    format!("{} is allocated twice in this statement", self.quote(object));
                self.report(
                    Diagnostic::warning(object.span, message).with_label(first.span, "first here"),
                );
            }
            let limits = || bounds.iter().flat_map(|(lower, upper)| [lower, upper]);
            if let Some(id) = object.root_variable().filter(|_| object.base().is_none())
                && let Some(limit) = limits().find(|limit| limit.mentions(id))
                && self.indirection(object) == Indirection::Allocatable
            {
                let name = self.quote(object);
                self.warn(
                    limit.span,
                    format!("this bound uses {name}, which is not yet allocated"),
                );
            }
        }
    }

    /// Code that uses a CONTIGUOUS pointer ignores its strides.
    pub(super) fn check_contiguous_target(&self, pointer: &Expr, target: &Expr) {
        let ExprKind::Subscript { subscripts, .. } = &target.kind else { return };
        if !self.program.whole_object(pointer).is_some_and(|object| object.contiguous) {
            return;
        }
        let strides = subscripts.iter().filter_map(|subscript| match subscript {
            Subscript::Triplet { stride, .. } => Some(stride.as_deref()),
            _ => None,
        });
        for (stride, extent) in strides.zip(self.program.constant_extents(target)) {
            if let Some(stride) = stride
                && stride.as_integer().is_some_and(|step| step != 1)
                && extent.is_none_or(|extent| extent > 1)
            {
                let message = format!(
                    "{} is CONTIGUOUS, so its target's elements must be adjacent and in order",
                    self.quote(pointer)
                );
                self.report(match extent {
                    Some(_) => Diagnostic::error(stride.span, message),
                    None => Diagnostic::warning(stride.span, message),
                });
            }
        }
    }
}
