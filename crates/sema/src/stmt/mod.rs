//! Executable statements.

mod allocate;
mod assign;
mod atomic;
mod concurrent;
mod construct;
mod defined_io;
mod directive;
mod flow;
mod image;
mod io;
mod loop_order;
mod nest;
mod select_rank;
mod select_type;

pub(crate) use atomic::memory_order;
pub(crate) use flow::{ConstructIds, ConstructKind, Flow};

use crate::prelude::*;
use ast::StmtKind as Syntax;

/// The labels of sema's own making start here.
const FIRST_ENTRY_LABEL: u32 = 100_000;

impl<'a> Analyser<'a> {
    /// The statements of a procedure, and where each of `entries` starts among them.
    pub fn execution_part(
        &mut self,
        body: &'a [ast::Stmt],
        entries: &[ProcedureId],
    ) -> (Vec<Stmt>, Vec<Entry>) {
        self.flow.survey(body);
        let mut statements = Vec::new();
        let mut started = Vec::new();
        let mut is_executing = false;
        for statement in body {
            match (&statement.kind, entries.get(started.len())) {
                (Syntax::Entry { .. }, Some(&procedure)) => {
                    let label = Label(FIRST_ENTRY_LABEL + started.len() as u32);
                    started.push(Entry { procedure, label });
                    statements.push(Stmt { kind: StmtKind::Label(label), span: statement.span });
                    continue;
                }
                (Syntax::Spec(_) | Syntax::Format(_), _) => {}
                _ if !is_executing && self.define_statement_function(statement).unwrap_or(true) => {
                    continue;
                }
                _ => is_executing = true,
            }
            self.add_statement(statement, &mut statements);
        }
        self.settle_labels(&mut statements);
        (statements, started)
    }

    pub fn block(&mut self, body: &'a [ast::Stmt]) -> Vec<Stmt> {
        let mut statements = Vec::new();
        body.iter().for_each(|statement| self.add_statement(statement, &mut statements));
        statements
    }

    fn add_statement(&mut self, statement: &'a ast::Stmt, statements: &mut Vec<Stmt>) {
        let span = statement.span;
        span.mark_in_hand();
        if let Some(label) = statement.label {
            self.define_label(label, statement);
            statements.push(Stmt { kind: StmtKind::Label(Label(label.value)), span });
        }
        match &statement.kind {
            Syntax::Spec(spec) => return self.specification(spec, span),
            Syntax::Format(_) | Syntax::Continue => return,
            _ => {}
        }
        let kinds = self.with(
            |this| &mut this.flow.before,
            Vec::new(),
            |this| {
                let kinds = match &statement.kind {
                    Syntax::Nullify(pointers) => this.each(pointers, Self::nullify),
                    Syntax::AssignedGoto { variable, labels } => {
                        this.assigned_goto(variable, labels, span)
                    }
                    _ => this
                        .statement(statement)
                        .and_then(|kind| this.with_transfers(kind, span))
                        .map(|kind| vec![kind]),
                };
                statements.append(&mut this.flow.before);
                kinds
            },
        );
        if kinds.is_err() && matches!(statement.kind, Syntax::Do(_) | Syntax::Directive(_)) {
            self.flow.last_failed_loop = Some(span);
        }
        let kinds = self.or_report(kinds, span).unwrap_or_default();
        statements.extend(kinds.into_iter().map(|kind| Stmt { kind, span }));
    }

    /// The part of a specification statement that waits until every name is known.
    pub fn specification(&mut self, spec: &'a ast::Spec, span: Span) {
        let outcome = match spec {
            ast::Spec::Data(sets) => self.each(sets, Self::data).map(drop),
            ast::Spec::Directive(directive) => self.directive(directive).map(drop),
            _ => Ok(()),
        };
        self.or_report(outcome, span);
    }

