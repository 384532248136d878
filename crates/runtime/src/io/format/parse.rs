//! The text of a format to its ops. As old code expects, commas are optional wherever their
//! absence is unambiguous, and blanks mean nothing outside literals.

use super::{Edit, Format, Op, UNLIMITED};
use crate::io::connection::{LeadingZero, Sign};
use crate::io::error::{Error, Result};
use crate::io::real_output::{RealEdit, Style};
use crate::number::Rounding;

const UNEXPECTED_END: &str = "Unexpected end of format string";
pub const MISSING_WIDTH: &str = "Nonnegative width required in format";
/// The largest width, count or position.
const LARGEST_NUMBER: usize = 1 << 30;

pub fn parse(text: &[u8]) -> Result<Format> {
    let format = Format { text: text.to_vec(), ..Format::default() };
    let mut parser = Parser { text, at: 0, groups: Vec::new(), format };
    if parser.next() != Some(b'(') {
        return Err(parser.error("Missing initial left parenthesis in format"));
    }
    while parser.item()? {}
    Ok(parser.format)
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    /// The index of each unclosed `Op::Open`.
    groups: Vec<usize>,
    format: Format,
}

impl Parser<'_> {
    fn error(&self, message: &str) -> Error {
        self.format.error_at(self.at.saturating_sub(1), message)
    }

    fn peek(&mut self) -> Option<u8> {
        while self.text.get(self.at)?.is_ascii_whitespace() {
            self.at += 1;
        }
        Some(self.text[self.at].to_ascii_uppercase())
    }

    fn next(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.at += 1;
        Some(byte)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn number(&mut self) -> Result<Option<usize>> {
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            self.at += 1;
            number = Some(10 * number.unwrap_or(0) + usize::from(digit - b'0'));
            if number > Some(LARGEST_NUMBER) {
                return Err(self.error("Number is too large in format"));
            }
        }
        Ok(number)
    }

    fn required(&mut self, least: usize, message: &str) -> Result<usize> {
        match self.number()? {
            Some(number) if number >= least => Ok(number),
            Some(_) => Err(self.error(message)),
            None => Err(self.format.error_at(self.at, message)),
        }
    }

    fn width(&mut self) -> Result<usize> {
        self.required(0, MISSING_WIDTH)
    }

    /// Whether no width follows. The statement that uses the format decides if that is an error.
    fn lacks_width(&mut self) -> bool {
        let is_lacking = !self.peek().is_some_and(|next| next.is_ascii_digit());
        if is_lacking {
            self.format.missing_width.get_or_insert(self.at);
        }
        is_lacking
    }

    /// Parses one item, comma or parenthesis. False after the final parenthesis.
    fn item(&mut self) -> Result<bool> {
        let sign = [b'-', b'+'].into_iter().find(|&sign| self.eat(sign));
        let count = if self.eat(b'*') { Some(UNLIMITED) } else { self.number()? };
        let letter = self.next().ok_or_else(|| self.error(UNEXPECTED_END))?;
        let op = match (letter, count) {
            (b'(', Some(UNLIMITED)) => self.open(UNLIMITED),
            (_, Some(UNLIMITED)) => return Err(self.error("Left parenthesis required after '*'")),
            (b'P', Some(scale)) => {
                Op::Scale(scale as i32 * if sign == Some(b'-') { -1 } else { 1 })
            }
            _ if sign.is_some() => return Err(self.error("Expected P edit descriptor in format")),
            (b'X', _) => Op::TabRight(count.unwrap_or(1)),
            (_, Some(0)) => return Err(self.error("Zero is not a valid repeat count in format")),
            (b'H', Some(length)) => self.hollerith(length)?,
            (b'(', _) => self.open(count.unwrap_or(1)),
            (b'/', _) => Op::Slash { repeat: count.unwrap_or(1) },
            (b',', None) => return Ok(true),
            (b')', None) => match self.groups.pop() {
                Some(open) => Op::Close { body: open + 1 },
                None => return Ok(false),
            },
            _ => match self.control(letter)? {
                Some(op) if count.is_none() => op,
                Some(_) => return Err(self.error("This edit descriptor cannot be repeated")),
                None => {
                    let at = self.at - 1;
                    Op::Data { repeat: count.unwrap_or(1), edit: self.data(letter)?, at }
                }
            },
        };
        self.format.ops.push(op);
        Ok(true)
    }

    fn open(&mut self, repeat: usize) -> Op {
        if self.groups.is_empty() {
            self.format.reversion = self.format.ops.len();
        }
        self.groups.push(self.format.ops.len());
        Op::Open { repeat }
    }

    fn hollerith(&mut self, length: usize) -> Result<Op> {
        let text = self.text.get(self.at..self.at + length);
        let text = text
            .ok_or_else(|| self.error("Hollerith constant extends past the end of the format"))?;
        self.at += length;
        let start = self.format.literals.len();
        self.format.literals.extend_from_slice(text);
        Ok(Op::Literal(start..start + length))
    }

    fn quoted(&mut self, quote: u8) -> Result<Op> {
        let start = self.format.literals.len();
        loop {
            let Some(&byte) = self.text.get(self.at) else {
                return Err(self.error("Unterminated character constant in format"));
            };
            self.at += 1;
            if byte == quote {
                if self.text.get(self.at) != Some(&quote) {
                    return Ok(Op::Literal(start..self.format.literals.len()));
                }
                self.at += 1;
            }
            self.format.literals.push(byte);
        }
    }

    /// The control or string edit descriptor that starts with `letter`, if there is one.
    fn control(&mut self, letter: u8) -> Result<Option<Op>> {
        const POSITION: &str = "Positive width required with T descriptor";
        Ok(Some(match letter {
            b'\'' | b'"' => self.quoted(letter)?,
            b':' => Op::Colon,
            b'$' | b'\\' => Op::NoAdvance,
            b'T' if self.eat(b'L') => Op::TabLeft(self.required(1, POSITION)?),
            b'T' if self.eat(b'R') => Op::TabRight(self.required(1, POSITION)?),
            b'T' => Op::Tab(self.required(1, POSITION)? - 1),
            b'S' if self.eat(b'P') => Op::Sign(Sign::Plus),
            b'S' if self.eat(b'S') => Op::Sign(Sign::Suppress),
            b'S' => Op::Sign(Sign::ProcessorDefined),
            b'L' if self.eat_unless_before(b'Z', b"0123456789") => Op::LeadingZero(match () {
                _ if self.eat(b'P') => LeadingZero::Print,
                _ if self.eat(b'S') => LeadingZero::Suppress,
                _ => LeadingZero::ProcessorDefined,
            }),
            b'B' if self.eat(b'N') => Op::BlankZero(false),
            b'B' if self.eat(b'Z') => Op::BlankZero(true),
            b'D' if self.eat(b'C') => Op::DecimalComma(true),
            b'D' if self.eat(b'P') => Op::DecimalComma(false),
            b'R' => Op::Rounding(match self.next() {
                Some(b'U') => Rounding::Up,
                Some(b'D') => Rounding::Down,
                Some(b'Z') => Rounding::Zero,
                Some(b'N') => Rounding::Nearest,
                Some(b'C') => Rounding::Compatible,
                Some(b'P') => Rounding::ProcessorDefined,
                _ => return Err(self.error("Unknown rounding mode in format")),
            }),
            _ => return Ok(None),
        }))
    }

    fn data(&mut self, letter: u8) -> Result<Edit> {
        match letter {
            b'I' if self.lacks_width() => Ok(Edit::DefaultInteger),
            b'I' => Ok(Edit::Integer { width: self.width()?, minimum: self.minimum()? }),
            b'B' => self.bits(1),
            b'O' => self.bits(3),
            b'Z' => self.bits(4),
            b'L' => Ok(Edit::Logical { width: self.number()?.unwrap_or(1) }),
            b'A' if self.eat_unless_before(b'T', b"0123456789LR") => Ok(Edit::Trimmed),
            b'A' => match self.number()? {
                Some(0) => Err(self.error("Positive width required in format")),
                width => Ok(Edit::Character { width }),
            },
            b'F' => self.real(Style::F),
            b'D' if self.eat(b'T') => self.defined(),
            b'D' => self.real(Style::D),
            b'E' if self.eat(b'S') => self.real(Style::Es),
            b'E' if self.eat(b'N') => self.real(Style::En),
            b'E' if self.eat(b'X') => self.real(Style::Ex),
            b'E' => self.real(Style::E),
            b'G' => self.real(Style::G),
            _ => {
                Err(self
                    .error(&format!("Unexpected element '{}' in format", letter.escape_ascii())))
            }
        }
    }

    /// What old code means by the letters of LZ or AT, with a comma left out, shows in what follows.
    fn eat_unless_before(&mut self, letter: u8, followers: &[u8]) -> bool {
        let start = self.at;
        let is_found = self.eat(letter) && !self.peek().is_some_and(|it| followers.contains(&it));
        if !is_found {
            self.at = start;
        }
        is_found
    }

    fn defined(&mut self) -> Result<Edit> {
        let (mut iotype, mut values) = (b"DT".to_vec(), Vec::new());
        if let Some(quote) = [b'\'', b'"'].into_iter().find(|&quote| self.eat(quote)) {
            let start = self.format.literals.len();
            self.quoted(quote)?;
            iotype.extend(self.format.literals.drain(start..));
        }
        if self.eat(b'(') {
            while values.is_empty() || self.eat(b',') {
                let is_negative = !self.eat(b'+') && self.eat(b'-');
                let value = self.required(0, "Integer required in DT format")? as i32;
                values.push(if is_negative { -value } else { value });
            }
            if !self.eat(b')') {
                return Err(self.error("Right parenthesis expected in DT format"));
            }
        }
        self.format.defined.push((iotype, values));
        Ok(Edit::Defined(self.format.defined.len() - 1))
    }

    fn minimum(&mut self) -> Result<usize> {
        if self.eat(b'.') { self.width() } else { Ok(1) }
    }

    fn bits(&mut self, digit_bits: usize) -> Result<Edit> {
        Ok(Edit::Bits { digit_bits, width: self.width()?, minimum: self.minimum()? })
    }

    fn real(&mut self, style: Style) -> Result<Edit> {
        if self.lacks_width() {
            return Ok(Edit::DefaultReal(style));
        }
        let width = self.width()?;
        if !self.eat(b'.') {
            return match style {
                Style::G => Ok(Edit::General { width }),
                _ => Err(self.format.error_at(self.at, "Period required in format")),
            };
        }
        let digits = self.width()?;
        let exponent_digits = if style != Style::F && self.eat(b'E') {
            Some(self.required(0, "Nonnegative exponent width required in format")?)
        } else {
            None
        };
        Ok(Edit::Real(RealEdit { style, width, digits, exponent_digits }))
    }
}
