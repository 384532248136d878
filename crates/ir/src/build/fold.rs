//! Cheap local folds of low-level ops.

use super::{Build, Builder};
use crate::{Binary, Float, Low, Op, OpKind, Predicate, Type, Unary, Value, Values};

impl Builder {
    /// A simpler value equal to the op's one result, if there is one.
    pub(super) fn fold(&mut self, kind: &OpKind, operands: &[Value], ty: Type) -> Option<Value> {
        let low = match kind {
            OpKind::Low(low) => low,
            OpKind::Descriptor(op) => return self.fold_view(op, operands),
            _ => return None,
        };
        match (low, operands) {
            (Low::Binary(op), &[a, b]) if ty.is_integer() => self.fold_binary(*op, a, b, ty),
            (Low::Compare(predicate), &[a, b]) if !self.ty(a).is_float() => {
                self.fold_compare(*predicate, a, b)
            }
            (Low::Unary(Unary::Negate), &[a]) => {
                let bits = self.known(a)?;
                Some(self.int(
                    ty,
                    if ty.is_float() { bits ^ (1 << (ty.bits() - 1)) } else { bits.wrapping_neg() },
                ))
            }
            (Low::Unary(Unary::Keep), &[a]) => self.known(a).map(|_| a),
            (Low::Convert | Low::Bitcast, &[a]) if self.ty(a) == ty => Some(a),
            (Low::Convert, &[a]) => self.fold_convert(a, ty),
            (Low::Bitcast, &[a]) => {
                self.known(a).map(|bits| self.int(ty, ty.unsigned(bits) as i128))
            }
            (Low::ZeroExtend, &[a]) => {
                self.known(a).map(|bits| self.int(ty, self.ty(a).unsigned(bits) as i128))
            }
            (Low::Select, &[_, a, b]) if a == b => Some(a),
            (Low::Select, &[condition, a, b]) => {
                self.known(condition).map(|known| if known != 0 { a } else { b })
            }
            (Low::RealPart, &[z]) => Some(self.operands_if(z, Low::MakeComplex)?[0]),
            (Low::ImaginaryPart, &[z]) => Some(self.operands_if(z, Low::MakeComplex)?[1]),
            (Low::Offset, &[address, bytes]) => {
                let bytes = self.known(bytes)?;
                if bytes == 0 {
                    return Some(address);
                }
                let inner = self.operands_if(address, Low::Offset)?;
                let sum = self.int(Type::I64, self.known(inner[1])? + bytes);
                Some(self.offset(inner[0], sum))
            }
            (Low::Index(_), &[address, index, stride]) => {
                let index = self.known(index)?;
                let bytes = if index == 0 { 0 } else { index.wrapping_mul(self.known(stride)?) };
                let bytes = self.int(Type::I64, bytes);
                Some(self.offset(address, bytes))
            }
            _ => None,
        }
    }

    /// Turns a branch whose way is known into a jump.
    pub(super) fn fold_branch(&mut self, op: Op) {
        let Some(known) =
            self.function[op].operands.first().and_then(|&selector| self.known(selector))
        else {
            return;
        };
        let op = &mut self.function[op];
        let taken = match &op.kind {
            OpKind::Low(Low::Branch) => usize::from(known == 0),
            OpKind::Low(Low::Switch(cases)) => {
                cases.iter().position(|&case| case == known).unwrap_or(cases.len())
            }
            _ => return,
        };
        op.targets = vec![op.targets.swap_remove(taken)];
        op.operands.clear();
        op.kind = Low::Jump.into();
    }

    fn operands_if(&self, value: Value, kind: Low) -> Option<Values> {
        self.function
            .producer(value)
            .filter(|op| op.kind == kind.into())
            .map(|op| op.operands.clone())
    }

