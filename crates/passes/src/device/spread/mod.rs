//! Gives the loops and OpenMP constructs of a kernel their threads.
//!
//! | | gang, team | worker | vector, thread |
//! |---|---|---|---|
//! | on a GPU | block | warp | lane, or thread of the block if no loop around takes the workers |
//!
//! This runs when all that a kernel calls is at hand, as a callee may hold the loops that want the
//! threads. The steps are:
//!
//! 1. `calls` brings into the kernel the callees that have work for several threads.
//! 2. `schedule` decides who shares each loop, and has `cache` stage data for them.
//! 3. `grid` lays a plain nest along the axes of the grid. For any other kernel, `divide` and `team`
//!    make a fork of each loop and parallel region that is shared.
//! 4. `uniform` lets all the threads of a block run the code outside the forks, with one of them
//!    making its side effects.
//! 5. `scratch` finds room for large and automatic arrays, and dissolves the forks.
//!
//! A kernel of CUDA Fortran says what each thread does, so `shaped` takes the place of the first four.

mod atomics;
mod block;
mod cache;
mod calls;
mod columns;
mod divide;
mod finish;
mod grid;
mod locks;
mod report;
mod schedule;
mod scratch;
mod shaped;
mod stacks;
mod team;
mod uniform;

pub use locks::make_writable;
pub use team::{is_query, routine_name};

use super::finish_name;
use super::{aligned_record, aligned_symbol, geometry_record, geometry_symbol};
use crate::Context;
use crate::clean::clean;
use crate::lowering::offload::callees::Callees;
use crate::lowering::offload::kernel::own_loop;
use crate::lowering::offload::prepare;
use calls::Summary;
use divide::Divider;
use ferrotran_abi::launch::{Executor, GRID_BLOCK_THREADS, Geometry, MAX_BLOCK_THREADS};
use ferrotran_ir::{Function, Module, Symbol};
use schedule::Schedule;

/// A kernel of more ops probably needs more registers than the largest block leaves a thread.
const MAX_OPS_OF_LIGHT_KERNEL: usize = 1500;

/// Gives the geometry of each kernel.
pub fn run(device: &mut Module, context: &mut Context) {
    device.functions.values_mut().for_each(scratch::classify_temporaries);
    let summary = Summary::new(device);
    let symbols: Vec<Symbol> = device.functions.keys().cloned().collect();
    let (kernels, routines): (Vec<Symbol>, Vec<Symbol>) =
        symbols.into_iter().partition(|symbol| device.functions[symbol].attributes.kernel);

    let mut spread = Vec::new();
    for symbol in kernels {
        let mut kernel = std::mem::take(&mut device.functions[&symbol]);
        kernel.location.mark_in_hand();
        let (finish, geometry) = match kernel.attributes.of_grid {
            true => (None, shaped::prepare(&symbol, &mut kernel, &summary, context)),
            false => (
                finish::entry(&kernel),
                spread_kernel(&symbol, &mut kernel, device, &summary, context),
            ),
        };
        device.functions[&symbol] = kernel;
        device.functions.extend(finish.map(|finish| (finish_name(&symbol).into(), finish)));
        spread.push((symbol, geometry));
    }
    for symbol in &routines {
        let routine = &mut device.functions[symbol];
        routine.location.mark_in_hand();
        divide::for_one_thread(routine, &summary, symbol);
        scratch::classify_temporaries(routine);
    }
    scratch::run(device, &summary, &mut spread);
    locks::run(device, &summary);
    device.functions.values_mut().for_each(atomics::allow_local_memory);
    for (kernel, geometry) in spread {
        context.kernel_records.insert(aligned_symbol(&kernel), aligned_record("", &[]));
        context.kernel_records.insert(geometry_symbol(&kernel), geometry_record(&geometry));
    }
}

fn spread_kernel(
    name: &str,
    kernel: &mut Function,
    device: &Module,
    summary: &Summary,
    context: &mut Context,
) -> Geometry {
    let mut geometry = Geometry {
        asks: summary.asks.holds_for(kernel),
        shares_work: summary.shares_work(kernel),
        uses_heap: summary.allocates.holds_for(kernel),
        recurses: summary.recurses.holds_for(kernel),
        has_open_scratch: scratch::has_unknown_need(kernel, summary),
        ..Geometry::default()
    };
    let mut own_loops = vec![own_loop(kernel)];
    calls::inline_cooperating(kernel, device, summary);
    clean(kernel);
    prepare::remove_unread(kernel);
    prepare::compute_addresses_at_use(kernel);
    if !kernel.walk(kernel.body).contains(&own_loops[0]) {
        // The loop did nothing, and has been tidied away.
        return Geometry { max_threads: MAX_BLOCK_THREADS, ..Geometry::default() };
    }
    let strips = cache::cut_into_strips(kernel, own_loops[0]);
    own_loops[0] = strips.unwrap_or(own_loops[0]);
    own_loops.extend(atomics::add_atomic_version(kernel, own_loops[0]));
    geometry.has_atomic_version = own_loops.len() > 1;

    let callees = Callees::new(device);
    let schedule = Schedule::new(kernel, &own_loops, geometry.asks, (&callees, summary), context);
    geometry.wanted_threads = schedule.wanted_threads;
    geometry.has_threads = schedule.has_threads();
    geometry.executor = schedule.executor(kernel, summary);
    if strips.is_some() {
        // The host counts the iterations, and knows nothing of the strips.
        (geometry.executor, geometry.wanted_threads) = (Executor::Thread, cache::STRIP);
    }
    let is_heavy = kernel.walk(kernel.body).len() > MAX_OPS_OF_LIGHT_KERNEL
        || summary.calls_much(kernel, device);
    let is_grid = grid::suits(kernel, &own_loops, &schedule) && !geometry.asks;
    if is_grid
        || !kernel.attributes.sized
            && !geometry.asks
            && schedule.wanted_threads == 0
            && (is_heavy || schedule.has_workers())
    {
        kernel.attributes.max_threads = GRID_BLOCK_THREADS;
    }
    geometry.max_threads = match kernel.attributes.max_threads {
        0 => MAX_BLOCK_THREADS,
        threads => threads,
    };

    if is_grid {
        grid::lay_out(kernel, &schedule, summary, &mut geometry);
        report::grid(name, kernel, own_loops[0], &geometry, context);
    } else {
        report::gangs(name, kernel, &schedule, &geometry, context);
        Divider::new(&schedule, summary).kernel(kernel, &own_loops, geometry.asks);
    }
    scratch::classify_temporaries(kernel);
    if geometry.has_threads && geometry.executor < Executor::GridPoint {
        uniform::run(kernel, &callees, summary, geometry.max_threads);
    }
    geometry
}
