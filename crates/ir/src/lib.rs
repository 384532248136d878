//! The intermediate representation: SSA with nested regions.
//!
//! A [`Function`] is a region; a region is a graph of blocks; a block is a list of ops, which may
//! hold regions in turn. A region may use the values of the regions around it, and may branch to
//! their blocks, so a counted loop stays structured even when EXIT or GO TO leaves it.
//! Constants and symbol addresses are values that belong to no block.
//!
//! Passes and back ends read an op through its [`OpView`], which names its operands.
//!
//! *Low-level* IR, which the back ends take, has only [`Low`] and [`Gpu`] ops.

#[macro_use]
mod text;

mod address;
mod build;
pub mod debug;
mod function;
mod in_hand;
mod module;
mod ops;
mod order;
mod rewrite;
mod types;
mod verify;
mod view;

pub use build::{Build, Builder, Copier, Dimension, Range, Selection};
pub use function::*;
pub use module::*;
pub use ops::*;
pub use order::{Dominators, reverse_postorder};
pub use rewrite::{Rewrite, rewrite};
pub use text::{ParseError, parse};
pub use types::{Float, Type};
pub use verify::{VerifyError, verify};
pub use view::{OpView, Role};
