//! Integer and bit instructions.

use super::instruction::{COPY, Parts};
use super::{Decoded, Decoder};
use crate::lanes::{Compute, lanes, with_type};
use crate::program::Register;
use crate::syntax::{Class, Type};

/// The low `count` bits.
fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// `bfe` on a value that is already extended to 64 bits.
fn extract(value: u64, is_signed: bool, position: u32, length: u32) -> u64 {
    let (position, length) = (position & 0xFF, length & 0xFF);
    let shifted = match is_signed {
        true => (value as i64).unbounded_shr(position) as u64,
        false => value.unbounded_shr(position),
    };
    let is_negative = is_signed && length > 0 && shifted >> (length.min(64) - 1) & 1 != 0;
    if is_negative { shifted | !low_bits(length) } else { shifted & low_bits(length) }
}

fn insert(field: u64, into: u64, position: u32, length: u32) -> u64 {
    let mask = low_bits(length & 0xFF).unbounded_shl(position & 0xFF);
    into & !mask | field.unbounded_shl(position & 0xFF) & mask
}

fn permute(low: u32, high: u32, selectors: u32) -> u32 {
    let bytes = join(low, high).to_le_bytes();
    u32::from_le_bytes([0, 4, 8, 12].map(|shift| {
        let byte = bytes[(selectors >> shift & 7) as usize];
        if selectors >> shift & 8 != 0 { ((byte as i8) >> 7) as u8 } else { byte }
    }))
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn look_up(a: u32, b: u32, c: u32, table: u32) -> u32 {
    let pick = |value: u32, wanted: u32| if wanted != 0 { value } else { !value };
    let rows = (0..8).filter(|row| table >> row & 1 != 0);
    rows.fold(0, |result, row| result | pick(a, row & 4) & pick(b, row & 2) & pick(c, row & 1))
}

pub fn logic(opcode: &str, ty: Type) -> Option<Compute> {
    with_type!(ty, T in [bool, u16, u32, u64] => match opcode {
        "and" => lanes!(|a: T, b: T| a & b),
        "or" => lanes!(|a: T, b: T| a | b),
        _ => lanes!(|a: T, b: T| a ^ b),
    })
}

fn add(ty: Type) -> Option<Compute> {
    with_type!(ty, T in integers => lanes!(|a: T, b: T| a.wrapping_add(b)))
}

/// The step of `mul`, and the type of its result.
fn product(parts: &mut Parts<'_>, ty: Type) -> Decoded<(Compute, Type)> {
    let (compute, bits) = if parts.take("lo") {
        (with_type!(ty, T in integers => lanes!(|a: T, b: T| a.wrapping_mul(b))), ty.bits)
    } else if parts.take("hi") {
        let high = with_type!(ty, T in integers => {
            lanes!(|a: T, b: T| (i128::from(a).wrapping_mul(b.into()) >> T::BITS) as T)
        });
        (high, ty.bits)
    } else {
        let wide = with_type!(ty, T in [u16, u32, i16, i32] => {
            lanes!(|a: T, b: T| i64::from(a).wrapping_mul(b.into()))
        });
        (wide.filter(|_| parts.take("wide")), 2 * ty.bits)
    };
    Ok((parts.supported(compute)?, Type { bits, ..ty }))
}

impl<'a> Decoder<'a> {
    // What one type's row of `with_type!` needs is redundant in another's.
    #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
    pub(super) fn integer(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let (opcode, [ty], word) = (parts.opcode, parts.types()?, Type::U32);
        let only_32 = |compute| Some(compute).filter(|_| ty.bits == 32);
        let (compute, sources): (Option<Compute>, &[Type]) = match opcode {
            "add" | "sub" | "mad" if parts.take("cc") => return self.carrying(parts, false, true),
            "addc" | "subc" | "madc" => {
                let sets_carry = parts.take("cc");
                return self.carrying(parts, true, sets_carry);
            }
            "add" if parts.take("sat") => {
                (only_32(lanes!(|a: i32, b: i32| a.saturating_add(b))), &[ty; 2])
            }
            "sub" if parts.take("sat") => {
                (only_32(lanes!(|a: i32, b: i32| a.saturating_sub(b))), &[ty; 2])
            }
            "add" => (add(ty), &[ty; 2]),
            "sub" => {
                (with_type!(ty, T in integers => lanes!(|a: T, b: T| a.wrapping_sub(b))), &[ty; 2])
            }
            "mul" => (Some(product(parts, ty)?.0), &[ty; 2]),
            "mad" => {
                let (multiply, result) = product(parts, ty)?;
                let (to, from) = self.operands(parts, &[ty, ty, result])?;
                let product = self.value(multiply, &from[..2]);
                self.emit(parts.supported(add(result))?, to, &[product, from[2]]);
                return Ok(());
            }
            // The ISA leaves division by zero open. It never traps.
            "div" => (
                with_type!(ty, T in integers => {
                    lanes!(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_div(b) })
                }),
                &[ty; 2],
            ),
            "rem" => (
                with_type!(ty, T in integers => {
                    lanes!(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_rem(b) })
                }),
                &[ty; 2],
            ),
            "min" => (with_type!(ty, T in integers => lanes!(|a: T, b: T| a.min(b))), &[ty; 2]),
            "max" => (with_type!(ty, T in integers => lanes!(|a: T, b: T| a.max(b))), &[ty; 2]),
            "abs" => {
                (with_type!(ty, T in [i16, i32, i64] => lanes!(|a: T| a.wrapping_abs())), &[ty])
            }
            "neg" => {
                (with_type!(ty, T in [i16, i32, i64] => lanes!(|a: T| a.wrapping_neg())), &[ty])
            }
            "and" | "or" | "xor" => (logic(parts.opcode, ty), &[ty; 2]),
            "not" => (with_type!(ty, T in [bool, u16, u32, u64] => lanes!(|a: T| !a)), &[ty]),
            "cnot" => (with_type!(ty, T in [u16, u32, u64] => lanes!(|a: T| a == 0)), &[ty]),
            "shl" => (
                with_type!(ty, T in [u16, u32, u64] => lanes!(|a: T, n: u32| a.unbounded_shl(n))),
                &[ty, word],
            ),
            "shr" => (
                with_type!(ty, T in integers => lanes!(|a: T, n: u32| a.unbounded_shr(n))),
                &[ty, word],
            ),
            "popc" => (with_type!(ty, T in [u32, u64] => lanes!(|a: T| a.count_ones())), &[ty]),
            "clz" => (with_type!(ty, T in [u32, u64] => lanes!(|a: T| a.leading_zeros())), &[ty]),
            "brev" => (with_type!(ty, T in [u32, u64] => lanes!(|a: T| a.reverse_bits())), &[ty]),
            "bfind" if parts.take("shiftamt") => (
                with_type!(ty, T in [u32, u64] => {
                    lanes!(|a: T| if a == 0 { u32::MAX } else { a.leading_zeros() })
                }),
                &[ty],
            ),
            "bfind" => (
                with_type!(ty, T in [u32, u64, i32, i64] => lanes!(|a: T| {
                    (if i128::from(a) < 0 { !a } else { a }).checked_ilog2().unwrap_or(u32::MAX)
                })),
                &[ty],
            ),
            "bfe" => (
                with_type!(ty, T in [u32, u64, i32, i64] => {
                    lanes!(|a: T, at: u32, n: u32| extract(a as u64, T::MIN != 0, at, n) as T)
                }),
                &[ty, word, word],
            ),
            "bfi" => (
                with_type!(ty, T in [u32, u64] => {
                    lanes!(|a: T, b: T, at: u32, n: u32| insert(a.into(), b.into(), at, n) as T)
                }),
                &[ty, ty, word, word],
            ),
            "prmt" => (only_32(lanes!(|a: u32, b: u32, c: u32| permute(a, b, c))), &[ty; 3]),
            "lop3" => {
                (only_32(lanes!(|a: u32, b: u32, c: u32, t: u32| look_up(a, b, c, t))), &[ty; 4])
            }
            "shf" => {
                let is_left = parts.require(&[("l", true), ("r", false)])?;
                (
                    only_32(match (is_left, parts.require(&[("wrap", true), ("clamp", false)])?) {
                        (true, true) => {
                            lanes!(|a: u32, b: u32, n: u32| join(a, b) << (n % 32) >> 32)
                        }
                        (true, false) => {
                            lanes!(|a: u32, b: u32, n: u32| join(a, b) << n.min(32) >> 32)
                        }
                        (false, true) => {
                            lanes!(|a: u32, b: u32, n: u32| (join(a, b) >> (n % 32)) as u32)
                        }
                        (false, false) => {
                            lanes!(|a: u32, b: u32, n: u32| (join(a, b) >> n.min(32)) as u32)
                        }
                    }),
                    &[ty; 3],
                )
            }
            _ => (None, &[]),
        };
        self.simple(parts, compute, sources)
    }

    /// The sums and differences that take or set the carry flag.
    fn carrying(&mut self, parts: &mut Parts<'a>, takes_carry: bool, sets_carry: bool) -> Decoded {
        let [ty] = parts.types()?;
        let is_product = parts.opcode.starts_with("mad");
        let (to, mut from) = self.operands(parts, &[ty; 3][..2 + usize::from(is_product)])?;
        if is_product {
            from = vec![self.value(product(parts, ty)?.0, &from[..2]), from[2]];
        }
        from.push(if takes_carry { Register::CARRY } else { Register::ZERO });
        let unsigned = Type { class: Class::Unsigned, ..ty };
        let steps = with_type!(unsigned, T in [u32, u64] => match parts.opcode.starts_with("sub") {
            true => [
                lanes!(|a: T, b: T, c: bool| a.borrowing_sub(b, c).0),
                lanes!(|a: T, b: T, c: bool| a.borrowing_sub(b, c).1),
            ],
            false => [
                lanes!(|a: T, b: T, c: bool| a.carrying_add(b, c).0),
                lanes!(|a: T, b: T, c: bool| a.carrying_add(b, c).1),
            ],
        });
        let [result, carry] = parts.supported(steps)?;
        let result = self.value(result, &from);
        self.emit(carry, if sets_carry { Register::CARRY } else { Register::SINK }, &from);
        self.emit(COPY, to, &[result]);
        Ok(())
    }
}
