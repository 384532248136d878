//! What the table's rows cannot say: further checks, and rewriting in terms of other operations.

mod array;
mod model;
mod pointer;
mod scalar;

pub(super) use array::*;
pub(super) use model::*;
pub(super) use pointer::*;
pub(super) use scalar::*;