    fn fold_binary(&mut self, op: Binary, a: Value, b: Value, ty: Type) -> Option<Value> {
        use Binary::*;
        let commutes =
            matches!(op, Add | Mul | Min | Max | WrappingAdd | WrappingMul | And | Or | Xor);
        match (op, self.known(a), self.known(b)) {
            (_, Some(a), Some(b)) => evaluate(op, a, b, ty).map(|result| self.int(ty, result)),
            (_, Some(_), None) if commutes => Some(self.binary(op, b, a)),
            (
                Add | Sub | WrappingAdd | WrappingSub | Or | Xor | ShiftLeft | ShiftRight
                | ShiftRightSigned,
                _,
                Some(0),
            ) => Some(a),
            (Mul | WrappingMul | Div | UnsignedDiv, _, Some(1)) => Some(a),
            (Mul | WrappingMul | And, _, Some(0)) => Some(b),
            (And | Or, _, Some(ones)) if ones == ty.wrap(-1) => Some(if op == And { a } else { b }),
            (Sub | WrappingSub | Xor, ..) if a == b => Some(self.int(ty, 0)),
            (Min | Max | And | Or, ..) if a == b => Some(a),
            (Sub, _, Some(known)) if ty.wrap(known.wrapping_neg()) != known => {
                let negated = self.int(ty, known.wrapping_neg());
                Some(self.add(a, negated))
            }
            (Add | Max | Mul, _, Some(known)) => {
                let inner = self.operands_if(a, Low::Binary(op))?;
                let merged = evaluate(op, self.known(inner[1])?, known, ty)
                    .filter(|&merged| ty.wrap(merged) == merged)?;
                let merged = self.int(ty, merged);
                Some(self.binary(op, inner[0], merged))
            }
            (Div, _, Some(-1)) => {
                let zero = self.int(ty, 0);
                Some(self.binary(WrappingSub, zero, a))
            }
            (Div, _, Some(_)) => self
                .operands_if(a, Low::Binary(Mul))
                .filter(|inner| inner[1] == b)
                .map(|inner| inner[0]),
            _ => None,
        }
    }

    fn fold_compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let (x, y) = match (self.known(a), self.known(b)) {
            (Some(x), Some(y)) => (x, y),
            _ if a == b => (0, 0),
            (None, Some(0)) if predicate == Predicate::NotEqual => {
                return self
                    .operands_if(a, Low::ZeroExtend)
                    .map(|inner| inner[0])
                    .filter(|&bit| self.ty(bit) == Type::I1);
            }
            _ => return None,
        };
        Some(self.bool(match predicate {
            Predicate::Equal => x == y,
            Predicate::NotEqual => x != y,
            Predicate::Less => x < y,
            Predicate::LessOrEqual => x <= y,
            Predicate::Greater => x > y,
            Predicate::GreaterOrEqual => x >= y,
            Predicate::UnsignedLess => ty.unsigned(x) < ty.unsigned(y),
        }))
    }

    fn fold_convert(&mut self, a: Value, ty: Type) -> Option<Value> {
        let from = self.ty(a);
        match self.known(a) {
            Some(known) if from.is_integer() && ty.is_integer() => Some(self.int(ty, known)),
            Some(known) if from.is_integer() && known.unsigned_abs() < 1 << 53 => {
                Some(self.number(ty, known as f64))
            }
            Some(bits) if from == Type::Float(Float::F32) && ty.is_float() => {
                Some(self.number(ty, f32::from_bits(bits as u32).into()))
            }
            Some(_) => None,
            None => {
                let inner = self.operands_if(a, Low::Convert)?[0];
                let widened = [self.ty(inner), from, ty].iter().all(|ty| ty.is_integer())
                    && self.ty(inner).bits() < from.bits();
                widened.then(|| self.convert(inner, ty))
            }
        }
    }
}

/// `None` where the result is undefined, so that the op is left for run time.
fn evaluate(op: Binary, a: i128, b: i128, ty: Type) -> Option<i128> {
    let shift = || u32::try_from(b).ok().filter(|&shift| shift < ty.bits());
    Some(match op {
        Binary::Add | Binary::WrappingAdd => a.wrapping_add(b),
        Binary::Sub | Binary::WrappingSub => a.wrapping_sub(b),
        Binary::Mul | Binary::WrappingMul => a.wrapping_mul(b),
        Binary::Div => a.checked_div(b)?,
        Binary::Rem => a.checked_rem(b)?,
        Binary::UnsignedDiv => ty.unsigned(a).checked_div(ty.unsigned(b))? as i128,
        Binary::UnsignedRem => ty.unsigned(a).checked_rem(ty.unsigned(b))? as i128,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => a << shift()?,
        Binary::ShiftRight => (ty.unsigned(a) >> shift()?) as i128,
        Binary::ShiftRightSigned => a >> shift()?,
    })
}
