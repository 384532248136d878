//! The C preprocessor in traditional mode: `//` is no comment, `/**/` pastes, and parameters are
//! replaced inside strings. Unlike cpp, it leaves Fortran comments and continued strings alone.

mod condition;
mod lines;
mod macros;
mod output;

pub use self::output::{defined_macros, preprocessed_text};

use self::lines::{Line, Lines, directive_start};
use self::macros::{Macros, identifier_end};
use crate::include::{self, MAX_INCLUDE_DEPTH, path_from};
use crate::text::{Text, split_lines};
use crate::{Diagnostic, FileId, MacroOption, Options, SourceMap, Span};

/// The lines of a file that is not preprocessed. It may have the markers that `-E` leaves.
pub(crate) fn plain_lines(
    map: &mut SourceMap,
    file: FileId,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Text>, Diagnostic> {
    let mut kept = Vec::new();
    for line in split_lines(map, file)? {
        if !line.has_word(0, "#") {
            kept.push(line);
            continue;
        }
        let word = line.skip_blanks(1);
        let number = if line.has_word(word, "line") { word + 4 } else { word };
        if line.bytes.get(line.skip_blanks(number)).is_some_and(u8::is_ascii_digit) {
            let span = line.span_from(0);
            diagnostics.extend(mark_lines(map, &line.bytes[number..], span).err());
        } else if !line.has_word(word, "pragma") {
            let help = match options.preprocess {
                true => "INCLUDE does not preprocess a file; use #include",
                false => "pass -cpp, or give the file an upper-case extension such as .F90",
            };
            let message = "a preprocessor directive in a file that is not preprocessed";
            return Err(Diagnostic::error(line.span_from(0), message).with_help(help));
        }
    }
    Ok(kept)
}

/// Applies `number ["file"]`.
fn mark_lines(map: &mut SourceMap, text: &[u8], span: Span) -> Result<(), Diagnostic> {
    let text = text.trim_ascii_start();
    let (digits, rest) = text.split_at(text.iter().take_while(|b| b.is_ascii_digit()).count());
    let line = String::from_utf8_lossy(digits).parse();
    let line = line.map_err(|_| Diagnostic::error(span, "expected a line number"))?;
    let name = rest.trim_ascii_start().strip_prefix(b"\"").map(|rest| {
        let (mut name, mut bytes) = (Vec::new(), rest.iter());
        while let Some(byte) = bytes.next().filter(|&&byte| byte != b'"') {
            name.extend(if *byte == b'\\' { bytes.next() } else { Some(byte) });
        }
        name
    });
    map.mark_lines(span, line, name.as_deref().map(path_from));
    Ok(())
}

pub(crate) fn expanded_lines(
    map: &mut SourceMap,
    file: FileId,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Text>, Diagnostic> {
    preprocess(map, file, options, diagnostics).map(|(lines, _)| lines)
}

fn preprocess(
    map: &mut SourceMap,
    file: FileId,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(Vec<Text>, Macros), Diagnostic> {
    let mut macros = Macros::default();
    for option in &options.macros {
        match option {
            MacroOption::Define(text) => {
                let (name, value) = text.split_once('=').unwrap_or((text, "1"));
                macros.define(format!("{name} {value}").as_bytes()).map_err(|problem| {
                    Diagnostic::error(Span::default(), format!("in -D{text}: {problem}"))
                })?;
            }
            MacroOption::Undefine(name) => macros.undefine(name.as_bytes()),
        }
    }
    let mut preprocessor =
        Preprocessor { map, options, main: file, macros, diagnostics, once: vec![], out: vec![] };
    preprocessor.file(file, 0)?;
    Ok((preprocessor.out, preprocessor.macros))
}

struct Preprocessor<'a> {
    map: &'a mut SourceMap,
    options: &'a Options,
    main: FileId,
    macros: Macros,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The files with `#pragma once`.
    once: Vec<FileId>,
    out: Vec<Text>,
}

/// An open `#if`.
struct Conditional {
    span: Span,
    active: bool,
    /// No later branch can be taken.
    settled: bool,
    seen_else: bool,
}

impl Preprocessor<'_> {
    /// An error ends preprocessing, since what follows it would be misread.
    fn file(&mut self, file: FileId, depth: usize) -> Result<(), Diagnostic> {
        let mut lines = Lines::new(split_lines(self.map, file)?, self.options.form);
        let mut open: Vec<Conditional> = Vec::new();
        while let Some(line) = lines.next(&self.macros)? {
            let active = open.last().is_none_or(|conditional| conditional.active);
            match line {
                Line::Directive(text) => {
                    let start = directive_start(&text, self.options.form).unwrap_or(0);
                    let word = text.skip_blanks(start + 1);
                    let end = identifier_end(&text.bytes, word);
                    let name = String::from_utf8_lossy(&text.bytes[word..end]);
                    let rest = text.slice(text.skip_blanks(end)..text.len());
                    let span = text.span_from(start);
                    if !self.conditional(&name, &rest, span, &mut open)? && active {
                        self.directive(&name, &rest, span, depth)?;
                    }
                }
                Line::Comment(text) if active => self.out.push(text),
                Line::Code(code) if active => {
                    self.out.push(self.macros.expand_code(self.map, code, &mut lines)?);
                }
                Line::Comment(_) | Line::Code(_) => {}
            }
        }
        match open.last() {
            Some(conditional) => Err(Diagnostic::error(conditional.span, "this has no #endif")),
            None => Ok(()),
        }
    }

    /// Handles `#if` and its kin; false for other directives.
    fn conditional(
        &self,
        name: &str,
        rest: &Text,
        span: Span,
        open: &mut Vec<Conditional>,
    ) -> Result<bool, Diagnostic> {
        match name {
            "if" | "ifdef" | "ifndef" => {
                let settled = open.last().is_some_and(|outer| !outer.active);
                open.push(Conditional { span, active: false, settled, seen_else: false });
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {}
            _ => return Ok(false),
        }
        let Some(current) = open.last_mut() else {
            return Err(Diagnostic::error(span, format!("#{name} without #if")));
        };
        if name == "endif" {
            open.pop();
            return Ok(true);
        }
        if current.seen_else {
            return Err(Diagnostic::error(span, format!("#{name} after #else")));
        }
        current.seen_else = name == "else";
        current.active = !current.settled
            && match name {
                "else" => true,
                "ifdef" | "elifdef" => self.macros.is_defined(macro_name(rest, span)?),
                "ifndef" | "elifndef" => !self.macros.is_defined(macro_name(rest, span)?),
                _ => condition::evaluate(&self.macros.expand_directive(self.map, rest)?.bytes)
                    .map_err(|problem| Diagnostic::error(span, problem))?,
            };
        current.settled |= current.active;
        Ok(true)
    }

    fn directive(
        &mut self,
        name: &str,
        rest: &Text,
        span: Span,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let spelt = || format!("#{name} {}", String::from_utf8_lossy(rest.bytes.trim_ascii()));
        match name {
            "define" => self
                .macros
                .define(&rest.bytes)
                .map_err(|problem| Diagnostic::error(span, problem))?,
            "undef" => self.macros.undefine(macro_name(rest, span)?),
            "include" => self.include(rest, span, depth)?,
            "error" => self.diagnostics.push(Diagnostic::error(span, spelt())),
            "warning" => self.diagnostics.push(Diagnostic::warning(span, spelt())),
            "line" => {
                let text = self.macros.expand_directive(self.map, rest)?;
                mark_lines(self.map, &text.bytes, span)?;
            }
            "pragma" if rest.has_word(0, "once") => self.once.extend(self.map.file_holding(span)),
            "pragma" if rest.has_word(0, "omp ") || rest.has_word(0, "acc ") => {
                let warning = Diagnostic::warning(span, "this C directive is ignored");
                self.diagnostics.push(warning.with_help("in Fortran, write !$omp or !$acc"));
            }
            "pragma" | "ident" => {}
            "" if rest.len() == 0 => {}
            "" => mark_lines(self.map, &rest.bytes, span)?,
            _ => {
                let message = format!("unknown preprocessor directive `#{name}`");
                self.diagnostics.push(Diagnostic::error(span, message));
            }
        }
        Ok(())
    }

    fn include(&mut self, rest: &Text, span: Span, depth: usize) -> Result<(), Diagnostic> {
        let text = match rest.bytes.first() {
            Some(b'"' | b'<') => rest.clone(),
            _ => self.macros.expand_directive(self.map, rest)?,
        };
        let name = match text.bytes.trim_ascii() {
            [open @ (b'"' | b'<'), rest @ ..] => {
                let close = if *open == b'<' { b'>' } else { b'"' };
                rest.iter().position(|&byte| byte == close).map(|end| path_from(&rest[..end]))
            }
            _ => None,
        };
        let name = name.ok_or_else(|| Diagnostic::error(span, "expected \"file\" or <file>"))?;
        if depth == MAX_INCLUDE_DEPTH {
            return Err(include::too_deep(name, span));
        }
        let file = match include::find(self.map, self.options, self.main, name, span) {
            Err(error) if self.options.skips_missing_includes => {
                self.diagnostics.push(error);
                return Ok(());
            }
            found => found?,
        };
        if self.once.contains(&file) { Ok(()) } else { self.file(file, depth + 1) }
    }
}

fn macro_name(rest: &Text, span: Span) -> Result<&[u8], Diagnostic> {
    match identifier_end(&rest.bytes, 0) {
        0 => Err(Diagnostic::error(span, "expected the name of a macro")),
        end => Ok(&rest.bytes[..end]),
    }
}
