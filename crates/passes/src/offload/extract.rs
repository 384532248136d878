//! Moves the kernels to a module of their own, with copies of all that they use.

use ferrotran_ir::{
    Build, Coordinate, Function, Gpu, Low, Module, OpKind, Predicate, Rewrite, Run, Symbol, Type,
    rewrite,
};

/// The values of `acc_device_not_host` and `acc_device_nvidia`.
const ACC_DEVICE_TYPES: [i64; 2] = [4, 5];

pub fn device_module(host: &mut Module) -> Option<Module> {
    let functions =
        host.functions.extract_if(.., |_, function| function.attributes.kernel).collect();
    let mut device = Module { files: host.files.clone(), functions, ..Module::default() };
    let mut position = 0;
    while let Some((_, function)) = device.functions.get_index_mut(position) {
        answer_queries(function);
        let function = &*function;
        let uses = function.walk(function.body).into_iter().flat_map(|op| function[op].uses());
        let mut pending: Vec<Symbol> =
            uses.filter_map(|value| function.as_symbol(value).cloned()).collect();
        while let Some(symbol) = pending.pop() {
            if let Some(function) = host.functions.get(&symbol) {
                device.functions.entry(symbol).or_insert_with(|| function.clone());
            } else if let Some(global) =
                host.globals.get(&symbol).filter(|_| !device.globals.contains_key(&symbol))
            {
                addresses(&global.initial, &mut pending);
                device.globals.insert(symbol, global.clone());
            }
        }
        position += 1;
    }
    (position > 0).then_some(device)
}

fn addresses(runs: &[Run], found: &mut Vec<Symbol>) {
    for run in runs {
        match run {
            Run::Address(address) => found.push(address.symbol.clone()),
            Run::Repeat(repeat) => addresses(&repeat.runs, found),
            Run::Zeros(_) | Run::Bytes(_) => {}
        }
    }
}

/// The routines of OpenMP and OpenACC that tell code where it runs. A block is a team.
fn answer_queries(function: &mut Function) {
    rewrite(function, |b, op| {
        let data = b.function[op].clone();
        let (OpKind::Low(Low::Call(_)), &[result]) = (&data.kind, &data.results[..]) else {
            return Rewrite::Keep;
        };
        let Some(callee) = b.function.as_symbol(data.operands[0]).cloned() else {
            return Rewrite::Keep;
        };
        let mut coordinate = |which| b.value(Gpu::Coordinate(which), &[], Type::I32);
        let answer = match callee
            .strip_prefix(ferrotran_abi::SYMBOL_PREFIX)
            .unwrap_or(&callee)
            .trim_end_matches('_')
        {
            "omp_get_thread_num" => coordinate(Coordinate::Thread),
            "omp_get_num_threads" | "omp_get_max_threads" => coordinate(Coordinate::Threads),
            "omp_get_team_num" => coordinate(Coordinate::Block),
            "omp_get_num_teams" => coordinate(Coordinate::Blocks),
            "omp_is_initial_device" => b.i32(0),
            "acc_on_device" => {
                let [not_host, nvidia] = ACC_DEVICE_TYPES
                    .map(|code| b.compare_with(Predicate::Equal, data.operands[1], code));
                b.or(not_host, nvidia)
            }
            _ => return Rewrite::Keep,
        };
        Rewrite::with(b.convert_unsigned(answer, b.ty(result)))
    });
}
