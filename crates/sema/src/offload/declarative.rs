//! The directives that put variables and procedures on devices for as long as they exist.

use super::openacc::{flags_of, for_nvidia};
use crate::declare::Attributes;
use crate::openmp::clauses::{first_expr, keyword};
use crate::prelude::*;
use crate::program::offload::{Map, Reach, RoutineLevel};
use ast::{Clause, ClauseArg, ClauseKind};
use ferrotran_abi::offload::MapFlags;

impl<'a> Analyser<'a> {
    /// Its storage may be used by name in another procedure.
    pub(super) fn is_global(&self, id: VariableId) -> bool {
        matches!(self.program.variables[id].storage, Storage::InArea { .. })
            || self.variable_facts[id].attributes.contains(Attributes::COMMON)
            || self.variable_facts[id].scope.is_some_and(|scope| {
                self[scope]
                    .procedures
                    .iter()
                    .any(|&procedure| !self.definitions[&procedure].is_interface_body)
            })
    }

    pub(super) fn is_equivalenced(&self, id: VariableId) -> bool {
        self.variable_facts[id].attributes.contains(Attributes::EQUIVALENCE)
            || matches!(self.program.variables[id].storage, Storage::InArea { area, .. } if self.program.areas[area].overlaid)
    }

    fn in_module_scope(&self) -> bool {
        matches!(self[self.scope].kind, ScopeKind::Module { .. } | ScopeKind::BlockData)
    }

    pub fn is_marked_routine(&self) -> bool {
        self.routine_level().is_some()
    }

    /// That of the procedure being analysed, if it is a device routine.
    pub(super) fn routine_level(&self) -> Option<RoutineLevel> {
        self.program.device_routines.get(&self.own_procedure()?.link_name).copied()
    }

    /// A procedure may have directives of both models, and only OpenACC's name a level.
    pub fn mark_routine(&mut self, link_name: String, level: RoutineLevel) {
        let known = self.program.device_routines.entry(link_name).or_insert(level);
        *known = level.max(*known);
    }

    /// OpenACC's `declare`.
    pub(super) fn declare_data(&mut self, directive: &'a ast::Directive) -> Res<()> {
        if self.scope != self.unit_scope() {
            return Err(self.unsupported(directive.span, "`declare` in a BLOCK is"));
        }
        let done = self.each(&directive.clauses, |this, clause| {
            let spelt = clause.kind.name();
            let in_module = this.in_module_scope();
            let Some(flags) = flags_of(clause) else {
                let variables = this.whole_items(clause)?;
                if clause.kind == ClauseKind::Deviceptr {
                    this.offload.device_addresses.extend(variables);
                } else {
                    variables.into_iter().for_each(|id| this.variable_facts[id].on_device = true);
                }
                return Ok(());
            };
            if in_module && flags.intersects(MapFlags::FROM | MapFlags::PRESENT) {
                bail!(this, clause.span, "`declare` cannot have `{spelt}` in a module");
            }
            for map in this.maps(clause, flags)? {
                let ExprKind::Variable(id) = map.whole().kind else {
                    bail!(this, map.item.span, "`declare` takes variables, not components");
                };
                this.variable_facts[id].on_device |=
                    in_module || this.variable_facts[id].scope == Some(this.scope);
                let variable = &mut this.program.variables[id];
                let is_indirect = variable.object.indirection != Indirection::Direct;
                let is_dummy = matches!(variable.storage, Storage::Dummy(_));
                if is_indirect && !is_dummy && !flags.intersects(MapFlags::FROM | MapFlags::PRESENT)
                {
                    this.program.variables[id].is_device_resident = true;
                }
                let is_static = if this.variable_facts[id].attributes.contains(Attributes::COMMON) {
                    // A host procedure's `copyin` copies at each call.
                    !flags.contains(MapFlags::TO)
                        || this.in_main_scope()
                        || this.is_marked_routine()
                } else {
                    !is_dummy && this.is_saved(id) && !this.in_main_scope()
                };
                if in_module || is_static && !flags.intersects(MapFlags::FROM | MapFlags::PRESENT) {
                    this.program.resident.push((id, flags));
                } else if !this.program.variables[id].is_device_resident {
                    this.offload.declared.push(Map {
                        flags: map.flags | MapFlags::HOLD,
                        reach: Reach::Shallow,
                        ..map
                    });
                }
            }
            Ok(())
        });
        done.map(drop)
    }

