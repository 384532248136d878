//! The routines of OpenMP and OpenACC that tell code whether it runs on a device.

use super::routine_name;
use crate::Context;
use crate::clean::clean;
use ferrotran_abi::offload::device_type;
use ferrotran_ir::{
    Build, Builder, Function, Module, OpData, Predicate, Rewrite, Type, Value, rewrite,
};

const IS_INITIAL: &str = "omp_is_initial_device";
const IS_OF_TYPE: &str = "acc_on_device";

pub fn asks_where(symbol: &str) -> bool {
    [IS_INITIAL, IS_OF_TYPE].contains(&routine_name(symbol))
}

/// The answer to a call of such a routine, as an i1.
pub fn answer_where(b: &mut Builder, query: &str, call: &OpData, is_on_device: Value) -> Value {
    if routine_name(query) == IS_INITIAL {
        return b.not(is_on_device);
    }
    let &[mut asked] = call.arguments() else { return b.bool(false) };
    if b.ty(asked) == Type::Ptr {
        asked = b.load(asked, Type::I32);
    }
    let [host, not_host, nvidia] = [device_type::HOST, device_type::NOT_HOST, device_type::NVIDIA]
        .map(|code| b.compare_with(Predicate::Equal, asked, code.into()));
    let device = b.or(not_host, nvidia);
    b.select(is_on_device, device, host)
}

pub fn run(device: &mut Module, _: &mut Context) {
    for function in device.functions.values_mut() {
        if function.symbols().iter().any(|(symbol, _)| asks_where(symbol)) {
            answer_on_device(function);
            // What only the host does may be more than a device can.
            clean(function);
        }
    }
}

fn answer_on_device(function: &mut Function) {
    rewrite(function, |b, op| {
        let call = b.function[op].clone();
        let query = b.function.callee(&call).filter(|callee| asks_where(callee)).cloned();
        let (Some(query), &[result]) = (query, &call.results[..]) else { return Rewrite::Keep };
        let yes = b.int(Type::I1, 1);
        let answer = answer_where(b, &query, &call, yes);
        Rewrite::with(b.convert_unsigned(answer, b.ty(result)))
    });
}
