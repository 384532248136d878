//! High-level IR to low-level IR.
//!
//! `pipeline` lists the passes. Those in `lowering` each remove some kind of op, those in `loops`
//! make the host's or a device's loops faster, and those in `device` turn kernels into what a PTX
//! back end takes. `analysis` answers their questions, and changes nothing.
//!
//! Correctness never depends on an optimisation: the passes that only speed code up do nothing
//! at level 0, and to host code nothing below level 2.

mod analysis;
mod clean;
mod context;
pub mod device;
mod loops;
mod lowering;
mod partition;
mod pipeline;
mod reuse;

pub(crate) use context::Context;
pub use context::{Error, Options, Remark, Remarks};
pub use loops::inlining::Body;
pub use pipeline::{pass_names, run_named};

use ferrotran_ir::{Build, Builder, Function, Module, Symbol, Value};

pub struct Compiled {
    pub host: Module,
    /// The kernels, with the functions and constants that they use.
    pub device: Option<Module>,
    pub remarks: Remarks,
    /// For other files to inline.
    pub published: Vec<Body>,
    /// Those of the options, and any that the passes have added.
    pub weak_symbols: Vec<String>,
}

pub fn run(mut module: Module, options: &Options) -> Result<Compiled, Error> {
    let mut context = Context::new(options);
    // LLVM's optimiser may crash on what lowering gets wrong. Beside it the check costs little.
    if options.verify || options.level > 0 {
        pipeline::verify(&module, "lowering")?;
    }
    pipeline::run_each(pipeline::EARLY, &mut module, &mut context)?;
    let device = device::extract(&mut module, &mut context)?;
    pipeline::run_each(pipeline::HOST, &mut module, &mut context)?;
    let Context { remarks, published, options: Options { weak_symbols, .. }, .. } = context;
    Ok(Compiled { host: module, device, remarks, published, weak_symbols })
}

/// What would be said of a file's compute regions, with no code made for them or for the host.
pub fn offload_remarks(mut module: Module, options: &Options) -> Result<Remarks, Error> {
    let mut context = Context::new(options);
    pipeline::run_each(pipeline::EARLY, &mut module, &mut context)?;
    let device = device::extract(&mut module, &mut context)?;
    let of_kernels = device.map(|code| device::provisional_remarks(code, options));
    context.remarks.merge(of_kernels.unwrap_or_default());
    Ok(context.remarks)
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
