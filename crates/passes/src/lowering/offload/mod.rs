//! Compute regions become kernels, and mapping ops become calls of the runtime.
//!
//! A region means that each gang runs all of it. If a program could tell, it becomes one kernel that
//! does just that (`gangs`). Otherwise it is split (`split`, `steps`): each outermost parallel loop is a
//! kernel, the code between them is a kernel of one gang, and the host follows the control flow.
//!
//! Every kernel is one loop. It is outlined twice: as a function that host threads share (`host`),
//! and as device code, whose threads are decided when its callees are known (`device::spread`).

pub mod addresses;
pub mod callees;
pub mod collapse;
pub mod copies;
pub mod cpu_twins;
pub mod dependence;
pub mod gangs;
pub mod host;
pub mod kernel;
pub mod launch;
pub mod liveness;
mod mapping;
mod plan;
pub mod prepare;
pub mod records;
mod report;
pub mod scalars;
mod shared;
pub mod split;
mod steps;

use crate::clean::{clean, remove_dead_ops};
use crate::{Context, each_function_by_name};
use callees::Callees;
use ferrotran_ir::{Build, ComputeOp, Copier, Function, Module, Op, OpKind, Rewrite, rewrite};
use plan::Plan;

fn compute_regions(function: &Function) -> Vec<Op> {
    let mut ops = function.walk(function.body);
    ops.retain(|&op| ComputeOp::of(function, op).is_some());
    ops
}

pub fn run(module: &mut Module, context: &mut Context) {
    each_function_by_name(module, |module, owner, function| {
        if !function.ops.values().any(|op| matches!(op.kind, OpKind::Offload(_))) {
            return;
        }
        if !compute_regions(function).is_empty() {
            launch_kernels(module, owner, function, context);
        }
        rewrite(function, |b, op| {
            let data = b.function[op].clone();
            match &data.kind {
                OpKind::Offload(kind) => mapping::lower(b, module, kind, &data),
                _ => Rewrite::Keep,
            }
        });
    });
}

fn launch_kernels(
    module: &mut Module,
    owner: &str,
    function: &mut Function,
    context: &mut Context,
) {
    clean(function);
    rewrite(function, |b, op| match collapse::is_parallel_loop(&b.function, op) {
        true => Rewrite::Keep,
        false => host::run_alone(b, op),
    });
    prepare::compute_addresses_at_use(function);
    shared::settle(module, function);
    for compute in compute_regions(function) {
        prepare::forward_scalars(function, function[compute].body());
    }
    prepare::remove_unread(function);
    crate::reuse::run(function);
    prepare::compute_addresses_at_use(function);

    let mut plan = Plan::default();
    let callees = Callees::new(module);
    for compute in compute_regions(function) {
        plan.add(function, compute, &callees);
    }
    plan.reserve_storage(function);
    let Plan { kernels, reads, .. } = plan;
    if context.level() > 0 {
        rewrite(function, |b, op| {
            if kernels.get(&op).is_some_and(|kernel| !kernel.has_one_gang) {
                addresses::simplify(b, op);
            }
            Rewrite::Keep
        });
        remove_dead_ops(function);
    }
    rewrite(function, |b, op| {
        if let Some(kernel) = kernels.get(&op) {
            launch::launch(b, module, context, owner, op, kernel);
            Rewrite::remove()
        } else if let Some(compute) = reads.get(&op).and_then(|&it| ComputeOp::of(&b.function, it))
        {
            mapping::read_device(b, module, compute.device, op)
        } else if let Some(compute) = ComputeOp::of(&b.function, op) {
            Rewrite::Replace(Copier::default().inline(b.builder(), compute.body, &[]))
        } else {
            Rewrite::Keep
        }
    });
    prepare::give_scalars_storage(function);
}
