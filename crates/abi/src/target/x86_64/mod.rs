//! x86-64 Linux with glibc.

mod processors;
mod system_v;

use super::{FloatEnvironment, Host, VectorLibrary};

pub static LINUX: Host = Host {
    architecture: "x86_64",
    other_names: &["amd64"],
    triple: "x86_64-unknown-linux-gnu",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    llvm_backend: "X86",
    float_register: "x",
    profiler_entry: "mcount",
    openmp_architectures: &["x86_64", "x86"],
    long_double_kind: 10,
    address_bits: 47,
    has_far_data_in_any_code: true,
    convention: &system_v::SystemV,
    float_environment: FloatEnvironment {
        size: 32,
        align: 4,
        invalid: 0x01,
        divide_by_zero: 0x04,
        overflow: 0x08,
        underflow: 0x10,
        inexact: 0x20,
        upward: 0x800,
        downward: 0x400,
        toward_zero: 0xc00,
        // In SSE's control word, which is the last of eight.
        flush_to_zero: 7 * 32 + 15,
        can_always_trap: true,
    },
    vector_library: VectorLibrary {
        sets: &[('b', 16), ('d', 32), ('e', 64)],
        functions: &[
            ([2, 22], "exp log pow sin cos"),
            (
                [2, 35],
                "tan asin acos atan sinh cosh tanh asinh acosh atanh log10 atan2 hypot erf erfc",
            ),
        ],
    },
    exact_vector_bytes: &[32, 64],
    vector_versions: Some(processors::VECTOR_VERSIONS),
    family: &processors::Processors,
};

/// A Rust type that travels in calls as C's `_Float128` does, for the compiler's own calls of libm.
#[cfg(target_arch = "x86_64")]
pub type QuadRegister = std::arch::x86_64::__m128i;
