//! Half precision: `f16`, and `f16x2` with two in a register.

use super::instruction::Parts;
use super::{Decoded, Decoder};
use crate::lanes::{Compute, lanes};
use crate::syntax::Type;
use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};

/// Every half is exactly a double.
pub const TO_DOUBLE: Compute = lanes!(|a: u16| {
    let wide: Double = Half::from_bits(a.into()).convert(&mut false).value;
    wide.to_bits() as u64
});
pub const FROM_DOUBLE: Compute = lanes!(|a: u64| {
    let narrow: Half = Double::from_bits(a.into()).convert(&mut false).value;
    narrow.to_bits() as u16
});

/// An `f16` instruction computes a second half too, which no reader of its result sees.
fn both(operands: [u32; 3], compute: fn([Half; 3]) -> Half) -> u32 {
    let half =
        |shift: u32| compute(operands.map(|it| Half::from_bits((it >> shift & 0xffff).into())));
    (half(16).to_bits() << 16 | half(0).to_bits()) as u32
}

macro_rules! halves {
    (|$operands:pat_param| $body:expr) => {
        lanes!(|a: u32, b: u32, c: u32| both([a, b, c], |$operands| $body))
    };
}

impl<'a> Decoder<'a> {
    pub(super) fn half(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let (compute, sources) = match parts.opcode {
            "add" => (halves!(|[a, b, _]| (a + b).value), 2),
            "sub" => (halves!(|[a, b, _]| (a - b).value), 2),
            "mul" => (halves!(|[a, b, _]| (a * b).value), 2),
            "fma" => (halves!(|[a, b, c]| a.mul_add(b, c).value), 3),
            "neg" => (halves!(|[a, ..]| -a), 1),
            "abs" => (halves!(|[a, ..]| a.abs()), 1),
            _ => return Err(parts.unsupported()),
        };
        parts.ignore(&["rn", "f16x2"]);
        let (to, from) = self.operands(parts, &[Type::U32; 3][..sources])?;
        self.emit(compute, to, &from);
        Ok(())
    }
}
