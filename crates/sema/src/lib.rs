//! Names, types and constants: a syntax tree to a fully explicit typed program.
//!
//! Each scoping unit goes through three steps. Its specification statements are first gathered,
//! name by name, without being interpreted (`declare::collect`). A name is then resolved when it
//! is first needed, which makes the order of declarations immaterial. Storage is assigned last,
//! once the executable statements have shown what is a function and what DATA initialises.
//! Expressions are folded as they are built.

pub mod constant;
pub mod program;
pub mod service;

mod analyser;
mod check;
mod conventions;
mod cuda;
mod declare;
mod expr;
mod fold;
mod intrinsics;
mod meaning;
mod module;
mod offload;
mod openmp;
mod scope;
mod scoped;
mod stmt;
mod unit;

pub use check::Standard;
pub use conventions::Kinds;
pub use declare::{Presets, RealPreset};
pub use module::BUILTIN_INCLUDES;

/// What nearly every part of the analyser needs.
mod prelude {
    pub(crate) use crate::analyser::{Analyser, Reported, Res, bail};
    pub(crate) use crate::check::Suggest;
    pub(crate) use crate::constant::{Constant, Elements, Float, Scalar};
    pub(crate) use crate::meaning::Meaning;
    pub(crate) use crate::program::*;
    pub(crate) use crate::scope::{ScopeId, ScopeKind};
    pub(crate) use crate::scoped::Scoped;
    pub(crate) use ferrotran_source::{Diagnostic, Span};
    pub(crate) use ferrotran_syntax::ast;
    pub(crate) use rustc_hash::{FxHashMap, FxHashSet};
}

use ferrotran_abi::mangling::Underscores;
use ferrotran_abi::target::Host;
use ferrotran_source::{Diagnostic, SourceMap};
use ferrotran_syntax::ast;
use program::Program;
use std::path::PathBuf;

/// Says what the runtime would find wrong with a format.
pub type FormatFault = fn(&[u8]) -> Option<String>;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub host: &'static Host,
    /// The folders searched for module files, in order.
    pub module_paths: Vec<PathBuf>,
    pub implicit_none: bool,
    pub kinds: Kinds,
    pub underscores: Underscores,
    /// Enumerators have the smallest kind that holds all of their enumeration.
    pub short_enums: bool,
    /// No padding aligns components.
    pub packs_derived: bool,
    /// No padding aligns the members of COMMON blocks.
    pub packs_common: bool,
    /// A module's names are private unless it says otherwise.
    pub module_private: bool,
    /// GNU's intrinsics are there whatever `standard` says.
    pub all_intrinsics: bool,
    /// SIGN takes a negative zero as positive.
    pub zero_has_no_sign: bool,
    /// `-fmax-stack-var-size=`, in bytes.
    pub largest_on_stack: Option<u64>,
    /// `-fno-automatic`: the local variables of procedures that are not recursive are saved.
    pub no_automatic: bool,
    /// `-frecursive`: large local arrays stay on the stack.
    pub recursive: bool,
    /// No warning when a call disagrees with an external procedure defined in the same file.
    pub allow_argument_mismatch: bool,
    /// `-fno-range-check`: an integer constant that overflows wraps around.
    pub no_range_check: bool,
    pub presets: Presets,
    /// What it lacks is refused.
    pub standard: Option<Standard>,
    /// Also give the warnings that are off by default.
    pub optional_warnings: bool,
    pub format_fault: Option<FormatFault>,
    pub openmp: bool,
    pub openacc: bool,
    /// `acc_handle_kind` is 8, as it is for nvfortran, whose users keep CUDA streams in that kind.
    pub has_wide_queue_handles: bool,
    pub cuda: bool,
    /// `-fcoarray=lib`.
    pub has_many_images: bool,
    /// `-fopenacc-dim=`: the gangs, workers and lanes of a construct that asks for none.
    pub openacc_sizes: [Option<std::num::NonZeroU32>; 3],
    /// `-foffload=disable`: compute constructs run on the host, and get no device code.
    pub disables_offload: bool,
    /// `-gpu=managed`: devices share what is allocated.
    pub manages_heap: bool,
    /// `-gpu=unified`: devices share all memory.
    pub unifies_memory: bool,
    pub do_concurrent: Concurrency,
    /// The value of `compiler_options()`.
    pub compiler_options: String,
}

/// Where the iterations of a DO CONCURRENT run that no directive governs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Concurrency {
    #[default]
    Serial,
    Host,
    Device,
}

#[derive(Debug)]
pub struct Analysis {
    /// Fit for lowering only if no diagnostic is an error.
    pub program: Program,
    /// The name and contents of a file for each module defined.
    pub module_files: Vec<(String, Vec<u8>)>,
    pub modules_read: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Analyses a file that parsed without errors. The sources of the intrinsic modules that it uses
/// are added to `sources`.
pub fn analyse(file: &ast::File, sources: &mut SourceMap, options: &Options) -> Analysis {
    let intrinsic_trees = module::IntrinsicTrees::default();
    let mut analyser = analyser::Analyser::new(sources, options, &intrinsic_trees);
    analyser.file(file);
    analyser.into_analysis()
}
