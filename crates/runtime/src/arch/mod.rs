//! All that depends on the processor, in one module for each architecture.
//!
//! Beside each module lies an assembly file of the same name, which the build adds to the runtime.

#[macro_use]
mod vector_macros;

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "aarch64")]
pub use aarch64::*;
#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;
