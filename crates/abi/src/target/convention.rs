//! How a host's C passes arguments and results.
//!
//! The IR has only scalars. So lowering asks how to cut a structure into scalar pieces, and both it
//! and the LLVM back end ask [`Convention::classify`] where the scalars of a call go.

use std::ops::Range;

/// The bytes in a word of a structure or of the stack.
pub const PIECE_SIZE: u64 = 8;
/// No host has a larger structure in registers.
pub const LARGEST_IN_REGISTERS: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// One bit.
    Boolean,
    /// An integer or an address, of this many bytes.
    Integer(u8),
    /// Of this kind.
    Real(u8),
    Complex(u8),
}

pub struct Structure {
    pub size: u64,
    pub align: u64,
    /// Left out if it is larger than [`LARGEST_IN_REGISTERS`].
    pub fields: Vec<Field>,
}

/// A scalar or array within a structure, at any depth.
pub struct Field {
    pub bytes: Range<u64>,
    /// If it is real or complex.
    pub real_kind: Option<u8>,
}

/// How a structure travels by value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StructurePassing {
    /// As these scalars, which lie one after another, in registers if enough are left.
    Pieces(Vec<Scalar>),
    /// As the one wide scalar that fills it.
    AsItsScalar(Scalar),
    /// As integer words on the stack, from a multiple of its alignment.
    StackWords,
    /// As the address of a copy that the caller makes.
    AddressOfCopy,
    /// In a way that scalars cannot imitate.
    Unsupported,
}

/// How a result of several pieces comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructureResult {
    /// As this scalar would.
    Scalar(Scalar),
    /// Two pieces, of which only the one at this offset is an integer.
    Mixed { integer_offset: u64 },
    /// Each in a vector register.
    Reals { kind: u8, count: u8 },
}

/// The form that a scalar takes in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Direct,
    /// Widened to fill its register.
    ZeroExtended,
    SignExtended,
    /// A complex number, with both parts in one vector register.
    Packed,
    /// A complex number, with each part in a register of its own.
    Split,
    /// A complex number, in two adjacent vector registers or else wholly on the stack.
    Adjacent,
    /// Copied to the stack or, for a result, stored where the caller says.
    Memory,
    /// A result in one integer register and one vector register. See [`StructureResult::Mixed`].
    Mixed,
    /// The address of a host procedure's frame, in the register that is kept for it.
    StaticChain,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// That of a structure is `Direct`.
    pub passing: Passing,
    pub is_on_stack: bool,
}

/// Where the arguments and the result of a call go.
#[derive(Clone, Debug)]
pub struct Classification {
    pub arguments: Vec<Argument>,
    pub result: Option<Passing>,
    /// The integer registers that no argument takes.
    pub spare_integer_registers: usize,
}

pub trait Convention: std::fmt::Debug + Sync {
    fn structure_passing(&self, structure: &Structure) -> StructurePassing;

    /// For more than one of [`StructurePassing::Pieces`].
    fn join_result(&self, pieces: &[Scalar]) -> StructureResult;

    /// The address for a structure that is returned in memory has a register of its own, and so
    /// takes none from the arguments.
    fn has_result_register(&self) -> bool;

    /// Otherwise a procedure without BIND(C) takes all but [`StructurePassing::Pieces`] by address,
    /// and those as separate scalars. Released objects depend on this.
    fn fortran_passes_structures_as_c(&self) -> bool;

    /// Each argument is one scalar, or the pieces of a structure.
    fn classify(&self, arguments: &[&[Scalar]], result: Option<Scalar>) -> Classification;
}
