//! The routines of OpenMP and OpenACC that tell code where it runs. A block is a team.

use ferrotran_abi::SYMBOL_PREFIX;
use ferrotran_ir::{
    Build, Coordinate, Function, Gpu, Low, OpKind, Predicate, Rewrite, Type, rewrite,
};

/// The values of `acc_device_not_host` and `acc_device_nvidia`.
const ACC_DEVICE_TYPES: [i64; 2] = [4, 5];

pub fn answer(function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let (OpKind::Low(Low::Call(_)), &[result]) = (&data.kind, &data.results[..]) else {
            return Rewrite::Keep;
        };
        let Some(callee) = b.function.as_symbol(data.operands[0]).cloned() else {
            return Rewrite::Keep;
        };
        let name = callee.strip_prefix(SYMBOL_PREFIX).unwrap_or(&callee);
        let mut coordinate = |which| b.value(Gpu::Coordinate(which), &[], Type::I32);
        let answer = match name.trim_end_matches('_') {
            "omp_get_thread_num" => coordinate(Coordinate::Thread),
            "omp_get_num_threads" | "omp_get_max_threads" => coordinate(Coordinate::Threads),
            "omp_get_team_num" => coordinate(Coordinate::Block),
            "omp_get_num_teams" => coordinate(Coordinate::Blocks),
            "omp_is_initial_device" => b.i32(0),
            "acc_on_device" => {
                let mut asked = data.operands[1];
                if b.ty(asked) == Type::Ptr {
                    asked = b.load(asked, Type::I32);
                }
                let [not_host, nvidia] =
                    ACC_DEVICE_TYPES.map(|code| b.compare_with(Predicate::Equal, asked, code));
                b.or(not_host, nvidia)
            }
            _ => return Rewrite::Keep,
        };
        Rewrite::with(b.convert_unsigned(answer, b.ty(result)))
    });
}
