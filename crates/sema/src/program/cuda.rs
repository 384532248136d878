//! CUDA Fortran: where data lies, and where procedures run.

use super::{Expr, Indirection, Object, Program};
pub use ferrotran_syntax::ast::Memory;
use serde::{Deserialize, Serialize};

/// What `attributes` says of a procedure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Runs {
    #[default]
    OnHost,
    OnDevice,
    OnBoth,
    /// `global`: the host calls it, and each thread of a grid runs it.
    AsKernel,
}

/// What stands between the chevrons of a call, but for the stream.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Each is an integer or a `dim3`.
    pub blocks: Expr,
    pub threads: Expr,
    pub shared_bytes: Option<Expr>,
}

#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// By default, the one that `cudaforSetDefaultStream` chose.
    pub handle: Option<Expr>,
    /// The host waits for the work, as it has results in the host's variables.
    pub is_awaited: bool,
}

impl Object {
    /// Its own storage, and not only what is allocated for it, is device or managed memory.
    pub fn is_allocated_for_kernels(&self) -> bool {
        self.memory.suits_kernels() && self.indirection == Indirection::Direct
    }
}

impl Program {
    /// Where the data that an expression names lies; `Host` unless it is a designator.
    pub fn memory_of(&self, expr: &Expr) -> Memory {
        let mut has_left_parent = false;
        for object in expr.with_bases().filter_map(|part| self.whole_object(part)) {
            if object.memory.is_on_device() || object.memory != Memory::Host && !has_left_parent {
                return object.memory;
            }
            has_left_parent |= object.indirection != Indirection::Direct;
        }
        Memory::Host
    }

    /// It names data that the host cannot reach.
    pub fn is_on_device(&self, expr: &Expr) -> bool {
        self.memory_of(expr).is_on_device()
    }
}
