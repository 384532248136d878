//! The one driver by which passes change a function.

use crate::{Build, Builder, Function, Op, Region, Value, Values, reverse_postorder};
use rustc_hash::FxHashMap;

pub enum Rewrite {
    /// The op stays, after whatever was built, and is folded if it can be.
    Keep,
    /// The op goes; these values stand for its results.
    Replace(Values),
}

impl Rewrite {
    pub fn remove() -> Rewrite {
        Rewrite::Replace(Values::new())
    }

    pub fn with(value: Value) -> Rewrite {
        Rewrite::Replace([value].into_iter().collect())
    }
}

/// Visits each reachable op once: after the ops that define its operands, and after those in its
/// regions. The builder stands where the op stood; what is built there is not visited.
/// Unreachable blocks are dropped.
pub fn rewrite(function: &mut Function, mut visit: impl FnMut(&mut Builder, Op) -> Rewrite) {
    let mut builder = Builder::new(std::mem::take(function));
    let body = builder.function.body;
    rewrite_region(&mut builder, body, &mut FxHashMap::default(), &mut visit);
    *function = builder.function;
}

fn rewrite_region(
    builder: &mut Builder,
    region: Region,
    replaced: &mut FxHashMap<Value, Value>,
    visit: &mut dyn FnMut(&mut Builder, Op) -> Rewrite,
) {
    let blocks = reverse_postorder(&builder.function, region);
    builder.function[region].blocks.clone_from(&blocks);
    for block in blocks {
        let mut current = block;
        for op in std::mem::take(&mut builder.function[block].ops) {
            for value in builder.function[op].uses_mut() {
                *value = replaced.get(value).copied().unwrap_or(*value);
            }
            for inner in builder.function[op].regions.clone() {
                rewrite_region(builder, inner, replaced, visit);
            }
            builder.block = current;
            builder.location = builder.function[op].location;
            builder.location.mark_in_hand();
            let values = match visit(builder, op) {
                Rewrite::Replace(values) => values,
                Rewrite::Keep => builder.place(op).into_iter().collect(),
            };
            replaced.extend(builder.function[op].results.iter().copied().zip(values));
            current = builder.current_block();
        }
    }
}
