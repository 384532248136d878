//! What a compiled program calls: I/O, library procedures, and the ways to start and end.
//!
//! `exports` is the `extern "C"` layer that [`ferrotran_abi`] describes. It turns pointers into
//! slices and `Variable`s and calls the safe modules. `sys` wraps the C library.
//! `arch` holds all that depends on the processor.

mod arch;
mod closure;
mod coverage;
mod crash;
mod exports;
mod image;
mod interruption;
pub mod io;
mod library;
mod number;
mod sys;
mod termination;
mod variable;
mod vector_maths;
