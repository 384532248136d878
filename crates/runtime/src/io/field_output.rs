//! The text of integer and logical output fields.

use super::connection::{Modes, Sign};
use crate::number::push_unsigned;

/// The sign that goes before a number, if any.
pub fn sign(negative: bool, modes: &Modes) -> &'static [u8] {
    match modes.sign {
        _ if negative => b"-",
        Sign::Plus => b"+",
        _ => b"",
    }
}

/// Inserts `count` copies of `byte` at `index`.
pub fn insert(field: &mut Vec<u8>, index: usize, byte: u8, count: usize) {
    if count > 0 {
        let length = field.len();
        field.resize(length + count, byte);
        field.copy_within(index..length, index + count);
        field[index..index + count].fill(byte);
    }
}

pub fn overflow(field: &mut Vec<u8>, width: usize) {
    field.clear();
    field.resize(width.max(1), b'*');
}

/// Pads on the left to `width`, or gives asterisks if the text is too long. Width 0 fits anything.
pub fn justify(field: &mut Vec<u8>, width: usize) {
    match width.checked_sub(field.len()) {
        Some(blanks) => insert(field, 0, b' ', blanks),
        None if width == 0 => {}
        None => overflow(field, width),
    }
}

/// Pads the digits from `start` on with zeros to `minimum`, and justifies the field.
fn finish_digits(field: &mut Vec<u8>, start: usize, width: usize, minimum: usize) {
    insert(field, start, b'0', minimum.saturating_sub(field.len() - start));
    if field.len() == start {
        field.clear();
        field.push(b' ');
    }
    justify(field, width);
}

/// Iw.m
pub fn integer(field: &mut Vec<u8>, value: i128, width: usize, minimum: usize, modes: &Modes) {
    field.clear();
    field.extend_from_slice(sign(value < 0, modes));
    let start = field.len();
    push_unsigned(field, value.unsigned_abs());
    finish_digits(field, start, width, minimum);
}

/// Bw.m, Ow.m and Zw.m, for an item of any size.
pub fn bits(field: &mut Vec<u8>, item: &[u8], digit_bits: usize, width: usize, minimum: usize) {
    field.clear();
    let byte = |index: usize| usize::from(item.get(index).copied().unwrap_or(0));
    for place in (0..(8 * item.len()).div_ceil(digit_bits)).rev() {
        let bit = place * digit_bits;
        let digit = (byte(bit / 8) | byte(bit / 8 + 1) << 8) >> (bit % 8) & ((1 << digit_bits) - 1);
        if digit != 0 || !field.is_empty() {
            field.push(b"0123456789ABCDEF"[digit]);
        }
    }
    finish_digits(field, 0, width, minimum);
}

/// Lw
pub fn logical(field: &mut Vec<u8>, value: bool, width: usize) {
    field.clear();
    field.push(if value { b'T' } else { b'F' });
    justify(field, width);
}
