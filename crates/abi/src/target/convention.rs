//! How a host's C passes arguments and results.
//!
//! The IR has only scalars. So lowering asks how to cut a structure into scalar pieces, and both it
//! and the LLVM back end ask [`Convention::classify`] where the scalars of a call go.

use std::ops::Range;

/// The bytes in one piece of a structure.
pub const PIECE_SIZE: u64 = 8;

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

/// How a structure travels by value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructurePassing {
    /// As the pieces of [`Convention::pieces`], in registers if enough are left.
    Pieces,
    /// As the one wide scalar that fills it.
    AsItsScalar,
    /// As integer words on the stack, from a multiple of its alignment.
    StackWords,
    /// In a way that scalars cannot imitate.
    Unsupported,
}

/// The one scalar that stands for a result of several pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinedResult {
    Scalar(Scalar),
    /// Two pieces, of which only the one at this offset is an integer.
    Mixed {
        integer_offset: u64,
    },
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
    /// Copied to the stack or, for a result, stored where the caller says.
    Memory,
    /// A result in one integer register and one vector register. See [`JoinedResult::Mixed`].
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
    fn structure_passing(&self, size: u64, align: u64) -> StructurePassing;

    /// The pieces of a structure whose bytes in `integers` hold anything but reals.
    fn pieces(&self, size: u64, integers: &[Range<u64>]) -> Vec<Scalar>;

    /// `None` if a result of these pieces goes through memory.
    fn join_result(&self, pieces: &[Scalar]) -> Option<JoinedResult>;

    /// Each argument is one scalar, or the pieces of a structure.
    fn classify(&self, arguments: &[&[Scalar]], result: Option<Scalar>) -> Classification;
}
