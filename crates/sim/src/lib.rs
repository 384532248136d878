//! A simulator that executes PTX text in an address space of its own.
//!
//! Text is parsed (`syntax`), decoded once for each kernel (`decode`, `program`) and run a warp
//! at a time (`execute`). Results are those of running the blocks in order, so they never vary.
//!
//! ```
//! use ferrotran_sim::{Grid, Memory, Module};
//!
//! let text = ".version 7.3\n.target sm_70\n.address_size 64
//!     .visible .entry count(.param .u64 total) {
//!         .reg .b64 %address;
//!         ld.param.u64 %address, [total];
//!         red.add.u32 [%address], 1;
//!     }";
//! let mut memory = Memory::default();
//! let module = Module::load(text, &mut memory)?;
//! let total = memory.allocate(4, "total")?;
//! memory.bytes(total, 4)?.fill(0);
//! module.launch("count", Grid::linear(3, 64), &total.to_le_bytes(), &mut memory)?;
//! assert_eq!(memory.bytes(total, 4)?, 192_u32.to_le_bytes());
//! # Ok::<(), ferrotran_sim::Error>(())
//! ```

#![deny(unsafe_code)]

mod check;
mod decode;
mod error;
mod execute;
#[allow(unsafe_code)]
mod foreign;
mod lanes;
mod loops;
mod memory;
mod module;
mod program;
mod schedule;
mod streams;
mod syntax;

pub use check::Original;
pub use error::Error;
pub use execute::{Grid, Statistics};
pub use memory::Memory;
pub use memory::limits::CAPACITY;
pub use module::Module;
