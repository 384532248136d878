//! The tokens of the text form.

#[derive(Debug, thiserror::Error)]
#[error("line {line}: expected {expected}")]
pub struct ParseError {
    pub line: usize,
    pub expected: String,
}

/// A cursor in the text. `;` starts a comment.
pub struct Reader<'a> {
    text: &'a str,
    pub position: usize,
}

pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-' | '$')
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Reader<'a> {
        Reader { text, position: 0 }
    }

    fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.text[self.position..].trim_start();
            self.position = self.text.len() - rest.len();
            if !rest.starts_with(';') {
                return rest;
            }
            self.position += rest.find('\n').unwrap_or(rest.len());
        }
    }

    pub fn at_end(&mut self) -> bool {
        self.rest().is_empty()
    }

    pub fn peek(&mut self, mark: char) -> bool {
        self.rest().starts_with(mark)
    }

    /// Whether the mark comes next, on this same line.
    pub fn peek_on_line(&mut self, mark: char) -> bool {
        self.peek(mark) && !self.text[..self.position].trim_end_matches([' ', '\t']).ends_with('\n')
    }

    pub fn eat(&mut self, mark: char) -> bool {
        let found = self.peek(mark);
        self.position += usize::from(found);
        found
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let length = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
        self.position += length;
        (length > 0).then(|| &rest[..length])
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self
            .rest()
            .strip_prefix(word)
            .is_some_and(|after| !after.starts_with(is_word_character));
        self.position += if found { word.len() } else { 0 };
        found
    }

    /// A string in quotes, in which `\` is followed by two hexadecimal digits.
    pub fn quoted(&mut self) -> Option<Vec<u8>> {
        let (body, _) = self.rest().strip_prefix('"')?.split_once('"')?;
        self.position += body.len() + 2;
        let mut pieces = body.split('\\');
        let mut bytes = pieces.next()?.as_bytes().to_vec();
        for piece in pieces {
            let (code, plain) = piece.split_at_checked(2)?;
            bytes.push(u8::from_str_radix(code, 16).ok()?);
            bytes.extend(plain.as_bytes());
        }
        Some(bytes)
    }

    /// Items between commas, up to and including the closing mark.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return None;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    pub fn error(&self, expected: impl Into<String>) -> ParseError {
        ParseError {
            line: self.text[..self.position].matches('\n').count() + 1,
            expected: expected.into(),
        }
    }
}
