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

/// The value of a constant specifier, as the runtime compares it.
fn word_of(expr: &Expr) -> Option<String> {
    let word: String =
        constant_text(expr)?.iter().filter_map(|&code| char::from_u32(code)).collect();
    Some(word.trim_end().to_lowercase())
}

impl Analyser<'_> {
    pub(super) fn check_specifiers(&self, io: &Io) {
        let find = |wanted: Specifier| {
            io.specifiers
                .iter()
                .find(|&&(specifier, _)| specifier == wanted)
                .map(|(_, value)| value)
        };
        let lacks = |specifiers: [Specifier; 2]| {
            specifiers.iter().all(|&specifier| find(specifier).is_none())
        };
        let is_transfer = matches!(io.statement, Statement::Read | Statement::Write);
        let is_synchronous =
            || find(Specifier::Asynchronous).and_then(word_of).is_none_or(|word| word == "no");
        for (specifier, value) in &io.specifiers {
            let message = match specifier {
                Specifier::Advance if find(Specifier::ListDirected).is_some() => {
                    "ADVANCE= needs a format other than `*`, such as '(a)'"
                }
                Specifier::Pos | Specifier::Rec if find(Specifier::InternalUnit).is_some() => {
                    "a string as the unit cannot have POS= or REC="
                }
                Specifier::InternalUnit
                    if lacks([Specifier::Format, Specifier::ListDirected])
                        && io.namelist.is_none() =>
                {
                    "a string as the unit needs a format, such as `*`"
                }
                Specifier::Newunit if lacks([Specifier::File, Specifier::Status]) => {
                    "NEWUNIT= needs FILE= or STATUS='scratch'"
                }
                Specifier::Asynchronous if is_transfer && value.as_constant().is_none() => {
                    "ASYNCHRONOUS= of READ or WRITE must be a constant"
                }
                Specifier::Id if is_transfer && is_synchronous() => "ID= needs ASYNCHRONOUS='yes'",
                Specifier::Format if self.program.constant_size(value) == Some(0) => {
                    "this format has no elements"
                }
                _ => continue,
            };
            self.error(value.span, message);
            return;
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
        for (specifier, value) in &io.specifiers {
            if let Some(known) = known_values(io.statement, *specifier)
                && let Some(word) = word_of(value)
                && !known.contains(&&*word)
            {
                let keyword = specifier.keyword().to_uppercase();
                let choices = known.join(", ");
                let message =
                    format!("this {statement} will fail, as {keyword}= must be one of {choices}");
                let warning = Diagnostic::warning(value.span, message).named("io-errors");
                self.report(warning.suggesting(&word, known.iter().copied()));
            }
        }
    }
}
