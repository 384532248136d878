//! Calls by name: which specific procedure, intrinsic or constructor a name stands for.

use super::Actual;
use crate::declare::Attributes;
use crate::intrinsics;
use crate::prelude::*;

/// A specific procedure, and the variable that holds its address if it has no name of its own.
#[derive(Clone)]
pub(crate) struct Callee {
    pub interface: ProcedureId,
    pub through: Option<Expr>,
}

enum Resolved {
    Specific(Callee),
    Intrinsic(String),
    Constructor(DerivedId),
}

impl<'a> Analyser<'a> {
    pub(super) fn named_function(
        &mut self,
        name: &ast::Name,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<Expr> {
        let found = self.lookup_from(Some(self.scope), &name.text, name.span)?;
        if let Some((scope, Meaning::StatementFunction)) = found {
            return self.statement_function(scope, name, args, span);
        }
        let mut actuals = self.actuals(args)?;
        // Many programs have functions of these names, which are intrinsic only for an enumeration.
        if matches!((&found, name.text.as_str()), (None, "next" | "previous"))
            && let Some(value) = self.enumeration_function(&name.text, &mut actuals, span)?
        {
            return Ok(value);
        }
        match self.resolve_name(name, &actuals, true)? {
            Resolved::Specific(callee) if self.may_be_intrinsic(&callee) => {
                self.own_or_intrinsic_function(callee, actuals, span)
            }
            Resolved::Specific(callee) => self.function_reference(callee, actuals, span),
            Resolved::Intrinsic(intrinsic) => self.intrinsic_function(&intrinsic, actuals, span),
            Resolved::Constructor(id) => self.structure_constructor(id, &[], actuals, span),
        }
    }

    pub fn call_statement(
        &mut self,
        callee: &'a ast::Expr,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<StmtKind> {
        let Some(name) = callee.as_name() else {
            let ast::ExprKind::Component { base, name } = &callee.kind else {
                bail!(self, callee.span, "this is not a subroutine");
            };
            let object = self.expr(base)?;
            let (callee, actuals) = match self.bound_call(&object, name, args, false)? {
                Some(bound) => bound,
                None => {
                    let pointer = self.select_component(object.clone(), name, callee.span)?;
                    self.pointer_call(pointer, Some(&object), args)?
                }
            };
            return self.subroutine_call(callee, actuals, span);
        };
        let actuals = self.actuals(args)?;
        match self.resolve_name(name, &actuals, false)? {
            Resolved::Specific(callee) if self.may_be_intrinsic(&callee) => {
                self.own_or_intrinsic_subroutine(callee, actuals, span)
            }
            Resolved::Specific(callee) => self.subroutine_call(callee, actuals, span),
            Resolved::Intrinsic(intrinsic) => self.intrinsic_subroutine(&intrinsic, actuals, span),
            Resolved::Constructor(_) => {
                bail!(self, name.span, "`{}` is a type, not a subroutine", name.text)
            }
        }
    }

    fn resolve_name(
        &mut self,
        name: &ast::Name,
        actuals: &[Actual],
        is_function: bool,
    ) -> Res<Resolved> {
        let found = self.lookup_from(Some(self.scope), &name.text, name.span)?;
        let is_undeclared = match found {
            Some((_, Meaning::Variable(id))) => self.variable_facts[id].undecided,
            _ => found.is_none(),
        };
        let is_intrinsic =
            is_undeclared && self.is_taken_as_intrinsic(name, is_function, found.is_some())?;
        let meaning = match found {
            None if is_intrinsic => Meaning::Intrinsic(name.text.clone()),
            None => {
                self.excuse_unknown_name()?;
                self.refuse_lacking_routine(name)?;
                if self.enclosing().any(|scope| self[scope].needs_externals_declared) {
                    let message = format!(
                        "`{}` is not declared, and IMPLICIT NONE (EXTERNAL) is in force",
                        name.text
                    );
                    return Err(self.report(
                        self.explain_unknown(Diagnostic::error(name.span, message), &name.text),
                    ));
                }
                let id = self.implicit_interface(name, ProcedureClass::External, None);
                let scope = self.unit_scope();
                self[scope].define(name, Ok(Meaning::Procedure(id)));
                Meaning::Procedure(id)
            }
            Some((scope, Meaning::Variable(id))) if self.variable_facts[id].undecided => {
                self.reclassify(scope, id, name, is_function, is_intrinsic)?
            }
            Some((_, Meaning::Generic(_) | Meaning::Derived(_))) => {
                return self.resolve_generic_name(name, actuals, is_function);
            }
            Some((_, meaning)) => meaning,
        };
        if let (Meaning::Procedure(id), true) = (&meaning, is_undeclared) {
            self.expressions.undeclared_externals.insert(*id);
        }
        match meaning {
            Meaning::Intrinsic(intrinsic) => Ok(Resolved::Intrinsic(intrinsic)),
            meaning => match self.callee(&meaning, name.span)? {
                Some(callee) => Ok(Resolved::Specific(callee)),
                None if is_function
                    && self.own_procedure().is_some_and(|own| own.name == name.text) =>
                {
                    let message = format!(
                        "here `{}` is the function's result, so it cannot be called",
                        name.text
                    );
                    let help = "to recurse, give the result a name of its own, as in `recursive function f(n) result(r)`";
                    Err(self.report(Diagnostic::error(name.span, message).with_help(help)))
                }
                None if is_function
                    && matches!(meaning, Meaning::Variable(id) if self.program.variables[id].object.length.is_some()) =>
                {
                    let error = Diagnostic::error(
                        name.span,
                        format!("`{}` is a string, not an array or a function", name.text),
                    );
                    Err(self.report(
                        error.with_help(format!("one character of it is `{}(i:i)`", name.text)),
                    ))
                }
                None if is_function => {
                    bail!(self, name.span, "`{}` is not an array or a function", name.text)
                }
                None => bail!(self, name.span, "`{}` is not a subroutine", name.text),
            },
        }
    }

    /// Turns what has so far been taken for a variable into a procedure.
    fn reclassify(
        &mut self,
        scope: ScopeId,
        id: VariableId,
        name: &ast::Name,
        is_function: bool,
        is_intrinsic: bool,
    ) -> Res<Meaning> {
        let variable = &self.program.variables[id];
        let facts = &self.variable_facts[id];
        let is_dummy = facts.attributes.contains(Attributes::DUMMY);
        let result = (is_function && !facts.untyped)
            .then(|| (variable.object.ty, variable.object.length.clone()));
        if !is_function
            && !is_intrinsic
            && self[scope].symbols[&name.text].declaration.type_spec.is_some()
        {
            bail!(self, name.span, "`{}` has a type, so it cannot be a subroutine", name.text);
        }
        self.variable_facts[id].undecided = false;
        self.variable_facts[id].untyped = false;
        if is_dummy {
            let interface = self.implicit_interface(name, ProcedureClass::Interface, result);
            self.program.variables[id].object = Object::scalar((Type::Procedure(interface), None));
            return Ok(Meaning::Variable(id));
        }
        let meaning = match is_intrinsic {
            true => Meaning::Intrinsic(name.text.clone()),
            false => {
                Meaning::Procedure(self.implicit_interface(name, ProcedureClass::External, result))
            }
        };
        self[scope].storage.variables.retain(|&other| other != id);
        self[scope].define(name, Ok(meaning.clone()));
        Ok(meaning)
    }

    fn callee(&mut self, meaning: &Meaning, span: Span) -> Res<Option<Callee>> {
        match *meaning {
            Meaning::Procedure(interface) => {
                self.check_not_abstract(interface, span)?;
                self.complete_procedure(interface)?;
                Ok(Some(Callee { interface, through: None }))
            }
            Meaning::Variable(id) if self.interface_of(id).is_some() => {
                self.callee_through(self.variable_expr(id, span)).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn check_not_abstract(&self, id: ProcedureId, span: Span) -> Res<()> {
        let procedure = &self.program.procedures[id];
        if procedure.class == ProcedureClass::Interface {
            bail!(self, span, "`{}` is an abstract interface, not a procedure", procedure.name);
        }
        Ok(())
    }

    pub fn callee_through(&mut self, pointer: Expr) -> Res<Callee> {
        let Type::Procedure(interface) = pointer.ty else {
            bail!(self, pointer.span, "{} is not a procedure", self.quote(&pointer));
        };
        self.complete_procedure(interface)?;
        Ok(Callee { interface, through: Some(pointer) })
    }

    /// The specific procedure of this generic name or operator that takes the arguments, if any.
    pub fn resolve_generic(
        &mut self,
        name: &str,
        actuals: &[Actual],
        is_function: bool,
        span: Span,
    ) -> Res<Option<Callee>> {
        self.complete_procedure_arguments(actuals)?;
        if name.ends_with(')')
            && let Some(callee) = self.bound_operator(name, actuals, span)?
        {
            return Ok(Some(callee));
        }
        for generic in self.visible_generics(name, span)? {
            let mut callees = Vec::new();
            for specific in &generic.specifics {
                callees.extend(self.callee(specific, span)?);
            }
            callees.retain(|callee| {
                self.program.procedures[callee.interface].result.is_some() == is_function
            });
            for elementally in [false, true] {
                let suited = (0..callees.len())
                    .filter(|&index| self.accepts(callees[index].interface, actuals, elementally));
                let interface_at = |index: usize| callees[index].interface;
                if let Some(index) = self.nearest_in_memory(suited, interface_at, actuals) {
                    return Ok(Some(callees.swap_remove(index)));
                }
            }
        }
        Ok(None)
    }

    fn resolve_generic_name(
        &mut self,
        name: &ast::Name,
        actuals: &[Actual],
        is_function: bool,
    ) -> Res<Resolved> {
        let generics = self.visible_generics(&name.text, name.span)?;
        // A local type hides the host's generic of the same name.
        let is_only_type = generics
            .first()
            .is_some_and(|generic| generic.specifics.is_empty() && generic.namesake.is_some());
        if !is_only_type
            && let Some(callee) =
                self.resolve_generic(&name.text, actuals, is_function, name.span)?
        {
            return Ok(Resolved::Specific(callee));
        }
        for meaning in generics
            .iter()
            .flat_map(|generic| generic.namesake.as_deref().into_iter().chain(&generic.specifics))
        {
            match meaning {
                Meaning::Derived(id) => return Ok(Resolved::Constructor(*id)),
                Meaning::Intrinsic(intrinsic) => return Ok(Resolved::Intrinsic(intrinsic.clone())),
                _ => {}
            }
        }
        if intrinsics::is_visible(&name.text, is_function) {
            return Ok(Resolved::Intrinsic(name.text.clone()));
        }
        let specifics = generics.iter().flat_map(|generic| &generic.specifics);
        let candidates: Vec<ProcedureId> = specifics
            .filter_map(
                |specific| if let Meaning::Procedure(id) = *specific { Some(id) } else { None },
            )
            .collect();
        Err(self.no_specific(name, actuals, is_function, |error| {
            self.explain_candidates(error, &candidates, actuals)
        }))
    }

    pub(super) fn no_specific(
        &self,
        name: &ast::Name,
        actuals: &[Actual],
        is_function: bool,
        explain: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Reported {
        let types: Vec<_> =
            actuals.iter().map(|actual| self.describe_value(&actual.value)).collect();
        let what = if is_function { "function" } else { "subroutine" };
        let generic = &name.text;
        let types = types.join(", ");
        self.excuse_unknown_name().err().unwrap_or_else(|| {
            let message = format!("no specific {what} of the generic `{generic}` takes ({types})");
            self.report(explain(Diagnostic::error(name.span, message)))
        })
    }

    pub fn function_reference(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<Expr> {
        if let Some((condition, lists)) = self.split_arguments(&actuals, span)? {
            let [first, second] =
                lists.map(|list| self.function_reference(callee.clone(), list, span));
            return self.choice_of(condition, [Some(first?), Some(second?)], span)?.ok_or(Reported);
        }
        let procedure = &self.program.procedures[callee.interface];
        let result = match procedure.result {
            Some(result) => result,
            None if procedure.dummies.is_some() => {
                bail!(self, span, "`{}` is a subroutine, so it has no value", procedure.name)
            }
            None if self.definitions.contains_key(&callee.interface) => {
                bail!(self, span, "the interface of `{}` depends on itself", procedure.name)
            }
            None => {
                let name = ast::Name { text: procedure.name.clone(), span };
                let ty = self.required_implicit_type(&name)?;
                let result = self.implicit_result(&name, ty);
                self.program.procedures[callee.interface].result = Some(result);
                result
            }
        };
        let (call, elemental_rank, labels) = self.call(callee, actuals, span)?;
        if let Some(label) = labels.first() {
            bail!(self, label.span, "a function cannot have an alternate return");
        }
        let Expr { ty, rank, .. } = self.variable_expr(result, span);
        Ok(Expr { kind: ExprKind::Call(Box::new(call)), ty, rank: rank.max(elemental_rank), span })
    }

    pub fn subroutine_call(
        &mut self,
        callee: Callee,
        actuals: Vec<Actual<'a>>,
        span: Span,
    ) -> Res<StmtKind> {
        let procedure = &self.program.procedures[callee.interface];
        if procedure.result.is_some() {
            bail!(
                self,
                span,
                "`{}` is a function, so it cannot be called with CALL",
                procedure.name
            );
        }
        if let Some((condition, lists)) = self.split_arguments(&actuals, span)? {
            let [first, second] = lists.map(|list| {
                self.subroutine_call(callee.clone(), list, span)
                    .map(|kind| vec![Stmt { kind, span }])
            });
            return Ok(self.either(condition, first?, second?));
        }
        let (call, _, labels) = self.call(callee, actuals, span)?;
        let alternate_returns = labels.into_iter().map(|label| self.branch_to(label)).collect();
        self.attachment(&call).unwrap_or(Ok(StmtKind::Call { call, alternate_returns }))
    }
}
