//! The device pipeline: from the kernels of a module to what a PTX back end takes.
//!
//! [`extract`] runs on each file. [`complete`] runs once every procedure that the kernels call
//! is at hand, which may be only when the program is linked.

pub(crate) mod addresses;
pub(crate) mod by_value;
pub(crate) mod capability;
pub mod carried;
pub(crate) mod constants;
pub(crate) mod dispatch;
mod fields;
pub(crate) mod gather;
pub(crate) mod globals;
pub(crate) mod inline;
pub(crate) mod maths;
pub(crate) mod promote;
pub(crate) mod queries;
pub(crate) mod services;
pub(crate) mod spread;
pub(crate) mod structures;

use crate::pipeline::{DEVICE, DEVICE_OF_FILE, DEVICE_OPTIMISING, run_each};
use crate::{Context, Error, Options, Remarks};
use ferrotran_abi::launch::{ALIGNMENT, Aligned, Code, Geometry, MachineCode};
use ferrotran_abi::offload::OffloadRoutine;
use ferrotran_ir::{Attributes, Build, Builder, Function, Global, Linkage, Module, Run, Symbol};
use indexmap::IndexMap;

pub use dispatch::{has_open_calls, resolve_calls};
pub(crate) use gather::is_provided;
pub use gather::{import, undefined};
pub(crate) use globals::{copies_global, copies_symbol, is_copies_symbol};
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
pub(crate) fn extract(host: &mut Module, context: &mut Context) -> Result<Option<Module>, Error> {
    let Some(mut device) = gather::device_code(host) else { return Ok(None) };
    run_each(DEVICE_OF_FILE, &mut device, context)?;
    dispatch::define_on_host(host, &device);
    Ok(Some(device))
}

/// The kernels of CUDA Fortran, and the routines beside them. For other kernels the host has already
/// shaped the loops and the addresses.
pub(crate) fn written_for_threads(device: &mut Module) -> impl Iterator<Item = &mut Function> {
    let has_grids = device.functions.values().any(|function| function.attributes.of_grid);
    let is_wanted =
        move |it: &&mut Function| has_grids && (it.attributes.of_grid || !it.attributes.kernel);
    device.functions.values_mut().filter(is_wanted)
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
    let mut context = Context::new(&Options { print_after: None, ..options.clone() });
    let through_spread = DEVICE.split_inclusive(|&(name, _)| name == "spread").next();
    // An error is reported when the code is complete.
    run_each(through_spread.unwrap_or_default(), &mut device, &mut context).ok();
    context.remarks
}

/// `maths` defines the mathematical functions.
pub fn complete(mut device: Module, maths: Module, options: &Options) -> Result<Complete, Error> {
    let mut context = Context::new(options);
    context.device_library = maths;
    run_each(DEVICE, &mut device, &mut context)?;
    let Context { kernel_records: globals, remarks, .. } = context;
    Ok(Complete { device, globals, remarks, head: Code::default() })
}

/// For our own PTX back end.
pub fn optimise(device: &mut Module, options: &Options) -> Result<(), Error> {
    let passes = if options.level > 0 { DEVICE_OPTIMISING } else { &[] };
    run_each(passes, device, &mut Context::new(options))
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
