//! OpenMP ops become calls of libgomp, as GCC 12 defines it.
//!
//! This runs once accesses carry their alias classes and views have become scalars, so an outlined
//! region knows all that it knew in place.

mod outline;
pub mod schedule;
pub mod threads;

use crate::{Context, each_function};
use ferrotran_ir::{
    Build, Builder, Cancellable, Copier, Global, Linkage, Lock, Module, OpData, OpKind, OpView,
    OpenMp, Placement, Predicate, Rewrite, Schedule, Sharing, Type, Value, rewrite,
};
use outline::outline;

/// The flags of `GOMP_task`.
mod task_flag {
    pub const UNTIED: i32 = 1;
    pub const FINAL: i32 = 2;
    pub const MERGEABLE: i32 = 4;
    pub const DEPEND: i32 = 8;
    pub const PRIORITY: i32 = 16;
    pub const DETACH: i32 = 8192;
}

pub fn run(module: &mut Module, _: &mut Context) {
    let mut owners = Vec::from_iter(module.functions.keys().cloned()).into_iter();
    each_function(module, |module, function| {
        let Some(owner) = owners.next() else { return };
        if !function.ops.values().any(|op| matches!(op.kind, OpKind::OpenMp(_))) {
            return;
        }
        rewrite(function, |b, op| {
            let op = b.function[op].clone();
            match &op.kind {
                OpKind::OpenMp(kind) => {
                    if matches!(
                        kind,
                        OpenMp::Barrier | OpenMp::Taskwait | OpenMp::TaskgroupEnd | OpenMp::Task(_)
                    ) {
                        b.call(ferrotran_abi::Routine::AwaitTargets.symbol(), &[]);
                    }
                    Rewrite::Replace(expand(b, module, &owner, kind, &op).into())
                }
                _ => Rewrite::Keep,
            }
        });
    });
}

/// The ops that are one call with the same operands and results.
fn entry_point(kind: &OpenMp, op: &OpData) -> Option<&'static str> {
    Some(match kind {
        OpenMp::Barrier if op.results.is_empty() => "GOMP_barrier",
        OpenMp::Wait => "GOMP_doacross_wait",
        OpenMp::Taskwait if op.operands().len() == 0 => "GOMP_taskwait",
        OpenMp::Taskwait => "GOMP_taskwait_depend",
        OpenMp::Taskyield => "GOMP_taskyield",
        OpenMp::TaskgroupStart => "GOMP_taskgroup_start",
        OpenMp::TaskgroupEnd => "GOMP_taskgroup_end",
        OpenMp::RegisterReductions => "GOMP_taskgroup_reduction_register",
        OpenMp::UnregisterReductions => "GOMP_taskgroup_reduction_unregister",
        OpenMp::TeamSize => "omp_get_num_threads",
        OpenMp::Allocate => "GOMP_alloc",
        OpenMp::Free => "GOMP_free",
        OpenMp::Warning => "GOMP_warning",
        OpenMp::Error => "GOMP_error",
        _ => return None,
    })
}

