//! The syntax of gfortran's module files: words, numbers, quoted strings and nested lists.

const DEEPEST: usize = 10_000;

#[derive(Debug)]
pub enum Node {
    Number(i64),
    Word(String),
    Text(String),
    List(Vec<Node>),
}

/// Why something cannot be imported, as the end of "... cannot be used, as".
pub type Read<T> = Result<T, String>;

pub fn unknown_form<T>() -> Read<T> {
    Err("its module file describes it in a form that is not understood".into())
}

impl Node {
    pub fn number(&self) -> Read<i64> {
        if let Node::Number(number) = self { Ok(*number) } else { unknown_form() }
    }

    pub fn text(&self) -> Read<&str> {
        if let Node::Text(text) | Node::Word(text) = self { Ok(text) } else { unknown_form() }
    }

    pub fn is(&self, word: &str) -> bool {
        matches!(self, Node::Word(own) if own == word)
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Node] {
        if let Node::List(items) = self { items } else { &[] }
    }

    pub fn at(&self, position: usize) -> Read<&Node> {
        self.items().get(position).map_or_else(unknown_form, Ok)
    }

    pub fn has(&self, word: &str) -> bool {
        self.items().iter().any(|item| item.is(word))
    }
}

pub struct Reader<'t> {
    pub rest: &'t [u8],
}

impl<'t> Reader<'t> {
    /// Passes over `byte` if it comes next.
    pub fn eat(&mut self, byte: u8) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: impl Fn(u8) -> bool) -> Option<&'t str> {
        let (taken, rest) = self.rest.split_at(self.rest.iter().position(|&byte| ends(byte))?);
        self.rest = rest;
        str::from_utf8(taken).ok()
    }

    pub fn node(&mut self) -> Option<Node> {
        self.nested(0)
    }

    fn nested(&mut self, depth: usize) -> Option<Node> {
        if self.eat(b'(') {
            let mut items = Vec::new();
            while !self.eat(b')') {
                items.push((depth < DEEPEST).then(|| self.nested(depth + 1))??);
            }
            return Some(Node::List(items));
        }
        if self.eat(b'\'') {
            let mut text = String::new();
            loop {
                text += self.until(|byte| byte == b'\'')?;
                let is_doubled = self.rest.starts_with(b"''");
                self.rest = &self.rest[1 + usize::from(is_doubled)..];
                if !is_doubled {
                    return Some(Node::Text(text));
                }
                text.push('\'');
            }
        }
        let word = self.until(|byte| byte.is_ascii_whitespace() || b"()'".contains(&byte))?;
        (!word.is_empty())
            .then(|| word.parse().map_or_else(|_| Node::Word(word.into()), Node::Number))
    }

    /// Passes over the next list, and the atoms before it, without building anything.
    pub fn skip_list(&mut self) -> Option<()> {
        let mut depth = 0;
        let mut is_quoted = false;
        let end = self.rest.iter().position(|&byte| {
            match byte {
                b'\'' => is_quoted = !is_quoted,
                b'(' if !is_quoted => depth += 1,
                b')' if !is_quoted => {
                    depth -= 1;
                    return depth <= 0;
                }
                _ => {}
            }
            false
        })?;
        self.rest = &self.rest[end + 1..];
        Some(())
    }
}