    fn statement(&mut self, statement: &'a ast::Stmt) -> Res<StmtKind> {
        let span = statement.span;
        match &statement.kind {
            Syntax::Assign { target, value } => self.assignment(target, value, span),
            Syntax::PointerAssign { target, value } => self.pointer_assignment(target, value),
            Syntax::Call { callee, args } => self.call_statement(callee, args, span),
            Syntax::If { name, branches, otherwise } => {
                self.if_construct(name, branches, otherwise.as_deref().unwrap_or_default())
            }
            Syntax::Do(construct) => self.loop_statement(construct, span),
            Syntax::SelectCase { name, selector, cases } => self.select_case(name, selector, cases),
            Syntax::Associate { name, associations, body } => {
                self.associate_construct(name, associations, body)
            }
            Syntax::Block { name, body } => Ok(self.block_construct(name, body)),
            Syntax::Where { branches, .. } => self.where_construct(branches),
            Syntax::Forall { header, body, .. } => self.forall(header, body),
            Syntax::Cycle(name) => {
                self.enclosing_construct(name.as_ref(), true, span).map(StmtKind::Cycle)
            }
            Syntax::Exit(name) => {
                self.enclosing_construct(name.as_ref(), false, span).map(StmtKind::Exit)
            }
            Syntax::Goto(label) => Ok(StmtKind::Goto(self.branch_to(*label))),
            Syntax::ComputedGoto { labels, index } => {
                let targets =
                    (1..).zip(labels.iter().map(|label| self.branch_to(*label))).collect();
                let selector = self.expr(index)?;
                let selector = if let Type::Real(_) = selector.ty {
                    self.convert(selector, Type::Integer(8))?
                } else {
                    selector
                };
                self.check_scalar_integer(&selector, "the index of a computed GO TO")?;
                Ok(StmtKind::Switch { selector, targets })
            }
            Syntax::AssignLabel { label, variable } => self.assign_label(*label, variable),
            Syntax::ArithmeticIf { value, labels } => {
                let [negative, zero, positive] = labels.map(|label| self.branch_to(label));
                match self.expr(value)? {
                    value @ Expr { ty: Type::Integer(_) | Type::Real(_), rank: 0, .. } => {
                        Ok(StmtKind::ArithmeticIf { value, negative, zero, positive })
                    }
                    value => bail!(
                        self,
                        value.span,
                        "an arithmetic IF needs an integer or real scalar, not {}",
                        self.describe_value(&value)
                    ),
                }
            }
            Syntax::Return(alternate) => self.return_statement(alternate.as_ref(), span),
            Syntax::Stop { is_error, code, quiet } => self.stop(
                if *is_error { Halt::ErrorStop } else { Halt::Stop },
                code.as_ref(),
                quiet.as_ref(),
            ),
            Syntax::Pause(code) => self.stop(Halt::Pause, code.as_ref(), None),
            Syntax::Allocate { type_spec, objects, options } => {
                self.allocate(type_spec.as_deref(), objects, options)
            }
            Syntax::Deallocate { objects, options } => self.deallocate(objects, options),
            Syntax::Io(io) => self.io(io, span),
            Syntax::Directive(directive) => self.directive(directive),
            Syntax::SelectType(select) => self.select_type(select),
            Syntax::SelectRank(select) => self.select_rank(select),
            Syntax::Critical { name, args, body } => {
                self.critical_construct(name, args, body, span)
            }
            Syntax::ChangeTeam(construct) => self.team_construct(construct, span),
            Syntax::ImageControl { kind, args } => self.image_control(*kind, args, span),
            Syntax::Entry { .. }
            | Syntax::Spec(_)
            | Syntax::Format(_)
            | Syntax::Continue
            | Syntax::Nullify(_)
            | Syntax::AssignedGoto { .. } => {
                bail!(self, span, "this statement is not allowed here")
            }
        }
    }

    fn return_statement(&mut self, alternate: Option<&'a ast::Expr>, span: Span) -> Res<StmtKind> {
        self.check_leaving(0, span)?;
        let alternate = alternate
            .map(|index| self.scalar_integer(index, "the number of an alternate return"))
            .transpose()?;
        let procedure = self.own_procedure();
        if alternate.is_some()
            && procedure
                .is_some_and(|own| own.result.is_some() || own.class == ProcedureClass::Main)
        {
            bail!(self, span, "only a subroutine can have an alternate return");
        }
        Ok(StmtKind::Return { alternate })
    }

    fn stop(
        &mut self,
        how: Halt,
        code: Option<&'a ast::Expr>,
        quiet: Option<&'a ast::Expr>,
    ) -> Res<StmtKind> {
        let code = code.map(|code| self.expr(code)).transpose()?;
        if let Some(code) = code.as_ref().filter(|code| {
            !matches!(code, Expr { ty: Type::Integer(_) | Type::Character(1), rank: 0, .. })
        }) {
            bail!(
                self,
                code.span,
                "a stop code must be an integer or a string, not {}",
                self.describe_value(code)
            );
        }
        let quiet = quiet.map(|quiet| self.scalar_logical(quiet, "QUIET=")).transpose()?;
        Ok(StmtKind::Stop { how, code, quiet })
    }
}

/// The blocks of a construct that can hold statements of any kind.
pub(crate) fn inner_blocks(kind: &Syntax) -> Vec<&ast::Block> {
    match kind {
        Syntax::If { branches, otherwise, .. } => {
            branches.iter().map(|branch| &branch.body).chain(otherwise).collect()
        }
        Syntax::Do(do_loop) => vec![&do_loop.body],
        Syntax::SelectCase { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        Syntax::SelectType(select) => select.arms.iter().map(|arm| &arm.body).collect(),
        Syntax::SelectRank(select) => select.arms.iter().map(|arm| &arm.body).collect(),
        Syntax::Associate { body, .. }
        | Syntax::Block { body, .. }
        | Syntax::Critical { body, .. } => vec![body],
        Syntax::ChangeTeam(construct) => vec![&construct.body],
        Syntax::Directive(directive) => vec![&directive.body],
        _ => Vec::new(),
    }
}
