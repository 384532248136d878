//! Kernels and their launches.
//!
//! Three records describe a launch. The [`Kernel`] is made with the host code that launches it.
//! Its [`Geometry`] is made with its device code, which may be only when the program is linked, as
//! it depends on what the callees do. The [`Request`] holds what is known only at run time.

use crate::target::gpu::GPU;
use std::ffi::{c_char, c_void};
use std::mem::offset_of;

pub const WARP: u32 = GPU.warp_size;
pub const MAX_BLOCK_THREADS: u32 = GPU.max_block_threads;
/// No block of a grid kernel has more threads, and one with records has just this many.
pub const GRID_BLOCK_THREADS: u32 = 256;
/// The most loops in the nest of a kernel.
pub const MAX_DEPTH: usize = 16;
pub const MAX_PARAMETER_BYTES: usize = GPU.max_parameter_bytes;
/// The limit of an axis that is counted in 32 bits.
pub const MAX_NARROW_EXTENT: i64 = i32::MAX as i64;
/// The limit of one that is counted in 64: a warp in each block of the largest grid.
pub const MAX_WIDE_EXTENT: i64 = WARP as i64 * MAX_NARROW_EXTENT;
/// The alignment of each record, and of each piece of scratch memory.
pub const ALIGNMENT: u64 = 16;
/// A count that only the device can work out.
pub const UNKNOWN: i64 = -1;

/// A kernel's host version: runs iterations `first..end`, counted from 0, and fills `record`.
pub type HostKernel =
    unsafe extern "C" fn(arguments: *const c_void, first: i64, end: i64, record: *mut c_void);
/// Merges the records that the header leads to into the variables that they are for.
pub type HostFinish = unsafe extern "C" fn(arguments: *const c_void);

/// The read-only description of a kernel, which lives as long as the program.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    /// It is shared by the kernels of one file and loaded once for each address; null for a kernel
    /// that never leaves the host.
    pub code: *const Code,
    /// The NUL-terminated name of the entry in `code`.
    pub name: *const c_char,
    /// That of the entry which merges the records, with the same parameters; null if it has none.
    pub finish_name: *const c_char,
    pub host: HostKernel,
    pub host_finish: Option<HostFinish>,
    pub geometry: *const Geometry,
    /// The kernel's [`Aligned`] version; its name is empty if it has none.
    pub aligned: *const Aligned,
    /// Its [`crate::environment`].
    pub environment: *const usize,
    /// What each block or host thread writes for the scalars that it reduces or assigns.
    pub record_bytes: i64,
    /// Its iterations are gangs, whose number the runtime chooses.
    pub is_of_gangs: bool,
    /// OpenMP says that one team runs it, though only code that asks could tell.
    pub is_of_one_team: bool,
    /// OpenMP says that the threads of each team share its iterations.
    pub is_of_threads: bool,
}

/// The head of a file's device code. NUL-terminated PTX follows it, and then [`MachineCode`].
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Code {
    /// It is to be compiled for linking. NVIDIA's compiler then makes one copy of each function,
    /// where it otherwise makes one for each kernel that calls it.
    pub shares_functions: bool,
}

/// The head of what NVIDIA's assembler has made of the PTX for one kind of GPU. The first follows
/// the PTX and each other follows the code before it, aligned. The last has no bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MachineCode {
    /// The compute capability: 90 for 9.0.
    pub capability: u64,
    pub bytes: u64,
}

/// Who runs one iteration of a kernel's gang loops.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Executor {
    /// It has no gang loop, so one gang runs it unless a clause asks for more.
    #[default]
    None,
    Block,
    Warp,
    /// Iterations and threads are each numbered as one sequence.
    Thread,
    /// The loops lie along the axes of the grid, and each thread takes one point.
    GridPoint,
    /// Likewise, but threads take several points each, so any number of blocks will do.
    GridStride,
}

/// How the device code of a kernel uses its threads and memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    /// The scratch memory of known size for each block, for each warp and for each thread.
    pub scratch_bytes: [u64; 3],
    /// The threads that its OpenMP constructs or its tiles ask for, or 0.
    pub wanted_threads: u32,
    /// No block may have more.
    pub max_threads: u32,
    /// In a grid, the axis of each loop, outermost first.
    pub axes: [u8; MAX_DEPTH],
    pub executor: Executor,
    /// How many times the scratch memory of a block is to be doubled, to allow for its layout.
    pub scratch_doublings: u8,
    /// The grid counts along x in 64 bits.
    pub is_wide: bool,
    /// A block has work for more than one thread.
    pub has_threads: bool,
    /// It asks which team or thread runs it, or how many there are.
    pub asks: bool,
    /// It has OpenMP constructs, or callees with gang loops, which on the host ask libgomp.
    pub shares_work: bool,
    pub uses_scratch: bool,
    /// It needs scratch memory whose size the host cannot tell.
    pub has_open_scratch: bool,
    pub uses_heap: bool,
    /// The driver cannot bound its stack.
    pub recurses: bool,
    /// It can reduce into arrays by atomic operations.
    pub has_atomic_version: bool,
}

