//! The System V calling convention for x86-64.

use crate::target::convention::{
    Argument, Classification, Convention, PIECE_SIZE, Passing, Scalar, Structure, StructurePassing,
    StructureResult,
};

const INTEGER_REGISTERS: usize = 6;
const VECTOR_REGISTERS: usize = 8;
/// A longer structure is always on the stack.
const MOST_PIECES_IN_REGISTERS: usize = 2;

#[derive(Clone, Copy, Default)]
struct Registers {
    integer: usize,
    vector: usize,
}

impl Registers {
    /// Those that an argument needs, or `None` if it is never in registers.
    fn needed_by(pieces: &[Scalar]) -> Option<Registers> {
        let mut needed = Registers::default();
        for &piece in pieces {
            match piece {
                Scalar::Boolean => needed.integer += 1,
                Scalar::Integer(bytes) => needed.integer += usize::from(bytes.div_ceil(8)),
                Scalar::Real(10) => return None,
                Scalar::Real(_) | Scalar::Complex(4) => needed.vector += 1,
                Scalar::Complex(8) => needed.vector += 2,
                Scalar::Complex(_) => return None,
            }
        }
        (pieces.len() <= MOST_PIECES_IN_REGISTERS).then_some(needed)
    }

    /// Those that are left, if there are enough.
    fn without(self, taken: Registers) -> Option<Registers> {
        let integer = self.integer.checked_sub(taken.integer)?;
        Some(Registers { integer, vector: self.vector.checked_sub(taken.vector)? })
    }
}

/// The form that a scalar has as an argument and as a result alike.
fn usual_passing(scalar: Scalar) -> Passing {
    match scalar {
        Scalar::Boolean => Passing::ZeroExtended,
        Scalar::Integer(1 | 2) => Passing::SignExtended,
        Scalar::Complex(4) => Passing::Packed,
        Scalar::Complex(16) => Passing::Memory,
        _ => Passing::Direct,
    }
}

/// A piece is an integer unless it holds only reals.
fn pieces_of(structure: &Structure) -> Vec<Scalar> {
    let mut pieces = vec![Scalar::Real(8); structure.size.div_ceil(PIECE_SIZE) as usize];
    let integers = structure.fields.iter().filter(|field| field.real_kind.is_none());
    for byte in integers.flat_map(|field| field.bytes.clone()) {
        pieces[(byte / PIECE_SIZE) as usize] = Scalar::Integer(8);
    }
    pieces
}

#[derive(Debug)]
pub struct SystemV;

impl Convention for SystemV {
    fn structure_passing(&self, structure: &Structure) -> StructurePassing {
        let Structure { size, align, ref fields } = *structure;
        if size == 0 {
            StructurePassing::Unsupported
        } else if align > PIECE_SIZE && size == align {
            match fields.iter().find(|field| field.bytes == (0..size)) {
                Some(field) => StructurePassing::AsItsScalar(
                    field.real_kind.map_or(Scalar::Integer(size as u8), Scalar::Real),
                ),
                None => StructurePassing::Unsupported,
            }
        } else if size <= PIECE_SIZE * MOST_PIECES_IN_REGISTERS as u64 {
            StructurePassing::Pieces(pieces_of(structure))
        } else {
            StructurePassing::StackWords
        }
    }

    fn join_result(&self, pieces: &[Scalar]) -> StructureResult {
        use Scalar::{Complex, Integer, Real};
        match pieces {
            [Real(_), Real(_)] => StructureResult::Scalar(Complex(8)),
            [Integer(_), Real(_)] => StructureResult::Mixed { integer_offset: 0 },
            [Real(_), Integer(_)] => StructureResult::Mixed { integer_offset: PIECE_SIZE },
            _ => StructureResult::Scalar(Integer(16)),
        }
    }

    fn has_result_register(&self) -> bool {
        false
    }

    fn fortran_passes_structures_as_c(&self) -> bool {
        false
    }

    fn classify(&self, arguments: &[&[Scalar]], result: Option<Scalar>) -> Classification {
        let result = result.map(usual_passing);
        let mut free = Registers { integer: INTEGER_REGISTERS, vector: VECTOR_REGISTERS };
        if result == Some(Passing::Memory) {
            // Its address is a hidden first argument.
            free.integer -= 1;
        }
        let place = |&pieces: &&[Scalar]| {
            // An argument is wholly in registers or wholly on the stack.
            let left = Registers::needed_by(pieces).and_then(|needed| free.without(needed));
            free = left.unwrap_or(free);
            let is_on_stack = left.is_none();
            let passing = match *pieces {
                [Scalar::Complex(8)] if !is_on_stack => Passing::Split,
                [Scalar::Complex(kind)] if kind != 4 => Passing::Memory,
                [scalar] => usual_passing(scalar),
                _ => Passing::Direct,
            };
            Argument { passing, is_on_stack }
        };
        let arguments = arguments.iter().map(place).collect();
        Classification { arguments, result, spare_integer_registers: free.integer }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::{Complex, Integer, Real};

    #[test]
    fn a_structure_that_does_not_fit_leaves_its_registers_to_later_arguments() {
        let word = &[Integer(8)][..];
        let pair = &[Integer(8), Integer(8)][..];
        let call = SystemV.classify(&[word, pair, pair, pair, word], None);
        let on_stack: Vec<bool> =
            call.arguments.iter().map(|argument| argument.is_on_stack).collect();
        assert_eq!(on_stack, [false, false, false, true, false]);
        assert_eq!(call.spare_integer_registers, 0);
    }

    #[test]
    fn a_double_complex_is_split_only_while_two_registers_are_left() {
        let mut arguments = vec![&[Real(8)][..]; 5];
        arguments.extend([&[Complex(8)][..]; 2]);
        let call = SystemV.classify(&arguments, None);
        assert_eq!(call.arguments[5].passing, Passing::Split);
        assert_eq!(call.arguments[6].passing, Passing::Memory);
    }

    #[test]
    fn a_result_in_memory_takes_an_integer_register() {
        assert_eq!(SystemV.classify(&[], Some(Complex(16))).spare_integer_registers, 5);
        assert_eq!(SystemV.classify(&[], Some(Complex(8))).spare_integer_registers, 6);
    }
}
