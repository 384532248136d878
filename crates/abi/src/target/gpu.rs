//! Facts about the GPUs that device code runs on.

pub struct Gpu {
    /// The threads that run in step, and that make a worker.
    pub warp_size: u32,
    pub max_block_threads: u32,
    pub max_parameter_bytes: usize,
    /// The shared memory that a block may declare.
    pub max_shared_bytes: u64,
    /// The oldest compute capability that runs our code, as major and minor.
    pub capability: [u32; 2],
    /// The oldest version of PTX that has all we use, likewise.
    pub ptx_version: [u32; 2],
    /// LLVM's name for the target.
    pub triple: &'static str,
    /// LLVM's name for its back end.
    pub llvm_backend: &'static str,
    /// What OpenMP's `arch` selector matches.
    pub openmp_architectures: &'static [&'static str],
}

pub const GPU: Gpu = Gpu {
    warp_size: 32,
    max_block_threads: 1024,
    max_parameter_bytes: 4096,
    max_shared_bytes: 48 << 10,
    capability: [7, 0],
    ptx_version: [7, 3],
    triple: "nvptx64-nvidia-cuda",
    llvm_backend: "NVPTX",
    openmp_architectures: &["nvptx", "nvptx64"],
};

impl Gpu {
    /// The capability as options give it: 70 for 7.0.
    pub const fn capability_number(&self) -> u32 {
        10 * self.capability[0] + self.capability[1]
    }
}

/// The name of the processors of a capability, for PTX, its assembler and LLVM.
pub fn processor_name(capability_number: u64) -> String {
    format!("sm_{capability_number}")
}
