//! What a compiled program calls: I/O, intrinsics and device data.
//!
//! `exports` is the `extern "C"` layer that [`ferrotran_abi`] describes. It turns pointers into
//! slices and [`variable::Variable`]s and calls the safe modules. `sys` wraps the C library.

mod closure;
mod crash;
mod exports;
pub mod io;
mod library;
mod number;
mod sys;
mod termination;
pub mod variable;
