//! Directives about storage, and those that only state or promise something.

use super::clauses::{all, argument, find, first_expr, keyword, modifier_argument};
use super::statement_of;
use crate::declare::Attributes;
use crate::prelude::*;
use crate::program::openmp::{Allocation, Data, Kind};
use ast::{ClauseArg, ClauseKind};

impl<'a> Analyser<'a> {
    pub(super) fn threadprivate(&mut self, directive: &'a ast::Directive) -> Res<()> {
        for arg in &directive.args {
            let is_block = matches!(arg, ClauseArg::CommonBlock(_));
            let args = std::slice::from_ref(arg);
            for (id, span) in self.listed_variables(args, "threadprivate", directive.span)? {
                let facts = &self.variable_facts[id];
                let name = &self.program.variables[id].name;
                let problem = if facts.scope != Some(self.scope) {
                    "is not declared in this scope"
                } else if facts.attributes.contains(Attributes::EQUIVALENCE) {
                    "is in EQUIVALENCE"
                } else if facts.attributes.contains(Attributes::COMMON) && !is_block {
                    "is only part of a COMMON block"
                } else if !is_block && !self.is_saved(id) {
                    "is not saved"
                } else {
                    self.variable_facts[id].thread_private = true;
                    continue;
                };
                bail!(self, span, "`{name}` {problem}, so it cannot be threadprivate");
            }
        }
        Ok(())
    }

    pub(super) fn declare_simd(&mut self, directive: &'a ast::Directive) -> Res<()> {
        let own = self.own_procedure();
        let Some(own) = own.filter(|own| own.class != ProcedureClass::Main) else {
            bail!(self, directive.span, "`declare simd` belongs in a function or subroutine");
        };
        if let Some(name) = first_expr(&directive.args).and_then(ast::Expr::as_name)
            && name.text != own.name
        {
            bail!(self, name.span, "`declare simd` must name its own procedure, `{}`", own.name);
        }
        self.simd_clauses(directive)?;
        for clause in all(directive, ClauseKind::Uniform).chain(all(directive, ClauseKind::Linear))
        {
            let what = clause.kind.name();
            modifier_argument(clause, "step")
                .map(|step| self.scalar_integer(step, "a step"))
                .transpose()?;
            for (id, span) in self.listed_variables(&clause.args, what, clause.span)? {
                if !matches!(self.program.variables[id].storage, Storage::Dummy(_)) {
                    bail!(self, span, "`{what}` takes dummy arguments here");
                }
            }
        }
        Ok(())
    }

    pub(super) fn assumptions(&mut self, directive: &'a ast::Directive) -> Res<()> {
        let conditions =
            all(directive, ClauseKind::Holds).filter_map(|clause| first_expr(&clause.args));
        self.each(conditions, |this, condition| {
            this.scalar_logical(condition, "the argument of `holds`")
        })
        .map(drop)
    }

    pub(super) fn error_directive(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let says = |kind, word| find(directive, kind).is_some_and(|clause| keyword(clause) == word);
        let fatal = !says(ClauseKind::Severity, "warning");
        let message =
            argument(directive, ClauseKind::Message).map(|text| match self.expr(text)? {
                message @ Expr { ty: Type::Character(1), rank: 0, .. } => Ok(message),
                _ => bail!(self, text.span, "`message` needs a string"),
            });
        let message = message.transpose()?;
        if says(ClauseKind::At, "execution") {
            return Ok(statement_of(Kind::Error { fatal, message }, Data::default(), Vec::new()));
        }
        message.as_ref().map_or(Ok(()), |message| self.check_constant(message))?;
        let text = match message.as_ref().and_then(|message| message.as_constant()?.as_scalar()) {
            Some(text) => format!("`error` directive: {}", text.to_text()),
            None => "`error` directive".into(),
        };
        if fatal {
            return Err(self.error(directive.span, text));
        }
        self.warn(directive.span, text);
        Ok(self.plain_block(directive))
    }

    pub(super) fn allocate_directive(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        let [allocator, align] =
            [ClauseKind::Allocator, ClauseKind::Align].map(|kind| argument(directive, kind));
        let (id, mut body) = self.structured_block(directive, &[]);
        let items = self
            .each(&directive.args, |this, arg| this.designators(arg, "allocate", directive.span))?;
        let mut allocations = self.allocations(items.concat(), allocator, align)?;
        if directive.body.is_empty() {
            self.each(allocations, Self::declare_allocation)?;
            return Ok(StmtKind::Block { id, variables: Vec::new(), body });
        }
        // Several directives before one statement make one construct.
        let mut data = Data::default();
        if let [Stmt { kind: StmtKind::OpenMp(inner), .. }] = &mut body[..] {
            data = std::mem::take(&mut inner.data);
            body = std::mem::take(&mut inner.body);
        }
        if let (true, [Stmt { kind: StmtKind::Allocate(allocate), .. }]) =
            (allocations.is_empty(), &body[..])
        {
            let objects = allocate.objects.iter().map(|(object, _)| object.clone()).collect();
            allocations = self.allocations(objects, allocator, align)?;
            data.allocations.extend(allocations);
        } else {
            data.allocations.splice(..0, allocations);
        }
        self.check_allocators(&data, &body, directive.span)?;
        Ok(statement_of(Kind::Allocators, data, body))
    }

    pub(super) fn check_allocators(&self, data: &Data, body: &[Stmt], span: Span) -> Res<()> {
        let [Stmt { kind: StmtKind::Allocate(statement), .. }] = body else {
            bail!(self, span, "an ALLOCATE statement must follow this directive");
        };
        for Allocation { item, .. } in &data.allocations {
            if !statement.objects.iter().any(|(object, _)| object.is_same_as(item)) {
                bail!(self, item.span, "{} is not in the ALLOCATE statement", self.quote(item));
            }
        }
        Ok(())
    }

    fn declare_allocation(&mut self, allocation: Allocation) -> Res<()> {
        let item = &allocation.item;
        let ExprKind::Variable(id) = item.kind else {
            bail!(self, item.span, "`allocate` takes whole variables here");
        };
        let Variable { name, object, storage, .. } = &self.program.variables[id];
        let problem = if self.variable_facts[id].scope != Some(self.scope) {
            "is not declared in this scope"
        } else if !matches!(storage, Storage::Local) {
            "has no storage of its own"
        } else if object.indirection != Indirection::Direct {
            "is allocatable or a pointer, and no ALLOCATE statement follows"
        } else if self.program.allocations.insert(id, allocation.clone()).is_some() {
            "already has an allocator"
        } else {
            return Ok(());
        };
        bail!(self, item.span, "`{name}` {problem}, so it cannot be in `allocate`")
    }

    /// Gives a variable's area what directives say of the variable.
    pub fn apply_storage_directives(&mut self, id: VariableId) {
        if let Storage::InArea { area, .. } = self.program.variables[id].storage {
            let area = &mut self.program.areas[area];
            area.thread_private |= self.variable_facts[id].thread_private;
            area.align = area
                .align
                .max(self.program.allocations.get(&id).map_or(1, |allocation| allocation.align));
        }
    }
}
