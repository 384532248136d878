//! Compute regions become kernels, and mapping ops become calls of the runtime.
//!
//! The host runs a region's control flow and keeps its scalars. Each outermost independent loop
//! is a kernel on many threads, and whatever else writes device memory is a kernel on one. Every
//! kernel is emitted twice: as device code, and as a function that host threads share.

mod addresses;
mod block;
mod collapse;
pub mod dependence;
mod grid;
mod kernel;
mod lanes;
mod launch;
mod mapping;
mod plan;
mod prepare;
mod report;
mod scalars;

use crate::clean::{clean, remove_dead_ops};
use crate::{Context, each_function};
use ferrotran_ir::{Build, Copier, Function, Module, Offload, Op, OpKind, Rewrite, rewrite};
use plan::{Plan, Step};

fn compute_regions(function: &Function) -> Vec<Op> {
    function
        .walk(function.body)
        .into_iter()
        .filter(|&op| function[op].kind == Offload::Compute.into())
        .collect()
}

pub fn run(module: &mut Module, context: &mut Context) {
    let mut position = 0;
    each_function(module, |module, function| {
        let owner = module
            .functions
            .get_index(position)
            .map(|(symbol, _)| symbol.clone())
            .unwrap_or_default();
        position += 1;
        if !function.ops.values().any(|op| matches!(op.kind, OpKind::Offload(_))) {
            return;
        }
        if !compute_regions(function).is_empty() {
            launch_kernels(module, &owner, function, context);
        }
        rewrite(function, |b, op| {
            let data = b.function[op].clone();
            match &data.kind {
                OpKind::Offload(Offload::Scalar(ty)) => {
                    Rewrite::with(b.alloca(ty.size(), ty.align()))
                }
                OpKind::Offload(Offload::Reduce(_)) => Rewrite::remove(),
                OpKind::Offload(Offload::Compute) => {
                    Rewrite::Replace(Copier::default().inline(b, data.regions[0], &[]))
                }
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
    if context.level > 0 {
        prepare::keep_temporaries_on_device(function);
        crate::share::run(function);
    }
    prepare::remove_unread(function);
    prepare::compute_addresses_at_use(function);
    let mut plan = Plan::default();
    for compute in compute_regions(function) {
        plan.add(function, compute);
    }
    if context.level > 0 {
        rewrite(function, |b, op| {
            if matches!(plan.steps.get(&op), Some((_, Step::Kernel(kernel))) if !kernel.is_serial) {
                addresses::simplify(b, op);
            }
            Rewrite::Keep
        });
        remove_dead_ops(function);
    }
    let mut storage = mapping::Storage::default();
    rewrite(function, |b, op| {
        let Some((compute, step)) = plan.steps.get(&op) else { return storage.map_allocas(b, op) };
        let device = b.function[*compute].operands[0];
        match step {
            Step::Kernel(kernel) => {
                launch::launch(b, module, context, owner, device, op, kernel);
                Rewrite::remove()
            }
            Step::Access => mapping::access_device(b, module, device, op),
            Step::Reserve => storage.reserve(b, module, *compute, op),
            Step::Release => storage.release(b, module, op),
        }
    });
}
