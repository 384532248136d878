//! `!GCC$ ATTRIBUTES` and `!DIR$ IGNORE_TKR` lines. Other compilers read them as comments, so they may stand between any
//! two statements, and a fault in one is only a warning.

use super::Parser;
use crate::ast::{GnuAttribute, Spec, Stmt, StmtKind};
use crate::cursor::{Cursor, Parsed};
use ferrotran_source::{Diagnostic, Options, Severity, Statement, StatementKind};

/// The calling conventions and DLL attributes mean nothing on this target, and the last is only
/// advice.
const ATTRIBUTES: &[(&str, Option<GnuAttribute>)] = &[
    ("deprecated", Some(GnuAttribute::Deprecated)),
    ("no_arg_check", Some(GnuAttribute::NoArgCheck)),
    ("noinline", Some(GnuAttribute::NoInline)),
    ("weak", Some(GnuAttribute::Weak)),
    ("cdecl", None),
    ("stdcall", None),
    ("fastcall", None),
    ("dllexport", None),
    ("dllimport", None),
    ("noreturn", None),
];

pub(super) struct Unplaced {
    statement: Stmt,
    /// How many of the file's other statements follow it.
    following: usize,
}

/// Gives the other statements, and the attributes that have an effect.
pub(super) fn set_aside(
    mut statements: Vec<Statement>,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<Statement>, Vec<Unplaced>) {
    let is_other = |statement: &Statement| statement.kind != StatementKind::GnuAttributes;
    let mut following = statements.iter().filter(|statement| is_other(statement)).count();
    let mut unplaced = Vec::new();
    for statement in &statements {
        if is_other(statement) {
            following -= 1;
            continue;
        }
        match Cursor::new(statement, options).gnu_attributes() {
            Ok(Some(statement)) => unplaced.push(Unplaced { statement, following }),
            Ok(None) => {}
            Err(fault) => {
                let warning = Diagnostic { severity: Severity::Warning, ..*fault };
                diagnostics.push(warning.with_help("this line is read as a comment"));
            }
        }
    }
    statements.retain(is_other);
    (statements, unplaced)
}

impl Cursor<'_> {
    fn gnu_attributes(&mut self) -> Parsed<Option<Stmt>> {
        if self.eat("ignore_tkr") {
            return self.ignored_dummies().map(Some);
        }
        self.expect("attributes")?;
        let listed = self.list(|c| c.expect_keyword(ATTRIBUTES, "one of GNU's attributes"))?;
        self.expect("::")?;
        let names = self.list(Self::name)?;
        self.expect_end()?;
        let attributes: Vec<_> = listed.into_iter().flatten().collect();
        if attributes.is_empty() {
            return Ok(None);
        }
        let kind = StmtKind::Spec(Box::new(Spec::GnuAttributes { attributes, names }));
        Ok(Some(Stmt { label: None, kind, span: self.statement_span() }))
    }

    fn ignored_dummies(&mut self) -> Parsed<Stmt> {
        let dummies = self.final_list(|c| {
            let letters = c.when(c.peek() == b'(', |c| c.parens(Self::name))?;
            Ok((c.name()?, letters))
        })?;
        self.expect_end()?;
        let kind = StmtKind::Spec(Box::new(Spec::IgnoreTkr(dummies)));
        Ok(Stmt { label: None, kind, span: self.statement_span() })
    }
}

impl Parser<'_> {
    /// Takes those that were passed since `remaining` statements were left.
    pub(super) fn attributes_since(&mut self, remaining: usize) -> Vec<Stmt> {
        let first = self.attributes.partition_point(|line| line.following > remaining);
        let end = self.attributes.partition_point(|line| line.following >= self.rest.len());
        self.attributes.drain(first..end).map(|line| line.statement).collect()
    }

    pub(super) fn warn_of_stray_attributes(&mut self) {
        for Unplaced { statement, .. } in std::mem::take(&mut self.attributes) {
            let message = "these attributes have no effect outside the declarations of a unit";
            self.report(Diagnostic::warning(statement.span, message));
        }
    }
}