impl Geometry {
    /// The record as it lies in memory, but for the padding at its end.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes: Vec<u8> =
            self.scratch_bytes.iter().flat_map(|it| it.to_le_bytes()).collect();
        bytes.extend(self.wanted_threads.to_le_bytes());
        bytes.extend(self.max_threads.to_le_bytes());
        bytes.extend(self.axes);
        bytes.extend([self.executor as u8, self.scratch_doublings]);
        let flags = [
            self.is_wide,
            self.has_threads,
            self.asks,
            self.shares_work,
            self.uses_scratch,
            self.has_open_scratch,
            self.uses_heap,
            self.recurses,
            self.has_atomic_version,
        ];
        bytes.extend(flags.map(u8::from));
        debug_assert_eq!(bytes.len(), offset_of!(Geometry, has_atomic_version) + 1);
        bytes
    }
}

/// What one launch asks for.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// These four are below 1 unless a clause gives them.
    pub gangs: i64,
    pub workers: i64,
    pub vector_length: i64,
    pub thread_limit: i64,
    /// The iterations of the nest; for a kernel of gangs, of its longest gang loop or [`UNKNOWN`].
    pub iterations: i64,
    /// The same, with each tile counted as whole.
    pub tiled_iterations: i64,
    /// Those of the longest loop inside that, or [`UNKNOWN`].
    pub inner_iterations: i64,
    /// The private storage of run-time size in an iteration, and in one of an inner loop.
    pub private_bytes: i64,
    pub inner_private_bytes: i64,
    /// What each record holds beyond the kernel's `record_bytes`: copies of the arrays it reduces.
    pub array_bytes: i64,
    pub depth: i64,
    /// Points to the count of each loop of the nest, outermost first.
    pub counts: *const i64,
}

impl Request {
    /// Each field is one word.
    pub const WORDS: usize = size_of::<Request>() / 8;
}

/// A second entry that uses vector accesses, for launches whose data is aligned for them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Aligned {
    /// NUL-terminated.
    pub name: [c_char; Aligned::NAME_BYTES],
    /// For each 8 bytes of the arguments, the low bits that must be 0.
    pub masks: [u8; MAX_PARAMETER_BYTES / 8],
}

impl Aligned {
    pub const NAME_BYTES: usize = 64;
}

/// The start of a kernel's arguments, which the runtime fills. The compiler puts its own values in
/// the place of the three types.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Header<Address = u64, Long = i64, Word = u32> {
    /// The address of the records, which are not initialised. Blocks are counted along x first.
    pub records: Address,
    /// The address of the table of its [`crate::environment`].
    pub table: Address,
    /// If the arguments exceed [`MAX_PARAMETER_BYTES`], the device address of them all; the
    /// kernel's only parameters are then these.
    pub arguments: Address,
    /// The address of the scratch memory, of which each block has `scratch_bytes`.
    pub scratch: Address,
    pub scratch_bytes: Long,
    /// The distance between records.
    pub record_bytes: Long,
    /// The number of gangs; for the entry that merges the records, the number of those.
    pub gangs: Long,
    /// In a grid: the threads wanted along x, y and z.
    pub extents: [Long; 3],
    /// Where this launch starts along y and z, whose grids are too small for some loops.
    pub first: [Word; 2],
    /// How many of a block's threads take part. The others fill its last warp.
    pub threads: Word,
    pub thread_limit: Word,
    /// OpenMP's number for the device; for the host's version, its side (see [`crate::environment`]).
    pub device: Word,
    /// Not 0 if arrays are reduced by atomic operations, and so have no place in the records.
    pub reduces_atomically: Word,
}

impl Header {
    pub const DEVICE: u64 = offset_of!(Self, device) as u64;
}

/// The kinds of a [`Header`]'s fields, each of which is one parameter of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderField {
    Address,
    Long,
    Word,
}

impl HeaderField {
    pub fn all() -> Vec<HeaderField> {
        let mut fields = Vec::new();
        Header::from_fn(|field| fields.push(field));
        fields
    }
}

impl<T> Header<T, T, T> {
    /// Makes the fields in the order in which they lie.
    pub fn from_fn(mut next: impl FnMut(HeaderField) -> T) -> Self {
        use HeaderField::{Address, Long, Word};
        Header {
            records: next(Address),
            table: next(Address),
            arguments: next(Address),
            scratch: next(Address),
            scratch_bytes: next(Long),
            record_bytes: next(Long),
            gangs: next(Long),
            extents: [Long; 3].map(&mut next),
            first: [Word; 2].map(&mut next),
            threads: next(Word),
            thread_limit: next(Word),
            device: next(Word),
            reduces_atomically: next(Word),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parameters_of_a_kernel_lie_as_the_runtime_writes_its_header() {
        let mut end = 0;
        let offsets = Header::from_fn(|field| {
            let start = end;
            end += if field == HeaderField::Word { 4 } else { 8 };
            start
        });
        macro_rules! check {
            ($($field:ident)*) => {$(assert_eq!(offsets.$field, offset_of!(Header, $field));)*};
        }
        check!(records table arguments scratch scratch_bytes record_bytes gangs);
        check!(threads thread_limit device reduces_atomically);
        assert_eq!(offsets.extents[0], offset_of!(Header, extents));
        assert_eq!(offsets.first[0], offset_of!(Header, first));
        assert_eq!(end, size_of::<Header>());
    }
}
