//! The expression of `#if`, after macro expansion.

use super::macros::identifier_end;

const MAX_NESTING: usize = 500;

/// The binary operators and their precedence, each before its prefixes.
#[rustfmt::skip]
const OPERATORS: &[(&str, u8)] = &[
    ("||", 1), ("&&", 2), ("|", 3), ("^", 4), ("&", 5), ("==", 6), ("!=", 6), ("<<", 8), (">>", 8),
    ("<=", 7), (">=", 7), ("<", 7), (">", 7), ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

/// `None` comes of a division by zero, which is an error only if the result depends on it.
type Value = Option<i64>;

pub(super) fn evaluate(text: &[u8]) -> Result<bool, String> {
    let mut parser = Parser { rest: text, nesting: 0 };
    let value = parser.conditional()?;
    if !parser.rest.trim_ascii().is_empty() {
        return Err(parser.expected("an operator"));
    }
    value.map(|value| value != 0).ok_or_else(|| "this condition divides by zero".to_owned())
}

struct Parser<'a> {
    rest: &'a [u8],
    nesting: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_ascii_start().strip_prefix(token.as_bytes());
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expected(&self, what: &str) -> String {
        match String::from_utf8_lossy(self.rest.trim_ascii()).as_ref() {
            "" => format!("expected {what} at the end of this condition"),
            rest => format!("expected {what} before `{rest}` in this condition"),
        }
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Result<Value, String>) -> Result<Value, String> {
        if self.nesting == MAX_NESTING {
            return Err(format!("this condition is nested more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let value = parse(self);
        self.nesting -= 1;
        value
    }

    fn conditional(&mut self) -> Result<Value, String> {
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::conditional)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        Ok(condition.and_then(|condition| if condition != 0 { then } else { otherwise }))
    }

    fn binary(&mut self, lowest: u8) -> Result<Value, String> {
        let mut left = self.unary()?;
        loop {
            let rest = self.rest.trim_ascii_start();
            match OPERATORS.iter().find(|(op, _)| rest.starts_with(op.as_bytes())) {
                Some(&(op, precedence)) if precedence >= lowest => {
                    self.eat(op);
                    left = apply(op, left, self.binary(precedence + 1)?);
                }
                _ => return Ok(left),
            }
        }
    }

    fn unary(&mut self) -> Result<Value, String> {
        for op in ["!", "~", "-", "+"] {
            if self.eat(op) {
                return Ok(self.nested(Self::unary)?.map(|value| match op {
                    "!" => i64::from(value == 0),
                    "~" => !value,
                    "-" => value.wrapping_neg(),
                    _ => value,
                }));
            }
        }
        if self.eat("(") {
            let value = self.nested(Self::conditional)?;
            self.expect(")")?;
            return Ok(value);
        }
        let text = self.rest.trim_ascii_start();
        let (value, length) = match (text, identifier_end(text, 0)) {
            ([b'\'', byte, b'\'', ..], _) => (Some(i64::from(*byte)), 3),
            (_, 0) => {
                let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                (number(&String::from_utf8_lossy(&text[..length]).to_lowercase()), length)
            }
            // A name that is not a macro counts as zero.
            (_, length) => (Some(0), length),
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.rest = &text[length..];
        Ok(Some(value))
    }
}

fn number(text: &str) -> Value {
    let text = text.trim_end_matches(['u', 'l']);
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => i64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn apply(op: &str, left: Value, right: Value) -> Value {
    let left = left?;
    Some(match op {
        "||" => i64::from(left != 0 || right? != 0),
        "&&" => i64::from(left != 0 && right? != 0),
        "|" => left | right?,
        "^" => left ^ right?,
        "&" => left & right?,
        "==" => i64::from(left == right?),
        "!=" => i64::from(left != right?),
        "<=" => i64::from(left <= right?),
        ">=" => i64::from(left >= right?),
        "<" => i64::from(left < right?),
        ">" => i64::from(left > right?),
        "<<" => left.unbounded_shl(right? as u32),
        ">>" => left.unbounded_shr(right? as u32),
        "+" => left.wrapping_add(right?),
        "-" => left.wrapping_sub(right?),
        "*" => left.wrapping_mul(right?),
        "/" => left.checked_div(right?)?,
        _ => left.checked_rem(right?)?,
    })
}
