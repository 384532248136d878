//! Program units (R502) and the procedures in them.

use ferrotran_source::{Diagnostic, Span};

use super::{Line, Open, Parser, labelled_continue};
use crate::ast::{Unit, UnitKind};
use crate::statement::{Construct, Head, Header};

fn keyword(kind: &UnitKind) -> &'static str {
    match kind {
        UnitKind::Program => "program",
        UnitKind::Module => "module",
        UnitKind::Submodule { .. } => "submodule",
        UnitKind::BlockData => "block data",
        UnitKind::Subroutine(_) => "subroutine",
        UnitKind::Function(_) => "function",
        UnitKind::SeparateProcedure => "procedure",
    }
}

impl Parser<'_> {
    pub(super) fn program_units(&mut self) -> Vec<Unit> {
        let mut units: Vec<Unit> = Vec::new();
        let mut main = None;
        while let Some(first) = self.rest.first() {
            let span = first.span(0..first.text().len());
            let header = self.cursor().and_then(|cursor| cursor.program_unit_header());
            if self.cursor().is_none()
                && self.take_if(|head| matches!(head, Head::Skipped)).is_some()
            {
                continue;
            }
            let errors = self.diagnostics.len();
            let unit = self.unit(header, span);
            if matches!(unit.kind, UnitKind::Program)
                && self.diagnostics.len() == errors
                && let Some(first) = main.replace(span)
            {
                let error = Diagnostic::error(span, "a second main program starts here");
                self.report(error.with_label(first, "the first starts here"));
            }
            units.push(unit);
        }
        units
    }

    /// Reads a unit from its first statement, which is `header` unless it is a main program.
    pub(super) fn unit(&mut self, header: Option<Header>, span: Span) -> Unit {
        let (mut kind, mut name, mut header_is_sound) = (UnitKind::Program, None, true);
        if let Some(header) = header {
            self.advance();
            (kind, name) = (header.kind, header.name);
            if let Err(error) = header.outcome {
                self.report(*error);
                header_is_sound = false;
            }
        }
        let mut unit = Unit { kind, name, body: Vec::new(), contains: Vec::new(), span, end: span };
        let expected = keyword(&unit.kind);
        let mut labels = Vec::new();
        self.within(Open::Construct(Construct::Unit(expected)), span, |p| {
            let remaining = p.rest.len();
            unit.body = p.scope_body();
            unit.body.splice(..0, p.attributes_since(remaining));
            if let Some(contains) = p.take_if(|head| matches!(head, Head::Contains)) {
                labels.extend(contains.label);
                unit.contains = p.contained_procedures();
                if unit.contains.is_empty() {
                    p.note_later(contains.span, "CONTAINS with nothing after it", 2008);
                }
            }
        });
        let end = format!("END {}", expected.to_uppercase());
        match self.take_if(|head| matches!(head, Head::End(Construct::Unit(_), ..))) {
            Some(Line {
                head: Head::End(Construct::Unit(found), given, _), label, span, ..
            }) => {
                labels.extend(label);
                unit.end = span;
                if !found.is_empty() && found != expected && header_is_sound {
                    let error = Diagnostic::error(span, format!("expected {end}"));
                    self.report(error.with_label(unit.span, "to end this"));
                } else if header_is_sound {
                    self.check_name(unit.name.as_ref(), given);
                }
            }
            _ if unit.contains.is_empty() && !self.rest.is_empty() => {
                self.missing_end(span, &format!("CONTAINS or {end}"));
            }
            _ => self.missing_end(span, &end),
        }
        if !matches!(unit.kind, UnitKind::Module | UnitKind::Submodule { .. } | UnitKind::BlockData)
        {
            unit.body.extend(labels.into_iter().map(labelled_continue));
        }
        unit
    }

    fn contained_procedures(&mut self) -> Vec<Unit> {
        let mut units = Vec::new();
        while let Some(cursor) = self.member() {
            match cursor.contained_header() {
                Some(header) => units.push(self.unit(Some(header), cursor.statement_span())),
                None if cursor.program_unit_header().is_some() => break,
                None => {
                    let mut error = Diagnostic::error(
                        cursor.statement_span(),
                        "only procedures can follow CONTAINS",
                    );
                    error.help.extend(cursor.foreign_habit("a procedure").map(String::from));
                    self.report(error);
                    self.advance();
                    self.skip_to_unit_boundary();
                }
            }
        }
        units
    }

    /// Skips what was probably the body of a procedure whose first statement was misspelt.
    fn skip_to_unit_boundary(&mut self) {
        while let Some(line) = self.peek() {
            match line.head {
                Head::End(Construct::Unit("subroutine" | "function"), ..) => return self.advance(),
                Head::End(Construct::Unit(_), ..) | Head::UnitStart => return,
                _ => self.advance(),
            }
        }
    }
}
