//! The text of real output fields (F2018 13.7.2.3 and 13.7.5).

use super::connection::{LeadingZero, Modes};
use super::error::{Error, Result};
use super::field_output::{insert, justify, overflow, sign};
use crate::number::{Digits, Float, Magnitude, push_unsigned};
use std::cell::Cell;
use std::mem::take;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    F,
    E,
    D,
    Es,
    En,
    Ex,
    G,
    /// G, but with one digit before the point in exponent form and still d digits in all.
    List,
}

/// A real edit descriptor: the style, then w, d and e. A width of 0 is as wide as needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RealEdit {
    pub style: Style,
    pub width: usize,
    pub digits: usize,
    pub exponent_digits: Option<usize>,
}

impl RealEdit {
    /// How list-directed output shows a kind: with enough digits to read the value back.
    pub fn list_directed(kind: u8) -> RealEdit {
        let (width, digits, exponent_digits) = match kind {
            2 => (12, 5, 2),
            4 => (16, 9, 2),
            8 => (25, 17, 3),
            10 => (30, 21, 4),
            _ => (45, 36, 4),
        };
        RealEdit { style: Style::List, width, digits, exponent_digits: Some(exponent_digits) }
    }

    /// Where neither w nor e is given, an exponent has room for any value of the kind. G0.0 is G0.
    pub fn for_kind(self, kind: u8) -> RealEdit {
        match self {
            RealEdit { width: 0, digits: 0, style: Style::G, .. } => RealEdit::minimal(kind),
            RealEdit { width: 0, exponent_digits: None, style, .. } if style != Style::Ex => {
                RealEdit { exponent_digits: RealEdit::list_directed(kind).exponent_digits, ..self }
            }
            _ => self,
        }
    }

    /// G0
    pub fn minimal(kind: u8) -> RealEdit {
        RealEdit { style: Style::G, width: 0, ..RealEdit::list_directed(kind) }
    }
}

/// Buffers that are reused from field to field.
pub struct FieldBuffer {
    pub text: Vec<u8>,
    digits: Digits,
}

thread_local! {
    /// The buffers of the last statement, so that the next need not grow its own.
    static SPARE: Cell<(Vec<u8>, Digits)> = Cell::default();
}

impl Default for FieldBuffer {
    fn default() -> FieldBuffer {
        let (mut text, digits) = SPARE.try_with(Cell::take).unwrap_or_default();
        text.clear();
        FieldBuffer { text, digits }
    }
}

impl Drop for FieldBuffer {
    fn drop(&mut self) {
        SPARE.try_with(|spare| spare.set((take(&mut self.text), take(&mut self.digits)))).ok();
    }
}

const ZERO: Magnitude = Magnitude::Finite { significand: 0, exponent: 0 };
static OMITS_ZERO_SIGNS: AtomicBool = AtomicBool::new(false);

/// `-fno-sign-zero`: a negative value that is shown as zero gets no minus sign.
pub fn omit_zero_signs() {
    OMITS_ZERO_SIGNS.store(true, Relaxed);
}

impl FieldBuffer {
    /// Leaves the field in `text`.
    pub fn real(&mut self, value: Float, edit: RealEdit, modes: &Modes) -> Result {
        self.text.clear();
        let Float { negative, magnitude } = value;
        match magnitude {
            Magnitude::NotANumber => self.text.extend_from_slice(b"NaN"),
            Magnitude::Infinite => self.infinity(negative, edit.width, modes),
            Magnitude::Finite { significand, exponent } => {
                self.text.extend_from_slice(sign(negative, modes));
                let FieldBuffer { text, digits } = self;
                Number { text, digits, negative, significand, exponent, edit, modes }.write()?;
                if negative && OMITS_ZERO_SIGNS.load(Relaxed) && self.shows_zero() {
                    return self.real(Float { negative: false, magnitude: ZERO }, edit, modes);
                }
            }
        }
        justify(&mut self.text, edit.width);
        Ok(())
    }

