//! Gives each directive the statements that it governs.

use ferrotran_source::{Diagnostic, Span};

use super::{Line, Open, Parser};
use crate::ast::{
    Block, ClauseArg, ClauseKind, Directive, Leaf, LoopControl, Model, Spec, Stmt, StmtKind,
};
use crate::directive::{Association, DirectiveName, DirectiveStart};
use crate::statement::{Head, Opener};

fn is_section(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Directive(directive) if directive.leaves == [Leaf::Section])
}

impl Parser<'_> {
    pub(super) fn directive(&mut self, start: DirectiveStart) -> StmtKind {
        let DirectiveStart { mut directive, association } = start;
        let name = DirectiveName { model: directive.model, leaves: directive.leaves.clone() };
        let span = directive.span;
        let open = Open::Directive(name.clone());
        let mut needs_end = false;
        match association {
            Association::Declarative
                if directive.leaves == [Leaf::Allocate] && self.at_allocate() =>
            {
                directive.body = self.within(open, span, |p| p.governed(&name, span));
                return StmtKind::Directive(Box::new(directive));
            }
            Association::Declarative => {
                return StmtKind::Spec(Box::new(Spec::Directive(directive)));
            }
            Association::Standalone => {
                let in_sections = matches!(self.open.last(),
                    Some(Open::Directive(outer)) if outer.leaves.ends_with(&[Leaf::Sections]));
                if directive.leaves == [Leaf::Section] && !in_sections {
                    self.error(span, "`section` must be directly inside `sections`");
                }
                return StmtKind::Directive(Box::new(directive));
            }
            Association::Loop if name.model == Model::OpenMp && self.at_preferred_directive() => {
                let message = format!("`{name}` is ignored, as OpenACC's directive takes its loop");
                self.report(Diagnostic::warning(span, message));
                self.yielded.push(name);
                return StmtKind::Continue;
            }
            Association::Loop => {
                directive.body = self.within(open, span, |p| p.governed_loop(&name, span))
            }
            Association::Statement => self.within(open, span, |p| {
                directive.body = p.governed(&name, span);
                let captures = directive.clauses.iter().any(|c| c.kind == ClauseKind::Capture);
                let has_else = matches!(
                    directive.body[..],
                    [Stmt { kind: StmtKind::If { otherwise: Some(_), .. }, .. }]
                );
                if captures && !has_else && !p.at_block_end() {
                    p.statement(&mut directive.body);
                }
            }),
            Association::Block => {
                // A BLOCK construct is a whole region, and its END directive is optional.
                needs_end = !(name.model == Model::OpenMp && self.at_block_construct());
                directive.body = self.within(open, span, |p| match needs_end {
                    true => p.block(),
                    false => p.governed(&name, span),
                });
            }
            Association::Delimited => {
                needs_end = true;
                directive.body = self.within(open, span, Self::block);
            }
        }
        if name.leaves.ends_with(&[Leaf::Sections]) {
            directive.body = sections(directive.body, span);
        }
        for arg in directive.clauses.iter_mut().flat_map(|clause| &mut clause.args) {
            if let (ClauseArg::Directive(variant), [Leaf::Metadirective]) = (arg, &name.leaves[..])
                && crate::directive::association(variant) > Association::Standalone
            {
                variant.body = match variant.leaves.ends_with(&[Leaf::Sections]) {
                    true => sections(directive.body.clone(), span),
                    false => directive.body.clone(),
                };
            }
        }
        let is_inner_metadirective = name.leaves == [Leaf::Metadirective]
            && self.open.contains(&Open::Directive(name.clone()));
        let may_end = needs_end || !is_inner_metadirective;
        let has_end = may_end && self.end_directive(&name, &mut directive);
        if needs_end && !has_end {
            self.missing_end(span, &format!("`{}`", name.end_text()));
        }
        StmtKind::Directive(Box::new(directive))
    }

    fn at_preferred_directive(&mut self) -> bool {
        self.options.prefers_openacc
            && matches!(self.peek().map(|line| &line.head),
                Some(Head::Directive(start)) if start.directive.model == Model::OpenAcc)
    }

    fn at_block_construct(&mut self) -> bool {
        let head = self.peek().map(|line| &line.head);
        matches!(head, Some(Head::Open(opener, _)) if matches!(**opener, Opener::Block))
    }

    /// Whether an ALLOCATE statement follows, perhaps after more `allocate` directives.
    fn at_allocate(&self) -> bool {
        let mut heads = self.rest.iter().map(|statement| self.read(statement).head);
        let other = heads.find(|head| {
            !matches!(head, Head::Directive(start) if start.directive.leaves == [Leaf::Allocate])
        });
        matches!(other, Some(Head::Simple(StmtKind::Allocate { .. })))
    }

    /// The next statement or construct.
    fn governed(&mut self, name: &DirectiveName, span: Span) -> Block {
        while self.take_if(|head| matches!(head, Head::Skipped)).is_some() {}
        let mut body = Vec::new();
        if self.at_block_end() {
            self.error(span, format!("`{name}` has no statement to apply to"));
        } else {
            self.statement(&mut body);
            self.reject_declarations(&body, None);
        }
        body
    }

    fn governed_loop(&mut self, name: &DirectiveName, span: Span) -> Block {
        let body = self.governed(name, span);
        match body.first().map(|stmt| &stmt.kind) {
            None => {}
            Some(StmtKind::Do(found)) if matches!(found.control, LoopControl::While(_)) => {
                self.error(body[0].span, format!("`{name}` cannot apply to DO WHILE"));
            }
            Some(StmtKind::Do(_)) => {}
            Some(StmtKind::Directive(inner))
                if matches!(inner.leaves[..], [Leaf::Tile | Leaf::Unroll]) => {}
            Some(StmtKind::Directive(inner)) if inner.model != name.model => {
                let message = format!(
                    "`{name}` cannot share its loop with the directive after it; \
                     compile with only one of -fopenacc and -fopenmp"
                );
                self.error(span, message);
            }
            Some(_) => self.error(span, format!("a DO loop must follow `{name}`")),
        }
        body
    }

    /// Takes the END directive if it comes next, and merges its clauses.
    fn end_directive(&mut self, name: &DirectiveName, directive: &mut Directive) -> bool {
        // Much OpenACC code ends `parallel loop` with `end parallel`.
        let short = DirectiveName { model: name.model, leaves: name.leaves[..1].to_vec() };
        let allows_short =
            name.model == Model::OpenAcc && !self.open.contains(&Open::Directive(short.clone()));
        // Taking a directive must not hide a label that ends loops further out.
        let last_label = self.last_label;
        let line = self.take_if(|head| {
            matches!(head, Head::EndDirective(end)
                if end.name == *name || (allows_short && end.name == short))
        });
        let Some(Line { head: Head::EndDirective(end), span, .. }) = line else { return false };
        self.last_label = last_label;
        let critical_name = |args: &[_]| match args {
            [ClauseArg::Expr(expr)] => expr.as_name().map(|name| name.text.clone()),
            _ => None,
        };
        if name.leaves == [Leaf::Critical]
            && critical_name(&directive.args) != critical_name(&end.args)
        {
            self.error(span, "`critical` and its END directive must have the same name");
        }
        directive.clauses.extend(end.clauses);
        true
    }
}

/// Moves each statement into the `section` before it, which is implied for the first.
fn sections(body: Block, span: Span) -> Block {
    let mut sections = Vec::new();
    if !body.first().is_some_and(is_section) {
        let implied = Directive::new(Model::OpenMp, vec![Leaf::Section], span);
        sections.push(Stmt { label: None, kind: StmtKind::Directive(Box::new(implied)), span });
    }
    for stmt in body {
        match sections.last_mut() {
            Some(Stmt { kind: StmtKind::Directive(section), .. }) if !is_section(&stmt) => {
                section.body.push(stmt);
            }
            _ => sections.push(stmt),
        }
    }
    sections
}
