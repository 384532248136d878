//! The MPI library that the program is linked with, found as it runs.
//!
//! The two families differ in their handles and constants. A handle of Open MPI's is an address, and
//! one of MPICH's an `int`. Either travels in a register, and is written to the start of a word.

use crate::{Address, Failure, Result, system};
use std::ffi::{CStr, c_int};

pub type Handle = usize;
/// At least as large as `MPI_Status`.
pub type Status = [c_int; 8];

/// A function for an attribute, which does without its arguments.
type Callback = extern "C" fn() -> c_int;

pub const THREAD_SERIALIZED: c_int = 2;
pub const THREAD_MULTIPLE: c_int = 3;
pub const ANY_TAG: c_int = -1;

fn required(name: &CStr) -> Result<Address> {
    system::symbol(name).ok_or_else(|| {
        let name = name.to_string_lossy();
        Failure::new(format!("Coarrays need MPI 3 of Open MPI's or MPICH's family, with `{name}`"))
    })
}

macro_rules! functions {
    ($($field:ident = $name:literal ($($parameter:ty),*);)*) => {
        /// Each gives zero if it succeeds.
        pub struct Functions {
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> c_int,)*
        }

        impl Functions {
            pub fn find() -> Result<Functions> {
                Ok(Functions {$(
                    // SAFETY: the MPI standard gives the function this signature.
                    $field: unsafe {
                        std::mem::transmute::<Address, unsafe extern "C" fn($($parameter),*) -> c_int>(
                            required($name)?,
                        )
                    },
                )*})
            }
        }
    };
}

functions! {
    initialized = c"MPI_Initialized"(*mut c_int);
    finalized = c"MPI_Finalized"(*mut c_int);
    init_thread = c"MPI_Init_thread"(Address, Address, c_int, *mut c_int);
    query_thread = c"MPI_Query_thread"(*mut c_int);
    finalize = c"MPI_Finalize"();
    abort = c"MPI_Abort"(Handle, c_int);
    get_processor_name = c"MPI_Get_processor_name"(*mut u8, *mut c_int);
    comm_dup = c"MPI_Comm_dup"(Handle, *mut Handle);
    comm_free = c"MPI_Comm_free"(*mut Handle);
    comm_rank = c"MPI_Comm_rank"(Handle, *mut c_int);
    comm_size = c"MPI_Comm_size"(Handle, *mut c_int);
    comm_group = c"MPI_Comm_group"(Handle, *mut Handle);
    comm_create_group = c"MPI_Comm_create_group"(Handle, Handle, c_int, *mut Handle);
    comm_set_errhandler = c"MPI_Comm_set_errhandler"(Handle, Handle);
    comm_create_keyval = c"MPI_Comm_create_keyval"(Callback, Callback, *mut c_int, Address);
    comm_set_attr = c"MPI_Comm_set_attr"(Handle, c_int, Address);
    group_incl = c"MPI_Group_incl"(Handle, c_int, *const c_int, *mut Handle);
    group_free = c"MPI_Group_free"(*mut Handle);
    allgather = c"MPI_Allgather"(Address, c_int, Handle, Address, c_int, Handle, Handle);
    isend = c"MPI_Isend"(*const u8, c_int, Handle, c_int, c_int, Handle, *mut Handle);
    test = c"MPI_Test"(*mut Handle, *mut c_int, *mut Status);
    iprobe = c"MPI_Iprobe"(c_int, c_int, Handle, *mut c_int, *mut Status);
    get_count = c"MPI_Get_count"(*const Status, Handle, *mut c_int);
    recv = c"MPI_Recv"(*mut u8, c_int, Handle, c_int, c_int, Handle, *mut Status);
    type_create_hvector = c"MPI_Type_create_hvector"(c_int, c_int, isize, Handle, *mut Handle);
    type_create_hindexed =
        c"MPI_Type_create_hindexed"(c_int, *const c_int, *const isize, Handle, *mut Handle);
    type_commit = c"MPI_Type_commit"(*mut Handle);
    type_free = c"MPI_Type_free"(*mut Handle);
    win_create = c"MPI_Win_create"(Address, usize, c_int, Handle, Handle, *mut Handle);
    win_allocate = c"MPI_Win_allocate"(usize, c_int, Handle, Handle, *mut Address, *mut Handle);
    win_create_dynamic = c"MPI_Win_create_dynamic"(Handle, Handle, *mut Handle);
    win_attach = c"MPI_Win_attach"(Handle, Address, usize);
    win_free = c"MPI_Win_free"(*mut Handle);
    win_lock_all = c"MPI_Win_lock_all"(c_int, Handle);
    win_unlock_all = c"MPI_Win_unlock_all"(Handle);
    win_flush = c"MPI_Win_flush"(c_int, Handle);
    win_sync = c"MPI_Win_sync"(Handle);
    get = c"MPI_Get"(Address, c_int, Handle, c_int, usize, c_int, Handle, Handle);
    put = c"MPI_Put"(Address, c_int, Handle, c_int, usize, c_int, Handle, Handle);
    fetch_and_op = c"MPI_Fetch_and_op"(*const i64, *mut i64, Handle, c_int, usize, Handle, Handle);
    compare_and_swap =
        c"MPI_Compare_and_swap"(*const i64, *const i64, *mut i64, Handle, c_int, usize, Handle);
}

