//! The passes that make loops faster.

mod ahead;
pub mod anchors;
pub mod counters;
pub mod disjoint;
pub mod extremes;
pub mod fusion;
pub mod inlining;
pub mod interchange;
pub mod invariants;
pub mod join_columns;
pub mod peel_shifts;
pub mod reductions;
pub mod remainders;
pub mod short_loops;
pub mod tiles;
pub mod unit_stride;
pub mod unroll;
pub mod vector_versions;
