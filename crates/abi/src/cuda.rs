//! CUDA Fortran: data that lies on a device, and kernels that are launched on a grid.
//!
//! The host's variable for such data holds a device address. A `device` argument is as in
//! [`crate::offload`], and a `place` as in [`crate::routine`].

use crate::launch::{Kernel, MAX_BLOCK_THREADS};
use crate::numbered::numbered;
use crate::routine::routines;
use std::ffi::c_void;

numbered! {
    /// Where the runtime allocates.
    pub enum Memory {
        /// On the thread's current device.
        Device,
        /// At one address for the host and every device.
        Managed,
        /// On the host, where devices can copy it without waiting.
        Pinned,
    }
}

/// What stands between the chevrons of a call.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Configuration {
    pub blocks: [i32; 3],
    pub threads: [i32; 3],
    pub shared_bytes: i64,
    /// A `device` argument, from [`CudaRoutine::QueueOfStream`] or [`CudaRoutine::DefaultQueue`].
    pub device: i64,
}

/// The read-only description of an `attributes(global)` subroutine.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct GridKernel {
    /// It has no records. Its host version takes a [`Block`] in the place of one, and its
    /// iterations are blocks, counted along x first.
    pub kernel: Kernel,
    /// The host's procedure of its name, by which `cudafor`'s routines are told of it.
    pub procedure: *const c_void,
    /// The shared memory of constant size that the host's version uses.
    pub static_shared_bytes: i64,
    /// What `launch_bounds` allows a block, or 0.
    pub max_threads: i64,
}

/// What the host's version of a grid kernel is told. Each host thread has its own.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub blocks: [i32; 3],
    pub threads: [i32; 3],
    /// The launch's `shared_bytes`, aligned to 16.
    pub dynamic_shared: *mut c_void,
}

numbered! {
    /// What the threads of a block, or of a warp, do together.
    pub enum Meeting {
        /// All the block's threads wait, and each learns how many gave a word that is not 0.
        Block,
        /// The rest are for the lanes of a mask. Here they only wait.
        Warp,
        /// Each gets the word of the lane that it names.
        Shuffle,
        ShuffleUp,
        ShuffleDown,
        ShuffleXor,
        /// Each gets the mask of those whose word is not 0.
        Ballot,
        /// Each gets the mask of those whose word is its own.
        Match,
        /// Each gets the mask of those that are there. It waits for none.
        Active,
    }
}

/// A block's threads, while a host thread runs one after another from one meeting to the next.
/// A *step* stands for the code after a meeting: see [`Threads::step`].
#[repr(C)]
pub struct Threads {
    /// The step that each is to take next, or [`Threads::FINISHED`].
    pub waiting: [i32; MAX_BLOCK_THREADS as usize],
    /// The step that has been chosen for those that may take it; `FINISHED` for the others.
    pub running: [i32; MAX_BLOCK_THREADS as usize],
    /// What each brings to its meeting: a mask, a word, a lane and a width.
    pub operands: [[i32; MAX_BLOCK_THREADS as usize]; 4],
    pub results: [i32; MAX_BLOCK_THREADS as usize],
}

impl Threads {
    pub const FINISHED: i32 = -1;
    const MEETING_BITS: u32 = 4;

    /// Meetings are numbered in the order of the code.
    pub const fn step(number: usize, meeting: Meeting) -> i32 {
        (number as i32) << Self::MEETING_BITS | meeting as i32
    }

    pub fn meeting_before(step: i32) -> Meeting {
        Meeting::ALL[(step & ((1 << Self::MEETING_BITS) - 1)) as usize]
    }
}

routines! {
    /// An entry point for CUDA Fortran.
    pub enum CudaRoutine {
        /// Null if there is no room. `memory` is a [`Memory`], and `name` is NUL-terminated and static.
        Allocate = cuda_allocate(place: Ptr, memory: I32, bytes: I64, name: Ptr) -> Ptr;
        /// Takes null, and any kind of [`Memory`]. Work that is under way may still use the block.
        Free = cuda_free(place: Ptr, address: Ptr) -> ();
        /// Where the host finds a static variable that is `Device` or `Managed`. `variable` is its
        /// ordinary storage, which has been declared to every device, and holds its initial value.
        /// A `Managed` one is moved at the first call, and kernels then find it there too.
        StaticAddress = cuda_static_address(place: Ptr, memory: I32, variable: Ptr, bytes: I64) -> Ptr;
        /// These static bytes are the host's, but kernels read them: the descriptor of a module's
        /// allocatable or pointer. Each launch that needs them sends them if they have changed.
        Track = cuda_track(variable: Ptr, bytes: I64) -> ();
        /// An assignment between two descriptors of one shape and element size, each in any memory
        /// and with any strides. A source of rank 0 goes to every element. It is work of the default
        /// queue, and complete on return if either side is not `Device` memory.
        Assign = cuda_assign(place: Ptr, to: Ptr, from: Ptr) -> ();
        /// The `device` argument for a CUDA stream of the current device.
        QueueOfStream = cuda_queue_of_stream(place: Ptr, stream: I64) -> I64;
        /// That of the stream which `cudaforSetDefaultStream` chose, or else of stream 0. The host
        /// does not wait for work on either.
        DefaultQueue = cuda_default_queue(place: Ptr) -> I64;
        /// Keeps a [`Configuration`] for this thread's next `LaunchGrid`.
        Configure = cuda_configure(place: Ptr, configuration: Ptr) -> ();
        /// Starts a [`GridKernel`], at the place that `Configure` was given. `arguments` is as for
        /// [`crate::offload::OffloadRoutine::Launch`]. A launch that CUDA refuses sets the last error.
        LaunchGrid = cuda_launch_grid(kernel: Ptr, arguments: Ptr, argument_bytes: I64) -> ();
        /// Holds a meeting of some of the first `count` [`Threads`], and gives the step that they take.
        NextStep = cuda_next_step(threads: Ptr, count: I32) -> I32;
        /// Tells the runtime of a [`GridKernel`], before the main program.
        RegisterKernel = cuda_register_kernel(kernel: Ptr) -> ();
    }
}
