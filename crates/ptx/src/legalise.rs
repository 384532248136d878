//! Rewrites the ops for which PTX has no instruction.

use ferrotran_ir::{
    Access, Binary, Build, Builder, Function, Low, Math, OpData, OpKind, Predicate, Rewrite,
    Target, Type, Unary, Value, rewrite,
};

/// The most accesses of a copy or fill that are written out.
const MAX_UNROLLED: u64 = 16;

pub fn run(function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let (OpKind::Low(low), x) = (&data.kind, &data.operands[..]) else { return Rewrite::Keep };
        let is_narrow = x.first().is_some_and(|&it| b.ty(it).is_integer() && b.ty(it).bits() < 32);
        match low {
            Low::Binary(Binary::And | Binary::Or | Binary::Xor) => Rewrite::Keep,
            Low::Binary(_) | Low::Unary(_) if is_narrow => Rewrite::with(widen(b, low, &data)),
            Low::Binary(binary @ (Binary::Div | Binary::Min | Binary::Max))
                if b.ty(x[0]) == Type::F16 =>
            {
                let [left, right] = [x[0], x[1]].map(|it| b.convert(it, Type::F32));
                let result = b.binary(*binary, left, right);
                Rewrite::with(b.convert(result, Type::F16))
            }
            Low::Load(_) | Low::Store(_) => b.split_complex_access(op),
            Low::Compare(predicate) if b.ty(x[0]) == Type::I1 => {
                let [left, right] = [x[0], x[1]].map(|it| b.convert_unsigned(it, Type::I32));
                Rewrite::with(b.compare(*predicate, left, right))
            }
            Low::Select if b.ty(x[1]) == Type::I1 => {
                let otherwise = b.not(x[0]);
                let (first, second) = (b.and(x[0], x[1]), b.and(otherwise, x[2]));
                Rewrite::with(b.or(first, second))
            }
            Low::Math(Math::Round) => Rewrite::with(round(b, x[0])),
            Low::Copy(transfer) => {
                let backwards = match transfer.may_overlap {
                    true => b.compare(Predicate::UnsignedLess, x[1], x[0]),
                    false => b.bool(false),
                };
                each_unit(b, x[2], transfer.align, backwards, |b, offset, ty| {
                    let (to, from) = (b.offset(x[0], offset), b.offset(x[1], offset));
                    let value = b.load(from, ty);
                    let access = Access { class: transfer.class, ..Access::default() };
                    b.op(Low::Store(access), &[to, value], &[]);
                })
            }
            Low::Fill => {
                let backwards = b.bool(false);
                each_unit(b, x[2], 1, backwards, |b, offset, _| {
                    let to = b.offset(x[0], offset);
                    b.store(to, x[1]);
                })
            }
            _ => Rewrite::Keep,
        }
    });
}

/// There is no arithmetic on 8 bits, and none on 16 that is worth its own registers.
fn widen(b: &mut Builder, low: &Low, op: &OpData) -> Value {
    use {Binary::*, Unary::*};
    let ty = b.ty(op.operands[0]);
    let is_unsigned = ty == Type::I1
        || matches!(
            low,
            Low::Binary(UnsignedDiv | UnsignedRem | ShiftRight)
                | Low::Unary(CountOnes | LeadingZeros)
        );
    let extend = |&it| {
        if is_unsigned { b.convert_unsigned(it, Type::I32) } else { b.convert(it, Type::I32) }
    };
    let mut operands: Vec<Value> = op.operands.iter().map(extend).collect();
    if *low == Low::Unary(TrailingZeros) {
        operands[0] = b.binary_with(Or, operands[0], 1 << ty.bits());
    }
    let mut result = b.value(low.clone(), &operands, Type::I32);
    if *low == Low::Unary(LeadingZeros) {
        result = b.plus(result, i64::from(ty.bits()) - 32);
    }
    if ty == Type::I1 {
        let bit = b.binary_with(And, result, 1);
        return b.is_nonzero(bit);
    }
    b.convert(result, ty)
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
