//! What generated code can do where it runs.

/// Lowering asks these questions, and never which machine it is.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Code may call any routine of the runtime library.
    pub has_runtime_library: bool,
    /// OpenMP's private copies get their values through the defined assignments of their types.
    pub copies_by_defined_assignment: bool,
    /// Arithmetic raises the IEEE flags.
    pub has_float_flags: bool,
    /// An OpenMP task can be deferred. Otherwise each runs where it is met.
    pub has_tasks: bool,
    /// OpenMP's allocators differ in the memory that they give.
    pub has_allocators: bool,
    /// There is a lock for atomic variables that are too wide for one instruction.
    pub has_atomic_lock: bool,
    /// A debugger can show variables.
    pub has_debugger: bool,
    /// The passes divide the loops of array operations among threads. So those loops stay plain and
    /// in place, where on one thread a form that vectorises or stops early would be faster.
    pub divides_array_loops: bool,
}

impl Capabilities {
    pub const HOST: Capabilities = Capabilities {
        has_runtime_library: true,
        copies_by_defined_assignment: true,
        has_float_flags: true,
        has_tasks: true,
        has_allocators: true,
        has_atomic_lock: true,
        has_debugger: true,
        divides_array_loops: false,
    };

    pub const GPU: Capabilities = Capabilities {
        has_runtime_library: false,
        copies_by_defined_assignment: false,
        has_float_flags: false,
        has_tasks: false,
        has_allocators: false,
        has_atomic_lock: false,
        has_debugger: false,
        divides_array_loops: true,
    };
}
