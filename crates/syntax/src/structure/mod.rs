//! Nests statements into constructs and units, and recovers from errors at the next statement.

mod construct;
mod dec;
mod definition;
mod directive;
mod gnu_attributes;
mod unit;

use ferrotran_source::{Diagnostic, Options, Span, Statement, StatementKind};

pub(crate) use self::dec::FILL;
use crate::MAX_NESTING;
use crate::ast::{Block, File, Label, LaterSyntax, Name, Spec, Stmt, StmtKind};
use crate::cursor::{Cursor, Parsed};
use crate::directive::DirectiveName;
use crate::statement::{Construct, Context, Head};

pub(crate) fn parse_file(
    statements: Vec<Statement>,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> File {
    let (statements, attributes) = gnu_attributes::set_aside(statements, options, diagnostics);
    let mut parser = Parser {
        rest: &statements,
        attributes,
        options,
        diagnostics,
        peeked: None,
        open: Vec::new(),
        last_label: None,
        abandoned: false,
        yielded: Vec::new(),
        repeated_names: Vec::new(),
        endings: Vec::new(),
        later_syntax: Vec::new(),
    };
    let units = parser.program_units();
    parser.warn_of_stray_attributes();
    let Parser { repeated_names, endings, later_syntax, .. } = parser;
    File { units, repeated_names, endings, later_syntax }
}

/// A statement that has been read but not yet placed.
struct Line {
    label: Option<Label>,
    span: Span,
    head: Head,
    /// Reported when the line is taken; `head` is then a stand-in.
    error: Option<Box<Diagnostic>>,
}

/// Something that waits for its end.
#[derive(PartialEq)]
enum Open {
    Construct(Construct),
    LabelledDo(u32),
    Directive(DirectiveName),
}

struct Parser<'a> {
    rest: &'a [Statement],
    /// Those that no unit has taken yet, in order.
    attributes: Vec<gnu_attributes::Unplaced>,
    options: &'a Options,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The first of `rest`, if it has been read.
    peeked: Option<Line>,
    open: Vec<Open>,
    /// The label of the last statement taken, which may end DO loops.
    last_label: Option<u32>,
    /// A limit was passed, and the rest of the file is not read.
    abandoned: bool,
    /// The directives that have given way to others, and whose END directives may yet come.
    yielded: Vec<crate::directive::DirectiveName>,
    repeated_names: Vec<(Span, Span)>,
    endings: Vec<(Span, Span)>,
    later_syntax: Vec<LaterSyntax>,
}

fn label_of(statement: &Statement) -> Option<Label> {
    statement.label.map(|(value, span)| Label { value, span })
}

fn labelled_continue(label: Label) -> Stmt {
    Stmt { label: Some(label), kind: StmtKind::Continue, span: label.span }
}

impl<'a> Parser<'a> {
    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.abandoned {
            self.diagnostics.push(diagnostic);
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    /// The start of the next statement, unless that is a directive.
    fn cursor(&self) -> Option<Cursor<'a>> {
        let statement = self.rest.first().filter(|next| next.kind == StatementKind::Code)?;
        Some(Cursor::new(statement, self.options))
    }

    fn advance(&mut self) {
        self.peeked = None;
        self.last_label = self.rest.split_off_first().and_then(label_of).map(|label| label.value);
    }

    /// Takes the next statement, which `parse` must read to its end.
    fn take_with<T>(&mut self, parse: impl FnOnce(&mut Cursor) -> Parsed<T>) -> Option<T> {
        let mut cursor = self.cursor()?;
        self.advance();
        let parsed = parse(&mut cursor).and_then(|value| cursor.expect_end().map(|()| value));
        parsed.map_err(|error| self.report(*error)).ok()
    }

    fn peek(&mut self) -> Option<&Line> {
        if self.peeked.is_none() {
            self.peeked = Some(self.read(self.rest.first()?));
        }
        self.peeked.as_ref()
    }

    fn take(&mut self) -> Option<Line> {
        self.peek()?;
        let mut line = self.peeked.take()?;
        self.advance();
        if let Some(error) = line.error.take() {
            self.report(*error);
        }
        Some(line)
    }

    fn take_if(&mut self, test: impl FnOnce(&Head) -> bool) -> Option<Line> {
        if test(&self.peek()?.head) { self.take() } else { None }
    }

    fn read(&self, statement: &Statement) -> Line {
        let start = Cursor::new(statement, self.options);
        start.statement_span().mark_in_hand();
        let mut cursor = start;
        let (head, error) = if statement.kind == StatementKind::Code {
            let innermost = |construct| self.open.last() == Some(&Open::Construct(construct));
            let context = Context {
                in_select: innermost(Construct::Select),
                in_block: innermost(Construct::Block),
            };
            match cursor.statement(context) {
                Ok(head) => (head, None),
                Err(_) if start.program_unit_header().is_some_and(|h| h.outcome.is_ok()) => {
                    (Head::UnitStart, None)
                }
                Err(error) => (start.stand_in(), Some(error)),
            }
        } else {
            cursor.directive(statement.kind, self.options)
        };
        Line { label: label_of(statement), span: start.statement_span(), head, error }
    }

    /// Reads `inner` with `open` waiting for its end.
    fn within<T>(&mut self, open: Open, span: Span, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.open.push(open);
        if self.open.len() > MAX_NESTING {
            self.error(span, format!("constructs are nested more than {MAX_NESTING} deep"));
            (self.abandoned, self.rest, self.peeked) = (true, &[], None);
        }
        let value = inner(self);
        self.open.pop();
        value
    }

    fn is_open(&self, construct: Construct) -> bool {
        self.open.iter().rev().any(|open| match open {
            Open::Construct(open) => *open == construct,
            Open::LabelledDo(_) => construct == Construct::Do,
            Open::Directive(_) => false,
        })
    }

