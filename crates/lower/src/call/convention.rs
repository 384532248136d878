//! How arguments and results travel: gfortran's convention, and C's for BIND(C).

use crate::context::types::{integer, is_string, register, scalar_type};
use ferrotran_abi::target::convention::{JoinedResult, PIECE_SIZE, Scalar, StructurePassing};
use ferrotran_ir::{self as ir, Value};
use ferrotran_sema::program::{
    Convention, Dummy, Indirection, Length, Object, Passing, Procedure, Program, Shape, Storage,
    Type, Variable, VariableId,
};
use std::ops::Range;

/// The most bytes that a VALUE structure of a BIND(C) procedure may have.
const LARGEST_C_VALUE: u64 = 1 << 16;

/// What is passed for a dummy.
#[derive(Clone, PartialEq)]
pub enum Mode {
    /// The address of the first element, or of the code.
    Address,
    /// The address of a descriptor. For a polymorphic dummy of explicit shape it has rank 0, and
    /// describes the first element.
    Descriptor,
    /// The address of an allocatable or pointer itself.
    AllocatableOrPointer,
    /// The value, in these pieces.
    Registers(Vec<ir::Type>),
}

/// How a procedure gives its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Returned {
    Nothing,
    /// The number of an alternate return.
    Code,
    Register(ir::Type),
    /// Two words, of which only the one at this offset is an integer.
    Mixed(u64),
    /// Through a leading address, and for a string its length.
    Memory,
}

impl Returned {
    pub fn register(self) -> Option<ir::Type> {
        match self {
            Returned::Register(ty) => Some(ty),
            Returned::Mixed(_) => Some(ir::Type::I128),
            _ => None,
        }
    }
}

/// One argument, as the machine passes it.
#[derive(Clone, Default)]
pub struct Actual {
    pub values: Vec<Value>,
    /// Hidden arguments, which follow all the others: whether an optional VALUE argument is
    /// present, and the characters in a string.
    pub present: Option<Value>,
    pub length: Option<Value>,
}

impl From<Value> for Actual {
    fn from(value: Value) -> Actual {
        Actual { values: vec![value], ..Actual::default() }
    }
}

/// The dummies that are not alternate returns.
pub fn dummies(procedure: &Procedure) -> impl Iterator<Item = VariableId> {
    procedure.dummies.iter().flatten().filter_map(|dummy| dummy.variable())
}

pub fn passing(variable: &Variable) -> Passing {
    match variable.storage {
        Storage::Dummy(passing) => passing,
        _ => Passing::default(),
    }
}

pub fn mode(program: &Program, variable: &Variable, convention: Convention) -> Mode {
    let object = &variable.object;
    let c_string = convention == Convention::C && matches!(object.length, Some(Length::Assumed));
    match object.shape {
        _ if object.indirection != Indirection::Direct => Mode::AllocatableOrPointer,
        Shape::Assumed(_) | Shape::AssumedRank => Mode::Descriptor,
        _ if c_string || object.ty.is_polymorphic() => Mode::Descriptor,
        Shape::Scalar if passing(variable).value => {
            let words = || stack_words(program, object).filter(|_| convention == Convention::C);
            pieces(program, object, convention)
                .or_else(words)
                .map_or(Mode::Address, Mode::Registers)
        }
        _ => Mode::Address,
    }
}

/// The string whose length follows the arguments, if this dummy has one.
pub fn hidden_length<'p>(
    program: &'p Program,
    object: &'p Object,
    convention: Convention,
) -> Option<&'p Object> {
    let object = match object.ty {
        Type::Procedure(interface) if object.indirection == Indirection::Direct => {
            &program.variables[program.procedures[interface].result?].object
        }
        _ => object,
    };
    (convention == Convention::Fortran && is_string(object.ty)).then_some(object)
}

pub fn has_presence_flag(variable: &Variable, mode: &Mode) -> bool {
    passing(variable).optional && matches!(mode, Mode::Registers(_))
}

pub fn returned(program: &Program, procedure: &Procedure) -> Returned {
    let Some(result) = procedure.result else {
        let alternates =
            procedure.dummies.iter().flatten().any(|&dummy| dummy == Dummy::AlternateReturn);
        return if alternates { Returned::Code } else { Returned::Nothing };
    };
    let object = &program.variables[result].object;
    let fortran_string = is_string(object.ty) && procedure.convention == Convention::Fortran;
    if fortran_string
        || object.indirection != Indirection::Direct
        || !matches!(object.shape, Shape::Scalar)
    {
        return Returned::Memory;
    }
    let Some(pieces) = pieces(program, object, procedure.convention) else {
        return Returned::Memory;
    };
    if let [only] = pieces[..] {
        return Returned::Register(only);
    }
    match program.host.convention.join_result(&scalars(&pieces)) {
        Some(JoinedResult::Scalar(joined)) => Returned::Register(scalar_type(joined)),
        Some(JoinedResult::Mixed { integer_offset }) => Returned::Mixed(integer_offset),
        None => Returned::Memory,
    }
}

fn scalars(pieces: &[ir::Type]) -> Vec<Scalar> {
    pieces.iter().map(|&piece| piece.into()).collect()
}

