//! Normalised statements, and reading a file with its INCLUDE lines into them.

use std::ops::Range;

use crate::assemble::Assembler;
use crate::include::{self, MAX_INCLUDE_DEPTH};
use crate::text::Text;
use crate::{Diagnostic, FileId, Form, Options, SourceMap, Span, fixed, free, preprocess};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Code,
    OpenMp,
    OpenAcc,
    /// `!$cuf`.
    Cuda,
    /// `!GCC$ ATTRIBUTES` or `!DIR$ IGNORE_TKR`, from the second word on.
    GnuAttributes,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub label: Option<(u32, Span)>,
    pub(crate) text: Text,
}

impl Statement {
    /// The text, never empty, without label, sentinel, comments or continuation marks.
    ///
    /// Outside character constants it is in lower case; fixed form has no blanks, and free form
    /// has single ones, none first or last. The one upper-case letter is the `H` of a Hollerith
    /// constant, which the stated number of bytes follows.
    pub fn text(&self) -> &[u8] {
        &self.text.bytes
    }

    /// Where a range of the text came from.
    pub fn span(&self, range: Range<usize>) -> Span {
        self.text.span(range)
    }

    /// Whether something, such as a blank of fixed form, was left out before a place in the text.
    pub fn has_gap_before(&self, at: usize) -> bool {
        matches!(self.text.origins.get(at.saturating_sub(1)..=at), Some(&[before, here]) if before + 1 < here)
    }

    fn included_name(&self) -> Option<&[u8]> {
        let rest = self.text().strip_prefix(b"include")?.trim_ascii_start();
        match rest {
            [open @ (b'\'' | b'"'), name @ .., close] if open == close => Some(name),
            _ => None,
        }
    }
}

/// The statements of `file`. As in gfortran, files named by INCLUDE are not preprocessed.
pub fn read_statements(
    map: &mut SourceMap,
    file: FileId,
    options: &Options,
) -> (Vec<Statement>, Vec<Diagnostic>) {
    let mut reader = Reader { map, options, main: file, statements: vec![], diagnostics: vec![] };
    if let Err(fatal) = reader.read_pre_include().and_then(|()| reader.read(file, 0)) {
        reader.diagnostics.push(fatal);
    }
    (reader.statements, reader.diagnostics)
}

struct Reader<'a> {
    map: &'a mut SourceMap,
    options: &'a Options,
    main: FileId,
    statements: Vec<Statement>,
    diagnostics: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn read_pre_include(&mut self) -> Result<(), Diagnostic> {
        let Some(name) = &self.options.pre_include else { return Ok(()) };
        let file = match self.map.load(name) {
            Ok(file) => file,
            Err(_) => include::find(self.map, self.options, self.main, name, Span::default())?,
        };
        self.read(file, 1)
    }

    fn read(&mut self, file: FileId, depth: usize) -> Result<(), Diagnostic> {
        // Built-in files are free form, whatever includes them.
        let is_built_in = self.map.path(file).starts_with(include::BUILT_IN);
        let own_options =
            is_built_in.then(|| Options { cuda: self.options.cuda, ..Options::default() });
        let options = own_options.as_ref().unwrap_or(self.options);
        let lines = if options.preprocess && depth == 0 {
            preprocess::expanded_lines(self.map, file, options, &mut self.diagnostics)?
        } else {
            preprocess::plain_lines(self.map, file, options, &mut self.diagnostics)?
        };
        let mut assembler = Assembler::new(options, &mut self.diagnostics);
        match options.form {
            Form::Free => free::read(&lines, options, &mut assembler),
            Form::Fixed => fixed::read(&lines, options, &mut assembler),
        }
        for statement in assembler.into_statements() {
            let Some(name) = statement.included_name().map(include::path_from) else {
                self.statements.push(statement);
                continue;
            };
            let at = statement.text.span_from(0);
            if depth == MAX_INCLUDE_DEPTH {
                return Err(include::too_deep(name, at));
            }
            if let Some((_, label)) = statement.label {
                self.diagnostics.push(Diagnostic::error(label, "INCLUDE cannot have a label"));
            }
            match include::find(self.map, self.options, self.main, name, at) {
                Err(error) if self.options.skips_missing_includes => self.diagnostics.push(error),
                included => self.read(included?, depth + 1)?,
            }
        }
        Ok(())
    }
}
