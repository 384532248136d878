//! How arguments and results travel: gfortran's convention, and C's for BIND(C).

use crate::types::{is_string, register};
use ferrotran_ir::{self as ir, Float, Value};
use ferrotran_sema::program::{
    Convention, Dummy, Indirection, Length, Object, Passing, Procedure, Program, Shape, Storage,
    Type, Variable,
};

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
    /// Through a leading address, and for a string its length.
    Memory,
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
            pieces(program, object).map_or(Mode::Address, Mode::Registers)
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
        Type::Character(_) if size == 1 => Some(vec![ir::Type::I8]),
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
    procedure.dummies.iter().flatten().find_map(|dummy| {
        let Dummy::Variable(variable) = dummy else { return None };
        let variable = &program.variables[*variable];
        match mode(program, variable, Convention::C) {
            Mode::Address if passing(variable).value => {
                Some(format!("a VALUE structure as large as `{}`", variable.name))
            }

            _ => None,
        }
    })
}
