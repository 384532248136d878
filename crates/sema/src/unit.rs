//! Program units and their bodies.

use crate::prelude::*;
use ast::UnitKind;
use ferrotran_abi::mangling;

impl<'a> Analyser<'a> {
    pub fn file(&mut self, file: &'a ast::File) {
        for unit in &file.units {
            match &unit.kind {
                UnitKind::Program => self.main_program(unit),
                UnitKind::Module => self.user_module(unit),
                UnitKind::BlockData => {
                    let scope = self.new_scope(ScopeKind::BlockData, ScopeId::FILE);
                    self.within(scope, |this| {
                        this.collect_unit(unit);
                        this.specification_only(unit);
                    });
                }
                UnitKind::Submodule { ancestor, parent } => {
                    self.submodule(unit, ancestor, parent.as_ref())
                }
                UnitKind::Subroutine(_) | UnitKind::Function(_) | UnitKind::SeparateProcedure => {
                    if let Some(id) = self.declare_procedure(unit, ProcedureClass::External, false)
                    {
                        self.add_subprogram(id);
                    }
                }
            }
        }
        while let Some(id) = self.modules.next_needed_body() {
            self.add_subprogram(id);
        }
        self.complete_instances();
        self.settle_sharing();
        self.finish_areas();
        self.check_link_names();
        self.check_implicit_calls();
        self.check_file(file);
        self.announce_thread_private_readers();
        self.settle_concurrent_loops();
        if self.options.unifies_memory {
            self.call_at_startup(ferrotran_abi::Routine::UnifyMemory, Default::default());
        }
        self.apply_symbol_attributes();
    }

    fn main_program(&mut self, unit: &'a ast::Unit) {
        let name = unit.name.as_ref().map_or("main", |name| &name.text);
        let id = self.program.procedures.push(Procedure {
            link_name: mangling::MAIN_PROGRAM.into(),
            class: ProcedureClass::Main,
            dummies: Some(Vec::new()),
            ..Procedure::external(name, unit.span)
        });
        let scope = self.new_scope(ScopeKind::Procedure(id), ScopeId::FILE);
        let body = self.within(scope, |this| {
            this.collect_unit(unit);
            this.declare_contained(unit, ProcedureClass::Internal { host: id });
            this.body(id, unit, &[])
        });
        self.program.bodies.push(body);
    }

    /// Analyses a module or BLOCK DATA, whose declarations have been collected.
    pub fn specification_only(&mut self, unit: &'a ast::Unit) {
        self.resolve_all();
        for statement in &unit.body {
            match &statement.kind {
                ast::StmtKind::Spec(spec) => self.specification(spec, statement.span),
                ast::StmtKind::Continue => {}
                _ => {
                    self.error(
                        statement.span,
                        "this statement belongs in a procedure or main program",
                    );
                }
            }
        }
        self.assign_storage();
    }

    /// The subprograms after the current scope's CONTAINS.
    pub fn contained(&self) -> Vec<ProcedureId> {
        let is_subprogram = |id: &ProcedureId| {
            !self.definitions[id].is_interface_body && self.definitions[id].owner == *id
        };
        self[self.scope].procedures.iter().copied().filter(is_subprogram).collect()
    }

    pub fn add_subprogram(&mut self, id: ProcedureId) {
        let body = self.subprogram(id);
        self.program.bodies.push(body);
    }

    fn subprogram(&mut self, id: ProcedureId) -> Body {
        let scope = self.procedure_scope(id);
        let procedures = self.with_entries(id);
        for &procedure in &procedures {
            let _ = self.complete_procedure(procedure);
        }
        let unit = self.definitions[&id].unit;
        self.within(scope, |this| {
            this.define_device_procedure(id);
            this.body(id, unit, &procedures[1..])
        })
    }

    fn body(
        &mut self,
        procedure: ProcedureId,
        unit: &'a ast::Unit,
        entries: &[ProcedureId],
    ) -> Body {
        self.resolve_all();

        let (statements, entries) = self.with(
            |this| &mut this.flow,
            Default::default(),
            |this| this.execution_part(&unit.body, entries),
        );
        let declared = std::mem::take(&mut self.offload.declared);
        let mut internals: Vec<_> =
            self.contained().into_iter().map(|id| self.subprogram(id)).collect();
        let variables = self.assign_storage();
        let mut statements = self.with_initialisation(&variables, statements);
        self.map_for_internal_callees(&variables, &mut statements, &mut internals);
        self.warn_of_missed_presets(&variables, &entries);
        let mentioned = self.mentioned_in(&internals);
        let captured = variables.iter().copied().filter(|id| mentioned.contains(id)).collect();
        let ieee = self.ieee_use(procedure, &statements);
        Body {
            procedure,
            variables,
            entries,
            declared,
            ieee,
            statements,
            internals,
            captured,
            end: unit.end,
        }
    }

