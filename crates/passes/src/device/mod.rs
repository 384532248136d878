//! The device pipeline: from the kernels of a module to what a PTX back end takes.
//!
//! [`extract`] runs on each file. [`complete`] runs once every procedure that the kernels call
//! is at hand, which may be only when the program is linked.

mod by_value;
mod capability;
pub mod carried;
mod constants;
mod fields;
mod gather;
mod globals;
mod inline;
mod maths;
mod promote;
pub(crate) mod queries;
mod services;
mod spread;

use crate::{Context, Error, Options, Remarks, flatten, invariants, unroll, verified};
use ferrotran_abi::launch::{ALIGNMENT, Aligned, Code, Geometry, MachineCode};
use ferrotran_abi::offload::OffloadRoutine;
use ferrotran_ir::{Attributes, Build, Builder, Function, Global, Linkage, Module, Run, Symbol};
use indexmap::IndexMap;

pub(crate) use gather::is_provided;
pub use gather::{import, undefined};
pub(crate) use globals::{copies_global, copies_symbol};
pub use maths::{needs_library, should_share_functions};
pub(crate) use spread::routine_name;

/// The global that kernel records name as their PTX text.
pub(crate) const PTX_SYMBOL: &str = "offload.ptx";

/// The global that lists what a kernel needs besides its arguments.
pub(crate) fn environment_symbol(kernel: &str) -> Symbol {
    format!("{kernel}.environment").into()
}

/// The global that describes a kernel's aligned version.
pub(crate) fn aligned_symbol(kernel: &str) -> Symbol {
    format!("{kernel}.aligned").into()
}

/// The global that says how a kernel uses its threads and memory.
pub(crate) fn geometry_symbol(kernel: &str) -> Symbol {
    format!("{kernel}.geometry").into()
}

pub(crate) fn geometry_record(geometry: &Geometry) -> Global {
    Global {
        size: size_of::<Geometry>() as u64,
        ..Global::constant(vec![Run::Bytes(geometry.bytes().into())], 8)
    }
}

/// The entry that merges the results of a kernel's blocks.
pub(crate) fn finish_name(kernel: &str) -> String {
    format!("{kernel}_finish")
}

/// Takes the kernels out of a module, with copies of its device routines and of all they use.
pub(crate) fn extract(host: &mut Module, context: &mut Context) -> Option<Module> {
    let mut device = gather::device_code(host)?;
    device.functions.values_mut().for_each(queries::answer_on_device);
    services::provide(&mut device, context);
    capability::check(&device, context);
    Some(device)
}

pub fn has_kernels(device: &Module) -> bool {
    device.functions.values().any(|function| function.attributes.kernel)
}

/// Device code that needs nothing more, and the host data that describes it.
pub struct Complete {
    pub device: Module,
    globals: IndexMap<Symbol, Global>,
    pub remarks: Remarks,
    pub head: Code,
}

/// What [`complete`] would remark, if the callees that are not at hand had no loops to share.
pub fn provisional_remarks(mut device: Module, options: &Options) -> Remarks {
    let mut context = Context::new(options);
    gather::keep_kernels(&mut device);
    capability::check_arguments(&device, &mut context);
    if context.errors.is_empty() {
        spread::run(&mut device, &mut context);
    }
    context.into_remarks()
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
    capability::check_arguments(&device, &mut context);
    context.finish()?;
    invariants::run(&mut device, &mut context);
    let geometries = spread::run(&mut device, &mut context);
    verified(&device, "spread", options)?;
    services::provide(&mut device, &mut context);
    gather::keep_kernels(&mut device);
    unroll::run(&mut device, &mut context);
    flatten::run(&mut device, &mut context);
    if fuse && options.level > 0 {
        device.functions.values_mut().for_each(maths::fuse);
    }
    maths::link(&mut device, maths, &mut context);
    capability::check_callees(&device, &mut context);
    let mut globals: IndexMap<Symbol, Global> =
        globals::pass_by_table(&mut device).into_iter().collect();
    spread::make_writable(&mut device);
    for (kernel, geometry) in geometries {
        globals.insert(aligned_symbol(&kernel), aligned_record("", &[]));
        globals.insert(geometry_symbol(&kernel), geometry_record(&geometry));
    }
    context.finish()?;
    verified(&device, "device", options)?;
    Ok(Complete { device, globals, remarks: context.into_remarks(), head: Code::default() })
}

/// What the PTX assembler cannot do for itself.
pub fn optimise(device: &mut Module, options: &Options) -> Result<(), Vec<Error>> {
    if options.level > 0 {
        inline::run(device, promote::run);
        device.functions.values_mut().for_each(|it| constants::fold(it, &device.globals));
        gather::keep_kernels(device);
        by_value::run(device);
    }
    verified(device, "device-optimise", options)
}

fn aligned_record(name: &str, masks: &[u8]) -> Global {
    let padding = Run::Zeros((Aligned::NAME_BYTES - name.len()) as u64);
    let initial = vec![Run::Bytes(name.as_bytes().into()), padding, Run::Bytes(masks.into())];
    Global { size: size_of::<Aligned>() as u64, ..Global::constant(initial, 8) }
}

impl Complete {
    /// The entry `name` may stand in for a kernel whose arguments have none of the bits of `masks`.
    pub fn offer_aligned(&mut self, kernel: &str, name: &str, masks: &[u8]) {
        self.globals.insert(aligned_symbol(kernel), aligned_record(name, masks));
    }

    /// Defines what launches refer to, under names that end in `suffix`. Each piece of
    /// `machine_code` comes with its compute capability.
    pub fn embed(
        self,
        host: &mut Module,
        ptx: &str,
        machine_code: &[(u64, Vec<u8>)],
        suffix: &str,
    ) {
        let text = code_record(self.head, ptx, machine_code);
        let variables = self.globals.values().flat_map(Global::symbols);
        for copies in variables.filter(|symbol| globals::is_copies_symbol(symbol)) {
            host.globals.entry(copies).or_insert_with(|| copies_global(Linkage::Common));
        }
        let linkage = if suffix.is_empty() { Linkage::Internal } else { Linkage::Exported };
        for (symbol, global) in self.globals.into_iter().chain([(PTX_SYMBOL.into(), text)]) {
            host.globals.insert(format!("{symbol}{suffix}").into(), Global { linkage, ..global });
        }
        let attributes = Attributes { constructor: true, ..Attributes::default() };
        let mut b = Builder::new(Function::new(attributes, &[]));
        let code = b.symbol(format!("{PTX_SYMBOL}{suffix}"));
        b.call(OffloadRoutine::RegisterCode.symbol(), &[code]);
        b.ret(&[]);
        host.functions.insert(format!("offload.register{suffix}").into(), b.function);
    }
}

/// The ABI's `Code`, with all that follows it.
fn code_record(head: Code, ptx: &str, machine_code: &[(u64, Vec<u8>)]) -> Global {
    let mut bytes = vec![head.shares_functions.into()];
    bytes.resize(size_of::<Code>(), 0);
    bytes.extend(ptx.bytes().chain([0]));
    let last = (MachineCode::default().capability, Vec::new());
    for (capability, code) in machine_code.iter().chain([&last]) {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT as usize), 0);
        bytes.extend([*capability, code.len() as u64].iter().flat_map(|word| word.to_le_bytes()));
        bytes.extend(code);
    }
    Global::constant(vec![Run::Bytes(bytes.into())], ALIGNMENT)
}
