//! Has a short loop within another loop written out, even if its body is larger than LLVM likes.
//!
//! Small arrays then become registers, tables of constants fold, and the outer loop may vectorise.

use crate::analysis::nest::{MIN_ITERATIONS, Nest};
use crate::{Context, host_functions};
use ferrotran_ir::{Function, Low, Module, OpKind, Region, Structured};

const MAX_WRITTEN_OPS: usize = 1500;

pub fn run(module: &mut Module, context: &mut Context) {
    for function in host_functions(module).filter(|_| context.level() >= 2) {
        mark_within(function, function.body, false);
    }
}

/// Gives the ops that the region will have, or `None` if a loop or a call stays in it.
fn mark_within(function: &mut Function, region: Region, is_repeated: bool) -> Option<usize> {
    let blocks = function[region].blocks.iter();
    let mut total = Some(0);
    for op in Vec::from_iter(blocks.flat_map(|&block| function[block].ops.clone())) {
        let size = match Nest::of(function, op) {
            Some(nest) => {
                let is_hot = is_repeated && !nest.attributes.minor;
                let body = mark_within(function, nest.body, !nest.attributes.minor);
                let count = nest.constant_count(function).filter(|&count| count < MIN_ITERATIONS);
                let size = body.zip(count).map(|(body, count)| body * count as usize);
                let size = size.filter(|&size| size <= MAX_WRITTEN_OPS && !nest.attributes.simd);
                if let OpKind::Structured(Structured::For(attributes)) = &mut function[op].kind {
                    attributes.unrolled = is_hot && size.is_some();
                }
                size
            }
            None => {
                let own = match function[op].kind {
                    OpKind::Low(Low::Call(call)) if !call.pure => None,
                    _ => Some(1),
                };
                function[op].regions.clone().into_iter().fold(own, |size, inner| {
                    let more = mark_within(function, inner, is_repeated);
                    Some(size? + more?)
                })
            }
        };
        total = total.zip(size).map(|(total, size)| total + size);
    }
    total
}
