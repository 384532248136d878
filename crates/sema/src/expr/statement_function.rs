//! Statement functions, which are written out at each reference.

use crate::declare::Attributes;
use crate::prelude::*;

impl<'a> Analyser<'a> {
    /// Defines a statement function, if the statement is one.
    pub fn define_statement_function(&mut self, statement: &'a ast::Stmt) -> Res<bool> {
        let Some((name, ..)) = statement.as_statement_function() else { return Ok(false) };
        let scope = self.scope;
        match self.lookup_from(Some(scope), &name.text, name.span)? {
            Some((owner, Meaning::Variable(id)))
                if owner == scope && self.variable_facts[id].undecided =>
            {
                if self.variable_facts[id].attributes.contains(Attributes::DUMMY) {
                    return Ok(false);
                }
                self[scope].storage.variables.retain(|&other| other != id);
            }
            Some((owner, Meaning::Variable(id)))
                if owner != scope && self.variable_expr(id, name.span).rank == 0 => {}
            Some((owner, Meaning::StatementFunction)) if owner != scope => {}
            Some(_) => return Ok(false),
            None => self.excuse_unknown_name()?,
        }
        self.current().declare(&name.text, name.span).statement_function = Some(statement);
        // Analysed once now, so that its errors are found and it cannot refer to itself.
        self.current().symbols[&name.text].state = crate::scope::State::Resolving;
        let checked = self
            .instantiate(scope, name, |this, dummy, _| Ok(this.variable_expr(dummy, name.span)));
        self.current().define(name, checked.map(|_| Meaning::StatementFunction));
        Ok(true)
    }

    pub(super) fn statement_function(
        &mut self,
        scope: ScopeId,
        name: &ast::Name,
        args: &'a [ast::Arg],
        span: Span,
    ) -> Res<Expr> {
        let actuals = self.actuals(args)?;
        let definition = self[scope].symbols[&name.text].declaration.statement_function;
        let count = definition
            .and_then(ast::Stmt::as_statement_function)
            .map_or(0, |(_, dummies, _)| dummies.len());
        if actuals.len() != count || actuals.iter().any(|actual| actual.keyword.is_some()) {
            bail!(
                self,
                span,
                "the statement function `{}` takes {count} arguments, without keywords",
                name.text
            );
        }
        let value = self.instantiate(scope, name, |this, dummy, position| {
            let actual = actuals[position].clone();
            let ty = this.program.variables[dummy].object.ty;
            this.check_value(&actual.value)?;
            if actual.value.rank > 0 {
                bail!(
                    this,
                    actual.value.span,
                    "an argument of a statement function must be a scalar"
                );
            }
            this.convert_assigned(this.give_type(actual, ty)?, ty)
        })?;
        Ok(Expr { span, ..value })
    }

    /// The value of a statement function, with new variables for its dummies, as references nest.
    fn instantiate(
        &mut self,
        scope: ScopeId,
        name: &ast::Name,
        argument: impl Fn(&Self, VariableId, usize) -> Res<Expr>,
    ) -> Res<Expr> {
        let declaration = self[scope].symbols[&name.text].declaration.clone();
        let (_, dummies, value) = declaration
            .statement_function
            .and_then(ast::Stmt::as_statement_function)
            .ok_or(Reported)?;
        let expand = |this: &mut Self| {
            let result = this.declared_object(name, &declaration)?;
            let mut bindings = Vec::new();
            for (position, dummy) in dummies.into_iter().enumerate() {
                let object = Object::scalar(this.type_of_name(dummy)?);
                let id = this.bind_name(dummy, object);
                bindings.push((id, argument(this, id, position)?));
            }
            let mut body = this.expr_for(value, result.ty)?;
            if body.rank > 0 {
                bail!(this, body.span, "the value of a statement function must be a scalar");
            } else if result.length.is_some() {
                let id = this.new_variable(name, result, Storage::Construct);
                bindings
                    .push((id, std::mem::replace(&mut body, this.variable_expr(id, name.span))));
            }
            Ok(Expr {
                ty: body.ty,
                rank: 0,
                span: body.span,
                kind: ExprKind::Let { bindings, body: Box::new(body) },
            })
        };
        self.within(scope, |this| this.in_construct_scope(expand))
    }
}
