//! Replaces a loop by the launch of its kernel.

use super::gangs::{Survey, calls_user_code, deserves_threads, is_gang_loop, top_ops};
use super::kernel::{Header, KernelHeader, Layout, Outline, passed_by_value, pieces};
use super::plan::Kernel;
use super::records::{Record, aligned};
use super::{collapse::is_parallel_loop, host};
use crate::analysis::nest::{Nest, iteration_count};
use crate::device::{
    PTX_SYMBOL, aligned_symbol, environment_symbol, finish_name, geometry_record, geometry_symbol,
};
use crate::{Context, place};
use ferrotran_abi::launch::{self as abi, Executor, Geometry, MAX_BLOCK_THREADS, UNKNOWN, WARP};
use ferrotran_abi::mangling::source_name;
use ferrotran_abi::offload::{HOST_DEVICE, OffloadRoutine};
use ferrotran_ir::{
    Address, Attributes, Build, Builder, ComputeOp, Construct, Division, Function, Linkage, Module,
    Op, OpKind, OpView, OpenMp, PrivateOp, Run, Sizes, Symbol, Value,
};
use rustc_hash::FxHashSet;

/// Leaves room for the rest of the name of the aligned version.
const MAX_OWNER_LENGTH: usize = 20;

pub fn launch(
    b: &mut Builder,
    module: &mut Module,
    context: &mut Context,
    owner: &str,
    op: Op,
    kernel: &Kernel,
) {
    let (Some(compute), Some(nest)) =
        (ComputeOp::of(&b.function, kernel.compute), Nest::of(&b.function, op))
    else {
        return;
    };
    let inputs = Outline::inputs_of(&b.function, op);
    let mut arguments: Vec<Value> = Header::types().into_iter().map(|ty| b.int(ty, 0)).collect();
    for &input in &inputs {
        let value = passed_by_value(&b.function, input).map_or(input, |ty| b.load(input, ty));
        arguments.extend(pieces(b, value));
    }
    let sizes = sizes_for(b, compute, op, kernel);
    let request = request(b, op, &nest, sizes);
    let layout = Layout::new(b.function.types(&arguments));
    let block = b.alloca(layout.size, abi::ALIGNMENT);
    // The runtime fills the header.
    layout.store_from(b, block, &arguments, Header::types().len());
    let bytes = b.bytes(layout.size);

    let outline = Outline { source: &b.function, op, inputs, arguments: layout };
    let is_for_host = b.known(compute.device) == Some(HOST_DEVICE.into());
    if !is_for_host && outline.takes_host_address() {
        let message =
            "device code cannot pass an internal procedure that uses its host's variables";
        context.error(b.location, message);
    }
    let attributes = (!is_for_host).then(|| device_attributes(&b.function, sizes, kernel));
    let symbol = define(module, owner, &outline, compute.construct, attributes);
    let arguments = [place(b, module), compute.device, b.symbol(symbol), request, block, bytes];
    b.call(OffloadRoutine::Launch.symbol(), &arguments);
}

/// Those of the construct, or else those that the kernel's loops ask for.
fn sizes_for(b: &mut Builder, compute: ComputeOp, op: Op, kernel: &Kernel) -> Sizes {
    let nests = b.function.with_inner(op).into_iter().filter_map(|op| Nest::of(&b.function, op));
    let divisions: Vec<Division> = nests.map(|nest| nest.attributes.division).collect();
    let mut or_of_loops = |size: Value, asked: fn(&Division) -> u32| match b.known(size) {
        Some(0) => b.i64(divisions.iter().map(asked).max().unwrap_or(0).into()),
        _ => size,
    };
    let mut sizes = Sizes {
        gangs: or_of_loops(compute.sizes.gangs, |division| division.gangs),
        workers: or_of_loops(compute.sizes.workers, |division| division.workers),
        vector_length: or_of_loops(compute.sizes.vector_length, |division| division.vector_length),
        ..compute.sizes
    };
    if kernel.has_one_gang {
        sizes.gangs = b.i64(1);
        if compute.construct == Construct::Serial {
            sizes.vector_length = b.i64(1);
        }
    }
    sizes
}

