//! How arguments and results travel: gfortran's convention, and C's for BIND(C).

use crate::context::types::{integer, is_string, register, scalar_type};
use ferrotran_abi::target::convention::{
    Field, LARGEST_IN_REGISTERS, PIECE_SIZE, Scalar, Structure, StructurePassing, StructureResult,
};
use ferrotran_ir::{self as ir, Reals, ResultForm, Value};
use ferrotran_sema::program::{
    Convention, Dummy, Indirection, Length, Object, Passing, Procedure, Program, Shape, Storage,
    Type, Variable, VariableId,
};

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
    Memory(ResultForm),
}

impl Returned {
    pub fn form(self) -> ResultForm {
        match self {
            Returned::Memory(form) => form,
            Returned::Mixed(_) => ResultForm::Mixed,
            _ => ResultForm::Plain,
        }
    }

    pub fn is_in_memory(self) -> bool {
        matches!(self, Returned::Memory(_))
    }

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
        return Returned::Memory(ResultForm::Plain);
    }
    let Some(pieces) = pieces(program, object, procedure.convention) else {
        let is_structure =
            matches!(object.ty, Type::Derived(_)) && program.element_size(object).is_some();
        return Returned::Memory(if is_structure {
            ResultForm::Structure
        } else {
            ResultForm::Plain
        });
    };
    if let [only] = pieces[..] {
        return Returned::Register(only);
    }
    match program.host.convention.join_result(&scalars(&pieces)) {
        StructureResult::Scalar(joined) => Returned::Register(scalar_type(joined)),
        StructureResult::Mixed { integer_offset } => Returned::Mixed(integer_offset),
        StructureResult::Reals { kind, count } => {
            Returned::Memory(ResultForm::Reals(Reals { bytes: kind, count }))
        }
    }
}

pub fn scalars(pieces: &[ir::Type]) -> Vec<Scalar> {
    pieces.iter().map(|&piece| piece.into()).collect()
}

/// `None` for what is not a plain structure.
fn structure_passing(program: &Program, object: &Object) -> Option<StructurePassing> {
    let Type::Derived(id) = object.ty else { return None };
    let size = program.element_size(object).filter(|_| !program.derived_types[id].owns_memory)?;
    let mut structure = Structure { size, align: program.align_of(object.ty), fields: Vec::new() };
    if size <= LARGEST_IN_REGISTERS {
        find_fields(program, object, 0, &mut structure.fields);
    }
    Some(program.host.convention.structure_passing(&structure))
}

/// The scalars that stand for a value that may travel in registers.
fn pieces(program: &Program, object: &Object, of: Convention) -> Option<Vec<ir::Type>> {
    if let Some(scalar) = register(object.ty) {
        return Some(vec![scalar]);
    } else if let Type::Character(kind) = object.ty {
        return (program.element_size(object)? == kind.into()).then(|| vec![integer(kind)]);
    }
    match structure_passing(program, object)? {
        StructurePassing::Pieces(pieces) => Some(pieces.into_iter().map(scalar_type).collect()),
        StructurePassing::AsItsScalar(scalar) if of == Convention::C => {
            Some(vec![scalar_type(scalar)])
        }
        _ => None,
    }
}

/// The pieces of a structure that C passes on the stack.
fn stack_words(program: &Program, object: &Object) -> Option<Vec<ir::Type>> {
    let size = program.element_size(object).filter(|&size| size <= LARGEST_C_VALUE)?;
    (structure_passing(program, object)? == StructurePassing::StackWords)
        .then(|| vec![ir::Type::I64; size.div_ceil(PIECE_SIZE) as usize])
}

/// Adds the parts of an object at this offset.
fn find_fields(program: &Program, object: &Object, offset: u64, found: &mut Vec<Field>) {
    let size = program.storage_of(object).map_or(0, |(size, _)| size);
    let bytes = offset..offset + size;
    match (object.indirection, object.ty) {
        _ if size == 0 => {}
        (Indirection::Direct, Type::Real(kind) | Type::Complex(kind)) => {
            found.push(Field { bytes, real_kind: Some(kind) })
        }
        (Indirection::Direct, Type::Derived(id)) => {
            let derived = &program.derived_types[id];
            for start in bytes.step_by(derived.size.max(1) as usize) {
                for component in &derived.components {
                    find_fields(program, &component.object, start + component.offset, found);
                }
            }
        }
        _ => found.push(Field { bytes, real_kind: None }),
    }
}

/// We give the address of a copy for this VALUE dummy, where C and gfortran give the value.
pub fn passes_value_otherwise(program: &Program, dummy: &Variable, of: Convention) -> bool {
    passing(dummy).value
        && mode(program, dummy, of) == Mode::Address
        && structure_passing(program, &dummy.object) != Some(StructurePassing::AddressOfCopy)
}

/// We return a structure through memory that C and gfortran return in registers.
pub fn returns_otherwise(program: &Program, procedure: &Procedure) -> bool {
    let Some(result) = procedure.result else { return false };
    matches!(program.element_size(&program.variables[result].object), Some(1..=16))
        && matches!(
            returned(program, procedure),
            Returned::Memory(ResultForm::Plain | ResultForm::Structure)
        )
}

/// Why C could not call the procedure as we would, or be called as it, if that is so.
pub fn c_obstacle(program: &Program, procedure: &Procedure) -> Option<String> {
    if procedure.convention != Convention::C {
        return None;
    }
    if let Some(result) = procedure.result.filter(|_| returns_otherwise(program, procedure)) {
        return Some(format!("the type of the result `{}`", program.variables[result].name));
    }
    let mut dummies = dummies(procedure).map(|id| &program.variables[id]);
    let odd = dummies.find(|dummy| passes_value_otherwise(program, dummy, Convention::C))?;
    Some(format!("a VALUE structure that is empty or as large as `{}`", odd.name))
}
