//! The runtime's entry points. All use the C calling convention.
//!
//! A `place` is a pointer to a NUL-terminated `"file:line"` that lives as long as the program.
//! A string is a pointer to default characters and their count. A flag is 0 or 1.
//! Heap memory is the C library's `malloc` and `free`.

/// How many numbers [`Routine::CheckFailed`] takes.
pub const CHECK_NUMBERS: usize = 3;

/// The machine type of a parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    I32,
    I64,
    F64,
    Ptr,
}

/// How to call a routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub params: &'static [ValueType],
    pub result: Option<ValueType>,
    pub never_returns: bool,
}

/// A product of real or complex matrices, of kind 4 or 8.
#[repr(C)]
pub struct Product {
    pub kind: i64,
    pub is_complex: i64,
    pub rows: usize,
    pub columns: usize,
    pub terms: usize,
    /// The two factors, then the result: the first element, and the strides in bytes.
    pub matrices: [Matrix; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Matrix {
    pub base: *mut u8,
    pub strides: [isize; 2],
}

/// Declares an enum of entry points, with `ALL`, `symbol` and `signature`.
macro_rules! routines {
    (
        $(#[$enum_doc:meta])*
        pub enum $enum:ident {$(
            $(#[$doc:meta])*
            $name:ident = $symbol:ident($($param:ident: $type:ident),*) -> $result:tt;
        )*}
    ) => {
        $(#[$enum_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $enum {$(
            $(#[$doc])*
            #[doc = concat!("\n\n`(", stringify!($($param: $type),*), ")`")]
            $name,
        )*}

        impl $enum {
            pub const ALL: &'static [$enum] = &[$(Self::$name),*];

            /// The name that the linker knows.
            pub const fn symbol(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("ferrotran_", stringify!($symbol)),)*
                }
            }

            pub const fn signature(self) -> $crate::Signature {
                match self {$(
                    Self::$name => $crate::Signature {
                        params: &[$($crate::ValueType::$type),*],
                        result: routines!(@result $result),
                        never_returns: routines!(@never $result),
                    },
                )*}
            }
        }
    };
    (@result ()) => { None };
    (@result !) => { None };
    (@result $type:ident) => { Some($crate::ValueType::$type) };
    (@never !) => { true };
    (@never $other:tt) => { false };
}
pub(crate) use routines;

routines! {
    /// A routine of the host runtime. [`crate::io`] gives the order of the `Io` calls.
    pub enum Routine {
        /// The first call of a Fortran main program. `convert` is an [`crate::io::Convert`], and
        /// the flag `legacy` lets transfers go on after the end of a file.
        ProgramStart = program_start(argc: I32, argv: Ptr, convert: I32, legacy: I32) -> ();
        /// The last call of a Fortran main program, before it returns 0: closes all units.
        ProgramFinish = program_finish() -> ();
        /// STOP, or ERROR STOP if the flag `error` is set, with no code.
        Stop = stop(error: I32, quiet: I32) -> !;
        /// STOP or ERROR STOP with an integer code.
        StopInteger = stop_integer(error: I32, quiet: I32, code: I64) -> !;
        /// STOP or ERROR STOP with a string.
        StopString = stop_string(error: I32, quiet: I32, text: Ptr, length: I64) -> !;
        /// PAUSE with no code.
        Pause = pause() -> ();
        /// PAUSE with an integer code.
        PauseInteger = pause_integer(code: I64) -> ();
        /// PAUSE with a string.
        PauseString = pause_string(text: Ptr, length: I64) -> ();
        /// Reports a run-time error and exits with 2.
        Fatal = fatal(place: Ptr, message: Ptr, length: I64) -> !;
        /// As `Fatal`, with a number in place of each `{}` of the message.
        CheckFailed =
            check_failed(place: Ptr, message: Ptr, length: I64, first: I64, second: I64, third: I64)
            -> !;
        /// `-fno-sign-zero`.
        OmitZeroSigns = omit_zero_signs() -> ();
        /// The bytes in a marker of an unformatted record, and in its longest subrecord; 0 leaves
        /// that to the marker's size.
        SetRecordFormat = set_record_format(marker_size: I64, longest_subrecord: I64) -> ();
        /// `-ffpe-trap=`, with the bits of the C library's exceptions.
        EnableTraps = enable_traps(exceptions: I32) -> ();
        /// `-fno-backtrace`.
        OmitBacktraces = omit_backtraces() -> ();
        /// Takes a function and its argument, side by side, and calls it in such a way that the
        /// thread can report an overflow of its stack.
        RunWatched = run_watched(pair: Ptr) -> ();
        /// `malloc`, for what may be an array: the memory suits vectors and the caches.
        Allocate = allocate(bytes: I64) -> Ptr;
        /// Reports that `malloc` returned null and exits with 1. `name` is null, or else that of
        /// the variable and NUL-terminated.
        AllocationFailed = allocation_failed(place: Ptr, bytes: I64, name: Ptr) -> !;
        /// Makes a [`Product`] and gives 1, or gives 0 if the elements are not aligned for that.
        Matmul = matmul(product: Ptr) -> I32;
        /// `memmove`, hidden from the optimiser.
        MoveBytes = move_bytes(to: Ptr, from: Ptr, bytes: I64) -> ();
        /// Returns a function that jumps to `code` with `frame` in the static chain register
        /// (r10, LLVM's `nest` parameter) and all other arguments untouched.
        ClosureNew = closure_new(code: Ptr, frame: Ptr) -> Ptr;
        /// The address to give MPI for a buffer: another only if it is the simulator's.
        MpiBuffer = mpi_buffer(place: Ptr, address: Ptr, is_sent: I32) -> Ptr;
        /// Comes before each wait for OpenMP's tasks, to complete the deferred `target` ones.
        AwaitTargets = await_targets() -> ();
        /// Gives back a result of `ClosureNew`.
        ClosureFree = closure_free(closure: Ptr) -> ();
        /// Says whether a procedure that this thread is in may read the IEEE flags, and gives the
        /// flag that was said before.
        ObserveFloats = observe_floats(flag: I32) -> I32;
        /// Non-zero if that flag is set, or the thread's IEEE modes are not the default ones.
        AreFloatsObserved = are_floats_observed() -> I32;
        /// As a file is loaded: one of its pure procedures reads a threadprivate variable.
        NoteThreadPrivateReader = note_thread_private_reader() -> ();
        /// Whether some file has said so.
        HasThreadPrivateReader = has_thread_private_reader() -> I32;
        /// `-foffload=disable`: the host is the only device of this process.
        DisableOffload = disable_offload() -> ();
        /// Devices are to reach all of the host's memory, so that no data gets a copy.
        UnifyMemory = unify_memory() -> ();

        /// Fills and returns a descriptor in gfortran's form; returns null if `ours` is null.
        ToGfortran = to_gfortran(theirs: Ptr, ours: Ptr) -> Ptr;
        /// After the call, copies back and frees any copy of the elements that `ToGfortran` made.
        FromGfortran = from_gfortran(theirs: Ptr, ours: Ptr) -> ();

        /// Begins an [`crate::io::Statement`]; `handled` is a mask of [`crate::io::handled`].
        /// Returns the context that the other calls take.
        IoBegin = io_begin(statement: I32, place: Ptr, handled: I32) -> Ptr;
        /// Gives a [`crate::io::Specifier`] an integer value.
        IoSetInteger = io_set_integer(context: Ptr, specifier: I32, value: I64) -> ();
        /// Gives a specifier a string value, which is copied.
        IoSetString = io_set_string(context: Ptr, specifier: I32, text: Ptr, length: I64) -> ();
        /// Gives a specifier a variable. The descriptor is copied; its data lives until `IoEnd`.
        IoSetVariable = io_set_variable(context: Ptr, specifier: I32, descriptor: Ptr) -> ();
        /// Describes a namelist group's object, if `parent` is [`crate::io::NO_PARENT`], or else
        /// a component of the first element of `parent`. Returns a handle for use as a parent.
        /// The name and the descriptor, which has the declared lower bounds, are copied.
        /// The name of a parent component starts with `+`.
        IoNamelistObject =
            io_namelist_object(context: Ptr, parent: I32, name: Ptr, length: I64, descriptor: Ptr)
            -> I32;
        /// Gives the last namelist object a derived-type I/O procedure, in place of components.
        /// `record` is the object's type, if the procedure's dummy is polymorphic, and else null.
        IoNamelistDefined = io_namelist_defined(context: Ptr, procedure: Ptr, record: Ptr) -> ();
        /// Executes the statement up to its items. Non-zero if it has failed.
        IoStart = io_start(context: Ptr) -> I32;
        /// Transfers one item of intrinsic type; `type_code` and `elem_len` are as in a
        /// descriptor. Non-zero if the statement has failed, after which items are ignored.
        IoScalar = io_scalar(context: Ptr, address: Ptr, type_code: I32, elem_len: I64) -> I32;
        /// As `IoScalar`, for all elements of an array (or scalar) of intrinsic type.
        IoArray = io_array(context: Ptr, descriptor: Ptr) -> I32;
        /// As `IoScalar`, by a derived-type I/O procedure whose first argument is `item`.
        IoDefined = io_defined(context: Ptr, procedure: Ptr, item: Ptr) -> I32;
        /// Completes the statement, defines its variables and frees the context. Returns one of
        /// [`crate::io::status`]; a condition that is not handled ends the program.
        IoEnd = io_end(context: Ptr) -> I32;
    }
}
