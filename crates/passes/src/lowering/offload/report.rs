//! The words of `-fopt-info-offload`.

use super::collapse::is_parallel_loop;
use crate::{Context, Remark};
use ferrotran_abi::offload::MapFlags;
use ferrotran_ir::{Descriptor, Function, Offload, Op, OpKind, Type, Value};
use rustc_hash::FxHashSet;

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
        match op.operands().find(|&from| matches!(function[from].ty, Type::Ptr | Type::View(_))) {
            Some(from) if name(&op.kind).is_none() => address = from,
            Some(_) => return name(&op.kind),
            None => break,
        }
    }
    let declares = function.ops.values().filter(|op| op.base() == Some(address));
    declares.into_iter().find_map(|op| name(&op.kind))
}

fn quoted(name: Option<String>, otherwise: &str) -> String {
    name.map_or(otherwise.into(), |name| format!("`{name}`"))
}

pub fn implicit_data(function: &Function, op: Op, context: &mut Context) {
    let OpKind::Offload(Offload::Data(items)) = &function[op].kind else { return };
    for item in items.iter().filter(|item| item.flags.contains(MapFlags::IMPLICIT)) {
        let action = match (item.flags.contains(MapFlags::TO), item.flags.contains(MapFlags::FROM))
        {
            _ if item.flags.contains(MapFlags::PRESENT) => "must be present",
            (true, true) => "is copied in and out unless present",
            (true, false) => "is copied in unless present",
            (false, true) => "is copied out unless present",
            (false, false) => "is created unless present",
        };
        context
            .note(function[op].location, format!("`{}` is in no clause, and {action}", item.name));
    }
}

/// For a loop that analysis has decided on: the scalars that it reduces, or why it runs in order.
/// Gives that reason.
pub fn verdict(
    function: &Function,
    op: Op,
    verdict: Result<Vec<Value>, Obstacle>,
    context: &mut Context,
) -> Option<String> {
    let why = match verdict {
        Ok(reduced) => {
            let names: Vec<_> = reduced
                .into_iter()
                .map(|it| quoted(variable_name(function, it), "a scalar"))
                .collect();
            let reducing = if names.is_empty() {
                String::new()
            } else {
                format!(", reducing {}", names.join(", "))
            };
            context.note(function[op].location, format!("the loop is parallel{reducing}"));
            return None;
        }
        Err(Obstacle::Exit) => "control may leave it early".into(),
        Err(Obstacle::Effects) => {
            "it makes a call or does output, whose effects are unknown".into()
        }
        Err(Obstacle::Scalar(name)) => {
            format!("an iteration reads what the one before left in {}", quoted(name, "a scalar"))
        }
        Err(Obstacle::Memory([written, used])) if written == used => {
            format!(
                "an iteration may use a part of {} that another writes",
                quoted(written, "an array")
            )
        }
        Err(Obstacle::Memory([written, used])) => {
            format!(
                "{}, which it writes, may overlap {}",
                quoted(written, "an array"),
                quoted(used, "another")
            )
        }
    };
    context.note(function[op].location, format!("the loop runs in order, as {why}"));
    Some(why)
}

/// Of the loops that run in order, each with its reason, finds the outermost ones that have no
/// parallel loop around them or inside them.
pub fn serial_loops(function: &Function, in_order: Vec<(Op, String)>, context: &mut Context) {
    if in_order.is_empty() {
        return;
    }
    let is_parallel = |op: &Op| is_parallel_loop(function, *op);
    let parallel = function.walk(function.body).into_iter().filter(is_parallel);
    let mut covered: FxHashSet<Op> = parallel.flat_map(|op| function.with_inner(op)).collect();
    for (op, why) in in_order {
        let nest = function.with_inner(op);
        if !covered.contains(&op) && !nest.iter().any(is_parallel) {
            covered.extend(nest);
            let message = format!("this loop stays on one thread, as {why}");
            context.remarks.serial_loops.push(Remark { location: function[op].location, message });
        }
    }
}
