//! Showing one file's diagnostics, as text or as JSON.

use crate::cli::Invocation;
use crate::failure::{Failure, Result};
use ferrotran_source::{Diagnostic, Position, SourceMap, Span};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::io::IsTerminal;

pub struct Reporter<'a> {
    invocation: &'a Invocation,
    errors: Cell<usize>,
    records: RefCell<Vec<Value>>,
}

impl<'a> Reporter<'a> {
    pub fn new(invocation: &'a Invocation) -> Self {
        Reporter { invocation, errors: Cell::new(0), records: RefCell::default() }
    }

    /// Fails if any diagnostic is an error.
    pub fn report(&self, sources: &SourceMap, diagnostics: Vec<Diagnostic>) -> Result {
        let Invocation { warnings, colour, json_diagnostics, max_errors, .. } = self.invocation;
        let colour = colour.unwrap_or_else(|| {
            std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
        });
        for diagnostic in diagnostics.into_iter().filter_map(|it| warnings.apply(it)) {
            if *json_diagnostics {
                self.records.borrow_mut().push(record(sources, &diagnostic));
            } else {
                eprintln!("{}", sources.render(&diagnostic, colour));
            }
            self.errors.update(|count| count + usize::from(diagnostic.is_error()));
            if *max_errors > 0 && self.errors.get() == *max_errors {
                break;
            }
        }
        if self.errors.get() > 0 { Err(Failure::Reported) } else { Ok(()) }
    }

    /// Ends a source file.
    pub fn finish(&self) {
        self.errors.set(0);
        if self.invocation.json_diagnostics {
            eprintln!("{}", Value::Array(self.records.take()));
        }
    }
}

/// In the form of GCC's `-fdiagnostics-format=json`.
fn record(sources: &SourceMap, diagnostic: &Diagnostic) -> Value {
    let point = |Position { file, line, column }| json!({"file": sources.path(file).to_string_lossy(), "line": line, "column": column});
    let location = |span: Span, label: Option<&String>| {
        let [caret, finish] = [span, span.last(1)].map(|it| point(sources.position(it)));
        let mut location = json!({"caret": caret, "finish": finish});
        label.inspect(|&label| location["label"] = json!(label));
        (!span.is_unknown()).then_some(location)
    };
    let labels = diagnostic.labels.iter().map(|(span, label)| location(*span, Some(label)));
    let locations: Vec<Value> =
        [location(diagnostic.span, None)].into_iter().chain(labels).flatten().collect();
    let note = |help| json!({"kind": "note", "message": help, "locations": []});
    let mut record = json!({
        "kind": if diagnostic.is_error() { "error" } else { "warning" },
        "message": diagnostic.message,
        "locations": locations,
        "children": diagnostic.help.iter().map(note).collect::<Vec<_>>(),
    });
    diagnostic.name.inspect(|name| record["option"] = json!(format!("-W{name}")));
    record
}
