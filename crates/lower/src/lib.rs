//! A typed program to high-level IR, naively and the same way everywhere.
//!
//! An expression becomes one IR value, whose form follows from its type and rank:
//!
//! | expression | value | as a variable |
//! |---|---|---|
//! | scalar number or logical | a scalar | `ptr` |
//! | scalar structure, or procedure | `ptr` | `ptr` |
//! | string, polymorphic or array | a view, or a value without storage | a view; with a vector subscript, a value whose elements are addresses |
//!
//! Whatever reserves storage registers its release with the current scope, which runs it on
//! every way out.

mod call;
mod checks;
mod context;
mod cuda;
mod debug;
mod derived;
mod expr;
mod images;
mod intrinsic;
mod offload;
mod openmp;
mod procedure;
mod stmt;
mod variable;

pub use checks::{Checks, Overflow};
pub use debug::Detail;

use ferrotran_abi::io::Convert;
use ferrotran_ir::Module;
use ferrotran_sema::program::Program;
use ferrotran_source::{Diagnostic, SourceMap};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The byte order of unformatted files, which the main program sets.
    pub convert: Convert,
    /// `-std=legacy`, which the main program tells the runtime of.
    pub legacy: bool,
    /// `-std=f2023`: a deferred-length string takes the length of a message or record.
    pub fits_assigned_strings: bool,
    /// Other threads may write a procedure's dummy arguments while it runs.
    pub openmp: bool,
    /// No subscript runs on from one member of a COMMON block into another.
    pub separates_common: bool,
    pub debug: Detail,
    pub checks: Checks,
    /// `-fcheck=offload`, whose findings need each access to stay at its line.
    pub watches_accesses: bool,
    /// The floating-point exceptions that end the program, as <fenv.h> numbers them.
    pub traps: i32,
    pub omits_backtraces: bool,
    /// `--coverage`, which counts a line whenever any of its ops is reached.
    pub counts_lines: bool,
    pub overflow: Overflow,
    /// `-fno-realloc-lhs`: assignment to an allocated variable keeps its allocation.
    pub never_reallocates: bool,
    /// `-fdec-format-defaults`: a format may leave out widths.
    pub default_widths: bool,
    /// `-fno-sign-zero`, for output. The main program tells the runtime of this and the next two.
    pub zero_has_no_sign: bool,
    /// The markers of unformatted records have 8 bytes instead of 4.
    pub wide_record_markers: bool,
    pub longest_subrecord: Option<u64>,
}

/// The module is fit for the passes only if no diagnostic is an error. Its locations number
/// files as `sources` does.
pub fn lower(
    program: &Program,
    sources: &SourceMap,
    options: &Options,
) -> (Module, Vec<Diagnostic>) {
    let mut unit = context::unit::Unit::new(program, sources, options);
    unit.define_areas();
    if options.debug >= Detail::Free {
        unit.describe_module_variables();
    }
    for body in &program.bodies {
        procedure::define(&mut unit, body);
    }
    procedure::define_startup(&mut unit);
    offload::declare_resident(&mut unit);
    cuda::track_descriptors(&mut unit);
    derived::polymorphic::define_static_records(&mut unit);
    images::register_coarrays(&mut unit);
    for symbol in &program.never_inlined {
        if let Some(function) = unit.module.functions.get_mut(symbol.as_str()) {
            function.attributes.out_of_line = true;
        }
    }
    unit.finish()
}
