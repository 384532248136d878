//! The routines of OpenMP and OpenACC that tell code where it runs.
//!
//! Lowering answers those about the team that stand in a compute region. A routine that such a
//! region calls sees one team of one thread, and so do its OpenMP constructs.

use ferrotran_abi::SYMBOL_PREFIX;
use ferrotran_abi::offload::device_type;
use ferrotran_ir::{Build, Function, Predicate, Rewrite, Type, rewrite};

/// What a team of one thread need not do.
const NEEDLESS_ALONE: [&str; 6] = [
    "await_targets",
    "GOMP_barrier",
    "GOMP_taskwait",
    "GOMP_taskyield",
    "GOMP_taskgroup_start",
    "GOMP_taskgroup_end",
];

const ACC_DEVICE_TYPES: [i32; 2] = [device_type::NOT_HOST, device_type::NVIDIA];

pub fn answer(function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let Some(callee) = b.function.callee(&data).cloned() else {
            return Rewrite::Keep;
        };
        let name = callee.strip_prefix(SYMBOL_PREFIX).unwrap_or(&callee);
        if let ("GOMP_parallel", &[_, body, shared, ..]) = (name, &data.operands[..])
            && let Some(body) = b.function.as_symbol(body).cloned()
        {
            b.call(body, &[shared]);
            return Rewrite::remove();
        } else if NEEDLESS_ALONE.contains(&name) {
            return Rewrite::remove();
        }
        let &[result] = &data.results[..] else { return Rewrite::Keep };
        let answer = match name.trim_end_matches('_') {
            "GOMP_single_start" => b.i32(1),
            "omp_get_num_threads" | "omp_get_max_threads" | "omp_get_num_teams" => b.i32(1),
            "omp_get_thread_num"
            | "omp_get_team_num"
            | "omp_in_parallel"
            | "omp_is_initial_device" => b.i32(0),
            "acc_on_device" => {
                let mut asked = data.operands[1];
                if b.ty(asked) == Type::Ptr {
                    asked = b.load(asked, Type::I32);
                }
                let [not_host, nvidia] = ACC_DEVICE_TYPES
                    .map(|code| b.compare_with(Predicate::Equal, asked, code.into()));
                b.or(not_host, nvidia)
            }
            _ => return Rewrite::Keep,
        };
        Rewrite::with(b.convert_unsigned(answer, b.ty(result)))
    });
}
