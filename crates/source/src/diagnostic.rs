//! Errors and warnings, and how the user sees them.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{SourceMap, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    /// Other places that bear on the message.
    pub labels: Vec<(Span, String)>,
    pub help: Vec<String>,
    /// Of a warning that an option governs: what follows `-W`.
    pub name: Option<&'static str>,
    pub fix: Option<Box<Fix>>,
}

/// An edit that probably mends what a diagnostic reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Diagnostic {
            severity: Severity::Error,
            span,
            message,
            labels: vec![],
            help: vec![],
            name: None,
            fix: None,
        }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    #[must_use]
    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push((span, message.into()));
        self
    }

    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    #[must_use]
    pub fn with_fix(self, span: Span, replacement: impl Into<String>) -> Self {
        Diagnostic { fix: Some(Box::new(Fix { span, replacement: replacement.into() })), ..self }
    }

    #[must_use]
    pub fn named(self, name: &'static str) -> Self {
        Diagnostic { name: Some(name), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

impl SourceMap {
    /// The message with `file:line:column`, the source line and a caret; it ends in a newline.
    pub fn render(&self, diagnostic: &Diagnostic, colour: bool) -> String {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let primary = self.snippet(diagnostic.span, AnnotationKind::Primary, None);
        let labels = diagnostic.labels.iter();
        let option = diagnostic.name.map(|name| format!(" [-W{name}]")).unwrap_or_default();
        let group = Group::with_title(level.primary_title(diagnostic.message.clone() + &option))
            .elements(primary)
            .elements(labels.filter_map(|(span, label)| {
                self.snippet(*span, AnnotationKind::Context, Some(label))
            }))
            .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]) + "\n"
    }

    /// The first line of `span`, underlined.
    fn snippet<'a>(
        &'a self,
        span: Span,
        kind: AnnotationKind,
        label: Option<&'a str>,
    ) -> Option<Snippet<'a, Annotation<'a>>> {
        let line = self.line_text(span)?;
        let position = self.position(span);
        let text = String::from_utf8_lossy(line);
        // Decoding changes the length of bytes that are not UTF-8.
        let decoded = |at: usize| String::from_utf8_lossy(&line[..at.min(line.len())]).len();
        let start = position.column as usize - 1;
        let end = start + (span.end - span.start) as usize;
        let range = text.floor_char_boundary(decoded(start))..text.ceil_char_boundary(decoded(end));
        let snippet = Snippet::source(text)
            .line_start(position.line as usize)
            .path(self.path(position.file).to_string_lossy());
        Some(snippet.annotation(kind.span(range).label(label)))
    }
}
