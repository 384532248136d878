//! Rewrites the ops for which PTX has no instruction.

use ferrotran_ir::{
    Access, Binary, Build, Builder, Function, Low, Math, OpData, OpView, Predicate, Rewrite,
    Target, Type, Unary, Value, rewrite,
};

/// The most accesses of a copy or fill that are written out.
const MAX_UNROLLED: u64 = 16;

pub fn run(function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let is_narrow = |b: &Builder, value| b.ty(value).is_integer() && b.ty(value).bits() < 32;
        match data.view() {
            OpView::Binary { operation: Binary::And | Binary::Or | Binary::Xor, .. } => {
                Rewrite::Keep
            }
            OpView::Binary { left: operand, .. } | OpView::Unary { operand, .. }
                if is_narrow(b, operand) =>
            {
                Rewrite::with(widen(b, &data))
            }
            OpView::Binary {
                operation: operation @ (Binary::Div | Binary::Min | Binary::Max),
                left,
                right,
            } if b.ty(left) == Type::F16 => {
                let [left, right] = [left, right].map(|half| b.convert(half, Type::F32));
                let result = b.binary(operation, left, right);
                Rewrite::with(b.convert(result, Type::F16))
            }
            OpView::Binary { operation: operation @ (Binary::Div | Binary::Rem), left, right }
                if b.ty(left).is_integer()
                    && let Some(quotient) = divide_by_constant(b, left, right) =>
            {
                if operation == Binary::Div {
                    return Rewrite::with(quotient);
                }
                let whole = b.mul(quotient, right);
                Rewrite::with(b.sub(left, whole))
            }
            OpView::Load { .. } | OpView::Store { .. } => b.split_complex_access(op),
            OpView::Compare { predicate, left, right } if b.ty(left) == Type::I1 => {
                let [left, right] = [left, right].map(|bit| b.convert_unsigned(bit, Type::I32));
                Rewrite::with(b.compare(predicate, left, right))
            }
            OpView::Select { condition, if_true, if_false } if b.ty(if_true) == Type::I1 => {
                let otherwise = b.not(condition);
                let first = b.and(condition, if_true);
                let second = b.and(otherwise, if_false);
                Rewrite::with(b.or(first, second))
            }
            OpView::Math { function: Math::Round, arguments: &[x] } => Rewrite::with(round(b, x)),
            OpView::Copy { to, from, bytes, transfer } => {
                let backwards = match transfer.may_overlap {
                    true => b.compare(Predicate::UnsignedLess, from, to),
                    false => b.bool(false),
                };
                each_unit(b, bytes, transfer.align, backwards, |b, offset, ty| {
                    let [to, from] = [to, from].map(|start| b.offset(start, offset));
                    let value = b.load(from, ty);
                    let access = Access { class: transfer.class, ..Access::default() };
                    b.op(Low::Store(access), &[to, value], &[]);
                })
            }
            OpView::Fill { to, byte, bytes } => {
                let backwards = b.bool(false);
                each_unit(b, bytes, 1, backwards, |b, offset, _| {
                    let to = b.offset(to, offset);
                    b.store(to, byte);
                })
            }
            _ => Rewrite::Keep,
        }
    });
}

/// There is no arithmetic on 8 bits, and none on 16 that is worth its own registers.
fn widen(b: &mut Builder, op: &OpData) -> Value {
    use {Binary::*, Unary::*};
    let ty = b.ty(op.result());
    let is_unsigned = ty == Type::I1
        || matches!(
            op.view(),
            OpView::Binary { operation: UnsignedDiv | UnsignedRem | ShiftRight, .. }
                | OpView::Unary { operation: CountOnes | LeadingZeros, .. }
        );
    let extend = |narrow| {
        let wide = match is_unsigned {
            true => b.convert_unsigned(narrow, Type::I32),
            false => b.convert(narrow, Type::I32),
        };
        // A bit above the narrow ones stops the count at their number.
        let stops_count = op.kind == Low::Unary(TrailingZeros).into();
        if stops_count { b.binary_with(Or, wide, 1 << ty.bits()) } else { wide }
    };
    let operands: Vec<Value> = op.operands().map(extend).collect();
    let mut result = b.value(op.kind.clone(), &operands, Type::I32);
    if op.kind == Low::Unary(LeadingZeros).into() {
        result = b.plus(result, i64::from(ty.bits()) - 32);
    }
    if ty == Type::I1 {
        let bit = b.binary_with(And, result, 1);
        return b.is_nonzero(bit);
    }
    b.convert(result, ty)
}

