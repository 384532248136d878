//! How arguments and results travel: gfortran's convention, and C's for BIND(C).

use crate::context::types::{is_string, register};
use ferrotran_ir::{self as ir, Float, Value};
use ferrotran_sema::program::{
    Convention, Dummy, Indirection, Length, Object, Passing, Procedure, Program, Shape, Storage,
    Type, Variable, VariableId,
};

/// The bytes in a VALUE structure of a BIND(C) procedure.
const LARGEST_C_VALUE: u64 = 4096;

#[derive(Clone, PartialEq)]
pub enum Mode {
    /// The address of the first element, or of the code.
    Address,
    /// Of rank 0, for the first element, if the dummy is polymorphic and has an explicit shape.
    Descriptor,
    /// The address of an allocatable or pointer itself.
    Holder,
    /// The value, in these pieces.
    Registers(Vec<ir::Type>),
}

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
    /// These follow all the arguments. The length counts characters.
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
        _ if object.indirection != Indirection::Direct => Mode::Holder,
        Shape::Assumed(_) | Shape::AssumedRank => Mode::Descriptor,
        _ if c_string || object.ty.is_polymorphic() => Mode::Descriptor,
        Shape::Scalar if passing(variable).value => {
            let words = || stack_words(program, object).filter(|_| convention == Convention::C);
            pieces(program, object).or_else(words).map_or(Mode::Address, Mode::Registers)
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
    match pieces(program, object).as_deref() {
        Some(&[only]) => Returned::Register(only),
        Some([ir::Type::I64, ir::Type::I64]) => Returned::Register(ir::Type::I128),
        Some([ir::Type::Float(_), ir::Type::Float(_)]) => {
            Returned::Register(ir::Type::Complex(Float::F64))
        }
        Some([ir::Type::I64, _]) => Returned::Mixed(0),
        Some([_, ir::Type::I64]) => Returned::Mixed(8),
        _ => Returned::Memory,
    }
}

/// The registers that hold a scalar, by the System V rules: a structure of up to 16 bytes goes in
/// 8-byte pieces, each an integer unless it holds only floats.
fn pieces(program: &Program, object: &Object) -> Option<Vec<ir::Type>> {
    if let Some(scalar) = register(object.ty) {
        return Some(vec![scalar]);
    }
    let size = program.element_size(object)?;
    match object.ty {
        Type::Character(kind) if size == kind.into() => {
            Some(vec![crate::context::types::integer(kind)])
        }
        Type::Derived(id)
            if (1..=16).contains(&size)
                && program.align_of(object.ty) <= 8
                && !program.derived_types[id].owns_memory =>
        {
            let mut pieces = vec![ir::Type::F64; size.div_ceil(8) as usize];
            mark_integers(program, object, 0, &mut pieces);
            Some(pieces)
        }
        _ => None,
    }
}

/// The pieces of a structure that C passes on the stack.
fn stack_words(program: &Program, object: &Object) -> Option<Vec<ir::Type>> {
    let size = program.element_size(object).filter(|size| (17..=LARGEST_C_VALUE).contains(size))?;
    (object.ty.derived().is_some() && program.align_of(object.ty) <= 8)
        .then(|| vec![ir::Type::I64; size.div_ceil(8) as usize])
}

/// A structure that does not fit the registers goes on the stack whole. To put it there, whatever
/// goes on the stack is passed last, after enough padding to use the integer registers up.
pub struct Stacking {
    /// For each dummy.
    pub is_stacked: Vec<bool>,
    pub padding: usize,
}

/// `None` unless a structure goes on the stack.
pub fn stacking(program: &Program, procedure: &Procedure) -> Option<Stacking> {
    if procedure.convention != Convention::C {
        return None;
    }
    let (mut integers, mut floats) =
        (6 - usize::from(returned(program, procedure) == Returned::Memory), 8);
    let (mut is_stacked, mut is_needed) = (Vec::new(), false);
    for id in dummies(procedure) {
        let variable = &program.variables[id];
        let Mode::Registers(pieces) = mode(program, variable, Convention::C) else {
            is_stacked.push(integers == 0);
            integers = integers.saturating_sub(1);
            continue;
        };
        let registers = |piece: &ir::Type| match piece {
            ir::Type::Float(Float::F80) | ir::Type::Complex(Float::F80 | Float::F128) => (0, 9),
            ir::Type::Complex(Float::F64) => (0, 2),
            ir::Type::Float(_) | ir::Type::Complex(_) => (0, 1),
            _ => (piece.size().div_ceil(8) as usize, 0),
        };
        let wanted = pieces.iter().map(registers).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        let fits = pieces.len() <= 2 && wanted.0 <= integers && wanted.1 <= floats;
        if fits {
            (integers, floats) = (integers - wanted.0, floats - wanted.1);
        }
        is_needed |= !fits && pieces.len() > 1;
        is_stacked.push(!fits);
    }
    is_needed.then_some(Stacking { is_stacked, padding: integers })
}

fn mark_integers(program: &Program, object: &Object, offset: u64, pieces: &mut [ir::Type]) {
    let size = program.storage_of(object).map_or(0, |(size, _)| size);
    match (object.indirection, object.ty) {
        (Indirection::Direct, Type::Real(_) | Type::Complex(_)) => {}
        (Indirection::Direct, Type::Derived(id)) => {
            let derived = &program.derived_types[id];
            for start in (offset..offset + size).step_by(derived.size.max(1) as usize) {
                for component in &derived.components {
                    mark_integers(program, &component.object, start + component.offset, pieces);
                }
            }
        }
        _ => (offset..offset + size).for_each(|byte| pieces[byte as usize / 8] = ir::Type::I64),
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
                Some(format!("a VALUE structure as large or as aligned as `{}`", variable.name))
            }

            _ => None,
        }
    })
}
