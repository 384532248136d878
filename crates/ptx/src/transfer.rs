//! Loads and stores of one or several scalars. Two halves share a register, and where both come
//! from the same operation, one instruction computes the pair.

use crate::function::{Writer, emit};
use crate::spelling::in_memory;
use ferrotran_ir::{Binary, Low, Math, OpKind, Type, Unary, Value};

/// A value, or one part of a complex one.
pub type Piece = (Value, usize);

/// How far back from a store pairs are looked for.
const MAX_PAIRING_DEPTH: u32 = 12;

fn operands(ty: &str, registers: &[String]) -> (String, String) {
    match registers {
        [one] => (ty.into(), one.clone()),
        _ => (format!("v{}.{ty}", registers.len()), format!("{{{}}}", registers.join(", "))),
    }
}

impl Writer<'_> {
    /// `ty` is that of each piece in memory.
    pub fn read(&mut self, opcode: &str, ty: Type, place: &str, pieces: &[Piece]) {
        let is_paired = ty == Type::F16 && pieces.len() > 1;
        let groups = pieces.chunks(1 + usize::from(is_paired));
        let is_staged = |this: &Self, group: &[Piece]| is_paired || this.ty(group[0].0) == Type::I1;
        let register = |group: &[Piece]| match is_staged(self, group) {
            true => self.fresh(Type::I32),
            false => self.home(group[0].0, group[0].1),
        };
        let registers: Vec<String> = groups.clone().map(register).collect();
        let (suffix, targets) =
            operands(&if is_paired { "b32".into() } else { in_memory(ty) }, &registers);
        emit!(self, "{opcode}.{suffix} {targets}, {place}");
        for (group, word) in groups.zip(registers) {
            match *group {
                [(low, _), (high, _)] => {
                    emit!(
                        self,
                        "mov.b32 {{{}, {}}}, {word}",
                        self.home(low, 0),
                        self.home(high, 0)
                    );
                    self.pairs.insert((low, high), word);
                }
                _ if is_staged(self, group) => {
                    emit!(self, "setp.ne.s32 {}, {word}, 0", self.home(group[0].0, 0))
                }
                _ => {}
            }
        }
    }

    pub fn write(&mut self, opcode: &str, ty: Type, place: &str, pieces: &[Piece]) {
        let is_paired = ty == Type::F16 && pieces.len() > 1;
        let register = |group: &[Piece]| match *group {
            [(low, _), (high, _)] => self.pair(low, high, MAX_PAIRING_DEPTH),
            [(value, _)] if self.ty(value) == Type::I1 => {
                let word = self.fresh(Type::I32);
                emit!(self, "selp.b32 {word}, 1, 0, {}", self.register(value));
                word
            }
            [(value, 0)] => self.register(value),
            _ => self.home(group[0].0, group[0].1),
        };
        let registers: Vec<String> =
            pieces.chunks(1 + usize::from(is_paired)).map(register).collect();
        let (suffix, sources) =
            operands(&if is_paired { "b32".into() } else { in_memory(ty) }, &registers);
        emit!(self, "{opcode}.{suffix} {place}, {sources}");
    }

    /// The scalar instructions stay too; the assembler drops those that nothing else uses.
    fn pair(&mut self, low: Value, high: Value, depth: u32) -> String {
        if let Some(word) = self.pairs.get(&(low, high)) {
            return word.clone();
        }
        let (function, word) = (self.function, self.fresh(Type::I32));
        let sources = function
            .producer(low)
            .zip(function.producer(high))
            .filter(|(a, b)| a.kind == b.kind && depth > 0);
        let opcode = sources.and_then(|(op, _)| match op.kind {
            OpKind::Low(Low::Binary(it @ (Binary::Add | Binary::Sub | Binary::Mul))) => {
                Some(format!("{it}.rn.f16x2"))
            }
            OpKind::Low(Low::Math(Math::Fma)) => Some("fma.rn.f16x2".into()),
            OpKind::Low(Low::Unary(Unary::Negate)) => Some("neg.f16x2".into()),
            OpKind::Low(Low::Unary(Unary::Abs)) => Some("abs.f16x2".into()),
            OpKind::Low(Low::Unary(Unary::Keep)) => Some("mov.b32".into()),
            _ => None,
        });
        match opcode.zip(sources) {
            Some((opcode, (a, b))) => {
                let pairs: Vec<String> = a
                    .operands()
                    .zip(b.operands())
                    .map(|(a, b)| self.pair(a, b, depth - 1))
                    .collect();
                emit!(self, "{opcode} {word}, {}", pairs.join(", "));
            }
            None => {
                emit!(self, "mov.b32 {word}, {{{}, {}}}", self.register(low), self.register(high))
            }
        }
        self.pairs.insert((low, high), word.clone());
        word
    }
}
