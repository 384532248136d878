//! Publishing the compiler's diagnostics, and offering its suggestions as quick fixes.

use crate::server::{Answer, Server};
use ferrotran_project::{Home, Place, Point, Problem};
use ferrotran_source::Severity;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::*;
use std::rc::Rc;

impl Server<'_> {
    /// An open document whose diagnostics may be out of date; the one that is being edited first.
    pub fn awaits_diagnostics(&self) -> Option<Home> {
        let revision = self.project.revision();
        let is_behind = |home: &Home| {
            self.documents
                .get(home)
                .is_some_and(|open| open.published != Some((revision, open.version)))
        };
        self.latest.into_iter().chain(self.documents.keys().copied()).find(is_behind)
    }

    pub fn publish(&mut self, home: Home) {
        let diagnostics: Vec<Diagnostic> =
            self.problems(home).iter().map(|problem| self.diagnostic(home, problem)).collect();
        let revision = self.project.revision();
        let Some(document) = self.documents.get_mut(&home) else { return };
        let earlier = document.published.replace((revision, document.version));
        if earlier.is_some_and(|(_, version)| version == document.version)
            && document.shown == diagnostics
        {
            return;
        }
        document.shown.clone_from(&diagnostics);
        let parameters = PublishDiagnosticsParams::new(
            document.uri.clone(),
            diagnostics,
            Some(document.version),
        );
        self.notify::<PublishDiagnostics>(parameters);
    }

    /// A source has those of its include files too, and an include file only its own.
    fn problems(&self, home: Home) -> Vec<Problem> {
        let Some(summary) = self.summary(home) else { return Vec::new() };
        let offloading = self.documents.get(&home).and_then(|open| open.offloading.as_ref());
        let later = offloading.filter(|(basis, _)| Rc::ptr_eq(basis, &summary));
        let all =
            summary.problems.iter().chain(later.into_iter().flat_map(|(_, own)| &own.problems));
        let is_shown = |problem: &&Problem| {
            summary.source == home || problem.place.is_some_and(|place| place.file == home)
        };
        all.filter(is_shown).cloned().collect()
    }

    fn diagnostic(&self, home: Home, problem: &Problem) -> Diagnostic {
        let mut labels = problem.labels.clone();
        let mut message = problem.message.clone();
        let place = match problem.place {
            Some(place) if place.file == home => place,
            Some(place) => {
                labels.insert(0, (place, "here".into()));
                message = format!("{}: {message}", self.project.show(place));
                self.include_line(home, place.file)
            }
            None => self.whole_line(home, 0),
        };
        message.extend(problem.help.iter().map(|help| format!("\nhelp: {help}")));
        let related = labels.into_iter().map(|(place, message)| DiagnosticRelatedInformation {
            location: self.location(place),
            message,
        });
        Diagnostic {
            range: self.range(place),
            severity: Some(match problem.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
            }),
            code: problem.name.map(|name| NumberOrString::String(format!("-W{name}"))),
            source: Some("ferrotran".into()),
            message,
            related_information: Some(related.collect()),
            ..Diagnostic::default()
        }
    }

    fn whole_line(&self, file: Home, line: u32) -> Place {
        Place { file, start: Point { line, column: 0 }, end: self.text(file).end_of_line(line) }
    }

    /// The first line, if the file is included by way of another.
    fn include_line(&self, home: Home, included: Home) -> Place {
        let path = self.project.path(included);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let text = self.text(home);
        let includes = |&line: &u32| {
            let line = text.line(line);
            line.contains(&*name) && line.to_ascii_lowercase().contains("include")
        };
        self.whole_line(home, (0..text.line_count()).find(includes).unwrap_or(0))
    }

    pub fn quick_fixes(&self, parameters: CodeActionParams) -> Answer<Option<CodeActionResponse>> {
        let Some(home) = self.home(&parameters.text_document.uri) else { return Ok(None) };
        let mut actions = Vec::new();
        for problem in self.problems(home) {
            let diagnostic = self.diagnostic(home, &problem);
            let Range { start, end } = diagnostic.range;
            let is_asked =
                start.line <= parameters.range.end.line && parameters.range.start.line <= end.line;
            let Some((place, replacement)) = problem.fix.filter(|_| is_asked) else { continue };
            actions.push(CodeActionOrCommand::CodeAction(CodeAction {
                title: format!("Change to `{replacement}`"),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![diagnostic]),
                edit: Some(self.workspace_edit(&[(place, replacement)])),
                is_preferred: Some(true),
                ..CodeAction::default()
            }));
        }
        Ok(Some(actions))
    }

    /// The edits of one file must be next to each other.
    pub fn workspace_edit(&self, edits: &[(Place, String)]) -> WorkspaceEdit {
        let by_file = edits.chunk_by(|first, second| first.0.file == second.0.file);
        let of_file = |edits: &[(Place, String)]| {
            let changes =
                edits.iter().map(|(place, text)| TextEdit::new(self.range(*place), text.clone()));
            (self.uri(edits[0].0.file), changes.collect())
        };
        WorkspaceEdit::new(by_file.map(of_file).collect())
    }
}
