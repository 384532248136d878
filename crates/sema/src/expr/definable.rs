//! What can be pointed at, and what can be changed.

use crate::prelude::*;

impl Analyser<'_> {
    /// Whether this is a pointer or allocatable, named as a whole, or a function's result that is.
    pub fn indirection(&self, expr: &Expr) -> Indirection {
        let object = self.program.whole_object(expr).or_else(|| self.program.result_object(expr));
        object
            .filter(|object| !object.automatic)
            .map_or(Indirection::Direct, |object| object.indirection)
    }

    pub fn is_target(&self, expr: &Expr) -> bool {
        let is_declared = |id| {
            self.program.variables[id].target
                || matches!(self.program.variables[id].storage, Storage::Pointee { .. })
        };
        expr.root_variable().is_some_and(is_declared) || self.is_through_pointer(expr)
    }

    pub fn has_vector_subscript(&self, expr: &Expr) -> bool {
        expr.with_bases().any(|part| match &part.kind {
            ExprKind::Subscript { subscripts, .. } => {
                subscripts.iter().any(|each| matches!(each, Subscript::Vector(_)))
            }
            _ => false,
        })
    }

    /// Checks that a value can be stored in `target`.
    pub fn check_definable(&self, target: &Expr) -> Res<()> {
        if self.is_through_pointer(target) { Ok(()) } else { self.check_changeable(target) }
    }

    /// Checks that a pointer can be made to point elsewhere, or an allocatable be allocated.
    pub fn check_associable(&self, target: &Expr) -> Res<()> {
        let is_through_pointer = target.base().is_some_and(|base| self.is_through_pointer(base));
        if is_through_pointer { Ok(()) } else { self.check_changeable(target) }
    }

    fn check_changeable(&self, target: &Expr) -> Res<()> {
        let Some(id) = target.root_variable() else {
            let what = if target.with_bases().any(|part| part.as_constant().is_some()) {
                "a constant"
            } else {
                "an expression"
            };
            let written = String::from_utf8_lossy(self.sources.text(target.span));
            if what == "a constant"
                && written.starts_with(char::is_alphabetic)
                && written.chars().all(|character| character.is_alphanumeric() || character == '_')
            {
                bail!(
                    self,
                    target.span,
                    "`{written}` is a named constant, so it cannot be changed"
                );
            }
            bail!(self, target.span, "a variable is needed here, but this is {what}");
        };
        let active = self.flow.is_loop_variable(id).then_some("the variable of an active DO loop");
        let Some(why) = self.why_read_only(id).or(active) else { return Ok(()) };
        let name = &self.program.variables[id].name;
        bail!(self, target.span, "`{name}` is {why}, so it cannot be changed here")
    }

    pub fn why_read_only(&self, id: VariableId) -> Option<&'static str> {
        let facts = &self.variable_facts[id];
        let is_input = self.program.variables[id].passing().intent == Intent::In;
        let is_protected =
            facts.protected_by.is_some() && facts.protected_by != self.current_module();
        facts.read_only.or(is_input.then_some("INTENT(IN)")).or(is_protected.then_some("PROTECTED"))
    }

    pub fn is_through_pointer(&self, expr: &Expr) -> bool {
        expr.with_bases().any(|part| self.indirection(part) == Indirection::Pointer)
    }
}
