//! The values of input fields, for formatted, list-directed and namelist input alike.

use super::connection::Modes;
use crate::number::{Float, Magnitude, store_decimal, store_plain};
use crate::variable::store_integer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    Syntax,
    Overflow,
}

type Parsed = Result<(), Invalid>;

/// Tabs and stray carriage returns count as blanks.
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// The characters of a numeric field after its leading blanks, with the other blanks dropped or,
/// under BLANK='ZERO', turned into zeros.
struct Characters<'a> {
    rest: &'a [u8],
    blank_zero: bool,
}

impl<'a> Characters<'a> {
    fn new(field: &'a [u8], modes: &Modes) -> Self {
        Characters { rest: field.trim_ascii_start(), blank_zero: modes.blank_zero }
    }

    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.rest.first()? {
                byte if !is_blank(byte) => return Some(byte),
                _ if self.blank_zero => return Some(b'0'),
                _ => self.rest = &self.rest[1..],
            }
        }
    }

    fn next_if(&mut self, accept: impl Fn(u8) -> bool) -> Option<u8> {
        let byte = self.peek().filter(|&byte| accept(byte))?;
        self.rest = &self.rest[1..];
        Some(byte)
    }

    /// Passes a sign, and says whether it is a minus.
    fn sign(&mut self) -> Option<bool> {
        self.next_if(|byte| byte == b'+' || byte == b'-').map(|sign| sign == b'-')
    }

    /// All remaining characters as a number. There must be one at least.
    fn unsigned(&mut self, radix: u32) -> Result<u128, Invalid> {
        self.peek().ok_or(Invalid::Syntax)?;
        let mut value = 0u128;
        while let Some(byte) = self.next_if(|_| true) {
            let digit = char::from(byte).to_digit(radix).ok_or(Invalid::Syntax)?;
            let shifted = value.checked_mul(radix.into());
            value = shifted.and_then(|v| v.checked_add(digit.into())).ok_or(Invalid::Overflow)?;
        }
        Ok(value)
    }

    /// All remaining characters as an exponent. One out of every range stays so.
    fn exponent(&mut self) -> Result<i64, Invalid> {
        const HUGE: u128 = 1 << 40;
        let negative = self.sign() == Some(true);
        let magnitude = match self.unsigned(10) {
            Err(Invalid::Overflow) => HUGE,
            other => other?.min(HUGE),
        } as i64;
        Ok(if negative { -magnitude } else { magnitude })
    }
}

/// Reads an integer. In a radix other than 10, the value may fill all bits of the item.
pub fn integer(field: &[u8], radix: u32, item: &mut [u8], modes: &Modes) -> Parsed {
    let mut characters = Characters::new(field, modes);
    let is_blank = characters.rest.is_empty();
    let negative = characters.sign() == Some(true);
    let magnitude = if is_blank { 0 } else { characters.unsigned(radix)? };
    let all_bits = u128::MAX >> (128 - 8 * item.len().clamp(1, 16));
    if magnitude > if radix == 10 { all_bits / 2 + u128::from(negative) } else { all_bits } {
        return Err(Invalid::Overflow);
    }
    store_integer(item, if negative { magnitude.wrapping_neg() } else { magnitude } as i128);
    Ok(())
}

pub fn logical(field: &[u8], item: &mut [u8]) -> Parsed {
    let field = field.trim_ascii_start();
    match field.strip_prefix(b".").unwrap_or(field).first() {
        Some(b'T' | b't') => store_integer(item, 1),
        Some(b'F' | b'f') => store_integer(item, 0),
        _ => return Err(Invalid::Syntax),
    }
    Ok(())
}

/// Reads reals, reusing its buffer.
#[derive(Default)]
pub struct RealParser {
    digits: Vec<u8>,
}

