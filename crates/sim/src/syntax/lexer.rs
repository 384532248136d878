//! Splits PTX text into tokens.

use super::Literal;
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, or an opcode with its modifiers.
    Word(&'a str),
    /// A word that starts with a dot, without the dot.
    Directive(&'a str),
    Number(Literal),
    Text,
    Mark(char),
    End,
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%')
}

fn length_while(text: &str, accepts: impl Fn(char) -> bool) -> usize {
    text.find(|c| !accepts(c)).unwrap_or(text.len())
}

fn word_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        length += length_while(&text[length..], |c| is_name_part(c) || c == '.');
        if !text[length..].starts_with("::") {
            return length;
        }
        length += 2;
    }
}

fn number_length(text: &str) -> usize {
    let length = word_length(text);
    let is_decimal = text[..length - 1].chars().all(|c| c.is_ascii_digit() || c == '.');
    if is_decimal && text[..length].ends_with(['e', 'E']) && text[length..].starts_with(['+', '-'])
    {
        return length + 1 + word_length(&text[length + 1..]);
    }
    length
}

fn number(text: &str) -> Option<Literal> {
    let integer =
        |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => Literal::Integer(integer(digits, 16)?),
        Some(("0b" | "0B", digits)) => Literal::Integer(integer(digits, 2)?),
        Some(("0f" | "0F", digits)) if digits.len() == 8 => {
            Literal::F32(f32::from_bits(integer(digits, 16)? as u32))
        }
        Some(("0d" | "0D", digits)) if digits.len() == 16 => {
            Literal::F64(f64::from_bits(integer(digits, 16)?))
        }
        _ if text.contains(['.', 'e', 'E']) => Literal::F64(text.parse().ok()?),
        _ => Literal::Integer(integer(text, if text.starts_with('0') { 8 } else { 10 })?),
    })
}

/// The tokens with their lines; the last is [`Token::End`].
pub fn tokenise(mut text: &str) -> Result<Vec<(Token<'_>, u32)>, Error> {
    let mut tokens = Vec::new();
    let mut line = 1;
    while let Some(first) = text.chars().next() {
        let unclosed = |what| Error::ptx(line, format!("this {what} is not closed"));
        let (token, length) = match first {
            _ if first.is_ascii_whitespace() => (None, 1),
            '/' if text.starts_with("//") => (None, length_while(text, |c| c != '\n')),
            '/' if text.starts_with("/*") => {
                (None, text[2..].find("*/").ok_or_else(|| unclosed("comment"))? + 4)
            }
            '"' => (Some(Token::Text), text[1..].find('"').ok_or_else(|| unclosed("string"))? + 2),
            '.' => {
                let length = 1 + length_while(&text[1..], is_name_part);
                (Some(Token::Directive(&text[1..length])), length)
            }
            '0'..='9' => {
                let digits = &text[..number_length(text)];
                let value = number(digits)
                    .ok_or_else(|| Error::ptx(line, format!("'{digits}' is not a number")))?;
                (Some(Token::Number(value)), digits.len())
            }
            _ if is_name_part(first) => {
                let length = word_length(text);
                (Some(Token::Word(&text[..length])), length)
            }
            _ => (Some(Token::Mark(first)), first.len_utf8()),
        };
        tokens.extend(token.map(|token| (token, line)));
        line += text[..length].bytes().filter(|&byte| byte == b'\n').count() as u32;
        text = &text[length..];
    }
    tokens.push((Token::End, line));
    Ok(tokens)
}
