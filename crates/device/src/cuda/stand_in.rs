//! What `sim`, `cpu` and `host` say of themselves when CUDA Fortran asks: the figures of an H100,
//! whose limits they keep to, so that a program shapes its launches as it would there.

use super::grid::{DEFAULT_SHARED_BYTES, MAX_BLOCKS, MAX_THREADS};
use ferrotran_abi::launch::{MAX_BLOCK_THREADS, WARP};
use std::ffi::c_int;

/// The version of CUDA whose interface the routines have.
pub const CUDA_VERSION: c_int = 12_000;
pub const MAX_SHARED_BYTES: i64 = 227 << 10;
/// What a multiprocessor holds.
const RESIDENT_THREADS: i64 = 2048;
const RESIDENT_BLOCKS: i64 = 32;
const RESIDENT_SHARED_BYTES: i64 = 228 << 10;
const RESERVED_SHARED_BYTES: i64 = 1 << 10;
const LAST_ATTRIBUTE: c_int = 147;

/// `which` is a `cudaDeviceAttr`. Those of features that we lack, such as textures, are 0.
pub fn attribute(which: c_int, device: i64) -> Option<c_int> {
    Some(match which {
        1 => MAX_BLOCK_THREADS as c_int,
        2..=4 => MAX_THREADS[which as usize - 2],
        5..=7 => MAX_BLOCKS[which as usize - 5],
        8 => DEFAULT_SHARED_BYTES as c_int,
        9 => 64 << 10, // constant memory
        10 => WARP as c_int,
        11 => c_int::MAX,      // the pitch of a copy
        12 | 82 => 64 << 10,   // registers of a block, and of a multiprocessor
        13 => 1_980_000,       // the clock, in kHz
        33 => device as c_int, // the PCI bus, by which programs tell devices apart
        36 => 2_619_000,       // the memory's clock
        37 => 5120,            // the bits of its bus
        38 => 50 << 20,        // the L2 cache
        39 => RESIDENT_THREADS as c_int,
        40 => 2, // engines for copies
        75 => 9, // the major compute capability
        81 => RESIDENT_SHARED_BYTES as c_int,
        87 => 2, // the speed of single over double precision
        97 => MAX_SHARED_BYTES as c_int,
        106 => RESIDENT_BLOCKS as c_int,
        111 => RESERVED_SHARED_BYTES as c_int,
        // Overlapping copies, mapped host memory, concurrent kernels, and unified addresses.
        15 | 19 | 31 | 41 => 1,
        // Managed memory and concurrent access to it, and pageable and registered host memory.
        83 | 89 | 88 | 91 | 99 => 1,
        _ if (1..=LAST_ATTRIBUTE).contains(&which) => 0,
        _ => return None,
    })
}

/// How many blocks a multiprocessor holds at once.
pub fn resident_blocks(threads: i64, shared_bytes: i64) -> i64 {
    let warps = (threads + i64::from(WARP) - 1) / i64::from(WARP);
    let by_threads = RESIDENT_THREADS / (warps * i64::from(WARP));
    let by_shared_memory =
        RESIDENT_SHARED_BYTES / shared_bytes.saturating_add(RESERVED_SHARED_BYTES);
    RESIDENT_BLOCKS.min(by_threads).min(by_shared_memory)
}
