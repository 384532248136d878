//! High-level IR to low-level IR.
//!
//! Correctness never depends on an optimisation: the passes that only speed code up do nothing
//! at level 0, and to host code nothing below level 2.

mod alias_classes;
mod arrays;
mod clean;
mod descriptors;
pub mod device;
mod flatten;
mod float_state;
mod interchange;
mod invariants;
mod maths;
mod merge;
mod nest;
mod offload;
mod openmp;
mod origin;
mod overlap;
mod partition;
mod reductions;
mod share;
mod split;
mod subscripts;
mod temporaries;
mod touches;
mod unit_stride;
mod unroll;
mod watch;

use ferrotran_ir::{Build, Builder, Function, Location, Module, Symbol, Value};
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
    /// No procedure gets a fast version beside its exact one: `-ffast-math` makes them the same,
    /// and `--coverage` would count both.
    pub keeps_one_version: bool,
    /// The link may take another file's definition of these.
    pub weak_symbols: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub location: Location,
    pub message: String,
}

pub struct Compiled {
    pub host: Module,
    /// The kernels, with the functions and constants that they use.
    pub device: Option<Module>,
    pub remarks: Remarks,
}

/// What the user should, or may want to, know about compute regions.
#[derive(Default)]
pub struct Remarks {
    pub warnings: Vec<Error>,
    /// What became of each loop and variable.
    pub notes: Vec<Error>,
}

impl Remarks {
    /// Leaves them in the order of the source, and none twice.
    pub fn merge(&mut self, more: Remarks) {
        for (list, more) in [(&mut self.warnings, more.warnings), (&mut self.notes, more.notes)] {
            list.extend(more);
            list.sort_by_key(|remark| (remark.location.file, remark.location.line));
            let mut seen = HashSet::new();
            list.retain(|it| seen.insert((it.location.file, it.location.line, it.message.clone())));
        }
    }
}

#[derive(Default)]
pub struct Context {
    pub level: u8,
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
    pub notes: Vec<Error>,
}

pub type PassFn = fn(&mut Module, &mut Context);

/// These run before device code is taken out of the module.
const EARLY_PASSES: &[(&str, PassFn)] = &[
    ("clean", clean::run),
    ("arrays", arrays::run),
    ("dependence", offload::dependence::run),
    ("interchange", interchange::run),
    ("descriptors", descriptors::run),
    ("offload", offload::run),
];

const HOST_PASSES: &[(&str, PassFn)] = &[
    ("sides", offload::sides::run),
    ("host-loops", offload::host::run),
    ("temporaries", temporaries::run),
    ("invariants", invariants::run),
    ("openmp", openmp::run),
    ("maths", maths::run),
    ("merge", merge::run),
    ("split", split::run),
    ("reductions", reductions::run),
    ("unit-stride", unit_stride::run),
    ("flatten", flatten::run),
];

/// The stages after which the IR can be printed.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    EARLY_PASSES.iter().chain(HOST_PASSES).map(|&(name, _)| name).chain(["spread"])
}

pub fn run(mut module: Module, options: &Options) -> Result<Compiled, Vec<Error>> {
    let mut context = Context::new(options);
    verified(&module, "lowering", options)?;
    run_each(EARLY_PASSES, &mut module, &mut context, options)?;
    let device = device::extract(&mut module, &mut context);
    context.finish()?;
    float_state::run(&mut module, options);
    verified(&module, "float-state", options)?;
    run_each(HOST_PASSES, &mut module, &mut context, options)?;
    openmp::threads::watch(&mut module);
    if options.watches_accesses {
        watch::run(&mut module);
        verified(&module, "watch", options)?;
    }
    if options.level > 0 {
        partition::run(&mut module);
        verified(&module, "partition", options)?;
    }
    Ok(Compiled { host: module, device, remarks: context.into_remarks() })
}

fn run_each(
    passes: &[(&str, PassFn)],
    module: &mut Module,
    context: &mut Context,
    options: &Options,
) -> Result<(), Vec<Error>> {
    for (name, pass) in passes {
        pass(module, context);
        context.finish()?;
        verified(module, name, options)?;
    }
    Ok(())
}

/// Runs one pass, as at level 3.
pub fn run_named(name: &str, module: &mut Module) -> Result<(), Vec<Error>> {
    let mut context = Context { level: 3, ..Context::default() };
    match [EARLY_PASSES, HOST_PASSES].concat().iter().find(|(known, _)| *known == name) {
        Some((_, pass)) => pass(module, &mut context),
        None => context.error(Location::default(), format!("there is no pass named `{name}`")),
    }
    context.finish()
}

fn verified(module: &Module, stage: &str, options: &Options) -> Result<(), Vec<Error>> {
    if options.print_after.as_deref() == Some(stage) {
        eprintln!("{module}");
    }
    // LLVM's optimiser may crash on what lowering gets wrong. Beside it the check costs little.
    let is_always_verified = stage == "lowering" && options.level > 0;
    if !options.verify && !is_always_verified {
        return Ok(());
    }
    ferrotran_ir::verify(module).map_err(|error| {
        let location = module
            .functions
            .get(&error.symbol)
            .map(|function| function.location)
            .unwrap_or_default();
        vec![Error {
            location,
            message: format!("internal error: the IR is invalid after {stage}, {error}"),
        }]
    })
}

impl Context {
    fn new(options: &Options) -> Context {
        Context { level: options.level, ..Context::default() }
    }

    fn error(&mut self, location: Location, message: impl Into<String>) {
        // One mistake often shows in several ops of its statement.
        let location = Location { statement: 0, ..location };
        if self.errors.iter().all(|error| error.location != location) {
            self.errors.push(Error { location, message: message.into() });
        }
    }

    fn warning(&mut self, location: Location, message: String) {
        // A routine may be inlined in many places.
        let line_of = |location: Location| (location.file, location.line);
        if self.warnings.iter().all(|warning| line_of(warning.location) != line_of(location)) {
            self.warnings.push(Error { location, message });
        }
    }

    fn note(&mut self, location: Location, message: String) {
        self.notes.push(Error { location, message });
    }

    fn into_remarks(self) -> Remarks {
        Remarks { warnings: self.warnings, notes: self.notes }
    }

    fn finish(&mut self) -> Result<(), Vec<Error>> {
        if self.errors.is_empty() { Ok(()) } else { Err(std::mem::take(&mut self.errors)) }
    }
}

/// Lets a pass change each function while it adds to the module. What it adds is visited too.
fn each_function(module: &mut Module, mut pass: impl FnMut(&mut Module, &mut Function)) {
    each_function_by_name(module, |module, _, function| pass(module, function))
}

fn each_function_by_name(
    module: &mut Module,
    mut pass: impl FnMut(&mut Module, &Symbol, &mut Function),
) {
    let mut position = 0;
    while let Some((symbol, function)) = module.functions.get_index_mut(position) {
        let (symbol, mut function) = (symbol.clone(), std::mem::take(function));
        function.location.mark_in_hand();
        pass(module, &symbol, &mut function);
        module.functions[position] = function;
        position += 1;
    }
}

/// The functions that no device runs.
fn host_functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let functions = module.functions.values_mut().inspect(|it| it.location.mark_in_hand());
    functions.filter(|it| !it.attributes.kernel && !it.attributes.device)
}

/// The builder's `file:line`, for the runtime's messages.
fn place(b: &mut Builder, module: &mut Module) -> Value {
    let text = module.place(b.location);
    b.symbol(module.add_c_string(&text))
}