fn device_attributes(function: &Function, sizes: Sizes, kernel: &Kernel) -> Attributes {
    let [gangs, workers, vector_length, thread_limit] =
        sizes.values().map(|size| function.as_constant(size));
    let unstated = Some(0);
    let asked = match (workers, vector_length) {
        (Some(0), Some(0)) => None,
        (Some(workers), Some(0)) => Some(workers * i128::from(WARP)),
        (Some(workers), Some(lanes)) => Some(workers.max(1) * lanes),
        _ => None,
    };
    let most = [asked, thread_limit].into_iter().flatten().filter(|&threads| threads > 0).min();
    Attributes {
        kernel: true,
        linkage: Linkage::Exported,
        sized: [workers, vector_length, thread_limit] != [unstated; 3]
            || gangs != unstated && !kernel.has_one_gang,
        max_threads: most
            .map_or(0, |most| (most.min(MAX_BLOCK_THREADS.into()) as u32).next_multiple_of(WARP)),
        ..Attributes::default()
    }
}

/// The iterations of a loop, with whole tiles.
fn padded_count(b: &mut Builder, nest: &Nest) -> Value {
    let mut ranges = nest.ranges.clone();
    for (range, &tile) in ranges.iter_mut().zip(&nest.attributes.division.tile) {
        let (raised, tile) = (b.plus(range.count, i64::from(tile) - 1), b.i64(tile.into()));
        let tiles = b.div(raised, tile);
        range.count = b.mul(tiles, tile);
    }
    iteration_count(b, &ranges)
}

/// The iterations of the longest of some loops in a kernel, if the host can tell.
fn longest(b: &mut Builder, loops: &[Op], inside: &FxHashSet<Value>) -> Value {
    let nests: Vec<Nest> = loops.iter().filter_map(|&op| Nest::of(&b.function, op)).collect();
    if nests.is_empty()
        || nests.iter().flat_map(|nest| &nest.ranges).any(|range| inside.contains(&range.count))
    {
        return b.i64(UNKNOWN);
    }
    nests.iter().fold(b.i64(0), |most, nest| {
        let count = padded_count(b, nest);
        b.max(most, count)
    })
}

/// The bytes of the private storage in some ops whose size is known only now.
fn private_bytes(b: &mut Builder, ops: &[Op], inside: &FxHashSet<Value>) -> Value {
    let size_of = |&op: &Op| match PrivateOp::of(&b.function, op) {
        Some(private) => Some(private.bytes).filter(|_| !private.is_scalar),
        None if let OpView::Temporary { bytes } = b.function[op].view() => {
            Some(bytes).filter(|&it| b.known(it).is_none())
        }
        None => None,
    };
    let sizes: Vec<Value> =
        ops.iter().filter_map(size_of).filter(|size| !inside.contains(size)).collect();
    sizes.into_iter().fold(b.i64(0), |total, size| {
        let size = b.at_least(size, 0);
        let size = aligned(b, size);
        b.add(total, size)
    })
}

/// Builds the ABI's `Request`, and gives its address.
fn request(b: &mut Builder, op: Op, nest: &Nest, sizes: Sizes) -> Value {
    let (function, inside) = (&b.function, b.function.defined_in(nest.body));
    let body_ops = top_ops(function, nest.body);
    let gang_loops = match nest.attributes.division.of_gangs {
        true => Survey::new(function, &body_ops, &is_gang_loop).loops,
        false => Vec::new(),
    };
    let is_inner = |function: &Function, op: Op| {
        is_parallel_loop(function, op) && !gang_loops.contains(&op)
            || matches!(function[op].kind, OpKind::OpenMp(_))
    };
    let Survey { loops: mut inner_loops, outside } = Survey::new(function, &body_ops, &is_inner);
    let inner_ops: Vec<Op> = inner_loops.iter().flat_map(|&op| function.with_inner(op)).collect();
    let may_hide_loops = outside.iter().any(|&op| calls_user_code(function, op))
        || inner_loops.iter().any(|&op| !is_parallel_loop(function, op));
    inner_loops.retain(|&op| !may_hide_loops && deserves_threads(function, op));
    let record = Record::new(&PrivateOp::all_of(function, function[op].body()));

    let counts = b.alloca(8 * nest.ranges.len() as u64, 8);
    for (range, position) in nest.ranges.iter().zip(0..) {
        b.store_at(counts, 8 * position, range.count);
    }
    let (iterations, padded) = match nest.attributes.division.of_gangs {
        true => (longest(b, &gang_loops, &inside), None),
        false => (iteration_count(b, &nest.ranges), Some(padded_count(b, nest))),
    };
    let words: [Value; abi::Request::WORDS] = [
        sizes.gangs,
        sizes.workers,
        sizes.vector_length,
        sizes.thread_limit,
        iterations,
        padded.unwrap_or(iterations),
        longest(b, &inner_loops, &inside),
        private_bytes(b, &outside, &inside),
        private_bytes(b, &inner_ops, &inside),
        record.array_bytes(b),
        b.bytes(nest.ranges.len() as u64),
        counts,
    ];
    let request = b.alloca(8 * words.len() as u64, 8);
    words.into_iter().zip(0..).for_each(|(word, position)| b.store_at(request, 8 * position, word));
    request
}

