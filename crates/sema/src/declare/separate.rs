//! Separate module procedures, whose interfaces and bodies are declared apart.

use super::Attributes as A;
use crate::prelude::*;

impl Analyser<'_> {
    /// The interface, seen from `host`, of the separate procedure of this name.
    pub(super) fn separate_interface(
        &mut self,
        host: ScopeId,
        id: ProcedureId,
        name: &ast::Name,
    ) -> Res<ProcedureId> {
        match self.within(host, |this| this.specific_procedure(name))? {
            Meaning::Procedure(interface)
                if self.program.procedures[interface].class == ProcedureClass::Module
                    && interface != id =>
            {
                self.complete_procedure(interface)?;
                Ok(interface)
            }
            _ => bail!(self, name.span, "`{}` has no interface with the MODULE prefix", name.text),
        }
    }

    pub(super) fn may_have_interface(&mut self, name: &ast::Name) -> bool {
        match self.current().symbols.get(&name.text) {
            Some(symbol) => symbol.declaration.procedure.is_some(),
            None => !matches!(self.lookup(name), Ok(None)) || self.excuse_unknown_name().is_err(),
        }
    }

    /// Gives `module procedure`, whose scope is the current one, the variables of its interface.
    pub(super) fn adopt_interface(&mut self, id: ProcedureId, interface: ProcedureId) {
        let span = self.program.procedures[id].span;
        let procedure = Procedure { span, ..self.program.procedures[interface].clone() };
        let variables: Vec<VariableId> = procedure.dummy_ids().chain(procedure.result).collect();
        for &variable in &variables {
            self.adopt_variable(variable, &variables, span);
        }
        self.program.procedures[id] = procedure;
    }

    /// After those of `all` that its bounds and length mention.
    fn adopt_variable(&mut self, id: VariableId, all: &[VariableId], span: Span) {
        let scope = Some(self.scope);
        if std::mem::replace(&mut self.variable_facts[id].scope, scope) == scope {
            return;
        }
        let variable = self.program.variables[id].clone();
        let mut mentioned = Vec::new();
        variable.object.walk(&mut |node| match node {
            Node::Variable(other) if all.contains(&other) => mentioned.push(other),
            _ => {}
        });
        mentioned.into_iter().for_each(|other| self.adopt_variable(other, all, span));
        let facts = &mut self.variable_facts[id];
        facts.attributes |=
            if let Storage::Result = variable.storage { A::RESULT } else { A::DUMMY };
        facts.undecided = false;
        self.current().define(&ast::Name { text: variable.name, span }, Ok(Meaning::Variable(id)));
        self.current().storage.variables.push(id);
    }

    /// Checks a definition that states its arguments again.
    pub(super) fn check_repeated_interface(
        &self,
        id: ProcedureId,
        interface: ProcedureId,
    ) -> Res<()> {
        let [own, declared] = [id, interface].map(|id| &self.program.procedures[id]);
        let is_labelled = self.definitions[&id].signature.bind.is_some();
        let difference = if own.elemental && !declared.elemental || own.pure && !declared.pure {
            Some("only it is PURE or ELEMENTAL".into())
        } else if is_labelled && own.link_name != declared.link_name {
            Some("it has another name in C".into())
        } else {
            self.characteristic_difference(own, declared, None)
        };
        let Some(difference) = difference else { return Ok(()) };
        let message = format!("`{}` does not agree with its interface: {difference}", own.name);
        // gfortran does not compare the sizes of results.
        let results =
            [own, declared].map(|each| each.result.map(|id| &self.program.variables[id].object));
        if let [Some(first), Some(second)] = results
            && (first.shape.rank(), first.indirection) == (second.shape.rank(), second.indirection)
            && self.result_difference(first, second).is_some()
        {
            self.report(self.breach(own.span, message));
            return Ok(());
        }
        Err(self.error(own.span, message))
    }
}
