//! What a compiled program calls: I/O, intrinsics and device data.
//!
//! The interface is the `extern "C"` functions that `ferrotran-abi` describes. Their parameters
//! have types such as [`foreign::Place`], which only a foreign caller can make, so the promises
//! of the ABI are stated once, on those types, and the rest is safe Rust.

mod closure;
mod foreign;
mod program;
