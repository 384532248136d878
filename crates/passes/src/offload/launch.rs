//! Replaces a loop by the launch of its kernel, and merges the results that come back.

use super::grid::device_function;
use super::kernel::{Layout, Outline, RUNTIME_ARGUMENTS, pieces, total_iterations};
use super::plan;
use super::scalars::scalar_type;
use crate::Context;
use crate::device::{PTX_SYMBOL, environment_symbol};
use crate::temporaries::place;
use ferrotran_abi::environment::EnvironmentRoutine;
use ferrotran_abi::offload::{OffloadRoutine, SERIAL};
use ferrotran_ir::{Address, Build, Builder, Module, Op, Run, Symbol, Type, Value};

/// CUDA's limit on the parameters of a kernel.
const MAX_ARGUMENT_BYTES: u64 = 4096;

pub fn launch(
    b: &mut Builder,
    module: &mut Module,
    context: &mut Context,
    device: Value,
    op: Op,
    plan: &plan::Kernel,
) {
    let (inputs, record) =
        (Outline::inputs_of(&b.function, op), Outline::record_of(&b.function, plan));
    let mut arguments = vec![b.null(); RUNTIME_ARGUMENTS];
    for &input in &inputs {
        let value = scalar_type(&b.function, input).map_or(input, |ty| b.load(input, ty));
        arguments.extend(pieces(b, value));
    }
    let layout = Layout::new(b.function.types(&arguments));
    let outline = Outline { source: &b.function, op, plan, inputs, record };
    if layout.size > MAX_ARGUMENT_BYTES {
        context.error(b.location, format!("this loop uses too many variables: a kernel takes {MAX_ARGUMENT_BYTES} bytes of addresses, bounds and scalars"));
    } else if outline.takes_host_address() {
        context.error(b.location, "device code cannot call an internal procedure that uses its host's variables; pass them as arguments");
    }
    let needs_environment = outline.may_need_environment(module);
    let ((name, kernel), record) = (define(module, &outline, &layout), outline.record);

    let (block, count) = (b.alloca(layout.size, 16), b.alloca(8, 8));
    layout.store(b, block, &arguments);
    let iterations = if plan.is_serial { b.i64(SERIAL) } else { total_iterations(b, op) };
    let mut arguments = vec![
        place(b, module, b.location),
        device,
        b.symbol(kernel),
        block,
        b.bytes(layout.size),
        iterations,
        count,
    ];
    let mut routine = OffloadRoutine::Launch.symbol();
    if needs_environment {
        routine = EnvironmentRoutine::Launch.symbol();
        arguments.push(b.symbol(environment_symbol(&name)));
    }
    let records = b.call_for(routine, &arguments, Type::Ptr);
    if record.outputs.is_empty() {
        return;
    }
    let scalars: Vec<Value> = record.outputs.iter().map(|&(scalar, _)| scalar).collect();
    let before: Vec<Value> = scalars
        .iter()
        .filter_map(|&scalar| Some(b.load(scalar, scalar_type(&b.function, scalar)?)))
        .collect();
    let (start, count) = (record.start(b, &before), b.load(count, Type::I64));
    let merged = record.merge_all(b, &start, records, count);
    scalars
        .iter()
        .zip(record.split(&merged))
        .for_each(|(&scalar, fields)| b.store(scalar, fields[0]));
}

/// Adds both versions of the kernel, and gives its name and the ABI's record of it.
fn define(module: &mut Module, outline: &Outline, arguments: &Layout) -> (String, Symbol) {
    let number = module.functions.values().filter(|function| function.attributes.kernel).count();
    let name = format!("kernel{number}_line{}", outline.source[outline.op].location.line);
    let host = module.fresh_symbol(&name);
    module.functions.insert(host.clone(), outline.host_function(arguments));
    module.functions.insert(name.as_str().into(), device_function(outline, arguments));
    let addresses = [PTX_SYMBOL.into(), module.add_c_string(&name), host]
        .map(|symbol| Run::Address(Address { symbol, offset: 0 }));
    let record_size = Run::Bytes(outline.record.size().to_le_bytes().into());
    (name, module.add_constant("kernel", addresses.into_iter().chain([record_size]).collect(), 8))
}
