//! x86-64 Linux with glibc.

mod processors;
mod system_v;

use super::{FloatEnvironment, Host};

pub static LINUX: Host = Host {
    triple: "x86_64-unknown-linux-gnu",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    llvm_backend: "X86",
    extended_register: "{st}",
    float_register: "x",
    openmp_architectures: &["x86_64", "x86"],
    macros: &[
        "__GFC_INT_16__=1",
        "__GFC_REAL_10__=1",
        "__GFC_REAL_16__=1",
        "_LP64=1",
        "__LP64__=1",
        "__SIZEOF_POINTER__=8",
        "__SIZEOF_INT__=4",
        "__SIZEOF_LONG__=8",
        "__ORDER_LITTLE_ENDIAN__=1234",
        "__ORDER_BIG_ENDIAN__=4321",
        "__BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__",
    ],
    convention: &system_v::SystemV,
    float_environment: FloatEnvironment {
        size: 32,
        align: 4,
        invalid: 0x01,
        divide_by_zero: 0x04,
        overflow: 0x08,
        underflow: 0x10,
        inexact: 0x20,
    },
    vector_library: &[('b', 16), ('d', 32), ('e', 64)],
    exact_vector_bytes: &[32, 64],
    vector_versions: processors::VECTOR_VERSIONS,
    family: &processors::Processors,
};

/// A Rust type that travels in calls as C's `_Float128` does, for the compiler's own calls of libm.
#[cfg(target_arch = "x86_64")]
pub type QuadRegister = std::arch::x86_64::__m128i;
