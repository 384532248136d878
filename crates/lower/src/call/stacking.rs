//! A structure that does not fit the registers goes on the stack whole. To put it there with scalars
//! alone, whatever goes on the stack is passed last, as integer words, after enough padding to use
//! the integer registers up.

use crate::call::convention::{self, Mode, Returned};
use crate::context::Lowerer;
use ferrotran_abi::target::convention::{PIECE_SIZE, Scalar};
use ferrotran_ir::{self as ir, Build, ResultForm, Value};
use ferrotran_sema::program::{Convention, Procedure, Program, Runs};

/// One argument as the machine sees it: a scalar, or the pieces of a structure.
type Group = Vec<ir::Type>;

#[derive(Clone, Copy)]
enum Place {
    Registers,
    /// After so many idle words: those of the spare registers, or one that aligns it.
    Stack {
        padding: u64,
    },
}

fn size_of(group: &[ir::Type]) -> u64 {
    group.iter().map(|piece| piece.size()).sum()
}

/// Its pieces are words already.
fn is_in_words(group: &[ir::Type]) -> bool {
    group.iter().all(|&piece| matches!(piece, ir::Type::I64 | ir::Type::Ptr))
}

/// `groups` has what leads for the result, then the dummies, then the hidden arguments. Gives `None`
/// unless a structure goes on the stack.
fn places(
    program: &Program,
    procedure: &Procedure,
    is_gfortrans: bool,
    groups: &[Group],
) -> Option<Vec<Place>> {
    let host = program.host.convention;
    let follows_c = procedure.convention == Convention::C
        || is_gfortrans
        || host.fortran_passes_structures_as_c() && procedure.runs != Runs::AsKernel;
    if !follows_c || groups.iter().all(|group| group.len() == 1) {
        return None;
    }
    let returned = convention::returned(program, procedure);
    let outside_registers = usize::from(match returned {
        Returned::Memory(ResultForm::Plain) => false,
        Returned::Memory(ResultForm::Structure) => host.has_result_register(),
        Returned::Memory(_) => true,
        _ => false,
    });
    let groups = &groups[outside_registers..];
    let scalars = Vec::from_iter(groups.iter().map(|group| convention::scalars(group)));
    let scalars = Vec::from_iter(scalars.iter().map(Vec::as_slice));
    let call = host.classify(&scalars, returned.register().map(Scalar::from));
    let placed = || groups.iter().zip(&call.arguments);
    if !placed().any(|(group, argument)| group.len() > 1 && argument.is_on_stack) {
        return None;
    }

    // Only a structure has several pieces, and they need not show its alignment.
    let mut structure_aligns = convention::dummies(procedure).filter_map(|id| {
        let variable = &program.variables[id];
        let mode = convention::mode(program, variable, procedure.convention);
        matches!(mode, Mode::Registers(pieces) if pieces.len() > 1)
            .then(|| program.align_of(variable.object.ty))
    });
    let (mut spare_registers, mut offset) = (call.spare_integer_registers as u64, 0_u64);
    let mut places = vec![Place::Registers; outside_registers];
    for (group, argument) in placed() {
        let of_structure = if group.len() > 1 { structure_aligns.next() } else { None };
        if !argument.is_on_stack {
            places.push(Place::Registers);
            continue;
        }
        let align = of_structure.unwrap_or(group[0].align()).max(PIECE_SIZE);
        let gap = offset.next_multiple_of(align) - offset;
        offset += gap + size_of(group).next_multiple_of(PIECE_SIZE);
        let padding = std::mem::take(&mut spare_registers) + gap / PIECE_SIZE;
        places.push(Place::Stack { padding });
    }
    Some(places)
}

impl Lowerer<'_, '_> {
    /// The operands of a call whose arguments are these.
    pub fn arranged_arguments(
        &mut self,
        procedure: &Procedure,
        is_gfortrans: bool,
        arguments: &[&[Value]],
    ) -> Vec<Value> {
        let groups = Vec::from_iter(arguments.iter().map(|values| self.function().types(values)));
        let Some(places) = places(self.program, procedure, is_gfortrans, &groups) else {
            return arguments.concat();
        };
        let (mut first, mut last) = (Vec::new(), Vec::new());
        for ((&values, group), place) in arguments.iter().zip(&groups).zip(places) {
            let Place::Stack { padding } = place else {
                first.extend(values);
                continue;
            };
            last.extend(vec![self.i64(0); padding as usize]);
            match is_in_words(group) {
                true => last.extend(values),
                false => last.extend(self.recut(values, &words_for(group))),
            }
        }
        [first, last].concat()
    }

    /// Adds the parameters that [`Self::arranged_arguments`] fills, and gives each group's values.
    pub fn add_arranged_parameters(
        &mut self,
        procedure: &Procedure,
        groups: &[Group],
    ) -> Vec<Vec<Value>> {
        let places = places(self.program, procedure, false, groups);
        let places = places.unwrap_or_else(|| vec![Place::Registers; groups.len()]);
        let mut values = vec![Vec::new(); groups.len()];
        let mut order = Vec::from_iter(0..groups.len());
        order.sort_by_key(|&position| matches!(places[position], Place::Stack { .. }));
        for position in order {
            let group = &groups[position];
            if let Place::Stack { padding } = places[position] {
                self.add_parameters_of(&vec![ir::Type::I64; padding as usize]);
                if !is_in_words(group) {
                    let words = self.add_parameters_of(&words_for(group));
                    values[position] = self.recut(&words, group);
                    continue;
                }
            }
            values[position] = self.add_parameters_of(group);
        }
        values
    }

    fn add_parameters_of(&mut self, types: &[ir::Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.add_parameter(ty)).collect()
    }

    /// The bytes of these values, one after another, as values of other types.
    fn recut(&mut self, values: &[Value], types: &[ir::Type]) -> Vec<Value> {
        let size = size_of(types).max(size_of(&self.function().types(values)));
        let room = self.alloca(size, 2 * PIECE_SIZE);
        self.store_pieces(room, values);
        self.load_adjacent(room, types)
    }

    pub fn store_pieces(&mut self, address: Value, pieces: &[Value]) {
        let mut offset = 0;
        for &piece in pieces {
            self.store_at(address, offset, piece);
            offset += self.ty(piece).size();
        }
    }

    pub fn load_adjacent(&mut self, address: Value, types: &[ir::Type]) -> Vec<Value> {
        let mut end = 0;
        let load = |&ty: &ir::Type| {
            end += ty.size();
            self.load_at(address, end - ty.size(), ty)
        };
        types.iter().map(load).collect()
    }
}

fn words_for(group: &[ir::Type]) -> Group {
    vec![ir::Type::I64; size_of(group).div_ceil(PIECE_SIZE) as usize]
}
