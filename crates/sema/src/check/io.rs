//! I/O statements whose constant specifiers show that they will fail.

use crate::prelude::*;
use ferrotran_abi::io::{Specifier, Statement};

/// The values that a statement takes for its commonest specifiers.
fn known_values(statement: Statement, specifier: Specifier) -> Option<&'static [&'static str]> {
    Some(match (statement, specifier) {
        (Statement::Open, Specifier::Status) => &["old", "new", "scratch", "replace", "unknown"],
        (Statement::Open, Specifier::Action) => &["read", "write", "readwrite"],
        (Statement::Open, Specifier::Access) => &["sequential", "direct", "stream", "append"],
        (Statement::Open, Specifier::Form) => &["formatted", "unformatted"],
        (Statement::Open, Specifier::Position) => &["asis", "rewind", "append"],
        (Statement::Close, Specifier::Status) => &["keep", "delete"],
        (Statement::Read | Statement::Write, Specifier::Advance) => &["yes", "no"],
        _ => return None,
    })
}

fn constant_text(expr: &Expr) -> Option<&[u32]> {
    let is_string = expr.rank == 0 && matches!(expr.ty, Type::Character(_));
    expr.as_constant()?.as_scalar().filter(|_| is_string).map(Scalar::text)
}

impl Analyser<'_> {
    pub(super) fn check_specifiers(&self, io: &Io) {
        let find = |wanted: Specifier| {
            io.specifiers
                .iter()
                .find(|&&(specifier, _)| specifier == wanted)
                .map(|(_, value)| value)
        };
        if let (Some(advance), Some(_)) = (find(Specifier::Advance), find(Specifier::ListDirected))
        {
            self.error(advance.span, "ADVANCE= needs a format other than `*`, such as '(a)'");
        }
        // A program that takes the error may mean to cause it.
        if io.on_error.is_some() || find(Specifier::Iostat).is_some() {
            return;
        }
        if let (Some(format), Some(fault_of)) = (find(Specifier::Format), self.options.format_fault)
            && let Some(text) = constant_text(format)
            && let Some(fault) = fault_of(&text.iter().map(|&code| code as u8).collect::<Vec<u8>>())
        {
            let (reason, place) = fault.split_once('\n').unwrap_or((&fault, ""));
            let warning = Diagnostic::warning(
                format.span,
                format!("this format will stop the program: {reason}"),
            );
            self.report(
                warning.named("io-errors").with_help(format!("the fault is here:\n{place}")),
            );
        }
        let statement = io.statement.keyword();
        let will_fail = |span, why: &str| {
            Diagnostic::warning(span, format!("this {statement} will fail, as {why}"))
                .named("io-errors")
        };
        let lacks = |specifiers: [Specifier; 2]| {
            specifiers.iter().all(|&specifier| find(specifier).is_none())
        };
        if let Some(unit) = find(Specifier::Newunit)
            && lacks([Specifier::File, Specifier::Status])
        {
            self.report(will_fail(unit.span, "NEWUNIT= needs FILE= or STATUS='scratch'"));
        }
        if let Some(unit) = find(Specifier::InternalUnit)
            && lacks([Specifier::Format, Specifier::ListDirected])
            && io.namelist.is_none()
        {
            self.report(will_fail(unit.span, "a string as the unit needs a format, such as `*`"));
        }
        for (specifier, value) in &io.specifiers {
            if let Some(known) = known_values(io.statement, *specifier)
                && let Some(text) = constant_text(value)
                && let word =
                    text.iter().filter_map(|&code| char::from_u32(code)).collect::<String>()
                && let word = word.trim_end().to_lowercase()
                && !known.contains(&&*word)
            {
                let keyword = specifier.keyword().to_uppercase();
                let choices = known.join(", ");
                let warning =
                    will_fail(value.span, &format!("{keyword}= must be one of {choices}"));
                self.report(warning.suggesting(&word, known.iter().copied()));
            }
        }
    }
}
