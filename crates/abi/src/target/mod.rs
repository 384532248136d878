//! The machines that compiled programs run on, as data.
//!
//! A [`Host`] describes a processor family with its operating system, and the compiler passes one
//! down. [`Capabilities`] says what code can do on the host or on a GPU. The sizes of the intrinsic
//! types are constants, as every host that has a type gives it the same size.

mod aarch64;
mod capabilities;
pub mod convention;
pub mod gpu;
mod host;
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub use aarch64::{LINUX as NATIVE, QuadRegister};
pub use capabilities::Capabilities;
pub use host::{FloatEnvironment, Host, InstructionSet, Processor, VectorLibrary, VectorVersions};
#[cfg(target_arch = "x86_64")]
pub use x86_64::{LINUX as NATIVE, QuadRegister};

pub use aarch64::LINUX as AARCH64;
pub use x86_64::LINUX as X86_64;

/// Every host that code can be generated for.
pub static HOSTS: [&Host; 2] = [&X86_64, &AARCH64];

/// Size and alignment of an address, in bytes.
pub const POINTER_SIZE: u64 = 8;

/// In bytes. It is also the width of the widest vectors.
pub const CACHE_LINE: u64 = 64;

/// An intrinsic type. The numbers are the low byte of a descriptor's type code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Category {
    Integer = 1,
    Logical = 2,
    Real = 3,
    Complex = 4,
    Character = 5,
}

impl Category {
    pub const ALL: [Category; 5] =
        [Self::Integer, Self::Logical, Self::Real, Self::Complex, Self::Character];

    /// The kinds that exist on some host, in increasing order. [`Host::kinds`] has those of one.
    pub const fn kinds(self) -> &'static [u8] {
        match self {
            Self::Integer | Self::Logical => &[1, 2, 4, 8, 16],
            Self::Real => &[2, 4, 8, 10, 16],
            Self::Complex => &[4, 8, 10, 16],
            Self::Character => &[1, 4],
        }
    }

    /// The type's name in capitals, for messages.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Integer => "INTEGER",
            Self::Logical => "LOGICAL",
            Self::Real => "REAL",
            Self::Complex => "COMPLEX",
            Self::Character => "CHARACTER",
        }
    }
}

/// Bytes of storage for one value, or for one character. real(10) is padded to 16.
pub const fn size_of(category: Category, kind: u8) -> u64 {
    match category {
        Category::Complex => 2 * align_of(category, kind),
        _ => align_of(category, kind),
    }
}

/// Alignment in bytes. A complex value is aligned as its parts are.
pub const fn align_of(category: Category, kind: u8) -> u64 {
    match (category, kind) {
        (Category::Real | Category::Complex, 10) => 16,
        _ => kind as u64,
    }
}
