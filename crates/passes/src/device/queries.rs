//! The routines of OpenMP and OpenACC that tell code whether it runs on a device.

use ferrotran_abi::offload::device_type;
use ferrotran_ir::{Build, Function, Predicate, Rewrite, Type, rewrite};

const ACC_DEVICE_TYPES: [i32; 2] = [device_type::NOT_HOST, device_type::NVIDIA];

pub fn answer(function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let Some(callee) = b.function.callee(&data).cloned() else {
            return Rewrite::Keep;
        };
        let &[result] = &data.results[..] else { return Rewrite::Keep };
        let answer = match super::spread::routine_name(&callee) {
            "omp_is_initial_device" => b.i32(0),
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
