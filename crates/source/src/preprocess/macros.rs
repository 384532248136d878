//! Macro definitions and their expansion.

use std::os::unix::ffi::OsStrExt;

use rustc_hash::FxHashMap;

use super::lines::{Code, JOINT, Line, Lines, quote_after};
use crate::text::{Text, is_blank};
use crate::{Diagnostic, SourceMap, Span};

const MAX_DEPTH: u16 = 1000;
/// The most bytes that the macros of one line may produce, on the way or in the end.
const MAX_EXPANSION: usize = 16 << 20;

enum Piece {
    Byte(u8),
    Parameter(usize),
}

struct Macro {
    /// Absent for a macro without parentheses.
    arity: Option<usize>,
    body: Vec<Piece>,
    /// What followed `#define`.
    written: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Macros {
    table: FxHashMap<Vec<u8>, Macro>,
}

fn starts_identifier(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn continues_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The end of the identifier at `start`, or `start` if there is none.
pub(super) fn identifier_end(text: &[u8], start: usize) -> usize {
    if !text.get(start).is_some_and(|&byte| starts_identifier(byte)) {
        return start;
    }
    start + text[start..].iter().take_while(|&&byte| continues_identifier(byte)).count()
}

/// `text` in double quotes, with `escape` before each byte of `special`.
pub(super) fn quoted(text: &[u8], escape: u8, special: &[u8]) -> Vec<u8> {
    let mut out = vec![b'"'];
    for &byte in text {
        out.extend(special.contains(&byte).then_some(escape));
        out.push(byte);
    }
    out.push(b'"');
    out
}

impl Macros {
    /// Takes what follows `#define`.
    pub fn define(&mut self, text: &[u8]) -> Result<(), &'static str> {
        let (name, mut value) = text.split_at(identifier_end(text, 0));
        if name.is_empty() {
            return Err("expected the name of a macro");
        }
        let mut parameters = None;
        if let Some(list) = value.strip_prefix(b"(") {
            let close = list.iter().position(|&byte| byte == b')');
            let close = close.ok_or("the parameters of this macro have no `)`")?;
            let mut names: Vec<_> = list[..close].split(|&byte| byte == b',').map(trim).collect();
            if names == [b""] {
                names.clear();
            }
            if names.iter().any(|name| name.is_empty() || identifier_end(name, 0) < name.len()) {
                return Err("the parameters of a macro must be names");
            }
            parameters = Some(names);
            value = &list[close + 1..];
        }
        let value = trim(value);
        let mut body = Vec::new();
        let mut at = 0;
        while at < value.len() {
            let word = &value[at..identifier_end(value, at).max(at + 1)];
            match parameters.iter().flatten().position(|name| *name == word) {
                Some(index) => body.push(Piece::Parameter(index)),
                None if word == [JOINT] => {}
                None => body.extend(word.iter().copied().map(Piece::Byte)),
            }
            at += word.len();
        }
        let written = text.iter().copied().filter(|&byte| byte != JOINT).collect();
        self.table
            .insert(name.to_vec(), Macro { arity: parameters.map(|p| p.len()), body, written });
        Ok(())
    }

    pub fn listing(&self) -> Vec<u8> {
        let line = |each: &Macro| [b"#define ", &each.written[..], b"\n"].concat();
        let mut lines: Vec<_> = self.table.values().map(line).collect();
        lines.sort();
        lines.concat()
    }

    pub fn undefine(&mut self, name: &[u8]) {
        self.table.remove(name);
    }

    pub fn is_defined(&self, name: &[u8]) -> bool {
        self.table.contains_key(name) || name == b"__FILE__" || name == b"__LINE__"
    }

    /// Expands a line of Fortran. The arguments of a macro may run on into `lines`.
    pub fn expand_code(
        &self,
        map: &SourceMap,
        code: Code,
        lines: &mut Lines,
    ) -> Result<Text, Diagnostic> {
        let mut expansion = Expansion::new(self, map, Some(lines));
        expansion.out = code.text.slice(0..code.start);
        expansion.push_back(&code.text.slice(code.start..code.text.len()), 0);
        expansion.run(code.quote)
    }

    /// Expands the operand of a directive, where `defined` is an operator.
    pub fn expand_directive(&self, map: &SourceMap, text: &Text) -> Result<Text, Diagnostic> {
        let mut expansion = Expansion::new(self, map, None);
        expansion.push_back(text, 0);
        expansion.run(None)
    }
}

fn trim(text: &[u8]) -> &[u8] {
    let is_text = |&byte: &u8| !is_blank(byte) && byte != JOINT;
    let end = text.iter().rposition(is_text).map_or(0, |last| last + 1);
    &text[text.iter().position(is_text).unwrap_or(0)..end]
}

/// A byte still to be scanned, which came out of `depth` macros.
#[derive(Clone, Copy)]
struct Pending {
    byte: u8,
    depth: u16,
    origin: u32,
}

struct Expansion<'a> {
    macros: &'a Macros,
    map: &'a SourceMap,
    /// Absent in a directive.
    lines: Option<&'a mut Lines>,
    /// Reversed, so that a macro's value is pushed and then scanned like the rest.
    input: Vec<Pending>,
    out: Text,
    produced: usize,
}

impl<'a> Expansion<'a> {
    fn new(macros: &'a Macros, map: &'a SourceMap, lines: Option<&'a mut Lines>) -> Self {
        Expansion { macros, map, lines, input: Vec::new(), out: Text::default(), produced: 0 }
    }

    fn push_back(&mut self, text: &Text, depth: u16) {
        let bytes = text.bytes.iter().zip(&text.origins).rev();
        self.input.extend(bytes.map(|(&byte, &origin)| Pending { byte, depth, origin }));
    }

