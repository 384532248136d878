//! The ops that only compute.

use crate::function::{Writer, emit};
use crate::spelling::{in_register, pieces, signed, unsigned, untyped};
use ferrotran_ir::{Binary, Low, Math, OpData, Predicate, Type, Unary, Value};

impl Writer<'_> {
    pub fn arithmetic(&mut self, low: &Low, op: &OpData) {
        let (x, result) = (&op.operands[..], op.results[0]);
        let (ty, count) = pieces(self.ty(result));
        let (to, space) = (self.home(result, 0), self.spaces.of(result));
        match low {
            Low::Binary(binary) => self.binary(*binary, ty, &to, x),
            Low::Unary(unary) => self.unary(*unary, ty, &to, x[0]),
            Low::Compare(predicate) => {
                self.instruction(&compare(*predicate, self.ty(x[0])), &to, x)
            }
            Low::Math(Math::CopySign) => {
                self.instruction(&format!("copysign.{}", signed(ty)), &to, &[x[1], x[0]])
            }
            Low::Math(math) => self.instruction(&math_instruction(*math, &signed(ty)), &to, x),
            Low::Convert => self.convert(&to, ty, x[0]),
            Low::ZeroExtend => self.zero_extend(&to, ty, x[0]),
            Low::Bitcast if ty == Type::F16 => {
                emit!(self, "cvt.u16.u32 {to}, {}", self.register(x[0]))
            }
            Low::Bitcast if ty == Type::I16 => {
                emit!(self, "cvt.s32.s16 {to}, {}", self.register(x[0]))
            }
            Low::Bitcast => {
                emit!(self, "mov.b{} {to}, {}", in_register(ty).bits(), self.register(x[0]))
            }
            Low::Select => (0..count).for_each(|piece| {
                let [yes, no] = [x[1], x[2]].map(|it| self.piece(it, piece, space));
                let (to, condition) = (self.home(result, piece), self.operand(x[0]));
                emit!(self, "selp.{} {to}, {yes}, {no}, {condition}", untyped(ty));
            }),
            Low::MakeComplex => (0..count).for_each(|piece| {
                let to = self.home(result, piece);
                self.instruction(&format!("mov.{}", untyped(ty)), &to, &[x[piece]]);
            }),
            Low::RealPart | Low::ImaginaryPart => {
                let part = self.piece(x[0], usize::from(*low == Low::ImaginaryPart), space);
                emit!(self, "mov.{} {to}, {part}", untyped(ty));
            }
            _ => unreachable!("`{low}` is no arithmetic"),
        }
    }

    fn instruction(&mut self, opcode: &str, to: &str, operands: &[Value]) {
        let operands: Vec<String> = operands.iter().map(|&it| self.operand(it)).collect();
        emit!(self, "{opcode} {to}, {}", operands.join(", "));
    }

    fn binary(&mut self, binary: Binary, ty: Type, to: &str, x: &[Value]) {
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
        if opcode.starts_with("sh") && ty == Type::I64 && !self.function.is_floating(x[1]) {
            let distance = self.fresh(Type::I32);
            self.instruction("cvt.u32.u64", &distance, &x[1..]);
            return emit!(self, "{opcode} {to}, {}, {distance}", self.operand(x[0]));
        }
        self.instruction(&opcode, to, x);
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
