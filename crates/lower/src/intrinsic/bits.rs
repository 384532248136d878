//! Functions on bits. Fortran allows a shift by the whole width, which the IR does not.

use crate::context::Lowerer;
use crate::context::types::carrier;
use ferrotran_ir::Binary::{ShiftLeft, ShiftRight, ShiftRightSigned};
use ferrotran_ir::{self as ir, Binary, Build, Predicate, Unary, Value};
use ferrotran_sema::program::{Intrinsic, Type};

impl Lowerer<'_, '_> {
    pub(super) fn bit_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        x: &[Value],
        ty: Type,
    ) -> Option<Value> {
        let bits = x[0];
        let result = carrier(ty);
        let mut counted = |what: Unary| {
            let count = self.unary(what, bits);
            self.convert(count, result)
        };
        Some(match intrinsic {
            Intrinsic::Leadz => counted(Unary::LeadingZeros),
            Intrinsic::Trailz => counted(Unary::TrailingZeros),
            Intrinsic::Popcnt => counted(Unary::CountOnes),
            Intrinsic::Poppar => {
                let count = counted(Unary::CountOnes);
                self.binary_with(Binary::And, count, 1)
            }
            Intrinsic::Iand => self.and(bits, x[1]),
            Intrinsic::Ior => self.or(bits, x[1]),
            Intrinsic::Ieor => self.xor(bits, x[1]),
            Intrinsic::Not => self.not(bits),
            Intrinsic::UnsignedLess => {
                let less = self.compare(Predicate::UnsignedLess, bits, x[1]);
                self.logical(less, ty)
            }
            Intrinsic::Btest => {
                let shifted = self.shift(ShiftRight, bits, x[1]);
                let bit = self.binary_with(Binary::And, shifted, 1);
                self.convert(bit, result)
            }
            Intrinsic::Ibset | Intrinsic::Ibclr => {
                let one = self.like(bits, 1.0);
                let bit = self.shift(ShiftLeft, one, x[1]);
                let value = self.int(result, -i128::from(intrinsic == Intrinsic::Ibset));
                self.merge_bits(value, bits, bit)
            }
            Intrinsic::Ibits => self.extract_bits(bits, x[1], x[2]),
            Intrinsic::Shiftl => self.shift(ShiftLeft, bits, x[1]),
            Intrinsic::Shiftr => self.shift(ShiftRight, bits, x[1]),
            Intrinsic::Shifta => self.shift(ShiftRightSigned, bits, x[1]),
            Intrinsic::Ishft => {
                let rightward = self.compare_with(Predicate::Less, x[1], 0);
                let back = self.unary(Unary::Negate, x[1]);
                let left = self.shift(ShiftLeft, bits, x[1]);
                let right = self.shift(ShiftRight, bits, back);
                self.select(rightward, right, left)
            }
            Intrinsic::Ishftc => self.rotate(bits, x[1], x.get(2).copied()),
            Intrinsic::Dshiftl | Intrinsic::Dshiftr => {
                let count = self.convert(x[2], ir::Type::I32);
                let width = self.i32(result.bits() as i32);
                let rest = self.sub(width, count);
                let (left, right) =
                    if intrinsic == Intrinsic::Dshiftl { (count, rest) } else { (rest, count) };
                let high = self.shift(ShiftLeft, bits, left);
                let low = self.shift(ShiftRight, x[1], right);
                self.or(high, low)
            }
            Intrinsic::Maskr => self.low_bits(bits, result),
            Intrinsic::Maskl => {
                let ones = self.int(result, -1);
                let rest = self.shift(ShiftRight, ones, bits);
                self.not(rest)
            }
            Intrinsic::MergeBits => self.merge_bits(bits, x[1], x[2]),
            _ => return None,
        })
    }

    fn shift(&mut self, direction: Binary, bits: Value, count: Value) -> Value {
        let count = self.convert(count, ir::Type::I32);
        let width = self.ty(bits).bits();
        let partial = self.compare_with(Predicate::UnsignedLess, count, width.into());
        let count = self.convert(count, self.ty(bits));
        let shifted = self.binary(direction, bits, count);
        let emptied = if direction == ShiftRightSigned {
            self.binary_with(direction, bits, i64::from(width) - 1)
        } else {
            self.like(bits, 0.0)
        };
        self.select(partial, shifted, emptied)
    }

    fn low_bits(&mut self, count: Value, ty: ir::Type) -> Value {
        let ones = self.int(ty, -1);
        let rest = self.shift(ShiftLeft, ones, count);
        self.not(rest)
    }

    fn extract_bits(&mut self, bits: Value, position: Value, count: Value) -> Value {
        let shifted = self.shift(ShiftRight, bits, position);
        let mask = self.low_bits(count, self.ty(bits));
        self.and(shifted, mask)
    }

    /// The bits of `a` where the mask has ones, and those of `b` elsewhere.
    fn merge_bits(&mut self, a: Value, b: Value, mask: Value) -> Value {
        let others = self.not(mask);
        let a = self.and(a, mask);
        let b = self.and(b, others);
        self.or(a, b)
    }

    fn rotate(&mut self, bits: Value, count: Value, size: Option<Value>) -> Value {
        let ty = self.ty(bits);
        let count = self.convert(count, ir::Type::I32);
        let size = size
            .map(|size| self.convert(size, ir::Type::I32))
            .unwrap_or_else(|| self.i32(ty.bits() as i32));
        let rightward = self.compare_with(Predicate::Less, count, 0);
        let wrapped = self.add(count, size);
        let mask = self.low_bits(size, ty);
        let left = self.select(rightward, wrapped, count);
        let field = self.and(bits, mask);
        let right = self.sub(size, left);
        let high = self.shift(ShiftLeft, field, left);
        let low = self.shift(ShiftRight, field, right);
        let rotated = self.or(high, low);
        self.merge_bits(rotated, bits, mask)
    }

    /// What MVBITS leaves in TO, from its five arguments.
    pub(super) fn moved_bits(&mut self, x: &[Value]) -> Value {
        let field = self.extract_bits(x[0], x[1], x[2]);
        let mask = self.low_bits(x[2], self.ty(x[0]));
        let field = self.shift(ShiftLeft, field, x[4]);
        let mask = self.shift(ShiftLeft, mask, x[4]);
        self.merge_bits(field, x[3], mask)
    }
}
