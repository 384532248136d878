//! Replaces a loop by the launch of its kernel, and merges the results that come back.

use super::grid::{Axes, device_function};
use super::kernel::{Layout, Outline, header, pieces};
use super::plan;
use crate::device::{PTX_SYMBOL, aligned_symbol, environment_symbol, source_name};
use crate::nest::iteration_count;
use crate::touches::scalar_type;
use crate::{Context, place};

use ferrotran_abi::environment::EnvironmentRoutine;
use ferrotran_abi::offload::{
    HOST_DEVICE, Kernel, MAX_NARROW_EXTENT, MAX_WIDE_EXTENT, OffloadRoutine, SERIAL,
};
use ferrotran_ir::{Address, Build, Builder, Module, Op, Range, Run, Symbol, Type, Value};

/// Leaves room for the rest of the name of the aligned version.
const MAX_OWNER_LENGTH: usize = 20;

pub fn launch(
    b: &mut Builder,
    module: &mut Module,
    context: &mut Context,
    owner: &str,
    device: Value,
    op: Op,
    plan: &plan::Kernel,
) {
    let (inputs, record) =
        (Outline::inputs_of(&b.function, op), Outline::record_of(&b.function, plan));
    let mut arguments: Vec<Value> = header::TYPES.map(|ty| b.int(ty, 0)).into();
    for &input in &inputs {
        let value = scalar_type(&b.function, input).map_or(input, |ty| b.load(input, ty));
        arguments.extend(pieces(b, value));
    }
    let ranges = Range::decode(&b.function[op].operands);
    let layout = Layout::new(b.function.types(&arguments));
    let outline = Outline { source: &b.function, op, plan, inputs, record };
    let needs_environment = outline.may_need_environment(module);
    let (environment, kernel, record);
    if b.known(device) == Some(HOST_DEVICE.into()) {
        let needs_nothing =
            needs_environment.then(|| module.add_constant("environment", vec![Run::Zeros(8)], 8));
        (environment, kernel, record) =
            (needs_nothing, define_for_host(module, owner, &outline, &layout), outline.record);
    } else {
        if outline.takes_host_address() {
            context.error(b.location, "device code cannot call an internal procedure that uses its host's variables; pass them as arguments");
        }
        let (name, symbol, axes) = define(module, owner, &outline, &layout);
        (environment, kernel, record) =
            (needs_environment.then(|| environment_symbol(&name)), symbol, outline.record);
        super::report::kernel(b.location, &name, plan, &axes, context);
        let extents = axes.extents(b, &ranges);
        arguments[header::EXTENTS..][..3].copy_from_slice(&extents);
    }

    let (block, count) = (b.alloca(layout.size, 16), b.alloca(8, 8));
    layout.store(b, block, &arguments);
    let iterations = if plan.is_serial { b.i64(SERIAL) } else { iteration_count(b, &ranges) };
    let mut arguments = vec![
        place(b, module),
        device,
        b.symbol(kernel),
        block,
        b.bytes(layout.size),
        iterations,
        count,
    ];
    let mut routine = OffloadRoutine::Launch.symbol();
    if let Some(environment) = environment {
        routine = EnvironmentRoutine::Launch.symbol();
        arguments.push(b.symbol(environment));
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

/// Adds a kernel that never leaves the host, and so may do all that host code does.
fn define_for_host(
    module: &mut Module,
    owner: &str,
    outline: &Outline,
    arguments: &Layout,
) -> Symbol {
    let symbol = module.fresh_symbol(&format!("{owner}.loop"));
    module.functions.insert(symbol.clone(), outline.host_function(arguments));
    let fields = vec![
        Run::Zeros(Kernel::HOST),
        Run::Address(Address { symbol, offset: 0 }),
        Run::Bytes(outline.record.size().to_le_bytes().into()),
        Run::Zeros(Kernel::SIZE - Kernel::RECORD_BYTES - 8),
    ];
    module.add_constant("kernel", fields, 8)
}

/// Adds both versions of the kernel, and gives its name, the ABI's record of it and its axes.
fn define(
    module: &mut Module,
    owner: &str,
    outline: &Outline,
    arguments: &Layout,
) -> (String, Symbol, Axes) {
    let number = module.functions.values().filter(|function| function.attributes.kernel).count();
    // Profilers show the name, so it says where the kernel is from.
    let owner = source_name(owner);
    let owner =
        owner.trim_start_matches(|it: char| !it.is_ascii_alphabetic()).trim_end_matches('_');
    let owner: String = owner
        .chars()
        .filter(|&it| it.is_ascii_alphanumeric() || it == '_')
        .take(MAX_OWNER_LENGTH)
        .collect();
    let name = format!("{owner}_line{}_{number}", outline.source[outline.op].location.line);
    let host = module.fresh_symbol(&name);
    module.functions.insert(host.clone(), outline.host_function(arguments));
    let (function, axes) = device_function(outline, arguments);
    module.functions.insert(name.as_str().into(), function);
    let address = |symbol| Run::Address(Address { symbol, offset: 0 });
    let word = |value: i64| Run::Bytes(value.to_le_bytes().into());
    let max_extent = match axes.0[0][..] {
        [] => super::lanes::WARP,
        _ if axes.is_wide(outline) => MAX_WIDE_EXTENT,
        _ => MAX_NARROW_EXTENT,
    };
    let fields = vec![
        address(PTX_SYMBOL.into()),
        address(module.add_c_string(&name)),
        address(host),
        word(outline.record.size() as i64),
        word(max_extent),
        address(aligned_symbol(&name)),
    ];
    (name, module.add_constant("kernel", fields, 8), axes)
}
