//! Literal constants (R605).

use crate::ast::{Expr, ExprKind};
use crate::cursor::{Cursor, Parsed, fail, is_name_byte};

fn radix(letter: u8) -> Option<u32> {
    match letter {
        b'b' => Some(2),
        b'o' => Some(8),
        b'z' | b'x' => Some(16),
        _ => None,
    }
}

fn is_quote(byte: u8) -> bool {
    byte == b'\'' || byte == b'"'
}

impl Cursor<'_> {
    /// The letters of the `.word.` at `at`.
    pub fn dotted_word(&self, at: usize) -> Option<&[u8]> {
        if self.byte(at) != b'.' {
            return None;
        }
        let end = self.run_end(at + 1, |byte| byte.is_ascii_lowercase());
        (end > at + 1 && self.byte(end) == b'.').then(|| &self.text[at + 1..end])
    }

    /// Reads a literal constant, if one starts here.
    pub fn literal(&mut self) -> Parsed<Option<ExprKind>> {
        let start = self.at;
        Ok(Some(match self.peek() {
            b'0'..=b'9' => self.number()?,
            b'.' if self.byte(start + 1).is_ascii_digit() => self.number()?,
            b'.' if self.eat(".true.") => {
                ExprKind::Logical { value: true, kind: self.kind_suffix()? }
            }
            b'.' if self.eat(".false.") => {
                ExprKind::Logical { value: false, kind: self.kind_suffix()? }
            }
            b'\'' | b'"' => {
                let (value, end) = self.quoted(start);
                match radix(self.byte(end)).filter(|_| !is_name_byte(self.byte(end + 1))) {
                    Some(radix) => self.boz(&value, radix, end + 1)?,
                    None => self.string(None),
                }
            }
            letter @ b'a'..=b'z' => {
                let end = self.run_end(start, is_name_byte);
                match radix(letter) {
                    _ if !is_quote(self.byte(end)) => return Ok(None),
                    Some(radix) if end == start + 1 => {
                        let (digits, end) = self.quoted(end);
                        self.boz(&digits, radix, end)?
                    }
                    _ if self.text[end - 1] == b'_' => {
                        let name = self.take_as_name(end - 1);
                        self.eat("_");
                        self.string(Some(Box::new(Expr::from_name(name))))
                    }
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Digits alone, as an expression.
    pub fn plain_integer(&mut self, what: &str) -> Parsed<Expr> {
        let (value, span) = self.digits(what)?;
        Ok(Expr { kind: ExprKind::Integer { value, kind: None }, span })
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let digits_end = |at| self.run_end(at, |byte| byte.is_ascii_digit());
        let whole_end = digits_end(self.at);
        let mut end = whole_end;
        // In `1.eq.2` the point belongs to the operator.
        if self.byte(end) == b'.' && self.dotted_word(end).is_none() {
            end = digits_end(end + 1);
        }
        if matches!(self.byte(end), b'e' | b'd' | b'q') {
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if self.byte(exponent).is_ascii_digit() {
                end = digits_end(exponent);
            }
        }
        if end > whole_end {
            let text = self.take_as_name(end).text;
            return Ok(ExprKind::Real { text, kind: self.kind_suffix()? });
        }
        let (value, span) = self.digits("a number")?;
        if self.peek() == b'H' {
            let bytes = self.rest()[1..].iter().take(value as usize).copied().collect::<Vec<_>>();
            self.advance_to(self.at + 1 + bytes.len());
            return Ok(ExprKind::Hollerith(bytes));
        }
        if is_quote(self.byte(self.at + 1)) && self.eat("_") {
            let kind = Expr { kind: ExprKind::Integer { value, kind: None }, span };
            return Ok(self.string(Some(Box::new(kind))));
        }
        Ok(ExprKind::Integer { value, kind: self.kind_suffix()? })
    }

    fn kind_suffix(&mut self) -> Parsed<Option<Box<Expr>>> {
        self.after("_", |c| {
            Ok(Box::new(match c.optional_name() {
                Some(name) => Expr::from_name(name),
                None => c.plain_integer("a kind")?,
            }))
        })
    }

    /// The value and the end of the string that opens at `start`.
    fn quoted(&self, start: usize) -> (Vec<u8>, usize) {
        let quote = self.text[start];
        let (mut value, mut at) = (Vec::new(), start + 1);
        loop {
            let close = self.run_end(at, |byte| byte != quote);
            value.extend_from_slice(&self.text[at..close]);
            if self.byte(close + 1) != quote {
                return (value, self.text.len().min(close + 1));
            }
            value.push(quote);
            at = close + 2;
        }
    }

    fn string(&mut self, kind: Option<Box<Expr>>) -> ExprKind {
        let (value, end) = self.quoted(self.at);
        self.advance_to(end);
        ExprKind::String { value, kind }
    }

    /// Reads a BOZ constant that ends at `end`.
    fn boz(&mut self, digits: &[u8], radix: u32, end: usize) -> Parsed<ExprKind> {
        let span = self.take_as_name(end).span;
        if digits.is_empty() || !digits.iter().all(|&digit| char::from(digit).is_digit(radix)) {
            return fail(span, format!("this constant needs digits in base {radix}"));
        }
        match u128::from_str_radix(&String::from_utf8_lossy(digits), radix) {
            Ok(value) => Ok(ExprKind::Boz(value)),
            Err(_) => fail(span, "this constant has more than 128 bits"),
        }
    }
}