impl RealParser {
    /// Without a decimal symbol, the last `implied_places` digits of the field are the fraction.
    pub fn parse(
        &mut self,
        field: &[u8],
        implied_places: usize,
        item: &mut [u8],
        kind: u8,
        modes: &Modes,
    ) -> Parsed {
        let mut characters = Characters::new(field, modes);
        let is_plain = modes.scale == 0
            && !modes.decimal_comma
            && (implied_places == 0 || field.contains(&b'.'));
        if is_plain && store_plain(item, kind, characters.rest, modes.rounding).is_some() {
            return Ok(());
        }
        let negative = characters.sign() == Some(true);
        if let Some(magnitude) = non_decimal(characters.rest.trim_ascii_start(), modes) {
            Float { negative, magnitude: magnitude? }.store(item, kind, modes.rounding);
            return Ok(());
        }
        self.digits.clear();
        self.take_digits(&mut characters);
        let places = match characters.next_if(|byte| byte == modes.decimal_symbol()) {
            Some(_) => self.take_digits(&mut characters),
            None => implied_places,
        };
        let letter = characters.next_if(|byte| matches!(byte | 0x20, b'e' | b'd' | b'q'));
        let exponent = match (letter, characters.peek()) {
            (None, None) => -i64::from(modes.scale),
            (Some(_), _) | (None, Some(b'+' | b'-')) => characters.exponent()?,
            (None, Some(_)) => return Err(Invalid::Syntax),
        };
        let exponent = exponent - places as i64;
        store_decimal(item, kind, negative, &mut self.digits, exponent, modes.rounding);
        Ok(())
    }

    /// Returns how many digits there were; leading zeros are not kept.
    fn take_digits(&mut self, characters: &mut Characters) -> usize {
        let mut count = 0;
        while let Some(digit) = characters.next_if(|byte| byte.is_ascii_digit()) {
            if digit != b'0' || !self.digits.is_empty() {
                self.digits.push(digit);
            }
            count += 1;
        }
        count
    }
}

/// An infinity, a NaN or a hexadecimal significand; `None` if `text` starts like none of them.
fn non_decimal(text: &[u8], modes: &Modes) -> Option<Result<Magnitude, Invalid>> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => Some(hexadecimal(digits, modes)),
        [b'i' | b'I' | b'n' | b'N', ..] => {
            Some(match &text.trim_ascii_end().to_ascii_lowercase()[..] {
                b"inf" | b"infinity" => Ok(Magnitude::Infinite),
                b"nan" => Ok(Magnitude::NotANumber),
                [b'n', b'a', b'n', b'(', payload @ .., b')'] if !payload.contains(&b')') => {
                    Ok(Magnitude::NotANumber)
                }
                _ => Err(Invalid::Syntax),
            })
        }
        _ => None,
    }
}

fn hexadecimal(text: &[u8], modes: &Modes) -> Result<Magnitude, Invalid> {
    /// A power of two beyond the range of every kind.
    const OUT_OF_RANGE: i64 = 1 << 20;
    let mut characters = Characters { rest: text, blank_zero: false };
    let (mut significand, mut exponent, mut in_fraction) = (0u128, 0i64, false);
    while let Some(byte) = characters.next_if(|byte| byte | 0x20 != b'p') {
        if byte == modes.decimal_symbol() && !in_fraction {
            in_fraction = true;
            continue;
        }
        let digit = char::from(byte).to_digit(16).ok_or(Invalid::Syntax)?;
        if significand >> 120 == 0 {
            significand = significand << 4 | u128::from(digit);
        } else {
            // Beyond every precision, only whether anything follows matters.
            significand |= u128::from(digit != 0);
            exponent += 4;
        }
        exponent -= if in_fraction { 4 } else { 0 };
    }
    characters.next_if(|_| true).ok_or(Invalid::Syntax)?;
    let exponent = (exponent + characters.exponent()?).clamp(-OUT_OF_RANGE, OUT_OF_RANGE) as i32;
    Ok(Magnitude::Finite { significand, exponent })
}