/// The scalars that stand for a value that may travel in registers.
fn pieces(program: &Program, object: &Object, of: Convention) -> Option<Vec<ir::Type>> {
    if let Some(scalar) = register(object.ty) {
        return Some(vec![scalar]);
    }
    let convention = program.host.convention;
    let size = program.element_size(object)?;
    match object.ty {
        Type::Character(kind) if size == kind.into() => Some(vec![integer(kind)]),
        Type::Derived(id) if !program.derived_types[id].owns_memory => {
            match convention.structure_passing(size, program.align_of(object.ty)) {
                StructurePassing::Pieces => {
                    let mut integers = Vec::new();
                    find_integer_bytes(program, object, 0, &mut integers);
                    Some(convention.pieces(size, &integers).into_iter().map(scalar_type).collect())
                }
                // A procedure of Fortran's own convention takes its address.
                StructurePassing::AsItsScalar if of == Convention::C => {
                    let mut parts =
                        program.derived_types[id].components.iter().map(|it| &it.object);
                    let fills =
                        |it: &&Object| program.storage_of(it).is_some_and(|it| it.0 == size);
                    pieces(program, parts.find(fills)?, of)
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The pieces of a structure that C passes on the stack.
fn stack_words(program: &Program, object: &Object) -> Option<Vec<ir::Type>> {
    object.ty.derived()?;
    let size = program.element_size(object).filter(|&size| size <= LARGEST_C_VALUE)?;
    let passing = program.host.convention.structure_passing(size, program.align_of(object.ty));
    (passing == StructurePassing::StackWords)
        .then(|| vec![ir::Type::I64; size.div_ceil(PIECE_SIZE) as usize])
}

/// A structure that does not fit the registers goes on the stack whole. To put it there, whatever
/// goes on the stack is passed last, after enough padding to use the integer registers up.
pub struct Stacking {
    /// For each dummy.
    pub is_stacked: Vec<bool>,
    /// For each dummy, the idle words before it: those of the registers, or one that aligns it.
    pub padding: Vec<usize>,
}

/// `None` unless a structure goes on the stack.
pub fn stacking(program: &Program, procedure: &Procedure) -> Option<Stacking> {
    if procedure.convention != Convention::C {
        return None;
    }
    let address = || scalars(&[ir::Type::Ptr]);
    let returned = returned(program, procedure);
    let mut arguments = Vec::new();
    if returned == Returned::Memory {
        arguments.push(address());
    }
    let first_dummy = arguments.len();
    for id in dummies(procedure) {
        arguments.push(match mode(program, &program.variables[id], Convention::C) {
            Mode::Registers(pieces) => scalars(&pieces),
            _ => address(),
        });
    }
    let arguments: Vec<&[Scalar]> = arguments.iter().map(Vec::as_slice).collect();
    let call = program.host.convention.classify(&arguments, returned.register().map(Scalar::from));
    let mut placed = arguments.iter().zip(&call.arguments);
    let has_stacked_structure =
        placed.any(|(pieces, argument)| pieces.len() > 1 && argument.is_on_stack);
    let is_stacked = Vec::from_iter(call.arguments[first_dummy..].iter().map(|it| it.is_on_stack));
    let (mut spare_registers, mut offset) = (call.spare_integer_registers, 0_u64);
    let padding = dummies(procedure).zip(&is_stacked).map(|(id, is_stacked)| {
        if !is_stacked {
            return 0;
        }
        let variable = &program.variables[id];
        let (size, align, is_structure) = match mode(program, variable, Convention::C) {
            Mode::Registers(pieces) => {
                let size = pieces.iter().map(|piece| piece.size()).sum();
                (size, program.align_of(variable.object.ty), pieces.len() > 1)
            }
            _ => (PIECE_SIZE, PIECE_SIZE, false),
        };
        let gap = offset.next_multiple_of(align.max(PIECE_SIZE)) - offset;
        offset += gap + size.next_multiple_of(PIECE_SIZE);
        // A scalar is aligned without our help.
        std::mem::take(&mut spare_registers)
            + if is_structure { (gap / PIECE_SIZE) as usize } else { 0 }
    });
    let padding = padding.collect();
    has_stacked_structure.then_some(Stacking { is_stacked, padding })
}

/// Adds the bytes of an object at this offset that hold anything but reals.
fn find_integer_bytes(
    program: &Program,
    object: &Object,
    offset: u64,
    found: &mut Vec<Range<u64>>,
) {
    let size = program.storage_of(object).map_or(0, |(size, _)| size);
    match (object.indirection, object.ty) {
        (Indirection::Direct, Type::Real(_) | Type::Complex(_)) => {}
        (Indirection::Direct, Type::Derived(id)) => {
            let derived = &program.derived_types[id];
            for start in (offset..offset + size).step_by(derived.size.max(1) as usize) {
                for component in &derived.components {
                    find_integer_bytes(program, &component.object, start + component.offset, found);
                }
            }
        }
        _ => found.push(offset..offset + size),
    }
}

/// Why C could not call the procedure as we would, or be called as it, if that is so.
pub fn c_obstacle(program: &Program, procedure: &Procedure) -> Option<String> {
    if procedure.convention != Convention::C {
        return None;
    }
    let result = procedure.result.map(|result| &program.variables[result]);
    if let Some(result) =
        result.filter(|result| matches!(program.element_size(&result.object), Some(1..=16)))
        && returned(program, procedure) == Returned::Memory
    {
        return Some(format!("the type of the result `{}`", result.name));
    }
    dummies(procedure).find_map(|id| {
        let variable = &program.variables[id];
        match mode(program, variable, Convention::C) {
            Mode::Address if passing(variable).value => {
                Some(format!("a VALUE structure that is empty or as large as `{}`", variable.name))
            }

            _ => None,
        }
    })
}
