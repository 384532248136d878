//! The passes that replace ops by simpler ones, or by calls.

pub mod arrays;
pub mod descriptors;
pub mod flatten;
pub mod float_versions;
pub mod grid;
pub mod managed;
pub mod maths;
pub mod memory;
pub mod offload;
pub mod openmp;
pub mod placement;
pub mod temporaries;
pub mod versions;
pub mod watch;
