//! The ops that only compute.

use crate::function::{Writer, emit};
use crate::spelling::{in_register, pieces, signed, unsigned, untyped};
use ferrotran_ir::{Binary, Low, Math, OpData, OpView, Predicate, Type, Unary, Value};

impl Writer<'_> {
    pub fn arithmetic(&mut self, op: &OpData) {
        let result = op.result();
        let (ty, count) = pieces(self.ty(result));
        let (to, space) = (self.home(result, 0), self.spaces.of(result));
        match op.view() {
            OpView::Binary { operation, left, right } => {
                self.binary(operation, ty, &to, left, right)
            }
            OpView::Unary { operation, operand } => self.unary(operation, ty, &to, operand),
            OpView::Compare { predicate, left, right } => {
                self.instruction(&compare(predicate, self.ty(left)), &to, &[left, right])
            }
            OpView::Math { function: Math::CopySign, arguments: &[size, sign] } => {
                self.instruction(&format!("copysign.{}", signed(ty)), &to, &[sign, size])
            }
            OpView::Math { function, arguments } => {
                self.instruction(&math_instruction(function, &signed(ty)), &to, arguments)
            }
            OpView::Convert { from } => self.convert(&to, ty, from),
            OpView::ZeroExtend { from } => self.zero_extend(&to, ty, from),
            OpView::Bitcast { from } => {
                let from = self.register(from);
                match ty {
                    Type::F16 => emit!(self, "cvt.u16.u32 {to}, {from}"),
                    Type::I16 => emit!(self, "cvt.s32.s16 {to}, {from}"),
                    _ => emit!(self, "mov.b{} {to}, {from}", in_register(ty).bits()),
                }
            }
            OpView::Select { condition, if_true, if_false } => (0..count).for_each(|piece| {
                let [yes, no] = [if_true, if_false].map(|value| self.piece(value, piece, space));
                let (to, condition) = (self.home(result, piece), self.operand(condition));
                emit!(self, "selp.{} {to}, {yes}, {no}, {condition}", untyped(ty));
            }),
            OpView::MakeComplex { real, imaginary } => {
                for (piece, part) in [real, imaginary].into_iter().enumerate() {
                    let to = self.home(result, piece);
                    self.instruction(&format!("mov.{}", untyped(ty)), &to, &[part]);
                }
            }
            OpView::RealPart { complex } | OpView::ImaginaryPart { complex } => {
                let piece = usize::from(op.kind == Low::ImaginaryPart.into());
                let part = self.piece(complex, piece, space);
                emit!(self, "mov.{} {to}, {part}", untyped(ty));
            }
            _ => unreachable!("`{}` is not a low-level op", op.kind),
        }
    }

    fn instruction(&mut self, opcode: &str, to: &str, operands: &[Value]) {
        let operands: Vec<String> = operands.iter().map(|&it| self.operand(it)).collect();
        emit!(self, "{opcode} {to}, {}", operands.join(", "));
    }

    fn binary(&mut self, binary: Binary, ty: Type, to: &str, left: Value, right: Value) {
        use Binary::*;
        let rounding = if ty.is_float() { ".rn" } else { "" };
        let opcode = match binary {
            Add | WrappingAdd => format!("add{rounding}.{}", signed(ty)),
            Sub | WrappingSub => format!("sub{rounding}.{}", signed(ty)),
            Mul if ty.is_float() => format!("mul.rn.{}", signed(ty)),
            Mul | WrappingMul => format!("mul.lo.{}", signed(ty)),
            Div => format!("div{rounding}.{}", signed(ty)),
            Rem | Min | Max => format!("{binary}.{}", signed(ty)),
            UnsignedDiv => format!("div.{}", unsigned(ty)),
            UnsignedRem => format!("rem.{}", unsigned(ty)),
            And | Or | Xor => format!("{binary}.{}", untyped(ty)),
            ShiftLeft => format!("shl.{}", untyped(ty)),
            ShiftRight => format!("shr.{}", unsigned(ty)),
            ShiftRightSigned => format!("shr.{}", signed(ty)),
        };
        if matches!(binary, ShiftLeft | ShiftRight | ShiftRightSigned)
            && ty == Type::I64
            && !self.function.is_floating(right)
        {
            let distance = self.fresh(Type::I32);
            self.instruction("cvt.u32.u64", &distance, &[right]);
            return emit!(self, "{opcode} {to}, {}, {distance}", self.operand(left));
        }
        self.instruction(&opcode, to, &[left, right]);
    }

    fn unary(&mut self, unary: Unary, ty: Type, to: &str, x: Value) {
        let mut from = self.register(x);
        let count = match unary {
            Unary::Negate => return emit!(self, "neg.{} {to}, {from}", signed(ty)),
            Unary::Abs => return emit!(self, "abs.{} {to}, {from}", signed(ty)),
            Unary::Keep => return emit!(self, "mov.{} {to}, {from}", untyped(ty)),
            Unary::CountOnes => "popc",
            Unary::LeadingZeros | Unary::TrailingZeros => "clz",
        };
        if unary == Unary::TrailingZeros {
            let reversed = self.fresh(ty);
            emit!(self, "brev.{} {reversed}, {from}", untyped(ty));
            from = reversed;
        }
        let word = if ty == Type::I64 { self.fresh(Type::I32) } else { to.into() };
        emit!(self, "{count}.{} {word}, {from}", untyped(ty));
        if ty == Type::I64 {
            emit!(self, "cvt.u64.u32 {to}, {word}");
        }
    }

    fn convert(&mut self, to: &str, ty: Type, x: Value) {
        let (source, mut from) = (in_register(self.ty(x)), self.register(x));
        let wide = in_register(ty);
        let rounding = match (source.is_float(), ty.is_float()) {
            (true, false) => ".rzi",
            (false, true) => ".rn",
            (true, true) if source.size() > ty.size() => ".rn",
            _ => "",
        };
        if source != wide {
            emit!(self, "cvt{rounding}.{}.{} {to}, {from}", signed(wide), signed(source));
            from = to.into();
        }
        if ty != wide {
            emit!(self, "cvt.s32.{} {to}, {from}", signed(ty));
        } else if source == wide {
            emit!(self, "mov.{} {to}, {from}", untyped(ty));
        }
    }

    fn zero_extend(&mut self, to: &str, ty: Type, x: Value) {
        let (source, from) = (self.ty(x), self.register(x));
        match source {
            Type::I1 => emit!(self, "selp.{} {to}, 1, 0, {from}", untyped(ty)),
            _ => emit!(self, "cvt.{}.{} {to}, {from}", unsigned(in_register(ty)), unsigned(source)),
        }
    }
}

fn compare(predicate: Predicate, ty: Type) -> String {
    let ty = in_register(ty);
    match predicate {
        Predicate::UnsignedLess => format!("setp.lt.{}", unsigned(ty)),
        Predicate::NotEqual if ty.is_float() => format!("setp.neu.{}", signed(ty)),
        _ => format!("setp.{predicate}.{}", signed(ty)),
    }
}

fn math_instruction(math: Math, ty: &str) -> String {
    match math {
        Math::Sqrt | Math::Fma => format!("{math}.rn.{ty}"),
        Math::Floor => format!("cvt.rmi.{ty}.{ty}"),
        Math::Ceil => format!("cvt.rpi.{ty}.{ty}"),
        Math::Trunc => format!("cvt.rzi.{ty}.{ty}"),
        _ => unreachable!("`{math}` has become a call"),
    }
}
