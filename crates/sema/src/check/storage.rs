//! ALLOCATE statements and pointer assignments that cannot do what they say.

use crate::prelude::*;

impl Analyser<'_> {
    pub(super) fn check_allocate(&self, allocate: &Allocate) {
        let objects = Vec::from_iter(allocate.objects.iter().map(|(object, _)| object));
        self.check_allocated_together(&objects, &allocate.status);
        let is_whole = |object: &&&Expr| {
            object.base().is_none() && self.indirection(object) == Indirection::Allocatable
        };
        let wholes: FxHashSet<_> =
            objects.iter().filter(is_whole).filter_map(|object| object.root_variable()).collect();
        let length = match &allocate.length {
            Some(length) => length.as_integer().map(|length| length.max(0) as u64),
            None => allocate
                .model
                .as_ref()
                .filter(|_| !self.allows_extensions())
                .and_then(|model| self.program.constant_length(model)),
        };
        for (object, bounds) in &allocate.objects {
            for limit in bounds.iter().flat_map(|(lower, upper)| [lower, upper]) {
                limit.walk(&mut |node| match node {
                    Node::Expr(used @ Expr { kind: ExprKind::Variable(id), .. })
                        if wholes.contains(id) =>
                    {
                        self.error(
                            used.span,
                            format!(
                                "a bound cannot use {}, which this statement allocates",
                                self.quote(used)
                            ),
                        );
                    }
                    _ => {}
                });
            }
            let why = match self
                .program
                .whole_object(object)
                .and_then(|declared| declared.length.as_ref())
            {
                Some(Length::Constant(own))
                    if let Some(other) = length.filter(|other| other != own) =>
                {
                    format!("{own}, not {other}")
                }
                Some(Length::Assumed) if allocate.length.is_some() => {
                    "`*`, so the type here must have that too".into()
                }
                _ => continue,
            };
            self.error(object.span, format!("{} has the length {why}", self.quote(object)));
        }
    }

    /// Of ALLOCATE or DEALLOCATE.
    pub(super) fn check_allocated_together(&self, objects: &[&Expr], status: &Status) {
        let mut seen = FxHashMap::default();
        for &object in objects {
            let text = self.sources.text(object.span).to_ascii_lowercase();
            if let Some(first) = seen.insert(text, object).filter(|seen| seen.is_same_as(object)) {
                let error = Diagnostic::error(
                    object.span,
                    format!("{} is in this statement twice", self.quote(object)),
                );
                self.report(error.with_label(first.span, "first here"));
            }
            for outcome in status.code.iter().chain(&status.message) {
                if outcome.with_bases().any(|part| part.is_same_as(object)) {
                    self.error(
                        outcome.span,
                        format!(
                            "the outcome cannot be stored in {}, which this statement acts on",
                            self.quote(object)
                        ),
                    );
                }
            }
        }
    }

    /// The parent component of an abstract type is only a way to its components.
    pub fn check_concrete(&self, value: &Expr) {
        if let (ExprKind::Component { .. }, Type::Derived(id)) = (&value.kind, value.ty)
            && self.type_facts[id].is_abstract
            && self
                .sources
                .text(value.span)
                .to_ascii_lowercase()
                .ends_with(self.program.derived_types[id].name.as_bytes())
        {
            self.error(
                value.span,
                format!(
                    "{} is of an ABSTRACT type, so only its components can be used",
                    self.quote(value)
                ),
            );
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