    fn ieee_use(&self, procedure: ProcedureId, statements: &[Stmt]) -> IeeeUse {
        let is_own = self.in_intrinsic_module();
        if (!is_own || self.can_reach_ieee_state(self.scope)) && self.touches_ieee_state(statements)
        {
            return IeeeUse::State;
        }
        let is_exact = match is_own {
            true => self.program.procedures[procedure].name.starts_with("ieee_"),
            false => self.enclosing().any(|scope| self.can_reach_ieee_state(scope)),
        };
        if is_exact { IeeeUse::Exact } else { IeeeUse::None }
    }

    /// Only the subroutines of the IEEE modules read or change the flags and modes.
    fn touches_ieee_state(&self, statements: &[Stmt]) -> bool {
        Stmt::any(statements, |node| {
            let Node::Stmt(Stmt { kind: StmtKind::Call { call, .. }, .. }) = node else {
                return false;
            };
            let callee = &self.program.procedures[call.interface];
            callee.class == ProcedureClass::Generated && callee.name.starts_with("ieee_")
        })
    }

    /// The variables that some bodies mention, in statements or through declarations.
    pub fn mentioned_in<'b>(
        &self,
        bodies: impl IntoIterator<Item = &'b Body>,
    ) -> FxHashSet<VariableId> {
        let note = |pending: &mut Vec<VariableId>, node: Node| match node {
            Node::Variable(id) => pending.push(id),
            // The caller works out the size of a function's result.
            Node::Expr(Expr { kind: ExprKind::Call(call), .. }) => {
                pending.extend(self.program.procedures[call.interface].result)
            }
            _ => {}
        };
        let mut mentioned = FxHashSet::default();
        let mut pending = Vec::new();
        for body in bodies {
            pending.extend(&body.variables);
            Stmt::walk_all(&body.statements, &mut |node| note(&mut pending, node));
            for map in &body.declared {
                map.item.walk(&mut |node| note(&mut pending, node));
            }
        }
        while let Some(id) = pending.pop() {
            let variable = &self.program.variables[id];
            if !mentioned.insert(id) {
                continue;
            } else if let Storage::Pointee { pointer } = variable.storage {
                pending.push(pointer);
            }
            // The bounds of the host's own variables were settled on entry to the host.
            if self.variable_facts[id].scope != Some(self.scope)
                || matches!(variable.storage, Storage::Pointee { .. })
            {
                variable.object.walk(&mut |node| note(&mut pending, node));
                if let Some(allocator) = self
                    .program
                    .allocations
                    .get(&id)
                    .and_then(|allocation| allocation.allocator.as_ref())
                {
                    allocator.walk(&mut |node| note(&mut pending, node));
                }
            }
        }
        mentioned
    }

    /// Two definitions of one symbol would fail later, with no line to show.
    fn check_link_names(&self) {
        let mut defined = FxHashMap::default();
        for body in &self.program.bodies {
            for id in
                [body.procedure].into_iter().chain(body.entries.iter().map(|entry| entry.procedure))
            {
                let Procedure { name, link_name, span, class, .. } = &self.program.procedures[id];
                if let Some(first) = defined.insert(link_name, *span).filter(|_| {
                    *class != ProcedureClass::Module
                        || self.definitions[&id].is_separate
                        || self.program.procedures[id].convention == Convention::C
                }) {
                    let message = match class {
                        ProcedureClass::Main => "a file can have only one main program".into(),
                        _ => format!("`{name}` is defined twice"),
                    };
                    self.report(
                        Diagnostic::error(*span, message).with_label(first, "the first definition"),
                    );
                } else if self.statics.areas.contains_key(link_name) {
                    self.error(
                        *span,
                        format!("`{name}` is also the global name of a COMMON block or a variable"),
                    );
                }
            }
        }
    }
}
