//! Compares calls through implicit interfaces with the procedures that the same file defines.

use crate::prelude::*;

pub(crate) struct ImplicitCall {
    procedure: ProcedureId,
    span: Span,
    /// The type of each argument, unless it is passed in a way that hides it.
    arguments: Vec<Option<(Type, Span)>>,
}

impl Analyser<'_> {
    pub(super) fn note_implicit_call(&mut self, call: &Call, span: Span) {
        let typed = |argument: &Argument| {
            if let Argument::Given(value) = argument { Some((value.ty, value.span)) } else { None }
        };
        if call.through.is_none() {
            let arguments = call.arguments.iter().map(typed).collect();
            self.implicit_calls.push(ImplicitCall { procedure: call.interface, span, arguments });
        }
    }

    pub fn check_implicit_calls(&self) {
        let bodies = self.program.bodies.iter();
        let defined = bodies.flat_map(|body| {
            body.entries.iter().map(|entry| entry.procedure).chain([body.procedure])
        });
        let defined: FxHashMap<_, _> = defined
            .map(|id| &self.program.procedures[id])
            .map(|each| (&each.link_name, each))
            .collect();
        for call in &self.implicit_calls {
            let Some(definition) = defined.get(&self.program.procedures[call.procedure].link_name)
            else {
                continue;
            };
            let Some(dummies) = &definition.dummies else { continue };
            let dummies: Vec<_> = dummies
                .iter()
                .filter_map(|dummy| Some(&self.program.variables[dummy.variable()?]))
                .collect();
            let problem = self
                .missing_interface(call, definition, &dummies)
                .or_else(|| self.mismatch(call, definition, &dummies));
            if let Some(problem) = problem {
                self.report(problem.with_label(definition.span, "defined here"));
            }
        }
    }

    fn missing_interface(
        &self,
        call: &ImplicitCall,
        definition: &Procedure,
        dummies: &[&Variable],
    ) -> Option<Diagnostic> {
        let result = definition.result.map(|id| &self.program.variables[id]);
        let (name, why) = dummies.iter().copied().chain(result).find_map(
            |Variable { name, object, storage, .. }| match object {
                Object { indirection: Indirection::Allocatable, .. } => Some((name, "allocatable")),
                Object { indirection: Indirection::Pointer, .. } => Some((name, "a pointer")),
                Object { shape: Shape::Assumed(_) | Shape::AssumedRank, .. } => {
                    Some((name, "an array of assumed shape"))
                }
                Object { shape: Shape::Explicit(_), .. } if matches!(storage, Storage::Result) => {
                    Some((name, "an array result"))
                }
                _ => None,
            },
        )?;
        Some(Diagnostic::error(
            call.span,
            format!("`{}` needs an explicit interface, as `{name}` is {why}", definition.name),
        ))
    }

    /// Old programs rely on mismatches, so they are only warnings.
    fn mismatch(
        &self,
        call: &ImplicitCall,
        definition: &Procedure,
        dummies: &[&Variable],
    ) -> Option<Diagnostic> {
        let (name, given) = (&definition.name, call.arguments.len());
        if self.options.allow_argument_mismatch {
            return None;
        } else if given != dummies.len() {
            return Some(Diagnostic::warning(
                call.span,
                format!("`{name}` has {} arguments, but is given {given}", dummies.len()),
            ));
        }
        dummies.iter().zip(&call.arguments).find_map(|(dummy, argument)| {
            let (ty, span) =
                argument.filter(|(ty, _)| ty.category().is_some() && *ty != dummy.object.ty)?;
            let (wanted, given) = (self.describe(dummy.object.ty), self.describe(ty));
            Some(Diagnostic::warning(
                span,
                format!(
                    "the argument `{}` of `{name}` is {wanted}, but this is {given}",
                    dummy.name
                ),
            ))
        })
    }
}
