//! The text form of the IR, which prints and parses back to itself.
//!
//! ```text
//! file "sum.f90"
//! global @total <linkage exported, size 8, align 8>
//! function @twice <results [i64]> {
//! ^0(%0: i64):
//!   %1: i64 = mul(%0, 2: i64) at 0:3:7
//!   return(%1)
//! }
//! ```

#[macro_use]
pub(crate) mod attribute;
mod parse;
mod print;
pub(crate) mod reader;

pub use parse::parse;
pub use reader::ParseError;