    /// No digit before the exponent is other than 0.
    fn shows_zero(&self) -> bool {
        let after_sign = self.text.iter().skip(1);
        let mut significand = after_sign.take_while(|byte| !b"EDP+-".contains(byte));
        significand.all(|byte| b"0.,X ".contains(byte))
    }

    fn infinity(&mut self, negative: bool, width: usize, modes: &Modes) {
        if negative || width != 3 {
            self.text.extend_from_slice(sign(negative, modes));
        }
        let spelled_out = width >= self.text.len() + 8;
        self.text.extend_from_slice(if spelled_out { b"Infinity" } else { b"Inf" });
    }
}

/// A finite value on its way into a field, whose sign is written already.
struct Number<'a> {
    text: &'a mut Vec<u8>,
    digits: &'a mut Digits,
    negative: bool,
    significand: u128,
    exponent: i32,
    edit: RealEdit,
    modes: &'a Modes,
}

impl Number<'_> {
    fn write(&mut self) -> Result {
        match self.edit.style {
            Style::F => self.fixed(),
            Style::E | Style::D => self.scaled()?,
            Style::Es => self.scientific(self.edit.digits),
            Style::En => self.engineering(),
            Style::Ex => self.hexadecimal(),
            Style::G | Style::List => self.general()?,
        }
        Ok(())
    }

    /// Rounds to `count` significant digits and returns the power of ten before the first.
    fn round_significant(&mut self, count: usize) -> i32 {
        self.digits.set_significant(self.significand, self.exponent, count);
        self.digits.round(count, self.negative, self.modes.rounding);
        self.digits.exponent
    }

    /// Appends the digits with `whole` of them before the point, or `-whole` zeros after it, and
    /// `places` characters after the point in all.
    fn push_digits(&mut self, whole: i32, places: usize) {
        let digits = &self.digits.text[..];
        let (before, after) = digits.split_at(digits.len().min(whole.max(0) as usize));
        let point = self.text.len() + whole.max(0) as usize;
        self.text.extend_from_slice(before);
        self.text.resize(point, b'0');
        self.text.push(self.modes.decimal_symbol());
        self.text.resize(point + 1 + places.min((-whole).max(0) as usize), b'0');
        self.text.extend_from_slice(after);
        self.text.resize(point + 1 + places, b'0');
    }

    /// Puts a zero before a leading point. Unless the mode decides, it is there if it `is_usual` or
    /// the field has room.
    fn leading_zero(&mut self, is_usual: bool) {
        let start = sign(self.negative, self.modes).len();
        let is_only_digit = !self.text.get(start + 1).is_some_and(u8::is_ascii_digit);
        let is_wanted = match self.modes.leading_zero {
            LeadingZero::ProcessorDefined => is_usual || self.text.len() < self.edit.width,
            LeadingZero::Print => true,
            LeadingZero::Suppress => is_only_digit,
        };
        if is_wanted && self.text.get(start) == Some(&self.modes.decimal_symbol()) {
            insert(self.text, start, b'0', 1);
        }
    }

    fn push_exponent(&mut self, letter: u8, exponent: i32) {
        self.text.extend_from_slice(&[letter, if exponent < 0 { b'-' } else { b'+' }]);
        if let (small @ 0..100, None | Some(2)) = (exponent.abs(), self.edit.exponent_digits)
            && letter != b'P'
        {
            return self
                .text
                .extend_from_slice(&[small / 10, small % 10].map(|it| b'0' + it as u8));
        }
        let start = self.text.len();
        push_unsigned(self.text, exponent.unsigned_abs().into());
        let length = self.text.len() - start;
        let (minimum, fits) = match self.edit.exponent_digits {
            Some(0) => (1, true),
            Some(count) => (count, length <= count),
            None if letter == b'P' => (1, true),
            None => (2, length <= 3 || self.edit.width == 0),
        };
        if !fits {
            return overflow(self.text, self.edit.width);
        }
        insert(self.text, start, b'0', minimum.saturating_sub(length));
        if length == 3
            && self.edit.exponent_digits.is_none()
            && self.edit.width > 0
            && letter != b'P'
        {
            self.text.remove(start - 2);
        }
    }

    fn fixed(&mut self) {
        let (places, scale) = (self.edit.digits, self.modes.scale);
        self.digits.set_places(
            self.significand,
            self.exponent,
            scale.saturating_add(places as i32),
        );
        self.digits.round(self.digits.text.len(), self.negative, self.modes.rounding);
        self.push_digits(self.digits.exponent + scale, places);
        self.leading_zero(places == 0);
    }

    /// E and D, under the scale factor.
    fn scaled(&mut self) -> Result {
        let (digits, scale) = (self.edit.digits as i32, self.modes.scale);
        if digits == 0 && scale == 0 {
            return Err(Error::format(
                "Precision not greater than zero in format specifier 'E' or 'D'",
            ));
        }
        if scale <= -digits || scale >= digits + 2 {
            return Err(Error::format("Scale factor out of range in format specifier 'E' or 'D'"));
        }
        let (count, places) =
            if scale > 0 { (digits + 1, digits + 1 - scale) } else { (digits + scale, digits) };
        let power = self.round_significant(count as usize);
        let is_zero = self.significand == 0;
        self.push_digits(scale, places as usize);
        let letter = if self.edit.style == Style::D { b'D' } else { b'E' };
        self.push_exponent(letter, if is_zero { 0 } else { power - scale });
        self.leading_zero(self.edit.width == 0);
        Ok(())
    }

    fn scientific(&mut self, places: usize) {
        let power = self.round_significant(places + 1);
        self.push_digits(1, places);
        self.push_exponent(b'E', if self.significand == 0 { 0 } else { power - 1 });
    }

    fn engineering(&mut self) {
        let places = self.edit.digits;
        if self.significand == 0 {
            return self.scientific(places);
        }
        let whole = |power: i32| (power - 1).rem_euclid(3) + 1;
        self.digits.set_significant(self.significand, self.exponent, places + 3);
        let count = whole(self.digits.exponent) as usize + places;
        self.digits.round(count, self.negative, self.modes.rounding);
        let power = self.digits.exponent;
        self.push_digits(whole(power), places);
        self.push_exponent(b'E', power - whole(power));
    }

    /// EX, as 0X1.hhhP±e. With d = 0 there are as many digits as the value needs.
    fn hexadecimal(&mut self) {
        const MOST_PLACES: usize = 28;
        let places = match self.edit.digits {
            0 => MOST_PLACES,
            digits => digits.min(MOST_PLACES),
        };
        let (value, power) = crate::number::normalise(
            self.significand,
            self.exponent,
            4 * places as u32,
            self.negative,
            self.modes.rounding,
        );
        let digit = |place: usize| b"0123456789ABCDEF"[(value >> (4 * place)) as usize & 15];
        self.text.extend_from_slice(&[b'0', b'X', digit(places), self.modes.decimal_symbol()]);
        let point = self.text.len();
        self.text.extend((0..places).rev().map(digit));
        if self.edit.digits == 0 {
            while self.text.pop_if(|digit| *digit == b'0').is_some() {}
        } else {
            self.text.resize(point + self.edit.digits, b'0');
        }
        self.push_exponent(b'P', power);
    }

    fn general(&mut self) -> Result {
        let RealEdit { style, width, digits, exponent_digits } = self.edit;
        if digits == 0 {
            return self.scaled();
        }
        let rounded = self.round_significant(digits);
        let power = if self.significand == 0 { 1 } else { rounded };
        if (0..=digits as i32).contains(&power) {
            self.push_digits(power, digits - power as usize);
            if width > 0 {
                let blanks = exponent_digits.filter(|&count| count > 0).unwrap_or(2) + 2;
                self.text.resize(self.text.len() + blanks, b' ');
            }
            self.leading_zero(width == 0);
        } else if style == Style::List {
            self.push_digits(1, digits - 1);
            self.push_exponent(b'E', power - 1);
        } else {
            self.scaled()?;
        }
        Ok(())
    }
}
