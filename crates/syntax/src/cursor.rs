//! Reading tokens from the text of one statement.

use ferrotran_source::{Diagnostic, Form, Options, Span, Statement};

use crate::ast::{Label, Name};

pub(crate) type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(crate) fn fail<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(span, message)))
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// A place in a statement, never on a blank. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    statement: &'a Statement,
    pub text: &'a [u8],
    pub at: usize,
    /// The end of the last token read.
    token_end: usize,
    pub fixed_form: bool,
    pub dec_structures: bool,
    pub cuda: bool,
    /// How many expressions are open.
    pub nesting: usize,
    /// The height of the tallest expression read within the open one.
    pub height: usize,
    /// The one place where an implied DO may start.
    pub implied_do_at: Option<usize>,
    /// Inside a variant of a metadirective.
    pub in_variant: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(statement: &'a Statement, options: &Options) -> Self {
        let text = statement.text();
        Cursor {
            statement,
            text,
            at: 0,
            token_end: 0,
            fixed_form: options.form == Form::Fixed,
            dec_structures: options.dec_structures,
            cuda: options.cuda,
            nesting: 0,
            height: 0,
            implied_do_at: None,
            in_variant: false,
        }
    }

    /// The byte at `at`, or 0 past the end.
    pub fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Reads everything before `end`.
    pub fn advance_to(&mut self, end: usize) {
        self.token_end = end;
        self.at = end + usize::from(self.byte(end) == b' ');
    }

    /// The end of the run of bytes from `start` that pass `test`.
    pub fn run_end(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        start + self.text[start..].iter().take_while(|&&byte| test(byte)).count()
    }

    /// From `start` to the end of the last token read.
    pub fn span_from(&self, start: usize) -> Span {
        self.statement.span(start..self.token_end)
    }

    /// That of the next `length` bytes.
    pub fn span_ahead(&self, length: usize) -> Span {
        self.statement.span(self.at..self.at + length)
    }

    pub fn statement_span(&self) -> Span {
        self.statement.span(0..self.text.len())
    }

    /// Whether `test` would succeed here; nothing is read.
    pub fn ahead(&self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        test(&mut { *self })
    }

    /// Keeps what `test` reads only if it succeeds.
    pub fn attempt(&mut self, test: impl FnOnce(&mut Self) -> bool) -> bool {
        let mut copy = *self;
        let succeeded = test(&mut copy);
        if succeeded {
            *self = copy;
        }
        succeeded
    }

    /// Reads `pattern`, in which a blank is optional.
    pub fn eat(&mut self, pattern: &str) -> bool {
        let mut at = self.at;
        for &wanted in pattern.as_bytes() {
            if self.byte(at) == wanted {
                at += 1;
            } else if wanted != b' ' {
                return false;
            }
        }
        self.advance_to(at);
        true
    }

    /// Like [`Cursor::eat`], but in free form not as the start of a longer word.
    pub fn keyword(&mut self, pattern: &str) -> bool {
        self.peek() == pattern.as_bytes()[0]
            && self
                .attempt(|c| c.eat(pattern) && (c.at_word_boundary() || c.peek().is_ascii_digit()))
    }

    /// Whether the source has anything, such as a blank, before the next token.
    pub fn follows_gap(&self) -> bool {
        self.at > self.token_end || self.statement.has_gap_before(self.at)
    }

    /// Whether the last token read can end a word.
    pub fn at_word_boundary(&self) -> bool {
        self.fixed_form || !is_name_byte(self.byte(self.token_end))
    }

    /// Reads the first keyword of `table` that matches.
    pub fn keyword_in<T: Clone>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(pattern, _)| self.keyword(pattern)).map(|(_, value)| value.clone())
    }

    /// Like [`Cursor::keyword_in`], but an error names `what` if none matches.
    pub fn expect_keyword<T: Clone>(&mut self, table: &[(&str, T)], what: &str) -> Parsed<T> {
        self.keyword_in(table).map_or_else(|| self.expected(what), Ok)
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { self.expected("the end of the statement") }
    }

    /// An error at the next token.
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let end = match self.peek() {
            _ if self.at_end() => {
                let message = format!("expected {what}, but the statement ends here");
                return fail(self.statement.span(self.at..self.at), message);
            }
            0x80.. => {
                let span = self.statement.span(self.at..self.at + 1);
                return fail(span, "only comments and strings can hold characters outside ASCII");
            }
            _ => self.run_end(self.at, is_name_byte).max(self.at + 1),
        };
        let found = String::from_utf8_lossy(&self.text[self.at..end]);
        let message = format!("expected {what}, found `{found}`");
        let mut error = Diagnostic::error(self.statement.span(self.at..end), message);
        error.help.extend(self.foreign_habit(what).map(String::from));
        error.fix = self.foreign_operator(what).map(Box::new);
        Err(Box::new(error))
    }

    /// Reads up to `end` as a name, whatever the bytes are.
    pub fn take_as_name(&mut self, end: usize) -> Name {
        let start = self.at;
        self.advance_to(end);
        self.name_from(start)
    }

    /// What has been read since `start`, as a name.
    pub fn name_from(&self, start: usize) -> Name {
        let text = String::from_utf8_lossy(&self.text[start..self.token_end]).into_owned();
        Name { text, span: self.span_from(start) }
    }

    /// CUDA's intrinsics have names such as `__shfl`.
    pub fn at_name(&self) -> bool {
        self.peek().is_ascii_lowercase() || self.cuda && self.rest().starts_with(b"__")
    }

    pub fn skip_name(&mut self) -> bool {
        let found = self.at_name();
        if found {
            self.advance_to(self.run_end(self.at, is_name_byte));
        }
        found
    }

    pub fn optional_name(&mut self) -> Option<Name> {
        let start = self.at;
        self.skip_name().then(|| self.name_from(start))
    }

    pub fn name(&mut self) -> Parsed<Name> {
        self.optional_name().map_or_else(|| self.expected("a name"), Ok)
    }

    /// Reads `=`, but not the start of `==` or `=>`.
    pub fn eat_equals(&mut self) -> bool {
        !matches!(self.byte(self.at + 1), b'=' | b'>') && self.eat("=")
    }

    pub fn at_name_equals(&self) -> bool {
        self.ahead(|c| c.skip_name() && c.eat_equals())
    }

    /// Reads `name` and then what `separator` accepts, or nothing.
    pub fn name_before(&mut self, separator: impl Fn(&mut Self) -> bool) -> Option<Name> {
        if !self.ahead(|c| c.skip_name() && separator(c)) {
            return None;
        }
        let name = self.optional_name();
        separator(self);
        name
    }

    /// Reads `word =`.
    pub fn eat_specifier(&mut self, word: &str) -> bool {
        self.attempt(|c| c.eat(word) && c.eat_equals())
    }

    /// Reads digits alone, even if what follows looks like an exponent.
    pub fn digits(&mut self, what: &str) -> Parsed<(u128, Span)> {
        let (start, end) = (self.at, self.run_end(self.at, |byte| byte.is_ascii_digit()));
        if start == end {
            return self.expected(what);
        }
        self.advance_to(end);
        let span = self.span_from(start);
        let value = self.text[start..end].iter().try_fold(0u128, |value, digit| {
            value.checked_mul(10)?.checked_add(u128::from(digit - b'0'))
        });
        value.map_or_else(|| fail(span, "this integer is too large"), |value| Ok((value, span)))
    }

    pub fn label(&mut self) -> Parsed<Label> {
        match self.digits("a label")? {
            (value @ 1..=99_999, span) => Ok(Label { value: value as u32, span }),
            (_, span) => fail(span, "a label must be between 1 and 99999"),
        }
    }

    /// One or more items, separated by commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list that may be empty, and that ends the statement.
    pub fn final_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.at_end() { Ok(Vec::new()) } else { self.list(item) }
    }

    pub fn parens<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let value = inner(self)?;
        self.expect(")")?;
        Ok(value)
    }

    pub fn paren_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.parens(|c| c.list(item))
    }

    /// A list in parentheses, which may be empty or absent.
    pub fn optional_paren_list<T>(
        &mut self,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        if self.peek() != b'(' || self.eat("( )") { Ok(Vec::new()) } else { self.paren_list(item) }
    }

    /// Reads `inner` if `present`.
    pub fn when<T>(
        &mut self,
        present: bool,
        inner: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        present.then(|| inner(self)).transpose()
    }

    /// Reads `inner` if `token` comes first.
    pub fn after<T>(
        &mut self,
        token: &str,
        inner: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        let present = self.eat(token);
        self.when(present, inner)
    }

    /// The first of `wanted` from `at` that is outside literals and brackets, or the bracket that
    /// closes an earlier one.
    fn scan(&self, mut at: usize, wanted: &[u8]) -> Option<usize> {
        let mut depth = 0usize;
        loop {
            match *self.text.get(at)? {
                quote @ (b'\'' | b'"') => at = self.run_end(at + 1, |byte| byte != quote),
                b'0'..=b'9' => {
                    let end = self.run_end(at, |byte| byte.is_ascii_digit());
                    at = match self.byte(end) {
                        b'H' => {
                            end + str::from_utf8(&self.text[at..end]).ok()?.parse::<usize>().ok()?
                        }
                        _ => end - 1,
                    };
                }
                b'(' | b'[' => depth += 1,
                b')' | b']' if depth == 0 => return Some(at),
                b')' | b']' => depth -= 1,
                byte if depth == 0 && wanted.contains(&byte) => return Some(at),
                _ => {}
            }
            at += 1;
        }
    }

    /// Whether `byte` comes before the current brackets close, and outside any others.
    pub fn has_ahead(&self, byte: u8) -> bool {
        self.scan(self.at, &[byte]).is_some_and(|at| self.text[at] == byte)
    }

    /// Skips a balanced `(...)` or `[...]`.
    pub fn skip_brackets(&mut self) -> bool {
        let close = matches!(self.peek(), b'(' | b'[').then(|| self.scan(self.at + 1, &[]));
        close.flatten().inspect(|close| self.advance_to(close + 1)).is_some()
    }
}