    fn ends_labelled_do(&self) -> bool {
        self.last_label.is_some_and(|label| self.open.contains(&Open::LabelledDo(label)))
    }

    /// Whether what comes next divides or ends something that is open.
    fn at_block_end(&mut self) -> bool {
        if self.ends_labelled_do() || self.peek().is_none() {
            return true;
        }
        match self.peeked.as_ref().map(|line| &line.head) {
            Some(Head::End(Construct::Unit(_), ..) | Head::Contains | Head::UnitStart) => true,
            Some(Head::End(construct, ..)) => self.is_open(*construct),
            Some(Head::Part(part, _)) => self.is_open(part.construct()),
            Some(Head::EndDirective(end)) => self.open.contains(&Open::Directive(end.name.clone())),
            _ => false,
        }
    }

    /// Statements up to the next that divides or ends something open.
    fn statements(&mut self) -> Block {
        let mut block = Vec::new();
        while !self.at_block_end() {
            self.statement(&mut block);
        }
        block
    }

    /// Adds the next statement or construct to `block`.
    fn statement(&mut self, block: &mut Block) {
        if self.dec_declaration(block) {
            return;
        }
        let Some(Line { label, span, head, .. }) = self.take() else { return };
        let (kind, label_after) = match head {
            Head::Simple(StmtKind::Format(_)) if label.is_none() => {
                return self.error(span, "a FORMAT statement needs a label");
            }
            Head::Simple(kind) => (kind, None),
            Head::Open(opener, name) => self.construct(*opener, name, span),
            Head::Directive(start) => (self.directive(*start), None),
            other => return self.stray(&other, span),
        };
        block.push(Stmt { label, kind, span });
        block.extend(label_after.map(labelled_continue));
    }

    /// Reports a statement that has no place where it stands.
    fn stray(&mut self, head: &Head, span: Span) {
        let message = match head {
            Head::Skipped => return,
            // The start of the construct was switched off.
            Head::EndDirective(end) if end.may_lack_start || self.yielded.contains(&end.name) => {
                return;
            }
            Head::EndDirective(end) => format!("there is no open `{}` to end", end.name),
            Head::End(construct, ..) => format!("there is no open {} to end", construct.keyword()),
            Head::Part(part, _) => {
                format!("this statement is outside any {} construct", part.construct().keyword())
            }
            _ => "this statement is not allowed here".to_owned(),
        };
        self.error(span, message);
    }

    /// A block that cannot have declarations.
    fn block(&mut self) -> Block {
        let block = self.statements();
        self.reject_declarations(&block, None);
        block
    }

    /// A specification part and an execution part.
    fn scope_body(&mut self) -> Block {
        let block = self.statements();
        let is_executable = |stmt: &Stmt| {
            !matches!(stmt.kind, StmtKind::Spec(_) | StmtKind::Format(_) | StmtKind::Entry { .. })
                && stmt.as_statement_function().is_none()
        };
        if let Some(first) = block.iter().position(is_executable) {
            self.reject_declarations(&block[first..], Some(block[first].span));
        }
        block
    }

    fn reject_declarations(&mut self, block: &[Stmt], first_executable: Option<Span>) {
        let misplaced = block.iter().find(|stmt| match &stmt.kind {
            StmtKind::Spec(spec) => {
                !matches!(**spec, Spec::Data(_) | Spec::Namelist(_) | Spec::Directive(_))
            }
            _ => false,
        });
        let Some(stmt) = misplaced else { return };
        let error = Diagnostic::error(stmt.span, "a declaration among executable statements");
        self.report(match first_executable {
            Some(first) => error.with_label(first, "they start here"),
            None => error.with_help("move it up, or open a BLOCK construct for it"),
        });
    }

    /// Reports that what starts at `start` lacks the statement `end`.
    fn missing_end(&mut self, start: Span, end: &str) {
        let mut error = Diagnostic::error(start, format!("this has no {}", end.trim_end()));
        if let Some(next) = self.peek() {
            error = error.with_label(next.span, "expected before this");
        }
        self.report(error);
    }

    /// Takes the END statement of a construct, and returns its label.
    fn end(&mut self, construct: Construct, name: Option<&Name>, start: Span) -> Option<Label> {
        let line = self.take_if(|head| matches!(head, Head::End(found, ..) if *found == construct));
        let Some(Line { head: Head::End(_, given, _), label, span, .. }) = line else {
            self.missing_end(start, &format!("END {}", construct.keyword()));
            return None;
        };
        self.endings.push((start, span));
        match name {
            // A stand-in for a statement with an error.
            Some(name) if name.text.is_empty() => {}
            Some(name)
                if given.is_none()
                    && !matches!(
                        construct,
                        Construct::Type | Construct::Interface | Construct::Enumeration
                    ) =>
            {
                self.error(span, format!("this END statement needs the name `{}`", name.text));
            }
            _ => self.check_name(name, given),
        }
        label
    }

    fn note_later(&mut self, span: Span, what: &'static str, year: u16) {
        self.later_syntax.push(LaterSyntax { span, what, year });
    }

    /// Checks the name that a later statement repeats.
    fn check_name(&mut self, name: Option<&Name>, given: Option<Name>) {
        match (name, given) {
            (Some(name), Some(given)) if name.text != given.text => {
                let message = format!("expected the name `{}`, found `{}`", name.text, given.text);
                let error = Diagnostic::error(given.span, message).with_fix(given.span, &name.text);
                self.report(error.with_label(name.span, "named here"));
            }
            (Some(name), Some(given)) => self.repeated_names.push((name.span, given.span)),
            (None, Some(given)) => self.error(given.span, "what this belongs to has no name"),
            _ => {}
        }
    }
}
