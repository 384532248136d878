//! Moves, memory accesses and addresses.

use super::convert::extend;
use super::instruction::{ADD, COPY, Location, Parts};
use super::{Decoded, Decoder};
use crate::lanes::{Lane, lanes, with_type};
use crate::memory::{
    LOCAL_WINDOW, PARAMETER_WINDOW, SHARED_WINDOW, WINDOW_BYTES, is_in_global_space,
};
use crate::program::{Access, Op, Register, Update};
use crate::syntax::{Class, Operand, Space, Type};

const ORDERS: [&str; 5] = ["volatile", "relaxed", "acquire", "release", "acq_rel"];
const HINTS: [&str; 11] = ["weak", "cta", "gpu", "sys", "ca", "cg", "cs", "lu", "cv", "wb", "wt"];

/// Makes an [`Update`] from an expression on values of one type.
macro_rules! update {
    ($T:ty, |$($name:ident),+| $body:expr) => {
        (|old, first, second| {
            let [$($name,)+ ..] = [old, first, second].map(<$T as Lane>::from_register);
            <$T as Lane>::to_register($body)
        }) as Update
    };
}

fn flushed(value: f32) -> f32 {
    if value.is_subnormal() { value * 0.0 } else { value }
}

fn update(operation: &str, ty: Type) -> Option<Update> {
    match (operation, ty.class) {
        // The hardware's adder for global memory has no subnormals in single precision.
        ("add", _) if ty == Type::F32 => {
            Some(update!(f32, |old, a| flushed(flushed(old) + flushed(a))))
        }
        ("add", Class::Float) if ty.bits == 64 => Some(update!(f64, |old, a| old + a)),
        ("inc", _) if ty == Type::U32 => {
            Some(update!(u32, |old, a| if old >= a { 0 } else { old + 1 }))
        }
        ("dec", _) if ty == Type::U32 => {
            Some(update!(u32, |old, a| if old == 0 || old > a { a } else { old - 1 }))
        }
        ("cas", Class::Bits) => with_type!(ty, T in [u16, u32, u64] => {
            update!(T, |old, expected, new| if old == expected { new } else { old })
        }),
        _ => with_type!(ty, T in [u32, u64, i32, i64] => Some(match operation {
            "add" => update!(T, |old, a| old.wrapping_add(a)),
            "min" => update!(T, |old, a| old.min(a)),
            "max" => update!(T, |old, a| old.max(a)),
            "and" => update!(T, |old, a| old & a),
            "or" => update!(T, |old, a| old | a),
            "xor" => update!(T, |old, a| old ^ a),
            "exch" => update!(T, |_old, a| a),
            _ => return None,
        }))?,
    }
}

impl<'a> Decoder<'a> {
    pub(super) fn mov(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let ([ty], [to, from]) = (parts.types()?, parts.operands()?);
        let ((Operand::Vector(pieces), _) | (_, Operand::Vector(pieces))) = (to, from) else {
            let class = if ty.class == Class::Float { Class::Bits } else { ty.class };
            return self.simple(parts, extend(Type { class, ..ty }), &[ty]);
        };
        if !matches!(pieces.len(), 2 | 4) || ty.bits < 8 * pieces.len() as u32 {
            return Err(parts.unsupported());
        }
        let piece = Type { class: Class::Bits, bits: ty.bits / pieces.len() as u32 };
        let mask = self.constant(u64::MAX >> (64 - piece.bits));
        let shifts: Vec<_> = (0..ty.bits.into())
            .step_by(piece.bits as usize)
            .map(|bits| self.constant(bits))
            .collect();
        if let Operand::Vector(_) = to {
            let whole = self.source(from, ty)?;
            for (operand, shift) in pieces.iter().zip(shifts) {
                let to = self.destination(operand)?;
                self.emit(
                    lanes!(|a: u64, n: u32, mask: u64| a >> (n % 64) & mask),
                    to,
                    &[whole, shift, mask],
                );
            }
            return Ok(());
        }
        let mut whole = Register::ZERO;
        for (operand, shift) in pieces.iter().zip(shifts) {
            let from = [whole, self.source(operand, piece)?, shift, mask];
            whole = self.value(
                lanes!(|a: u64, b: u64, n: u32, mask: u64| a | (b & mask) << (n % 64)),
                &from,
            );
        }
        let to = self.destination(to)?;
        self.emit(COPY, to, &[whole]);
        Ok(())
    }