pub struct Constants {
    pub world: Handle,
    pub only_self: Handle,
    pub no_info: Handle,
    pub errors_return: Handle,
    pub byte: Handle,
    pub int32: Handle,
    pub int64: Handle,
    pub no_op: Handle,
    pub replace: Handle,
    pub sum: Handle,
    pub and: Handle,
    pub or: Handle,
    pub xor: Handle,
    pub any_source: c_int,
    pub no_check: c_int,
    /// The place of the source in a [`Status`], which the tag follows.
    pub source_in_status: usize,
    /// MPICH 4.0 over UCX gives a window the wrong base if its memory lies within another's. A dynamic
    /// window does not do that to later ones, which may be the program's own.
    pub needs_dynamic_windows: bool,
}

impl Constants {
    pub fn find() -> Result<Constants> {
        if system::symbol(c"ompi_mpi_comm_world").is_some() {
            Constants::of_open_mpi()
        } else {
            required(c"MPIR_Dup_fn").map(|_| Constants::OF_MPICH)
        }
    }

    fn of_open_mpi() -> Result<Constants> {
        Ok(Constants {
            world: required(c"ompi_mpi_comm_world")?,
            only_self: required(c"ompi_mpi_comm_self")?,
            no_info: required(c"ompi_mpi_info_null")?,
            errors_return: required(c"ompi_mpi_errors_return")?,
            byte: required(c"ompi_mpi_byte")?,
            int32: required(c"ompi_mpi_int32_t")?,
            int64: required(c"ompi_mpi_int64_t")?,
            no_op: required(c"ompi_mpi_op_no_op")?,
            replace: required(c"ompi_mpi_op_replace")?,
            sum: required(c"ompi_mpi_op_sum")?,
            and: required(c"ompi_mpi_op_band")?,
            or: required(c"ompi_mpi_op_bor")?,
            xor: required(c"ompi_mpi_op_bxor")?,
            any_source: -1,
            no_check: 1,
            source_in_status: 0,
            needs_dynamic_windows: false,
        })
    }

    const OF_MPICH: Constants = Constants {
        world: 0x4400_0000,
        only_self: 0x4400_0001,
        no_info: 0x1c00_0000,
        errors_return: 0x5400_0001,
        byte: 0x4c00_010d,
        int32: 0x4c00_0439,
        int64: 0x4c00_083a,
        no_op: 0x5800_000e,
        replace: 0x5800_000d,
        sum: 0x5800_0003,
        and: 0x5800_0006,
        or: 0x5800_0008,
        xor: 0x5800_000a,
        any_source: -2,
        no_check: 1024,
        source_in_status: 2,
        needs_dynamic_windows: true,
    };
}

pub struct Library {
    pub functions: Functions,
    pub constants: Constants,
}

/// Calls a function of a [`Library`] that must not fail.
macro_rules! call {
    ($library:expr, $function:ident($($argument:expr),*)) => {{
        let code = $crate::mpi::library::attempt!($library, $function($($argument),*));
        if code != 0 {
            $crate::system::fail(format!("MPI's `{}` failed with code {code}", stringify!($function)));
        }
    }};
}

/// Likewise for one that may, whose code it gives.
macro_rules! attempt {
    ($library:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the arguments are those that the MPI standard asks for, and buffers stay alive
        // until the operation is complete.
        unsafe { ($library.functions.$function)($($argument),*) }
    };
}

pub(super) use {attempt, call};
