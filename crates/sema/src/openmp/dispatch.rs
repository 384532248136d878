//! `dispatch`, which controls the choice of a variant and the device that the call sees.

use super::clauses::all;
use super::statement_of;
use crate::expr::{Actual, Callee};
use crate::prelude::*;
use crate::program::openmp::{Data, Kind};
use ast::{ClauseKind, Leaf};

fn call_in(statement: &mut StmtKind) -> Option<&mut Call> {
    let mut value = match statement {
        StmtKind::Call { call, .. } => return Some(call),
        StmtKind::Assign { value, .. } => value,
        _ => return None,
    };
    loop {
        match &mut value.kind {
            ExprKind::Convert(inner) => value = inner,
            ExprKind::Call(call) => return Some(call),
            _ => return None,
        }
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn dispatch(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let span = directive.span;
        let statement = |kind| Stmt { kind, span };
        let mut arms = Vec::new();
        for kind in [ClauseKind::Novariants, ClauseKind::Nocontext] {
            let Some(condition) = self.logical_clause(directive, kind)? else { continue };
            let suppresses = kind == ClauseKind::Novariants;
            let call = self.with(
                |this| &mut this.openmp.suppresses_variants,
                suppresses,
                |this| this.dispatched_call(directive, &[]),
            );
            arms.push((condition, call?));
        }
        let otherwise = self.dispatched_call(directive, &[Leaf::Dispatch])?;
        let mut body = vec![statement(self.choice(arms, otherwise))];
        let dependences = self.dependences(directive)?;
        if !dependences.is_empty() {
            let wait = statement_of(Kind::Taskwait { dependences }, Data::default(), Vec::new());
            body.insert(0, statement(wait));
        }
        let mut bindings = Vec::new();
        if let Some(device) = self.integer_clause(directive, ClauseKind::Device, -1)? {
            let current = self.library_function("omp_get_default_device", Vec::new(), span)?;
            let saved = self.hidden_scalar("device", current.ty, span);
            let devices = [self.convert(device, current.ty)?, self.variable_expr(saved, span)];
            for (position, device) in [0, body.len() + 1].into_iter().zip(devices) {
                let callee = self.library_routine("omp_set_default_device")?;
                let call = self.subroutine_call(callee, vec![device.into()], span)?;
                body.insert(position, statement(call));
            }
            bindings.push((saved, current));
        }
        let id = self.new_construct_id();
        Ok(StmtKind::Associate { id, bindings, body })
    }

    /// With the arguments that the variant wants as device pointers made so.
    fn dispatched_call(
        &mut self,
        directive: &'a ast::Directive,
        context: &[Leaf],
    ) -> Res<Vec<Stmt>> {
        let errors = self.error_count();
        let (_, mut body) = self.structured_block(directive, context);
        let Some(call) = body.last_mut().and_then(|statement| call_in(&mut statement.kind)) else {
            if self.error_count() > errors {
                return Err(Reported);
            }
            bail!(self, directive.span, "`dispatch` applies to a call, or to `v = f(...)`");
        };
        let clauses = all(directive, ClauseKind::IsDevicePtr)
            .chain(all(directive, ClauseKind::HasDeviceAddr));
        let on_device = self.each(clauses, Self::listed_designators)?.concat();
        let variant = self
            .openmp
            .variants
            .values()
            .flatten()
            .find(|variant| variant.procedure == call.interface);
        let positions =
            variant.filter(|_| !context.is_empty()).map(|variant| variant.device_pointers.clone());
        for position in positions.unwrap_or_default() {
            let Some(Argument::Given(pointer)) = call.arguments.get_mut(position) else { continue };
            if !on_device.iter().any(|listed| listed.is_same_as(pointer)) {
                let device =
                    self.library_function("omp_get_default_device", Vec::new(), pointer.span)?;
                *pointer = self.library_function(
                    "omp_get_mapped_ptr",
                    vec![pointer.clone(), device],
                    pointer.span,
                )?;
            }
        }
        Ok(body)
    }

    fn library_routine(&mut self, name: &str) -> Res<Callee> {
        let Some(Meaning::Procedure(interface)) = self.intrinsic_entity("omp_lib", name)? else {
            return Err(Reported);
        };
        self.complete_procedure(interface).map(|()| Callee { interface, through: None })
    }

    pub(super) fn library_function(
        &mut self,
        name: &str,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Res<Expr> {
        let callee = self.library_routine(name)?;
        self.function_reference(callee, arguments.into_iter().map(Actual::from).collect(), span)
    }
}
