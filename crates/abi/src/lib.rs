//! Layouts and runtime signatures shared by the compiler and its runtime.
//!
//! - [`target`]: the machines that programs run on, and the sizes of the intrinsic types.
//! - [`mangling`]: the names of entities in object files.
//! - [`descriptor`]: the one array descriptor, `CFI_cdesc_t`.
//! - [`routine`]: the entry points that generated code calls.
//! - [`io`]: the protocol of I/O statements and the table of their specifiers.
//! - [`library`]: the intrinsic procedures that live in the runtime.
//! - [`offload`]: data mapping and kernel launches.
//! - [`environment`]: the module variables and the output of kernels.
//! - [`cuda`]: the data and the launches of CUDA Fortran.
//! - [`images`]: coarrays on many images.

pub mod cuda;
pub mod descriptor;
pub mod environment;
pub mod gcov;
pub mod images;
pub mod io;
pub mod launch;
pub mod library;
pub mod mangling;
mod numbered;
pub mod offload;
pub mod routine;
pub mod target;

pub use routine::{CHECK_NUMBERS, Matrix, Product, Routine, Signature, ValueType};
pub use target::Category;

/// What every symbol of the runtime's interface starts with.
pub const SYMBOL_PREFIX: &str = "ferrotran_";
