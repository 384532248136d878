//! Compares calls through implicit interfaces with the procedures that the same file defines.

use crate::prelude::*;

pub(crate) struct ImplicitCall {
    procedure: ProcedureId,
    span: Span,
    /// The type of each argument, unless it is passed in a way that hides it.
    arguments: Vec<Option<(Type, Span)>>,
    /// Those that are scalars, and not the start of a sequence.
    scalars: Vec<bool>,
}

impl Analyser<'_> {
    pub(super) fn note_implicit_call(&mut self, call: &Call, span: Span) {
        let typed = |argument: &Argument| {
            if let Argument::Given(value) = argument { Some((value.ty, value.span)) } else { None }
        };
        if call.through.is_none() {
            let arguments = call.arguments.iter().map(typed).collect();
            let is_scalar = |value: &Expr| {
                value.rank == 0
                    && matches!(value.kind, ExprKind::Variable(_) | ExprKind::Constant(_))
                    && !matches!(value.ty, Type::Character(_) | Type::Procedure(_))
            };
            let scalars = call
                .arguments
                .iter()
                .map(|argument| argument.expr().is_some_and(is_scalar))
                .collect();
            self.expressions.implicit_calls.push(ImplicitCall {
                procedure: call.interface,
                span,
                arguments,
                scalars,
            });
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
        self.check_interface_bodies(&defined);
        let mut first_calls = FxHashMap::default();
        for call in &self.expressions.implicit_calls {
            let link_name = &self.program.procedures[call.procedure].link_name;
            let Some(definition) = defined.get(link_name) else {
                self.compare_calls(first_calls.entry(link_name).or_insert(call), call);
                continue;
            };
            if definition.dummies.is_none() {
                continue;
            }
            let dummies = self.dummies_of(definition);
            let problem = self
                .missing_interface(call, definition, &dummies)
                .or_else(|| self.wrong_result(call, definition))
                .or_else(|| {
                    Some(self.mismatch(call, definition, &dummies)?.named("argument-mismatch"))
                });
            if let Some(problem) = problem {
                self.report(problem.with_label(definition.span, "defined here"));
            }
        }
    }

    fn check_interface_bodies(&self, defined: &FxHashMap<&String, &Procedure>) {
        for (&id, _) in
            self.definitions.iter().filter(|(_, definition)| definition.is_interface_body)
        {
            let interface = &self.program.procedures[id];
            if interface.class == ProcedureClass::External
                && interface.convention == Convention::Fortran
                && !self.options.allow_argument_mismatch
                && let Some(definition) = defined.get(&interface.link_name)
            {
                let message =
                    |how| format!("this interface does not describe `{}`: {how}", definition.name);
                let [own, real] = [interface, definition]
                    .map(|each| each.result.map(|id| &self.program.variables[id].object));
                let results = own.zip(real).filter(|(own, _)| own.length.is_none());
                let problem = match results
                    .and_then(|(own, real)| self.result_difference(own, real))
                {
                    Some(how) => {
                        Diagnostic::error(interface.span, message(format!("its result {how}")))
                    }
                    None if let Some(how) = self.interface_difference(interface, definition) => {
                        Diagnostic::warning(interface.span, message(how)).named("argument-mismatch")
                    }
                    None => continue,
                };
                self.report(problem.with_label(definition.span, "defined here"));
            }
        }
    }

    /// Of a procedure in another file, only one of two different calls can be right.
    fn compare_calls(&self, first: &ImplicitCall, call: &ImplicitCall) {
        let name = &self.program.procedures[call.procedure].name;
        let [before, now] = [first, call].map(|call| call.arguments.len());
        let differ = |((a, earlier), (b, span)): ((Type, Span), (Type, Span))| {
            a.category().zip(b.category()).filter(|_| a != b)?;
            let before = self.describe(a);
            let now = self.describe(b);
            Some((
                span,
                earlier,
                format!("`{name}` is given {now} here, but {before} in another call"),
            ))
        };
        let problem = match before == now {
            _ if self.options.allow_argument_mismatch => None,
            true => first
                .arguments
                .iter()
                .zip(&call.arguments)
                .filter_map(|(a, b)| a.zip(*b))
                .find_map(differ),
            false => Some((
                call.span,
                first.span,
                format!("`{name}` is given {now} arguments here, but {before} in another call"),
            )),
        };
        if let Some((span, earlier, message)) = problem {
            let warning = Diagnostic::warning(span, message).named("argument-mismatch");
            self.report(warning.with_label(earlier, "the other call"));
        }
    }

    fn wrong_result(&self, call: &ImplicitCall, definition: &Procedure) -> Option<Diagnostic> {
        let result =
            |procedure: &Procedure| procedure.result.map(|id| self.program.variables[id].object.ty);
        let name = &definition.name;
        let message = match (result(definition), result(&self.program.procedures[call.procedure])) {
            (Some(_), None) => format!("`{name}` is a function, so it cannot be called with CALL"),
            (None, Some(_)) => format!("`{name}` is a subroutine, so it has no value"),
            (Some(real), Some(taken)) if real.category().is_some() && real != taken => {
                format!(
                    "`{name}` returns {}, but here it is taken to return {}",
                    self.describe(real),
                    self.describe(taken)
                )
            }
            _ => return None,
        };
        Some(self.mismatch_error(call.span, message))
    }

    fn missing_interface(
        &self,
        call: &ImplicitCall,
        definition: &Procedure,
        dummies: &[&Variable],
    ) -> Option<Diagnostic> {
        let (name, why) = self.need_of_interface(definition).or_else(|| {
            // Passing every argument works all the same, and old programs rely on that.
            let left_out =
                dummies.iter().skip(call.arguments.len()).find(|dummy| dummy.passing().optional)?;
            Some((&left_out.name, "OPTIONAL"))
        })?;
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
        let name = &definition.name;
        let given = call.arguments.len();
        if self.options.allow_argument_mismatch {
            return None;
        } else if given != dummies.len() {
            return Some(Diagnostic::warning(
                call.span,
                format!("`{name}` has {} arguments, but is given {given}", dummies.len()),
            ));
        }
        dummies.iter().zip(&call.arguments).zip(&call.scalars).find_map(
            |((dummy, argument), &is_scalar)| {
                if is_scalar && dummy.object.shape.rank() > 0 {
                    let message = format!(
                        "the argument `{}` of `{name}` is an array, but this is a scalar",
                        dummy.name
                    );
                    return Some(Diagnostic::warning(argument.as_ref()?.1, message));
                }
                let (ty, span) =
                    argument.filter(|(ty, _)| ty.category().is_some() && *ty != dummy.object.ty)?;
                let wanted = self.describe(dummy.object.ty);
                let given = self.describe(ty);
                Some(Diagnostic::warning(
                    span,
                    format!(
                        "the argument `{}` of `{name}` is {wanted}, but this is {given}",
                        dummy.name
                    ),
                ))
            },
        )
    }
}
