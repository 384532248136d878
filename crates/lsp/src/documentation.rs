//! Hovers: a declaration as it is written, with its comment in the style of Doxygen or FORD.

use crate::server::{Answer, Server};
use crate::text::Text;
use ferrotran_project::{Found, Place, Summary};
use ferrotran_sema::service::{Declaration, Role, SymbolKey};
use lsp_types::{Hover, HoverContents, HoverParams, MarkupContent, MarkupKind};
use std::rc::Rc;

/// Of a longer statement, only the first line and that of the name are shown.
const MOST_LINES: u32 = 12;

/// The code of a line, and its comment from the `!` on.
fn split_comment(line: &str) -> (&str, &str) {
    let mut quote = None;
    for (at, character) in line.char_indices() {
        match (quote, character) {
            (None, '!') => return (line[..at].trim_end(), &line[at..]),
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
    }
    (line.trim_end(), "")
}

/// The mark after the `!` and the words, if a comment is documentation.
fn marked(comment: &str) -> Option<(char, &str)> {
    let mut characters = comment.chars();
    characters.next()?;
    let mark = characters.next().filter(|mark| "><!".contains(*mark))?;
    let words = characters.as_str();
    Some((mark, words.strip_prefix(' ').unwrap_or(words).trim_end()))
}

/// For a line that has nothing else. In fixed form, `C>` and `*>` serve too.
fn marked_line(line: &str) -> Option<(char, String)> {
    let comment = if line.starts_with(['c', 'C', '*']) { line } else { line.trim_start() };
    let is_comment = comment.starts_with('!')
        || comment.len() == line.len() && comment.starts_with(['c', 'C', '*']);
    marked(comment).filter(|_| is_comment).map(|(mark, words)| (mark, words.into()))
}

fn comment_of(text: &Text, declaration: &Declaration<Place>) -> String {
    let Place { start, end, .. } = declaration.statement;
    // What stands before starts with `!>`; a `!!` before that goes on from the statement above.
    let mut before: Vec<_> =
        (0..start.line).rev().map_while(|line| marked_line(&text.line(line))).collect();
    before.truncate(before.iter().rposition(|(mark, _)| *mark == '>').map_or(0, |first| first + 1));
    let mut lines: Vec<String> = before.into_iter().rev().map(|(_, words)| words).collect();

    let trailing =
        |line: u32| marked(split_comment(&text.line(line)).1).map(|(_, words)| words.to_string());
    let own_line = declaration.place.start.line;
    let last = if trailing(own_line).is_some() { own_line } else { end.line };
    lines.extend(trailing(last));
    let after = (last + 1..text.line_count()).map_while(|line| marked_line(&text.line(line)));
    lines.extend(after.take_while(|(mark, _)| *mark != '>').map(|(_, words)| words));
    lines.join("\n").replace("@brief ", "").trim().into()
}

fn statement_of(text: &Text, declaration: &Declaration<Place>) -> Vec<String> {
    let first = declaration.statement.start.line;
    let last = declaration.statement.end.line;
    let own = declaration.place.start.line;
    let is_shown = |line: &u32| {
        last - first < MOST_LINES
            || [first, own].contains(line)
            || declaration.extent != declaration.statement
    };
    let code = |line: u32| split_comment(&text.line(line)).0.trim().to_string();
    let lines = (first..=last).filter(is_shown).map(code).filter(|code| !code.is_empty());
    lines
        .enumerate()
        .map(|(position, code)| if position > 0 { format!("    {code}") } else { code })
        .collect()
}

pub(crate) fn markdown(code: &str, comment: &str) -> MarkupContent {
    let value = format!("```fortran\n{code}\n```\n{comment}").trim_end().into();
    MarkupContent { kind: MarkupKind::Markdown, value }
}

impl Server<'_> {
    /// The first that any of its declarations has.
    pub fn comment_for(&self, from: &Rc<Summary>, key: &SymbolKey) -> String {
        let declarations = self.project.declarations(from, key);
        let mut comments = declarations
            .iter()
            .map(|found| comment_of(&self.text(found.item.place.file), &found.item));
        comments.find(|comment| !comment.is_empty()).unwrap_or_default()
    }

    /// A procedure comes with the declarations of its arguments.
    fn declaration_text(&self, found: &Found<Declaration<Place>>) -> String {
        let mut lines = statement_of(&self.text(found.item.place.file), &found.item);
        let mut shown = vec![found.item.statement];
        for inner in found.summary.index.declarations.iter().filter(|_| found.is_procedure()) {
            let is_inside = inner.place.file != found.item.extent.file
                || (found.item.extent.start..found.item.extent.end).contains(&inner.place.start);
            if inner.unit == found.item.symbol
                && is_inside
                && matches!(inner.role, Role::Argument | Role::Result)
                && !shown.contains(&inner.statement)
            {
                shown.push(inner.statement);
                let statement = statement_of(&self.text(inner.place.file), inner);
                lines.extend(statement.into_iter().map(|line| format!("  {line}")));
            }
        }
        lines.join("\n")
    }

    fn explanation(&self, from: &Rc<Summary>, key: &SymbolKey) -> Option<MarkupContent> {
        let declarations = self.project.declarations(from, key);
        // `module procedure` says less than its interface.
        let fullest = declarations
            .iter()
            .find(|found| found.item.role != Role::Procedure)
            .or(declarations.first());
        let own = from.index.symbols.iter().find(|symbol| symbol.key == *key);
        let described = own.and_then(|symbol| symbol.description.clone());
        let code = match fullest {
            Some(found) if found.is_procedure() => self.declaration_text(found),
            _ => described.or_else(|| fullest.map(|found| self.declaration_text(found)))?,
        };
        Some(markdown(&code, &self.comment_for(from, key)))
    }

    pub fn hover(&self, parameters: HoverParams) -> Answer<Option<Hover>> {
        let Some(word) = self.word(&parameters.text_document_position_params) else {
            return Ok(None);
        };
        let mut parts: Vec<String> = Vec::new();
        for key in word.named().into_iter().take(1).chain(word.reached()) {
            let part = self.explanation(&word.summary, key).map(|content| content.value);
            parts.extend(part.filter(|part| !parts.contains(part)));
        }
        let content = MarkupContent { kind: MarkupKind::Markdown, value: parts.join("\n\n") };
        let range = Some(self.range(word.place()));
        Ok((!parts.is_empty()).then_some(Hover { contents: HoverContents::Markup(content), range }))
    }
}
