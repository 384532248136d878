//! How names, strings, types and constants are written.

use ferrotran_ir::{Float, Type};
use std::fmt::{Display, Formatter, Result};

/// Any bytes, as a string literal.
pub struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        // Large tables pass through here, and a `write!` for each byte is slow.
        let digit = |value: u8| char::from(b"0123456789ABCDEF"[usize::from(value)]);
        let mut text = String::with_capacity(self.0.len());
        for &byte in self.0 {
            if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
                text.push(byte.into());
            } else {
                text.extend(['\\', digit(byte >> 4), digit(byte & 15)]);
            }
        }
        write!(out, "\"{text}\"")
    }
}

/// The name of a function or global.
pub struct Name<'a>(pub &'a str);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let is_plain = self.0.starts_with(|first: char| !first.is_ascii_digit())
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        if is_plain {
            write!(out, "@{}", self.0)
        } else {
            write!(out, "@{}", Quoted(self.0.as_bytes()))
        }
    }
}

pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::I1 => "i1",
        Type::I8 => "i8",
        Type::I16 => "i16",
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::I128 => "i128",
        Type::Ptr => "ptr",
        Type::F16 => "half",
        Type::Float(Float::F32) => "float",
        Type::Float(Float::F64) => "double",
        Type::Float(Float::F80) => "x86_fp80",
        Type::Float(Float::F128) => "fp128",
        Type::Complex(Float::F16) => "{ half, half }",
        Type::Complex(Float::F32) => "{ float, float }",
        Type::Complex(Float::F64) => "{ double, double }",
        Type::Complex(Float::F80) => "{ x86_fp80, x86_fp80 }",
        Type::Complex(Float::F128) => "{ fp128, fp128 }",
        Type::View(_) | Type::Value(_) => unreachable!("low-level IR has only scalars"),
    }
}

pub fn constant(ty: Type, bits: i128) -> String {
    match ty {
        Type::I1 => (bits != 0).to_string(),
        Type::Ptr if bits == 0 => "null".into(),
        Type::Ptr => format!("inttoptr (i64 {} to ptr)", bits as i64),
        Type::F16 => format!("0xH{:04X}", bits as u16),
        Type::Float(Float::F32) => format!("0x{:016X}", widened(bits as u32)),
        Type::Float(Float::F64) => format!("0x{:016X}", bits as u64),
        Type::Float(Float::F80) => format!("0xK{:020X}", ty.unsigned(bits)),
        // The low half comes first.
        Type::Float(Float::F128) => format!("0xL{:016X}{:016X}", bits as u64, (bits >> 64) as u64),
        _ => bits.to_string(),
    }
}

/// LLVM writes a float as the double of equal value. Converting would quieten a signalling NaN.
fn widened(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if value.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7FF << 52 | u64::from(bits & 0x7F_FFFF) << 29
    } else {
        f64::from(value).to_bits()
    }
}
