//! The device pipeline: from the kernels of a low-level module to what a PTX back end takes.
//!
//! [`extract`] runs on each file. [`complete`] runs once every procedure that the kernels call
//! is at hand, which may be only when the program is linked.

mod capability;
pub mod carried;
mod gather;
mod globals;
mod inline;
mod maths;
mod promote;
mod queries;
mod services;

use crate::{Context, Error, Options, clean, flatten, verified};
use ferrotran_ir::{Global, Linkage, Module, Run, Symbol};

pub use gather::{import, undefined};
pub use maths::needs_library;

/// The global that kernel records name as their PTX text.
pub(crate) const PTX_SYMBOL: &str = "offload.ptx";

/// The global that lists what a kernel needs besides its arguments.
pub(crate) fn environment_symbol(kernel: &str) -> Symbol {
    format!("{kernel}.environment").into()
}

/// Takes the kernels out of a module, with copies of its device routines and of all they use.
pub(crate) fn extract(host: &mut Module, context: &mut Context) -> Option<Module> {
    let mut device = gather::device_code(host)?;
    device.functions.values_mut().for_each(queries::answer);
    services::provide(&mut device, context);
    flatten::run(&mut device, context);
    capability::check(&device, context);
    Some(device)
}

pub fn has_kernels(device: &Module) -> bool {
    device.functions.values().any(|function| function.attributes.kernel)
}

/// Device code that needs nothing more, and the host data that describes it.
pub struct Complete {
    pub device: Module,
    environments: Vec<(Symbol, Global)>,
}

/// `maths` defines the mathematical functions; `fuse` allows fused multiply-add.
pub fn complete(
    mut device: Module,
    maths: &Module,
    fuse: bool,
    options: &Options,
) -> Result<Complete, Vec<Error>> {
    let mut context = Context::new(options);
    gather::keep_kernels(&mut device);
    if fuse && options.level > 0 {
        device.functions.values_mut().for_each(maths::fuse);
    }
    maths::link(&mut device, maths, &mut context);
    capability::check_calls(&device, &mut context);
    let environments = globals::pass_by_table(&mut device);
    context.finish()?;
    verified(&device, "device", options)?;
    Ok(Complete { device, environments })
}

/// What the PTX assembler cannot do for itself.
pub fn optimise(device: &mut Module, options: &Options) -> Result<(), Vec<Error>> {
    if options.level > 0 {
        inline::run(device, |function| {
            promote::run(function);
            clean::clean(function);
        });
        gather::keep_kernels(device);
    }
    verified(device, "device-optimise", options)
}

impl Complete {
    /// Defines what launches refer to, under names that end in `suffix`.
    pub fn embed(self, host: &mut Module, ptx: &str, suffix: &str) {
        let text = Global::constant(vec![Run::Bytes(ptx.as_bytes().into()), Run::Zeros(1)], 1);
        let linkage = if suffix.is_empty() { Linkage::Internal } else { Linkage::Exported };
        for (symbol, global) in self.environments.into_iter().chain([(PTX_SYMBOL.into(), text)]) {
            host.globals.insert(format!("{symbol}{suffix}").into(), Global { linkage, ..global });
        }
    }
}