    fn access(&mut self, parts: &mut Parts<'a>, operand: &Operand<'a>) -> Decoded<Access> {
        let ([ty], stated) = (parts.types()?, parts.space());
        let Operand::Address(address) = operand else { return Err("expected an address".into()) };
        let (Location { space, base, offset }, extra) = match **address {
            Operand::Name(name, extra) => (self.locate(name)?, extra),
            _ => (Location { space: None, base: self.source(address, Type::U64)?, offset: 0 }, 0),
        };
        let space = match (stated, space) {
            (Space::Param, Some(Space::Local)) => Space::Local,
            (Space::Param, None) if !self.is_kernel => Space::Local,
            (Space::Const, None | Some(Space::Global)) => Space::Global,
            (Space::Generic, Some(space)) => space,
            (_, Some(space)) if space != stated => {
                return Err("the variable is in another space".into());
            }
            _ => stated,
        };
        if ty.class == Class::Predicate {
            return Err(parts.unsupported());
        }
        parts.ignore(&HINTS);
        let is_read_only = parts.opcode == "ld" && space == Space::Global && parts.take("nc");
        self.program.reads_without_coherence |= is_read_only;
        let (offset, is_volatile) = (offset.wrapping_add(extra), parts.ignore(&ORDERS));
        Ok(Access {
            space,
            base,
            offset,
            ty,
            alignment: ty.bytes(),
            width: ty.bytes(),
            is_volatile,
            is_read_only,
        })
    }

    pub(super) fn load_or_store(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let (is_store, [first, second]) = (parts.opcode == "st", parts.operands()?);
        let (address, values) = if is_store { (first, second) } else { (second, first) };
        let values = if let Operand::Vector(values) = values {
            values
        } else {
            std::slice::from_ref(values)
        };
        if values.len() != parts.choose(&[("v2", 2), ("v4", 4)]).unwrap_or(1) {
            return Err("the number of values is not that of the instruction".into());
        }
        let mut access = self.access(parts, address)?;
        access.alignment *= values.len() as u64;
        access.width = access.alignment;
        if !is_store && values.len() > 1 {
            // An early element might overwrite the address. That of a `.nc` load is asked for later.
            let copy = if access.is_read_only { self.own_register() } else { self.scratch() };
            self.emit(COPY, copy, &[access.base]);
            access.base = copy;
        }
        for value in values {
            let op = match is_store {
                true => Op::Store { from: self.source(value, access.ty)?, access },
                false => Op::Load { to: self.destination(value)?, access },
            };
            self.ops.push(op);
            (access.alignment, access.width) = (access.ty.bytes(), 0);
            access.offset = access.offset.wrapping_add_unsigned(access.alignment);
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let operations = ["add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"];
        let operation = operations.into_iter().find(|name| parts.take(name));
        let [ty] = parts.types()?;
        let update = parts.supported(operation.and_then(|operation| update(operation, ty)))?;
        let (to, rest) = match parts.operands {
            [to, rest @ ..] if parts.opcode == "atom" => (self.destination(to)?, rest),
            all => (Register::SINK, all),
        };
        let (address, first, second) = match (rest, operation == Some("cas")) {
            ([address, value], false) => (address, value, value),
            ([address, expected, new], true) => (address, expected, new),
            _ => return Err("the atomic has the wrong number of operands".into()),
        };
        let operands = [self.source(first, ty)?, self.source(second, ty)?];
        let access = self.access(parts, address)?;
        self.ops.push(Op::Atomic { update, to, operands, access });
        Ok(())
    }

    /// `cvta` and `isspacep`.
    pub(super) fn change_space(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let window = match parts.space() {
            Space::Generic => return Err(parts.unsupported()),
            Space::Global | Space::Const => 0,
            Space::Shared => SHARED_WINDOW,
            Space::Local => LOCAL_WINDOW,
            Space::Param => PARAMETER_WINDOW,
        };
        let (to, from) = self.operands(parts, &[Type::U64])?;
        let opcode = parts.opcode;
        let compute = match opcode {
            "isspacep" if window == 0 => lanes!(|a: u64| is_in_global_space(a)),
            "isspacep" => lanes!(|a: u64, window: u64| a.wrapping_sub(window) < WINDOW_BYTES),
            _ if parts.take("to") => lanes!(|a: u64, window: u64| a.wrapping_sub(window)),
            _ => ADD,
        };
        let window = self.constant(window);
        self.emit(compute, to, &[from[0], window]);
        Ok(())
    }

    pub(super) fn stack(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let (to, bytes, alignment) = match (parts.opcode, parts.operands) {
            ("stacksave", [to]) => {
                let to = self.destination(to)?;
                self.emit(COPY, to, &[Register::STACK]);
                return Ok(());
            }
            ("stackrestore", [from]) => {
                let from = self.source(from, Type::U64)?;
                self.emit(COPY, Register::STACK, &[from]);
                return Ok(());
            }
            ("alloca", [to, bytes]) => (to, bytes, Some(8)),
            ("alloca", [to, bytes, Operand::Literal(alignment)]) => {
                (to, bytes, alignment.bits(Type::U32))
            }
            _ => return Err(parts.unsupported()),
        };
        // LLVM writes 0 for the default.
        let alignment =
            alignment.map(|n| n.max(8)).filter(|n| n.is_power_of_two() && *n <= 1 << 23);
        let alignment = alignment.ok_or("the alignment is not a power of two")?;
        let (to, bytes) = (self.destination(to)?, self.source(bytes, Type::U64)?);
        self.ops.push(Op::Allocate { to, bytes, alignment });
        Ok(())
    }
}
