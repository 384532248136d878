//! The routines of cuBLAS that compute, stated once in [`FAMILIES`].
//!
//! The compiler makes their Fortran interfaces from that table, in [`fortran`]. Each interface hands
//! the runtime the routine's number and one integer for each [`Parameter`], and the runtime learns
//! from the same table what they mean. This is apart from `abi` so that a change there does not
//! rebuild the libraries' runtime.

pub mod fortran;
mod table;

pub use table::FAMILIES;

/// The most parameters that a routine has, beside its handle.
pub const MAX_PARAMETERS: usize = 17;

/// Routines that differ only in their type.
pub struct Family {
    /// Without `cublas`, for each of [`Type::NUMBERS`]. A `-` stands for one that there is not.
    pub names: &'static str,
    pub work: Work,
    /// In the order of C, after the handle.
    pub parameters: &'static [Parameter],
}

/// What a family does to each member of its batch, or just once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// What the BLAS routine of its name does.
    Blas,
    /// The same, but the result goes to a third matrix.
    OutOfPlace,
    /// Finds the element of least magnitude.
    Least,
    /// Adds two matrices, each perhaps transposed.
    Add,
    /// Multiplies by a diagonal matrix.
    Scale,
    Factorise,
    Solve,
    Invert,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub enum Role {
    Choice(Choice),
    /// A number of rows, columns or elements.
    Size,
    /// The increment or the leading dimension of the array before it.
    Step,
    /// The elements between the members of a batch, for the array two before it.
    Stride,
    BatchCount,
    /// The address of data.
    Data(Data),
}

/// An enumeration of cuBLAS's, for which BLAS has a letter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Operation,
    Fill,
    Side,
    Diagonal,
}

impl Choice {
    /// In the order of their values.
    pub fn letters(self) -> &'static [u8] {
        match self {
            Choice::Operation => b"NTC",
            Choice::Fill => b"LU",
            Choice::Side => b"LR",
            Choice::Diagonal => b"NU",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Data {
    pub element: Element,
    pub shape: Shape,
    pub is_written: bool,
    pub batching: Batching,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// The routine's type.
    Own,
    /// The real type of its precision.
    Real,
    Integer,
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// So many elements, on the host or on the device as the handle's pointer mode says.
    Scalars(usize),
    /// One such element, which is the result of BLAS's function.
    Result,
    /// One element on the host.
    Status,
    /// A [`Role::Step`] follows.
    Vector(Extent),
    /// Its rows and columns. A [`Role::Step`] follows.
    Matrix(Extent, Extent),
    Contiguous(Extent),
}

/// A number of elements, in terms of the parameters that have these names.
#[derive(Clone, Copy)]
pub enum Extent {
    One,
    Of(&'static str),
    /// The second if the first is no transposition, or the left side; else the third.
    By(&'static str, &'static str, &'static str),
    /// One more than the sum of these numbers of diagonals.
    Band(&'static [&'static str]),
    /// A triangle of this order.
    Triangle(&'static str),
}

/// Where each member of a batch has its data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Batching {
    /// All in one place.
    Shared,
    /// As an array of addresses on the device says.
    Listed,
    /// A [`Role::Stride`] apart.
    Strided,
    /// Each right after the one before.
    Adjacent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Single,
    Double,
    Complex,
    DoubleComplex,
    Integer,
}

impl Type {
    pub const NUMBERS: [Type; 4] = [Type::Single, Type::Double, Type::Complex, Type::DoubleComplex];

    pub fn bytes(self) -> usize {
        match self {
            Type::Single | Type::Integer => 4,
            Type::Double | Type::Complex => 8,
            Type::DoubleComplex => 16,
        }
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Type::Complex | Type::DoubleComplex)
    }
}

#[derive(Clone, Copy)]
pub struct Routine {
    /// As `Sgemm`.
    pub name: &'static str,
    pub ty: Type,
    pub work: Work,
    pub parameters: &'static [Parameter],
}

pub fn routines() -> impl Iterator<Item = Routine> {
    FAMILIES.iter().flat_map(|&Family { names, work, parameters }| {
        let named = names.split(' ').zip(Type::NUMBERS).filter(|&(name, _)| name != "-");
        named.map(move |(name, ty)| Routine { name, ty, work, parameters })
    })
}

impl Routine {
    pub fn is_batched(&self) -> bool {
        self.name.ends_with("Batched")
    }

    /// It was in cuBLAS's first interface, which has no handles.
    pub fn has_legacy_form(&self) -> bool {
        matches!(self.work, Work::Blas | Work::OutOfPlace | Work::Least) && !self.is_batched()
    }

    /// Its name in NVIDIA's library.
    pub fn symbol(&self) -> String {
        format!("cublas{}{}", self.name, if self.has_legacy_form() { "_v2" } else { "" })
    }

    /// That of the routine of BLAS or LAPACK which does the same to one member of a batch.
    pub fn blas_name(&self) -> String {
        self.name.trim_end_matches("Batched").trim_end_matches("Strided").to_ascii_lowercase()
    }

    pub fn type_of(&self, element: Element) -> Type {
        match (element, self.ty) {
            (Element::Integer, _) => Type::Integer,
            (Element::Real, Type::Complex) => Type::Single,
            (Element::Real, Type::DoubleComplex) => Type::Double,
            _ => self.ty,
        }
    }

    /// The type of the last parameter, if that is a [`Shape::Result`].
    pub fn result(&self) -> Option<Type> {
        match self.parameters.last()?.role {
            Role::Data(Data { shape: Shape::Result, element, .. }) => Some(self.type_of(element)),
            _ => None,
        }
    }
}
