//! Comparisons and selection, for every type.

use super::half::TO_DOUBLE;
use super::instruction::{COPY, Parts};
use super::integer::logic;
use super::{Decoded, Decoder};
use crate::lanes::{lanes, with_type};
use crate::program::Register;
use crate::syntax::{Class, Type};

/// The outcomes of a comparison, as bits.
const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

/// Each comparison, with the outcomes for which it holds.
const COMPARISONS: [(&str, u64); 18] = [
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
    ("lo", LESS),
    ("ls", LESS | EQUAL),
    ("hi", GREATER),
    ("hs", GREATER | EQUAL),
    ("equ", EQUAL | UNORDERED),
    ("neu", LESS | GREATER | UNORDERED),
    ("ltu", LESS | UNORDERED),
    ("leu", LESS | EQUAL | UNORDERED),
    ("gtu", GREATER | UNORDERED),
    ("geu", GREATER | EQUAL | UNORDERED),
    ("num", LESS | EQUAL | GREATER),
    ("nan", UNORDERED),
];

fn holds<T: PartialOrd>(a: T, b: T, outcomes: u64) -> bool {
    let outcome =
        (u64::from(a < b) * LESS) | (u64::from(a == b) * EQUAL) | (u64::from(a > b) * GREATER);
    (if outcome == 0 { UNORDERED } else { outcome }) & outcomes != 0
}

impl<'a> Decoder<'a> {
    pub(super) fn select(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let [ty] = parts.types()?;
        let compute = with_type!(Type { class: Class::Bits, ..ty }, T in [u16, u32, u64] => {
            lanes!(|a: T, b: T, c: bool| if c { a } else { b })
        });
        self.simple(parts, compute, &[ty, ty, Type::PREDICATE])
    }

    /// `setp` and `set`.
    pub(super) fn compare(&mut self, parts: &mut Parts<'a>) -> Decoded {
        let [result, ty] = match parts.opcode {
            "set" => parts.types()?,
            _ => [Type::PREDICATE, parts.types::<1>()?[0]],
        };
        let compared = if ty == Type::F16 { Type::F64 } else { ty };
        let compare = with_type!(compared, T in [u16, u32, u64, i16, i32, i64, f32, f64] => {
            lanes!(|a: T, b: T, outcomes: u64| holds(a, b, outcomes))
        });
        let (compare, outcomes) = (parts.supported(compare)?, parts.require(&COMPARISONS)?);
        let combination = ["and", "or", "xor"].into_iter().find(|name| parts.take(name));
        let (to, a, b, third) = match combination.and_then(|name| logic(name, Type::PREDICATE)) {
            Some(combine) => {
                let [to, a, b, c] = parts.operands()?;
                (to, a, b, Some((combine, self.source(c, Type::PREDICATE)?)))
            }
            None => parts.operands().map(|[to, a, b]| (to, a, b, None))?,
        };
        let mut from = [self.source(a, ty)?, self.source(b, ty)?, self.constant(outcomes)];
        for operand in from[..2].iter_mut().filter(|_| ty == Type::F16) {
            *operand = self.value(TO_DOUBLE, &[*operand]);
        }
        if parts.take("ftz") {
            self.flush_subnormals(&mut from[..2], ty);
        }
        let [to, opposite] = self.destinations(to)?;
        if result == Type::PREDICATE && opposite == Register::SINK && third.is_none() {
            self.emit(compare, to, &from);
            return Ok(());
        }
        let truth = self.value(compare, &from);
        let mut both = [truth, self.value(lanes!(|a: bool| !a), &[truth])];
        if let Some((combine, third)) = third {
            both = both.map(|each| self.value(combine, &[each, third]));
        }
        let when_true = self.constant(match result.class {
            Class::Predicate => 1,
            Class::Float => 1_f32.to_bits().into(),
            _ => u32::MAX.into(),
        });
        self.emit(lanes!(|a: bool, b: u64| u64::from(a) * b), to, &[both[0], when_true]);
        self.emit(COPY, opposite, &both[1..]);
        Ok(())
    }
}
