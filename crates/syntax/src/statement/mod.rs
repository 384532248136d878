//! Says what one statement is, before statements are nested.

mod action;
mod construct;
mod cuda;
mod declaration;
mod io;
mod procedure;
mod specification;
mod types;

pub(crate) use self::construct::{Construct, Opener, Part};
pub(crate) use self::procedure::Header;
use crate::ast::{Name, Spec, StmtKind};
use crate::cursor::{Cursor, Parsed, fail};
use crate::directive::{DirectiveEnd, DirectiveStart};
use ferrotran_source::Diagnostic;

pub(crate) enum Head {
    /// A whole statement.
    Simple(StmtKind),
    /// The first statement of a construct, and its name.
    Open(Box<Opener>, Option<Name>),
    /// ELSE, CASE and their kin.
    Part(Part, Option<Name>),
    /// Only END TEAM has arguments.
    End(Construct, Option<Name>, Vec<crate::ast::Arg>),
    Contains,
    /// The first statement of a program unit, met inside another.
    UnitStart,
    Directive(Box<DirectiveStart>),
    EndDirective(DirectiveEnd),
    /// A statement that is switched off, or whose error has been reported.
    Skipped,
}

/// What the grammar of a statement depends on.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    /// `type is (x)` is a guard, not the start of a type named `is`.
    pub in_select: bool,
    /// `end block data` ends a BLOCK named `data`.
    pub in_block: bool,
}

impl Cursor<'_> {
    /// Reads the whole statement.
    pub fn statement(&mut self, context: Context) -> Parsed<Head> {
        let name = self.construct_name();
        let head = match (self.head(context)?, name) {
            (head, None) => head,
            (Head::Open(opener, _), name) if opener.is_executable() => Head::Open(opener, name),
            (_, Some(name)) => return fail(name.span, "only a construct can have a name"),
        };
        self.expect_end()?;
        Ok(head)
    }

    fn construct_name(&mut self) -> Option<Name> {
        self.name_before(|c| c.eat(":") && c.peek() != b':')
    }

    fn head(&mut self, context: Context) -> Parsed<Head> {
        if self.at_assignment() {
            return self.assignment().map(Head::Simple);
        }
        if let Some(head) = self.construct_statement(context)? {
            return Ok(head);
        }
        let kind = if let Some(action) = self.keyword_action()? {
            action
        } else if let Some(spec) = self.specification()? {
            StmtKind::Spec(Box::new(spec))
        } else if self.keyword("format") {
            self.format()?
        } else if self.keyword("entry") {
            self.entry()?
        } else {
            return self.unrecognised();
        };
        Ok(Head::Simple(kind))
    }

    fn specification(&mut self) -> Parsed<Option<Spec>> {
        match self.declaration()? {
            Some(declaration) => Ok(Some(declaration)),
            None => self.keyword_specification(),
        }
    }

    /// Keywords are not reserved, so this test comes before any keyword is tried.
    pub fn at_assignment(&self) -> bool {
        self.ahead(|c| {
            let may_be_do = c.fixed_form && c.rest().starts_with(b"do");
            // Only the blank tells `PARAMETER N = 1` from an assignment to PARAMETERN.
            let is_parameter = c.ahead(|c| c.eat("parameter") && c.follows_gap() && c.skip_name());
            if is_parameter || !c.skip_name() {
                return false;
            }
            while c.skip_brackets() || (c.eat_component_mark() && c.skip_name()) {}
            c.eat("=") && !(may_be_do && c.has_ahead(b','))
        })
    }

    fn unrecognised<T>(&self) -> Parsed<T> {
        let starts = |words: &[&str]| words.iter().any(|word| self.ahead(|c| c.keyword(word)));
        let message = if starts(&["structure", "record", "union"]) {
            "DEC structures need `-fdec-structure`, and belong among the declarations"
        } else if starts(&["encode", "decode"]) {
            "ENCODE and DECODE are not supported; use an internal WRITE or READ"
        } else if !self.cuda && starts(&["attributes"]) {
            crate::hints::CUDA_FORTRAN
        } else if starts(&["#"]) {
            "a preprocessor directive in a file that is not preprocessed; pass -cpp"
        } else if !self.peek().is_ascii_lowercase() {
            return self.expected("a statement");
        } else if self.ahead(|c| c.skip_name() && c.peek() == b'(' && !c.skip_brackets()) {
            "a `(` in this statement is never closed"
        } else {
            let mut error =
                Diagnostic::error(self.statement_span(), "this is not a Fortran statement");
            error.help.extend(self.likely_statement());
            error.fix = self.likely_keyword().map(Box::new);
            return Err(Box::new(error));
        };
        fail(self.statement_span(), message)
    }
}
