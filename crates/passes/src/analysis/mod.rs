//! What passes ask about the code. Nothing here changes it.
//!
//! The root of an address is [`ferrotran_ir::Function::root`], as the back ends need it too.

pub mod affine;
pub mod alias_classes;
pub mod cycles;
pub mod dependence;
pub mod equality;
pub mod invariance;
pub mod locals;
pub mod nest;
pub mod origin;
pub mod overlap;
pub mod positions;
pub mod references;
pub mod signs;
pub mod touches;
