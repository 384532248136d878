//! What passes are told, and what they have to say.

use crate::Body;
use ferrotran_abi::target::VectorVersions;
use ferrotran_ir::{Global, Location, Module, Symbol};
use indexmap::IndexMap;
use std::collections::HashSet;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// As in `-O2`.
    pub level: u8,
    /// Run the verifier before the first pass and after each.
    pub verify: bool,
    /// The pass after which the module goes to standard error.
    pub print_after: Option<String>,
    /// `-fcheck=offload`.
    pub watches_accesses: bool,
    /// `-gpu=managed`.
    pub manages_heap: bool,
    /// No procedure gets a fast version beside its exact one: `-ffast-math` makes them the same,
    /// and `--coverage` would count both.
    pub keeps_one_version: bool,
    /// If the code is for any processor of a family: the versions that its loops get.
    pub vector_versions: Option<&'static VectorVersions>,
    /// `-ffast-math`: any sum may be reordered.
    pub reassociates: bool,
    /// `-flto`: the procedures of other files may be inlined too.
    pub inlines_across_files: bool,
    pub inlines_small_procedures: bool,
    /// Those that other files have published.
    pub offered: Vec<Body>,
    /// A subscript may run past its bounds into the next column.
    pub subscripts_may_overrun: bool,
    /// A sanitizer must see each allocation at its exact size.
    pub keeps_malloc: bool,
    /// The link may take another file's definition of these.
    pub weak_symbols: Vec<String>,
    /// Device code may not fuse a multiplication and an addition.
    pub forbids_fusing: bool,
}

/// Something to tell the user about a place in the source.
#[derive(Clone, Debug)]
pub struct Remark {
    pub location: Location,
    pub message: String,
}

#[derive(Clone, Debug)]
pub enum Error {
    /// The program asks for what cannot be done.
    Refused(Vec<Remark>),
    /// A fault of the compiler's, in the function at that place.
    Internal(Remark),
}

/// What the user should, or may want to, know about compute regions.
#[derive(Default)]
pub struct Remarks {
    pub warnings: Vec<Remark>,
    /// What became of each loop and variable.
    pub notes: Vec<Remark>,
    /// The nests in which analysis found no parallel loop. Only an editor shows these as warnings.
    pub serial_loops: Vec<Remark>,
}

impl Remarks {
    /// Leaves them in the order of the source, and none twice.
    pub fn merge(&mut self, more: Remarks) {
        for (list, more) in [(&mut self.warnings, more.warnings), (&mut self.notes, more.notes)] {
            list.extend(more);
            list.sort_by_key(|remark| line_of(remark.location));
            let mut seen = HashSet::new();
            list.retain(|remark| seen.insert((line_of(remark.location), remark.message.clone())));
        }
    }
}

fn line_of(location: Location) -> (u32, u32) {
    (location.file, location.line)
}

#[derive(Default)]
pub struct Context {
    pub options: Options,
    /// The mathematical functions of device code.
    pub device_library: Module,
    /// The host's data that describes the kernels to the runtime.
    pub kernel_records: IndexMap<Symbol, Global>,
    pub remarks: Remarks,
    /// The small procedures of this file's modules.
    pub published: Vec<Body>,
    errors: Vec<Remark>,
}

impl Context {
    pub fn new(options: &Options) -> Context {
        Context { options: options.clone(), ..Context::default() }
    }

    pub fn level(&self) -> u8 {
        self.options.level
    }

    pub fn error(&mut self, location: Location, message: impl Into<String>) {
        // One mistake often shows in several ops of its statement.
        let location = Location { statement: 0, ..location };
        if self.errors.iter().all(|error| error.location != location) {
            self.errors.push(Remark { location, message: message.into() });
        }
    }

    pub fn warning(&mut self, location: Location, message: String) {
        // A routine may be inlined in many places.
        let warnings = &mut self.remarks.warnings;
        if warnings.iter().all(|warning| line_of(warning.location) != line_of(location)) {
            warnings.push(Remark { location, message });
        }
    }

    pub fn note(&mut self, location: Location, message: String) {
        self.remarks.notes.push(Remark { location, message });
    }

    /// Fails with the errors so far, if there are any.
    pub fn finish(&mut self) -> Result<(), Error> {
        let errors = std::mem::take(&mut self.errors);
        if errors.is_empty() { Ok(()) } else { Err(Error::Refused(errors)) }
    }
}
