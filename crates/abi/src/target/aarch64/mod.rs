//! AArch64 Linux with glibc.

mod aapcs;
mod processors;

use super::{FloatEnvironment, Host, VectorLibrary};

pub static LINUX: Host = Host {
    architecture: "aarch64",
    other_names: &["arm64"],
    triple: "aarch64-unknown-linux-gnu",
    data_layout: "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    llvm_backend: "AArch64",
    float_register: "w",
    profiler_entry: "_mcount",
    openmp_architectures: &["aarch64", "arm64"],
    long_double_kind: 16,
    address_bits: 48,
    has_far_data_in_any_code: false,
    convention: &aapcs::Aapcs,
    float_environment: FloatEnvironment {
        size: 8,
        align: 4,
        invalid: 0x01,
        divide_by_zero: 0x02,
        overflow: 0x04,
        underflow: 0x08,
        inexact: 0x10,
        upward: 0x40_0000,
        downward: 0x80_0000,
        toward_zero: 0xc0_0000,
        flush_to_zero: 24,
        can_always_trap: false,
    },
    vector_library: VectorLibrary {
        sets: &[('n', 16)],
        functions: &[
            ([2, 38], "exp log sin cos"),
            ([2, 39], "tan asin acos atan atan2 log10"),
            ([2, 40], "pow sinh cosh tanh asinh acosh atanh hypot erf erfc"),
        ],
    },
    exact_vector_bytes: &[16],
    // Every processor has NEON, and most that have SVE give it no wider vectors.
    vector_versions: None,
    family: &processors::Processors,
};

/// A Rust type that travels in calls as C's `_Float128` does, for the compiler's own calls of libm.
#[cfg(target_arch = "aarch64")]
pub type QuadRegister = std::arch::aarch64::uint8x16_t;