    fn run(mut self, mut quote: Option<u8>) -> Result<Text, Diagnostic> {
        let mut in_comment = false;
        let mut after_defined = false;
        while let Some(next) = self.input.pop() {
            if next.byte == JOINT {
                continue;
            }
            let start = self.out.len();
            self.out.push(next.byte, next.origin);
            quote = quote_after(quote, next.byte);
            // A macro may yield a sentinel, which is followed by more to expand.
            let sentinel = self.input.last().is_some_and(|after| after.byte == b'$');
            in_comment |= next.byte == b'!' && quote.is_none() && self.lines.is_some() && !sentinel;
            if in_comment || quote.is_some() || !starts_identifier(next.byte) {
                continue;
            }
            let in_name = |p: &mut Pending| p.depth == next.depth && continues_identifier(p.byte);
            while let Some(more) = self.input.pop_if(in_name) {
                self.out.push(more.byte, more.origin);
            }
            let name = &self.out.bytes[start..];
            if std::mem::take(&mut after_defined) {
                let value = if self.macros.is_defined(name) { b'1' } else { b'0' };
                self.out.truncate(start);
                self.out.push(value, next.origin);
            } else if self.lines.is_none() && name == b"defined" {
                after_defined = true;
                self.out.truncate(start);
            } else {
                self.replace(start, next)?;
            }
        }
        Ok(self.out)
    }

    /// If the name that ends the output is a macro, replaces it.
    fn replace(&mut self, start: usize, first: Pending) -> Result<(), Diagnostic> {
        let span = self.out.span_from(start);
        let name = &self.out.bytes[start..];
        let value = match (name, self.macros.table.get(name)) {
            (b"__LINE__", _) => {
                Text::at(self.map.position(span).line.to_string().as_bytes(), first.origin)
            }
            (b"__FILE__", _) => {
                let path = self.map.path(self.map.position(span).file).as_os_str().as_bytes();
                Text::at(&quoted(path, b'"', b"\""), first.origin)
            }
            (_, Some(definition)) => {
                let name = String::from_utf8_lossy(name).into_owned();
                if first.depth == MAX_DEPTH {
                    let message = format!("the macro `{name}` expands to itself without end");
                    let help = format!("macros can be nested {MAX_DEPTH} deep");
                    return Err(Diagnostic::error(span, message).with_help(help));
                }
                let Some(value) = self.substitute(definition, &name, span)? else { return Ok(()) };
                value
            }
            (_, None) => return Ok(()),
        };
        self.out.truncate(start);
        self.push_back(&value, first.depth + 1);
        Ok(())
    }

    /// The value of a macro; `None` if it takes arguments and none follow.
    fn substitute(
        &mut self,
        definition: &Macro,
        name: &str,
        span: Span,
    ) -> Result<Option<Text>, Diagnostic> {
        let mut arguments = Vec::new();
        if let Some(arity) = definition.arity {
            let next = self.input.iter().rposition(|pending| !is_blank(pending.byte));
            let Some(open) = next.filter(|&at| self.input[at].byte == b'(') else {
                return Ok(None);
            };
            self.input.truncate(open);
            arguments = self.arguments(name, span)?;
            let given = arguments.len();
            if given != arity && !(arity == 0 && given == 1 && trim(&arguments[0].bytes).is_empty())
            {
                let message = format!("the macro `{name}` takes {arity} arguments, not {given}");
                return Err(Diagnostic::error(span, message));
            }
        }
        let mut value = Text::default();
        for piece in &definition.body {
            match *piece {
                Piece::Byte(byte) => value.push(byte, span.start),
                Piece::Parameter(index) => value.append(&arguments[index]),
            }
            if self.produced + value.len() > MAX_EXPANSION {
                let message = "the macros of this line expand to more than 16 MiB";
                return Err(Diagnostic::error(span, message));
            }
        }
        self.produced += value.len();
        Ok(Some(value))
    }

    /// Reads up to the `)` that ends the arguments.
    fn arguments(&mut self, name: &str, span: Span) -> Result<Vec<Text>, Diagnostic> {
        let (mut arguments, mut current) = (Vec::new(), Text::default());
        let (mut nesting, mut quote) = (0, None);
        loop {
            let in_code = quote.is_none() && self.lines.is_some();
            let Some(next) = self.input.pop().filter(|next| !in_code || next.byte != b'!') else {
                if let Some(kept) = current.bytes.trim_ascii_end().strip_suffix(b"&") {
                    current.truncate(kept.len());
                }
                if self.refill()? {
                    continue;
                }
                let message = format!("the arguments of the macro `{name}` have no `)`");
                return Err(Diagnostic::error(span, message));
            };
            quote = quote_after(quote, next.byte);
            match next.byte {
                _ if quote.is_some() => {}
                b'(' => nesting += 1,
                b')' if nesting > 0 => nesting -= 1,
                b',' | b')' if nesting == 0 => {
                    arguments.push(std::mem::take(&mut current));
                    if next.byte == b')' {
                        return Ok(arguments);
                    }
                    continue;
                }
                _ => {}
            }
            current.push(next.byte, next.origin);
        }
    }

    /// Replaces the input by the next line of code, less its continuation mark.
    fn refill(&mut self) -> Result<bool, Diagnostic> {
        self.input.clear();
        while let Some(lines) = &mut self.lines {
            match lines.next(self.macros)? {
                Some(Line::Comment(_)) => {}
                Some(Line::Code(Code { text, start, .. })) => {
                    let first = text.skip_blanks(start);
                    let start = first + usize::from(text.has_word(first, "&"));
                    self.push_back(&text.slice(start..text.len()), 0);
                    return Ok(true);
                }
                Some(Line::Directive(_)) | None => break,
            }
        }
        Ok(false)
    }
}