/// The assembler would divide in full. This is Granlund and Montgomery's way round that.
fn divide_by_constant(b: &mut Builder, x: Value, divisor: Value) -> Option<Value> {
    let divisor = u64::try_from(b.known(divisor)?).ok().filter(|&divisor| divisor > 1)?;
    let bits = i64::from(b.ty(x).bits());
    let width = i64::from(divisor.next_power_of_two().ilog2());
    if !divisor.is_power_of_two() && bits > 32 {
        return None;
    }
    let sign = b.binary_with(Binary::ShiftRightSigned, x, bits - 1);
    if divisor.is_power_of_two() {
        let bias = b.binary_with(Binary::ShiftRight, sign, bits - width);
        let biased = b.add(x, bias);
        return Some(b.binary_with(Binary::ShiftRightSigned, biased, width));
    }
    let shift = bits - 1 + width;
    let wide = b.convert(x, Type::I64);
    let product = b.times(wide, ((1_u64 << shift) / divisor + 1) as i64);
    let floor = b.binary_with(Binary::ShiftRightSigned, product, shift);
    let floor = b.convert(floor, Type::I32);
    Some(b.sub(floor, sign))
}

/// Halves go away from zero. The fraction is exact, where adding a half would not be.
fn round(b: &mut Builder, x: Value) -> Value {
    let whole = b.math(Math::Trunc, &[x]);
    let (fraction, half, one) = (b.sub(x, whole), b.like(x, 0.5), b.like(x, 1.0));
    let (fraction, step) = (b.unary(Unary::Abs, fraction), b.math(Math::CopySign, &[one, x]));
    let (moves, away) = (b.compare(Predicate::GreaterOrEqual, fraction, half), b.add(whole, step));
    b.select(moves, away, whole)
}

/// Covers a range of bytes with accesses as wide as its alignment allows.
fn each_unit(
    b: &mut Builder,
    bytes: Value,
    align: u64,
    backwards: Value,
    mut access: impl FnMut(&mut Builder, Value, Type),
) -> Rewrite {
    let known = b.known(bytes).and_then(|bytes| u64::try_from(bytes).ok());
    let width = known.map_or(1, |bytes| 1 << (bytes | align.max(1) | 8).trailing_zeros());
    let ty = Type::integer(width).unwrap_or(Type::I8);
    if let Some(bytes) = known.filter(|bytes| bytes / width <= MAX_UNROLLED)
        && b.known(backwards) == Some(0)
    {
        for offset in (0..bytes).step_by(width as usize) {
            let offset = b.bytes(offset);
            access(b, offset, ty);
        }
        return Rewrite::remove();
    }
    let (body, done, zero) = (b.new_block(&[Type::I64]), b.new_block(&[]), b.i64(0));
    let go_on = |b: &mut Builder, covered: Value| {
        let more = b.compare(Predicate::Less, covered, bytes);
        b.branch(more, Target { block: body, arguments: [covered].into_iter().collect() }, done);
    };
    go_on(b, zero);
    let covered = b.switch_to(body)[0];
    let next = b.plus(covered, width as i64);
    let from_end = b.sub(bytes, next);
    let offset = b.select(backwards, from_end, covered);
    access(b, offset, ty);
    go_on(b, next);
    b.switch_to(done);
    Rewrite::remove()
}
