//! What `-Minfo=accel` says of a kernel's threads.

use super::schedule::{Schedule, Split};
use crate::Context;
use crate::analysis::nest::Nest;
use crate::lowering::offload::gangs::division_of;
use crate::lowering::offload::kernel::own_loop;
use ferrotran_abi::launch::{Executor, Geometry};
use ferrotran_ir::{Function, Members, Op};

/// Each loop of a nest as the user knows it: by its index, or as a dimension of an array statement.
fn loop_names(function: &Function, op: Op) -> Vec<String> {
    let (named, depth) = (
        division_of(function, op).indices,
        Nest::of(function, op).map_or(0, |nest| nest.ranges.len()),
    );
    let name = |position: usize| match named.get(position).filter(|name| !name.is_empty()) {
        Some(name) => format!("`{name}`"),
        None => format!("dimension {}", depth - position),
    };
    (0..depth).map(name).collect()
}

pub fn grid(name: &str, kernel: &Function, op: Op, geometry: &Geometry, context: &mut Context) {
    let location = kernel[op].location;
    context.note(location, format!("kernel {name}: a thread for each iteration"));
    for (name, &axis) in loop_names(kernel, op).into_iter().zip(&geometry.axes) {
        let axis = ["x", "y", "z"][usize::from(axis)];
        context.note(location, format!("loop over {name}: gang, vector, along {axis}"));
    }
}

fn levels(function: &Function, op: Op, split: Split) -> String {
    let division = division_of(function, op);
    let within: &[&str] = match split.members {
        None => &[],
        Some(Members::Warps) => &["worker"],
        Some(Members::Threads) if division.worker => &["worker", "vector"],
        Some(Members::Threads) => &["vector"],
    };
    let mut words = if split.among_gangs { vec!["gang".to_string()] } else { Vec::new() };
    words.extend(within.iter().map(|word| word.to_string()));
    if !division.tile.is_empty() {
        let sides: Vec<String> = division.tile.iter().rev().map(u32::to_string).collect();
        words.push(format!("in tiles of {}", sides.join(" by ")));
    }
    words.join(", ")
}

pub fn gangs(
    name: &str,
    kernel: &Function,
    schedule: &Schedule,
    geometry: &Geometry,
    context: &mut Context,
) {
    let shape = match (geometry.executor, geometry.has_threads) {
        (Executor::None, false) => "one thread for each gang",
        (_, false) => "gangs of one thread",
        (_, true) => "gangs of many threads",
    };
    let location = schedule
        .splits
        .first()
        .map_or_else(|| kernel[own_loop(kernel)].location, |(&op, _)| kernel[op].location);
    context.note(location, format!("kernel {name}: {shape}"));
    for op in kernel.walk(kernel.body) {
        let (division, location) = (division_of(kernel, op), kernel[op].location);
        let how = match schedule.splits.get(&op) {
            _ if division.of_gangs => continue,
            Some(_) if Nest::of(kernel, op).is_none() => {
                context.note(location, "the threads of the team run this".into());
                continue;
            }
            Some(&split) => levels(kernel, op, split),
            None if division.directed => "seq".into(),
            None => continue,
        };
        context
            .note(location, format!("loop over {}: {how}", loop_names(kernel, op).join(" and ")));
    }
}