fn expand(
    b: &mut Builder,
    module: &mut Module,
    owner: &str,
    kind: &OpenMp,
    op: &OpData,
) -> Vec<Value> {
    let operands: &[Value] = &Vec::from_iter(op.operands());
    let inline = |b: &mut Builder| Copier::default().inline(b, op.body(), &[]).to_vec();
    if let Some(name) = entry_point(kind, op) {
        let callee = b.symbol(name);
        let result = op.results.first().map(|&result| b.ty(result));
        return Vec::from_iter(b.call_with(Default::default(), callee, operands, result));
    }
    match kind {
        _ if let OpView::Parallel { threads, placement } = op.view() => {
            let body = outline(b, module, &format!("{owner}.parallel"), op);
            let placement = b.i32(match placement {
                Placement::Default => 0,
                Placement::Primary => 2,
                Placement::Close => 3,
                Placement::Spread => 4,
            });
            b.call("GOMP_parallel", &[body.code, body.data, threads, placement]);
        }
        _ if let OpView::Teams { teams, thread_limit } = op.view() => {
            let body = outline(b, module, &format!("{owner}.teams"), op);
            let flags = b.i32(0);
            b.call("GOMP_teams_reg", &[body.code, body.data, teams, thread_limit, flags]);
        }
        OpenMp::Task(_) => {
            let body = outline(b, module, &format!("{owner}.task"), op);
            start_task(b, op, &body);
        }
        OpenMp::Recruit => return inline(b),
        OpenMp::Loop(Sharing { schedule: Schedule::Any, sequencing }) => {
            schedule::share(b, Sharing { schedule: Schedule::Static, sequencing: *sequencing }, op)
        }
        OpenMp::Loop(sharing) => schedule::share(b, *sharing, op),
        OpenMp::Single if op.results.is_empty() => {
            let chosen = test(b, "GOMP_single_start", &[]);
            b.when(chosen, |b| drop(inline(b)));
        }
        OpenMp::Single => {
            let received = b.call_for("GOMP_single_copy_start", &[], Type::Ptr);
            let chosen = b.is_zero(received);
            return b.choose(chosen, |b, chosen| {
                if !chosen {
                    return vec![received];
                }
                let sent = inline(b);
                b.call("GOMP_single_copy_end", &sent);
                sent
            });
        }
        _ if let OpView::Masked { thread: wanted } = op.view() => {
            let thread = b.call_for("omp_get_thread_num", &[], Type::I32);
            let chosen = b.compare(Predicate::Equal, thread, wanted);
            b.when(chosen, |b| drop(inline(b)));
        }
        OpenMp::Critical(Lock::Unnamed) => return bracketed(b, "GOMP_critical", &[], inline),
        OpenMp::Critical(Lock::Atomic) => return bracketed(b, "GOMP_atomic", &[], inline),
        OpenMp::Critical(Lock::Named(name)) => {
            let lock = Global { linkage: Linkage::Common, size: 8, align: 8, ..Global::default() };
            module.globals.insert(name.clone(), lock);
            let lock = b.symbol(name.clone());
            return bracketed(b, "GOMP_critical_name", &[lock], inline);
        }
        OpenMp::Ordered => return bracketed(b, "GOMP_ordered", &[], inline),
        OpenMp::Barrier => return vec![test(b, "GOMP_barrier_cancel", &[])],
        _ if let OpView::Cancel { activates, construct } = op.view() => {
            let construct = b.i32(match construct {
                Cancellable::Parallel => 1,
                Cancellable::Loop => 2,
                Cancellable::Taskgroup => 8,
            });
            return vec![test(b, "GOMP_cancel", &[construct, activates])];
        }
        OpenMp::Post => {
            let numbers = words(b, operands);
            b.call("GOMP_doacross_post", &[numbers]);
        }
        OpenMp::ReductionCopy => {
            let [one, none] = [1, 0].map(|count| b.i64(count));
            let addresses = words(b, operands);
            b.call("GOMP_task_reduction_remap", &[one, none, addresses]);
            return vec![b.load(addresses, Type::Ptr)];
        }
        _ => unreachable!("`{kind}` has an entry point"),
    }
    Vec::new()
}

/// Calls a function that gives a C `bool`.
fn test(b: &mut Builder, name: &str, arguments: &[Value]) -> Value {
    b.call_for(name, arguments, Type::I1)
}

/// An array of eight-byte values.
fn words(b: &mut Builder, values: &[Value]) -> Value {
    let array = b.alloca(8 * values.len() as u64, 8);
    values.iter().zip(0..).for_each(|(&value, position)| b.store_at(array, 8 * position, value));
    array
}

fn bracketed(
    b: &mut Builder,
    stem: &str,
    arguments: &[Value],
    body: impl FnOnce(&mut Builder) -> Vec<Value>,
) -> Vec<Value> {
    b.call(format!("{stem}_start"), arguments);
    let results = body(b);
    b.call(format!("{stem}_end"), arguments);
    results
}

fn start_task(b: &mut Builder, op: &OpData, body: &outline::Outlined) {
    let OpView::Task { deferrable, is_final, priority, dependences, event, task } = op.view()
    else {
        unreachable!("the verifier has counted the operands of a task")
    };
    let conditions = [
        (b.bool(task.untied), task_flag::UNTIED),
        (b.bool(task.mergeable), task_flag::MERGEABLE),
        (is_final, task_flag::FINAL),
        (b.is_nonzero(dependences), task_flag::DEPEND),
        (b.is_nonzero(priority), task_flag::PRIORITY),
        (b.is_nonzero(event), task_flag::DETACH),
    ];
    let none = b.i32(0);
    let flags = conditions.into_iter().fold(none, |flags, (holds, flag)| {
        let flag = b.i32(flag);
        let flag = b.select(holds, flag, none);
        b.or(flags, flag)
    });
    let copier = b.null();
    let size = b.bytes(body.size);
    let align = b.bytes(outline::ALIGN);
    let data = [body.code, body.data, copier, size, align];
    b.call("GOMP_task", &[data, [deferrable, flags, dependences, priority, event]].concat());
}
