//! The kernels of CUDA Fortran, which are written as the code of one thread.
//!
//! Like any kernel, each gets a version for a device and one for the host. The first is nearly the
//! code as it stands. The second stays the code of one thread through the host's passes, and `threads`
//! then puts loops around it.

mod outside;
mod steps;
pub mod threads;

use super::offload::kernel::{Header, KernelHeader, Layout, assemble, pieces};
use super::offload::launch::kernel_name;
use crate::Context;
use crate::device::{
    PTX_SYMBOL, aligned_symbol, environment_symbol, geometry_record, geometry_symbol,
};
use ferrotran_abi::cuda::{CudaRoutine, GridKernel};
use ferrotran_abi::launch::{ALIGNMENT, Geometry, Kernel, MAX_PARAMETER_BYTES};
use ferrotran_ir::{
    Address, Attributes, Build, Builder, Copier, Function, Linkage, Low, Module, Offload, OpKind,
    OpView, Rewrite, Run, Space, Symbol, Type, Value, rewrite,
};
use indexmap::IndexSet;

pub fn run(module: &mut Module, _: &mut Context) {
    let launches =
        |function: &Function| function.ops.values().any(|op| op.kind == Offload::LaunchGrid.into());
    let launchers = module.functions.iter().filter(|(_, function)| launches(function));
    let launchers: Vec<Symbol> = launchers.map(|(symbol, _)| symbol.clone()).collect();
    if launchers.is_empty() {
        return;
    }
    let attributes = Attributes { constructor: true, ..Attributes::default() };
    let mut registration = Builder::new(Function::new(attributes, &[]));
    for symbol in launchers {
        let mut launcher = std::mem::take(&mut module.functions[&symbol]);
        rewrite(&mut launcher, |b, op| {
            let data = b.function[op].clone();
            let OpView::LaunchGrid { body, arguments } = data.view() else { return Rewrite::Keep };
            let thread =
                b.function.as_symbol(body).and_then(|body| module.functions.shift_remove(body));
            let thread = thread.expect("a launch names a function of its module");
            let record = registration.symbol(launch(b, module, &symbol, &thread, arguments));
            registration.call(CudaRoutine::RegisterKernel.symbol(), &[record]);
            Rewrite::remove()
        });
        module.functions[&symbol] = launcher;
    }
    registration.ret(&[]);
    module.functions.insert("cuda.register".into(), registration.function);
}

/// Gives the ABI's record of the kernel.
fn launch(
    b: &mut Builder,
    module: &mut Module,
    launcher: &Symbol,
    thread: &Function,
    given: &[Value],
) -> Symbol {
    let mut arguments: Vec<Value> = Header::types().into_iter().map(|ty| b.int(ty, 0)).collect();
    given.iter().for_each(|&argument| arguments.extend(pieces(b, argument)));
    let layout = Layout::new(b.function.types(&arguments));
    let block = b.alloca(layout.size, ALIGNMENT);
    // The runtime fills the header.
    layout.store_from(b, block, &arguments, Header::types().len());
    let record = define(module, launcher, thread, &layout);
    let arguments = [b.symbol(record.clone()), block, b.bytes(layout.size)];
    b.call(CudaRoutine::LaunchGrid.symbol(), &arguments);
    record
}

fn define(module: &mut Module, launcher: &Symbol, thread: &Function, layout: &Layout) -> Symbol {
    let name = kernel_name(module, launcher, thread.location.line);
    let host = module.fresh_symbol(&name);
    let shared_bytes = static_shared_bytes(module, thread);
    module.functions.insert(host.clone(), for_host(thread, layout));
    module.functions.insert(name.as_str().into(), for_device(thread, layout));
    module.globals.insert(geometry_symbol(&name), geometry_record(&Geometry::default()));
    let address = |symbol| Run::Address(Address { symbol, offset: 0 });
    let word = |value: u64| Run::Bytes(value.to_le_bytes().into());
    let mut fields = vec![
        address(PTX_SYMBOL.into()),
        address(module.add_c_string(&name)),
        word(0),
        address(host),
        word(0),
        address(geometry_symbol(&name)),
        address(aligned_symbol(&name)),
        address(environment_symbol(&name)),
    ];
    fields.push(Run::Zeros(size_of::<Kernel>() as u64 - fields.iter().map(Run::size).sum::<u64>()));
    fields.extend([
        address(launcher.clone()),
        word(shared_bytes),
        word(thread.attributes.max_threads.into()),
    ]);
    debug_assert_eq!(fields.iter().map(Run::size).sum::<u64>(), size_of::<GridKernel>() as u64);
    module.add_constant("kernel", fields, 8)
}

/// That of a function, and of its callees in this file.
fn static_shared_bytes(module: &Module, thread: &Function) -> u64 {
    let mut reached: IndexSet<&Symbol> = IndexSet::new();
    let mut pending = vec![thread];
    let mut bytes = 0_u64;
    while let Some(function) = pending.pop() {
        for op in function.walk(function.body) {
            if let OpKind::Low(Low::Alloca(slot)) = function[op].kind
                && slot.space == Space::Shared
            {
                bytes = bytes.next_multiple_of(slot.align) + slot.size;
            }
        }
        let callees = function.symbols().into_iter().filter(|(symbol, _)| reached.insert(symbol));
        pending.extend(callees.filter_map(|(symbol, _)| module.functions.get(symbol)));
    }
    bytes
}

fn start(thread: &Function, attributes: Attributes, parameters: &[Type]) -> (Builder, Vec<Value>) {
    let attributes =
        Attributes { of_grid: true, strict_floats: thread.attributes.strict_floats, ..attributes };
    let mut b = Builder::new(Function::new(attributes, parameters));
    b.function.location = thread.location;
    b.location = thread.location;
    let parameters = b.function.parameters(b.function.body).to_vec();
    (b, parameters)
}

/// `arguments` start with a header.
fn run_thread(mut b: Builder, thread: &Function, arguments: &[Value]) -> Function {
    let mut rest = &arguments[Header::types().len()..];
    let types = thread.types(thread.parameters(thread.body));
    let arguments: Vec<Value> =
        types.into_iter().map(|ty| assemble(&mut b, ty, &mut rest)).collect();
    Copier::from_function(thread).inline(&mut b, thread.body, &arguments);
    b.ret(&[]);
    b.function
}

fn for_device(thread: &Function, layout: &Layout) -> Function {
    let attributes = Attributes {
        kernel: true,
        linkage: Linkage::Exported,
        max_threads: thread.attributes.max_threads,
        ..Attributes::default()
    };
    let is_direct = layout.size <= MAX_PARAMETER_BYTES as u64;
    let types = if is_direct { layout.types.clone() } else { Header::types() };
    let (mut b, mut arguments) = start(thread, attributes, &types);
    if !is_direct {
        arguments = layout.load(&mut b, Header::new(&arguments).arguments);
    }
    run_thread(b, thread, &arguments)
}

/// It has the parameters of the ABI's `HostKernel`.
fn for_host(thread: &Function, layout: &Layout) -> Function {
    let attributes = Attributes { stands_for_kernel: true, ..Attributes::default() };
    let (mut b, parameters) =
        start(thread, attributes, &[Type::Ptr, Type::I64, Type::I64, Type::Ptr]);
    let arguments = layout.load(&mut b, parameters[0]);
    run_thread(b, thread, &arguments)
}
