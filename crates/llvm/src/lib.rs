//! Low-level IR to textual LLVM IR ([`translate`]), and that text to machine code ([`Llvm`]).

mod compile;
mod crash;
mod instrumentation;
mod library;
mod loop_reports;
mod parts;
mod text;

pub use compile::Output;
pub use crash::reporting_crashes;
pub use instrumentation::{Coverage, Instrumentation, StackProtector};
pub use library::Llvm;
pub use loop_reports::{LoopReport, Outcome};
pub use text::{note, translate, translate_in_parts};

use ferrotran_abi::target::Processor;

#[derive(Clone, Debug)]
pub enum Target {
    Host(Processor),
    /// NVIDIA GPUs, for a module that has been prepared for the device.
    Device,
}

/// The liberties that may be taken with floating-point arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    /// Never fuse a multiplication and an addition.
    pub no_contraction: bool,
    /// Treat floats as real numbers: reassociate, use reciprocals, ignore the sign of zero.
    pub algebraic: bool,
    /// Assume that there are no NaNs or infinities.
    pub finite: bool,
    /// An operation may trap, so it runs only where the program has it.
    pub traps: bool,
}

/// How far apart code and static data may lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeModel {
    #[default]
    Small,
    Medium,
    Large,
    /// Large, with whole addresses in the code, which is so not position-independent.
    Absolute,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    /// 0 to 3.
    pub level: u8,
    pub floats: FloatMode,
    /// The code may go into a shared library. It is position-independent either way.
    pub shareable: bool,
    pub code_model: CodeModel,
    /// Emit DWARF, whose relative paths start from this folder.
    pub debug_folder: Option<String>,
    /// The name and text of a section for the object file to carry.
    pub note: Option<(&'static str, String)>,
    pub instrumentation: Instrumentation,
    /// It needs `debug_folder`.
    pub coverage: Option<Coverage>,
    /// Their definitions give way to others, and where they have none their address is null.
    pub weak_symbols: Vec<String>,
    /// Signed integers wrap around, as with `-fwrapv`.
    pub integers_wrap: bool,
    /// Data may lie at any address, as in packed types.
    pub may_be_misaligned: bool,
    /// Find out which loops are vectorised.
    pub reports_loops: bool,
    /// Run LLVM's verifier on the text.
    pub verify: bool,
}

impl Options {
    pub fn new(target: Target, level: u8) -> Options {
        Options {
            target,
            level,
            floats: FloatMode::default(),
            shareable: false,
            code_model: CodeModel::Small,
            debug_folder: None,
            note: None,
            instrumentation: Instrumentation::default(),
            coverage: None,
            weak_symbols: Vec::new(),
            integers_wrap: false,
            may_be_misaligned: false,
            reports_loops: false,
            verify: true,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load LLVM: {0}")]
    Load(String),
    #[error("{0}")]
    Output(String),
    /// The compiler's fault, not the user's.
    #[error("LLVM rejected the generated code: {0}")]
    Rejected(String),
}