    pub(super) fn routine(
        &mut self,
        directive: &'a ast::Directive,
        clauses: &[&'a Clause],
    ) -> Res<()> {
        if clauses.iter().any(|clause| clause.kind == ClauseKind::Bind) {
            // The procedure itself then needs no device code.
            return self.declare_bind(directive, None);
        }
        let level_of = |clause: &&Clause| match clause.kind {
            ClauseKind::Gang => RoutineLevel::AllGangs,
            ClauseKind::Worker | ClauseKind::Vector => RoutineLevel::Gang,
            _ => RoutineLevel::Thread,
        };
        let level = clauses.iter().map(level_of).max().unwrap_or(RoutineLevel::Thread);
        match first_expr(&directive.args).and_then(ast::Expr::as_name) {
            Some(name) if self.mark_procedure(name, level)? => Ok(()),
            // Nothing need declare an external procedure.
            Some(name) => {
                self.mark_routine(self.external_name(&name.text), level);
                Ok(())
            }
            None => self.mark_own_procedure(directive, level),
        }
    }

    /// The `bind` clause of a `routine` directive. That of a procedure's own directive is read before
    /// any call of it is analysed, with the procedure as `own`.
    pub fn declare_bind(
        &mut self,
        directive: &'a ast::Directive,
        own: Option<ProcedureId>,
    ) -> Res<()> {
        let clauses = for_nvidia(directive);
        let Some(clause) = clauses.iter().find(|clause| clause.kind == ClauseKind::Bind) else {
            return Ok(());
        };
        let current = own
            .or(self.current_procedure())
            .filter(|&id| self.program.procedures[id].class != ProcedureClass::Main);
        let named = first_expr(&directive.args).and_then(ast::Expr::as_name);
        let is_own = named.is_none_or(|name| {
            current.is_some_and(|id| self.program.procedures[id].name == name.text)
        });
        let base = match (is_own, current, own) {
            (true, None, _) => bail!(
                self,
                directive.span,
                "outside a function or subroutine, this directive needs a name"
            ),
            (true, _, Some(own)) => own,
            (false, _, None) => self.procedure_named(&directive.args[0])?,
            _ => return Ok(()),
        };
        let (name, link_name) = match first_expr(&clause.args).map(|bound| &bound.kind) {
            Some(ast::ExprKind::String { value, .. }) => {
                let symbol = String::from_utf8_lossy(value).into_owned();
                (symbol.clone(), symbol)
            }
            Some(ast::ExprKind::Name(name)) => match self.visible_procedure(name)? {
                Some(bound) => return self.bind_procedures(base, bound, clause.span),
                None => (name.text.clone(), self.external_name(&name.text)),
            },
            _ => bail!(self, clause.span, "`bind` takes a name or a string"),
        };
        let bound = Procedure {
            name,
            link_name,
            class: ProcedureClass::External,
            ..self.program.procedures[base].clone()
        };
        let bound = self.program.procedures.push(bound);
        self.bind_procedures(base, bound, clause.span)
    }

    fn bind_procedures(&mut self, base: ProcedureId, bound: ProcedureId, span: Span) -> Res<()> {
        let is_internal = |id: ProcedureId| {
            matches!(self.program.procedures[id].class, ProcedureClass::Internal { .. })
        };
        if is_internal(base) || is_internal(bound) {
            return Err(self.unsupported(span, "`bind` with an internal procedure is"));
        }
        self.bind_on_device(base, bound, span)
    }

    fn mark_own_procedure(&mut self, directive: &ast::Directive, level: RoutineLevel) -> Res<()> {
        let own = self.own_procedure();
        let Some(own) = own.filter(|procedure| procedure.class != ProcedureClass::Main) else {
            bail!(
                self,
                directive.span,
                "outside a function or subroutine, this directive needs a name"
            );
        };
        self.mark_routine(own.link_name.clone(), level);
        Ok(())
    }

    /// Says whether the name is that of a procedure.
    fn mark_procedure(&mut self, name: &ast::Name, level: RoutineLevel) -> Res<bool> {
        let own =
            self.current_procedure().filter(|&id| self.program.procedures[id].name == name.text);
        let id = match (own, self.lookup(name)?.map(Meaning::specific)) {
            (Some(id), _) | (_, Some(Meaning::Procedure(id))) => id,
            (_, Some(Meaning::Intrinsic(_))) => return Ok(true),
            _ => return Ok(false),
        };
        self.mark_routine(self.program.procedures[id].link_name.clone(), level);
        Ok(true)
    }

    pub(super) fn declare_target(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        self.check_clauses(directive)?;
        let is_for_host = directive
            .clauses
            .iter()
            .any(|clause| clause.kind == ClauseKind::DeviceType && keyword(clause) == "host");
        if let Some(clause) =
            directive.clauses.iter().find(|clause| clause.kind == ClauseKind::Indirect)
        {
            return Err(self.unsupported(clause.span, "`indirect` is"));
        }
        let listed = directive.clauses.iter().flat_map(|clause| {
            clause.args.iter().map(|arg| (arg, clause.kind == ClauseKind::Link))
        });
        let listed: Vec<_> = directive.args.iter().map(|arg| (arg, false)).chain(listed).collect();
        if listed.is_empty() && !is_for_host {
            self.mark_own_procedure(directive, RoutineLevel::Thread)?;
        }
        for (arg, is_link) in listed.into_iter().filter(|_| !is_for_host) {
            if let ClauseArg::Expr(item) = arg
                && let Some(name) = item.as_name()
                && (self.mark_procedure(name, RoutineLevel::Thread)?
                    || matches!(self.lookup(name)?, Some(Meaning::Constant(_))))
            {
                continue;
            }
            for (id, span) in
                self.listed_variables(std::slice::from_ref(arg), "declare target", directive.span)?
            {
                if !self.is_saved(id) && !self.is_global(id) {
                    let name = &self.program.variables[id].name;
                    bail!(self, span, "`{name}` is not saved, so it cannot be in `declare target`");
                }
                self.variable_facts[id].on_device = true;
                if !is_link {
                    self.program.resident.push((id, MapFlags::TO));
                }
            }
        }
        Ok(super::plain(Vec::new()))
    }

    pub(super) fn requires(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        self.check_clauses(directive)?;
        for clause in &directive.clauses {
            match clause.kind {
                ClauseKind::AtomicDefaultMemOrder => {
                    self.openmp.default_memory_order =
                        crate::stmt::memory_order(keyword(clause)).unwrap_or_default()
                }
                ClauseKind::UnifiedSharedMemory => {
                    self.call_at_startup(ferrotran_abi::Routine::UnifyMemory, clause.span);
                }
                // These always hold: host and device addresses never coincide, and any allocator works.
                ClauseKind::UnifiedAddress | ClauseKind::DynamicAllocators => {}
                kind => {
                    return Err(
                        self.unsupported(clause.span, &format!("`requires {}` is", kind.name()))
                    );
                }
            }
        }
        Ok(super::plain(Vec::new()))
    }
}
