//! Calls through an object: type-bound procedures and operators, and procedure components.

use super::{Actual, Callee, Form};
use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// What `object%name(args)` calls and with what, if `name` is a binding.
    pub(super) fn bound_call(
        &mut self,
        object: &Expr,
        name: &ast::Name,
        args: &'a [ast::Arg],
        is_function: bool,
    ) -> Res<Option<(Callee, Vec<Actual<'a>>)>> {
        let Some(id) = object.ty.derived() else { return Ok(None) };
        self.complete_type(object.ty);
        let specific = self.slot_of(id, &name.text);
        let slots = self.generic_slots(id, &name.text);
        if specific.is_none() && slots.is_empty() {
            let is_private = self.program.derived_types[id]
                .bindings
                .iter()
                .any(|binding| binding.name == name.text)
                || self.type_facts[id].generics.iter().any(|generic| generic.name == name.text);
            if is_private && self.component_path(id, &name.text).is_none() {
                bail!(self, name.span, "the binding `{}` is private", name.text);
            }
            return Ok(None);
        }
        self.check_concrete(object);
        let actuals = self.actuals(args)?;
        self.complete_procedure_arguments(&actuals)?;
        for elementally in [false, true] {
            for slot in specific.into_iter().chain(slots.iter().copied()) {
                let (procedure, passed) = self.bound_interface(id, slot, name.span)?;
                let actuals = with_object(object, passed, &actuals);
                if specific.is_some()
                    || self.program.procedures[procedure].result.is_some() == is_function
                        && self.accepts(procedure, &actuals, elementally)
                {
                    return Ok(Some((
                        self.bound_callee(object, slot, passed, name.span)?,
                        actuals,
                    )));
                }
            }
        }
        let mut candidates = Vec::new();
        for &slot in &slots {
            let (procedure, passed) = self.bound_interface(id, slot, name.span)?;
            candidates.push((procedure, with_object(object, passed, &actuals)));
        }
        let explain = |error| {
            candidates
                .iter()
                .fold(error, |error, (id, actuals)| self.explain_candidates(error, &[*id], actuals))
        };
        Err(self.no_specific(name, &actuals, is_function, explain))
    }

    /// The binding of an operand that an operator or assignment stands for, if any.
    pub(super) fn bound_operator(
        &mut self,
        name: &str,
        operands: &[Actual],
        span: Span,
    ) -> Res<Option<Callee>> {
        for elementally in [false, true] {
            for (position, Actual { value, .. }) in operands.iter().enumerate() {
                let Some(id) = value.ty.derived() else { continue };
                for slot in self.generic_slots(id, name) {
                    let (procedure, passed) = self.bound_interface(id, slot, span)?;
                    if passed == Some(position) && self.accepts(procedure, operands, elementally) {
                        return self.bound_callee(value, slot, passed, span).map(Some);
                    }
                }
            }
        }
        Ok(None)
    }

    pub fn generic_slots(&self, id: DerivedId, name: &str) -> Vec<u32> {
        let generics = self.type_facts[id].generics.iter().rev();
        let named =
            generics.filter(|generic| generic.name == name && self.can_name(&generic.private_to));
        named.flat_map(|generic| generic.slots.iter().copied()).collect()
    }

    /// With the position of its passed object.
    fn bound_interface(
        &mut self,
        id: DerivedId,
        slot: u32,
        span: Span,
    ) -> Res<(ProcedureId, Option<usize>)> {
        let TypeBound { procedure, pass, .. } =
            self.program.derived_types[id].bindings[slot as usize].clone();
        self.complete_procedure(procedure)?;
        Ok((procedure, self.passed_position(procedure, &pass, span)?))
    }

    fn bound_callee(
        &self,
        object: &Expr,
        slot: u32,
        passed: Option<usize>,
        span: Span,
    ) -> Res<Callee> {
        let id = object.ty.derived().ok_or(Reported)?;
        let binding = &self.program.derived_types[id].bindings[slot as usize];
        let interface = binding.procedure;
        if !object.ty.is_polymorphic() || !binding.is_overridable {
            if binding.is_deferred {
                bail!(self, span, "`{}` is DEFERRED in {}", binding.name, self.describe(object.ty));
            }
            return Ok(Callee { interface, through: None });
        }
        let owner = match passed {
            Some(position) => Dispatch::Passed(position as u32),
            None => Dispatch::Object(Box::new(object.clone())),
        };
        let kind = ExprKind::Binding { slot, owner };
        Ok(Callee {
            interface,
            through: Some(Expr { kind, ty: Type::Procedure(interface), rank: 0, span }),
        })
    }

    /// A call through a procedure pointer, which may be a component of `object`.
    pub(super) fn pointer_call(
        &mut self,
        pointer: Expr,
        object: Option<&Expr>,
        args: &'a [ast::Arg],
    ) -> Res<(Callee, Vec<Actual<'a>>)> {
        let span = pointer.span;
        let actuals = self.actuals(args)?;
        let pass = match &pointer.kind {
            ExprKind::Component { base, index } if let Some(id) = base.ty.derived() => {
                self.type_facts[id].components[*index as usize].pass.clone()
            }
            _ => Pass::None,
        };
        let callee = self.callee_through(pointer)?;
        let passed = self.passed_position(callee.interface, &pass, span)?;
        Ok((callee, object.map(|object| with_object(object, passed, &actuals)).unwrap_or(actuals)))
    }
}

fn with_object<'a>(
    object: &Expr,
    passed: Option<usize>,
    actuals: &[Actual<'a>],
) -> Vec<Actual<'a>> {
    let object = passed.map(|at| Actual { form: Form::Passed(at), ..object.clone().into() });
    object.into_iter().chain(actuals.iter().cloned()).collect()
}
