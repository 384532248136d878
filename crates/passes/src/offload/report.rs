//! The words of `-fopt-info-offload`.

use super::grid::Axes;
use super::plan;
use super::scalars::{self, Merge};
use crate::Context;
use ferrotran_abi::offload::flags::{FROM, IMPLICIT, PRESENT, TO};
use ferrotran_ir::{Descriptor, Function, Location, Offload, Op, OpKind, Value};

/// What keeps a loop in order.
pub enum Obstacle {
    Exit,
    Effects,
    Scalar(Option<String>),
    /// What one iteration writes, and what another may use at the same place.
    Memory([Option<String>; 2]),
}

/// The variable that an address lies in, while declarations are still in the IR.
pub fn variable_name(function: &Function, mut address: Value) -> Option<String> {
    let name = |kind: &OpKind| match kind {
        OpKind::Descriptor(Descriptor::Declare(variable)) => Some(variable.name.clone()),
        _ => None,
    };
    while let Some(op) = function.producer(address) {
        match op.operands.first() {
            Some(&from) if name(&op.kind).is_none() => address = from,
            Some(_) => return name(&op.kind),
            None => break,
        }
    }
    let declares = function.ops.values().filter(|op| op.operands.first() == Some(&address));
    declares.into_iter().find_map(|op| name(&op.kind))
}

fn quoted(name: Option<String>, otherwise: &str) -> String {
    name.map_or(otherwise.into(), |name| format!("`{name}`"))
}

pub fn implicit_data(function: &Function, op: Op, context: &mut Context) {
    let OpKind::Offload(Offload::Data(items)) = &function[op].kind else { return };
    for item in items.iter().filter(|item| item.flags & IMPLICIT != 0) {
        let action = match (item.flags & TO != 0, item.flags & FROM != 0) {
            _ if item.flags & PRESENT != 0 => "must be present",
            (true, true) => "is copied in and out unless present",
            (true, false) => "is copied in unless present",
            (false, true) => "is copied out unless present",
            (false, false) => "is created unless present",
        };
        context
            .note(function[op].location, format!("`{}` is in no clause, and {action}", item.name));
    }
}

/// For a loop that analysis has decided on.
pub fn verdict(function: &Function, op: Op, obstacle: Option<Obstacle>, context: &mut Context) {
    let why = match obstacle {
        None => {
            let merges = scalars::of_loop(function, function[op].regions[0]).merges;
            let reduced = merges.into_iter().filter(|(_, merge)| *merge != Merge::Last);
            let names: Vec<_> =
                reduced.map(|(it, _)| quoted(variable_name(function, it), "a scalar")).collect();
            let reducing = if names.is_empty() {
                String::new()
            } else {
                format!(", reducing {}", names.join(", "))
            };
            return context.note(function[op].location, format!("the loop is parallel{reducing}"));
        }
        Some(Obstacle::Exit) => "control may leave it early".into(),
        Some(Obstacle::Effects) => {
            "it makes a call or does output, whose effects are unknown".into()
        }
        Some(Obstacle::Scalar(name)) => {
            format!("an iteration reads what the one before left in {}", quoted(name, "a scalar"))
        }
        Some(Obstacle::Memory([written, used])) if written == used => {
            format!(
                "an iteration may use a part of {} that another writes",
                quoted(written, "an array")
            )
        }
        Some(Obstacle::Memory([written, used])) => {
            format!(
                "{}, which it writes, may overlap {}",
                quoted(written, "an array"),
                quoted(used, "another")
            )
        }
    };
    context.note(function[op].location, format!("the loop runs in order, as {why}"));
}

pub fn kernel(
    location: Location,
    name: &str,
    plan: &plan::Kernel,
    axes: &Axes,
    context: &mut Context,
) {
    let mut parts = Vec::new();
    for (loops, axis) in axes.0.iter().zip(["x", "y", "z"]).filter(|(loops, _)| !loops.is_empty()) {
        let depths: Vec<String> = loops.iter().map(|position| (position + 1).to_string()).collect();
        parts.push(format!("loop {} along {axis}", depths.join(" and ")));
    }
    if plan.is_serial {
        parts = vec!["one thread".into()];
    } else if axes.0[0].is_empty() {
        parts.push("a warp for the inner loops of each iteration".into());
    }
    context.note(location, format!("kernel {name}: {}", parts.join(", ")));
}