/// Profilers show the name, so it says where the kernel is from.
pub fn kernel_name(module: &Module, owner: &str, line: u32) -> String {
    let number = module.functions.values().filter(|function| function.attributes.kernel).count();
    let owner = source_name(owner)
        .trim_start_matches(|it: char| !it.is_ascii_alphabetic())
        .trim_end_matches('_');
    let owner: String = owner
        .chars()
        .filter(|&it| it.is_ascii_alphanumeric() || it == '_')
        .take(MAX_OWNER_LENGTH)
        .collect();
    format!("{owner}_line{line}_{number}")
}

/// What the host needs to know of a kernel that has no device code, as far as its text shows.
fn geometry_for_host(function: &Function, op: Op) -> Geometry {
    let inner = function.walk(function[op].body());
    let has_gang_loops = inner.iter().any(|&op| {
        is_gang_loop(function, op) || matches!(function[op].kind, OpKind::OpenMp(OpenMp::Loop(_)))
    });
    let is_of_gangs = Nest::of(function, op).is_some_and(|nest| nest.attributes.division.of_gangs);
    Geometry {
        executor: if is_of_gangs && !has_gang_loops { Executor::None } else { Executor::Block },
        asks: inner.iter().any(|&op| calls_user_code(function, op)),
        shares_work: inner.iter().any(|&op| matches!(function[op].kind, OpKind::OpenMp(_))),
        ..Geometry::default()
    }
}

/// Adds the versions of a kernel, and gives the ABI's record of it. One that never leaves the host
/// has no attributes for a device, and may do all that host code does.
fn define(
    module: &mut Module,
    owner: &str,
    outline: &Outline,
    construct: Construct,
    on_device: Option<Attributes>,
) -> Symbol {
    let (source, op) = (outline.source, outline.op);
    let name = kernel_name(module, owner, source[op].location.line);
    let record = Record::new(&PrivateOp::all_of(source, source[op].body()));
    let division = Nest::of(source, op).map(|nest| nest.attributes.division).unwrap_or_default();
    let address = |symbol| Run::Address(Address { symbol, offset: 0 });
    let stands_for_kernel = on_device.is_some();
    let add_function = |module: &mut Module, mut function: Function| {
        function.attributes.stands_for_kernel = stands_for_kernel;
        let symbol = module.fresh_symbol(&name);
        module.functions.insert(symbol.clone(), function);
        address(symbol)
    };
    let null = || Run::Zeros(8);
    let host = add_function(module, host::kernel_function(outline));
    let (finish_name, host_finish) = match record.is_empty() {
        true => (null(), null()),
        false => (
            address(module.add_c_string(&finish_name(&name))),
            add_function(module, host::finish_function(outline)),
        ),
    };
    let geometry =
        if on_device.is_some() { geometry_symbol(&name) } else { module.fresh_symbol("geometry") };
    module.globals.insert(geometry.clone(), geometry_record(&geometry_for_host(source, op)));
    let [ptx, aligned, environment] = match on_device {
        Some(attributes) => {
            module.functions.insert(name.as_str().into(), outline.for_device(attributes));
            [PTX_SYMBOL.into(), aligned_symbol(&name), environment_symbol(&name)].map(address)
        }
        None => [null(), null(), null()],
    };
    let is_openmp = matches!(construct, Construct::Target | Construct::Teams);
    let flags = [division.of_gangs, construct == Construct::Target, is_openmp && division.vector];
    let fields = vec![
        ptx,
        address(module.add_c_string(&name)),
        finish_name,
        host,
        host_finish,
        address(geometry),
        aligned,
        environment,
        Run::Bytes(record.scalar_bytes().to_le_bytes().into()),
        Run::Bytes(flags.map(u8::from).into()),
        Run::Zeros(5),
    ];
    debug_assert_eq!(fields.iter().map(Run::size).sum::<u64>(), size_of::<abi::Kernel>() as u64);
    module.add_constant("kernel", fields, 8)
}
