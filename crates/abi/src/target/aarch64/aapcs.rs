//! The procedure call standard for AArch64.

use crate::target::convention::{
    Argument, Classification, Convention, PIECE_SIZE, Passing, Scalar, Structure, StructurePassing,
    StructureResult,
};

/// Of either kind, integer and vector.
const REGISTERS: usize = 8;
const MOST_INTEGER_PIECES: u64 = 2;
const MOST_REALS: u64 = 4;

/// The registers of one kind.
#[derive(Default)]
struct Bank {
    taken: usize,
    /// Once an argument has not fitted, no later one gets a register.
    is_closed: bool,
}

impl Bank {
    fn take(&mut self, count: usize, align: usize) -> bool {
        let end = self.taken.next_multiple_of(align) + count;
        self.is_closed |= end > REGISTERS;
        if !self.is_closed {
            self.taken = end;
        }
        !self.is_closed
    }
}

/// The callee widens small integers itself.
fn passing_of(pieces: &[Scalar]) -> Passing {
    match pieces {
        [Scalar::Complex(_)] => Passing::Adjacent,
        _ => Passing::Direct,
    }
}

/// The kind and number of the reals of a homogeneous floating-point aggregate.
fn reals_of(structure: &Structure) -> Option<(u8, usize)> {
    let kind = structure.fields.first()?.real_kind?;
    let count = structure.size / u64::from(kind);
    let is_uniform = structure.fields.iter().all(|field| field.real_kind == Some(kind));
    (is_uniform && count <= MOST_REALS).then_some((kind, count as usize))
}

#[derive(Debug)]
pub struct Aapcs;

impl Convention for Aapcs {
    fn structure_passing(&self, structure: &Structure) -> StructurePassing {
        let words = structure.size.div_ceil(PIECE_SIZE);
        StructurePassing::Pieces(match reals_of(structure) {
            _ if words == 0 => return StructurePassing::Unsupported,
            Some((kind, count)) => vec![Scalar::Real(kind); count],
            None if words > MOST_INTEGER_PIECES => return StructurePassing::AddressOfCopy,
            None if structure.align > PIECE_SIZE => vec![Scalar::Integer(16)],
            None => vec![Scalar::Integer(8); words as usize],
        })
    }

    fn join_result(&self, pieces: &[Scalar]) -> StructureResult {
        match pieces[0] {
            Scalar::Real(kind) => StructureResult::Reals { kind, count: pieces.len() as u8 },
            _ => StructureResult::Scalar(Scalar::Integer(16)),
        }
    }

    fn has_result_register(&self) -> bool {
        true
    }

    fn fortran_passes_structures_as_c(&self) -> bool {
        true
    }

    fn classify(&self, arguments: &[&[Scalar]], result: Option<Scalar>) -> Classification {
        let (mut integers, mut vectors) = (Bank::default(), Bank::default());
        let place = |&pieces: &&[Scalar]| {
            let fits = match pieces[0] {
                Scalar::Real(_) => vectors.take(pieces.len(), 1),
                Scalar::Complex(_) => vectors.take(2, 1),
                Scalar::Integer(16) => integers.take(2, 2),
                Scalar::Integer(_) | Scalar::Boolean => integers.take(pieces.len(), 1),
            };
            Argument { passing: passing_of(pieces), is_on_stack: !fits }
        };
        Classification {
            arguments: arguments.iter().map(place).collect(),
            result: result.map(|_| Passing::Direct),
            spare_integer_registers: REGISTERS - integers.taken,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::{Integer, Real};

    fn on_stack(call: &Classification) -> Vec<bool> {
        call.arguments.iter().map(|argument| argument.is_on_stack).collect()
    }

    #[test]
    fn an_aggregate_that_does_not_fit_closes_only_its_own_registers() {
        let triple = &[Real(4); 3][..];
        let call = Aapcs.classify(&[triple, triple, triple, &[Real(8)], &[Integer(4)]], None);
        assert_eq!(on_stack(&call), [false, false, true, true, false]);
        assert_eq!(call.spare_integer_registers, 7);
    }

    #[test]
    fn a_wide_integer_starts_at_an_even_register() {
        let call = Aapcs.classify(&[&[Integer(4)], &[Integer(16)]], None);
        assert_eq!(call.spare_integer_registers, 4);
    }
}
