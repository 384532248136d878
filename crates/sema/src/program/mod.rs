//! The typed program: what sema hands to lowering.
//!
//! It is valid and fully explicit. Every conversion is a node, every generic name and defined
//! operator is resolved, every keyword argument is in position, and every constant expression is
//! folded. Named constants do not appear; nothing here is looked up by name.

mod atomic;
mod cuda;
mod entity;
mod expr;
mod images;
mod inheritance;
mod intrinsic;
mod layout;
mod nest;
pub mod offload;
pub mod openmp;
mod properties;
mod stmt;
mod usage;
mod walk;

pub use atomic::*;
pub use cuda::*;
pub use entity::*;
pub use expr::*;
pub use images::*;
pub use inheritance::*;
pub use intrinsic::*;
pub use nest::*;
pub(crate) use properties::trip_count;
pub use stmt::*;
pub use usage::internals_reached;
pub use walk::Node;

use cranelift_entity::{PrimaryMap, entity_impl};
use ferrotran_source::Span;
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}

ids! {
    VariableId,
    ProcedureId,
    DerivedId,
    AreaId,
    /// Names a construct as the target of EXIT and CYCLE.
    ConstructId,
}

/// One source file, with the entities it imports from modules.
#[derive(Debug, Default)]
pub struct Program {
    /// The machine that it has been analysed for.
    pub host: &'static ferrotran_abi::target::Host,
    /// `-fcoarray=lib`. Otherwise there is one image, whose statements sema has turned into calls.
    pub has_many_images: bool,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub procedures: PrimaryMap<ProcedureId, Procedure>,
    pub derived_types: PrimaryMap<DerivedId, DerivedType>,
    pub areas: PrimaryMap<AreaId, Area>,
    /// The main program and the external and module procedures defined in this file.
    pub bodies: Vec<Body>,
    /// The variables of declarative `!$omp allocate` directives.
    pub allocations: rustc_hash::FxHashMap<VariableId, openmp::Allocation>,
    /// The local variables that use static storage, unless another call has it.
    pub large_locals: rustc_hash::FxHashSet<VariableId>,
    /// What gives one of those its `-finit-` value, in storage that no earlier call has had.
    pub large_presets: rustc_hash::FxHashMap<VariableId, Stmt>,
    /// The static variables that are on every device from the start, with their mapping flags.
    pub resident: Vec<(VariableId, ferrotran_abi::offload::MapFlags)>,
    /// The link names of the procedures that kernels of other files may call.
    pub device_routines: rustc_hash::FxHashMap<String, offload::RoutineLevel>,
    /// The static allocatables and pointers of CUDA Fortran, whose descriptors kernels may read.
    pub tracked: Vec<VariableId>,
    /// The most threads that `launch_bounds` allows a block of each kernel that has it.
    pub launch_bounds: rustc_hash::FxHashMap<ProcedureId, u32>,
    /// The link names that have GNU's attributes WEAK and NOINLINE.
    pub weak_symbols: Vec<String>,
    pub never_inlined: Vec<String>,
    /// What runs before the main program, to construct static objects.
    pub startup: Vec<Stmt>,
}

/// The definition of a procedure or main program.
#[derive(Debug)]
pub struct Body {
    pub procedure: ProcedureId,
    /// Every variable of this scope (dummies, results and those of ENTRY statements too), ordered
    /// so that the bounds and length of each mention only variables before it.
    pub variables: Vec<VariableId>,
    pub entries: Vec<Entry>,
    /// What is on the device while it runs.
    pub declared: Vec<offload::Map>,
    pub statements: Vec<Stmt>,
    pub internals: Vec<Body>,
    /// Those of `variables` that the internal procedures mention anywhere.
    pub captured: Vec<VariableId>,
    pub ieee: IeeeUse,
    pub end: Span,
}

/// How much a procedure has to do with the floating-point flags and modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IeeeUse {
    None,
    /// Its arithmetic raises the flags, and obeys the modes, exactly as it is written.
    Exact,
    /// It also reads or sets them. So it starts with the flags quiet, and gives the caller's flags
    /// and modes back.
    State,
}

/// An ENTRY statement. It shares dummy variables with its parent where the names agree, and the
/// result variables of all entries share storage.
#[derive(Debug)]
pub struct Entry {
    pub procedure: ProcedureId,
    /// A label of sema's own making, at the place of the statement.
    pub label: Label,
}
