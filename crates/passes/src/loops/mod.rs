//! The passes that make loops faster.

pub mod counters;
pub mod interchange;
pub mod invariants;
pub mod join_columns;
pub mod peel_shifts;
pub mod reductions;
pub mod unit_stride;
pub mod unroll;
